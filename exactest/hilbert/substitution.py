"""Reading the values that users give for variables and for parameters. Both match by name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp

from exactest.errors import QueryError, UndefinedError
from exactest.exact.evaluation import UNDEFINED, compiled
from exactest.exact.printing import brief, text
from exactest.exact.reading import check_beside_data, read_finite
from exactest.exact.values import to_expr, to_value
from exactest.model.built import definition
from exactest.model.graph import Names
from exactest.model.variable import RandomVariable, is_random, variables_in


def _name(key: Any) -> str:
    return key if isinstance(key, str) else text(key)


def observed_values(observations: Sequence[sp.Expr], values: Any) -> list[sp.Expr]:
    """The value of each observation, from values of it or of the variables in it."""
    if not hasattr(values, "items"):
        raise QueryError(
            "`at` takes a mapping, as in est.at({X: 4}). For plain values call est(4)."
        )
    check_beside_data((value for _, value in values.items()), observations)
    named = {_name(key): read_finite(value, f"The value of {key}") for key, value in values.items()}
    for name, symbol in Names(observations).symbols.items():
        if name in named and not isinstance(symbol, RandomVariable):
            raise QueryError(f"{name} is a parameter. Give it a value with est.subs({name}, ...).")
    return [_value(observation, named) for observation in observations]


def _value(expr: sp.Expr, named: Mapping[str, sp.Expr]) -> sp.Expr:
    if is_random(expr) and _name(expr) in named:
        return named[_name(expr)]
    if isinstance(expr, RandomVariable):
        if (meaning := definition(expr)) is None:
            raise QueryError(f"The estimate needs a value of {expr}. Add it to the mapping.")
        try:
            return _value(meaning, named)
        except QueryError:
            raise QueryError(
                f"The estimate needs a value of {expr}. Add it to the mapping."
            ) from None
    variables = variables_in(expr)
    value_at = compiled(expr, {variable: place for place, variable in enumerate(variables)})
    value = value_at([to_value(_value(variable, named)) for variable in variables])
    if value is UNDEFINED:
        raise UndefinedError(
            f"The observation {brief(expr)} has no value there. Choose other values."
        )
    return to_expr(value)


def parameter_values(
    exprs: Sequence[sp.Basic], arguments: Sequence[Any]
) -> dict[sp.Symbol, sp.Expr]:
    """The arguments of `subs`: a parameter and its value, a mapping, or a list of pairs."""
    try:
        given: Any = [arguments] if len(arguments) == 2 else arguments[0]
        pairs = dict(given)
    except (TypeError, ValueError, IndexError):
        raise QueryError('Write est.subs(p, "1/3"), or est.subs({p: "1/3", n: 5}).') from None
    symbols, chosen = Names(exprs).symbols, {}
    for key, value in pairs.items():
        symbol = symbols.get(_name(key))
        if isinstance(symbol, RandomVariable) or not isinstance(key, str | sp.Symbol):
            raise QueryError(
                f"{key} is not a parameter. For observed values use est.at or est(...)."
            )
        if symbol is None and isinstance(key, str):
            raise QueryError(f"The model has no parameter named {key!r}. Check the spelling.")
        if symbol is not None:
            chosen[symbol] = _allowed(symbol, read_finite(value, f"The value of {key}"))
    return chosen


def _allowed(symbol: sp.Symbol, value: sp.Expr) -> sp.Expr:
    for assumption, truth in symbol._assumptions_orig.items():
        if getattr(value, f"is_{assumption}") is (not truth):
            raise UndefinedError(
                f"{symbol} was declared with {assumption}={truth}, which {brief(value)} is not. "
                "Choose another value, or build the model with this one."
            )
    return value
