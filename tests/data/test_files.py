"""Files as people save them give the clean file's result, or a message that names the cause."""

import csv
import gzip
import io
import random
import re
from fractions import Fraction

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from exactest import DataError, ExactestError, LimitError, regress
from exactest.data import delimited
from tests.data.oracle import assert_fits, coefficients

FORMULA = "y ~ größe + site"
CLEAN = """größe,site,y,note
1.5,east,3.25,a
-2.25,süd,4,b
3,east,6.5,c
4.125,süd,1,d
7,east,0.1,e
"""
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
LINES = CLEAN.splitlines()
FORMS = {
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": "\n".join("".join(cell.rjust(9) for cell in line.split(",")) for line in LINES),
    "single spaces": CLEAN.replace(",", " "),
    "NumPy's header": "# " + CLEAN.replace(",", " "),
    "Markdown": "\n".join(
        f"| {line.replace(',', ' | ')} |" for line in [LINES[0], "---,:---,---,---", *LINES[1:]]
    ),
    "title rows": "y by größe and site\nExported, today\n\n" + CLEAN,
    "a title with the names in it": "y größe site\nmade by me\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "bare separators": CLEAN + ",,,\n,,,\n",
    "comments": CLEAN.replace("c\n", "c\n# checked\n"),
    "padding": CLEAN.replace(",", " , "),
    "capitals": CLEAN.replace(LINES[0], LINES[0].upper()),
    "decomposed accents": CLEAN.replace("ö", "o\u0308").replace("ü", "u\u0308", 1),
    "Windows lines": CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "quoted after spaces": re.sub(r"[^,\n]+", r' "\g<0>"', CLEAN),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "a note of two lines": CLEAN.replace(",b", ',"one, ""two""\n3,east,9,four"'),
    "inches in notes": CLEAN.replace(",b", ',5"').replace(",d", ',6"'),
    "gaps in the unused column": CLEAN.replace(",b", ",").replace(",e\n", ",\n"),
    "Fortran's exponents": CLEAN.replace("0.1", "1.0D-01").replace("4.125", "0.4125D+01"),
    "R's row names": '"größe" "site" "y" "note"\n'
    + "".join(f'"{n}" {line.replace(",", " ")}\n' for n, line in enumerate(LINES[1:])),
    "exponents": CLEAN.replace("0.1", "1E-1").replace("4.125", "4125e-03"),
}


