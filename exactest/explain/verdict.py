"""What checking a guess found."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp

from exactest.explain.steps import Step


class Failure(NamedTuple):
    """An orthogonality condition that a guess breaks: E[(target - guess)*term] is not 0."""

    term: sp.Expr
    value: Any
    """That mean; a column `Matrix` for a vector target."""


@dataclass(frozen=True, repr=False)
class Verdict:
    """Whether a guess is the estimate, and if not, why. It is true if the guess is right."""

    is_correct: bool
    """Whether the guess equals the estimate with probability 1."""
    steps: tuple[Step, ...]
    """The findings in words."""
    unobserved: tuple[sp.Expr, ...] = ()
    """The variables in the guess that the observations do not give."""
    is_in_span: bool = True
    """Whether the guess is among the functions that the estimator chooses from."""
    failures: tuple[Failure, ...] = ()
    """Each term that the guess's residual is not orthogonal to, with their inner product."""
    excess: sp.Expr | None = sp.S.Zero
    """The guess's mean squared error minus the estimate's; None if that has no exact value."""

    def __bool__(self) -> bool:
        return self.is_correct

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.steps))

    def _repr_markdown_(self) -> str:
        return "\n\n".join(step.markdown() for step in self.steps)
