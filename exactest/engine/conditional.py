"""E[target | observations], by the cheapest route that applies."""

from __future__ import annotations

import heapq
from collections.abc import Mapping, Sequence
from itertools import count

import sympy as sp

from exactest.engine import bayes, gaussian, posterior
from exactest.engine.algebra import Atom, Kind, Monomial, Term, independent_parts, mask_of, times
from exactest.engine.measure import Measure
from exactest.engine.posterior import Conditional, Route
from exactest.engine.ranges import is_sure
from exactest.engine.support import placeholders_for, value_of
from exactest.errors import DivergenceError, NoClosedFormError
from exactest.exact.printing import brief
from exactest.exact.ring import Weight
from exactest.model.built import definition
from exactest.model.variable import is_random, variables_in

Pinned = Mapping[sp.Dummy, sp.Expr]

# Up to this many observed values, a query for each is quicker and surer than a closed form.
_FEW_VALUES = 16


def conditional_mean(measure: Measure, target: sp.Expr, given: Sequence[sp.Expr]) -> Conditional:
    """The conditional expectation, as a formula in one placeholder for each observation."""
    mine = placeholders_for(given)
    pinned = dict(
        zip(
            placeholders_for([*given, *measure.pins])[len(given) :],
            measure.pins.values(),
            strict=True,
        )
    )
    measure, given = measure.free, [*given, *measure.pins]
    if not _is_integrable(measure, target):
        _check_conditionally_integrable(measure, target, given, pinned)
    found = _by_routes(measure, target, given, pinned)
    return found._replace(
        placeholders=mine, formula=value_of(found.formula, pinned) if pinned else found.formula
    )


def _by_routes(
    measure: Measure, target: sp.Expr, given: Sequence[sp.Expr], pinned: Pinned
) -> Conditional:
    algebra, placeholders = measure.engine.algebra, placeholders_for(given)
    held = algebra.mask(*given) | mask_of(measure.indicator)
    groups = _split(measure, averaged(measure, [algebra.term(target)], held), given, placeholders)
    result = Conditional(Route.TOWER, placeholders, sp.S.Zero)
    for known, hidden in groups.items():
        result = result.plus(known, _of_hidden(measure, hidden, given, placeholders, pinned))
    return result


def _is_integrable(measure: Measure, target: sp.Expr) -> bool:
    """Whether the mean exists for all parameters, so that no route can cancel a divergence."""
    engine = measure.engine
    if engine.tails.is_light(engine.algebra.term(target)[1]):
        return True
    before = dict(engine.provisos)
    try:
        measure.mean(target)
        return engine.provisos == before
    except (DivergenceError, NoClosedFormError):
        return False
    finally:
        engine.provisos = before


def _check_conditionally_integrable(
    measure: Measure, target: sp.Expr, given: Sequence[sp.Expr], pinned: Pinned
) -> None:
    """E[1/Z | Z] exists though E[1/Z] does not: only |target| given the observations matters."""
    if is_sure(sp.Ge(target, 0, evaluate=False)):
        return
    try:
        provisos = dict(measure.engine.provisos)
        _by_routes(measure, target**2, given, pinned)
        if measure.engine.provisos == provisos:
            return
        measure.engine.provisos = provisos
    except (DivergenceError, NoClosedFormError):
        pass
    try:
        _by_routes(measure, sp.Abs(target), given, pinned)
    except DivergenceError:
        raise DivergenceError(
            f"The conditional mean of {brief(target)} does not exist, since that of its absolute "
            "value is infinite. Condition on an event that bounds it, or change the law."
        ) from None


def averaged(measure: Measure, terms: Sequence[Term], held: int) -> list[Term]:
    """Some terms averaged over the sources outside `held`, as far as moments can take them."""
    engine = measure.engine
    weights: dict[Monomial, Weight] = {}
    done: dict[Monomial, Weight] = {}
    queue: list[tuple[tuple[int, ...], int, Monomial]] = []
    tickets = count()

    def add(weight: Weight, monomial: Monomial) -> None:
        if monomial not in weights:
            # The latest first, so that terms which meet again are merged before they are opened.
            rank = max((atom.rank for atom, _ in monomial), default=(0, 0, 0))
            heapq.heappush(queue, (tuple(-part for part in rank), next(tickets), monomial))
        weights[monomial] = weights.get(monomial, 0) + weight

    for term in terms:
        add(*term)
    while queue:
        monomial = heapq.heappop(queue)[-1]
        weight = weights.pop(monomial)
        linked: Monomial = ()
        for part in independent_parts(monomial):
            if mask_of(part) & held:
                linked = times(linked, part)
            else:
                weight = weight * engine.value(part)
        step = engine.tower.step(linked, held)
        if step is None:
            done[linked] = done.get(linked, 0) + weight
        elif weight:
            for share, rest in step.terms:
                add(weight * share, rest)
    return [(weight, monomial) for monomial, weight in done.items() if weight]


