"""The numbers of /round against a direct computation, and its navigation."""

import html
import re
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pytest

from tests.rendered_scene import RenderedScene
from tests.scenes.test_every_scene import create_edge_case_dataset, render_and_validate
from tests.scenes.test_scenes_on_opened_models import create_model_dataset
from xgb_edu.chapters.round.diagram import render_default_figure
from xgb_edu.chapters.round.parts import PARTS
from xgb_edu.data import builtin
from xgb_edu.lecture.site.crawler import FrameCrawler

NUMBER_PATTERN = r"−?\d[\d,]*\.?\d*(?:e−?\d+)?"


def parse_numbers(markup):
    text = re.sub("<[^>]+>", " ", markup)
    return [float(number.replace("−", "-").replace(",", "")) for number in re.findall(NUMBER_PATTERN, text)]


def get_part_markup(rendered, name):
    pattern = rf'data-part="{name}".*?class="part-body"[^>]*>(.*?)(?:data-part=|<div class="round-loop)'
    return re.search(pattern, rendered.panels["round"], re.S)[1].removesuffix('<div class="part" ')


def parse_part_numbers(rendered, name):
    return parse_numbers(re.sub("<[^>]*$", "", get_part_markup(rendered, name)))


def list_candidates(X, g, h, reg_lambda):
    """Return (gain, feature, mask of the left rows) for each split that meets min_child_weight = 1."""

    def compute_score(mask):
        return g[mask].sum() ** 2 / (h[mask].sum() + reg_lambda)

    return [
        (compute_score(mask) + compute_score(~mask) - compute_score(mask | ~mask), feature, mask)
        for feature, column in enumerate(X.T)
        for mask in (column < value for value in np.unique(column)[1:])
        if min(h[mask].sum(), h[~mask].sum()) >= 1
    ]


def compute_row_weights(X, g, h, depth, reg_lambda):
    candidates = list_candidates(X, g, h, reg_lambda) if depth else []
    gain, _, mask = max(candidates, key=lambda candidate: candidate[0], default=(0, 0, None))
    weights = np.full(len(g), -g.sum() / (h.sum() + reg_lambda))
    for side in (mask, ~mask) if gain > 1e-6 else ():
        weights[side] = compute_row_weights(X[side], g[side], h[side], depth - 1, reg_lambda)
    return weights


@pytest.mark.parametrize("key", ["flats", "curve", "moons"])
def test_second_round_matches_direct_computation(key):
    dataset, reg_lambda, learning_rate = builtin.load(key), 2, 0.7
    X, y = dataset.X[~dataset.is_held_out], dataset.y[~dataset.is_held_out]
    is_binary = bool(dataset.classes)
    new_margin = np.full(len(y), np.log(y.mean() / (1 - y.mean())) if is_binary else y.mean())
    for _ in range(2):
        margin = new_margin
        p = 1 / (1 + np.exp(-margin)) if is_binary else margin
        g, h = p - y, p * (1 - p) if is_binary else np.ones(len(y))
        weights = compute_row_weights(X, g, h, 2, reg_lambda)
        new_margin = margin + learning_rate * weights

    rendered = RenderedScene(
        f"round?dataset={key}&step=1.gradients&round.depth=2&round.lambda=2&round.eta=0.7"
    )
    summaries = re.findall(r'<div class="row-summary.*?</div>', rendered.panels["round"], re.S)
    actual = np.array(list(map(parse_numbers, summaries)))
    rows = np.searchsorted(dataset.row_numbers, actual[:, 0])
    expected = np.column_stack([margin, g, h, weights, learning_rate * weights, new_margin])[rows]
    assert len(rows) >= 7
    assert actual[:, 1:] == pytest.approx(expected, rel=1e-3, abs=1e-5)

    column_count = 1 + is_binary
    assert parse_part_numbers(rendered, "predictions")[::column_count] == pytest.approx(
        margin[rows], rel=6e-3
    )
    assert parse_part_numbers(rendered, "gradients")[::2] == pytest.approx(g[rows], rel=6e-3)
    assert parse_part_numbers(rendered, "update")[::column_count] == pytest.approx(new_margin[rows], rel=6e-3)
    for name, factor in (("weights", 1), ("shrinkage", learning_rate)):
        assert sorted(parse_part_numbers(rendered, name)) == pytest.approx(
            factor * np.unique(weights), rel=1e-3
        )
    best_gain = max(gain for gain, _, _ in list_candidates(X, g, h, reg_lambda))
    assert parse_part_numbers(rendered, "search")[-1] == pytest.approx(best_gain, rel=1e-3)
    # Each row highlights the leaf that holds its own weight.
    for slots, lane in re.findall(
        r'data-trace="([\d ]+)"[^>]*>(.*?)</div>', get_part_markup(rendered, "weights"), re.S
    ):
        assert weights[rows[list(map(int, slots.split()))]] == pytest.approx(parse_numbers(lane)[0], rel=1e-3)


