"""The notes' numbers, links, references and notations."""

import html
import math
import re
from fractions import Fraction
from itertools import pairwise
from urllib.parse import parse_qsl

import pytest

from tests.rendered_scene import RenderedScene
from xgb_edu.chapters.notes.document import Document
from xgb_edu.chapters.notes.example import build_example
from xgb_edu.course import COURSE
from xgb_edu.formatting.notation import SYMBOLS
from xgb_edu.lecture.site import bundles
from xgb_edu.scenes.client import ClientContext

FEATURES = {"A": [1, 3, 3, 6, 8, 10], "B": [89, 5, 3, 49, 5, 9], "C": [2, 4, 10, 22, 5, 7]}
TARGETS = [23, 4, 1, 10, 17, 23]
GRADIENTS = [Fraction(13 - target) for target in TARGETS]
LEAF_ROWS = {"LL": [1, 2], "LR": [4], "RL": [0, 5], "RR": [3]}


def compute_score(rows):
    return sum(GRADIENTS[row] for row in rows) ** 2 / (len(rows) + 1)


def compute_gain(left_rows):
    return compute_score(left_rows) + compute_score(set(range(6)) - set(left_rows)) - compute_score(range(6))


def format_cells(*values):
    return " ".join(f"{float(value):.5g}".replace("-", "−") for value in values)


def get_text(markup):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", markup)).split())


def find_links(markup):
    return [
        tuple(map(html.unescape, link))
        for link in re.findall(r'<a data-move="([^"]*)" href="([^"]*)"[^>]*>([^<]*)', markup)
    ]


@pytest.fixture(scope="module", params=["notes?", "notes?notation=paper"])
def markup(request):
    return RenderedScene(request.param).panels["notes"]


def test_candidate_table_matches_exact_arithmetic(markup):
    text = get_text(markup)
    for name, values in FEATURES.items():
        for low, high in pairwise(sorted(set(values))):
            left_rows = [row for row, value in enumerate(values) if value <= low]
            G_left, H_left, gain = (
                sum(GRADIENTS[row] for row in left_rows),
                len(left_rows),
                compute_gain(left_rows),
            )
            cells = format_cells((low + high) / 2, G_left, H_left, -G_left, 6 - H_left, gain, gain / 2 - 1)
            assert f"{name} < {cells}" in text


def test_leaf_and_update_tables_match_exact_arithmetic(markup):
    text, loss = get_text(markup), 0
    for path, rows in LEAF_ROWS.items():
        G = sum(GRADIENTS[row] for row in rows)
        weight = -G / (len(rows) + 1)
        sample_numbers = ", ".join(str(row + 1) for row in rows)
        assert f"{path} {sample_numbers} {format_cells(G, len(rows), weight, compute_score(rows))}" in text
        for row in rows:
            prediction = 13 + 0.3 * weight
            assert f"{row + 1} {TARGETS[row]} {path} {format_cells(weight, 0.3 * weight, prediction)}" in text
            loss += (TARGETS[row] - prediction) ** 2 / 12
    assert f"falls from 37.5 to {format_cells(loss)}." in text
    structure_score = 4 - sum(map(compute_score, LEAF_ROWS.values())) / 2
    assert text.count(f"= − {format_cells(-structure_score)}") == 2


def test_missing_value_and_classification_examples(markup):
    text = get_text(markup)
    assert f"left 7 4 −7 2 {format_cells(compute_gain([0, 1, 2, 4]))}" in text
    assert f"right 17 3 −17 3 {format_cells(compute_gain([1, 2, 4]))}" in text
    assert "gamma to 0 so that nothing is pruned" in text
    weight = 1 / (0.5 + 1)  # Two positive samples, each with g = −½ and h = ¼.
    assert f"gain, {format_cells(1 / 2 + 1 / 1.5)}," in text
    assert f"so its weight is {format_cells(weight)}." in text
    assert f"a probability of {format_cells(1 / (1 + math.exp(-0.3 * weight)))}." in text


@pytest.mark.parametrize(
    ("anchor", "expected"),
    [
        ("equals", [math.log(1 + math.exp(-3)), math.log(2) - 3 / 2 + 9 / 8]),
        ("square", [math.log(2) - 3 / 2 - 3 / 8]),
        ("count", [(2**2 + 5**2 - 9**2 - 12**2) / 2, 2**2 + 5**2 - 9**2 - 12**2]),
        ("swap", [2 + 1, -20 + 1]),
        ("sign", [(2**2 + 5**2 - 9**2 - 12**2) / 2, (16**2 + 19**2 - 9**2 - 12**2) / 2]),
        ("order", [compute_gain([1, 2, 4, 5]) / 2 - 1, compute_gain([1, 2, 4]) / 2 - 1]),
        ("gamma", [compute_gain([1, 2, 4]) / 2 - 110, compute_gain([1, 2, 4])]),
    ],
)
def test_mistake_shows_the_numbers_that_expose_it(markup, anchor, expected):
    block = markup.partition(f'id="mistake-{anchor}"')[2].partition("</p>")[0]
    assert " ".join(re.findall("<b>(.*?)</b>", block)) == format_cells(*expected)


