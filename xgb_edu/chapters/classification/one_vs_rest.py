"""A multiclass dataset as a binary one with the same training and validation sets."""

import hashlib
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data.dataset import Dataset

ONE_VS_REST_SUFFIX = "_vs_rest"  # This ends the key of a one-vs-rest dataset.


@dataclass(frozen=True, eq=False)
class OneVsRestDataset(Dataset):
    """A binary dataset whose validation split is stratified by `source_y`, the multiclass labels, instead of `y`."""

    source_y: NDArray = field(kw_only=True)

    @cached_property
    def is_held_out(self) -> NDArray:
        # `Dataset.sample_rows` does not subset `source_y`, so a sample is stratified by its own `y`.
        strata = self.source_y if len(self.source_y) == len(self.y) else self.y
        return replace(Dataset(**_get_field_values(self)), y=strata).is_held_out

    @cached_property
    def digest(self) -> str:
        base_digest = Dataset(**_get_field_values(self)).digest
        return hashlib.sha256(base_digest.encode() + self.is_held_out.tobytes()).hexdigest()


def _get_field_values(dataset: Dataset) -> dict[str, Any]:
    return {dataset_field.name: getattr(dataset, dataset_field.name) for dataset_field in fields(Dataset)}


def binarize_target(dataset: Dataset, key_suffix: str) -> Dataset:
    """Return `dataset` with y = 1 for the first class, and y = 0 for every other class."""
    name = dataset.classes[0]
    return replace(
        dataset,
        key=dataset.key + key_suffix,
        title=f"{dataset.title}: {name} or not",
        y=np.asarray(dataset.y == 0, float),
        classes=(f"not {name}", name),
    )


def make_one_vs_rest(dataset: Dataset) -> Dataset:
    return OneVsRestDataset(
        **_get_field_values(binarize_target(dataset, ONE_VS_REST_SUFFIX)), source_y=dataset.y
    )
