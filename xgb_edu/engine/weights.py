"""A row's weight multiplies its g and h, so a weight of 2 is equivalent to duplicating the row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .losses import Loss
from .params import Params


class RowWeights(NamedTuple):
    """None stands for a weight of 1 on every row."""

    train: NDArray | None = None
    held_out: NDArray | None = None
    scaled: NDArray | None = None  # `train`, times scale_pos_weight where y is 1

    @classmethod
    def from_params(
        cls, y: NDArray, loss: Loss, params: Params, train: NDArray | None, held_out: NDArray | None
    ) -> RowWeights:
        is_scaled = params.scale_pos_weight != 1 and (
            loss.is_logistic or (loss.is_scaled_before_3_5 and params.release_rules.newton_base_score)
        )
        if not is_scaled:
            return cls(train, held_out, train)
        factors = np.where(y == 1, np.float32(params.scale_pos_weight), np.float32(1))
        return cls(train, held_out, factors if train is None else factors * train)

    def scale_gradients(self, g: NDArray, h: NDArray) -> tuple[NDArray, NDArray]:
        return (g, h) if self.scaled is None else (g * self.scaled[:, None], h * self.scaled[:, None])

    def estimate_base_score(self, loss: Loss, y: NDArray, params: Params) -> NDArray:
        if loss.has_newton_base_score or (
            self.scaled is not self.train and params.release_rules.newton_base_score
        ):
            g, h = self.scale_gradients(*loss.gradients(y, np.zeros((len(y), 1), np.float32)))
            step = -g.sum(dtype=float) / max(h.sum(dtype=float), 1e-6)
            return loss.link(np.array([[step]], np.float32))[0]
        return loss.base_score(y) if self.scaled is None else loss.base_score(y, self.scaled)
