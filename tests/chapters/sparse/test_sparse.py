"""Test the sparse data scenes against the engine's split search, SciPy and manual calculations."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_rel

from tests.rendered_scene import RenderedScene
from xgb_edu import train
from xgb_edu.analysis.feature_column import FeatureColumn
from xgb_edu.chapters.sparse import wide
from xgb_edu.chapters.sparse.benchmark import (
    BenchmarkResult,
    SyntheticSpec,
    TrialResult,
    generate_data,
    run_trial,
)
from xgb_edu.chapters.sparse.categories import generate_encoded_datasets
from xgb_edu.chapters.sparse.missing import MASKING_MODES, mask_values, scan_missing_directions
from xgb_edu.engine.params import Params


@pytest.mark.parametrize(
    ("scene_query", "expected"),
    [
        (
            "missing",
            "45.72 with the 57 missing values sent left, and 112.6 with the same rows sent right. The default direction is "
            "right",
        ),
        ("zeros", "45.72, down from 112.6"),
        ("missing&dataset=moons&hidden=0", "No values are missing"),
        ("one-hot", "1,948 with one-hot encoding and 4,137 with ordinal encoding"),
        ("one-hot", "holds 80% of the rows in the one-hot tree and 20% in the ordinal tree"),
        ("codes", "one-hot encoding takes 21 rounds and ordinal encoding takes 7 rounds"),
        ("codes&depth=1", "one-hot encoding takes more than 30 rounds"),
    ],
)
def test_scene_shows_expected_numbers(scene_query, expected):
    assert expected in RenderedScene(f"sparse?at={scene_query}").get_text()


def test_default_direction_gains_more_than_zero_imputation():
    column = FeatureColumn(
        np.float32([1, 2, 3, 4]), np.array([-1.0, -1, 1, 1]), np.ones(4), Params(reg_lambda=0)
    )
    masked_column = mask_values(column, 0.25, "largest")
    assert masked_column.is_missing.tolist() == [False, False, False, True]
    gains = {side: scan.best_gain for side, scan in scan_missing_directions(masked_column).items()}
    assert gains == pytest.approx({"left": 1 / 3 + 1, "right": 4 / 2 + 4 / 2})
    imputed_column = replace(masked_column, values=np.nan_to_num(masked_column.values))
    assert scan_missing_directions(imputed_column)["left"].best_gain == pytest.approx(1 / 3 + 1)


@pytest.mark.parametrize("mode", MASKING_MODES)
@pytest.mark.parametrize("share", [0.2, 0.5, 1])
def test_default_direction_matches_engine(mode, share):
    x = np.arange(40, dtype=np.float32)
    y = (x >= 20) * 3.0 + x % 3
    masked_column = mask_values(FeatureColumn(x, -y, np.ones(40), Params(reg_lambda=0)), share, mode)
    split = (
        train(masked_column.values[:, None], y, n_estimators=1, base_score=0, reg_lambda=0).node(0, "").split
    )
    side, scan = max(scan_missing_directions(masked_column).items(), key=lambda item: item[1].best_gain)
    assert (side == "left", scan.best_gain) == (split.missing_left, pytest.approx(split.gain))


def test_both_encodings_contain_same_rows():
    one_hot, ordinal = generate_encoded_datasets(16, "shuffled")
    assert (one_hot.X.argmax(axis=1) == ordinal.X[:, 0]).all()


@pytest.mark.parametrize(("width", "density"), [(20, 0.2), (400, 0.01), (400, 0.2)])
def test_generated_data_has_requested_density(width, density):
    assert generate_data(SyntheticSpec(width, density, False), 0).X.mean() == pytest.approx(density, rel=0.03)


@pytest.mark.parametrize(
    ("has_interactions", "linear_loss", "booster_loss"), [(False, 0.4256, 0.4396), (True, 0.6381, 0.4295)]
)
def test_signal_type_determines_trial_winner(has_interactions, linear_loss, booster_loss):
    trial = run_trial(SyntheticSpec(50, 0.1, has_interactions), 0)
    assert (trial.linear_loss, trial.booster_loss) == pytest.approx((linear_loss, booster_loss), abs=5e-4)
    assert trial.oracle_loss < min(linear_loss, booster_loss) < trial.baseline_loss


def test_benchmark_runs_only_on_request(monkeypatch):
    seeds = []
    monkeypatch.setattr(
        wide,
        "run_trial",
        lambda _, seed: seeds.append(seed) or TrialResult(0.5, 0.6 + seed / 99, 0.7, 0.3, 1, 1, 1),
    )
    initial_scene = RenderedScene("sparse?at=linear")
    assert not seeds
    assert "linear.run" in initial_scene.frame["resets"]["linear.width"]
    for section in ("", "a-fair-race"):
        rendered = RenderedScene(
            f"sparse?at=linear&more={section}&{initial_scene.find_link('Run').lstrip('?')}"
        )
        assert "Logistic regression did better on 5 of 5" in rendered.get_text()
    assert "chosen depth" in rendered.get_text("more")
    assert seeds == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("booster_losses", "expected"),
    [((0.4, 0.6, 0.52), "Neither model is clearly better"), ((0.4, 0.41, 0.4), "Boosted trees did better")],
)
def test_conclusion_depends_on_losses_not_spec(booster_losses, expected):
    result = BenchmarkResult(tuple(TrialResult(0.5, loss, 0.7, 0.3, 1, 1, 1) for loss in booster_losses))
    assert expected in wide.describe_benchmark(SyntheticSpec(20, 0.1, False), result)
    interval = ttest_rel(result.booster_losses, result.linear_losses).confidence_interval()
    assert result.margin_of_error == pytest.approx((interval.high - interval.low) / 2)
