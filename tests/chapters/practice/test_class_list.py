"""Class lists, as people save them."""

import io

import openpyxl
import pytest

from xgb_edu.chapters.practice.class_list import read_class_list
from xgb_edu.engine.errors import InputError

NAMES = ["Zoë O'Neil", "伟 张", "Ada Lovelace"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "Zoë O'Neil\n伟 张\nAda Lovelace",
        "\r\nName\r\n Zoe\u0308\xa0 O'Neil \r\n\r\n伟 张\r\nAda Lovelace\r\n\r\n",
        "Zoë,O'Neil\r伟,张\rAda,Lovelace\r",
        "Spring term\n\nID;Last name;First name;Grade\n1;O'Neil;Zoë;1,5\n2;张;伟;\n;;;\n3;Lovelace;Ada;2,0\n",
        'group\tStudent Name\nA\t"Zoë O\'Neil"\nA\t伟 张\nB\tAda Lovelace\n',
    ],
)
def test_formats_give_same_names(text, encoding):
    assert read_class_list(text.encode(encoding)).names == NAMES


def test_workbook_is_read():
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for row in [("Name", "Student ID"), ("Ada", 1815), ("Ada", 1852)]:
        workbook.active.append(row)
    workbook.save(file)
    assert read_class_list(file.getvalue()).names == ["Ada 1815", "Ada 1852"]


def test_unquoted_comma_keeps_whole_name():
    assert read_class_list(b"Name\nLovelace, Ada\nPlato\n").names == ["Lovelace Ada", "Plato"]


def test_duplicates_are_numbered_and_reported():
    names, notes = read_class_list(b"Name\nAda\nADA\nAda (2)\nAda\n")
    assert names == ["Ada", "ADA (3)", "Ada (2)", "Ada (4)"]
    assert len(notes) == 2


def test_options_override_detection():
    data = "Élève,Groupe,Note\nZoë,A,1\n".encode("cp1252")
    assert read_class_list(data, ["élève", "2"], "cp1252").names == ["Zoë A"]


@pytest.mark.parametrize(
    ("data", "column_names", "expected_message"),
    [
        (b"", [], "got 0"),
        (b"Name\n", [], "got 0"),
        (b"a,b,c\nd,e,f\n", [], "--columns"),
        (b"Name,Group\nAda,A\n", ["3"], "from 1 to 2"),
        (b"Name,Group\nAda,A\n,B\n", [], "line 3"),
    ],
)
def test_invalid_list_is_rejected(data, column_names, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_class_list(data, column_names)
