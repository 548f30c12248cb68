"""The chapter's scenes, in order."""

from ...scenes import Chapter, Scene
from .scenes import draw_curves, draw_removed_splits, draw_shrinkage, draw_stop_reasons, draw_trials

# Every scene examines the same model, which overfits.
DATASET, SETTINGS = "penguins_mass", {"n_estimators": 40, "max_depth": 6, "learning_rate": 0.5}

TUNING = Chapter(
    "tuning",
    "Tuning",
    "What is this model doing wrong, and what would help?",
    tuple(
        Scene(scene_id, title, question, draw, DATASET, SETTINGS)
        for scene_id, title, question, draw in (
            ("curves", "Learning curves", "Is this model underfitting or overfitting?", draw_curves),
            ("limits", "Limits on growth", "What stops the trees from growing?", draw_stop_reasons),
            ("lambda", "Effect of λ", "How much does λ shrink the leaf weights?", draw_shrinkage),
            ("gamma", "Effect of gamma", "How many splits would gamma remove?", draw_removed_splits),
            ("trials", "Retraining", "Which change would improve this model?", draw_trials),
        )
    ),
    shared_keys=("metric",),
    models="any",
)
