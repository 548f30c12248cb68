"""Detection of the header, the preamble and the footer among the rows of a file."""

from collections import Counter
from itertools import takewhile
from typing import NamedTuple

import pandas as pd
from numpy.typing import NDArray

from ..engine.errors import InputError
from ..formatting.numbers import format_count
from .cells import NUMERIC_MISSING_MARKERS, is_date, is_number
from .guesses import GuessLog
from .read_options import CellGrid, quote_text

ROW_SAMPLE_SIZE = 60
MAX_PREAMBLE_LENGTH = 30
# The name of each guess that skips rows, and the phrase that describes those rows.
ROW_GUESSES = {
    "titles": "above the table",
    "headings": "beside the header",
    "repeated-headers": "repeating the header",
    "remarks": "of remarks below the table",
    "subtotals": "of subtotals or leading totals",
    "totals": "of totals or averages",
}


class CellCounts(NamedTuple):
    text_count: int
    value_count: int  # numbers and dates


class SourceLine(NamedTuple):
    number: int  # the 1-based line number in the file
    cells: list[str]


def find_table(grid: CellGrid, log: GuessLog, notes: list[str]) -> tuple[list[str] | None, pd.DataFrame]:
    """Return the column names (None if there is no header) and the data rows."""
    cells = grid.cells[_has_text(grid.cells)]
    if cells.empty:
        raise InputError("The file is empty.")

    def to_source_lines(rows: pd.DataFrame) -> list[SourceLine]:
        return [
            SourceLine(number, row[: grid.row_lengths.get(number)])
            for number, row in zip(rows.index, rows.to_numpy().tolist(), strict=True)
        ]

    lines = to_source_lines(cells.head(2 * ROW_SAMPLE_SIZE))
    if grid.read_options.skip is None:
        title_count = _count_titles(lines, grid.read_options.separator) or int(
            _has_shape_line(lines, len(cells))
        )
        cells = skip_rows(cells, cells.index[:title_count], "titles", log, notes)
        lines = [line for line in lines if line.number >= cells.index[0]]
    header, headings = _detect_header(lines, grid, notes)
    heading_numbers = [line.number for line in headings if line is not header]
    cells = skip_rows(cells, heading_numbers, "headings", log, notes)
    if header:
        repeated_headers = cells = cells.drop(header.number)
        for index, name in enumerate(header.cells):
            repeated_headers = repeated_headers[repeated_headers.iloc[:, index] == name]
        cells = skip_rows(cells, repeated_headers.index, "repeated-headers", log, notes)
    if cells.empty:
        raise InputError("The table has a header but no rows.")
    first_lines = to_source_lines(cells.head(min(len(cells) // 2, ROW_SAMPLE_SIZE) or 1))
    last_lines = to_source_lines(cells.iloc[1:].tail(MAX_PREAMBLE_LENGTH))
    cells = skip_rows(cells, _find_footer_lines(first_lines, last_lines), "remarks", log, notes)
    return (
        _normalize_row_lengths(header, cells, grid, notes)
        if grid.row_lengths
        else (header and header.cells, cells)
    )


def skip_rows(
    rows: pd.DataFrame,
    lines: list[int] | pd.Index,
    name: str,
    log: GuessLog,
    notes: list[str],
    doubt: str = "",
) -> pd.DataFrame:
    """Return `rows` without `lines` if the guess `name`, a key of ROW_GUESSES, is applied."""
    lines = [line for line in lines if line not in log.restored_lines]
    if not lines:
        return rows
    if log.get_override(name) is False:
        log.restored_lines.update(lines)
    subject = f"{format_count(len(lines), 'line')} {ROW_GUESSES[name]}"
    result = f"Skipped {subject}: {quote_text(' '.join(filter(None, rows.loc[lines[0]])))} (line {lines[0]})."
    action = f"Skip {subject} (line {lines[0]})"
    return rows.drop(lines) if log.decide_guess(name, action, notes, result=result, doubt=doubt) else rows


def _has_text(rows: pd.DataFrame) -> NDArray:
    return (rows != "").to_numpy(bool).any(axis=1)


def _list_filled_cells(line: SourceLine) -> list[str]:
    return [cell for cell in line.cells if cell]


def _measure_width(line: SourceLine) -> int:
    """Return the number of cells up to the last non-empty one."""
    return next(index for index in range(len(line.cells), 0, -1) if line.cells[index - 1])


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _find_value_columns(lines: list[SourceLine]) -> list[int]:
    """Return the indices of the columns with mostly numbers or dates. Text in them indicates a header."""
    scores: Counter[int] = Counter()
    for line in lines[min(len(lines) // 2, MAX_PREAMBLE_LENGTH) :][:ROW_SAMPLE_SIZE]:
        for index, cell in enumerate(line.cells):
            if cell not in NUMERIC_MISSING_MARKERS:
                scores[index] += 1 if _is_value(cell) else -1
    return [index for index, score in scores.items() if score > 0]


def _count_texts_and_values(line: SourceLine, value_columns: list[int]) -> CellCounts:
    cells = [line.cells[index] for index in value_columns if index < len(line.cells)]
    values = [_is_value(cell) for cell in cells if cell not in NUMERIC_MISSING_MARKERS]
    return CellCounts(values.count(False), values.count(True))


def _count_titles(lines: list[SourceLine], separator: str | None) -> int:
    """Count the preamble lines, which are narrower than the table or end with a blank line."""
    sample = lines[:ROW_SAMPLE_SIZE]
    width = sorted(map(_measure_width, sample))[len(sample) // 2]
    max_filled_count = max(len(_list_filled_cells(line)) for line in sample)
    value_columns = _find_value_columns(lines)

    def is_title(line: SourceLine) -> bool:
        filled_cells = _list_filled_cells(line)
        is_narrow = _measure_width(line) < width and len(filled_cells) <= max(2, max_filled_count // 2)
        return filled_cells[0].startswith("# ") or (is_narrow and not is_number(filled_cells[0]))

    title_count = len(list(takewhile(is_title, lines[: min(MAX_PREAMBLE_LENGTH, len(lines) - 1)])))
    if title_count and value_columns:
        last_title, next_line = lines[title_count - 1 : title_count + 1]
        precedes_data = (
            next_line.number == last_title.number + 1
            and not _count_texts_and_values(next_line, value_columns).text_count
        )
        has_several_cells = len(_list_filled_cells(last_title)) > 1 and (
            separator != "space" or _measure_width(last_title) == width - 1
        )
        if precedes_data and has_several_cells and not last_title.cells[0].startswith("#"):
            return title_count - 1  # a header that is too short
    for index in range(title_count + 1, min(MAX_PREAMBLE_LENGTH, (len(lines) + 1) // 2)):
        line, previous_lines = lines[index], lines[title_count:index]
        follows_blank_line = line.number > previous_lines[-1].number + 1
        if (
            follows_blank_line
            and value_columns
            and _count_texts_and_values(line, value_columns) == (len(value_columns), 0)
        ):
            data_line_count = sum(
                _count_texts_and_values(previous_line, value_columns).value_count == len(value_columns)
                for previous_line in previous_lines
            )
            if not data_line_count or (
                data_line_count == 1 and _list_filled_cells(previous_lines[0])[0].endswith(":")
            ):
                return index
    return title_count


def _has_shape_line(lines: list[SourceLine], line_count: int) -> bool:
    """Return whether the first line holds the table's row and feature counts instead of data."""
    first_line, width = lines[0], _measure_width(lines[-1])
    matches_shape = first_line.cells[:2] in (
        [str(line_count - 1), str(width - 1)],
        [str(line_count - 1), str(width)],
    )
    return matches_shape and (
        len(first_line.cells) < width
        or _count_texts_and_values(first_line, _find_value_columns(lines)).text_count > 0
    )


def _detect_header(
    lines: list[SourceLine], grid: CellGrid, notes: list[str]
) -> tuple[SourceLine | None, list[SourceLine]]:
    """Return the header line, and all heading lines: the header, group names and units."""
    has_header, first_line = grid.read_options.header, lines[0]
    if has_header is False or (has_header and grid.read_options.skip is not None):
        return first_line if has_header else None, []
    value_columns = _find_value_columns(lines)

    def is_heading(line: SourceLine) -> bool:
        text_count, value_count = _count_texts_and_values(line, value_columns)
        labels = {
            (index, cell)
            for index, cell in enumerate(line.cells)
            if index not in value_columns and cell not in NUMERIC_MISSING_MARKERS
        }
        # A data row with text in a numeric column has labels that recur, or a label in every text column.
        data_lines = (
            data_line
            for data_line in lines
            if data_line.number > line.number
            and _count_texts_and_values(data_line, value_columns).value_count
        )
        is_full = text_count == 1 and 0 < len(labels) == len(set(_list_filled_cells(first_line))) - len(
            value_columns
        )
        is_data = line is not first_line and (
            is_full or any(labels.intersection(enumerate(data_line.cells)) for data_line in data_lines)
        )
        return text_count > 0 and not value_count and not is_data

    if headings := list(takewhile(is_heading, lines[:4])):
        # Group names and units have duplicate or blank cells, so the header has the most distinct cells.
        return max(headings, key=lambda line: len(set(_list_filled_cells(line)))), headings
    if has_header or _is_likely_header(first_line, lines[1:ROW_SAMPLE_SIZE], value_columns):
        if not has_header and len(lines) > 1:
            notes.append(
                f"Line {first_line.number} was read as column names, but could be data. If so, set the header."
            )
        return first_line, []
    notes.append(
        f"Line {first_line.number} looks like data, so the columns are called x0, x1… If it holds names, set the header."
    )
    return None, []


def _is_likely_header(first_line: SourceLine, data_lines: list[SourceLine], value_columns: list[int]) -> bool:
    data_cells = {pair for line in data_lines for pair in enumerate(line.cells)}
    if not value_columns:
        return 2 * sum(pair in data_cells for pair in enumerate(first_line.cells)) < len(first_line.cells)
    text_count, value_count = _count_texts_and_values(first_line, value_columns)
    if 2 * text_count >= value_count and text_count:  # fewer text cells are more likely typos in a data row
        return True
    if not value_count and _has_unnamed_index(first_line, data_lines):
        return data_cells.isdisjoint(enumerate(first_line.cells[1:], 1))
    # Consecutive years, or the indices that pandas writes for unnamed columns.
    numbers = [int(cell) for cell in first_line.cells if cell.isdecimal() and len(cell) < 5]
    if len(numbers) < max(2, value_count) or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return False
    return numbers[0] >= 1900 or (numbers[0] == 0 and len(numbers) > 2)


def _has_unnamed_index(first_line: SourceLine, data_lines: list[SourceLine]) -> bool:
    """Return whether the first column is a blank above distinct integers, like a pandas or R index."""
    index = [line.cells[0] for line in data_lines]
    return not first_line.cells[0] and all(map(str.isdecimal, index)) and len(set(index)) == len(index) > 1


def _find_footer_lines(first_lines: list[SourceLine], last_lines: list[SourceLine]) -> list[int]:
    """Return the numbers of the trailing lines that hold only a new phrase in the leftmost column."""
    data_cells = {cell for line in first_lines for cell in line.cells}
    first_column = first_lines[0].cells.index(_list_filled_cells(first_lines[0])[0])

    def is_footer(line: SourceLine) -> bool:
        text, *other_cells = _list_filled_cells(line)
        is_phrase = " " in text and not _is_value(text) and text not in data_cells
        return is_phrase and not other_cells and line.cells.index(text) <= first_column

    return sorted(line.number for line in takewhile(is_footer, reversed(last_lines)))


def _normalize_row_lengths(
    header: SourceLine | None, rows: pd.DataFrame, grid: CellGrid, notes: list[str]
) -> tuple[list[str] | None, pd.DataFrame]:
    """Return the column names and rows of equal length. Add a note if cells may be misaligned."""
    names = header and header.cells
    lengths = pd.Series(grid.row_lengths).loc[rows.index]
    is_space_separated = grid.read_options.separator == "space"
    reference_line = header.number if header else (lengths == lengths.mode()[0]).idxmax()
    width = min(grid.row_lengths[reference_line], rows.shape[1])
    if names and rows.shape[1] > width and (lengths == width + 1).all() and (rows.iloc[:, width] != "").any():
        labels = rows.iloc[:, 0]
        # Commas also occur in numbers, so with that separator the first column must look like row names.
        has_row_names = labels.is_unique and (
            not is_number(labels.iloc[0])
            or labels.tolist() == [str(index + 1) for index in range(len(labels))]
        )
        if has_row_names or is_space_separated or grid.read_options.separator == "tab":
            notes.append("The header is one name short, so the first column is taken for row names.")
            names, width = ["", *names], width + 1
    hint = "Put quotes around names and cells that contain the separator, or set the separator or the lines to skip."
    long_lines = rows.index[_has_text(rows.iloc[:, width:])]
    if len(long_lines):
        raise InputError(
            f"Line {long_lines[0]} has {lengths[long_lines[0]]} cells, but line {reference_line} has {width}. {hint}"
        )
    short_lines = rows.index[lengths < width]
    if header and lengths.max() < _measure_width(header):
        message = (
            f"Line {reference_line} has {_measure_width(header)} names, "
            f"but no row has more than {format_count(lengths.max(), 'cell')}"
        )
        if is_space_separated:
            raise InputError(f"{message}. {hint}")
        notes.append(f"{message}, so names may stand above the wrong columns. {hint}")
    elif 0 < len(short_lines) < len(rows):
        notes.append(
            f"Cells are lacking in {format_count(len(short_lines), 'row')}, first on line {short_lines[0]}. "
            "The last columns count as missing there."
        )
    return names, rows.iloc[:, :width]