def _split(
    measure: Measure, terms: list[Term], given: Sequence[sp.Expr], placeholders: Sequence[sp.Dummy]
) -> dict[sp.Expr, list[Term]]:
    """Take out what is known: each function of the observations, and what it multiplies."""
    algebra, rule = measure.engine.algebra, _recognised(given, placeholders)
    names: dict[Atom, sp.Expr | None] = {}

    def named(atom: Atom) -> sp.Expr | None:
        if atom not in names:
            expr = algebra.expr(atom).xreplace(rule)
            names[atom] = None if is_random(expr) else expr
        return names[atom]

    def is_partly_known(atom: Atom) -> bool:
        parts = algebra.parts(atom) if atom.kind >= Kind.DEFINED and named(atom) is None else ()
        return any(named(inner) is not None for _, part in parts for inner, _ in part)

    groups: dict[sp.Expr, list[Term]] = {}
    while terms:
        weight, monomial = terms.pop()
        mixed = next((factor for factor in monomial if is_partly_known(factor[0])), None)
        if mixed is not None:
            step = measure.engine.tower.opening(monomial, *mixed)
            terms.extend((weight * share, rest) for share, rest in step.terms)
            continue
        known = sp.Mul(*(name**k for atom, k in monomial if (name := named(atom)) is not None))
        hidden = tuple(factor for factor in monomial if named(factor[0]) is None)
        groups.setdefault(known, []).append((weight, hidden))
    return groups


def _recognised(
    given: Sequence[sp.Expr], placeholders: Sequence[sp.Dummy]
) -> dict[sp.Expr, sp.Expr]:
    """Expressions that the observations plainly determine, in terms of the placeholders."""
    rule: dict[sp.Expr, sp.Expr] = {}
    for observed, value in zip(given, placeholders, strict=True):
        while observed is not None and is_random(observed):
            rule.setdefault(observed, value)
            shift, scaled = observed.as_independent(*variables_in(observed), as_Add=True)
            scale, core = scaled.as_coeff_Mul()
            value = (value - shift) / scale
            observed = definition(observed) if core == observed else core
    return rule


def _of_hidden(
    measure: Measure,
    terms: list[Term],
    given: Sequence[sp.Expr],
    placeholders: Sequence[sp.Dummy],
    pinned: Pinned,
) -> Conditional:
    engine = measure.engine
    places, mask = _related(measure, mask_of(f for _, part in terms for f in part), given)
    observed = [given[place] for place in places]
    slots = tuple(placeholders[place] for place in places)
    if not observed:
        return Conditional(Route.TOWER, slots, measure.mean(engine.algebra.total(terms)))
    evidence = measure.evidence_on(mask)
    if engine.tails.is_listable(mask):
        return posterior.by_table(measure, terms, observed, slots, evidence)
    if not evidence and (found := gaussian.conditional(measure, terms, observed, slots)):
        return found
    values = posterior.value_count(measure, observed)
    if values is None or values > _FEW_VALUES:
        try:
            return bayes.conditional(measure, terms, observed, slots, evidence, pinned)
        except NoClosedFormError:
            if values is None:
                raise
    return posterior.by_table(measure, terms, observed, slots, evidence)


def _related(measure: Measure, mask: int, given: Sequence[sp.Expr]) -> tuple[list[int], int]:
    """The observations that are not independent of some sources, and all the sources involved."""
    masks = [measure.engine.algebra.mask(observed) for observed in given]
    while True:
        places = [place for place, other in enumerate(masks) if other & mask]
        wider = mask | mask_of(measure.evidence_on(mask))
        for place in places:
            wider |= masks[place]
        if wider == mask:
            return places, mask
        mask = wider
