"""The chapter's conclusions and notes, which a notebook shows too."""

import math

import numpy as np
from markupsafe import Markup

from ...analysis.fit_diagnosis import Finding, FitDiagnosis, get_last_quarter_start
from ...analysis.loss_comparison import DIVERGENCE_ADVICE
from ...analysis.param_diagnosis import ParamDiagnosis
from ...analysis.tuning import VALIDATION_ADVICE, TuningResult
from ...engine.node import Stop
from ...formatting.numbers import format_count, format_number
from ...rendering.conclusion import format_conclusion
from ...rendering.loss_format import format_distinct_losses

# The stop reasons that are named after a hyperparameter.
LIMIT_NAMES = ("max_depth", "min_child_weight", "gamma", "max_leaves")
STOP_LABELS: dict[str, str] = {
    Stop.NO_GAIN: "No split has a positive gain",
    Stop.NO_THRESHOLD: "One row, or rows that cannot be separated",
    Stop.BARRED: "A constraint excludes every split",
    Stop.NO_CURVATURE: "A child would have H = 0",
    Stop.NOT_SAVED: "Unknown",
}
MIN_NOTABLE_SHRINKAGE = 0.1


def format_percent(fraction: float) -> str:
    """Format `fraction` without rounding it to 0% or 100%."""
    if 0 < fraction < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= fraction < 1 else f"{fraction:.0%}"


def _format_change(old_score: float, new_score: float) -> str:
    return "from {} to {}".format(*format_distinct_losses([old_score, new_score]))


def describe_fit(diagnosis: FitDiagnosis) -> Markup:
    metric, train, held_out = diagnosis.metric, diagnosis.train, diagnosis.held_out
    last_round, best_round = diagnosis.round_count, diagnosis.best_round or 0
    training_change = (
        f"stays at {format_number(train[0])}"
        if train[0] == train[last_round]
        else f"goes {_format_change(train[0], train[last_round])}"
    )
    match diagnosis.finding:
        case Finding.NO_VALIDATION_SET:
            return format_conclusion(
                "Without a validation set, overfitting cannot be detected.",
                f"The training {metric} {training_change}. {VALIDATION_ADVICE}",
            )
        case Finding.DIVERGENCE:
            return format_conclusion("Training diverges.", DIVERGENCE_ADVICE)
        case Finding.NOTHING_LEARNED:
            return format_conclusion(
                "The model is underfitting.",
                f"It barely fits even the training set, where the {metric} {training_change}. Try more or "
                "deeper trees and less regularization. If none of these helps, the features may say little "
                "about the target.",
            )
        case Finding.STILL_IMPROVING:
            start = get_last_quarter_start(last_round)
            return format_conclusion(
                "The model is underfitting.",
                f"The validation {metric} is still improving: since round {start:,}, it has gone "
                f"{_format_change(held_out[start], held_out[last_round])}. Try more rounds, a higher learning "
                "rate or deeper trees.",
            )
        case Finding.PAST_BEST_ROUND:
            return format_conclusion(
                "The model is overfitting.",
                f"Since round {best_round:,}, the validation {metric} has worsened "
                f"{_format_change(held_out[best_round], held_out[last_round])}, while the training {metric} has "
                f"reached {format_number(train[last_round])}. Try early stopping or more regularization.",
            )
    scores = (
        f"The {metric} is {format_number(train[last_round])} on the training set and "
        f"{format_number(held_out[last_round])} on the validation set."
    )
    if diagnosis.finding is Finding.LARGE_GAP:
        return format_conclusion(
            "The model is overfitting.",
            f"{scores} Much of what it has learned does not carry over to new rows. Try shallower trees, more "
            "regularization or more data.",
        )
    return format_conclusion(
        "The curves show no clear underfitting or overfitting.",
        f"{scores} Only retraining can show whether other hyperparameters do better.",
    )


def describe_stop_reasons(diagnosis: ParamDiagnosis) -> Markup:
    counts, leaves = diagnosis.stop_counts, format_count(diagnosis.leaf_count, "leaf", "leaves")
    active_names = [name for name in counts if name in LIMIT_NAMES]
    if active_names:
        name = active_names[0]
        headline = f"The limit that matters most is {name}."
        if counts[name] < counts.get(Stop.NOT_SAVED, 0):
            headline = f"Of the known reasons, the limit that matters most is {name}."
        details = f"It stops {counts[name]:,} of the model's {leaves}."
    else:
        headline, details = "No limit is known to stop any leaf.", f"The model has {leaves}."
    if unknown_count := counts.get(Stop.NOT_SAVED):
        details += f" The reason is unknown for {format_count(unknown_count, 'leaf', 'leaves')}."
    elif "max_depth" not in counts and diagnosis.params.max_depth:
        details += " No leaf is stopped by max_depth, so raising it would not deepen these trees."
    elif inactive_names := [name for name in ("min_child_weight", "gamma") if name not in counts]:
        details += f" No leaf is stopped by {' or '.join(inactive_names)}."
    return format_conclusion(headline, details)


