"""Fixing the finite part of a mixed model, so that only infinite laws are left."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sympy as sp

from exactest.engine import tables
from exactest.engine.network import Network
from exactest.errors import LimitError
from exactest.exact.evaluation import UNDEFINED
from exactest.exact.values import to_expr
from exactest.model.built import definition, named_by
from exactest.model.law import JointLaw
from exactest.model.variable import Source, ancestors, is_random, variables_in

MAX_MIXED_ROWS = 2_000


class Branch(NamedTuple):
    """One joint value of the finite part: its weight, and what is left of the rest."""

    weight: sp.Expr
    exprs: tuple[sp.Expr, ...]
    laws: dict[Source, JointLaw]
    """Parents first."""


def branches(
    network: Network, factors: tables.Powers, others: Sequence[sp.Expr]
) -> Iterator[Branch]:
    """The branches of a product. Each holds `others`, and then the factors that are not finite."""
    frontier = _Frontier(network)
    finite = [factor for factor in factors if network.is_listable(factor[0])]
    exprs = [*others, *(expr**power for expr, power in factors if (expr, power) not in finite)]
    laws = {}
    for source in ancestors(variable.source for variable in variables_in(*exprs)):
        if network.outcome_bound(source) is None:
            laws[source] = frontier.law(source)
    marked = tuple(map(frontier.marked, exprs))
    rows = tables.means_by_value(network, list(frontier.marks), finite)
    if len(rows) > MAX_MIXED_ROWS:
        raise LimitError(
            f"The finite variables here take over {MAX_MIXED_ROWS:,} joint values, each of which "
            "needs an integral. Use a smaller model, or ask for moments."
        )
    for values, weight in rows.items():
        # A pole has been shown not to matter, so any value may stand for it.
        exact = (
            sp.S.Zero if v is UNDEFINED else sp.S(v) if type(v) is bool else to_expr(v)
            for v in values
        )
        rule = dict(zip(frontier.marks.values(), exact, strict=True))
        fixed = {s: law.replaced(rule) for s, law in laws.items() if law}
        yield Branch(network.ring.expr(weight), tuple(e.xreplace(rule) for e in marked), fixed)


class _Frontier:
    """Puts a mark in place of each largest finite part of an expression, and opens definitions."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.marks: dict[sp.Basic, sp.Dummy] = {}
        self._named: dict[Source, sp.Expr] = {}

    def law(self, source: Source) -> JointLaw | None:
        law = source.law.mapped(self.marked)
        if (named := named_by(law)) is not None:
            self._named[source] = named
            return None
        return law

    def marked(self, expr: sp.Basic) -> sp.Basic:
        if not is_random(expr):
            return expr
        if self._network.is_listable(expr) and not isinstance(expr, sp.Tuple):
            return self.marks.setdefault(expr, sp.Dummy(real=True))
        if expr.is_Symbol:
            return expr if definition(expr) is None else self._named[expr.source]
        args = list(expr.args)
        if expr.is_Add or expr.is_Mul:
            finite = [arg for arg in args if is_random(arg) and self._network.is_listable(arg)]
            args = [expr.func(*finite), *(arg for arg in args if arg not in finite)]
        return expr.func(*map(self.marked, args))
