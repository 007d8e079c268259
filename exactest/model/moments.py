"""Variables that are known only by some moments."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import sympy as sp

from exactest.errors import ModelError, UndeterminedError
from exactest.exact.functions import IsCovariance
from exactest.exact.projection import project
from exactest.exact.reading import read_finite
from exactest.model import law
from exactest.model.law import Component, JointLaw, Requirement
from exactest.model.variable import declare, declare_several, read_names


@dataclass(frozen=True, eq=False)
class MomentsLaw(JointLaw):
    """Any law with this mean and this covariance matrix."""

    mean: tuple[sp.Expr, ...]
    cov: tuple[tuple[sp.Expr, ...], ...]
    is_partial = True

    def requirements(self) -> Iterator[Requirement]:
        cov = self.cov
        for place, row in enumerate(cov):
            yield law.at_least(row[place], 0, "a variance must not be negative")
        has_symbols = not all(entry.is_number for entry in self.parameters)
        for i, j in combinations(range(len(cov)), 2):
            if cov[i][j] is not cov[j][i] and cov[i][j] != cov[j][i]:
                equal = sp.Eq(cov[i][j], cov[j][i], evaluate=False)
                yield Requirement(equal, "the covariance matrix must be symmetric")
            if has_symbols and cov[i][j] != 0:
                determinant = cov[i][i] * cov[j][j] - cov[i][j] ** 2
                yield law.at_least(
                    determinant, 0, "var(X)*var(Y) - cov(X, Y)**2 must be at least 0"
                )
        yield Requirement(
            IsCovariance(*(entry for row in cov for entry in row)),
            "the covariance matrix must be positive semidefinite, or some combination of the "
            "variables would have a negative variance",
        )

    def joint_moment(self, powers: Mapping[Any, int]) -> sp.Expr | None:
        if sum(powers.values()) > 2:
            return None
        first, *rest = (place for place, power in powers.items() for _ in range(power))
        if not rest:
            return self.mean[first]
        return self.cov[first][rest[0]] + self.mean[first] * self.mean[rest[0]]

    def stated_covariance(self, first: Component, second: Component) -> sp.Expr:
        return self.cov[first][second]

    def unknown(self, name: str, wanted: str) -> UndeterminedError:
        return UndeterminedError(
            f"Only the mean and covariance of {name} are known, and they do not fix {wanted}. "
            "Give more moments with from_raw_moments, or a full law such as multivariate_normal."
        )


@dataclass(frozen=True, eq=False)
class RawMomentsLaw(JointLaw):
    """Any law whose first moments are these."""

    moments: tuple[sp.Expr, ...]
    is_partial = True

    def requirements(self) -> Iterator[Requirement]:
        moments = (sp.S.One, *self.moments)
        size = len(self.moments) // 2 + 1
        hankel = [moments[start : start + size] for start in range(size)]
        wording = "no law has these moments, since some polynomial would have a negative square"
        if size > 1:
            yield law.at_least(moments[2] - moments[1] ** 2, 0, "the variance must not be negative")
        yield Requirement(IsCovariance(*(entry for row in hankel for entry in row)), wording)
        if not all(moment.is_number for moment in moments):
            return
        # A polynomial whose square has mean 0 is 0, and that fixes every later moment.
        for degree in project(hankel, []).redundant[:1]:
            lower = [row[:degree] for row in hankel[:degree]]
            (weights,) = project(lower, [hankel[degree][:degree]]).coefficients
            for order in range(degree, len(moments)):
                implied = sum(
                    w * m for w, m in zip(weights, moments[order - degree :], strict=False)
                )
                equal = sp.Eq(moments[order], implied, evaluate=False)
                yield Requirement(equal, f"the lower moments force moment {order} to be {implied}")

    def joint_moment(self, powers: Mapping[Component, int]) -> sp.Expr | None:
        order = sum(powers.values())
        return self.moments[order - 1] if order <= len(self.moments) else None

    def unknown(self, name: str, wanted: str) -> UndeterminedError:
        return UndeterminedError(
            f"Only moments up to order {len(self.moments)} of {name} are known, and they do not "
            f"fix {wanted}. List more moments, or give {name} a full law."
        )


def read_mean_and_cov(names: Sequence[str], mean: Any, cov: Any) -> tuple[Any, Any]:
    """A mean vector and a covariance matrix of the right size. One name may take scalars."""
    size, label = len(names), ", ".join(names)
    means = tuple(read_finite(entry, f"A mean of {label}") for entry in _entries(mean))
    entries = [read_finite(entry, f"A covariance of {label}") for entry in _entries(cov)]
    rows = cov.tolist() if hasattr(cov, "tolist") else cov
    is_square = size == 1 or (
        len(entries) == size**2 and all(len(_entries(r)) == size for r in rows)
    )
    if len(means) != size or len(entries) != size**2 or not is_square:
        raise ModelError(
            f"For {label}, give {size} means and a {size} by {size} covariance matrix."
        )
    return means, tuple(tuple(entries[i * size : (i + 1) * size]) for i in range(size))


def _entries(nested: Any) -> list[Any]:
    dimensions: int = getattr(nested, "ndim", 0)
    if dimensions or isinstance(nested, list | tuple | range | sp.MatrixBase):
        return [entry for item in nested for entry in _entries(item)]
    return [nested]


def from_moments(names: Any, mean: Any, cov: Any) -> Any:
    """Variables of which only the means and covariances are known: enough for any LLSE.

    >>> from exactest import llse
    >>> X, Y = from_moments("X Y", mean=[1, 0], cov=[[4, 3], [3, 9]])
    >>> llse(X, given=Y).expr
    Y/3 + 1
    """
    names = read_names(names)
    return declare_several(names, MomentsLaw(*read_mean_and_cov(names, mean, cov)))


def from_raw_moments(name: str, moments: Any) -> sp.Symbol:
    """A variable of which only E[X], E[X**2], ... are known, up to the last one listed."""
    listed = tuple(read_finite(moment, f"A moment of {name}") for moment in _entries(moments))
    if not listed:
        raise ModelError(f"{name} has no moments. List at least its mean.")
    return declare(name, RawMomentsLaw(listed))
