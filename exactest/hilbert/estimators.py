"""The estimators, and the table that sets them side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import sympy as sp

from exactest.errors import ExactestError
from exactest.exact.lookup import Lookup
from exactest.exact.printing import brief, latex
from exactest.hilbert.arguments import read_observations, read_operand
from exactest.hilbert.estimate import Estimate
from exactest.hilbert.linear import LinearEstimate
from exactest.hilbert.nonlinear import MapEstimate, MmseEstimate
from exactest.hilbert.results import condition_lines, displayed, latex_table, text_table
from exactest.hilbert.space import HilbertSpace

# A longer cell would push the errors off a terminal; the estimate itself has it whole.
_LONGEST_CELL = 44


def llse(target: Any, given: Any = (), degree: int = 1) -> LinearEstimate:
    """The linear least squares estimate; with a degree, the best polynomial, cross terms included.

    >>> from exactest import Binomial, Die
    >>> X = Die("X", 6)
    >>> llse(Binomial("Y", 2**X, "1/2"), given=X)
    L[Y | X] = 201*X/35 - 48/5
    mse = 3683/140
    """
    return HilbertSpace().llse(target, given, degree)


def qlse(target: Any, given: Any) -> LinearEstimate:
    """The quadratic least squares estimate: `llse` with `degree=2`."""
    return llse(target, given, degree=2)


def mmse(target: Any, given: Any = ()) -> MmseEstimate:
    """The minimum mean squared error estimate, E[target | given].

    >>> from exactest import Binomial, Die
    >>> X = Die("X", 6)
    >>> mmse(Binomial("Y", 2**X, "1/2"), given=X)
    E[Y | X] = 2**(X - 1)
    mse = 21/4
    """
    return HilbertSpace().mmse(target, given)


def map_estimate(target: Any, given: Any = ()) -> MapEstimate:
    """The most probable value of a finite target given the observations; the smallest of ties."""
    return HilbertSpace().map_estimate(target, given)


def compare(target: Any, given: Any) -> Comparison:
    """The best constant, line, parabola and function, with their errors."""
    operand, observations = read_operand(target), read_observations(given)
    target, space = operand.like(operand.entries), HilbertSpace()
    rows: dict[str, Estimate] = {
        "constant": space.llse(target, observations, degree=0),
        "line": space.llse(target, observations),
    }
    missing = {}
    for name, build in (("parabola", partial(space.llse, degree=2)), ("MMSE", space.mmse)):
        try:
            rows[name] = build(target, observations)
        except ExactestError as error:
            missing[name] = error
    return Comparison(rows, missing)


class Comparison(Mapping[str, Estimate]):
    """Estimates under "constant", "line", "parabola" and "MMSE".

    One that the model does not give is left out, and looking it up raises the reason.
    """

    def __init__(self, rows: dict[str, Estimate], missing: dict[str, ExactestError]) -> None:
        self._rows, self._missing = rows, missing

    def __getitem__(self, name: str) -> Estimate:
        if name in self._missing:
            raise self._missing[name]
        return self._rows[name]

    def __contains__(self, name: object) -> bool:
        return name in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def plot(self, ax: Any = None) -> Any:
        """Draw the line, the parabola and the MMSE over the joint law, and return the axes."""
        from exactest.hilbert.pictures import plot_estimates  # Loaded on first use.

        return plot_estimates({name: self[name] for name in self if name != "constant"}, ax)

    def _cells(self, as_latex: bool) -> list[list[str]]:
        show = latex if as_latex else partial(brief, most=_LONGEST_CELL)

        def words(phrase: str) -> str:
            return rf"\text{{{phrase}}}" if as_latex else phrase

        cells = [[words(title) for title in ("estimator", "function", "mean squared error", "")]]
        for name, estimate in self.items():
            function = words("a table") if estimate.expr.has(Lookup) else show(estimate.expr)
            try:
                mse = estimate.mse
                about = rf"\approx {mse.evalf(5)}" if as_latex else f"~ {mse.evalf(5)}"
                error = [show(mse), about if mse.is_number and not mse.is_Integer else ""]
            except ExactestError:
                error = [words("no exact value"), ""]
            cells.append([words(name), function, *error])
        return cells + [[words(name), words("not available"), "", ""] for name in self._missing]

    def _conditions(self) -> list[sp.Basic]:
        return list({c: None for estimate in self.values() for c in estimate.conditions})

    def __repr__(self) -> str:
        header, *rows = self._cells(False)
        notes = [f"{name}: {error}" for name, error in self._missing.items()]
        return "\n".join(
            [text_table(header, rows), *condition_lines(self._conditions(), False), *notes]
        )

    def _repr_latex_(self) -> str:
        header, *rows = self._cells(True)
        return displayed(latex_table(header, rows), *condition_lines(self._conditions(), True))
