"""A dataset whose X stays compressed equals the one with a dense X."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from xgb_edu.analysis import train_lesson
from xgb_edu.data.packed_matrix import PackedMatrix
from xgb_edu.scenes.cache import estimate_size
from xgb_edu.table_io import prepare
from xgb_edu.table_io.table import read_table

ROW_COUNT = 600


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "repeated": rng.choice([0.1, 0.0, -0.0, np.nan], ROW_COUNT),
            "distinct": rng.normal(size=ROW_COUNT),
            "color": rng.choice(np.array(["red", "green", "blue", None]), ROW_COUNT),
            "size": rng.choice(["small", "large"], ROW_COUNT),
            "y": np.where(rng.random(ROW_COUNT) < 0.1, np.nan, rng.normal(size=ROW_COUNT)),
        }
    )


@pytest.fixture(scope="module")
def datasets(frame):
    table, options = read_table(frame.to_parquet()), prepare.DatasetOptions("y")
    dense = prepare.prepare_dataset(table, "test", options).dataset
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prepare, "MAX_DENSE_CELL_COUNT", 0)
        packed = prepare.prepare_dataset(table, "test", options).dataset
    assert isinstance(dense.X, np.ndarray)
    assert isinstance(packed.X, PackedMatrix)
    return dense, packed


def test_numbers_keep_their_bits(frame, datasets):
    expected = frame.dropna(subset="y")[["repeated", "distinct"]].to_numpy()
    for dataset in datasets:
        assert np.asarray(dataset.X)[:, :2].tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    "key",
    [3, -1, [5, 2], (4, 1), (4, (2, 0)), np.s_[::7], np.s_[:0], np.s_[:, 1], np.s_[..., [2, 0]], ([5, 2], 0)],
    ids=str,
)
def test_indexing_matches_numpy(datasets, key):
    dense, packed = datasets
    assert_array_equal(packed.X[key], dense.X[key], strict=True)


def test_encodings_stay_compressed_and_keep_their_digests(datasets):
    dense, packed = datasets
    assert packed.link_digest == dense.link_digest
    for as_codes in (True, False, True):
        dense, packed = dense.encode_categories(as_codes), packed.encode_categories(as_codes)
        assert isinstance(packed.X, PackedMatrix)
        assert estimate_size(packed.X, set()) < dense.X.nbytes * 0.7
        assert packed.digest == dense.digest
        assert packed.sample_rows(50).digest == dense.sample_rows(50).digest


def test_training_gives_the_same_margins(datasets):
    dense_run, packed_run = (train_lesson(dataset).run for dataset in datasets)
    assert_array_equal(packed_run.margins, dense_run.margins)
