"""The scenes in order. A scene shows a concept before naming it, so its question avoids the new term."""

from ...scenes import Chapter, Scene
from ...scenes.unsupported_options import BOUNDED_H, ROW_WEIGHT_OPTIONS, WEIGHTS
from . import binary, multiclass
from .models import find_derived_dataset

BINARY_DATASET, MULTICLASS_DATASET = "penguins_sex", "blobs"

CLASSIFICATION = Chapter(
    "classification",
    "Classification",
    "How do sums of trees become probabilities?",
    (
        Scene(
            "margin",
            "Margin",
            "What do the trees predict for a yes-or-no target?",
            binary.draw_margin,
            BINARY_DATASET,
        ),
        Scene(
            "sigmoid",
            "Sigmoid",
            "How does a margin become a probability?",
            binary.draw_sigmoid,
            BINARY_DATASET,
        ),
        Scene(
            "log-loss",
            "Log loss",
            "How do we measure the error of a predicted probability?",
            binary.draw_log_loss,
            BINARY_DATASET,
            unsupported_options=ROW_WEIGHT_OPTIONS,
        ),
        Scene(
            "gradients",
            "Gradient and Hessian",
            "What are the gradient and the Hessian of log loss?",
            binary.draw_gradients,
            BINARY_DATASET,
            unsupported_options=ROW_WEIGHT_OPTIONS,
        ),
        Scene(
            "leaf",
            "Leaf values and odds",
            "How does one leaf change a probability?",
            binary.draw_leaf_step,
            BINARY_DATASET,
        ),
        Scene(
            "cover",
            "Cover",
            "Why does H decrease as the model becomes confident?",
            binary.draw_cover,
            BINARY_DATASET,
            unsupported_options=ROW_WEIGHT_OPTIONS,
        ),
        Scene(
            "trees",
            "One tree per class",
            "What changes when there are more than two classes?",
            multiclass.draw_class_trees,
            MULTICLASS_DATASET,
        ),
        Scene(
            "softmax",
            "Softmax",
            "How do several margins become probabilities?",
            multiclass.draw_softmax,
            MULTICLASS_DATASET,
        ),
        Scene(
            "class-gradients",
            "Gradients by class",
            "What are the gradient and the Hessian for each class?",
            multiclass.draw_class_gradients,
            MULTICLASS_DATASET,
            unsupported_options=(WEIGHTS,),
        ),
        Scene(
            "regions",
            "Decision regions",
            "Where is each class predicted, and how confidently?",
            multiclass.draw_decision_regions,
            MULTICLASS_DATASET,
        ),
        Scene(
            "doubled-h",
            "Softmax Hessian",
            "Why does XGBoost double the softmax Hessian?",
            multiclass.draw_doubled_hessian,
            MULTICLASS_DATASET,
            is_optional=True,
            unsupported_options=(WEIGHTS, BOUNDED_H),
        ),
    ),
    find_dataset=find_derived_dataset,
)
