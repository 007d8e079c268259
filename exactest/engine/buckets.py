"""Variable elimination: sum a product of factors over every node that is not kept."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice
from math import log2, prod
from operator import add, itemgetter
from typing import Any

from exactest.engine.nodes import Factor, Key, Node, Table
from exactest.exact.convolution import MAX_ROWS, too_many_rows
from exactest.exact.ring import Weight, in_common_unit, product

# Products in one join: some ten seconds.
MAX_WORK = 30_000_000
# A node in more factors than this goes last, without costing it again after every step.
_CROWDED = 40
# So few outcomes are simply walked through, which never tries values that cannot occur together.
_FEW_OUTCOMES = 500
# Whole weights need no gcd at each addition, which pays once each row is used this often.
_WORTH_SCALING = 4


def summed(factors: Sequence[Factor], keep: Sequence[Node]) -> Table:
    """The weight of each joint value of the kept nodes."""
    fan_outs = sorted(factor.fan_out for factor in factors)
    if (outcomes := prod(fan_outs)) <= _FEW_OUTCOMES or prod(fan_outs[:-1]) == 1:
        return joined(factors, keep)
    mentions: dict[Node, dict[Factor, None]] = defaultdict(dict)
    scalars: list[Weight] = []

    def enter(factor: Factor) -> None:
        for node in factor.scope:
            mentions[node][factor] = None
        if not factor.scope:
            scalars.append(sum(weight for _, weight in factor.rows(())))

    def cost(node: Node) -> float:
        if len(mentions[node]) > _CROWDED:
            return 1000.0 + len(mentions[node])
        others = {other for factor in mentions[node] for other in factor.scope} - {node}
        return sum(log2(other.size) for other in sorted(others, key=lambda n: n.number))

    for factor in factors:
        enter(factor)
    queue = [(cost(node), node.number, node) for node in mentions if node not in keep]
    heapq.heapify(queue)
    while queue:
        expected, _, node = heapq.heappop(queue)
        if not mentions[node] or cost(node) != expected:
            continue
        if (
            outcomes <= MAX_ROWS
            and log2(4 * outcomes) < expected
            and len(mentions[node]) <= _CROWDED
        ):
            return joined(factors, keep)  # This one table could outgrow the whole model.
        bucket = _bucket(node, mentions)
        scope = dict.fromkeys(other for factor in bucket for other in factor.scope)
        for factor in bucket:
            for other in factor.scope:
                del mentions[other][factor]
        needed = [other for other in scope if mentions[other] or other in keep]
        enter(Factor.of_table(needed, joined(bucket, needed)))
        for other in needed:
            if other not in keep:
                heapq.heappush(queue, (cost(other), other.number, other))
    rest = dict.fromkeys(factor for node in keep for factor in mentions[node])
    table = joined(rest, keep)
    if scalars:
        scale = product(scalars)
        table = {key: scaled for key, weight in table.items() if (scaled := weight * scale)}
    return table


def _bucket(node: Node, mentions: dict[Node, dict[Factor, None]]) -> list[Factor]:
    """The factors on a node, and those that only prune or merge the rows of their product."""
    bucket = dict(mentions[node])
    scope = dict.fromkeys(other for factor in bucket for other in factor.scope)
    for other in scope:
        if len(mentions[other]) <= _CROWDED:
            inside = (f for f in mentions[other] if all(n in scope for n in f.scope))
            bucket.update(dict.fromkeys(inside))
    for other in scope:
        left = list(islice((f for f in mentions[other] if f not in bucket), 2))
        # A function that is the last to use a node puts its own value in that node's place.
        if len(left) == 1 and left[0].function and all(n in scope for n in left[0].inputs):
            bucket[left[0]] = None
    return list(bucket)


def joined(factors: Iterable[Factor], keep: Sequence[Node]) -> Table:
    """The product of some factors, each node being summed out after its last use."""
    steps: list[Factor] = []
    present: set[Node] = set()
    for factor in sorted(factors, key=lambda factor: factor.order):
        for node in factor.inputs:
            if node not in present:
                steps.append(Factor.of_table([node], {(value,): 1 for value in node.domain()}))
                present.add(node)
        steps.append(factor)
        present.update(factor.outputs)
    last_use = {node: place for place, step in enumerate(steps) for node in step.scope}
    last_use.update(dict.fromkeys(keep, len(steps)))
    scope: list[Node] = []
    table: Table = {(): 1}
    share: Weight = 1
    sizes = [step.fan_out for step in steps]
    is_long = prod(sizes) > _WORTH_SCALING * sum(sizes)
    for place, step in enumerate(steps):
        live = {node for node in (*scope, *step.outputs) if last_use[node] > place}
        if is_long and not step.inputs:
            keys, weights = [key for key, _ in step.rows(())], [w for _, w in step.rows(())]
            weights, unit = in_common_unit(weights)
            step = Factor.of_rows(step.outputs, list(zip(keys, weights, strict=True)))
            share *= unit
        scope, table = _applied(scope, table, step, live)
    arrange = _picker([scope.index(node) for node in keep])
    if is_long:
        return {arrange(key): weight * share for key, weight in table.items() if weight}
    return {arrange(key): weight for key, weight in table.items() if weight}


def _applied(
    scope: list[Node], table: Table, factor: Factor, live: Collection[Node]
) -> tuple[list[Node], Table]:
    kept = [place for place, node in enumerate(scope) if node in live]
    fresh = [p for p, node in enumerate(factor.outputs) if node in live and node not in scope]
    new_scope = [scope[place] for place in kept] + [factor.outputs[place] for place in fresh]
    result: Table = {}
    kept_of = _picker(kept)
    if fresh and (function := factor.function):
        inputs_of = _picker([scope.index(node) for node in factor.inputs])
        rows = map(add, map(kept_of, table), zip(map(function, map(inputs_of, table))))
        for row, weight in zip(rows, table.values(), strict=True):
            result[row] = result[row] + weight if row in result else weight
        return new_scope, result
    matches_of = _matcher(scope, factor, fresh)
    if table and not factor.inputs:
        work = len(table) * len(matches_of(next(iter(table))))
        if work > (MAX_ROWS if len(new_scope) == len(scope) + len(factor.outputs) else MAX_WORK):
            raise _too_large(new_scope)
    work = 0
    for key, weight in table.items():
        base, matches = kept_of(key), matches_of(key)
        for values, share in matches:
            row = base + values
            result[row] = result[row] + weight * share if row in result else weight * share
        work += len(matches)
        if work > MAX_WORK or len(result) > MAX_ROWS:
            raise _too_large(new_scope)
    return new_scope, result


def _matcher(scope: list[Node], factor: Factor, fresh: list[int]) -> Callable[[Key], Any]:
    """For a row of the table, the factor's rows that agree with it, cut to their fresh values."""
    inputs_of, rows = _picker([scope.index(node) for node in factor.inputs]), factor.rows
    if len(fresh) == len(factor.outputs):
        return lambda key: rows(inputs_of(key))
    shared = [place for place, node in enumerate(factor.outputs) if node in scope]
    theirs, mine = _picker(shared), _picker([scope.index(factor.outputs[p]) for p in shared])
    fresh_of = _picker(fresh)
    indexes: dict[Key, dict[Key, list[Any]]] = {}

    def matches(key: Key) -> Any:
        inputs = inputs_of(key)
        if inputs not in indexes:
            index = indexes[inputs] = {}
            for values, share in rows(inputs):
                index.setdefault(theirs(values), []).append((fresh_of(values), share))
        return indexes[inputs].get(mine(key), ())

    return matches


def _picker(places: Sequence[int]) -> Callable[[Key], Key]:
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _too_large(scope: Sequence[Node]) -> Exception:
    return too_many_rows(", ".join(map(str, scope[:4])) or "this query")
