from urllib.parse import urlencode

import numpy as np
import pytest
import xgboost

from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import train_lesson
from xgb_edu.chapters.playground.plots import predict_grid
from xgb_edu.chapters.playground.points import (
    GRID_VALUES,
    MAX_POINT_COUNT,
    build_dataset,
    decode_points,
    encode_points,
)
from xgb_edu.chapters.playground.shapes import generate_shape
from xgb_edu.interop.installed import find_installed_release


def render_playground(points, **controls):
    text = points if isinstance(points, str) else encode_points(np.array(points, int).reshape(-1, 3))
    return RenderedScene(
        "playground?"
        + urlencode({f"draw.{key}": value for key, value in (controls | {"points": text}).items()})
    )


def test_point_encoding_round_trips():
    # 1·201 + 2 = 3·62 + 17, and 3·201² − 1 = 31·62² + 32·62 + 54.
    points = [[0, 1, 2], [2, 200, 200]]
    assert encode_points(np.array(points)) == "2-03HVWs"
    assert decode_points("2-03HVWs").tolist() == points
    assert encode_points(decode_points("0")) == "0"


@pytest.mark.parametrize(
    "text", ["2-03H", "2-03HVW", "1-VWt", "1-<b>", "03H", "1-", "٣", "401-" + "000" * 401]
)
def test_malformed_points_are_rejected(text):
    rendered, expected = (
        render_playground(text),
        "at most 400" if text.startswith("401") else "truncated or malformed",
    )
    assert expected in rendered.frame["refused"]["draw.points"]
    assert "60 of at most" in rendered.get_text()
    assert (
        expected
        in RenderedScene("train?" + urlencode({"dataset": f"drawn-curve-{text}"})).frame["refused"]["dataset"]
    )


@pytest.mark.parametrize(("name", "is_classification"), [("wave", False), ("ring", True), ("spiral", True)])
@pytest.mark.parametrize("rounds", [0, 6])
def test_grid_prediction_matches_model(name, is_classification, rounds):
    run = train_lesson(
        build_dataset(generate_shape(name), is_classification),
        {"n_estimators": 8, "max_depth": 4, "gamma": 1},
    ).run
    cell_predictions, cells = predict_grid(run, rounds)
    grid_points = np.column_stack(
        [coordinates.ravel() for coordinates in np.meshgrid(*[GRID_VALUES] * len(cells), indexing="ij")]
    )
    assert np.allclose(
        cell_predictions[np.ix_(*cells)].ravel(), run.predict(grid_points, rounds=rounds).ravel(), atol=1e-6
    )


def test_player_model_for_full_canvas_matches_xgboost():
    points = np.random.default_rng(0).integers([3, 201, 201], size=(MAX_POINT_COUNT, 3))
    rendered = render_playground(points, kind="classes", rounds=3, depth=3, eta=0.5, gamma=2, **{"lambda": 5})
    player = RenderedScene(rendered.find_link("Step through this"))
    assert not player.frame["refused"]
    X, y = points[:, [2, 1]] / 20, points[:, 0]
    settings = {"max_depth": 3, "eta": 0.5, "gamma": 2, "lambda": 5, "min_child_weight": 0}
    settings |= {"objective": "multi:softprob", "num_class": 3, "tree_method": "exact", "nthread": 1}
    expected = xgboost.train(settings, xgboost.DMatrix(X, y), 3).predict(xgboost.DMatrix(X))
    assert np.array_equal(player.context.dataset.X, X)
    installed_run = RenderedScene(
        f"{rendered.find_link('Step through this')}&release={find_installed_release()}"
    ).context.lesson.run
    assert np.allclose(installed_run.predict(X), expected, atol=1e-5)
    assert (
        f"for {(player.context.lesson.run.predict(X).argmax(axis=1) == y).sum()} of 400"
        in rendered.get_text()
    )


TWO_POINTS = [[0, 40, 20], [2, 160, 180]]  # y = 2 and 8, or classes A and C


@pytest.mark.parametrize(
    ("points", "controls", "expected", "is_trainable"),
    [
        ([], {}, "no points yet", False),
        ([], {"kind": "classes"}, "no points yet", False),
        ([[0, 5, 5]], {}, "fits a single point without any trees", True),
        ([[1, 5, 5], [1, 9, 9]], {"kind": "classes"}, "Only class B", False),
        (
            TWO_POINTS,
            {"rounds": 0},
            "With no trees, the model's mean absolute error on these points is 3. ",
            True,
        ),
        (TWO_POINTS, {"rounds": 1, "eta": 1}, "is 1.5. ", True),  # Each leaf is 3 / (1 + λ).
        (TWO_POINTS, {"gamma": 10}, "gain of at least gamma", True),  # The gain is 9.
        (TWO_POINTS, {"kind": "classes"}, "2 of 2 points.", True),
        ([[0, 5, 5], [1, 5, 5]], {"kind": "classes"}, "tied for 2. No single split", True),
    ],
)
def test_conclusion_and_links_for_few_points(points, controls, expected, is_trainable):
    rendered = render_playground(points, **controls)
    assert "data-sketch" in rendered.panels["pictures"]
    assert expected in rendered.get_text()
    assert ("Step through this" in rendered.get_text()) == is_trainable
    for step_index in range(4 if is_trainable else 0):
        player = RenderedScene(f"{rendered.find_link('Step through this')}&position={step_index}")
        assert not player.error_message and not player.frame["refused"]
