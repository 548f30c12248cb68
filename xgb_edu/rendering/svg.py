"""A matplotlib renderer that writes compact inline SVG, several times faster than the built-in one.

Text uses the browser's fonts, and the foreground and background colors follow the page's theme.
"""

import base64
import io
import math
import zlib
from functools import lru_cache
from html import escape
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.image import imsave
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Transform
from numpy.typing import NDArray

from . import palette

HALO_GID = "halo"  # The gid of text that is outlined to stay legible over other artists.
_PATH_COMMANDS = {
    int(Path.STOP): "",
    int(Path.MOVETO): "M%g %g",
    int(Path.LINETO): "L%g %g",
    int(Path.CURVE3): "Q%g %g",
    int(Path.CURVE4): "C%g %g",
    int(Path.CLOSEPOLY): "z",
}
# The format of a vertex, by (previous code, code). A repeated L, Q or C is implicit.
_VERTEX_TEMPLATES = {
    (previous_code, code): " %g %g"
    if code == previous_code and command.startswith(("L", "Q", "C"))
    else command
    for previous_code in _PATH_COMMANDS
    for code, command in _PATH_COMMANDS.items()
}
_TEXT_ANCHORS = {"left": ("start", 0), "center": ("middle", 0.5), "right": ("end", 1)}


@lru_cache(1024)
def _format_paint(attribute: str, rgba: tuple[float, ...]) -> str:
    color = "#{:02x}{:02x}{:02x}".format(*(round(255 * part) for part in rgba[:3]))
    alpha = rgba[3] if len(rgba) > 3 else 1
    opacity = f' {attribute}-opacity="{alpha:.2f}"' if alpha < 1 else ""
    return f' {attribute}="{palette.THEME_COLORS.get(color, color)}"{opacity}'


def _format_path_data(path: Path) -> str:
    codes = np.asarray(path.codes)
    template = "".join(map(_VERTEX_TEMPLATES.__getitem__, pairwise([int(Path.STOP), *codes.tolist()])))
    points = np.asarray(path.vertices)[(codes != Path.STOP) & (codes != Path.CLOSEPOLY)]
    return template % tuple(points.round(1).ravel().tolist())


