"""A linear estimate one observation at a time: each adds its innovation, times a gain."""

from __future__ import annotations

from typing import Any

import sympy as sp

from exactest.explain.formula import Formula, Named, formula, product, scaled, total, weighted
from exactest.explain.matrices import picked
from exactest.explain.steps import Words, equal
from exactest.hilbert.solution import combination
from exactest.hilbert.worked.equations import by_formula
from exactest.hilbert.worked.problem import Problem, shown_places


class Innovations:
    """The record of Gram-Schmidt on a problem's terms, and the steps that tell it."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.work = problem, problem.work
        record = problem.record
        self.increments = [record.increment(place) for place in range(len(problem.terms))]
        rows = [direction.combination for direction in record.projection.directions]
        self._weights = picked(rows, range(len(rows)), record.kept)
        self.names = self._names()
        self.size = "variance" if problem.is_centred else "squared length"
        self.gain_letter = self.work.letter("K", "G")

    def _names(self) -> list[Formula]:
        terms, pairs = self.problem.terms, enumerate(self.increments)
        if all(term.is_Symbol for term in terms):
            return [Named(terms[k].name, step.innovation, "tilde") for k, step in pairs]
        letter = self.work.letter("U", "W", "V")
        return [Named(f"{letter}_{k + 1}", step.innovation) for k, step in pairs]

    def _overlaps(self, row: list[sp.Expr], count: int) -> list[sp.Expr]:
        """The inner products of something with the first innovations, from those with the terms."""
        return [self.work.value(combination(weights, row)) for weights in self._weights[:count]]

    def state_innovation(self, k: int) -> list[sp.Expr]:
        """Write a term's prediction, innovation and variance. Return the prediction's weights."""
        problem, work = self.problem, self.work
        term, name, earlier = problem.terms[k], self.names[k], self.names[:k]
        squares = [step.variance for step in self.increments[:k]]
        overlaps = self._overlaps(problem.gram[k], k)
        shares = [work.value(a / b) for a, b in zip(overlaps, squares, strict=True)]
        start = [work.E(term)] * problem.is_centred
        general = total(start + [problem.inner(term, u) / problem.inner(u, u) * u for u in earlier])
        filled = weighted([problem.means[k], *shares], [1, *earlier])
        prediction = problem.best([term], problem.terms[:k])
        if k:
            work.write(
                Words("Predict {} from the earlier innovations:", term),
                equal(prediction, general, filled),
            )
        if k or problem.is_centred:
            line = equal(name, formula(term) - prediction, self.increments[k].innovation)
            work.write(
                "The innovation is what the prediction misses:"
                if k
                else "The first innovation is the centred term:",
                line,
            )
        else:
            work.write("The first term is kept as it is:", equal(name, term))
        removed = [
            product([formula(c) ** 2, s]) for c, s in zip(shares, squares, strict=True) if c != 0
        ]
        left = (
            formula(problem.gram[k][k]) - total(removed) if removed else problem.inner(term, term)
        )
        words = (
            f"By Pythagoras, the predicted parts come off the term's {self.size}:"
            if removed
            else f"Its {self.size} is that of the term:"
        )
        work.write(words, equal(problem.inner(name, name), left, self.increments[k].variance))
        return shares

    def state_gain(self, k: int, place: int, shares: list[sp.Expr]) -> None:
        """Write what one innovation adds to the estimate of one target."""
        problem, step = self.problem, self.increments[k]
        target, name = problem.targets[place], self.names[k]
        overlaps = self._overlaps(problem.cross[place], k)
        taken = [product(pair) for pair in zip(shares, overlaps, strict=True) if pair[0] != 0]
        top = formula(problem.cross[place][k])
        top = top - total(taken) if taken else top
        general = problem.inner(target, name) / problem.inner(name, name)
        gain = self.gain(k, place)
        self.work.write(
            "The gain is the coefficient of the target on the innovation:",
            equal(gain, general, top / step.variance, gain.meaning),
        )

    def gain(self, k: int, place: int) -> Named:
        """The gain of one innovation for one target."""
        prefix = f"{place + 1}_" * (len(self.problem.targets) > 1)
        return Named(f"{self.gain_letter}_{prefix}{k + 1}", self.increments[k].gains[place])

    def error_after(self, count: int, place: int) -> Any:
        """The error that is left after some innovations."""
        target = self.problem.targets[place]
        drops = (step.gains[place] ** 2 * step.variance for step in self.increments[:count])
        return self.work.value(self.problem.inner_value(target, target, False) - sp.Add(*drops))

    def state_error(self, k: int, place: int) -> None:
        """Write the error after one more innovation."""
        problem, step = self.problem, self.increments[k]
        drop = formula(step.gains[place]) ** 2 * step.variance
        error = problem.squared_error([problem.targets[place]], problem.terms[: k + 1])
        line = equal(
            error, formula(self.error_after(k, place)) - drop, self.error_after(k + 1, place)
        )
        self.work.write(
            f"The error falls by the squared gain times the innovation's {self.size}:", line
        )


def by_innovations(problem: Problem) -> None:
    """Orthogonalise the terms, and add the projections on them."""
    if not problem.terms:
        return by_formula(problem)
    work, steps = problem.work, Innovations(problem)
    work.section("Method")
    work.write(
        "The innovation of a term is the part that the earlier ones do not predict. Innovations "
        "are orthogonal, so the projections on them add."
    )
    problem.state_redundant()
    problem.state_moments()
    if problem.errors is not None:
        for place in problem.shown_targets:
            problem.inner_value(problem.targets[place], problem.targets[place])
    for k in shown_places(len(problem.terms)):
        work.section(f"Step {k + 1}")
        shares = steps.state_innovation(k)
        for place in problem.shown_targets:
            steps.state_gain(k, place, shares)
        for place in problem.shown_targets if problem.errors is not None else ():
            steps.state_error(k, place)
    _state_result(problem, steps)
    return None


def _state_result(problem: Problem, steps: Innovations) -> None:
    work, count = problem.work, len(problem.terms)
    work.section("Result")
    for place in problem.shown_targets:
        target, gains = problem.targets[place], [steps.gain(k, place) for k in range(count)]
        general = total(
            [work.E(target)] * problem.is_centred
            + [g * u for g, u in zip(gains, steps.names, strict=True)]
        )
        parts = [
            scaled(g.meaning, s.innovation)
            for g, s in zip(gains, steps.increments, strict=True)
            if g.meaning != 0
        ]
        filled = total([problem.target_means[place]] * (problem.target_means[place] != 0) + parts)
        line = equal(problem.best([target]), general, filled, problem.expanded(place))
        work.write("Adding the projections on the innovations:", line)
    if problem.errors is None:
        return problem.state_missing_error()
    work.section("Error")
    for place in problem.shown_targets:
        line = equal(problem.squared_error([problem.targets[place]]), problem.errors[place][place])
        work.write("The error is what the last step left:", line)
    return problem.state_total_error()
