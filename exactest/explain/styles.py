"""How the parts of a formula are written: as LaTeX, in either notation, or as plain text."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp

from exactest.errors import DerivationError
from exactest.exact.forms import length
from exactest.exact.lettering import for_pdflatex, math_name, math_text, visible
from exactest.exact.lookup import Lookup
from exactest.exact.printing import MathPrinter, TextPrinter, positive_first

NOTATIONS = ("brackets", "blackboard")
_BRACKETS = {"()": ("(", ")"), "<>": (r"\langle ", r"\rangle "), "||": (r"\|", r"\|")}
_LONG_NUMBER = re.compile(r"([0-9]{12})([0-9]{12,})([0-9]{12})")
# A longer sum shows its ends: nobody reads it, and SymPy is slow to put it in order.
_MOST_TERMS = 24
_MOST_LEAVES = 400


def ends(count: int, most: int, first: int = 3) -> list[int | None]:
    """The places to show out of `count`, with None for those that are left out."""
    return [*range(count)] if count <= most else [*range(min(first, most - 2)), None, count - 1]


class _Eliding:
    """A SymPy printer that leaves out the middle of long sums and argument lists."""

    gap: str

    def _print(self, expr: Any, **options: Any) -> str:
        if isinstance(expr, sp.Add) and (len(expr.args) > _MOST_TERMS or _is_bulky(expr)):
            terms = sorted(expr.args, key=_natural) if len(expr.args) < 5000 else expr.args
            shown = [self._print(term) for term in terms[: 1 if _is_bulky(expr) else 3]]
            return joined([*shown, self.gap.format(len(terms) - len(shown))])
        if isinstance(expr, sp.Max | sp.Min) and len(expr.args) > 6:
            names = sorted(expr.args, key=_natural)
            return self._called(type(expr).__name__, [names[0], names[1], None, names[-1]])
        if isinstance(expr, Lookup):
            # Its table is shown once, in a step of its own.
            return self._print(sp.Function("g")(*expr.args[1:]), **options)
        return str(super()._print(expr, **options))  # type: ignore[misc]

    def _called(self, name: str, arguments: Sequence[Any]) -> str:
        raise NotImplementedError


def _is_bulky(total: sp.Expr) -> bool:
    return length(total) > _MOST_LEAVES and length(total) > 20 * len(total.args)


def _natural(term: sp.Expr) -> tuple[int, str]:
    """An order in which Y_9 comes before Y_10."""
    name = max((symbol.name for symbol in term.free_symbols), default="")
    return len(name), name


def in_natural_order(terms: Sequence[sp.Expr]) -> list[sp.Expr]:
    """Some terms as a person lists them."""
    return sorted(terms, key=_natural)


class _Latex(_Eliding, MathPrinter):
    gap = r"\cdots \text{{ ({} more)}}"

    def _called(self, name: str, arguments: Sequence[Any]) -> str:
        listed = ", ".join(r"\dots" if a is None else self._print(a) for a in arguments)
        return rf"\{name.lower()}\left({listed}\right)"

    def _print_And(self, event: sp.And) -> str:
        return self._print_LogOp(sorted(event.args, key=sp.default_sort_key), r"\text{ and }")

    def _print_Or(self, event: sp.Or) -> str:
        return self._print_LogOp(sorted(event.args, key=sp.default_sort_key), r"\text{ or }")


class _Plain(_Eliding, TextPrinter):
    gap = "... ({} more)"

    def _called(self, name: str, arguments: Sequence[Any]) -> str:
        return f"{name}({', '.join('...' if a is None else self._print(a) for a in arguments)})"

    def _as_ordered_terms(self, total: sp.Expr, order: Any = None) -> list[sp.Expr]:
        return positive_first(super()._as_ordered_terms(total, order))

    def _print_Dummy(self, symbol: sp.Dummy) -> str:
        return str(symbol.name)

    def _print_Relational(self, relation: Any) -> str:
        sign = "=" if relation.rel_op == "==" else relation.rel_op
        return f"{self._print(relation.lhs)} {sign} {self._print(relation.rhs)}"


def joined(terms: Sequence[str]) -> str:
    """Written terms as a sum, with a - b for a + -b."""
    rest = (f" - {term[1:].lstrip()}" if term[0] == "-" else f" + {term}" for term in terms[1:])
    return terms[0] + "".join(rest)


class Style:
    """Plain text, for a terminal."""

    dots, given, follows = "...", " | ", " ~ "
    is_flat = True
    """Whether a fraction is written on one line, and so may need brackets."""

    def __init__(self, letters: Mapping[sp.Expr, sp.Symbol] | None = None) -> None:
        self._letters = letters or {}

    def abbreviated(self, expr: Any) -> Any:
        """An expression with a letter for each long part that has been given one."""
        return expr.xreplace(self._letters) if self._letters and expr.args else expr

    def exact(self, expr: Any) -> str:
        """A SymPy object."""
        return _LONG_NUMBER.sub(self._shortened, _Plain().doprint(expr))

    def _shortened(self, number: re.Match[str]) -> str:
        return f"{number[1]}...({len(number[2])} more digits)...{number[3]}"

    def words(self, words: str) -> str:
        """Text inside a formula."""
        return visible(words)

    def name(self, name: str, accent: str = "") -> str:
        """A letter with indices, and perhaps a "hat" or a "tilde"."""
        return f"{accent}({visible(name)})" if accent else visible(name)

    def operator(self, name: str, inside: str) -> str:
        """E, P, L and the like, applied to something."""
        return f"{name}({inside})" if name == "P" else f"{name}[{inside}]"

    def function(self, name: str, inside: str) -> str:
        """var, cov, a law's name and the like, applied to something."""
        return f"{name}({inside})"

    def brackets(self, inside: str, kind: str = "()") -> str:
        """Round brackets, or the pair in `kind`: "<>" or "||"."""
        return f"||{inside}||" if kind == "||" else kind[0] + inside + kind[1]

    def times(self, left: str, right: str) -> str:
        """Two factors."""
        return f"{left}*{right}"

    def fraction(self, top: str, bottom: str) -> str:
        """A quotient."""
        return f"{top}/{bottom}"

    def power(self, base: str, exponent: str) -> str:
        """A power, or a transpose if the exponent is T."""
        return f"{base}.T" if exponent == "T" else f"{base}**{exponent}"

    def root(self, inside: str) -> str:
        """A square root."""
        return f"sqrt({inside})"

    def matrix(self, rows: Sequence[Sequence[str]]) -> str:
        """A matrix."""
        return "[" + "; ".join(", ".join(row) for row in rows) + "]"

    def over(self, is_sum: bool, name: str, low: str, high: str, inside: str) -> str:
        """A sum or an integral."""
        return f"{'sum' if is_sum else 'integral'}({inside}, {name} = {low}..{high})"


