"""Reading the arguments of queries: scalars, vectors, observations and events."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.errors import QueryError
from exactest.exact.printing import brief
from exactest.exact.reading import listed, read
from exactest.model.events import is_event, read_event


class Operand(NamedTuple):
    """A scalar, a vector or a matrix of random variables, row by row."""

    entries: tuple[sp.Expr, ...]
    shape: tuple[int, int] | None
    """None for a scalar."""

    def like(self, entries: Iterable[Any]) -> Any:
        """Other entries in the same shape."""
        found = list(entries)
        return found[0] if self.shape is None else sp.ImmutableMatrix(*self.shape, found)

    def as_column(self) -> Operand:
        """The same entries, as a column unless it is a scalar."""
        return self._replace(shape=self.shape and (len(self.entries), 1))


def _is_several(value: Any) -> bool:
    if isinstance(value, str | Mapping):
        return False
    return isinstance(value, sp.MatrixBase | Iterable) and getattr(value, "ndim", 1) > 0


def unwrapped(value: Any) -> Any:
    """An estimate's expression; anything else as it is."""
    return value.expr if hasattr(value, "residual") else value


def flattened(value: Any) -> list[Any]:
    """The items of nested lists and matrices, or the value alone."""
    value = unwrapped(value)
    if isinstance(value, set | frozenset):
        raise QueryError("A set has no order. Pass a list.")
    if not _is_several(value):
        return [value]
    return [item for part in listed(value, "A list of variables") for item in flattened(part)]


def read_scalar(value: Any) -> sp.Expr:
    """One random variable or constant."""
    if is_event(value):
        raise QueryError(
            f"{brief(value)} is an event, where a random variable is needed. Write "
            "indicator(event) for its 1 or 0, or P(event) for its probability."
        )
    return read(value)


def read_operand(value: Any) -> Operand:
    """A scalar, or a list or `Matrix` of them."""
    value = unwrapped(value)
    entries = tuple(map(read_scalar, flattened(value)))
    if not entries:
        raise QueryError("The list of random variables is empty. Give at least one.")
    if isinstance(value, sp.MatrixBase):
        return Operand(entries, value.shape)
    return Operand(entries, (len(entries), 1) if _is_several(value) else None)


def read_operands(values: Any) -> list[Operand]:
    """Several scalars, or several vectors of one length."""
    values = unwrapped(values)
    several = listed(values, "A list of variables") if _is_several(values) else [values]
    operands = list(map(read_operand, several))
    if len({len(operand.entries) for operand in operands}) > 1:
        raise QueryError("The vectors differ in length. Give vectors of one length, or scalars.")
    return operands


def split_given(given: Any) -> tuple[Boolean, tuple[sp.Expr, ...]]:
    """The events in `given`, as one, and the observations."""
    items = [] if given is None else flattened(given)
    events = [read_event(item) for item in items if is_event(item)]
    event = events[0] if len(events) == 1 else sp.And(*events)
    return event, tuple(read(item) for item in items if not is_event(item))


def read_observations(given: Any) -> tuple[sp.Expr, ...]:
    """The observations of an estimator."""
    items = [] if given is None else flattened(given)
    for item in filter(is_event, items):
        raise QueryError(
            f"{brief(item)} is an event, but an estimator's `given` holds observations. To observe "
            "whether it happened, pass indicator(event); to work inside it, use "
            "HilbertSpace(given=event)."
        )
    return tuple(map(read, items))
