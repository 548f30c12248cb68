import io

import openpyxl
import pytest

from tests.table_io.test_reading import extract_values, make_workbook, read_content
from xgb_edu.table_io.prepare import prepare_dataset
from xgb_edu.table_io.workbook import read_sheet_xml


def edit_workbook(content, edit):
    workbook, output = openpyxl.load_workbook(io.BytesIO(content)), io.BytesIO()
    edit(workbook)
    workbook.save(output)
    return output.getvalue()


def test_a_merged_label_fills_its_rows_and_a_merged_title_stays_a_title():
    rows = [
        ["Harvest"],
        ["farm", "rain", "crop"],
        ["east", 5, 9],
        [None, 8, 4],
        ["west", 2, 7],
        [None, 6, 3],
        [None, 1, 8],
    ]
    merges = ("A1:C1", "A3:A4", "A5:A6")
    table = read_content(
        edit_workbook(
            make_workbook(data=rows),
            lambda workbook: [workbook["data"].merge_cells(cells) for cells in merges],
        )
    )
    assert extract_values(table)["farm"] == ["east", "east", "west", "west", None]


def test_hidden_sheet_is_read_only_on_request():
    content = make_workbook(shown=[["a"], [1]], lookup=[["b", "c"], [2, 3], [4, 5]])
    content = edit_workbook(content, lambda workbook: setattr(workbook["lookup"], "sheet_state", "hidden"))
    assert extract_values(read_content(content)) == {"a": [1]}
    assert list(read_content(content, sheet="lookup").columns) == ["b", "c"]


def test_target_without_formula_results_raises_error():
    table = read_content(
        make_workbook(
            data=[
                ["a", "b", "cost"],
                *(
                    [row_number, row_number * row_number % 7, f"=A{row_number}*2"]
                    for row_number in range(2, 8)
                ),
            ]
        )
    )
    with pytest.raises(ValueError, match="“cost” has formulas with no stored result"):
        prepare_dataset(table, "test")


def test_the_private_openpyxl_api_still_returns_the_sheet_xml():
    workbook = openpyxl.load_workbook(io.BytesIO(make_workbook(data=[[417]])), read_only=True)
    assert b"<v>417</v>" in read_sheet_xml(workbook["data"])
