"""The pieces of a finite model as variable elimination sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import count, product
from math import prod
from typing import Any

import sympy as sp

from exactest.exact.convolution import MAX_ROWS, Lattice, too_many_rows
from exactest.exact.printing import brief
from exactest.exact.ring import Weight

Key = tuple[Any, ...]
Table = dict[Key, Weight]

# Listing a node's values at once is worth this many evaluations; more wait until they are needed.
CHEAP = 5_000

_NUMBERS = count()


class Factor:
    """For each value of its inputs, some values of its outputs, each with a weight."""

    __slots__ = ("inputs", "outputs", "rows", "scope", "order", "fan_out", "function")

    def __init__(
        self,
        inputs: Sequence[Node],
        outputs: Sequence[Node],
        rows: Callable[[Key], Any],
        fan_out: int = 1,
    ) -> None:
        self.function: Callable[[Key], Any] | None = None
        """The value of the one output, if it is certain."""
        self.fan_out = fan_out
        """The most rows that one value of the inputs has."""
        self.inputs, self.outputs, self.rows = tuple(inputs), tuple(outputs), rows
        self.scope = tuple(dict.fromkeys((*inputs, *outputs)))
        # Tables go first; then each factor as soon as its inputs exist, filters before the rest.
        self.order = (max((node.level for node in inputs), default=-1), bool(outputs), 0)

    @classmethod
    def of_table(cls, scope: Sequence[Node], table: Table) -> Factor:
        """The factor that lists a table."""
        return cls.of_rows(scope, list(table.items()))

    @classmethod
    def of_rows(cls, scope: Sequence[Node], rows: Sequence[tuple[Key, Weight]]) -> Factor:
        """The factor that lists some rows."""
        factor = cls((), scope, lambda _: rows, len(rows))
        factor.order = (-1, True, len(rows))
        return factor


class Node:
    """A quantity with finitely many values, which depends on its inputs."""

    def __init__(self, expr: sp.Basic, inputs: Sequence[Node]) -> None:
        self.expr, self.inputs = expr, tuple(inputs)
        self.number = next(_NUMBERS)
        self.level: float = 1 + max((node.level for node in inputs), default=-1)
        self.known: Sequence[Any] | None = None
        self.size = 1
        """The number of values, or a guess at it until they are listed."""

    def __str__(self) -> str:
        return brief(self.expr)

    def domain(self) -> Sequence[Any]:
        """Every value that can occur, and perhaps others: inputs are taken as unrelated."""
        pending: list[Node] = [self]
        while self.known is None:
            node = pending[-1]
            waiting = [other for other in node.inputs if other.known is None]
            if waiting:
                pending.extend(waiting)
            elif pending.pop().known is None:
                node.known = list(dict.fromkeys(node._values()))
                node.size = max(len(node.known), 1)
        return self.known

    def _values(self) -> Iterable[Any]:
        raise NotImplementedError

    def _list_if_cheap(self, each: int = 1) -> None:
        work = input_count(self.inputs)
        self.size = max(work * each, 1)
        if not self.inputs or (work <= CHEAP and all(n.known is not None for n in self.inputs)):
            self.domain()


class Drawn(Node):
    """One component of a draw from a law."""

    def __init__(self, expr: sp.Basic, draw: Any, component: Any) -> None:
        super().__init__(expr, draw.inputs)
        self.draw, self.component = draw, component
        self._list_if_cheap(draw.fan_out)

    def _values(self) -> Iterable[Any]:
        rows = self.draw.factor([self]).rows
        return (value for key in input_keys(self.inputs) for (value,), _ in rows(key))


class Computed(Node):
    """A function of other nodes."""

    def __init__(
        self, expr: sp.Basic, inputs: Sequence[Node], function: Callable[[Key], Any]
    ) -> None:
        super().__init__(expr, inputs)
        self.function = (
            Remembered(function).__getitem__ if input_count(inputs) <= CHEAP else function
        )
        self._list_if_cheap()

    def factor(self) -> Factor:
        """The factor that ties it to its inputs."""
        function = self.function
        factor = Factor(self.inputs, [self], lambda key: (((function(key),), 1),))
        factor.function = function
        return factor

    def _values(self) -> Iterable[Any]:
        return map(self.function, input_keys(self.inputs))


class Total(Node):
    """A sum whose values are evenly spaced, so that a generating function can carry it."""

    def __init__(self, expr: sp.Basic, terms: Sequence[Node], lattice: Lattice) -> None:
        super().__init__(expr, terms)
        self.lattice, self.size = lattice, lattice.size
        self.folded: list[Factor] = []
        """The same sum one term at a time, once a query has needed that."""

    def _values(self) -> Iterable[Any]:
        return self.lattice.values(range(self.lattice.size))


class Remembered(dict[Key, Any]):
    """A function's values, each found when it is first looked up."""

    def __init__(self, function: Callable[[Key], Any]) -> None:
        self._function = function

    def __missing__(self, key: Key) -> Any:
        value = self[key] = self._function(key)
        return value


def shared_root(nodes: Sequence[Node]) -> Any:
    """The draw, if it has no parents and the nodes are several of its components."""
    first = nodes[0] if len(nodes) > 1 else None
    if not isinstance(first, Drawn) or first.inputs or len(set(nodes)) < len(nodes):
        return None
    is_shared = all(isinstance(node, Drawn) and node.draw is first.draw for node in nodes)
    return first.draw if is_shared else None


def input_count(nodes: Sequence[Node]) -> int:
    """How many joint values `input_keys` gives, at most."""
    combinations = prod(node.size for node in nodes)
    draw = shared_root(nodes)
    return combinations if draw is None else min(combinations, draw.fan_out)


def input_keys(nodes: Sequence[Node]) -> Iterable[Key]:
    """Every joint value of some nodes that can occur, and perhaps others."""
    if (draw := shared_root(nodes)) is not None:
        return (key for key, _ in draw.factor(nodes).rows(()))
    domains = [node.domain() for node in nodes]
    if prod(map(len, domains)) > MAX_ROWS:
        raise too_many_rows(", ".join(map(str, nodes[:4])))
    return product(*domains)
