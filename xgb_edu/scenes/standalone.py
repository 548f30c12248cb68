"""Package frames and the frontend as one HTML file that needs no server."""

import base64
import gzip
import json
from collections.abc import Iterable, Sequence

from markupsafe import Markup

from ..rendering.html import render_template
from . import assets
from .frame import Frame
from .scene import Chapter


def render_page(
    course: Sequence[Chapter], title: str, body: str, script: str = "", allow_local_scripts: bool = False
) -> str:
    """Return a complete HTML document. `allow_local_scripts` permits scripts from the file's directory."""
    html = render_template(
        "scenes/templates/saved.html",
        title=title,
        body=Markup(body),
        script=Markup(script),
        allow_local_scripts=allow_local_scripts,
        style=Markup(assets.build_style_sheet(course)),
        font=base64.b64encode(assets.FONT_PATH.read_bytes()).decode(),
    )
    return f"{html}"


def pack_frames(frames: Iterable[tuple[str, Frame | str]], **metadata: object) -> str:
    """Return `frames`, keyed by query, and `metadata` as base64-encoded, gzipped JSON for packed.js."""
    panel_indices: dict[str, int] = {}  # Many frames share a panel, so each is stored once.

    def pack_frame(frame: Frame) -> dict[str, object]:
        panels = {
            name: panel_indices.setdefault(html, len(panel_indices)) for name, html in frame["panels"].items()
        }
        return {**frame, "panels": panels}

    packed_frames = {query: frame if isinstance(frame, str) else pack_frame(frame) for query, frame in frames}
    contents = json.dumps(
        {"frames": packed_frames, "texts": list(panel_indices), **metadata}, ensure_ascii=False
    )
    return base64.b64encode(gzip.compress(contents.encode(errors="replace"), 6, mtime=0)).decode()


def render_standalone_html(
    chapter: Chapter, title: str, start: str, frames: Iterable[tuple[str, Frame | str]]
) -> str:
    """Return an HTML file of (query, frame) pairs. A string in place of a frame is an alias of another query;
    see saved.js.
    """
    data = pack_frames(frames, page=chapter.page, start=start)
    body = f'<div class="stage">{assets.SKELETON}</div><script type="text/plain" id="frames">{data}</script>'
    return render_page([chapter], title, body, assets.build_script([chapter], "packed", "saved"))
