"""Choosing how an estimate is derived."""

from __future__ import annotations

from collections.abc import Callable

from exactest.engine import gaussian
from exactest.engine.posterior import Route
from exactest.errors import DerivationError
from exactest.explain.derivation import Derivation
from exactest.explain.matrices import MOST_SHOWN_ROWS, column
from exactest.explain.setting import abbreviate
from exactest.explain.steps import Words, equal, series
from exactest.explain.workings import Workings
from exactest.hilbert.estimate import Estimate
from exactest.hilbert.filtering import Step
from exactest.hilbert.linear import LinearEstimate
from exactest.hilbert.nonlinear import MapEstimate, MmseEstimate
from exactest.hilbert.worked.equations import by_formula, by_normal_equations
from exactest.hilbert.worked.innovations import by_innovations
from exactest.hilbert.worked.kalman import by_steps, states
from exactest.hilbert.worked.matrix import by_matrices
from exactest.hilbert.worked.posterior import by_comparing, by_conditioning
from exactest.hilbert.worked.problem import Problem
from exactest.hilbert.worked.sheets import state_conditions, written

METHODS: dict[str, Callable[[Problem], None]] = {
    "formula": by_formula,
    "normal-equations": by_normal_equations,
    "innovations": by_innovations,
    "matrix": by_matrices,
}


def derivation_of(estimate: Estimate, method: str | None, short: bool, notation: str) -> Derivation:
    """The worked solution for an estimate."""
    if method is not None and (not isinstance(method, str) or method not in METHODS):
        choices = ", ".join(f'"{name}"' for name in METHODS)
        raise DerivationError(f"The method is one of {choices}, or None; got {method!r}.")

    def body(work: Workings) -> None:
        is_stepwise = _is_stepwise(estimate, method)
        abbreviate(
            work,
            states(estimate) if is_stepwise else estimate.target.entries,
            estimate.observations,
        )
        if isinstance(estimate, LinearEstimate):
            _linear(work, estimate, method)
        else:
            _posterior(work, estimate, method)
        state_conditions(work, estimate.conditions)

    exprs = [*estimate.target.entries, *estimate.observations]
    return written(estimate.context, exprs, body, short, notation)


def _is_stepwise(estimate: Estimate, method: str | None) -> bool:
    return isinstance(getattr(estimate, "solution", None), Step) and method in (None, "innovations")


def _linear(work: Workings, estimate: LinearEstimate, method: str | None) -> None:
    if _is_stepwise(estimate, method):
        return by_steps(work, estimate)
    problem = Problem(work, estimate)
    if method == "formula" and len(problem.terms) > 1:
        raise DerivationError(
            f"The formula is for one term, and this estimate has {len(problem.terms)}. Use "
            '"normal-equations", "innovations" or "matrix".'
        )
    return METHODS[method or usual_method(problem)](problem)


def usual_method(problem: Problem) -> str:
    """The method that a teacher would choose."""
    count = len(problem.terms)
    if len(problem.targets) > 1 or count > MOST_SHOWN_ROWS:
        return "matrix"
    return "formula" if count < 2 else "normal-equations"


def _posterior(work: Workings, estimate: Estimate, method: str | None) -> None:
    targets, given = estimate.target.entries, estimate.observations
    if isinstance(estimate, MmseEstimate):
        is_regression = any(each.route is Route.GAUSSIAN for each in estimate.conditionals)
        if (is_regression or method) and gaussian.are_gaussian(work.measure, [*targets, *given]):
            return _as_linear(work, estimate, method)
        if method is None:
            return by_conditioning(work, estimate)
    elif isinstance(estimate, MapEstimate) and method is None:
        return by_comparing(work, estimate)
    raise DerivationError(
        f'The method "{method}" is for linear estimates, and for the MMSE estimate in a Gaussian '
        "model. Call derivation() with no method, or derive llse instead."
    )


def _as_linear(work: Workings, estimate: MmseEstimate, method: str | None) -> None:
    targets, given = estimate.target.entries, estimate.observations
    linear = LinearEstimate(estimate.context, estimate.target, given)
    work.section("Method")
    words = Words(
        "{} are jointly Gaussian, so the MMSE estimate is the LLSE:", series([*targets, *given])
    )
    work.write(words, equal(work.E(column(targets), given), Problem(work, linear).best(targets)))
    _linear(work, linear, method)
