"""Formulas that stay as they were written. One object is both printed and evaluated.

SymPy would multiply 201/35*(X - 7/2) out, and would fold 1*1 + 2*2 to 5.
"""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import reduce
from typing import Any

import sympy as sp

from exactest.exact.radicals import root
from exactest.exact.values import to_expr
from exactest.explain.decimals import with_short_constants
from exactest.explain.judge import Judge, plain
from exactest.explain.styles import Style, ends, joined

MOST_SHOWN_TERMS = 9


class Rank(IntEnum):
    """How tightly a formula holds together; a looser one needs brackets inside a tighter one."""

    SUM = 0
    FRACTION = 1
    PRODUCT = 2
    POWER = 3
    ATOM = 4


class Formula(ABC):
    """Mathematics that can be written and evaluated. `+ - * / **` build larger formulas."""

    rank = Rank.ATOM

    @abstractmethod
    def written(self, style: Style) -> str:
        """The formula as text or as LaTeX."""

    @abstractmethod
    def value(self, judge: Judge) -> Any:
        """What it equals: a SymPy expression or matrix."""

    def rank_in(self, style: Style) -> Rank:
        """The rank of what is written."""
        return self.rank

    def within(self, style: Style, rank: Rank) -> str:
        """As `written`, in brackets if it is looser than `rank`."""
        own = self.rank_in(style)
        own = Rank.PRODUCT if own is Rank.FRACTION and not style.is_flat else own
        written = self.written(style)
        return style.brackets(written) if own < rank or written.startswith("-") else written

    def __repr__(self) -> str:
        return self.written(Style())

    def __add__(self, other: Any) -> Formula:
        return total([*(self.terms if isinstance(self, Sum) else [self]), other])

    def __sub__(self, other: Any) -> Formula:
        return self + Negative(formula(other))

    def __mul__(self, other: Any) -> Formula:
        return product([self, other])

    def __truediv__(self, other: Any) -> Formula:
        return Quotient(self, formula(other))

    def __pow__(self, exponent: int) -> Formula:
        return self if exponent == 1 else Power(self, exponent)


@dataclass(frozen=True, repr=False)
class Exact(Formula):
    """A SymPy expression, as SymPy writes it."""

    expr: Any
    observed: tuple[tuple[sp.Dummy, sp.Expr], ...] = ()
    """What each placeholder stands for. SymPy would multiply (A + B)/2 out, and hide A + B."""
    is_spelt_out: bool = False
    """Whether it is written in full, even if it has been given a letter."""

    def _shown(self, style: Style) -> Any:
        shown = self.expr if self.is_spelt_out else style.abbreviated(self.expr)
        shown = with_short_constants(shown) if isinstance(shown, sp.Basic) else shown
        return shown.xreplace({slot: style.abbreviated(each) for slot, each in self.observed})

    def rank_in(self, style: Style) -> Rank:
        expr = self._shown(style)
        if expr.is_Add or isinstance(expr, sp.Piecewise | sp.Mod):
            return Rank.SUM
        if any(map(_divides, sp.Mul.make_args(expr))):
            return Rank.FRACTION
        if expr.is_Mul:
            return Rank.PRODUCT
        return Rank.POWER if expr.is_Pow or isinstance(expr, sp.exp) else Rank.ATOM

    def written(self, style: Style) -> str:
        return style.exact(self._shown(style))

    def value(self, judge: Judge) -> Any:
        return self.whole

    @property
    def whole(self) -> Any:
        """The expression, with no placeholders."""
        return self.expr.xreplace(dict(self.observed))


def in_terms_of(expr: sp.Expr, slots: Sequence[sp.Dummy], given: Sequence[sp.Expr]) -> Exact:
    """A function of some observations, from its formula in their placeholders."""
    return Exact(plain(expr), tuple(zip(slots, given, strict=True)))


def _divides(factor: sp.Basic) -> bool:
    return (factor.is_Rational and factor.q > 1) or (factor.is_Pow and factor.exp.is_negative)


def formula(item: Any) -> Formula:
    """A formula as it is; a number or a SymPy expression as an `Exact`."""
    return item if isinstance(item, Formula) else Exact(plain(to_expr(item)))


@dataclass(frozen=True, repr=False)
class Named(Formula):
    """A letter that stands for another formula. The accent is "", "hat" or "tilde"."""

    name: str
    meaning: Any
    accent: str = ""

    def written(self, style: Style) -> str:
        return style.name(self.name, self.accent)

    def value(self, judge: Judge) -> Any:
        return formula(self.meaning).value(judge)


@dataclass(frozen=True, repr=False)
class Sum(Formula):
    """Terms in order. A long sum shows its ends, and is evaluated whole."""

    terms: tuple[Formula, ...]
    rank = Rank.SUM

    def written(self, style: Style) -> str:
        places = ends(len(self.terms), MOST_SHOWN_TERMS)
        return joined([style.dots if p is None else self.terms[p].written(style) for p in places])

    def value(self, judge: Judge) -> Any:
        values = [term.value(judge) for term in self.terms]
        return reduce(operator.add, values) if values[0].is_Matrix else sp.Add(*values)


