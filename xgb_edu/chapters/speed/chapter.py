"""The scenes on fast splits, in order."""

from ...scenes import Chapter, Scene
from ...scenes.unsupported_options import CATEGORIES, INTERACTION, MONOTONE, WEIGHTS
from .bins import draw_histograms, draw_sibling_subtraction, draw_weighted_quantiles
from .sampling import draw_column_sampling
from .scaling import draw_scaling
from .sorting import draw_column_blocks, draw_running_sum
from .threads import draw_thread_schedule

UNSUPPORTED_BIN_OPTIONS = (WEIGHTS, MONOTONE, CATEGORIES)  # These change the bins or their eligible edges.
SCENES = (
    Scene(
        "sorting",
        "Pre-sorting",
        "Must we sum all the rows again for every threshold?",
        draw_running_sum,
        "moons",
        unsupported_options=(CATEGORIES,),
    ),
    Scene(
        "blocks",
        "Column blocks",
        "How is a feature's sorted order stored?",
        draw_column_blocks,
        "moons",
        unsupported_options=(CATEGORIES,),
    ),
    Scene(
        "threads",
        "Parallel search",
        "If trees are built one after another, what can run in parallel?",
        draw_thread_schedule,
    ),
    Scene(
        "histograms",
        "Histograms",
        "What is lost if we try only a few thresholds?",
        draw_histograms,
        "moons",
        unsupported_options=UNSUPPORTED_BIN_OPTIONS,
    ),
    Scene(
        "columns",
        "Column subsampling",
        "Must every node search every feature?",
        draw_column_sampling,
        "penguins_mass",
        unsupported_options=(INTERACTION,),
    ),
    Scene(
        "subtraction",
        "Histogram subtraction",
        "Must we build a histogram from the rows for both children?",
        draw_sibling_subtraction,
        "moons",
        is_optional=True,
        unsupported_options=(CATEGORIES,),
    ),
    Scene(
        "quantiles",
        "Weighted quantiles",
        "Should bins hold equal numbers of rows, or equal Hessian sums?",
        draw_weighted_quantiles,
        "moons",
        is_optional=True,
        unsupported_options=UNSUPPORTED_BIN_OPTIONS,
    ),
    Scene(
        "growth",
        "Running time",
        "How does the work grow with the size of the dataset?",
        draw_scaling,
        is_optional=True,
    ),
)
SPEED = Chapter("speed", "Fast splits", "How does XGBoost try so many thresholds so quickly?", SCENES)
