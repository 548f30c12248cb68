"""A guess that drops or changes data needs strong evidence, and either decision can be overridden."""

import pandas as pd
import pytest

from tests.table_io.test_reading import CLEAN_CSV, HEADER, extract_values, make_workbook, read_content
from xgb_edu.table_io.prepare import DatasetOptions, prepare_dataset


def make_csv(cells):
    return "a,y\n" + "".join(f'"{cell}",{index * 7 % 11}\n' for index, cell in enumerate(cells))


def get_guess(table, name):
    (guess,) = (guess for guess in table.guesses if guess.name == name)
    return guess


AMBIGUOUS_CELLS = [
    ("case:a", ["Bb", "BB", "bb", "Bb"], ["Bb"] * 4),
    ("case:a", ["RrYyTt", "rryytt", "rryytt"], ["rryytt"] * 3),
    ("case:a", ["mW", "MW", "mW"], ["mW"] * 3),
    ("na:a", ["SA", "NA", "EMEA", "NA"], ["SA", None, "EMEA", None]),
    ("numbers:a", ["4", "4-", "5", "3-"], [4, -4, 5, -3]),
    ("numbers:a", ["4", "4-", "5+", "3"], [4, -4, None, 3]),
    ("numbers:a", ["(1)", "(2)", "(1)"], [-1, -2, -1]),
    ("numbers:a", ["0", "1", "2", "3+", "1"], [0, 1, 2, None, 1]),
    ("numbers:a", ["02134", "94110", "00501"], [2134, 94110, 501]),
]


@pytest.mark.parametrize(("name", "cells", "expected"), AMBIGUOUS_CELLS)
def test_weak_evidence_keeps_cells_and_adds_note(name, cells, expected):
    table = read_content(make_csv(cells))
    guess = get_guess(table, name)
    assert (extract_values(table)["a"], guess.is_applied) == (cells, False)
    assert guess.note in table.notes
    assert extract_values(read_content(make_csv(cells), apply=(name,)))["a"] == expected


CONVERTED_CELLS = [
    ("case:a", ["Yes", "no", "YES", "Yes", "No", "no"], ["Yes", "no", "Yes", "Yes", "no", "no"]),
    ("case:a", ["New York", "new york", "New York"], ["New York"] * 3),
    ("na:a", ["fixed", "NA", "normal"], ["fixed", None, "normal"]),
    ("na:a", ["TRUE", "NA", "FALSE"], ["TRUE", None, "FALSE"]),
    ("missing:a", ["red", "?", "null", "blue"], ["red", None, None, "blue"]),
    ("numbers:a", ["12.50-", "80.25", "(3.00)"], [-12.5, 80.25, -3]),
    ("numbers:a", ["€ 12.50", "€ -", "€ 9.00"], [12.5, 0, 9]),
    ("numbers:a", ["12 €", "- €", "9 €"], [12, 0, 9]),
    ("numbers:a", ["5 kg", "9 kg", "2 kg"], [5, 9, 2]),
    ("numbers:a", ["01", "12", "07"], [1, 12, 7]),
    ("numbers:a", ["5", "-", "9"], [5, None, 9]),
    ("numbers:a", ["5", "about 7", "9", "2"], [5, None, 9, 2]),
]


@pytest.mark.parametrize(("name", "cells", "expected"), CONVERTED_CELLS)
def test_strong_evidence_converts_cells_and_can_be_undone(name, cells, expected):
    table = read_content(make_csv(cells))
    assert (extract_values(table)["a"], get_guess(table, name).is_applied) == (expected, True)
    for override in (name, name.partition(":")[0]):
        assert extract_values(read_content(make_csv(cells), undo=(override,)))["a"] == cells


SKIPPED_ROWS = {
    "titles": "Flats sold,,\n" + CLEAN_CSV,
    "headings": CLEAN_CSV.replace("price\n", "price\n,m2,EUR\n"),
    "repeated-headers": CLEAN_CSV.replace("Rome", f"{HEADER}\nRome"),
    "remarks": CLEAN_CSV + "Source: the register\n",
    "totals": CLEAN_CSV + "Total,7.25,17741.35\n",
    "subtotals": CLEAN_CSV.replace("price\n", "price\nall,7.25,17741.35\n"),
}


