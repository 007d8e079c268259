"""The sizes past which data and formulas are refused. docs/limits.md states them."""

from exactest.errors import LimitError, QueryError

MAX_FORMULA_LENGTH = 100_000
MAX_NESTING = 40
MAX_POWER = 100
MAX_COEFFICIENTS = 2_000
# Of a cell, and of a column or a term once its cells are put over one denominator.
MAX_DIGITS = 20_000
MAX_ANSWER_DIGITS = 500_000
_MAX_WORK = 10**12
MAX_LINE_LENGTH = 4_000_000
MAX_TITLE_ROWS = 1_000
# Of a printed or approximate number.
MAX_SHOWN_DIGITS = 10_000


def check_coefficients(count: int, cause: str) -> None:
    """Refuse a model of `count` coefficients if that is too many."""
    if count > MAX_COEFFICIENTS:
        raise LimitError(f"A model has at most {MAX_COEFFICIENTS:,} coefficients, but {cause}")


def check_digits(digits: float) -> None:
    """Refuse a column whose exact values would be `digits` long if that is too long."""
    if digits > MAX_DIGITS:
        raise LimitError(
            f"The exact values would need more than {MAX_DIGITS:,} digits over one denominator. "
            "Use a lower power, or round: float(x/z) is the double nearest to x/z."
        )


def check_shown_digits(digits: int) -> int:
    """A number of significant digits that was asked for."""
    if isinstance(digits, bool) or not hasattr(digits, "__index__") or digits < 1:
        raise QueryError(f"digits is {digits!r}. Give a whole number, at least 1.")
    if digits > MAX_SHOWN_DIGITS:
        raise LimitError(f"At most {MAX_SHOWN_DIGITS:,} digits are given. Ask for fewer.")
    return int(digits)


def check_solving(size: int, digits: float, right_sides: int) -> None:
    """Refuse normal equations that would take many minutes. `digits` bounds their determinant."""
    work = size * digits * (digits if right_sides == 1 else size**2 + digits)
    if digits > MAX_ANSWER_DIGITS or work > _MAX_WORK:
        wanted = "coefficients" if right_sides == 1 else "standard errors"
        raise LimitError(
            f"The exact {wanted} would be {size:,} fractions of up to {digits:,.0f} digits, which "
            "is past the limit. Use fewer terms or lower powers, or round the data."
        )
