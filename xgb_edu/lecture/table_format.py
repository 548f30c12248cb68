"""The text format of a lecture's table: a JSON header line, then one line of encoded numbers per row."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from ..data.dataset import UPLOAD_KEY, Dataset, Feature
from ..engine.errors import InputError
from ..engine.params import get_param_spec

MAX_CELL_COUNT = 200_000  # An unsaved lecture must fit in the browser's storage.


class NumberedLine(NamedTuple):
    number: int  # The line number in the file, from 1.
    text: str


def serialize_table(table: Dataset) -> str:
    if table.model:
        raise InputError(
            "A lecture cannot hold an opened XGBoost model. Show this scene in Presenter view instead, "
            "or remove the model on Your data to teach from its table alone."
        )
    if table.X.size > MAX_CELL_COUNT:
        raise InputError(
            f"A lecture holds tables of up to {MAX_CELL_COUNT:,} cells. Upload a sample of the rows."
        )
    features = [
        {name: value for name, value in asdict(feature).items() if value != getattr(Feature, name, None)}
        for feature in table.features
    ]
    metadata = {
        name: getattr(table, name)
        for name in ("title", "target", "classes", "held_out_share", "weight_column")
    }
    header = json.dumps(
        metadata | {"features": features, "settings": dict(table.settings)}, ensure_ascii=False
    )
    columns = [table.X, table.y] if table.weights is None else [table.X, table.y, table.weights]
    cells = np.column_stack(columns)
    rows = (
        ",".join("" if math.isnan(cell) else repr(cell).removesuffix(".0") for cell in row)
        for row in cells.tolist()
    )
    return "\n".join([header, *rows])


def deserialize_table(lines: Sequence[NumberedLine]) -> Dataset:
    """Parse the output of `serialize_table`. Errors cite the line numbers in `lines`."""
    try:
        header = json.loads(lines[0].text)
        features = tuple(
            Feature(**fields | {"codes": tuple(fields.get("codes", ()))}) for fields in header["features"]
        )
        title, target, weight_column = (str(header[name]) for name in ("title", "target", "weight_column"))
        classes, held_out_share = tuple(map(str, header["classes"])), float(header["held_out_share"])
        settings = {
            name: get_param_spec(name).validate_value(name, value)
            for name, value in header["settings"].items()
        }
        if not features or not 0 <= held_out_share < 1 or len(lines) < 3:
            raise ValueError
    except ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError:
        raise InputError(
            "The table must start with a valid JSON header, and have at least two rows."
        ) from None
    n_features = len(features)
    column_count = n_features + 2 if weight_column else n_features + 1
    rows = []
    category_counts = [*(len(feature.codes) for feature in features), len(classes)]
    for line_number, line in lines[1:]:
        try:
            row = [float(cell.strip() or "nan") for cell in line.split(",")]
            if (
                len(row) != column_count
                or not all(map(math.isfinite, row[n_features:]))
                or not all(map(_is_valid_cell, row, category_counts, strict=False))
            ):
                raise ValueError
        except ValueError:
            raise InputError(
                f"The table's line {line_number} must be {column_count} numbers, with a target and only listed categories."
            ) from None
        rows.append(row)
    cells = np.array(rows)
    X, y = cells[:, :n_features].copy(), cells[:, n_features].copy()
    weights = cells[:, -1].copy() if weight_column else None
    return Dataset(
        UPLOAD_KEY,
        title,
        X,
        y,
        features,
        target,
        classes,
        held_out_share,
        settings,
        weights=weights,
        weight_column=weight_column,
    )


def _is_valid_cell(cell: float, category_count: int) -> bool:
    return math.isnan(cell) or (cell in range(category_count) if category_count else math.isfinite(cell))
