"""Shapley values computed by enumeration on one small tree."""

from itertools import permutations

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from ...analysis import Lesson
from ...data import builtin
from ...formatting.latex import to_latex, to_latex_operand
from ...formatting.numbers import format_number
from ...rendering import canvas, marks, palette
from ...rendering.html import render_html_table
from ...rendering.names import format_split_parts
from ...scenes import Panels, SceneContext
from .paths import compute_expected_value, compute_node_weights, format_decision, trace_decision_path
from .row_explanation import format_signed


def _select_example(context: SceneContext) -> tuple[Lesson, NDArray, dict[int, str]]:
    """Return a one-tree lesson, a row from the selected leaf, and the tree's feature names by index."""
    lesson = context.train_independent(
        builtin.load("penguins_mass"), n_estimators=1, max_depth=2, learning_rate=1
    )
    tree, X = lesson.run.trees[0], lesson.run.train.X
    rows = {
        path: next(row for row in X[row_indices] if not np.isnan(row).any())
        for path, row_indices in tree.route_rows(X).items()
    }
    names = {
        path: ", ".join(format_decision(lesson, 0, node, row) for node in trace_decision_path(tree, row)[:-1])
        for path, row in rows.items()
    }
    path = context.add_choice("penguin", "Penguin", names, max(tree.leaves, key=lambda leaf: leaf.value).path)
    feature_names = {
        node.split.feature: lesson.dataset.features[node.split.feature].column for node in tree.splits
    }
    return lesson, rows[path], feature_names


def _compute_node_coordinates(path: str) -> tuple[float, int]:
    x_offset = sum((0.5 if side == "R" else -0.5) / 2**depth for depth, side in enumerate(path, 1))
    return 0.5 + x_offset, len(path)


def _draw_weighted_tree(context: SceneContext, lesson: Lesson, node_weights: dict[str, float]) -> str:
    axes = marks.create_blank_axes(*context.compute_figure_size())
    axes.set(xlim=(0, 1), ylim=(2.45, -0.3))
    style = canvas.build_text_style(ha="center", va="center", fontsize=13 if context.is_narrow else 18)
    for node in lesson.run.trees[0].reachable_nodes:
        (x, y), weight = _compute_node_coordinates(node.path), node_weights[node.path]
        node_label = (
            format_signed(node.value)
            if node.is_leaf
            else " ".join(format_split_parts(lesson, 0, node.path, node.split)) + "?"
        )
        axes.text(x, y, node_label, weight="bold", **style)
        axes.text(x, y + 0.17, f"H = {format_number(node.H)}", **style)
        if node.path:
            parent_x, color = (
                _compute_node_coordinates(node.path[:-1])[0],
                palette.ACCENT if weight else palette.MUTED,
            )
            start_x, is_left = parent_x + (x - parent_x) * 0.15, node.path[-1] == "L"
            canvas.draw_line(
                axes, [start_x, x], [y - 0.68, y - 0.16], color, 1 + 16 * weight, gid=f"move-{node.path}"
            )
            label = ("yes" if is_left else "no") + (f" {weight:.0%}" if weight else "")
            x_offset, align = (-0.015, "right") if is_left else (0.015, "left")
            axes.text(
                (start_x + x) / 2 + x_offset,
                y - 0.52,
                label,
                **canvas.build_text_style(**style | {"ha": align}),
            )
    return context.render_figure(axes, "A small tree, with the fraction of the row that takes each branch")


