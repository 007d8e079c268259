"""Kalman steps: each prediction and update, from the record that it kept."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import sympy as sp

from exactest.explain.formula import Applied, Formula, Named, scaled, weighted
from exactest.explain.laws import is_read_off
from exactest.explain.linear import linear_form
from exactest.explain.matrices import Transposed, column, grid, over, picked, trace
from exactest.explain.moments import Projected
from exactest.explain.steps import Words, equal, series
from exactest.explain.workings import Workings
from exactest.hilbert.arguments import Operand
from exactest.hilbert.filtering import Step, Transition, Update
from exactest.hilbert.linear import LinearEstimate
from exactest.hilbert.solution import NormalEquations, Solution, combination
from exactest.hilbert.worked.equations import by_formula
from exactest.hilbert.worked.matrix import by_matrices
from exactest.hilbert.worked.problem import Problem, shown_places
from exactest.model.variable import is_random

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
        if not self.solution.terms:
            return self.work.E(column(self.targets))
        return Projected((column(self.targets),), self.solution.terms, self.work.event)

    @property
    def error(self) -> Formula:
        """The covariance of its residual."""
        targets = column(self.targets)
        return self.work.var(targets - self.best if self.solution.terms else targets)

    @property
    def expanded(self) -> Formula:
        """The estimate in the observations."""
        solution = self.solution
        rows = zip(solution.slopes, solution.intercepts, strict=True)
        return column(weighted([*row, constant], [*solution.terms, 1]) for row, constant in rows)


def _told(estimate: Any) -> list[Step]:
    """The steps that are written out, the earliest first."""
    recent = islice(estimate.solution.history(), _MOST_STEPS + 1)
    steps = [step for step in recent if isinstance(step, Step)]
    return (steps if len(steps) <= _MOST_STEPS else steps[:_LAST_STEPS])[::-1]


def states(estimate: Any) -> list[sp.Expr]:
    """The targets along the way."""
    earlier = (target for step in _told(estimate) for target in step.transition.targets)
    return [*earlier, *estimate.target.entries]


def by_steps(work: Workings, estimate: LinearEstimate) -> None:
    """The steps that led to an estimate."""
    steps = _told(estimate)
    start = State(work, steps[0].transition.targets, steps[0].previous)
    if isinstance(start.solution, NormalEquations) and start.solution.terms:
        _derive_start(work, start.solution)
    else:
        _state_start(start)
    letters = work.letter("I", "U", "nu"), work.letter("K", "G")
    for step in steps:
        if isinstance(step, Update):
            _update(work, step, *letters)
        else:
            _predict(work, step)
    _state_result(State(work, estimate.target.entries, estimate.solution), estimate.mse)


def _state_start(start: State) -> None:
    work = start.work
    work.section("Start")
    words = "Earlier steps, like those below, gave this estimate and its error:"
    if not start.solution.terms:
        words = "Before any observation, the estimate is the mean, and its error is the variance:"
        _derive_moments(work, start.targets, with_means=True)
    lines = equal(start.best, start.expanded), equal(start.error, grid(start.solution.errors))
    work.write(words, *lines)


def _derive_moments(work: Workings, exprs: Sequence[sp.Expr], with_means: bool = False) -> None:
    """Derive the variances and covariances that the model does not state outright."""
    shown = [exprs[place] for place in shown_places(len(exprs)) if is_random(exprs[place])]
    for place, left in enumerate(shown):
        work.mean(left, with_means and not is_read_off(left))
        for right in shown[: place + 1]:
            work.covariance(right, left, not (is_read_off(left) and is_read_off(right)))


def _derive_start(work: Workings, record: NormalEquations) -> None:
    target = Operand(record.targets, (len(record.targets), 1))
    estimate = LinearEstimate(record.context, target, record.terms)
    vars(estimate)["normal_equations"] = record
    method = by_formula if len(record.targets) == 1 and len(record.kept) < 2 else by_matrices
    work.sheet.prefix = "First estimate"
    method(Problem(work, estimate))
    work.sheet.prefix = ""


def _noise(work: Workings, transition: Transition) -> Formula:
    """Write new variables as a function of the targets plus a noise, and return its variance."""
    rows = zip(transition.new, transition.matrix, transition.shift, strict=True)
    forms = [linear_form(new - combination(row, transition.targets) - b) for new, row, b in rows]
    noises = [combination(list(form.values()), list(form)) for form in forms]
    split = _moved(transition, column(transition.targets)) + column(noises)
    words = "The last term is noise: it has mean 0, and is uncorrelated with all that came before."
    work.write(words, equal(column(transition.new), split))
    _derive_moments(work, noises)
    return work.var(column(noises))


def _moved(transition: Transition, vector: Formula) -> Formula:
    is_identity = transition.matrix == sp.eye(len(transition.matrix)).tolist()
    moved = vector if is_identity else grid(transition.matrix) * vector
    return moved + column(transition.shift) if any(transition.shift) else moved


def _sandwiched(transition: Transition, inner: Formula) -> Formula:
    outer = grid(transition.matrix)
    if len(transition.matrix) == len(transition.targets) == 1:
        return inner if transition.matrix == [[1]] else outer**2 * inner
    return outer * inner * Transposed(outer)


def _carried(work: Workings, step: Step) -> tuple[State, list[Formula]]:
    """Write the estimate of new variables. Return it, and the sides that lead to its error."""
    transition = step.transition
    before = State(work, transition.targets, step.previous)
    after, noise = State(work, transition.new, step), _noise(work, transition)
    line = equal(after.best, _moved(transition, before.best), after.expanded)
    work.write("The best estimate of the noise is 0, so the prediction is:", line)
    general = _sandwiched(transition, before.error) + noise
    filled = _sandwiched(transition, grid(step.previous.errors)) + grid(transition.noise)
    return after, [general, filled, grid(step.errors)]


def _predict(work: Workings, step: Step) -> None:
    work.section("Predict")
    after, sides = _carried(work, step)
    work.write(
        "The old error is carried along, and the noise adds to it:", equal(after.error, *sides)
    )


def _update(work: Workings, step: Update, letter: str, gain_letter: str) -> None:
    work.section("Update")
    forecast, sides = _carried(work, step.forecast)
    index, kept = f"_{len(step.terms)}", step.projection.kept
    innovation = Named(letter + index, column(forecast.targets) - forecast.best)
    work.write(
        "The innovation is what the prediction misses. It holds the old error and the noise:",
        equal(innovation, innovation.meaning),
        equal(work.var(innovation), *sides),
    )
    if dropped := [forecast.targets[place] for place in step.projection.redundant]:
        work.write(Words("The other observations fix {}, which adds nothing.", series(dropped)))
        readings = forecast._replace(targets=[forecast.targets[place] for place in kept])
    if kept:
        useful = column(readings.targets) - readings.best if dropped else innovation
        _correct(work, step, useful, gain_letter + index)


def _correct(work: Workings, step: Update, innovation: Formula, gain_name: str) -> None:
    transition, kept = step.transition, step.projection.kept
    before, after = (State(work, transition.targets, each) for each in (step.previous, step))
    everyone, size = range(len(transition.targets)), len(kept)
    old, spread = grid(step.previous.errors), grid(picked(step.forecast.errors, kept, kept))
    gains = grid(picked(step.gains, everyone, kept))
    reading, gain = grid(picked(transition.matrix, kept, everyone)), Named(gain_name, gains)
    is_scalar = size == len(everyone) == 1
    cross = scaled(transition.matrix[kept[0]][0], old) if is_scalar else old * Transposed(reading)
    general = over(work.cov(column(transition.targets), innovation), work.var(innovation), size)
    line = equal(gain, general, over(cross, spread, size), gains)
    work.write("The gain is the coefficient of the target on the innovation:", line)
    line = equal(after.best, before.best + gain * innovation, after.expanded)
    work.write("The estimate moves by the gain times the innovation:", line)
    drop = gains**2 * spread if is_scalar else gains * spread * Transposed(gains)
    line = equal(after.error, old - drop, grid(step.errors))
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
