"""The scene API and its renderer, shared by the app, notebooks and standalone HTML files."""

from .context import SceneContext
from .scene import Chapter, Link, Panels, Scene, Screen, UnsupportedDataError
from .url_state import build_navigation

__all__ = [
    "Chapter",
    "Link",
    "Panels",
    "Scene",
    "SceneContext",
    "Screen",
    "UnsupportedDataError",
    "build_navigation",
]
