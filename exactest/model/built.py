"""Variables that are built from others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from exactest.errors import LimitError, ModelError, UndeterminedError
from exactest.exact.combinatorics import moment_of_sum
from exactest.exact.convolution import repeated_sum
from exactest.exact.functions import Largest, Smallest
from exactest.exact.reading import listed, read_finite
from exactest.exact.values import to_value
from exactest.model import law
from exactest.model.density import integrated_moment
from exactest.model.finite import TableLaw
from exactest.model.law import Component, JointLaw, Law, Outcome, Requirement
from exactest.model.variable import RandomVariable, declare, read_name, source_of

MAX_COPIES = 100_000


@dataclass(frozen=True, eq=False)
class DefinedLaw(JointLaw):
    """A name for an expression."""

    expression: sp.Expr

    def joint_moment(self, powers: Mapping[Component, int]) -> sp.Expr:
        return self.expression ** sum(powers.values())

    def outcome_count(self, components: Sequence[Component]) -> sp.Expr:
        return sp.S.One

    def outcomes(self, components: Sequence[Component]) -> Iterable[Outcome]:
        return [((to_value(self.expression),), 1)]


@dataclass(frozen=True, eq=False)
class IidSumLaw(JointLaw):
    """The sum of `count` draws from a law, independent given its parameters."""

    term: JointLaw
    count: sp.Expr

    @property
    def is_partial(self) -> bool:  # type: ignore[override]
        return self.term.is_partial

    @property
    def has_every_moment(self) -> bool:
        return self.term.has_every_moment

    def requirements(self) -> Iterator[Requirement]:
        yield from law.whole(self.count, "the number of terms")
        yield from self.term.requirements()

    def joint_moment(self, powers: Mapping[Component, int]) -> sp.Expr | None:
        moments = []
        for order in range(1, sum(powers.values()) + 1):
            moments.append(self._term_moment(order))
            if moments[-1] is None:
                return None
        return moment_of_sum(moments, self.count)

    def _term_moment(self, order: int) -> sp.Expr | None:
        if isinstance(self.term, TableLaw):
            return self.term.summed({0: order})
        moment = self.term.joint_moment({0: order})
        if moment is None and self.term.outcome_count((0,)) is sp.oo:
            return integrated_moment(self.term, order)
        return moment

    def outcome_count(self, components: Sequence[Component]) -> sp.Expr:
        each = self.term.outcome_count(components)
        # Only a bound from below, unless values are evenly spaced; `outcomes` checks again.
        return each if each is sp.oo else self.count * (each - 1) + 1

    def outcomes(self, components: Sequence[Component]) -> Iterable[Outcome]:
        once = ((value, mass) for (value,), mass in self.term.outcomes(components))
        masses = repeated_sum(once, int(self.count), f"a sum of {self.count} terms")
        return (((value,), mass) for value, mass in masses)

    def named_law(self) -> Law | None:
        """The law of the sum where there is at least one term, if that law has a name."""
        return self.term.sum_of(self.count) if isinstance(self.term, Law) else None

    def normal(self) -> tuple[Sequence[sp.Expr], Sequence[Sequence[sp.Expr]]] | None:
        if (term := self.term.normal()) is None:
            return None
        ((mean,), ((variance,),)) = term
        return (self.count * mean,), ((self.count * variance,),)

    def unknown(self, name: str, wanted: str) -> UndeterminedError:
        return self.term.unknown(f"the terms of {name}", wanted)


def definition(variable: sp.Basic) -> sp.Expr | None:
    """The expression that a `define`d variable names; None for anything else."""
    return named_by(variable.source.law) if isinstance(variable, RandomVariable) else None


def named_by(law: JointLaw) -> sp.Expr | None:
    """The expression that a law is a name for; None for a law that draws."""
    return law.expression if isinstance(law, DefinedLaw) else None


def define(name: str, expression: Any) -> Any:
    """A variable that equals an expression, and keeps its own name in results.

    A list or a `Matrix` gives a column of variables, `name_1` to `name_n`.

    >>> from exactest import Die, llse
    >>> X = Die("X", 6)
    >>> llse(X, given=define("T", X + Die("Y", 6))).expr
    T/2
    """
    if isinstance(expression, list | tuple | sp.MatrixBase):
        names = _numbered(name, len(expression))
        return sp.ImmutableMatrix(list(map(define, names, expression)))
    return declare(name, DefinedLaw(read_finite(expression, f"The definition of {name}")))


def largest(name: str, variables: Iterable[Any]) -> sp.Symbol:
    """The maximum of some variables. SymPy's `Max` gives the same, but is slow on many."""
    return define(name, Largest(*_read_several(name, variables)))


def smallest(name: str, variables: Iterable[Any]) -> sp.Symbol:
    """The minimum of some variables. SymPy's `Min` gives the same, but is slow on many."""
    return define(name, Smallest(*_read_several(name, variables)))


def _read_several(name: str, variables: Iterable[Any]) -> list[sp.Expr]:
    is_listed = isinstance(variables, Iterable | sp.MatrixBase)
    found = (
        [read_finite(item, f"A term of {name}") for item in listed(variables, name)]
        if is_listed
        else []
    )
    if not found:
        raise ModelError(f"{name} needs a list of at least one variable.")
    return found


def iid(name: str, variable: Any, n: Any) -> tuple[sp.Symbol, ...]:
    """`n` copies of a variable's law, named `name_1` to `name_n`.

    The copies share its parents, and are independent given them.

    >>> from exactest import Die, variance
    >>> variance(sum(iid("D", Die("D", 6), 3)))
    35/4
    """
    count = read_finite(n, "n")
    if not count.is_Integer or count < 0:
        raise ModelError(f"iid needs a whole number of copies, not {count}. Try iid_sum.")
    if count > MAX_COPIES:
        raise LimitError(f"iid makes at most {MAX_COPIES:,} copies. For their sum use iid_sum.")
    copied = _law_to_copy(variable)
    names = _numbered(name, int(count))
    return tuple(RandomVariable(n, source_of([n], copied, variable.source)) for n in names)


def iid_sum(name: str, variable: Any, count: Any) -> sp.Symbol:
    """The sum of `count` fresh copies of a variable's law. `count` may be symbolic or random.

    >>> from exactest import Die, E
    >>> E(iid_sum("T", Die("D", 6), Die("N", 4)))
    35/4
    """
    return declare(name, IidSumLaw(_law_to_copy(variable), read_finite(count, "The count")))


def _numbered(name: str, count: int) -> list[str]:
    return [f"{read_name(name)}_{number}" for number in range(1, count + 1)]


def _law_to_copy(variable: Any) -> JointLaw:
    is_own = isinstance(variable, RandomVariable) and definition(variable) is None
    if not is_own or variable.source.names != (variable.name,) or variable.component != 0:
        raise ModelError(
            f"{variable} has no law of its own to copy: it is an expression, a defined variable or "
            "part of a joint law. Copy each variable in it, or copy Finite(name, pmf(...))."
        )
    return variable.source.law
