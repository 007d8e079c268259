"""What a law can supply. The engine picks a route by what is on offer."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from random import Random
from typing import Any, ClassVar, NamedTuple, Self

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.errors import UndeterminedError
from exactest.exact.reading import read
from exactest.exact.values import Value, to_value

Component = Hashable
Outcome = tuple[tuple[Value, ...], Value]


class Requirement(NamedTuple):
    """A condition that valid parameters meet, and its wording: "p must lie in [0, 1]"."""

    condition: Boolean
    wording: str


@dataclasses.dataclass(frozen=True, eq=False)
class JointLaw:
    """The law of variables that are drawn together, each being one component.

    Subclasses are frozen dataclasses. Their fields are the parameters: expressions, or nested
    tuples of them, in which parent variables may stand. Every method describes the law given
    those parents, and returns None for what the law cannot supply.
    """

    discrete: ClassVar[bool] = False

    @cached_property
    def parameters(self) -> tuple[sp.Expr, ...]:
        """Every expression in the fields."""
        return tuple(_leaves(tuple(self.fields().values())))

    def fields(self) -> dict[str, Any]:
        """The parameters by name."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def mapped(self, change: Callable[[sp.Expr], sp.Expr]) -> Self:
        """The same law with `change` applied to each parameter."""
        return type(self)(**{name: _map(change, value) for name, value in self.fields().items()})

    def requirements(self) -> Iterable[Requirement]:
        """What the parameters must meet."""
        return ()

    def joint_moment(self, powers: Mapping[Component, int]) -> sp.Expr | None:
        """The mean of a product of powers of components."""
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

    def draw(self, components: Sequence[Component], random: Random, size: int) -> list[Any] | None:
        """Random rows of the components, if there is a better way than through `outcomes`."""
        return None

    def unknown(self, name: str, wanted: str) -> UndeterminedError:
        """The error for a question that this law cannot answer."""
        return UndeterminedError(
            f"The law of {name} does not fix {wanted}. Give it a law with a density or a table."
        )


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
        # Variables hold laws, so that module imports this one.
        from exactest.model.variable import declare

        return declare(name, self)

    def support(self) -> tuple[sp.Expr, sp.Expr]:
        """The least and the greatest value. A `discrete` law takes the integers between."""
        return -sp.oo, sp.oo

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
        above = sp.true if low == -sp.oo else x >= low
        below = sp.true if high == sp.oo else x <= high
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
