"""The player as a chapter of the app."""

from .replay import render_replay_html
from .screen import create_chapter

TRAIN = create_chapter(render_replay_html)
