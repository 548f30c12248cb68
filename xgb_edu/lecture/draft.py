"""Convert a lecture to and from the JSON that the browser's editor and presenter use."""

from collections.abc import Sequence
from dataclasses import asdict
from importlib.resources import files
from itertools import starmap
from typing import Any, NotRequired, TypedDict

from ..formatting.notation import Notation, use_notation
from ..rendering.html import render_template
from .file_format import Lecture, Slide
from .markdown import render_heading, render_markdown
from .table_format import NumberedLine, deserialize_table, serialize_table

BUILTIN_LECTURES = {
    name: (files(__package__) / f"shipped/{name}.md").read_text("utf-8")
    for name in ("beginners", "derivation")
}


class LectureDraft(TypedDict):
    """A lecture as the browser stores it during editing."""

    title: str
    slides: list[dict[str, Any]]  # The fields of each `Slide`.
    tables: dict[str, str]  # Serialized tables by id.
    unread: NotRequired[str]  # See `Lecture.unparsed_text`.


class RenderedSlide(TypedDict):
    """A slide's URL and last step, with HTML for the toolbar, the projector and the speaker."""

    address: str
    until: str
    bar: str
    plain: str
    notes: str
    handoutNotes: str  # The notes alone, without the title and the next slide.


def to_draft(lecture: Lecture) -> LectureDraft:
    tables = {table_id: serialize_table(table) for table_id, table in lecture.tables.items()}
    slides = [asdict(slide) for slide in lecture.slides]
    return {"title": lecture.title, "slides": slides, "tables": tables, "unread": lecture.unparsed_text}


def from_draft(draft: LectureDraft) -> Lecture:
    """Build a lecture from `draft`, dropping the tables that no slide references."""
    slides = tuple(Slide(**slide) for slide in draft["slides"])
    referenced_ids = {slide.table_id for slide in slides}
    tables = {
        table_id: deserialize_table(list(starmap(NumberedLine, enumerate(text.split("\n"), start=1))))
        for table_id, text in draft["tables"].items()
        if table_id in referenced_ids
    }
    return Lecture(draft["title"], slides, tables, unparsed_text=draft.get("unread", ""))


def render_slides(lecture: Lecture, notation: Notation) -> list[RenderedSlide]:
    rendered_slides = []
    for index, slide in enumerate(lecture.slides):
        with use_notation(slide.resolve_notation(notation)):
            rendered_slides.append(_render_slide(lecture.slides, index))
    return rendered_slides


def _render_slide(slides: Sequence[Slide], index: int) -> RenderedSlide:
    slide = slides[index]

    def render_panel(panel: str) -> str:
        return render_template(
            "lecture/static/slide.html",
            panel=panel,
            slide=slide,
            slide_number=index + 1,
            slide_count=len(slides),
            next_slide=slides[index + 1] if index + 1 < len(slides) else None,
            render_markdown=render_markdown,
            render_heading=render_heading,
        )

    return RenderedSlide(
        address=slide.address,
        until=slide.until,
        bar=render_panel("bar"),
        plain=render_panel("plain"),
        notes=render_panel("notes"),
        handoutNotes=render_markdown(slide.notes),
    )
