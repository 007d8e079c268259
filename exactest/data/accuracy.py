"""Checking another solver's coefficients against exact ones."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import sympy as sp

from exactest.errors import QueryError
from exactest.exact.reading import read


def correct_digits(
    exact: Mapping[str, sp.Rational], names: Sequence[str], others: Any
) -> Iterator[tuple[str, sp.Expr]]:
    """The whole part of NIST's log relative error: oo if there is no error, and never below 0."""
    for (name, value), other in zip(exact.items(), _in_order(exact, names, others), strict=True):
        if isinstance(other, str) or hasattr(other, "is_Rational"):
            other = sp.Rational(other) if isinstance(other, sp.Float) else read(other)
        yield name, _digits(Fraction(value.p, value.q), other)


def _digits(exact: Fraction, other: Any) -> sp.Expr:
    try:
        is_rational = hasattr(other, "numerator")
        parts = (other.numerator, other.denominator) if is_rational else other.as_integer_ratio()
    except (ValueError, OverflowError):
        return sp.S.Zero  # A nan or an infinity.
    except AttributeError:
        raise QueryError(f"A coefficient is a {type(other).__name__}. Give numbers.") from None
    error = abs(Fraction(*map(int, parts)) - exact) / (abs(exact) or 1)
    if not error:
        return sp.oo
    times = error.denominator // error.numerator
    guess = round(math.log10(times or 1))
    return sp.Integer(max(guess - (10**guess > times), 0))


def _in_order(exact: Mapping[str, Any], names: Sequence[str], others: Any) -> list[Any]:
    """By name if the names are ours, and else by position."""
    if hasattr(others, "keys"):
        if all(name in others.keys() for name in exact):  # noqa: SIM118 - a series has keys
            return [others[name] for name in exact]
        keys = list(others.keys())
        if any(key in exact and list(exact).index(key) != at for at, key in enumerate(keys)):
            raise QueryError(f"The names {keys} are not {list(exact)}. Pass a list in that order.")
        others = [others[key] for key in keys]
    if hasattr(others, "ravel"):
        others = others.ravel()
    listed = list(others) if isinstance(others, Iterable) else [others]
    if len(listed) == len(names) != len(exact):
        raise QueryError(
            "Some terms are collinear, so solvers may differ and all be right. Give the other "
            f"solver only these: {', '.join(exact)}."
        )
    if len(listed) != len(exact):
        raise QueryError(f"Give {len(exact)} coefficients, in this order: {', '.join(exact)}.")
    return listed
