"""The fast way through delimited text, for chunks in which every line is one full row."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl

from exactest.data.chunk import Cells
from exactest.data.header import SPACES, WIDE_SPACES
from exactest.data.places import MOST_PLACES, most_places, survives_doubles

_NUMBER = re.compile(rb"[-+]?[0-9]+[.,]?[0-9]*([eE][-+]?[0-9]+)?")
# A mark with three digits after it might group thousands, unless it follows a lone 0.
_SURE_DECIMAL = re.compile(rb"-?(0|[0-9]+(?![.,][0-9]{3}$))(?P<mark>[.,])[0-9]+")
_SAMPLE_BYTES, _SAMPLE_ROWS = 2**17, 50
_RUNS = {SPACES: r"[ \t]+", WIDE_SPACES: r"[ \t]{2,}|\t"}


def split_regular(
    text: str, separator: str, width: int, positions: list[int], may_parse: Collection[int]
) -> list[Cells] | None:
    """The columns at these positions, or None if the text needs more care.

    Those in `may_parse` come as numbers where that is sure to be exact, and the rest as text.
    """
    if separator in _RUNS:
        if '"' in text:
            return None
        text, separator = _with_tabs(text, separator), "\t"
    data = (text if text.endswith("\n") else text + "\n").encode()
    # Polars keeps a quote that follows a space.
    if b'"' in data and (_count(data, '"') % 2 or f'{separator} "'.encode() in data):
        return None
    frame = _with_numbers(data, separator, width, positions, may_parse)
    if frame is None:
        frame = _read(data, separator, [pl.String] * width)
    if frame is None or not _is_regular(frame, data, separator):
        return None
    return [frame.to_series(place) for place in positions]


def _with_numbers(
    data: bytes, separator: str, width: int, positions: list[int], may_parse: Collection[int]
) -> pl.DataFrame | None:
    lines = data[:_SAMPLE_BYTES].split(b"\n")[:-1][:_SAMPLE_ROWS]
    rows = [row for line in lines if len(row := line.split(separator.encode())) == width]
    numeric = {at for at in may_parse if rows and _NUMBER.fullmatch(rows[0][at])}
    mark = _sure_mark(data, separator, [row[at] for row in rows for at in numeric])
    if not numeric or mark is None:
        return None
    kind = _exact_kind(data, mark)
    if kind is None:
        return None
    kinds = [kind if at in numeric else pl.String for at in range(width)]
    frame = _read(data, separator, kinds, decimal_comma=mark == ",")
    # "inf", "nan" and 1e999 parse as doubles, and need their text.
    if frame is not None and kind == pl.Float64 and not _is_finite(frame, numeric):
        return None
    if frame is not None and (b'"' in data or mark == ","):
        # The reader of text judges a column's commas by the other columns, so it needs them too.
        texts = (frame.to_series(at) for at in positions if at not in numeric)
        return None if any(cells.str.contains(r"\d,\d").any() for cells in texts) else frame
    return frame


def _sure_mark(data: bytes, separator: str, sample: list[bytes]) -> str | None:
    shown = {match["mark"] for match in map(_SURE_DECIMAL.fullmatch, sample) if match}
    if separator != "," and b"," in data:
        return "," if b"," in shown and b"." not in data else None
    # Semicolon files tend to have decimal commas, and then 1.234 is a thousand.
    return None if separator == ";" and b"." not in shown and b"." in data else "."


def _exact_kind(data: bytes, mark: str) -> Any:
    """The fastest type that is proved to lose no digit of this text, if there is one."""
    if survives_doubles(data, mark):
        return pl.Float64
    places = most_places(data, mark)
    return pl.Decimal(38, places) if places <= MOST_PLACES else None


def _is_finite(frame: pl.DataFrame, positions: Collection[int]) -> bool:
    return all(math.isfinite(frame.to_series(place).sum()) for place in positions)


def _read(
    data: bytes, separator: str, kinds: list[Any], decimal_comma: bool = False
) -> pl.DataFrame | None:
    schema = {str(place): kind for place, kind in enumerate(kinds)}
    try:
        return pl.read_csv(
            data, has_header=False, separator=separator, schema=schema, decimal_comma=decimal_comma
        )
    except pl.exceptions.PolarsError:
        return None


def _is_regular(frame: pl.DataFrame, data: bytes, separator: str) -> bool:
    """Polars refuses a long row, but pads a short one and reads an empty one as gaps."""
    if b'"' in data and len(frame) != _count(data, "\n"):
        return False
    if frame.to_series(-1).null_count():
        texts = (cells for cells in frame if cells.dtype == pl.String)
        inside = sum(cells.str.count_matches(separator, literal=True).sum() for cells in texts)
        if _count(data, separator) - inside != len(frame) * (frame.width - 1):
            return False
    if any(cells.dtype != pl.String and not cells.null_count() for cells in frame):
        return True
    blank = pl.all().cast(pl.String).fill_null("").str.contains(r"^\s*(:?[-=]{3,}:?)?\s*$")
    suspects = frame.filter(pl.first().cast(pl.String).fill_null("").str.contains(r"^[-=:\s]*$"))
    return not suspects.select(pl.all_horizontal(blank).any()).item()


def _with_tabs(text: str, separator: str) -> str:
    trimmed = pl.Series([text]).str.replace_all(r"(?m)^[ \t]+|[ \t]+$", "")
    return str(trimmed.str.replace_all(_RUNS[separator], "\t").item())


def _count(data: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(data, dtype=np.uint8) == ord(character)))
