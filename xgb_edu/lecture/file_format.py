"""Parse and format lecture files.

docs/teaching.md specifies the Markdown format. Every release must read all earlier format versions.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import starmap, takewhile
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from ..course import COURSE
from ..data.dataset import UPLOAD_KEY, Dataset
from ..engine.errors import InputError
from ..formatting.notation import Notation
from ..scenes.client import get_upload_id
from .table_format import NumberedLine, deserialize_table, serialize_table

FORMAT_VERSION = 1
_HEADER_PATTERN = re.compile(r"<!-- xgb-edu lecture (\d{1,9}) -->")
_LINK_PATTERN = re.compile(r"\[(Show|Until)\]\((\S*)\)")
_TABLE_PATTERN = re.compile(r"```table (\w+)")
# Matches slide text that must be escaped, because it would be parsed as lecture syntax.
_SYNTAX_PATTERN = r"\\*(?:##? |##?$|>|\[Show\]|\[Until\]|```table)"
_UNUSED_LINE_WARNING = "Line {} is kept, but not used. {}"


class _TableBlock(NamedTuple):
    line_number: int  # The line of the opening fence.
    name: str
    lines: list[NumberedLine]


@dataclass(frozen=True)
class Slide:
    title: str
    address: str = ""  # The relative URL, "page?query". It is empty for a plain slide.
    until: str = ""  # The last step of a range of player steps, in the syntax of `step=`.
    text: str = ""  # The Markdown body of a plain slide.
    notes: str = ""  # The speaker's notes, in Markdown.
    unread: str = ""  # Link lines that failed to parse, verbatim.

    @property
    def page(self) -> str:
        return self.address.partition("?")[0]

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.address.partition("?")[2]))

    @property
    def table_id(self) -> str | None:
        """The id of the uploaded table, or None if the scene uses none."""
        return self.query.get("table", "") if self.query.get("dataset") == UPLOAD_KEY else None

    def resolve_notation(self, lecture_notation: Notation) -> Notation:
        """Return "paper" if the slide's URL specifies it, and otherwise `lecture_notation`."""
        return "paper" if self.query.get("notation") == "paper" else lecture_notation

    def with_query(self, **updates: str) -> Slide:
        return replace(self, address=f"{self.page}?{urlencode(self.query | updates, safe=',:')}")


@dataclass(frozen=True)
class Lecture:
    title: str
    slides: tuple[Slide, ...]
    tables: Mapping[str, Dataset] = field(default_factory=dict)  # Keyed by the id in `table=`.
    warnings: tuple[str, ...] = ()  # One for each ignored line, with the reason.
    unparsed_text: str = ""  # The text before the first slide, then the unused tables, verbatim.


def format_lecture(lecture: Lecture) -> str:
    preface, *unused_tables = map(str.strip, re.split("(?m)^(?=```table )", lecture.unparsed_text))
    parts = [f"<!-- xgb-edu lecture {FORMAT_VERSION} -->\n# {' '.join(lecture.title.split())}", preface]
    for slide in lecture.slides:
        until_url = slide.until and slide.with_query(step=slide.until).address
        parts += [
            f"## {' '.join(slide.title.split())}",
            slide.address and f"[Show]({slide.with_query().address})",
            until_url and f"[Until]({until_url})",
            slide.unread.strip(),
            re.sub(f"(?m)^(?={_SYNTAX_PATTERN})", r"\\", slide.text.strip()),
            "\n".join(f"> {line}".rstrip() for line in slide.notes.strip().splitlines()),
        ]
    parts += [
        f"```table {table_id}\n{serialize_table(table)}\n```" for table_id, table in lecture.tables.items()
    ]
    return "\n\n".join(filter(None, parts + unused_tables)) + "\n"


