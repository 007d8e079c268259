"""Cells of every type, in every container."""

import datetime as dt
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sympy as sp

from exactest import DataError, ExactestError, LimitError, regress
from tests.data.oracle import assert_fits, coefficients, exact

Y = [1, 4, 2, 8]
X = [Fraction(1, 2), Fraction(-9, 4), 3, 1200]
FLOATS = [0.5, -2.25, 3.0, 1200.0]
DAYS = [dt.date(2024, 1, 5), dt.date(2024, 2, 17), dt.date(1969, 12, 31), dt.date(2024, 3, 9)]
MOMENTS = [dt.datetime.combine(day, dt.time()) for day in DAYS]


def read(cells, **how):
    """The values of some cells, as the residuals of a fit that explains nothing."""
    fit = regress("x ~ 0 + zero", {"x": cells, "zero": [0] * len(cells)}, **how)
    return list(map(exact, fit.residuals))


@pytest.mark.parametrize(
    "cells",
    [
        X,
        tuple(FLOATS),
        [Decimal("0.50"), -2.25, sp.Integer(3), "1200"],
        [np.float32(0.5), sp.Rational(-9, 4), np.int8(3), sp.Float(1200)],
        ["1/2", "-2.25", "+3.", "1.2E3"],
        [" .5 ", "\u22122.25", "３", "1,200.0"],
        ["0,5", "(2,25)", "3", "1.200,00"],
        ["0,50 €", "-2,25 €", "3 €", "1\u00a0200 €"],
        ["50%", "-225%", "300%", "120000%"],
        np.array(FLOATS)[:, None],
        np.array(FLOATS).astype(str),
        pd.Series(FLOATS, dtype="Float32"),
        pd.Series(FLOATS, dtype="double[pyarrow]"),
        pd.Series(FLOATS).astype(str),
        pl.Series(FLOATS).cast(pl.String).cast(pl.Decimal(38, 30)),
        pl.Series(FLOATS, dtype=pl.Float32),
    ],
)
def test_numbers(cells):
    assert read(cells) == X


def test_large_integers_beside_floats_or_gaps_keep_every_digit():
    big = 2**62 + 1
    assert read([big, 0.5]) == [big, Fraction(1, 2)]
    assert read(pl.Series([-(10**38), big], dtype=pl.Int128)) == [-(10**38), big]
    for cells in ([big, None], pd.Series([big, None], dtype="Int64"), pl.Series([big, None])):
        assert read(cells, missing="drop") == [big]


def test_booleans():
    for cells in ([True, False], ["TRUE", "false"], pl.Series([True, False])):
        assert read(cells) == [1, 0]


@pytest.mark.parametrize(
    "cells",
    [
        DAYS,
        MOMENTS,
        np.array(DAYS, dtype="M8[ns]"),
        pd.Series(MOMENTS).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        list(pd.Series(MOMENTS)),
        pl.Series(DAYS),
        *(
            [moment.strftime(layout) for moment in MOMENTS]
            for layout in [
                "%Y-%m-%d",
                "%d/%m/%Y",
                "%m/%d/%Y",
                "%d.%m.%Y",
                "%Y/%m/%d",
                "%d %b %Y",
                "%B %d, %Y",
                "%d-%b-%Y",
                "%Y-%m-%dT%H:%M:%SZ",
                "%Y-%m-%d 02:00:00+02:00",
                "%m/%d/%Y %I:%M %p",
            ]
        ),
    ],
)
def test_dates_are_days_since_1970(cells):
    assert read(cells) == [19727, 19770, -1, 19791]
    assert regress("y ~ t", {"y": Y, "t": cells}).notes == (
        "t is measured in days since 1970-01-01 00:00 UTC.",
    )


def test_date_format_and_nanoseconds():
    assert read(["01/02/70"], date_format="%d/%m/%y") == [31]
    assert read(["19700201"], date_format="%Y%m%d") == [31]
    assert read(["1970-01-01 00:00:00.000001002"]) == [Fraction(1002, 86400 * 10**9)]


