"""Tests of the introductory chapter against hand calculations."""

import re
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pytest

from tests.rendered_scene import RenderedScene
from xgb_edu.chapters.start.chapter import START
from xgb_edu.chapters.start.models import AREA, HELD_OUT_RENT, RENT
from xgb_edu.formatting.glossary import MARKED_TERMS

SCENE_IDS = [scene.id for scene in START.scenes]
INTRODUCING_SCENE_BY_TERM = {
    "feature": "table",
    "target": "table",
    "model": "table",
    "residual": "line",
    "loss": "loss",
    "base score": "loss",
    "tree": "split",
    "node": "split",
    "leaf": "split",
    "split": "split",
    "threshold": "split",
    "gain": "gain",
    "depth": "depth",
    "training set": "depth",
    "validation set": "depth",
    "round": "sum",
    "boosting": "sum",
    "η": "rate",
    "g": "slope",
    "training": "loss",
    "overfitting": "by-heart",
    "slope": "slope",
    "G": "total",
    "H": "bend",
    "h": "bend",
    "T": "leaf",
    "similarity score": "score",
    "λ": "lambda",
    "forest": "compare",
    "sample": "table",
    "mean squared error": "squares",
    "decision tree": "split",
    "stump": "split",
    "CART": "gain",
    "weak learner": "residuals",
    "ensemble": "sum",
    "additive model": "sum",
    "shrinkage": "rate",
    "hyperparameter": "rate",
    "gradient": "slope",
    "gradient boosting": "downhill",
    "pseudo-residual": "downhill",
    "Hessian": "bend",
    "leaf weight": "leaf",
    "regularization": "lambda",
    "bagging": "compare",
}


def render_scene(scene_id, **controls):
    return RenderedScene(
        "start?"
        + urlencode({"at": scene_id} | {f"{scene_id}.{name}": value for name, value in controls.items()})
    )


@pytest.mark.parametrize(
    ("scene_id", "controls", "expected"),
    [
        ("line", {"line": 1200}, "its residual is +300"),
        ("squares", {"line": 1000}, "add up to 900,000"),
        ("loss", {"line": 700}, "1,620,000÷2÷8=101,250"),
        ("split", {"threshold": 45}, "550 or 1,150"),
        ("gain", {"threshold": 65}, "900,000 (before) − 180,000 (after) =720,000"),
        ("gain", {"feature": 1, "threshold": 4.5}, "900,000 (before) − 900,000 (after) =0"),
        ("depth", {"shown": 1}, "lowest at depth 2"),
        ("second-tree", {"threshold": 85}, "−200−100+200+100+0−200"),
        ("second-tree", {"threshold": 45}, "gain of 60,000"),
        ("sum", {"shown": 1, "area": 50}, "1,000−300+50=750"),
        ("rate", {"eta": 0.1}, "is 300. Multiplying it by η gives the leaf value, 30,"),
        ("slope", {"prediction": 300}, "slope = −200"),
        ("slope", {}, "(500 − 1,001) 2 ÷ 2 = 125,500.5"),
        ("too-many", {}, "lowest after 5 rounds"),
        ("total", {}, "500+400+100+200=1,200"),
        ("score", {}, "360,000=460,000−100,000"),
        ("leaf", {"value": -100}, "slope = 800"),
        ("lambda", {"lambda": 6}, "keeps 25% of its weight, and the leaf with 6 keeps 50%"),
        ("lambda", {}, "gain = 900 2 2+3 + (−900) 2 6+3 − 0 2 8+3 = 252,000"),
        ("lambda", {"lambda": 10}, "= 118,125"),
        ("lambda", {}, "this split's gain would be 540,000"),
        ("by-heart", {}, "validation loss is 12,321,"),
        ("compare", {}, "12,321"),
        ("sums", {"threshold": 45}, "The gain is 540,000"),
        ("compare", {}, "bagging and boosting have a lower validation loss"),
        ("recipe", {"shown": 1}, "−380 and −280, so G = 660 and H = 2. The leaf value is −110."),
        ("recipe", {"shown": 1, "lambda": 0}, "−350 and −250, so G = 600 and H = 2. The leaf value is −150."),
    ],
)
def test_scene_text_matches_hand_calculation(scene_id, controls, expected):
    assert expected.replace(" ", "") in render_scene(scene_id, **controls).get_text().replace(" ", "")


