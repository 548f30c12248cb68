"""Scenes that diagnose a model from its curves and its leaves, and then retrain it."""

import math
from itertools import groupby

import numpy as np

from ...analysis.fit_diagnosis import FitDiagnosis, diagnose_fit
from ...analysis.param_diagnosis import ParamDiagnosis, diagnose_params
from ...analysis.scoring import MEAN_LOSS, resolve_metric
from ...analysis.tuning import TuningPlan, TuningResult, plan_tuning, run_trials
from ...engine.errors import InputError
from ...engine.record import TrainingRecord
from ...formatting.notation import symbols
from ...formatting.numbers import format_count, format_number
from ...rendering.conclusion import format_conclusion
from ...rendering.html import render_html_table
from ...scenes import Link, Panels, SceneContext, UnsupportedDataError
from ...scenes.progress import report_progress
from . import plots, text

MAX_UNCONFIRMED_SECONDS = 2  # Longer trials wait for a button, so that a prefetch does not start them.
# The metrics that are defined for any target of the task, besides the model's own.
METRICS_BY_TASK = {
    "regression": ("rmse", "mae"),
    "binary": ("error", "auc", "aucpr"),
    "multiclass": ("merror", "auc", "aucpr"),
}
TRIALS_INTRO = (
    "Each row is a model retrained with one hyperparameter changed. A change helps only if its point is to "
    "the right of its gray band, which shows the noise from the choice of validation rows."
)


def _select_metric(context: SceneContext, run: TrainingRecord) -> str:
    names = (resolve_metric(run, None), MEAN_LOSS, *METRICS_BY_TASK[run.loss.task])
    return context.add_choice("metric", "Metric", {name: name for name in names})


def _get_param_diagnosis(context: SceneContext) -> ParamDiagnosis:
    return context.get_cached(diagnose_params, context.lesson.run, report_progress)


def draw_curves(context: SceneContext) -> Panels:
    run = context.lesson.run
    try:
        diagnosis: FitDiagnosis = context.get_cached(
            diagnose_fit, run, _select_metric(context, run), report_progress
        )
    except InputError as error:
        raise UnsupportedDataError(str(error), _list_recovery_links(context)) from None
    axes = plots.plot_curves(diagnosis, context.compute_figure_size())
    return Panels(
        [context.render_figure(axes, f"The {diagnosis.metric} after each round")],
        text.describe_fit(diagnosis),
        "An underfitting model has not yet learned the pattern in the data. An overfitting model has also "
        "learned the noise, so it does better on the training set than on the validation set.",
        note=f"A difference counts only if it exceeds the noise of {format_count(len(run.held_out.y), 'validation row')}."
        if run.held_out
        else "",
    )


def _list_recovery_links(context: SceneContext) -> list[Link]:
    has_metric = bool(context.get_raw_value("metric"))
    return [context.link_to_values("Use the model's own metric", metric=None)] if has_metric else []


def draw_stop_reasons(context: SceneContext) -> Panels:
    diagnosis = _get_param_diagnosis(context)
    axes = plots.plot_stop_reasons(diagnosis, context.compute_figure_size(0.85))
    return Panels(
        [context.render_figure(axes, "The number of leaves that stopped for each reason")],
        text.describe_stop_reasons(diagnosis),
        "Every leaf is a node that was not split. The bars count the leaves of all trees by the reason. "
        "A hyperparameter that stops many leaves is worth tuning.",
        note=text.format_stop_note(diagnosis),
    )


def draw_shrinkage(context: SceneContext) -> Panels:
    diagnosis = _get_param_diagnosis(context)
    typical_H, current_value = max(float(np.median(diagnosis.leaf_H)), 1e-3), diagnosis.params.reg_lambda
    values = plots.list_slider_values(typical_H / 30, 10 * typical_H, current_value)
    reg_lambda = context.add_slider("lambda", "λ (reg_lambda)", values, current_value)
    axes = plots.plot_shrinkage(diagnosis, reg_lambda, context.compute_figure_size())
    return Panels(
        [context.render_figure(axes, "A histogram of how much λ shrinks each leaf weight")],
        text.describe_shrinkage(diagnosis, reg_lambda),
        "L2 regularization divides a leaf's G by H + λ instead of H, so it matters only in leaves whose H "
        "is not much larger than λ. Move the slider to try another λ on the same leaves.",
        note=f"The median leaf has H = {format_number(float(np.median(diagnosis.leaf_H)), 3)}.",
    )


def draw_removed_splits(context: SceneContext) -> Panels:
    diagnosis = _get_param_diagnosis(context)
    gammas = plots.list_gammas(diagnosis)
    index = context.add_slider(
        "level", "gamma", range(len(gammas)), len(gammas) // 2, lambda index: format_number(gammas[index])
    )
    axes = plots.plot_removed_splits(diagnosis, gammas, index, context.compute_figure_size())
    return Panels(
        [context.render_figure(axes, "The number of splits that each gamma would remove", x="level")],
        text.describe_removed_splits(diagnosis, gammas[index]),
        f"Pruning works from the bottom up: a split is removed if its {symbols.gain} is below gamma and no "
        "split remains beneath it. The values of gamma worth trying are those at which the curve rises.",
        note=text.format_pruning_note(diagnosis),
    )


def _draw_plan(context: SceneContext, plan: TuningPlan) -> Panels:
    rows = [
        (
            name,
            format_number(getattr(plan.params, name)),
            " and ".join(format_number(value) for _, value in changes),
        )
        for name, changes in groupby(plan.changes, key=lambda change: change[0])
    ]
    total_row_count = len(context.lesson.run.train.y)
    row_scope = f"{plan.row_count:,} of" if plan.row_count < total_row_count else "all"
    context.add_buttons(context.link_to_values("Start retraining", start=1))
    table = render_html_table(("Hyperparameter", "Now", "To try"), rows, text_columns=(0,))
    return Panels(
        [table],
        format_conclusion(
            f"Retraining may take {math.ceil(plan.seconds)} seconds.",
            f"It trains {len(plan.changes) + 1} copies of the model on {row_scope} {total_row_count:,} "
            "training rows. Leaving this scene cancels it.",
        ),
        "We retrain the model with one hyperparameter changed at a time, and compare each result with the "
        "present hyperparameters on the validation set.",
    )


def draw_trials(context: SceneContext) -> Panels:
    run, is_confirmed = context.lesson.run, bool(context.get_raw_value("start"))
    try:
        plan, metric = context.get_cached(plan_tuning, run), _select_metric(context, run)
        if plan.seconds > MAX_UNCONFIRMED_SECONDS and not (is_confirmed or context.is_static):
            return _draw_plan(context, plan)
        result = context.get_cached(_run_default_trials, run, metric)
    except InputError as error:
        raise UnsupportedDataError(str(error), _list_recovery_links(context)) from None
    width, height = context.compute_figure_size(0.6, 480)
    axes = plots.plot_trials(result, (width, max(height, 400)))
    return Panels(
        [
            context.render_figure(axes, "The improvement from each change, and its noise"),
            text.render_call(result),
        ],
        text.describe_trials(result),
        TRIALS_INTRO,
        note=text.format_trials_note(result),
    )


def _run_default_trials(run: TrainingRecord, metric: str) -> TuningResult:
    return run_trials(run, plan_tuning(run), metric, report_progress)
