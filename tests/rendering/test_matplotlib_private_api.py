"""Detect changes in the private matplotlib API that `xgb_edu.rendering.axes` depends on."""

import ast
import inspect
import re
import textwrap
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import xgb_edu
from xgb_edu.rendering import canvas
from xgb_edu.rendering.axes import request_autoscale

PACKAGE_DIRECTORY = Path(xgb_edu.__file__).parent


def test_init_axis_has_the_body_that_the_override_replaces():
    (function,) = ast.parse(textwrap.dedent(inspect.getsource(Axes._init_axis))).body
    assert ast.unparse(function.args) == "self"
    assert {ast.unparse(statement) for statement in function.body} == {
        "self.xaxis = maxis.XAxis(self, clear=False)",
        "self.yaxis = maxis.YAxis(self, clear=False)",
        "self.spines.bottom.register_axis(self.xaxis)",
        "self.spines.top.register_axis(self.xaxis)",
        "self.spines.left.register_axis(self.yaxis)",
        "self.spines.right.register_axis(self.yaxis)",
    }


def test_axes_constructor_calls_init_axis_override():
    _, axes = canvas.create_plot(400, 300)
    assert type(axes.xaxis).__name__ == "_LazyTickXAxis"
    assert type(axes.yaxis).__name__ == "_LazyTickYAxis"


def test_request_autoscale_updates_limits_on_next_read():
    _, axes = canvas.create_plot(400, 300)
    axes.add_line(Line2D([0, 100], [0, 200]))
    assert axes.get_xlim() == (0, 1)
    request_autoscale(axes)
    assert (axes.get_xlim(), axes.get_ylim()) == ((-5, 105), (-10, 210))


def test_add_line_calls_update_line_limits_override(monkeypatch):
    _, axes = canvas.create_plot(400, 300)
    axes.axhline(7)  # Its transform is not `transData`, so the override delegates.
    assert tuple(axes.dataLim.intervaly) == (7, 7)
    monkeypatch.setattr(Axes, "_update_line_limits", None)
    axes.add_line(Line2D([1, 3, float("nan")], [2, 9, 50]))
    assert axes.dataLim.get_points().tolist() == [[1, 2], [3, 9]]


def test_only_the_axes_module_uses_private_matplotlib_members():
    figure, axes = canvas.create_plot(400, 300)
    instances = (figure, Figure().add_subplot(), axes.xaxis, Line2D([], []), axes.title)
    private_names = {name for instance in instances for name in dir(instance) if re.match("_[a-z]", name)}
    private_names.discard("_repr_html_")  # This is a public IPython protocol.
    usages = set()
    for path in PACKAGE_DIRECTORY.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "cls"):
                names = {node.attr}
            elif isinstance(node, ast.ClassDef) and node.bases:
                names = {member.name for member in node.body if isinstance(member, ast.FunctionDef)}
            else:
                continue
            usages |= {
                (path.relative_to(PACKAGE_DIRECTORY).as_posix(), name) for name in names & private_names
            }
    expected_names = ("_init_axis", "_request_autoscale_view", "_update_line_limits")
    assert usages == {("rendering/axes.py", name) for name in expected_names}
