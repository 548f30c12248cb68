"""The chapter's scenes, in order."""

from ...scenes import Chapter, Scene
from .downloads import draw_downloads
from .questions import draw_questions
from .tree_comparison import draw_tree_comparison

# These trees are small enough to read side by side.
DEFAULT_EXAMPLE = "penguins_mass", {"max_depth": 2}
COMPARE = Chapter(
    "compare",
    "Real XGBoost",
    "Does XGBoost itself give the same numbers?",
    (
        Scene(
            "trees",
            "Node by node",
            "Does XGBoost itself build the same trees?",
            draw_tree_comparison,
            *DEFAULT_EXAMPLE,
        ),
        Scene(
            "questions",
            "Twelve questions",
            "Why does my hand calculation differ from XGBoost?",
            draw_questions,
            *DEFAULT_EXAMPLE,
        ),
        Scene(
            "download",
            "Model and script",
            "How do I continue in XGBoost itself?",
            draw_downloads,
            *DEFAULT_EXAMPLE,
        ),
    ),
    models="none",
)