def draw_unknown_features(context: SceneContext) -> Panels:
    lesson, row, feature_names = _select_example(context)
    known_features = [
        feature
        for feature, name in feature_names.items()
        if context.add_toggle(f"knows-{feature}", f"{name.capitalize()} is known")
    ]
    tree = lesson.run.trees[0]
    node_weights, value = (
        compute_node_weights(tree, row, known_features),
        round(compute_expected_value(tree, row, known_features), 1),
    )
    terms = [
        rf"{to_latex(node_weights[leaf.path], 6)} \cdot {to_latex_operand(leaf.value, 6)}"
        for leaf in tree.leaves
        if node_weights[leaf.path]
    ]
    return Panels(
        [_draw_weighted_tree(context, lesson, node_weights)],
        f"With {' and '.join(feature_names[feature] for feature in known_features) or 'no feature'} known, "
        f"the tree's expected value is {format_number(value, 5)}.",
        "This small tree predicts how far a penguin's mass is from the base score. At a split on an unknown "
        "feature, we follow both branches and average them, weighted by each child's cover H. Mark the "
        "features as known, one at a time.",
        [f"{' + '.join(terms)} = {to_latex(value, 5)}"],
        "Each percentage is the probability of reaching that branch from the root. The formula multiplies "
        "each leaf value by its probability. An unknown feature differs from a missing value, which "
        "follows only one branch.",
    )


def draw_permutations(context: SceneContext) -> Panels:
    (lesson, row, feature_names), axes = _select_example(context), context.create_axes(0.6, left=120)
    tree, feature_orders = lesson.run.trees[0], list(permutations(feature_names))
    expected_values = np.array(
        [
            [compute_expected_value(tree, row, order[:step]) for step in range(len(feature_names) + 1)]
            for order in feature_orders
        ]
    )
    contributions = np.array(
        [
            [np.diff(values)[order.index(feature)] for feature in feature_names]
            for values, order in zip(expected_values, feature_orders, strict=True)
        ]
    )
    axes.set(xlim=canvas.compute_limits(expected_values, 0.1), ylim=(len(feature_orders) - 0.4, -0.6))
    colors = {feature: palette.get_class_color(index) for index, feature in enumerate(feature_names)}
    for y, (order, values) in enumerate(zip(feature_orders, expected_values, strict=True)):
        for step, feature in enumerate(order):
            bar_y = y + 0.36 * (step - (len(order) - 1) / 2)
            canvas.draw_segments(
                axes,
                (values[step], bar_y),
                (values[step + 1], bar_y),
                colors[feature],
                20,
                gid=f"move-{y}-{step}",
            )
            label = f"{feature_names[feature]} {format_signed(values[step + 1] - values[step])}"
            canvas.draw_annotation(axes, values[step : step + 2].mean(), bar_y, label, colors[feature], 16)
    canvas.draw_segments(
        axes,
        (expected_values[0, [0, -1]], -0.6),
        (expected_values[0, [0, -1]], len(feature_orders)),
        palette.MUTED,
        1,
    )
    names = [f"{feature_names[order[0]]} first" for order in feature_orders]
    axes.set_yticks(range(len(feature_orders)), names)
    canvas.set_labels(axes, x="expected value of the tree")
    shapley_values = contributions.mean(axis=0)
    rows = [
        (name, *map(format_signed, values))
        for name, values in zip([*names, "mean"], [*contributions, shapley_values], strict=True)
    ]
    return Panels(
        [
            context.render_figure(
                axes, "Each order of revealing the features, and the change due to each feature"
            ),
            render_html_table(
                ("order", *feature_names.values()),
                rows,
                text_columns=[0],
                highlighted_rows=[len(feature_orders)],
            ),
        ],
        Markup("Averaging over all orders gives each feature's <b>Shapley value</b>: {}.").format(
            " and ".join(
                f"{format_signed(mean)} for {name}"
                for mean, name in zip(shapley_values, feature_names.values(), strict=True)
            )
        ),
        "Reveal the features one at a time, and record how much each one changes the tree's expected value. "
        "Every order ends at the same leaf value, but the change due to each feature can depend on the "
        "order.",
        [
            rf"\underbrace{{{to_latex(expected_values[0, 0])}}}_{{\text{{no feature known}}}} + "
            f"{' + '.join(to_latex_operand(value, 5) for value in shapley_values)}"
            rf" = \underbrace{{{to_latex(expected_values[0, -1], 5)}}}_{{\text{{leaf value}}}}"
        ],
    )
