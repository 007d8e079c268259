"""The mean of a monomial: choose the cheapest route, and remember each step."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine import densities, patterns, tables
from exactest.engine.algebra import Algebra, Atom, Kind, Monomial, Term, independent_parts, mask_of
from exactest.engine.network import Network
from exactest.engine.nodes import Table, Total
from exactest.engine.steps import Rule, Step
from exactest.engine.tails import Tails
from exactest.engine.tower import Tower
from exactest.errors import LimitError
from exactest.exact.ring import Ring, Weight, product
from exactest.model.built import definition

MAX_MOMENTS = 1_000_000
# A shorter sum costs less to multiply out than to carry through a table.
_LONG_SUM = 4


class Expectations:
    """Means of monomials. It assumes that they are defined; `validity` checks that first."""

    def __init__(self) -> None:
        self.ring = Ring()
        self.algebra = Algebra(self.ring)
        self.network = Network(self.ring)
        self.tower = Tower(self.algebra)
        self.tails = Tails(self.algebra, self.network, self.tower)
        self.steps: dict[Monomial, Step] = {}
        self.provisos: dict[Boolean, None] = {}
        """What the parameters must meet for the means given out since this was last cleared."""
        self._values: dict[Monomial, Weight] = {(): 1}
        self._table_means: dict[Hashable, Weight] = {}
        self._provisos: dict[Monomial, dict[Boolean, None]] = {}

    def mean(self, terms: Iterable[Term]) -> Weight:
        """The mean of a sum of terms."""
        return sum(weight * self.value(monomial) for weight, monomial in terms)

    def value(self, root: Monomial) -> Weight:
        """The mean of a monomial. A stack stands in for recursion, as chains run deep."""
        values, pending = self._values, [root]
        while root not in values:
            monomial = pending[-1]
            if monomial in values:
                pending.pop()
                continue
            step = self.steps.get(monomial) or self._recorded(monomial)
            needed = [*(part for _, part in step.terms), *step.factors, *step.checks]
            waiting = [part for part in needed if part not in values]
            if waiting:
                pending.extend(waiting)
                continue
            if self._provisos or step.proviso is not sp.true:
                self._inherit_provisos(monomial, step, needed)
            total = sum(weight * values[part] for weight, part in step.terms)
            values[monomial] = product([total, *(values[part] for part in step.factors)])
        if self._provisos:
            self.provisos.update(self._provisos.get(root, {}))
        return values[root]

    def _inherit_provisos(self, monomial: Monomial, step: Step, parts: list[Monomial]) -> None:
        found = {proviso: None for part in parts for proviso in self._provisos.get(part, ())}
        if step.proviso is not sp.true:
            found[step.proviso] = None
        if found:
            self._provisos[monomial] = found

    def _recorded(self, monomial: Monomial) -> Step:
        if len(self.steps) >= MAX_MOMENTS:
            raise LimitError(
                f"This needs over {MAX_MOMENTS:,} moments. Use a lower degree or fewer variables."
            )
        step = self.steps[monomial] = self._chosen(monomial)
        return step

    def _chosen(self, monomial: Monomial) -> Step:
        if len(monomial) > 1:
            parts = independent_parts(monomial)
            if len(parts) > 1:
                return Step(Rule.INDEPENDENCE, factors=parts)
            if (step := self.tower.summing_out(monomial)) and self.tails.is_light(monomial):
                return step
        if step := self.tower.step(monomial):
            return self.tails.guarded(monomial, step)
        if (own := self.own_table((), monomial)) is not None:
            return Step(Rule.TABLE, [(own.get((), 0), ())])
        is_opaque = all(atom.kind is Kind.OPAQUE for atom, _ in monomial)
        if is_opaque and (chance := patterns.mean(self.algebra.powers(monomial))) is not None:
            return Step(Rule.PATTERNS, [(self.ring.weight(chance), ())])
        if not self.is_listable(monomial):
            factors, is_light = self.algebra.powers(monomial), self.tails.is_light(monomial)
            value, proviso = densities.mean(self.network, factors, is_light)
            return Step(Rule.DENSITY, [(self.ring.weight(value), ())], proviso=proviso)
        if step := self.opening_for_table(monomial):
            return step
        factors = self.algebra.powers(monomial)
        shape = tables.shape(factors)
        if shape not in self._table_means:
            self._table_means[shape] = tables.mean(self.network, factors)
        return Step(Rule.TABLE, [(self._table_means[shape], ())])

    def own_table(self, outputs: Sequence[sp.Expr], monomial: Monomial) -> Table | None:
        """The table of means by value, if there is one source and its law supplies that."""
        mask = mask_of(monomial) | (self.algebra.mask(*outputs) if outputs else 0)
        if mask.bit_count() != 1:
            return None
        law = self.algebra.sources[mask.bit_length() - 1].law
        found = law.means_by_value(outputs, self.algebra.powers(monomial))
        return None if found is None else {key: self.ring.weight(v) for key, v in found.items()}

    def is_listable(self, monomial: Monomial) -> bool:
        """Whether the table route can take a monomial."""
        return self.tails.is_listable(mask_of(monomial))

    def opening_for_table(self, monomial: Monomial) -> Step | None:
        """Open a sum that a table could hold only by listing its many values."""
        for atom, power in monomial:
            if atom.kind >= Kind.DEFINED and not self._fits_a_table(atom):
                return self.tower.opening(monomial, atom, power)
        return None

    def _fits_a_table(self, atom: Atom) -> bool:
        if atom.is_tail:
            return False
        expr = self.algebra.expr(atom)
        expr = definition(expr) if atom.kind is Kind.DEFINED else expr
        if len(sp.Add.make_args(expr)) < _LONG_SUM:
            return False
        try:
            return isinstance(self.network.node(expr), Total)
        except LimitError:
            return False
