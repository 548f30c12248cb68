"""Controls for selecting a row, node or mistake, and formula formatters that the derivation's scenes share."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from ...analysis import Lesson
from ...analysis.timeline import format_node_address
from ...engine.losses import Loss, Poisson, Softmax
from ...engine.node import Node
from ...engine.params import Params
from ...formatting.latex import to_latex_operand
from ...formatting.names import format_node_name, shorten_text
from ...formatting.numbers import DEFAULT_DIGITS, find_required_digits, format_count, format_exact
from ...rendering import palette
from ...rendering.tree import GrowthState, build_tree_diagram
from ...scenes import Link, SceneContext
from ...scenes.context import HEIGHT_SCALE
from ...scenes.player_links import link_to_player
from .layout import Line, StepContent

HALF = r"\tfrac{1}{2}"
MISTAKE_COLOR, GAMMA_COLOR = palette.RIGHT, palette.LEFT
FIGURE_HEIGHT = 240  # In pixels at 1366×650. The formulas take the rest of the height.
LAMBDA_VALUES = (0, 0.1, 0.2, 0.5, 1, 2, 3, 5, 10, 20, 50, 100)
MAX_MENU_NODES = 255
PLOT_WIDTH_FRACTION = 0.7  # The tree diagram takes the rest of the width.
MIN_TREE_SCALE = 0.93  # Below this scale, a tree's labels are smaller than 12 px.
LEAF_NAMING_NOTE = "Each leaf is named by its path: L for left (yes) and R for right (no)."


def create_axes(context: SceneContext, width_fraction: float = 1) -> Axes:
    return context.create_axes(width_fraction, FIGURE_HEIGHT / (1 if context.is_narrow else HEIGHT_SCALE))


def select_row(context: SceneContext, lesson: Lesson) -> int:
    """Add a row control. It defaults to the row with the largest |g| in the first tree, whatever the round."""
    run, step = lesson.run, context.read_step(lesson)
    rows = np.arange(len(run.train.y))
    if step and step.has_node:
        rows = run.rows(step.tree, step.path, rows)
    return context.select_row(
        lesson, int(rows[np.abs(run.gradients(0)[0][rows]).argmax()]) if len(rows) else 0
    )


def select_node(
    context: SceneContext, lesson: Lesson, tree: int, nodes: Sequence[Node], default_node: Node
) -> Node:
    step, nodes_by_path = context.read_step(lesson), {node.path: node for node in nodes}
    requested_nodes = [nodes_by_path[step.path]] if step and step.path in nodes_by_path else []
    labels = {
        node.path: f"{node.path or 'root'}: {'leaf, ' if node.is_leaf else ''}{format_count(node.n_rows, 'row')}"
        for node in (default_node, *nodes[:MAX_MENU_NODES], *requested_nodes)
    }
    return nodes_by_path[context.select_node(lesson, tree, "Node", labels)]


def render_labeled_tree(
    context: SceneContext, lesson: Lesson, tree: int, highlighted_path: str | None = None
) -> str:
    """Render tree index `tree` with its split conditions, and with each leaf labeled by its path."""
    trained_tree = lesson.run.trees[tree]
    diagram = build_tree_diagram(
        lesson,
        tree,
        GrowthState.from_finished_tree(trained_tree, highlighted_path),
        max_leaves=4,
        simplified=True,
        max_height=FIGURE_HEIGHT / MIN_TREE_SCALE,
    )
    visible_paths = set(re.findall(r"^\tn([LR]*) \[", diagram.source, re.M))
    for path in sorted(visible_paths):
        if (
            trained_tree[path].is_leaf or path + "L" not in visible_paths
        ):  # Narrow nodes leave more space for the plot.
            diagram.node("n" + path, fixedsize="false", width="0.6", height="0.5", margin="0.05")
    for leaf in trained_tree.leaves:
        if leaf.path in visible_paths:
            name = shorten_text(leaf.path or "root", 8)
            diagram.node("n" + leaf.path, label=rf"{name}\n{format_count(leaf.n_rows, 'row')}")
    figure = context.render_figure(diagram, f"Tree {tree + 1}, with each leaf named by its path")
    return figure.replace(
        'style="', f'style="flex-grow: {context.compute_figure_size(1 - PLOT_WIDTH_FRACTION)[0]}; ', 1
    )


def select_mistake(context: SceneContext, **titles: str) -> str:
    return context.add_choice("slip", "Common mistake", {"none": "none", **titles})


def apply_mistake(
    content: StepContent, incorrect_formula: str, correct_formula: str, explanation: str
) -> StepContent:
    """Return `content` with its formulas and conclusion replaced by those that explain a mistake."""
    lines = [
        content.lines[0],
        Line("comparison", "✗ Wrong", incorrect_formula),
        Line("comparison", "✓ Correct", correct_formula),
    ]
    return replace(content, conclusion=explanation, lines=lines, note="")


def create_player_link(
    context: SceneContext, lesson: Lesson, tree: int, path: str | None = None, row: int | None = None
) -> Link:
    """Return a link to the same tree and node, or the same round and row, in the player."""
    if path is not None:
        return link_to_player(
            context, f"Watch {format_node_name(path)} in the player", lesson, format_node_address(tree, path)
        )
    label = f"Watch round {lesson.get_round_index(tree) + 1} in the player"
    return link_to_player(context, label, lesson, f"{tree}.gradients", row)


def describe_hessian(loss: Loss) -> str:
    """Return a note if XGBoost's h differs from the second derivative of `loss`, or else an empty string."""
    if loss.uses_bounded_h:
        return "For this loss, XGBoost's h is a substitute for the second derivative, and can differ from it."
    if isinstance(loss, Softmax):
        return "For this loss, XGBoost's h is twice the second derivative."
    if isinstance(loss, Poisson) and loss.step_limit:
        return (
            f"For this loss, XGBoost's h is the second derivative times exp({format_exact(loss.step_limit)})."
        )
    return ""