def test_undoubled_gamma_keeps_the_root_split():
    context = RenderedScene("notes?").context
    example = build_example(context)
    roots = [
        context.train_independent(example.dataset, gamma=factor * example.ambiguous_gamma).run.node(0, "")
        for factor in (1, 2)
    ]
    assert [root.is_leaf for root in roots] == [False, True]


def test_references_show_the_number_of_their_target(markup):
    numbers = dict(re.findall(r'class="equation" id="(eq-[^"]+)">.*?<span>(\(\d+\))</span></div>', markup))
    assert list(numbers.values()) == [f"({index + 1})" for index in range(len(numbers))]
    assert len(numbers) >= 25
    for navigation, _, label in find_links(markup):
        if navigation.startswith("notes?"):
            anchor = navigation.removeprefix("notes?anchor=")
            assert f' id="{anchor}"' in markup
            assert label == numbers.get(anchor, label)


def test_undefined_and_duplicate_anchors_raise():
    document = Document(COURSE, ClientContext())
    with pytest.raises(KeyError, match="eq-absent"):
        document.resolve_markup(document.create_reference("eq-absent"))
    document.render_heading("trees", "Trees")
    with pytest.raises(ValueError, match="defined twice"):
        document.render_heading("trees", "Trees")


def test_every_scene_link_opens_with_all_its_keys_accepted():
    navigations = {navigation for navigation, _, _ in find_links(RenderedScene("notes?").panels["notes"])}
    for navigation in sorted(navigations):
        if not navigation.startswith("notes?"):
            scene = RenderedScene(navigation)
            assert not scene.error_message and not scene.frame["refused"], navigation
            assert set(scene.query) <= scene.context.declared_keys, navigation


@pytest.mark.parametrize("is_narrow", [False, True])
def test_figures_have_unique_ids_and_no_event_targets(is_narrow):
    markup = RenderedScene("notes?", is_narrow=is_narrow).panels["notes"]
    ids = re.findall(r' id="([^"]+)"', markup)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r"url\(#([^)]+)\)", markup)) <= set(ids)
    assert not re.search("data-(drag|go|rows?)=", markup)
    figures = re.findall("<figure.*?</figure>", markup, re.DOTALL)
    assert figures
    assert all("<svg" in figure and find_links(figure) for figure in figures)


def test_no_template_syntax_is_left(markup):
    assert not re.search(r"[\\@{}]", get_text(markup))


def test_notation_applies_to_equations_and_links():
    default, paper = (RenderedScene(url).panels["notes"] for url in ("notes?", "notes?notation=paper"))
    default_lessons, paper_lessons = (
        re.sub("<svg.*?</svg>", "", page.partition('id="symbols"')[0], flags=re.DOTALL)
        for page in (default, paper)
    )
    assert not re.search("<mi>[wft]</mi>|Ω", html.unescape(default_lessons))
    assert not re.search("<mi>[Jk]</mi>|<msub(sup)?><mi>T</mi>", paper_lessons)
    assert "Ω" in html.unescape(paper_lessons)
    assert all(
        dict(parse_qsl(href.partition("?")[2]))["notation"] == "paper" for _, href, _ in find_links(paper)
    )


def test_symbol_table_has_a_row_for_each_symbol(markup):
    table = markup.partition('id="symbols"')[2].partition("<tbody>")[2].partition("</tbody>")[0]
    assert table.count("<tr>") == len(SYMBOLS)


def test_every_question_links_to_a_scene(markup):
    questions = re.findall('<li id="question-.*?</li>', markup, re.DOTALL)
    assert len(questions) >= 20
    assert all('class="scene"' in question for question in questions)
    assert "<details" not in markup


def test_page_ignores_the_selected_dataset_and_is_cached():
    assert (
        RenderedScene("notes?dataset=moons&max_depth=1").panels["notes"]
        is RenderedScene("notes?").panels["notes"]
    )


def test_next_does_not_lead_to_the_notes():
    preceding_chapter = next(chapter for chapter, following in pairwise(COURSE) if following.page == "notes")
    frame = RenderedScene(f"{preceding_chapter.page}?at={preceding_chapter.scenes[-1].id}").frame
    assert not frame["moves"].get("next", "").startswith("notes")


def test_static_bundle_has_both_widths():
    bundle = next(bundle for bundle in bundles.list_course_bundles() if bundle.page == "notes")
    assert set(bundles.render_bundle(bundle).files) == {
        "scenes/notes-notes.js",
        "scenes/notes-notes-phone.js",
        "scenes/notes-notes-paper.js",
        "scenes/notes-notes-paper-phone.js",
    }
