"""The derivations of means, probabilities, variances and tables."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp

from exactest.exact.forms import tidy
from exactest.exact.functions import Indicator
from exactest.explain import tables
from exactest.explain.conditionals import conditional
from exactest.explain.derivation import Derivation
from exactest.explain.formula import Root, formula, product
from exactest.explain.matrices import column, grid
from exactest.explain.moments import taking
from exactest.explain.steps import Words, equal, series
from exactest.explain.workings import Workings
from exactest.hilbert import queries
from exactest.hilbert.arguments import read_operand, split_given
from exactest.hilbert.context import Context
from exactest.hilbert.worked.problem import shown_places
from exactest.hilbert.worked.sheets import state_provisos, written
from exactest.model.events import read_event

Entries = tuple[sp.Expr, ...]


def _means(work: Workings, result: Any, given: Entries, entries: Entries) -> None:
    for entry in _some(entries):
        conditional(work, entry, given)
    state_result(work, work.E(column(entries), given), column(_listed(result)))


def _covariance(work: Workings, left: sp.Expr, right: sp.Expr, given: Entries) -> sp.Expr:
    if not given:
        return work.covariance(left, right)
    first, second, both = (conditional(work, expr, given) for expr in (left, right, left * right))
    times = (lambda a, _: a**2) if left == right else operator.mul
    general = work.E(left * right, given) - times(work.E(left, given), work.E(right, given))
    value = tidy(both.whole - first.whole * second.whole)
    line = equal(work.cov(left, right, given), general, both - times(first, second), value)
    if work.is_new(line.sides[0]):
        work.write(
            "The mean of the product less the product of the means, all given the observations:",
            line,
        )
    return value


def _covariances(work: Workings, result: Any, given: Entries, *operands: Entries) -> None:
    left, right = operands[0], operands[-1]
    for a in _some(left):
        for b in _some(right):
            _covariance(work, a, b, given)
    state_result(work, work.cov(column(left), column(right), given), _grid(result))


def _correlations(
    work: Workings, result: Any, given: Entries, left: Entries, right: Entries
) -> None:
    values, lines = _listed(result), []
    for i in shown_places(len(left)):
        for j in shown_places(len(right)):
            a, b = left[i], right[j]
            top, *spreads = (_covariance(work, *pair, given) for pair in ((a, b), (a, a), (b, b)))
            general = work.cov(a, b, given) / Root(work.var(a, given) * work.var(b, given))
            lines.append(
                equal(general, formula(top) / Root(product(spreads)), values[i * len(right) + j])
            )
    work.section("Result")
    work.write(
        "The correlation is the covariance over the product of the standard deviations:", *lines
    )


def _table(work: Workings, result: Any, given: Entries, entries: Entries) -> None:
    masses = {key if isinstance(key, tuple) else (key,): mass for key, mass in result.items()}
    words = "Adding the probabilities of the outcomes gives the law of {}:"
    if given or work.event is not sp.true or not work.measure.engine.network.is_listable(*entries):
        conditional(work, Indicator(taking(entries, list(masses)[len(masses) // 2])), given)
        words = "The same for each value gives the law of {}:"
        work.section("Result")
    work.write(Words(words, series(entries)), tables.tabulated(work, entries, masses, given))


def state_result(work: Workings, quantity: Any, value: Any) -> None:
    """End with the answer, unless the last line has just reached it."""
    if not work.ends_in(value):
        work.section("Result")
        work.write("So:", equal(quantity, value))


def _some(entries: Sequence[sp.Expr]) -> list[sp.Expr]:
    return [entries[place] for place in shown_places(len(entries))]


def _listed(result: Any) -> list[sp.Expr]:
    return list(result) if result.is_Matrix else [result]


def _grid(result: Any) -> Any:
    return grid(result.tolist()) if result.is_Matrix else formula(result)


BODIES: dict[Any, Callable[..., None]] = {
    queries.expectation: _means,
    queries.probability: _means,
    queries.variance: _covariances,
    queries.covariance: _covariances,
    queries.correlation: _correlations,
    queries.pmf: _table,
}


def derivation_of(
    query: Any, arguments: dict[str, Any], result: Any, short: bool, notation: str
) -> Derivation:
    """The worked solution for a query, from its arguments by name and its result."""
    event, given = split_given(arguments.pop("given", None))
    if query is queries.probability:
        arguments = {"event": Indicator(read_event(arguments["event"]))}
    operands = [read_operand(argument).entries for argument in arguments.values()]

    def body(work: Workings) -> None:
        work.section("Solution")
        BODIES[query](work, result, given, *operands)
        state_provisos(work, result)

    return written(
        Context(event),
        [*(e for entries in operands for e in entries), *given],
        body,
        short,
        notation,
    )
