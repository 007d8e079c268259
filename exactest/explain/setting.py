"""The opening of a derivation: the model, as far as the question depends on it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy as sp

from exactest.exact.forms import length
from exactest.explain import integrals, tables
from exactest.explain.formula import Exact, Named
from exactest.explain.laws import Notation, described
from exactest.explain.matrices import column, grid
from exactest.explain.steps import Tabular, Words, equal, series
from exactest.explain.styles import ends
from exactest.explain.workings import Workings
from exactest.model.built import DefinedLaw, IidSumLaw, definition
from exactest.model.density import DensityLaw
from exactest.model.finite import TableLaw
from exactest.model.moments import MomentsLaw, RawMomentsLaw
from exactest.model.rows import RowsLaw
from exactest.model.variable import RandomVariable, Source, ancestors, variables_in

_MOST_LAWS = 12
_MOST_NAMES = 6

Group = list[RandomVariable]


def state_model(work: Workings, exprs: Sequence[sp.Basic]) -> None:
    """Write the law of every variable behind some expressions, parents first."""
    work.reserve(exprs)
    work.section("Model")
    written = variables_in(*exprs, work.event)
    sources = ancestors(dict.fromkeys(variable.source for variable in written))
    groups = _groups(sources, [*written, *(v for source in sources for v in source.inputs)])
    drawn = [group for group in groups if definition(group[0]) is None]
    for place in ends(len(drawn), _MOST_LAWS):
        if place is None:
            work.write(f"After {len(drawn) - 4:,} further laws, the model ends as follows.")
        else:
            _state(work.unconditioned, drawn[place])
    _state_independence(work, [variable for group in drawn for variable in group])
    defined = [variable for variable, *_ in groups if definition(variable) is not None]
    _state_names(work, "By definition,", [(name, definition(name)) for name in defined])
    if work.event is not sp.true:
        work.write(Words("Everything is conditioned on the event {}.", work.event))


def _state_independence(work: Workings, variables: Group) -> None:
    sources = {variable.source for variable in variables}
    if not any(source.parents for source in sources):
        if len(sources) == len(variables) > 1:
            names = series(variables) if len(variables) <= _MOST_NAMES else "All of these"
            work.write(Words("{} are independent.", names))
        elif len(sources) > 1:
            work.write("Variables from separate laws are independent.")
    elif len(sources) > 2:
        work.write("Apart from the dependence that the laws show, the variables are independent.")


def _state_names(work: Workings, words: str, pairs: Sequence[tuple[sp.Expr, Any]]) -> None:
    for place in ends(len(pairs), _MOST_LAWS):
        if place is None:
            words = f"and, after {len(pairs) - 4:,} more,"
        else:
            name, meaning = pairs[place]
            work.write(words, equal(name, Exact(meaning, is_spelt_out=True)))


def abbreviate(work: Workings, targets: Sequence[sp.Expr], observations: Sequence[sp.Expr]) -> None:
    """Give a letter to each long target and observation, as a person would before starting."""
    letters: dict[sp.Expr, sp.Symbol] = {}
    for exprs, choices in ((targets, "XTSU"), (observations, "YZRS")):
        long = [each for each in dict.fromkeys(exprs) if _is_long(each) and each not in letters]
        letter = work.letter(*choices) if long else ""
        for place, each in enumerate(long, 1):
            letters[each] = sp.Symbol(f"{letter}_{place}" if len(long) > 1 else letter)
    # The steps so far keep the mapping that they had, and stay spelt out.
    work.sheet.letters = letters
    _state_names(work, "For short, write", [(each, each) for each in letters])


def _is_long(expr: sp.Expr) -> bool:
    count = len(variables_in(expr))
    return count > 1 or (count == 1 and length(expr) > 4)


def _groups(sources: Sequence[Source], variables: Sequence[RandomVariable]) -> list[Group]:
    """The variables of each joint law, and the copies of each other law."""
    members: dict[Source, dict[RandomVariable, None]] = {source: {} for source in sources}
    for variable in variables:
        members[variable.source][variable] = None
    groups: dict[object, Group] = {}
    for source in sorted(sources, key=lambda s: (s.depth, len(s.names[0]), s.names)):
        is_alone = len(source.names) > 1 or isinstance(source.law, RowsLaw | DefinedLaw)
        everyone = [RandomVariable(n, source, place) for place, n in enumerate(source.names)]
        found = list(members[source]) if isinstance(source.law, RowsLaw) else everyone
        groups.setdefault(source if is_alone else source.law_digest, []).extend(found)
    return [part for group in groups.values() for part in _by_stem(group)]


def _by_stem(group: Group) -> list[Group]:
    """Many copies as runs such as V_1, ..., V_n, so that the dots hide no other name."""
    if len(group) <= _MOST_NAMES or group[0].source is group[-1].source:
        return [group]
    runs: dict[str, Group] = {}
    for variable in group:
        runs.setdefault(variable.name.rstrip("0123456789"), []).append(variable)
    return list(runs.values())


def _state(work: Workings, group: Group) -> None:
    source = group[0].source
    law, parents = source.law, source.inputs
    draw = [variable for variable in group if variable.source is source]
    given = Words(" given {}", series(parents)) if parents else Words()
    names = series(group)
    if isinstance(law, TableLaw):
        words = Words("The law of {}{}{} is:", "each of " * (draw != group), names, given)
        work.write(words, _table(law, draw))
    elif isinstance(law, MomentsLaw):
        kind = "Only the first two moments of {}{} are known:"
        kind = kind if law.is_partial else "The law of {}{} is jointly Gaussian, with:"
        vector = column(draw)
        mean = equal(work.E(vector, parents), column(law.mean))
        work.write(Words(kind, names, given), mean, equal(work.var(vector, parents), grid(law.cov)))
    elif isinstance(law, RawMomentsLaw):
        shown = list(enumerate(law.moments, 1))[: tables.MOST_ROWS]
        lines = (equal(work.E(group[0] ** order, parents), moment) for order, moment in shown)
        work.write(Words("Only some moments of {}{} are known:", names, given), *lines)
    elif isinstance(law, RowsLaw):
        kind = "weighted" if law.probabilities else "equally likely"
        verb = "is a function" if len(group) == 1 else "are functions"
        work.write(Words("{} {} of one of {} {} outcomes.", names, verb, f"{law.count:,}", kind))
    elif isinstance(law, IidSumLaw):
        work.write(
            Words("{} {} {}.", names, "is" if len(group) == 1 else "are each", described(law))
        )
    elif isinstance(law, DensityLaw):
        density, region = integrals.density_of(draw)
        where = Words() if region is sp.true else Words(", on the region where {},", region)
        line = equal(Named(work.letter("f", "h"), density), density)
        work.write(Words("The density of {}{}{} is:", names, given, where), line)
    else:
        work.write("Let", equal(Notation(law, tuple(group), parents)))


def _table(law: TableLaw, variables: Group) -> Tabular:
    """The rows as they were listed, in which a value may repeat."""
    places = tables.shown_rows(len(law.rows))
    rows = (None if p is None else (*law.rows[p], law.probabilities[p]) for p in places)
    return Tabular((*variables, "probability"), tuple(rows))
