"""Common mistakes and their wrong answers, computed by passing wrong inputs to the engine's formulas.

Each diagnosis completes the sentence "You get this answer if you…". As a constant, it contains no symbol
that depends on the notation.
"""

from dataclasses import replace

import numpy as np

from ...engine import formulas
from ...engine.node import Node, goes_left
from ...engine.params import Params
from ...engine.record import TrainingRecord
from ...engine.sweep import Sweep

NO_MINUS_SIGN = "omit the minus sign in −G / (H + λ)"
NO_LAMBDA = "omit λ, which is added to every H"
NO_ETA = "do not multiply the leaf weight by the learning rate η"
HALVED_GAIN = "include the paper's factor of ½, which XGBoost's reported gain omits"
ROW_COUNT_AS_H = "use the number of rows as H instead of the sum of h"
NO_PARENT_SCORE = "do not subtract the parent's similarity score"
NEGATED_GAIN = "subtract the children's scores from the parent's instead of the reverse"
RESIDUAL_AS_G = "reverse the sign of g, which is based on the prediction minus y"
WRONG_SIDE = "use the other leaf (rows that meet the condition go left)"

type Mistakes = dict[str, float]


def compute_leaf_mistakes(node: Node, params: Params) -> Mistakes:
    def compute_value(H: float, params: Params) -> float:
        return float(
            formulas.compute_leaf_value(
                formulas.compute_leaf_weight(node.G, H, params.root_params), params.root_params
            )
        )

    return {
        NO_MINUS_SIGN: -node.value,
        NO_LAMBDA: compute_value(node.H, replace(params, reg_lambda=0)),
        NO_ETA: node.weight,
        ROW_COUNT_AS_H: compute_value(node.n_rows, params),
    }


def compute_gain_mistakes(run: TrainingRecord, feature: int, sweep: Sweep, index: int) -> Mistakes:
    """Return the wrong gains for the root's split candidate at `index` in `sweep`."""
    G_left, G_right, correct_gain = sweep.G_left[index], sweep.G_right[index], float(sweep.gain[index])
    left_mask = goes_left(run.train.X[:, feature], sweep.threshold[index], sweep.missing_left[index])

    def compute_gain(H_left: float, H_right: float, params: Params) -> float:
        G, H = np.array([G_left, G_right, G_left + G_right]), np.array([H_left, H_right, H_left + H_right])
        return float(formulas.compute_gain(*formulas.compute_score(G, H, params.root_params)))

    return {
        HALVED_GAIN: correct_gain / 2,
        NO_LAMBDA: compute_gain(sweep.H_left[index], sweep.H_right[index], replace(run.params, reg_lambda=0)),
        ROW_COUNT_AS_H: compute_gain(left_mask.sum(), (~left_mask).sum(), run.params),
        NO_PARENT_SCORE: correct_gain + run.node(0, "").score,
        NEGATED_GAIN: -correct_gain,
    }
