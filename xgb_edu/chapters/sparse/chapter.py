"""The scenes on sparse data, in order."""

from ...scenes import Chapter, Scene
from ...scenes.unsupported_options import CATEGORIES, MONOTONE
from .categories import draw_encoding_losses, draw_first_trees
from .missing import draw_missing_values, draw_zero_imputation
from .wide import draw_linear_benchmark

SCENES = (
    Scene(
        "missing",
        "Missing values",
        "Which way does a row go if its value is missing?",
        draw_missing_values,
        "penguins",
        unsupported_options=(MONOTONE, CATEGORIES),
    ),
    Scene(
        "zeros",
        "Zeros",
        "Is a zero the same as a missing value?",
        draw_zero_imputation,
        "penguins",
        unsupported_options=(MONOTONE, CATEGORIES),
    ),
    Scene("one-hot", "One-hot encoding", "How can a tree split on a categorical feature?", draw_first_trees),
    Scene(
        "codes",
        "Comparing encodings",
        "Does one-hot encoding need more boosting rounds?",
        draw_encoding_losses,
    ),
    Scene(
        "linear",
        "Wide, sparse data",
        "Is logistic regression better than boosting on wide, sparse data?",
        draw_linear_benchmark,
    ),
)
SHARED_KEYS = ("column", "hidden", "hiding", "categories", "depth", "order")
SPARSE = Chapter(
    "sparse",
    "Sparse data",
    "How do trees handle missing values and mostly zero features?",
    SCENES,
    SHARED_KEYS,
)
