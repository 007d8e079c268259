"""The ways in which people write a number in a cell."""

from __future__ import annotations

import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

from exactest.data.limits import MAX_DIGITS
from exactest.errors import LimitError
from exactest.exact.reading import read_text

_SIGNS = str.maketrans("\u2212\u2013\u2019", "--'")
_CURRENCY = "$€£¥₹₩₽"
_SPELLED = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>[{_CURRENCY}]?) ?(?P<inner>-?)"
    r"(?P<digits>[0-9.,](?:[0-9., ']*[0-9.,])?)"
    # Fortran writes 1.5D+03, always with a point; 3D-12 is a label.
    r"(?:(?:[eE]|[dD](?=[-+][0-9]{2}))(?P<exponent>[-+]?[0-9]+))?"
    rf" ?(?P<after>[%{_CURRENCY}]?)(?P<trailing>-?)"
)
# 2023/24 and 01/2024 are a season and a month, not fractions.
_FRACTION = re.compile(r"[-+]?(?!(19|20)\d\d/)(0|[1-9]\d*)/(?!(19|20)\d\d$)[1-9]\d*", re.ASCII)
_TRUTHS = {"true": 1, "false": 0}


class Notation(NamedTuple):
    """A decimal mark, and whether the other mark is known to group thousands.

    A mark of None means that nothing settles whether `1,234` or `1.234` is a thousand.
    """

    mark: str | None = "."
    grouped: bool = False


class Numeral(NamedTuple):
    """A number, and the currency or percent sign beside it."""

    value: Fraction
    symbol: str = ""


def read_numeral(cell: str, notation: Notation) -> Numeral | None:
    """The number that a cell spells, if any.

    >>> read_numeral("(1.234,5 €)", Notation(",", grouped=True))
    Numeral(value=Fraction(-2469, 2), symbol='€')
    """
    if len(cell) > 2 * MAX_DIGITS:
        if cell[-MAX_DIGITS:].replace(".", "").isdigit():
            raise _too_long()
        return None
    if not cell.isascii():
        # Full-width forms and no-break spaces are folded, but 10² must not become 102.
        folded = (c if c.isnumeric() and not c.isdecimal() else _folded(c) for c in cell)
        cell = "".join(folded).translate(_SIGNS)
    if cell.lower() in _TRUTHS:
        return Numeral(Fraction(_TRUTHS[cell.lower()]))
    if _FRACTION.fullmatch(cell):
        return Numeral(_exact(cell))
    bracketed = cell.startswith("(") and cell.endswith(")")
    match = _SPELLED.fullmatch("-" + cell[1:-1] if bracketed else cell)
    return _from_match(match, notation) if match else None


def _from_match(match: re.Match[str], notation: Notation) -> Numeral | None:
    if "d" in match[0].lower() and "." not in match["digits"]:
        return None
    signs = match["sign"] + match["inner"] + match["trailing"]
    symbol = match["before"] + match["after"]
    digits = _plain_digits(match["digits"], notation)
    if digits is None or len(signs) > 1 or len(symbol) > 1:
        return None
    exponent = match["exponent"] or "0"
    if len(exponent) > 9 or abs(int(exponent)) + len(digits) > MAX_DIGITS + 1:
        raise _too_long()
    value = _exact(f"{signs}{digits}e{exponent}")
    return Numeral(value / 100 if symbol == "%" else value, symbol)


def _plain_digits(digits: str, notation: Notation) -> str | None:
    whole, _, decimals = digits.partition(notation.mark) if notation.mark else (digits, "", "")
    groupers = " '" + ("," if notation.mark == "." else ".") * notation.grouped
    # Groups of two, before the last, are the Indian way.
    if re.fullmatch(rf"[1-9]\d?\d?([{groupers}])(\d\d\d?\1)*\d\d\d", whole):
        whole = re.sub(r"\D", "", whole)
    return f"{whole}.{decimals}" if (whole + decimals).isdigit() else None


def _folded(character: str) -> str:
    return unicodedata.normalize("NFKC", character)


def _exact(text: str) -> Fraction:
    value = read_text(text)
    return Fraction(value.p, value.q)


def _too_long() -> LimitError:
    return LimitError(f"A cell has at most {MAX_DIGITS:,} digits when written out. Rescale it.")
