"""Render trees with Graphviz. Boxes have fixed sizes and hidden nodes keep their space, so layouts are stable."""

import math
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from operator import attrgetter
from typing import NamedTuple

import graphviz
import pygraphviz

from ..analysis import Lesson
from ..analysis.timeline import Step, StepKind, format_node_address
from ..engine.node import CategorySet, Node
from ..engine.tree import Tree
from ..formatting.names import format_node_name, measure_width, shorten_text, to_single_line
from ..formatting.notation import is_paper_notation, symbols
from ..formatting.numbers import format_compact, format_count, format_number
from . import palette
from .names import format_category_test, format_condition, format_split_parts
from .selection import find_leaf_path
from .svg import format_opening_tag
from .tree_marks import add_leaf_bars, build_leaf_attributes, compute_edge_width, curve_edges

MAX_LEAF_COUNT = 8  # A larger tree shows the current path and collapses the other subtrees.
# Two narrow boxes and their gap must fit under a wide one; otherwise dot widens the layout.
WIDE_BOX_WIDTH, NARROW_BOX_WIDTH = 102, 49
MAX_LINE_LENGTH, MAX_LINE_COUNT = 15, 3  # The limits for a condition in a wide box.
MAX_HEIGHT = 3.45  # In inches. A taller tree, including its text, is scaled down to fit the player.
MIN_RANK_SEPARATION, MARGIN = 0.1, 0.11  # In inches: between two depths, and around the diagram.
NAME_LENGTH_LIMITS = (44, 32, 28, 24, 20, 16, 12)  # The lengths that are tried in order until a name fits.

# A line may break after each match.
_WRAP_PATTERN = re.compile(r".+?(?:[ …_/-]+|(?<=[a-z])(?=[A-Z])|(?<=[\u2e80-\ud7ff])|$)")
_layout_lock = threading.Lock()  # Graphviz has global state.


class _NodeSizeText(NamedTuple):
    short: str  # For example, "n=12".
    long: str  # For example, "12 rows".


class GrowthState(NamedTuple):
    """The nodes that have been decided and pruned at one step of a tree's growth."""

    decided_paths: set[str]
    pruned_paths: set[str]
    current_path: str | None = None

    @classmethod
    def from_finished_tree(cls, tree: Tree, current_path: str | None = None) -> GrowthState:
        return cls(set(tree.nodes), set(tree.pruned_paths), current_path)

    @classmethod
    def from_step(cls, tree: Tree, step: Step) -> GrowthState:
        def collect_visited_paths(paths: list[str]) -> set[str]:
            return set(paths[: paths.index(step.path) + 1])

        if step.kind is StepKind.UPDATE:
            return cls.from_finished_tree(tree)
        if step.kind is StepKind.PRUNE:
            return cls(set(tree.nodes), collect_visited_paths(list(tree.pruned_paths)), step.path)
        return (
            cls(collect_visited_paths(list(tree.nodes)), set(), step.path)
            if step.has_node
            else cls(set(), set(), "")
        )


def _generate_collapsed_layouts(
    tree: Tree, current_path: str, max_leaves: int
) -> Iterator[tuple[str, set[str]]]:
    """Yield (top path, expanded splits) for layouts of decreasing height.

    The expanded splits are those on `current_path`, then the shallowest that fit in `max_leaves`. Other
    branches are collapsed first, deepest first, and then the top of the path is omitted.
    """
    splits = sorted((path for path, node in tree.nodes.items() if node.stop is None), key=len)
    for depth in range(max(1, len(current_path))):
        top_path = current_path[:depth]
        subtree_splits = [path for path in splits if path.startswith(top_path)]
        path_splits = {path for path in subtree_splits if current_path.startswith(path)}
        off_path_splits = [path for path in subtree_splits if path not in path_splits][
            : max(0, max_leaves - 1 - len(path_splits))
        ]
        for expanded_count in range(len(off_path_splits), -1, -1):
            yield top_path, path_splits | set(off_path_splits[:expanded_count])


def _escape_label(lines: list[str]) -> str:
    """Join `lines` so that DOT does not interpret escapes, entities or HTML in them."""
    return graphviz.nohtml(r"\n".join(line.replace("\\", "\\\\").replace("&", "&amp;") for line in lines))


def _has_row_counts(lesson: Lesson, tree_index: int) -> bool:
    """Return whether a tree's row counts are known to be exact. A saved model stores only H."""
    return not lesson.is_approximate(tree_index) and len(lesson.run.train.y) > 0


