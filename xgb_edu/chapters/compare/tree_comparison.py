"""A node-by-node comparison of the engine's trees with XGBoost's."""

from dataclasses import replace

import graphviz
from markupsafe import Markup

from ...engine.node import CategorySet, Node, Stop
from ...engine.record import TrainingRecord
from ...engine.tree import Tree
from ...formatting.names import shorten_text
from ...formatting.notation import symbols
from ...formatting.numbers import format_count, format_exact, format_number
from ...interop.comparison import MatchStatus
from ...interop.installed import find_platform_dependent_settings, get_xgboost_version, is_built_in
from ...interop.script import COLUMN_SAMPLING_NOTE
from ...rendering.html import render_html_table, render_template
from ...rendering.names import format_feature_name, format_split_threshold
from ...rendering.tree import GrowthState, build_tree_diagram
from ...rendering.tree_pair import render_tree_pair
from ...scenes import Panels, SceneContext
from .releases import build_release_section
from .report import ComparisonReport, compare_with_xgboost, describe_limitations, format_version_warning

INSTALL_COMMAND = 'pip install "xgboost-cpu>=3.2,<3.6"\n\n# On macOS:\npip install "xgboost>=3.2,<3.6"'
MAX_TABLE_ROWS = 31
STATUS_DESCRIPTIONS = {
    MatchStatus.MATCH: "The feature, threshold and default direction are equal, and the numbers agree to 1 part in 10,000.",
    MatchStatus.EQUIVALENT: "The splits differ, but they divide the rows in the same way.",
    MatchStatus.NEAR_TIE: "The gains are so close that rounding can decide, so xgb_edu continues with XGBoost's choice.",
    MatchStatus.MISMATCH: "The nodes differ in another way. Their descendants are not counted.",
}


def _build_diagram(report: ComparisonReport, index: int, tree: Tree) -> graphviz.Digraph:
    """Build a diagram of the engine's or XGBoost's `tree`, with training row counts and no pruned branches."""
    run, rows_by_path = report.lesson.run, tree.route_rows(report.lesson.run.train.X)
    counted_tree = Tree(
        {
            node.path: node._replace(
                n_rows=sum(len(rows) for path, rows in rows_by_path.items() if path.startswith(node.path)),
                stop=Stop.GAMMA if node.pruned else node.stop,
                pruned=False,
            )
            for node in tree.reachable_nodes
        }
    )
    first_differing_path = next(
        (
            comparison.engine_node.path
            for comparison in report.trees[index].node_comparisons
            if comparison.status is not MatchStatus.MATCH
        ),
        None,
    )
    lesson = replace(report.lesson, run=replace(run, trees=(*run.trees[:index], counted_tree)))
    return build_tree_diagram(
        lesson, index, GrowthState.from_finished_tree(counted_tree, first_differing_path)
    )


def format_summary(report: ComparisonReport) -> Markup:
    node_counts, max_relative_error = (
        report.node_counts,
        max(difference.relative_error for difference in report.differences.values()),
    )
    details = (
        f"The largest relative difference is {format_number(max_relative_error, 2)}."
        if max_relative_error
        else "Every digit is equal."
    )
    if other_counts := [
        f"{status}: {node_counts[status]:,}" for status in list(MatchStatus)[1:] if node_counts[status]
    ]:
        details = f"The other nodes are {'; '.join(other_counts)}."
    tree_summary = f"{report.tree_counts[MatchStatus.MATCH]:,} of {format_count(len(report.trees), 'tree')}"
    return Markup("<b>{} and {:,} of {} match.</b> {}").format(
        tree_summary, node_counts[MatchStatus.MATCH], format_count(node_counts.total(), "node"), details
    )


def _render_difference_table(report: ComparisonReport) -> str:
    rows = [
        (
            symbols.gain if name == "gain" else name,
            format_number(difference.absolute_error, 2),
            format_number(difference.relative_error, 2),
            format_number(difference.engine_value, 9),
            format_number(difference.xgboost_value, 9),
            difference.location,
        )
        for name, difference in report.differences.items()
    ]
    caption = "A relative difference is divided by the largest gain, the largest cover or the largest margin or leaf value."
    return render_html_table(
        ("", "largest difference", "relative", "xgb_edu", "XGBoost", "location"),
        rows,
        caption,
        text_columns=(0, 5),
    )


