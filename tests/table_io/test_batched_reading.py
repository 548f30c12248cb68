"""Reading in batches and packing columns change no value, and keep the memory near that of the dataset."""

import hashlib
import io
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from xgb_edu.data import dataset as dataset_module
from xgb_edu.data.packed_floats import PackedFloats
from xgb_edu.table_io import formats, limits
from xgb_edu.table_io.prepare import prepare_dataset
from xgb_edu.table_io.table import read_table

FRAME = pd.DataFrame(
    {
        "a": [1.5, np.nan, -0.0],
        "a.b": np.float32([0.1, 0.2, 0.3]),
        "count": pd.array([1, None, 3], "Int64"),
        "color": ["red", None, "blue"],
        "flag": [True, False, None],
        "day": pd.date_range("2020-01-01", periods=3, tz="UTC"),
    }
)
TABLES = {
    "default index": pa.table(FRAME),
    "no pandas metadata": pa.table(FRAME).replace_schema_metadata(),
    "named range index": pa.table(FRAME.rename_axis("row")),
    "unnamed index": pa.table(FRAME.iloc[[2, 0, 1]]),
    "two index levels": pa.table(FRAME.set_index(["color", "count"])),
    "index named like a column": pa.table(FRAME.set_index("color", drop=False)),
    "only an index": pa.table(FRAME[["a"]].set_index("a")),
    "integer names": pa.table(FRAME.set_axis(range(6), axis=1)),
    "two name levels": pa.table(
        FRAME.set_axis(pd.MultiIndex.from_product([["p", "q"], list("xyz")]), axis=1).rename_axis("row")
    ),
    "duplicate names": pa.table([[1, 2, 3], [4, 5, 6], [7, 8, 9]], ["a", "b", "a"]),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
@pytest.mark.parametrize("batch_cell_count", [3, 12, 1000])
def test_parquet_batches_match_a_single_read(table, batch_cell_count, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_CELL_COUNT", batch_cell_count)
    pyarrow.parquet.write_table(table, file := io.BytesIO(), row_group_size=2)
    expected = pyarrow.parquet.ParquetFile(file, read_dictionary=table.column_names).read().to_pandas()
    expected = expected.reset_index(drop=not any(expected.index.names), allow_duplicates=True)
    stream = formats.read_parquet(file.getvalue())
    assert stream.names == list(map(str, expected))
    for values, (_, expected_values) in zip(stream.columns, expected.items(), strict=True):
        pd.testing.assert_series_equal(values, expected_values, check_names=False, check_index=False)


@pytest.mark.parametrize("batch_cell_count", [1, 6, 1000])
def test_arff_batch_without_values_keeps_the_column_type(batch_cell_count, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_CELL_COUNT", batch_cell_count)
    header = b"@relation r\n@attribute a real\n@attribute b {u,v}\n@attribute c real\n@data\n"
    table = read_table(header + b"?,?,?\n?,?,?\n1.5,u,?\n2,v,?\n")
    assert [column.kind for column in table.columns.values()] == ["number", "text", "empty"]
    np.testing.assert_array_equal(table.columns["a"].values, [np.nan, np.nan, 1.5, 2])
    assert table.columns["b"].values.cat.codes.tolist() == [-1, -1, 0, 1]
    assert not table.guesses


@pytest.mark.parametrize("distinct_count", [0, 251, 252, 253, 70_000])
@pytest.mark.parametrize("repeat_count", [1, 4])
def test_packing_preserves_every_bit(distinct_count, repeat_count):
    values = np.tile([0.0, -0.0, np.nan, -np.nan, *np.arange(distinct_count) + 0.1], repeat_count)
    assert PackedFloats.from_values(values).to_series().to_numpy().tobytes() == values.tobytes()


def test_upload_allocates_little_more_than_its_dataset(monkeypatch):
    monkeypatch.setattr(limits, "BATCH_CELL_COUNT", 20_000)
    monkeypatch.setattr(dataset_module, "_HASH_CHUNK_CELL_COUNT", 20_000)
    values = np.random.default_rng(0).integers(100, size=(10_000, 60)) / 7
    data = pd.DataFrame(values).add_prefix("x").to_parquet()
    prepare_dataset(read_table(FRAME.to_parquet()), "imports")
    tracemalloc.start()
    try:
        table = read_table(data)
        dataset = prepare_dataset(table, "title").dataset
        digests = {dataset.digest, dataset.link_digest}
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 1.6 * values.nbytes
    np.testing.assert_array_equal(dataset.X, values[:, :-1])
    labels = (dataset.key, "title", dataset.features, "x59", (), 0.2)
    content = repr(labels).encode() + values[:, :-1].tobytes() + values[:, -1].tobytes()
    assert hashlib.sha256(content).hexdigest() in digests
