"""Scenes on importances computed from the splits of the user's model."""

from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from ...analysis import Lesson
from ...analysis.feature_groups import FeatureGroups
from ...analysis.timeline import format_node_address
from ...formatting.latex import to_latex
from ...formatting.names import format_node_name
from ...formatting.notation import symbols
from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, palette
from ...rendering.html import render_html_table
from ...scenes import Panels, SceneContext, UnsupportedDataError
from .rankings import (
    MAX_BAR_COUNT,
    BarStyle,
    apply_early_stopping,
    compute_shares,
    format_percent,
    format_top_feature,
    rank_descending,
    render_importance_bars,
    select_feature_groups,
)

IMPORTANCE_TYPES = ("weight", "total_gain", "gain", "total_cover", "cover")
MAX_TABLE_ROWS = 12


class SplitContribution(NamedTuple):
    """The amount that one split adds to its feature's importance."""

    amount: float
    tree: int
    path: str


def _get_total_labels() -> dict[str, str]:
    """Return the label of each importance type that is a sum over splits, in the active notation."""
    return {"weight": "number of splits", "total_gain": f"total {symbols.gain}", "total_cover": "total cover"}


def _load_model(context: SceneContext) -> tuple[Lesson, FeatureGroups, str]:
    if context.dataset.X.shape[1] == 1:
        raise UnsupportedDataError("This dataset has one feature, so there is nothing to rank.")
    lesson, note = apply_early_stopping(context, context.lesson)
    if not any(tree.splits for tree in lesson.run.trees):
        raise UnsupportedDataError(
            "No tree has a split, so no feature has any importance. Lower gamma or min_child_weight."
        )
    return lesson, select_feature_groups(context, lesson), note


def _select_feature(context: SceneContext, lesson: Lesson, groups: FeatureGroups) -> tuple[int, list[int]]:
    """Add a feature menu. Return the selected group's index, and the indices of all groups with a split."""
    counts = groups.compute_importance(lesson.run.trees, "weight")
    used_groups = [
        group
        for group in rank_descending(groups.compute_importance(lesson.run.trees, "total_gain"))
        if counts[group]
    ]
    return context.add_choice(
        "feature", "Feature", {group: groups.format_name(group) for group in used_groups}
    ), used_groups


def draw_split_totals(context: SceneContext) -> Panels:
    lesson, groups, note = _load_model(context)
    kind, (feature, used_groups) = (
        context.add_choice("kind", "Importance type", _get_total_labels()),
        _select_feature(context, lesson, groups),
    )
    run, as_shares = lesson.run, context.add_toggle("shares", "Show as percentages", True)
    splits_by_group: dict[int, list[SplitContribution]] = {group: [] for group in used_groups}
    for index, tree in enumerate(run.trees):
        for node in tree.splits:
            amount = {"weight": 1, "total_gain": node.split.gain, "total_cover": node.H}[kind]
            splits_by_group[groups.group_indices[node.split.feature]].append(
                SplitContribution(amount, index, node.path)
            )
    divisions = {
        group: compute_shares(np.array([split.amount for split in group_splits])).cumsum()[:-1]
        for group, group_splits in splits_by_group.items()
        if len(group_splits) <= 100
    }
    values, selected_splits = (
        groups.compute_importance(run.trees, kind),
        sorted(splits_by_group[feature], key=lambda split: -split.amount),
    )
    _, index, path = max(selected_splits, key=lambda split: run.node(split.tree, split.path).split.gain)

    def render_table() -> str:
        rows = [
            (f"tree {tree_index + 1}, {format_node_name(node_path)}", format_number(amount))
            for amount, tree_index, node_path in selected_splits[:MAX_TABLE_ROWS]
        ]
        remaining_amounts = [amount for amount, *_ in selected_splits[MAX_TABLE_ROWS:]]
        rows += (
            [(f"{len(remaining_amounts):,} more", format_number(sum(remaining_amounts)))]
            if remaining_amounts
            else []
        )
        return render_html_table(
            ("split", kind),
            [*rows, ("sum", format_number(values[feature]))],
            text_columns=[0],
            highlighted_rows=[len(rows)],
        )

    lengths, format_value = (compute_shares(values), format_percent) if as_shares else (values, format_number)
    total_label = _get_total_labels()[kind]
    title = total_label.capitalize() + (", normalized" if as_shares else "")
    return Panels(
        [
            render_importance_bars(
                context, groups, title, lengths, feature, BarStyle(format_value, divisions=divisions)
            )
        ],
        f"By {total_label}, {format_top_feature(groups, values)} ranks first. XGBoost calls this importance "
        f"type “{kind}”.",
        Markup(
            "<b>Feature importance</b> measures how much a model uses each feature. Each segment of a bar is "
            "one split on that feature. We can count the splits, sum their gains, "
            "or sum their covers. A split's cover is the Hessian sum H of its node."
        ),
        note=note
        + (
            " A one-hot feature is a 0/1 feature for one category."
            if any(column.category is not None for column in lesson.dataset.features)
            else ""
        )
        + (
            " Bars with over 100 splits are not divided into segments."
            if len(divisions) < len(used_groups)
            else ""
        ),
        links=[
            context.link_to_page(
                "See this feature's best split in the player",
                "train",
                lesson,
                step=format_node_address(index, path),
            )
        ],
        sections={"The splits behind the bar": render_table},
    )


