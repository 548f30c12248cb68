"""The chapter's scenes: one prediction's contributions, then how they are computed."""

from ...scenes import Chapter, Scene
from . import dependence, rounds, shapley
from .waterfall import draw_waterfall

DATASET_KEY = "penguins_mass"

PREDICT = Chapter(
    "predict",
    "One prediction",
    "Why did this row get this prediction?",
    (
        Scene(
            "why",
            "Feature contributions",
            "Why did this row get this prediction?",
            draw_waterfall,
            DATASET_KEY,
        ),
        Scene(
            "move",
            "Changing one value",
            "How would the prediction change if one value were different?",
            dependence.draw_prediction_curve,
            DATASET_KEY,
        ),
        Scene(
            "across",
            "Contributions across rows",
            "What does a feature contribute in other rows?",
            dependence.draw_contribution_scatter,
            DATASET_KEY,
        ),
        Scene(
            "leaves",
            "Sum of leaf values",
            "How do the trees add up to this prediction?",
            rounds.draw_leaf_sum,
            DATASET_KEY,
        ),
        Scene(
            "unknown",
            "An unknown feature",
            "What does a tree predict when a feature is unknown?",
            shapley.draw_unknown_features,
            DATASET_KEY,
        ),
        Scene(
            "orders",
            "Shapley values",
            "How should a tree's output be divided among its features?",
            shapley.draw_permutations,
            DATASET_KEY,
        ),
        Scene(
            "sum",
            "SHAP values",
            "How do the trees' Shapley values combine into one contribution?",
            rounds.draw_contribution_sum,
            DATASET_KEY,
        ),
    ),
    shared_keys=("feature", "class", "penguin", "best"),
    style="chapters/predict/predict.css",
    models="any",
)
