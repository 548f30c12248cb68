"""Scenes that show overfitting, one regularizer, and that regularizer across its range of strengths."""

from typing import Any, NamedTuple

from markupsafe import Markup

from ...analysis import Lesson
from ...analysis.loss_comparison import LossSummary
from ...analysis.regularizers import REGULARIZERS, build_unregularized_settings, list_strengths
from ...engine.early_stopping import describe_criterion, get_stopping_metric
from ...engine.record import TrainingRecord
from ...formatting.latex import Formula
from ...formatting.numbers import format_count, format_number
from ...rendering.formulas import build_prune_formula, build_value_formula, build_weight_formula
from ...scenes import Panels, SceneContext, UnsupportedDataError
from ...scenes.player_links import get_round_end_address
from ...training.budget import compute_round_budget
from . import conclusions, plots
from .downsampling import build_player_links, format_sample_note, get_downsampled_dataset


class RegularizerSelection(NamedTuple):
    name: str
    use_sidebar: bool
    values: list[Any]  # The parameter's values, from the baseline to the strongest.
    selected_index: int


def _train_variant(context: SceneContext, use_sidebar: bool = False, **regularization: Any) -> Lesson:
    """Train from the sidebar's settings if `use_sidebar`, or else with every other regularizer off."""
    dataset, settings = get_downsampled_dataset(context), context.state.settings
    if not dataset.is_held_out.any():
        raise UnsupportedDataError(
            "Measuring overfitting requires a validation set, and this dataset has none."
        )
    overrides = {} if use_sidebar else build_unregularized_settings(dataset, settings)
    max_rounds = compute_round_budget(dataset, max_trees=150 if use_sidebar else 60, max_work=2_000_000)
    if (settings | overrides)["n_estimators"] > max_rounds:
        overrides["n_estimators"] = max_rounds
    return context.train_variant(dataset, **overrides | regularization)


def _format_strength(name: str, value: float | None) -> str:
    return "off" if value is None or (name, value) == ("max_depth", 0) else format_number(value)


def _select_regularizer(context: SceneContext) -> RegularizerSelection:
    """Add the controls that select a regularizer, its baseline settings and its strength."""
    has_multiple_features = len(context.dataset.features) > 1
    labels = {
        name: regularizer.label
        for name, regularizer in REGULARIZERS.items()
        if has_multiple_features or "colsample" not in name
    }
    name = context.add_choice("remedy", "Method", labels)
    # A static site has no sidebar settings to start from.
    offer_sidebar = not context.is_static or bool(context.get_raw_value("mine"))
    use_sidebar = offer_sidebar and context.add_toggle("mine", "Start from my hyperparameters")
    baseline_value, *stronger_values = list_strengths(name, _train_variant(context, use_sidebar).run)
    values = [
        baseline_value,
        *(
            value
            for value in stronger_values
            if _format_strength(name, value) != _format_strength(name, baseline_value)
        ),
    ]
    if len(values) == 1:
        raise UnsupportedDataError(
            f"With {name} at {_format_strength(name, values[0])}, there is no stronger value to try."
        )
    selected_index = context.add_slider(
        "strength",
        name,
        range(len(values)),
        (len(values) + 1) // 2,
        lambda index: _format_strength(name, values[index]),
    )
    context.reset_on_change("remedy", "strength")
    context.reset_on_change("mine", "strength")
    return RegularizerSelection(name, use_sidebar, values, selected_index)


def _format_early_stopping_note(run: TrainingRecord) -> str:
    if not run.params.early_stopping_rounds:
        return ""
    if get_stopping_metric(run.loss, run.params):
        return (
            f" The best round is chosen by the {describe_criterion(run.loss, run.params)}, not by the loss."
        )
    return " The best round is chosen on the validation set, so its loss is optimistic."


def _format_note(context: SceneContext, lesson: Lesson) -> str:
    typed_loss_note = (
        " With your custom loss, the predictions may not be on the same scale as y."
        if lesson.settings.get("loss")
        else ""
    )
    early_stopping_note = _format_early_stopping_note(lesson.run)
    weights_note = " The losses use the sample weights." if lesson.dataset.weights is not None else ""
    return early_stopping_note + typed_loss_note + weights_note + format_sample_note(context, lesson)


