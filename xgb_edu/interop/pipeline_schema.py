"""The schema of a model that was trained behind scikit-learn transformers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..data.dataset import Feature
from ..engine.errors import InputError
from ..engine.validation import validate_features
from ..training.schema import FeatureSchema
from .original_units import UnitConversion

type NamedSteps = Sequence[tuple[str, Any]]


def apply_steps(steps: NamedSteps, X: Any) -> Any:
    """Call each step's `transform`, as `Pipeline.predict` does."""
    for name, step in steps:
        try:
            X = step.transform(X)
        except MemoryError:
            raise
        except Exception as error:  # A step can be the caller's own code.
            raise InputError(
                f"The pipeline's step {name!r:.40} cannot transform these rows. Pass raw rows, with the columns "
                f"that the pipeline was fitted on. It raised {type(error).__name__}: {error!s:.300}"
            ) from error
    return X


@dataclass(frozen=True, eq=False)
class PipelineSchema(FeatureSchema):
    """The inherited fields apply to the output of `steps`."""

    steps: NamedSteps = ()
    features: tuple[Feature, ...] = ()  # named after their source columns
    conversions: Mapping[int, UnitConversion] = field(default_factory=dict)  # by index of a scaled feature

    @property
    def encoded_features(self) -> tuple[Feature, ...]:
        return self.features

    def encode_features(self, X: Any) -> Any:
        """Encode raw rows, whether they are a table or an array."""
        return self.convert_units(self.encode_model_input(X))

    def encode_model_input(self, X: Any) -> Any:
        return super().encode_features(apply_steps(self.steps, X))

    def convert_units(self, X: Any) -> Any:
        """Return a copy of the model's input `X` with each scaled feature in its original units."""
        X = np.array(validate_features(X, len(self.features)), order="F")
        for index, conversion in self.conversions.items():
            X[:, index] = conversion.convert_values(X[:, index])
        return X