def parse_lecture(text: str) -> Lecture:
    """Parse `text`, reporting invalid lines in `Lecture.warnings`.

    Raise InputError only if the header is missing or its version exceeds FORMAT_VERSION.
    """
    header, *body_lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    if not (header_match := _HEADER_PATTERN.fullmatch(header.strip())):
        raise InputError(
            f"This is not a lecture: its first line must be <!-- xgb-edu lecture {FORMAT_VERSION} -->."
        )
    if int(header_match[1]) > FORMAT_VERSION:
        raise InputError(f"This lecture is in format {header_match[1]}. Upgrade xgb_edu to open it.")
    title, preface, warnings = "", "", []
    slides: list[Slide] = []
    blocks: list[_TableBlock] = []
    lines = starmap(NumberedLine, enumerate(body_lines, start=2))
    for line_number, line in lines:
        if table_match := _TABLE_PATTERN.fullmatch(line.strip()):
            table_lines = list(takewhile(lambda entry: entry.text.strip() != "```", lines))
            blocks.append(_TableBlock(line_number, table_match[1], table_lines))
        elif line.startswith("## ") or line == "##":
            slides.append(Slide(line[2:].strip()))
        elif slides:
            try:
                slides[-1] = _parse_slide_line(slides[-1], line)
            except InputError as error:
                warnings.append(_UNUSED_LINE_WARNING.format(line_number, error))
                slides[-1] = replace(slides[-1], unread=f"{slides[-1].unread}\n{line}".strip())
        elif (line.startswith("# ") or line == "#") and not title:
            title = line[1:].strip()
        else:
            preface += f"{line}\n"
            if line.strip():
                warnings.append(
                    _UNUSED_LINE_WARNING.format(
                        line_number, "It comes before the first slide, which starts with ##."
                    )
                )
    return _attach_tables(
        Lecture(title, tuple(map(_normalize_slide, slides)), {}, tuple(warnings), preface.strip()), blocks
    )


def _normalize_slide(slide: Slide) -> Slide:
    text, notes = slide.text.strip(), slide.notes.strip()
    if slide.address:  # A scene fills the screen, so the text moves to the speaker's notes.
        text, notes = "", f"{text}\n\n{notes}".strip()
    return replace(slide, text=text, notes=notes)


def _attach_tables(lecture: Lecture, blocks: list[_TableBlock]) -> Lecture:
    warnings, unparsed_text = list(lecture.warnings), lecture.unparsed_text
    tables: dict[str, Dataset] = {}
    for line_number, name, lines in blocks:
        try:
            table = deserialize_table(lines)
            if name in tables:
                raise InputError("An earlier table has the same name.")
            if not any(slide.table_id == name for slide in lecture.slides):
                raise InputError("No slide shows this table.")
            tables[name] = table
        except InputError as error:
            warnings.append(_UNUSED_LINE_WARNING.format(line_number, error))
            unparsed_text = "\n".join(
                [unparsed_text, f"```table {name}", *(text for _, text in lines), "```"]
            ).strip()
    ids_by_name = {
        name: get_upload_id(table) for name, table in tables.items()
    }  # Editing a table changes its id.
    slides = []
    for slide in lecture.slides:
        if slide.table_id in ids_by_name:
            slide = slide.with_query(table=ids_by_name[slide.table_id])
        elif slide.table_id is not None:
            warnings.append(f"“{slide.title}” uses a table that is not in the file.")
        updated_links = re.sub(
            r"(?<=[?&]table=)\w+", lambda match: ids_by_name.get(match[0], match[0]), slide.unread
        )
        slides.append(replace(slide, unread=updated_links))
    tables_by_id = {ids_by_name[name]: table for name, table in tables.items()}
    return Lecture(lecture.title, tuple(slides), tables_by_id, tuple(warnings), unparsed_text)


def _parse_slide_line(slide: Slide, line: str) -> Slide:
    if line.startswith(">"):
        return replace(slide, notes=f"{slide.notes}{line[1:].removeprefix(' ')}\n")
    if not line.startswith(("[Show]", "[Until]")):
        return replace(slide, text=slide.text + re.sub(rf"^\\(?={_SYNTAX_PATTERN})", "", line) + "\n")
    if not (link_match := _LINK_PATTERN.fullmatch(line.strip())):
        raise InputError("Write a link as [Show](page?query), with no spaces.")
    try:
        url = urlsplit(link_match[2])  # The scheme and host of an absolute URL are ignored.
    except ValueError:
        raise InputError(f"{link_match[2]!r:.40} is not a valid URL.") from None
    page = url.path.rpartition("/")[2] or "home"
    scenes = [scene for chapter in COURSE if chapter.page == page for scene in chapter.scenes]
    if not scenes:
        raise InputError(f"No chapter is called {page!r:.40}.")
    linked_slide = Slide("", f"{page}?{url.query}")
    if (scene_id := linked_slide.query.get("at")) and not any(scene.matches_id(scene_id) for scene in scenes):
        raise InputError(f"That chapter has no scene called {scene_id!r:.40}.")
    if link_match[1] == "Show":
        if slide.address:
            raise InputError("A slide shows one scene. Start another with ##.")
        return replace(slide, address=linked_slide.address)
    if slide.page != "train" or "step" not in linked_slide.query:
        raise InputError("[Until] needs a step=, and must follow a [Show] of the player.")
    return replace(slide, until=linked_slide.query["step"])
