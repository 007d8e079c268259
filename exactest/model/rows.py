"""A sample space of arbitrary outcomes, whose variables are columns over the same rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy as sp

from exactest.errors import ModelError
from exactest.exact.reading import read_finite
from exactest.exact.values import Value, is_rational, to_value
from exactest.model import law
from exactest.model.digest import digest
from exactest.model.finite import read_outcomes
from exactest.model.law import Component, JointLaw, Outcome, Requirement
from exactest.model.variable import RandomVariable, read_name, source_of, symbols_in


class Column:
    """A variable's value on each row. It is the variable's component of the law."""

    def __init__(self, values: tuple[Value, ...]) -> None:
        self.values, self.digest = values, digest(values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Column) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


@dataclass(frozen=True, eq=False)
class RowsLaw(JointLaw):
    """One row is drawn: uniformly, if there are no probabilities."""

    count: int
    outcomes_digest: str
    probabilities: tuple[sp.Expr, ...] | None

    def requirements(self) -> Iterator[Requirement]:
        return law.distribution(self.probabilities or (sp.S.One,))

    def outcome_count(self, components: Sequence[Component]) -> sp.Expr:
        return sp.Integer(self.count)

    def outcomes(self, components: Sequence[Any]) -> Iterable[Outcome]:
        rows = zip(*(column.values for column in components), strict=True)
        if self.probabilities is None:
            return ((row, Fraction(ways, self.count)) for row, ways in Counter(rows).items())
        return zip(rows, map(to_value, self.probabilities), strict=True)

    def notation(self) -> tuple[str, tuple[Any, ...]]:
        return "Outcomes", (sp.Integer(self.count),)


class OutcomeSpace:
    """A finite sample space: equally likely outcomes, or a mapping of outcomes to probabilities.

    >>> from itertools import permutations
    >>> from exactest import E
    >>> shuffles = OutcomeSpace("omega", permutations(range(4)))
    >>> E(shuffles.variable("F", lambda order: sum(i == v for i, v in enumerate(order))))
    1
    """

    def __init__(self, name: str, outcomes: Any) -> None:
        self.name = read_name(name)
        listed, probabilities = read_outcomes(name, outcomes)
        self.outcomes = tuple(listed)
        rows = RowsLaw(len(listed), _outcomes_digest(self.outcomes), probabilities)
        self._source = source_of([name], rows)

    def variable(self, name: str, function: Callable[[Any], Any]) -> sp.Symbol:
        """The random variable that is `function(outcome)`. True and False count as 1 and 0."""
        if not callable(function):
            raise ModelError(f"{name} needs a function of the outcome, as in lambda w: w[0].")
        values = tuple(_exact(function(outcome), name) for outcome in self.outcomes)
        for symbol in symbols_in(value for value in values if not is_rational(value)):
            raise ModelError(
                f"The values of {name} must be numbers, but one holds {symbol}. Build it outside "
                "the function, as in a*V, from variables V that are numbers."
            )
        return RandomVariable(read_name(name), self._source, Column(values))

    def __repr__(self) -> str:
        return f"OutcomeSpace({self.name!r}, {len(self.outcomes):,} outcomes)"


def _outcomes_digest(outcomes: tuple[Any, ...]) -> str:
    try:
        return digest(repr(outcomes))
    except ValueError:  # Python will not print an integer of over 4,300 digits.
        return digest(outcomes)


def _exact(value: Any, name: str) -> Value:
    if isinstance(value, int) or type(value).__name__ in ("bool", "BooleanTrue", "BooleanFalse"):
        return (
            value if type(value) is int else int(value if isinstance(value, int) else bool(value))
        )
    return to_value(read_finite(value, f"A value of {name}"))
