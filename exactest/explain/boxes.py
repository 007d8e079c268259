"""LaTeX mathematics as boxes with widths, so that lines can be broken without running TeX."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_TOKEN = re.compile(
    r"\\(?:begin|end)\{\w+\}|\\\\(?:\[\w+\])?|\\[A-Za-z]+|\\.|[0-9][0-9.]{0,35}|.", re.DOTALL
)
RELATIONS = {"=", "<", ">", r"\leq", r"\geq", r"\neq", r"\sim", r"\mid", r"\approx"}
_WRAPPERS = {r"\text", r"\operatorname", r"\mathrm", r"\mathbb", r"\mathbf", r"\mathsf", r"\sqrt"}
_WRAPPERS |= {r"\hat", r"\tilde", r"\widehat", r"\widetilde", r"\grave"}

# In ems, from Computer Modern, rounded up.
_WIDTHS = (
    dict.fromkeys(RELATIONS, 1.34) | dict.fromkeys("+-", 1.23) | dict.fromkeys("ijlt.()[]", 0.42)
)
_WIDTHS |= {"/": 0.5} | dict.fromkeys("mMW", 1.09) | {"w": 0.75, " ": 0.0}
_WIDTHS |= {r"\cdot": 0.73, r"\mid": 0.84, r"\,": 0.17, r"\!": -0.16, ",": 0.45, r"\quad": 1.0}
_WIDTHS |= dict.fromkeys([r"\cdots", r"\dots", r"\ldots", r"\sum", r"\int", r"\bmod"], 1.7)
_WIDTHS |= dict.fromkeys([r"\max", r"\min", r"\log", r"\sin", r"\cos", r"\tan", r"\exp"], 2.0)
_WIDTHS |= dict.fromkeys([r"\sinh", r"\cosh", r"\tanh"], 2.3) | {r"\infty": 1.0, r"\qquad": 2.0}
_SCRIPT = 0.8


class Box(NamedTuple):
    """A token, or a construct with its parts."""

    source: str
    width: float
    head: str = ""
    parts: Sequence[Sequence[Box]] = ()
    tail: str = ""


def source_of(boxes: Sequence[Box]) -> str:
    """The LaTeX that some boxes came from."""
    return "".join(box.source for box in boxes)


def width_of(boxes: Sequence[Box]) -> float:
    """The width of boxes side by side."""
    return sum(box.width for box in boxes)


def width(source: str) -> float:
    """An estimate from above of the width of some mathematics, in ems."""
    return width_of(parsed(source))


def parsed(source: str) -> list[Box]:
    """The boxes of some mathematics."""
    return _until(iter(_TOKEN.findall(source)))[0]


def _until(tokens: Iterator[str], is_text: bool = False) -> tuple[list[Box], str]:
    """The boxes up to whatever closes the present construct, and that token."""
    boxes: list[Box] = []
    for token in tokens:
        if token in ("}", r"\right", "&") or token.startswith((r"\end{", "\\\\")):
            return boxes, token
        boxes.append(_box(token, tokens, is_text))
    return boxes, ""


def _box(token: str, tokens: Iterator[str], is_text: bool = False) -> Box:
    if token == "{":
        inner = _until(tokens, is_text)[0]
        return Box(f"{{{source_of(inner)}}}", width_of(inner), "{", [inner])
    if token == r"\left":
        left, inner, right = next(tokens), _until(tokens)[0], next(tokens)
        source = rf"\left{left}{source_of(inner)}\right{right}"
        size = 1.9 if r"\frac" in source or r"\begin" in source else 1.3 if "^" in source else 1.1
        return Box(source, width_of(inner) + size, token + left, [inner], right)
    if token in (r"\frac", r"\binom"):
        top, bottom = _box(next(tokens), tokens), _box(next(tokens), tokens)
        size = max(top.width, bottom.width) + (0.25 if token == r"\frac" else 1.5)
        return Box(token + top.source + bottom.source, size, token, [[top], [bottom]])
    if token in _WRAPPERS or token in ("^", "_"):
        return _wrapped(token, tokens)
    if token.startswith(r"\begin{"):
        return _array(token, tokens)
    if token[0].isdigit():
        return Box(token, 0.5 * len(token))
    return Box(token, _text_width(token) if is_text else _math_width(token))


def _wrapped(token: str, tokens: Iterator[str]) -> Box:
    following = next(tokens)
    if following == "[":
        token += "[" + "".join(iter(tokens.__next__, "]")) + "]"
        following = next(tokens)
    inner = _box(following, tokens, is_text=token in (r"\text", r"\mathrm", r"\operatorname"))
    size = inner.width * _SCRIPT if token in ("^", "_") else inner.width
    size += 1.3 if token.startswith(r"\sqrt") else 0.17 if token == r"\operatorname" else 0
    return Box(token + inner.source, size, token, [[inner]])


def _array(opening: str, tokens: Iterator[str]) -> Box:
    rows: list[list[Box]] = [[]]
    source, closing = opening, ""
    while not closing.startswith(r"\end"):
        inner, closing = _until(tokens)
        source += source_of(inner) + closing
        rows[-1].append(Box(source_of(inner), width_of(inner), "{", [inner]))
        if closing.startswith("\\\\"):
            rows.append([])
    columns = range(max(map(len, rows)))
    widest = (max(row[place].width for row in rows if place < len(row)) for place in columns)
    return Box(source, sum(widest) + len(columns) + 0.9, opening, rows)


def _math_width(token: str) -> float:
    return _WIDTHS.get(token, 0.92 if token.isupper() or len(token) > 1 else 0.62)


def _text_width(token: str) -> float:
    if token in "MWm" or not token.isascii():
        return 1.03
    return 0.4 if token in " ijlrtfs().," else 0.78 if not token.islower() else 0.56
