"""A span of one continuous unknown, and the normal form of a function on it.

Special factors: ("exp", k) is exp(x**k); ("power", r) is |x - r|; ("log", r) is log|x - r|;
("erf", (a, b)) is erf(a*x + b); ("other", f) is any other function f.
"""

from __future__ import annotations

import sympy as sp

from exactest.exact.calculus import shapes
from exactest.exact.calculus.bounds import Span, slope_and_rest
from exactest.exact.calculus.regions import Region
from exactest.exact.calculus.shapes import Expansion
from exactest.exact.forms import tidy


class Stretch:
    """x between two ends, with no pole or branch point of the function strictly between them."""

    def __init__(self, x: sp.Symbol, span: Span, region: Region) -> None:
        self.x, self.span, self.low, self.high = x, span, span.low, span.high
        self.inside = Region(region | span.region)

    @property
    def is_endless(self) -> bool:
        """Whether an end is infinite."""
        return bool(self.low.is_infinite or self.high.is_infinite)

    def is_positive(self, expr: sp.Expr) -> bool:
        """Whether something that is free of x is proved positive."""
        return self.span.region.sign(expr) == 1

    def side_of(self, root: sp.Expr) -> int:
        """1 if the stretch lies above a root, -1 if below, and 0 if that is not known."""
        if root == self.low or root == self.high:
            return 1 if root == self.low else -1
        return self.inside.side(self.x - root) or 0

    def distances_from(self, root: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """How far a root is from the nearer end, and from the farther."""
        side = self.side_of(root)
        near, far = (self.low, self.high)[::side]
        return tidy(side * (near - root)), sp.oo if far.is_infinite else tidy(side * (far - root))

    def expanded(self, expr: sp.Expr) -> Expansion:
        """A function as a sum of polynomials times special factors."""
        return shapes.expansion(expr, self.x, self._converted)

    def _converted(self, expr: sp.Expr) -> Expansion:
        x = self.x
        if isinstance(expr, sp.sin | sp.cos | sp.sinh | sp.cosh):
            return self.expanded(expr.rewrite(sp.exp))
        if isinstance(expr, sp.erfc):
            return self.expanded(1 - sp.erf(expr.args[0]))
        if isinstance(expr, sp.erf) and (line := slope_and_rest(expr.args[0], x)):
            return shapes.special(("erf", line))
        if isinstance(expr, sp.exp):
            return self._exponential(expr.args[0])
        if expr.is_Pow and not expr.base.has(x) and self.inside.side(expr.base) == 1:
            return self._exponential(expr.exp * sp.log(expr.base))
        is_power = expr.is_Pow and not expr.exp.has(x)
        found = self._factored(expr.args[0]) if is_power or isinstance(expr, sp.log) else None
        if found is None:
            return shapes.special(("other", expr))
        scale, roots = found
        if not is_power:
            logs = (shapes.special(("log", root), 1, count) for root, count in roots)
            return shapes.added(shapes.constant(sp.log(scale)), *logs)
        result = shapes.constant(scale**expr.exp)
        for root, count in roots:
            result = shapes.multiplied(result, shapes.special(("power", root), count * expr.exp))
        return result

    def _exponential(self, exponent: sp.Expr) -> Expansion:
        result = shapes.constant(1)
        for term in sp.Add.make_args(sp.expand(exponent, power_base=False, log=False)):
            scale, varying = term.as_independent(self.x, as_Add=False)
            base, order = varying.as_base_exp()
            if not term.has(self.x):
                factor = shapes.constant(sp.exp(term))
            elif base == self.x and (
                order.is_Rational or (order.is_positive and not order.has(base))
            ):
                factor = shapes.special(("exp", order), scale)
            else:
                factor = shapes.special(("other", sp.exp(term)))
            result = shapes.multiplied(result, factor)
        return result

    def _factored(self, base: sp.Expr) -> tuple[sp.Expr, list[tuple[sp.Expr, sp.Expr]]] | None:
        """A base as a constant times powers of the distances from x to its roots."""
        scale, found = sp.S.One, []
        for factor in sp.Mul.make_args(base if slope_and_rest(base, self.x) else sp.factor(base)):
            inner, count = factor.args if factor.is_Pow else (factor, sp.S.One)
            if not factor.has(self.x):
                scale *= factor
                continue
            if count.has(self.x) or (line := slope_and_rest(inner, self.x)) is None:
                return None
            root = tidy(-line[1] / line[0])
            if not (side := self.side_of(root)):
                return None
            scale *= (side * line[0]) ** count
            found.append((root, count))
        return scale, found
