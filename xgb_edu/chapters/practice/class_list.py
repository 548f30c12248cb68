"""Read the students from a class list: a text file with one name on each line, a CSV file or a workbook."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...data.name_matching import normalize_column_name
from ...engine.errors import InputError
from ...table_io import limits
from ...table_io.cells import normalize_text
from ...table_io.decoding import decode_text, detect_encoding, is_unicode
from ...table_io.delimited import read_delimited
from ...table_io.read_options import SEPARATORS, ReadOptions, format_quoted_list, quote_text
from ...table_io.table import ZIP_SIGNATURE
from ...table_io.workbook import read_workbook

type Rows = dict[int, list[str]]  # Cells by line number.

MAX_STUDENT_COUNT = 2000
MAX_NAME_LENGTH = 200
MAX_TITLE_ROW_COUNT = 5
# These match a header cell in lower case, without spaces or punctuation.
_GIVEN_NAME = re.compile("(student)?(first|given|fore)(names?)?|vorname|prénom|nombres?|voornaam|имя")
_FAMILY_NAME = re.compile("(student)?(last|family|sur)(name)?|nachname|apellidos?|achternaam|фамилия")
_FULL_NAME = re.compile("(students?)?(full)?names?|students?|nom|nome|naam|фио|姓名|氏名|名前|이름")
_IDENTIFIER = re.compile(
    "(student|user|sis|sisuser|net)?id(number)?|student(number|no)|username|e?mail(address)?|matrikelnummer|学号"
)


class ClassList(NamedTuple):
    names: list[str]  # Distinct, also when letter case and spacing are ignored.
    notes: list[str]


def _read_rows(data: bytes, encoding: str | None, notes: list[str]) -> Rows:
    limits.check_byte_count(len(data))
    if data.startswith(ZIP_SIGNATURE):
        grid = read_workbook(data, ReadOptions(), notes)
    else:
        resolved_encoding = encoding or detect_encoding(data)
        if not encoding and not is_unicode(resolved_encoding):
            notes.append(
                f"The class list was read as {resolved_encoding}. If names look wrong, set --encoding."
            )
        lines = normalize_text(decode_text(data, resolved_encoding)).replace("\ufeff", "").splitlines()
        # The reader's own detection would split names at their spaces.
        separator = max(
            ("tab", "semicolon", "bar", "comma"),
            key=lambda name: sum(SEPARATORS[name] in line for line in lines),
        )
        if 2 * sum(SEPARATORS[separator] in line for line in lines) < sum(map(bool, lines)):
            separator = "comma"
        grid = read_delimited("\n".join(lines), ReadOptions(separator=separator))
    rows = {
        line_number: [" ".join(cell.split()) for cell in cells]
        for line_number, *cells in grid.cells.fillna("").itertuples()
    }
    return {line_number: cells for line_number, cells in rows.items() if any(cells)}


def _find_columns(header: Sequence[str], *patterns: re.Pattern[str]) -> list[int]:
    keys = [re.sub(r"[\W_]", "", normalize_column_name(cell)) for cell in header]
    return [index for pattern in patterns for index, key in enumerate(keys) if pattern.fullmatch(key)]


def _find_header_line(rows: Rows, column_names: Sequence[str]) -> int | None:
    expected_names = {normalize_column_name(name) for name in column_names if not name.isdecimal()}
    for line_number, cells in list(rows.items())[: MAX_TITLE_ROW_COUNT + 1]:
        if expected_names & set(map(normalize_column_name, cells)) or _find_columns(
            cells, _GIVEN_NAME, _FAMILY_NAME, _FULL_NAME, _IDENTIFIER
        ):
            return line_number
    return None


def _resolve_column(name: str, header: Sequence[str], column_count: int) -> int:
    if name.isdecimal() and 1 <= int(name) <= column_count:
        return int(name) - 1
    keys = [normalize_column_name(cell) for cell in header]
    if normalize_column_name(name) not in keys:
        choices = f" or one of {format_quoted_list(header, 20)}" if header else ""
        raise InputError(f"--columns must be a number from 1 to {column_count}{choices}; got {name!r}.")
    return keys.index(normalize_column_name(name))


def _detect_columns(header: Sequence[str], rows: Rows) -> list[int]:
    """Return the indices of the name columns, followed by that of the first ID or email column."""
    used_columns = [index for index, cells in enumerate(zip(*rows.values(), strict=True)) if any(cells)]
    if sum(map(bool, header)) <= 1:  # The comma of an unquoted "Lovelace, Ada" makes a second column.
        if len(used_columns) <= 2:
            return used_columns
    else:
        given, family, full = (
            _find_columns(header, pattern)[:1] for pattern in (_GIVEN_NAME, _FAMILY_NAME, _FULL_NAME)
        )
        # A column of row numbers is not an ID, because it changes when the list is sorted.
        row_numbers = {str(number) for number in range(len(rows) + 1)}
        identifiers = [
            index
            for index in _find_columns(header, _IDENTIFIER)
            if not {cells[index] for cells in rows.values()} <= {"", *row_numbers}
        ]
        if name_columns := given + family if given and family else given + full + family:
            return name_columns + identifiers[:1]
    raise InputError(
        f"Cannot tell which columns hold the names in {format_quoted_list(header or next(iter(rows.values())), 20)}. "
        "Pass their headers or numbers as --columns."
    )


def _number_duplicates(names: Sequence[str], notes: list[str]) -> list[str]:
    counts = Counter[str]()
    listed_keys = set(map(normalize_column_name, names))
    unique_names = []
    for name in names:
        key, unique_name = normalize_column_name(name), name
        counts[key] += 1
        while counts[key] > 1:
            unique_name = f"{name} ({counts[key]})"
            if normalize_column_name(unique_name) not in listed_keys:
                notes.append(
                    f"{quote_text(name)} is repeated, so one worksheet is for {quote_text(unique_name)}."
                )
                break
            counts[key] += 1
        unique_names.append(unique_name)
    return unique_names


def read_class_list(data: bytes, column_names: Sequence[str] = (), encoding: str | None = None) -> ClassList:
    """Return each student's name, joined from `column_names` (headers or 1-based numbers) or detected columns."""
    notes: list[str] = []
    rows = _read_rows(data, encoding, notes) if data.strip() else {}
    header: list[str] = []
    if header_line := _find_header_line(rows, column_names):
        header = rows[header_line]
        if header_line != min(rows):
            notes.append(f"Line {header_line} is the header, and the lines above it were skipped.")
        rows = {number: cells for number, cells in rows.items() if number > header_line and cells != header}
    if not 1 <= len(rows) <= MAX_STUDENT_COUNT:
        raise InputError(f"A class list must have 1 to {MAX_STUDENT_COUNT:,} students; got {len(rows):,}.")
    first_row = next(iter(rows.values()))
    columns = [_resolve_column(name, header, len(first_row)) for name in column_names]
    columns = columns or _detect_columns(header, rows)
    if not header:
        notes.append(
            f"No header was found, so {quote_text(' '.join(first_row).strip())} is the first student."
        )
    elif sum(map(bool, header)) > 1:
        used_headers = format_quoted_list((header[index] for index in columns), 20)
        notes.append(f"Students are identified by {used_headers}. To change that, set --columns.")
    names = []
    for line_number, cells in rows.items():
        name = " ".join(cells[index] for index in columns if cells[index])
        if not 1 <= len(name) <= MAX_NAME_LENGTH:
            raise InputError(
                f"The name on line {line_number} must have 1 to {MAX_NAME_LENGTH} characters; got {len(name):,}."
            )
        names.append(name)
    return ClassList(_number_duplicates(names, notes), notes)
