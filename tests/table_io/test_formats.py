import datetime
import gzip

import pandas as pd
import pytest

from tests.table_io.test_reading import CLEAN_CSV, EXPECTED_COLUMNS, extract_values, read_content
from xgb_edu.engine.errors import InputError

ARFF = """% Flats
@RELATION flats
@ATTRIBUTE\t'home town' {Genève,'New York'}
@attribute size NUMERIC
@attribute seen date "yyyy-MM-dd"
@attribute remark string
@DATA
Genève,1.234,2024-01-31,'quiet, bright'
% between the rows
'New York',?,2024-02-01,?
"""


def test_parquet_keeps_column_types_and_named_index():
    assert extract_values(read_content(pd.DataFrame(EXPECTED_COLUMNS).to_parquet())) == EXPECTED_COLUMNS
    frame = pd.DataFrame(
        {"k": [7, 9], "on": [True, False], "day": datetime.date(2024, 1, 31), "x": [1.5, float("inf")]}
    )
    table = read_content(frame.set_index("k").to_parquet())
    assert extract_values(table) == {
        "k": [7, 9],
        "on": ["True", "False"],
        "day": ["2024-01-31"] * 2,
        "x": [1.5, None],
    }
    assert (table.columns["day"].kind, table.read_summary) == ("date", "Read as Parquet.")


def test_arff_reads_all_attribute_types():
    assert extract_values(read_content(ARFF)) == {
        "home town": ["Genève", "New York"],
        "size": [1.234, None],
        "seen": ["2024-01-31", "2024-02-01"],
        "remark": ["quiet, bright", None],
    }


def test_arff_reads_sparse_rows_and_escapes():
    header = "@relation r\n@attribute n real\n@attribute kind{low,'a, b'}\n@attribute who string\n@data\n"
    rows = "{0 2.5, 1 'a, b'}\n{}\n" + r"""7, low, 'O\'Hare'""" + '\n?,low,"x,y"'
    assert extract_values(read_content(header + rows)) == {
        "n": [2.5, 0, 7, None],
        "kind": ["a, b", "low", "low", "low"],
        "who": [None, None, "O'Hare", "x,y"],
    }


def test_libsvm_keeps_zeros_and_leaves_absent_pairs_missing():
    table = read_content("# by hand\n+1 0:0 900000:2.5\n-1 3:7 # odd\n1\n")
    assert extract_values(table) == {
        "label": [1, -1, 1],
        "f0": [0, None, None],
        "f3": [None, 7, None],
        "f900000": [2.5, None, None],
    }


def test_delimited_text_is_not_mistaken_for_other_formats():
    assert extract_values(read_content("1 12:30\n2 9:45"))["x1"] == ["12:30", "9:45"]
    assert list(read_content("[kg],[m]\n1,2").columns) == ["[kg]", "[m]"]
    assert list(read_content("PAR1,y\n1,2").columns) == ["PAR1", "y"]


INVALID_FILES = {
    "This is JSON": lambda: '[\n {"x": 1, "y": 2},\n {"x": 3, "y": 4}\n]',
    "JSON, which": lambda: '{"x": 1}\n{"x": 3}\n',
    "HTML or XML": lambda: "<!DOCTYPE html>\n<p>a,b</p>",
    "pdf": lambda: b"%PDF-1.7\n1 0 obj\n",
    "gzip": lambda: gzip.compress(CLEAN_CSV.encode()),
    "like Parquet": lambda: pd.DataFrame(EXPECTED_COLUMNS).to_parquet()[:-20],
    "“a” holds lists": lambda: pd.DataFrame({"a": [[1], [2]]}).to_parquet(),
    "like ARFF.*line 11": lambda: ARFF + "Genève,1,?\n",
    "ARFF.*line 11.*wide": lambda: ARFF + "Genève,wide,?,?\n",
    "“relational” is not supported": lambda: ARFF.replace("string", "relational"),
    "Parquet.*UTF8": lambda: (
        pd.DataFrame({"a": ["qqqq"]}).to_parquet(compression=None).replace(b"qqqq", b"q\xff\xffq")
    ),
    "like LIBSVM": lambda: "1 2:1 1:5\n",
    "^The table has more rows": lambda: pd.DataFrame({"a": range(200_001)}).to_parquet(),
    "1,001 columns": lambda: "1 " + " ".join(f"{index}:1" for index in range(1000)),
}


@pytest.mark.parametrize("message", INVALID_FILES)
def test_error_names_format_and_cause(message):
    with pytest.raises(InputError, match=message):
        read_content(INVALID_FILES[message]())
