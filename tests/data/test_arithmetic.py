"""The exact column arithmetic, at the edges of its fast paths."""

import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from threadpoolctl import threadpool_info

from exactest import LimitError, regress
from exactest.data.bilinear import nearest_values
from exactest.data.column import LARGEST_LIMB, Column
from exactest.data.floats import nearest_doubles, printed_values, stored_values
from exactest.data.numerals import wide_integers
from exactest.data.places import most_places, survives_doubles
from exactest.data.sums import Sums, inner_products
from tests.data.oracle import assert_fits, coefficients, exact

EDGES = [0, 1, 499_999, 500_000, 500_001, 10**6, 2**52 - 1, 2**52, 2**53 + 1, 2**63 - 1, 2**64]
RANDOM = np.random.default_rng(0)
DOUBLES = {
    "normal": RANDOM.normal(size=6000),
    "any bits": RANDOM.integers(0, 2**64, 1500, dtype="u8").view("f8"),
    "powers of two": 2.0 ** np.arange(-1074, 1024),
    "powers of ten": np.array([float(f"1e{power}") for power in range(-323, 309)]),
    "widened": RANDOM.normal(size=3000).astype("f4").astype("f8"),
    "past 2**53": RANDOM.integers(2**52, 2**58, 3000).astype("f8"),
    "a late long one": np.append(RANDOM.normal(size=500).round(2), [0.1 + 0.2, 0.0]),
    "a late finer one": np.append(RANDOM.normal(size=500).round(1), 0.12345),
    "sixteen digits": np.array([0.5, 900719925474099.3, 9.999999999999998, 999999999999999.9]),
}


def some_fractions(rng, count):
    def one():
        top = rng.choice([rng.choice(EDGES), rng.getrandbits(rng.randint(1, 200))])
        return Fraction(rng.choice([-1, 1]) * top, rng.choice([1, 1, 3, 10**7, 2**40]))

    return [one() for _ in range(count)]


@pytest.mark.parametrize("seed", range(25))
def test_columns_compute_as_fractions_do(seed):
    rng = random.Random(seed)
    a, b = some_fractions(rng, 12), [value or 1 for value in some_fractions(rng, 12)]
    x, z, pairs = Column.of_fractions(a), Column.of_fractions(b), list(zip(a, b, strict=True))
    assert (x * z - x**3 + abs(z)).fractions() == [p * q - p**3 + abs(q) for p, q in pairs]
    assert (x * z.reciprocal()).fractions() == [p / q for p, q in pairs]
    assert (x - z).signs().tolist() == [(p > q) - (p < q) for p, q in pairs]
    assert nearest_doubles(x, z).tolist() == [float(p / q) for p, q in pairs]
    assert abs((x * z + z).limbs).max() <= LARGEST_LIMB


@pytest.mark.parametrize("kind", DOUBLES)
def test_a_double_means_its_repr_or_its_bits(kind):
    values = DOUBLES[kind][np.isfinite(DOUBLES[kind])]
    assert printed_values(values).fractions() == list(map(exact, values.tolist()))
    assert stored_values(values).fractions() == list(map(Fraction, values.tolist()))


def test_sums_of_the_largest_limbs_pass_2_to_the_53_exactly():
    column = Column.of_integers(np.full(100_001, LARGEST_LIMB - 1))
    assert inner_products([column], [column])[0, 0] == 100_001 * (LARGEST_LIMB - 1) ** 2


@pytest.mark.parametrize("size", [54_794_157, 54_794_159, 94_906_265, 94_906_267, 2**53 + 1])
def test_the_shortcut_gives_way_at_2_to_the_53(size):
    x, y = [size, -size, size - 2], [size - 4, 1, size]
    assert_fits(regress(np.array(y), np.array(x)), y, [x])
    assert_fits(regress(np.array([size]), np.array([size]), intercept=False), [1], [[1]], None, 0)


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u1", "u4", "u8", ">i8"])
def test_integer_extremes(dtype):
    limits = np.iinfo(dtype)
    x = np.array([limits.min, limits.max, limits.max - 1, 1, 0], dtype=dtype)
    y = x[::-1]
    fit = regress("y ~ x + x**2", {"x": x, "y": y})
    assert_fits(fit, y.tolist(), [x.tolist(), [value**2 for value in x.tolist()]])


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f8", np.longdouble])
def test_a_float_means_what_it_prints_as_at_its_own_width(dtype):
    x = np.array(["0.1", "0.7", "3.14159", "1e-4", "-250.3"]).astype(dtype)
    y = [1, 2, 4, 3, 7]
    assert_fits(regress(y, x), y, [[Fraction(str(value)) for value in x]])
    stored = [Fraction(*value.as_integer_ratio()) for value in x]
    assert_fits(regress(y, x, floats="binary"), y, [stored])


def test_exponents_far_apart():
    x, y = [1e-300, 1e300, 5e-324, 3.5, 1.7976931348623157e308], [1e200, 2.0, -1e-200, 0.0, 7.0]
    assert_fits(regress("y ~ x + x**2", {"x": x, "y": y}), y, [x, [exact(v) ** 2 for v in x]])


def test_integers_too_long_for_python_to_print():
    x, y = [10**5000, 1, -7], [3, 10**4400, 2]
    fit = regress("y ~ x", {"x": x, "y": y})
    assert_fits(fit, y, [x])
    assert len(str(fit.coefficients["x"])) > 9000
    assert "e-601" in repr(fit) and len(fit.summary(exact=True).text()) > 9000


