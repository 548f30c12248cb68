"""A waterfall plot of one row's contributions, with a table of the splits on the selected column."""

import numpy as np
from markupsafe import Markup

from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, palette
from ...rendering.html import render_html_table, render_template
from ...rendering.names import format_feature_name
from ...scenes import Panels, SceneContext
from ...scenes.scene import Link
from .paths import format_decision, trace_decision_path
from .row_explanation import RowExplanation, explain_selected_row, format_signed, select_column

MAX_BAR_COUNT, MAX_TREE_COUNT, MAX_LISTED_COLUMN_COUNT = 9, 5, 200


def _format_share(explanation: RowExplanation, contribution: float) -> str:
    return f"{abs(contribution) / (abs(explanation.contributions).sum() or 1):.0%}"


def _format_bar_label(explanation: RowExplanation, column: int, max_length: int) -> str:
    """Format "name = value" in about `max_length` characters; the name gets what the value does not use."""
    value = explanation.columns[column].format_value(explanation.get_value(column), max_length // 2 - 2)
    return f"{explanation.format_name(column, max(10, max_length - 3 - len(value)))} = {value}"


def _draw_bars(context: SceneContext, explanation: RowExplanation, selected_column: int) -> str:
    contributing_columns = [
        column
        for column in explanation.ranking
        if explanation.contributions[column] or column == selected_column
    ]
    visible_columns = [
        column
        for rank, column in enumerate(contributing_columns)
        if rank < MAX_BAR_COUNT or column == selected_column
    ]
    other_columns = [column for column in contributing_columns if column not in visible_columns]
    steps = list(explanation.contributions[visible_columns])
    names = [
        _format_bar_label(explanation, column, 24 if context.is_narrow else 32) for column in visible_columns
    ]
    if other_columns:
        steps.append(explanation.contributions[other_columns].sum())
        names.append(format_count(len(other_columns), "other"))
    running_totals, y_coordinates = (
        explanation.expected_value + np.cumsum([0, *steps]),
        np.arange(len(steps) + 1),
    )
    axes = context.create_axes(0.6, 500, left=min(242, 12 + 7.2 * max(14, *map(len, names))))
    (low, high), label_fraction = (
        canvas.compute_limits(running_totals, 0.04),
        (60 if context.is_narrow else 105) / axes.bbox.width,
    )
    axes.set(xlim=(low, low + (high - low) / (1 - label_fraction)), ylim=(len(steps) + 1.6, -0.6))
    for y, step in enumerate(steps, 1):
        is_selected = visible_columns[y - 1 : y] == [selected_column]
        color = palette.ACCENT if is_selected else palette.MUTED
        canvas.draw_segments(
            axes, (running_totals[y - 1], y), (running_totals[y], y), color, 18, gid=f"move-{y}"
        )
        label = format_signed(step) + (
            f" ({_format_share(explanation, step)})"
            if y <= len(visible_columns) and not context.is_narrow
            else ""
        )
        axes.text(max(running_totals[y - 1 : y + 1]), y, f"\xa0{label}", va="center", **canvas.TEXT_STYLE)
    canvas.draw_segments(
        axes,
        (running_totals, y_coordinates),
        (running_totals, y_coordinates + 1),
        palette.FOREGROUND,
        1,
        gid="move-joins",
    )
    canvas.draw_points(
        axes, running_totals[[0, -1]], [0, len(running_totals)], palette.FOREGROUND, 11, gid="move-ends"
    )
    axes.set_yticks(
        range(len(running_totals) + 1),
        [
            f"expected {format_number(explanation.expected_value, 5)}",
            *names,
            f"ŷ = {format_number(explanation.margin, 5)}",
        ],
    )
    canvas.set_labels(axes, x=explanation.scale_label)
    edges = canvas.to_pixels(axes, 0, y_coordinates + 0.5)[:, 1]
    bars = [
        (
            top,
            context.link_to_values("", feature=column).navigation,
            explanation.format_name_and_value(column, 60),
        )
        for top, column in zip(edges, visible_columns, strict=False)
    ]
    figure = context.render_figure(axes, "One row's contributions, from the expected value to the prediction")
    return render_template(
        "chapters/predict/bars.html",
        figure=Markup(figure.removesuffix("</svg>")),
        bars=bars,
        height=round(edges[1] - edges[0], 1),
    )


def _link_to_splits(context: SceneContext, explanation: RowExplanation, column: int, tree: int) -> list[Link]:
    """Link to the splits of `tree` on `column`: those on the row's path, or else the topmost one."""
    tree_structure = explanation.lesson.run.trees[tree]
    path_splits, all_splits = (
        [node for node in nodes if explanation.groups.group_indices[node.split.feature] == column]
        for nodes in (trace_decision_path(tree_structure, explanation.row)[:-1], tree_structure.splits)
    )
    return [
        explanation.link_to_node(
            context,
            format_decision(explanation.lesson, tree, node, explanation.row)
            + ("" if path_splits else " (not on this row's path)"),
            tree,
            node.path,
        )
        for node in path_splits or all_splits[:1]
    ]


def _render_split_table(
    context: SceneContext, explanation: RowExplanation, column: int, max_tree_count: int
) -> str:
    contributions = explanation.groups.sum_by_group(explanation.tree_contributions)[:, column]
    order = [
        round_index
        for round_index in np.argsort(-abs(contributions), kind="stable").tolist()
        if contributions[round_index]
    ]
    rows: list[tuple] = []
    line_count = 0
    for round_index in order[:max_tree_count]:
        links = _link_to_splits(context, explanation, column, explanation.tree_indices[round_index])
        line_count += len(links)
        if rows and line_count > max_tree_count + 2:
            break
        rows.append(
            (
                explanation.tree_indices[round_index] + 1,
                render_template("chapters/predict/splits.html", links=links),
                format_signed(contributions[round_index]),
            )
        )
    if other_rounds := order[len(rows) :]:
        rows.append(
            (
                "",
                format_count(len(other_rounds), "other tree"),
                format_signed(contributions[other_rounds].sum()),
            )
        )
    total = (
        "",
        "total" if rows else "no split on this feature contributes",
        format_signed(contributions.sum()),
    )
    header, caption = ("tree", "splits", "contribution"), f"Splits on {explanation.format_name(column)}"
    return render_html_table(header, [*rows, total], caption, text_columns=[1], highlighted_rows=[len(rows)])


def _render_contribution_table(explanation: RowExplanation) -> str:
    rows, feature_contributions = [], explanation.tree_contributions.sum(axis=0)
    for column in explanation.ranking[:MAX_LISTED_COLUMN_COUNT]:
        rows.append(
            (
                explanation.format_name_and_value(column, 40),
                "",
                format_signed(explanation.contributions[column]),
                _format_share(explanation, explanation.contributions[column]),
            )
        )
        if len(feature_indices := explanation.columns[column].feature_indices) > 1:
            rows += [
                (
                    "",
                    format_feature_name(explanation.lesson, feature, 50),
                    format_signed(float(feature_contributions[feature])),
                    "",
                )
                for feature in feature_indices
                if feature_contributions[feature]
            ]
    caption = (
        f"The {MAX_LISTED_COLUMN_COUNT} largest contributions"
        if len(explanation.columns) > MAX_LISTED_COLUMN_COUNT
        else ""
    )
    return render_html_table(
        ("feature", "one-hot column", "contribution", "percentage"), rows, caption, text_columns=[0, 1]
    )


def draw_waterfall(context: SceneContext) -> Panels:
    explanation = explain_selected_row(context)
    column, top_column = select_column(context, explanation), explanation.ranking[0]
    context.controls.append(explanation.create_value_control(column, "Value"))
    summary = (
        f"The largest contribution comes from {explanation.format_name_and_value(top_column)}."
        if explanation.contributions[top_column]
        else "No feature contributes."
    )
    return Panels(
        [
            _draw_bars(context, explanation, column),
            _render_split_table(context, explanation, column, MAX_TREE_COUNT),
        ],
        f"The expected value is {format_number(explanation.expected_value, 5)}, and this row has ŷ = "
        f"{format_number(explanation.margin, 5)}. {summary} {explanation.outcome_text}",
        Markup(
            "The <b>expected value</b> is the model's average output, before any feature of the row is "
            "known. Each feature then adds its <b>contribution</b>. Click a bar to see the splits on that "
            "feature."
        ),
        note=explanation.note
        + ("" if context.is_narrow else " Percentages are relative to the combined length of all bars."),
        sections={
            **explanation.edit_sections,
            "Every contribution": lambda: _render_contribution_table(explanation),
            "More of the splits": lambda: _render_split_table(context, explanation, column, 40),
        },
    )
