"""The one zero test, for pivots, events and the grouping of values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cmp_to_key, lru_cache
from itertools import product
from random import Random

import sympy as sp

from exactest.errors import ExactestError, UndecidableError, UndefinedError
from exactest.exact.deadline import attempt
from exactest.exact.enclosure import Enclosure
from exactest.exact.field import Field, TooManyTerms
from exactest.exact.printing import brief
from exactest.exact.values import Value, is_rational, is_undefined, to_expr

_QUICK_BITS = (96, 1024)
_DEEP_BITS = (8192, 65536)
_MAX_EXPANDED = 20_000
_MAX_LANDMARKS = 60
_TRIAL_POINTS = 12
_PERIODIC = (sp.functions.elementary.trigonometric.TrigonometricFunction, sp.sinh, sp.cosh, sp.tanh)


@lru_cache(maxsize=4096)
def is_zero(expr: sp.Expr) -> bool:
    """Whether an expression is zero for every value of its symbols. Either answer is proved.

    >>> is_zero(sp.sin(1)**2 + sp.cos(1)**2 - 1), is_zero(sp.exp(-200))
    (True, False)
    """
    if expr.is_Rational:
        return expr.p == 0
    if expr.is_number and _is_seen_nonzero(expr, _QUICK_BITS):
        return False
    in_field = _decide_in_field(expr)
    if in_field is not None:
        return in_field
    if not expr.is_number and any(_is_seen_nonzero(at, _QUICK_BITS) for at in _trials(expr)):
        return False
    if expr.has(*_PERIODIC) and _decide_in_field(expr.rewrite(sp.exp)):
        return True
    if expr.is_number and _is_seen_nonzero(expr, _DEEP_BITS):
        return False
    if attempt(lambda: _simplifies_to_zero(expr)):
        return True
    raise UndecidableError(
        f"Could not decide whether {brief(expr)} is zero. Write it in a simpler form, or give its "
        "symbols values."
    )


def _is_seen_nonzero(constant: sp.Expr, precisions: Iterable[int]) -> bool:
    return any(Enclosure(constant, bits).excludes_zero for bits in precisions)


def _decide_in_field(expr: sp.Expr) -> bool | None:
    try:
        field = Field([expr], max_terms=_MAX_EXPANDED)
        if field.lift(expr)[0].is_zero():
            return True
    except TooManyTerms:
        return None
    return False if field.is_free else None


def _trials(expr: sp.Expr) -> Iterator[sp.Expr]:
    """The expression at points that respect its symbols' assumptions, probabilities first."""
    random = Random(0)
    symbols = sorted(expr.free_symbols, key=sp.default_sort_key)
    for trial in range(_TRIAL_POINTS):
        point = {}
        for symbol in symbols:
            size = sp.Rational(random.randint(1, 96 * (1 + trial**2)), 97)
            if symbol.is_integer:
                size = sp.Integer(2 * random.randint(1, 4 + trial**2) + bool(symbol.is_odd))
                size += trial % 2 if symbol.is_even is None else 0
            flips = symbol.is_nonpositive or (not symbol.is_nonnegative and trial % 3 == 2)
            point[symbol] = -size if flips else size
        yield from _at(expr, point)
    # A mass such as 1/factorial(1 - k) is zero for all but the first whole numbers.
    whole = [symbol for symbol in symbols if symbol.is_integer]
    for least in (sp.S.Zero, sp.S.One) if whole else ():
        yield from _at(expr, point | {s: least for s in whole if _may_take(s, least)})
    # A condition or a kink may hide where it is not zero, so try around the numbers in it.
    has_kink = expr.has(sp.Rel, sp.Max, sp.Min, sp.Abs, sp.sign, sp.Heaviside)
    numbers = sorted({abs(number) for number in expr.atoms(sp.Rational)} if has_kink else ())
    for symbol, number, step in product(symbols, numbers[:_MAX_LANDMARKS], (0, sp.S.Half, 1)):
        for value in (number + step, -number - step):
            if _may_take(symbol, value):
                yield from _at(expr, {**point, symbol: value})


def _may_take(symbol: sp.Symbol, value: sp.Expr) -> bool:
    stated = symbol._assumptions_orig.items()
    return all(getattr(value, f"is_{name}") == truth for name, truth in stated)


