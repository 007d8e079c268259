"""Checks that come before any shortcut: valid laws, and expressions that have a value."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations_with_replacement
from typing import NamedTuple

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine import densities, tables
from exactest.engine.expectation import Expectations
from exactest.engine.ranges import inlined, is_integer_valued, is_sure
from exactest.errors import (
    ExactestError,
    LimitError,
    ModelError,
    NoClosedFormError,
    UndefinedError,
    UndeterminedError,
)
from exactest.exact.calculus.cases import BRANCHING
from exactest.exact.calculus.pieces import where_zero
from exactest.exact.evaluation import UNDEFINED, evaluate
from exactest.exact.functions import (
    Indicator,
    IsCovariance,
    IsDefined,
    IsReal,
    IsWhole,
    Largest,
    negation,
)
from exactest.exact.lookup import Rows
from exactest.exact.printing import brief
from exactest.exact.zero import is_real, sign
from exactest.model.built import definition, named_by
from exactest.model.variable import Source, ancestors, invalid, is_random, variables_in

_SMOOTH = (sp.Add, sp.Mul, sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.erf, sp.erfc, sp.Eq, sp.Ne)
_INEQUALITY = sp.core.relational._Inequality
_ORDERED = (
    *(_INEQUALITY, sp.Max, sp.Min, Largest, sp.floor, sp.ceiling, sp.sign),
    *(sp.Heaviside, sp.atan, sp.tanh),
)
_TRANSPARENT = (sp.Abs, sp.re, sp.im, Indicator, sp.Not)
_MAX_SHOWN = 3


class _Need(NamedTuple):
    """A condition that must hold wherever the guards do, for `expr` to have a value."""

    expr: sp.Basic
    condition: Boolean
    guards: tuple[Boolean, ...]


class Validity:
    """Refuses invalid laws, poles and complex values. What symbols leave open is assumed."""

    def __init__(self, engine: Expectations) -> None:
        self._engine = engine
        self._checked: set[Source] = set()
        self._plain: set[sp.Basic] = set()
        """Expressions and definitions that are real wherever their variables are."""

    def check_laws(self, exprs: Sequence[sp.Basic]) -> None:
        """Refuse a law whose parameters are invalid with positive probability."""
        sources = {variable.source: None for variable in variables_in(*exprs)}
        self._engine.algebra.register(sources)
        for source in ancestors(sources, self._checked):
            named = named_by(source.law)
            if named is not None:
                # A definition equals its expression, so a condition may exclude its poles.
                if not any(self._needs(named, True, ())):
                    self._plain.add(named)
            elif not source.is_validated:
                self._check_law(source)
                source.is_validated = True
            self._checked.add(source)

    def _check_law(self, source: Source) -> None:
        for parameter in source.law.parameters:
            try:
                self._refuse_undefined(parameter, True, ())
            except UndefinedError as error:
                raise ModelError(f"The law of {source.name} is invalid. {error}") from None
        network = self._engine.network
        if (
            source.open_requirements
            and source.law.is_built_in
            and network.is_listable(*source.inputs)
        ):
            with suppress(LimitError):
                if (draw := network.draw(source)) and draw.is_valid_throughout():
                    return
        assumed = []
        for requirement in source.open_requirements:
            try:
                if self._where_sure(requirement.condition, ()) is sp.false:
                    raise invalid(source, requirement, self._witness(requirement.condition, ()))
            except (UndeterminedError, NoClosedFormError):
                assumed.append(requirement)
        for first, second in combinations_with_replacement(assumed, 2):
            if self._moments_refute(first.condition, second.condition):
                raise invalid(source, first, ", whose moments rule that out")

    def _moments_refute(self, first: Boolean, second: Boolean) -> bool:
        """Where the law of a parameter is not known, its moments may still be impossible."""
        if not (isinstance(first, _INEQUALITY) and isinstance(second, _INEQUALITY)):
            return False
        gap, other = (each.gts - each.lts for each in (first, second))
        if (
            any(variable.source.law.normal() for variable in variables_in(gap))
            and gap.is_polynomial()
        ):
            return max(sp.degree(gap, variable) for variable in variables_in(gap)) == 1
        signs = []
        for expr in (gap, gap * other):
            with suppress(ExactestError):
                signs.append(
                    sign(
                        self._engine.ring.expr(self._engine.mean([self._engine.algebra.term(expr)]))
                    )
                )
        # What is never negative and has mean 0 is 0.
        return -1 in signs or signs == [0, 1]

    def check_values(self, expr: sp.Basic, event: Boolean, real: bool) -> None:
        """Refuse an expression that has no value, or no real one, somewhere on an event."""
        for proviso in self._refuse_undefined(expr, real, sp.And.make_args(event)):
            self._engine.provisos[proviso] = None

    def _refuse_undefined(
        self, expr: sp.Basic, real: bool, guards: Sequence[Boolean]
    ) -> list[Boolean]:
        provisos = []
        for need in self._needs(expr, real, tuple(guards)):
            holds = self._where_sure(need.condition, need.guards)
            if holds is sp.false:
                raise self._undefined(need)
            provisos += [holds] * (holds is not sp.true)
        return provisos

    def _needs(self, expr: sp.Basic, real: bool, guards: tuple[Boolean, ...]) -> Iterator[_Need]:
        if expr.is_Rational or expr in self._plain or isinstance(expr, Rows):
            return
        if (named := definition(expr)) is not None:
            yield from self._needs(named, real, guards)
        elif expr.is_Symbol or expr is sp.true or expr is sp.false:
            return
        elif isinstance(expr, sp.Expr) and not is_random(expr):
            if evaluate(expr) is UNDEFINED or (real and not is_real(expr)):
                yield _Need(expr, sp.false, guards)
        elif _is_total(expr):
            is_ordered = isinstance(expr, _ORDERED)
            for arg in expr.args:
                yield from self._needs(
                    arg, is_ordered or (real and not isinstance(expr, _TRANSPARENT)), guards
                )
        else:
            yield from self._partial_needs(expr, real, guards)

    def _partial_needs(
        self, expr: sp.Basic, real: bool, guards: tuple[Boolean, ...]
    ) -> Iterator[_Need]:
        inner = list(self._operand_needs(expr, real, guards))
        is_guard = isinstance(expr, sp.And | sp.Or | sp.ITE) or (
            expr.is_Piecewise and expr.args[-1].cond is sp.true
        )
        if is_guard and not inner:
            return
        if self._engine.network.is_listable(expr):
            yield _Need(expr, IsDefined(expr), guards)
            if real and isinstance(expr, sp.Expr):
                yield _Need(expr, IsReal(expr), guards)
        else:
            yield from inner
            yield from (_Need(expr, condition, guards) for condition in _domain(expr))

    def _operand_needs(
        self, expr: sp.Basic, real: bool, guards: tuple[Boolean, ...]
    ) -> Iterator[_Need]:
        if expr.is_Piecewise:
            for value, when in expr.args:
                yield from self._needs(when, True, guards)
                yield from self._needs(value, real, (*guards, when))
                guards = (*guards, negation(when))
        elif isinstance(expr, sp.And | sp.Or):
            safe = [part for part in expr.args if not any(self._needs(part, True, ()))]
            guards = (*guards, *(safe if isinstance(expr, sp.And) else map(negation, safe)))
            for part in set(expr.args).difference(safe):
                yield from self._needs(part, True, guards)
        else:
            for arg in expr.args:
                yield from self._needs(arg, True, guards)

    def _where_sure(self, condition: Boolean, guards: Sequence[Boolean]) -> Boolean:
        """The values of the parameters at which a condition holds almost surely on the guards."""
        engine = self._engine
        if engine.network.is_listable(condition):
            possible = engine.network.possible_values(condition)
            if possible is not None and not any(v is False or v is UNDEFINED for v in possible):
                return sp.true
        elif isinstance(condition, IsWhole):
            (value,) = condition.args
            if (is_whole := is_integer_valued(value)) is None and inlined(value).has(*BRANCHING):
                return self._where_sure(sp.Eq(sp.floor(value), value, evaluate=False), guards)
            return sp.false if is_whole is False else sp.true
        elif isinstance(condition, IsCovariance) or is_sure(condition):
            return sp.true
        failure = [(Indicator(event), 1) for event in (*guards, negation(condition))]
        if engine.network.is_listable(condition, *guards):
            return where_zero(engine.ring.expr(tables.mean(engine.network, failure)))
        return densities.where_impossible(engine.network, failure)

    def _witness(self, condition: Boolean, guards: Sequence[Boolean]) -> str:
        """Words such as " when K = 0"."""
        variables = variables_in(condition)
        failure = [(Indicator(event), 1) for event in (*guards, negation(condition))]
        if not variables:
            return ""
        if len(variables) <= _MAX_SHOWN and self._engine.network.is_listable(condition, *guards):
            try:
                values = next(iter(tables.table(self._engine.network, variables, failure)))
                pairs = zip(variables, values, strict=True)
                return " when " + ", ".join(f"{name} = {brief(value)}" for name, value in pairs)
            except ExactestError:
                pass
        return f" for some values of {', '.join(v.name for v in variables[:_MAX_SHOWN])}"

    def _undefined(self, need: _Need) -> UndefinedError:
        where = self._witness(need.condition, need.guards)
        if isinstance(need.condition, IsReal) or (
            need.condition is sp.false and need.expr.has(sp.I)
        ):
            return UndefinedError(
                f"{brief(need.expr)} is not real{where}, and this needs real values. Use Abs, "
                "real_root, re or im, or condition on an event where it is real."
            )
        return UndefinedError(
            f"{brief(need.expr)} has no real value{where}. Exclude that with given=, or say what "
            "it is there with Piecewise((value, condition), (0, True))."
        )


def _is_total(expr: sp.Basic) -> bool:
    """Whether an operation has a real value for all real operands."""
    if expr.is_Pow:
        return bool(
            (expr.exp.is_Integer and expr.exp > 0) or (expr.base.is_Rational and expr.base > 0)
        )
    if isinstance(expr, sp.Mod):
        return bool(expr.args[1].is_Rational)
    return isinstance(expr, _SMOOTH + _ORDERED + _TRANSPARENT)


def _domain(expr: sp.Basic) -> Iterator[Boolean]:
    """Where an operation has a real value, for those that the density route can integrate."""
    if expr.is_Piecewise:
        yield sp.Or(*(when for _, when in expr.args))
    elif isinstance(expr, sp.log):
        yield sp.Gt(expr.args[0], 0)
    elif isinstance(expr, sp.Mod):
        yield sp.Ne(expr.args[1], 0)
    elif isinstance(expr, sp.asin | sp.acos):
        yield sp.Le(abs(expr.args[0]), 1)
    elif expr.is_Pow:
        base, exponent = expr.args
        # A symbolic base or exponent is taken to be valid.
        if is_random(base) or base.is_number:
            if is_random(exponent) or exponent.is_negative:
                yield sp.Ne(base, 0) | sp.Ge(exponent, 0)
            if is_integer_valued(exponent) is not True:
                yield sp.Ge(base, 0)
