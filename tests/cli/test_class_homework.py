"""The `homework` subcommand."""

import csv
import re
from pathlib import Path

import platformdirs
import pytest

from xgb_edu.chapters.practice.homework import Assignment
from xgb_edu.chapters.practice.tables import DEFAULT_TITLES, ProblemId
from xgb_edu.cli import main

SECRET_PATH = Path("config/homework-secret.txt")


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(platformdirs, "user_config_path", lambda _: tmp_path / "config")


def write_homework(names, *options, output_directory="out"):
    """Run the command, and return the text of each student's file by its name."""
    with open("class.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([name] for name in names)
    main(["homework", "class.csv", "--title=Week 1", "--kinds=leaf", "-o", output_directory, *options])
    return {path.name: path.read_text("utf-8") for path in Path(output_directory).glob("students/*")}


def read_answers():
    with open("out/teacher/answers.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def extract_problems(sheets):
    return {text.partition("<section>")[2] for text in sheets.values()}


def test_sheet_depends_only_on_secret_title_and_name():
    SECRET_PATH.parent.mkdir()
    SECRET_PATH.write_text("a" * 32)
    sheets = write_homework(["Ada", "Bo"])
    assert len(extract_problems(sheets)) == 2
    assert sheets.items() < write_homework(["Cy", "Bo", "Ada"]).items()
    assert write_homework(["Bo", "Ada"]) == sheets
    Path("secret.txt").write_text("b" * 32)
    for index, option in enumerate(["--title=Week 2", "--secret-file=secret.txt"]):
        other_sheets = write_homework(["Ada", "Bo"], option, output_directory=f"other-{index}")
        assert not extract_problems(sheets) & extract_problems(other_sheets)
        with pytest.raises(SystemExit, match="would be lost"):
            write_homework(["Ada"], option)


def test_csv_answers_follow_from_printed_sheets():
    SECRET_PATH.parent.mkdir()
    SECRET_PATH.write_text("a" * 32)
    sheets = write_homework(["Ada", "Bo", "Cy"], "--format=tex")
    rows = read_answers()
    assert len(rows) == 3
    for row in rows:
        (text,) = (
            text.replace("$-$", "-") for name, text in sheets.items() if name.startswith(row["student"])
        )
        threshold, reg_lambda, eta = (
            float(re.search(rf"{prefix}\s([\d.]*\d)", text)[1])
            for prefix in (r"\$<\$", r"lambda\$ =", r"eta\$ =")
        )
        table = [list(map(float, line.split("&"))) for line in re.findall(r"(?m)^(\d &.*) \\\\", text)]
        leaf = [(g, h) for _, x, _, g, h in table if (x < threshold) == ("the left leaf" in text)]
        G, H = map(sum, zip(*leaf, strict=True))
        assert float(row["answer"]) == pytest.approx(-eta * G / (H + reg_lambda), abs=1e-4)


@pytest.mark.parametrize("extension", ["html", "tex"])
def test_output_has_no_secret_or_seed(extension, capsys):
    write_homework(["Ada"], f"--format={extension}")
    assert SECRET_PATH.stat().st_mode & 0o777 == 0o600
    secret = SECRET_PATH.read_text().strip()
    (problem_id,) = Assignment(secret.encode(), "Week 1", ["leaf"], ["regression"], 1).select_problem_ids(
        "Ada"
    )
    assert ProblemId.from_text(str(problem_id)) is None
    output = "".join([*capsys.readouterr(), *(path.read_text("utf-8") for path in Path("out").glob("*/*"))])
    assert secret not in output
    assert str(problem_id.seed) not in output


def test_issued_worksheet_keeps_its_answers():
    worksheet = Assignment(b"a" * 32, "Week 1", DEFAULT_TITLES, ["regression", "binary"], 1).build_worksheet(
        "Zoë"
    )
    assert [entry.problem.blanks[0].answer_text for entry in worksheet.entries] == [
        "−5",
        "1.2",
        "2",
        "0.9704",
        "x1 < 1.5",
        "0.9704",
        "7.729",
        "0.6132",
        "2.889",
    ]


def test_names_stay_text():
    names = [
        "=1+1",
        "@a",
        "-2",
        "<script>a</script>",
        "../../up",
        "CON",
        "a/b",
        "a:b",
        "张伟",
        "😀",
        "字" * 150,
    ]
    sheets = write_homework(names)
    assert len(sheets) == len(names)
    assert all(re.fullmatch(r"(\w+-)*[0-9a-f]{8}\.html", name) for name in sheets)
    assert "<script" not in "".join(sheets.values())
    assert [row["student"] for row in read_answers()] == ["'=1+1", "'@a", "'-2", *names[3:]]


@pytest.mark.parametrize(
    ("option", "expected_message"),
    [
        ("--secret-file=missing.txt", "existing file"),
        ("--secret-file=class.csv", "at least 32"),
        ("--secret-file=out/secret.txt", "outside --output"),
        ("--output=documents", "new or empty"),
        ("--kinds=own", "among gradients"),
        ("--each=0", "from 1 to 4"),
        ("--title= ", "empty"),
    ],
)
def test_invalid_option_is_rejected(option, expected_message):
    Path("documents/thesis").mkdir(parents=True)
    with pytest.raises(SystemExit, match=expected_message):
        write_homework(["Ada"], option)
    assert not Path("out").exists()
