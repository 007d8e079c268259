"""Kalman steps: each prediction and update, from the record that it kept."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import sympy as sp

from exactest.explain.formula import Applied, Formula, Named, weighted
from exactest.explain.linear import combined, linear_form
from exactest.explain.matrices import Transposed, column, grid, over, picked, trace
from exactest.explain.moments import Projected
from exactest.explain.steps import Words, equal, series
from exactest.explain.workings import Workings
from exactest.hilbert.context import Context
from exactest.hilbert.arguments import Operand
from exactest.hilbert.filtering import Prediction, Step, Transition, Update
from exactest.hilbert.linear import LinearEstimate
from exactest.hilbert.solution import NormalEquations, Solution, combination
from exactest.hilbert.worked.equations import by_formula
from exactest.hilbert.worked.innovations import by_innovations
from exactest.hilbert.worked.matrix import by_matrices
from exactest.hilbert.worked.problem import Problem, shown_places

# A longer run starts from the estimate before its last steps, which repeat the earlier ones.
_MOST_STEPS = 6
_LAST_STEPS = 2


class State(NamedTuple):
    """An estimate along the way."""

    work: Workings
    targets: Sequence[sp.Expr]
    solution: Solution

    @property
    def best(self) -> Formula:
        """L[targets | the observations so far]."""
        return Projected((column(self.targets),), self.solution.terms, self.work.event)

    @property
    def error(self) -> Formula:
        """The covariance of its residual."""
        return self.work.var(column(self.targets) - self.best)

    @property
    def expanded(self) -> Formula:
        """The estimate in the observations."""
        solution = self.solution
        rows = zip(solution.slopes, solution.intercepts, strict=True)
        return column(weighted([*row, constant], [*solution.terms, 1]) for row, constant in rows)


def by_steps(work: Workings, estimate: LinearEstimate, last: Step) -> None:
    """The steps that led to an estimate, the earliest first."""
    *later, first = islice(last.history(), _MOST_STEPS + 1)
    steps = [step for step in later if isinstance(step, Step)]
    if isinstance(first, NormalEquations):
        _start(work, estimate.context, first)
    else:
        steps = steps[:_LAST_STEPS]
        state = State(work, steps[-1].transition.targets, steps[-1].previous)
        work.section("Start")
        lines = equal(state.best, state.expanded), equal(state.error, grid(state.solution.errors))
        work.write(
            "Earlier steps, of the same kind as those below, gave this estimate and error:", *lines
        )
    letters = work.letter("K", "G"), work.letter("S", "R")
    for step in steps[::-1]:
        if isinstance(step, Update):
            _update(work, step, *letters)
        elif isinstance(step, Prediction):
            work.section("Predict")
            _predict(work, step)
    _state_result(State(work, estimate.target.entries, last), estimate.mse)


def _start(work: Workings, context: Context, record: NormalEquations) -> None:
    target = Operand(record.targets, (len(record.targets), 1))
    estimate = LinearEstimate(context, target, record.terms)
    vars(estimate)["normal_equations"] = record
    problem = Problem(work, estimate)
    work.sheet.prefix = "First estimate"
    (
        by_matrices
        if len(record.targets) > 1
        else by_formula
        if len(record.kept) < 2
        else by_innovations
    )(problem)
    work.sheet.prefix = ""


def _noise(work: Workings, transition: Transition) -> Formula:
    """Write new variables as a function of the targets plus noise, and find the noise's size."""
    rows = list(zip(transition.new, transition.matrix, transition.shift, strict=True))
    known = [combination(row, transition.targets) + shift for _, row, shift in rows]
    forms = [
        linear_form(new - part, opens=lambda each: each not in transition.targets)
        for (new, _, _), part in zip(rows, known, strict=True)
    ]
    noises = [combination(list(form.values()), list(form)) for form in forms]
    if any(len(form) > 4 for form in forms):
        # The targets are unnamed sums, which cancel only once they are opened.
        forms = [linear_form(noise) for noise in noises]
        noises = [combination(list(form.values()), list(form)) for form in forms]
    noise = column(map(combined, forms))
    split = _moved(transition, column(transition.targets)) + noise
    words = Words(
        "Split {} into a function of {} and a noise, which has mean 0 and is uncorrelated with all that came before:",
        series(transition.new),
        series(transition.targets),
    )
    work.write(words, equal(column(transition.new), split))
    shown = [noises[place] for place in shown_places(len(noises))]
    for place, left in enumerate(shown):
        for right in shown[: place + 1]:
            work.covariance(right, left)
    return work.var(noise)