def draw_importance_types(context: SceneContext) -> Panels:
    lesson, groups, note = _load_model(context)
    (feature, used_groups), axes = _select_feature(context, lesson, groups), context.create_axes(left=140)
    values = {kind: groups.compute_importance(lesson.run.trees, kind) for kind in IMPORTANCE_TYPES}
    # Keep the dataset's column order, so that ties break as they do in the text and in the bar charts.
    visible_groups = sorted(list(dict.fromkeys([feature, *used_groups]))[:MAX_BAR_COUNT])
    ranks = np.array([np.argsort(rank_descending(scores[visible_groups])) for scores in values.values()]).T
    selected_ranks = ranks[visible_groups.index(feature)]
    axes.set(xlim=(-0.15, 4.4), ylim=(len(visible_groups) - 0.5, -0.9))
    axes.set_xticks([])
    for x, kind in enumerate(IMPORTANCE_TYPES):  # Tick labels cannot span two lines.
        name = kind.replace("_", "\n") if context.is_narrow else kind
        axes.text(
            x,
            -0.025,
            name,
            transform=axes.get_xaxis_transform(),
            **canvas.build_text_style(ha="center", va="top", fontsize=13, linespacing=1.2),
        )
    axes.set_yticks(ranks[:, 0], [groups.format_name(group, 20) for group in visible_groups])
    for group_ranks in ranks:
        canvas.draw_line(axes, range(5), group_ranks, palette.MUTED, 1.5, marker="o")
    canvas.draw_line(
        axes, range(5), selected_ranks, palette.ACCENT, 4, marker="o", markersize=11, gid="move-feature"
    )
    types_by_top_feature: dict[str, list[str]] = {}
    for x, (kind, scores) in enumerate(values.items()):
        canvas.draw_annotation(
            axes, x, selected_ranks[x], f"#{1 + (scores > scores[feature]).sum()}", palette.ACCENT
        )
        types_by_top_feature.setdefault(format_top_feature(groups, scores), []).append(kind)
    canvas.set_labels(axes, "Rank (most important at the top)")
    count_note = (
        f"The figure shows {len(visible_groups)} of {format_count(len(groups.names), 'feature')}. "
        if len(visible_groups) < len(groups.names)
        else ""
    )
    average_formulas = (
        rf"\text{{{kind}}} = \frac{{\text{{total {kind}}}}}{{\text{{weight}}}} = "
        rf"\frac{{{to_latex(values['total_' + kind][feature], 6)}}}{{{values['weight'][feature]:,.0f}}} = "
        rf"{to_latex(values[kind][feature])}"
        for kind in ("gain", "cover")
    )
    return Panels(
        [context.render_figure(axes, "Each feature's rank under the five importance types")],
        " ".join(
            f"By “{'” and “'.join(kinds)}”, {name} ranks first."
            for name, kinds in types_by_top_feature.items()
        ),
        "XGBoost has five importance types. The type “weight” counts a feature's splits. The types "
        "“total_gain” and “total_cover” are sums over those splits, and “gain” and “cover” are averages. "
        "Each line follows one feature's rank.",
        [r" \qquad ".join(average_formulas)],
        f"{count_note}In XGBoost, get_score returns “weight” by default, and feature_importances_ is “gain” "
        f"normalized to sum to 1. Neither groups one-hot features. {note}",
    )


def draw_tree_averaging(context: SceneContext) -> Panels:
    lesson, groups, note = _load_model(context)
    run, kind = lesson.run, context.add_choice("kind", "Importance type", _get_total_labels(), "total_gain")
    tree_count = context.add_slider(
        "counted", "Trees counted", range(1, len(run.trees) + 1), min(12, len(run.trees)), animated=True
    )
    amounts = np.array([groups.compute_importance([tree], kind) for tree in run.trees[:tree_count]])
    if not amounts.any():
        return Panels([], "These trees add nothing to any feature's importance. Count more trees.")
    per_tree_shares, pooled_shares, tree_weights = (
        compute_shares(amounts),
        compute_shares(amounts.sum(axis=0)),
        compute_shares(amounts.sum(axis=1)),
    )
    averaged_shares, order = (
        compute_shares(per_tree_shares.sum(axis=0)),
        rank_descending(pooled_shares)[:MAX_BAR_COUNT],
    )

    def render_table() -> str:
        rows = [
            (
                tree_index + 1,
                format_percent(tree_weights[tree_index]),
                *map(format_percent, per_tree_shares[tree_index, order]),
            )
            for tree_index in range(tree_count)[-MAX_TABLE_ROWS:]
        ]
        return render_html_table(
            ("tree", "percentage of the pooled total", *(groups.format_name(group, 20) for group in order)),
            rows,
        )

    return Panels(
        [
            render_importance_bars(
                context, groups, title, values, order[0], BarStyle(format_percent, width_fraction=0.5)
            )
            for title, values in (
                ("Averaged over trees", averaged_shares),
                ("Pooled over splits", pooled_shares),
            )
        ],
        f"Averaging ranks {format_top_feature(groups, averaged_shares)} first, and pooling ranks "
        f"{format_top_feature(groups, pooled_shares)} first. Tree {tree_weights.argmax() + 1} accounts for "
        f"{format_percent(tree_weights.max())} of the pooled total, and "
        f"{format_percent(1 / amounts.any(axis=1).sum())} of the average.",
        "The random forest in scikit-learn converts each tree's importances to percentages and averages "
        "them, so every tree counts equally. XGBoost pools the splits of all trees first, so trees with "
        "larger totals count more.",
        note=note,
        sections={"Each tree's shares": render_table},
    )