@pytest.fixture(params=[2**23, 20], ids=["whole", "in chunks"])
def fit_file(request, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_CHUNK_CHARACTERS", request.param)

    def fit(content, formula=FORMULA, name="data.csv", **how):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return regress(formula, tmp_path / name, **how)

    return fit


def assert_clean(fit):
    assert_fits(fit, [3.25, 4, 6.5, 1, 0.1], [[1.5, -2.25, 3, 4.125, 7], [0, 1, 0, 1, 0]])
    assert list(fit.coefficients) == ["Intercept", "größe", "site[süd]"]


@pytest.mark.parametrize("form", FORMS)
def test_layouts(fit_file, form):
    assert_clean(fit_file(FORMS[form]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(fit_file, encoding):
    assert_clean(fit_file(SEMICOLONS.replace("note", "°C €").encode(encoding)))


def test_other_ways_in(fit_file):
    assert_clean(fit_file(CLEAN.encode("cp850"), encoding="cp850"))
    assert_clean(fit_file(gzip.compress(CLEAN.encode()), name="data.csv.GZ"))
    assert_clean(regress(FORMULA, io.StringIO(CLEAN)))
    frame = pd.read_csv(io.StringIO(CLEAN))
    assert_clean(fit_file(frame.to_parquet(), name="data[1].parquet"))
    assert_clean(fit_file(frame.drop(columns="note").to_csv(), "y ~ ."))


def test_text_never_passes_through_a_float(fit_file):
    x = ["0.1000000000000000000001", "0.1", "1e-40", "12345678901234567890123.5", "2e-7"]
    for count in range(2, 6):
        text = "x,y\n" + "".join(f"{cell},{row}\n" for row, cell in enumerate(x[:count]))
        assert_fits(fit_file(text, "y ~ x"), range(count), [list(map(Fraction, x[:count]))])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("6.5", ""), r"'y' has a missing value in row 3 \(line 4 of data.csv\)"),
        ("Title\n\n" + CLEAN.replace("6.5", "?"), r"'y' has '\?' in row 3 \(line 6"),
        (CLEAN.replace("6.5", '"1,234"'), "'y' has '1,234' in row 3"),
        (CLEAN.replace("6.5", "1,234"), "line 4 .* goes past column 'note'"),
        (CLEAN.replace("3,east,6.5,c", "3,6.5,1"), "line 4 .* ends before column 'note'"),
        ("größe;site;y\n1.234;a;2.000\n5;b;7\n", "decimal="),
        (CLEAN.replace(",c", ',"c'), "quote opens on line 4"),
        (CLEAN + "13.375,Total,14.85,\n", "labelled 'total'"),
        (CLEAN.replace("note", "y"), "Columns 3 and 4"),
        (CLEAN.replace("site", "sites"), "Did you mean 'sites'"),
        (CLEAN + "#3,1\n", "line 7"),
        (LINES[0], "no rows"),
        ("", "empty"),
        (CLEAN.encode("utf-16-le"), "encoding="),
        (b"PAR1 is all", "Cannot read"),
        (b"PK\x03\x04 is all", "Cannot read"),
    ],
    ids=range(16),
)
def test_refusals(fit_file, text, words):
    with pytest.raises(DataError, match=words):
        fit_file(text)


def test_limits_and_absent_files(fit_file, tmp_path):
    with pytest.raises(LimitError, match="row 3"):
        fit_file(CLEAN.replace("6.5", "1e999999999"))
    with pytest.raises(LimitError, match="line"):
        fit_file("y" * 5_000_000)
    with pytest.raises(DataError, match="Cannot read absent.csv"):
        regress(FORMULA, tmp_path / "absent.csv")


def test_a_changed_file_gives_no_residuals(fit_file):
    fit = fit_file(CLEAN)
    fit_file(CLEAN.replace("6.5", "6.6"))
    with pytest.raises(DataError, match="changed"):
        list(fit.residuals)


