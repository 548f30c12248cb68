"""Sums over rounds: leaf values sum to the margin, and per-tree Shapley values to the contributions."""

import numpy as np
from markupsafe import Markup

from ...formatting.latex import to_latex, to_latex_operand
from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, palette
from ...scenes import Panels, SceneContext
from .paths import format_decision, trace_decision_path
from .row_explanation import explain_selected_row, format_signed, select_column

MAX_LINE_COUNT, MAX_DECISION_COUNT = 6, 4


def _format_sum(parts: list[float], total: float) -> str:
    terms = [to_latex(parts[0], 5), *(to_latex_operand(part, 5) for part in parts[1:])]
    if len(parts) > 5:
        terms[3:] = [
            rf"\underbrace{{{to_latex_operand(sum(parts[3:]), 5)}}}_{{\text{{{len(parts) - 3} more}}}}"
        ]
    return f"{' + '.join(terms)} = {to_latex(total, 5)}"


def draw_leaf_sum(context: SceneContext) -> Panels:
    explanation, axes = explain_selected_row(context), context.create_axes(left=60)
    round_number = context.add_slider(
        "round", "Round", range(1, len(explanation.tree_indices) + 1), 1, str, animated=True
    )
    decision_paths = [
        trace_decision_path(explanation.lesson.run.trees[tree], explanation.row)
        for tree in explanation.tree_indices
    ]
    parts = [
        float(explanation.explainer.base_margin[explanation.output]),
        *(decision_path[-1].value for decision_path in decision_paths),
    ]
    totals, rounds, tree = np.cumsum(parts), np.arange(len(parts)), explanation.tree_indices[round_number - 1]
    axes.set(xlim=canvas.compute_limits(rounds, 0.04), ylim=canvas.compute_limits(totals, 0.15))
    width = float(np.clip(0.6 * axes.bbox.width / len(parts), 1.5, 26))
    canvas.draw_segments(axes, (rounds[:-1], totals[:-1]), (rounds[1:], totals[:-1]), palette.FOREGROUND, 1)
    canvas.draw_segments(axes, (rounds[1:], totals[:-1]), (rounds[1:], totals[1:]), palette.MUTED, width)
    canvas.draw_segments(
        axes,
        (round_number, totals[round_number - 1]),
        (round_number, totals[round_number]),
        palette.ACCENT,
        max(width, 4),
    )
    canvas.draw_points(axes, 0, totals[0], palette.FOREGROUND, 11)
    canvas.draw_annotation(
        axes,
        round_number,
        max(totals[round_number - 1 : round_number + 1]),
        format_signed(parts[round_number]),
        palette.ACCENT,
    )
    canvas.use_integer_ticks(axes)
    canvas.set_labels(axes, "Base score plus leaf values", x="boosting round")
    *splits, leaf = decision_paths[round_number - 1]
    decisions = [
        format_decision(explanation.lesson, tree, node, explanation.row)
        for node in splits[:MAX_DECISION_COUNT]
    ]
    if len(splits) > MAX_DECISION_COUNT:
        decisions.append(
            f"{len(splits) - MAX_DECISION_COUNT} more conditions hold"
            if len(splits) > MAX_DECISION_COUNT + 1
            else "1 more condition holds"
        )
    link = explanation.link_to_node(context, "See this leaf in the player", tree, leaf.path)
    return Panels(
        [context.render_figure(axes, "One row's margin, leaf by leaf", x="round")],
        f"Round {round_number} adds {format_number(parts[round_number])}. "
        + (
            f"The row's path through that tree is: {', '.join(decisions)}."
            if decisions
            else "Its tree is a single leaf."
        ),
        "The model adds one leaf value from each tree to the base score. The path to a leaf can test several "
        "features, so we need a rule for dividing the leaf value among them. The next scenes build that "
        "rule.",
        [r"\hat y = " + _format_sum(parts, explanation.margin)],
        explanation.note,
        [link] if link.navigation else [],
    )


def draw_contribution_sum(context: SceneContext) -> Panels:
    explanation, axes = explain_selected_row(context), context.create_axes(left=60)
    column, round_contributions = (
        select_column(context, explanation),
        explanation.groups.sum_by_group(explanation.tree_contributions),
    )
    totals = np.vstack([np.zeros(round_contributions.shape[1]), round_contributions.cumsum(axis=0)])
    visible_columns, n_rounds = (
        list(dict.fromkeys([column, *explanation.ranking]))[:MAX_LINE_COUNT],
        len(round_contributions),
    )
    axes.set(
        xlim=(0, n_rounds / (1 - 115 / axes.bbox.width)),
        ylim=canvas.compute_limits(totals[:, visible_columns]),
    )
    axes.set_xticks([tick for tick in axes.get_xticks() if tick <= n_rounds and tick % 1 == 0])
    canvas.draw_line(axes, [0, n_rounds], [0, 0], palette.MUTED, 0.8)
    label_y, label_spacing = np.inf, np.ptp(axes.get_ylim()) * 16 / axes.bbox.height
    for line_column in sorted(visible_columns, key=lambda line_column: -totals[-1, line_column]):
        color, final_total = (
            palette.ACCENT if line_column == column else palette.MUTED,
            totals[-1, line_column],
        )
        canvas.draw_line(
            axes, range(n_rounds + 1), totals[:, line_column], color, 4 if line_column == column else 1.5
        )
        label_y = min(final_total, label_y - label_spacing)  # Keep the labels from overlapping.
        axes.text(
            n_rounds,
            label_y,
            f"\xa0{explanation.format_name(line_column, 15)}",
            va="center",
            **canvas.build_text_style(color=color),
        )
    canvas.set_labels(axes, "Cumulative contribution", x="boosting round")
    return Panels(
        [context.render_figure(axes, "The largest contributions, summed tree by tree")],
        f"This row has {explanation.format_name_and_value(column)}. Summed over "
        f"{format_count(n_rounds, 'tree')}, the feature's SHAP value is "
        f"{format_signed(explanation.contributions[column])}.",
        Markup(
            "A feature's contribution is the sum of its Shapley values over all trees, known as its <b>SHAP "
            "value</b> (Shapley additive explanations). The <b>TreeSHAP</b> algorithm computes these values "
            "exactly, without listing every order of the features."
        ),
        [
            r"\text{contribution} = "
            + _format_sum(round_contributions[:, column].tolist(), explanation.contributions[column])
        ],
        "The expected value plus all contributions equals the margin, before any sigmoid or softmax. "
        "Contributions explain the model; they do not show cause and effect.",
    )
