"""The `exactest` command."""

from __future__ import annotations

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence

from exactest import Binomial, Die, E, ExactestError, compare, covariance, regress, variance
from exactest.data.options import GAP_MARKS, Keywords
from exactest.exact.lettering import visible

_EXAMPLE = 'example: exactest regress prices.csv "price ~ area + area**2 + town"'
_FLAGS = "|".join(Keywords.__annotations__)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        print(options.run(options), flush=True)
    except ExactestError as error:
        print(f"exactest: {visible(_with_flags(str(error)))}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="exactest", description="Exact estimation.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("demo", help="work through a small example").set_defaults(run=_demo)
    fit = commands.add_parser("regress", help="fit a formula to a file", epilog=_EXAMPLE)
    fit.set_defaults(run=_regress)
    add = fit.add_argument
    add("file", help="a CSV, TSV, Parquet or Excel file; - for standard input")
    add("formula", help='such as "y ~ x + x**2 + site"')
    add("--digits", type=int, default=6, metavar="N", help="significant digits (default: 6)")
    add("--exact", action="store_true", help="give fractions and square roots, not decimals")
    add("--format", choices=["text", "json", "latex"], default="text")
    add("--level", default="0.95", help="of the confidence intervals (default: 0.95)")
    add("--weights", metavar="COLUMN", help="the column of precisions")
    add("--missing", choices=["error", "drop"], default="error", help="what a gap in a row does")
    add("--floats", choices=["decimal", "binary"], default="decimal", help="as printed or stored")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, if it is unclear")
    add("--date-format", metavar="LAYOUT", help="such as %%d/%%m/%%y")
    add("--na-values", nargs="*", default=GAP_MARKS, metavar="CELL", help="cells that mark a gap")
    add("--encoding", help="if it is not UTF-8, UTF-16 or cp1252")
    add("--sheet", help="the name of a workbook's sheet")
    return parser


def _regress(options: argparse.Namespace) -> str:
    how = {keyword: getattr(options, keyword) for keyword in Keywords.__annotations__}
    file = sys.stdin.buffer if options.file == "-" else options.file
    fit = regress(options.formula, file, options.weights, **how)
    summary = fit.summary(options.digits, level=options.level, exact=options.exact)
    return {"text": summary.text, "json": summary.json, "latex": summary.latex}[options.format]()


def _demo(_: argparse.Namespace) -> str:
    X = Die("X", 6)
    Y = Binomial("Y", 2**X, "1/2")
    return (
        "A fair die shows X. A fair coin is flipped 2**X times, and Y counts the heads.\n\n"
        f"E[X] = {E(X)}, var(X) = {variance(X)}\n"
        f"E[Y] = {E(Y)}, var(Y) = {variance(Y)}\n"
        f"cov(X, Y) = {covariance(X, Y)}\n\n"
        f"The best estimates of Y from X:\n\n{compare(Y, given=X)}"
    )


def _with_flags(message: str) -> str:
    """A message's advice in the command's own words: missing='drop' is --missing 'drop'."""
    return re.sub(
        rf"(?<= )({_FLAGS})=(\[\]|(?='))?",
        lambda match: "--" + match[1].replace("_", "-") + " " * (match[2] == ""),
        message,
    )
