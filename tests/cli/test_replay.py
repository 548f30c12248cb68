"""Saving the player as one file."""

import base64
import gzip
import io
import re

import pytest

from xgb_edu.analysis import train_lesson
from xgb_edu.chapters.player.replay import render_replay_html
from xgb_edu.cli import commands, main
from xgb_edu.data.builtin import load


def test_replay_over_frame_limit_is_rejected_before_training(tmp_path, monkeypatch):
    monkeypatch.setattr(commands, "train_lesson", lambda *_: pytest.fail("train_lesson must not be called."))
    # There is one base frame, plus 500 × (gradients, 2 sweeps, update).
    with pytest.raises(SystemExit, match="at least 2,001 frames"):
        main(["replay", "moons", "--n-estimators", "500", "-o", str(tmp_path / "lesson.html")])


@pytest.mark.parametrize("is_terminal", [True, False])
@pytest.mark.parametrize(
    ("command", "label"),
    [(["explain"], "Explaining"), (["explain", "--json"], "Explaining"), (["replay"], "Drawing")],
)
def test_progress_bar_appears_only_on_terminal(command, label, is_terminal, tmp_path, monkeypatch, capsys):
    stderr = io.StringIO()
    stderr.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", stderr)
    monkeypatch.setattr(commands, "PROGRESS_DELAY_SECONDS", 0)
    monkeypatch.chdir(tmp_path)
    main([*command, "six_rows", "--n-estimators", "1", "--max-depth", "1"])
    assert ("Training" in stderr.getvalue(), label in stderr.getvalue()) == (is_terminal, is_terminal)
    assert "%" not in capsys.readouterr().out


def test_five_round_moons_replay_is_under_5_mb():
    assert (
        len(render_replay_html(train_lesson(load("moons"), {"n_estimators": 5, "max_depth": 3})).encode())
        < 5e6
    )


def test_oversized_replay_error_suggests_n_estimators():
    with pytest.raises(ValueError, match=r"Lower n_estimators to about \d+"):
        render_replay_html(train_lesson(load("moons"), {"n_estimators": 300}))


def test_replay_command_writes_frames_and_requires_html_suffix(tmp_path, capsys):
    table_path = tmp_path / "doses.csv"
    table_path.write_text("dose,effect\n10,-10\n20,7\n25,8\n35,-7\n")
    command = [
        "replay",
        str(table_path),
        "--target",
        "effect",
        "--n-estimators",
        "1",
        "--base-score",
        "0.5",
        "--reg-lambda",
        "0",
    ]
    main([*command, "-o", str(tmp_path / "lesson.html")])
    packed_frames = re.search('id="frames">(.*?)<', (tmp_path / "lesson.html").read_text("utf-8"))[1]
    assert (
        "Split on dose &lt; 15. Its gain of 120.3"
        in gzip.decompress(base64.b64decode(packed_frames)).decode()
    )
    assert "contains the data" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="must end in"):
        main([*command, "-o", str(table_path)])
    assert table_path.read_text().startswith("dose")
