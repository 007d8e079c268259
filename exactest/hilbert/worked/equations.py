"""Two ways to a linear estimate, one target at a time: the formula, and the normal equations."""

from __future__ import annotations

from collections.abc import Sequence

from exactest.explain.formula import Formula, Named, formula, product, total, weighted
from exactest.explain.steps import Equation, Words, equal, series
from exactest.hilbert.worked.problem import PYTHAGORAS, Problem, shown_places


def by_formula(problem: Problem) -> None:
    """The formula for one observation, or for none."""
    work = problem.work
    work.section("Formula")
    problem.state_redundant()
    for place in problem.shown_targets:
        work.write(
            _formula_words(problem),
            equal(problem.best([problem.targets[place]]), _general(problem, place)),
        )
    problem.state_moments()
    work.section("Result")
    for place in problem.shown_targets:
        sides = [_substituted(problem, place)] if problem.terms else []
        work.write("Substituting the moments:", _result(problem, place, *sides))
    _state_errors(problem, None)


def _formula_words(problem: Problem) -> Words:
    if not problem.terms:
        return Words(
            "With nothing to go on, the best estimate is {}:",
            "the mean" if problem.is_centred else "zero",
        )
    if problem.is_centred:
        return Words(
            "The best line in {} passes through the means, with slope covariance over variance:",
            *problem.terms,
        )
    return Words(
        "The projection on {} is the multiple of it that leaves an orthogonal residual:",
        *problem.terms,
    )


def _general(problem: Problem, place: int) -> Formula:
    work, target = problem.work, problem.targets[place]
    if not problem.terms:
        return problem.best([target], [])
    (term,) = problem.terms
    slope = problem.inner(target, term) / problem.inner(term, term)
    return (
        work.E(target) + slope * (formula(term) - work.E(term))
        if problem.is_centred
        else slope * term
    )


def _substituted(problem: Problem, place: int) -> Formula:
    slope, (term,) = formula(problem.cross[place][0]) / problem.gram[0][0], problem.terms
    if not problem.is_centred:
        return slope * term
    return formula(problem.target_means[place]) + slope * (formula(term) - problem.means[0])


def _result(problem: Problem, place: int, *sides: Formula) -> Equation:
    best = problem.best([problem.targets[place]])
    return equal(best, *sides, problem.centred(place), problem.expanded(place))


def by_normal_equations(problem: Problem) -> None:
    """Orthogonality gives one equation for each term."""
    if not problem.terms:
        return by_formula(problem)
    work = problem.work
    work.section("Normal equations")
    problem.state_redundant()
    constant, letter = work.letter("a", "c", "alpha"), work.letter("b", "c", "beta")
    unknowns = {}
    for place in problem.shown_targets:
        prefix = f"{place + 1}_" * (len(problem.targets) > 1)
        slopes = [Named(f"{letter}_{prefix}{k}", b) for k, b in enumerate(problem.slopes[place], 1)]
        intercept = Named(f"{constant}_{prefix}".rstrip("_"), problem.record.intercepts[place])
        unknowns[place] = slopes
        _state_orthogonality(problem, place, intercept, slopes)
    problem.state_moments()
    work.section("Result")
    for place, slopes in unknowns.items():
        _solve(problem, place, slopes)
    return _state_errors(problem, unknowns)


def _state_orthogonality(
    problem: Problem, place: int, intercept: Named, slopes: Sequence[Named]
) -> None:
    work, target, terms = problem.work, problem.targets[place], problem.terms
    shape = total(
        [intercept] * problem.is_centred
        + [b if t == 1 else b * t for b, t in zip(slopes, terms, strict=True)]
    )
    best, rows = problem.best([target]), [terms[row] for row in shown_places(len(terms))]
    work.write("The estimate is a combination of the terms:", equal(best, shape))
    residual = formula(target) - best
    lines = [equal(work.E(residual), 0)] * problem.is_centred
    lines += [equal(work.E(residual if term == 1 else residual * term), 0) for term in rows]
    spanning = series([formula(1)] * problem.is_centred + terms)
    work.write(Words("It is the best one when its residual is orthogonal to {}:", spanning), *lines)
    equations = [
        equal(
            total(b * problem.inner(row, t) for b, t in zip(slopes, terms, strict=True)),
            problem.inner(target, row),
        )
        for row in rows
    ]
    if not problem.is_centred:
        return work.write("By linearity, these are the normal equations:", *equations)
    means = total(b * work.E(term) for b, term in zip(slopes, terms, strict=True))
    words = Words(
        "The first fixes {}, and with that the rest become equations in covariances:", intercept
    )
    return work.write(words, equal(intercept, work.E(target) - means), *equations)


def _solve(problem: Problem, place: int, slopes: Sequence[Named]) -> None:
    work, rows = problem.work, shown_places(len(slopes))
    lines = (equal(weighted(problem.gram[row], slopes), problem.cross[place][row]) for row in rows)
    work.write("With the moments substituted, the equations read:", *lines)
    work.write("Their solution is:", *(equal(slopes[row], slopes[row].meaning) for row in rows))
    work.write("So the estimate is:", _result(problem, place))


def _state_errors(problem: Problem, unknowns: dict[int, list[Named]] | None) -> None:
    if problem.errors is None:
        return problem.state_missing_error()
    problem.work.section("Error")
    for place in problem.shown_targets:
        target = problem.targets[place]
        general, filled = (
            problem.inner(target, target),
            formula(problem.inner_value(target, target)),
        )
        if unknowns is not None:
            pairs = zip(unknowns[place], problem.terms, strict=True)
            general -= total(b * problem.inner(target, term) for b, term in pairs)
            filled -= total(
                map(product, zip(problem.slopes[place], problem.cross[place], strict=True))
            )
        elif problem.terms:
            (term,) = problem.terms
            general -= problem.inner(target, term) ** 2 / problem.inner(term, term)
            filled -= formula(problem.cross[place][0]) ** 2 / problem.gram[0][0]
        line = equal(problem.squared_error([target]), general, filled, problem.errors[place][place])
        problem.work.write(PYTHAGORAS, line)
    return problem.state_total_error()
