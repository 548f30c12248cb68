"""Matplotlib axes that avoid creating Tick objects, which take over half the time of a small plot.

This is the only module that uses matplotlib's private API: `Axes._init_axis`, `Axes._update_line_limits` and
`Axes._request_autoscale_view`. tests/rendering/test_matplotlib_private_api.py fails if one changes.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator

from .artists import PlotText, draw_text
from .svg import SvgRenderer

TICK_FONT_SIZE = 13


class _LazyTickAxis(Axis):
    """An axis that creates ticks only for matplotlib's own renderers, as in `Figure.savefig`."""

    def set_clip_path(self, path: Any, transform: Any = None) -> None:
        pass

    def set_tick_params(self, which: Any = "major", reset: bool = False, **style: Any) -> None:
        super().set_tick_params(which, True, **style)  # reset=True avoids creating the ticks.

    def set_ticks(self, ticks: Any, labels: Any = None, **_: Any) -> list[Any]:
        self.set_major_locator(FixedLocator(list(ticks)))
        if labels is not None:
            self.set_major_formatter(FixedFormatter(list(labels)))
        return []

    def get_major_ticks(self, numticks: int | None = None) -> list[Any]:
        ticks = super().get_major_ticks(numticks)
        for tick in ticks:
            tick.label1.set_parse_math(False)  # Render "$" literally.
        return ticks

    def draw(self, renderer: RendererBase) -> None:
        if not isinstance(renderer, SvgRenderer):
            return super().draw(renderer)
        if not self.get_visible():
            return None
        is_vertical, locations = isinstance(self, YAxis), np.asarray(self.get_majorticklocs(), float)
        corners = self.axes.bbox.get_points()
        points = np.column_stack([locations, locations])  # `transData` transforms x and y independently.
        pixels = self.axes.transData.transform(points)[:, int(is_vertical)].tolist()
        low, high = corners[:, int(is_vertical)]
        ticks = zip(pixels, self.get_major_formatter().format_ticks(locations.tolist()), strict=True)
        renderer.draw_axis(
            corners,
            [(pixel, label) for pixel, label in ticks if low - 0.5 <= pixel <= high + 0.5],
            TICK_FONT_SIZE,
            is_vertical,
        )
        return draw_text(self.label, renderer)


class _LazyTickXAxis(_LazyTickAxis, XAxis):
    pass


class _LazyTickYAxis(_LazyTickAxis, YAxis):
    pass


class LazyTickAxes(Axes):
    title_pad = 10.0  # The default distance from the axes to a title's baseline, in points.

    def _init_axis(self) -> None:  # Matplotlib's hook for custom projections.
        self.xaxis, self.yaxis = _LazyTickXAxis(self, clear=False), _LazyTickYAxis(self, clear=False)
        for side, spine in self.spines.items():
            spine.register_axis(self.yaxis if side in ("left", "right") else self.xaxis)

    def _update_line_limits(self, line: Line2D) -> None:
        if line.get_transform() is self.transData:  # Skip the recursive comparison of transforms.
            self.update_datalim(line.get_xydata())
        else:
            super()._update_line_limits(line)  # type: ignore[misc]

    def draw(self, renderer: RendererBase) -> None:
        if not isinstance(renderer, SvgRenderer):
            return super().draw(renderer)
        self.get_xlim()  # Apply pending autoscaling.
        # Each axis draws its own spine, and the page supplies the background.
        frame_artists = {self.xaxis, self.yaxis, self.patch, *self.spines.values()}
        artists = [artist for artist in self.get_children() if artist not in frame_artists]
        artists.sort(key=lambda artist: artist.get_zorder())
        if self.axison:
            artists = [self.xaxis, self.yaxis, *artists]
        for artist in artists:
            artist.draw(renderer)
        return None

    def text(self, x: float, y: float, s: str, fontdict: Any = None, **style: Any) -> Text:
        text = PlotText(x, y, s, **{"clip_on": False, **(fontdict or {}), **style})
        self.add_artist(text)
        return text

    def set_title(
        self, label: str, fontdict: Any = None, loc: Any = None, pad: float | None = None, **style: Any
    ) -> Text:
        return super().set_title(label, fontdict, loc, self.title_pad if pad is None else pad, **style)


def request_autoscale(axes: Axes) -> None:
    """Mark the limits of `axes` as stale. Unlike `Axes.autoscale_view`, this defers the computation."""
    axes._request_autoscale_view()  # type: ignore[attr-defined]
