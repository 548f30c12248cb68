"""Tests that read edge widths, leaf fills and leaf bars back from a tree diagram's SVG."""

from xml.etree.ElementTree import fromstring

import numpy as np
import pytest

from xgb_edu.analysis import train_lesson
from xgb_edu.analysis.timeline import Step, StepKind
from xgb_edu.data import builtin
from xgb_edu.rendering.tree import GrowthState, build_tree_diagram, render_diagram


@pytest.fixture(scope="module")
def lesson():
    return train_lesson(builtin.load("six_rows"), {})


def render_tree(lesson, tree_index=0, growth=None):
    return fromstring(render_diagram(build_tree_diagram(lesson, tree_index, growth), "A tree"))


def read_edge_widths(svg):
    paths = svg.iterfind(".//{*}g[@class='edge']/{*}path")
    return sorted(float(path.get("stroke-width", 1)) for path in paths)


def read_leaf_marks(svg):
    """Return each leaf's signed bar length, fill color and fill opacity, by path."""
    marks = {}
    for node in svg.iterfind(".//{*}g[@class='node']"):
        if rectangles := node.findall(".//{*}rect"):
            (bar, zero_tick), box = rectangles, node.find(".//{*}path")
            length = float(bar.get("width")) * np.sign(float(bar.get("x")) - float(zero_tick.get("x")))
            marks[node.get("data-go").split(".")[1]] = length, box.get("fill"), float(box.get("fill-opacity"))
    return marks


def test_edge_width_is_linear_in_row_count(lesson):
    widths = np.array(read_edge_widths(render_tree(lesson))) - 1
    assert widths / widths[0] == pytest.approx([1, 1, 2, 2, 3, 3], rel=0.01)


def test_edge_width_uses_cover_without_exact_row_counts(monkeypatch):
    lesson = train_lesson(builtin.load("moons"), {"n_estimators": 5, "max_depth": 2})
    monkeypatch.setattr(type(lesson), "is_approximate", lambda *_: True)
    covers = np.sort([node.H for node in lesson.run.trees[4].reachable_nodes[1:]])
    widths = np.array(read_edge_widths(render_tree(lesson, 4))) - 1
    assert widths / widths.max() == pytest.approx(covers / covers.max(), abs=0.002)


def test_bar_and_fill_show_sign_and_size(lesson):
    marks = read_leaf_marks(render_tree(lesson))
    lengths, colors, opacities = zip(*(marks[path] for path in ("LL", "RL", "LR", "RR")), strict=True)
    assert np.array(lengths) / abs(lengths[0]) == pytest.approx(np.array([-7, 20 / 3, 2, -1.5]) / 7, abs=0.01)
    assert colors[0] == colors[3] != colors[1] == colors[2]
    assert list(opacities) == sorted(set(opacities), reverse=True)


def test_fills_fade_in_later_trees_and_bars_do_not(lesson):
    first, last = (read_leaf_marks(render_tree(lesson, index)).values() for index in (0, 2))
    assert max(mark[2] for mark in last) < max(mark[2] for mark in first)
    assert max(abs(mark[0]) for mark in last) == pytest.approx(max(abs(mark[0]) for mark in first), abs=0.1)


def test_undecided_nodes_have_no_marks_and_do_not_affect_scale(lesson):
    tree = lesson.run.trees[0]
    svg = render_tree(lesson, 0, GrowthState.from_step(tree, Step(StepKind.SPLIT, 0, "")))
    assert read_leaf_marks(svg) == {} and len(read_edge_widths(svg)) == 2
    marks = read_leaf_marks(render_tree(lesson, 0, GrowthState({"", "R", "RR"}, set())))
    assert marks.keys() == {"RR"}
    assert marks["RR"] == pytest.approx(read_leaf_marks(render_tree(lesson))["LL"], abs=0.1)


def test_pruned_split_becomes_marked_leaf():
    lesson = train_lesson(builtin.load("six_rows"), {"gamma": 70, "tree_method": "exact"})
    assert lesson.run.trees[0].pruned_paths == ("R",)
    assert read_leaf_marks(render_tree(lesson)).keys() == {"LL", "LR", "R"}
