"""Expressions of finite variables as a network of small nodes.

Long sums, maxima and conjunctions are folded one term at a time, so that no node has many inputs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from math import comb, prod
from typing import Any

import sympy as sp

from exactest.engine.nodes import (
    CHEAP,
    Computed,
    Drawn,
    Factor,
    Key,
    Node,
    Remembered,
    Total,
    input_count,
    input_keys,
    shared_root,
)
from exactest.errors import LimitError
from exactest.exact.convolution import MAX_ROWS, Lattice, too_many_rows
from exactest.exact.evaluation import UNDEFINED, compiled, evaluate, operation
from exactest.exact.functions import Largest, Smallest
from exactest.exact.printing import brief
from exactest.exact.ring import Ring
from exactest.exact.values import to_expr
from exactest.model.built import definition, named_by
from exactest.model.digest import digest
from exactest.model.law import JointLaw
from exactest.model.variable import RandomVariable, Source, ancestors, is_random, variables_in

_FOLDABLE = (sp.Add, sp.Mul, sp.Max, sp.Min, Largest, Smallest, sp.And, sp.Or)
# Up to this many joint values, one node over the variables beats a node for each operation.
_DIRECT = 300


class Draw:
    """A source in the network: its law's outcomes for each value of its inputs."""

    def __init__(self, network: Network, source: Source) -> None:
        self._network, self.source = network, source
        random = [
            p for p in dict.fromkeys(source.law.parameters) if source.parents and is_random(p)
        ]
        self.inputs, slots = network.inputs_for(random, whole=True)
        self._parameters = {parameter: compiled(parameter, slots) for parameter in random}
        self._factors: dict[tuple[Node, ...], Factor] = {}
        self._laws: dict[Key, tuple[JointLaw, str] | None] = {}
        self.fan_out = network.outcome_bound(source) or 1

    def factor(self, nodes: Sequence[Any]) -> Factor:
        """The factor that draws some of its components."""
        if (outputs := tuple(nodes)) not in self._factors:
            components = tuple(node.component for node in nodes)
            known: dict[Key, Any] = {}

            def rows(key: Key) -> Any:
                if key not in known:
                    known[key] = self._rows(components, key)
                return known[key]

            self._factors[outputs] = Factor(self.inputs, outputs, rows, self.fan_out)
        return self._factors[outputs]

    def _rows(self, components: Key, key: Key) -> Any:
        found = self._law_at(key)
        return () if found is None else self._network.listed(*found, components)

    def _law_at(self, key: Key) -> tuple[JointLaw, str] | None:
        """The law at some inputs, and its digest; None if it is invalid there."""
        law = self.source.law
        if not self._parameters:
            return law, self.source.law_digest
        if key not in self._laws:
            values = {parameter: value(key) for parameter, value in self._parameters.items()}
            is_defined = not any(value is UNDEFINED for value in values.values())
            fixed = law.mapped(lambda p: to_expr(values[p]) if p in values else p)
            self._laws[key] = self._network.if_valid(fixed) if is_defined else None
        return self._laws[key]

    def is_valid_throughout(self) -> bool:
        """Whether the law is valid at all values of its inputs, even those that cannot occur."""
        is_cheap = input_count(self.inputs) <= CHEAP
        return is_cheap and all(map(self._law_at, input_keys(self.inputs)))


