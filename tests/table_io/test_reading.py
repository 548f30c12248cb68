"""Format variants of one table parse to the same columns, and invalid files raise errors."""

import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pytest

from xgb_edu.engine.errors import InputError
from xgb_edu.table_io import limits
from xgb_edu.table_io.read_options import ReadOptions
from xgb_edu.table_io.table import read_table

CLEAN_CSV = "city,size,price\nOslo,54.5,1250.75\nBern,-80.25,2400.5\nOslo,,990\nRome,33,13100.1\n"
EXPECTED_COLUMNS = {
    "city": ["Oslo", "Bern", "Oslo", "Rome"],
    "size": [54.5, -80.25, None, 33],
    "price": [1250.75, 2400.5, 990, 13100.1],
}
ROWS = [list(EXPECTED_COLUMNS), *zip(*EXPECTED_COLUMNS.values(), strict=True)]
SEMICOLON_CSV = CLEAN_CSV.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN_CSV.split("\n", 1)


def read_content(content, **read_options):
    return read_table(content.encode() if isinstance(content, str) else content, ReadOptions(**read_options))


def extract_values(table):
    return {
        name: [value if value == value else None for value in column.values]
        for name, column in table.columns.items()
    }


def make_workbook(**sheets):
    workbook, output = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(output)
    return output.getvalue()


