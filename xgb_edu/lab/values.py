"""Read a student's return values, and format values as Python source."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_TEXT_LENGTH = 600
MAX_FORMAT_DEPTH = 8
TOLERANCE = 1e-4  # Relative. It allows for float32, and for a small constant added to a denominator.


class MismatchError(Exception):
    """A return value is wrong. `reason` is empty if the two values need no explanation."""

    def __init__(self, expected: str, actual: object, reason: str = "") -> None:
        super().__init__(reason)
        self.expected, self.actual, self.reason = expected, actual, reason


def read_numbers(value: Any, shape: tuple[int, ...] = ()) -> NDArray | None:
    """Return `value` as a float array of `shape`, or None if it is not one. Axes of length 1 are ignored."""
    try:
        array = np.asarray(value)
        if value is None or array.dtype.kind in "USc":
            return None
        has_shape = array.squeeze().shape == tuple(length for length in shape if length != 1)
        return array.astype(float).reshape(shape) if has_shape else None
    except Exception:  # The conversion can call the student's own __float__ or __array__.
        return None


def is_close(actual: Any, expected: Any, magnitude: float = 1.0) -> bool:
    """Return whether `actual` equals `expected`, to the rounding error of terms of size `magnitude`."""
    numbers = read_numbers(actual, np.shape(expected))
    tolerance = TOLERANCE * (magnitude + np.abs(expected))
    return numbers is not None and bool(np.all(np.abs(numbers - expected) <= tolerance))


def _format_nested(value: Any, depth: int) -> str:
    if depth > MAX_FORMAT_DEPTH:
        return "..."
    if isinstance(value, (np.ndarray, np.generic)):
        return _format_nested(value.tolist(), depth)
    if isinstance(value, float):
        return repr(float(f"{value + 0.0:.6g}")).replace("nan", "np.nan")
    if isinstance(value, Mapping):
        return (
            "{"
            + ", ".join(": ".join(_format_nested(part, depth + 1) for part in item) for item in value.items())
            + "}"
        )
    if isinstance(value, (list, tuple)):
        items = ", ".join(_format_nested(item, depth + 1) for item in value[:200])
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    if value is None or isinstance(value, str) or (isinstance(value, int) and abs(value) < 1e100):
        return repr(value)
    return f"<{type(value).__name__} object>"  # Its __repr__ is the student's code, and may fail.


def shorten_text(text: str) -> str:
    return text if len(text) <= MAX_TEXT_LENGTH else f"{text[:MAX_TEXT_LENGTH]}..."


def format_value(value: Any) -> str:
    return shorten_text(_format_nested(value, 0))


def format_call(name: str, arguments: Mapping[str, Any]) -> str:
    """Return a call that the student can paste into their own code."""
    texts = (
        f"{parameter}=np.array({format_value(value)})"
        if isinstance(value, np.ndarray)
        else f"{parameter}={format_value(value)}"
        for parameter, value in arguments.items()
    )
    return f"{name}({', '.join(texts)})"
