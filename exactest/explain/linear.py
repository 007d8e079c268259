"""Expressions as linear combinations, for the steps that use linearity."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import sympy as sp

from exactest.errors import LimitError
from exactest.exact.forms import tidy
from exactest.explain.formula import Exact, Formula, weighted
from exactest.explain.styles import in_natural_order
from exactest.model.built import definition
from exactest.model.variable import is_random, variables_in

Form = dict[sp.Expr, sp.Expr]

_MAX_OPENED = 2_000


def split(term: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The constant factor of a product, and the random one."""
    factors = sp.Mul.make_args(term)
    random = [factor for factor in factors if is_random(factor)]
    return sp.Mul(*(factor for factor in factors if factor not in random)), sp.Mul(*random)


def linear_form(expr: sp.Expr, opens: Callable[[sp.Expr], bool] = lambda _: True) -> Form:
    """The coefficient of each part, and last of 1, with sums and names for sums opened."""
    found: Form = {}
    pending: Form = {expr: sp.S.One}
    for _ in range(_MAX_OPENED):
        if not pending:
            order = sorted(in_natural_order(list(found)), key=lambda part: part is sp.S.One)
            return {part: weight for part in order if (weight := tidy(found[part])) != 0}
        # The latest first, so that paths which meet again are merged before they are opened.
        whole = max(pending, key=_depth) if len(pending) > 1 else next(iter(pending))
        if (scale := tidy(pending.pop(whole))) == 0:
            continue
        inside = definition(whole) if opens(whole) else None
        for weight, part in map(split, sp.Add.make_args(whole if inside is None else inside)):
            is_open = (part.is_Add or definition(part) is not None) and opens(part)
            group = pending if is_open else found
            group[part] = group.get(part, 0) + scale * weight
    raise LimitError("This sum has too many layers to be written out.")


def _depth(expr: sp.Expr) -> int:
    return max((variable.source.depth for variable in variables_in(expr)), default=0)


def is_plain(form: Form, expr: sp.Expr) -> bool:
    """Whether linearity has nothing to say about an expression."""
    return form == {expr: 1}


def combined(form: Form, items: Mapping[sp.Expr, object] | None = None) -> Formula:
    """A linear combination, with each part replaced by its item if it has one."""
    shown = [
        items[p] if items and p in items else Exact(p, is_spelt_out=p is not sp.S.One) for p in form
    ]
    return weighted(list(form.values()), shown)
