"""The chapter's scenes, in order."""

from ...scenes import Chapter, Scene
from .growth import draw_grow_policies, draw_pruning
from .scenes import draw_overfitting, draw_regularizer, draw_strength_range

OVERFITTING = Chapter(
    "overfitting",
    "Overfitting",
    "When do more trees make a model worse?",
    (
        Scene(
            "rounds",
            "Too many rounds",
            "Does every additional tree improve the model?",
            draw_overfitting,
            "curve",
        ),
        Scene(
            "remedies",
            "Regularization",
            "How can we keep a model from fitting noise?",
            draw_regularizer,
            "curve",
        ),
        Scene(
            "range", "Bias and variance", "How much regularization is too much?", draw_strength_range, "curve"
        ),
        Scene(
            "growth",
            "Level-wise or leaf-wise",
            "When the number of leaves is limited, which node is split next?",
            draw_grow_policies,
            "curve",
        ),
        Scene(
            "pruning",
            "Pre- and post-pruning",
            "Can a split with a small gain be worth making?",
            draw_pruning,
            "xor",
        ),
    ),
    shared_keys=("remedy", "strength", "mine"),
    preferences=("remedy", "mine"),
)
