"""The text of a formula as a tree. Nothing in it is ever evaluated as Python."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from exactest.data.limits import MAX_FORMULA_LENGTH, MAX_NESTING
from exactest.errors import FormulaError, LimitError

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_MARKS = "\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e"
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))
    |(?P<name>[^\W\d][\w.{_MARKS}]*)
    |(?P<quoted>`[^`]+`)
    |(?P<sign>\*\*|[<>=!]=|[-+*/:^~().,<>])
    |(?P<other>\w+|\S)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Node:
    """A name, a number, `.`, a call, or an operation. Equality ignores the spelling.

    `value` holds the name, the digits or the function. In a chain such as `a + b - c` it holds
    the sign before each operand: "++-".
    """

    kind: str
    value: str = ""
    parts: tuple[Node, ...] = ()
    text: str = field(default="", compare=False)

    def names(self) -> Iterator[str]:
        """The columns that the expression mentions."""
        if self.kind == "name":
            yield self.value
        for part in self.parts:
            yield from part.names()

    def walk(self) -> Iterator[Node]:
        """This node and all below it."""
        yield self
        for part in self.parts:
            yield from part.walk()


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


def parse(formula: str) -> tuple[Node, Node]:
    """The two sides of a formula.

    >>> [part.text for part in parse("y ~ x + x ^ 2")[1].parts]
    ['x', 'x^2']
    """
    if len(formula) > MAX_FORMULA_LENGTH:
        raise LimitError(
            f"A formula has at most {MAX_FORMULA_LENGTH:,} characters. "
            "Write y ~ . for all the other columns."
        )
    parser = _Parser(formula)
    response = parser.comparison()
    parser.expect("~", "a ~ between the response and the terms, as in y ~ x + z")
    terms = parser.comparison()
    parser.expect("", "+ between terms, or backticks around a name such as `unit price`")
    return response, terms


class _Parser:
    def __init__(self, formula: str) -> None:
        self._formula = formula
        found = _TOKEN.finditer(formula)
        self._tokens = [_Token(str(m.lastgroup), m.group(), m.start()) for m in found]
        self._tokens.append(_Token("end", "", len(formula)))
        self._position = self._depth = 0

    def expect(self, text: str, wanted: str) -> None:
        if not self._take(text):
            raise self._unexpected(wanted)

    def comparison(self) -> Node:
        start, left = self._next.start, self._sum()
        sign = self._take(*COMPARISONS)
        return self._node("compare", sign, (left, self._sum()), start) if sign else left

    def _sum(self) -> Node:
        return self._chain("sum", "+-", self._product)

    def _product(self) -> Node:
        return self._chain("product", "*/", self._interaction)

    def _interaction(self) -> Node:
        return self._chain("interaction", ":", self._power)

    def _chain(self, kind: str, allowed: str, operand: Callable[[], Node]) -> Node:
        start, signs, parts = self._next.start, [allowed[0]], [operand()]
        while sign := self._take(*allowed):
            signs.append(sign)
            parts.append(operand())
        return self._node(kind, "".join(signs), tuple(parts), start) if parts[1:] else parts[0]

    def _power(self) -> Node:
        start = self._next.start
        if sign := self._take("+", "-"):
            return self._node("sum", sign, (self._nested(self._power),), start)
        base = self._atom()
        if self._take("**", "^"):
            return self._node("power", "", (base, self._nested(self._power)), start)
        return base

    def _atom(self) -> Node:
        token = self._next
        if self._take("("):
            return self._bracketed()
        if self._take("."):
            return Node("dot", text=".")
        if token.kind not in ("number", "name", "quoted"):
            raise self._unexpected("a column, with backticks around a name such as `2nd dose`")
        self._position += 1
        if token.kind == "name" and self._take("("):
            function = re.sub(r"^(np|numpy|math)\.", "", token.text)
            return self._node("call", function, (self._bracketed(),), token.start)
        text = token.text.strip("`")
        return Node("number" if token.kind == "number" else "name", text, text=text)

    def _bracketed(self) -> Node:
        inside = self._nested(self.comparison)
        self.expect(")", "a closing bracket; a function takes one argument")
        return inside

    def _nested(self, rule: Callable[[], Node]) -> Node:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise LimitError(f"A formula nests at most {MAX_NESTING} deep. Flatten it.")
        node = rule()
        self._depth -= 1
        return node

    @property
    def _next(self) -> _Token:
        return self._tokens[self._position]

    def _take(self, *texts: str) -> str:
        token = self._next
        if token.text not in texts:
            return ""
        self._position += 1
        return token.text or token.kind

    def _node(self, kind: str, value: str, parts: tuple[Node, ...], start: int) -> Node:
        text = " ".join(self._formula[start : self._next.start].split())
        return Node(kind, value, parts, re.sub(r" ?(\*\*|\^) ?", r"\1", text))

    def _unexpected(self, wanted: str) -> FormulaError:
        token = self._next
        found = f"has {token.text[:40]!r} at character {token.start + 1}" if token.text else "ends"
        return FormulaError(f"The formula {found}, where it needs {wanted}.")
