"""What every estimate can do."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.support import function_of, placeholders_for
from exactest.errors import ExactestError, QueryError, UndefinedError
from exactest.exact.calculus.pieces import finished
from exactest.exact.evaluation import UNDEFINED, evaluate
from exactest.exact.printing import brief, latex, text
from exactest.exact.reading import check_beside_data, read_finite
from exactest.explain.derivation import Derivation
from exactest.explain.verdict import Verdict
from exactest.hilbert.arguments import Operand, flattened, read_observations, read_operand
from exactest.hilbert.context import Context, Matrix
from exactest.hilbert.results import condition_lines, displayed, shown
from exactest.hilbert.substitution import observed_values, parameter_values
from exactest.model.graph import Specialisation
from exactest.model.variable import is_random


def _arithmetic(apply: Callable[[Any, Any], Any], is_reflected: bool = False) -> Any:
    def method(self: Estimate, other: Any) -> Any:
        other = other.expr if isinstance(other, Estimate) else other
        return apply(other, self.expr) if is_reflected else apply(self.expr, other)

    return method


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(ABC):
    """A function of some observations that estimates a target. It can stand in expressions."""

    context: Context
    target: Operand
    observations: tuple[sp.Expr, ...]
    """What was given, in the order in which the estimate takes their values."""

    symbol: ClassVar[str]

    @property
    @abstractmethod
    def formulas(self) -> tuple[sp.Expr, ...]:
        """For each entry of the target, its estimate in terms of the `placeholders`."""

    @property
    @abstractmethod
    def conditions(self) -> tuple[Boolean, ...]:
        """What the parameters must meet for the estimate to be right."""

    @abstractmethod
    def _errors(self) -> Matrix:
        """The mean of the product of each pair of residuals."""

    def computed(self) -> Self:
        """The estimate, once the work that may raise an error has been done."""
        self.formulas  # noqa: B018
        return self

    @property
    def placeholders(self) -> tuple[sp.Dummy, ...]:
        """A symbol for the value of each observation."""
        return placeholders_for(self.observations)

    @cached_property
    def estimates(self) -> tuple[sp.Expr, ...]:
        """The formulas, as random variables of the model that is computed with."""
        rule = dict(zip(self.placeholders, self.observations, strict=True))
        return tuple(formula.xreplace(rule) for formula in self.formulas)

    @cached_property
    def expr(self) -> Any:
        """The estimate as a random variable; a column `Matrix` for a vector target."""
        return self.context.outward(self.target.like(self.estimates))

    @cached_property
    def residual(self) -> Any:
        """The target minus the estimate."""
        return self.context.outward(self.target.like(self.target.entries)) - self.expr

    @cached_property
    def error_covariance(self) -> sp.ImmutableMatrix:
        """E[residual * residual.T]."""
        return sp.ImmutableMatrix(self._error_rows)

    @cached_property
    def _errors_or_refusal(self) -> Matrix | ExactestError:
        try:
            return self._errors()
        except ExactestError as refusal:  # It may have taken a search, which is not repeated.
            return refusal

    @property
    def _error_rows(self) -> Matrix:
        if isinstance(found := self._errors_or_refusal, ExactestError):
            raise found
        return found

    @cached_property
    def mse(self) -> sp.Expr:
        """The mean squared error; for a vector target, the trace of `error_covariance`."""
        diagonal = [row[place] for place, row in enumerate(self._error_rows)]
        return diagonal[0] if len(diagonal) == 1 else finished(sp.Add(*diagonal))

    def __call__(self, *values: Any) -> Any:
        """The estimate at one value for each observation."""
        check_beside_data(items := flattened(values), self.observations)
        given = [read_finite(value, "An observed value") for value in items]
        if len(given) != len(self.observations):
            given = self._with_constants(given)
        self._check_possible(given)
        return self.target.like(map(finished, self._at(given)))

    def _at(self, values: Sequence[sp.Expr]) -> Iterable[sp.Expr]:
        return [function(values) for function in self._functions]

    def _with_constants(self, values: list[sp.Expr]) -> list[sp.Expr]:
        if len(values) != sum(map(is_random, self.observations)):
            raise QueryError(
                f"Give one value for each of the {len(self.observations)} observations "
                f"{brief(list(self.observations))}; got {len(values)}."
            )
        rest = iter(values)
        return [next(rest) if is_random(each) else each for each in self.observations]

    def _check_possible(self, values: Sequence[sp.Expr]) -> None:  # noqa: B027
        """A line has a value everywhere; a conditional mean has not."""

    @cached_property
    def _functions(self) -> list[Callable[[Any], sp.Expr]]:
        return [function_of(formula, self.placeholders) for formula in self.formulas]

    def at(self, values: Mapping[Any, Any]) -> Any:
        """The estimate at values of the variables, matched by name: `est.at({X: 4})`."""
        return self(*observed_values(self.observations, values))

    def subs(self, *values: Any) -> Self:
        """The estimate at values of the parameters: `est.subs(p, "1/3")`, or with a mapping."""
        context, outward = self.context, self.context.outward
        exprs = [context.event, *self.target.entries, *self.observations]
        chosen = parameter_values(exprs, values)
        for condition in self.conditions:
            if evaluate(condition.xreplace(chosen)) in (False, UNDEFINED):
                raise UndefinedError(
                    f"This estimate holds {condition_lines([condition], False)[0]}, which fails at "
                    f"{brief(chosen)}. Build the model with these values, and estimate again."
                )
        earlier = context.model.values if context.model else {}
        model = Specialisation({**chosen, **{k: v.xreplace(chosen) for k, v in earlier.items()}})
        entries, observations = (
            tuple(model.apply(outward(expr)) for expr in group)
            for group in (self.target.entries, self.observations)
        )
        return replace(
            self,
            context=Context(outward(context.event), model),
            target=self.target._replace(entries=entries),
            observations=observations,
        ).computed()

    def derivation(
        self, method: str | None = None, *, short: bool = False, notation: str = "brackets"
    ) -> Derivation:
        """The worked solution, by the route that a teacher would take.

        A linear estimate also takes the `method` "formula", "normal-equations", "innovations" or
        "matrix". `short` states the moments without deriving them. `notation` is "brackets", for
        L[X | Y] and E[X], or "blackboard".
        """
        from exactest.hilbert.worked.estimates import derivation_of  # Loaded on first use.

        return derivation_of(self, method, short, notation)

    def check(self, guess: Any) -> Verdict:
        """Whether a guess equals the estimate as a random variable; if not, why not."""
        from exactest.hilbert.checking import check  # It builds estimates, so it imports this.

        return check(self, guess)

    def plot(self, ax: Any = None, *, kind: str | None = None) -> Any:
        """Draw the estimate, and return the Matplotlib axes.

        The `kind` "law" shows it over the joint law. "triangle" shows target, estimate and residual
        at their true angle, and is the default for a vector target or a model of moments alone.
        """
        from exactest.hilbert.pictures import plot_estimate  # Loaded on first use.

        return plot_estimate(self, ax, kind)

    def _observing(self, observation: Any) -> Self:
        new = tuple(map(self.context.inward, read_observations(observation)))
        return replace(self, observations=self.observations + new)

    def _aiming_at(self, new_target: Any) -> Self:
        target = read_operand(new_target).as_column()
        entries = tuple(map(self.context.inward, target.entries))
        return replace(self, target=target._replace(entries=entries))

    def __getstate__(self) -> dict[str, Any]:
        # What was computed holds FLINT objects, and is computed again on demand.
        return {name: getattr(self, name) for name in self.__match_args__}

    def _sympy_(self) -> Any:
        return self.expr

    def __neg__(self) -> Any:
        return -self.expr

    __add__, __radd__ = _arithmetic(operator.add), _arithmetic(operator.add, True)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, True)
    __mul__, __rmul__ = _arithmetic(operator.mul), _arithmetic(operator.mul, True)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv), _arithmetic(operator.truediv, True)
    __pow__, __rpow__ = _arithmetic(operator.pow), _arithmetic(operator.pow, True)
    __lt__, __le__ = _arithmetic(operator.lt), _arithmetic(operator.le)
    __gt__, __ge__ = _arithmetic(operator.gt), _arithmetic(operator.ge)

    def heading(self, as_latex: bool) -> str:
        """Such as L[Y | X]."""
        show, bar = (latex, r" \mid ") if as_latex else (text, " | ")
        events = [self.context.event] if self.context.event is not sp.true else []
        sides = (
            ", ".join("..." if item is None else show(item) for item in shown(items))
            for items in (self.target.entries, [*self.observations, *events])
            if items
        )
        if as_latex:
            return rf"\operatorname{{{self.symbol}}}\left[{bar.join(sides)}\right]"
        return f"{self.symbol}[{bar.join(sides)}]"

    def _lines(self, as_latex: bool) -> list[str]:
        show = latex if as_latex else text
        lines = [f"{self.heading(as_latex)} = {show(self.expr)}"]
        try:
            lines.append((r"\text{mse} = " if as_latex else "mse = ") + show(self.mse))
        except ExactestError:
            reason = "mse: no exact value; ask for .mse to see why"
            lines.append(rf"\text{{{reason}}}" if as_latex else reason)
        return lines + condition_lines(self.conditions, as_latex)

    def __repr__(self) -> str:
        return "\n".join(self._lines(False))

    def _repr_latex_(self) -> str:
        return displayed(*self._lines(True))
