"""An overview, and then one scene for each task. A task's scene id is its function's name."""

from ...lab.tasks import TASKS
from ...scenes import Chapter, Scene
from . import examples
from .overview import draw_overview

TASK_SCENES = {
    "compute_leaf_weight": ("Which weight should a leaf have?", examples.draw_leaf_weight),
    "compute_split_gain": ("How much does a split improve the tree?", examples.draw_split_gain),
    "find_best_split": ("Which split has the highest gain?", examples.draw_best_split),
    "grow_tree": ("How do splits become a tree?", examples.draw_tree_growth),
    "predict_tree": ("Which leaf does each row reach?", examples.draw_tree_output),
    "compute_gradients": ("Where do g and h come from?", examples.draw_gradients),
    "train_booster": ("How does each tree build on the earlier trees?", examples.draw_boosting),
    "predict": ("What does the whole model predict?", examples.draw_prediction),
    "find_best_split_with_missing": ("Which way should missing values go?", examples.draw_missing_values),
    "build_histogram": ("How can the search try fewer thresholds?", examples.draw_histogram),
}
LAB = Chapter(
    "lab",
    "Lab",
    "Can you write XGBoost yourself?",
    (
        Scene("start", "Build your own XGBoost", "Can you write XGBoost yourself?", draw_overview),
        *(
            Scene(
                task.name,
                f"Task {number}: {task.title}",
                *TASK_SCENES[task.name],
                is_optional=task.is_optional,
            )
            for number, task in enumerate(TASKS, 1)
        ),
    ),
    style="chapters/lab/lab.css",
    models="any",
)
