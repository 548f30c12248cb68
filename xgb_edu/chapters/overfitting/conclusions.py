"""Conclusions that describe the training and validation losses."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup

from ...analysis.loss_comparison import (
    DIVERGENCE_ADVICE,
    LossSummary,
    compute_divergence_threshold,
    compute_loss_change,
)
from ...engine.record import TrainingRecord
from ...formatting.numbers import format_number
from ...rendering.conclusion import format_conclusion
from ...rendering.loss_format import format_distinct_losses


def describe_rounds(run: TrainingRecord, round_count: int) -> Markup:
    held_out, training, best_index = (
        run.held_out_loss,
        run.train_loss,
        int(run.held_out_loss[: round_count + 1].argmin()),
    )
    if not max(held_out[round_count], training[round_count]) <= compute_divergence_threshold(run):
        return format_conclusion("Training diverges.", DIVERGENCE_ADVICE)
    if held_out[round_count] == held_out[best_index]:
        losses = (
            f"The training loss is {format_number(training[round_count])}, and the validation loss is "
            f"{format_number(held_out[round_count])}."
        )
        return format_conclusion(
            "No earlier round has a lower validation loss." if round_count else "The model has no trees yet.",
            losses,
        )
    training_change, held_out_change = (
        " to ".join(format_distinct_losses(loss[[best_index, round_count]].tolist()))
        for loss in (training, held_out)
    )
    headline = (
        "This is overfitting."
        if training[round_count] < training[best_index]
        else "The later trees do not help."
    )
    training_verb = "fallen" if training[round_count] < training[best_index] else "gone"
    return format_conclusion(
        headline,
        f"Since round {best_index}, the training loss has {training_verb} from {training_change}, but the "
        f"validation loss has risen from {held_out_change}.",
    )


def describe_regularizer(baseline_run: TrainingRecord, regularized_run: TrainingRecord) -> Markup:
    old_summary, new_summary = LossSummary.from_run(baseline_run), LossSummary.from_run(regularized_run)
    losses = f"The validation loss goes from {' to '.join(format_distinct_losses([old_summary.held_out, new_summary.held_out]))}"
    if new_summary.diverges:
        return format_conclusion("Training diverges.", f"{losses}. {DIVERGENCE_ADVICE}")
    if old_summary.diverges:
        return format_conclusion("Regularization keeps training from diverging.", f"{losses}.")
    if old_summary.held_out == new_summary.held_out:
        return format_conclusion(
            "This method is not applied yet."
            if baseline_run.params == regularized_run.params
            else "This method has no effect here.",
            f"The validation loss is {format_number(old_summary.held_out)}.",
        )
    mean, error = compute_loss_change(baseline_run, regularized_run)
    significant_text, insignificant_text = (
        ("Regularization helps.", "improvement") if mean < 0 else ("Regularization hurts.", "deterioration")
    )
    error_text = (
        f" Chance alone could change it by about {format_number(2 * error, 2)}." if np.isfinite(error) else ""
    )
    headline = (
        significant_text if abs(mean) > 2 * error else f"The {insignificant_text} could be due to chance."
    )
    return format_conclusion(headline, f"{losses}, a change of {format_number(mean, 3)}.{error_text}")


def describe_strength_range(label: str, scores: Mapping[str, LossSummary]) -> Markup:
    converged_losses = {value: score.held_out for value, score in scores.items() if not score.diverges}
    if not converged_losses:
        return format_conclusion("Training diverges at every value.", DIVERGENCE_ADVICE)
    values, losses = list(converged_losses), list(converged_losses.values())
    best_index = int(np.argmin(losses))
    weakest_loss, min_loss, strongest_loss = format_distinct_losses(
        [losses[0], losses[best_index], losses[-1]]
    )
    headline = f"The lowest validation loss is {min_loss}, at {label} = {values[best_index]}."
    details = f"The weakest regularization gives {weakest_loss}, and the strongest gives {strongest_loss}."
    if min(losses) == max(losses):
        headline, details = (
            f"Changing {label} makes no difference here.",
            f"The validation loss is {min_loss}.",
        )
    elif best_index == 0:
        details = f"Stronger regularization does not help: the value {values[-1]} gives {strongest_loss}."
    elif losses[best_index] == losses[-1]:
        details = f"The value {values[0]} gives {weakest_loss}, and even {values[-1]} is not too strong."
    if diverged_values := [value for value in scores if value not in converged_losses]:
        details += f" Training diverges at {', '.join(diverged_values)}."
    return format_conclusion(headline, details)
