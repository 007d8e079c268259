"""The last resort: SymPy's integrator and summer, on one clean piece, checked numerically."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

import mpmath
import sympy as sp

from exactest.errors import NoClosedFormError
from exactest.exact.calculus.bounds import Span, slope_and_rest
from exactest.exact.calculus.cases import where
from exactest.exact.calculus.regions import Region
from exactest.exact.deadline import search
from exactest.exact.printing import brief
from exactest.exact.values import is_undefined

_UNFINISHED = (
    sp.Integral,
    sp.Sum,
    sp.Piecewise,
    sp.hyper,
    sp.meijerg,
    sp.exp_polar,
    sp.Limit,
    sp.Float,
    sp.RootSum,
)
_POINTS_CHECKED = 3
_POINTS_TRIED = 400
_TOLERANCE = 1e-7


def searched(function: sp.Expr, x: sp.Symbol, span: Span, converges: bool = False) -> sp.Expr:
    """The integral of a function over a span; its sum, if x is whole.

    `converges` says that absolute convergence has been proved throughout the span's region.
    """
    is_tried = not _is_hopeless(function, x) and (converges or not _may_diverge(function, x, span))
    found = None if not is_tried else search(lambda: _checked(function, x, span))
    if found is None:
        kind = "sum" if x.is_integer else "integral"
        raise NoClosedFormError(
            f"No closed form was found for the {kind} of {brief(function)} over {x.name}."
        )
    return found


def _is_hopeless(function: sp.Expr, x: sp.Symbol) -> bool:
    """Whether it divides by a sum of bells or of error functions, as posteriors do."""
    sums = [p.base for p in function.atoms(sp.Pow) if p.exp.is_negative and p.base.is_Add]
    has_bell = any(
        each.has(x) and not slope_and_rest(each.args[0], x) for each in function.atoms(sp.exp)
    )
    return any(each.has(x) for total in sums for each in total.atoms(sp.erf, *[sp.exp] * has_bell))


def _may_diverge(function: sp.Expr, x: sp.Symbol, span: Span) -> bool:
    """Whether a symbol sets how fast it grows, so that a few checked points would prove nothing."""
    is_endless = span.low.is_infinite or span.high.is_infinite
    for power in function.atoms(sp.Pow, sp.exp):
        base, exponent = power.as_base_exp()
        if base.has(x) and exponent.free_symbols - {x} and (is_endless or not exponent.is_positive):
            return True
        if is_endless and exponent.has(x) and power.free_symbols - {x}:
            return True
    return False


def _checked(function: sp.Expr, x: sp.Symbol, span: Span) -> sp.Expr | None:
    limits = (x, span.low, span.high)
    found = sp.summation(function, limits) if x.is_integer else sp.integrate(function, limits)
    found = found.replace(
        lambda node: node.is_Piecewise and _holds(node.args[0].cond, span.region),
        lambda node: node.args[0].expr,
    )
    if found.has(sp.hyper, sp.meijerg, sp.exp_polar):
        found = sp.hyperexpand(found).replace(sp.exp_polar, sp.exp)
    if (
        found.has(*_UNFINISHED)
        or is_undefined(found)
        or (found.has(sp.I) and not function.has(sp.I))
    ):
        return None
    symbols = sp.Tuple(function, span.low, span.high).free_symbols - {x}
    points = list(_points(span.region, symbols))
    return found if points and all(_agrees(found, function, limits, p) for p in points) else None


def _holds(condition: sp.Basic, region: Region) -> bool:
    return not where(sp.Not(condition).to_nnf(), region)


def _points(region: Region, symbols: set[sp.Symbol]) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    random, count = Random(0), 0
    region = Region(region.around(item for item in region if item.symbols & symbols))
    listed = sorted(symbols.union(*(item.symbols for item in region)), key=sp.default_sort_key)
    for trial in range(_POINTS_TRIED):
        reach, point = 1 + trial // 20 + 3 * count, {}
        for symbol in listed:
            size = sp.Rational(random.randint(1, 96 * reach), 97)
            size = sp.Integer(random.randint(1, 4 + reach)) if symbol.is_integer else size
            point[symbol] = size if symbol.is_nonnegative or random.random() < 0.7 else -size
        if region.replaced(point) is not None:
            yield point
            count += 1
            if count == _POINTS_CHECKED or not symbols:
                return


def _agrees(
    found: sp.Expr, function: sp.Expr, limits: tuple[sp.Expr, ...], point: dict[sp.Symbol, sp.Expr]
) -> bool:
    """Whether a closed form matches quadrature, which fails on what diverges."""
    x, *ends = limits
    context = mpmath.mp.clone()
    context.dps = 25
    at = function.xreplace(point)
    low, high = (
        context.convert(end.xreplace(point).evalf(30)._to_mpmath(100))
        if end.is_finite is not False
        else int(sp.sign(end)) * context.inf
        for end in ends
    )
    numeric = sp.lambdify(
        x,
        at,
        [
            {name: getattr(context, name) for name in dir(context) if hasattr(mpmath, name)},
            "mpmath",
        ],
    )
    estimate = (
        context.nsum(numeric, [low, high]) if x.is_integer else context.quad(numeric, [low, high])
    )
    exact = complex(found.xreplace(point).evalf(25))
    return bool(abs(complex(estimate) - exact) <= _TOLERANCE * max(abs(exact), 1e-12))
