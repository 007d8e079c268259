"""What every derivation starts and ends with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.exact.functions import Provided
from exactest.explain.derivation import Derivation
from exactest.explain.setting import state_model
from exactest.explain.steps import Words, series
from exactest.explain.styles import read_notation
from exactest.explain.workings import Sheet, Workings
from exactest.hilbert.context import Context


def written(
    context: Context,
    exprs: Sequence[sp.Expr],
    body: Callable[[Workings], None],
    short: bool,
    notation: str,
) -> Derivation:
    """The model behind some expressions, and then the steps that `body` writes."""
    read_notation(notation)
    with context.query(exprs, real=False) as measure:
        work = Workings(measure, Sheet(is_short=bool(short)))
        state_model(work, exprs)
        body(work)
    return Derivation(work.sheet.steps, notation, work.event, work.sheet.conditions)


def state_conditions(work: Workings, conditions: Sequence[Boolean]) -> None:
    """Say under what the result holds."""
    if conditions:
        work.sheet.conditions += conditions
        work.section("Conditions")
        work.write(Words("This holds provided that {}.", series(conditions)))


def state_provisos(work: Workings, result: Any) -> None:
    """Say under what a value exists, if it carries a condition."""
    found = result.atoms(Provided) if hasattr(result, "atoms") else ()
    state_conditions(work, sorted({each.args[1] for each in found}, key=sp.default_sort_key))