def _at(expr: sp.Expr, point: dict[sp.Symbol, sp.Expr]) -> Iterator[sp.Expr]:
    with suppress(ExactestError, TypeError):
        yield expr.xreplace(point)


def _simplifies_to_zero(expr: sp.Expr) -> bool:
    if expr.is_number and expr.is_algebraic:
        unknown = sp.Dummy()
        return bool(sp.minimal_polynomial(expr, unknown) == unknown)
    expr = sp.piecewise_fold(expr.rewrite(sp.Piecewise)) if expr.has(sp.Rel) else expr
    return bool(sp.simplify(expr) == 0 or sp.simplify(sp.expand_func(expr).expand()) == 0)


def sign(expr: sp.Expr) -> int | None:
    """-1, 0 or 1; None if that depends on symbols. A constant that is not real is refused."""
    if expr.is_Rational:
        return (expr.p > 0) - (expr.p < 0)
    if not expr.is_number:
        if expr.is_positive or expr.is_negative:
            return 1 if expr.is_positive else -1
        return 0 if _decide_in_field(expr) else None
    if not is_real(expr):
        raise UndefinedError(f"{brief(expr)} is not a real number, so it has no order.")
    if is_zero(expr):
        return 0
    for bits in _QUICK_BITS + _DEEP_BITS:
        if (found := Enclosure(expr, bits).sign) is not None:
            return found
    raise UndecidableError(f"Could not decide the sign of {brief(expr)}. Write it more simply.")


@lru_cache(maxsize=4096)
def is_real(expr: sp.Expr) -> bool:
    """Whether an expression is real. Symbols are real, and assumed to keep it so."""
    if expr.is_Rational:
        return True
    if is_undefined(expr):
        return False
    if not expr.is_number:
        if expr.is_Add or expr.is_Mul:
            unreal = [part for part in expr.args if not is_real(part)]
            return not unreal or bool(expr.is_real)
        return expr.is_real is not False and not expr.has(sp.I)
    if Enclosure(expr, _QUICK_BITS[-1]).is_complex:
        return False
    return bool(expr.is_real) or not expr.has(sp.I) or is_zero(sp.im(expr))


def compare(left: Value, right: Value) -> int | None:
    """The sign of left - right; None if that depends on symbols."""
    if is_rational(left) and is_rational(right):
        return (left > right) - (left < right)
    return sign(to_expr(left) - to_expr(right))


def representatives(values: Iterable[Value]) -> dict[Value, Value]:
    """Each value mapped to the simplest one that equals it for every value of its symbols."""
    found = {value: value for value in values}
    if all(map(is_rational, found)):
        return found
    symbolic = [value for value in found if not to_expr(value).is_number]
    numeric = [value for value in found if to_expr(value).is_number]
    for run in _overlapping({value: to_expr(value) for value in numeric}):
        _merge_equal(run, found)
    # Equal expressions are equal at a point, so only those that meet there are compared.
    probes = next(_trials(sp.Tuple(*found)), None) if symbolic else None
    if probes is not None:
        for run in _overlapping(dict(zip(found, probes, strict=True))):
            _merge_equal(run, found)
    return found


def _overlapping(constants: dict[Value, sp.Expr]) -> Iterator[list[Value]]:
    bounds = {
        key: Enclosure(constant, _QUICK_BITS[0]).bounds for key, constant in constants.items()
    }
    run: list[Value] = []
    reach = float("-inf")
    for key in sorted(bounds, key=bounds.__getitem__):
        low, high = bounds[key]
        if run and low > reach:
            yield run
            run = []
        run.append(key)
        reach = max(reach, high)
    yield run


def _merge_equal(run: list[Value], found: dict[Value, Value]) -> None:
    if len(run) < 2:
        return
    distinct: list[Value] = []
    for value in sorted(run, key=lambda v: -1 if is_rational(v) else sp.count_ops(v)):
        twin = next((d for d in distinct if is_zero(to_expr(value) - to_expr(d))), None)
        if twin is None:
            distinct.append(value)
        found[value] = value if twin is None else twin


def in_order(values: Iterable[Value]) -> list[Value]:
    """Values in increasing order; where symbols hide the order, in a fixed one."""
    listed = list(values)
    if all(map(is_rational, listed)):
        return sorted(listed)
    listed.sort(key=lambda value: sp.default_sort_key(to_expr(value)))
    return sorted(listed, key=cmp_to_key(lambda left, right: compare(left, right) or 0))
