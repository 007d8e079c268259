"""Copies of one law that matter only through their sum, taken as one variable."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable

import sympy as sp

from exactest.engine.frontier import Branch
from exactest.model.law import JointLaw, Law
from exactest.model.variable import RandomVariable

# Where a variable is a term of a sum: the sum, the term's coefficient, and its power.
Place = tuple[sp.Expr, sp.Expr, int]


def pooled(branch: Branch) -> Branch:
    """The branch with the first of each such group standing for the sum, or the sum of squares.

    Twenty exponentials become one gamma variable, and so one integral where there were twenty.
    """
    parameters = (parameter for law in branch.laws.values() for parameter in law.parameters)
    groups: dict[Hashable, list[RandomVariable]] = defaultdict(list)
    places = _places([*branch.exprs, *parameters])
    for variable, found in places.items():
        if found:
            groups[variable.source.law_digest, frozenset(found)].append(variable)
    laws = dict(branch.laws)
    rule: dict[sp.Expr, sp.Expr] = {}
    for first, *others in (group for group in groups.values() if len(group) > 1):
        power, *mixed = {power for _, _, power in places[first] or ()}
        law = None if mixed else _of_sum(laws[first.source], power, 1 + len(others))
        if law is not None:
            laws[first.source] = law
            rule |= {first**power: first, **dict.fromkeys(others, sp.S.Zero)}
    if not rule:
        return branch
    exprs = tuple(expr.xreplace(rule) for expr in branch.exprs)
    return Branch(branch.weight, exprs, {s: law.replaced(rule) for s, law in laws.items()})


def _of_sum(law: JointLaw, power: int, count: int) -> Law | None:
    if not isinstance(law, Law):
        return None
    return (law.sum_of if power == 1 else law.sum_of_squares)(sp.Integer(count))


def _places(exprs: Iterable[sp.Basic]) -> dict[RandomVariable, list[Place] | None]:
    """For each variable, the sums that it is a term of; None if it also stands elsewhere."""
    places: dict[RandomVariable, list[Place] | None] = {}
    pending, seen = list(exprs), set()
    while pending:
        node = pending.pop()
        if isinstance(node, RandomVariable):
            places[node] = None
        elif node not in seen:
            seen.add(node)
            for part in node.args:
                scale, term = part.as_coeff_Mul() if node.is_Add else (None, part)
                base, power = (term.base, 2) if term.is_Pow and term.exp == 2 else (term, 1)
                if scale is None or not isinstance(base, RandomVariable):
                    pending.append(part)
                elif (found := places.setdefault(base, [])) is not None:
                    found.append((node, scale, power))
    return places
