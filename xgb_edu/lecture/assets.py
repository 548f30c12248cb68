"""The script and style sheet that add the lecture editor and presenter to the served frontend."""

import json

from ..course import COURSE, LECTURE
from ..rendering.html import render_template
from ..scenes.assets import concatenate_files
from ..scenes.frame import render_toolbar

_EDITOR_HTML = render_template("lecture/static/editor.html", toolbar=render_toolbar(COURSE, LECTURE))
_SCRIPT_PATHS = (f"lecture/static/{name}.js" for name in ("draft", "fit", "handout", "presenter", "editor"))

STYLE = concatenate_files(["lecture/static/lecture.css", "lecture/static/handout.css"])
SCRIPT = f"const EDITOR = {json.dumps(_EDITOR_HTML)};\n{concatenate_files(_SCRIPT_PATHS)}"