def workbook(sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
    return content.getvalue()


def test_workbooks(fit_file):
    header, *rows = [pl.read_csv(CLEAN.encode()).columns, *pl.read_csv(CLEAN.encode()).rows()]
    table = [["A title"], [], header, *rows[:2], [], *rows[2:]]
    assert_clean(fit_file(workbook({"Notes": [["y"]], "Data": table}), name="a.xlsx"))
    assert_clean(fit_file(workbook({"A": table[:5], "B": table}), name="a.xlsx", sheet="B"))
    with pytest.raises(DataError, match="sheet="):
        fit_file(workbook({"A": table, "B": table}), name="a.xlsx")
    mixed = workbook({"A": [["x", "y"], [1e-12, 1], ["?", 5], ["7", 2], [0.1234567890123, 4]]})
    with pytest.raises(DataError, match=r"row 2 \(line 4"):
        fit_file(mixed, "y ~ x")
    fit = fit_file(mixed, "y ~ x", na_values=["?"], missing="drop")
    assert_fits(fit, [1, 2, 4], [[1e-12, 7, 0.1234567890123]])


def plain_reading(text):
    """What the standard library makes of a file, or None if that is not two columns of numbers."""
    try:
        rows = [row for row in csv.reader(io.StringIO(text)) if "".join(row).strip()]
        return [(Fraction(x), Fraction(y)) for x, y, _ in rows[1:]]
    except (ValueError, ZeroDivisionError):
        return None


def test_a_damaged_file_gives_its_plain_reading_or_a_refusal(fit_file):
    fuzz, compared = random.Random(4), 0
    for _ in range(200):
        body = list("1.5,3.25,a\n-2.25,4,b\n30,6.5,c\n")
        for _ in range(fuzz.randint(1, 2)):
            at = fuzz.randrange(len(body))
            body[at : at + fuzz.randint(0, 1)] = fuzz.choice([*'0159.,,"\n e-+;\t\0', ""])
        text = "x,y,note\n" + "".join(body)
        try:
            fit = fit_file(text, "y ~ x")
        except ExactestError:
            continue
        if rows := plain_reading(text):
            compared += 1
            x, y = zip(*rows, strict=True)
            assert_fits(fit, y, [x])
        assert coefficients(fit)
    assert compared > 40


def test_decimal_commas_keep_every_digit_and_their_doubts(fit_file):
    fit = fit_file("x;y\n0,5;1\n1,00000000000000000001;2,25\n3e-2;4\n", "y ~ x")
    assert_fits(fit, [1, 2.25, 4], [[0.5, 1 + Fraction(1, 10**20), 0.03]])
    for text in ("x;y;list\n1,234;1;1,2\n2,500;2;3,4\n", "x;y\n0,5;1\n1,234,567;2\n"):
        with pytest.raises(DataError, match="decimal"):
            fit_file(text, "y ~ x")


def test_points_in_another_column_do_not_settle_a_thousand(fit_file):
    text = "day;x;y\n01.02.2024;1.234;1\n02.02.2024;2.500;2\n03.02.2024;900;4\n"
    with pytest.raises(DataError, match="may group thousands"):
        fit_file(text, "y ~ x")
    assert_fits(fit_file(text, "y ~ x", decimal=","), [1, 2, 4], [[1234, 2500, 900]])


@pytest.mark.parametrize("floats", ["decimal", "binary"])
@pytest.mark.parametrize("digits", [3, 13, 14, 15, 16, 17])
def test_no_digit_of_text_is_lost_to_a_double(fit_file, digits, floats):
    rng = random.Random(digits)

    def cell():
        figures, point = str(rng.randrange(9 * 10 ** (digits - 1), 10**digits)), rng.randint(1, 3)
        return f"{figures[:point]}.{figures[point:]}{rng.choice(['', '', 'e-9', 'E+25'])}"

    rows = [(cell(), cell()) for _ in range(40)]
    fit = fit_file("x,y\n" + "\n".join(map(",".join, rows)), "y ~ x", floats=floats)
    assert_fits(fit, [y for _, y in rows], [[x for x, _ in rows]])


@pytest.mark.parametrize("cell", ["1e-400", "1.234567e-320", "1e400", "9007199254740993"])
def test_text_past_the_reach_of_doubles_is_exact(fit_file, cell):
    assert_fits(fit_file(f"x,y\n1,1\n{cell},2\n3,5\n", "y ~ x"), [1, 2, 5], [[1, cell, 3]])


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "NAN", "5%"])
def test_a_stray_cell_after_plain_numbers_is_refused(fit_file, cell):
    with pytest.raises(DataError, match="line 8"):
        fit_file("x,y\n" + "1.5,2\n" * 6 + f"{cell},3\n", "y ~ x", missing="drop")


def test_the_index_that_pandas_saves_in_parquet_is_no_predictor(tmp_path):
    pd.DataFrame({"x": [1, 2, 4], "y": [1, 3, 4]}, [7, 2, 5]).to_parquet(tmp_path / "a.parquet")
    assert_fits(regress("y ~ .", tmp_path / "a.parquet"), [1, 3, 4], [[1, 2, 4]])


@pytest.mark.parametrize("last", [10.5 / 24, "10:30"])
def test_a_time_of_day_in_a_workbook_is_in_seconds(tmp_path, last):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["t", 0, 9 / 24, last], book.add_format({"num_format": "hh:mm"}))
        sheet.write_column(0, 1, ["y", 1, 2, 5])
    assert_fits(regress("y ~ t", tmp_path / "a.xlsx"), [1, 2, 5], [[0, 32_400, 37_800]])
