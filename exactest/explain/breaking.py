"""Breaking mathematics into lines that fit a page."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from exactest.explain.boxes import RELATIONS, Box, parsed, source_of, width, width_of

# In ems. LaTeX's article class is a little wider at each of its three sizes.
PAGE = 32.0
_MOST_LINES = 12
_LONGEST_LEFT_SIDE = 11.0
_INDENT = 3.0
_EQUALS = 1.4
_SHORT = 12.0


def aligned(equations: Sequence[Sequence[str]]) -> list[str]:
    """The rows of an `align` environment, for chains of equal sides. A lone side has no sign."""
    lefts = [width(sides[0]) for sides in equations if len(sides) > 1]
    margin = max(lefts, default=0) if max(lefts, default=0) <= _LONGEST_LEFT_SIDE else 0
    return [row for sides in equations for row in _rows(sides, margin)]


def _rows(sides: Sequence[str], margin: float) -> list[str]:
    room = PAGE - margin
    if margin and len(sides) > 1:
        rows, used = [f"{sides[0]} &"], 0.0
    else:
        first, *more = broken(sides[0], room - _INDENT)
        rows = [f"& {first}", *(rf"& \qquad {line}" for line in more)]
        used = room if more else width(first)
    for side in sides[1:]:
        needed = width(side) + _EQUALS
        if used + needed <= room:
            rows[-1] += f"= {side}" if rows[-1].endswith("&") else f" = {side}"
            used += needed
            continue
        first, *more = broken(side, room - _INDENT)
        if rows[-1].endswith("&"):
            rows[-1] += f"= {first}"
        else:
            rows.append(f"&= {first}" if margin else rf"& \quad = {first}")
        rows += [rf"& \qquad {line}" for line in more]
        used = room if more else needed + 1
    return rows


def broken(source: str, room: float) -> list[str]:
    """Lines of at most `room` ems. Past a dozen, the rest is visibly left out."""
    boxes = parsed(source)
    if width_of(boxes) <= room:
        return [source]
    lines: list[list[Box]] = [[]]
    for piece in _pieces(boxes, room):
        if lines[-1] and width_of(lines[-1]) + width_of(piece) > room:
            lines.append(_opening(lines[-1], piece))
        lines[-1] += piece
    written = [source_of(line).strip() for line in lines]
    if len(written) > _MOST_LINES:
        gap = rf"\cdots \text{{ ({len(written) - _MOST_LINES + 2} more lines) }} \cdots"
        written[_MOST_LINES - 3 : -1] = [gap]
    return written


def _pieces(boxes: Sequence[Box], room: float) -> Iterator[list[Box]]:
    """Runs that fit a line: whole terms if they do, else factors, else what is inside those."""
    for term in _split(boxes, lambda box: box.source in RELATIONS or box.source in "+-"):
        if width_of(term) <= room:
            yield term
            continue
        for factor in _split(term, lambda box: box.head not in ("^", "_")):
            if width_of(factor) <= room or not any(box.parts for box in factor):
                yield factor
            else:
                widest = max(factor, key=lambda box: box.width)
                opened = (_opened(box) if box is widest else [box] for box in factor)
                yield from _pieces([box for part in opened for box in part], room)


def _split(boxes: Sequence[Box], is_start: Callable[[Box], bool]) -> list[list[Box]]:
    runs: list[list[Box]] = [[]]
    for box in boxes:
        if is_start(box) and not all(map(_awaits_more, runs[-1])):
            runs.append([])
        runs[-1].append(box)
    return runs


def _awaits_more(box: Box) -> bool:
    """Whether a box is a sign or an opening bracket, which must not end a line."""
    return box.source.strip() in ("", "+", "-", r"\cdot") or box.source.startswith(r"\Bigl")


def _is_bracketed(box: Box, side: str) -> bool:
    return box.head.startswith((r"\left", r"\begin", r"\frac")) or box.source.startswith(side)


def _opening(line: Sequence[Box], piece: Sequence[Box]) -> list[Box]:
    """A times sign for a line that goes on with a product, since it would read as a new term."""
    last, first = (
        next((b for b in boxes if b.source != " "), None) for boxes in (line[::-1], piece)
    )
    if last and first and (last.head == "{" or _is_bracketed(last, r"\Bigr")):
        return [_sign(r"\times ")] * _is_bracketed(first, r"\Bigl")
    return []


def _opened(box: Box) -> list[Box]:
    """The same mathematics in a form that can break across lines."""
    head, parts = box.head, [list(part) for part in box.parts]
    if head == "{":
        return parts[0]
    if head.startswith(r"\left"):
        return _between(head.removeprefix(r"\left"), parts[0], box.tail)
    if head == r"\frac":
        if parts[1][0].width < _SHORT:
            return [*parsed(rf"\frac{{1}}{source_of(parts[1])}"), *_round(parts[0])]
        quotient = [*_round(parts[0]), _sign(r"\Big/"), *_round(parts[1])]
        return _between("[", quotient, "]")
    if head == r"\binom":
        return [*parsed(r"\operatorname{C}"), *_round([*parts[0], _sign(","), *parts[1]])]
    if head == r"\text":
        return [parsed(rf"\text{{{letter.source}}}")[0] for letter in parts[0][0].parts[0]]
    if head.startswith(r"\sqrt"):
        return [*_round(parts[0]), *parsed(f"^{{1/{head[6:-1] or 2}}}")]
    if head.startswith(r"\begin"):
        return _between("[", _in_a_row(parts), "]")
    word = {"^": "to the power", "_": "at"}.get(head, head.removeprefix("\\").removeprefix("wide"))
    return [*parsed(rf"\text{{ {word} }}"), *_round(parts[0])]


def _in_a_row(rows: Sequence[Sequence[Box]]) -> list[Box]:
    """A matrix as a, b; c, d."""
    boxes: list[Box] = []
    for row in rows:
        boxes += [box for cell in row for box in (cell, _sign(r",\;"))]
        boxes[-1] = _sign(r";\;\;")
    return boxes[:-1]


def _round(boxes: Sequence[Box]) -> list[Box]:
    return _between("(", boxes, ")")


def _between(left: str, boxes: Sequence[Box], right: str) -> list[Box]:
    return [_sign(rf"\Bigl{left} "), *boxes, _sign(rf"\Bigr{right} ")]


def _sign(source: str) -> Box:
    return Box(source, 0.9)
