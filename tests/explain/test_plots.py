"""What is drawn is what was computed."""

import io
import math
import subprocess
import sys

import pytest
import sympy as sp
from matplotlib.figure import Figure

from exactest import (
    Binomial,
    Die,
    HilbertSpace,
    Normal,
    QueryError,
    Uniform,
    compare,
    from_moments,
    iid,
    llse,
    mmse,
    pmf,
)

A, B = iid("D", Die("D", 6), 2)


@pytest.fixture
def ax():
    return Figure().subplots()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_marker_area_is_probability(ax):
    low, high = sp.Min(A, B), sp.Max(A, B)
    assert mmse(high, low).plot(ax=ax) is ax
    (cloud,), (curve,) = ax.collections, ax.lines
    areas = dict(zip(map(tuple, cloud.get_offsets()), cloud.get_sizes(), strict=True))
    assert len(areas) == 21 and areas[2, 5] == pytest.approx(2 * areas[3, 3])
    assert dict(curve.get_xydata())[3] == pytest.approx(33 / 7)


def test_a_comparison_shows_line_parabola_and_mmse(ax, rolls):
    X, Y = rolls
    compare(Y, X).plot(ax)
    assert legend(ax)[1:] == ["line, mse 26.31", "parabola, mse 6.861", "MMSE, mse 5.25"]
    line, parabola, best = (curve.get_xydata().T for curve in ax.lines)
    assert line[1] == pytest.approx(201 / 35 * line[0] - 48 / 5)
    assert parabola[1] == pytest.approx((99 / 56 * parabola[0] - 1857 / 280) * parabola[0] + 6.9)
    assert list(best[1]) == [1, 2, 4, 8, 16, 32]


def test_an_infinite_law_is_drawn_from_inside_its_event(ax):
    U, V = Uniform("U", 0, 1), Uniform("V", 0, 1)
    HilbertSpace(given=U > V).mmse(U, V).plot(ax)
    xs, ys = ax.collections[0].get_offsets().T
    assert len(xs) > 1000 and all(ys > xs)
    along, heights = ax.lines[0].get_xydata().T
    assert heights == pytest.approx((1 + along) / 2)


def test_several_observations_give_target_against_estimate(ax):
    llse(A, [A + B, A - B]).plot(ax)
    assert sorted(map(tuple, ax.collections[0].get_offsets())) == [(k, k) for k in range(1, 7)]


def test_the_triangle_has_the_true_angle(ax):
    X, Y = from_moments("X Y", mean=[5, 0], cov=[[4, 3], [3, 9]])
    llse(X, Y).plot(ax)
    target, estimate, residual = (line.get_xydata() for line in ax.lines[:3])
    assert list(target[1]) == pytest.approx([1, math.sqrt(3)])
    assert list(estimate[1]) == list(residual[0]) == [1, 0]
    assert ax.get_aspect() == 1 and "60.0°" in [text.get_text() for text in ax.texts]


def test_a_pmf_has_a_stem_for_each_value(ax):
    pmf(A + B).plot(ax)
    tops = dict(map(tuple, (stem[1] for stem in ax.collections[0].get_segments())))
    assert tops == pytest.approx({k: (6 - abs(k - 7)) / 36 for k in range(2, 13)})


def test_a_sum_of_many_dice_is_listed_by_its_total(ax):
    dice = iid("D", Die("D", 6), 60)
    mmse(dice[0], sum(dice)).plot(ax)
    totals, heights = ax.lines[0].get_xydata().T
    assert heights == pytest.approx(totals / 60)
    assert 140 < min(totals) < 170 and 250 < max(totals) < 280


def test_a_name_is_never_read_as_mathematics(ax):
    X = Die(r"_$\frac{$", 3)
    llse(X**2, X).plot(ax)
    ax.figure.savefig(io.BytesIO(), format="png")
    assert ax.get_xlabel().strip() == r"_\$\frac{\$"


@pytest.mark.parametrize(
    ("result", "advice"),
    [
        (lambda: llse(Binomial("K", A, sp.Symbol("p")), A), "depends on p"),
        (lambda: pmf(Binomial("K", 2, sp.Symbol("p"))), "depends on p"),
        (lambda: pmf([A, B, A + B]), "one variable or two"),
        (lambda: pmf(A * 10**400), "Rescale"),
        (lambda: compare(A, [A + B, Normal("G", 0, sd=1)]), "one observation"),
    ],
)
def test_refusals_name_the_fix(ax, result, advice):
    with pytest.raises(QueryError, match=advice):
        result().plot(ax)


def test_matplotlib_and_the_writers_load_on_first_use():
    program = """
import sys, exactest
estimate = exactest.llse(exactest.Die("X", 6)**2, exactest.Die("X", 6))
str(estimate)
assert not {"matplotlib", "numpy", "exactest.explain.workings"} & set(sys.modules)
import matplotlib
matplotlib.use("Agg")
assert estimate.plot().get_xlabel() == "X"
"""
    subprocess.run([sys.executable, "-c", program], check=True)
