"""Render the eight parts of a round as HTML."""

from collections.abc import Mapping
from typing import NamedTuple

from markupsafe import Markup

from ...analysis import Lesson, train_lesson
from ...data import builtin
from ...formatting.numbers import format_compact, format_number
from ...rendering import palette
from ...rendering.html import render_template
from .geometry import Scale, compute_line_position, format_curve
from .parts import PARTS, describe_parts
from .search_layout import SearchLayout, lay_out_search
from .snapshot import Snapshot, select_drawn_rows, take_snapshot
from .table import build_table, compute_column_widths, format_cell, format_column_name
from .tree_layout import MAX_DRAWN_DEPTH, DrawnNode, format_range, lay_out_tree

DEFAULT_DATASET = "flats"
DEFAULT_SETTINGS = frozendict(max_depth=2)
COLOR_VARIABLES = (
    f"--gradient: {palette.G}; --hessian: {palette.H}; --model: {palette.ACCENT}; --yes: {palette.LEFT}; "
    f"--no: {palette.RIGHT}; --muted: {palette.MUTED}; --validation: {palette.HELD_OUT}"
)


class Diagram(NamedTuple):
    """What is slow to compute on a large table. It has no reference to the lesson, so it is cheap to cache."""

    search: SearchLayout
    nodes: dict[str, DrawnNode]
    conclusions: dict[str, str]  # By part name.
    scales: dict[str, Scale]


def lay_out_diagram(lesson: Lesson, tree: int, rows: list[int]) -> Diagram:
    snapshot, search = take_snapshot(lesson, tree, rows), lay_out_search(lesson, tree, rows)
    # The scales include the first round, so that the bars shrink as the rounds go by.
    traces = (*snapshot.traces, *take_snapshot(lesson, snapshot.output, rows).traces)
    leaves = (*lesson.run.trees[tree].leaves, *lesson.run.trees[snapshot.output].leaves)
    predictions = [
        value for trace in traces for value in (trace.target, trace.prediction, trace.new_prediction)
    ]
    scales = {
        "prediction": Scale.from_values([0, 1] if lesson.dataset.classes else predictions),
        "g": Scale.from_values((trace.g for trace in traces), is_symmetric=True),
        "h": Scale.from_values([0, *(trace.h for trace in traces)]),
        "weight": Scale.from_values((leaf.weight for leaf in leaves), is_symmetric=True),
    }
    return Diagram(search, lay_out_tree(lesson, tree), describe_parts(snapshot, search), scales)


def render_diagram(
    snapshot: Snapshot,
    diagram: Diagram,
    part_navigations: Mapping[str, str] = frozendict(),
    row_navigations: Mapping[int, str] = frozendict(),
    selected_part: str = "",
    selected_slot: int | None = None,
) -> Markup:
    """Render `diagram`. Without `part_navigations`, it has no controls. `row_navigations` is keyed by slot."""
    lesson, traces, table = snapshot.lesson, snapshot.traces, build_table(snapshot)
    return render_template(
        "chapters/round/diagram.html",
        **diagram._asdict(),
        parts=PARTS,
        snapshot=snapshot,
        params=lesson.run.params,
        table=table,
        column_widths=compute_column_widths(table),
        line_positions=[compute_line_position(slot, len(traces)) for slot in range(len(traces))],
        terminals=[diagram.nodes[trace.leaf.path[:MAX_DRAWN_DEPTH]] for trace in traces],
        node_slots={
            path: [slot for slot, trace in enumerate(traces) if trace.leaf.path.startswith(path)]
            for path in diagram.nodes
        },
        tree_depth=max(map(len, diagram.nodes)),
        search_name=format_column_name(lesson, diagram.search.feature),
        search_cells=[format_cell(lesson, trace.row_index, diagram.search.feature) for trace in traces],
        part_navigations=part_navigations,
        row_navigations=row_navigations,
        selected_part=selected_part,
        selected_slot=selected_slot,
        format_number=format_number,
        format_compact=format_compact,
        format_range=format_range,
        format_curve=format_curve,
    )


def render_default_figure(tree: int = 0) -> Markup:
    """Return the round of `tree` on the default data as a figure without controls. It needs round.css."""
    # The arrow back to the start is drawn only if another round follows.
    lesson = train_lesson(builtin.load(DEFAULT_DATASET), DEFAULT_SETTINGS | {"n_estimators": tree + 2})
    rows = select_drawn_rows(lesson)
    html = render_diagram(take_snapshot(lesson, tree, rows), lay_out_diagram(lesson, tree, rows))
    return Markup('<div class="round round-figure" style="{}">{}</div>').format(COLOR_VARIABLES, html)
