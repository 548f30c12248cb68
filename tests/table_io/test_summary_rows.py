"""Summary rows are skipped, and data rows are kept."""

import numpy as np
import pytest

from tests.table_io.test_reading import extract_values, make_workbook, read_content

HEADER = ["port", "cranes", "berth", "tonnes"]
ROWS = [
    ["Cork", 3, 120, 41000],
    ["Brest", 5, 210, 87000],
    ["Cork", 2, 95, 23000],
    ["Vigo", 7, 300, 99000],
    ["Brest", 4, 180, 62000],
]
SUMS, MEANS = [21, 905, 312000], [4.2, 181, 62400]


def format_csv(rows):
    return "".join(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows)


SUMMARY_ROWS = {
    "any language": [["Yhteensä", *SUMS]],
    "no label": [[], [None, *SUMS]],
    "one sum": [[None, None, None, 312000]],
    "a label among the numbers": [[None, None, "All:", 312000]],
    "means": [["Ø", *MEANS]],
    "sums and means in one row": [["all", 21, 181, 312000]],
    "a rate among the sums": [["all", 21, 43.1, 312000]],
    "means, then sums": [["Ø", *MEANS], ["Σ", *SUMS]],
    "extremes first": [["low", 2, 95, 23000], ["high", 7, 300, 99000], ["Ø", *MEANS]],
    "a tax and a remark below": [["Σ", *SUMS], ["tax", None, None, 3120], ["Source: the ports"]],
}


@pytest.mark.parametrize(
    "serialize", [format_csv, lambda rows: make_workbook(data=rows)], ids=["CSV", "xlsx"]
)
@pytest.mark.parametrize("name", SUMMARY_ROWS)
def test_summary_rows_are_skipped_with_note(name, serialize):
    table = read_content(serialize([HEADER, *ROWS, *SUMMARY_ROWS[name]]))
    assert [list(row) for row in zip(*extract_values(table).values(), strict=True)] == ROWS
    assert "of totals or averages" in table.notes[-1]


def test_a_total_above_its_rows_is_skipped():
    assert extract_values(read_content(format_csv([HEADER, ["all", *SUMS], *ROWS])))["cranes"] == [
        3,
        5,
        2,
        7,
        4,
    ]


def test_subtotals_are_skipped_too():
    rows = [
        HEADER,
        *ROWS[:2],
        ["north", 8, 330, 128000],
        *ROWS[2:],
        ["south", 13, 575, 184000],
        ["both", *SUMS],
    ]
    assert extract_values(read_content(format_csv(rows)))["cranes"] == [3, 5, 2, 7, 4]


def test_total_label_requires_matching_sum():
    assert read_content("firm,n\nBP,1\nEni,2\nShell,4\nTotal,7").n_rows == 3
    assert read_content("firm,n\nBP,1\nEni,2\nShell,7\nTotal,5").n_rows == 4


def test_ambiguous_row_is_kept_with_note():
    table = read_content("x,y\n3,10\n4,25\n7,35")
    assert table.n_rows == 3
    assert "Line 4 is kept as data" in table.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,2\n2,4\n3,6",
        "x,y,z\n1,100,3\n2,200,6\n3,300,9\n6,600,18",
        "x,y\n1,1\n2,1\n3,2\n4,4\n5,8\n6,16",
        "a,b,c,y\n-1,-1,1,50\n1,-1,-1,70\n-1,1,-1,60\n1,1,1,80\n0,0,0,65",
        "x,y\n10,-10\n20,7\n25,8\n35,-7",
    ],
)
def test_worked_examples_keep_their_rows(text):
    assert read_content(text).n_rows == text.count("\n")


def make_random_table(rng):
    row_count = rng.integers(3, 13)
    generators = [
        lambda: rng.integers(0, 2, row_count),
        lambda: rng.integers(0, 6, row_count),
        lambda: rng.integers(-3, 4, row_count),
        lambda: np.sort(rng.integers(1, 20, row_count)),
        lambda: 10 * rng.integers(1, 10, row_count),
        lambda: rng.integers(10, 30, row_count) / 10,
        lambda: np.full(row_count, rng.integers(0, 3)),
        lambda: np.arange(row_count) + 1,
        lambda: rng.choice(["red", "blue", "green"], row_count),
    ]
    columns = [
        generators[generator_index]()
        for generator_index in rng.integers(len(generators), size=rng.integers(2, 6))
    ]
    return row_count, format_csv(
        [[f"c{index}" for index in range(len(columns))], *zip(*columns, strict=True)]
    )


def test_random_small_tables_keep_all_rows():
    rng = np.random.default_rng(0)
    for _ in range(500):
        row_count, text = make_random_table(rng)
        assert read_content(text, header=True).n_rows == row_count, text