def _format_node_size(lesson: Lesson, tree_index: int, node: Node, is_wide: bool) -> _NodeSizeText:
    if not _has_row_counts(lesson, tree_index):
        H = format_compact(node.H) if is_wide or node.H < 1000 else format_compact(node.H, 2, 1000)
        return _NodeSizeText(f"H={H}", f"cover {format_number(node.H)}")
    count_text = format_compact(node.n_rows) if is_wide else format_compact(node.n_rows, 2, 1000)
    return _NodeSizeText(f"n={count_text}", format_count(node.n_rows, "row"))


def _format_leaf_lines(node: Node, size_text: _NodeSizeText, is_wide: bool, simplified: bool) -> list[str]:
    if not is_wide:
        return [format_compact(node.value, 2 if abs(node.value) < 0.1 else 3), size_text.short]
    if simplified:
        return [f"add {format_number(node.value)}", size_text.long]
    size_labels = dict.fromkeys((size_text.short, f"H={format_compact(node.H)}"))
    return [
        f"{symbols.optimal_weight} = {format_number(node.weight)}",
        f"η·{symbols.optimal_weight} = {format_number(node.value)}",
        ", ".join(size_labels),
    ]


def _fits_box(line: str) -> bool:
    """Return whether `line` fits a wide box; a longer one shifts the layout. "…" counts as wide and "i" as
    narrow.
    """
    return measure_width(line) + 2 * line.count("…") - sum(map(line.count, "fijlrt")) // 3 <= MAX_LINE_LENGTH


def _wrap_text(text: str) -> list[str]:
    """Wrap `text` into lines without breaking words."""
    lines = [""]
    for piece in _WRAP_PATTERN.findall(to_single_line(text)):
        if lines[-1] and not _fits_box((lines[-1] + piece).strip()):
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]


def _fit_text(format_text: Callable[[int], str], max_line_count: int) -> list[str]:
    """Return the longest `format_text(limit)` that fits in `max_line_count` lines."""
    for limit in NAME_LENGTH_LIMITS:
        lines = _wrap_text(format_text(limit))
        if len(lines) <= max_line_count and all(map(_fits_box, lines)):
            return [shorten_text(line) for line in lines]
    lines[max_line_count - 1 :] = [" ".join(lines[max_line_count - 1 :])]
    return [shorten_text(line, MAX_LINE_LENGTH - 2) for line in lines if line]


def _format_split_lines(
    lesson: Lesson, tree_index: int, node: Node, subject: str, test: str, simplified: bool
) -> list[str]:
    """Return a split's label. Long names are wrapped and then truncated; a threshold keeps all its digits."""

    suffix = "?" if simplified else ""

    def format_test(limit: int) -> str:
        max_length = min(limit, 2 * MAX_LINE_LENGTH - 6)
        _, short_test = format_split_parts(lesson, tree_index, node.path, node.split, max_length=max_length)
        return short_test + suffix

    is_threshold = test.startswith("<")
    test = test + suffix if is_threshold else format_test(NAME_LENGTH_LIMITS[0])
    lines = _wrap_text(f"{subject} {test}")
    # A subject with wide or right-to-left characters gets its own line.
    if (
        subject.isascii()
        and len(lines) <= (1 if is_threshold else MAX_LINE_COUNT)
        and all(map(_fits_box, lines))
    ):
        lines = [shorten_text(line) for line in lines]
    else:
        lines = [test] if is_threshold else _fit_text(format_test, MAX_LINE_COUNT - 1)
        lines = (
            _fit_text(lambda limit: lesson.dataset.short_names(subject, limit), MAX_LINE_COUNT - len(lines))
            + lines
        )
    gain = format_number(node.split.gain, reference=lesson.run.node(tree_index, "").split.gain)
    if node.forced:
        return [*lines, "forced" if simplified else f"forced: {gain}"]
    if simplified:
        return lines
    if not is_paper_notation():
        return [*lines, f"gain {gain}"]
    if not _fits_box(f"reported {gain}"):
        gain = format_compact(node.split.gain)
    return [*lines, f"reported {gain}"]


