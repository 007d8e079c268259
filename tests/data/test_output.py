"""Summaries, derivations, plots and the command."""

import json
import shutil
import subprocess
import sys

import pytest
from matplotlib.figure import Figure

from exactest import regress
from exactest.cli import main
from exactest.explain.files import pdf_of

LINE = {"x": [3, 2, 1, -1, 0], "y": [4, 2, 3, 1, 0]}
ODD = r"<b>$\input{x}_%&#$"
ODD_FIT = regress(f"y ~ `{ODD}` + g", {"y": LINE["y"], ODD: LINE["x"], "g": list("ababa")})


@pytest.fixture
def command(tmp_path, capsys):
    def run(text, *arguments):
        (tmp_path / "data.csv").write_text(text)
        status = main(["regress", str(tmp_path / "data.csv"), *arguments])
        return status, *capsys.readouterr()

    return run


def test_the_command(command):
    text = "x,y\n0,0\n1,2\n2,1\n2,1\n"
    assert "0.363636363636363636363636363636 " in command(text, "y ~ x", "--digits", "30")[1]
    report = json.loads(command(text, "y ~ x", "--exact", "--format", "json")[1])
    assert [term["coefficient"] for term in report["terms"]] == ["6/11", "4/11"]
    assert r"\frac{4}{11}" in command(text, "y ~ x", "--exact", "--format", "latex")[1]
    assert (
        "dropped for a missing value: 1" in command(text + "3,\n", "y ~ x", "--missing", "drop")[1]
    )


def test_an_error_is_one_line_that_names_the_flag(command):
    status, out, err = command("x,y\n0,0\n1,\n", "y ~ x")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert "row 2 (line 3 of data.csv)" in err and "--missing 'drop'" in err


def test_the_demo(capsys):
    assert main(["demo"]) == 0
    shown = capsys.readouterr().out
    assert all(figure in shown for figure in ("35/12", "67/4", "3683/140", "1921/280", "21/4"))


def test_importing_loads_no_heavy_library():
    check = "import sys, exactest; print({'numpy', 'polars', 'tqdm', 'dask'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "formula", ["y ~ x", "y ~ 0 + x", "y ~ 1", "y ~ x + I(2*x) + x**2", "y ~ C(x)"]
)
@pytest.mark.parametrize("weights", [None, [1, 2, 0.5, 1, 3]])
def test_derivations_verify(formula, weights):
    assert regress(formula, LINE, weights).derivation().verify()


def test_a_derivation_shows_the_sums_and_the_answer():
    shown = str(regress("y ~ x", LINE).derivation())
    assert "[5, 5; 5, 15]" in shown and "[6/5; 4/5]" in shown


def test_names_stay_text():
    assert "&lt;b&gt;" in ODD_FIT.summary()._repr_html_()
    assert r"\input" not in ODD_FIT.summary().latex() + ODD_FIT.derivation().latex()
    figure = Figure()
    ODD_FIT.plot(ax=figure.subplots())
    figure.draw_without_rendering()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_latex_compiles():
    document = ODD_FIT.derivation().latex(standalone=True)
    both = document.replace(r"\end{document}", ODD_FIT.summary().latex() + r"\end{document}")
    assert pdf_of(both).startswith(b"%PDF")


def test_plots_draw_the_fit():
    fit = regress("y ~ x", LINE)
    curve = fit.plot(ax=Figure().subplots()).lines[0].get_xydata()
    assert curve[[0, -1]].tolist() == [[-1, 0.4], [3, 3.6]]
    points = fit.plot("residuals", Figure().subplots()).collections[0].get_offsets()
    assert points[0].tolist() == [3.6, 0.4]


def test_more_digits_than_python_will_print():
    report = json.loads(regress("y ~ x", LINE).summary(digits=5000).json())
    assert len(report["terms"][1]["p_value"]) > 4990
