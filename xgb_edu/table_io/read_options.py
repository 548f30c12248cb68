"""The options for reading a file, and the grid of text cells that a reader returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ..formatting.names import shorten_text

if TYPE_CHECKING:  # NamedTuple evaluates its annotations, which would trigger a lazy import of pandas
    import pandas as pd


TEXT_DTYPE = "utf8[pyarrow]"  # faster and smaller than Python strings
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}  # least ambiguous first
DECIMAL_MARKS = {"point": ".", "comma": ","}


@dataclass(frozen=True)
class ReadOptions:
    """Options for reading a file. The reader detects each field that is None, and reports the result."""

    encoding: str | None = None
    separator: str | None = None  # a key of SEPARATORS
    decimal: str | None = None  # a key of DECIMAL_MARKS
    header: bool | None = None
    skip: int | None = None  # the number of lines to skip before the table
    sheet: str | None = None
    undo: tuple[str, ...] = ()  # names of guesses that must not be applied
    apply: tuple[str, ...] = ()  # names of guesses to apply without strong evidence


class CellGrid(NamedTuple):
    cells: pd.DataFrame  # text cells, indexed by 1-based line number
    read_options: ReadOptions
    row_lengths: Mapping[int, int]  # line number → cell count; empty for a worksheet, whose cells are aligned
    sheets: tuple[str, ...] = ()


def quote_text(text: str) -> str:
    return f"“{shorten_text(text, 40)}”"


def format_quoted_list(texts: Iterable[str], limit: int = 3) -> str:
    items = list(texts)
    text = ", ".join(map(quote_text, items[:limit]))
    return f"{text} and {len(items) - limit:,} more" if len(items) > limit else text
