"""What a law can supply. The engine picks a route by what is on offer."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias, dataclass_transform

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.errors import UndeterminedError
from exactest.exact.convolution import MAX_ROWS
from exactest.exact.functions import IsWhole
from exactest.exact.reading import read, read_finite
from exactest.exact.values import Value, to_value

Component: TypeAlias = Any
"""Which of a law's variables is meant: a place, or anything else hashable."""
Outcome = tuple[tuple[Value, ...], Value]


class Requirement(NamedTuple):
    """A condition that valid parameters meet, and its wording: "p must lie in [0, 1]"."""

    condition: Boolean
    wording: str


def at_least(value: sp.Expr, bound: Any, wording: str) -> Requirement:
    """value >= bound. SymPy is not asked to decide it, which is slow."""
    return Requirement(sp.Ge(value, bound, evaluate=False), wording)


def positive(value: sp.Expr, role: str) -> Requirement:
    """value > 0."""
    return Requirement(sp.Gt(value, 0, evaluate=False), f"{role} must be positive")


def probability(value: sp.Expr, role: str) -> Iterator[Requirement]:
    """0 <= value <= 1."""
    wording = f"{role} must lie between 0 and 1"
    yield at_least(value, 0, wording)
    yield Requirement(sp.Le(value, 1, evaluate=False), wording)


def whole(value: sp.Expr, role: str, least: int | None = 0) -> Iterator[Requirement]:
    """An integer that is not below `least`."""
    yield Requirement(IsWhole(value), f"{role} must be a whole number")
    if least is not None:
        yield at_least(value, least, f"{role} must be at least {least}")


def distribution(probabilities: Sequence[sp.Expr]) -> Iterator[Requirement]:
    """Probabilities that add to 1."""
    for chance in dict.fromkeys(probabilities):
        if not (chance.is_Rational and 0 <= chance.p <= chance.q):
            yield from probability(chance, "each probability")
    total = sp.Add(*probabilities)
    yield Requirement(sp.Eq(total, 1, evaluate=False), "the probabilities must add to 1")


@dataclasses.dataclass(frozen=True, eq=False)
class JointLaw:
    """The law of variables that are drawn together, each being one component.

    Subclasses are frozen dataclasses. Their fields are the parameters: expressions, or nested
    tuples of them, in which parent variables may stand. Every method describes the law given
    those parents, and returns None for what the law cannot supply.
    """

    discrete: ClassVar[bool] = False
    """Whether every component is an integer, and the density is a mass."""
    max_listed: ClassVar[int] = MAX_ROWS
    """With more outcomes than this, sums are taken in closed form and not over a table."""
    is_partial: ClassVar[bool] = False
    """Whether it stands for many laws, as a list of moments does."""
    is_data: ClassVar[bool] = False
    """Whether it draws a row from a table of data."""

    @property
    def is_built_in(self) -> bool:
        """Whether the class is one of this package's, and so needs no checking."""
        module = getattr(type(self), "__module__", "")
        return module.startswith("exactest.") and module != __name__

    @property
    def has_every_moment(self) -> bool:
        """Whether no power of a component can have an infinite mean, for fixed parameters."""
        return True

    @cached_property
    def parameters(self) -> tuple[sp.Expr, ...]:
        """Every expression in the fields."""
        return tuple(_leaves(tuple(self.fields().values())))

    def fields(self) -> dict[str, Any]:
        """The parameters by name."""
        names: tuple[str, ...] = self.__match_args__
        return {name: getattr(self, name) for name in names}

    def mapped(self, change: Callable[[sp.Expr], sp.Expr]) -> Self:
        """The same law with `change` applied to each parameter."""
        return type(self)(**{name: _map(change, value) for name, value in self.fields().items()})

    def replaced(self, rule: Mapping[Any, sp.Expr]) -> Self:
        """The same law with some symbols in its parameters replaced."""
        return self.mapped(lambda parameter: parameter.xreplace(rule))

    def requirements(self) -> Iterable[Requirement]:
        """What the parameters must meet."""
        return ()

    def joint_moment(self, powers: Mapping[Component, int]) -> sp.Expr | None:
        """The mean of a product of powers of components."""
        return None

    def means_by_value(
        self, outputs: Sequence[sp.Expr], factors: Sequence[tuple[sp.Expr, int]]
    ) -> Mapping[Any, Value] | None:
        """For each joint value of the outputs, the mean of a product of powers on that event.

        All are functions of its own variables. Only a law with a quicker way than listing its
        outcomes supplies this.
        """
        return None

    def stated_covariance(self, first: Component, second: Component) -> sp.Expr | None:
        """The covariance of two components, if it is one of the parameters."""
        return None

    def outcome_count(self, components: Sequence[Component]) -> sp.Expr:
        """A bound on the number of `outcomes`; infinite if they cannot be listed."""
        return sp.oo

    def outcomes(self, components: Sequence[Component]) -> Iterable[Outcome]:
        """Values of the components with their probabilities, when `outcome_count` is a number.

        Values may repeat, and probabilities may be zero.
        """
        raise NotImplementedError

    def joint_density(self, point: Mapping[Component, sp.Expr]) -> tuple[sp.Expr, Boolean] | None:
        """The density at a point (the mass, if `discrete`), and the region where that holds."""
        return None

    def normal(self) -> tuple[Sequence[sp.Expr], Sequence[Sequence[sp.Expr]]] | None:
        """The mean and the covariance matrix, if the components are jointly Gaussian."""
        return None

    def draw(self, generator: Any, size: int, column: Callable[[sp.Expr], Any]) -> Any:
        """`size` draws from a NumPy generator, with one column for each of several components.

        `column` gives a parameter's values. Without this, the table or the density is used.
        """
        return None

    def notation(self) -> tuple[str, tuple[Any, ...]]:
        """The name of the law and its arguments, as a textbook writes them."""
        return type(self).__name__.removesuffix("Law"), tuple(self.fields().values())

    def unknown(self, name: str, wanted: str) -> UndeterminedError:
        """The error for a question that this law cannot answer."""
        return UndeterminedError(
            f"The law of {name} does not fix {wanted}. Give it a law with a density or a table."
        )


