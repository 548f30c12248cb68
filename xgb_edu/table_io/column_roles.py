"""Heuristics for the target, the task and the excluded columns. The user can override each result."""

import re
from itertools import chain

import numpy as np

from . import limits
from .columns import MAX_LOW_CARDINALITY, TableColumn
from .read_options import quote_text
from .table import Table

MAX_DEFAULT_CATEGORY_COUNT = 100
MIN_ROWS_TO_DETECT_COUNTER = 15  # in a shorter table, 1, 2, 3… is as likely to be a real feature
MIN_ROWS_TO_EXCLUDE_COUNTER = 200  # more than any range of ages, weeks or percentages
MIN_ROWS_TO_DETECT_TEXT_IDS = 5
MIN_SERIAL_NUMBER = 10_000  # above any year, and above the usual first value of a real feature
_TARGET_NAMES = ("target", "label", "class", "y", "outcome")
_ID_NAME_PATTERN = re.compile(
    r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|index|idx|obs|s[lr]?\.? ?no\.?|no\.?|nr\.?|#|row[\W_]?(names?|number)?|unnamed: 0)"
    r"|.*[a-z](Id|ID)|.*(编号|序号|番号)"
)
_DATE_NAME_PATTERN = re.compile(
    r"(?i:(.*[\W_])?(date|datetime|timestamp|fecha)([\W_].*)?|.*(datum|日期|日付).*|day|data|дата)"
    r"|(?i:\w+[ _](on|at))|.*[a-z]Date(Time)?"
)


def infer_target(table: Table) -> str:
    """Return a column with a name in `_TARGET_NAMES`, or else the last column that is a usable target."""
    columns = list(reversed(table.columns.values()))
    named_columns = [column for column in columns if column.name.lower() in _TARGET_NAMES]
    varying_columns = (
        column for column in columns if column.values.nunique() > 1 or _has_unreadable_values(column)
    )
    return next(
        (
            column
            for column in chain(named_columns, varying_columns, columns)
            if _has_unreadable_values(column) or not _find_exclusion_reason(column)
        ),
        columns[0],
    ).name


def _has_unreadable_values(column: TableColumn) -> bool:
    """Return whether `column` is empty for a known cause, which is reported rather than skipped."""
    return column.kind == "empty" and bool(column.notes)


def is_classification_target(column: TableColumn) -> bool:
    """Return whether `column` holds text, two distinct values, or consecutive codes from 0 or 1."""
    if column.kind != "number":
        return True
    values = column.values.dropna()
    distinct_values = np.unique(values)
    if len(distinct_values) == 2:
        return len(values) > 2 or distinct_values.tolist() == [0, 1]
    has_consecutive_codes = any(
        np.array_equal(distinct_values, np.arange(len(distinct_values)) + start) for start in (0, 1)
    )
    return has_consecutive_codes and 2 < len(distinct_values) <= min(MAX_LOW_CARDINALITY, len(values) / 5)


def count_encoded_features(column: TableColumn) -> int:
    """Return the number of features that `column` has after one-hot encoding."""
    category_count = 1 if column.kind == "number" else len(column.values.cat.categories)
    return category_count if category_count > 2 else 1


def find_default_exclusions(table: Table, target: str) -> dict[str, str]:
    """Return the reason for each column that is excluded by default, keyed by column name."""
    candidates = [column for column in table.columns.values() if column.name != target]
    reasons = {column.name: reason for column in candidates if (reason := _find_exclusion_reason(column))}
    if len(reasons) == len(candidates):  # keep a counter if it is the only feature, as in a table of x and y
        reasons = {
            column.name: reasons[column.name]
            for column in candidates
            if column.kind != "number" or _has_id_name(column)
        }
    included_columns = sorted(
        (column for column in candidates if column.name not in reasons), key=count_encoded_features
    )
    excess_count = sum(map(count_encoded_features, included_columns)) - limits.compute_feature_limit(
        table.n_rows
    )
    while excess_count > 0 and count_encoded_features(included_columns[-1]) > 1:
        column = included_columns.pop()
        reasons[column.name] = (
            f"its {count_encoded_features(column)} categories would make the table too wide"
        )
        excess_count -= count_encoded_features(column)
    return reasons


def _has_id_name(column: TableColumn) -> bool:
    return column.is_unnamed or bool(_ID_NAME_PATTERN.fullmatch(column.name))


def _find_exclusion_reason(column: TableColumn) -> str | None:
    values = column.values.dropna()
    if values.empty:
        return "its formulas have no stored results" if _has_unreadable_values(column) else "it has no values"
    if column.kind == "date":
        return "dates or times"
    if column.is_unnamed and 2 * len(values) < len(column.values):
        return "it has no name and few values"
    distinct_count = values.nunique()
    if column.kind == "number":
        return _find_numeric_exclusion_reason(column, values.to_numpy(), distinct_count)
    if distinct_count == len(values) and (
        distinct_count >= MIN_ROWS_TO_DETECT_TEXT_IDS or _has_id_name(column)
    ):
        return "ids or free text: every row is different"
    is_prose = sum(text.count(" ") for text in values.cat.categories) > 4 * distinct_count
    if 2 * distinct_count > len(values) and (is_prose or distinct_count > 2 * MAX_LOW_CARDINALITY):
        return f"ids or free text: {distinct_count:,} different values in {len(values):,} rows"
    return f"too many categories: {distinct_count:,}" if distinct_count > MAX_DEFAULT_CATEGORY_COUNT else None


def _find_numeric_exclusion_reason(
    column: TableColumn, values: np.ndarray, distinct_count: int
) -> str | None:
    if _DATE_NAME_PATTERN.fullmatch(column.name) and values.min() > 10_000:
        return "dates, written as numbers"
    if (values != np.floor(values)).any():
        return None
    is_consecutive = (np.diff(values) == 1).all()
    if is_consecutive and values[0] >= MIN_SERIAL_NUMBER and len(values) >= MIN_ROWS_TO_DETECT_COUNTER:
        return "ids"
    if _is_row_counter(values) and (_has_id_name(column) or len(values) >= MIN_ROWS_TO_EXCLUDE_COUNTER):
        return "row numbers"
    return "ids" if _has_id_name(column) and distinct_count >= 0.9 * len(values) else None


def _is_row_counter(values: np.ndarray) -> bool:
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def describe_row_counter(column: TableColumn) -> str | None:
    """Return a note if `column` could be row numbers but the evidence is too weak to exclude it."""
    if (
        column.kind != "number"
        or not MIN_ROWS_TO_DETECT_COUNTER <= len(column.values) < MIN_ROWS_TO_EXCLUDE_COUNTER
    ):
        return None
    if _has_id_name(column) or not _is_row_counter(column.values.to_numpy()):
        return None
    return f"{quote_text(column.name)} is kept as a feature, but could be row numbers. If so, set the features without it."
