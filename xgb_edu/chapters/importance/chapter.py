"""The scenes in order: importances computed from the splits, then their limitations."""

from ...scenes import Chapter, Scene
from . import noise, split_importance
from .gini import draw_gini_comparison

MASS_DATASET = "penguins_mass"
DEEP_TREE_SETTINGS = {"max_depth": 4}  # This depth is enough to fit noise.

IMPORTANCE = Chapter(
    "importance",
    "Feature importance",
    "Which features matter to the model?",
    (
        Scene(
            "splits",
            "Importance from splits",
            "How much does the model rely on each feature?",
            split_importance.draw_split_totals,
            MASS_DATASET,
        ),
        Scene(
            "types",
            "Five importance types",
            "Do the importance types agree on the top feature?",
            split_importance.draw_importance_types,
            MASS_DATASET,
        ),
        Scene(
            "trees",
            "Averaging over trees",
            "Should every tree count equally toward importance?",
            split_importance.draw_tree_averaging,
            MASS_DATASET,
            is_optional=True,
        ),
        Scene(
            "gini",
            "Gain and Gini impurity",
            "Would an ordinary classification tree choose the same split?",
            draw_gini_comparison,
            "penguins_sex",
        ),
        Scene(
            "noise",
            "A noise feature",
            "Can a feature made of random numbers look important?",
            noise.draw_noise_importance,
            MASS_DATASET,
            DEEP_TREE_SETTINGS,
        ),
        Scene(
            "shuffle",
            "Permutation importance",
            "Which features help on the validation set?",
            noise.draw_permutation_importance,
            MASS_DATASET,
            DEEP_TREE_SETTINGS,
        ),
    ),
    shared_keys=("distinct", "grouped"),
    preferences=("grouped",),
    models="any",
)