FILES_WITHOUT_NOTES = {
    "clean": CLEAN_CSV,
    "decimal commas": SEMICOLON_CSV,
    "thousands points": SEMICOLON_CSV.replace("1250", "1.250").replace("13100", "13.100"),
    "thousands spaces": SEMICOLON_CSV.replace("1250", "1\xa0250").replace("13100", "13\u202f100"),
    "thousands commas": CLEAN_CSV.replace("1250.75", '"1,250.75"'),
    "quoted decimal commas": '"' + SEMICOLON_CSV.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "spaces and a tab": "".join(
        line.replace(",,", ",?,").replace(",", "   ", 1).replace(",", "\t")
        for line in CLEAN_CSV.splitlines(True)
    ),
    "padding": CLEAN_CSV.replace(",", " , "),
    "BOM": CLEAN_CSV.encode("utf-8-sig"),
    "UTF-16": CLEAN_CSV.encode("utf-16"),
    "CRLF": CLEAN_CSV.replace("\n", "\r\n"),
    "CR": CLEAN_CSV.replace("\n", "\r"),
    "empty rows": CLEAN_CSV.replace("Bern", "\n  \n,,\nBern") + ",,\n,,\n",
    "empty columns": "," + CLEAN_CSV.replace("\n", ",,\n,"),
    "Excel's hint": "sep=;\n" + SEMICOLON_CSV,
    "Markdown": "```\n|"
    + f"{HEADER}\n---,---,--:\n{BODY}".strip().replace(",", " | ").replace("\n", "|\n|")
    + "|\n```",
    **{
        f"missing as {mark}": CLEAN_CSV.replace(",,", f",{mark},")
        for mark in ("NA", "?", "n/a", "#DIV/0!", "-")
    },
    "typographic minus": CLEAN_CSV.replace("-80.25", "−80.25"),
    "exponent": CLEAN_CSV.replace("54.5", "5.45E+01"),
    "xlsx": make_workbook(data=ROWS),
    "xlsx with margins": make_workbook(data=[[], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("name", FILES_WITHOUT_NOTES)
def test_format_variant_parses_like_clean_csv_without_notes(name):
    table = read_content(FILES_WITHOUT_NOTES[name])
    assert (extract_values(table), table.notes) == (EXPECTED_COLUMNS, ())


FILES_WITH_NOTES = {
    "title": ("Flats sold, 2024\n\n" + CLEAN_CSV, "above the table"),
    "padded title": ("Flats sold;;\n;;\n" + SEMICOLON_CSV, "above the table"),
    "export details": ("Exported,2024-05-01\nRows,4\n" + CLEAN_CSV, "2 lines above"),
    "group names": ("place,flat,flat\n" + CLEAN_CSV, "beside the header"),
    "units row": (f"{HEADER}\n,m2,EUR\n{BODY}", "beside the header"),
    "total": (CLEAN_CSV + "Total,7.25,17741.35\n", "line 6"),
    "source": (CLEAN_CSV + "\nSource: the land register\n", "line 7"),
    "repeated header": (CLEAN_CSV.replace("Rome", HEADER + "\nRome"), "repeating the header"),
    "currency": (
        "\n".join(",$".join(line.rsplit(",", 1)) for line in CLEAN_CSV.split()).replace("$p", "p"),
        "“$”",
    ),
    **{f"minus as {cell}": (CLEAN_CSV.replace("-80.25", cell), "negative") for cell in ("(80.25)", "80.25-")},
    "typo": (CLEAN_CSV.replace(",,", ",about 7,"), "“about 7”; first on line 4"),
    "infinity": (CLEAN_CSV.replace(",,", ",inf,"), "infinite"),
    "notes sheet": (make_workbook(notes=[["Read me"]], data=[["Flats"], [], *ROWS]), "“data” was read"),
}


@pytest.mark.parametrize("name", FILES_WITH_NOTES)
def test_format_variant_parses_like_clean_csv_with_note(name):
    content, note = FILES_WITH_NOTES[name]
    table = read_content(content)
    assert extract_values(table) == EXPECTED_COLUMNS
    assert note in " ".join(table.notes)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BODY, dict(zip(("x0", "x1", "x2"), EXPECTED_COLUMNS.values(), strict=True))),
        ("1 2 3\n4 5 6", {"x0": [1, 4], "x1": [2, 5], "x2": [3, 6]}),
        ("1,5;2,5\n3,5;4", {"x0": [1.5, 3.5], "x1": [2.5, 4]}),
        ('1.0  8\t"ford torino"\n2.0  4\t"vw"', {"x0": [1, 2], "x1": [8, 4], "x2": ["ford torino", "vw"]}),
        ("sun,no\nrain,yes\nsun,yes", {"x0": ["sun", "rain", "sun"], "x1": ["no", "yes", "yes"]}),
        ("sky,play\nrain,yes\nsun,no", {"sky": ["rain", "sun"], "play": ["yes", "no"]}),
        ("land,2019,2020\nPeru,5,7\nMali,6,8", {"land": ["Peru", "Mali"], "2019": [5, 6], "2020": [7, 8]}),
        (
            "1,ca. 2,3,4\n5,6,7,8\n9,1,2,3",
            {"x0": [1, 5, 9], "x1": [None, 6, 1], "x2": [3, 7, 2], "x3": [4, 8, 3]},
        ),
        ("0,1,2,y\n5,6,7,8", {"0": [5], "1": [6], "2": [7], "y": [8]}),
        ('"a","b"\n"elk",5,6\n"owl",7,8', {"x0": ["elk", "owl"], "a": [5, 7], "b": [6, 8]}),
        ("2,2,low\n1.5,7,0\n2.5,3,1", {"x0": [1.5, 2.5], "x1": [7, 3], "x2": [0, 1]}),
        ("'a','b, c'\n'1',5\n'2',9", {"a": [1, 2], "b, c": [5, 9]}),
        ("a,b\n's-Gravenhage,5\nO'Hare,9", {"a": ["'s-Gravenhage", "O'Hare"], "b": [5, 9]}),
        (
            "sky n\nsun many\nrain 3\nsun 4\nsun 9",
            {"sky": ["sun", "rain", "sun", "sun"], "n": [None, 3, 4, 9]},
        ),
        ("a,b\n€5,1\n300,2\n7 €,3\n20,4", {"a": [5, 300, 7, 20], "b": [1, 2, 3, 4]}),
        ("a,b\nbig,1\n" + "NA,2\n" * 150, {"a": ["big"] + [None] * 150, "b": [1] + [2] * 150}),
        ("who,n\nAnn,many\nBo,3\nCy,4", {"who": ["Ann", "Bo", "Cy"], "n": [None, 3, 4]}),
        ("x,y\n1,2", {"x": [1], "y": [2]}),
        (",y\n0,5\n1,7", {"x0": [0, 1], "y": [5, 7]}),
        ('"a" "b"\n"1" 5 6\n"2" 7 8', {"x0": [1, 2], "a": [5, 7], "b": [6, 8]}),
        ("a,a,a (2)\n1,2,3", {"a": [1], "a (3)": [2], "a (2)": [3]}),
        ('a,b\n"two\nlines",1\nc,2', {"a": ["two\nlines", "c"], "b": [1, 2]}),
        ("a,b\n1_2,1\nNone,2\nNA,3", {"a": ["1_2", "None", None], "b": [1, 2, 3]}),
        ("By:,me\nRows:,3\n\nx,y\n1,2\n3,4\n5,6", {"x": [1, 3, 5], "y": [2, 4, 6]}),
        ("x,y\n1,2\n\nabc,def\n3,4\n5,6\n7,8", {"x": [1, None, 3, 5, 7], "y": [2, None, 4, 6, 8]}),
        (
            "a,b,c\n1,2,x\n3,4,y\n,,New York",
            {"a": [1, 3, None], "b": [2, 4, None], "c": ["x", "y", "New York"]},
        ),
    ],
)
def test_header_and_layout_are_detected(text, expected):
    assert extract_values(read_content(text)) == expected


