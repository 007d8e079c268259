"""Continuous unknowns, and what it takes for a function of them to be zero on a whole volume."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

# Of a polynomial that is not constant, each of these is algebraically independent of it.
_TRANSCENDENTAL = (sp.exp, sp.log, sp.sin, sp.cos, sp.tan, sp.asin, sp.acos, sp.atan, sp.erf)


class Coordinate(sp.Dummy):
    """A continuous unknown. What holds for almost all of its values counts as holding."""

    __slots__ = ()


class Flatness(NamedTuple):
    """What must be zero, in whatever is not a coordinate, for a function to vanish on a volume."""

    coefficients: tuple[sp.Expr, ...]
    is_enough: bool
    """If not, its parts may be related, as exp(a*x) and 1 are at a = 0, and it must be solved."""


def moving(expr: sp.Expr) -> list[Coordinate]:
    """The coordinates that an expression varies with continuously: not those under a floor."""
    if not any(isinstance(symbol, Coordinate) for symbol in expr.free_symbols):
        return []
    level = expr.xreplace(_step_marks(expr))
    return [symbol for symbol in level.free_symbols if isinstance(symbol, Coordinate)]


def _step_marks(expr: sp.Expr) -> dict[sp.Expr, sp.Dummy]:
    return {step: sp.Dummy(real=True) for step in expr.atoms(sp.floor, sp.ceiling)}


def with_floors(expr: sp.Expr) -> sp.Expr:
    """Remainders of coordinates through floors, so that x - Mod(x, 1) is seen not to move."""

    def opened(node: sp.Expr) -> sp.Expr:
        inner, unit = node.args if isinstance(node, sp.Mod) else (node.args[0], 1)
        return inner - unit * sp.floor(inner / unit)

    if not expr.has(sp.Mod, sp.frac):
        return expr
    return expr.replace(lambda n: isinstance(n, sp.Mod | sp.frac) and bool(moving(n)), opened)


@lru_cache(maxsize=8192)
def flatness(expr: sp.Expr) -> Flatness:
    """The conditions under which an expression is zero for all nearby values of its coordinates."""
    marks, coordinates = _step_marks(expr), moving(expr)
    restore = {mark: step for step, mark in marks.items()}
    expanded = sp.expand(expr.xreplace(marks), power_exp=False, power_base=False, log=False)
    parts: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for term in sp.Add.make_args(expanded):
        fixed, varying = term.as_independent(*coordinates, as_Add=False)
        parts[varying] += fixed.xreplace(restore)
    cores = {factor for part in parts for factor in sp.Mul.make_args(part) if _is_core(factor)}
    if len(cores) < 2 and all(map(_is_independent, cores)):
        return Flatness(tuple(parts.values()), True)
    # Terms can cancel only if they have the same powers of the coordinates that are in no core.
    outer = [each for each in coordinates if not any(core.has(each) for core in cores)]
    powers = {part: part.as_independent(*outer, as_Add=False)[1] if outer else 1 for part in parts}
    tangled = {powers[part] for part in parts if not cores.isdisjoint(sp.Mul.make_args(part))}
    return Flatness(tuple(c for part, c in parts.items() if powers[part] not in tangled), False)


def _is_core(factor: sp.Expr) -> bool:
    """Whether a factor is anything but a definite power of one coordinate."""
    base, exponent = factor.args if factor.is_Pow else (factor, sp.S.One)
    return not (factor.is_number or (isinstance(base, Coordinate) and exponent.is_Rational))


def _is_independent(core: sp.Expr) -> bool:
    """Whether polynomials cannot cancel it, whatever the values of other symbols."""
    is_root = core.is_Pow and core.exp.is_Rational and not core.exp.is_Integer
    if not (is_root or isinstance(core, _TRANSCENDENTAL)):
        return False
    inner, symbols = core.args[0], core.free_symbols
    if not all(isinstance(each, Coordinate) for each in symbols) or not inner.is_polynomial():
        return False
    return not is_root or all(count == 1 for _, count in sp.sqf_list(inner, *symbols)[1])
