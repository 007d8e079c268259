"""What one Hilbert space shares among its calls: the measure, its cache, and a lock on both."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.measure import Measure
from exactest.engine.pinned import measure_given
from exactest.errors import ExactestError, LimitError
from exactest.exact.calculus.pieces import by_cases, finished, has_cases
from exactest.exact.deadline import one_query
from exactest.exact.printing import printable
from exactest.model.graph import Specialisation

Matrix = list[list[sp.Expr]]

# A space that has remembered more moments than this starts its next call afresh.
_MAX_REMEMBERED = 300_000


class Context:
    """The measure given an event. After an estimate's `subs`, it also holds parameter values."""

    def __init__(self, event: Boolean = sp.true, model: Specialisation | None = None) -> None:
        self.model = model
        self.event = self.inward(event)
        self._measure: Measure | None = None
        self._lock = threading.RLock()
        self._depth = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Context, (self.outward(self.event), self.model)

    def inward(self, expr: Any) -> Any:
        """What a user wrote, in the model that is computed with."""
        return expr if self.model is None else self.model.apply(expr)

    def outward(self, expr: Any) -> Any:
        """A result, in the variables that the user holds."""
        return expr if self.model is None else self.model.undo_renaming(expr)

    @contextmanager
    def query(
        self, exprs: Sequence[sp.Basic] = (), real: bool = True, beside: Sequence[sp.Basic] = ()
    ) -> Iterator[Measure]:
        """The measure, to one thread at a time, once some expressions have been checked."""
        with self._lock, one_query():
            self._depth += 1
            try:
                if self._depth == 1 and (self._measure is None or self._is_full()):
                    self._measure = measure_given(self.event)
                    exprs, beside = [*beside, *exprs], ()
                assert self._measure is not None
                if self._depth == 1:
                    self._measure.engine.provisos.clear()
                self._measure.admit(exprs, real, beside)
                yield self._measure
            except RecursionError:
                self._measure = None
                raise LimitError(
                    "An expression is nested too deeply. Name its parts with define."
                ) from None
            except BaseException as error:
                if not isinstance(error, ExactestError) and self._depth == 1:
                    self._measure = None  # An interrupt may have left the cache half written.
                raise
            finally:
                self._depth -= 1

    def _is_full(self) -> bool:
        return self._measure is not None and len(self._measure.engine.steps) > _MAX_REMEMBERED


def answer(measure: Measure, value: sp.Expr) -> sp.Expr:
    """A value from a measure, as it is given out."""
    return finished(value, measure.engine.provisos)


def settled(value: sp.Expr) -> sp.Expr:
    """A value from a projection, as it is given out. The pivots say where it holds."""
    return by_cases(value)[0] if has_cases(value) else printable(value)


def symmetric(items: Sequence[Any], entry: Callable[[Any, Any], sp.Expr]) -> Matrix:
    """The matrix of a symmetric function, each pair being computed once."""
    lower = [[entry(left, right) for right in items[: i + 1]] for i, left in enumerate(items)]
    return [row + [later[i] for later in lower[i + 1 :]] for i, row in enumerate(lower)]
