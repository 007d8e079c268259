"""Powers times exponentials of one variable, through its generating function."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactest.engine.ranges import is_whole_law, stand_in
from exactest.exact.calculus.bounds import slope_and_rest
from exactest.exact.calculus.cells import Cell, eliminated, smooth_cells, total
from exactest.exact.calculus.regions import Region
from exactest.exact.calculus.waves import has_whole_part, is_turning
from exactest.exact.functions import Indicator
from exactest.exact.values import to_expr
from exactest.model.built import IidSumLaw
from exactest.model.law import JointLaw, Law
from exactest.model.variable import RandomVariable, is_random, symbols_in


def averaged(
    factors: Sequence[sp.Expr], weight: sp.Expr, variable: RandomVariable, law: JointLaw
) -> tuple[tuple[sp.Expr, ...], sp.Expr] | None:
    """The other factors and the weight, once the variable is averaged out; or None."""
    inside = sp.Mul(weight, *(factor for factor in factors if factor.has(variable)))
    weight, varying = inside.as_independent(variable, as_Add=False)
    power, growth, rate = 0, sp.S.One, sp.S.Zero
    for factor in sp.Mul.make_args(varying):
        base, exponent = factor.as_base_exp()
        if base == variable and exponent.is_Integer and exponent > 0:
            power += exponent
        elif not base.has(variable) and base != 0 and (line := slope_and_rest(exponent, variable)):
            weight, growth = weight * base ** line[1], growth * base ** line[0]
            rate += line[0] * sp.log(base)
        else:
            return None
    is_whole = is_whole_law(law)
    argument = growth if is_whole else rate
    if argument == int(is_whole) or _may_hide_a_pole(law, argument):
        return None
    free = sp.Dummy(real=True)
    found = _generating(law, free, variable)
    if found is None:
        return None
    function, converges = found
    for _ in range(power):
        function = sp.diff(function, free) * (free if is_whole else 1)
    if converges is not sp.true and argument.has(sp.I):
        return None
    value = sp.Piecewise((function, converges), (sp.oo, True)).xreplace({free: argument})
    return (*(factor for factor in factors if not factor.has(variable)), value), weight


def _may_hide_a_pole(law: JointLaw, argument: sp.Expr) -> bool:
    """An integral that is taken at a free symbol does not see where a frequency is zero."""
    if not isinstance(law, IidSumLaw) or law.term.outcome_count((0,)).is_Integer:
        return False
    may_be_whole = is_random(argument) or argument.has(*symbols_in(law.parameters))
    return is_turning(argument) and (may_be_whole or has_whole_part(argument))


def _generating(
    law: JointLaw, free: sp.Dummy, variable: RandomVariable
) -> tuple[sp.Expr, Boolean] | None:
    if isinstance(law, Law):
        return law.generating(free)
    if not isinstance(law, IidSumLaw) or law.named_law() is not None:
        return None
    term = law.term
    base = free if is_whole_law(law) else sp.exp(free)
    once: tuple[sp.Expr, Boolean] | None
    if term.outcome_count((0,)).is_Integer:
        once = (
            sp.Add(*(to_expr(p) * base ** to_expr(v) for (v,), p in term.outcomes((0,)))),
            sp.true,
        )
    elif not (once := _generating(term, free, variable)):
        unknown = stand_in(variable, term)
        if (found := term.joint_density({0: unknown})) is None:
            return None
        cell = Cell(Region(), (unknown,), base**unknown * found[0] * Indicator(found[1]))
        once = total(eliminated(smooth_cells(cell)), Region())
    return once[0] ** law.count, once[1] | sp.Eq(law.count, 0)
