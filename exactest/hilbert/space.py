"""The Hilbert space of random variables, with the inner product E[XY]."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import sympy as sp

from exactest.engine.measure import Measure
from exactest.engine.parameters import nonzero
from exactest.errors import QueryError, UndefinedError
from exactest.exact.calculus.pieces import finished, is_always_zero
from exactest.exact.printing import brief, latex, text
from exactest.exact.projection import project
from exactest.exact.radicals import root
from exactest.exact.spectral import eigenvectors
from exactest.exact.zero import compare, is_zero
from exactest.hilbert.arguments import (
    Operand,
    read_observations,
    read_operand,
    read_operands,
    split_given,
)
from exactest.hilbert.context import Context, answer, settled, symmetric
from exactest.hilbert.linear import LinearEstimate, read_degree
from exactest.hilbert.nonlinear import MapEstimate, MmseEstimate
from exactest.hilbert.results import Basis, displayed
from exactest.hilbert.solution import NormalEquations, combination

_NEARLY_ONE = 1 - sp.Rational(1, 10**6)


class HilbertSpace:
    """Random variables as vectors. With `given=event`, every mean is taken on that event.

    A space remembers the moments that it has found. For vectors, <X, Y> is E[X.T * Y].

    >>> from exactest import Die
    >>> X = Die("X", 6)
    >>> HilbertSpace().gram_schmidt([1, X, X**2])
    [1, X - 7/2, X**2 - 7*X + 28/3]
    >>> HilbertSpace(given=X > 4).inner(1, X)
    11/2
    """

    def __init__(self, given: Any = None) -> None:
        event, observations = split_given(given)
        if observations:
            raise QueryError(
                f"A HilbertSpace is conditioned on events, and {brief(observations[0])} is not "
                "one. Write given=Eq(X, 3), or pass the variable to llse or mmse."
            )
        self.context = Context(event)

    def inner(self, left: Any, right: Any) -> sp.Expr:
        """E[left*right]."""
        operands = read_operands([left, right])
        with self.context.query(_entries(operands)) as measure:
            return answer(measure, _inner(measure, *operands))

    def norm(self, variable: Any) -> sp.Expr:
        """The length: the square root of E[variable**2]."""
        variable = _listed(read_operand(variable))
        return root(self.inner(variable, variable))

    def distance(self, left: Any, right: Any) -> sp.Expr:
        """The norm of the difference."""
        first, second = operands = read_operands([left, right])
        with self.context.query(_entries(operands)):
            return self.norm([a - b for a, b in zip(first.entries, second.entries, strict=True)])

    def angle(self, left: Any, right: Any) -> sp.Expr:
        """The angle between two variables, in radians. Centre them for the correlation's angle."""
        operands = read_operands([left, right])
        with self.context.query(_entries(operands)) as measure:
            gram = symmetric(operands, partial(_inner, measure))
            for place, operand in enumerate(operands):
                if is_always_zero(gram[place][place]):
                    raise UndefinedError(
                        f"{brief(operand.like(operand.entries))} is zero with probability 1, so it "
                        "has no direction. Take the angle between variables that are not zero."
                    )
            value = answer(measure, cosine(gram[0][1], gram[0][0], gram[1][1]))
        # SymPy evaluates acos(1 - 1e-18) as 0, and this form to every digit.
        is_narrow = value.is_number and compare(value, _NEARLY_ONE) == 1
        return sp.asin(root(finished(1 - value**2))) if is_narrow else sp.acos(value)

    def gram(self, variables: Any) -> sp.ImmutableMatrix:
        """The matrix of inner products."""
        operands = read_operands(variables)
        with self.context.query(_entries(operands)) as measure:
            gram = symmetric(operands, lambda a, b: answer(measure, _inner(measure, a, b)))
        return sp.ImmutableMatrix(gram)

    def gram_schmidt(self, variables: Any, normalize: bool = False) -> Basis:
        """Orthogonal variables with the same span, in order. Redundant ones are left out."""
        operands = read_operands(variables)
        with self.context.query(_entries(operands)) as measure:
            projection = project(symmetric(operands, partial(_inner, measure)), [])
            conditions = nonzero(projection.assumed_nonzero, _entries(operands)) + tuple(
                measure.engine.provisos
            )
        columns = list(zip(*(operand.entries for operand in operands), strict=True))
        found = []
        for direction in projection.directions:
            weights = list(map(settled, direction.combination))
            length = root(settled(direction.square)) if normalize else 1
            found.append(operands[0].like(combination(weights, c) / length for c in columns))
        redundant = [
            operands[place].like(operands[place].entries) for place in projection.redundant
        ]
        return Basis(found, conditions, redundant)

    def innovations(self, variables: Any) -> Basis:
        """Each variable minus its LLSE from the earlier ones: Gram-Schmidt after 1."""
        return self._innovations(variables, normalize=False)

    def _innovations(self, variables: Any, normalize: bool) -> Basis:
        solved = NormalEquations(self.context, (), read_observations(variables), is_centred=True)
        steps = map(solved.increment, range(len(solved.kept)))
        found = (step.innovation / (root(step.variance) if normalize else 1) for step in steps)
        redundant = [solved.terms[place] for place in solved.projection.redundant]
        return Basis(found, nonzero(solved.pivots, solved.terms) + solved.provisos, redundant)

    def standardize(self, variable: Any) -> Any:
        """(X - E[X])/sd(X), for each entry of a vector."""
        operand, found = read_operand(variable), []
        with self.context.query(operand.entries) as measure:
            for entry in operand.entries:
                spread = root(answer(measure, nonzero_variance(measure, entry)))
                found.append((entry - finished(measure.mean(entry))) / spread)
        return operand.like(found)

    def whiten(self, variables: Any, method: str = "gram-schmidt") -> Basis:
        """Centred orthonormal variables with the same span, by "gram-schmidt" or "spectral".

        The spectral ones come largest eigenvalue first.
        """
        if method == "gram-schmidt":
            return self._innovations(variables, normalize=True)
        if method != "spectral":
            raise QueryError(f'The method is "gram-schmidt" or "spectral", not {method!r}.')
        entries = read_operand(variables).entries
        with self.context.query(entries) as measure:
            cov = symmetric(entries, lambda a, b: finished(measure.covariance(a, b)))
            centred = [entry - finished(measure.mean(entry)) for entry in entries]
            provisos = tuple(measure.engine.provisos)
        axes = [axis for axis in eigenvectors(cov) if not is_zero(axis.value)]
        squares = [finished(axis.value * axis.square) for axis in axes]
        found = (
            combination(a.vector, centred) / root(s) for a, s in zip(axes, squares, strict=True)
        )
        return Basis(found, nonzero([s for s in squares if not s.is_number], entries) + provisos)

    def project(self, target: Any, onto: Any) -> LinearEstimate:
        """The nearest point to the target in the span of `onto`, which has 1 only if listed."""
        return LinearEstimate(self.context, *_problem(target, onto), has_constant=False).computed()

    def llse(self, target: Any, given: Any = (), degree: int = 1) -> LinearEstimate:
        """The best polynomial of some degree in the observations; by default, the best line."""
        target, observations = _problem(target, given)
        degree = read_degree(degree, len(observations))
        return LinearEstimate(self.context, target, observations, degree).computed()

    def mmse(self, target: Any, given: Any = ()) -> MmseEstimate:
        """The best function of the observations: E[target | given]."""
        return MmseEstimate(self.context, *_problem(target, given)).computed()

    def map_estimate(self, target: Any, given: Any = ()) -> MapEstimate:
        """The most probable value of a finite target; the smallest, if several tie."""
        return MapEstimate(self.context, *_problem(target, given)).computed()

    def __repr__(self) -> str:
        event = self.context.event
        return "HilbertSpace()" if event is sp.true else f"HilbertSpace(given={text(event)})"

    def _repr_latex_(self) -> str:
        event = self.context.event
        given = "" if event is sp.true else rf" \mid {latex(event)}"
        return displayed(rf"\langle U, V \rangle = \operatorname{{E}}\left[U V{given}\right]")


