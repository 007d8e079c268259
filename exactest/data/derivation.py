"""A fit as a worked solution. It formats the sums and the projection that the fit made."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import sympy as sp

from exactest.data.solution import ONES, RESPONSE, Solution
from exactest.errors import DerivationError
from exactest.exact.radicals import root
from exactest.explain.derivation import Derivation
from exactest.explain.formula import Formula, Named, Root, formula
from exactest.explain.matrices import Inverse, Transposed, column, grid
from exactest.explain.steps import Equation, Step, Tabular, Words, equal, series, step
from exactest.explain.styles import ends

if TYPE_CHECKING:
    from exactest.data.fit import Fit
    from exactest.data.sample import Sample

_MOST_SHOWN_TERMS = 12


def derive_fit(
    fit: Fit, sample: Sample, solution: Solution, short: bool, notation: str
) -> Derivation:
    """The normal equations, their solution, and the errors."""
    if not solution.kept:
        raise DerivationError("Every term is 0 on every row, so there is nothing to derive.")
    worked = _Worked(fit, sample, solution)
    rest = [] if short else [*worked.errors(), *worked.inference()]
    return Derivation([*worked.solving(), *rest], notation)


class _Worked:
    def __init__(self, fit: Fit, sample: Sample, solution: Solution) -> None:
        self._fit, self._sample, self._solution = fit, sample, solution
        kept, product = solution.kept, solution.product
        self._gram = Named("G", grid([product(i, j) for j in kept] for i in kept))
        self._cross = Named("c", column(product(i, RESPONSE) for i in kept))
        self._square = Named("q", product(RESPONSE, RESPONSE))
        self._beta = Named("beta", column(fit.coefficients.values()), "hat")
        self._rss = Named("RSS", fit.rss)

    def solving(self) -> Iterator[Step]:
        fit, response = self._fit, self._sample.plan.formula.response.text
        opening = Words(
            "The least squares fit of {} on {} is the LLSE under the {} law on the {} rows.",
            response,
            series(list(fit.coefficients)),
            "uniform" if self._sample.plan.weights is None else "weighted",
            f"{fit.rows:,}",
        )
        yield step(Words("{} {}", opening, " ".join(fit.notes)), heading="The model")
        sums = Words(
            "Summing over the rows{} gives the products of the terms with each other ({}) and "
            "with the response ({}), and the response's square ({}):",
            "" if self._sample.plan.weights is None else ", each times its weight,",
            self._gram,
            self._cross,
            self._square,
        )
        yield step(sums, *map(_defined, (self._gram, self._cross, self._square)))
        yield step(
            "The residual is orthogonal to every term, which gives the normal equations:",
            equal(self._gram * self._beta, self._cross),
            heading="The coefficients",
        )
        yield step(
            "No term is a combination of the others, so there is one solution:",
            equal(self._beta, Inverse(self._gram) * self._cross, self._beta.meaning),
        )

    def errors(self) -> Iterator[Step]:
        yield step(
            "By Pythagoras, the residuals' square is the response's less that of the fit:",
            equal(self._rss, self._square - Transposed(self._cross) * self._beta, self._fit.rss),
            heading="The error",
        )
        product, total = self._solution.product, self._square
        baseline: Formula = total
        if self._sample.plan.formula.intercept:
            baseline = total - formula(product(ONES, RESPONSE)) ** 2 / product(ONES, ONES)
        if self._fit._total:
            rival = "the best constant" if baseline is not total else "the estimate 0"
            tss = Named("TSS", self._fit._total)
            yield step(
                f"Its share of the error of {rival} is what the fit leaves unexplained:",
                equal(tss, baseline, tss.meaning),
                equal(
                    _squared("R", self._fit.r_squared),
                    formula(1) - self._rss / tss,
                    self._fit.r_squared,
                ),
            )

    def inference(self) -> Iterator[Step]:
        fit = self._fit
        if not fit.degrees_of_freedom:
            return
        freedom = formula(fit.rows) - len(fit.coefficients)
        noise = _squared("s", fit.residual_variance)
        yield step(
            "Each coefficient takes a degree of freedom, so the noise's variance is estimated by",
            equal(noise, self._rss / freedom, fit.residual_variance),
            heading="Standard errors",
        )
        names, covariance = list(fit.coefficients), grid(fit.covariance.tolist())
        yield step(
            "With uncorrelated noise, the covariance of the coefficients is estimated by",
            equal(noise * Inverse(self._gram), covariance),
        )

        def row(name: str) -> tuple[object, ...]:
            error = equal(Root(formula(fit.variances[name])), fit.standard_errors[name])
            return name, fit.coefficients[name], error

        rows = (
            None if at is None else row(names[at]) for at in ends(len(names), _MOST_SHOWN_TERMS)
        )
        yield step(
            "The standard errors are the square roots of its diagonal:",
            Tabular(("term", "coefficient", "standard error"), tuple(rows)),
        )


def _defined(name: Named) -> Equation:
    return equal(name, name.meaning)


def _squared(letter: str, square: sp.Expr) -> Formula:
    return Named(letter, root(square)) ** 2
