"""A table as a SymPy function. The rows are one opaque atom, so a look-up is one hash."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp

from exactest.errors import NullEventError
from exactest.exact.printing import brief, text
from exactest.exact.values import Value, is_rational, to_expr, to_value
from exactest.exact.zero import is_zero

_SHOWN_ROWS = 12


class Rows(sp.AtomicExpr):
    """The rows of a table, which SymPy does not look into."""

    __slots__ = ("name", "entries", "digest", "_has_rational_keys")
    is_commutative = True

    def __new__(cls, name: str, entries: Mapping[tuple[Value, ...], sp.Expr]) -> Rows:
        self = super().__new__(cls)
        self.name, self.entries = name, dict(entries)
        self._has_rational_keys = all(is_rational(value) for key in entries for value in key)
        listing = ";".join(",".join(map(_spelt, (*key, value))) for key, value in entries.items())
        self.digest = hashlib.blake2b(listing.encode(), digest_size=16).hexdigest()
        return self

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Rows, (self.name, self.entries)

    def _hashable_content(self) -> tuple[str, str]:
        return self.name, self.digest

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        keys = () if self._has_rational_keys else (to_expr(v) for key in self.entries for v in key)
        return set().union(*(each.free_symbols for each in (*keys, *self.entries.values())))

    def _xreplace(self, rule: Mapping[sp.Basic, Any]) -> tuple[Rows, bool]:
        if self.free_symbols.isdisjoint(rule):
            return self, False
        entries = {
            tuple(to_value(to_expr(part).xreplace(rule)) for part in key): value.xreplace(rule)
            for key, value in self.entries.items()
        }
        return Rows(self.name, entries), True

    def _eval_subs(self, old: sp.Basic, new: sp.Basic) -> Rows:
        return self._xreplace({old: new})[0]

    def _sympystr(self, printer: Any) -> str:
        return str(self.name)

    def find(self, key: Sequence[Value]) -> sp.Expr | None:
        """The entry at some values, however they are written."""
        found = self.entries.get(tuple(key))
        if found is not None or (self._has_rational_keys and all(map(is_rational, key))):
            return found
        for other, entry in self.entries.items():
            if all(_same(mine, theirs) for mine, theirs in zip(key, other, strict=True)):
                return entry
        return None

    def by_cases(self, key: Sequence[Value]) -> sp.Expr | None:
        """The entry at values that hold parameters; None if the rows themselves hold some."""
        if not self._has_rational_keys:
            return None
        pairs = [
            (
                entry,
                sp.And(*(sp.Eq(to_expr(a), to_expr(b)) for a, b in zip(key, other, strict=True))),
            )
            for other, entry in self.entries.items()
        ]
        return sp.Piecewise(*pairs[:-1], (pairs[-1][0], True))


def _spelt(value: Value) -> str:
    expr = to_expr(value)
    if expr.is_Rational:
        return f"{expr.p:x}/{expr.q:x}"
    return text(expr) + str(sorted(sp.srepr(symbol) for symbol in expr.free_symbols))


def _same(left: Value, right: Value) -> bool:
    if is_rational(left) and is_rational(right):
        return bool(left == right)
    return is_zero(to_expr(left) - to_expr(right))


class Lookup(sp.Function):
    """`Lookup(rows, *keys)`: the entry at the keys, once they are no longer random."""

    is_real = True

    @classmethod
    def eval(cls, rows: Rows, *keys: sp.Expr) -> sp.Expr | None:
        if not all(key.is_number for key in keys):
            return rows.entries.get(tuple(map(to_value, keys)))
        found = rows.find([to_value(key) for key in keys])
        if found is None:
            raise NullEventError(
                f"The table has no row for {', '.join(map(brief, keys))}, which has probability 0. "
                "The estimate's `table` lists the values that can occur."
            )
        return found

    def _eval_evalf(self, prec: int) -> None:
        return None

    def _sympystr(self, printer: Any) -> str:
        entries = list(self.args[0].entries.items())
        shown = [
            f"{text(key[0] if len(key) == 1 else tuple(map(to_expr, key)))}: {text(value)}"
            for key, value in entries[:_SHOWN_ROWS]
        ]
        rows = ", ".join(shown + ["..."] * (len(entries) > _SHOWN_ROWS))
        return f"{{{rows}}}[{printer.stringify(self.args[1:], ', ')}]"

    def _pretty(self, printer: Any) -> Any:
        return printer._print(sp.Function(self.args[0].name)(*self.args[1:]))

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        keys = ", ".join(map(printer._print, self.args[1:]))
        return rf"{self.args[0].name}\left({keys}\right)" + (f"^{{{exp}}}" if exp else "")