def _problem(target: Any, given: Any) -> tuple[Operand, tuple[sp.Expr, ...]]:
    return read_operand(target).as_column(), read_observations(given)


def _listed(operand: Operand) -> list[sp.Expr]:
    return list(operand.entries)


def _entries(operands: Sequence[Operand]) -> list[sp.Expr]:
    return [entry for operand in operands for entry in operand.entries]


def _inner(measure: Measure, left: Operand, right: Operand) -> sp.Expr:
    return settled(sp.Add(*map(measure.inner, left.entries, right.entries)))


def cosine(inner: sp.Expr, left_square: sp.Expr, right_square: sp.Expr) -> sp.Expr:
    """An inner product over the product of two lengths."""
    if left_square.is_number and right_square.is_number:
        return inner / root(finished(left_square * right_square))
    return finished(inner) / (root(finished(left_square)) * root(finished(right_square)))


def nonzero_variance(measure: Measure, variable: sp.Expr) -> sp.Expr:
    """A variance that is about to be divided by."""
    variance = measure.covariance(variable, variable)
    if is_always_zero(variance):
        raise UndefinedError(
            f"{brief(variable)} is constant, so its standard deviation is 0 and cannot be divided "
            "by. Use a variable that varies; covariance has no such limit."
        )
    return variance
