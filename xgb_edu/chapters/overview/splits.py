"""An index of a model's splits, with links to their steps in the player."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from ...analysis import Lesson
from ...analysis.feature_groups import FeatureGroups
from ...analysis.timeline import format_node_address, has_steps
from ...formatting.names import format_node_name
from ...rendering.html import render_html_table, render_template
from ...rendering.names import format_class_name, format_condition
from ...scenes import SceneContext
from ...scenes.scene import UnsupportedDataError

PAGE_SIZE = 12


@dataclass(frozen=True, eq=False)
class SplitIndex:
    """Parallel arrays with one entry per unpruned split, in descending order of gain."""

    groups: FeatureGroups
    tree: NDArray
    path: tuple[str, ...]
    feature: NDArray
    gain: NDArray

    def __len__(self) -> int:
        return len(self.path)

    @property
    def group(self) -> NDArray:
        return self.groups.group_indices[self.feature]

    def format_address(self, index: int) -> str:
        return format_node_address(self.tree[index], self.path[index])


def build_split_index(lesson: Lesson) -> SplitIndex:
    entries = [(index, node) for index, tree in enumerate(lesson.run.trees) for node in tree.splits]
    if not entries:
        raise UnsupportedDataError("No tree of this model has a split.")
    trees, nodes = zip(*sorted(entries, key=lambda entry: -entry[1].split.gain), strict=True)
    return SplitIndex(
        groups=FeatureGroups.from_columns(lesson.dataset.features),
        tree=np.array(trees),
        path=tuple(node.path for node in nodes),
        feature=np.array([node.split.feature for node in nodes]),
        gain=np.array([node.split.gain for node in nodes]),
    )


def get_split_index(context: SceneContext) -> SplitIndex:
    return context.get_cached(build_split_index, context.lesson)


def build_player_link_prefix(context: SceneContext) -> str:
    """Return a navigation to which a step address can be appended, so that thousands of links are cheap.

    Return "" if the player does not support the model.
    """
    return (
        context.link_to_page("", "train", context.lesson).navigation + "&step="
        if has_steps(context.lesson.run)
        else ""
    )


def format_tree_name(lesson: Lesson, tree: int) -> str:
    name = f"round {lesson.get_round_index(tree) + 1}"
    return (
        f"{name}, {format_class_name(lesson, lesson.get_output_index(tree), 12)}"
        if lesson.run.n_outputs > 1
        else name
    )


def format_split_location(lesson: Lesson, splits: SplitIndex, index: int) -> str:
    return f"{format_tree_name(lesson, splits.tree[index])}, {format_node_name(splits.path[index])}"


def render_split_page(
    context: SceneContext,
    splits: SplitIndex,
    order: NDArray,
    headers: Sequence[str],
    format_cells: Callable[[int], Sequence[str]],
    text_columns: Sequence[int] = (),
) -> Markup:
    """Render one page of the splits in `order`, each with its link, condition and `format_cells` values."""
    lesson, n_pages = context.lesson, -(-len(order) // PAGE_SIZE)
    offset = PAGE_SIZE * (context.add_slider("sheet", "Page", range(1, n_pages + 1), 1) - 1)
    rows, link_prefix = [], build_player_link_prefix(context)
    for index in order[offset : offset + PAGE_SIZE].tolist():
        tree, path = int(splits.tree[index]), splits.path[index]
        location = format_split_location(lesson, splits, index)
        if link_prefix:
            location = render_template(
                "chapters/overview/link.html",
                label=location,
                navigation=link_prefix + splits.format_address(index),
            )
        rows.append(
            (
                location,
                format_condition(lesson, tree, path, lesson.run.node(tree, path).split),
                *format_cells(index),
            )
        )
    caption = f"{offset + 1:,} to {offset + len(rows):,} of {len(order):,}" if n_pages > 1 else ""
    return render_html_table(
        ("node", "condition", *headers), rows, caption, text_columns=(0, 1, *text_columns)
    )