def _moved(transition: Transition, vector: Formula) -> Formula:
    is_identity = transition.matrix == sp.eye(len(transition.matrix)).tolist()
    moved = vector if is_identity else grid(transition.matrix) * vector
    return moved + column(transition.shift) if any(transition.shift) else moved


def _sandwiched(transition: Transition, inner: Formula) -> Formula:
    outer = grid(transition.matrix)
    if len(transition.matrix) == len(transition.targets) == 1:
        return inner if transition.matrix == [[1]] else outer**2 * inner
    return outer * inner * Transposed(outer)


def _predict(work: Workings, step: Prediction, spread: Formula | None = None) -> State:
    transition = step.transition
    before, after = (
        State(work, transition.targets, step.previous),
        State(work, transition.new, step),
    )
    noise = _noise(work, transition)
    line = equal(after.best, _moved(transition, before.best), after.expanded)
    work.write("The noise is estimated by 0, so the estimate follows the same function:", line)
    general = _sandwiched(transition, before.error) + noise
    filled = _sandwiched(transition, grid(step.previous.errors)) + grid(transition.noise)
    if spread is None:
        work.write(
            "The old error is carried along, and the noise adds to it:",
            equal(after.error, general, filled, grid(step.errors)),
        )
    else:
        words = Words(
            "The innovation is what this prediction misses. Its variance {} is the old error carried along, plus the noise:",
            spread,
        )
        work.write(words, equal(spread, general, filled, grid(step.errors)))
    return after


def _update(work: Workings, step: Update, gain_letter: str, spread_letter: str) -> None:
    transition, kept = step.transition, step.projection.kept
    before, after = (State(work, transition.targets, each) for each in (step.previous, step))
    work.section("Update")
    forecast = State(work, transition.new, step.forecast)
    _predict(work, step.forecast, Named(spread_letter, forecast.error))
    if len(kept) < len(transition.new):
        dropped = [transition.new[place] for place in step.projection.redundant]
        work.write(
            Words(
                "Nothing new is learnt from {}, which the other observations fix.", series(dropped)
            )
        )
    if not kept:
        return
    readings = forecast._replace(targets=[transition.new[place] for place in kept])
    innovation, everyone = column(readings.targets) - readings.best, range(len(transition.targets))
    spread = grid(picked(step.forecast.errors, kept, kept))
    gain = Named(gain_letter, grid(picked(step.gains, everyone, kept)))
    reading = grid(picked(transition.matrix, kept, everyone))
    reading = Transposed(reading) if len(kept) * len(everyone) > 1 else reading
    general = over(
        work.cov(column(transition.targets), innovation), work.var(innovation), len(kept)
    )
    filled = over(grid(step.previous.errors) * reading, spread, len(kept))
    work.write(
        "The gain is the coefficient of the target on the innovation:",
        equal(gain, general, filled, gain.meaning),
    )
    work.write(
        "The estimate moves by the gain times the innovation:",
        equal(after.best, before.best + gain * innovation, after.expanded),
    )
    is_scalar = len(kept) == len(everyone) == 1
    drop = (
        gain.meaning**2 * spread if is_scalar else gain.meaning * spread * Transposed(gain.meaning)
    )
    line = equal(after.error, grid(step.previous.errors) - drop, grid(step.errors))
    work.write("The error falls by the variance of that move:", line)


def _state_result(state: State, mse: sp.Expr) -> None:
    work = state.work
    work.section("Result")
    work.write("The estimate and its mean squared error are:", equal(state.best, state.expanded))
    residual = column(state.targets) - state.best
    if len(state.targets) == 1:
        line = equal(work.E(residual**2), mse)
    else:
        line = equal(
            work.dot(residual, residual), Applied("tr", trace, grid(state.solution.errors)), mse
        )
    work.write("The estimate and its mean squared error are:", line)
