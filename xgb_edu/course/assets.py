"""The script and style sheet that add search, progress and thumbnails to the frontend."""

import json

from ..rendering.html import render_template
from ..scenes.assets import concatenate_files
from . import COURSE

_SCRIPT_NAMES = ("progress_store", "progress_view", "search_ranking", "search_dialog", "course")


def build_script(resource_url: str, is_static: bool = False) -> str:
    """Return the JavaScript. `resource_url` is relative to the page, with `{name}` for a resource's name."""
    options = {
        "resourceUrl": resource_url,
        "isStatic": is_static,
        "pages": [chapter.page for chapter in COURSE if chapter.scenes],
        "dialogHtml": render_template("scenes/templates/search_dialog.html"),
    }
    source = concatenate_files(f"scenes/static/{name}.js" for name in _SCRIPT_NAMES)
    # The block scopes the declarations, because the page's scripts are concatenated into one module.
    return f"\n{{\n{source}initializeCourse({json.dumps(options)});\n}}\n"


SERVED_SCRIPT = build_script("stage/{name}.js")
STYLE = concatenate_files(["scenes/static/course.css"])
