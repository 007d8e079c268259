"""The opening of a derivation: the model, as far as the question depends on it."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from exactest.explain import integrals, tables
from exactest.explain.laws import Notation, described
from exactest.explain.matrices import column, grid
from exactest.explain.steps import Tabular, Words, equal, series
from exactest.explain.styles import ends
from exactest.explain.workings import Workings
from exactest.model.built import DefinedLaw, IidSumLaw
from exactest.model.density import DensityLaw
from exactest.model.finite import TableLaw
from exactest.model.moments import MomentsLaw, RawMomentsLaw
from exactest.model.rows import RowsLaw
from exactest.model.variable import RandomVariable, Source, ancestors, variables_in

_MOST_LAWS = 12

Group = list[RandomVariable]


def state_model(work: Workings, exprs: Sequence[sp.Basic]) -> None:
    """Write the law of every variable behind some expressions, parents first."""
    work.reserve(exprs)
    work.section("Model")
    written = variables_in(*exprs, work.event)
    sources = ancestors(dict.fromkeys(variable.source for variable in written))
    groups = _groups(sources, [*written, *(v for source in sources for v in source.inputs)])
    plain = work
    while plain.event is not sp.true:
        plain = plain.free
    drawn = [source for source in sources if not isinstance(source.law, DefinedLaw)]
    for place in ends(len(groups), _MOST_LAWS) if len(groups) > _MOST_LAWS else range(len(groups)):
        if place is None:
            work.write(
                f"The model goes on for {len(groups) - 4:,} more lines, and ends as follows."
            )
        else:
            _state(plain, groups[place])
    if sum(not source.parents for source in drawn) > 1 or len(drawn) > 2:
        rest = " given the variables in their laws" if any(s.parents for s in drawn) else ""
        work.write(f"Separate draws are independent{rest}.")
    if work.event is not sp.true:
        work.write(Words("Everything is conditioned on the event {}.", work.event))


def _groups(sources: Sequence[Source], variables: Sequence[RandomVariable]) -> list[Group]:
    """The variables of each joint law, and the copies of each other law. Definitions go last."""
    members: dict[Source, dict[RandomVariable, None]] = {source: {} for source in sources}
    for variable in variables:
        members[variable.source][variable] = None
    groups: dict[object, Group] = {}
    for source in sorted(sources, key=lambda s: (s.depth, len(s.names[0]), s.names)):
        is_alone = len(source.names) > 1 or isinstance(source.law, RowsLaw | DefinedLaw)
        everyone = [RandomVariable(n, source, place) for place, n in enumerate(source.names)]
        found = list(members[source]) if isinstance(source.law, RowsLaw) else everyone
        groups.setdefault(source if is_alone else source.law_digest, []).extend(found)
    return list(groups.values())


def _state(work: Workings, group: Group) -> None:
    source = group[0].source
    law, parents = source.law, source.inputs
    draw = [variable for variable in group if variable.source is source]
    given = Words(" given {}", series(parents)) if parents else Words()
    names = series(group)
    if isinstance(law, DefinedLaw):
        work.write("By definition,", equal(group[0], law.expression))
    elif isinstance(law, TableLaw):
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
        words = Words(
            "The density of {}{} is as follows, where {}, and 0 elsewhere:", names, given, region
        )
        work.write(
            words if region is not sp.true else Words("The density of {}{} is:", names, given),
            equal(density),
        )
    else:
        work.write("Let", equal(Notation(law, tuple(group), parents)))


def _table(law: TableLaw, variables: Group) -> Tabular:
    """The rows as they were listed, in which a value may repeat."""
    places = ends(len(law.rows), tables.MOST_ROWS)
    rows = (None if p is None else (*law.rows[p], law.probabilities[p]) for p in places)
    return Tabular((*variables, "probability"), tuple(rows))
