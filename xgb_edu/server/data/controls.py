"""The widgets that set a table's read options and dataset options."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from ...data.encoding import encode_target
from ...interop.model_dataset import has_classes, infer_model_target
from ...interop.saved_model import SavedModel
from ...table_io import column_roles, limits
from ...table_io.columns import TableColumn
from ...table_io.prepare import DatasetOptions, choose_held_out_fraction
from ...table_io.read_options import DECIMAL_MARKS, SEPARATORS, ReadOptions
from ...table_io.table import PARQUET_SIGNATURE, ZIP_SIGNATURE, Table
from .draft import UploadDraft

ENCODINGS = (
    "utf-8",
    "utf-16",
    "cp1252",
    "latin-1",
    "cp1250",
    "cp1251",
    "mac-roman",
    "gbk",
    "big5",
    "shift-jis",
    "euc-kr",
)
TASK_LABELS = {False: "regression", True: "classification"}


def _show_persistent_widget(
    draft: UploadDraft, scope: object, show_widget: Callable[..., Any], *args: Any, **kwargs: Any
) -> Any:
    """Show a widget whose value is stored in `draft`, and is reset when `scope` changes."""
    key = f"{draft.widget_prefix} {scope!r}"
    if key not in st.session_state and key in draft.widget_values:
        st.session_state[key] = draft.widget_values[key]
    draft.widget_values[key] = show_widget(*args, key=key, **kwargs)
    return draft.widget_values[key]


def _show_selectbox(
    draft: UploadDraft,
    scope: object,
    label: str,
    options: Mapping[Any, str],
    default: Any = None,
    **kwargs: Any,
) -> Any:
    values = list(options)
    default_index = None if default is None else values.index(default)
    show_widget = partial(st.selectbox, label, values, default_index, lambda value: options.get(value, value))
    return _show_persistent_widget(draft, (label, scope), show_widget, placeholder="detect", **kwargs)


def _to_options(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}


def show_reading_controls(draft: UploadDraft) -> ReadOptions:
    """Show every read option except the sheet, whose choices are unknown until the workbook is open."""
    if draft.example_dataset or draft.data.startswith(PARQUET_SIGNATURE):
        return draft.read_options
    option_values: dict[str, Any] = {}
    if not draft.data.startswith(ZIP_SIGNATURE):
        if not draft.read_options.encoding:
            option_values["encoding"] = _show_selectbox(
                draft, "", "Encoding", _to_options(ENCODINGS), accept_new_options=True
            )
        option_values["separator"] = _show_selectbox(draft, "", "Separator", _to_options(SEPARATORS))
    option_values["decimal"] = _show_selectbox(draft, "", "Decimal mark", _to_options(DECIMAL_MARKS))
    option_values["header"] = _show_selectbox(draft, "", "Header", {True: "yes", False: "no"})
    option_values["skip"] = _show_persistent_widget(
        draft, "skip", st.number_input, "Lines to skip", 0, limits.MAX_ROW_COUNT, None, placeholder="detect"
    )
    return replace(draft.read_options, **option_values)


def show_sheet_control(draft: UploadDraft, sheets: tuple[str, ...]) -> str | None:
    return _show_selectbox(draft, "", "Sheet", _to_options(sheets)) if len(sheets) > 1 else None


def show_training_controls(draft: UploadDraft, table: Table) -> DatasetOptions:
    column_names, example = list(table.columns), draft.example_dataset
    scope = hash(tuple(column_names))
    top_row, bottom_row = st.columns(2), st.columns(2)  # A narrow screen stacks the widgets row by row.
    with top_row[0]:
        default_target = example.target if example else column_roles.infer_target(table)
        target = _show_selectbox(draft, scope, "Target", _to_options(column_names), default_target)
    column = table.columns[target]
    matching_example = example if example and target == example.target else None
    inferred_as_classes = (
        bool(matching_example.classes) if matching_example else column_roles.is_classification_target(column)
    )
    last_classes = matching_example.classes if matching_example else ()
    with top_row[1]:
        as_classes = _show_selectbox(
            draft, (scope, target, inferred_as_classes), "Task", TASK_LABELS, inferred_as_classes
        )
    with bottom_row[0]:
        held_out_share = example.held_out_share if example else choose_held_out_fraction(table)
        held_out_percent = _show_persistent_widget(
            draft,
            (scope, held_out_share),
            st.number_input,
            "Held out (%)",
            0,
            90,
            round(100 * held_out_share),
            5,
        )
    with bottom_row[1]:
        weight = _show_weight_control(draft, scope, table, target)
    if as_classes:
        last_classes = _show_positive_class_control(draft, scope, column, last_classes)
    features = _show_features_control(draft, scope, table, target, weight)
    # None makes `prepare_dataset` infer the task again and report any warning about it.
    task = None if as_classes == inferred_as_classes and not matching_example else as_classes
    return DatasetOptions(target, features, task, last_classes, held_out_percent / 100, weight)


def show_model_controls(draft: UploadDraft, table: Table, saved_model: SavedModel) -> DatasetOptions:
    """Show the dataset options that the model file does not specify."""
    scope, default_target = hash(tuple(table.columns)), infer_model_target(saved_model, table)
    left_column, right_column = st.columns(2)
    with left_column:
        target = _show_selectbox(
            draft, (scope, default_target), "Target", _to_options(table.columns), default_target
        )
        weight = _show_weight_control(draft, scope, table, target)
    with right_column:
        positive_classes = (
            _show_positive_class_control(draft, scope, table.columns[target], None)
            if has_classes(saved_model)
            else ()
        )
    features = (
        None if saved_model.feature_names else _show_features_control(draft, scope, table, target, weight)
    )
    return DatasetOptions(target, features, last_classes=positive_classes, weight=weight)


def show_missing_marker_control(draft: UploadDraft) -> float | None:
    return _show_persistent_widget(
        draft,
        "missing",
        st.number_input,
        "Missing-value marker",
        value=None,
        step=1.0,
        format="%g",
        placeholder="none, or such as -999",
        help="The number that training treated as a missing value: XGBoost's `missing`.",
    )


def _show_positive_class_control(
    draft: UploadDraft, scope: int, column: TableColumn, default_classes: tuple[str, ...] | None
) -> tuple[str, ...]:
    """Show the class menu. If `default_classes` is None, it starts empty and the model decides."""
    if column.values.nunique() != 2:
        return default_classes or ()
    classes = encode_target(column.values, as_classes=True)[1]
    classes = default_classes if default_classes and set(classes) == set(default_classes) else classes
    default = None if default_classes is None else classes[1]
    positive_class = _show_selectbox(
        draft, (scope, classes, default), "Positive class", _to_options(classes), default
    )
    return () if positive_class is None else (positive_class,)


def _show_weight_control(draft: UploadDraft, scope: int, table: Table, target: str) -> str | None:
    candidates = [name for name in table.columns if name != target]
    return (
        _show_selectbox(draft, (scope, target), "Row weights", {"": "none"} | _to_options(candidates), "")
        or None
    )


def _show_features_control(
    draft: UploadDraft, scope: int, table: Table, target: str, weight: str | None
) -> tuple[str, ...]:
    candidates = [name for name in table.columns if name not in (target, weight)]
    excluded_columns = column_roles.find_default_exclusions(table, target)
    default_features = [name for name in candidates if name not in excluded_columns]
    features = _show_persistent_widget(
        draft,
        (scope, target, weight, hash(tuple(default_features))),
        st.multiselect,
        "Features",
        candidates,
        default_features,
        wrap=True,
    )
    return tuple(features)
