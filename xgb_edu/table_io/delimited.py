"""The reader for CSV, TSV and space-separated text."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import pandas as pd

from ..engine.errors import InputError
from . import limits
from .cells import is_number
from .read_options import SEPARATORS, TEXT_DTYPE, CellGrid, ReadOptions
from .space_separated import convert_to_tabs, split_tokens

LINE_SAMPLE_SIZE = 100
MAX_LINES_PER_CELL = 1000
# Excel's `sep=` line, a Markdown code fence, or the horizontal rule under a header.
_MARKUP_LINE_PATTERN = re.compile(r"sep=.\s*|\s*+```\w*\s*|(?=[-\s|:+,;]++$).*(?:---|:--|--:).*")


def read_delimited(text: str, read_options: ReadOptions) -> CellGrid:
    lines = [
        "" if index < (read_options.skip or 0) or (line and _MARKUP_LINE_PATTERN.fullmatch(line)) else line
        for index, line in enumerate(text.split("\n"))
    ]
    sample = [line[:100_000] for line in islice(filter(str.strip, lines), LINE_SAMPLE_SIZE)]
    quote = _detect_quote_character(sample)
    separator = read_options.separator or _detect_separator(sample, quote)
    delimiter = "\t" if separator == "space" else SEPARATORS[separator]
    if separator == "space":
        lines = convert_to_tabs(lines, quote)
    rows, lengths, width = [], {}, 1
    for line_number, row, masked_row in _iterate_rows(lines, delimiter, quote):
        rows.append(row)
        lengths[line_number] = length = masked_row.count(delimiter) + 1
        if length > width:
            width = max(width, masked_row.rstrip(delimiter + " ").count(delimiter) + 1)
        limits.check_shape(len(rows) - limits.EXTRA_ROW_COUNT, width)
    # A synthetic header gives pandas the column count, which a title on the first line would not.
    source = "\n".join([delimiter.join(map(str, range(width))), *rows]).encode(errors="replace")
    del lines, rows
    try:
        cells = pd.read_csv(
            io.BytesIO(source),
            sep=delimiter,
            quotechar=quote,
            skipinitialspace=True,
            skip_blank_lines=False,
            usecols=range(width),
            index_col=False,
            dtype=TEXT_DTYPE,
            na_filter=False,
        ).set_axis(list(lengths))
    except ValueError as error:  # a ParserError, or a row count that differs from `lengths`
        raise InputError(
            f"The file cannot be split into {separator}-separated rows ({error!s:.120}). "
            "Check its quotation marks, or set the separator."
        ) from None
    for name in cells:
        cells[name] = cells[name].str.strip()
    return CellGrid(cells, replace(read_options, separator=separator), lengths)


def _iterate_rows(lines: list[str], delimiter: str, quote: str) -> Iterator[tuple[int, str, str]]:
    """Yield each non-empty row's line number, text, and masked text, in which a quoted cell is one letter.

    pandas reports neither a row's line number nor its length, and merges the rows after an unmatched quote.
    """
    escaped_delimiter = re.escape(delimiter)
    opening_pattern = rf"(?<![^{escaped_delimiter}]) *+{quote}"
    single_line, multiline = (rf"(?:[^{quote}{end}]++|{quote * 2})*+{quote}" for end in ("\n", ""))
    quoted_cell_pattern = re.compile(
        rf"{opening_pattern}(?:{single_line}|{multiline}(?= *(?:{escaped_delimiter}|$)))"
    )
    numbered_lines = enumerate(lines, 1)
    for line_number, row in numbered_lines:
        masked_row = quoted_cell_pattern.sub("q", row) if quote in row else row
        while quote in masked_row and re.search(opening_pattern, masked_row):
            next_number, next_line = next(numbered_lines, (None, ""))
            if next_number is None or next_number - line_number > MAX_LINES_PER_CELL:
                raise InputError(f"Line {line_number} has a quotation mark that is never closed.")
            row += "\n" + next_line
            masked_row = quoted_cell_pattern.sub("q", row) if quote in next_line else masked_row
        if row.strip(f" \t{delimiter}{quote}"):
            yield line_number, row, masked_row


def _detect_quote_character(sample: list[str]) -> str:
    """Return the apostrophe if it encloses a cell in most lines of `sample`, else the double quote."""
    quoted_line_count = sum(bool(re.search(r"(^|[\s,;|])'[^']*'($|[\s,;|])", line)) for line in sample)
    return "'" if quoted_line_count > max(sum('"' in line for line in sample), len(sample) // 2) else '"'


def _detect_separator(sample: list[str], quote: str) -> str:
    """Return the name of the separator that splits the most lines into the same number of cells.

    `csv.Sniffer` fails on titles, decimal commas and runs of spaces.
    """
    rows: dict[str, list[list[str]]] = {name: [] for name in SEPARATORS}
    for name, delimiter in SEPARATORS.items():
        with suppress(InputError):  # the sample may end inside a quoted cell
            rows[name].extend(
                split_tokens(row, quote) if name == "space" else masked_row.split(delimiter)
                for _, row, masked_row in _iterate_rows(sample, delimiter, quote)
            )
    widths = {name: Counter(len(row) for row in rows[name] if len(row) > 1) for name in rows}
    consistent_counts = {name: max(widths[name].values(), default=0) for name in rows}

    def count_numeric_cells(name: str) -> int:
        return sum(is_number(cell.strip()) for row in rows[name][-10:] for cell in row)

    max_count = max(count for name, count in consistent_counts.items() if name != "space")
    best_name = (
        next(name for name in SEPARATORS if consistent_counts[name] >= 0.8 * max_count)
        if max_count
        else "comma"
    )
    # Spaces also separate words, so "space" must score higher than the other separators.
    space_count = consistent_counts["space"]
    if space_count >= max(max_count, 1) and count_numeric_cells("space") > count_numeric_cells(best_name):
        return "space"
    return "space" if space_count > 2 * max_count else best_name
