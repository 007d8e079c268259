"""The result of `regress`."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import sympy as sp

from exactest.data.accuracy import correct_digits
from exactest.data.limits import check_shown_digits
from exactest.data.results import ByName, ByRow, Part
from exactest.data.solution import ONES, RESPONSE, Solution, times
from exactest.errors import QueryError, UndefinedError
from exactest.exact.integers import Divide, unreduced
from exactest.exact.printing import brief, printable
from exactest.exact.radicals import root
from exactest.exact.reading import read, read_finite
from exactest.exact.tails import StudentInterval, f_tail

if TYPE_CHECKING:
    from exactest.data.rowwise import Rows
    from exactest.data.sample import Sample
    from exactest.data.summary import Summary
    from exactest.explain.derivation import Derivation


class Fit:
    """A least squares fit. Every number is exact, but for p-values and intervals.

    >>> from exactest import regress
    >>> fit = regress("y ~ x", {"x": [3, 2, 1, -1, 0], "y": [4, 2, 3, 1, 0]})
    >>> fit.coefficients, fit.rss, fit.r_squared
    ({'Intercept': 6/5, 'x': 4/5}, 18/5, 16/25)
    """

    def __init__(self, sample: Sample) -> None:
        self._sample, self._solution = sample, Solution(sample.sums)
        self._names = list(sample.pieces)
        self._kept = [self._names[index] for index in self._solution.kept]

    @property
    def formula(self) -> str:
        """The model, with `.` and `*` written out."""
        return str(self._sample.plan.formula)

    @cached_property
    def coefficients(self) -> ByName:
        """Name to value: the intercept first, then as written, without the `redundant` terms."""
        values = self._solution.coefficients
        return ByName((self._names[index], values[index]) for index in self._solution.kept)

    @property
    def redundant(self) -> tuple[str, ...]:
        """The terms that are combinations of earlier ones, and so were left out."""
        return tuple(self._names[index] for index in self._solution.projection.redundant)

    @property
    def rounded(self) -> tuple[str, ...]:
        """The factors, such as log(x), whose values were rounded to doubles."""
        return self._sample.rounded

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out, rounded or converted, in sentences."""
        left_out = (
            f"{name} is collinear with earlier terms, and was left out." for name in self.redundant
        )
        return (*left_out, *self._sample.notes())

    @property
    def rows(self) -> int:
        """The number of observations."""
        return self._sample.count

    @property
    def dropped(self) -> int:
        """The number of rows that missing="drop" left out."""
        return self._sample.tally.dropped

    @property
    def degrees_of_freedom(self) -> int:
        """Observations less coefficients."""
        return self.rows - len(self._kept)

    @property
    def rss(self) -> sp.Rational:
        """The sum of the squared residuals, each times its weight."""
        return printable(self._solution.rss)

    @cached_property
    def r_squared(self) -> sp.Rational:
        """The share of the response's variation that is explained; about 0 with no intercept."""
        if not self._total:
            raise UndefinedError("The response does not vary, so R-squared is 0/0. Use rss.")
        return printable(1 - times(self.rss, 1 / self._total))

    @cached_property
    def adjusted_r_squared(self) -> sp.Rational:
        """R-squared with each sum of squares divided by its degrees of freedom."""
        share = sp.Rational(self.rows - self._sample.plan.formula.intercept, self._freedom)
        return printable(1 - times(1 - self.r_squared, share))

    @cached_property
    def residual_variance(self) -> sp.Rational:
        """The unbiased estimate of the noise's variance: rss over the degrees of freedom."""
        return printable(times(self.rss, sp.Rational(1, self._freedom)))

    @cached_property
    def residual_sd(self) -> sp.Expr:
        """The square root of `residual_variance`."""
        return root(self.residual_variance)

    @cached_property
    def covariance(self) -> sp.ImmutableMatrix:
        """The estimated covariance of the coefficients, in their order."""
        return self._inverse_times(self.residual_variance)

    def covariance_given(self, sigma: Any) -> sp.ImmutableMatrix:
        """The covariance of the coefficients if the noise has the standard deviation `sigma`."""
        return _variance_of(sigma) * self._inverse_times(sp.S.One)

    def expected_squared_error(self, sigma: Any) -> sp.Expr:
        """The expected squared distance from the true coefficients: that covariance's trace."""
        return _variance_of(sigma) * sp.Add(*self._diagonal(sp.S.One))

    @cached_property
    def variances(self) -> ByName:
        """The diagonal of `covariance`."""
        return ByName(zip(self._kept, self._diagonal(self.residual_variance), strict=True))

    @cached_property
    def standard_errors(self) -> ByName:
        """The square roots of the `variances`."""
        return ByName((name, root(variance)) for name, variance in self.variances.items())

    @cached_property
    def t_statistics(self) -> ByName:
        """Each coefficient over its standard error."""
        squares = self._t_squares.items()
        return ByName((n, sp.sign(self.coefficients[n]) * root(square)) for n, square in squares)

    @cached_property
    def f_statistic(self) -> sp.Rational:
        """The statistic for the test that every coefficient but the intercept is 0."""
        if not self._tested:
            raise UndefinedError("The model has no term for an F statistic to test. Add one.")
        return printable(times((self._total - self.rss) / self._tested, 1 / self._noise))

    def p_values(self, digits: int = 15) -> ByName:
        """Two-sided p-values of the t statistics, rounded to `digits` significant digits."""
        digits, squares = check_shown_digits(digits), self._t_squares.items()
        return ByName((name, f_tail(square, 1, self._freedom, digits)) for name, square in squares)

    def f_p_value(self, digits: int = 15) -> sp.Float:
        """The p-value of the F statistic, rounded to `digits` significant digits."""
        return f_tail(self.f_statistic, self._tested, self._freedom, check_shown_digits(digits))

    def confidence_intervals(self, level: Any = 0.95, digits: int = 15) -> ByName:
        """Name to (low, high), rounded to `digits` significant digits."""
        around = self._interval(level, digits).around
        return ByName((n, around(self.coefficients[n], v)) for n, v in self.variances.items())

    def predict(self, data: Any) -> ByRow:
        """The fitted function on new rows."""
        return ByRow([Part(b.count, b.fitted, b.quick_fitted) for b in self._new_rows(data)])

    def prediction_intervals(
        self, data: Any, level: Any = 0.95, digits: int = 15, *, weight: Any = 1, mean: bool = False
    ) -> ByRow:
        """(low, high) for a new observation of this weight on each row; or for its `mean`."""
        interval, noise = self._interval(level, digits), self.residual_variance
        precision = read(weight)
        if not (precision.is_Rational and precision > 0):
            raise QueryError(f"The weight is {brief(precision)}. Give a positive number.")
        own = sp.S.Zero if mean else 1 / precision

        def intervals(block: Rows, rows: slice, _: Divide) -> list[Any]:
            centres, spreads = block.fitted(rows, unreduced), block.leverages(rows, unreduced)
            return interval.around_each(centres, spreads, own, noise)

        return ByRow([Part(b.count, partial(intervals, b)) for b in self._new_rows(data)])

    @property
    def fitted(self) -> ByRow:
        """The fitted value of each row that was used."""
        return ByRow([Part(b.count, b.fitted, b.quick_fitted) for b in self._own_rows])

    @property
    def residuals(self) -> ByRow:
        """The response less the fitted value, for each row that was used."""
        return ByRow([Part(b.count, b.residuals, b.quick_residuals) for b in self._own_rows])

    @property
    def leverages(self) -> ByRow:
        """The diagonal of the hat matrix."""
        return ByRow([Part(b.count, b.leverages, b.quick_leverages) for b in self._own_rows])

    def update(self, data: Any, X: Any = None, *, weights: Any = None) -> Fit:
        """A new fit, to these rows as well. The earlier rows are not read again."""
        return Fit(self._sample.updated(data, X, weights))

    def correct_digits(self, coefficients: Any) -> ByName:
        """How many significant digits of each of another solver's coefficients are right.

        >>> from exactest import regress
        >>> regress("y ~ x", {"x": [0, 3], "y": [1, 2]}).correct_digits([1.0, 0.33334])
        {'Intercept': oo, 'x': 4}
        """
        return ByName(correct_digits(self.coefficients, self._names, coefficients))

    def summary(self, digits: int = 6, *, level: Any = 0.95, exact: bool = False) -> Summary:
        """A table of the fit, for a terminal, Jupyter or LaTeX. With `exact`, in fractions."""
        from exactest.data.summary import Summary

        return Summary(self, check_shown_digits(digits), _read_level(level), exact)

    def derivation(self, *, short: bool = False, notation: str = "brackets") -> Derivation:
        """The steps from the sums of the data to the coefficients and, unless `short`, errors."""
        from exactest.data.derivation import derive_fit

        return derive_fit(self, self._sample, self._solution, short, notation)

    def plot(self, kind: str = "fit", ax: Any = None) -> Any:
        """Draw the "fit" or the "residuals", and return the Matplotlib axes."""
        from exactest.data.plots import plot_fit

        return plot_fit(self._sample, self._solution, self._own_rows, kind, ax)

    def __repr__(self) -> str:
        from exactest.data.summary import brief_fit

        return brief_fit(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Fit, (self._sample,)

    @property
    def _freedom(self) -> int:
        if not self.degrees_of_freedom:
            raise UndefinedError(
                "There are as many coefficients as rows, so no degrees of freedom are left to "
                "estimate the noise. Add rows, or use covariance_given(sigma)."
            )
        return self.degrees_of_freedom

    @property
    def _noise(self) -> sp.Rational:
        if not self.residual_variance:
            raise UndefinedError(
                "The fit is perfect, so t and F divide by 0. Nothing needs a test."
            )
        return self.residual_variance

    @property
    def _tested(self) -> int:
        return len(self._kept) - self._sample.plan.formula.intercept

    @cached_property
    def _total(self) -> sp.Rational:
        product = self._solution.product
        explained_by_mean = product(ONES, RESPONSE) ** 2 / product(ONES, ONES)
        return (
            product(RESPONSE, RESPONSE)
            - int(self._sample.plan.formula.intercept) * explained_by_mean
        )

    @cached_property
    def _t_squares(self) -> dict[str, sp.Rational]:
        pairs = zip(self.coefficients.items(), self._diagonal(self._noise), strict=True)
        return {name: times(value**2, 1 / variance) for (name, value), variance in pairs}

    def _diagonal(self, factor: sp.Rational) -> list[sp.Rational]:
        return [self._solution.inverse_entry(i, i, factor) for i in range(len(self._kept))]

    def _inverse_times(self, factor: sp.Rational) -> sp.ImmutableMatrix:
        size, entry = len(self._kept), self._solution.inverse_entry
        lower = [[printable(entry(i, j, factor)) for j in range(i + 1)] for i in range(size)]
        return sp.ImmutableMatrix(size, size, lambda i, j: lower[max(i, j)][min(i, j)])

    def _interval(self, level: Any, digits: int) -> StudentInterval:
        return StudentInterval(_read_level(level), self._freedom, check_shown_digits(digits))

    @cached_property
    def _own_rows(self) -> list[Rows]:
        from exactest.data.rowwise import own_rows

        return own_rows(self._sample, self._solution)

    def _new_rows(self, data: Any) -> list[Rows]:
        from exactest.data.rowwise import new_rows

        return new_rows(self._sample, self._solution, data)


def _read_level(level: Any) -> sp.Rational:
    share = read(level)
    if not (share.is_Rational and 0 < share < 1):
        raise QueryError(f"The level is {brief(share)}. Give a number between 0 and 1, as 0.95.")
    return share


def _variance_of(sigma: Any) -> sp.Expr:
    spread = read_finite(sigma, "sigma")
    if spread.is_negative or spread.is_real is False:
        raise QueryError(f"sigma is {brief(spread)}. Give a standard deviation, or a symbol.")
    return spread**2
