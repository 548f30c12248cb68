"""Reuse the figures of other chapters' scenes as static images."""

import re
from collections.abc import Sequence
from urllib.parse import parse_qsl

from ...scenes import Chapter
from ...scenes.client import ClientContext
from ...scenes.frame import create_context, draw_scene

_INTERACTIVE_ATTRIBUTE_PATTERN = re.compile(r' (?:data-(?:drag|rows?|go|move|slide)|tabindex)="[^"]*"')
_ID_PATTERN = re.compile(r' id="|url\(#|href="#')
_OPENING_TAG_PATTERN = re.compile(r'<svg[^>]* viewBox="0 0 ([\d.]+) [^>]*>')


def render_scene_figures(
    chapters: Sequence[Chapter], client: ClientContext, url: str, id_prefix: str
) -> list[str]:
    """Return the SVGs of the scene at `url`, without event targets and with `id_prefix` on every element id."""
    page, _, query = url.partition("?")
    html = draw_scene(create_context(chapters, page, dict(parse_qsl(query)), client)).panels["pictures"]
    return [
        _make_static(svg, f"{id_prefix}-{index}-")
        for index, svg in enumerate(re.findall(r"<svg.*?</svg>", html, re.DOTALL))
    ]


def _make_static(svg: str, id_prefix: str) -> str:
    svg = _INTERACTIVE_ATTRIBUTE_PATTERN.sub("", svg)
    svg = _ID_PATTERN.sub(lambda match: match[0] + id_prefix, svg)
    return _OPENING_TAG_PATTERN.sub(_set_intrinsic_width, svg, count=1)


def _set_intrinsic_width(opening_tag: re.Match[str]) -> str:
    attributes = re.sub(r' style="[^"]*"', "", opening_tag[0].removesuffix(">"))
    return f'{attributes} style="--width: {opening_tag[1]}">'