class SvgRenderer(RendererBase):
    def __init__(self, width: float, height: float, name: str) -> None:
        """Create a renderer. `name` prefixes element ids, so it must be unique among the figures of a page."""
        super().__init__()
        self.width, self.height, self.name = width, height, name
        self.parts: list[str] = []
        self._flip_y = Affine2D().scale(1, -1).translate(0, height)
        self._definition_ids: dict[tuple[str, str], str] = {}
        self._gids: list[str | None] = []
        self._is_in_legend = False

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self.width, self.height

    def option_scale_image(self) -> bool:
        return True

    def option_image_nocomposite(self) -> bool:
        return True

    def open_group(self, s: str, gid: str | None = None) -> None:
        if s == "legend":
            self._is_in_legend = True
        self._gids.append(None if gid == HALO_GID else gid)
        if self._gids[-1]:
            self.parts.append(f'<g id="{gid}">')

    def close_group(self, s: str) -> None:
        if s == "legend":
            self._is_in_legend = False
        if self._gids.pop():
            self.parts.append("</g>")

    def _define_element(self, tag: str, content: str, attributes: str = "") -> str:
        if (tag, content) not in self._definition_ids:
            name = self._definition_ids[tag, content] = f"{self.name}-{len(self._definition_ids)}"
            self.parts.append(f'<{tag} id="{name}"{attributes}>{content}</{tag}>')
        return f"url(#{self._definition_ids[tag, content]})"

    def _format_clip_path(self, gc: GraphicsContextBase) -> str:
        box = gc.get_clip_rectangle()
        if box is None:
            return ""
        (x0, y0), (x1, y1) = box.get_points().tolist()
        size = f'x="{x0:.1f}" y="{self.height - y1:.1f}" width="{x1 - x0:.1f}" height="{y1 - y0:.1f}"'
        return f' clip-path="{self._define_element("clipPath", f"<rect {size}/>")}"'

    def _format_style(self, gc: GraphicsContextBase, face: Any) -> str:
        if face is not None and gc.get_forced_alpha():
            face = (*face[:3], gc.get_alpha())
        style = ' fill="none"' if face is None else _format_paint("fill", tuple(face))
        if gc.get_linewidth():
            style += f'{_format_paint("stroke", tuple(gc.get_rgb()))} stroke-width="{gc.get_linewidth():g}"'
            if gc.get_capstyle() == "round":
                style += ' stroke-linecap="round"'
            if dashes := gc.get_dashes()[1]:
                style += (
                    f' stroke-dasharray="{" ".join(f"{dash:.1f}" for dash in np.ravel(dashes).tolist())}"'
                )
        return style

    def _format_transformed_path(self, path: Path, transform: Transform) -> str:
        # Browsers discard a path with very large coordinates.
        clip_bounds = (-self.width, -self.height, 2 * self.width, 2 * self.height)
        affine = Affine2D(self._flip_y.get_matrix() @ transform.get_affine().get_matrix())
        return _format_path_data(path.cleaned(affine, remove_nans=True, clip=clip_bounds, curves=True))

    def draw_path(
        self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None
    ) -> None:
        if commands := self._format_transformed_path(path, transform):
            self.parts.append(
                f'<path d="{commands}"{self._format_style(gc, rgbFace)}{self._format_clip_path(gc)}/>'
            )

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker_path: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        rgbFace: Any = None,
    ) -> None:
        """Draw one invisible path with a marker at each vertex, instead of one element per marker."""
        shape = _format_path_data(marker_path.cleaned(marker_trans + Affine2D().scale(1, -1), curves=True))
        marker = f'<path d="{shape}"{self._format_style(gc, rgbFace)}/>'
        url = self._define_element("marker", marker, ' markerUnits="userSpaceOnUse" overflow="visible"')
        points = self._flip_y.transform(trans.transform(path.vertices))
        points = points[(np.abs(points) < 1e5).all(axis=1)]
        if len(points):
            commands = _format_path_data(Path(np.vstack([points, points[-1:]])).cleaned())
            marker_attributes = f'marker-start="{url}" marker-mid="{url}"'
            self.parts.append(
                f'<path d="{commands}" fill="none" {marker_attributes}{self._format_clip_path(gc)}/>'
            )

    def draw_image(self, gc: GraphicsContextBase, x: float, y: float, im: Any, transform: Any = None) -> None:
        png = io.BytesIO()
        imsave(png, im, format="png", pil_kwargs={"compress_level": 3}, metadata={"Software": None})  # type: ignore[dict-item]
        rows, columns = im.shape[:2]
        scale_transform = transform or Affine2D().scale(columns, rows)
        image_transform = (
            Affine2D().scale(1 / columns, 1 / rows)
            + scale_transform
            + Affine2D().translate(x, y)
            + self._flip_y
        )
        matrix = " ".join(f"{value:.6g}" for value in Affine2D(image_transform.get_matrix()).to_values())
        self.parts.append(
            f'<g{self._format_clip_path(gc)}><image width="{columns}" height="{rows}" transform="matrix({matrix})" '
            f'style="image-rendering: pixelated" href="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"/></g>'
        )

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        """Estimate the text's extent. An estimate suffices, because the browser aligns the text."""
        size = prop.get_size_in_points()
        return 0.55 * size * len(s), size, 0.22 * size

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        anchor, anchor_fraction = _TEXT_ANCHORS[mtext.get_horizontalalignment() if mtext else "left"]
        anchor_offset = anchor_fraction * self.get_text_width_height_descent(s, prop, ismath)[0]
        x, y = (
            x + anchor_offset * math.cos(math.radians(angle)),
            y - anchor_offset * math.sin(math.radians(angle)),
        )
        rotation = f' transform="rotate({-angle:g} {x:.1f} {y:.1f})"' if angle else ""
        style = self._format_text_style(gc.get_rgb(), prop, rotation, mtext and mtext.get_gid())
        self.write_text(x, y, s, prop.get_size_in_points(), anchor, style)

    def draw_aligned_text(self, text: Text, x: float, y: float) -> None:
        """Draw one horizontal line of `text`, with its horizontal anchor at `x` and its baseline at `y`."""
        font, gid = text.get_fontproperties(), text.get_gid()
        style = self._format_text_style(to_rgba(text.get_color(), text.get_alpha()), font, "", gid)
        anchor = _TEXT_ANCHORS[text.get_horizontalalignment()][0]
        self.open_group("text", gid)
        self.write_text(x, y, text.get_text(), font.get_size_in_points(), anchor, style)
        self.close_group("text")

    def _format_text_style(self, rgba: Any, font: FontProperties, rotation: str, gid: str | None) -> str:
        # Matplotlib's default black follows the theme, except in a legend, which has its own white background.
        follows_theme = tuple(rgba) == (0, 0, 0, 1) and not self._is_in_legend
        style = _format_paint("fill", to_rgba(palette.FOREGROUND) if follows_theme else tuple(rgba))
        if font.get_weight() == "bold":
            style += ' font-weight="700"'
        style += rotation
        if gid == HALO_GID:
            style += (
                f' stroke="{palette.THEME_COLORS[palette.BACKGROUND]}" stroke-width="5" paint-order="stroke"'
            )
        return style

    def write_text(self, x: float, y: float, text: str, size: float, anchor: str, style: str) -> None:
        position = f'x="{x:.1f}" y="{y:.1f}" font-size="{size:g}" text-anchor="{anchor}"'
        self.parts.append(f"<text {position}{style}>{escape(text)}</text>")

    def draw_axis(
        self, corners: NDArray, ticks: list[tuple[float, str]], size: float, is_vertical: bool
    ) -> None:
        """Draw an axis along the left or bottom edge. Each of `ticks` is (pixel coordinate, label)."""
        (left, bottom), (right, top) = self._flip_y.transform(corners).tolist()
        line = f"M{left:.1f} {bottom:.1f}" + (f"V{top:.1f}" if is_vertical else f"H{right:.1f}")
        for pixel, text in ticks:
            x, y = (left, self.height - pixel) if is_vertical else (pixel, bottom)
            line += f"M{x:.1f} {y:.1f}" + ("h-3" if is_vertical else "v3")
            position = (x - 5, y + 0.35 * size) if is_vertical else (x, y + 3 + size)
            self.write_text(*position, text, size, "end" if is_vertical else "middle", ' fill="currentColor"')
        self.parts.append(f'<path d="{line}" fill="none" stroke="{palette.MUTED}"/>')


def format_opening_tag(
    width: float, height: float, description: str, role: str = "img", attributes: str = ""
) -> str:
    """Return the opening tag of a scalable SVG, with `description` as its alternative text."""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height:g}" data-picture="" tabindex="0" '
        f'role="{role}" aria-label="{escape(description)}" stroke-linejoin="round"{attributes}>'
    )


def render_figure(figure: Figure, description: str, attributes: str = "") -> str:
    width, height = figure.bbox.size
    renderer = SvgRenderer(width, height, f"p{zlib.crc32(description.encode(errors='replace')):x}")
    for artist in (*figure.axes, *figure.texts, *figure.legends):
        artist.draw(renderer)
    return f"{format_opening_tag(width, height, description, attributes=attributes)}{''.join(renderer.parts)}</svg>"
