"""Size limits for tables."""

import re
from itertools import islice

from ..engine.errors import InputError

MAX_MEGABYTES = 50
MAX_BYTES = MAX_MEGABYTES << 20
MAX_ROW_COUNT = 200_000
MAX_COLUMN_COUNT = 1_000
MAX_CELL_COUNT = 30_000_000  # rows × columns, and rows × features
BATCH_CELL_COUNT = 1_000_000  # the cells that a reader decodes at a time
EXTRA_ROW_COUNT = 100  # an allowance for the header, titles and totals, which are detected later
# Matches one non-empty row. A quoted cell may span lines.
_FILLED_ROW_PATTERN = re.compile(r'(?:"[^"]*+"|[^\s,;|"])(?:[^\r\n"]++|"[^"]*+"|")*+')


class SizeLimitError(InputError):
    pass


def check_byte_count(byte_count: int, message_prefix: str = "The file is") -> None:
    if byte_count > MAX_BYTES:
        raise SizeLimitError(
            f"{message_prefix} larger than the limit of {MAX_MEGABYTES} MB. Use a sample of its rows."
        )


def check_text_row_count(text: str, skip: int) -> None:
    """Reject `text` if it has far too many rows, in any format, without scanning all of it."""
    allowance = skip + EXTRA_ROW_COUNT + MAX_COLUMN_COUNT  # ARFF has one line per attribute
    check_shape(
        sum(1 for _ in islice(_FILLED_ROW_PATTERN.finditer(text), MAX_ROW_COUNT + allowance + 1)) - allowance
    )


def check_shape(row_count: int, column_count: int = 1) -> None:
    if row_count > MAX_ROW_COUNT:
        raise SizeLimitError(
            f"The table has more rows than the limit of {MAX_ROW_COUNT:,}. Use a sample of them."
        )
    if column_count > MAX_COLUMN_COUNT:
        raise SizeLimitError(f"The table has {column_count:,} columns; the limit is {MAX_COLUMN_COUNT:,}.")
    if row_count * column_count > MAX_CELL_COUNT:
        raise SizeLimitError(
            f"With {column_count:,} columns, the table has more cells than the limit of {MAX_CELL_COUNT:,}."
        )


def compute_feature_limit(row_count: int) -> int:
    return min(MAX_COLUMN_COUNT, MAX_CELL_COUNT // row_count)
