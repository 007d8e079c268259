"""A fit as a table: plain text, HTML for Jupyter, LaTeX, and JSON."""

from __future__ import annotations

import html
import json
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import sympy as sp

from exactest.data.limits import MAX_SHOWN_DIGITS
from exactest.data.rounding import decimal, decimal_latex, decimal_root
from exactest.errors import LimitError, UndefinedError
from exactest.exact.lettering import for_pdflatex, latex_text, visible
from exactest.exact.printing import latex, text
from exactest.exact.radicals import root

if TYPE_CHECKING:
    from exactest.data.fit import Fit

_BRIEF_LENGTH = 40
# P-values and intervals get spare digits, so that rounding them again does no harm.
_SPARE_DIGITS = 8
_HEADINGS = {
    "coefficient": "Coefficient",
    "standard_error": "Std. error",
    "t": "t",
    "p_value": "p-value",
    "low": "{level}% low",
    "high": "{level}% high",
    "rss": "Residual sum of squares",
    "residual_sd": "Residual SD",
    "r_squared": "R-squared",
    "adjusted_r_squared": "Adjusted R-squared",
    "f": "F",
    "f_p_value": "p-value of F",
}


class _Figure(NamedTuple):
    """A rounded number, and a way to its exact value if it has one."""

    rounded: str
    exact: Callable[[], sp.Expr] | None = None


class Summary:
    """It prints as text and displays in Jupyter. What is undefined is left out, with the reason."""

    def __init__(self, fit: Fit, digits: int, level: sp.Rational, exact: bool) -> None:
        self._fit, self._digits, self._level, self._is_exact = fit, digits, level, exact
        self._notes = list(fit.notes)
        self._columns = self._defined(self._column_makers())
        self._statistics = self._defined(self._statistic_makers())
        if "p_value" in self._columns:
            self._notes.append("P-values and intervals assume normal noise, and are approximate.")

    def text(self) -> str:
        """For a terminal."""
        table, statistics = self._cells(visible, self._plain)
        notes = map(visible, self._notes)
        blocks = [visible(self._title), _aligned(table), _aligned(statistics), "\n".join(notes)]
        return "\n\n".join(filter(None, blocks))

    def latex(self) -> str:
        """A fragment that needs no package."""
        table, statistics = self._cells(_latex_words, self._mathematics)
        title, *notes = map(_latex_words, (self._title, *self._notes))
        parts = [rf"\textbf{{{title}}}", _tabular(table, True), _tabular(statistics, False)]
        body = "\n\n\\medskip\n".join([*parts, "\\par\n".join(notes)])
        return f"\\begin{{flushleft}}\\footnotesize\\tabcolsep=4pt\n{body}\n\\end{{flushleft}}"

    def json(self) -> str:
        """Numbers are strings, since a JSON reader would round them to doubles."""
        fit = self._fit
        terms = [
            {
                "name": name,
                **{key: self._plain(cells[name]) for key, cells in self._columns.items()},
            }
            for name in fit.coefficients
        ]
        facts = {
            key: getattr(fit, key) for key in ("formula", "rows", "dropped", "degrees_of_freedom")
        }
        statistics = {key: self._plain(figure) for key, figure in self._statistics.items()}
        rest = {"redundant": fit.redundant, "rounded": fit.rounded, "notes": self._notes}
        level = decimal(self._level, 20)
        return json.dumps({**facts, "terms": terms, "level": level, **statistics, **rest}, indent=2)

    def _repr_html_(self) -> str:
        table, statistics = self._cells(_html_words, self._plain)
        title, *notes = map(_html_words, (self._title, *self._notes))
        tables = _html_table(table, True) + _html_table(statistics, False)
        # The classes keep Jupyter from reading a pair of dollar signs as mathematics.
        opening = '<div class="tex2jax_ignore mathjax_ignore">'
        return f"{opening}<p><b>{title}</b></p>{tables}<p>{'<br>'.join(notes)}</p></div>"

    def __repr__(self) -> str:
        return self.text()

    @property
    def _title(self) -> str:
        fit = self._fit
        return (
            f"{fit.formula}   (rows: {fit.rows:,}, degrees of freedom: {fit.degrees_of_freedom:,})"
        )

    def _column_makers(self) -> dict[str, Callable[[], Any]]:
        fit, digits = self._fit, min(self._digits + _SPARE_DIGITS, MAX_SHOWN_DIGITS)
        intervals = cache(lambda: fit.confidence_intervals(self._level, digits))

        def each(figure: Callable[[Any], _Figure], values: Mapping[str, Any]) -> dict[str, _Figure]:
            return {name: figure(value) for name, value in values.items()}

        return {
            "coefficient": lambda: each(self._number, fit.coefficients),
            "standard_error": lambda: each(self._root, fit.variances),
            "t": lambda: {
                name: self._root(square, fit.coefficients[name].p < 0)
                for name, square in fit._t_squares.items()
            },
            "p_value": lambda: each(self._number, fit.p_values(digits)),
            "low": lambda: each(lambda ends: self._number(ends[0]), intervals()),
            "high": lambda: each(lambda ends: self._number(ends[1]), intervals()),
        }

    def _statistic_makers(self) -> dict[str, Callable[[], Any]]:
        fit, digits = self._fit, min(self._digits + _SPARE_DIGITS, MAX_SHOWN_DIGITS)
        return {
            "rss": lambda: self._number(fit.rss),
            "residual_sd": lambda: self._root(fit.residual_variance),
            "r_squared": lambda: self._number(fit.r_squared),
            "adjusted_r_squared": lambda: self._number(fit.adjusted_r_squared),
            "f": lambda: self._number(fit.f_statistic),
            "f_p_value": lambda: self._number(fit.f_p_value(digits)),
        }

    def _defined(self, makers: dict[str, Callable[[], Any]]) -> dict[str, Any]:
        found = {}
        for key, make in makers.items():
            try:
                found[key] = make()
            except (UndefinedError, LimitError) as error:
                reason = str(error).partition(". ")[0] + "."
                self._notes += [reason] * (reason not in self._notes)
        return found

    def _number(self, value: sp.Number) -> _Figure:
        return _Figure(decimal(value, self._digits), None if value.is_Float else lambda: value)

    def _root(self, square: sp.Rational, negative: bool = False) -> _Figure:
        rounded = decimal_root(square, self._digits, negative)
        return _Figure(rounded, lambda: -root(square) if negative else root(square))

    def _plain(self, figure: _Figure) -> str:
        return text(figure.exact()) if self._is_exact and figure.exact else figure.rounded

    def _mathematics(self, figure: _Figure) -> str:
        if self._is_exact and figure.exact:
            return f"${latex(figure.exact())}$"
        return f"${decimal_latex(figure.rounded)}$"

    def _cells(
        self, words: Callable[[str], str], number: Callable[[_Figure], str]
    ) -> tuple[list[list[str]], list[list[str]]]:
        """The table of terms, under its header; and the table of statistics."""
        level, columns = decimal(100 * self._level, 20), self._columns.values()
        header = ["", *(words(_HEADINGS[key].format(level=level)) for key in self._columns)]
        rows = [
            [words(n), *(number(cells[n]) for cells in columns)] for n in self._fit.coefficients
        ]
        statistics = [[words(_HEADINGS[key]), number(f)] for key, f in self._statistics.items()]
        return [header, *rows], statistics