@pytest.mark.parametrize(
    ("text", "value", "other_mark", "other_value"),
    [
        ('a,b\n"1,234",1\n"2,500",2', 1234, "comma", 1.234),
        ("a;b\n1,234;1\n2,500;2", 1.234, "point", 1234),
        ('a,b\n25.461,"27,3"\n28.972,"27,02"', 25461, "point", 25.461),
    ],
)
def test_ambiguous_number_is_noted_and_can_be_overridden(text, value, other_mark, other_value):
    detected_table, overridden_table = read_content(text), read_content(text, decimal=other_mark)
    assert extract_values(detected_table)["a"][0] == value
    assert "“a” is ambiguous" in detected_table.notes[0]
    assert (extract_values(overridden_table)["a"][0], overridden_table.notes) == (other_value, ())
    assert extract_values(overridden_table)["b"] == extract_values(detected_table)["b"]


def test_typed_worksheet_cells_are_not_reinterpreted():
    day = datetime.datetime(2024, 1, 31)
    content = make_workbook(data=[["a", "b", "day"], [1.234, "2,5", day], [5.678, "3,5", day]])
    for table in (read_content(content), read_content(content, decimal="comma")):
        assert (extract_values(table)["a"], extract_values(table)["b"]) == ([1.234, 5.678], [2.5, 3.5])
        assert table.columns["day"].kind == "date"


@pytest.mark.parametrize("cells", [["0", "1", "2", "3+"] * 5, ["5 kg", "300 g", "7 kg", "20 g"]])
def test_numeric_column_read_as_text_has_note(cells):
    table = read_content("a,y\n" + "".join(f"{cell},1\n" for cell in cells))
    assert extract_values(table)["a"] == cells
    assert "“a” is read as text" in table.notes[0]


def test_detected_encoding_is_noted_and_can_be_overridden():
    content = ("Temperature (°C),rented\n" + "-5.2,254\n" * 20).encode("cp1252")
    detected_table = read_content(content)
    assert f"not UTF-8, and was read as {detected_table.read_options.encoding}" in detected_table.notes[0]
    assert list(read_content(content, encoding="cp1252").columns) == ["Temperature (°C)", "rented"]
    chinese_table = read_content("密度,好瓜\n0.6,是\n0.2,否".encode("gbk"), encoding="gbk")
    assert (extract_values(chinese_table), chinese_table.notes) == (
        {"密度": [0.6, 0.2], "好瓜": ["是", "否"]},
        (),
    )


def test_utf_8_with_few_accents_is_not_taken_for_another_encoding():
    text = "city,y\nNeë Dôlö-Meçvéré,1\nBern,2\nNeë Dôlö-Meçvéré,3\nGenève,4\n"
    table = read_content(text)
    assert (extract_values(table)["city"], table.notes) == ([line[:-2] for line in text.splitlines()[1:]], ())


