"""The scenes in order. Each uses its own small dataset, on which the option's full effect is visible."""

from ...scenes import Chapter, Scene
from . import categories, constraints, step_limits, weights

OPTIONS = Chapter(
    "options",
    "Options",
    "How do sample weights, constraints and categorical features change a tree?",
    (
        Scene(
            "weights",
            "Sample weights",
            "How can one row count more than the others?",
            weights.draw_sample_weight,
        ),
        Scene(
            "rare-class",
            "Class imbalance",
            "How does weighting a rare class change its probability?",
            weights.draw_class_weight,
        ),
        Scene(
            "clipping",
            "Clipping leaf weights",
            "What if a tiny Hessian makes the leaf weight too large?",
            step_limits.draw_step_clipping,
        ),
        Scene(
            "monotone",
            "Monotone constraints",
            "Can we require that a larger apartment never costs less?",
            constraints.draw_monotone_constraint,
        ),
        Scene(
            "bounds",
            "Bounds on leaf weights",
            "Could a later split violate the monotone constraint?",
            constraints.draw_weight_bounds,
        ),
        Scene(
            "interaction",
            "Interaction constraints",
            "Which features may appear together on a path?",
            constraints.draw_interaction_constraints,
        ),
        Scene(
            "categories",
            "Categorical splits",
            "How does a tree split categories that have no order?",
            categories.draw_categorical_split,
        ),
        Scene(
            "poisson",
            "Poisson regression",
            "How does XGBoost modify the Hessian when it predicts counts?",
            step_limits.draw_poisson_comparison,
        ),
    ),
    shows_notation_switch=True,
)
