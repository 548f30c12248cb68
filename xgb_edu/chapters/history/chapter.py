"""The scenes in historical order. All use one dataset, so that only the method changes."""

from ...scenes import Chapter, Scene
from . import adaboost, gradient_boosting, libraries

HISTORY = Chapter(
    "history",
    "History",
    "Where does XGBoost come from?",
    (
        Scene(
            "adaboost",
            "AdaBoost",
            "How does AdaBoost combine stumps into a better model?",
            adaboost.draw_adaboost,
        ),
        Scene(
            "exponential-loss",
            "Exponential loss",
            "What do AdaBoost's sample weights have to do with a loss?",
            adaboost.draw_exponential_loss,
        ),
        Scene(
            "gradient-boosting",
            "Gradient boosting",
            "How does gradient boosting extend the idea to other losses?",
            gradient_boosting.draw_gradient_boosting,
        ),
        Scene(
            "same-trees",
            "The same trees",
            "When do gradient boosting and XGBoost build the same trees?",
            gradient_boosting.draw_same_trees,
        ),
        Scene(
            "different-splits",
            "Different splits",
            "When does XGBoost choose a different split?",
            gradient_boosting.draw_different_splits,
        ),
        Scene(
            "libraries",
            "LightGBM and CatBoost",
            "How do LightGBM and CatBoost differ from XGBoost?",
            libraries.draw_libraries,
        ),
    ),
)
