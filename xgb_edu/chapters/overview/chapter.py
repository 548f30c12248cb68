"""The chapter's scenes, from the whole model to a single tree."""

from ...scenes import Chapter, Scene
from .closest_splits import draw_closest_splits
from .gain_map import draw_gain_map
from .search import draw_split_search
from .whole_tree import draw_whole_tree

DATASET_KEY, SETTINGS = "penguins_mass", {"n_estimators": 40, "max_depth": 3}

OVERVIEW = Chapter(
    "overview",
    "Many trees",
    "Where in a large model should you look?",
    (
        Scene(
            "map", "Gain by round", "Which trees use which features?", draw_gain_map, DATASET_KEY, SETTINGS
        ),
        Scene(
            "splits",
            "Find a feature",
            "Where does the model split on a given feature?",
            draw_split_search,
            DATASET_KEY,
            SETTINGS,
        ),
        Scene(
            "closest",
            "Closest alternatives",
            "Which splits almost used a different feature?",
            draw_closest_splits,
            DATASET_KEY,
            SETTINGS,
        ),
        Scene(
            "tree",
            "One whole tree",
            "What does one tree look like in full?",
            draw_whole_tree,
            DATASET_KEY,
            SETTINGS,
        ),
    ),
    style="chapters/overview/overview.css",
    models="any",
)
