"""The tree, drawn from left to right. A subtree below MAX_DRAWN_DEPTH is drawn as one terminal node."""

import math
from typing import NamedTuple

from ...analysis import Lesson
from ...engine.node import Split
from ...formatting.numbers import format_count, format_number
from ...rendering.names import format_split_parts
from .geometry import Point, format_curve

MAX_DRAWN_DEPTH = 3
MAX_NAME_LENGTHS = (18, 18, 15, 14)  # By the drawn depth.
MAX_RANGE_LENGTH = 13
ROOT_X, TERMINAL_X = 17, 90


class DrawnNode(NamedTuple):
    path: str
    point: Point
    row_fraction: float
    lines: tuple[str, ...]  # A split's subject and test, or a terminal node's size.
    branch: str  # The SVG path from the parent; empty at the root.
    weights: list[float]  # Of the leaves at or below a terminal node; empty at a split.
    values: list[float]


def format_split_lines(
    lesson: Lesson, tree: int, path: str, split: Split, max_length: int
) -> tuple[str, str]:
    """Return the subject and the test of `split`."""
    subject, test = format_split_parts(lesson, tree, path, split, max_length=max_length - 4)
    return lesson.dataset.short_names(subject, max_length), test


def format_range(values: list[float]) -> str:
    """Format the range of a collapsed subtree's `values` to fit the width of one number."""
    limits = min(values), max(values)
    text = " to ".join(format_number(limit, 2) for limit in limits)
    if len(text) > MAX_RANGE_LENGTH:
        return " to ".join(format_number(limit, 1, reference=math.inf) for limit in limits)
    return text


def lay_out_tree(lesson: Lesson, tree: int) -> dict[str, DrawnNode]:
    """Return the drawn nodes by path, in preorder."""
    trained_tree = lesson.run.trees[tree]
    leaves = trained_tree.leaves
    terminal_paths = sorted({leaf.path[:MAX_DRAWN_DEPTH] for leaf in leaves})
    depth = max(map(len, terminal_paths))

    def locate_node(path: str) -> Point:
        if path in terminal_paths:
            return TERMINAL_X, round(100 * (terminal_paths.index(path) + 0.62) / len(terminal_paths), 2)
        x = ROOT_X + (TERMINAL_X - ROOT_X - 1) * len(path) / depth
        return round(x, 1), round((locate_node(path + "L")[1] + locate_node(path + "R")[1]) / 2, 2)

    def create_node(path: str) -> DrawnNode:
        node, point = trained_tree[path], locate_node(path)
        subtree_leaves = [leaf for leaf in leaves if leaf.path[:MAX_DRAWN_DEPTH] == path]
        lines: tuple[str, ...]
        if node.is_leaf:
            lines = (format_count(node.n_rows, "row"),)
        elif subtree_leaves:
            lines = (format_count(len(subtree_leaves), "leaf", "leaves"),)
        else:
            lines = format_split_lines(lesson, tree, path, node.split, MAX_NAME_LENGTHS[depth])
        return DrawnNode(
            path,
            point,
            round(node.n_rows / max(trained_tree[""].n_rows, 1), 3),
            lines,
            format_curve([locate_node(path[:-1]), point]) if path else "",
            [leaf.weight for leaf in subtree_leaves],
            [leaf.value for leaf in subtree_leaves],
        )

    paths = {path[:length] for path in terminal_paths for length in range(len(path) + 1)}
    return {path: create_node(path) for path in sorted(paths)}
