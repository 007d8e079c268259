"""Reading events."""

from __future__ import annotations

from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.errors import QueryError
from exactest.exact.functions import Indicator
from exactest.exact.printing import brief
from exactest.exact.reading import without_floats
from exactest.model.slips import Comparison, refuse_equality


def is_event(candidate: Any) -> bool:
    """Whether something is meant as an event. The result of Python's == is refused."""
    if isinstance(candidate, bool | Comparison) or type(candidate).__name__ in ("bool", "bool_"):
        refuse_equality()
    return isinstance(candidate, Boolean) and not isinstance(candidate, sp.Symbol)


def read_event(event: Any) -> Boolean:
    """An event made of comparisons, And and Or, with exact numbers."""
    if not is_event(event):
        shown = brief(event) if isinstance(event, sp.Basic) else f"a {type(event).__name__}"
        raise QueryError(
            f"Expected an event, but got {shown}. Write a comparison, such as X > 2 or Eq(B, 1), "
            "and join several with & and |."
        )
    return without_floats(_plain(event))


def _plain(event: Any) -> Boolean:
    if event is sp.true or event is sp.false or event.is_Relational:
        return event
    if isinstance(event, sp.And | sp.Or):
        parts = [_plain(part) for part in event.args]
        return (
            event
            if all(a is b for a, b in zip(parts, event.args, strict=True))
            else event.func(*parts)
        )
    if isinstance(event, sp.Contains):
        return _plain(event.args[1].as_relational(event.args[0]))
    if isinstance(event, sp.Not | sp.Xor | sp.Implies | sp.Equivalent | sp.ITE):
        inner = event.func(*map(_plain, event.args))
        return _plain(inner.to_nnf(simplify=False))
    raise QueryError(f"{brief(event)} is not a comparison. Write one such as X > 2 or Eq(B, 1).")


def indicator(event: Any) -> sp.Expr:
    """The random variable that is 1 where an event holds, and 0 elsewhere.

    >>> from exactest import Die, E
    >>> E(indicator(Die("X", 6) > 4))
    1/3
    """
    return Indicator(read_event(event))
