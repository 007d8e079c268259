"""Means as sums over a table, and the table itself where the model does not show it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import lcm, prod
from typing import TYPE_CHECKING, Any

import sympy as sp

from exactest.engine.nodes import Key
from exactest.engine.posterior import sorted_keys
from exactest.exact.evaluation import compiled
from exactest.exact.functions import Indicator
from exactest.exact.lookup import Lookup
from exactest.exact.values import to_expr
from exactest.explain.formula import Formula, formula, product, scaled, total
from exactest.explain.moments import taking
from exactest.explain.steps import Equation, Tabular, Words, equal, series
from exactest.explain.styles import ends
from exactest.model.rows import RowsLaw
from exactest.model.variable import RandomVariable, is_random, variables_in

if TYPE_CHECKING:
    from exactest.explain.workings import Workings

MOST_ROWS = 16
_MOST_SUMMED = 2_000
_MOST_IN_GRID = 8
# A larger common denominator hides the probabilities that it stands for.
_LARGEST_DENOMINATOR = 10_000


def shown_rows(count: int) -> list[int | None]:
    """The places of the rows that a table shows, with None for the rest."""
    return ends(count, MOST_ROWS, first=8)


def is_small(work: Workings, outputs: Sequence[sp.Expr], most: int = _MOST_SUMMED) -> bool:
    """Whether the joint table of some expressions is sure to be short."""
    network = work.measure.engine.network
    return network.is_listable(*outputs) and prod(network.node(o).size for o in outputs) <= most


def law_of(work: Workings, outputs: Sequence[sp.Expr]) -> dict[Key, sp.Expr]:
    """The joint table of some expressions, in order."""
    masses = work.measure.distribution(outputs)
    return {key: work.value(masses[key]) for key in sorted_keys(masses)}


def chance(
    work: Workings, outputs: Sequence[sp.Expr], key: Key, mass: Any, given: Sequence[sp.Expr] = ()
) -> Equation:
    """P(outputs = key) = mass."""
    return equal(work.E(Indicator(taking(outputs, key)), given), work.value(sp.sympify(mass)))


def tabulated(
    work: Workings,
    outputs: Sequence[sp.Expr],
    masses: Mapping[Key, Any],
    given: Sequence[sp.Expr] = (),
) -> Tabular:
    """A law with one row for each joint value."""
    keys = list(masses)
    rows = (
        None if p is None else (*keys[p], chance(work, outputs, keys[p], masses[keys[p]], given))
        for p in shown_rows(len(keys))
    )
    return Tabular((*outputs, "probability"), tuple(rows))


def fits_a_grid(masses: Mapping[Key, Any]) -> bool:
    """Whether a law is of two variables with few values each."""
    sides = list(zip(*masses, strict=True))
    return len(sides) == 2 and all(len(set(side)) <= _MOST_IN_GRID for side in sides)


def is_new_table(work: Workings, outputs: Sequence[sp.Expr]) -> bool:
    """True only the first time that the law of some expressions is about to be shown."""
    return work.is_new((frozenset(outputs), work.event))


def show_law(work: Workings, outputs: Sequence[sp.Expr], masses: Mapping[Key, sp.Expr]) -> None:
    """Write a table, unless the model or an earlier step has it."""
    is_in_model = all(_has_own_law(each) for each in outputs) and work.event is sp.true
    # Symbolic values may coincide, and then a row's mass is not the probability of its value.
    is_symbolic = any(not to_expr(value).is_number for key in masses for value in key)
    if is_in_model or is_symbolic or work.sheet.is_short or not is_new_table(work, outputs):
        return None
    if not fits_a_grid(masses):
        words = Words(
            "Adding the probabilities of the outcomes gives the law of {}:", series(outputs)
        )
        return work.write(words, tabulated(work, outputs, masses))
    down, across = ([v for (v,) in sorted_keys({(k[p],) for k in masses})] for p in (0, 1))
    rows = (
        (a, *(chance(work, outputs, (a, b), masses.get((a, b), 0)) for b in across)) for a in down
    )
    words = Words("The joint law of {} (rows) and {} (columns) is:", *outputs)
    return work.write(words, Tabular((" ", *across), tuple(rows), may_turn=False))


def _has_own_law(expr: sp.Expr) -> bool:
    is_variable = isinstance(expr, RandomVariable)
    return is_variable and not expr.source.parents and not isinstance(expr.source.law, RowsLaw)


def summed(work: Workings, expr: sp.Expr) -> tuple[Words, Formula] | None:
    """The mean of an expression as a sum over a table; None if that would be long."""
    outputs = _outputs(expr)
    if not is_small(work, outputs):
        return None
    masses = law_of(work, outputs)
    show_law(work, outputs, masses)
    constant, varying = expr.as_independent(*variables_in(expr), as_Add=False)
    values = _values(sp.Mul.make_args(varying), outputs, list(masses))
    weights = [masses[key] for key in values]
    if len(set(masses.values())) == 1 < len(masses):
        if not any(values.values()):
            words = Words("counting among the equally likely values of {}", _named(outputs))
            return words, scaled(constant, formula(len(values)) / len(masses))
        words = Words(
            "averaging over the {} equally likely values of {}", f"{len(masses):,}", _named(outputs)
        )
        return words, scaled(constant, total(map(product, values.values())) / len(masses))
    words = Words("summing over the values of {}, each with its probability", _named(outputs))
    return words, scaled(constant, weighted_sum(list(values.values()), weights))


def _named(outputs: Sequence[sp.Expr]) -> Any:
    return outputs[0] if len(outputs) == 1 else sp.Tuple(*outputs)


def weighted_sum(terms: Sequence[Sequence[Formula]], weights: Sequence[sp.Expr]) -> Formula:
    """Each product times its probability, over a common denominator if that is small."""
    common = lcm(*(w.q for w in weights)) if all(w.is_Rational for w in weights) else 1
    common = common if common <= _LARGEST_DENOMINATOR and len(weights) > 3 else 1
    top = total(product([*term, w * common]) for term, w in zip(terms, weights, strict=True))
    return top if common == 1 else top / common


def _outputs(expr: sp.Expr) -> list[sp.Expr]:
    """What to list: the variables of one draw, or else the parts that the expression is made of."""
    variables = variables_in(expr)
    if len({variable.source for variable in variables}) == 1:
        return list(variables)
    found: list[sp.Expr] = []
    for factor in filter(is_random, sp.Mul.make_args(expr)):
        base = factor.base if factor.is_Pow and not is_random(factor.exp) else factor
        if isinstance(base, Indicator):
            relations = sorted(base.atoms(sp.core.relational.Relational), key=sp.default_sort_key)
            found += [side for relation in relations for side in relation.args]
        elif len(variables_in(base)) == 1:
            found += variables_in(base)
        else:
            found += base.args[1:] if isinstance(base, Lookup) else [base]
    return list(dict.fromkeys(filter(is_random, found)))


def _values(
    factors: Sequence[sp.Expr], outputs: Sequence[sp.Expr], keys: Sequence[Key]
) -> dict[Key, list[Formula]]:
    """The value of each factor in each row, less the rows that an indicator rules out."""
    slots = {output: place for place, output in enumerate(outputs)}
    parts = []
    for factor in sorted(factors, key=lambda f: (not f.is_Symbol, sp.default_sort_key(f))):
        is_power = factor.is_Pow and factor.exp.is_Integer and factor.exp > 1
        base, power = factor.args if is_power else (factor, 1)
        parts.append((compiled(base, slots), int(power), isinstance(base, Indicator)))
    found = {}
    for key in keys:
        row = [(to_expr(at(key)), power, is_filter) for at, power, is_filter in parts]
        if not any(is_filter and value == 0 for value, _, is_filter in row):
            found[key] = [formula(v) ** k for v, k, is_filter in row if not (is_filter and v == 1)]
    return found
