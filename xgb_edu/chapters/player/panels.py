"""A step's panels by level: 1 is the plot alone, 2 adds the step's numbers, 3 shows everything and 4 the code."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from markupsafe import Markup

from ...analysis import Lesson
from ...analysis.timeline import Step, StepKind
from ...analysis.what_if import regrow_node
from ...formatting.names import format_node_name
from ...formatting.notation import symbols
from ...rendering import canvas, formulas, rows, selection
from ...rendering.html import render_template
from ...rendering.names import format_class_name, format_feature_name, get_residual_name
from ...rendering.split import FigureSize, plot_sweep
from ...rendering.tree import GrowthState, build_tree_diagram, render_diagram
from . import blackboard, code, side
from .cursor import (
    CursorData,
    add_slots,
    build_cursor,
    build_question_cursor,
    render_formulas,
    render_paragraph,
)
from .kinds import get_kind_module
from .what_if_text import describe_override

CODE_LEVEL = 4
MAX_TREE_HEIGHT = 325  # in points: the tree panel's height at 1366×650 with a 12 px font


class Layout(NamedTuple):
    level: int
    is_narrow: bool
    reserved_height: int = 0  # for the what-if toolbar

    def compute_figure_size(self, alone: bool) -> FigureSize:
        """Return the size of the main plot, which is wider if no panel is to its right."""
        if self.is_narrow:
            return 358, 330
        width, height = (730, 370) if self.level == 1 else (720 if alone else 420, 330)
        return width, height - self.reserved_height


@dataclass
class StepContent:
    panels: dict[str, str] = field(default_factory=dict)
    cursor: CursorData | None = None


def render_step_panels(
    lesson: Lesson, step: Step, layout: Layout, feature: int | None = None, growth: GrowthState | None = None
) -> StepContent:
    """Render a step's panels. If `feature` is given, show its sweep at the step's node."""
    kind, axis_feature = get_kind_module(step), selection.choose_axis_feature(lesson, step)
    if feature is None and step.kind in (StepKind.SPLIT, StepKind.PRUNE):
        feature = axis_feature
    content = StepContent()
    if feature is not None:
        content = _render_sweep(lesson, step, layout, feature, hide_answer=False)
    elif step.kind not in (StepKind.BASE, StepKind.UPDATE):  # those show the model
        content.panels["middle"] = _render_rows(lesson, step, layout, axis_feature)
    content.panels["sentence"] = render_paragraph(
        (kind.describe_simply if layout.level == 1 else kind.describe_step)(lesson, step)
    )
    if layout.level < CODE_LEVEL:
        content.panels["tree"] = _render_tree_panel(lesson, step, layout, growth)
    elif "code" not in content.panels or step.kind is StepKind.PRUNE:
        if content.cursor:
            content.cursor["panels"].pop("code")
        content.panels["code"] = code.render_step_code(lesson, step)
    if 1 < layout.level < CODE_LEVEL:
        lines, caption = kind.build_formulas(lesson, step)
        content.panels["formula"] = render_formulas(
            lines[: kind.BRIEF_FORMULA_COUNT] if layout.level == 2 else lines, caption
        )
    if layout.level > 1 or (step.kind is StepKind.SPLIT and feature != axis_feature):
        content.panels["side"] = side.render_side_panel(lesson, step, feature)
    return content


def _render_rows(lesson: Lesson, step: Step, layout: Layout, axis_feature: int) -> str:
    size = layout.compute_figure_size(alone=layout.level < 3)
    if layout.level == 1:
        figure = rows.plot_residuals(
            lesson, step.tree, step.path if step.has_node else None, axis_feature, size
        )
        return canvas.to_svg(figure, f"Each row's {get_residual_name(lesson)}")
    return render_row_plot(lesson, step, axis_feature, size)


def render_row_plot(lesson: Lesson, step: Step, axis_feature: int, size: FigureSize) -> str:
    """Render the plot of the rows for a step that has no sweep."""
    if step.kind is StepKind.BASE:
        figure, description = (
            rows.plot_base_score(lesson, size),
            "The target, and the loss of each constant prediction",
        )
    elif step.kind is StepKind.GRADIENTS:
        figure, description = (
            rows.plot_gradients(lesson, step.tree, axis_feature, size),
            "Each row's gradient g and Hessian h",
        )
    elif step.kind is StepKind.UPDATE:
        figure, description = (
            rows.plot_update(lesson, step.tree, axis_feature, size),
            "Each row's gradient g before and after the update",
        )
    else:
        figure = rows.plot_leaf(lesson, step.tree, step.path, axis_feature, size)
        description = "The leaf's rows, and its objective as a function of the leaf weight"
    return canvas.to_svg(figure, description)


def _render_sweep(lesson: Lesson, step: Step, layout: Layout, feature: int, hide_answer: bool) -> StepContent:
    has_blackboard = (
        1 < layout.level < CODE_LEVEL
        and lesson.run.node(step.tree, step.path).n_rows <= blackboard.MAX_ROW_COUNT
    )
    size = layout.compute_figure_size(alone=layout.level < 3 and not has_blackboard)
    plot = plot_sweep(lesson, step.tree, step.path, feature, hide_answer, size, simplified=layout.level == 1)
    subject = "The rows" if hide_answer else f"The rows, and the {symbols.gain} of each threshold,"
    description = f"{subject} along {format_feature_name(lesson, feature)}"
    content = StepContent({"middle": canvas.to_svg(plot.figure, description)})
    if not len(plot.sweep):
        return content
    if hide_answer:
        content.cursor = build_question_cursor(lesson, step, feature, plot)
    else:
        content.cursor = build_cursor(lesson, step, feature, plot, layout.level)
        if layout.level == CODE_LEVEL:
            content.panels["code"] = code.render_sweep_code(lesson, step, plot.sweep, content.cursor)
    if has_blackboard:
        blackboards = blackboard.render_blackboards(lesson, step, feature, plot.sweep)
        content.panels["board"] = blackboards[plot.start_index]
        content.cursor["panels"] |= add_slots(content.cursor, [{"board": board} for board in blackboards])
    return content


def render_override_panels(
    lesson: Lesson, step: Step, layout: Layout, feature: int | None, reg_lambda: float, gamma: float
) -> StepContent:
    """Render a split step with `reg_lambda` and `gamma` overridden at its node only."""
    local_lesson = replace(lesson, run=regrow_node(lesson.run, step.tree, step.path, reg_lambda, gamma))
    node = local_lesson.run.node(step.tree, step.path)
    growth = GrowthState.from_step(lesson.run.trees[step.tree], step)
    growth.decided_paths.update(step.path + child_side for child_side in "LR")
    if feature is None and node.stop is not None:
        feature = selection.list_searched_features(local_lesson, step)[0]
    content = render_step_panels(
        local_lesson,
        step._replace(kind=StepKind.LEAF if node.stop else StepKind.SPLIT),
        layout,
        feature,
        growth,
    )
    content.panels["sentence"] = render_paragraph(describe_override(local_lesson, lesson, step))
    return content


def render_question_panels(lesson: Lesson, step: Step, layout: Layout, feature: int | None) -> StepContent:
    """Render a step without its answer, for students to guess."""
    if step.kind is StepKind.GRADIENTS:  # its x axis would reveal the root's feature
        content = render_step_panels(lesson, step, layout)
        content.panels["middle"] = _render_rows(lesson, step, layout, 0)
        return content
    features = sorted(selection.list_splittable_features(lesson, step))
    visible_feature = features[0] if feature is None else feature
    growth = GrowthState.from_step(lesson.run.trees[step.tree], step)
    growth.decided_paths.remove(step.path)
    content = _render_sweep(lesson, step, layout, visible_feature, hide_answer=True)
    keyboard_hint = "" if layout.is_narrow else " or press ↑ and ↓"
    content.panels |= {
        "sentence": render_paragraph(
            f"How would you split {format_node_name(step.path)}? Choose a feature, and drag the vertical line{keyboard_hint}. "
            "Look for a threshold that separates the high points from the low points."
        ),
        "tree": _render_tree_panel(lesson, step, layout, growth),
        "side": side.render_feature_list(
            lesson,
            "Choose a feature",
            features,
            visible_feature,
            lambda index: side.FeatureEntry(format_feature_name(lesson, index), "?", 0),
        ),
    }
    if layout.level > 1:
        placeholder_numbers = formulas.SplitNumbers(*"0" * len(formulas.SplitNumbers._fields))
        gain = formulas.build_split_formulas(placeholder_numbers, lesson.run.params)[0]
        content.panels["formula"] = render_formulas([gain._replace(numbers="?")])
    return content


def _render_tree_panel(lesson: Lesson, step: Step, layout: Layout, growth: GrowthState | None) -> str:
    title, svg = f"Tree {step.tree + 1:,} of {len(lesson.run.trees):,}", ""
    if lesson.run.n_outputs > 1:
        title += f", for {format_class_name(lesson, lesson.get_output_index(step.tree), 14)}"
    if step.kind is not StepKind.BASE:
        growth = growth or GrowthState.from_step(lesson.run.trees[step.tree], step)
        max_leaf_count, max_height = 6 if layout.is_narrow else 8, MAX_TREE_HEIGHT - layout.reserved_height
        diagram = build_tree_diagram(lesson, step.tree, growth, max_leaf_count, layout.level == 1, max_height)
        svg = render_diagram(diagram, title)
    size_label = "H: cover" if lesson.is_approximate(step.tree) else "n: rows"
    return render_template(
        "chapters/player/tree.html",
        title=title,
        svg=Markup(svg),
        dataset=lesson.dataset,
        level=layout.level,
        size_label=size_label,
    )
