"""Kalman steps: a linear estimate that builds on the one before it.

If new variables are C*targets + shift + noise, with the noise uncorrelated with all that came
before, then their estimate and its error follow from the targets' alone.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import sympy as sp

from exactest.engine.algebra import Kind, Monomial, Term
from exactest.engine.conditional import averaged
from exactest.engine.measure import Measure
from exactest.errors import ExactestError
from exactest.exact.calculus.pieces import finished
from exactest.exact.projection import Projection, project
from exactest.exact.zero import is_zero
from exactest.hilbert.context import Context, Matrix, settled, symmetric
from exactest.hilbert.solution import Increment, Solution, combination


class Transition(NamedTuple):
    """new = matrix * targets + shift + noise."""

    matrix: Matrix
    shift: list[sp.Expr]
    noise: Matrix
    """The covariance of the noise."""
    targets: Sequence[sp.Expr]
    new: Sequence[sp.Expr]


def stepped(
    context: Context,
    previous: Solution,
    targets: Sequence[sp.Expr],
    new: Sequence[sp.Expr],
    is_update: bool,
) -> Solution | None:
    """The solution after predicting or observing `new`; None if it has no such transition."""
    with context.query(new, beside=[*targets, *previous.terms]) as measure:
        if measure.indicator or measure.pins:
            return None
        try:
            transition = _transition(measure, previous, targets, new)
            if transition is None or measure.engine.provisos:
                return None
            return (
                Update(previous, transition, new) if is_update else Prediction(previous, transition)
            )
        except ExactestError:
            return None  # The step needs the targets' variances, and the estimate itself does not.


def _transition(
    measure: Measure, previous: Solution, targets: Sequence[sp.Expr], new: Sequence[sp.Expr]
) -> Transition | None:
    algebra = measure.engine.algebra
    held = algebra.mask(*targets, *previous.terms)
    old = [_spread(measure, [algebra.term(target)]) for target in targets]
    means = [_spread(measure, averaged(measure, [algebra.term(each)], held)) for each in new]
    # Matching coefficients is itself a projection, with the monomials as orthonormal axes.
    fit = project(symmetric(old, _dot), [[_dot(mean, axis) for axis in old] for mean in means])
    if fit.assumed_nonzero or any(
        not is_zero(e) for row in fit.errors(symmetric(means, _dot)) for e in row
    ):
        return None
    matrix = [list(row) for row in fit.coefficients]
    target_means = [measure.mean(target) for target in targets]
    shift = [
        measure.mean(each) - combination(row, target_means)
        for each, row in zip(new, matrix, strict=True)
    ]
    explained = _sandwich(matrix, symmetric(targets, measure.covariance))
    noise = _sum(symmetric(new, measure.covariance), explained, -1)
    return Transition(matrix, shift, noise, targets, new)


def _spread(measure: Measure, terms: list[Term]) -> dict[Monomial, sp.Expr]:
    """The coefficient of each random monomial, with unnamed sums multiplied out."""
    found: dict[Monomial, sp.Expr] = {}
    while terms:
        weight, monomial = terms.pop()
        if len(monomial) == 1 and monomial[0][0].kind is Kind.SUM and monomial[0][1] == 1:
            terms += [
                (weight * share, part)
                for share, part in measure.engine.algebra.parts(monomial[0][0])
            ]
        elif monomial:
            found[monomial] = found.get(monomial, 0) + measure.engine.ring.expr(weight)
    return found


def _dot(left: dict[Monomial, sp.Expr], right: dict[Monomial, sp.Expr]) -> sp.Expr:
    return sp.Add(*(value * right[key] for key, value in left.items() if key in right))


def _times(left: Matrix, right: Sequence[Sequence[sp.Expr]]) -> Matrix:
    columns = _transposed(right)
    return [[finished(combination(row, column)) for column in columns] for row in left]


def _transposed(matrix: Sequence[Sequence[sp.Expr]]) -> Matrix:
    return [list(column) for column in zip(*matrix, strict=True)]


def _sandwich(outer: Matrix, inner: Matrix) -> Matrix:
    return _times(_times(outer, inner), _transposed(outer))


def _sum(left: Matrix, right: Matrix, sign: int = 1) -> Matrix:
    rows = zip(left, right, strict=True)
    return [[finished(a + sign * b) for a, b in zip(*pair, strict=True)] for pair in rows]


def _identity(size: int) -> Matrix:
    return [[sp.S(int(i == j)) for j in range(size)] for i in range(size)]


class Step(Solution):
    """estimate = carried * previous estimate + gains * new observations + offset."""

    previous: Solution
    transition: Transition
    carried: Matrix
    gains: Matrix
    _intercepts: list[sp.Expr]
    _errors: Matrix

    def _follow(self, previous: Solution, carried: Matrix, offset: Sequence[sp.Expr]) -> None:
        self.previous, self.carried, self.provisos = previous, carried, previous.provisos
        pairs = zip(carried, offset, strict=True)
        self._intercepts = [finished(combination(row, previous.intercepts) + b) for row, b in pairs]

    def history(self) -> Iterator[Solution]:
        """This step, the earlier ones, and last the projection that they began from."""
        solution: Solution = self
        while isinstance(solution, Step):
            yield solution
            solution = solution.previous
        yield solution

    @cached_property
    def slopes(self) -> Matrix:
        blocks, reach = [], _identity(len(self.carried))
        for solution in self.history():
            if not isinstance(solution, Step) or "slopes" in vars(solution):
                blocks.append(_times(reach, solution.slopes))
                break
            blocks.append(_times(reach, solution.gains))
            reach = _times(reach, solution.carried)
        return [[e for block in blocks[::-1] for e in block[row]] for row in range(len(reach))]

    @property
    def intercepts(self) -> list[sp.Expr]:
        return self._intercepts

    @property
    def errors(self) -> Matrix:
        return self._errors

    @property
    def pivots(self) -> tuple[sp.Expr, ...]:
        *steps, first = self.history()
        updates = (step for step in steps[::-1] if isinstance(step, Update))
        return first.pivots + tuple(p for step in updates for p in step.projection.assumed_nonzero)

    def increment(self, place: int) -> Increment:
        reach = _identity(len(self.carried))
        for solution in self.history():
            if isinstance(solution, Prediction):
                reach = _times(reach, solution.carried)
            elif not isinstance(solution, Update) or place >= len(solution.previous.kept):
                break
        found = (
            solution.own_increment(place)
            if isinstance(solution, Update)
            else solution.increment(place)
        )
        return found._replace(
            gains=tuple(gain for (gain,) in _times(reach, _transposed([found.gains])))
        )


class Prediction(Step):
    """New targets, from the same observations."""

    def __init__(self, previous: Solution, transition: Transition) -> None:
        self.terms, self.kept, self.transition = previous.terms, previous.kept, transition
        self.gains = [[] for _ in transition.matrix]
        self._errors = _sum(_sandwich(transition.matrix, previous.errors), transition.noise)
        self._follow(previous, transition.matrix, transition.shift)


class Update(Step):
    """The same targets, projected on the innovations of further observations as well."""

    def __init__(
        self, previous: Solution, transition: Transition, readings: Sequence[sp.Expr]
    ) -> None:
        self.forecast, self.transition = Prediction(previous, transition), transition
        cross = _times(previous.errors, _transposed(transition.matrix))
        self.projection: Projection = project(self.forecast.errors, cross)
        self.terms = (*previous.terms, *readings)
        self.kept = (*previous.kept, *(len(previous.terms) + k for k in self.projection.kept))
        self.gains = [list(map(settled, row)) for row in self.projection.coefficients]
        self._errors = [list(map(settled, row)) for row in self.projection.errors(previous.errors)]
        carried = _sum(_identity(len(cross)), _times(self.gains, transition.matrix), -1)
        self._follow(previous, carried, [-combination(row, transition.shift) for row in self.gains])

    def own_increment(self, place: int) -> Increment:
        """The increment of one of this step's observations."""
        earlier = self.previous.terms
        direction = self.projection.directions[place - len(self.previous.kept)]
        weights = list(map(settled, direction.combination))
        (slopes,) = _times([weights], self.forecast.slopes)
        offset = finished(combination(weights, self.forecast.intercepts))
        innovation = (
            combination(weights, self.terms[len(earlier) :]) - combination(slopes, earlier) - offset
        )
        gains = tuple(map(settled, direction.gains))
        return Increment(
            len(earlier) + direction.term, innovation, settled(direction.square), gains
        )
