"""One node of a tree, as a Python object. Its address is its path from the root: "", "L", "LR"…"""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import InputError


class Stop(StrEnum):
    """Why a node was not split."""

    MAX_DEPTH = "max_depth"
    NO_THRESHOLD = "no threshold"  # one row, or rows that no feature separates
    MIN_CHILD_WEIGHT = "min_child_weight"  # it excludes every candidate, or H is less than twice it
    BARRED = "barred"  # min_child_weight or a monotone constraint excludes every candidate
    NO_GAIN = "no gain"
    GAMMA = "gamma"  # `hist` only; `exact` splits and then prunes
    NO_CURVATURE = "no curvature"  # `hist` only: the best split has a side with H = 0
    MAX_LEAVES = "max_leaves"
    NOT_SAVED = "not saved"  # a model file does not store the reason


class CategorySet(float):
    """The threshold of a categorical split: an index into the sorted categories, and the codes that go right."""

    codes: tuple[int, ...]

    def __new__(cls, index: float, codes: Iterable[int] = ()) -> CategorySet:
        threshold = super().__new__(cls, index)
        threshold.codes = tuple(sorted(codes))
        return threshold

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CategorySet) and self.codes == other.codes

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.codes)

    def __repr__(self) -> str:
        return f"<codes {list(self.codes)} go right>"


class Split(NamedTuple):
    feature: int
    threshold: float
    missing_left: bool  # the default direction
    gain: float

    def goes_left(self, values: NDArray) -> NDArray:
        return goes_left(values, self.threshold, self.missing_left)

    def has_same_test(self, other: Split) -> bool:
        """Return whether the two splits are equal apart from their gains."""
        return self._replace(gain=0.0) == other._replace(gain=0.0)


def goes_left(values: NDArray, threshold: float, missing_left: bool) -> NDArray:
    """Return the mask x < threshold. NaN fails every comparison, so the form of the test selects its side."""
    if isinstance(threshold, CategorySet):
        return ~np.isin(values, threshold.codes) & (missing_left | ~np.isnan(values))
    return ~(values >= threshold) if missing_left else values < threshold


class Node(NamedTuple):
    path: str
    n_rows: int
    G: float
    H: float
    score: float  # G² / (H + λ)
    objective: float  # Obj, as a leaf
    weight: float  # T*
    value: float  # η·T*
    feature_gains: NDArray | None = None  # each feature's best allowed gain or NaN, if the node was searched
    best: Split | None = None  # the winning candidate, whether or not it was used
    stop: Stop | None = None
    pruned: bool = False  # it was split, and the split was removed afterwards
    forced_split: Split | None = None  # the user's choice, applied instead of `best`
    forced_candidate: Split | None = None  # the candidate that partitions the rows as the user's choice does
    feature_mask: NDArray | None = None  # the features that it may split on, if not all of the tree's

    @property
    def forced(self) -> bool:
        return self.forced_split is not None

    @property
    def is_leaf(self) -> bool:
        return self.stop is not None or self.pruned

    @property
    def split(self) -> Split:
        """The split that this node made while the tree grew."""
        if self.best is None or self.stop is not None:
            raise InputError(f"Node {self.path!r} was not split: {self.stop}.")
        return self.forced_split or self.best

    @property
    def candidate(self) -> Split:
        """The split as its sweep lists it. A forced threshold may lie anywhere between the same two rows."""
        return self.forced_candidate or self.split
