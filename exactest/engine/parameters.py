"""What valid laws imply about their symbolic parameters."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.exact.calculus.bounds import solved
from exactest.exact.calculus.cases import where
from exactest.exact.calculus.pieces import has_cases, parameter_cases, where_zero
from exactest.exact.calculus.regions import Region
from exactest.exact.calculus.simplification import with_factorials
from exactest.exact.forms import length
from exactest.exact.functions import IsWhole
from exactest.model.graph import Names
from exactest.model.variable import RandomVariable, is_random

# SymPy is slow to find the sign of anything longer.
_MAX_SIGNED_LENGTH = 60


class Parameters:
    """The parameters behind some expressions, as stand-ins that carry what is known of them."""

    def __init__(self, exprs: Iterable[sp.Basic]) -> None:
        exprs = list(exprs)
        sources = Names(exprs).sources
        written = (
            *(s for e in exprs for s in e.free_symbols),
            *(s for d in sources for s in d.symbols),
        )
        self.symbols = symbols = {
            symbol for symbol in written if not isinstance(symbol, RandomVariable)
        }
        stated = (
            sp.sympify(r.condition) for s in sources if s.symbols for r in s.law.requirements()
        )
        known = [
            part
            for c in stated
            for part in sp.And.make_args(c)
            if part.free_symbols and not is_random(part)
        ]
        whole = {part.args[0] for part in known if isinstance(part, IsWhole)}
        relations = [part for part in known if part.is_Relational]
        signs = _region(relations)
        self._forward = {symbol: _stand_in(symbol, symbol in whole, signs) for symbol in symbols}
        self._backward = {dummy: symbol for symbol, dummy in self._forward.items()}
        self.facts = _region([self.inward(part.func(*part.args)) for part in relations])
        """The valid values of the stand-ins, as far as that is one region."""

    def inward(self, expr: Any) -> Any:
        """An expression in the stand-ins."""
        return expr.xreplace(self._forward)

    def may_vanish(self, expr: sp.Expr) -> bool:
        """False if an expression is proved not to be zero at any valid value of the parameters."""
        if length(expr) > _MAX_SIGNED_LENGTH or has_cases(expr):
            return True
        factors = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(self.inward(expr)))
        return any(not f.is_nonzero and self.facts.given(f, "=") is not None for f in factors)

    def outward(self, expr: Any) -> Any:
        """A result in the user's symbols."""
        return with_factorials(expr).xreplace(self._backward)


def nonzero(pivots: Sequence[sp.Expr], model: Iterable[sp.Basic]) -> tuple[Boolean, ...]:
    """That some pivots are not zero, leaving out those that never are in a valid model."""
    if not pivots:
        return ()
    parameters = Parameters([*model, *pivots])
    pivots = [
        sp.Mul(*(f.base if f.is_Pow and f.exp.is_Integer else f for f in sp.Mul.make_args(p)))
        for p in pivots
    ]
    found = (
        where_zero(pivot, False)
        if has_cases(pivot) and _is_stepped(pivot)
        else sp.Ne(pivot, 0, evaluate=False)
        for pivot in pivots
        if parameters.may_vanish(pivot)
    )
    return tuple(condition for condition in dict.fromkeys(found) if condition is not sp.true)


def _is_stepped(expr: sp.Expr) -> bool:
    """Whether each case of an expression is zero throughout, or nowhere."""
    return all(region.sign(value) is not None for region, value in parameter_cases(expr))


def _region(relations: Iterable[sp.Basic]) -> Region:
    region = Region()
    for relation in relations:
        if not relation.has(sp.Piecewise) and len(parts := where(relation, region)) == 1:
            region = parts[0]
    # 1 - r**2 >= 0 also says that r lies between -1 and 1.
    parts = solved(region)
    walls = {item._replace(relation=">=") for part in parts for item in part - region}
    return Region(
        region | {w for w in walls if not any(Region({w}).without_implied(p) for p in parts)}
    )


def _stand_in(symbol: sp.Symbol, is_whole: bool, signs: Region) -> sp.Symbol:
    seen = {sign for _, sign in signs.signs(symbol)}
    known = {
        "real": True,
        "integer": is_whole,
        "positive": seen == {1},
        "nonnegative": -1 not in seen,
    }
    missing = {
        name: True
        for name, holds in known.items()
        if holds and getattr(symbol, f"is_{name}") is None
    }
    return sp.Dummy(symbol.name, **{**symbol._assumptions_orig, **missing}) if missing else symbol
