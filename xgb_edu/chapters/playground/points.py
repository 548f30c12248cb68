"""Encode points as URL text, and convert them to a dataset. scenes/static/sketch.js uses the same encoding.

The text is the point count and, if that is not 0, a hyphen and three base-62 digits per point. The digits
are the flat index of (class, y, x) in `_GRID_SHAPE`. The count detects a truncated URL.
"""

import re
import string

import numpy as np
from numpy.typing import NDArray

from ...data.dataset import Dataset, Feature
from ...engine.errors import InputError

AXIS_LENGTH, GRID_SIZE = 10, 201  # Each axis runs from 0 to 10 in steps of 0.05.
GRID_VALUES = np.arange(GRID_SIZE) * AXIS_LENGTH / (GRID_SIZE - 1)
MAX_POINT_COUNT = 400
CANVAS_FULL_MESSAGE = f"The canvas holds at most {MAX_POINT_COUNT} points."
CLASSES = ("A", "B", "C")
DIGITS = string.digits + string.ascii_uppercase + string.ascii_lowercase
_POWERS = len(DIGITS) ** np.array([2, 1, 0])
_GRID_SHAPE = (len(CLASSES), GRID_SIZE, GRID_SIZE)

type Points = NDArray  # Integers of shape (n_points, 3): class, y grid index and x grid index.


def encode_points(points: Points) -> str:
    digits = np.ravel_multi_index(tuple(points.T), _GRID_SHAPE)[:, None] // _POWERS % len(DIGITS)
    return f"{len(points)}-{''.join(DIGITS[digit] for digit in digits.ravel().tolist())}".rstrip("-")


def decode_points(text: str) -> Points:
    match = re.fullmatch(r"([0-9]{1,6})(?:-([0-9A-Za-z]+))?", text)
    if match and int(match[1]) > MAX_POINT_COUNT:
        raise InputError(f"{CANVAS_FULL_MESSAGE} This URL has {int(match[1]):,}.")
    if match and len(digits := match[2] or "") == 3 * int(match[1]):
        codes = np.array([DIGITS.index(digit) for digit in digits], int).reshape(-1, 3) @ _POWERS
        if (codes < np.prod(_GRID_SHAPE)).all():
            return np.column_stack(np.unravel_index(codes, _GRID_SHAPE))
    raise InputError(
        f"The points value is truncated or malformed; got {text!r:.40}. Copy the whole URL again."
    )


def explain_untrainable_points(points: Points, is_classification: bool) -> str:
    """Return why no model can be trained on `points`, or "" if one can."""
    if not len(points):
        return "There are no points yet. Add some, or start from a shape."
    if is_classification and len(set(points[:, 0])) == 1:
        return (
            f"Only class {CLASSES[points[0, 0]]} is present, and classification needs at least two "
            "classes. Add a point of another class."
        )
    return ""


def build_dataset(points: Points, is_classification: bool) -> Dataset:
    if reason := explain_untrainable_points(points, is_classification):
        raise InputError(reason)
    key = f"drawn-{'classes' if is_classification else 'curve'}-{encode_points(points)}"
    y_values, x_values = GRID_VALUES[points[:, 1:].T]
    # With the default min_child_weight of 1, a few points of two classes would never be split.
    settings = {"n_estimators": 30, "max_depth": 2, "min_child_weight": 0.0}
    if not is_classification:
        return Dataset(
            key, "Your drawing", x_values[:, None], y_values, (Feature("x"),), "y", settings=settings
        )
    present_classes, y = np.unique(points[:, 0], return_inverse=True)
    return Dataset(
        key,
        "Your drawing",
        np.column_stack([x_values, y_values]),
        y.astype(float),
        (Feature("x1"), Feature("x2")),
        "class",
        tuple(CLASSES[class_index] for class_index in present_classes),
        settings=settings,
    )


def find_drawn_dataset(key: str) -> Dataset | None:
    match = re.fullmatch("drawn-(curve|classes)-(.*)", key, re.S)
    return build_dataset(decode_points(match[2]), match[1] == "classes") if match else None
