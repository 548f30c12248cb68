"""Which XGBoost release `train`, the command line, links and lecture files follow."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pytest
import xgboost

import xgb_edu
from tests.rendered_scene import RenderedScene
from xgb_edu.cli import main
from xgb_edu.data import builtin
from xgb_edu.engine.releases import find_default_release, find_release
from xgb_edu.lecture.file_format import format_lecture, parse_lecture

# Written before uploads followed the installed release: never regenerate it.
STORED_LECTURE = parse_lecture((Path(__file__).parents[1] / "lecture/without-release.md").read_text("utf-8"))
[(TABLE_ID, TABLE)] = STORED_LECTURE.tables.items()
STORED_TRAINING_LOSS = 0.23668337  # as computed by the version that wrote the file
# The first h of three balanced classes, where p = 1/3 and y = 1: 2p(1 − p) up to release 3.4, then |p − y|.
FIRST_H = {"3.2": 4 / 9, "3.4": 4 / 9, "3.5": 2 / 3}


@pytest.fixture
def install_metadata(tmp_path, monkeypatch):
    """Return a function that puts a distribution's metadata first on `sys.path`."""

    def install(name, version):
        metadata_directory = tmp_path / version / f"{name.replace('-', '_')}-{version}.dist-info"
        metadata_directory.mkdir(parents=True)
        (metadata_directory / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
        monkeypatch.syspath_prepend(metadata_directory.parent)
        find_default_release.cache_clear()
        return metadata_directory

    yield install
    find_default_release.cache_clear()


def assert_release(run, expected_release):
    assert run.params.release == expected_release
    assert run.h[0, 0, 0] == pytest.approx(FIRST_H[expected_release])


def test_default_release_is_that_of_imported_xgboost():
    assert find_default_release() == find_release(xgboost.__version__)


@pytest.mark.parametrize(
    ("name", "version", "expected_release"),
    [
        ("xgboost", "2.1.4", "3.2"),
        ("xgboost-cpu", "3.3.0", "3.3"),
        ("xgboost-cu13", "3.4.0rc1", "3.4"),
        ("xgboost", "3.10.0.dev0", "3.5"),
    ],
)
def test_first_distribution_on_path_sets_default_release(install_metadata, name, version, expected_release):
    install_metadata(name, version)
    assert find_default_release() == expected_release


def test_default_release_is_newest_without_readable_metadata(install_metadata, monkeypatch):
    metadata_directory = install_metadata("xgboost", "3.2.0")
    (metadata_directory / "METADATA").unlink()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "path", [str(metadata_directory.parent)])
        assert find_default_release() == "3.5"


@pytest.mark.parametrize("release", ["3.4", "3.5"])
def test_train_follows_installed_release_unless_given(install_metadata, release):
    install_metadata("xgboost", f"{release}.0")
    for argument, expected_release in ((None, release), ("3.2", "3.2")):
        run = xgb_edu.train(TABLE.X, TABLE.y, objective="multi:softprob", n_estimators=1, release=argument)
        assert_release(run, expected_release)


def test_command_line_follows_installed_release_only_for_files(install_metadata, tmp_path, capsys):
    install_metadata("xgboost", "3.4.1")
    (csv_path := tmp_path / "doses.csv").write_text("dose,y\n1,5\n2,6\n7,30\n9,34\n")
    for arguments, expected_release in (
        ([str(csv_path)], "3.4"),
        ([str(csv_path), "--release", "3.3"], "3.3"),
        (["six_rows"], "3.2"),
    ):
        main(["explain", *arguments, "--json", "--n-estimators", "1"])
        assert json.loads(capsys.readouterr().out)["settings"]["release"] == expected_release


def test_stored_lecture_and_its_link_keep_release(install_metadata):
    install_metadata("xgboost", "3.5.1")
    [slide] = parse_lecture(format_lecture(STORED_LECTURE)).slides
    rendered = RenderedScene(slide.address, TABLE)
    assert_release(rendered.context.lesson.run, "3.2")
    assert rendered.context.lesson.run.train_loss[-1] == pytest.approx(STORED_TRAINING_LOSS)
    assert "release" not in rendered.frame["fix"]


def test_new_link_to_upload_records_release_for_other_machines(install_metadata):
    install_metadata("xgboost", "3.5.1")
    rendered = RenderedScene("train", TABLE)
    assert_release(rendered.context.lesson.run, "3.5")
    added_query = dict(parse_qsl(rendered.frame["fix"].removeprefix("?")))
    assert added_query.items() >= {"table": TABLE_ID, "release": "3.5"}.items()
    assert rendered.frame["carried"]["release"] == "3.5"

    lecture = replace(STORED_LECTURE, slides=(STORED_LECTURE.slides[0].with_query(**added_query),))
    install_metadata("xgboost", "3.4.1")
    [slide] = parse_lecture(format_lecture(lecture)).slides
    assert_release(RenderedScene(slide.address, TABLE).context.lesson.run, "3.5")


def test_upload_release_is_not_listed_as_changed_or_reset():
    rendered = RenderedScene(f"train?table={TABLE_ID}&release=3.5&max_depth=1", TABLE)
    assert "with max_depth changed" in rendered.get_text("folds")
    assert 'data-move="?max_depth="' in rendered.panels["sidebar"]


def test_builtin_data_and_edited_examples_ignore_installed_release(install_metadata):
    install_metadata("xgboost", "3.5.1")
    edited_example = replace(builtin.load("penguins"), key="upload")
    runs = [
        rendered.context.lesson.run
        for rendered in (RenderedScene("train?dataset=penguins"), RenderedScene("train", edited_example))
    ]
    assert [run.params.release for run in runs] == ["3.2", "3.2"]
    np.testing.assert_array_equal(runs[0].h, runs[1].h)
