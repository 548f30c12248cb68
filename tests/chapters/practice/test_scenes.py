import hashlib
import re
from html import unescape
from urllib.parse import urlencode

import pytest

from tests.rendered_scene import RenderedScene
from xgb_edu.chapters.practice.catalog import build_problem
from xgb_edu.chapters.practice.tables import (
    DEFAULT_TITLES,
    TITLES_BY_KIND,
    ProblemId,
    generate_dataset,
    get_supported_tasks,
)
from xgb_edu.formatting.notation import use_notation


def download_worksheet_and_key(seed, query=""):
    rendered = RenderedScene(f"practice?at=worksheet&worksheet.seed={seed}&{query}")
    files = [
        unescape(rendered.download_file(f"{name}-{seed}.html").decode())
        for name in ("worksheet", "answer-key")
    ]
    return *files, [ProblemId.from_text(name) for name in re.findall("<small>(.*?)</small>", files[1])]


def hash_problems(problem_ids):
    """Hash the data, hyperparameters and answers, which must not change. The wording may change."""
    facts = [
        (
            str(problem_id),
            sorted(generate_dataset(problem_id).settings.items()),
            problem.step.address,
            [
                (name, [str(cell) if isinstance(cell, str) else f"{cell:.4f}" for cell in cells])
                for name, cells in problem.table
            ],
            [
                (blank.choices, blank.answer if blank.choices else f"{blank.answer:.3f}")
                for blank in problem.blanks
            ],
        )
        for problem_id, problem in zip(problem_ids, map(build_problem, problem_ids), strict=True)
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


THREE_KINDS_QUERY = "&".join(
    f"worksheet.with-{kind}=0" for kind in DEFAULT_TITLES if kind not in ("gain", "softmax", "missing")
)


@pytest.mark.parametrize(
    ("seed", "query", "expected_hash"),
    [
        (1, "", "7e5551da009aeee5"),
        (7, "worksheet.each=4", "7a8b7cdc37ad3b6f"),
        (2024, "worksheet.each=2&worksheet.tasks=regression", "71fe61e188a28a9d"),
        (999_999, "worksheet.each=2&worksheet.tasks=binary", "15269d09f4d401bf"),
        (42, f"worksheet.each=3&{THREE_KINDS_QUERY}", "5df27e9cd8373b85"),
    ],
)
@pytest.mark.parametrize("notation", ["default", "paper"])
def test_released_seed_keeps_problems_and_answers(seed, query, expected_hash, notation):
    with use_notation(notation):
        assert hash_problems(download_worksheet_and_key(seed, query)[2]) == expected_hash


def test_only_key_has_answers_and_both_files_are_self_contained():
    sheet, key, problem_ids = download_worksheet_and_key(1, "worksheet.each=2")
    assert {(problem_id.kind, problem_id.task) for problem_id in problem_ids} == {
        (kind, task) for kind in DEFAULT_TITLES for task in get_supported_tasks(kind)
    }
    questions, answers = (html.split("<section>")[1:] for html in (sheet, key))
    for problem, question, answer in zip(map(build_problem, problem_ids), questions, answers, strict=True):
        assert problem.question in question
        for blank in problem.blanks:
            assert f"{blank.label}: {blank.answer_text}" in answer
            assert f"{blank.label}: {blank.answer_text}" not in question
    assert not re.search(r"https?:|<script|<link|src=", sheet + key)


@pytest.mark.parametrize("kind", DEFAULT_TITLES)
def test_correct_answers_reveal_solution_and_player_link(kind):
    problem_id = ProblemId(kind, get_supported_tasks(kind)[-1], 7)
    blanks, unanswered = build_problem(problem_id).blanks, RenderedScene(f"practice?at={problem_id}")
    assert 'class="working"' not in unanswered.panels["pictures"]
    keys = {control.label: control.key for control in unanswered.context.controls}
    answers = urlencode({keys[blank.label]: blank.answer_text for blank in blanks})
    solved = RenderedScene(f"practice?at={problem_id}&{answers}")
    assert solved.get_text("words").count("Correct.") == len(blanks)
    assert 'class="working"' in solved.panels["pictures"]
    player = RenderedScene(solved.find_link("See this step"))
    assert (player.context.dataset.key, player.frame["refused"]) == (problem_id.key, {})
    assert player.frame["address"] == build_problem(problem_id).step.address
    assert "✓" not in RenderedScene(f"practice?at={problem_id._replace(seed=8)}&{answers}").get_text()


@pytest.mark.parametrize(
    "query", ["dataset=moons&reg_lambda=9&row=3", "dataset=upload&table=gone&max_depth=4"]
)
def test_user_dataset_and_settings_do_not_affect_problems(query):
    for scene_query in ("at=gain-regression-7&gain.regression-7.help=solution", "at=worksheet"):
        default_scene, modified_scene = (
            RenderedScene(f"practice?{scene_query}"),
            RenderedScene(f"practice?{scene_query}&{query}"),
        )
        assert not modified_scene.error_message
        assert all(
            default_scene.panels[name] == modified_scene.panels[name]
            for name in ("pictures", "words", "sidebar")
        )


@pytest.mark.parametrize(
    "name", ["", "x-binary-1", "softmax-binary-1", "gain-binary-0", "gain-binary-1000000"]
)
def test_invalid_problem_id_is_rejected(name):
    assert (
        "Unknown practice dataset"
        in RenderedScene(f"train?dataset=practice-{name}").frame["refused"]["dataset"]
    )
    assert "at" in RenderedScene(f"practice?at={name or 'nonsense'}").frame["refused"]


@pytest.mark.parametrize(
    "name", ["worksheet-1.html", "answer-key-1.html", "worksheet-1.tex", "answer-key-1.tex"]
)
def test_downloads_follow_notation(name):
    url = "practice?at=worksheet&" + "&".join(f"worksheet.with-{kind}=1" for kind in (*TITLES_BY_KIND, "own"))
    for notation, expected_letter in (("default", "T"), ("paper", "w"), ("default", "T")):
        text = RenderedScene(f"{url}&notation={notation}").download_file(name).decode()
        assert set(re.findall(r"\b([Tw])[\^{]?[*∗]", unescape(re.sub("<[^>]*>", "", text)))) == {
            expected_letter
        }


def test_first_problem_uses_lesson_loss():
    first_problem = RenderedScene("practice").panels["pictures"]
    assert "<mfrac>" in first_problem
    assert "no ½" not in first_problem


@pytest.mark.parametrize("query", ["problems.number=1", "problems.regression-1.check=1"])
def test_stored_link_opens_problem_1(query):
    expected = RenderedScene("practice?at=gradients-regression-1").panels["pictures"]
    assert RenderedScene(f"practice?at=problems&{query}").panels["pictures"] == expected


def test_problem_states_its_conventions():
    assert "this loss has no ½" in RenderedScene("practice?at=gradients-regression-1").get_text("pictures")
    assert "no ½" not in RenderedScene("practice?at=gradients-regression-190536").get_text("pictures")
    sheet = download_worksheet_and_key(1)[0].split("<section>")
    assert [number for number, problem in enumerate(sheet) if "Each h is 2" in problem] == [3]
    assert [number for number, problem in enumerate(sheet) if "γ is not subtracted" in problem] == [
        4,
        5,
        6,
        9,
    ]
    assert rb"$\gamma$ is not subtracted" in RenderedScene("practice?at=worksheet").download_file(
        "worksheet-1.tex"
    )
