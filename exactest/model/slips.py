"""Python operators that would silently lose an event."""

from __future__ import annotations

import sys
from typing import Any, NoReturn

from exactest.errors import QueryError


def called_by_library(depth: int) -> bool:
    """Whether SymPy or this package, and not a user's code, is `depth` calls up."""
    module = sys._getframe(depth + 1).f_globals.get("__name__", "")
    return str(module).partition(".")[0] in ("sympy", "exactest")


def refuse_equality(*_: Any) -> NoReturn:
    """Refuse the result of == or != as an event."""
    raise QueryError(
        "Python's ==, != and `in` compare how expressions are written, and give a plain True or "
        "False. For an event write Eq(X, 3), Ne(X, 3) or Eq(X, 2) | Eq(X, 4); to count, write "
        "indicator(Eq(X, 3))."
    )


def refuse_logic(*_: Any) -> NoReturn:
    """Refuse |, & or ~ on a variable."""
    raise QueryError(
        "A random variable is not an event, so |, & and ~ do not apply to it. For E[Y | X] write "
        "E(Y, given=X). Put brackets round each comparison, as in (X > 1) & (Y > 2)."
    )


class Comparison:
    """What `X == 3` gives: false in an `if`, and refused in arithmetic or as an event.

    A plain False would make `sum(D == 6 for D in dice)` zero before any query saw it.
    """

    def __init__(self, truth: bool) -> None:
        self._truth = truth

    def __bool__(self) -> bool:
        return self._truth

    def __repr__(self) -> str:
        return repr(self._truth)

    def __eq__(self, other: object) -> bool:
        if called_by_library(1):
            refuse_equality()
        return self._truth == other

    def __hash__(self) -> int:
        return hash(self._truth)

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = refuse_equality
    __or__ = __ror__ = __and__ = __rand__ = __xor__ = __rxor__ = __invert__ = refuse_equality
    __int__ = __pow__ = __neg__ = _sympy_ = refuse_equality
