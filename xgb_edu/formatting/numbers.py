"""Format numbers with enough digits to reproduce a formula on a calculator.

A computed number has four significant digits, or all of its integer digits if those are more: 0.2857, 285.7, 285,714.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import ROUND_FLOOR, Context

import numpy as np
from numpy.typing import ArrayLike, NDArray

DEFAULT_DIGITS = 4
MAX_DIGITS = 7  # The precision of a float32.
ROUND_TRIP_DIGITS = 9  # Enough to distinguish any two float32 values.
FLOAT64_DIGITS = 17
MIN_SCIENTIFIC_MAGNITUDE = 1e9
GROUPING_SAMPLE_SIZE = 1000  # The number of a column's values that `should_group_digits` reads.

_YEAR_RANGE = (1500, 2100)
_IDENTIFIER_WORDS = frozenset(
    ["id", "row", "year", "yr", "date", "zip", "zipcode", "postcode", "code", "key", "phone"]
)
_WORD_PATTERN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def format_number(
    value: float, digits: int = DEFAULT_DIGITS, is_grouped: bool = True, reference: float = 0
) -> str:
    """Format `value` to `digits` significant digits with a Unicode minus sign.

    Integer digits are never rounded to zeros. `is_grouped` adds thousands separators.
    If `reference` is larger than `value`, it determines whether scientific notation is used.
    """
    separator = "," if is_grouped else ""
    text = f"{value + 0.0:{separator}.{digits}g}"
    if "e+" in text and max(abs(value), abs(reference)) < MIN_SCIENTIFIC_MAGNITUDE:
        text = f"{value:{separator}.0f}"
    return text.replace("e-0", "e-").replace("e+0", "e").replace("e+", "e").replace("-", "−")


def format_compact(value: float, digits: int = 3, min_magnitude: float = 1e4) -> str:
    """Format `value` for a narrow label: from `min_magnitude` on, in thousands or millions, such as 286k."""
    if not min_magnitude <= abs(value) < MIN_SCIENTIFIC_MAGNITUDE:
        return format_number(value, digits)
    unit, suffix = (1e3, "k") if abs(value) < 999_500 else (1e6, "M")
    return format_number(value / unit, digits) + suffix


def format_exact(value: float, is_grouped: bool = True) -> str:
    """Format a data value or a setting so that it round-trips through float32."""
    with np.errstate(over="ignore"):
        sufficient_digits = (
            digits
            for digits in range(MAX_DIGITS, ROUND_TRIP_DIGITS)
            if np.float32(float(f"{value:.{_include_integer_digits(value, digits)}g}")) == np.float32(value)
        )
        return format_number(value, next(sufficient_digits, ROUND_TRIP_DIGITS), is_grouped)


def _include_integer_digits(value: float, digits: int) -> int:
    """Return the number of significant digits that `format_number(value, digits)` rounds to."""
    return max(digits, len(str(int(abs(value))))) if abs(value) < MIN_SCIENTIFIC_MAGNITUDE else digits


def is_year_range(low: float, high: float) -> bool:
    return _YEAR_RANGE[0] <= low <= high <= _YEAR_RANGE[1]


def should_group_digits(name: str, column: NDArray) -> bool:
    """Return False if the numeric `column` holds years or identifiers, judging by its `name` and its first values."""
    values = column[:GROUPING_SAMPLE_SIZE]
    values = values[np.isfinite(values)]
    if (values % 1).any():
        return True
    if _IDENTIFIER_WORDS.intersection(map(str.lower, _WORD_PATTERN.findall(name))):
        return False
    return not (len(values) and is_year_range(values.min(), values.max()))


def format_thresholds(thresholds: ArrayLike, column: NDArray, is_grouped: bool = True) -> list[str]:
    """Format each threshold with the fewest digits that partition `column` exactly as the model does."""
    values = np.concatenate([[-np.inf], np.sort(column[~np.isnan(column)]), [np.inf]], dtype=column.dtype)
    float32_thresholds = np.atleast_1d(np.asarray(thresholds, np.float32))
    right_indices = np.searchsorted(values.astype(np.float32), float32_thresholds).clip(1)
    # `str` returns the shortest representation: 0.7, although the float32 is 0.69999999.
    return [
        _format_threshold(
            float(threshold), float(str(values[index - 1])), float(str(values[index])), is_grouped
        )
        for threshold, index in zip(float32_thresholds, right_indices, strict=True)
    ]


def _format_threshold(threshold: float, left: float, right: float, is_grouped: bool) -> str:
    """Format a rounding of `threshold` that is above the data value `left` and at most the data value `right`."""
    if math.isinf(threshold):
        return format_number(threshold)
    for rounded_value, digits in _generate_roundings(threshold, left, right):
        # Check both in decimal and in the model's float32.
        if left < rounded_value <= right and np.float32(left) < np.float32(rounded_value):
            return format_number(rounded_value, digits, is_grouped)
    return format_exact(threshold, is_grouped)


def _generate_roundings(threshold: float, left: float, right: float) -> Iterator[tuple[float, int]]:
    """Yield roundings of `threshold`, each with its number of significant digits, in order of preference."""
    full_digits = _include_integer_digits(threshold, MAX_DIGITS)
    full_value = float(f"{threshold:.{full_digits}g}")
    # A short threshold, such as the midpoint 206.25, is kept. So is one that no two data values enclose.
    if full_value == float(f"{threshold:.{MAX_DIGITS - 1}g}") or math.isinf(right - left):
        yield full_value, full_digits
    for digits in range(_include_integer_digits(threshold, DEFAULT_DIGITS), FLOAT64_DIGITS + 1):
        yield float(f"{threshold:.{digits}g}"), digits
        # Under hist, `threshold` is the float32 nearest to `right`, and can exceed it however it is rounded.
        yield float(Context(digits, ROUND_FLOOR).create_decimal(str(min(threshold, right)))), digits


def parenthesize_number(text: str) -> str:
    """Parenthesize `text` if it has a minus sign or an exponent, so that it can be squared or subtracted."""
    return f"({text})" if "−" in text or "e" in text else text


def format_count(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def round_significant(values: ArrayLike, digits: int = DEFAULT_DIGITS) -> NDArray:
    """Round `values` as `format_number` does."""
    array = np.asarray(values, float)
    exponent = np.floor(np.log10(np.maximum(np.abs(array), 1e-99)))
    scale = 10.0 ** (digits - 1 - exponent)
    scale = np.where(np.abs(array) < MIN_SCIENTIFIC_MAGNITUDE, np.maximum(scale, 1), scale)
    return np.round(array * scale) / scale


def find_required_digits(
    formula: Callable[..., ArrayLike], inputs: Sequence[ArrayLike], result: ArrayLike
) -> NDArray:
    """Return the fewest significant digits of `inputs` from which `formula` reproduces the displayed `result`."""
    required_digits = np.full(np.shape(result), MAX_DIGITS)
    rounded_value = round_significant(result, DEFAULT_DIGITS)
    with np.errstate(all="ignore"):
        for digits in range(MAX_DIGITS - 1, DEFAULT_DIGITS - 1, -1):
            recomputed_result = formula(*(round_significant(values, digits) for values in inputs))
            required_digits[round_significant(recomputed_result, DEFAULT_DIGITS) == rounded_value] = digits
    return required_digits
