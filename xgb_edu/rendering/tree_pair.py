"""Render two titled trees side by side, at the same scale."""

import re
from collections.abc import Mapping

import graphviz

from . import palette
from .tree import render_diagram

_VIEW_BOX_PATTERN = re.compile(r'viewBox="0 0 (\S+) (\S+)"')
_MAX_WIDTH_PATTERN = re.compile(r"max-width: [0-9.]+em")


def render_tree_pair(diagrams: Mapping[str, graphviz.Digraph], description: str) -> list[str]:
    """Return an SVG for each title in `diagrams`. Titles must not be user input, because DOT interprets
    escapes.
    """
    figures = []
    for title, diagram in diagrams.items():
        diagram.attr(
            label=title, labelloc="t", fontname="Helvetica-Bold", fontsize="15", fontcolor=palette.FOREGROUND
        )
        figures.append(render_diagram(diagram, f"{description}: {title}"))
    # The page scales each SVG to half its width, so both get the same viewBox size and max-width.
    widths, heights = (
        [float(_VIEW_BOX_PATTERN.findall(figure)[0][dimension]) for figure in figures] for dimension in (0, 1)
    )
    max_width_style = _MAX_WIDTH_PATTERN.findall(figures[widths.index(max(widths))])[0]
    view_boxes = (
        f'viewBox="{(width - max(widths)) / 2:g} 0 {max(widths):g} {max(heights):g}"' for width in widths
    )
    return [
        _MAX_WIDTH_PATTERN.sub(max_width_style, _VIEW_BOX_PATTERN.sub(view_box, svg, 1), 1)
        for view_box, svg in zip(view_boxes, figures, strict=True)
    ]
