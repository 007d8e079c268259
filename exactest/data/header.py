"""Finding the header of a table. The names in use identify its row and its separator."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from exactest.data.names import folded, no_such_column
from exactest.errors import DataError

SPACES, WIDE_SPACES = " ", "  "
_SEPARATORS = (",", ";", "\t", "|", SPACES, WIDE_SPACES)
_FIELDS = {
    SPACES: re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)'),
    WIDE_SPACES: re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+(?: \S+)*)'),
}
# Comments, and the rules and fences of Markdown.
_DECORATION = re.compile(r"#+( .*)?|```\w*|[-=+|: ]*[-=]{3}[-=+|: ]*")
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|totale):?")
_MEAN = re.compile(r"(mean|average):?")


class Header(NamedTuple):
    """The names of the columns, their separator, and how many lines come before the data."""

    names: list[str]
    separator: str
    end: int


def records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """The fields of each record, taking no more lines than that record needs."""
    if separator not in _FIELDS:
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)
    pattern = _FIELDS[separator]
    return ([a.replace('""', '"') or b for a, b in pattern.findall(line)] for line in lines)


def find_header(lines: Sequence[str], wanted: Sequence[str], file: str) -> Header:
    """The first row that has every wanted name and is as wide as the row of data below it."""
    keys = {folded(name) for name in wanted}
    doubtful = []
    for header, below in _candidates(lines, keys):
        if keys <= set(map(folded, header.names)):
            fits = (
                len(below) >= len(without_empty_end(header.names)) >= len(without_empty_end(below))
            )
            # One column would fit any file, so it must look like a column of values.
            fits = fits and (len(header.names) > 1 or _is_lone_value(below))
            # Two lines of a title may have equally many words.
            if fits and re.search(r"\d", "".join(below)):
                return header
            doubtful.append(((fits, len(header.names)), header))
    if doubtful:
        return max(doubtful, key=lambda ranked: ranked[0])[1]
    rows = [row for line in lines for row in _splits(line)]
    raise missing_header(rows, wanted, file)


def missing_header(rows: Sequence[Sequence[str]], wanted: Sequence[str], file: str) -> DataError:
    """The error for a table in which no row has all the names."""
    keys = {folded(name) for name in wanted}
    rows = [row for row in rows if any(cell.strip() for cell in row)]
    if not rows:
        return DataError(f"{file} is empty. It needs a row of column names, then the data.")
    if "\0" in "".join(rows[0]):
        return DataError(f"{file} is not plain text. If it is UTF-16, pass encoding='utf-16-le'.")
    best = max(rows, key=lambda row: (len(keys & set(map(folded, row))), min(len(row), 2)))
    absent = next(name for name in wanted if folded(name) not in set(map(folded, best)))
    return no_such_column(absent, best, f"The header of {file}")


def is_decoration(fields: Sequence[str], width: int) -> bool:
    """Whether a record is an empty row, a rule, or a comment that does not fit the table."""
    line = " ".join(fields).strip()
    if len(fields) == width and (line.startswith("#") or not all(map(_is_rule, fields))):
        return not line
    return not line or bool(_DECORATION.fullmatch(line))


def refuse_totals(last: Sequence[str | None], before: Sequence[str | None], where: str) -> None:
    """Refuse a last row that sums up the others, and would count as one more observation."""
    labels = [folded(cell) for cell in last if cell and cell.strip()]
    earlier = {folded(cell or "") for cell in before}
    for label in labels:
        is_summary = _TOTAL.fullmatch(label) or (label == labels[0] and _MEAN.fullmatch(label))
        if is_summary and label not in earlier:
            raise DataError(
                f"The last row, {where}, is labelled {label!r}, so is no data. Delete it."
            )


def without_empty_end(fields: Sequence[str]) -> Sequence[str]:
    """The fields, up to the last that has anything in it."""
    end = len(fields)
    while end and not fields[end - 1].strip():
        end -= 1
    return fields[:end]


def _candidates(lines: Sequence[str], keys: set[str]) -> Iterator[tuple[Header, list[str]]]:
    """Each way to split a line that might begin the header, widest first, with the next row."""
    for start, line in enumerate(lines):
        if not any(key.split(" ")[0].split('"')[0] in folded(line) for key in keys):
            continue
        found = [split for mark in _SEPARATORS if (split := _split_at(lines, start, mark))]
        yield from sorted(found, key=lambda s: (len(s[0].names) < 2, s[0].separator in _FIELDS))


def _split_at(lines: Sequence[str], start: int, separator: str) -> tuple[Header, list[str]] | None:
    numbers = iter(range(start, len(lines)))
    rows = records((lines[number] for number in numbers), separator)
    try:
        names = next(rows)
        end = next(numbers, len(lines))
        rows = records(lines[end:], separator)
        below = next((row for row in rows if not is_decoration(row, len(names))), [])
    except csv.Error:
        return None
    # NumPy starts a header with "# ", and NIST with "Data:".
    if separator in _FIELDS and len(names) == len(below) + 1 and names[0][-1:] in "#:":
        names = names[1:]
    elif names and names[0].startswith("# "):
        names[0] = names[0][2:]
    elif _has_row_names(names, below, lines[start : end + 1]):
        names = ["", *names]
    return Header(names, separator, end), below


def _has_row_names(names: list[str], below: list[str], lines: Sequence[str]) -> bool:
    """R's write.table starts each row with a quoted name, which has no cell in the header."""
    is_quoted = all(line.startswith('"') for line in lines) and lines[0].count('"') == 2 * len(
        names
    )
    return is_quoted and len(below) == len(names) + 1 and bool(below[-1].strip())


def _splits(line: str) -> list[list[str]]:
    return [split[0].names for mark in _SEPARATORS if (split := _split_at([line], 0, mark))]


def _is_lone_value(fields: list[str]) -> bool:
    return bool(fields) and not re.search(r"[;\t|]|[^\W\d]{2}|\d +\d", fields[0])


def _is_rule(field: str) -> bool:
    return bool(re.fullmatch(r"\s*(:?[-=]{3,}:?)?\s*", field))
