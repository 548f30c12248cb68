"""The derivation's scenes in order, and their notation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from ...formatting.notation import SYMBOLS, symbols
from ...rendering.html import render_html_table
from ...scenes import Chapter, Scene, SceneContext, Screen
from ...scenes.unsupported_options import CATEGORIES, LEAF_BOUND_OPTIONS, ROW_WEIGHT_OPTIONS
from . import boosting, derivatives, gain, objective, optimum, taylor
from .layout import StepContent, render_step

# The meaning of each entry of `SYMBOLS`, and its counterpart in XGBoost.
SYMBOL_DESCRIPTIONS = {
    "round": ("the boosting round", "iteration"),
    "tree": ("the new tree, as a function of the features x", ""),
    "weight_j": ("the weight of leaf j", ""),
    "optimal_weight_j": ("the optimal weight of leaf j", "a saved leaf is η times this weight"),
    "loss": ("the loss of one row", ""),
    "leaf_count": ("the number of leaves", ""),
    "penalty": ("the regularization term", ""),
    "gain": ("the children's similarity scores minus their parent's", "gain"),
    "net_gain": ("the reduction in the objective from a split (equation 7)", ""),
}
# Each row holds a symbol that both notations use, its meaning, its form in the paper, and its name in XGBoost.
SHARED_SYMBOL_ROWS = (
    ("ŷᵢ", "the margin (raw score) of row i", "ŷᵢ", "output_margin"),
    ("Obj", "the objective", "ℒ", ""),
    ("gᵢ, hᵢ", "the gradient and the Hessian of row i", "gᵢ, hᵢ", "grad, hess"),
    ("Gⱼ, Hⱼ", "the sums of gᵢ and hᵢ over the rows of leaf j", "Σgᵢ, Σhᵢ", "cover is H"),
    ("G²/(H + λ)", "the similarity score of a node", "(Σgᵢ)²/(Σhᵢ + λ)", ""),
    ("η", "the learning rate (shrinkage)", "η", "learning_rate"),
    ("γ", "the penalty for each leaf", "γ", "gamma is 2γ"),
    ("λ", "the strength of L2 regularization", "λ", "reg_lambda"),
    ("α", "the strength of L1 regularization, shown only when it is above 0", "", "reg_alpha"),
)
# The default dataset changes between steps, so a scene's introduction announces each change.
DOSAGE_INTRO = "This example uses log loss to predict whether four doses of a drug are effective."
DATASET_INTROS = {
    "1": "This dataset has six rows and the features A, B and C.",
    "2": DOSAGE_INTRO,
    "promise": DOSAGE_INTRO,
    "4": "We return to the six rows, under squared error.",
}


def _render_notation_table() -> str:
    rows = [
        (
            getattr(symbols, name),
            meaning,
            # The paper has no symbol for XGBoost's reported gain, and calls equation 7's gain ℒ_split.
            {"gain": "", "net_gain": "ℒ (split)"}.get(name, SYMBOLS[name].paper.text),
            xgboost_name,
        )
        for name, (meaning, xgboost_name) in SYMBOL_DESCRIPTIONS.items()
    ]
    header = ("Symbol", "Meaning", "Chen and Guestrin (2016)", "XGBoost")
    return render_html_table(header, [*rows, *SHARED_SYMBOL_ROWS], text_columns=range(4))


def _get_dataset_intro(context: SceneContext) -> str:
    is_user_selected = (
        context.state.has_selected_dataset
        or context.is_standalone
        or context.state.overrides.keys() & {"objective", "loss"}
    )
    return "" if is_user_selected else DATASET_INTROS.get(context.scene.id, "")


@dataclass(frozen=True)
class StepRenderer:
    """A scene's `draw`: it adds the dataset's introduction and the notation table to a step, and lays it out."""

    draw_content: Callable[[SceneContext], StepContent]

    def __call__(self, context: SceneContext) -> Screen:
        with np.errstate(all="ignore"):  # A typed loss may be undefined in part of the plotted range.
            content = self.draw_content(context)
        intro = Markup(" ").join(filter(None, (_get_dataset_intro(context), content.intro)))
        sections = {**content.sections, "Notation": _render_notation_table}
        return render_step(context, replace(content, intro=intro, sections=sections))


def _create_scene(
    scene_id: str,
    title: str,
    question: str,
    draw: Callable[[SceneContext], StepContent],
    dataset: str,
    **scene_options: Any,
) -> Scene:
    return Scene(scene_id, title, question, StepRenderer(draw), dataset, **scene_options)


# Squared error equals its Taylor expansion, so it would show no approximation error.
_create_log_loss_scene = partial(_create_scene, dataset="dosage_classification")
# XGBoost's gamma = 2 gives the simplest case, γ = λ = 1.
_create_six_rows_scene = partial(_create_scene, dataset="six_rows", settings={"gamma": 2.0})

DERIVATION = Chapter(
    "derivation",
    "Derivation",
    "Where do the formulas for the leaf weight and the gain come from?",
    (
        _create_scene(
            "1",
            "Additive model",
            "What does one boosting round add to the model?",
            boosting.draw_sum_of_trees,
            "six_rows",
        ),
        _create_log_loss_scene(
            "2",
            "Taylor expansion",
            "How does the new tree change the loss of one row?",
            taylor.draw_taylor_expansion,
            unsupported_options=ROW_WEIGHT_OPTIONS,
        ),
        _create_log_loss_scene(
            "newton",
            "Newton's method",
            "Why use the second derivative as well as the first?",
            taylor.draw_newton_step,
            is_optional=True,
            unsupported_options=ROW_WEIGHT_OPTIONS,
        ),
        _create_log_loss_scene(
            "3",
            "Gradient and Hessian",
            "What are the gradient and the Hessian of each loss?",
            derivatives.draw_derivatives,
            unsupported_options=ROW_WEIGHT_OPTIONS,
        ),
        _create_six_rows_scene(
            "4", "Regularization", "How does the objective keep a tree simple?", objective.draw_penalty
        ),
        _create_six_rows_scene(
            "5",
            "Grouping by leaf",
            "How does a sum over rows become a sum over leaves?",
            objective.draw_regrouping,
        ),
        _create_six_rows_scene(
            "6",
            "Optimal leaf weight",
            "Which leaf weight minimizes the objective?",
            optimum.draw_optimal_weight,
            unsupported_options=LEAF_BOUND_OPTIONS,
        ),
        _create_six_rows_scene(
            "7",
            "Structure score",
            "How good is a tree whose leaf weights are optimal?",
            optimum.draw_optimal_objective,
            unsupported_options=LEAF_BOUND_OPTIONS,
        ),
        _create_log_loss_scene(
            "promise",
            "Approximation error",
            "Does the loss decrease as the Taylor expansion predicts?",
            optimum.draw_loss_prediction,
            is_optional=True,
            unsupported_options=ROW_WEIGHT_OPTIONS,
        ),
        _create_six_rows_scene(
            "8",
            "Gain",
            "How does a split change the objective?",
            gain.draw_split_gain,
            unsupported_options=(*LEAF_BOUND_OPTIONS, CATEGORIES),
        ),
        _create_six_rows_scene(
            "best-split",
            "Exact greedy algorithm",
            "Which split is best, and should the tree make it?",
            gain.draw_best_split,
            unsupported_options=(*LEAF_BOUND_OPTIONS, CATEGORIES),
        ),
    ),
    style="chapters/derivation/derivation.css",
    shows_notation_switch=True,
)
