"""Plots of a fit. The values are exact until they become coordinates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp

from exactest.data.chunk import Places
from exactest.data.column import Column
from exactest.data.findings import DATES, KIND
from exactest.data.reader import Block
from exactest.data.rowwise import Rows, rows_at
from exactest.data.sample import Sample
from exactest.data.solution import Solution
from exactest.errors import ExactestError, QueryError
from exactest.exact.values import to_expr
from exactest.explain.canvas import axes, floats, label

_MOST_POINTS = 4_000
_CURVE_POINTS = 200


def plot_fit(sample: Sample, solution: Solution, blocks: list[Rows], kind: str, ax: Any) -> Any:
    """The data and the fitted curve, or the residuals."""
    if kind not in ("fit", "residuals"):
        raise QueryError(f'A plot is of the "fit" or the "residuals", not {kind!r}.')
    points, response = _Points(blocks), sample.plan.formula.response.text
    ax = axes(ax)
    if kind == "residuals":
        points.scatter(ax, points.of(Rows.fitted), points.of(Rows.residuals))
        ax.axhline(0, color="C1", linewidth=1)
        ax.set(xlabel=label(f"fitted {response}"), ylabel="residual")
    elif not _draw_curve(ax, sample, solution, points):
        fitted = points.of(Rows.fitted)
        points.scatter(ax, fitted, points.of(_observed))
        ax.plot(*[[min(fitted), max(fitted)]] * 2, color="C1", label="observed = fitted")
        ax.set(xlabel=label(f"fitted {response}"), ylabel=label(response))
    ax.set_title(label(str(sample.plan.formula)))
    ax.legend(frameon=False)
    return ax


class _Points:
    """The rows that are drawn: all of them, or evenly spaced ones."""

    def __init__(self, blocks: list[Rows]) -> None:
        self._blocks, self._count = blocks, sum(block.count for block in blocks)
        self._step = -(-self._count // _MOST_POINTS)

    def exact(self, compute: Callable[[Rows, slice], Sequence[Any]]) -> list[Any]:
        return [v for block in self._blocks for v in compute(block, slice(None, None, self._step))]

    def of(self, compute: Callable[[Rows, slice], Sequence[Any]]) -> list[float]:
        return floats(self.exact(compute))

    def scatter(self, ax: Any, x: list[float], y: list[float]) -> None:
        name = "data" if self._step == 1 else f"{len(x):,} of {self._count:,} rows"
        is_crowded = len(x) > 300
        ax.scatter(x, y, s=6 if is_crowded else 20, alpha=0.4 if is_crowded else 0.9, label=name)


def _observed(block: Rows, rows: slice) -> list[sp.Expr]:
    return list(map(to_expr, block.response[rows].fractions()))


def _draw_curve(ax: Any, sample: Sample, solution: Solution, points: _Points) -> bool:
    """Draw the fit against its predictor, if it has just one and that is numeric."""
    if len(sample.plan.predictors) != 1 or sample.levels:
        return False
    (name,) = sample.plan.predictors
    exact = points.exact(lambda block, rows: block.data.numbers(name)[rows].fractions())
    low, high = min(exact), max(exact)
    grid = [low + (high - low) * step / _CURVE_POINTS for step in range(_CURVE_POINTS + 1)]
    x, observed = floats(map(to_expr, exact)), points.of(_observed)
    try:
        block = Block({name: Column.of_fractions(grid)}, Places(range(len(grid))))
        curve = floats(rows_at(sample, solution, block).fitted(slice(None)))
    except ExactestError:
        # A term such as log(abs(x)) may have no value between the rows.
        return False
    points.scatter(ax, x, observed)
    ax.plot(floats(map(to_expr, grid)), curve, color="C1", label="fit")
    if sample.tally.findings.get(name, KIND) == DATES:
        # Matplotlib counts days since 1970 as well.
        ax.xaxis_date()
        ax.tick_params("x", labelrotation=30)
    ax.set(xlabel=label(name), ylabel=label(sample.plan.formula.response.text))
    return True
