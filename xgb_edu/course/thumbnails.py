"""Reduce one figure of each chapter to a thumbnail without text."""

import re
from typing import override
from urllib.parse import parse_qsl

import numpy as np

from ..chapters.home.outline import ChapterCard
from ..scenes import SceneContext
from ..scenes.client import ClientContext
from ..scenes.frame import create_context, draw_scene
from . import COURSE, PARTS

FIGURE_SIZE = 480, 260  # Small, so that lines and markers stay visible in a card.
_FIGURE_PATTERN = re.compile(r'<svg[^>]* viewBox="([^"]*)"[^>]*>(.*?)</svg>', re.DOTALL)
_AXES_BOX_PATTERN = re.compile(r'<clipPath [^>]*><rect x="(.*?)" y="(.*?)" width="(.*?)" height="(.*?)"')
_TEXT_AND_LINK_PATTERN = re.compile(
    r'<(text|title)\b.*?</\1>|</?a\b[^>]*>| (?:data-[\w-]+|aria-\w+|class|role|tabindex)="[^"]*"', re.DOTALL
)


class _ThumbnailContext(SceneContext):
    @override
    def compute_figure_size(self, width_fraction: float = 1, height: float = 0) -> tuple[float, float]:
        return FIGURE_SIZE


def render_thumbnail(card: ChapterCard) -> str:
    """Return the SVG of `card`, or "" if its scene has no figure at `card.figure_index`."""
    page, _, query = (card.thumbnail_url or card.chapter.page).partition("?")
    context = create_context(COURSE, page, dict(parse_qsl(query)), ClientContext(is_narrow=True))
    screen = draw_scene(_ThumbnailContext(context.state, context.chapter, context.scene))
    figures = _FIGURE_PATTERN.findall("".join(screen.panels.values()))
    if card.figure_index >= len(figures):
        return ""
    view_box, content = figures[card.figure_index]
    x, y, width, height = _compute_axes_bounds(content) or map(float, view_box.split())
    # The inner element clips the ticks and legends that lie outside the axes.
    return (
        f'<svg viewBox="0 0 {width:g} {height:g}" width="100%" height="100%" stroke-linejoin="round">'
        f'<svg viewBox="{x:g} {y:g} {width:g} {height:g}">{_TEXT_AND_LINK_PATTERN.sub("", content)}</svg></svg>'
    )


def _compute_axes_bounds(svg: str) -> list[float]:
    """Return the x, y, width and height of the box inside the axis lines, or [] if `svg` has no axes."""
    boxes = np.array(_AXES_BOX_PATTERN.findall(svg), dtype=float)
    if not boxes.size:
        return []
    start, end = boxes[:, :2].min(axis=0) + 1, (boxes[:, :2] + boxes[:, 2:]).max(axis=0) - 1
    return [*start, *(end - start)]


def render_thumbnails(is_static: bool) -> dict[str, str]:
    """Return the thumbnails by page. A static site omits the pages that need the server."""
    cards = [card for part in PARTS for card in part.cards if card.chapter.scenes or not is_static]
    return {card.chapter.page: render_thumbnail(card) for card in cards}
