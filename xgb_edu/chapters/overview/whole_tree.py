"""A diagram of one tree with its branches expanded."""

import re

from markupsafe import Markup, escape

from ...formatting.numbers import format_count
from ...rendering.html import render_template
from ...rendering.tree import MAX_LEAF_COUNT, build_tree_diagram
from ...scenes import Panels, SceneContext
from .splits import build_player_link_prefix, format_tree_name

MAX_DRAWN_LEAF_COUNT = 500  # Graphviz warns that larger trees are slow to lay out.


def draw_whole_tree(context: SceneContext) -> Panels:
    lesson = context.lesson
    tree_index = context.select_tree(lesson)
    leaves, name = lesson.run.trees[tree_index].leaves, format_tree_name(lesson, tree_index)
    unpruned_leaf_count = sum(node.stop is not None for node in lesson.run.trees[tree_index].nodes.values())
    figure = context.render_figure(
        build_tree_diagram(lesson, tree_index, max_leaves=MAX_DRAWN_LEAF_COUNT), f"The tree of {name}"
    )
    if link_prefix := escape(build_player_link_prefix(context)):
        figure = re.sub('<g data-go="', lambda _: f'<g data-move="{link_prefix}', figure)
    depth = max(len(leaf.path) for leaf in leaves)
    is_pannable = unpruned_leaf_count > MAX_LEAF_COUNT or depth > 4
    note = ""
    if is_pannable:
        note += "Drag to pan, and scroll or pinch to zoom. "
        note += "When the tree has keyboard focus, + and − zoom, the arrow keys pan, and 0 resets the view."
    if unpruned_leaf_count > MAX_DRAWN_LEAF_COUNT:
        note += f" Branches beyond {MAX_DRAWN_LEAF_COUNT} leaves are collapsed."
        if link_prefix:
            note += " Click one to open it in the player."
    return Panels(
        [render_template("chapters/overview/tree.html", figure=Markup(figure), is_pannable=is_pannable)],
        intro="Each split tests one condition, and the rows that satisfy it go left. Each leaf shows "
        "the value that it adds to the prediction, and n is its number of training rows. "
        "A branch's width shows its number of rows, and a leaf's bar shows the sign and size of its value."
        + (" Click a node to see how it was built." if link_prefix else ""),
        conclusion=f"The tree of {name} has {format_count(len(leaves), 'leaf', 'leaves')}, and its depth is "
        f"{depth}.",
        note=note,
    )
