"""Reading of a file into named, typed columns, with notes on how it was parsed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ..data.name_matching import normalize_column_name
from ..data.packed_floats import PackedFloats
from ..engine.errors import InputError
from ..engine.validation import MAX_FEATURE_VALUE
from ..formatting.numbers import format_exact
from . import formats, limits
from .arff import is_arff, read_arff
from .cells import normalize_text, parse_number
from .columns import RawColumn, TableColumn, build_raw_column, infer_typed_column
from .decoding import decode_text, detect_encoding, is_unicode
from .delimited import read_delimited
from .guesses import Guess, GuessLog
from .layout import find_table, skip_rows
from .read_options import DECIMAL_MARKS, CellGrid, ReadOptions, format_quoted_list, quote_text
from .summary_rows import find_summary_rows
lazy from .workbook import read_workbook  # openpyxl is slow to import

ZIP_SIGNATURE = b"PK\x03\x04"
PARQUET_SIGNATURE = b"PAR1\x15"  # includes the next byte, because PAR1 can also be a column name
UNSUPPORTED_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "This is an old .xls workbook, or one with a password. Save it as plain xlsx or CSV.",
    b"\x1f\x8b": "This file is compressed with gzip. Decompress it first.",
}


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, TableColumn]
    n_rows: int
    read_options: ReadOptions  # with the detected values filled in
    notes: tuple[str, ...]  # what was skipped, guessed or doubtful
    read_summary: str
    sheets: tuple[str, ...] = ()
    guesses: tuple[Guess, ...] = ()  # applied or not

    def get_column(self, name: str) -> TableColumn:
        """Return the column called `name`, ignoring letter case, character width and spacing."""
        if name in self.columns:
            return self.columns[name]
        matches = [
            candidate
            for candidate in self.columns
            if normalize_column_name(candidate) == normalize_column_name(name)
        ]
        if len(matches) != 1:
            raise InputError(
                f"There is no column called {quote_text(name)}. The table has {format_quoted_list(self.columns, 20)}."
            )
        return self.columns[matches[0]]


def read_table(data: bytes, read_options: ReadOptions | None = None) -> Table:
    """Parse `data` as delimited text, xlsx, Parquet, ARFF or LIBSVM, or raise an InputError with the cause."""
    read_options, notes = read_options or ReadOptions(), list[str]()
    limits.check_byte_count(len(data))
    if formats.is_model(data):
        raise InputError("This is an XGBoost model, not a table. Upload it as a file, or pass it as --model.")
    for signature, message in UNSUPPORTED_SIGNATURES.items():
        if data.startswith(signature):
            raise InputError(message)
    if data.startswith(ZIP_SIGNATURE):
        return _convert_grid(read_workbook(data, read_options, notes), notes)
    if data.startswith(PARQUET_SIGNATURE):
        return _convert_columns(formats.read_parquet(data), "Parquet", read_options, notes)
    encoding = read_options.encoding or detect_encoding(data)
    if not read_options.encoding and not is_unicode(encoding):
        notes.append(
            f"The file is not UTF-8, and was read as {encoding}. If letters look wrong, set the encoding."
        )
    read_options = replace(read_options, encoding=encoding)
    text = decode_text(data, encoding).removeprefix("\ufeff")
    limits.check_text_row_count(text, read_options.skip or 0)
    text = normalize_text(text).replace("\r\n", "\n").replace("\r", "\n")
    if not read_options.separator:
        formats.reject_non_tabular_text(text)
        if is_arff(text):
            return _convert_columns(read_arff(text), "ARFF", read_options, notes)
        if formats.is_libsvm(text):
            return _convert_columns(formats.read_libsvm(text), "LIBSVM", read_options, notes)
    return _convert_grid(read_delimited(text, read_options), notes)


def _convert_grid(grid: CellGrid, notes: list[str]) -> Table:
    log = GuessLog(grid.read_options)
    header, rows = find_table(grid, log, notes)
    column_indices = [
        index
        for index in range(rows.shape[1])
        if (header and header[index]) or (rows.iloc[:, index] != "").any()
    ]
    header_names = [" ".join(header[index].split()) if header else "" for index in column_indices]
    rows = rows.iloc[:, column_indices].set_axis(_deduplicate_names(header_names, notes), axis=1)
    raw_columns = [build_raw_column(name, texts) for name, texts in rows.items()]
    default_mark = _assign_decimal_marks(raw_columns, grid, notes)
    lines = rows.index
    summary = find_summary_rows(raw_columns, lines.to_numpy())
    rows = skip_rows(rows, lines[summary.subtotals], "subtotals", log, notes)
    doubt = ""
    if summary.totals and not summary.is_strong:
        doubt = f"Line {lines[summary.totals[0]]} is kept as data, but could be a total or an average of the rows above."
    rows = skip_rows(rows, lines[summary.totals], "totals", log, notes, doubt)
    if len(rows) < len(lines):
        raw_columns = [
            build_raw_column(raw_column.name, rows[raw_column.name], raw_column.decimal)
            for raw_column in raw_columns
        ]
    limits.check_shape(len(rows))
    columns = [
        infer_typed_column(raw_column, rows.index.to_numpy(), log, is_unnamed=bool(header) and not name)
        for raw_column, name in zip(raw_columns, header_names, strict=True)
    ]
    read_options = replace(grid.read_options, decimal=default_mark, header=bool(header))
    source = f"{read_options.separator}-separated {read_options.encoding} text"
    if grid.sheets and read_options.sheet:
        source = f"sheet {quote_text(read_options.sheet)}"
    format_description = f"{source}, with a decimal {default_mark} and {'a' if header else 'no'} header"
    return _build_table(columns, read_options, log, notes, format_description, grid.sheets)


def _convert_columns(
    stream: formats.ColumnStream, format_name: str, read_options: ReadOptions, notes: list[str]
) -> Table:
    """Convert a file with declared column names and numeric types. Only its other columns need inference."""
    if not stream.names or not stream.row_count:
        raise InputError("The table has a header but no rows.")
    columns, log = [], GuessLog(read_options)
    for name, values in zip(_deduplicate_names(stream.names, notes), stream.columns, strict=True):
        is_numeric = values.dtype.kind in "iuf" and log.get_override(f"numbers:{name}") is None
        if is_numeric and not (values.astype(float).abs() > MAX_FEATURE_VALUE).any():
            columns.append(TableColumn(name, "number", PackedFloats.from_values(values.astype(float))))
            continue
        codes, distinct_values = pd.factorize(values, use_na_sentinel=False)
        texts = pa.array(
            ["" if pd.isna(value) else normalize_text(str(value)).strip() for value in distinct_values]
        )
        dictionary_array = texts.dictionary_encode()  # distinct values can share a text, as None and "" do
        raw_column = RawColumn(name, dictionary_array.indices.to_numpy()[codes], dictionary_array.dictionary)
        columns.append(infer_typed_column(raw_column, np.arange(stream.row_count) + 1, log, is_unnamed=False))
    return _build_table(columns, read_options, log, notes, format_name)


def _build_table(
    columns: list[TableColumn],
    read_options: ReadOptions,
    log: GuessLog,
    notes: list[str],
    format_description: str,
    sheets: tuple[str, ...] = (),
) -> Table:
    all_notes = (*notes, *(note for column in columns for note in column.notes))
    columns_by_name = {column.name: column for column in columns}
    return Table(
        columns_by_name,
        len(columns[0].values),
        read_options,
        all_notes,
        f"Read as {format_description}.",
        sheets,
        tuple(log.guesses),
    )


def _deduplicate_names(header_names: Iterable[str], notes: list[str]) -> list[str]:
    """Return a unique name for every column."""
    base_names = [name or f"x{index}" for index, name in enumerate(header_names)]
    names: dict[str, str] = {}
    for name in base_names:
        unique_name, suffix = name, 1
        while unique_name in names or (suffix > 1 and unique_name in base_names):
            suffix += 1
            unique_name = f"{name} ({suffix})"
        names[unique_name] = name
    changed_names = [unique_name for unique_name, name in names.items() if unique_name != name]
    if changed_names:
        notes.append(
            f"Some columns share a name, so the later ones are numbered: {format_quoted_list(changed_names)}."
        )
    return list(names)


def _assign_decimal_marks(raw_columns: list[RawColumn], grid: CellGrid, notes: list[str]) -> str:
    """Set each column's decimal mark, and return the file's default mark.

    A column's own cells take precedence, then `ReadOptions.decimal`, then the other columns.
    """
    detected_marks, requested_mark = (
        [raw_column.detect_decimal_mark() for raw_column in raw_columns],
        grid.read_options.decimal,
    )
    # Semicolons are conventional with decimal commas, which decides if no column gives evidence.
    has_only_separator_hint = (
        grid.read_options.separator == "semicolon" and not any(detected_marks) and not requested_mark
    )
    default_mark = requested_mark or (
        "comma" if detected_marks.count("comma") > detected_marks.count("point") else "point"
    )
    for raw_column, decimal in zip(raw_columns, detected_marks, strict=True):
        raw_column.decimal = decimal or default_mark
        if not decimal and not requested_mark and (cell := raw_column.find_ambiguous_cell()):
            if "," in cell and has_only_separator_hint:
                raw_column.decimal = "comma"
            elif "." in cell and grid.sheets:  # numeric worksheet cells always use a point
                raw_column.decimal = "point"
            if "," in cell or "comma" in detected_marks or has_only_separator_hint:
                notes.append(_describe_ambiguous_number(raw_column.name, cell, raw_column.decimal))
    return (
        "comma"
        if has_only_separator_hint and any(raw_column.decimal == "comma" for raw_column in raw_columns)
        else default_mark
    )


def _describe_ambiguous_number(name: str, cell: str, decimal: str) -> str:
    other_mark = next(mark for mark in DECIMAL_MARKS if mark != decimal)
    value, other_value = (
        format_exact(number.value, is_grouped=False)
        for mark in (decimal, other_mark)
        if (number := parse_number(cell, DECIMAL_MARKS[mark]))
    )
    return (
        f"{quote_text(name)} is ambiguous: {quote_text(cell)} is read as {value}, but with a decimal {other_mark} "
        f"it would be {other_value}. If that is meant, set the decimal mark."
    )
