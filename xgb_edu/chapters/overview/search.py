"""Search for the splits on a feature by its name."""

import numpy as np

from ...formatting.names import shorten_text
from ...formatting.notation import symbols
from ...formatting.numbers import format_count, format_number
from ...scenes import Panels, SceneContext
from ...scenes.scene import UnsupportedDataError
from .splits import build_player_link_prefix, format_split_location, get_split_index, render_split_page


def draw_split_search(context: SceneContext) -> Panels:
    lesson, splits = context.lesson, get_split_index(context)
    query = context.add_text_input("find", "Name contains")
    context.reset_on_change("find", "feature", "sheet")
    for name in ("feature", "order"):
        context.reset_on_change(name, "sheet")
    name_matches = np.array(
        [query.casefold() in feature.name.casefold() for feature in lesson.dataset.features]
    )
    matches, group = name_matches[splits.feature], splits.group
    if not matches.any():
        raise UnsupportedDataError(f"No split is on a feature whose name contains “{shorten_text(query)}”.")
    counts = np.bincount(group[matches])
    ranked_groups = sorted(np.flatnonzero(counts).tolist(), key=lambda group_index: -counts[group_index])
    names = {group_index: splits.groups.format_name(group_index) for group_index in ranked_groups}
    selected_group = context.add_choice(
        "feature",
        "Feature",
        {group_index: f"{name} ({counts[group_index]:,})" for group_index, name in names.items()},
    )
    split_indices = np.flatnonzero(matches & (group == selected_group))
    by_round = (
        context.add_choice("order", "Order by", {"gain": symbols.gain, "round": "round"}, kind="buttons")
        == "round"
    )
    order = (
        split_indices[np.argsort(splits.tree[split_indices], kind="stable")] if by_round else split_indices
    )

    def format_cells(index: int) -> tuple[str, str]:
        node = lesson.run.node(splits.tree[index], splits.path[index])
        return format_number(node.H), format_number(splits.gain[index])

    is_subset = len(split_indices) < (group == selected_group).sum()
    subject = names[selected_group]
    if is_subset:
        subject += f", in categories that match “{shorten_text(query)}”,"
    return Panels(
        [render_split_page(context, splits, order, ("cover H", symbols.gain), format_cells)],
        intro="Choose a feature, or type part of its name, to list the splits that use it."
        + (
            " Each link opens the step at which that split was chosen."
            if build_player_link_prefix(context)
            else ""
        ),
        conclusion=f"The feature {subject} is used in {len(split_indices):,} of the model's "
        f"{format_count(len(splits), 'split')}, in "
        f"{format_count(len(np.unique(splits.tree[split_indices])), 'tree')}. Its highest gain is at "
        f"{format_split_location(lesson, splits, split_indices[0])}.",
        note="A node is named by its path from the root: L for left, R for right.",
    )
