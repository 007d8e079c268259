"""What a formula asks for: a response, and terms that are products of factors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from exactest.data.limits import check_coefficients
from exactest.data.syntax import Node
from exactest.errors import FormulaError

# The empty term is the intercept.
Term = tuple[Node, ...]
_Terms = dict[frozenset[Node], Term]

_CATEGORY_CALLS = ("C", "factor", "as.factor")
_INTERCEPT: frozenset[Node] = frozenset()


@dataclass(frozen=True)
class Formula:
    """A response and its terms: the intercept first, then as written."""

    response: Node
    terms: tuple[Term, ...]

    @property
    def intercept(self) -> bool:
        """Whether the constant is a term."""
        return () in self.terms

    @cached_property
    def factors(self) -> tuple[Node, ...]:
        """Each factor of the terms, once."""
        return tuple(dict.fromkeys(factor for term in self.terms for factor in term))

    def __str__(self) -> str:
        terms = [":".join(map(_spelled, term)) for term in self.terms if term]
        start = ["0"] if not self.intercept else [] if terms else ["1"]
        return f"{_spelled(self.response)} ~ {' + '.join(start + terms)}"


def name(column: str) -> Node:
    """The factor that is one column."""
    return Node("name", column, text=column)


def is_category(factor: Node) -> bool:
    """Whether a factor is `C(...)`."""
    return factor.kind == "call" and factor.value in _CATEGORY_CALLS


def expand(response: Node, right: Node, others: Sequence[str]) -> Formula:
    """The terms of a parsed formula, in which `.` stands for the columns `others`.

    >>> from exactest.data.syntax import parse
    >>> print(expand(*parse("y ~ a*b + . - c - 1"), ["a", "b", "c", "d"]))
    y ~ 0 + a + b + a:b + d
    """
    terms = _Expansion(others).added({_INTERCEPT: ()}, right)
    if not terms:
        raise FormulaError("The formula has no terms left. Write y ~ 1 to fit a constant.")
    if frozenset([_bare(response)]) in terms:
        raise FormulaError(f"{response.text} is the response and a term. Take it out of the terms.")
    return Formula(_bare(response), tuple(sorted(terms.values(), key=bool)))


class _Expansion:
    def __init__(self, others: Sequence[str]) -> None:
        self._others = others

    def added(self, terms: _Terms, node: Node, sign: str = "+") -> _Terms:
        """`terms` with those of `node` put in or taken out. `+ 0` is `- 1`."""
        if node.kind == "sum" and sign == "+" and not _removes_columns(node, terms):
            for inner_sign, part in zip(node.value, node.parts, strict=True):
                self.added(terms, part, inner_sign)
            return terms
        if node == Node("number", "0"):
            node, sign = Node("number", "1"), "-" if sign == "+" else "+"
        for key, term in self._terms(node).items():
            if sign == "+":
                terms.setdefault(key, term)
            else:
                terms.pop(key, None)
        return _counted(terms)

    def _terms(self, node: Node) -> _Terms:
        if node.kind == "sum":
            return self.added({}, node)
        if node.kind in ("product", "interaction"):
            return self._crossed(node)
        if node.kind == "dot":
            return _keyed((name(column),) for column in self._others)
        if node == Node("number", "1"):
            return {_INTERCEPT: ()}
        _check_factor(node)
        return _keyed([(_bare(node),)])

    def _crossed(self, node: Node) -> _Terms:
        _check_crossing(node)
        terms = self._terms(node.parts[0])
        for part in node.parts[1:]:
            right = self._terms(part)
            check_coefficients(len(terms) * len(right) // 2, "the formula has more terms.")
            pairs = _keyed(a + b for b in right.values() for a in terms.values())
            alone = (*terms.values(), *right.values()) if node.kind == "product" else ()
            terms = _keyed([*alone, *pairs.values()])
        return terms


def _removes_columns(node: Node, terms: _Terms) -> bool:
    """In `a + (b - a)` the brackets keep the minus from the first `a`."""
    signed = zip(node.value, node.parts, strict=True)
    removes = any(sign == "-" and part.kind != "number" for sign, part in signed)
    return removes and any(terms)


def _keyed(terms: Iterable[Term]) -> _Terms:
    keyed: _Terms = {}
    for term in terms:
        keyed.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
    return _counted(keyed)


def _counted(terms: _Terms) -> _Terms:
    check_coefficients(len(terms), f"the formula has {len(terms):,} terms or more.")
    return terms


def _bare(node: Node) -> Node:
    """`I(x**2)` is the same factor as `x**2`, under its own spelling."""
    if node.kind != "call" or node.value != "I":
        return node
    inside = _bare(node.parts[0])
    return Node(inside.kind, inside.value, inside.parts, node.text)


def _check_factor(node: Node) -> None:
    if node.kind == "number":
        raise FormulaError(
            f"The number {node.text[:40]} is not a term. Arithmetic goes in I(...), as in I(2*x)."
        )
    if node.kind == "compare":
        raise FormulaError(f"Put the comparison in {node.text} inside I(...), as in I(x > 0).")
    if node.kind == "power" and node.parts[0].kind not in ("name", "call"):
        raise FormulaError(
            f"{node.text} could mean a power or interactions. Write I({node.text}) for the "
            "power, or a*b for a, b and their product."
        )


def _check_crossing(node: Node) -> None:
    """Refuse what R would read one way and algebra another."""
    if "/" in node.value:
        raise FormulaError(
            f"{node.text} could mean a ratio or nesting. Write I({node.text}) for the ratio, "
            "or a + a:b for b within a."
        )
    if any(map(_has_constant, node.parts)):
        raise FormulaError(
            f"The number in {node.text} could be arithmetic or the intercept. Put arithmetic in "
            "I(...), as in I(2*x) or I(x - 1):z, and write - 1 outside the brackets."
        )
    single = [part for part in node.parts if part.kind not in ("sum", "dot")]
    if len(set(single)) < len(single):
        raise FormulaError(f"{node.text} crosses a factor with itself. Write x**2 for a square.")


def _has_constant(node: Node) -> bool:
    return node.kind == "number" or (node.kind == "sum" and any(map(_has_constant, node.parts)))


def _spelled(factor: Node) -> str:
    needs_quotes = factor.text == factor.value and not factor.text.replace(".", "_").isidentifier()
    return f"`{factor.text}`" if needs_quotes else factor.text
