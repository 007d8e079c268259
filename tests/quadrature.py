"""Random models of two infinite variables, and their means by Gauss-Legendre quadrature.

Walls lie where x, y, x + y or x - y is a multiple of 1/2, and so do the edges of the panels.
"""

import numpy as np
import sympy as sp
from scipy import special, stats
from sympy import Rational as R

import exactest as ex

_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(10)
_TAIL = np.concatenate([np.arange(6.5, 20, 0.5), np.arange(20, 130, 5.0)])
_HALVES = np.arange(-4, 4.1, 0.5)
# Posteriors can have a logarithm at an edge of their support.
_NEAR_ZERO = 0.25 * 0.25 ** np.arange(1, 9)
_SPECIAL = {
    "expint": special.expn,
    "upper": lambda a, x: special.gamma(a) * special.gammaincc(a, x),
}
_COUNTS = np.arange(0.0, 130)


def _panels(edges):
    edges = np.sort(edges, axis=-1)
    half = np.diff(edges)[..., None] / 2
    shape = (*edges.shape[:-1], -1)
    return (edges[..., :-1, None] + half * (1 + _POINTS)).reshape(shape), (half * _WEIGHTS).reshape(
        shape
    )


def _roots(name):
    return [
        (ex.Uniform(name, 0, 1), stats.uniform(0, 1)),
        (ex.Uniform(name, -1, 2), stats.uniform(-1, 3)),
        (ex.Beta(name, 2, 3), stats.beta(2, 3)),
        (ex.Exponential(name, rate=2), stats.expon(0, 0.5)),
        (ex.Gamma(name, shape=2, rate=1), stats.gamma(2)),
        (ex.Normal(name, 0, sd=1), stats.norm()),
        (ex.Normal(name, "1/2", variance=2), stats.norm(0.5, 2**0.5)),
        (ex.Poisson(name, "3/2"), stats.poisson(1.5)),
        (ex.Geometric(name, "1/2"), stats.geom(0.5)),
        (ex.Binomial(name, 2, "1/3"), stats.binom(2, 1 / 3)),
    ]


def _children(X, law):
    low, high = law.support()
    found = [
        (ex.Normal("Y", X, sd=1), lambda x: stats.norm(x)),
        (ex.Uniform("Y", X, X + 1), lambda x: stats.uniform(x, 1)),
    ]
    if low >= 0 and law.dist.name != "geom":
        found += [(ex.Poisson("Y", X), stats.poisson)]
        found += [(ex.Exponential("Y", rate=X + 1), lambda x: stats.expon(0, 1 / (x + 1)))] * bool(
            high < 9
        )
    if low >= 0 and hasattr(law, "pdf"):
        found += [(ex.Uniform("Y", 0, X), lambda x: stats.uniform(0, x))] * 2
    if (low, high) == (0, 1):
        found += [(ex.Binomial("Y", n, X), lambda x, n=n: stats.binom(n, x)) for n in (2, 20)]
    if hasattr(law, "pmf"):
        found += [(ex.Binomial("Y", X, "1/3"), lambda x: stats.binom(x, 1 / 3))] * 2
    return found


class Plane:
    """X and Y, with a weight on each point of a grid."""

    def __init__(self, random):
        self.random = random
        self.X, first = random.choice(_roots("X"))
        self.Y, second = random.choice(_roots("Y"))
        edges = np.concatenate([np.arange(-6, 6.1, 0.25), _TAIL, -_TAIL, _NEAR_ZERO])
        x, weights = (_COUNTS, 1) if hasattr(first, "pmf") else _panels(edges)
        weights = weights * (first.pmf if hasattr(first, "pmf") else first.pdf)(x)
        x, weights = x[weights > 1e-40, None], weights[weights > 1e-40, None]
        if random.random() < 0.5:
            self.Y, given = random.choice(_children(self.X, first))
            second = given(x)
        if hasattr(second, "pmf"):
            y, inner = _COUNTS + 0 * x, second.pmf(_COUNTS + 0 * x)
        else:
            fixed = np.concatenate([_HALVES, [-6, -5, 5, 6], _TAIL, -_TAIL, _NEAR_ZERO]) + 0 * x
            around = np.concatenate([_HALVES, np.arange(5, 9), -np.arange(5, 9)])
            y, inner = _panels(np.concatenate([fixed, around + x, _HALVES - x], axis=1))
            inner = inner * second.pdf(y)
        kept = weights * inner > 1e-40
        self._x, self._y, self._weights = (x + 0 * y)[kept], y[kept], (weights * inner)[kept]

    def values(self, expr):
        # SymPy's own code for uppergamma lacks brackets.
        expr = sp.sympify(expr).replace(sp.uppergamma, sp.Function("upper"))
        with np.errstate(all="ignore"):
            return (
                sp.lambdify([self.X, self.Y], expr, [_SPECIAL, "scipy", "numpy"])(self._x, self._y)
                + 0 * self._x
            )

    def mean(self, values):
        return float(np.sum(values * self._weights))

    def line(self):
        X, Y = self.X, self.Y
        return self.random.choice([X, Y, X + Y, X - Y]) - R(self.random.randint(-1, 4), 2)

    def event(self):
        first, second = (self.random.choice([sp.Gt, sp.Le, sp.Ge])(self.line(), 0) for _ in "12")
        return self.random.choice([first, first, first & second, first | second])

    def expression(self):
        X, Y = self.X, self.Y
        smooth = self.random.choice([1, X, Y, X * Y, X**2, Y**2, sp.exp(X / 8), sp.cos(Y / 4)])
        kinked = [sp.Abs(self.line()), sp.Max(X, Y), sp.Min(X, Y, 1), sp.sign(self.line()), 1]
        kinked += [ex.indicator(self.event()), sp.Piecewise((X, self.event()), (Y, True))]
        return smooth * self.random.choice(kinked)