def test_times_are_seconds():
    assert read(["1:05 PM", "12:00 am", "00:01:01.5"]) == [47100, 0, Fraction(123, 2)]
    assert read([dt.time(1), dt.timedelta(days=-1)]) == [3600, -86400]
    assert read(np.array([1500], dtype="m8[ms]")) == [Fraction(3, 2)]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["10", "12", "?", "15"], r"'x' has '\?' in row 3"),
        ([10, 12, "?", 15], r"'x' has '\?' in row 3"),
        (["10", "1,234", "2.5", "7"], "'1,234' in row 2"),
        (["1,5", "1.234", "2", "7"], "'1.234' in row 2"),
        (["1,5", "1.5", "2", "7"], "one decimal mark"),
        (["$1", "€2", "$3", "$4"], "one unit"),
        (["5 kg", "7 kg", "8 kg", "5 kg"], "with a unit"),
        (["1", "2", "10²", ".-5"], "row 3"),
        (["east", "East", "west", "west"], "letter case"),
        (["east", "east.", "west", "west"], "Spell them alike"),
        (["east", "ｅａｓｔ", "west", "west"], "Spell them alike"),
        (["a", "\ud800", "a", "a"], "not valid text"),
        (["EU", "NA", "EU", "NA"], r"row 2.*na_values=\[\]"),
        (["01/02/2024", "03/04/2024", "05/06/2024", "01/01/2024"], "date_format"),
        (["13/02/2024", "02/13/2024", "05/06/2024", "01/01/2024"], "in one way"),
        (["1/2/24", "1/3/24", "1/4/24", "1/15/24"], "no definite date"),
        (["2024-01-01", "2024-02-30", "2024-01-03", "2024-01-04"], "row 2"),
        ([1, 2, sp.sqrt(2), 4], "row 3"),
        ([1, 2, Decimal("Infinity"), 4], "row 3"),
        (np.array([1, 2, 3, 4j]), "complex"),
        (np.ma.array([1, 2, 3, 4], mask=[0, 0, 1, 0]), "missing value in row 3"),
        (pd.Series(["a", "b", None, "a"], dtype="category"), "missing value in row 3"),
    ],
)
def test_doubtful_cells_are_refused(cells, words):
    with pytest.raises(DataError, match=words):
        regress("y ~ x", {"y": Y, "x": cells})


@pytest.mark.parametrize(
    "cell", ["1e999999999", "1e-999999999", Decimal("1e99999"), "9" * 10**5], ids=range(4)
)
def test_huge_cells_are_refused(cell):
    with pytest.raises(LimitError, match="row 2"):
        regress("y ~ x", {"y": Y, "x": ["1", cell, "2", "3"]})


def test_options_settle_doubts():
    assert read(["1,234"], decimal=".") == [1234]
    assert read(["1,234"], decimal=",") == [Fraction(1234, 1000)]
    assert read([1.0, -999.0, 2.0], na_values=[-999], missing="drop") == [1, 2]
    assert read(["1", "?"], na_values=["?"], missing="drop") == [1]
    fit = regress("y ~ x", {"y": Y, "x": ["EU", "NA", "EU", "NA"]}, na_values=[])
    assert list(fit.coefficients) == ["Intercept", "x[NA]"]


def test_a_level_whose_rows_are_dropped_is_no_baseline():
    fit = regress("y ~ g", {"y": [None, 1, 2, 5], "g": list("abbc")}, missing="drop")
    assert (coefficients(fit), fit.redundant, fit.dropped) == ([1.5, 3.5], (), 1)


def test_text_in_a_later_block_is_still_a_stray():
    cells = ["1", "2"] * 2**14 + ["?"]
    with pytest.raises(DataError, match="row 32769"):
        regress("y ~ x", {"y": range(len(cells)), "x": cells})


def test_containers():
    data = {"y": Y, "x": FLOATS}
    frame = pd.DataFrame(data)
    tables = [frame, pl.DataFrame(data), pl.LazyFrame(data), frame.to_dict("records")]
    for table in [*tables, frame.to_records(), pl.DataFrame(data).to_arrow()]:
        assert_fits(regress("y ~ x", table), Y, [X])
    for matrix in (X, [[v] for v in X], np.array([FLOATS]).T, frame[["x"]], frame["x"]):
        assert_fits(regress(frame["y"], matrix, [1, 2, 3, 4]), Y, [X], [1, 2, 3, 4])
    with pytest.raises(DataError, match="indexes"):
        regress(frame["y"][::-1], frame[["x"]])
    with pytest.raises(DataError, match="3 weights for 4 rows"):
        regress("y ~ x", frame, [1, 2, 3])


def test_any_cell_is_read_as_python_reads_it_or_is_no_number():
    fuzz, count = random.Random(3), 0
    for _ in range(500):
        cell = "".join(fuzz.choices("0123456789..eE-+", k=fuzz.randint(1, 5)))
        try:
            got = read([cell, "1"])[0]
        except ExactestError:
            assert not cell.lstrip("+-").replace(".", "", 1).isdigit() or cell[1] in "+-"
            continue
        count += 1
        assert got == Fraction("-" + cell[:-1] if cell.endswith("-") else cell), cell
    assert count > 150


@pytest.mark.parametrize("days", [DAYS, np.array(DAYS, "M8[ns]"), list(map(str, DAYS))])
def test_dates_as_levels_are_named_as_in_a_file(days):
    fit = regress("y ~ 0 + C(d)", {"y": Y, "d": days})
    assert fit.coefficients == {f"C(d)[{day}]": y for day, y in zip(DAYS, Y, strict=True)}
    assert fit.predict({"d": ["1969-12-31"]}) == fit.predict({"d": DAYS[2:3]}) == [2]


def test_a_zone_may_follow_the_minutes():
    assert coefficients(regress("t ~ 1", {"t": ["1970-01-02T14:00+02:00"]})) == [Fraction(3, 2)]


@pytest.mark.parametrize("marks", [-2.25, "-2.25", np.array([-2.25, 99])])
def test_a_number_may_mark_a_gap(marks):
    fit = regress("y ~ x", {"y": Y, "x": FLOATS}, missing="drop", na_values=marks)
    assert_fits(fit, [1, 2, 8], [[0.5, 3, 1200]])
