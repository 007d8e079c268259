"""The fast way through delimited text, for chunks in which every line is one full row."""

from __future__ import annotations

import numpy as np
import polars as pl

from exactest.data.chunk import Cells
from exactest.data.header import SPACES, WIDE_SPACES

_RUNS = {SPACES: r"[ \t]+", WIDE_SPACES: r"[ \t]{2,}|\t"}


def split_regular(
    text: str, separator: str, width: int, positions: list[int]
) -> list[Cells] | None:
    """The columns at these positions, or None if the text needs more care."""
    if separator in _RUNS:
        if '"' in text:
            return None
        text, separator = _with_tabs(text, separator), "\t"
    data = (text if text.endswith("\n") else text + "\n").encode()
    # Polars keeps a quote that follows a space.
    if b'"' in data and (_count(data, '"') % 2 or f'{separator} "'.encode() in data):
        return None
    schema = {str(place): pl.String for place in range(width)}
    try:
        frame = pl.read_csv(data, has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if not _is_regular(frame, data, separator):
        return None
    return [frame.to_series(place) for place in positions]


def _is_regular(frame: pl.DataFrame, data: bytes, separator: str) -> bool:
    """Polars refuses a long row, but pads a short one and reads an empty one as gaps."""
    if b'"' in data and len(frame) != _count(data, "\n"):
        return False
    if frame.to_series(-1).null_count():
        inside = frame.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0)
        if _count(data, separator) - sum(inside) != len(frame) * (frame.width - 1):
            return False
    blank = pl.all().fill_null("").str.contains(r"^\s*(:?[-=]{3,}:?)?\s*$")
    suspects = frame.filter(pl.first().fill_null("").str.contains(r"^[-=:\s]*$"))
    return not suspects.select(pl.all_horizontal(blank).any()).item()


def _with_tabs(text: str, separator: str) -> str:
    trimmed = pl.Series([text]).str.replace_all(r"(?m)^[ \t]+|[ \t]+$", "")
    return str(trimmed.str.replace_all(_RUNS[separator], "\t").item())


def _count(data: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(data, dtype=np.uint8) == ord(character)))