def _build_node_attributes(
    lesson: Lesson,
    tree_index: int,
    node: Node,
    growth: GrowthState,
    is_collapsed: bool,
    has_wide_leaves: bool,
    simplified: bool,
) -> dict[str, str]:
    """Return the Graphviz label, tooltip, style and size of `node`."""
    is_wide = has_wide_leaves or (node.stop is None and not is_collapsed)
    path, size_text = node.path, _format_node_size(lesson, tree_index, node, is_wide)
    tooltip = f"{format_node_name(path)}: {size_text.long}"
    if not simplified:
        tooltip += f", G = {format_number(node.G)}, H = {format_number(node.H)}"
    split_lines = []
    if node.stop is None and not is_collapsed:
        subject, test = format_split_parts(lesson, tree_index, path, node.split)
        split_lines = _format_split_lines(lesson, tree_index, node, subject, test, simplified)
    style, is_lossguide = "dashed", lesson.run.params.grow_policy == "lossguide"
    if path not in growth.decided_paths:
        lines = ["?", size_text.long if is_wide else size_text.short]
        if is_lossguide and node.best and path != growth.current_path:
            lines = [
                "unsplit",
                "reported" if is_paper_notation() else "gain",
                format_compact(node.best.gain),
            ]
    elif node.stop is not None or path in growth.pruned_paths:
        lines, style = _format_leaf_lines(node, size_text, is_wide, simplified), "rounded,filled"
        if not simplified:
            tooltip += f", {symbols.optimal_weight} = {format_number(node.weight)}"
            tooltip += f", η·{symbols.optimal_weight} = {format_number(node.value)}"
    elif is_collapsed:
        lines, style = ["⋯", size_text.short], "dotted"
    else:
        lines, style = split_lines, "diagonals" if node.forced else "solid"
        if isinstance(node.split.threshold, CategorySet):
            test = format_category_test(lesson, node.split.feature, node.split.threshold, 600)
        if is_paper_notation():
            tooltip += f", {symbols.gain} = {format_number(node.split.gain)}"
        tooltip += f". Left if {lesson.dataset.short_names(subject, 80)} {test}"
    n_lines = max(3 if is_wide or is_lossguide else 2, len(split_lines))
    size = {
        "width": f"{(WIDE_BOX_WIDTH if is_wide else NARROW_BOX_WIDTH) / 72:.3f}",
        "height": f"{0.08 + 0.21 * n_lines:.2f}",
    }
    return {"label": _escape_label(lines), "tooltip": _escape_label([tooltip]), "style": style, **size}


def _build_ancestor_attributes(lesson: Lesson, tree_index: int, top_path: str) -> dict[str, str]:
    """Return the attributes of one short box that summarizes the splits above `top_path`."""
    tree = lesson.run.trees[tree_index]
    answers = []
    for depth, side in enumerate(top_path):
        condition = format_condition(lesson, tree_index, top_path[:depth], tree[top_path[:depth]].split)
        answers.append(f"{condition}? {'yes' if side == 'L' else 'no'}")
    label, size = f"⋯ {format_count(len(top_path), 'split')} above", {"width": "1.7", "height": "0.27"}
    return {"label": label, "tooltip": _escape_label(["; ".join(answers)]), "style": "dotted", **size}


def _is_below_pruned_split(path: str, growth: GrowthState) -> bool:
    return bool(growth.pruned_paths) and any(
        path[:depth] in growth.pruned_paths for depth in range(len(path))
    )


def _collect_leaf_values(tree: Tree, growth: GrowthState) -> dict[str, float]:
    """Return the finite value of each node that is a leaf at state `growth`, by path."""
    return {
        path: node.value
        for path, node in tree.nodes.items()
        if path in growth.decided_paths
        and (node.stop is not None or path in growth.pruned_paths)
        and math.isfinite(node.value)
        and not _is_below_pruned_split(path, growth)
    }


def _compute_leaf_scales(lesson: Lesson, tree_index: int, values: Iterable[float]) -> tuple[float, float]:
    """Return the |value| of a full bar, and of the strongest fill.

    Bars compare the `values` of one tree. Fills also compare them with the first round's tree for the same output,
    so they fade as boosting converges. Neither depends on a later step.
    """
    bar_scale = max(map(abs, values), default=0)
    if not lesson.get_round_index(tree_index):
        return bar_scale, bar_scale
    first_tree = lesson.run.trees[lesson.get_output_index(tree_index)]
    return bar_scale, max(bar_scale, *(abs(leaf.value) for leaf in first_tree.leaves))


