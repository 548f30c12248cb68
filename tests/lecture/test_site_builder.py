import io
import zipfile

import numpy as np
import pytest

from xgb_edu.chapters.practice.grade_lookup import build_grade_lookup
from xgb_edu.chapters.practice.grading import Blank, grade_answer
from xgb_edu.cli import main
from xgb_edu.lecture.file_format import parse_lecture
from xgb_edu.lecture.site import builder, bundles

PLAIN_LECTURE = "<!-- xgb-edu lecture 1 -->\n# A talk\n## Hello\n"
SCENE_LECTURE = PLAIN_LECTURE + "[Show](start?at=downhill)\n"


@pytest.fixture(autouse=True)
def use_single_process(monkeypatch):
    monkeypatch.setattr(builder, "MAX_PROCESS_COUNT", 1)


def test_unrelated_directory_is_not_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(SystemExit, match="not a site that xgb-edu wrote"):
        main(["site", "-o", str(tmp_path)])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_rebuild_deletes_only_previous_site_files(tmp_path):
    builder.write_site(tmp_path, parse_lecture(SCENE_LECTURE))
    assert (tmp_path / "scenes/slide-1.js").exists()
    (tmp_path / "scenes/mine.js").write_text("mine")
    builder.write_site(tmp_path, parse_lecture(PLAIN_LECTURE))
    assert [path.name for path in (tmp_path / "scenes").iterdir()] == ["mine.js"]


def test_zip_matches_directory_output(tmp_path):
    builder.write_site(tmp_path, parse_lecture(PLAIN_LECTURE))
    archive = zipfile.ZipFile(io.BytesIO(builder.build_site_zip(parse_lecture(PLAIN_LECTURE))))
    assert archive.read("index.html").decode() == (tmp_path / "index.html").read_text("utf-8")


@pytest.mark.parametrize(("name", "has_paper_files"), [("start-downhill", False), ("derivation-7", True)])
def test_paper_files_exist_only_for_differing_content(name, has_paper_files):
    rendered = bundles.render_bundle(
        next(bundle for bundle in bundles.list_course_bundles() if bundle.name == name)
    )
    assert (rendered.has_paper_files, len(rendered.files)) == (has_paper_files, 4 if has_paper_files else 2)


def test_precomputed_ranges_match_python_grading():
    blank = Blank("w", 1.0, {"forget λ": 1.015, "drop the sign": -1.0})
    ranges = build_grade_lookup(blank)["ranges"]
    for answer in np.arange(-1.1, 1.1, 0.001) + 0.0000037:
        assert next(
            grade for upper_bound, grade in ranges if upper_bound is None or answer <= upper_bound
        ) == grade_answer(blank, f"{answer:.7f}")
