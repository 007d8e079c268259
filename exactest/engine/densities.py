"""The density route: means of functions of infinite variables, by integrals and series."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.integrands import cells_of
from exactest.engine.network import Network
from exactest.engine.parameters import Parameters
from exactest.engine.ranges import is_sure
from exactest.engine.tables import Powers
from exactest.errors import DivergenceError, NoClosedFormError
from exactest.exact.calculus.cells import Cell, eliminated, total
from exactest.exact.deadline import one_calculation
from exactest.exact.functions import Indicator
from exactest.exact.printing import brief
from exactest.exact.values import is_undefined
from exactest.model.built import named_by
from exactest.model.graph import Names
from exactest.model.variable import is_random


def mean(network: Network, factors: Powers, is_light: bool) -> tuple[sp.Expr, Boolean]:
    """The mean of a product, and what the parameters must meet for it to exist."""
    parameters = Parameters(expr for expr, _ in factors)
    shown = "E[" + brief(sp.Mul(*(expr**power for expr, power in factors))) + "]"
    with explained(shown):
        cells = list(cells_of(network, factors, (), parameters))
        done = eliminated(cells)
        value, exists = total(done, parameters.facts)
        if exists is sp.false and is_light:
            raise NoClosedFormError("Each form that was found falls into infinite parts.")
        if exists is sp.false:
            raise _divergent(shown, done)
        # One integral is checked as it is taken; an inner one may cancel what the outer needs.
        if not is_light and _is_iterated(network, factors, cells):
            exists &= _where_absolute(network, factors, parameters)
            if exists is sp.false:
                raise _divergent(shown, [])
    return parameters.outward(value), parameters.outward(exists)


@contextmanager
def explained(wanted: str) -> Iterator[None]:
    """Add to a failed search what it was for, and what to do."""
    try:
        with one_calculation():
            yield
    except NoClosedFormError as error:
        raise NoClosedFormError(
            f"{wanted} could not be found exactly. {error} Polynomials need no integral, so try "
            "llse with a degree; or use sample for a numeric value."
        ) from None


def _is_iterated(network: Network, factors: Powers, cells: Sequence[Cell]) -> bool:
    sources = Names(expr for expr, _ in factors).sources
    infinite = [s for s in sources if network.outcome_bound(s) is None and named_by(s.law) is None]
    return len(infinite) > 1 or any(len(cell.unknowns) > 1 for cell in cells)


def _where_absolute(network: Network, factors: Powers, parameters: Parameters) -> Boolean:
    sizes = [(_size(expr) if power % 2 else expr, power) for expr, power in factors]
    if sizes == list(factors):
        return sp.true

    def where_finite(powers: Powers) -> Boolean:
        return total(eliminated(cells_of(network, powers, (), parameters)), parameters.facts)[1]

    try:
        return where_finite(sizes)
    except NoClosedFormError:
        # A finite mean square is enough, and has no kink.
        if (found := where_finite([(expr, 2 * power) for expr, power in factors])) is sp.false:
            raise
        return found


def _size(expr: sp.Expr) -> sp.Expr:
    """Something at least as large as |expr|, and no more than a few times it on average."""
    if isinstance(expr, sp.sin | sp.cos):
        return sp.S.One
    if expr.is_Pow and not is_random(expr.base):
        return abs(expr.base) ** expr.exp
    if isinstance(expr, sp.exp):
        return sp.Abs(expr) if expr.has(sp.I) else expr
    return expr if isinstance(expr, Indicator) or is_sure(expr >= 0) else sp.Abs(expr)


def _divergent(shown: str, cells: Sequence[Cell]) -> DivergenceError:
    marks = {cell.value for cell in cells if is_undefined(cell.value)}
    if marks in ({sp.oo}, {-sp.oo}):
        cause = "is infinite: its integral or series diverges"
    elif sp.zoo in marks:
        cause = "does not exist: its integral or series diverges"
    else:
        cause = (
            "does not exist: its positive and negative parts are both infinite, so it converges "
            "at best conditionally"
        )
    return DivergenceError(
        f"{shown} {cause}. Condition on an event that bounds it, or change the law."
    )


def shadows(cells: Iterator[Cell]) -> list[Cell]:
    """The cells with infinite values, so that eliminating only projects their regions."""
    return [cell._replace(value=sp.oo) for cell in cells]


def where_impossible(network: Network, indicators: Powers) -> Boolean:
    """The values of the parameters at which some events cannot all hold, almost surely."""
    parameters = Parameters(expr for expr, _ in indicators)
    with explained(
        f"Where {brief(indicators[-1][0].args[0] if indicators[-1][0].args else sp.true)}"
    ):
        cells = eliminated(shadows(cells_of(network, indicators, (), parameters)))
        return parameters.outward(total(cells, parameters.facts)[1])
