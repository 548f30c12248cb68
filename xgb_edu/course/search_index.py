"""Build the entries that search_ranking.js matches: scenes, sections of the notes, terms and parameters."""

import re
from collections.abc import Iterator, Sequence
from typing import TypedDict

from markupsafe import Markup

from ..analysis.regularizers import REGULARIZERS
from ..engine.params import NATIVE_ALIASES, PARAM_SPECS
from ..formatting.glossary import GLOSSARY
from ..scenes import build_navigation
from ..scenes.client import ClientContext
from ..scenes.frame import create_context, draw_scene, slugify
from . import COURSE, NOTES
from .keywords import KEYWORDS

GLOSSARY_URL, SETTINGS_URL = "home?more=glossary", "train?sidebar=open"
_NOTES_SECTION_PATTERN = re.compile(
    r'<hgroup id="([^"]+)"><h2><span>\d+</span>(.*?)</h2>.*?</hgroup>(.*?)</section>', re.DOTALL
)
_NOTES_QUESTION_PATTERN = re.compile(r'<li id="(question-[^"]+)"><h3>(.*?)</h3>(.*?)</li>', re.DOTALL)


class SearchEntry(TypedDict):
    title: str
    category: str  # The chapter's title, "Glossary" or "Parameter".
    summary: str
    url: str
    keywords: list[str]
    text: str  # Searched with the lowest weight, and not displayed.


def _create_entry(title: str, category: str, summary: str, url: str, text: str = "") -> SearchEntry:
    # Terms and parameters share a scene's URL, and rank below that scene.
    keywords = [] if category in ("Glossary", "Parameter") else _list_keywords(url)
    return SearchEntry(title=title, category=category, summary=summary, url=url, keywords=keywords, text=text)


def _list_keywords(url: str) -> list[str]:
    keywords = KEYWORDS[url].split(", ") if url in KEYWORDS else []
    return keywords + [NATIVE_ALIASES[keyword] for keyword in keywords if keyword in NATIVE_ALIASES]


def _generate_scene_entries(is_static: bool) -> Iterator[SearchEntry]:
    # A scene that two chapters share is listed only where it is required.
    required_draw_functions = {scene.draw for chapter in COURSE for scene in chapter.required_scenes}
    for chapter in COURSE[1:]:
        if chapter is NOTES or not (chapter.scenes or is_static):
            yield _create_entry(chapter.title, "Page", chapter.question, build_navigation(chapter.page))
            continue
        for scene in chapter.scenes:
            if not (scene.is_optional and scene.draw in required_draw_functions):
                summary = scene.question if scene.title else chapter.question
                url = build_navigation(chapter.page, at=scene.id)
                yield _create_entry(scene.title or chapter.title, chapter.title, summary, url)
    for name, regularizer in REGULARIZERS.items():
        if (url := f"overfitting?at=remedies&remedy={name}") in KEYWORDS:
            entry = _create_entry(regularizer.label, "Overfitting", regularizer.description, url)
            yield entry | {"url": f"{url}&strength="}  # A previous strength may be out of range.


def _extract_text(html: str) -> str:
    """Return the text of `html`, with "…" in place of each figure, table and formula that has a layout."""
    html = re.sub(
        r"<(svg|figure|table|math)\b.*?</\1>",
        lambda match: " … " if re.search(r"<(?:svg|table|mfrac|msu[bp])", match[0]) else match[0],
        html,
        flags=re.DOTALL,
    )
    return Markup(html).striptags()


def _generate_notes_entries() -> Iterator[SearchEntry]:
    html = draw_scene(create_context(COURSE, NOTES.page, {}, ClientContext())).panels["notes"]
    sections = _NOTES_SECTION_PATTERN.findall(_NOTES_QUESTION_PATTERN.sub("", html))
    for anchor, title, body in sections + _NOTES_QUESTION_PATTERN.findall(html):
        text = _extract_text(body)
        summary = next((sentence for sentence in re.split(r"(?<=[.?]) ", text) if "…" not in sentence), "")
        url = build_navigation(NOTES.page, anchor=anchor)
        yield _create_entry(_extract_text(title), NOTES.title, summary, url, text)


def _find_explanation_url(term: str, entries: Sequence[SearchEntry], default_url: str) -> str:
    """Return the URL of the first entry with `term` as a keyword or, failing that, in its title."""
    slug = slugify(term)
    urls = [entry["url"] for entry in entries if slug in map(slugify, entry["keywords"])]
    urls += [entry["url"] for entry in entries if re.search(rf"\b{slug}s?\b", slugify(entry["title"]))]
    return urls[0] if urls else default_url


def build_search_index(is_static: bool) -> list[SearchEntry]:
    """Return the entries in the order that breaks ties. A static site omits the pages that need the server."""
    entries = list(_generate_scene_entries(is_static))
    terms = [
        _create_entry(term, "Glossary", definition, _find_explanation_url(term, entries, GLOSSARY_URL))
        for term, definition in GLOSSARY.items()
    ]
    parameters = [
        _create_entry(
            f"{name} ({NATIVE_ALIASES[name]})" if name in NATIVE_ALIASES else name,
            "Parameter",
            spec.help,
            _find_explanation_url(name, entries, SETTINGS_URL),
        )
        for name, spec in PARAM_SPECS.items()
    ]
    return [*entries, *terms, *parameters, *_generate_notes_entries()]
