"""The panels about the model as a whole, which change only once a round."""

from ...analysis import Lesson
from ...analysis.timeline import Step, StepKind
from ...formatting.numbers import format_count
from ...rendering import canvas, model, selection
from ...rendering.names import format_class_name
from ...rendering.split import FigureSize
from ...rendering.sum_of_trees import plot_tree_sum
from ...scenes import SceneContext
from .cursor import add_slots
from .panels import Layout, StepContent, render_row_plot

COLUMN_WIDTH = 300  # of the right column, in pixels


def add_model_panels(
    context: SceneContext, lesson: Lesson, step: Step, layout: Layout, content: StepContent, hide_split: bool
) -> None:
    round_count, panels = lesson.count_completed_rounds(step), content.panels
    is_curve = model.find_single_feature(lesson) is not None
    output, column_size = (
        lesson.get_output_index(step.tree),
        (COLUMN_WIDTH, (200 if round_count else 330) - layout.reserved_height),
    )
    if "code" in panels:
        if "middle" not in panels:
            panels["middle"], _ = context.get_cached(
                _render_model, lesson, round_count, layout.compute_figure_size(alone=False)
            )
        return
    if layout.level == 1 and "side" not in panels:
        panels["sum"] = context.get_cached(
            _render_tree_sum, lesson, round_count, output, (358, 80) if layout.is_narrow else (1140, 96)
        )
    elif step.kind is StepKind.UPDATE:
        sum_svg = context.get_cached(_render_tree_sum, lesson, round_count, output, (340, 100))
        panels["formula"] = f"<div>{panels['formula']}</div>{sum_svg}"
    if "middle" not in panels:
        panels["middle"], _ = context.get_cached(
            _render_model, lesson, round_count, layout.compute_figure_size(alone=layout.level < 3 or is_curve)
        )
        if layout.level < 3:
            return
        if is_curve:
            if round_count and len(lesson.run.train.y) > 8:
                panels["side"] = _get_loss_panel(context, lesson, round_count, (400, 150))
            return
        panels["model"] = render_row_plot(
            lesson, step, selection.choose_axis_feature(lesson, step), column_size
        )
    elif layout.level < 3 or "board" in panels:
        return
    else:
        panels["model"], region = context.get_cached(_render_model, lesson, round_count, column_size)
        if region and step.has_node:
            _add_region(lesson, step, region, content, hide_split)
    if round_count:  # until then the curve would be one dot
        panels["loss"] = _get_loss_panel(context, lesson, round_count, (COLUMN_WIDTH, 124))


def _add_region(
    lesson: Lesson, step: Step, region: model.PlotRegion, content: StepContent, hide_split: bool
) -> None:
    """Overlay the node's region, and the current split of it, on the model's plot."""
    bounds, split_path = region.compute_bounds(lesson, step.tree, step.path), ""
    if content.cursor and content.cursor["feature"] in region.features:
        split_paths = region.build_split_paths(
            bounds, content.cursor["feature"], list(map(float, content.cursor["thresholds"]))
        )
        slots = add_slots(content.cursor, [{"cut": path} for path in split_paths])
        content.cursor["panels"]["region"] = region.render_overlay(bounds, slots["cut"])
        split_path = "" if hide_split else split_paths[content.cursor["start"]]
    content.panels["region"] = region.render_overlay(bounds, split_path)


def _render_model(lesson: Lesson, round_count: int, size: FigureSize) -> tuple[str, model.PlotRegion | None]:
    plot = model.plot_model(lesson, round_count, *size)
    description = f"The model after {format_count(round_count, 'round')}, plotted with the {lesson.row_noun}s"
    return canvas.to_svg(plot.figure, description), model.PlotRegion.from_axes(lesson, plot.axes)


def _get_loss_panel(context: SceneContext, lesson: Lesson, round_count: int, size: FigureSize) -> str:
    greedy_lesson = context.train_variant() if lesson.run.forced and not context.is_standalone else None
    return context.get_cached(_render_loss, lesson, round_count, size, greedy_lesson)


def _render_loss(lesson: Lesson, round_count: int, size: FigureSize, greedy_lesson: Lesson | None) -> str:
    figure = model.plot_loss(lesson, round_count, *size, greedy_lesson)
    return canvas.to_svg(figure, f"The mean loss of each round, up to {round_count}")


def _render_tree_sum(lesson: Lesson, round_count: int, output: int, size: FigureSize) -> str:
    class_suffix = f", for {format_class_name(lesson, output)}" if lesson.run.n_outputs > 1 else ""
    figure = plot_tree_sum(lesson, round_count, output, *size)
    return canvas.to_svg(
        figure, f"The base score and {format_count(round_count, 'tree')} add up to the model{class_suffix}"
    )
