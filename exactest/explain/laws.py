"""Laws as a textbook names them, and the formulas for their moments."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from exactest.errors import DerivationError
from exactest.exact.forms import tidy
from exactest.explain.formula import Formula, Negative, formula, listed, product, total
from exactest.explain.judge import Judge
from exactest.explain.steps import Words, equal, series
from exactest.explain.styles import Style
from exactest.model.built import IidSumLaw
from exactest.model.finite import TableLaw
from exactest.model.law import JointLaw
from exactest.model.moments import MomentsLaw, RawMomentsLaw
from exactest.model.normal import NormalLaw
from exactest.model.variable import RandomVariable

if TYPE_CHECKING:
    from exactest.explain.workings import Workings

# For each named law, the letter that a table of formulas uses for each of its fields.
_LETTERS = {
    "Bernoulli": {"p": "p"},
    "Beta": {"a": "alpha", "b": "beta"},
    "Binomial": {"n": "n", "p": "p"},
    "Die": {"hi": "n"},
    "DiscreteUniform": {"lo": "a", "hi": "b"},
    "Exponential": {"rate": "lambda"},
    "Gamma": {"shape": "k", "rate": "lambda"},
    "Geometric": {"p": "p"},
    "Normal": {"mean": "mu", "variance": "v"},
    "Poisson": {"rate": "lambda"},
    "Uniform": {"a": "a", "b": "b"},
}
# Books differ on what these arguments mean.
_ROLES = {"Normal": ("", "variance "), "Exponential": ("rate ",), "Gamma": ("shape ", "rate ")}
READ_OFF = "From the model:"
_ORDINALS = {1: "mean", 2: "second moment", 3: "third moment", 4: "fourth moment"}


@dataclass(frozen=True, repr=False)
class Notation(Formula):
    """Such as X ~ Binomial(n, p); with no variables, the law alone. It has no value."""

    law: JointLaw
    variables: tuple[sp.Expr, ...] = ()
    given: tuple[sp.Expr, ...] = ()

    def written(self, style: Style) -> str:
        if not self.variables:
            return self._law(style)
        bar = style.given + listed(self.given, style) if self.given else ""
        return listed(self.variables, style) + bar + style.follows + self._law(style)

    def _law(self, style: Style) -> str:
        if isinstance(self.law, TableLaw):
            rows = zip(self.law.rows, self.law.probabilities, strict=True)
            return style.function("Finite", listed([sp.Tuple(*r, p) for r, p in rows], style))
        name, arguments = self.law.notation()
        roles = _ROLES.get(name, [""] * len(arguments))
        shown = (
            (style.words(role) if role else "") + style.exact(argument)
            for role, argument in zip(roles, arguments, strict=False)
        )
        return style.function(name, ", ".join(shown))

    def value(self, judge: Judge) -> Any:
        raise DerivationError(f"{self} names a law, and has no value.")


def described(law: JointLaw) -> Words:
    """What a term of a sum is, after "each"."""
    if isinstance(law, TableLaw):
        values, chances = series([row[0] for row in law.rows]), series(law.probabilities)
        return Words("taking the values {} with probabilities {}", values, chances)
    if isinstance(law, MomentsLaw):
        return Words("with mean {} and variance {}", law.mean[0], law.cov[0][0])
    if isinstance(law, RawMomentsLaw):
        return Words("with moments {}", series(law.moments))
    if isinstance(law, IidSumLaw):
        return Words("a sum of {} independent terms, each {}", law.count, described(law.term))
    is_named = all(isinstance(argument, sp.Basic) for argument in law.notation()[1])
    return Words("{}", Notation(law)) if is_named else Words("of one law")


def is_read_off(*exprs: sp.Expr) -> bool:
    """Whether the model itself states the mean of a variable, or the covariance of two."""
    source = getattr(exprs[0], "source", None)
    is_one_draw = all(getattr(each, "source", None) is source for each in exprs)
    return bool(
        source
        and is_one_draw
        and not source.parents
        and isinstance(source.law, MomentsLaw | NormalLaw)
    )


def quote(work: Workings, variable: RandomVariable, order: int | None, value: sp.Expr) -> None:
    """Write a moment of a variable given its parents, by its law. None is the variance."""
    source = variable.source
    parents = source.inputs
    moment = work.var(variable, parents) if order is None else work.E(variable**order, parents)
    if parents and not work.is_new(moment):
        return
    kind = "variance" if order is None else _ORDINALS.get(order, f"moment of order {order}")
    reason, filled_in = _formula_for(source.law, order, kind)
    lead = Words("Given {}, the law of {} is known.", series(parents), variable)
    reason = Words("From that law:") if parents and reason.reads_as(Words(READ_OFF)) else reason
    work.write(lead + reason if parents else reason, equal(moment, *filled_in, value))


def _formula_for(law: JointLaw, order: int | None, kind: str) -> tuple[Words, list[Formula]]:
    if isinstance(law, MomentsLaw) and order == 2 and len(law.mean) == 1:
        square = formula(law.cov[0][0]) + formula(law.mean[0]) ** 2
        return Words("A second moment is the variance plus the square of the mean:"), [square]
    if isinstance(law, MomentsLaw | RawMomentsLaw) or (
        isinstance(law, NormalLaw) and order in (1, None)
    ):
        return Words(READ_OFF), []
    if isinstance(law, IidSumLaw):
        return _for_sum(law, order)
    if isinstance(law, TableLaw) and order is not None and len(law.rows[0]) == 1:
        rows = zip(law.rows, law.probabilities, strict=True)
        terms = (formula(value) ** order * chance for (value,), chance in rows)
        return Words("Each value is weighted by its probability:"), [total(terms)]
    letters = (
        _LETTERS.get(law.notation()[0]) if type(law).__module__.startswith("exactest.") else None
    )
    if letters is None or (order or 2) > 4:
        return Words("By the formula for the {} of its law:", kind), []
    symbols = {field: sp.Symbol(letter, positive=True) for field, letter in letters.items()}
    generic = replace(law, **symbols)
    pattern = tidy(_moment(generic, order))
    pattern = sp.factor_terms(pattern, clear=True) if pattern.is_Add else pattern
    rule = {symbol: getattr(law, field) for field, symbol in symbols.items()}
    words = Words("The {} of {} is {}:", kind, Notation(generic), pattern)
    is_renaming = all(value.is_Symbol for value in rule.values())
    return words, [] if is_renaming else [filled(pattern, rule)]


def _moment(law: JointLaw, order: int | None) -> Any:
    moment: Any = law.summed if isinstance(law, TableLaw) else law.joint_moment
    return moment({0: 2}) - moment({0: 1}) ** 2 if order is None else moment({0: order})


def _for_sum(law: IidSumLaw, order: int | None) -> tuple[Words, list[Formula]]:
    if order is not None and order > 2:
        return Words("Multiplying out the power of a sum of independent terms:"), []
    mean = product([law.count, tidy(_moment(law.term, 1))])
    if order == 1:
        return Words("The means of the terms add:"), [mean]
    spread = product([law.count, tidy(_moment(law.term, None))])
    if order is None:
        return Words("The terms are independent, so their variances add:"), [spread]
    words = Words("Means and variances of independent terms add, and give the second moment:")
    return words, [spread + mean**2]


def filled(pattern: sp.Expr, rule: Mapping[sp.Symbol, sp.Expr]) -> Formula:
    """A formula with values in place of its letters, and nothing worked out."""
    if pattern.is_Add:
        terms = sorted(pattern.as_ordered_terms(), key=lambda t: t.could_extract_minus_sign())
        return total(filled(term, rule) for term in terms)
    if pattern.could_extract_minus_sign():
        return Negative(filled(-pattern, rule))
    top, bottom = sp.fraction(pattern)
    if bottom != 1 and not pattern.is_Rational:
        return filled(top, rule) / filled(bottom, rule)
    if pattern.is_Mul:
        return product(filled(factor, rule) for factor in pattern.as_ordered_factors())
    if pattern.is_Pow and pattern.exp.is_Integer:
        return filled(pattern.base, rule) ** int(pattern.exp)
    return formula(pattern.xreplace(rule))


def moment_given_parents(variables: Sequence[RandomVariable], powers: Sequence[int]) -> Any:
    """The mean of a product of powers of one draw, given its parents; None if the law has none."""
    orders = {variable.component: power for variable, power in zip(variables, powers, strict=True)}
    moment = variables[0].source.law.joint_moment(orders)
    return None if moment is None else neat(sp.sympify(moment))


def neat(expr: sp.Expr) -> sp.Expr:
    """As `tidy`, but Q*(1 - Q) for -Q*(Q - 1): a random parameter is often a probability."""
    found = tidy(expr)
    factors = sp.Mul.make_args(found)
    turned = next((f for f in factors if f.is_Add and f.as_coeff_Add()[0] < 0), None)
    if turned is None or not (found.is_Mul and found.could_extract_minus_sign()):
        return found
    return sp.Mul(-1, -turned, *(factor for factor in factors if factor is not turned))