def format_l1_term(params: Params, latex: str) -> str:
    """Return `latex` if `params.reg_alpha` is nonzero, or else an empty string."""
    return latex if params.reg_alpha else ""


def format_operands(formula: Callable[..., Any], *inputs: ArrayLike) -> list[str]:
    """Return `inputs` in LaTeX, with enough digits to reproduce the result of `formula` on a calculator."""
    values = np.array(inputs, float)
    result = snap_to_zero(formula(*values), 1e-3 * values)
    # No number of digits reproduces a result of exactly 0.
    digits = int(find_required_digits(formula, list(values), result)) if result else DEFAULT_DIGITS
    return [to_latex_operand(value, digits) for value in values]


def snap_to_zero(value: ArrayLike, scale: ArrayLike) -> float:
    """Return `value`, or 0 if it is only rounding error relative to the magnitude of `scale`."""
    result = float(np.asarray(value))
    return 0.0 if np.isfinite(result) and abs(result) <= 1e-6 * np.abs(scale).max() else result


def format_sum(values: Sequence[float] | NDArray, power: str = "") -> str:
    """Return the sum of `values` in LaTeX, with an ellipsis if there are more than five."""
    terms = [to_latex_operand(value, 5) + power for value in values[:5]]
    return " + ".join(terms if len(values) <= 5 else [*terms[:4], r"\cdots"])


def compute_slider_values(start: float, end: float, max_interval_count: int = 40) -> NDArray:
    """Return evenly spaced round numbers that cover the range from `start` to `end`."""
    return np.asarray(
        MaxNLocator(max_interval_count, steps=[1, 2, 5, 10]).tick_values(min(start, end), max(start, end))
    )


def compute_log_steps(max_value: float) -> list[float]:
    """Return the series 1, 2, 5, 10… over the three decades that end near `max_value`."""
    power = int(np.floor(np.log10(max_value))) if max_value > 0 else 0
    return [digit * 10.0**exponent for exponent in range(power - 2, power + 1) for digit in (1, 2, 5)]
