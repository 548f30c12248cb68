"""The weighted quantile sketch makes the cuts of the installed XGBoost release."""

import sys

import numpy as np
import pytest
import xgboost

from tests.engine.test_compilation import run_python
from tests.engine.xgboost_oracle import RELEASE, insert_missing_values, read_cuts
from xgb_edu.engine.binning import compute_quantile_cuts
from xgb_edu.engine.errors import InputError
from xgb_edu.engine.introsort import argsort_like_libstdcxx
from xgb_edu.engine.releases import RELEASES

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="std::sort orders ties differently elsewhere")

CUTS_SCRIPT = """
import numpy as np
from xgb_edu.engine.binning import compute_quantile_cuts
rng = np.random.default_rng(0)
values = np.where(rng.random(1500) < 0.1, np.nan, rng.normal(size=1500).round(2))
for release in ("3.2", "3.5"):
    for weights in (None, rng.choice([0, 0.3, 1.7], 1500)):
        print(compute_quantile_cuts(values, 8, weights, release).tolist())
"""


def make_columns(row_count, rng):
    normal = rng.normal(size=row_count)
    columns = [
        normal,
        normal.round(2),
        np.sort(normal.round(2)),
        rng.integers(0, 16, row_count),
        rng.integers(0, 17, row_count),
        -1e-5 * abs(normal),
        np.where(rng.random(row_count) < 0.7, 0, np.exp(3 * normal)),
        insert_missing_values(normal, 0.9, rng),
        np.full(row_count, -7),
        np.full(row_count, np.nan),
    ]
    return np.column_stack(columns).astype(np.float32)


def compute_both_cuts(X, max_bin, weights=None):
    """Return our cuts and XGBoost's, for each column."""
    matrix = xgboost.QuantileDMatrix(X, weight=weights, max_bin=max_bin, nthread=1)
    actual = [compute_quantile_cuts(values, max_bin, weights, RELEASE) for values in X.T]
    return zip(actual, read_cuts(matrix), strict=True)


def assert_same_cuts(X, max_bin, weights=None):
    for actual, expected in compute_both_cuts(X, max_bin, weights):
        start = int(expected[0] == -np.inf)
        np.testing.assert_array_equal(actual[start:], expected[start:])
        assert -np.inf < actual[0] < actual[1]


@pytest.mark.parametrize("max_bin", [2, 16, 256])
@pytest.mark.parametrize("row_count", [1, 17, 257, 20_000])
@pytest.mark.parametrize("weight_options", [None, (1, 2, 5), pytest.param((0.3, 1.7), marks=linux_only)])
def test_cuts_match_xgboost(weight_options, row_count, max_bin):
    rng = np.random.default_rng(row_count)
    assert_same_cuts(
        make_columns(row_count, rng), max_bin, weight_options and rng.choice(weight_options, row_count)
    )


@pytest.mark.parametrize("row_count", [1, 17, 5000])
def test_introsort_sorts_input_that_exceeds_its_depth_limit(row_count):
    values = np.float32(np.minimum(np.arange(row_count), np.arange(row_count)[::-1]))
    order = argsort_like_libstdcxx(values)
    assert sorted(order) == list(range(row_count)) and values[order].tolist() == sorted(values)


def test_zero_weight_rows_set_no_cut_but_lie_within_the_sentinels():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(3000, 5)), rng.integers(0, 3, 3000)
    X[:2], weights[:2] = [[-100], [100]], 0
    for actual, expected in compute_both_cuts(X, 16, weights):
        np.testing.assert_array_equal(actual[1:-1], expected[1:-1])
        assert actual[0] <= -100 and actual[-1] > 100


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize(
    ("values", "weights", "cuts_in_3_2", "cuts_from_3_3"),
    [
        (np.arange(10), None, [3, 5, 7], [2, 5, 7]),
        ([0] * 6 + [1, 2, 3, 4, 5], None, [2, 3, 4], [1, 2, 3]),
        (37 * np.arange(1000) % 1000, None, [258, 515, 741], [254, 502, 757]),
        (37 * np.arange(1000) % 1000, 1 + np.arange(1000) % 3, [256, 483, 729], [260, 499, 730]),
    ],
)
def test_each_release_makes_its_recorded_cuts(values, weights, cuts_in_3_2, cuts_from_3_3, release):
    expected = cuts_in_3_2 if release == "3.2" else cuts_from_3_3
    assert compute_quantile_cuts(values, 4, weights, release)[1:-1].tolist() == expected


def test_disabled_jit_makes_identical_cuts():
    interpreted = run_python(CUTS_SCRIPT, NUMBA_DISABLE_JIT="1")
    assert interpreted.stdout == run_python(CUTS_SCRIPT).stdout and interpreted.stdout.count("\n") == 4
    assert not interpreted.stderr


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (([1, np.inf], 4, None, RELEASE), "values"),
        (([[1, 2]], 4, None, RELEASE), "values"),
        (([1, 2], 1, None, RELEASE), "max_bin"),
        (([1, 2], 4, [1, -1], RELEASE), "weights"),
        (([1, 2], 4, [1, np.nan], RELEASE), "weights"),
        (([1, 2], 4, [1], RELEASE), "weights"),
        (([1, 2], 4, None, "2.0"), "release"),
    ],
)
def test_invalid_argument_is_named(arguments, name):
    with pytest.raises(InputError, match=name):
        compute_quantile_cuts(*arguments)
