"""Irregular lines are handled in the middle of a long file as they are at its start."""

import pytest

from xgb_edu.table_io.table import read_table

HEADER = "city;size;price\n"
ROWS = [f"{('Oslo', 'Genève', '密度')[row % 3]};{row},5;{row % 17}\n" for row in range(1500)]


def make_csv_with_line(line, index=700):
    return HEADER + "".join([*ROWS[:index], line, *ROWS[index:]])


CLEAN_CSV = make_csv_with_line("")
SIZES = [row + 0.5 for row in range(1500)]
EQUIVALENT_FILES = {
    "title and total": f"Flats sold\n\n{CLEAN_CSV}All;1125000;11954\n" + ";;\n" * 400,
    "CRLF and padding": CLEAN_CSV.replace("\n", " \r\n").replace(";", " ; "),
    "runs of spaces": CLEAN_CSV.replace(";", "  ").replace("密度", "\tRome"),
    "empty rows": make_csv_with_line('\n;;\n ; ;\n"";"";""\n'),
    "repeated header": make_csv_with_line(HEADER),
    "rule": make_csv_with_line("---;---;---\n"),
    "separators after the rows only": HEADER + "".join(ROWS).replace("\n", ";\n"),
    "separator after the header only": CLEAN_CSV.replace("price", "price;"),
    "a spreadsheet's every column": CLEAN_CSV.replace("\n", ";" * 2000 + "\n"),
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_format_variant_parses_like_clean_csv(name):
    table = read_table(EQUIVALENT_FILES[name].encode())
    assert (list(table.columns), table.columns["size"].values.tolist()) == (["city", "size", "price"], SIZES)


@pytest.mark.parametrize(
    ("line", "city"),
    [
        ('"a;""b""";1;2\n', 'a;"b"'),
        (' "a;b";1;2\n', "a;b"),
        ('"a;1\n\nb";1;2\n', "a;1\n\nb"),
        ('5" nail;1;2\n', '5" nail'),
    ],
)
def test_quoted_cell_is_parsed(line, city):
    table = read_table(make_csv_with_line(line).encode())
    assert (table.n_rows, table.columns["city"].values[700], table.notes) == (1501, city, ())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Oslo;1;2;3\n", "Line 702 has 4 cells"),
        ('"Oslo;1;2\nBern;1;2\n"Rome";1;2\n', "Line 702 has a quotation"),
    ],
)
def test_parse_error_names_line_number(line, message):
    with pytest.raises(ValueError, match=message):
        read_table(make_csv_with_line(line).encode())


def test_line_numbers_include_blank_lines_and_multiline_cells():
    notes = read_table(make_csv_with_line('\n;;\n"a\nb";1;2\nOslo;about 7;NA\nOslo;1\n').encode()).notes
    assert "first on line 707" in notes[0]
    assert "“about 7”; first on line 706" in notes[1]


def test_utf_8_is_detected_at_end_of_large_file():
    city = "это большой город на реке"
    text = HEADER + "Oslo;1;2\n" * 120_000 + f"{city};3;4\n" * 5
    assert read_table(text.encode()).columns["city"].values.iloc[-1] == city
