"""The table route: joint tables of finite variables, by variable elimination."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from math import prod
from operator import add
from typing import Any

import sympy as sp

from exactest.engine.buckets import summed
from exactest.engine.network import Network, folded
from exactest.engine.nodes import Computed, Drawn, Factor, Key, Node, Table, Total
from exactest.exact.convolution import check_digits, denominator_bits
from exactest.exact.evaluation import UNDEFINED
from exactest.exact.functions import Indicator, Largest, Smallest
from exactest.exact.ring import Weight, in_halves, packed, unpacked
from exactest.exact.values import is_rational, to_expr
from exactest.model.variable import RandomVariable, variables_in

Powers = Sequence[tuple[sp.Expr, int]]

# A sum is carried only if the table that it leaves behind has no more rows than this for each sum.
_MAX_BOUNDARY = 20_000
_KEEPS_RATIONAL = (
    *(sp.Add, sp.Mul, sp.Rational, RandomVariable, sp.Abs, sp.Mod, sp.floor, sp.ceiling, sp.sign),
    *(sp.Max, sp.Min, Largest, Smallest),
)


def table(network: Network, outputs: Sequence[sp.Basic], factors: Powers) -> Table:
    """For each joint value of the outputs, the mean of a product of powers on that event.

    An undefined factor counts as zero: callers have shown that it has probability zero.
    """
    nodes = [network.node(output) for output in outputs]
    weighings = [_weighing(network, network.node(expr), power) for expr, power in factors]
    keep = list(dict.fromkeys(nodes))
    found, totals = _gathered(network, [*keep, *(n for f in weighings for n in f.inputs)])
    found += weighings
    while totals:
        found = _with_total(network, totals.pop(), totals, found, keep)
    result = summed(found, keep)
    if len(keep) == len(nodes):
        return result
    places = [keep.index(node) for node in nodes]
    return {tuple(key[place] for place in places): weight for key, weight in result.items()}


def mean(network: Network, factors: Powers) -> Weight:
    """The mean of a product of powers."""
    return means_by_value(network, (), factors).get((), 0)


def shape(factors: Powers) -> Hashable:
    """A key that two products share if they differ only in which copies of a law they use."""
    variables = variables_in(*(expr for expr, _ in factors))
    # At one depth none is another's ancestor, so its law says all that there is about it.
    if len({variable.source.depth for variable in variables}) > 1:
        return tuple(factors)
    places = {source: place for place, source in enumerate({v.source: None for v in variables})}

    def key(expr: sp.Basic) -> Hashable:
        if isinstance(expr, RandomVariable):
            return places[expr.source], expr.source.law_digest, expr.component
        return (expr.func, *map(key, expr.args)) if expr.args else expr

    return tuple((key(expr), power) for expr, power in factors)


def means_by_value(network: Network, outputs: Sequence[sp.Basic], factors: Powers) -> Table:
    """As `table`, for factors that may have many irrational values."""
    # As weights, each such value would be a generator of its own; as outputs they are only keys.
    apart = [factor for factor in factors if not _keeps_rational(factor[0])][:2]
    rest = [factor for factor in factors if factor not in apart]
    joint = table(network, [*outputs, *(expr for expr, _ in apart)], rest)
    if not apart:
        return joint
    ring = network.ring
    rational: dict[Key, list[Weight]] = defaultdict(list)
    others: dict[Key, list[sp.Expr]] = defaultdict(list)
    for key, weight in joint.items():
        row, powers = key[: len(outputs)], zip(key[len(outputs) :], apart, strict=True)
        if all(map(is_rational, key[len(outputs) :])):
            rational[row].append(prod((ring.weight(v) ** k for v, (_, k) in powers), start=weight))
        elif not any(value is UNDEFINED for value in key[len(outputs) :]):
            others[row].append(
                sp.Mul(ring.expr(weight), *(to_expr(v) ** k for v, (_, k) in powers))
            )
    return {
        row: in_halves(add, rational[row], 0) + ring.weight(sp.Add(*others[row]))
        for row in {**rational, **others}
    }


def _keeps_rational(expr: sp.Basic) -> bool:
    if isinstance(expr, Indicator):
        return all(isinstance(symbol, RandomVariable) for symbol in expr.free_symbols)
    if expr.is_Pow:
        return bool(expr.exp.is_Integer or expr.exp.is_Symbol) and all(
            map(_keeps_rational, expr.args)
        )
    return isinstance(expr, _KEEPS_RATIONAL) and all(map(_keeps_rational, expr.args))


def _weighing(network: Network, node: Node, power: int) -> Factor:
    weigh = network.ring.weight
    is_computed = isinstance(node, Computed)
    function = node.function if isinstance(node, Computed) else lambda key: key[0]

    def rows(key: Key) -> Iterable[tuple[Key, Weight]]:
        value = function(key)
        return () if value is UNDEFINED or value == 0 else (((), weigh(value) ** power),)

    return Factor(node.inputs if is_computed else [node], (), rows)


def _gathered(network: Network, roots: Iterable[Node]) -> tuple[list[Factor], list[Total]]:
    """The factors that make some nodes and their ancestors, and the sums among those."""
    factors, totals, drawn = [], [], defaultdict(list)
    pending = list(dict.fromkeys(roots))
    seen = set(pending)
    while pending:
        node = pending.pop()
        if isinstance(node, Drawn):
            drawn[node.draw].append(node)
        elif isinstance(node, Total):
            totals.append(node)
        elif isinstance(node, Computed):
            factors.append(node.factor())
        fresh = [other for other in dict.fromkeys(node.inputs) if other not in seen]
        seen.update(fresh)
        pending.extend(fresh)
    for draw, nodes in drawn.items():
        factors.append(draw.factor(sorted(nodes, key=lambda node: node.number)))
    return factors, sorted(totals, key=lambda total: (-total.level, total.size, total.number))


def _with_total(
    network: Network, total: Total, later: list[Total], factors: list[Factor], keep: list[Node]
) -> list[Factor]:
    """The factors with one sum tied in: carried in the weights if it can be, else folded."""
    upstream = _upstream(total, later, factors)
    others = [factor for factor in factors if factor not in upstream]
    wanted = {*keep, *(n for f in others for n in f.scope), *(n for t in later for n in t.inputs)}
    boundary = list(dict.fromkeys(n for factor in upstream for n in factor.scope if n in wanted))
    if prod(node.size for node in boundary) > _MAX_BOUNDARY:
        return factors + _folded(total)
    rows = {}
    for key, function in summed(_marked(total, list(upstream), boundary), boundary).items():
        weights = dict(unpacked(function))
        for value, weight in zip(total.lattice.values(weights), weights.values(), strict=True):
            rows[(*key, value)] = weight
        check_digits(len(rows), 0, total)
    return [*others, Factor.of_table([*boundary, total], rows)]


def _upstream(total: Total, later: list[Total], factors: list[Factor]) -> dict[Factor, None]:
    """The factors connected to a sum's terms that depend on no sum that is not yet tied."""
    blocked: set[Node] = {total, *later}
    touching: dict[Node, list[Factor]] = defaultdict(list)
    for factor in sorted(factors, key=lambda factor: factor.order):
        if blocked.isdisjoint(factor.inputs):
            for node in factor.scope:
                touching[node].append(factor)
        else:
            blocked.update(factor.outputs)
    found: dict[Factor, None] = {}
    pending = list(total.inputs)
    while pending:
        for factor in touching.pop(pending.pop(), ()):
            if factor not in found:
                found[factor] = None
                pending.extend(factor.scope)
    return found


