"""Events that ask only which of some equal dice show the same face, as birthdays do.

The chance of a pattern with b different faces is n(n - 1)...(n - b + 1)/n**k, so patterns are
walked through in place of outcomes. A branch ends as soon as it decides the event.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.nodes import CHEAP
from exactest.engine.tables import Powers
from exactest.exact.combinatorics import falling
from exactest.exact.functions import Indicator
from exactest.model.finite import DiscreteUniformLaw
from exactest.model.variable import RandomVariable, variables_in

# Seven dice have 877 patterns. More are worth a walk only if a table would have to hold many.
_FEW_DICE = 7
# In branches and the parts that each looks at: a second or two. Past this, a table is tried.
_MAX_WORK = 2_000_000


class _Match(NamedTuple):
    """That die `due` shows the face of an earlier one, or that it does not."""

    due: int
    earlier: int
    is_equal: bool


class _Junction(NamedTuple):
    """An And or an Or. No part is touched before die `due`, and the parts are in that order."""

    due: int
    deciding: bool
    parts: tuple[_Match | _Junction, ...]


def mean(factors: Powers) -> sp.Expr | None:
    """The mean of a product of such indicators; None for anything else, or if a table is short."""
    if not all(isinstance(expr, Indicator) for expr, _ in factors):
        return None
    events = [expr.args[0] for expr, _ in factors]
    dice = variables_in(*events)
    source = dice[0].source
    if not isinstance(source.law, DiscreteUniformLaw) or source.parents or len(dice) < 3:
        return None
    sides = source.law.outcome_count(())
    is_sparse = len(dice) > _FEW_DICE and len(sp.Tuple(*events).atoms(sp.Rel)) <= 2 * len(dice)
    if sides.is_Integer and (is_sparse or sides ** len(dice) <= CHEAP):
        return None
    if any(die.source.law_digest != source.law_digest for die in dice):
        return None
    event = _joined(False, events, {die: place for place, die in enumerate(dice)})
    if event is None or (found := _patterns(event, sides)) is None:
        return None
    return sp.Add(*(ways * falling(sides, b) / sides**k for (k, b), ways in found.items()))


def _read(event: Boolean, places: Mapping[RandomVariable, int]) -> _Match | _Junction | None:
    if isinstance(event, sp.Not) and isinstance(event.args[0], sp.And | sp.Or):
        event = event.to_nnf(simplify=False)
    if isinstance(event, sp.And | sp.Or):
        return _joined(isinstance(event, sp.Or), event.args, places)
    if isinstance(event, sp.Eq | sp.Ne) and all(side in places for side in event.args):
        earlier, later = sorted(places[side] for side in event.args)
        return _Match(later, earlier, isinstance(event, sp.Eq))
    return None


def _joined(
    deciding: bool, events: Iterable[Boolean], places: Mapping[RandomVariable, int]
) -> _Junction | None:
    parts = [_read(event, places) for event in events]
    return None if None in parts else _junction(deciding, filter(None, parts))


def _junction(deciding: bool, parts: Iterable[_Match | _Junction]) -> _Junction:
    ordered = tuple(sorted(parts, key=lambda part: part.due))
    return _Junction(ordered[0].due, deciding, ordered)


def _patterns(event: _Junction, sides: sp.Expr) -> Counter[tuple[int, int]] | None:
    """How many patterns make the event sure, by their numbers of dice and of different faces."""
    found: Counter[tuple[int, int]] = Counter()
    pending: list[tuple[tuple[int, ...], bool | _Match | _Junction]] = [((), event)]
    work = 0
    while pending and work < _MAX_WORK:
        faces, left = pending.pop()
        used = max(faces, default=-1) + 1
        if not isinstance(left, bool):
            longer = [(*faces, face) for face in range(used + (used != sides))]
            pending += [(each, _given(each, left)) for each in longer]
            parts = getattr(left, "parts", ())
            work += len(parts) + len(longer) * (5 + sum(part.due <= len(faces) for part in parts))
        elif left:
            found[len(faces), used] += 1
    return None if pending else found


def _given(faces: tuple[int, ...], event: _Match | _Junction) -> bool | _Match | _Junction:
    """What is left of an event once the first dice are known."""
    if event.due >= len(faces):
        return event
    if isinstance(event, _Match):
        return (faces[event.due] == faces[event.earlier]) == event.is_equal
    left: list[_Match | _Junction] = []
    for place, part in enumerate(event.parts):
        if part.due >= len(faces):
            left += event.parts[place:]
            break
        if (rest := _given(faces, part)) is event.deciding:
            return event.deciding
        if not isinstance(rest, bool):
            left.append(rest)
    return _junction(event.deciding, left) if left else not event.deciding