@pytest.mark.parametrize(
    ("scene_id", "guess", "expected"),
    [
        ("loss", {"line": 1300}, "Mean loss: 56,250"),
        ("gain", {"threshold": 85}, "Gain: 720,000"),
        ("depth", {"depth": 3}, "A tree of depth 2"),
        ("second-tree", {"threshold": 75}, "area &lt; 45"),
    ],
)
def test_revealed_figure_shows_answer_and_guess(scene_id, guess, expected):
    unrevealed = render_scene(scene_id, **guess)
    changes = dict(parse_qsl(unrevealed.frame["moves"]["next"].partition("?")[2], keep_blank_values=True))
    figures = RenderedScene(f"start?{urlencode(unrevealed.query | changes)}").panels["pictures"]
    assert expected not in unrevealed.panels["pictures"]
    assert expected in figures
    assert "your guess" in figures


def test_inline_equations_use_non_breaking_spaces():
    assert "“area < 45?”" in render_scene("recipe").get_text()
    assert "λ\u00a0=\u00a01" in "".join(render_scene("recipe").panels.values())


def test_terms_first_appear_in_their_introducing_scene():
    first_scene_by_term = {}
    for scene_id in SCENE_IDS:
        text = " ".join(render_scene(scene_id, **state).get_text() for state in ({}, {"shown": 1}))
        assert "forced" not in text
        for term in INTRODUCING_SCENE_BY_TERM:
            if re.search(rf"\b{term}\b" if len(term) == 1 else rf"(?i)\b{term}s?\b", text):
                first_scene_by_term.setdefault(term, scene_id)
    assert first_scene_by_term == INTRODUCING_SCENE_BY_TERM
    assert not any(render_scene(scene_id).panels["formula"] for scene_id in SCENE_IDS[:3])


@pytest.mark.parametrize("scene_id", SCENE_IDS)
def test_loss_is_always_qualified(scene_id):
    text = " ".join(render_scene(scene_id, **state).get_text() for state in ({}, {"shown": 1})).lower()
    assert set(re.findall(r"(\S+) loss\b", text)) <= {
        "sample's",
        "its",
        "mean",
        "total",
        "training",
        "validation",
    }


@pytest.mark.parametrize("threshold", range(35, 96, 10))
def test_gain_from_squares_equals_gain_from_scores(threshold):
    left, right = (RENT[side] for side in (threshold > AREA, threshold < AREA))
    gain = round(8 * RENT.var() - len(left) * left.var() - len(right) * right.var())
    assert (
        render_scene("gain", threshold=threshold).get_text("formula").replace(" ", "").endswith(f"={gain:,}")
    )
    assert f"The gain is {gain:,}," in render_scene("sums", threshold=threshold).get_text()


def test_next_reveals_each_answer_and_ends_in_player():
    page, query, visited_ids = "", {"at": SCENE_IDS[0]}, []
    while not page and len(visited_ids) < 2 * len(SCENE_IDS):
        visited_ids.append(query["at"])
        page, _, changes = RenderedScene(f"start?{urlencode(query)}").frame["moves"]["next"].partition("?")
        query |= dict(parse_qsl(changes))
    assert (page, list(dict.fromkeys(visited_ids))) == ("train", SCENE_IDS)
    assert visited_ids[:3] == ["table", "table", "line"]


def test_player_reports_same_loss_as_chapter():
    assert "the training loss is 11,250" in render_scene("rounds", rounds=2).get_text()
    assert "11,250" in RenderedScene("train?step=1.update").get_text()


