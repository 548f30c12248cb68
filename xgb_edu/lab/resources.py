"""The built-in datasets on which a whole model is compared, as plain values.

The standalone checker holds a copy of `MODEL_EXAMPLES` in place of this module.
"""

from typing import Any

from ..data import builtin


def _build_example(
    key: str, objective: str, base_margin: float, min_child_weight: float
) -> dict[str, dict[str, Any]]:
    dataset = builtin.load(key)
    is_training_row = ~dataset.is_held_out
    return {
        "dataset": {"key": key, "title": dataset.title, "feature_names": list(dataset.columns)},
        "arguments": {
            "X": dataset.X[is_training_row].tolist(),
            "y": dataset.y[is_training_row].tolist(),
            "objective": objective,
            "base_margin": base_margin,
            "n_estimators": 3,
            "learning_rate": 0.5,
            "max_depth": 2,
            "reg_lambda": 1.0,
            "min_child_weight": min_child_weight,
        },
    }


MODEL_EXAMPLES = [
    _build_example("flats", "reg:squarederror", 1000.0, 1.0),
    _build_example("dosage_classification", "binary:logistic", 0.0, 0.0),
    _build_example("curve", "reg:squarederror", 2.0, 5.0),
    _build_example("xor", "binary:logistic", 0.0, 1.1),
]