def test_gain_bars_are_proportional_to_the_gains():
    dataset = builtin.load("flats")
    candidates = list_candidates(dataset.X[:, :1], dataset.y.mean() - dataset.y, np.ones(8), 0)
    gains = np.array([gain for gain, _, _ in candidates])
    widths = re.findall(
        r'<i style="top: [\d.]+%; width: ([\d.]+)%', get_part_markup(RenderedScene("round?"), "search")
    )
    assert list(map(float, widths)) == pytest.approx(100 * gains / gains.max(), abs=0.06)


@pytest.mark.parametrize(
    "query", ["dataset=penguins_mass", "dataset=penguins_sex&tree_method=hist&max_bin=8"]
)
def test_best_gain_lies_between_the_left_and_right_rows(query):
    markup = get_part_markup(RenderedScene(f"round?{query}&step=2.gradients"), "search")
    split_position = float(re.search(r'best-gain" style="top: ([\d.]+)', markup)[1])
    lanes = re.findall(r'sorted-lane (yes|no)".*?top: ([\d.]+)', markup)
    assert len(lanes) >= 7
    assert all((float(position) < split_position) == (side == "yes") for side, position in lanes)


def test_next_visits_each_part_and_then_each_round_and_back_reverses_it():
    def apply_navigation(query, action):
        navigation = RenderedScene(f"round?{urlencode(query)}").frame["moves"][action]
        updates = dict(parse_qsl(navigation[1:], keep_blank_values=True))
        return (
            {key: value for key, value in (query | updates).items() if value}
            if navigation[0] == "?"
            else None
        )

    queries = [{}]
    while query := apply_navigation(queries[-1], "next"):
        queries.append(query)
    assert queries == [
        {},
        *({"round.part": name} for name in PARTS),
        *({"step": f"{tree}.gradients"} for tree in range(1, 6)),
    ]
    assert [apply_navigation(query, "back") for query in queries] == [None, *queries[:-1]]


@pytest.mark.parametrize("part", PARTS)
def test_part_renders_and_links_to_the_same_run(part):
    for query, table in (
        ("dataset=penguins&step=4.gradients&notation=paper&enable_categorical=1&tree_method=hist", None),
        ("dataset=curve&objective=reg:pseudohubererror&max_delta_step=0.5&subsample=0.5&round.depth=6", None),
        ("round.gamma=1e9", None),
        ("min_child_weight=100", None),
        ("", create_edge_case_dataset()),
        ("", create_model_dataset("checked")),
        ("", create_model_dataset("sampled")),
    ):
        rendered = render_and_validate(f"round?{query}&round.part={part}", table)
        assert "<math" in rendered.panels["round"]
    rendered = RenderedScene(f"round?round.part={part}&round.lambda=2&step=1.gradients")
    for label in ("in the player", "Derive this"):
        linked = RenderedScene(rendered.find_link(label))
        assert not linked.error_message and not linked.frame["refused"]
        assert (linked.context.state.settings["reg_lambda"], linked.context.state.settings["max_depth"]) == (
            2,
            2,
        )


def test_followed_row_joins_the_drawn_rows():
    row_number = builtin.load("moons").row_numbers[1]
    assert f"Row {row_number} " not in RenderedScene("round?dataset=moons").get_text()
    rendered = RenderedScene(f"round?dataset=moons&row={row_number}")
    assert re.search(rf'row-summary selected"[^>]*><b>Row {row_number}<', rendered.panels["round"])
    assert f"draws 8 of the {len(builtin.load('moons').row_numbers)} training rows" in rendered.get_text()


def test_opened_model_says_when_its_gradients_are_approximate():
    for case, is_approximate in (("checked", False), ("sampled", True)):
        text = RenderedScene("round?", create_model_dataset(case)).get_text("round")
        assert ("are approximate" in text) == is_approximate


def test_default_figure_has_the_numbers_and_no_controls():
    figure = html.unescape(render_default_figure())
    assert "< 65" in figure and "−450" in figure
    assert not re.search("<(button|input|a) |data-move", figure)


def test_static_site_has_each_part_and_each_round():
    crawler = FrameCrawler("round", is_narrow=False, tables={})
    crawler.crawl_from({}, None)
    positions = {
        (frame["query"].get("step"), frame["query"].get("round.part")) for frame in crawler.frames.values()
    }
    assert len(positions) == len(PARTS) + 6
    assert len(crawler.frames) < 50
