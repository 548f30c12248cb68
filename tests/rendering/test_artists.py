"""Compare the shortcuts of `xgb_edu.rendering` with matplotlib's own constructors, layout and clipping."""

import gc
import io
import weakref
from itertools import product

import matplotlib
import numpy as np
import pytest
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from xgb_edu.rendering import canvas, palette, svg


def render_with_text(add_text, content, style):
    figure, axes = canvas.create_plot(400, 300)
    add_text(axes, 0.3712, 0.6123, content, **style)
    return canvas.to_svg(figure, "A plot")


def add_plot_text(axes, *arguments, **style):
    return axes.text(*arguments, **style)


@pytest.mark.parametrize(
    "style",
    [
        *(
            {"ha": ha, "va": va, "fontsize": 31}
            for ha, va in product(
                ("left", "right"), ("baseline", "bottom", "center", "center_baseline", "top")
            )
        ),
        {"ha": "center", "weight": "bold", "color": palette.ACCENT, "alpha": 0.5, "gid": svg.HALO_GID},
        {"gid": "label"},
        {"va": "top", "linespacing": 2},
        {"rotation": 90},
        {"bbox": {"facecolor": "red"}},
        {"visible": False},
    ],
    ids=str,
)
def test_text_matches_matplotlib_layout(style):
    for content in ("g < 1 & h", "two\nlines", r"\$5"):
        assert render_with_text(add_plot_text, content, style) == render_with_text(Axes.text, content, style)


def test_copied_plot_matches_a_constructed_one_after_resizing():
    def render_outputs(figure):
        canvas.to_svg(figure, "A plot")  # This caches the transforms, which the next line must invalidate.
        figure.set_figheight(6)
        png = io.BytesIO()
        figure.savefig(png, format="raw", dpi=50)
        return canvas.to_svg(figure, "A plot"), png.getvalue()

    figure, axes = canvas.create_plot(400, 300)
    canvas.draw_line(axes, [0, 5], [1, 9], palette.ACCENT)
    stock_axes = canvas.add_axes(canvas.create_figure(400, 300), 50, 40, 336, 234)
    stock_axes.add_line(Line2D([0, 5], [1, 9], color=palette.ACCENT, linewidth=2))
    for plot_axes in (axes, stock_axes):
        plot_axes.set(xlim=(1, 3), ylim=(2, 4))
    assert render_outputs(figure) == render_outputs(stock_axes.figure)


def test_plots_of_one_size_share_no_state():
    with matplotlib.rc_context({"axes.xmargin": 0.4}):
        figure, axes = canvas.create_plot(411, 300)
    empty_svg = canvas.to_svg(figure, "A plot")
    canvas.set_labels(axes, "salary", x="age")
    canvas.draw_line(axes, [0, 50], [1, 90], palette.ACCENT)
    next_figure, next_axes = canvas.create_plot(411, 300)
    assert canvas.to_svg(next_figure, "A plot") == empty_svg
    assert next_axes.get_xmargin() == matplotlib.rcParamsDefault["axes.xmargin"]


def test_plot_keeps_its_evicted_template_alive():
    figure, _ = canvas.create_plot(412, 300)
    template_reference = weakref.ref(canvas._build_plot_template(412, 300, 50)[0])
    canvas._build_plot_template.cache_clear()
    gc.collect()
    assert template_reference() not in (None, figure)


def test_path_data_omits_repeated_commands():
    axes = canvas.add_axes(canvas.create_figure(100, 100), 0, 0, 100, 100)
    vertices = [(1, 99), (2.26, 98), (3, 97), (4, 96), (5, 95), (0, 0), (7, 93), (8, 92)]
    codes = [Path.MOVETO, *[Path.LINETO] * 2, *[Path.CURVE3] * 2, Path.CLOSEPOLY, Path.MOVETO, Path.LINETO]
    axes.add_artist(PathPatch(Path(np.array(vertices) / 100, codes)))
    assert 'd="M1 1L2.3 2 3 3Q4 4 5 5L1 1zM7 7L8 8"' in canvas.to_svg(axes.figure, "A path")