def test_scene_ignores_selected_dataset():
    rendered = RenderedScene("start?at=rate&dataset=moons&max_depth=3")
    assert (rendered.get_text(), rendered.get_text("sidebar")) == (render_scene("rate").get_text(), "")


def test_glossary_lists_longer_terms_before_their_prefixes():
    terms = list(MARKED_TERMS)
    assert not [
        later_term
        for index, term in enumerate(terms)
        for later_term in terms[index:]
        if later_term.startswith(term + " ")
    ]


@pytest.mark.parametrize(
    ("scene_id", "controls", "claim", "expected"),
    [
        ("lambda", {"lambda": 0}, "smaller leaf shrinks more", "neither weight shrinks"),
        ("rate", {"eta": 1}, "Later trees can correct", "no shrinkage"),
        ("rounds", {"eta": 1.0}, "needs more rounds", "Without shrinkage"),
        ("rounds", {"rounds": 0}, "needs more rounds", "predicts the base score"),
        ("by-heart", {"depth": 2}, "predicts every training sample", "its validation loss is 5,337"),
    ],
)
def test_conclusion_depends_on_control_value(scene_id, controls, claim, expected):
    text = render_scene(scene_id, **controls).get_text()
    assert claim in render_scene(scene_id).get_text()
    assert claim not in text
    assert expected in text


@pytest.mark.parametrize("scene_id", ["depth&depth.shown=1", "by-heart", "too-many", "compare"])
def test_held_out_loss_matches_displayed_rents(scene_id):
    rendered = RenderedScene(f"start?at={scene_id}&more=the-validation-set")
    cells = re.findall(r"<td[^>]*>([^<]*)", rendered.panels["more"].replace("−", "-").replace(",", ""))
    _, _, rents, predictions, _, _ = np.array(cells, float).reshape(len(HELD_OUT_RENT), -1).T
    assert rents.tolist() == HELD_OUT_RENT.tolist()
    stated_loss = re.search(r"The validation loss is ([\d,]+)", rendered.get_text("more"))[1]
    assert np.mean((rents - predictions) ** 2) / 2 == pytest.approx(int(stated_loss.replace(",", "")), abs=1)
    assert stated_loss in rendered.get_text("words", "pictures")


@pytest.mark.parametrize(
    ("scene_query", "expected"),
    [
        ("gain&gain.shown=1", "the largest gain, 360,000 (XGBoost reports 720,000)"),
        ("sums&sums.threshold=35", "The gain is 142,857 (XGBoost reports 285,714)"),
        ("lambda", "= 126,000 reported gain = 252,000"),
        ("leaf", "The optimal weight is written w*."),
    ],
)
def test_paper_notation_uses_paper_gain_and_symbols(scene_query, expected):
    text = RenderedScene(f"start?at={scene_query}&notation=paper").get_text()
    assert expected.replace(" ", "") in text.replace(" ", "")


@pytest.mark.parametrize("eta", [0.1, 0.5, 1.0])
def test_validation_loss_rises_after_best_round(eta):
    match = re.search(r"at ([\d,]+), and rises to ([\d,]+)", render_scene("too-many", eta=eta).get_text())
    assert int(match[1].replace(",", "")) < int(match[2].replace(",", ""))


def test_last_scene_names_method_and_links_to_further_reading():
    rendered = render_scene(SCENE_IDS[-1])
    assert "XGBoost stands for Extreme Gradient Boosting" in rendered.get_text()
    assert rendered.find_link("Where XGBoost comes from") == "history?"
    assert rendered.find_link("Read it as one page") == "notes?"


def test_last_scene_links_to_apartments_for_any_selected_dataset():
    rendered = RenderedScene("start?at=summary&dataset=moons&max_depth=3")
    assert rendered.frame["moves"]["next"] == "train?dataset=flats&only=here"
    assert 'data-move="train?dataset=flats&amp;only=here"' in rendered.panels["words"]