def brief_fit(fit: Fit) -> str:
    """The coefficients, as fractions where those are short; and the notes."""
    rows = []
    for name, value in fit.coefficients.items():
        is_short = max(abs(value.p), value.q) < 10 ** (_BRIEF_LENGTH // 2)
        rows.append([visible(name), text(value) if is_short else f"about {decimal(value, 15)}"])
    return "\n".join(filter(None, [visible(fit.formula), _aligned(rows), *map(visible, fit.notes)]))


def _aligned(rows: list[list[str]]) -> str:
    """Names to the left, and numbers to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in rows
    )


def _latex_words(words: str) -> str:
    return for_pdflatex(latex_text(visible(words)))


def _tabular(rows: list[list[str]], has_header: bool) -> str:
    # The braces keep a name that starts with [ or * from being read as part of the \\ before it.
    lines = ["{}" + " & ".join(row) + r" \\[2pt]" for row in rows]
    lines[1:1] = [r"\hline"] * has_header
    opening = rf"\begin{{tabular}}{{@{{}}l{'r' * (len(rows[0]) - 1)}@{{}}}}"
    return "\n".join([opening, *lines, r"\end{tabular}"])


def _html_words(words: str) -> str:
    return html.escape(visible(words))


def _html_table(rows: list[list[str]], has_header: bool) -> str:
    def row(cells: list[str], tag: str) -> str:
        name, *rest = cells
        return f"<tr><th>{name}</th>{''.join(f'<{tag}>{cell}</{tag}>' for cell in rest)}</tr>"

    head = f"<thead>{row(rows[0], 'th')}</thead>" * has_header
    return f"<table>{head}<tbody>{''.join(row(r, 'td') for r in rows[has_header:])}</tbody></table>"
