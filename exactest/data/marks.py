"""Which of point and comma is the decimal mark of a column, judged by cells that allow only one."""

from __future__ import annotations

from typing import Any

from exactest.data.chunk import Spot
from exactest.data.findings import DECIMAL_MARK, GROUPING, Findings
from exactest.data.notation import Notation

_STYLES = {".": "decimal points", ",": "decimal commas"}
_AROUND = r"^[-+−(\p{Sc}\s]*(?:%s)(?:[eE][-+]?[0-9]+)?[-)%%\p{Sc}\s]*$"
# With {0} for the decimal mark and {1} for the other one. 1{0}234 alone would prove nothing.
_DECIMAL = (
    r"[0-9]*[{0}]([0-9]{{1,2}}|[0-9]{{4,}})|(0|[0-9]{{4,}}|[0-9]+([\s'’][0-9]+)+)?[{0}][0-9]+"
)
_GROUPED = r"[1-9][0-9]{{0,2}}(([{1}][0-9]{{2,3}})+[{1}][0-9]{{3}}|([{1}][0-9]{{2,3}})+[{0}][0-9]*)"
EITHER_WAY = _AROUND % r"[1-9][0-9]{0,2}[.,][0-9]{3}"


def look_for_marks(cells: Any, spot: Spot, findings: Findings) -> None:
    """Record what a Polars series of text proves about its marks."""
    for mark, other in (".,", ",."):
        is_settled = findings.get(spot.column, DECIMAL_MARK) == _STYLES[mark]
        if is_settled and not cells.str.contains(other, literal=True).any():
            return
    for mark, other in (".,", ",."):
        for aspect, pattern in ((DECIMAL_MARK, _DECIMAL), (GROUPING, _GROUPED)):
            proofs = cells.str.contains(_AROUND % pattern.format(mark, other)).arg_true()
            if len(proofs):
                witness = spot.cell(proofs[0], cells[proofs[0]])
                findings.note(spot.column, DECIMAL_MARK, _STYLES[mark], witness)
                findings.note(spot.column, aspect, _STYLES[mark], witness)


def notation_of(column: str, findings: Findings, decimal_comma_likely: bool) -> Notation:
    """By the column's own cells if they tell; else by the other columns if those agree."""
    for mark, style in _STYLES.items():
        if findings.get(column, DECIMAL_MARK) == style:
            return Notation(mark, findings.get(column, GROUPING) is not None)
    proved = [mark for mark, style in _STYLES.items() if findings.columns(DECIMAL_MARK, style)]
    if len(proved) == 1:
        return Notation(proved[0], bool(findings.columns(GROUPING, _STYLES[proved[0]])))
    return Notation(None if proved or decimal_comma_likely else ".")


def note_mark(mark: str, cells: Any, spot: Spot, findings: Findings) -> None:
    """Record that cells were read with this mark, so that no later chunk takes the other."""
    if findings.get(spot.column, DECIMAL_MARK) != _STYLES[mark]:
        marked = cells.str.contains(mark, literal=True).arg_true()
        if len(marked):
            witness = spot.cell(marked[0], cells[marked[0]])
            findings.note(spot.column, DECIMAL_MARK, _STYLES[mark], witness)
