"""The provenance of a Run that was loaded from an XGBoost model instead of trained by this engine."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .losses import Loss
from .weights import RowWeights


@dataclass(frozen=True)
class ModelMetadata:
    """The fields of a model file that an export writes back."""

    version: tuple[int, ...]  # major and minor
    objective: Mapping[str, Any]  # the name and the parameter groups
    feature_names: tuple[str, ...]
    feature_types: tuple[str, ...]
    # For each categorical feature: its labels in code order, and XGBoost's type code if they are integers.
    categories: Mapping[int, tuple[tuple[str, ...], int | None]]
    best_round: int | None


@dataclass(frozen=True)
class Origin:
    """A node's H, gain, T* and value are the model's stored ones. Rows, g, h and sweeps are recomputed."""

    verdict: str
    notes: tuple[str, ...] = ()  # on the recovered settings and the release
    differing: frozenset[int] = (
        frozenset()
    )  # the trees in which a recomputed value differs from the stored one
    has_gradients: bool = True  # requires the training table and a supported objective
    rivals: str = ""  # why a candidate may seem to beat the model's split
    early_stopping_note: str = ""  # which rounds count, after early stopping
    metadata: ModelMetadata | None = None

    @property
    def agrees(self) -> bool:
        return self.has_gradients and not self.differing

    def __str__(self) -> str:
        return " ".join((self.verdict, *self.notes, self.early_stopping_note)).rstrip()


@dataclass(frozen=True, eq=False)
class LazyGradients:
    """An array-like view of every g or every h, which computes a round on access."""

    derivative_index: int  # 0 for g, 1 for h
    loss: Loss
    y: NDArray
    margins: NDArray
    weights: RowWeights

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self.margins.shape[1:]

    def __len__(self) -> int:
        return len(self.margins) - 1

    def __getitem__(self, index: Any) -> Any:
        rounds, *other_indices = index if isinstance(index, tuple) else (index,)
        if isinstance(rounds, slice):
            return np.array([self[round_index, *other_indices] for round_index in range(len(self))[rounds]])
        margin = self.margins[range(len(self))[rounds]]
        derivatives = self.weights.scale_gradients(*self.loss.gradients(self.y, margin))
        return derivatives[self.derivative_index][*other_indices,]

    def __array__(self, *_: Any, **__: Any) -> NDArray:
        return self[:]
