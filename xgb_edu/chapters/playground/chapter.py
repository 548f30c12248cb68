"""The playground scene: the canvas, its controls and a description of the model's fit."""

import numpy as np

from ...analysis import train_lesson
from ...engine.record import TrainingRecord
from ...formatting.notation import symbols
from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, palette
from ...rendering.model import to_class_probabilities
from ...scenes import Chapter, Panels, Scene, SceneContext
from .plots import CLASS_LABELS, build_sketch_attribute, draw_model, draw_points
from .points import (
    AXIS_LENGTH,
    MAX_POINT_COUNT,
    Points,
    build_dataset,
    decode_points,
    explain_untrainable_points,
    find_drawn_dataset,
)
from .shapes import CLASSIFICATION_SHAPES, REGRESSION_SHAPES, generate_shape

HEIGHT = 510
PENALTIES = (0, 0.1, 0.2, 0.5, 1, 2, 3, 5, 10, 20, 30, 50, 100)
LEARNING_RATES = (0.01, 0.02, 0.05, *(tenths / 10 for tenths in range(1, 11)))


def draw_playground(context: SceneContext) -> Panels:
    is_classification = (
        context.add_choice(
            "kind", "Task", {"curve": "regression", "classes": "classification"}, kind="buttons"
        )
        == "classes"
    )
    points = _select_points(context, is_classification)
    point_labels = (
        {str(class_index): label for class_index, label in enumerate(CLASS_LABELS)}
        if is_classification
        else {"0": "a point"}
    )
    tools = {tool: f"add {tool_label}" for tool, tool_label in point_labels.items()} | {"erase": "erase"}
    tool = context.add_choice("tool", "Tool", tools, kind="buttons")
    rounds = context.add_slider("rounds", "Rounds", range(61), 30, animated=True)
    settings = {
        "n_estimators": max(rounds, 1),
        "max_depth": context.add_slider("depth", "Maximum depth", range(1, 7), 2),
        "learning_rate": context.add_slider("eta", "Learning rate η", LEARNING_RATES, 0.3),
        "reg_lambda": context.add_slider("lambda", "L2 regularization λ", PENALTIES, 1),
        "gamma": context.add_slider("gamma", "Pruning (gamma)", PENALTIES, 0),
    }
    figure, axes = canvas.create_plot(*context.compute_figure_size(height=HEIGHT), left=34)
    links = []
    if not (conclusion := explain_untrainable_points(points, is_classification)):
        # Bypass the context's cache: each drag position would add an entry and evict other clients' lessons.
        lesson = train_lesson(build_dataset(points, is_classification), settings)
        draw_model(axes, points, lesson.run, rounds)
        conclusion = _describe_fit(lesson.run, rounds)
        links = [context.link_to_page("Step through this model", "train", lesson)]
    draw_points(axes, points, is_classification)
    if not len(points):
        hint = "Nothing to erase" if tool == "erase" else "Press to add a point"
        canvas.draw_annotation(axes, AXIS_LENGTH / 2, AXIS_LENGTH / 2, hint, palette.MUTED)
    description = f"A canvas with {format_count(len(points), 'point')}. {conclusion}"
    return Panels(
        [
            canvas.to_svg(
                figure, description, build_sketch_attribute(axes, points, context.resolve_key("points"), tool)
            )
        ],
        conclusion,
        intro="Each point is one row of the training set. Drag, add or erase a point, and XGBoost retrains the "
        "model."
        + (
            " A stronger color means a higher predicted probability for that class."
            if is_classification
            else ""
        ),
        note=f"The canvas has {len(points)} of at most {MAX_POINT_COUNT} points. They are saved in this "
        "page's URL.",
        links=links,
    )


def _select_points(context: SceneContext, is_classification: bool) -> Points:
    """Return the points in the URL, or else those of the selected preset shape."""
    shapes = CLASSIFICATION_SHAPES if is_classification else REGRESSION_SHAPES
    url_points = context.state.parse_key(context.declare_key("points"), decode_points)
    context.reset_on_change("shape", "points")
    context.reset_on_change("kind", "shape", "tool")
    if url_points is None:
        return generate_shape(context.add_choice("shape", "Start from", shapes))
    context.add_control("choice", "shape", "Start from", "own", options={"own": "your own points"} | shapes)
    return url_points


def _describe_fit(run: TrainingRecord, rounds: int) -> str:
    y, margin = run.train.y, run.margins[rounds]
    if len(y) == 1:
        return (
            "The base score is the mean of y, so the model fits a single point without any trees. Add "
            "another point."
        )
    round_text = f"After {format_count(rounds, 'round')}" if rounds else "With no trees"
    if run.n_features == 1:
        conclusion = (
            f"{round_text}, the model's mean absolute error on these points is "
            f"{format_number(np.abs(y - margin[:, 0]).mean(), 2)}."
        )
    else:
        probabilities = to_class_probabilities(run.loss.link(margin))
        is_tie = (probabilities == probabilities.max(axis=1, keepdims=True)).sum(axis=1) > 1
        correct_count = ((probabilities.argmax(axis=1) == y) & ~is_tie).sum()
        conclusion = (
            f"{round_text}, the model predicts the correct class for {correct_count} of {len(y)} points"
        )
        conclusion += f", and the most probable classes are tied for {is_tie.sum()}." if is_tie.any() else "."
    if rounds and not any(tree.splits for tree in run.trees):
        has_pruned_splits = any(tree.pruned_paths for tree in run.trees)
        conclusion += (
            f" No split has a {symbols.gain} of at least gamma."
            if has_pruned_splits
            else " No single split has a positive gain."
        )
    return conclusion


PLAYGROUND = Chapter(
    "playground",
    "Playground",
    "How does XGBoost fit points that you draw?",
    (Scene("draw", "Draw", "How does XGBoost fit the points that you draw?", draw_playground),),
    style="chapters/playground/playground.css",
    find_dataset=find_drawn_dataset,
)
