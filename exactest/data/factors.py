"""The values of a formula's factors: arithmetic is exact, and functions such as log are rounded."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from exactest.data.column import Column
from exactest.data.floats import nearest_doubles, printed_values, stored_values
from exactest.data.formula import is_category
from exactest.data.limits import MAX_POWER
from exactest.data.notation import Notation, read_numeral
from exactest.data.reader import Block
from exactest.data.syntax import Node
from exactest.data.values import Levels
from exactest.errors import DataError, FormulaError, LimitError

_NUMPY_NAMES = "log log2 log10 log1p exp sqrt cbrt sin cos tan arctan tanh"
_ROUNDED: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    **{name: getattr(np, name) for name in _NUMPY_NAMES.split()},
    "float": np.asarray,
}
_EXACT = ("I", "abs")


def check_factor(factor: Node) -> None:
    """Refuse a factor that no data could give values to."""
    for node in (factor.parts[0] if is_category(factor) else factor).walk():
        if node.kind in ("dot", "interaction") or is_category(node):
            raise FormulaError(f"{node.text} is not arithmetic, so cannot stand in {factor.text}.")
        if node.kind == "call" and node.value not in (*_ROUNDED, *_EXACT):
            known = ", ".join(["C", *_EXACT, *_ROUNDED])
            raise FormulaError(f"{node.value!r} is not a function of formulas. These are: {known}.")
        if node.kind == "power" and abs(_exponent(node) or 0) > MAX_POWER:
            raise LimitError(f"A power is at most {MAX_POWER}. Lower that of {node.text[:60]}.")


def is_rounded(factor: Node) -> bool:
    """Whether some step in a factor goes through doubles."""
    return any(
        node.value in _ROUNDED if node.kind == "call" else _exponent(node) is None
        for node in factor.walk()
        if node.kind in ("call", "power")
    )


def factor_values(factor: Node, block: Block, floats: str) -> Column | Levels:
    """A factor on each row of a block."""
    inner = factor.parts[0] if is_category(factor) else factor
    if inner.kind == "name":
        values = block.values[inner.value]
    else:
        values = number_values(inner, block, floats)
    needs_levels = is_category(factor) and isinstance(values, Column)
    return Levels.of_numbers(values) if needs_levels else values  # type: ignore[arg-type]


def number_values(node: Node, block: Block, floats: str) -> Column:
    """An expression that must be numeric, on each row of a block."""
    try:
        values = _Arithmetic(block, floats).of(node)
    except LimitError as error:
        raise LimitError(f"{node.text[:60]} is too long to hold. {error}") from None
    return values if len(values) == len(block) else values.spread(np.zeros(len(block), int))


def _exponent(power: Node) -> int | None:
    """The exponent, if it is a whole number as written."""
    node, sign = power.parts[1], 1
    while node.kind == "sum" and len(node.parts) == 1:
        node, sign = node.parts[0], -sign if node.value == "-" else sign
    value = _number(node) if node.kind == "number" else None
    return sign * value.numerator if value is not None and value.denominator == 1 else None


def _number(node: Node) -> Fraction:
    numeral = read_numeral(node.value, Notation())
    assert numeral
    return numeral.value


class _Arithmetic:
    def __init__(self, block: Block, floats: str) -> None:
        self._block = block
        self._read = stored_values if floats == "binary" else printed_values

    def of(self, node: Node) -> Column:
        if node.kind == "name":
            return self._block.numbers(node.value)
        if node.kind == "number":
            return Column.constant(_number(node))
        if node.kind in ("sum", "product"):
            operands = map(self._operand, node.value, node.parts)
            return functools.reduce(operator.add if node.kind == "sum" else operator.mul, operands)
        if node.kind == "compare":
            return self.of(node.parts[0]).compared(node.value, self.of(node.parts[1]))
        return self._power(node) if node.kind == "power" else self._call(node)

    def _operand(self, sign: str, node: Node) -> Column:
        values = self.of(node)
        if sign == "/":
            return self._divisor(values, node).reciprocal()
        return -values if sign == "-" else values

    def _divisor(self, values: Column, node: Node) -> Column:
        self._refuse(values.signs() == 0, f"The divisor {node.text} is zero")
        return values

    def _power(self, node: Node) -> Column:
        exponent = _exponent(node)
        if exponent is None:
            return self._rounded(np.power, node)
        return self._operand("/" if exponent < 0 else "*", node.parts[0]) ** abs(exponent)

    def _call(self, node: Node) -> Column:
        if node.value in _ROUNDED:
            return self._rounded(_ROUNDED[node.value], node)
        values = self.of(node.parts[0])
        return abs(values) if node.value == "abs" else values

    def _rounded(self, function: Callable[..., Any], node: Node) -> Column:
        with np.errstate(all="ignore"):
            results = function(*map(self._doubles, node.parts))
        self._refuse(~np.isfinite(results), f"{node.text} is not a finite real number")
        return self._read(results)

    def _doubles(self, node: Node) -> np.ndarray:
        """The nearest doubles. A quotient is rounded row by row, with no common denominator."""
        top, bottom = [], [Column.constant(1)]
        is_product = node.kind == "product"
        for sign, part in zip(node.value, node.parts, strict=True) if is_product else [("*", node)]:
            if sign == "/":
                bottom.append(self._divisor(self.of(part), part))
            else:
                top.append(self.of(part))
        return nearest_doubles(*(functools.reduce(operator.mul, side) for side in (top, bottom)))

    def _refuse(self, faulty: np.ndarray, complaint: str) -> None:
        if faulty.any():
            row = self._block.places.row(int(faulty.argmax()))
            raise DataError(f"{complaint} in {row}. Change the term, or remove the row.")
