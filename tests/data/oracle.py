"""Least squares the plain way, on `Fraction`, for the fast routes to be checked against."""

from fractions import Fraction


def exact(value):
    """What a cell means: a float is the decimal that it prints as."""
    if hasattr(value, "p"):
        return Fraction(value.p, value.q)
    return Fraction(str(value)) if "float" in type(value).__name__ else Fraction(value)


def dot(left, right, weights=None):
    weights = [1] * len(left) if weights is None else weights
    return sum(exact(w) * exact(a) * exact(b) for w, a, b in zip(weights, left, right, strict=True))


def least_squares(y, columns, weights=None):
    """The coefficients of the columns that add something, and the residuals, by Gram-Schmidt."""
    basis, kept = [], []
    for index, column in enumerate([*columns, y]):
        rest, combination = list(map(exact, column)), {index: Fraction(1)}
        for direction, parts in basis:
            gain = dot(rest, direction, weights) / dot(direction, direction, weights)
            rest = [a - gain * b for a, b in zip(rest, direction, strict=True)]
            for place, part in parts.items():
                combination[place] = combination.get(place, 0) - gain * part
        if index < len(columns) and dot(rest, rest, weights):
            basis.append((rest, combination))
            kept.append(index)
    return [-combination[index] for index in kept], rest


def coefficients(fit):
    return list(map(exact, fit.coefficients.values()))


def assert_fits(fit, y, columns, weights=None, intercept=True):
    expected, residuals = least_squares(y, [[1] * len(y)] * intercept + list(columns), weights)
    assert coefficients(fit) == expected
    assert exact(fit.rss) == dot(residuals, residuals, weights)
