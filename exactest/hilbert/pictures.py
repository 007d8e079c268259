"""The numbers behind each plot. A law too large to list is shown by draws from it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any

import sympy as sp

from exactest.engine.nodes import Key
from exactest.engine.support import function_of
from exactest.errors import ExactestError, QueryError
from exactest.exact.calculus.pieces import finished
from exactest.exact.functions import Indicator
from exactest.exact.values import to_expr
from exactest.explain import plots
from exactest.explain.canvas import floats, label, refuse_symbols
from exactest.explain.plots import Cloud, Curve
from exactest.hilbert.estimate import Estimate
from exactest.hilbert.linear import LinearEstimate
from exactest.hilbert.nonlinear import MapEstimate
from exactest.hilbert.results import Distribution
from exactest.model.graph import Names
from exactest.model.variable import is_random, variables_in

_MOST_POINTS = 20_000
# A point this much less likely than the likeliest cannot be seen, and would stretch the axes.
_FAINTEST = 1e-4
_DRAWS = 1_500
_MOST_DRAWS_IN_AN_EVENT = 100_000
_CURVE_POINTS = 120
_DIGITS = 60

Columns = Sequence[Sequence[float]]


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
    (xs, ys, *columns), masses = _points([across, target], list(estimates.values()))
    ax = plots.draw_cloud(ax, Cloud(xs, ys, masses), (label(across), label(target)))
    is_discrete = masses is not None or all(x.is_integer() for x in xs)
    curves = []
    for (name, estimate), values in zip(estimates.items(), columns, strict=True):
        points = _smooth(estimate, xs) or sorted(dict(zip(xs, values, strict=True)).items())
        along, heights = zip(*points, strict=True)
        is_marked = is_discrete and not _is_polynomial(estimate)
        curves.append(Curve(_legend(name, estimate), along, heights, is_marked))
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
    (ys, xs), masses = _points([target], [estimate])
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
    function = _rounded(estimate)
    values = (function([x] * len(estimate.placeholders)) for x in grid)
    return list(zip(floats(grid), floats(values), strict=True))


def _points(
    shown: Sequence[sp.Expr], estimates: Sequence[Estimate]
) -> tuple[Columns, list[float] | None]:
    """A column for each expression and each estimate, and the rows' probabilities if listed."""
    context, observations = estimates[0].context, estimates[0].observations
    outputs = [*shown, *observations]
    names = Names([*outputs, context.event]).symbols.values()
    refuse_symbols({symbol for symbol in names if not is_random(symbol)})
    with context.query(outputs) as measure:
        network = measure.engine.network
        is_listable = network.is_listable(*outputs)
        if is_listable and prod(network.node(each).size for each in set(outputs)) <= _MOST_POINTS:
            return _listed(measure.distribution(outputs), len(shown), estimates)
        if measure.pins:
            raise QueryError('No draw meets an event of probability 0. Use plot(kind="triangle").')
        return _drawn([*shown, *(each.estimates[0] for each in estimates)], context.event), None


def _listed(
    masses: Mapping[Key, sp.Expr], count: int, estimates: Sequence[Estimate]
) -> tuple[Columns, list[float]]:
    """The rows of a table whose first `count` outputs are shown, and whose others are observed."""
    functions = list(map(_rounded, estimates))
    seen = {key[count:] for key in masses}
    values = {key: floats(function(key) for function in functions) for key in seen}
    rows: dict[tuple[float, ...], float] = defaultdict(float)
    for key, mass in zip(masses, floats(masses.values()), strict=True):
        rows[*floats(key[:count]), *values[key[count:]]] += mass
    faintest = max(rows.values()) * _FAINTEST
    rows = {row: mass for row, mass in rows.items() if mass >= faintest}
    return list(zip(*rows, strict=True)), list(rows.values())


def _rounded(estimate: Estimate) -> Callable[[Any], sp.Expr]:
    """The estimate as a function, with irrational coefficients rounded once, to many digits."""
    formula = estimate.formulas[0]
    if isinstance(estimate, LinearEstimate) and not all(
        c.is_Rational for c in estimate.coefficients.values()
    ):
        formula = formula.evalf(_DIGITS)
        formula = formula.xreplace(
            {number: sp.Rational(number) for number in formula.atoms(sp.Float)}
        )
    function = function_of(formula, estimate.placeholders)
    return lambda values: function([to_expr(value) for value in values])


def _drawn(exprs: Sequence[sp.Expr], event: Any) -> Columns:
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
