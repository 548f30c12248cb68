"""Bundle the frontend's scripts, style sheets and font for a page."""

import json
from collections.abc import Iterable, Sequence
from importlib.resources import files

from ..formatting.glossary import MARKED_TERMS
from ..rendering import palette
from .scene import Chapter
from .url_state import FRONTEND_KEYS, SETTING_KEYS

_PACKAGE = files("xgb_edu")
FONT_PATH = _PACKAGE / "scenes/static/math.woff2"
_STYLE_PATHS = ("scenes/static/tokens.css", "scenes/static/stage.css")
SKELETON = (_PACKAGE / "scenes/templates/stage.html").read_text("utf-8")
_SCRIPTS = (
    "morph",
    "place",
    "focus",
    "scrolling",
    "panel_parser",
    "stage",
    "walk",
    "pointing",
    "panning",
    "sketch",
    "downloads",
    "glossary",
)


def concatenate_files(paths: Iterable[str]) -> str:
    """Return the concatenated text of `paths`, which are relative to the package."""
    return "".join((_PACKAGE / path).read_text("utf-8") for path in paths)


def build_script(course: Sequence[Chapter], *host_scripts: str) -> str:
    """Return the frontend's JavaScript. `host_scripts` names the scripts that supply frames, such as "served"."""
    pages = [chapter.page for chapter in course if chapter.scenes]
    constants = {
        "LOOKS": FRONTEND_KEYS,
        "SETTINGS": SETTING_KEYS,
        "PAGES": pages,
        "GLOSSARY": MARKED_TERMS,
        "SKELETON": SKELETON,
    }
    declarations = "".join(f"const {name} = {json.dumps(value)};\n" for name, value in constants.items())
    return declarations + concatenate_files(f"scenes/static/{name}.js" for name in (*_SCRIPTS, *host_scripts))


def build_style_sheet(course: Sequence[Chapter]) -> str:
    colors = {"left": palette.LEFT, "right": palette.RIGHT, "accent": palette.ACCENT}
    style_paths = (*_STYLE_PATHS, *(chapter.style for chapter in course if chapter.style))
    variables = "".join(f"--{name}: {color}; " for name, color in colors.items())
    return f".stage {{ {variables}}}\n" + palette.SVG_TEXT_CSS + concatenate_files(style_paths)
