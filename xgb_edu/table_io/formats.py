"""Readers for Parquet and LIBSVM, and detection of files that are not tables."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.parquet
lazy from sklearn.datasets import load_svmlight_file  # slow to import

from ..engine.errors import InputError
from . import limits
from .read_options import quote_text

_NON_TABULAR_PATTERNS = {
    "JSON": r'\{\s*["}]|\[\s*[\[{"]|\[[-\d\s.,]*\]\s*\Z',
    "HTML or XML": r"<(\?xml|!doctype|!--|html|table|svg)",
    "RTF": r"\{\\rtf",
}
_LIBSVM_ROW_PATTERN = re.compile(r"[-+\d.eE]+(\s+(qid|\d+):[-+\w.]+)*\s*(#.*)?")
_MODEL_PATTERN = re.compile(
    rb'\s*\{.{0,200}("learner"\s*:\s*\{|\x07learner\{)|\x80[\x02-\x05].{0,200}xgboost\.', re.DOTALL
)


class ColumnStream(NamedTuple):
    """The typed columns of a file, which a reader may decode as they are consumed."""

    names: list[str]
    row_count: int
    columns: Iterator[pd.Series]


def _iterate_columns(frame: pd.DataFrame) -> Iterator[pd.Series]:
    return (values for _, values in frame.items())


def is_model(data: bytes) -> bool:
    """Return whether `data` starts like an XGBoost model in JSON, UBJSON or pickle format."""
    return bool(_MODEL_PATTERN.match(data[:1000]))


def reject_non_tabular_text(text: str) -> None:
    for name, pattern in _NON_TABULAR_PATTERNS.items():
        if re.match(rf"\s*+(?:{pattern})", text, re.IGNORECASE):
            raise InputError(f"This is {name}, which is not supported. Save the table as CSV or xlsx.")


def is_libsvm(text: str) -> bool:
    """Return whether the rows are a label and index:value pairs, at least one of which is not a time."""
    rows = re.findall(r"(?m)^[ \t]*+([^#\s].*)", text[:1_000_000])[:20]
    pairs = re.findall(r"\b\w+:\S+", " ".join(rows)) if all(map(_LIBSVM_ROW_PATTERN.fullmatch, rows)) else []
    return any(not re.fullmatch(r"[012]?\d:[0-5]\d", pair) for pair in pairs)


@contextmanager
def _wrap_reader_errors(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(f"The file looks like {name}, but cannot be read: {error!s:.200}") from None


def read_parquet(data: bytes) -> ColumnStream:
    with _wrap_reader_errors("Parquet"):
        metadata = pyarrow.parquet.read_metadata(io.BytesIO(data))
        limits.check_shape(metadata.num_rows, metadata.num_columns)
        schema = metadata.schema.to_arrow_schema()
        for field in schema:
            if pyarrow.types.is_nested(field.type):
                raise InputError(f"{quote_text(field.name)} holds lists or records, not scalar values.")
        # Dictionary encoding keeps repeated strings as compact in memory as they are in the file.
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data), read_dictionary=schema.names)
        index_frame = _read_parquet_frame(file, [])
        index_frame = index_frame.reset_index(drop=not any(index_frame.index.names), allow_duplicates=True)
        names = [*index_frame, *schema.empty_table().to_pandas()]
        index_fields = (schema.pandas_metadata or {}).get("index_columns", ())
        field_names = [name for name in schema.names if name not in index_fields]

    def generate_columns() -> Iterator[pd.Series]:
        yield from _iterate_columns(index_frame)
        batches: Iterable[Sequence[str] | None] = [None]  # A duplicate name cannot select one column.
        if len(set(field_names)) == len(field_names):
            batch_size = limits.BATCH_CELL_COUNT // max(metadata.num_rows, 1)
            batches = batched(field_names, batch_size, strict=False)
        with _wrap_reader_errors("Parquet"):
            for batch in batches:
                yield from _iterate_columns(_read_parquet_frame(file, batch))

    return ColumnStream(list(map(str, names)), metadata.num_rows, generate_columns())


def _read_parquet_frame(file: pyarrow.parquet.ParquetFile, field_names: Sequence[str] | None) -> pd.DataFrame:
    """Return the columns `field_names`, or all if it is None, with the index that pandas stored."""
    table = file.read(field_names, use_threads=False, use_pandas_metadata=True)
    table.validate(full=True)  # invalid UTF-8 would otherwise fail when a cell is first used
    return table.to_pandas(use_threads=False)


def read_libsvm(text: str) -> ColumnStream:
    """Parse `text` as XGBoost does: index 3 is the feature f3, and an absent pair is missing, not zero."""

    with _wrap_reader_errors("LIBSVM"):
        sparse_matrix, labels = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    feature_indices, column_indices = np.unique(sparse_matrix.indices, return_inverse=True)
    limits.check_shape(len(labels), len(feature_indices) + 1)
    values = np.full((len(labels), len(feature_indices) + 1), np.nan)
    values[:, 0] = labels
    values[sparse_matrix.tocoo().row, column_indices + 1] = sparse_matrix.data
    names = ["label", *(f"f{index}" for index in feature_indices)]
    return ColumnStream(names, len(labels), map(pd.Series, values.T))
