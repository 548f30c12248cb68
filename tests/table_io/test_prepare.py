"""Conversion of a table to a dataset: the target, the features and the excluded columns."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from xgb_edu.data import builtin
from xgb_edu.formatting.names import shorten_text
from xgb_edu.rendering.preview import render_preview
from xgb_edu.rendering.summary import summarize_dataset
from xgb_edu.table_io.prepare import DatasetOptions, prepare_dataset
from xgb_edu.table_io.table import read_table

ROWS = range(40)


def make_table(columns):
    return read_table(pd.DataFrame(columns).to_csv(index=False).encode())


def prepare_columns(columns, **options):
    return prepare_dataset(make_table(columns), "test", DatasetOptions(**options))


def test_uninformative_columns_are_excluded_with_reason():
    columns = {
        "": [row + 1 for row in ROWS],
        "CustomerID": [7 * row % 41 for row in ROWS],
        "paid": [7 * row % 41 for row in ROWS],
        "day": [f"{row % 28 + 1}/01/2024" for row in ROWS],
        "sale date": [45_000 + row % 9 for row in ROWS],
        "name": [f"person {row % 35}" for row in ROWS],
        "blank": [None for _ in ROWS],
        "colour": ["red", "blue"] * 20,
        "price": [row % 13 for row in ROWS],
    }
    dataset, excluded_columns, _ = prepare_columns(columns)
    assert (dataset.key, dataset.target, dataset.columns) == ("upload", "price", ["paid", "colour"])
    assert excluded_columns == {
        "x0": "row numbers",
        "CustomerID": "ids",
        "day": "dates or times",
        "sale date": "dates, written as numbers",
        "name": "ids or free text: 35 different values in 40 rows",
        "blank": "it has no values",
    }
    with_id_feature = prepare_columns(columns, features=["customerid"])
    assert (with_id_feature.dataset.columns, with_id_feature.excluded_columns["paid"]) == (
        ["CustomerID"],
        "not chosen",
    )


@pytest.mark.parametrize(
    ("columns", "features"),
    [
        ({"x": [1, 2, 3, 4], "z": [5, 1, 1, 3], "y": [2, 4, 5, 9]}, ["x", "z"]),
        ({"x": ROWS, "y": ROWS}, ["x"]),
        (
            {
                "Kunde": [100_000 + row for row in ROWS],
                "Jahr": [1980 + row for row in ROWS],
                "y": [3, 8] * 20,
            },
            ["Jahr"],
        ),
        ({"x": [100_000 + row for row in ROWS], "y": ROWS}, ["x"]),
        ({"编号": [1, 2, 3, 4], "密度": [0.6, 0.7, 0.2, 0.3], "好瓜": list("是是否否")}, ["密度"]),
    ],
)
def test_counter_is_a_feature_unless_it_is_an_id(columns, features):
    assert prepare_columns(columns).dataset.columns == features


@pytest.mark.parametrize(
    ("target", "task", "has_note"),
    [
        (["<=50K", ">50K"] * 20, "binary", False),
        ([-1, 1] * 20, "binary", False),
        ([0, 1, 2, 1] * 10, "multiclass", True),
        ([3, 5, 6, 8] * 10, "regression", True),
        ([row / 3 for row in ROWS], "regression", False),
    ],
)
def test_task_is_inferred_and_ambiguity_is_noted(target, task, has_note):
    dataset, _, notes = prepare_columns({"x": [row % 7 for row in ROWS], "y": target})
    assert (dataset.task, bool(notes), dataset.held_out_share) == (task, has_note, 0.2)


@pytest.mark.parametrize("name", ["Date", "OrderDate", "sold on", "created_at", "销售日期", "Kaufdatum"])
def test_serial_dates_are_excluded_but_amounts_are_not(name):
    days = [45_322, 45_335.5, 45_353]
    dataset, excluded_columns, _ = prepare_columns({name: days, "candidate salary": days, "y": [2, 7, 4]})
    assert (dataset.columns, excluded_columns) == (["candidate salary"], {name: "dates, written as numbers"})


def test_constant_column_is_not_default_target():
    assert (
        prepare_columns({"x": [5, 6, 8], "price": [2, 7, 4], "remarks": ["ok", None, "ok"]}).dataset.target
        == "price"
    )


def test_shorten_text_counts_wide_character_as_two():
    assert shorten_text("abcdefghijkl", 12) == "abcdefghijkl"
    assert shorten_text("abcdefghijklm", 12) == "abcdefg…jklm"
    assert shorten_text("一二三四五六", 12) == "一二三四五六"
    assert shorten_text("一二三四五六七", 12) == "一二三…六七"


def test_the_task_can_be_changed():
    columns = {"x": [5, 6, 8], "y": [10, 2, 10]}
    assert prepare_columns(columns, as_classes=False).dataset.y.tolist() == [10, 2, 10]
    assert prepare_columns(columns, as_classes=True).dataset.classes == ("2", "10")


def test_rows_without_a_target_are_counted_and_the_positive_class_is_stated():
    columns = {"x": [5, 6, 8, 9], "ill": ["yes", "?", "no", "no"]}
    dataset, _, notes = prepare_columns(columns, last_classes=("no",))
    assert (dataset.X.tolist(), dataset.y.tolist()) == ([[5], [8], [9]], [0, 1, 1])
    assert notes == ("Dropped 1 row without a value for “ill”.",)
    assert "the positive class is “no”" in summarize_dataset(dataset)


def test_case_variants_merge_into_one_class_or_category():
    columns = {"sky": ["Sun", "sun", "sun", "rain"], "play": ["Yes", "no", "YES", "Yes"]}
    dataset, _, notes = prepare_columns(columns)
    assert (dataset.classes, dataset.y.tolist(), dataset.X.tolist()) == (
        ("no", "Yes"),
        [1, 0, 1, 1],
        [[1], [1], [1], [0]],
    )
    assert "“YES” counts as “Yes”" in notes[-1]
    assert prepare_columns(columns, last_classes=("NO",)).dataset.classes == ("Yes", "no")


@pytest.mark.parametrize(("minus", "plus"), [("-", "+"), ("−", "+"), ("Rh-", "Rh+")])
def test_plus_is_the_positive_class(minus, plus):
    dataset = prepare_columns({"x": [5, 6, 8], "y": [plus, minus, plus]}).dataset
    assert (dataset.classes, dataset.y.tolist()) == ((minus, plus), [1, 0, 1])


def test_float32_collisions_are_noted():
    assert (
        "16777216 and 16777217 in “x”"
        in prepare_columns({"x": [2**24, 2**24 + 1, 5], "y": [1, 9, 4]}).notes[0]
    )
    assert not prepare_columns({"x": [2**24 - 1, 2**24, 5], "y": [1, 9, 4]}).notes


def test_r_row_names_are_excluded():
    assert prepare_columns({"row.names": [1, 2, 4], "x": [5, 3, 8], "y": [1, 9, 4]}).excluded_columns == {
        "row.names": "ids"
    }


def test_preview_shows_head_tail_and_range():
    html = render_preview(make_table({"x": [11, 12, 13, 14, -5, 31000002, 77, 18, 19], "y": range(9)}), None)
    assert re.findall(r'xe-value">([^<]*)', html)[:7] == [
        "−5 to 31000002",
        "11",
        "12",
        "13",
        "14",
        "18",
        "19",
    ]


def test_one_hot_columns_stay_within_the_limit():
    columns = {f"c{index}": [f"v{row % 90}" for row in range(200)] for index in range(12)} | {"y": range(200)}
    dataset, excluded_columns, _ = prepare_columns(columns, target="y")
    assert (dataset.one_hot_width, list(excluded_columns)) == (990, ["c11"])
    with pytest.raises(ValueError, match="1,080 features"):
        prepare_columns(columns, target="y", features=list(columns)[:-1])


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"y": [1, 2]}, {}, "one column"),
        ({"x": [3, 2], "y": [1, 2]}, {"target": "z"}, "no column called “z”. The table has “x”, “y”"),
        ({"x": [3, 2], "y": [None, None]}, {"target": "y"}, "no values"),
        ({"x": [3, 2], "y": ["a", "a"]}, {}, "two classes"),
        ({"x": [3, 2], "y": ["a", "b"]}, {"as_classes": False}, "needs numbers"),
        ({"x": [3, 2], "y": [1, 1e13]}, {}, "larger unit"),
        ({"x": [3, 2], "y": [1, 2]}, {"features": ["y"]}, "is the target"),
        ({"id": [3, 2], "y": [1, 2]}, {}, "“id”: ids"),
        ({"x": ROWS, "y": [f"c{row % 31}" for row in ROWS]}, {"target": "y"}, "limit is 30 classes"),
    ],
)
def test_untrainable_table_is_rejected(columns, options, message):
    with pytest.raises(ValueError, match=message):
        prepare_columns(columns, **options)


@pytest.mark.parametrize("key", builtin.load_datasets())
def test_builtin_dataset_round_trips_through_text_cells(key):
    builtin_dataset = builtin.load(key)
    options = {
        "target": builtin_dataset.target,
        "as_classes": bool(builtin_dataset.classes),
        "last_classes": builtin_dataset.classes,
    }
    dataset = prepare_columns(builtin.format_dataset_cells(key), **options).dataset
    dataset = dataset.encode_categories(as_codes=False)
    assert (dataset.features, dataset.classes) == (builtin_dataset.features, builtin_dataset.classes)
    assert_array_equal(dataset.X, builtin_dataset.X)
    assert_array_equal(dataset.y, builtin_dataset.y)


def test_preview_escapes_names_and_cells():
    table = make_table({"<b>x": ["<img>", "a"], "y": [1.5, 2]})
    html = render_preview(table, prepare_dataset(table, "test"))
    assert "&lt;b&gt;x" in html
    assert "&lt;img&gt;" in html


def test_sample_is_deterministic_keeps_every_class_and_updates_title():
    y = np.array([0.0] * 238 + [1, 2])
    dataset = replace(builtin.load("blobs"), X=np.arange(480.0).reshape(240, 2), y=y)
    sample = dataset.sample_rows(10)
    rows = (sample.X[:, 0] // 2).astype(int)
    assert (len(set(rows)), set(sample.y)) == (10, {0, 1, 2})
    assert_array_equal(sample.y, y[rows])
    assert sample.digest == dataset.sample_rows(10).digest
    assert sample.sample_rows(5).title == "Three blobs (a sample of 5 rows)"
    assert dataset.sample_rows(240) is dataset


WEIGHTED_COLUMNS = {"x": [5, 3, 8, 1], "y": [1.5, None, 2.5, 4.0], "w": [2, None, 0, 0.5]}


def test_a_weight_column_is_neither_the_target_nor_a_feature():
    result = prepare_columns(WEIGHTED_COLUMNS, weight="W")
    dataset = result.dataset
    assert (dataset.target, dataset.columns, dataset.weights.tolist()) == ("y", ["x"], [2, 0, 0.5])
    assert "<b>weight</b>" in render_preview(make_table(WEIGHTED_COLUMNS), result)
    assert dataset.digest != replace(dataset, weights=dataset.weights * 2).digest
    sample = dataset.sample_rows(2)
    assert sample.weights.tolist() == [{5: 2, 8: 0, 1: 0.5}[x] for x in sample.X[:, 0]]


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"w": [1, 1, -2, 1]}, {}, "has -2 in row 3"),
        ({"w": [1, 1, 1, None]}, {}, "has no number in row 4"),
        ({"w": [1, 1, "heavy", "light"]}, {}, "has .heavy. in row 3"),
        ({"w": [0, 1, 0, 0]}, {}, "Every training row has a weight of 0"),
        ({"y": list("abab"), "w": [1, 0, 1, 0]}, {}, "of the class .b. has a weight of 0"),
        ({}, {"features": ["x", "w"]}, "cannot be a feature too"),
        ({}, {"target": "w"}, "cannot be the target too"),
    ],
)
def test_invalid_weights_are_rejected(changes, options, message):
    with pytest.raises(ValueError, match=message):
        prepare_columns(WEIGHTED_COLUMNS | changes, weight="w", **options)