class LatexStyle(Style):
    """LaTeX that pdflatex, KaTeX and MathJax all accept."""

    dots, given, follows = r"\cdots", r" \mid ", r" \sim "
    is_flat = False

    def __init__(
        self, letters: Mapping[sp.Expr, sp.Symbol] | None, notation: str, is_for_tex: bool
    ) -> None:
        super().__init__(letters)
        self._is_blackboard = read_notation(notation) == "blackboard"
        self._portable = for_pdflatex if is_for_tex else str

    def exact(self, expr: Any) -> str:
        return self._portable(_LONG_NUMBER.sub(self._shortened, _Latex().doprint(expr)))

    def _shortened(self, number: re.Match[str]) -> str:
        return rf"{{{number[1]}\ldots\text{{({len(number[2])} more digits)}}\ldots{number[3]}}}"

    def words(self, words: str) -> str:
        return self._portable(math_text(words))

    def name(self, name: str, accent: str = "") -> str:
        written = self._portable(math_name(name))
        if not accent:
            return written
        letter, mark, index = written.partition("_{")
        if r"\text" in letter or letter.startswith("{"):
            return rf"\wide{accent}{{{written}}}"
        return rf"\{accent}{{{letter}}}{mark}{index}"

    def operator(self, name: str, inside: str) -> str:
        letter, index = (name[0], f"_{{{name[1:]}}}") if name[1:].isdigit() else (name, "")
        if len(letter) > 1:
            return _applied(rf"\mathrm{{{letter}}}", inside, "[]")
        head = rf"\{'mathbb' if self._is_blackboard else 'mathrm'}{{{letter}}}{index}"
        return _applied(head, inside, "()" if self._is_blackboard or name == "P" else "[]")

    def function(self, name: str, inside: str) -> str:
        is_word = name.isascii() and name.isalpha()
        head = rf"\mathrm{{{name}}}" if is_word else self.name(name)
        return _applied(head, inside, "()")

    def brackets(self, inside: str, kind: str = "()") -> str:
        left, right = _BRACKETS[kind]
        return rf"\left{left}{inside}\right{right}"

    def times(self, left: str, right: str) -> str:
        is_numeric = right.lstrip("{")[0].isdigit() or right.startswith((r"\frac", r"\left(-"))
        is_spaced = right.startswith((r"\left", r"\begin"))
        return left + (r" \cdot " if is_numeric else " " if is_spaced else r" \, ") + right

    def fraction(self, top: str, bottom: str) -> str:
        return rf"\frac{{{top}}}{{{bottom}}}"

    def power(self, base: str, exponent: str) -> str:
        return base + (r"^{\mathsf{T}}" if exponent == "T" else f"^{{{exponent}}}")

    def root(self, inside: str) -> str:
        return rf"\sqrt{{{inside}}}"

    def matrix(self, rows: Sequence[Sequence[str]]) -> str:
        has_fractions = any(r"\frac" in cell for row in rows for cell in row)
        body = (r" \\[4pt] " if has_fractions else r" \\ ").join(map(" & ".join, rows))
        return rf"\begin{{bmatrix}} {body} \end{{bmatrix}}"

    def over(self, is_sum: bool, name: str, low: str, high: str, inside: str) -> str:
        if is_sum:
            return rf"\sum_{{{name} = {low}}}^{{{high}}} {inside}"
        return rf"\int_{{{low}}}^{{{high}}} {inside} \, d{name}"


def _applied(head: str, inside: str, pair: str) -> str:
    if re.fullmatch(r"\\begin\{bmatrix\}((?!bmatrix).)*\\end\{bmatrix\}", inside):
        return head + inside  # A matrix brings its own brackets.
    if re.fullmatch(r"[\w{}]{1,12}", inside):
        return head + pair[0] + inside + pair[1]
    return rf"{head}{{\left{pair[0]}{inside}\right{pair[1]}}}"


def read_notation(notation: Any) -> str:
    """One of the `NOTATIONS`."""
    if notation not in NOTATIONS:
        raise DerivationError(
            f'The notation is "brackets", as in L[X | Y], or "blackboard", not {notation!r}.'
        )
    return str(notation)