def test_a_column_is_found_in_any_letter_case_or_width():
    table = read_content("Size（m2）,price (€)\n1,2")
    assert [table.get_column(name).name for name in ("size(M2)", "PRICE （€）")] == list(table.columns)


def test_read_options_override_detected_layout():
    assert extract_values(read_content("9,9\n1,7\n3,4", skip=1, header=True)) == {"1": [3], "7": [4]}
    assert extract_values(read_content("a,b\nc,d", header=False)) == {"x0": ["a", "c"], "x1": ["b", "d"]}
    assert extract_values(read_content("a;b,c\nd;e,f", separator="comma")) == {"a;b": ["d;e"], "c": ["f"]}
    assert extract_values(read_content(make_workbook(big=ROWS, small=[["a"], [1]]), sheet="small")) == {
        "a": [1]
    }


def make_zip_archive(name, content):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr(name, content)
    return output.getvalue()


def make_corrupt_workbook():
    """Return a workbook with a non-numeric value in a numeric cell, for which openpyxl raises ValueError."""
    output = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(make_workbook(data=ROWS))) as source,
        zipfile.ZipFile(output, "w") as target,
    ):
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"<v>990</v>", b"<v>9x0</v>"))
    return output.getvalue()


SHEET_PATH = "xl/worksheets/sheet1.xml"
FAILING_READS = {
    "is empty": lambda: read_content(" \n"),
    "no rows": lambda: read_content(HEADER),
    "Line 3 has 4 cells": lambda: read_content(CLEAN_CSV.replace("80.25", "80,25")),
    "Line 2 has 4 cells": lambda: read_content("x,y\n1,5,2,5\n3,5,4,5"),
    "Line 3 has a quotation mark": lambda: read_content(CLEAN_CSV.replace("Bern", '"Bern')),
    "not look like text": lambda: read_content(np.random.default_rng(0).bytes(5000)),
    "not ascii text": lambda: read_content("é,y", encoding="ascii"),
    "not utf-7 text": lambda: read_content("a,y\n+2AA-,1", encoding="utf-7"),
    "or is damaged": lambda: read_content(make_corrupt_workbook()),
    "no text encoding": lambda: read_content(CLEAN_CSV, encoding="klingon"),
    "old .xls": lambda: read_content(b"\xd0\xcf\x11\xe0"),
    "damaged": lambda: read_content(make_workbook(data=ROWS)[:200]),
    "not an xlsx": lambda: read_content(make_zip_archive("a.csv", CLEAN_CSV)),
    "no sheet": lambda: read_content(make_workbook(data=ROWS), sheet="other"),
    "file is larger than the limit of 50 MB": lambda: read_content(bytes(limits.MAX_BYTES + 1)),
    "uncompressed workbook": lambda: read_content(make_zip_archive(SHEET_PATH, bytes(limits.MAX_BYTES + 1))),
    "limit of 200,000": lambda: read_content("x,y\n" + "1,2\n" * 200_001),
    "more rows": lambda: read_content(make_zip_archive(SHEET_PATH, "<row><c><v>1</v></c></row>" * 200_002)),
    "1,001 columns": lambda: read_content("1," * 1001),
}


@pytest.mark.parametrize("message", FAILING_READS)
def test_error_names_cause(message):
    with pytest.raises(InputError, match=message):
        FAILING_READS[message]()


def test_row_limit_is_checked_before_parsing(monkeypatch):
    monkeypatch.delattr("xgb_edu.table_io.table.read_delimited")
    with pytest.raises(ValueError, match="more rows"):
        read_content("1,2\n" * 300_000)


def test_multiline_cell_counts_as_one_row():
    assert read_content("x,y\n" + ('"' + "a\n" * 500 + '",1\n') * 500).n_rows == 500


def test_size_limits_are_inclusive():
    assert read_content("Title\nx,y\n" + "1,2\n" * 200_000 + ",\n" * 500).n_rows == 200_000
    assert len(read_content("1," * 1000).columns) == 1000
