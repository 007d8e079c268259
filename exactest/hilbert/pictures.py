"""The numbers behind each plot. A law too large to list is shown by draws from it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import sympy as sp

from exactest.engine.support import function_of
from exactest.errors import ExactestError, QueryError
from exactest.exact.calculus.pieces import finished
from exactest.exact.functions import Indicator
from exactest.explain import plots
from exactest.explain.canvas import floats, label
from exactest.explain.plots import Cloud, Curve
from exactest.hilbert.estimate import Estimate
from exactest.hilbert.linear import LinearEstimate
from exactest.hilbert.nonlinear import MapEstimate
from exactest.hilbert.results import Distribution
from exactest.model.graph import Names
from exactest.model.variable import is_random, variables_in

_MOST_POINTS = 20_000
_DRAWS = 1_500
_MOST_DRAWS_IN_AN_EVENT = 100_000
_CURVE_POINTS = 120


def plot_estimate(estimate: Estimate, ax: Any, kind: str | None) -> Any:
    """The picture of some kind: "law", "triangle", or with None the first that the model allows."""
    if kind not in (None, "law", "triangle"):
        raise QueryError(f'The kind of plot is "law" or "triangle", not {kind!r}.')
    names = Names([*estimate.target.entries, *estimate.observations])
    has_law = not any(source.law.is_partial for source in names.sources)
    if kind == "triangle" or (kind is None and not (has_law and len(estimate.target.entries) == 1)):
        return _triangle(estimate, ax)
    return plot_estimates({estimate.heading(False): estimate}, ax)


def plot_estimates(estimates: Mapping[str, Estimate], ax: Any) -> Any:
    """Estimates of one target from the same observations, over the joint law."""
    first = next(iter(estimates.values()))
    if len(first.target.entries) > 1:
        raise QueryError(
            'A vector target has no one axis. Estimate one component, or use plot(kind="triangle").'
        )
    (target,), across = first.target.entries, _abscissa(first.observations)
    if across is None:
        return _against_estimate(estimates, target, ax)
    rows = [each.estimates[0] for each in estimates.values()]
    (xs, ys, *columns), masses = _points(first, [across, target], rows)
    ax = plots.draw_cloud(ax, Cloud(xs, ys, masses), (label(across), label(target)))
    is_discrete = masses is not None or all(x.is_integer() for x in xs)
    curves = []
    for (name, estimate), values in zip(estimates.items(), columns, strict=True):
        points = _smooth(estimate, xs) or sorted(dict(zip(xs, values, strict=True)).items())
        is_marked = is_discrete and not _is_polynomial(estimate)
        curves.append(Curve(_legend(name, estimate), *zip(*points, strict=True), is_marked))  # type: ignore[call-arg, arg-type]
    return plots.draw_curves(ax, curves)


def _abscissa(observations: Sequence[sp.Expr]) -> sp.Expr | None:
    """The one thing that the estimate is a function of."""
    options = list(dict.fromkeys(filter(is_random, observations)))
    options = options if len(options) == 1 else list(variables_in(*options))
    return options[0] if len(options) == 1 else None


def _against_estimate(estimates: Mapping[str, Estimate], target: sp.Expr, ax: Any) -> Any:
    if len(estimates) > 1:
        raise QueryError(
            "Estimates share a plot only as functions of one observation. Plot each by itself."
        )
    ((name, estimate),) = estimates.items()
    (xs, ys), masses = _points(estimate, [estimate.estimates[0], target], [])
    ax = plots.draw_cloud(ax, Cloud(xs, ys, masses), (label(name), label(target)))
    span = [min(*xs, *ys), max(*xs, *ys)]
    return plots.draw_curves(ax, [Curve(_legend("estimate = target", estimate), span, span)])


def _legend(name: str, estimate: Estimate) -> str:
    try:
        return f"{label(name)}, mse {floats([estimate.mse])[0]:.4g}"
    except ExactestError:
        return label(name)


def _is_polynomial(estimate: Estimate) -> bool:
    return isinstance(estimate, LinearEstimate) and sum(map(is_random, estimate.observations)) == 1


def _smooth(estimate: Estimate, xs: Sequence[float]) -> list[tuple[float, float]]:
    """A polynomial in one observation has values between those that can occur too."""
    if not _is_polynomial(estimate):
        return []
    low, high = sp.Rational(min(xs)), sp.Rational(max(xs))
    grid = [low + (high - low) * step / _CURVE_POINTS for step in range(_CURVE_POINTS + 1)]
    # Rounded once to many digits, so that irrational coefficients cost nothing at each point.
    formula = estimate.formulas[0]
    rounded = formula.evalf(60)
    rounded = rounded.xreplace({number: sp.Rational(number) for number in rounded.atoms(sp.Float)})
    function = function_of(rounded, estimate.placeholders)
    values = (function([x] * len(estimate.placeholders)) for x in grid)
    return list(zip(floats(grid), floats(values), strict=True))


def _points(
    estimate: Estimate, shown: Sequence[sp.Expr], functions: Sequence[sp.Expr]
) -> tuple[list[list[float]], list[float] | None]:
    """A column for each expression, and the probability of each row if the law can be listed."""
    exprs, context = [*shown, *functions], estimate.context
    names = Names([*estimate.target.entries, *estimate.observations, context.event])
    floats(sp.Tuple(s) for s in names.symbols.values() if not is_random(s))
    with context.query(exprs) as measure:
        network = measure.engine.network
        if (
            network.is_listable(*shown)
            and prod(network.node(e).size for e in shown) <= _MOST_POINTS
        ):
            masses = measure.distribution(exprs)
            return [floats(values) for values in zip(*masses, strict=True)], floats(masses.values())
        if measure.pins:
            raise QueryError('No draw meets an event of probability 0. Use plot(kind="triangle").')
        return _drawn(exprs, context.event), None


def _drawn(exprs: Sequence[sp.Expr], event: Any) -> list[list[float]]:
    from exactest.engine.sampling import draws  # NumPy loads on first use.

    size = _DRAWS if event is sp.true else _MOST_DRAWS_IN_AN_EVENT
    inside, *columns = draws([Indicator(event), *exprs], size, 0)
    if not inside.any():
        raise QueryError('The event is too rare to draw from. Use plot(kind="triangle").')
    return [floats(column[inside != 0][:_DRAWS].tolist()) for column in columns]


def _triangle(estimate: Estimate, ax: Any) -> Any:
    """Centred on the target's mean if the estimate may use constants, as for the correlation."""
    targets, is_centred = estimate.target.entries, getattr(estimate, "has_constant", True)
    with estimate.context.query([*targets, *estimate.observations]) as measure:
        centres = [measure.mean(target) if is_centred else 0 for target in targets]

        def square(entries: Sequence[sp.Expr]) -> sp.Expr:
            pairs = zip(entries, centres, strict=True)
            return finished(sp.Add(*(measure.inner(e - c, e - c) for e, c in pairs)))

        whole = square(targets)
        is_projection = not isinstance(estimate, MapEstimate)
        explained = finished(whole - estimate.mse) if is_projection else square(estimate.estimates)
    name = ", ".join(map(label, targets[:3])) + ", ..." * (len(targets) > 3)
    shift = " - mean" * is_centred
    names = [
        f"target {name}{shift}",
        f"estimate {label(estimate.heading(False))}{shift}",
        "residual",
    ]
    return plots.draw_triangle(ax, floats([whole, explained, estimate.mse]), names)


def plot_distribution(distribution: Distribution, ax: Any) -> Any:
    """Stems for one variable; for two, points whose area is their probability."""
    names = list(map(label, distribution.variables))
    if len(names) > 2:
        raise QueryError("A plot shows the law of one variable or two. Ask for the pmf of fewer.")
    keys = (key if isinstance(key, tuple) else (key,) for key in distribution)
    columns, masses = list(map(floats, zip(*keys, strict=True))), floats(distribution.values())
    if len(names) == 1:
        return plots.draw_masses(ax, columns[0], masses, names[0])
    return plots.draw_cloud(ax, Cloud(columns[0], columns[1], masses), (names[0], names[1]))