@dataclass(frozen=True, repr=False)
class Negative(Formula):
    """Minus a formula."""

    inner: Formula
    rank = Rank.SUM

    def written(self, style: Style) -> str:
        return "-" + self.inner.within(style, Rank.FRACTION)

    def value(self, judge: Judge) -> Any:
        return -self.inner.value(judge)


@dataclass(frozen=True, repr=False)
class Product(Formula):
    """Factors in order, which may be matrices."""

    factors: tuple[Formula, ...]
    rank = Rank.PRODUCT

    def written(self, style: Style) -> str:
        places = ends(len(self.factors), MOST_SHOWN_TERMS)
        parts = [
            style.dots if p is None else self.factors[p].within(style, Rank.PRODUCT) for p in places
        ]
        first: Any = self.factors[0]
        is_number = isinstance(first, Exact) and first.expr.is_number
        if is_number and first.rank_in(style) > Rank.SUM and first.written(style).startswith("-"):
            parts[0] = "-" + Exact(-first.expr).within(style, Rank.PRODUCT)
        return reduce(style.times, parts)

    def value(self, judge: Judge) -> Any:
        return reduce(_times, (factor.value(judge) for factor in self.factors))


def _times(left: Any, right: Any) -> Any:
    both = left * right
    return both[0] if both.is_Matrix and both.shape == (1, 1) else both


@dataclass(frozen=True, repr=False)
class Quotient(Formula):
    """A fraction."""

    top: Formula
    bottom: Formula
    rank = Rank.FRACTION

    def written(self, style: Style) -> str:
        if style.is_flat:
            top, bottom = (
                self.top.within(style, Rank.PRODUCT),
                self.bottom.within(style, Rank.POWER),
            )
            return style.fraction(top, bottom)
        return style.fraction(_on_one_level(self.top, style), _on_one_level(self.bottom, style))

    def value(self, judge: Judge) -> Any:
        return self.top.value(judge) / self.bottom.value(judge)


def _on_one_level(part: Formula, style: Style) -> str:
    """67/4 with a slash, since a fraction inside a fraction is set too small to read."""
    if isinstance(part, Exact) and part.expr.is_Rational and part.rank_in(style) is Rank.FRACTION:
        return "/".join(style.exact(sp.Integer(n)) for n in (part.expr.p, part.expr.q))
    if isinstance(part, Power) and part.base.rank_in(style) is Rank.FRACTION:
        return style.power(style.brackets(_on_one_level(part.base, style)), str(part.exponent))
    return part.written(style)


@dataclass(frozen=True, repr=False)
class Power(Formula):
    """A whole power of a scalar."""

    base: Formula
    exponent: int
    rank = Rank.POWER

    def written(self, style: Style) -> str:
        return style.power(self.base.within(style, Rank.ATOM), str(self.exponent))

    def value(self, judge: Judge) -> Any:
        return self.base.value(judge) ** self.exponent


@dataclass(frozen=True, repr=False)
class Root(Formula):
    """A square root."""

    square: Formula
    rank = Rank.POWER

    def written(self, style: Style) -> str:
        return style.root(self.square.written(style))

    def value(self, judge: Judge) -> Any:
        return root(self.square.value(judge))


@dataclass(frozen=True, repr=False)
class Applied(Formula):
    """A SymPy function of a formula, under the name that a textbook gives it."""

    name: str
    function: Any
    inner: Formula

    def written(self, style: Style) -> str:
        return style.function(self.name, self.inner.written(style))

    def value(self, judge: Judge) -> Any:
        return self.function(self.inner.value(judge))


def total(terms: Iterable[Any]) -> Formula:
    """The sum of some formulas or expressions."""
    listed = tuple(map(formula, terms))
    return Sum(listed) if len(listed) > 1 else listed[0] if listed else formula(0)


def product(factors: Iterable[Any]) -> Formula:
    """The product of some formulas or expressions."""
    listed = tuple(map(formula, factors))
    return Product(listed) if len(listed) > 1 else listed[0] if listed else formula(1)


def scaled(weight: Any, item: Any) -> Formula:
    """A multiple of a formula, with no factor of 1 shown."""
    item, weight = formula(item), plain(to_expr(weight))
    if item == Exact(sp.S.One):
        return formula(weight)
    if weight.could_extract_minus_sign() and not weight.is_Add:
        return Negative(scaled(-weight, item))
    return item if weight == 1 else product([weight, item])


def weighted(weights: Sequence[Any], items: Sequence[Any]) -> Formula:
    """A linear combination, without the terms of weight 0."""
    return total(scaled(w, item) for w, item in zip(weights, items, strict=True) if w != 0)


def shifted(item: Any, mean: Any) -> Formula:
    """`item` minus a constant, which is not shown if it is 0."""
    if mean == 0:
        return formula(item)
    is_negative = mean.could_extract_minus_sign() and not mean.is_Add
    return formula(item) + -mean if is_negative else formula(item) - mean


def listed(items: Sequence[Any], style: Style, most: int = 6) -> str:
    """Some formulas or expressions with commas between, and the middle left out of many."""
    places = ends(len(items), most)
    dots = style.dots.replace("cdots", "dots")
    return ", ".join(dots if p is None else formula(items[p]).written(style) for p in places)