def _render_node_table(report: ComparisonReport, index: int) -> str:
    def format_cells(node: Node) -> tuple[str, str]:
        if node.is_leaf:
            return "leaf", format_exact(node.value)
        name = format_feature_name(report.lesson, node.split.feature, 16)
        side = "left" if node.split.missing_left else "right"
        if isinstance(threshold := node.split.threshold, CategorySet):
            condition = f"not in codes {shorten_text(', '.join(map(str, threshold.codes)), 40)}"
        else:
            condition = f"< {format_split_threshold(report.lesson, node.split)}"
        return f"{name} {condition}, missing {side}", format_exact(node.split.gain)

    comparisons = sorted(
        report.trees[index].node_comparisons, key=lambda comparison: comparison.status is MatchStatus.MATCH
    )
    rows = [
        (engine_node.path or "root", *format_cells(engine_node), *format_cells(xgboost_node), status)
        for engine_node, xgboost_node, status in comparisons[:MAX_TABLE_ROWS]
    ]
    value_label = f"{symbols.gain} or leaf value"
    header = ("node", "xgb_edu", value_label, "XGBoost", value_label, "result")
    caption = f"Tree {index + 1}: {len(rows)} of {format_count(len(comparisons), 'node')}, with differing nodes first"
    return render_html_table(header, rows, caption, text_columns=(0, 1, 3)) + render_html_table(
        (), STATUS_DESCRIPTIONS.items(), text_columns=(0, 1)
    )


def _format_comparison_note(context: SceneContext, run: TrainingRecord) -> str:
    """Describe how the compared `run` differs from the user's run."""
    user_run, n_rows = context.lesson.run, len(run.train.y)
    note = format_version_warning()
    if run.params.release != user_run.params.release:
        note += f"For this comparison, xgb_edu follows the rules of XGBoost {run.params.release}. "
    if limitations := context.get_cached(describe_limitations, context.lesson):
        note += f"{limitations}Both models are adjusted in the same way. "
    if find_platform_dependent_settings(user_run):
        note += f"{COLUMN_SAMPLING_NOTE} On this system, both models train without column subsampling. "
    if n_rows < len(user_run.train.y):
        note += f"To save time, both models train on {format_count(n_rows, 'row')}. "
    if run.n_rounds < user_run.n_rounds:
        note += f"Only the first {run.n_rounds} of {user_run.n_rounds} rounds are compared. "
    if user_run.params.early_stopping_rounds:
        note += "Rounds after the best one are compared too. "
    if not is_built_in(run.loss):
        note += "XGBoost lacks this loss, so it receives the gradients and Hessians as a custom objective. "
    return note


def draw_tree_comparison(context: SceneContext) -> Panels:
    if (version := get_xgboost_version()) is None:
        conclusion = "This comparison needs XGBoost. Install it and restart the app. The other scenes work without XGBoost."
        return Panels([render_template("chapters/compare/code.html", code=INSTALL_COMMAND)], conclusion)
    user_run, report = context.lesson.run, context.get_cached(compare_with_xgboost, context.lesson)
    run, statuses = report.lesson.run, [tree.status for tree in report.trees]
    worst_index = statuses.index(max(statuses, key=list(MatchStatus).index))
    index = context.select_tree(report.lesson, report.lesson.get_round_index(worst_index), animated=True)
    engine_tree, xgboost_tree, _ = report.trees[index]
    diagrams = {
        "xgb_edu": _build_diagram(report, index, engine_tree),
        "XGBoost": _build_diagram(report, index, xgboost_tree),
    }
    return Panels(
        render_tree_pair(diagrams, f"Tree {index + 1}"),
        format_summary(report),
        f"We trained XGBoost {version} and this course's implementation (xgb_edu) on the same rows with the same "
        "hyperparameters. We compare every threshold, gain and leaf value of the two models.",
        note=f"The comparison marks tree {index + 1} as “{statuses[index]}”. In a leaf, n is the number of rows. "
        f"{_format_comparison_note(context, run)}".strip(),
        links=[context.link_to_values("Show a tree that differs", step=f"{worst_index}.gradients")]
        if statuses[index] != statuses[worst_index]
        else [],
        sections={
            "Each node": lambda: _render_node_table(report, index),
            "Largest differences": lambda: _render_difference_table(report),
            **build_release_section(user_run),
        },
    )
