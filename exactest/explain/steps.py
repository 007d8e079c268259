"""One step of a derivation: a reason in words, and the mathematics that it justifies."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from exactest.exact.lettering import for_pdflatex, latex_text, markdown_text, visible
from exactest.explain.boxes import width
from exactest.explain.breaking import PAGE, aligned, broken
from exactest.explain.formula import Formula, formula
from exactest.explain.styles import LatexStyle, Style, ends

_LONGEST_INLINE = 24.0
_LONGEST_WORD = 30
_LONGEST_BLOCK = 2_500


class Words:
    """A sentence. Each {} takes text, which stays text, or mathematics, or further `Words`.

    >>> import sympy as sp
    >>> Words("{} is divided by {}.", "the cost", sp.Symbol("n") - 1)
    the cost is divided by n - 1.
    """

    def __init__(self, template: str = "", *items: Any) -> None:
        first, *rest = template.split("{}")
        self.parts: list[str | Formula] = [first]
        for item, after in zip(items, rest, strict=True):
            if isinstance(item, Words):
                self.parts += [*item.parts, after]
            else:
                self.parts += [item if isinstance(item, str) else formula(item), after]

    def __add__(self, other: Words) -> Words:
        return Words("{} {}", self, other)

    def reads_as(self, other: Words) -> bool:
        """Whether two sentences are the same. Mathematics is written out only if the rest is."""
        mine, theirs = ([p for p in words.parts if isinstance(p, str)] for words in (self, other))
        return mine == theirs and (self.parts == other.parts or repr(self) == repr(other))

    def as_sentence(self) -> Words:
        """A clause with a capital letter, and a colon for the mathematics that follows."""
        sentence = Words("{}:", self)
        place, first = next((p, part) for p, part in enumerate(sentence.parts) if part != "")
        if isinstance(first, str):
            sentence.parts[place] = first[0].upper() + first[1:]
        return sentence

    def written(self, text: Callable[[str], str], mathematics: Callable[[Formula], str]) -> str:
        """The sentence, given how to write its two kinds of part."""
        return "".join(
            text(p) if isinstance(p, str) else mathematics(p) for p in self.parts
        ).strip()

    def __repr__(self) -> str:
        return self.written(visible, repr)


def series(items: Sequence[Any]) -> Words:
    """A, B and C; with the middle left out of many."""
    if not items:
        return Words("nothing")
    shown = ["..." if place is None else items[place] for place in ends(len(items), 6)]
    return Words(" and ".join(filter(None, [", ".join(["{}"] * (len(shown) - 1)), "{}"])), *shown)


@dataclass(frozen=True)
class Equation:
    """Formulas that are all equal. One formula alone is only shown."""

    sides: tuple[Formula, ...]

    def written(self, style: Style) -> list[str]:
        """The sides, less any that reads just as the one before it."""
        return [side for side, _ in groupby(side.written(style) for side in self.sides)]

    def text(self, style: Style) -> str:
        """The chain on one line."""
        return " = ".join(self.written(style))

    def __repr__(self) -> str:
        return self.text(Style())


def equal(*sides: Any) -> Equation:
    """A chain of equal formulas or expressions."""
    return Equation(tuple(map(formula, sides)))


@dataclass(frozen=True)
class Tabular:
    """A table. A cell that is an `Equation` shows its last side; a row of None shows dots."""

    header: tuple[Any, ...]
    rows: tuple[tuple[Any, ...] | None, ...]
    may_turn: bool = True
    """Whether its rows may be set as columns, to save space."""

    def cells(self, style: Style) -> list[list[str]]:
        """The header and the rows, written."""

        def cell(item: Any) -> str:
            if isinstance(item, str):
                return style.words(item)
            return formula(item.sides[-1] if isinstance(item, Equation) else item).written(style)

        dots = [style.dots] * len(self.header)
        return [list(map(cell, row)) if row else dots for row in (self.header, *self.rows)]

    def text(self, style: Style) -> str:
        """The table in columns."""
        return text_columns(self.cells(style))

    def __repr__(self) -> str:
        return self.text(Style())


def text_columns(rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns of plain text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


@dataclass(frozen=True, repr=False)
class Step:
    """A reason, and the equations or tables that follow from it. A heading opens a section."""

    words: Words
    mathematics: tuple[Equation | Tabular, ...] = ()
    heading: str = ""
    notation: str = "brackets"
    letters: Mapping[Any, Any] = field(default_factory=dict, compare=False)
    """The letter that stands for each long expression."""

    @property
    def reason(self) -> str:
        """Why the mathematics holds, in plain text."""
        return self.words.written(visible, lambda item: item.written(Style(self.letters)))

    def equations(self) -> Iterator[Equation]:
        """Every equality that the step claims, those in its tables included."""
        for line in self.mathematics:
            cells = (
                [c for row in line.rows for c in row or ()] if isinstance(line, Tabular) else [line]
            )
            yield from (cell for cell in cells if isinstance(cell, Equation))

    def latex(self) -> str:
        """The step as a paragraph of LaTeX."""
        style = LatexStyle(self.letters, self.notation, is_for_tex=True)
        opening = rf"\medskip\textbf{{{_tex_words(self.heading)}.}} " if self.heading else ""
        words = self.words.written(_tex_words, lambda item: _inline(item, style, r"\allowbreak "))
        # A page may break between two chains of equalities, but not inside one.
        kept = (re.sub(r"\\\\(?=\n&( \\quad )?=)", r"\g<0>*", rows) for rows in self._blocks(style))
        blocks = (f"\\begin{{align*}}\n{rows}\n\\end{{align*}}" for rows in kept)
        return "\n".join([opening + words, *blocks])

    def markdown(self) -> str:
        """The step as Markdown, with mathematics between dollar signs."""
        style = LatexStyle(self.letters, self.notation, is_for_tex=False)
        opening = f"**{markdown_text(self.heading)}.** " if self.heading else ""
        words = self.words.written(markdown_text, lambda item: _inline(item, style, " "))
        # A row that began with a sign would be read as a list, so each block is one line.
        rows = (
            block.replace("\\\\\n", r"\\[4pt] ").replace("\n", " ") for block in self._blocks(style)
        )
        blocks = (f"$$\n\\begin{{aligned}} {block} \\end{{aligned}}\n$$" for block in rows)
        return "\n\n".join([opening + words, *blocks])

    def _blocks(self, style: Style) -> Iterator[str]:
        for _, run in groupby(self.mathematics, type):
            lines = list(run)
            chains = [line.written(style) for line in lines if isinstance(line, Equation)]
            for batch in _batches(chains):
                yield " \\\\\n".join(aligned(batch))
            yield from (_table(line, style) for line in lines if isinstance(line, Tabular))

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def __repr__(self) -> str:
        opening = f"{self.heading}. " if self.heading else ""
        blocks = (block.text(Style(self.letters)) for block in self.mathematics)
        lines = (line for block in blocks for line in block.splitlines())
        return "\n".join([(opening + self.reason).strip(), *(f"    {line}" for line in lines)])


def step(words: Words | str, *mathematics: Equation | Tabular, heading: str = "") -> Step:
    """A step from its reason and its lines."""
    return Step(words if isinstance(words, Words) else Words("{}", words), mathematics, heading)


def _batches(chains: Sequence[list[str]]) -> Iterator[list[list[str]]]:
    """Runs of chains that are short enough for KaTeX, which limits the macros in one formula."""
    batch: list[list[str]] = []
    for chain in chains:
        if batch and sum(len(side) for each in (*batch, chain) for side in each) > _LONGEST_BLOCK:
            yield batch
            batch = []
        batch.append(chain)
    if batch:
        yield batch


def _tex_words(words: str) -> str:
    def breakable(word: str) -> str:
        starts = range(0, len(word), _LONGEST_WORD // 4 if len(word) > _LONGEST_WORD else 99)
        return r"\allowbreak{}".join(latex_text(word[at : at + starts.step]) for at in starts)

    return for_pdflatex(" ".join(map(breakable, visible(words).split(" "))))


def _inline(item: Formula, style: Style, between: str) -> str:
    return between.join(
        f"${line.strip()}$" for line in broken(item.written(style), _LONGEST_INLINE)
    )


def _table(table: Tabular, style: Style) -> str:
    """An array: across the page if that fits, else down it, else as one list for each row."""
    cells = table.cells(style)
    widths = [list(map(width, row)) for row in cells]
    if (
        table.may_turn
        and len(cells) > len(cells[0])
        and sum(max(row) + 1.1 for row in widths) <= PAGE
    ):
        return _array(list(zip(*cells, strict=True)))
    if sum(max(column) + 1.1 for column in zip(*widths, strict=True)) <= PAGE:
        return _array(cells)
    header, *rows = cells
    pairs = (pair for row in rows for pair in zip(header, row, strict=True))
    return " \\\\\n".join(aligned([[rf"{name} \colon\quad {cell}"] for name, cell in pairs]))


def _array(cells: Sequence[Sequence[str]]) -> str:
    header, *rows = (" & ".join(row) for row in cells)
    body = " \\\\[5pt]\n".join(rows)
    columns = "c|" + "c" * (len(cells[0]) - 1)
    opening = rf"\begin{{array}}{{{columns}}} {header} \\[2pt] \hline \rule{{0pt}}{{13pt}}"
    return f"{opening}\n{body}\n\\end{{array}}"
