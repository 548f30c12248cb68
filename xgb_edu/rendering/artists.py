"""Lines and text that skip the matplotlib steps which the app's plots do not need."""

from typing import Any

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.text import Text

from .svg import SvgRenderer

# The extent of a line of text above and below its baseline, in font sizes, as matplotlib lays it out.
_ASCENT, _DESCENT = 0.78, 492 / 2048
# For each vertical alignment, the height of the baseline above the text's position, in font sizes.
_BASELINE_OFFSETS = {
    "baseline": 0.0,
    "bottom": _DESCENT,
    "center": (_DESCENT - _ASCENT) / 2,
    "center_baseline": -_ASCENT / 2,
    "top": -_ASCENT,
}


class _AxesClipMixin:
    """Clip an artist to the existing bounding box of its axes. Matplotlib builds a new box for each artist."""

    def set_clip_path(self: Any, path: Any, transform: Any = None) -> None:
        if self.axes and path is self.axes.patch:
            self.set_clip_box(self.axes.bbox)
        else:
            super().set_clip_path(path, transform)  # type: ignore[misc]


class PlotLine(_AxesClipMixin, Line2D):
    pass


class PlotText(_AxesClipMixin, Text):
    def draw(self, renderer: RendererBase) -> None:
        draw_text(self, renderer)


def _needs_layout(text: Text) -> bool:
    """Return whether `text` is anything but one undecorated horizontal line with the default line spacing."""
    content = text.get_text()
    is_decorated = text.get_bbox_patch() or text.get_path_effects() or text.get_wrap() or "$" in content
    return bool(is_decorated or text.get_rotation() or "\n" in content or text.get_linespacing() != "normal")


def draw_text(text: Text, renderer: RendererBase) -> None:
    """Draw `text`. One horizontal line of SVG text needs no layout, because the browser aligns it."""
    if not isinstance(renderer, SvgRenderer) or _needs_layout(text):
        return Text.draw(text, renderer)
    if text.get_text() and text.get_visible():
        x, y = text.get_transform().transform(np.array(text.get_unitless_position())).tolist()
        if np.isfinite(x + y):
            baseline = y + _BASELINE_OFFSETS[text.get_verticalalignment()] * float(text.get_fontsize())
            renderer.draw_aligned_text(text, x, renderer.height - baseline)
    return None
