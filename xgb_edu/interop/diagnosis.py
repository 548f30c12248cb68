"""Report whether the data reproduces a loaded model's statistics and, if not, the probable causes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.weights import RowWeights
from .verification import ModelVerification

APPROXIMATION_NOTE = (
    "The covers, gains and leaves shown are the model's own. "
    "Rows, g, h and rival splits are ours, and approximate."
)
MISSING_VALUES_CAUSE = "a missing-value marker (missing=), or sparse input, whose absent cells are missing"
MIN_SAMPLING_Z_SCORE = 4


class MismatchEvidence(NamedTuple):
    """What is known about a mismatch besides the node-by-node comparison."""

    missing_marker: float | None = None  # Replacing it by NaN makes the first differing round match.
    has_varying_learning_rate: bool = False
    has_uncertain_regularization: bool = False  # η, λ or α was assumed or given, not recovered
    uses_row_samples: bool = False  # the check repeated the draws, which select rows by position


def describe_verification(
    verification: ModelVerification, n_outputs: int, weights: RowWeights, evidence: MismatchEvidence
) -> str:
    n_nodes = sum(len(tree.nodes) for tree in verification.trees)
    if not verification.mismatch_count:
        return f"Checked: this table gives the model's own H, gain and leaf at all {n_nodes:,} nodes."
    likely_cause, *other_causes = _list_causes(verification, n_outputs, weights, evidence)
    sentences = [
        f"This table gives other numbers than the model's at {verification.mismatch_count:,} of its {n_nodes:,} nodes.",
        f"Likely cause: {likely_cause}.",
    ]
    if other_causes:
        sentences.append(f"Also possible: {'; '.join(other_causes)}.")
    return " ".join([*sentences, APPROXIMATION_NOTE])


def _list_causes(
    verification: ModelVerification, n_outputs: int, weights: RowWeights, evidence: MismatchEvidence
) -> list[str]:
    """Return the causes that are consistent with the comparison, the most probable first."""
    if evidence.missing_marker is not None:
        source = "sparse input or " if evidence.missing_marker == 0 else ""
        value = f"{evidence.missing_marker:.7g}"
        return [
            f"training with {source}missing={value}. With NaN in place of {value}, the first differing round matches"
        ]
    first_tree, result = verification.trees[0], verification.tree_results[0]
    if result.H_mismatches:
        order_causes = ["rows in another order than in training, which changes the row samples"]
        return order_causes * evidence.uses_row_samples + _list_cover_causes(verification, n_outputs, weights)
    if evidence.has_varying_learning_rate:
        return ["an η that changed during training, as this check uses one η for all rounds"]
    if verification.mismatch_count < 0.02 * sum(len(tree.nodes) for tree in verification.trees):
        return [
            "a bound on the leaf weights that was not recovered",
            "rounding in very light nodes",
            MISSING_VALUES_CAUSE,
        ]
    penalty_causes = []
    if evidence.has_uncertain_regularization:
        penalty_causes.append("another η, λ or α, or an η that changed during training")
    if len(result.G_mismatches) > len(first_tree.nodes) / 2:
        return [
            *penalty_causes,
            "other target values or another positive class",
            "a base_margin",
            "a custom objective",
        ]
    changed_settings = "η or another setting that changed during training"
    if any(tree.H_mismatches for tree in verification.tree_results):
        return ["a custom objective", "rows that changed during training", MISSING_VALUES_CAUSE]
    return [*penalty_causes, "a constraint that was not recovered", changed_settings, "a base_margin"]


def _list_cover_causes(verification: ModelVerification, n_outputs: int, weights: RowWeights) -> list[str]:
    """Return the causes of an H mismatch. If h is uniform in the first round, a cover gives the training row count."""
    first_tree, result = verification.trees[0], verification.tree_results[0]
    if "" not in result.H_mismatches:  # the root matches, so the rows are routed differently
        return ["other feature values, or columns or categories in another order", MISSING_VALUES_CAUSE]
    n_rows = first_tree[""].n_rows
    counts = (
        np.array([node.H for node in first_tree.reachable_nodes]) / max(result.computed_H[""], 1e-30) * n_rows
    )
    are_integers = (np.abs(counts - counts.round()) <= 1e-3 + 1e-6 * counts).all()
    roots = zip(verification.trees[::n_outputs], verification.tree_results[::n_outputs], strict=True)
    cover_fractions = np.array([tree[""].H / max(result.computed_H[""], 1e-30) for tree, result in roots])
    has_uniform_h = np.ptp(verification.first_hessians[0]) == 0
    sampling_causes = []
    if cover_fractions[0] < 1 and (are_integers or not has_uniform_h):
        if (
            cover_fractions.max() < 1 + 1e-6
            and _compute_sampling_z_score(cover_fractions, verification) > MIN_SAMPLING_Z_SCORE
        ):
            return [
                f"row sampling, with subsample near {np.median(cover_fractions):.2g}. To repeat its draws, give random_state "
                "and the sampling rates, and the rows in training order",
                "rows that the model was not trained on",
                *([] if has_uniform_h else ["row weights", "a base_margin"]),
            ]
        if (
            len(cover_fractions) == 1 or np.ptp(cover_fractions) > 1e-5
        ):  # A constant fraction excludes row sampling.
            sampling_causes = ["a subsample below 1"]
    if weights.train is not None:
        return ["other weights or other rows than in training", "a base_margin", *sampling_causes]
    if not has_uniform_h:  # scale_pos_weight, or an h that depends on y, hides the counts
        rows_cause = "other rows than in training"
        if cover_fractions[0] < 1:
            rows_cause += ", as when the table includes the test rows"
        class_causes = [] if weights.scaled is None else ["another positive class"]
        return [
            rows_cause,
            *class_causes,
            "missing row weights",
            "a base_margin",
            "a custom objective",
            *sampling_causes,
        ]
    if not are_integers:
        causes = ["missing row weights", "a custom objective"]
        has_drift = np.ptp(cover_fractions[:5]) > 0.1 * cover_fractions[0]
        return [*(reversed(causes) if has_drift else causes), "a base_margin"]
    row_counts = f"other rows. The first tree saw {counts[0]:,.0f}, and the table has {n_rows:,}"
    if counts[0] > n_rows:
        return [row_counts, "whole-number row weights"]
    return [f"{row_counts}, as when it includes the test rows", *sampling_causes]


def _compute_sampling_z_score(cover_fractions: NDArray, verification: ModelVerification) -> float:
    """Measure how much the root's fraction of H varies between rounds, in standard deviations of a fixed subset.

    The fraction of a fixed subset varies only as far as h is redistributed among the rows. Row sampling adds noise.
    """
    hessians = np.array(verification.first_hessians, float)
    order = min(2, len(hessians) - 1)  # a second difference removes the drift that overfitting causes
    if not order:
        return 0.0
    changes = np.diff(hessians / hessians.sum(axis=1, keepdims=True), order, axis=0)
    deviations = np.sqrt(cover_fractions[0] * (1 - cover_fractions[0])) * np.linalg.norm(changes, axis=1)
    scores = np.abs(np.diff(cover_fractions[: len(hessians)], order)) / (deviations + 1e-6)
    return float(np.sqrt(np.mean(scores**2)))
