"""An HTML preview of how an uploaded table was parsed, with one row per column."""

import pandas as pd
from markupsafe import Markup

from ..formatting.names import NameShortener, shorten_text
from ..formatting.numbers import format_count, format_number
from ..table_io.column_roles import count_encoded_features
from ..table_io.columns import TableColumn
from ..table_io.prepare import PreparedDataset
from ..table_io.table import Table
from .html import render_template

HEAD_ROW_COUNT, TAIL_ROW_COUNT = 4, 2
DIGITS = 12  # Show the parsed values, before conversion to float32.


def render_preview(table: Table, prepared: PreparedDataset | None) -> str:
    head_rows = list(range(min(HEAD_ROW_COUNT, table.n_rows)))
    rows = [*head_rows, *range(max(len(head_rows), table.n_rows - TAIL_ROW_COUNT), table.n_rows)]
    shorten_name = NameShortener(table.columns)
    columns = [
        (
            shorten_name(name),
            _describe_role(column, prepared),
            _describe_values(column),
            map(_format_cell, column.values.iloc[rows]),
        )
        for name, column in table.columns.items()
    ]
    return render_template("rendering/preview.html", rows=rows, columns=columns)


def _describe_role(column: TableColumn, prepared: PreparedDataset | None) -> str:
    if prepared is None:
        return ""
    if column.name == prepared.dataset.target:
        return Markup("<b>target</b>")
    if column.name == prepared.dataset.weight_column:
        return Markup("<b>weight</b>")
    if column.name in prepared.excluded_columns:
        return Markup("<i>excluded: {}</i>").format(prepared.excluded_columns[column.name])
    if prepared.dataset.model:
        return format_count(
            sum(feature.column == column.name for feature in prepared.dataset.features), "feature"
        )
    return (
        "feature"
        if column.kind == "number"
        else format_count(count_encoded_features(column), "yes/no feature")
    )


def _describe_values(column: TableColumn) -> str:
    """Describe the column's range, which exposes a totals row or a misparsed number."""
    values = column.values.dropna()
    if values.empty:
        return "nothing"
    if column.kind == "number":
        description: str = Markup('<span class="xe-value">{} to {}</span>').format(
            _format_cell(values.min()), _format_cell(values.max())
        )
    else:
        description = format_count(values.nunique(), f"distinct {column.kind}")
    missing_count = len(column.values) - len(values)
    return description + f", {missing_count:,}\xa0missing" if missing_count else description


def _format_cell(value: float | str) -> str:
    if pd.isna(value):
        return Markup("<i>missing</i>")
    return (
        shorten_text(value, 14) if isinstance(value, str) else format_number(value, DIGITS, is_grouped=False)
    )
