"""Detection of totals, averages and other summary rows from their arithmetic.

A data row can equal a sum by chance, as 3 does below 1 and 2, so evidence is measured in bits: a match that
one data row in 2ⁿ would show scores n bits.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .columns import RawColumn

MAX_SUMMARY_ROW_COUNT = 10
STRONG_EVIDENCE_BITS, WEAK_EVIDENCE_BITS = 16, 8
MISMATCH_BITS = 4  # the penalty for a number that matches no statistic, such as a rate in a row of totals
LAYOUT_ANOMALY_BITS = 6  # the score of a new label, a blank in a full column, or a preceding blank line
# A label only breaks ties, in a table that is too small for conclusive arithmetic.
_TOTAL_PATTERN = re.compile(
    r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal|итого|合计|总计|合計):?"
)


class SummaryRows(NamedTuple):
    subtotals: list[int]  # row indices, a total in the first row included; always on strong evidence
    totals: list[int]  # row indices at the end of the table
    is_strong: bool  # whether the evidence for `totals` is strong


def find_summary_rows(columns: Sequence[RawColumn], line_numbers: NDArray) -> SummaryRows:
    numeric_columns = [
        values
        for column in columns
        if np.isfinite(values := column.numbers).sum() > 0.5 * column.is_filled[column.codes].sum()
    ]
    # A row counter continues through data and totals alike, so it is evidence of neither.
    numeric_columns = [values for values in numeric_columns if not _is_row_counter(values)]
    if not numeric_columns:
        return SummaryRows([], [], False)
    subtotals = _find_subtotals(numeric_columns)
    rows = np.delete(np.arange(len(line_numbers)), subtotals)
    # Statistical offices put the total first.
    if _score_row(numeric_columns, rows[1:], rows[0]) >= 2 * STRONG_EVIDENCE_BITS and (
        _has_matching_majority(numeric_columns, rows[1:], rows[0]) or _has_total_label(columns, rows[0])
    ):
        subtotals, rows = [int(rows[0]), *subtotals], rows[1:]
    best_bits, total_rows = 0.0, []
    for end in range(len(rows) - 1, max(1, len(rows) - MAX_SUMMARY_ROW_COUNT - 1), -1):
        reference_rows = rows[:end]
        total_bits, candidate_rows, seen_scores, is_corroborated = 0.0, list[int](), set[float](), False
        for row in rows[end:]:
            bits = _score_row(numeric_columns, reference_rows, row)
            layout_bits = _score_layout_anomaly(columns, reference_rows, row, line_numbers)
            if (
                not candidate_rows
                and _has_total_label(columns, row)
                and _has_column_sum(numeric_columns, reference_rows, row)
            ):
                bits, is_corroborated = max(bits, STRONG_EVIDENCE_BITS), True
            if bits in seen_scores or not (
                bits > 0 or (layout_bits > 0 and (bits == 0 or total_bits >= STRONG_EVIDENCE_BITS))
            ):
                break
            if bits > 0:
                total_bits += bits + layout_bits
            is_corroborated |= bits > 0 and (
                layout_bits > 0 or _has_matching_majority(numeric_columns, reference_rows, row)
            )
            candidate_rows.append(int(row))
            seen_scores |= (
                {bits} if bits > 0 and layout_bits <= 0 else set()
            )  # a repeated score indicates data
        # A match before the last row needs more evidence, because there are more candidate rows.
        total_bits /= 1 if end + len(candidate_rows) == len(rows) else 2
        # One matching column in a row that otherwise looks like data is never strong evidence.
        total_bits = total_bits if is_corroborated else min(total_bits, STRONG_EVIDENCE_BITS - 1)
        if total_bits > best_bits:
            best_bits, total_rows = total_bits, candidate_rows
    if best_bits < WEAK_EVIDENCE_BITS:
        total_rows = [int(row) for row in rows[1:][-MAX_SUMMARY_ROW_COUNT:] if _has_total_label(columns, row)]
    return SummaryRows(subtotals, total_rows, best_bits >= STRONG_EVIDENCE_BITS)


def _is_row_counter(values: NDArray) -> bool:
    return len(values) > 3 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _has_matching_majority(numeric_columns: list[NDArray], reference_rows: NDArray, row: int) -> bool:
    """Return whether most numbers in `row` match a statistic of `reference_rows`."""
    scores = [
        _score_value(values[reference_rows], values[row])
        for values in numeric_columns
        if np.isfinite(values[row])
    ]
    return bool(np.sign(scores).sum() > 0)


def _has_column_sum(numeric_columns: list[NDArray], reference_rows: NDArray, row: int) -> bool:
    return any(
        np.isfinite(values[row]) and values[row] != 0 and _is_sum(values[reference_rows], values[row])
        for values in numeric_columns
    )


def _infer_precision(value: float) -> tuple[int, float]:
    """Return the number of decimals in `value`, and the maximum error of rounding to them."""
    decimal_count = len(np.format_float_positional(value, 6).partition(".")[2])
    return decimal_count, 0.5 * 10.0**-decimal_count + 1e-12 * abs(value)


def _is_sum(values: NDArray, value: float) -> bool:
    decimal_count, rounding_error = _infer_precision(value)
    # The sum of individually rounded values can differ from the rounded total.
    error_factor = np.sqrt(np.isfinite(values).sum()) if decimal_count else 1
    return bool(abs(value - np.nansum(values)) <= rounding_error * error_factor)


def _find_subtotals(numeric_columns: list[NDArray]) -> list[int]:
    """Return the indices of the rows that each equal the sum of the rows since the previous subtotal."""
    amounts = np.nan_to_num(max(numeric_columns, key=lambda values: np.nansum(np.abs(values[:1000]))))
    subtotal_rows, bits, start, running_sum, miss_count = [], 0.0, 0, 0.0, 0
    for row, amount in enumerate(amounts.tolist()):
        if row > start and abs(amount - running_sum) < 1e-9 * abs(amount):
            evidence = _score_row(numeric_columns, np.arange(start, row), row)
            # A group of one row scores 0, so it needs evidence from earlier groups.
            if evidence > 0 or (evidence == 0 and bits >= WEAK_EVIDENCE_BITS):
                subtotal_rows.append(row)
                bits, start, running_sum = bits + evidence, row + 1, 0.0
                continue
            miss_count += 1
            if miss_count > MAX_SUMMARY_ROW_COUNT + len(subtotal_rows):  # the sums match only by chance
                return []
        running_sum += amount
    covers_table = len(amounts) - start <= MAX_SUMMARY_ROW_COUNT
    return (
        subtotal_rows if len(subtotal_rows) > 1 and covers_table and bits >= 2 * STRONG_EVIDENCE_BITS else []
    )


def _score_row(numeric_columns: list[NDArray], reference_rows: NDArray, row: int) -> float:
    scores = [
        _score_value(values[reference_rows], values[row])
        for values in numeric_columns
        if np.isfinite(values[row])
    ]
    # Proportional columns match together with equal scores, so they count once.
    return sum({round(score, 6) for score in scores if score > 0}) + sum(
        score for score in scores if score < 0
    )


def _score_value(values: NDArray, value: float) -> float:
    values = values[np.isfinite(values)]
    if not len(values):
        return 0
    low, high, total = values.min(), values.max(), values.sum()
    decimal_count, rounding_error = _infer_precision(value)
    error_factor = np.sqrt(len(values)) if decimal_count else 1
    is_total = _is_sum(values, value)
    if not is_total and value != len(values):
        statistics = [total / len(values), low, high, values.std(ddof=1) if len(values) > 1 else 0]
        if 2 * max((values < value).sum(), (values > value).sum()) <= len(values):  # avoids a slow sort
            statistics.append(np.median(values))
        if min(abs(statistic - value) for statistic in statistics) > rounding_error:
            return -MISMATCH_BITS
    if (values == value).any():  # as in a constant or a 0/1 column
        return 0
    step = np.gcd.reduce(np.rint(np.append(values[:1000], value) % 1e12 * 1e6).astype(np.int64)) / 1e6
    if low <= value <= high or not is_total:
        return float(np.log2(max((high - low) / max(step, 2 * rounding_error), 1)))
    magnitude_ratio = abs(value) / max(-low, high, rounding_error)  # data rarely far exceeds the maximum
    return float(
        np.log2(max(abs(value) / max(step, 2 * rounding_error * error_factor) * magnitude_ratio**3, 1))
    )


def _score_layout_anomaly(
    columns: Sequence[RawColumn], reference_rows: NDArray, row: int, line_numbers: NDArray
) -> int:
    """Return the layout evidence in bits. It is negative if all labels of `row` recur in other rows."""
    is_anomalous = has_repeated_label = False
    for column in columns:
        code, codes = column.codes[row], column.codes[reference_rows]
        if np.isfinite(column.numbers[row]):
            continue
        if not column.is_filled[code]:
            is_anomalous |= bool(column.is_filled[codes].all())
        elif (column.codes == code).sum() > 1:
            has_repeated_label = True
        else:
            is_categorical = 5 * len(np.unique(codes[:100])) <= 4 * len(codes[:100])
            is_anomalous |= is_categorical or bool(np.isfinite(column.numbers[reference_rows]).any())
    follows_blank_line = line_numbers[row] - line_numbers[row - 1] > line_numbers[1] - line_numbers[0]
    return LAYOUT_ANOMALY_BITS * ((1 if is_anomalous else -has_repeated_label) + int(follows_blank_line))


def _has_total_label(columns: Sequence[RawColumn], row: int) -> bool:
    return any(
        _TOTAL_PATTERN.fullmatch(column.texts[column.codes[row]].as_py())
        and (column.codes == column.codes[row]).sum() == 1
        for column in columns
    )
