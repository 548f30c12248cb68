"""The URL state is a page and a query. A navigation is a relative URL that changes it.

`?step=0.L&row=` changes two keys and keeps the others; an empty value removes its key. `derivation?at=2` opens
a chapter.
"""

from collections.abc import Mapping
from urllib.parse import urlencode

from ..engine.params import PARAM_SPECS

type Query = Mapping[str, str]

DATA_KEYS = ("dataset", "table", "sample")
SETTING_KEYS = (*PARAM_SPECS, "loss", "forced")
# `only=here` marks data that came from a link; it does not persist when the user leaves the chapter.
POSITION_KEYS = ("at", "step", "row", "more", "page", "only", "notation")
# These do not affect rendering in Python, so the frontend handles them without requesting a frame.
FRONTEND_KEYS = ("view", "sidebar", "zoom", "by", "threshold", "missing", "anchor")


def build_navigation(page: str = "", /, **query: object) -> str:
    return f"{page}?{urlencode({name: '' if value is None else value for name, value in query.items()}, safe=',:')}"
