"""The margins of a set of rows, at the base score and after each round."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .params import Params
from .record import Rows
from .validation import check_finite

INITIAL_ROUND_CAPACITY = 32  # under early stopping, where `n_estimators` is often far too high


def add_round(margin: NDArray, outputs: Sequence[NDArray]) -> NDArray:
    """Return ŷ + η·T(x). The leaves already hold η·T*."""
    return margin + np.array(outputs).T


class RoundBuffer:
    """A float32 array of shape (rounds, rows, outputs), which grows by one round at a time.

    Each output's rows are contiguous, as NumPy reduces a short contiguous axis slowly.
    """

    def __init__(self, shape: tuple[int, ...], params: Params) -> None:
        capacity = (
            min(params.n_estimators, INITIAL_ROUND_CAPACITY)
            if params.early_stopping_rounds
            else params.n_estimators
        )
        self.values, self.count = np.empty((capacity + 1, *shape[::-1]), np.float32), 0

    def append(self, values: NDArray) -> None:
        if self.count == len(self.values):
            self.values = np.concatenate([self.values, np.empty_like(self.values)])
        self.values[self.count] = values.T
        self.count += 1

    def to_array(self) -> NDArray:
        values = self.values[: self.count]
        return (values if self.count + 1 >= len(self.values) else values.copy()).transpose(0, 2, 1)


class History:
    def __init__(self, rows: Rows, base_margin: NDArray, params: Params) -> None:
        self.rows, self.margins = rows, RoundBuffer((len(rows.y), len(base_margin)), params)
        self._record_margin(np.tile(base_margin[:, None], len(rows.y)).T)

    @property
    def stage(self) -> str:
        return f"after round {self.margins.count - 1}" if self.margins.count > 1 else "at the base score"

    def add_outputs(self, outputs: Sequence[NDArray]) -> None:
        self._record_margin(add_round(self.margin, outputs))

    def _record_margin(self, margin: NDArray) -> None:
        self.margin = margin
        self.margins.append(margin)
        check_finite(margin, "a margin", self.stage)
