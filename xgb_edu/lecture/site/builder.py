"""Build a static site's files, and write them to a directory or a ZIP archive."""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from ...course import COURSE
from ...course import assets as course_assets
from ...course.resources import RESOURCE_BUILDERS, render_resource
from ...engine.errors import InputError
from ...formatting.notation import Notation
from ...scenes import assets
from ...scenes.output import check_output_paths, write_files
from ...scenes.standalone import render_page
from ..assets import STYLE
from ..file_format import Lecture
from .bundles import (
    build_course_manifest,
    build_lecture_manifest,
    list_course_bundles,
    list_lecture_bundles,
    render_bundle,
)
from .workers import map_in_processes

type SiteProgressCallback = Callable[[float], object]  # Called with the completed fraction, from 0 to 1.

FILE_LIST_NAME = "xgb-edu-site.txt"
FILE_LIST_HEADER = "The files of this site, which `xgb-edu site` may replace:"
MAX_PROCESS_COUNT = 4
PLAYER_WEIGHT = 10  # Rendering the player takes about as long as this many scenes.


def _render_index_page(lecture: Lecture | None, manifest: object, build_id: str) -> str:
    manifest_json = json.dumps(manifest).replace("<", r"\u003c")
    body = f'<div class="stage">{assets.SKELETON}</div><script type="application/json" id="contents">{manifest_json}</script>'
    script = assets.build_script(COURSE, "packed", "marking")
    script += assets.concatenate_files(
        f"lecture/static/{name}.js" for name in ("fit", "handout", "presenter", "site")
    )
    if not lecture:
        script += course_assets.build_script(f"scenes/{{name}}.js?{build_id}", is_static=True)
    title, style = lecture.title if lecture else "xgb_edu", STYLE + course_assets.STYLE
    return render_page(COURSE, title, f"<style>{style}</style>{body}", script, allow_local_scripts=True)


def build_site_files(
    lecture: Lecture | None,
    progress: SiteProgressCallback,
    process_count: int = 1,
    notation: Notation = "default",
) -> dict[str, str]:
    """Return file contents by path. A lecture uses only `notation`; the course has both, and opens in it."""
    if lecture and not lecture.slides:
        raise InputError("This lecture has no slides.")
    bundles = list(list_lecture_bundles(lecture, notation).values()) if lecture else list_course_bundles()
    weights = [PLAYER_WEIGHT if bundle.page == "train" else 1 for bundle in bundles]
    files: dict[str, str] = {}
    scene_ids_by_bundle, paper_bundle_names = {}, []
    with map_in_processes(render_bundle, bundles, process_count) as results:
        for completed_count, (bundle, rendered) in enumerate(zip(bundles, results, strict=True), start=1):
            files |= rendered.files
            scene_ids_by_bundle[bundle.name] = rendered.scene_ids
            if rendered.has_paper_files:
                paper_bundle_names.append(bundle.name)
            progress(sum(weights[:completed_count]) / sum(weights))
    if not lecture:
        files |= {f"scenes/{name}.js": render_resource(name, is_static=True) for name in RESOURCE_BUILDERS}
    # Each bundle's URL contains `build_id`, which invalidates browser caches.
    build_id = hashlib.sha256("".join(files.values()).encode()).hexdigest()[:8]
    manifest = (
        build_lecture_manifest(lecture, notation)
        if lecture
        else build_course_manifest(bundles, scene_ids_by_bundle)
    )
    manifest |= {"build": build_id, "paperBundles": paper_bundle_names, "initialNotation": notation}
    files["index.html"] = _render_index_page(lecture, manifest, build_id)
    return {FILE_LIST_NAME: "\n".join([FILE_LIST_HEADER, *files, ""])} | files


def build_site_zip(
    lecture: Lecture | None,
    progress: SiteProgressCallback = lambda fraction: None,
    notation: Notation = "default",
) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in build_site_files(lecture, progress, notation=notation).items():
            archive.writestr(name, text)
    return buffer.getvalue()


def _find_previous_files(output_directory: Path) -> list[Path]:
    """Return the bundles of a previous site in `output_directory`. Reject any other non-empty directory."""
    if not output_directory.exists() or (output_directory.is_dir() and not any(output_directory.iterdir())):
        return []
    list_path = output_directory / FILE_LIST_NAME
    lines = list_path.read_text("utf-8", "replace").splitlines() if list_path.is_file() else []
    if lines[:1] != [FILE_LIST_HEADER]:
        raise InputError(
            f"{output_directory} exists, and is not a site that xgb-edu wrote. Specify a new or empty directory."
        )
    return [path for path in output_directory.glob("scenes/*.js") if f"scenes/{path.name}" in lines]


def write_site(
    output_directory: Path,
    lecture: Lecture | None = None,
    progress: SiteProgressCallback = lambda fraction: None,
    input_files: Sequence[Path] = (),
    notation: Notation = "default",
) -> int:
    """Write the site and return its size in bytes.

    A failure leaves a previous site unchanged, and `input_files` are never replaced.
    """
    previous_paths = _find_previous_files(output_directory)
    check_output_paths(
        [output_directory / FILE_LIST_NAME, output_directory / "index.html", *previous_paths], input_files
    )
    files = build_site_files(lecture, progress, min(os.cpu_count() or 1, MAX_PROCESS_COUNT), notation)
    contents = {output_directory / name: text for name, text in files.items()}
    write_files(contents, input_files, [path for path in previous_paths if path not in contents])
    return sum(path.stat().st_size for path in contents)
