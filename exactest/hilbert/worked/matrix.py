"""A linear estimate in matrix form."""

from __future__ import annotations

from exactest.explain.formula import Applied, Formula, Named
from exactest.explain.matrices import Inverse, Transposed, column, grid, trace
from exactest.explain.steps import Words, equal
from exactest.hilbert.worked.equations import by_formula
from exactest.hilbert.worked.problem import Problem, shown_places


def by_matrices(problem: Problem) -> None:
    """The mean, plus cross-covariance times inverse covariance times the centred observations."""
    if not problem.terms:
        return by_formula(problem)
    work = problem.work
    work.section("Formula")
    problem.state_redundant()
    x = Named(work.letter("x", "theta", "s"), column(problem.targets))
    y = Named(work.letter("y", "z", "r"), column(problem.terms))
    work.write(
        "Collect the targets and the terms in columns:", equal(x, x.meaning), equal(y, y.meaning)
    )
    letter = work.letter("Sigma", "C") if problem.is_centred else work.letter("R", "G")
    gram = Named(f"{letter}_{y.name}", _second_moment(problem, y, y))
    cross = Named(f"{letter}_{x.name}_{y.name}", _second_moment(problem, x, y))
    gain, best = cross * Inverse(gram), problem.best(problem.targets)
    general = work.E(x) + gain * (y - work.E(y)) if problem.is_centred else gain * y
    words = Words(
        "With {} for {} and {} for {}, the normal equations give:",
        gram,
        gram.meaning,
        cross,
        cross.meaning,
    )
    work.write(words, equal(best, general))
    problem.state_moments()
    means = [
        equal(work.E(x), column(problem.target_means)),
        equal(work.E(y), column(problem.means)),
    ]
    matrices = equal(gram, grid(problem.gram)), equal(cross, grid(problem.cross))
    work.write("As matrices:", *means * problem.is_centred, *matrices)
    _state_result(problem, gain, best)
    return _state_error(
        problem,
        Named(f"{letter}_{x.name}", _second_moment(problem, x, x)),
        gain * Transposed(cross),
    )


def _second_moment(problem: Problem, left: Named, right: Named) -> Formula:
    work = problem.work
    return work.cov(left, right) if problem.is_centred else work.E(left * Transposed(right))


def _state_result(problem: Problem, gain: Formula, best: Formula) -> None:
    work, places = problem.work, range(len(problem.targets))
    work.section("Result")
    filled = grid(problem.cross) * Inverse(grid(problem.gram))
    work.write("The matrix of coefficients is:", equal(gain, filled, grid(problem.slopes)))
    forms = (column(map(form, places)) for form in (problem.centred, problem.expanded))
    work.write("So the estimate is:", equal(best, *forms))


def _state_error(problem: Problem, spread: Named, explained: Formula) -> None:
    if problem.errors is None:
        return problem.state_missing_error()
    work, targets = problem.work, problem.targets
    work.section("Error")
    shown = [targets[place] for place in shown_places(len(targets))]
    own = [[problem.inner_value(a, b, a in shown and b in shown) for b in targets] for a in targets]
    filled = grid(own) - grid(problem.slopes) * Transposed(grid(problem.cross))
    errors = grid(problem.errors)
    if len(targets) == 1:
        line = equal(problem.squared_error(targets), spread - explained, filled, errors)
        return work.write(Words("With {} for {}, by Pythagoras:", spread, spread.meaning), line)
    words = Words(
        "With {} for {}, the residual's matrix of second moments is:", spread, spread.meaning
    )
    work.write(words, equal(spread - explained, filled, errors))
    line = equal(problem.squared_error(targets), Applied("tr", trace, errors), problem.estimate.mse)
    return work.write("The mean squared error is its trace:", line)
