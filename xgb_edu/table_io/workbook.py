"""The reader for one worksheet of an xlsx workbook."""

import io
import re
import warnings
import zipfile
from bisect import bisect
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from ..engine.errors import InputError
from . import limits
from .cells import NO_RESULT_MARKER, normalize_text
from .read_options import DECIMAL_MARKS, TEXT_DTYPE, CellGrid, ReadOptions, format_quoted_list, quote_text

SHEET_SAMPLE_SIZE = 50
# openpyxl reports these two only when it loads a whole workbook, at many times the memory.
_MERGED_RANGE_PATTERN = re.compile(rb'mergeCell ref="(\w+:\w+)"')
_NO_RESULT_PATTERN = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(data: bytes, read_options: ReadOptions, notes: list[str]) -> CellGrid:
    try:
        _check_size(data)
        with (
            warnings.catch_warnings(action="ignore"),  # style and extension warnings are irrelevant here
            closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as workbook,
        ):
            return _read_grid({sheet.title: sheet for sheet in workbook.worksheets}, read_options, notes)
    except InputError:
        raise
    except Exception:  # each part of a damaged archive raises different exception types
        raise InputError(
            "The file is a zip archive but not an xlsx workbook (as ods and docx are), or is damaged. "
            "Save the table as xlsx or CSV."
        ) from None


def _check_size(data: bytes) -> None:
    """Check the limits on the raw archive, because parsing up to them would take many seconds."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_byte_count(
            sum(part.file_size for part in archive.infolist()), "The uncompressed workbook is"
        )
        for name in archive.namelist():
            if "worksheets/" in name:
                rows = archive.read(name).split(b"row>")
                limits.check_shape(sum(b"v>" in row or b"is>" in row for row in rows) - 1)  # for the header
                limits.check_shape(1, max(row.count(b"v>") + row.count(b"is>") for row in rows[:100]) // 2)


def _read_grid(sheets: dict[str, Any], read_options: ReadOptions, notes: list[str]) -> CellGrid:
    def score_sheet(name: str) -> tuple[bool, int]:
        rows = islice(_iterate_rows(sheets[name], ReadOptions()), SHEET_SAMPLE_SIZE)
        return sheets[name].sheet_state == "visible", sum(len(row) for _, row in rows)

    name = read_options.sheet or max(sheets, key=score_sheet)
    if name not in sheets:
        raise InputError(
            f"There is no sheet called {quote_text(name)}. The workbook has {format_quoted_list(sheets, 10)}."
        )
    if len(sheets) > 1 and not read_options.sheet:
        notes.append(f"Of {len(sheets)} sheets, {quote_text(name)} was read. For another, set the sheet.")
    rows = dict(_iterate_rows(sheets[name], read_options))
    xml = read_sheet_xml(sheets[name])
    for reference in _NO_RESULT_PATTERN.findall(xml):
        row_number, column = coordinate_to_tuple(reference.decode())
        rows.get(row_number, {})[column] = NO_RESULT_MARKER
    row_numbers = list(rows)
    # Merged cells are filled downward only, because a title is merged across columns.
    for reference in _MERGED_RANGE_PATTERN.findall(xml):
        column, top, _, bottom = range_boundaries(reference.decode())
        if label := rows.get(top, {}).get(column):
            for row_number in row_numbers[bisect(row_numbers, top) : bisect(row_numbers, bottom)]:
                rows[row_number][column] = label
    limits.check_shape(len(rows) - limits.EXTRA_ROW_COUNT, len(set[int]().union(*rows.values())))
    cells = pd.DataFrame(list(rows.values()), row_numbers, dtype=TEXT_DTYPE).sort_index(axis=1).fillna("")
    return CellGrid(
        cells, replace(read_options, sheet=name, encoding=None, separator=None), {}, tuple(sheets)
    )


def read_sheet_xml(sheet: Any) -> bytes:
    """Return the XML of a read-only worksheet. This is the only use of openpyxl's private API."""
    with sheet._get_source() as source:
        return bytes(source.read())


def _iterate_rows(sheet: Any, read_options: ReadOptions) -> Iterator[tuple[int, dict[int, str]]]:
    """Yield each non-empty row's number and its non-empty cells, keyed by column number."""
    mark = DECIMAL_MARKS[read_options.decimal or "point"]

    def format_cell(value: Any) -> str:
        return (
            repr(value).replace(".", mark) if isinstance(value, float) else normalize_text(str(value)).strip()
        )

    sheet.reset_dimensions()  # some programs write incorrect dimensions
    for row_number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = {
            column: cell
            for column, value in enumerate(row, 1)
            if value is not None and (cell := format_cell(value))
        }
        if cells and row_number > (read_options.skip or 0):
            yield row_number, cells