def test_scales_that_change_between_blocks():
    x = RANDOM.integers(-999, 999, 80_000) / np.repeat([1, 1000, 10, 10**7], 20_000)
    x[70_000], y = 1e-250, RANDOM.integers(0, 9, 80_000)
    xs, ys, n = list(map(exact, x.tolist())), y.tolist(), len(x)
    sx, sy = sum(xs), sum(ys)
    above = n * sum(a * b for a, b in zip(xs, ys, strict=True)) - sx * sy
    slope = above / (n * sum(a * a for a in xs) - sx * sx)
    assert coefficients(regress(y, x)) == [(sy - slope * sx) / n, slope]


@pytest.mark.parametrize("seed", range(20))
def test_updates_in_any_split_give_the_whole_fit(seed):
    rng = random.Random(seed)
    x, y = some_fractions(rng, 9), [round(rng.gauss(), rng.randint(0, 17)) for _ in range(9)]
    w, g = [abs(v) + 1 for v in some_fractions(rng, 9)], rng.sample("aaabbbccc", 9)
    data, cut = {"x": x, "y": y, "w": w, "g": g}, rng.randint(1, 8)
    first = regress("y ~ x + g", {name: cells[:cut] for name, cells in data.items()}, "w")
    fit = first.update({name: cells[cut:] for name, cells in data.items()})
    assert_fits(fit, y, [x, *([cell == level for cell in g] for level in "bc")], w)
    assert (first.rows, fit.rows, len(fit.residuals)) == (cut, 9, 9)


def test_the_bound_on_places_holds_wherever_a_number_falls():
    for padding in [*range(50, 70), *range(2**18 - 12, 2**18 + 2)]:
        assert most_places(b"," * padding + b"0.123456789,1.5\n") == 9
        assert most_places(b"," * padding + b"1.5E-012\n") == 13
        assert survives_doubles(b"," * padding + b"1234567.8901234,1.5\n")
        assert not survives_doubles(b"," * padding + b"9007199254740993,1.5\n")


def test_a_common_denominator_past_the_limit_is_refused():
    data = {"x": np.arange(9000) + 10**9, "y": np.arange(9000) % 7}
    with pytest.raises(LimitError, match=r"float\(x/z\)"):
        regress("y ~ I(1/x)", data)
    assert regress("y ~ float(1/x)", data).rss == regress(data["y"], 1 / data["x"]).rss


def test_fits_in_two_threads_agree_and_leave_blas_as_it_was():
    X, y, before = RANDOM.normal(size=(400, 8)), RANDOM.normal(size=400), threadpool_info()
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda _: coefficients(regress(y, X)), range(6)))
    assert found == [coefficients(regress(y, X))] * 6
    assert threadpool_info() == before


@pytest.mark.parametrize("seed", range(12))
def test_values_by_row_round_to_the_nearest_double(seed):
    rng = np.random.default_rng(seed)
    x, z, noise = rng.normal(size=(3, 300)).round([2, 9, 20][seed % 3])
    y = 3 * x + noise * [1, 1e-14, 0, 1e-310][seed % 4]
    data = {"y": y, "x": x, "z": z + 10**9 * (seed % 2), "g": rng.choice(list("abc"), 300)}
    fit = regress("y ~ x + z*g", data, rng.integers(0, 9, 300) / 7 if seed > 5 else None)
    for values in (fit.fitted, fit.residuals, fit.leverages):
        assert np.asarray(values).tolist() == [float(exact(value)) for value in values]


@pytest.mark.parametrize("bits", [0, 20, 45, 60, 200])
def test_a_value_near_a_tie_is_right_or_left_in_doubt(bits):
    offsets, bottom = np.arange(-40, 41), 3 << (53 + bits)
    columns = [Column.of_integers(offsets**0), Column.of_integers(offsets)]
    weights = [bottom + (3 << bits), 1]
    found = nearest_values([weights], bottom, columns[:1], columns)
    expected = np.array([(weights[0] + offset) / bottom for offset in offsets.tolist()])
    assert (np.isnan(found) | (found == expected)).all()
    assert bits > 20 or np.isnan(found).sum() < 20


def test_a_value_too_large_for_a_double_is_refused():
    with pytest.raises(LimitError, match="too large for a double"):
        np.asarray(regress("y ~ 1", {"y": [10**400, 0]}).residuals)


@pytest.mark.parametrize(("kind", "low"), [(pl.Int128, -(2**127)), (pl.UInt128, 0)])
def test_integers_of_128_bits_at_every_word_boundary(kind, low):
    near = [sign * 2**bits + step for sign in (1, -1) for bits in range(129) for step in (-1, 0, 1)]
    values = [value for value in near if low <= value < low + 2**128]
    assert wide_integers(pl.Series(values, dtype=kind)).fractions() == values


def test_a_denominator_that_later_blocks_take_past_the_limit_is_refused_first(monkeypatch):
    summed = []
    monkeypatch.setattr(Sums, "of", lambda *arguments: summed.append(arguments))
    with pytest.raises(LimitError, match="one denominator"):
        regress("y ~ I(1/x)", dict.fromkeys("xy", np.arange(1, 50_000)))
    assert not summed