def format_stop_note(diagnosis: ParamDiagnosis) -> str:
    if not diagnosis.is_loaded:
        return "Even where min_child_weight stops no leaf, it can exclude the best split of a node."
    return (
        "XGBoost does not store these reasons. They come from each leaf's depth and H, and from searching "
        "other leaves again, as far as time and the table allow. For a model from a file, the limits "
        "themselves are guessed from the trees."
    )


def describe_shrinkage(diagnosis: ParamDiagnosis, reg_lambda: float) -> Markup:
    if not reg_lambda:
        return format_conclusion("With λ = 0, no leaf weight shrinks.", "")
    shrinkage = diagnosis.compute_shrinkage(reg_lambda)
    notable_fraction = float(np.mean(shrinkage > MIN_NOTABLE_SHRINKAGE))
    is_current = reg_lambda == diagnosis.params.reg_lambda
    extent = "most leaves" if notable_fraction > 0.5 else "some leaves" if notable_fraction > 0.05 else ""
    effect = f"matters in {extent}" if extent else "has little effect"
    return format_conclusion(
        f"{"The model's" if is_current else 'On the same leaves,'} λ = {format_number(reg_lambda)} {effect}.",
        f"The median leaf weight shrinks by {format_percent(float(np.median(shrinkage)))}, and "
        f"{format_percent(notable_fraction)} of the leaf weights shrink by more than {MIN_NOTABLE_SHRINKAGE:.0%}.",
    )


def describe_removed_splits(diagnosis: ParamDiagnosis, gamma: float) -> Markup:
    if not diagnosis.split_count:
        return format_conclusion("The model has no splits to remove.", "Every tree is a single leaf.")
    return format_conclusion(
        f"Pruning with gamma = {format_number(gamma)} would remove {diagnosis.count_removed_splits(gamma):,} "
        f"of {format_count(diagnosis.split_count, 'split')}.",
        f"The model was trained with gamma = {format_number(diagnosis.params.gamma)}."
        if not diagnosis.is_loaded
        else "",
    )


def format_pruning_note(diagnosis: ParamDiagnosis) -> str:
    hist_note = (
        " The histogram method also drops a weak split above a strong one, so it removes at least as many."
        if diagnosis.params.tree_method == "hist"
        else ""
    )
    return f"The count is for the present trees; retraining would also change the later ones.{hist_note}"


def describe_trials(result: TuningResult) -> Markup:
    if trial := result.recommendation:
        return format_conclusion(
            f"Change {trial.name} from {format_number(getattr(result.params, trial.name))} to "
            f"{format_number(trial.value)}.",
            f"The validation {result.metric} goes {_format_change(result.baseline_score, trial.score)}, and "
            f"chance could explain an improvement of only {format_number(trial.noise, 2)}.",
        )
    return format_conclusion(
        "No change is clearly better.",
        f"On {format_count(result.validation_row_count, 'validation row')}, no change improves the "
        f"{result.metric} of {format_number(result.baseline_score)} by more than chance could.",
    )


def format_trials_note(result: TuningResult) -> str:
    sentences = [f"The noise is adjusted for {format_count(len(result.trials), 'comparison')}."]
    if result.is_loaded:
        sentences.append("Your model is unchanged: these models are retrained copies.")
    if result.row_count < result.total_row_count:
        sentences.append(
            f"For speed, they use {result.row_count:,} of {result.total_row_count:,} training rows, which "
            "favors simpler models, so confirm a change on all rows."
        )
    if not math.isclose(result.model_score, result.baseline_score, rel_tol=1e-4):
        model_score, copy_score = format_distinct_losses([result.model_score, result.baseline_score])
        sentences.append(
            f"The model itself scores {model_score}, and its copy under the rules of XGBoost "
            f"{result.params.release} scores {copy_score}."
        )
    return " ".join(sentences)


def render_call(result: TuningResult) -> Markup:
    if result.code is None:
        return Markup("<p>XGBoost lacks this loss, so there is no call to copy.</p>")
    return Markup(
        '<p>The {} model, in XGBoost {}:</p><pre tabindex="0" style="user-select: all">{}</pre>'
    ).format("recommended" if result.recommendation else "present", result.params.release, result.code)
