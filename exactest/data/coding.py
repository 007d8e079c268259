"""Which columns of the design get coefficients, once every level is known, and their names."""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction

from exactest.data.design import ONES, Piece, check_levels
from exactest.data.formula import Formula, Term, is_category
from exactest.data.names import folded
from exactest.data.syntax import Node
from exactest.data.values import Level
from exactest.errors import DataError
from exactest.exact.printing import digits, text

INTERCEPT = "Intercept"
_MEASUREMENT = re.compile(r"([^\w\s]*|[A-Z]{3} )[-+]?[\d.,]*\d ?(\D*)")


def levels_by_factor(formula: Formula, keys: Iterable[Hashable]) -> dict[Node, list[Level]]:
    """The sorted levels of each factor that is a category."""
    found: dict[Node, set[Level]] = {}
    for piece in keys:
        if isinstance(piece, Piece) and piece != ONES:
            for factor, level in zip(formula.terms[piece.term], piece.levels, strict=True):
                if level is not None:
                    found.setdefault(factor, set()).add(level)
    return {f: sorted(own, key=lambda v: (isinstance(v, str), v)) for f, own in found.items()}


def coded_pieces(formula: Formula, levels: dict[Node, list[Level]]) -> dict[str, Piece]:
    """R's rule: a factor loses its first level where the term without it is in the model."""
    spanned = set(map(frozenset, formula.terms))
    named: list[tuple[str, Piece]] = []
    for factor, own in levels.items():
        _refuse_lookalikes(factor, own)
    for index, term in enumerate(formula.terms):
        choices: list[Sequence[Level | None]] = [
            levels[factor][frozenset(term) - {factor} in spanned :] if factor in levels else [None]
            for factor in term
        ]
        check_levels(len(named) + math.prod(map(len, choices)), _name(term, [None] * len(term)))
        for chosen in itertools.product(*choices[::-1]):
            named.append((_name(term, chosen[::-1]), Piece(index, chosen[::-1]) if term else ONES))
        if len(term) == 1 and term[0] in levels:
            # Its levels add up to the constant.
            spanned.add(frozenset())
    for name, count in Counter(name for name, _ in named).most_common(1):
        if count > 1:
            raise DataError(f"Two coefficients would be named {name!r}. Rename the column.")
    return dict(named)


def level_text(level: Level) -> str:
    """A level as it appears in a name: a number as a decimal where it is one."""
    if isinstance(level, str):
        return level
    places = next((k for k in range(1, 25) if 10**k % level.denominator == 0), 0)
    if level.denominator == 1 or not places:
        return text(level)
    whole, rest = divmod(int(abs(level) * 10**places), 10**places)
    return f"{'-' * (level < 0)}{digits(whole)}.{rest:0{places}}"


def _name(term: Term, levels: Sequence[Level | None]) -> str:
    pairs = zip(term, levels, strict=True)
    parts = [f.text if level is None else f"{f.text}[{level_text(level)}]" for f, level in pairs]
    return ":".join(parts) or INTERCEPT


def _refuse_lookalikes(factor: Node, levels: list[Level]) -> None:
    """Unless C(...) vouches for them, some levels are likelier to be slips than categories."""
    if is_category(factor) or any(isinstance(level, Fraction) for level in levels):
        return
    texts, keep = list(map(str, levels)), f"or write C({factor.text}) to keep them as categories."
    spellings: dict[str, str] = {}
    for level in texts:
        if (other := spellings.setdefault(folded(level).strip(" .,;"), level)) != level:
            raise DataError(
                f"Column {factor.text!r} has {other!r} and {level!r}, which differ only in letter "
                f"case or the like. Spell them alike, {keep}"
            )
    units = {match and match.groups() for match in map(_MEASUREMENT.fullmatch, texts)}
    if len(units) == 1 and None not in units:
        raise DataError(
            f"Column {factor.text!r} has cells such as {texts[0]!r}, which look like numbers with "
            f"a unit or a stray mark. Give plain numbers, {keep}"
        )
