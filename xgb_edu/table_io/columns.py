"""Type inference for one column of cells: numbers, dates or text."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..data.packed_floats import PackedFloats
from ..engine.validation import MAX_FEATURE_VALUE
from ..formatting.numbers import format_count
from .categories import assign_labels
from .cells import (
    ACCOUNTING_ZERO_PATTERN,
    CURRENCY_PATTERN,
    MISSING_MARKERS,
    NO_RESULT_MARKER,
    NUMERIC_MISSING_MARKERS,
    is_date,
    is_number,
    parse_number,
)
from .guesses import GuessLog
from .read_options import DECIMAL_MARKS, format_quoted_list, quote_text

CELL_SAMPLE_SIZE = 100
MAX_LOW_CARDINALITY = 10  # a column with at most this many values, such as 0, 1, 2, 3+, can be categorical
_SIGNED_CODE_PATTERN = re.compile(r"\d\d?[-−–]|\(\d\d?\)")  # the grade 1-, or the label (2)
_BOUNDED_CODE_PATTERN = re.compile(r"\d+\+|[<>≤≥]=? ?\d+")  # 3+ or <5
_MISSING_MARKER_ARRAY = pa.array(sorted(NUMERIC_MISSING_MARKERS))


@dataclass(frozen=True, eq=False)
class TableColumn:
    name: str
    kind: Literal["number", "text", "date", "empty"]
    storage: PackedFloats | pd.Series  # a categorical, unless `kind` is "number"
    is_unnamed: bool = False  # the header cell is blank
    notes: tuple[str, ...] = ()

    @property
    def values(self) -> pd.Series:
        """Floats or a categorical. Floats are unpacked on each access."""
        return self.storage.to_series() if isinstance(self.storage, PackedFloats) else self.storage


@dataclass
class RawColumn:
    """The dictionary-encoded text of one column, so that each distinct cell is parsed once."""

    name: str
    codes: NDArray  # each row's index into `texts`
    texts: pa.Array  # the distinct cells
    decimal: str = "point"  # must be set before `values_and_unit` or `numbers` is read
    is_filled: NDArray = field(init=False)
    sample: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.is_filled = ~pc.is_in(self.texts, _MISSING_MARKER_ARRAY).to_numpy(zero_copy_only=False)
        filled_indices = np.flatnonzero(self.is_filled)
        self.sample = self.texts.take(
            filled_indices[:: len(filled_indices) // CELL_SAMPLE_SIZE + 1]
        ).to_pylist()

    @cached_property
    def distinct_texts(self) -> NDArray:
        """`texts` as Python strings. A column of plain numbers never needs this conversion."""
        return self.texts.to_numpy(zero_copy_only=False)

    def _filter_by_substring(self, substring: str) -> pa.Array:
        return self.texts.filter(pc.and_(pc.match_substring(self.texts, substring), self.is_filled))

    @cached_property
    def numbers(self) -> NDArray:
        """The numeric value of each row, or NaN."""
        values, _ = self.values_and_unit
        return np.where(np.abs(values) > MAX_FEATURE_VALUE, np.nan, values)[self.codes]

    @cached_property
    def values_and_unit(self) -> tuple[NDArray, str]:
        """The value of each distinct cell (NaN if it is not a number) and the common unit."""
        values = np.full(len(self.texts), np.nan)
        filled_texts, mark = self.texts.filter(self.is_filled), DECIMAL_MARKS[self.decimal]
        if mark == "." or not len(self._filter_by_substring(".")):
            with suppress(pa.ArrowInvalid):  # the fast path for plain numbers
                plain_texts = filled_texts if mark == "." else pc.replace_substring(filled_texts, mark, ".")
                values[self.is_filled] = plain_texts.cast(pa.float64()).to_numpy()
                return values, ""
        if not any(map(is_number, self.sample)):
            return values, ""
        numbers = [parse_number(cell, mark) for cell in filled_texts.to_pylist()]
        # Different units (5 kg, 300 g) are incompatible, but a currency symbol is optional ($5, 300).
        unit_counts = Counter(number.unit for number in numbers if number)
        currencies = [unit for unit in unit_counts if re.fullmatch(CURRENCY_PATTERN, unit)]
        unit = (
            currencies[0]
            if len(currencies) == 1
            else max(unit_counts, key=unit_counts.__getitem__, default="")
        )
        compatible_units = (unit, "") if currencies == [unit] else (unit,)
        values[self.is_filled] = [
            number.value if number and (number.unit in compatible_units or not number.value) else np.nan
            for number in numbers
        ]
        return values, unit

    def detect_decimal_mark(self) -> str | None:
        """Return the name of the decimal mark that the cells imply, or None if they are ambiguous."""
        marked_cells = self._filter_by_substring(",")[:CELL_SAMPLE_SIZE].to_pylist()
        marked_cells += [cell for cell in self.sample if "." in cell]
        parse_counts = {
            name: sum(bool(parse_number(cell, mark)) for cell in marked_cells)
            for name, mark in DECIMAL_MARKS.items()
        }
        if parse_counts["point"] == parse_counts["comma"] or 2 * sum(map(is_number, self.sample)) < len(
            self.sample
        ):
            return None
        return max(parse_counts, key=parse_counts.__getitem__)

    def find_ambiguous_cell(self) -> str | None:
        """Return a cell such as 1,234, whose value depends on the decimal mark, or None."""
        for cell in self.sample:
            if "," in cell or "." in cell:
                as_point, as_comma = (parse_number(cell, mark) for mark in DECIMAL_MARKS.values())
                if as_point and as_comma and as_point != as_comma:
                    return cell
        return None


def build_raw_column(name: str, texts: pd.Series, decimal: str = "point") -> RawColumn:
    dictionary_array = pa.chunked_array(pa.array(texts)).combine_chunks().dictionary_encode()
    return RawColumn(name, dictionary_array.indices.to_numpy(), dictionary_array.dictionary, decimal)


def infer_typed_column(
    raw_column: RawColumn, line_numbers: NDArray, log: GuessLog, is_unnamed: bool
) -> TableColumn:
    notes: list[str] = []
    if NO_RESULT_MARKER in raw_column.texts.filter(~raw_column.is_filled).to_pylist():
        notes.append(
            f"{quote_text(raw_column.name)} has formulas with no stored result, which count as missing. "
            "Open the workbook in a spreadsheet program and save it again."
        )
    kind: Literal["text", "date", "empty"] = "text"
    if not raw_column.sample:
        kind = "empty" if MISSING_MARKERS.issuperset(raw_column.distinct_texts) else "text"
    elif sum(map(is_date, raw_column.sample)) >= 0.8 * len(raw_column.sample):
        kind = "date"
    elif _should_parse_numbers(raw_column, line_numbers, log, notes):
        return TableColumn(
            raw_column.name, "number", PackedFloats.from_values(raw_column.numbers), is_unnamed, tuple(notes)
        )
    counts = np.bincount(raw_column.codes, minlength=len(raw_column.texts)).tolist()
    row_counts = dict(zip(raw_column.distinct_texts, counts, strict=True))
    labels = {} if kind == "empty" else assign_labels(raw_column.name, row_counts, log, notes)
    categories = sorted(set(labels.values()), key=lambda label: (label.casefold(), label))
    values = pd.Categorical([labels.get(cell) for cell in raw_column.distinct_texts], categories)
    return TableColumn(
        raw_column.name, kind, pd.Series(values.take(raw_column.codes)), is_unnamed, tuple(notes)
    )


def _should_parse_numbers(
    raw_column: RawColumn, line_numbers: NDArray, log: GuessLog, notes: list[str]
) -> bool:
    """Return whether to parse the column as numbers: a guess, unless every cell is a number or blank."""
    column, name = quote_text(raw_column.name), f"numbers:{raw_column.name}"
    values, unit = raw_column.values_and_unit
    is_parsed = ~np.isnan(values)
    is_unparsed, filled_codes = (
        raw_column.is_filled & ~is_parsed,
        raw_column.codes[raw_column.is_filled[raw_column.codes]],
    )
    is_overridden = log.get_override(name) is not None
    if not is_parsed.any():
        return False

    def describe_cells(mask: NDArray) -> str:
        rows = np.flatnonzero(mask[raw_column.codes])
        examples = format_quoted_list(raw_column.texts.filter(mask).to_pylist())
        return f"{format_count(len(rows), 'cell')} ({examples}; first on line {line_numbers[rows[0]]})"

    is_signed = is_parsed & _match_cells(raw_column, values < 0, r"^\(|\d[-−–]$")
    is_zero = _match_cells(raw_column, values == 0, f"^(?:{ACCOUNTING_ZERO_PATTERN.pattern})$")
    is_padded = _match_cells(raw_column, is_parsed & (values == np.floor(values)), r"^0\d+$")
    is_too_large = np.abs(values) > MAX_FEATURE_VALUE
    effects = [f"{column} is read as numbers, without the {quote_text(unit)} beside them."] if unit else []
    for mask, effect in (
        (is_signed, "is read as negative"),
        (is_zero, "is read as 0"),
        (is_padded, "loses its leading zeros"),
        (is_unparsed, "is read as numbers, and counts as missing"),
        (is_too_large, "is infinite or too large, and counts as missing,"),
    ):
        if mask.any():
            effects.append(f"{column} {effect} in {describe_cells(mask)}.")
    doubt = ""
    if _has_signed_codes(raw_column, is_signed, is_unparsed):
        doubt = f"{column} is read as text, as it could hold codes or negative numbers in {describe_cells(is_signed)}."
    elif not _is_mostly_numeric(
        int(is_parsed.sum()), int(is_unparsed.sum()), is_unparsed[filled_codes]
    ) or _has_bounded_codes(raw_column, is_unparsed):
        sample = raw_column.distinct_texts[filled_codes[:: len(filled_codes) // CELL_SAMPLE_SIZE + 1]]
        if 4 * sum(map(is_number, sample)) < len(sample) and not is_overridden:
            return False  # ordinary text
        doubt = f"{column} is read as text, as it is no plain number in {describe_cells(is_unparsed)}."
    elif is_padded.any() and _has_padded_codes(raw_column, is_padded):
        doubt = f"{column} is read as text, to keep the leading zeros in {describe_cells(is_padded)}."
    has_markers = any(raw_column.texts.filter(~raw_column.is_filled).to_pylist())
    if not (effects or has_markers or is_overridden):
        return True
    return log.decide_guess(name, f"Read {column} as numbers", notes, result=" ".join(effects), doubt=doubt)


def _match_cells(raw_column: RawColumn, candidates: NDArray, pattern: str) -> NDArray:
    """Return a mask of the distinct cells among `candidates` that contain `pattern`."""
    mask = np.zeros(len(raw_column.texts), bool)
    texts = pa.chunked_array([raw_column.texts.filter(candidates)])
    mask[candidates] = pc.match_substring_regex(texts, pattern).to_numpy()
    return mask


def _has_signed_codes(raw_column: RawColumn, is_signed: NDArray, is_unparsed: NDArray) -> bool:
    """Return whether `1-` or `(2)` could be a code: the column has few small integers, or also `2+`."""
    if not is_signed.any() or not all(
        map(_SIGNED_CODE_PATTERN.fullmatch, raw_column.distinct_texts[is_signed])
    ):
        return False
    values, _ = raw_column.values_and_unit
    magnitudes = np.unique(np.abs(values[raw_column.is_filled & ~is_unparsed]))
    has_few_integers = len(magnitudes) <= MAX_LOW_CARDINALITY and (magnitudes == np.floor(magnitudes)).all()
    return bool(has_few_integers) or any(
        cell.endswith("+") for cell in raw_column.distinct_texts[is_unparsed]
    )


def _has_bounded_codes(raw_column: RawColumn, is_unparsed: NDArray) -> bool:
    """Return whether a low-cardinality column has a code such as `3+`, which is data even if rare."""
    is_small = raw_column.is_filled.sum() <= MAX_LOW_CARDINALITY
    return bool(is_small) and any(
        map(_BOUNDED_CODE_PATTERN.fullmatch, raw_column.distinct_texts[is_unparsed])
    )


def _has_padded_codes(raw_column: RawColumn, is_padded: NDArray) -> bool:
    """Return whether the column has codes such as `01067`. Two digits can be a month or an hour."""
    values, _ = raw_column.values_and_unit
    return not (values % 1 > 0).any() and max(map(len, raw_column.distinct_texts[is_padded])) > 2


def _is_mostly_numeric(number_count: int, unparsed_count: int, is_unparsed_row: NDArray) -> bool:
    """Return whether numbers dominate. The counts are of distinct cells; the mask covers the filled rows."""
    if number_count + unparsed_count <= MAX_LOW_CARDINALITY:
        return (
            not unparsed_count
            or is_unparsed_row.mean() < 0.01
            or is_unparsed_row.sum() < min(number_count, 3)
        )
    return number_count >= 4 * unparsed_count