def draw_overfitting(context: SceneContext) -> Panels:
    lesson = _train_variant(context)
    run, round_count = lesson.run, context.select_round_count(lesson, lesson.run.n_rounds)
    return Panels(
        [
            plots.draw_model_fit(context, lesson, round_count),
            plots.draw_loss_by_round(context, run, run, round_count),
        ],
        conclusions.describe_rounds(run, round_count),
        f"Deep trees are fitted to a training set of {format_count(len(run.train.y), 'row')}. A "
        f"validation set of {lesson.dataset.is_held_out.sum():,} more, which no tree sees, measures "
        "how well the model predicts new data. Change the number of rounds and compare the two losses.",
        note=_format_note(context, lesson),
        links=build_player_links(context, lesson, get_round_end_address(lesson, round_count)),
    )


def _build_example_formula(name: str, run: TrainingRecord) -> tuple[str, list[Formula]]:
    """Return a note and the formula of a node of `run` in which the regularizer `name` appears."""
    for index, tree in enumerate(run.trees):
        if name == "gamma" and tree.pruned_paths:
            prune_formula = build_prune_formula(tree[tree.pruned_paths[0]], run.params)
            return f" The formula shows a split that was pruned from tree {index + 1}.", [prune_formula]
    if name not in ("reg_lambda", "reg_alpha", "learning_rate"):
        return "", []
    build_formula = build_value_formula if name == "learning_rate" else build_weight_formula
    min_cover_leaf = min(run.trees[0].leaves, key=lambda leaf: leaf.H)
    return " The formula shows the leaf of tree 1 with the smallest H.", [
        build_formula(min_cover_leaf, run.params)
    ]


def draw_regularizer(context: SceneContext) -> Panels:
    name, use_sidebar, values, selected_index = _select_regularizer(context)
    baseline, regularized = (
        _train_variant(context, use_sidebar),
        _train_variant(context, use_sidebar, **{name: values[selected_index]}),
    )
    round_count, (formula_note, formulas) = (
        regularized.run.effective_round_count,
        _build_example_formula(name, regularized.run),
    )
    sampling_link = context.link_to_page("See column subsampling", "speed", at="columns")
    return Panels(
        [
            plots.draw_model_fit(context, regularized, round_count),
            plots.draw_loss_by_round(context, baseline.run, regularized.run, round_count),
        ],
        conclusions.describe_regularizer(baseline.run, regularized.run),
        Markup("<b>Regularization</b> reduces overfitting by constraining the model. {}").format(
            REGULARIZERS[name].description
        ),
        formulas,
        "The thin lines show the losses without this "
        f"method.{formula_note}{_format_note(context, regularized)}",
        build_player_links(context, regularized, get_round_end_address(regularized, round_count))
        + ([sampling_link] if name == "subsample" else []),
    )


def draw_strength_range(context: SceneContext) -> Panels:
    name, use_sidebar, values, selected_index = _select_regularizer(context)
    lessons = [_train_variant(context, use_sidebar, **{name: value}) for value in values]
    scores = {
        _format_strength(name, value): LossSummary.from_run(lesson.run)
        for value, lesson in zip(values, lessons, strict=True)
    }
    selected_lesson, (value, score) = lessons[selected_index], list(scores.items())[selected_index]
    return Panels(
        [plots.draw_loss_by_strength(context, name, scores, selected_index)],
        conclusions.describe_strength_range(name, scores),
        Markup(
            "We train one model for each value of {}. With too little regularization, a model follows the "
            "noise: it has high <b>variance</b>. With too much, it cannot follow the true pattern: it has "
            "high <b>bias</b>."
        ).format(name),
        note=f"With {name} at {value}, the validation loss is "
        f"{format_number(score.held_out)}.{_format_note(context, selected_lesson)}",
        links=build_player_links(
            context, selected_lesson, get_round_end_address(selected_lesson, score.rounds)
        ),
    )
