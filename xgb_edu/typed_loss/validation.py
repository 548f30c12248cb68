"""Validation of a typed loss during training, with errors that name the round and the row."""

import numpy as np
from numpy.typing import NDArray

from ..engine.errors import InputError
from ..engine.losses import Loss
from ..engine.validation import MAX_RESULT_VALUE, RowError
from .compiled import ZERO_HESSIAN_MESSAGE

_OVERFLOW_HINT = "Scale y down. If the steps are too large, lower learning_rate or raise reg_lambda."
_UNDEFINED_HINT = "Look for a division by zero, or for the logarithm or root of a negative number."
_CONCAVE_HINT = (
    "The loss curves downward there, so −G / (H + λ) could be the top of a parabola instead of its bottom. "
    "Use a loss that is convex in m."
)


class ValidatingLoss(Loss):
    """A wrapper for one training run that counts rounds. Plots use the wrapped loss, which never raises."""

    def __init__(self, loss: Loss, training_y: NDArray) -> None:
        self.name, self._loss, self._training_y = loss.name, loss, training_y
        self._round = 0

    def base_score(self, y: NDArray, weights: NDArray | None = None) -> NDArray:
        return self._loss.base_score(y, weights)

    def value(self, y: NDArray, margin: NDArray) -> NDArray:
        values = self._loss.value(y, margin)
        phase = f"after round {self._round}" if self._round else "at the base score, before round 1"
        self._check_finite("The loss", values, phase, y, margin)
        return values

    def gradients(self, y: NDArray, margin: NDArray) -> tuple[NDArray, NDArray]:
        self._round += 1
        phase = f"in round {self._round}"
        g, h = self._loss.gradients(y, margin)
        self._check_finite("g", g[:, 0], phase, y, margin)
        self._check_finite("h", h[:, 0], phase, y, margin)
        if h.min() < 0:
            row = int(np.argmax(h < 0))
            raise self._create_row_error(
                f"h is negative ({h[row, 0]:.4g}) {phase}", row, y, margin, _CONCAVE_HINT
            )
        if self._round == 1 and g.any() and not h.any():
            raise InputError(f"This loss has h = 0 at every row in round 1. {ZERO_HESSIAN_MESSAGE}")
        return g, h

    def _check_finite(self, quantity: str, values: NDArray, phase: str, y: NDArray, margin: NDArray) -> None:
        is_valid = np.abs(values) < MAX_RESULT_VALUE
        if is_valid.all():
            return
        row = int(is_valid.argmin())
        problem, hint = "overflows", _OVERFLOW_HINT
        if not np.isfinite(values[row]):  # 1/0 is indistinguishable from overflow, as √−1 is from ∞ − ∞
            problem = "is undefined or overflows" if np.isnan(values[row]) else "overflows to infinity"
            hint = f"{_UNDEFINED_HINT} Otherwise the numbers are too large. {_OVERFLOW_HINT}"
        raise self._create_row_error(f"{quantity} {problem} {phase}", row, y, margin, hint)

    def _create_row_error(self, problem: str, row: int, y: NDArray, margin: NDArray, hint: str) -> RowError:
        is_held_out = y is not self._training_y
        values = f", where y = {y[row]:.6g} and m = {margin[row, 0]:.6g}. {hint}"
        return RowError(
            f"{problem}, at {'validation' if is_held_out else 'training'}", row, values, is_held_out
        )
