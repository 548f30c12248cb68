"""Assemble the notes from the templates in `parts/`, one for each section."""

from collections.abc import Sequence
from functools import partial

from markupsafe import Markup

from ...formatting.latex import to_latex, to_latex_operand
from ...formatting.notation import SYMBOLS, get_notation
from ...formatting.numbers import format_number
from ...rendering.html import render_template
from ...scenes import Chapter, Scene, SceneContext, Screen
from .document import Document
from .example import build_example

PART_NAMES = (
    "trees",
    "boosting",
    "objective",
    "taylor",
    "leaves",
    "gain",
    "greedy",
    "shrinkage",
    "classification",
    "approximate",
    "sparsity",
    "blocks",
    "importance",
    "mistakes",
    "questions",
    "symbols",
)
SIGNIFICANT_DIGITS = 5  # The first tree's objectives, such as −35.125, are then exact.


def render_notes(context: SceneContext, chapters: Sequence[Chapter]) -> Markup:
    document = Document(chapters, context.state.client)
    values = {
        "document": document,
        "heading": document.render_heading,
        "equation": document.render_equation,
        "calculation": document.render_calculation,
        "figure": document.render_figure,
        "ref": document.create_reference,
        "link": document.render_scene_link,
        "number": partial(format_number, digits=SIGNIFICANT_DIGITS),
        "latex": partial(to_latex, digits=SIGNIFICANT_DIGITS),
        "operand": partial(to_latex_operand, digits=SIGNIFICANT_DIGITS),
        "example": build_example(context),
        "symbol_table": SYMBOLS,
    }
    parts = [render_template(f"chapters/notes/parts/{name}.html", **values) for name in PART_NAMES]
    return document.resolve_markup(render_template("chapters/notes/notes.html", parts=parts, **values))


def create_notes_chapter(chapters: Sequence[Chapter]) -> Chapter:
    """Return the notes, whose figures and links refer to the scenes of `chapters`."""

    def draw_notes(context: SceneContext) -> Screen:
        cache_key = render_notes, get_notation(), context.is_narrow, context.is_static
        html = context.state.get_or_compute(cache_key, lambda: render_notes(context, chapters))
        return Screen("document", {"notes": html})

    question = "How does XGBoost work, from start to finish?"
    return Chapter(
        "notes",
        "Notes",
        question,
        (Scene("notes", "", question, draw_notes, is_optional=True),),
        style="chapters/notes/notes.css",
        shows_notation_switch=True,
    )
