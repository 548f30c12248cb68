"""The home page: the diagram of a boosting round, a button to start or continue, and the course's outline."""

from collections.abc import Callable, Sequence

from ...formatting.glossary import GLOSSARY
from ...rendering.html import render_html_table, render_template
from ...scenes import Chapter, Scene, SceneContext, Screen
from .outline import CoursePart

MAX_TREE_COUNT = 6
PLAY_DELAY_MS = 1200


def create_home_chapter(parts: Sequence[CoursePart], render_round: Callable[[int], str]) -> Chapter:
    """Return the home page. `render_round` returns the diagram of the round that follows a number of trees."""

    def draw_home(context: SceneContext) -> Screen:
        tree_count = context.add_slider(
            "trees", "Trees added so far", range(MAX_TREE_COUNT + 1), 0, animated=True
        )
        panels = {
            "home": render_template(
                "chapters/home/home.html", diagram=render_round(tree_count), slider=context.animated_slider
            ),
            "outline": render_template(
                "chapters/home/outline.html", parts=parts, is_static=context.is_static
            ),
        }
        return Screen(
            "home",
            panels,
            {"Glossary": lambda: render_html_table((), GLOSSARY.items(), text_columns=(0, 1))},
            frontend_data={"playDelay": PLAY_DELAY_MS},
        )

    scene = Scene("home", "", "See how XGBoost thinks", draw_home)
    return Chapter("home", "Home", "", (scene,), style="chapters/home/home.css")