def _marked(total: Total, factors: list[Factor], boundary: list[Node]) -> list[Factor]:
    """The factors, with each term raising the marker to its place on the lattice."""
    lattice = total.lattice
    uses = Counter([*boundary, *total.inputs, *(node for f in factors for node in f.scope)])
    lone = {f.scope[0]: f for f in factors if len(f.scope) == len(f.outputs) == 1}
    marks, bits = [], 0.0
    copies: dict[int, list[Any]] = {}
    for term, node in enumerate(total.inputs):
        if node in lone and uses[node] == 2:
            # Terms that nothing else uses are summed out here, equal ones as a single power.
            rows = lone.pop(node).rows(())
            copies.setdefault(id(rows), [term, rows, 0])[2] += 1
            uses[node] = 0
        else:
            shifts = {(v,): [((), packed({lattice.place(term, v): 1}))] for v in node.domain()}
            marks.append(Factor([node], (), defaultdict(list, shifts).__getitem__))
    for factor in factors:
        if not factor.inputs:
            bits += denominator_bits(weight for _, weight in factor.rows(()))
    check_digits(lattice.size, bits, total)
    for term, rows, count in copies.values():
        function = packed({lattice.place(term, value): weight for (value,), weight in rows})
        marks.append(Factor.of_table((), {(): function**count}))
    return marks + [factor for factor in factors if uses[factor.scope[0]]]


def _folded(total: Total) -> list[Factor]:
    if not total.folded:
        chain = folded(total.expr, sp.Add, total.inputs)
        for place, node in enumerate(chain):
            node.size = min(node.size, total.size * (place + 2) // len(total.inputs) + 1)
        last = Factor([chain[-1]], [total], lambda key: ((key, 1),))
        # Whatever uses the sum was placed just after its terms, so the chain must fit between.
        for place, node in enumerate(chain):
            node.level = total.level - 1 + (place + 1) / (len(chain) + 1)
        last.order = (chain[-1].level, True, 0)
        total.folded = [*(node.factor() for node in chain), last]
    return total.folded