@dataclass_transform(frozen_default=True)
class Law(JointLaw):
    """The law of one variable. Subclass it to add a law, and call `variable` to use it.

    Annotated attributes are the parameters. Supply `support` and `density`, or `moment`, or
    both; the rest is optional.

    >>> from exactest import E, Law
    >>> class Ramp(Law):
    ...     top: object
    ...     def support(self): return 0, self.top
    ...     def density(self, x): return 2*x/self.top**2
    >>> E(Ramp(3).variable("R"))
    2
    """

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, eq=False)(cls)

    def variable(self, name: str) -> sp.Symbol:
        """A random variable with this law."""
        # These modules are built on laws, so they import this one.
        from exactest.model.density import check_total
        from exactest.model.variable import declare

        given = {field: read_finite(v, f"{field} of {name}") for field, v in self.fields().items()}
        variable = declare(name, type(self)(**given))
        if not self.is_built_in:
            check_total(variable.source)
        return variable

    def support(self) -> tuple[sp.Expr, sp.Expr]:
        """The least and the greatest value. A `discrete` law takes the integers between."""
        return -sp.oo, sp.oo

    def requirements(self) -> Iterable[Requirement]:
        """What the parameters must meet. By default, that the support is not empty."""
        low, high = map(sp.sympify, self.support())
        for end in (low, high) if self.discrete else ():
            yield from () if end.is_infinite else whole(end, "an end of the support", None)
        if not (low.is_infinite or high.is_infinite):
            yield positive(high - low + int(self.discrete), "the length of the support")

    def density(self, x: sp.Expr) -> sp.Expr | None:
        """The density at a point of the support; the mass, if `discrete`."""
        return None

    def moment(self, order: int) -> sp.Expr | None:
        """E[X**order], for a law whose moment of that order is always finite."""
        return None

    def generating(self, argument: sp.Expr) -> tuple[sp.Expr, Boolean] | None:
        """E[argument**X] if `discrete`, else E[exp(argument*X)]; and where that converges."""
        return None

    def sum_of(self, count: sp.Expr) -> Law | None:
        """The law of the sum of `count` independent copies, for a count of at least 1."""
        return None

    def sum_of_squares(self, count: sp.Expr) -> Law | None:
        """The same for the sum of their squares."""
        return None

    @property
    def has_every_moment(self) -> bool:
        return self.is_built_in or self.outcome_count(()) is not sp.oo

    def joint_moment(self, powers: Mapping[Component, int]) -> sp.Expr | None:
        moment = self.moment(sum(powers.values()))
        return None if moment is None else read(moment)

    def outcome_count(self, components: Sequence[Component]) -> sp.Expr:
        if not self.discrete:
            return sp.oo
        low, high = map(sp.sympify, self.support())
        return high - low + 1

    def outcomes(self, components: Sequence[Component]) -> Iterable[Outcome]:
        low, high = self.support()
        for value in range(int(low), int(high) + 1):
            yield (value,), to_value(read(self.density(sp.Integer(value))))

    def joint_density(self, point: Mapping[Component, sp.Expr]) -> tuple[sp.Expr, Boolean] | None:
        (x,) = point.values()
        density = self.density(x)
        if density is None:
            return None
        low, high = map(sp.sympify, self.support())
        above = sp.true if low == -sp.oo else sp.Ge(x, low, evaluate=False)
        below = sp.true if high == sp.oo else sp.Le(x, high, evaluate=False)
        return read(density), above & below


def _leaves(value: Any) -> Iterator[sp.Expr]:
    if isinstance(value, sp.Basic):
        yield value
    elif isinstance(value, JointLaw):
        yield from value.parameters
    elif isinstance(value, tuple):
        for item in value:
            yield from _leaves(item)


def _map(change: Callable[[sp.Expr], sp.Expr], value: Any) -> Any:
    if isinstance(value, sp.Basic):
        return change(value)
    if isinstance(value, JointLaw):
        return value.mapped(change)
    if isinstance(value, tuple):
        return tuple(_map(change, item) for item in value)
    return value
