"""The data that the frontend loads on demand. Each resource is a script, because `file:` pages cannot fetch."""

import json
from collections.abc import Callable

from ..formatting.notation import use_notation
from ..rendering import canvas
from ..scenes.client import SHARED_CACHE
from .search_index import build_search_index
from .thumbnails import render_thumbnails

# Each function takes `is_static`.
RESOURCE_BUILDERS: dict[str, Callable[[bool], object]] = {
    "search-index": build_search_index,
    "thumbnails": render_thumbnails,
}


def render_resource(name: str, is_static: bool = False) -> str:
    """Return the script of the resource `name`, for `loadResource` in course.js."""

    def render_script() -> str:
        with canvas.use_default_style(), use_notation("default"):
            value = RESOURCE_BUILDERS[name](is_static)
        return f"document.currentScript.resource = {json.dumps(value, separators=(',', ':'))};\n"

    return SHARED_CACHE.get_or_compute((render_resource, name, is_static), render_script)
