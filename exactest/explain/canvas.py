"""What every plot needs. Matplotlib is imported only when one is drawn."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from typing import Any

import sympy as sp

from exactest.errors import QueryError
from exactest.exact.lettering import visible
from exactest.exact.printing import brief
from exactest.exact.values import to_expr
from exactest.explain.styles import Style

_LONGEST_LABEL = 48


def axes(ax: Any = None) -> Any:
    """The axes that were given, or those of a new figure."""
    if ax is not None:
        if not hasattr(ax, "scatter"):
            raise QueryError(f"ax= takes one Matplotlib Axes, not a {type(ax).__name__}.")
        return ax
    from matplotlib import pyplot

    ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label(item: Any) -> str:
    """Text or an expression as a short label, which Matplotlib will not read as mathematics."""
    words = visible(item if isinstance(item, str) else Style().exact(to_expr(item)))
    if len(words) > _LONGEST_LABEL:
        words = words[: _LONGEST_LABEL - 3] + "..."
    # A legend skips a label that starts with an underscore.
    return " " * words.startswith("_") + words.replace("$", r"\$")


def floats(values: Iterable[Any]) -> list[float]:
    """Exact values as coordinates."""
    return [_float(value) for value in values]


def refuse_symbols(symbols: Collection[sp.Symbol]) -> None:
    """Raise if there are symbols where a plot needs numbers."""
    if symbols:
        raise QueryError(
            f"A plot needs numbers, but this depends on {', '.join(sorted(map(str, symbols)))}. "
            "Give values first, with the estimate's subs or in the model."
        )


def _float(value: Any) -> float:
    refuse_symbols(getattr(value, "free_symbols", ()))
    try:
        found = value.p / value.q if isinstance(value, sp.Rational) else float(value)
    except (OverflowError, TypeError):
        found = math.inf
    if not math.isfinite(found):
        raise QueryError(f"{brief(value)} is outside what a plot can show. Rescale the variable.")
    return found