@pytest.mark.parametrize("name", SKIPPED_ROWS)
def test_every_skipped_row_can_be_restored(name):
    table, restored_table = read_content(SKIPPED_ROWS[name]), read_content(SKIPPED_ROWS[name], undo=(name,))
    assert (table.n_rows, get_guess(table, name).is_applied) == (4, True)
    assert not get_guess(restored_table, name).is_applied
    assert restored_table.n_rows == (
        6 if name == "titles" else 5
    )  # below a restored first row, the header is data
    assert not any(guess.is_applied for guess in restored_table.guesses if ":" not in guess.name)


@pytest.mark.parametrize(
    "text",
    [
        "firm,pumps,margin\nBP,14,2.31\nEni,33,2.05\nOMV,20,2.44\nTotal,22,2.17",
        "staff,sales\n4,310417\n9,275233\n6,198101\n15,783751",
        "firm,pumps\nBP,14\nEni,33\nOMV,20\nTotal,90",
    ],
    ids=["label and a chance mean", "one sum and one mismatch", "label and an outdated sum"],
)
def test_a_possible_total_is_kept_and_can_be_skipped(text):
    table = read_content(text)
    assert (table.n_rows, read_content(text, apply=("totals",)).n_rows) == (4, 3)
    assert "Line 5 is kept as data" in table.notes[0]


def test_index_column_is_ignored_in_total_detection():
    text = "n,tier,paid\n" + "".join(f"{row},{'ab'[row % 2]},{row % 7 * 13}\n" for row in range(3000))
    assert read_content(text + "3000,,\n").n_rows == 3001
    assert read_content(text + f"3000,,{sum(row % 7 * 13 for row in range(3000))}\n").n_rows == 3000


def test_a_column_name_takes_precedence_over_a_kind():
    table = read_content("a,b\nYes,Yes\nyes,yes\nYes,Yes", header=True, undo=("case",), apply=("case:b",))
    assert extract_values(table) == {"a": ["Yes", "yes", "Yes"], "b": ["Yes"] * 3}


def test_overrides_work_in_every_format():
    frame = pd.DataFrame({"a": ["Yes", "yes", "Yes"], "y": [4, 9, 2]})
    for content in (frame.to_parquet(), make_workbook(data=[list(frame), *frame.to_numpy().tolist()])):
        assert extract_values(read_content(content, undo=("case:a",)))["a"] == ["Yes", "yes", "Yes"]
        assert extract_values(read_content(content, undo=("numbers:y",)))["y"] == ["4", "9", "2"]


def test_indian_digit_grouping_is_parsed_without_note():
    table = read_content(make_csv(["72,000", "2,35,000", "1,10,25,000.50"]))
    assert (extract_values(table)["a"], table.notes) == ([72_000, 235_000, 11_025_000.5], ())


def test_a_pandas_header_above_text_columns_is_not_data():
    frame = pd.DataFrame({"tier": list("abab"), "left": ["no", "yes", "yes", "no"]})
    assert extract_values(read_content(frame.to_csv())) == {"x0": [0, 1, 2, 3]} | frame.to_dict("list")
    assert read_content(",a,no\n1,b,yes\n2,a,no\n3,b,no").n_rows == 4


@pytest.mark.parametrize(
    ("name", "row_count", "is_kept"), [("week", 52, True), ("id", 52, False), ("n", 200, False)]
)
def test_row_counter_is_excluded_only_on_strong_evidence(name, row_count, is_kept):
    text = f"{name},shop,y\n" + "".join(f"{row + 1},{'ab'[row % 2]},{row % 13}\n" for row in range(row_count))
    dataset, _, notes = prepare_dataset(read_content(text), "test")
    assert (name in dataset.columns, "could be row numbers" in " ".join(notes)) == (is_kept, is_kept)


@pytest.mark.parametrize("positive", ["BB", "bb"])
def test_the_positive_class_distinguishes_letter_case(positive):
    table = read_content(make_csv(["BB", "bb", "BB"]))
    classes = prepare_dataset(table, "test", DatasetOptions("a", last_classes=(positive,))).dataset.classes
    assert classes == (positive.swapcase(), positive)
