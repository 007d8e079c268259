"""The pictures: estimates over a joint law, a mass function, and the projection triangle."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from exactest.explain.canvas import axes

# The area of the likeliest point's marker, in square points, when there are few.
_LARGEST_MARKER = 260
_MOST_MARKED = 40
_LINE_STYLES = ("-", "--", "-.", ":")


class Cloud(NamedTuple):
    """A joint law as points; or, with no `masses`, draws from it."""

    xs: Sequence[float]
    ys: Sequence[float]
    masses: Sequence[float] | None


class Curve(NamedTuple):
    """An estimate as a function. A discrete one has a value only at its points."""

    label: str
    xs: Sequence[float]
    ys: Sequence[float]
    is_discrete: bool = False


def draw_cloud(ax: Any, cloud: Cloud, names: tuple[str, str]) -> Any:
    """Points whose area is proportional to their probability."""
    ax = axes(ax)
    if cloud.masses is None:
        sizes: Any = 8
        legend = f"{len(cloud.xs):,} random draws"
    else:
        crowd = max(len(set(cloud.xs)), len(set(cloud.ys)))
        scale = _LARGEST_MARKER * min(1, max(20 / crowd, 0.05)) / max(cloud.masses)
        sizes, legend = [scale * mass for mass in cloud.masses], "joint law (area: probability)"
    ax.scatter(cloud.xs, cloud.ys, s=sizes, color="0.45", alpha=0.45, linewidths=0, label=legend)
    ax.set(xlabel=names[0], ylabel=names[1])
    _whole_ticks(ax.xaxis, cloud.xs)
    _whole_ticks(ax.yaxis, cloud.ys)
    return ax


def _whole_ticks(axis: Any, values: Sequence[float]) -> None:
    if all(value.is_integer() for value in values) and hasattr(
        axis.get_major_locator(), "set_params"
    ):
        from matplotlib.ticker import MaxNLocator

        axis.set_major_locator(
            MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
        )


def draw_curves(ax: Any, curves: Sequence[Curve]) -> Any:
    """Estimates, told apart by dashes as well as colours, since two often coincide."""
    for place, curve in enumerate(curves):
        if curve.is_discrete and len(curve.xs) <= _MOST_MARKED:
            look = {"marker": "D", "markersize": 5, "linestyle": ":", "linewidth": 1}
        else:
            look = {"linestyle": _LINE_STYLES[place % len(_LINE_STYLES)], "linewidth": 1.8}
        ax.plot(curve.xs, curve.ys, label=curve.label, **look)
    ax.legend()
    return ax


def draw_masses(ax: Any, values: Sequence[float], masses: Sequence[float], name: str) -> Any:
    """A stem for each value."""
    ax = axes(ax)
    stems = ax.vlines(values, 0, masses)
    if len(values) <= 4 * _MOST_MARKED:
        ax.plot(values, masses, "o", markersize=5, color=stems.get_color()[0])
    ax.set(xlabel=name, ylabel="probability")
    ax.set_ylim(bottom=0)
    _whole_ticks(ax.xaxis, values)
    return ax


def draw_triangle(ax: Any, squares: Sequence[float], names: Sequence[str]) -> Any:
    """Target, estimate and residual, from their squared lengths. The estimate lies level."""
    ax = axes(ax)
    target, estimate, residual = squares
    foot = (math.sqrt(estimate), 0.0)
    across = (target + estimate - residual) / (2 * foot[0]) if estimate else 0.0
    tip = (across, math.sqrt(max(target - across**2, 0)))
    sides = [((0, 0), tip), ((0, 0), foot), (foot, tip)]
    for (start, end), name, square in zip(sides, names, squares, strict=True):
        legend = f"{name}, length {math.sqrt(square):.4g}"
        (line,) = ax.plot(*zip(start, end, strict=True), linewidth=2, label=legend)
        if square:
            arrow = {"arrowstyle": "-|>", "color": line.get_color(), "shrinkA": 0, "shrinkB": 0}
            ax.annotate("", end, start, arrowprops=arrow | {"mutation_scale": 18})
    if estimate and residual and target:
        _mark_angles(ax, foot[0], tip)
    reach = math.sqrt(max(squares)) or 1.0
    ax.update_datalim([(-0.1 * reach, -0.1 * reach), (0.5 * reach, 0.3 * reach)])
    ax.set_aspect("equal")
    ax.autoscale_view()
    ax.set_axis_off()
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False)
    return ax


def _mark_angles(ax: Any, foot: float, tip: tuple[float, float]) -> None:
    angle, radius = math.atan2(tip[1], tip[0]), 0.25 * min(foot, math.hypot(*tip))
    turns = [angle * step / 30 for step in range(31)]
    thin = {"color": "0.3", "linewidth": 0.8}
    ax.plot([radius * math.cos(t) for t in turns], [radius * math.sin(t) for t in turns], **thin)
    middle = (radius * math.cos(angle / 2), radius * math.sin(angle / 2))
    words = f"{math.degrees(angle):.1f}°"
    ax.annotate(words, middle, (5, 2), textcoords="offset points", verticalalignment="center")
    if math.isclose(tip[0], foot):
        side = 0.12 * min(foot, tip[1])
        ax.plot([foot - side, foot - side, foot], [0, side, side], **thin)