class Network:
    """The nodes of every expression that has been asked about."""

    def __init__(self, ring: Ring) -> None:
        self.ring = ring
        self._nodes: dict[sp.Basic, Node] = {}
        self._draws: dict[Source, Draw | None] = {}
        self._bounds: dict[Source, int | None] = {}
        self._valid: dict[str, bool] = {}
        self._listings: dict[Any, Any] = {}

    def is_listable(self, *exprs: sp.Basic) -> bool:
        """Whether every variable behind some expressions has few enough outcomes to list."""
        return all(self.outcome_bound(v.source) is not None for v in variables_in(*exprs))

    def outcome_bound(self, source: Source) -> int | None:
        """The most outcomes that a source can have; None if it or an ancestor cannot be listed."""
        if source not in self._bounds:
            for each in ancestors([source], self._bounds):
                is_possible = all(self._bounds[parent] is not None for parent in each.parents)
                self._bounds[each] = self._largest_count(each.law) if is_possible else None
        return self._bounds[source]

    def _largest_count(self, law: JointLaw) -> int | None:
        count = law.outcome_count((0,))
        try:
            counts = self.node(count).domain() if is_random(count) else [evaluate(count)]
        except LimitError:
            return None
        if count is sp.oo or any(isinstance(c, sp.Expr) and c.free_symbols for c in counts):
            return None
        largest = max((c for c in counts if type(c) is int), default=1)
        return largest if largest <= law.max_listed + 1 else None

    def if_valid(self, law: JointLaw) -> tuple[JointLaw, str] | None:
        """A law without parents and its digest, unless its parameters are invalid."""
        if (key := digest(law)) not in self._valid:
            results = (evaluate(sp.sympify(each.condition)) for each in law.requirements())
            self._valid[key] = not any(result is False or result is UNDEFINED for result in results)
        return (law, key) if self._valid[key] else None

    def listed(self, law: JointLaw, key: str, components: Key) -> Any:
        """The distinct outcomes of a law without parents, each with its weight."""
        if (key, components) not in self._listings:
            if law.outcome_count(components) > MAX_ROWS:
                raise too_many_rows(f"a {law.notation()[0]} law")
            table: dict[Key, Any] = {}
            for values, mass in law.outcomes(components):
                weight = self.ring.weight(mass)
                table[values] = table[values] + weight if values in table else weight
            self._listings[key, components] = [row for row in table.items() if row[1]]
        return self._listings[key, components]

    def draw(self, source: Source) -> Draw | None:
        """The draw of a source whose parents can be listed; None for a definition."""
        for each in ancestors([source], self._draws) if source not in self._draws else ():
            named = named_by(each.law)
            if named is not None:
                self.node(named)
            self._draws[each] = Draw(self, each) if named is None else None
        return self._draws[source]

    def node(self, expr: sp.Basic) -> Node:
        """The node of an expression or an event."""
        if expr not in self._nodes:
            is_variable = isinstance(expr, RandomVariable)
            self._nodes[expr] = self._variable(expr) if is_variable else self._compound(expr)
        return self._nodes[expr]

    def _variable(self, variable: RandomVariable) -> Node:
        draw = self.draw(variable.source)
        if draw is None:
            return self.node(definition(variable))
        return Drawn(variable, draw, variable.component)

    def _compound(self, expr: sp.Basic) -> Node:
        has_sums = (
            expr.is_Relational and (expr.lhs.is_Add or expr.rhs.is_Add) and is_random(expr.rhs)
        )
        if has_sums and not self._is_small([expr]) and self._total(expr.lhs - expr.rhs):
            # One sum can be carried where two cannot.
            expr = expr.func(expr.lhs - expr.rhs, 0, evaluate=False)
        if isinstance(expr, _FOLDABLE) and not self._is_small([expr]):
            if (total := self._total(expr) if expr.is_Add else None) is not None:
                return total
            terms = [self.node(term) for term in expr.args]
            if expr.is_Add:
                _check_distinct_sums(expr, terms)
            return folded(expr, expr.func, terms)[-1]
        inputs, slots = self.inputs_for([expr], whole=False)
        return Computed(expr, inputs, compiled(expr, slots))

    def _is_small(self, exprs: Sequence[sp.Basic]) -> bool:
        nodes = list(dict.fromkeys(map(self.node, variables_in(*exprs))))
        return len(nodes) < 2 or input_count(nodes) <= _DIRECT or shared_root(nodes) is not None

    def inputs_for(
        self, exprs: Sequence[sp.Basic], whole: bool
    ) -> tuple[list[Node], dict[Any, int]]:
        """The nodes to compute some expressions from, and where each part of them is found."""
        parts: Sequence[sp.Basic] = variables_in(*exprs)
        if not self._is_small(exprs):
            parts = exprs if whole else [part for part in _operands(exprs[0]) if is_random(part)]
        places: dict[Node, int] = {}
        slots = {part: places.setdefault(self.node(part), len(places)) for part in parts}
        return list(places), slots

    def _total(self, expr: sp.Expr) -> Total | None:
        terms = [self.node(term) for term in sp.Add.make_args(expr)]
        if len(terms) < 2 or input_count(terms) <= (CHEAP if len(terms) == 2 else 0):
            return None
        if any(term.known is None and input_count(term.inputs) > 100 * CHEAP for term in terms):
            return None
        lattice = Lattice.of(term.domain() for term in terms)
        if lattice is None or lattice.size > min(MAX_ROWS, 20 * _distinct_sums(terms)):
            return None
        return Total(expr, terms, lattice)

    def possible_values(self, expr: sp.Basic) -> Sequence[Any] | None:
        """A cheap list of every value that can occur, and perhaps others; or None."""
        try:
            node = self.node(expr)
            return node.domain() if input_count(node.inputs) <= MAX_ROWS // 10 else node.known
        except LimitError:
            return None


def _operands(expr: sp.Basic) -> Sequence[sp.Basic]:
    return [part for pair in expr.args for part in pair] if expr.is_Piecewise else expr.args


def folded(expr: sp.Basic, head: Any, terms: Sequence[Node]) -> list[Computed]:
    """The nodes that combine terms one at a time, in the order in which the model makes them."""
    combine = operation(head)
    # A running maximum meets the same pairs at every step.
    is_growing = head is sp.Add or head is sp.Mul
    shared = None if is_growing else Remembered(lambda key: combine(*key)).__getitem__
    running, *rest = sorted(terms, key=lambda term: (term.level, term.number))
    chain = []
    for term in rest:
        running = Computed(expr, [running, term], shared or (lambda key: combine(*key)))
        if not is_growing and running.known is None:
            running.size = sum(node.size for node in running.inputs)
        chain.append(running)
    return chain


def _distinct_sums(terms: Sequence[Node]) -> int:
    """A bound on the number of sums: terms with the same values can swap them."""
    groups = Counter(frozenset(term.known) if term.known else term for term in terms)
    sizes = (
        (group.size if isinstance(group, Node) else len(group), n) for group, n in groups.items()
    )
    return prod(comb(size + count - 1, count) for size, count in sizes)


def _check_distinct_sums(expr: sp.Expr, terms: Sequence[Node]) -> None:
    """Refuse at once a sum of unrelated terms that is far past the limit."""
    roots = [root for term in terms for root in term.inputs or [term]]
    draws = {root.draw for root in roots if isinstance(root, Drawn) and not root.inputs}
    if len(draws) >= len(roots) - 1 and _distinct_sums(terms) > 100 * MAX_ROWS:
        lattice = Lattice.of(term.domain() for term in terms)
        if lattice is None or lattice.size > 100 * MAX_ROWS:
            raise too_many_rows(brief(expr))
