"""The derivations of what a `HilbertSpace` measures and builds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement
from typing import Any

import sympy as sp

from exactest.exact.projection import project
from exactest.exact.spectral import eigenvectors
from exactest.exact.zero import is_zero
from exactest.explain.derivation import Derivation
from exactest.explain.formula import Applied, Formula, Named, Root, formula, product, total
from exactest.explain.judge import plain
from exactest.explain.matrices import Transposed, column, grid
from exactest.explain.moments import Norm
from exactest.explain.steps import Words, equal, series
from exactest.explain.workings import Workings
from exactest.hilbert.arguments import Operand, flattened, read_operand, read_operands, read_scalar
from exactest.hilbert.context import Context, settled, symmetric
from exactest.hilbert.linear import LinearEstimate
from exactest.hilbert.solution import combination
from exactest.hilbert.space import HilbertSpace
from exactest.hilbert.worked.innovations import Innovations
from exactest.hilbert.worked.problem import Problem, shown_places
from exactest.hilbert.worked.sheets import state_conditions, state_provisos, written

Vector = Sequence[sp.Expr]


def _vector(value: Any) -> Vector:
    return read_operand(value).entries


def _dot(work: Workings, left: Vector, right: Vector, is_shown: bool = True) -> sp.Expr:
    """The value of an inner product, with the work shown."""
    products = [a * b for a, b in zip(left, right, strict=True)]
    shown = shown_places(len(products)) if is_shown else []
    values = [work.mean(each, place in shown) for place, each in enumerate(products)]
    value, moment = work.value(sp.Add(*values)), work.dot(column(left), column(right))
    if is_shown and work.is_new(moment):
        line = equal(moment, total(map(work.E, products)), total(values), value)
        work.write("An inner product is the mean of the product:", line)
    return value


def _inner(work: Workings, result: Any, left: Any, right: Any) -> None:
    _dot(work, _vector(left), _vector(right))


def _length(work: Workings, vector: Vector) -> Formula:
    return Norm(work.dot(column(vector), column(vector)))


def _norm(work: Workings, result: Any, variable: Any) -> None:
    vector = _vector(variable)
    line = equal(_length(work, vector), Root(formula(_dot(work, vector, vector))), result)
    work.section("Result")
    work.write("A length is the square root of the mean square:", line)


def _distance(work: Workings, result: Any, left: Any, right: Any) -> None:
    work.write("The distance between two variables is the length of their difference.")
    _norm(work, result, [a - b for a, b in zip(_vector(left), _vector(right), strict=True)])


def _angle(work: Workings, result: Any, left: Any, right: Any) -> None:
    u, v = _vector(left), _vector(right)
    top, *squares = (_dot(work, *pair) for pair in ((u, v), (u, u), (v, v)))
    angle = Named(work.letter("theta", "phi"), result)
    general = work.dot(column(u), column(v)) / (_length(work, u) * _length(work, v))
    filled = formula(top) / Root(product(squares))
    work.section("Result")
    words = Words(
        "The cosine of the angle {} is the inner product over the product of the lengths:", angle
    )
    work.write(
        words,
        equal(Applied("cos", sp.cos, angle), general, filled, sp.cos(plain(result))),
        equal(angle, result),
    )


def _inner_products(work: Workings, vectors: Sequence[Vector]) -> list[list[sp.Expr]]:
    shown = shown_places(len(vectors))
    # The means come first, so that the inner products can stand together.
    for i, j in combinations_with_replacement(shown, 2):
        for place in shown_places(len(vectors[i])):
            work.mean(vectors[i][place] * vectors[j][place])
    return symmetric(
        range(len(vectors)),
        lambda i, j: _dot(work, vectors[j], vectors[i], i in shown and j in shown),
    )


def _vectors(variables: Any) -> list[Vector]:
    return [operand.entries for operand in read_operands(variables)]


def _gram(work: Workings, result: Any, variables: Any) -> None:
    vectors = _vectors(variables)
    _inner_products(work, vectors)
    general = grid([work.dot(column(a), column(b)) for b in vectors] for a in vectors)
    work.section("Result")
    work.write("The Gram matrix holds every inner product:", equal(general, grid(result.tolist())))


def _gram_schmidt(work: Workings, result: Any, variables: Any, normalize: bool) -> None:
    vectors, letter = _vectors(variables), work.letter("u", "v", "w")
    gram = _inner_products(work, vectors)
    directions = project(gram, []).directions
    rows = [list(map(settled, direction.combination)) for direction in directions]
    squares = [settled(direction.square) for direction in directions]
    found = [column(combination(row, c) for c in zip(*vectors, strict=True)) for row in rows]
    names = [Named(f"{letter}_{k}", each) for k, each in enumerate(found, 1)]
    for k in shown_places(len(names)):
        term = directions[k].term
        overlaps = [work.value(combination(row, gram[term])) for row in rows[:k]]
        work.section(f"Step {k + 1}")
        _subtract(work, column(vectors[term]), names[: k + 1], overlaps, squares)
        removed = total(formula(a) ** 2 / b for a, b in zip(overlaps, squares, strict=False))
        left = formula(gram[term][term]) - removed if k else squares[k]
        work.write(
            "Its squared length, by Pythagoras:" if k else "Its squared length:",
            equal(work.dot(names[k], names[k]), left, squares[k]),
        )
    work.section("Result")
    _state_dropped(work, result)
    lines = (
        equal(
            names[k] / Root(formula(squares[k])) if normalize else names[k],
            column(_vector(result[k])),
        )
        for k in shown_places(len(names))
    )
    work.write(
        "Each is divided by its length:" if normalize else "The orthogonal variables are:", *lines
    )


def _subtract(
    work: Workings, vector: Formula, names: Sequence[Named], overlaps: Vector, squares: Vector
) -> None:
    *earlier, name = names
    if not earlier:
        return work.write("The first variable is kept as it is:", equal(name, name.meaning))
    general = filled = vector
    for other, overlap, square in zip(earlier, overlaps, squares, strict=False):
        general -= work.dot(vector, other) / work.dot(other, other) * other
        filled -= formula(overlap) / square * other.meaning
    return work.write(
        "Subtract the projections on the earlier ones:", equal(name, general, filled, name.meaning)
    )


def _state_dropped(work: Workings, result: Any) -> None:
    if result.redundant:
        dropped = series([column(_vector(each)) for each in result.redundant])
        work.write(
            Words("Nothing is left of {} after the earlier variables, so that is dropped.", dropped)
        )


def _innovations(work: Workings, result: Any, variables: Any, normalize: bool = False) -> None:
    estimate = LinearEstimate(
        Context(work.event), Operand((), (0, 1)), tuple(map(read_scalar, flattened(variables)))
    )
    problem = Problem(work, estimate)
    steps, places = Innovations(problem), shown_places(len(problem.terms))
    problem.state_moments()
    for k in places:
        work.section(f"Step {k + 1}")
        steps.state_innovation(k)
    work.section("Result")
    problem.state_redundant()
    lengths = [Root(formula(step.variance)) for step in steps.increments]
    lines = (
        equal(steps.names[k] / lengths[k] if normalize else steps.names[k], result[k])
        for k in places
    )
    work.write(
        "Each is divided by its standard deviation:" if normalize else "The innovations are:",
        *lines,
    )


def _standardize(work: Workings, result: Any, variable: Any) -> None:
    entries, values, lines = _vector(variable), _vector(result), []
    for place in shown_places(len(entries)):
        entry = entries[place]
        mean, spread = work.mean(entry), work.covariance(entry, entry)
        general = (formula(entry) - work.E(entry)) / Root(work.var(entry))
        lines.append(equal(general, (formula(entry) - mean) / Root(formula(spread)), values[place]))
    work.section("Result")
    work.write("Subtract the mean, and divide by the standard deviation:", *lines)


def _whiten(work: Workings, result: Any, variables: Any, method: str) -> None:
    if method != "spectral":
        return _innovations(work, result, variables, normalize=True)
    entries = _vector(variables)
    shown = [entries[place] for place in shown_places(len(entries))]
    centred = column(entries) - column(work.mean(entry, entry in shown) for entry in entries)
    cov = symmetric(entries, lambda a, b: work.covariance(b, a, a in shown and b in shown))
    matrix = Named(work.letter("Sigma", "C"), work.var(column(entries)))
    work.write("The covariance matrix is:", equal(matrix, matrix.meaning, grid(cov)))
    axes = [axis for axis in eigenvectors(cov) if not is_zero(axis.value)]
    places = shown_places(len(axes))
    work.section("Eigenvectors")
    for axis in (axes[place] for place in places):
        line = equal(matrix * column(axis.vector), formula(axis.value) * column(axis.vector))
        work.write("Its orthogonal eigenvectors, for the eigenvalues that are not 0, are:", line)
    work.section("Result")
    for place in places:
        axis = axes[place]
        along, spread = (
            Transposed(column(axis.vector)) * centred,
            work.value(axis.value * axis.square),
        )
        work.write(
            "Along each, the variance is eigenvalue times squared length. Divide by its root:",
            equal(work.var(along), product([axis.value, axis.square]), spread),
            equal(along / Root(formula(spread)), result[place]),
        )
    return None


BODIES: dict[str, Callable[..., None]] = {
    "inner": _inner,
    "norm": _norm,
    "distance": _distance,
    "angle": _angle,
    "gram": _gram,
    "gram_schmidt": _gram_schmidt,
    "innovations": _innovations,
    "standardize": _standardize,
    "whiten": _whiten,
}


def derivation_of(
    space: HilbertSpace,
    name: str,
    arguments: dict[str, Any],
    result: Any,
    short: bool,
    notation: str,
) -> Derivation:
    """The worked solution for a method, from its arguments by name and its result."""
    operands = [value for key, value in arguments.items() if key not in ("normalize", "method")]

    def body(work: Workings) -> None:
        work.section("Solution")
        BODIES[name](work, result, **arguments)
        state_provisos(work, result)
        state_conditions(work, getattr(result, "conditions", ()))

    return written(
        space.context, list(map(read_scalar, flattened(operands))), body, short, notation
    )