def build_tree_diagram(
    lesson: Lesson,
    tree_index: int,
    growth: GrowthState | None = None,
    max_leaves: int = MAX_LEAF_COUNT,
    simplified: bool = False,
    max_height: float = math.inf,
) -> graphviz.Digraph:
    """Return the diagram of a tree at state `growth`, by default finished. Rows that satisfy a condition go
    left.

    `simplified` omits mathematical symbols. Subtrees are collapsed until the height is at most `max_height`
    points.
    """
    tree = lesson.run.trees[tree_index]
    growth = growth or GrowthState.from_finished_tree(tree)

    @cache
    def get_node_attributes(path: str, is_collapsed: bool, has_wide_leaves: bool) -> dict[str, str]:
        return _build_node_attributes(
            lesson, tree_index, tree[path], growth, is_collapsed, has_wide_leaves, simplified
        )

    for top_path, expanded_paths in _generate_collapsed_layouts(tree, growth.current_path or "", max_leaves):
        boxes = {top_path[:-1]: _build_ancestor_attributes(lesson, tree_index, top_path)} if top_path else {}
        for path in (top_path, *(parent + side for parent in sorted(expanded_paths) for side in "LR")):
            boxes[path] = get_node_attributes(
                path, tree[path].stop is None and path not in expanded_paths, len(expanded_paths) < 4
            )
        heights: dict[int, float] = {}  # The height of the tallest box at each depth.
        for path, box in boxes.items():
            heights[len(path)] = max(heights.get(len(path), 0), float(box["height"]))
        if 72 * (sum(heights.values()) + MIN_RANK_SEPARATION * (len(heights) - 1) + MARGIN) <= max_height:
            break
    font = {"fontname": "Helvetica", "fontsize": "13", "fontcolor": palette.FOREGROUND}
    free_height = min(MAX_HEIGHT, max_height / 72 - MARGIN) - sum(heights.values())
    rank_separation = min(max(free_height / max(1, len(heights) - 1), MIN_RANK_SEPARATION), 0.5)
    diagram = graphviz.Digraph()
    diagram.attr(ranksep=f"{rank_separation:.2f}")
    diagram.attr(bgcolor="transparent", ordering="out", splines="line", nodesep="0.05")
    diagram.attr("node", shape="box", fixedsize="shape", margin="0", **font)
    diagram.attr("node", color=palette.FOREGROUND, fillcolor=palette.MUTED + "33")
    diagram.attr("edge", arrowhead="none", tailport="s", headport="n", **font)
    followed_path = (
        "" if lesson.followed_row is None else find_leaf_path(lesson, tree_index, lesson.followed_row)
    )
    leaf_values = _collect_leaf_values(tree, growth)
    leaf_scales = _compute_leaf_scales(lesson, tree_index, leaf_values.values())
    get_size = attrgetter("n_rows" if _has_row_counts(lesson, tree_index) else "H")
    root_size = get_size(tree[""])
    for path, box in boxes.items():
        edge = {
            "color": palette.LEFT if path.endswith("L") else palette.RIGHT,
            "penwidth": f"{compute_edge_width(get_size(tree[path]), root_size, 72 * rank_separation):.2f}",
        }
        if followed_path.startswith(path):
            edge |= {"color": palette.FOREGROUND}
        if path in leaf_values:
            box |= build_leaf_attributes(leaf_values[path], *leaf_scales)
        if path and path[:-1] not in growth.decided_paths:
            box |= {"style": "invis"}
            edge |= {"style": "invis"}
        elif _is_below_pruned_split(path, growth):
            box |= {"style": "dashed", "color": palette.MUTED, "fontcolor": palette.MUTED, "label": "pruned"}
            edge = {"style": "dashed", "color": palette.MUTED, "penwidth": "1"}
        if path == growth.current_path:
            box |= {"color": palette.ACCENT, "penwidth": "3.5"}
        diagram.node("n" + path, id=format_node_address(tree_index, path), **box)
        if path and path[:-1] in boxes:
            diagram.edge("n" + path[:-1], "n" + path, **edge)
    return diagram


def render_diagram(diagram: graphviz.Digraph, description: str) -> str:
    """Render `diagram` as inline SVG, using the Graphviz library bundled with pygraphviz."""
    with _layout_lock:
        graph = pygraphviz.AGraph(string=diagram.source)
        svg = graph.draw(format="svg", prog="dot").decode()
        bar_fractions = {node.attr["id"]: float(bar) for node in graph if (bar := node.attr.get("bar"))}
        graph.close()
    width, height = map(float, re.findall(r'viewBox="\S+ \S+ (\S+) (\S+)"', svg)[0])
    body = re.sub(r"<!--.*?-->|<title>.*?</title>", "", svg[svg.index("<g ") :], flags=re.S)
    body = re.sub(
        r"<[^>]+>", lambda tag: _rewrite_svg_tag(tag[0]), curve_edges(add_leaf_bars(body, bar_fractions))
    )
    # Limit how far a small tree is scaled up to fill its panel.
    attributes = f' xmlns:xlink="http://www.w3.org/1999/xlink" style="max-width: {width / 9:.0f}em"'
    return format_opening_tag(width, height, description, "group", attributes) + body


def _rewrite_svg_tag(tag: str) -> str:
    tag = re.sub(r' font-family="[^"]*"| xml:space="preserve"', "", tag)
    tag = re.sub(r'<g id="([^"]+)" class="node">', r'<g data-go="\1" class="node">', tag)
    return tag.replace(f'"{palette.FOREGROUND}"', '"currentColor"')
