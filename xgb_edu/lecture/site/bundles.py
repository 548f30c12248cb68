"""A site's bundles: one file of pre-rendered frames for each scene, at each of two screen widths.

A course bundle whose content depends on the notation has two more files, in the paper's notation.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...course import COURSE
from ...data import builtin
from ...data.dataset import Dataset
from ...formatting.notation import Notation, use_notation
from ...rendering.html import render_template
from ...scenes.controls import Control
from ...scenes.frame import Frame
from ...scenes.standalone import pack_frames
from ...scenes.url_state import FRONTEND_KEYS, Query
from ..draft import render_slides
from ..file_format import Lecture
from .crawler import FrameCrawler

# The player offers these in addition to its default dataset.
SMALL_DATASETS = ("six_rows", "dosage_regression", "dosage_classification", "decoy")
_APP_ONLY_PAGE_PATTERN = "|".join(chapter.page for chapter in COURSE if not chapter.scenes)
_NOTATION_SWITCH_PATTERN = re.compile(r'<span class="buttons notation".*?</button>\s*</span>', re.DOTALL)


class SiteBundle(NamedTuple):
    name: str
    page: str
    initial_query: Query
    step_range: tuple[str, str] | None = None  # The first and last player steps of a slide.
    tables: Mapping[str, Dataset] = frozendict()
    fixed_notation: Notation | None = None  # Set for a slide, which has no notation switch.


class RenderedBundle(NamedTuple):
    files: dict[str, str]  # File contents by relative path.
    scene_ids: list[str]  # The values of the URL key `at` in these files.
    has_paper_files: bool


def list_course_bundles() -> list[SiteBundle]:
    """List the course's bundles. Those of SMALL_DATASETS come first, because they take longest to render."""
    return [SiteBundle(f"train-{key}", "train", {"dataset": key}) for key in SMALL_DATASETS] + [
        SiteBundle(
            f"{chapter.page}-{scene.id}", chapter.page, {"at": scene.id} if len(chapter.scenes) > 1 else {}
        )
        for chapter in COURSE
        for scene in chapter.scenes
    ]


def list_lecture_bundles(lecture: Lecture, notation: Notation) -> dict[int, SiteBundle]:
    """Return bundles by slide index. The player is limited to the slide's step or step range."""
    bundles = {}
    for index, slide in enumerate(lecture.slides):
        if slide.address:
            initial_query = {
                name: text
                for name, text in slide.query.items()
                if name not in (*FRONTEND_KEYS, "more", "only", "notation")
            }
            if initial_query.get("what_if") == "0":  # A closed what-if bar would disable "Ask first".
                del initial_query["what_if"]
            step = initial_query.get("step", "base")
            bundles[index] = SiteBundle(
                f"slide-{index + 1}",
                slide.page,
                initial_query,
                (step, slide.until or step),
                lecture.tables,
                slide.resolve_notation(notation),
            )
    return bundles


def build_lecture_manifest(lecture: Lecture, notation: Notation) -> dict[str, Any]:
    """Build the manifest, without speaker's notes. site.js finds a bundle by the slide index in its URL."""
    slides = [
        replace(slide.with_query(slide=str(index)) if slide.address else slide, notes="")
        for index, slide in enumerate(lecture.slides)
    ]
    files = [
        (bundle.page, {"slide": str(index)}, bundle.name)
        for index, bundle in list_lecture_bundles(lecture, notation).items()
    ]
    return {"slides": render_slides(replace(lecture, slides=tuple(slides)), notation), "files": files}


def _render_dataset_menu(selected_key: str) -> str:
    default_dataset = builtin.load(
        next(chapter for chapter in COURSE if chapter.page == "train").scenes[0].dataset
    )
    options = {"": default_dataset.title} | {key: builtin.load(key).title for key in SMALL_DATASETS}
    return render_template(
        "lecture/site/tables.html", menu=Control("choice", "dataset", "Dataset", selected_key, options)
    )


def _remove_notation_switch(frame: Frame) -> Frame:
    panels = {name: _NOTATION_SWITCH_PATTERN.sub("", panel) for name, panel in frame["panels"].items()}
    return frame | {"panels": panels}


def _finalize_frame(frame: Frame, bundle: SiteBundle) -> Frame:
    """Rewrite the links of `frame` as URL fragments, and remove those to pages that need the server."""
    panels = {}
    for name, panel in frame["panels"].items():
        panel = re.sub(rf'<a [^>]*data-move="(?:{_APP_ONLY_PAGE_PATTERN})\?[^>]*>[^<]*</a>', "", panel)
        panels[name] = re.sub(r'href="[^"]*" data-move="([^"]*)"', r'href="#\1" data-move="\1"', panel)
    if bundle.page == "train" and not bundle.step_range:
        panels["sidebar"] = _render_dataset_menu(bundle.initial_query.get("dataset", ""))
        frame["looks"]["sidebar"] = ""
    final_frame = frame | {"panels": panels}
    final_frame.pop("settable", None)
    return _remove_notation_switch(final_frame) if bundle.fixed_notation else final_frame


def _render_frames(bundle: SiteBundle, notation: Notation, is_narrow: bool) -> dict[str, Frame]:
    """Return the frames by query. The queries omit `notation`, by which site.js selects the file."""
    crawler = FrameCrawler(bundle.page, is_narrow, bundle.tables)
    with use_notation(notation):
        crawler.crawl_from(bundle.initial_query, bundle.step_range)
    return {f"?{query}": _finalize_frame(frame, bundle) for query, frame in crawler.frames.items()}


def _has_same_content(frames: Mapping[str, Frame], other_frames: Mapping[str, Frame]) -> bool:
    return frames.keys() == other_frames.keys() and all(
        _remove_notation_switch(frame) == _remove_notation_switch(other_frames[query])
        for query, frame in frames.items()
    )


def render_bundle(bundle: SiteBundle) -> RenderedBundle:
    notation = bundle.fixed_notation or "default"
    frames = _render_frames(bundle, notation, is_narrow=False)
    frames_by_suffix = {"": frames, "-phone": _render_frames(bundle, notation, is_narrow=True)}
    if not bundle.fixed_notation:
        paper_frames = _render_frames(bundle, "paper", is_narrow=False)
        if not _has_same_content(frames, paper_frames):
            frames_by_suffix["-paper"] = paper_frames
            frames_by_suffix["-paper-phone"] = _render_frames(bundle, "paper", is_narrow=True)
    files = {
        f"scenes/{bundle.name}{suffix}.js": f'document.currentScript.packed = "{pack_frames(file_frames.items())}";\n'
        for suffix, file_frames in frames_by_suffix.items()
    }
    scene_ids = list(dict.fromkeys(frame["query"].get("at", "") for frame in frames.values()))
    return RenderedBundle(files, scene_ids, "-paper" in frames_by_suffix)


def build_course_manifest(
    bundles: Sequence[SiteBundle], scene_ids_by_bundle: Mapping[str, list[str]]
) -> dict[str, Any]:
    """Build the (page, required query, bundle name) entries, of which site.js uses the first match."""
    entries = [
        (
            bundle.page,
            {**bundle.initial_query, "at": scene_id} if scene_id else bundle.initial_query,
            bundle.name,
        )
        for bundle in bundles
        for scene_id in scene_ids_by_bundle[bundle.name]
    ]
    default_bundles = {
        bundle.page: bundle.name for bundle in reversed(bundles) if "dataset" not in bundle.initial_query
    }
    return {"files": [*entries, *((page, {}, name) for page, name in default_bundles.items())]}
