"""Test the scenes on overfitting, regularization and grow policies."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import build_default_settings, train_lesson
from xgb_edu.analysis.loss_comparison import LossSummary, compute_loss_change
from xgb_edu.analysis.regularizers import REGULARIZERS, build_unregularized_settings, list_strengths
from xgb_edu.chapters.overfitting import conclusions, plots
from xgb_edu.data import builtin
from xgb_edu.scenes import SceneContext

CURVE = builtin.load("curve")
DIVERGING_QUERY = (
    "dataset=penguins_sex&mine=1&reg_lambda=0&min_child_weight=0&learning_rate=0.5"
    "&max_depth=6&n_estimators=30&remedy=subsample"
)


def train_overfitted_run(dataset=CURVE, **regularization):
    return train_lesson(
        dataset, build_unregularized_settings(dataset, build_default_settings(dataset)) | regularization
    ).run


@pytest.mark.parametrize(
    ("scene_query", "expected"),
    [
        ("rounds", "This is overfitting. Since round 4, the training loss has fallen from"),
        ("rounds", "to 0.007002, but the validation loss has risen from 0.2658 to 0.3122."),
        ("rounds&step=2.update", "No earlier round has a lower validation loss"),
        (
            "remedies",
            "Regularization helps. The validation loss goes from 0.3122 to 0.2543, a change of −0.0579. "
            "Chance alone could change it by about 0.048",
        ),
        (
            "range",
            "loss is 0.2485, at reg_lambda = 100. The weakest regularization gives 0.3122, and the strongest gives 0.9253.",
        ),
        ("range&remedy=reg_alpha", "loss is 0.2304, at reg_alpha = 5."),
        (
            "growth",
            "a larger total gain. Its gains add up to 223, compared with 207 for level-wise growth. "
            "Its validation loss is 1.031, compared with 1.049.",
        ),
        ("growth&growth.leaves=6", "the same tree. The tree has 6 leaves."),
        ("pruning", "gain is only 0.2577, so pre-pruning stops there. Post-pruning finds a gain of 43.1"),
        ("pruning&pruning.gamma=0", "Both methods keep the root"),
        ("pruning&pruning.gamma=100", "Both methods end with a single leaf"),
    ],
)
def test_scene_shows_released_numbers(scene_query, expected):
    assert expected in RenderedScene(f"overfitting?at={scene_query}").get_text()


def test_loss_change_is_paired_difference_after_early_stopping():
    baseline_run, regularized_run = train_overfitted_run(), train_overfitted_run(early_stopping_rounds=3)
    X, y = baseline_run.held_out
    old_losses, new_losses = (
        0.5 * (y - baseline_run.predict(X)) ** 2,
        0.5 * (y - regularized_run.predict(X, rounds=regularized_run.n_rounds - 3)) ** 2,
    )
    assert compute_loss_change(baseline_run, regularized_run) == pytest.approx(
        ((new_losses - old_losses).mean(), stats.sem(new_losses - old_losses)), rel=1e-4
    )
    assert LossSummary.from_run(regularized_run).held_out == pytest.approx(new_losses.mean(), rel=1e-5)


def test_conclusion_matches_loss_change():
    overfit_run, constant_run = train_overfitted_run(), train_overfitted_run(gamma=1e6)
    assert "Regularization hurts" in conclusions.describe_regularizer(overfit_run, constant_run)
    assert "Regularization helps" in conclusions.describe_regularizer(constant_run, overfit_run)
    assert "no effect" in conclusions.describe_regularizer(
        overfit_run, train_overfitted_run(colsample_bytree=0.5)
    )
    assert "due to chance" in conclusions.describe_regularizer(overfit_run, train_overfitted_run(max_depth=5))


@pytest.mark.parametrize(
    ("losses", "expected"),
    [
        ((3, 1, 2), "the strongest gives 2"),
        ((1, 2, 3), "Stronger regularization does not help"),
        ((3, 2, 1), "not too strong"),
        ((1, 1, 1), "no difference"),
    ],
)
def test_range_conclusion_matches_loss_curve(losses, expected):
    scores = {str(value): LossSummary(1, 0, loss, False) for value, loss in enumerate(losses)}
    assert expected in conclusions.describe_strength_range("gamma", scores)


def test_large_negative_losses_are_distinguishable(monkeypatch):
    scores = {
        str(value): LossSummary(1, loss, loss, False)
        for value, loss in enumerate((-31180.2, -31183.4, -31181.1))
    }
    assert "gives −31,180, and the strongest gives −31,181" in conclusions.describe_strength_range(
        "gamma", scores
    )
    context = RenderedScene("overfitting?at=pruning").context
    monkeypatch.setattr(context, "render_figure", lambda axes, *_, **__: np.ptp(axes.get_ylim()))
    assert plots.draw_loss_by_strength(context, "gamma", scores, 0) < 10
    assert (
        plots.draw_loss_by_strength(context, "gamma", scores | {"3": LossSummary(1, 2e14, 2e14, True)}, 0)
        < 10
    )


def test_divergence_is_reported_and_absent_by_default():
    assert (
        "Training diverges."
        in RenderedScene(f"overfitting?at=remedies&{DIVERGING_QUERY}&strength=5").get_text()
    )
    assert (
        "0.35, 0.2."
        in RenderedScene(f"overfitting?at=range&{DIVERGING_QUERY}")
        .get_text()
        .partition("Training diverges at")[2]
    )
    for key in ("penguins_sex", "moons"):
        text = RenderedScene(f"overfitting?at=range&dataset={key}&remedy=subsample").get_text()
        assert "The lowest validation loss is" in text
        assert "diverges" not in text


def test_penalties_scale_with_target():
    runs = [train_overfitted_run(replace(CURVE, y=CURVE.y * scale), n_estimators=1) for scale in (1, 100)]
    for name, factor in {"reg_lambda": 1, "reg_alpha": 100, "gamma": 10_000}.items():
        unscaled_values, scaled_values = (np.array(list_strengths(name, run)) for run in runs)
        assert scaled_values == pytest.approx(factor * unscaled_values)


def test_strengths_only_increase_regularization():
    run = train_lesson(CURVE, {"reg_lambda": 50, "subsample": 0.5, "learning_rate": 0.1}).run
    assert list_strengths("max_depth", run) == [2, 1]
    assert list_strengths("reg_lambda", run) == [50, 100, 300, 1000]
    assert list_strengths("subsample", run) == [0.5, 0.35, 0.2]
    assert list_strengths("learning_rate", run) == [0.1, 0.05, 0.02]
    assert (
        "no stronger value"
        in RenderedScene("overfitting?at=remedies&mine=1&remedy=max_depth&max_depth=1").error_message
    )


@pytest.mark.parametrize("name", REGULARIZERS)
def test_every_regularizer_changes_model(name):
    dataset_query = "&dataset=penguins_mass" if name.startswith("colsample") else ""
    assert (
        "The validation loss goes from"
        in RenderedScene(f"overfitting?at=remedies&remedy={name}{dataset_query}").get_text()
    )


@pytest.mark.parametrize(
    "scene_query", ["rounds", "remedies&remedy=subsample", "remedies&mine=1", "range", "growth"]
)
def test_player_link_opens_displayed_model(scene_query, monkeypatch):
    linked_lessons, link_to_page = [], SceneContext.link_to_page
    monkeypatch.setattr(
        SceneContext,
        "link_to_page",
        lambda *args, **kwargs: linked_lessons.extend(args[3:]) or link_to_page(*args, **kwargs),
    )
    navigation = RenderedScene(
        f"overfitting?at={scene_query}&dataset=moons&forced=0.root_0_0&gamma=0.5"
    ).find_link("Step through leaf" if scene_query == "growth" else "Step through this")
    player_run = RenderedScene(navigation).context.lesson.run
    assert not player_run.forced
    assert np.array_equal(player_run.margins, linked_lessons[0].run.margins)


def test_large_dataset_is_sampled_without_player_link():
    dataset = replace(CURVE, X=np.tile(CURVE.X, (20, 1)), y=np.tile(CURVE.y, 20))
    text = RenderedScene("overfitting?at=growth", dataset).get_text()
    assert "2,000 of 2,400 rows" in text
    assert "Step through" not in text


def test_loss_with_vanishing_hessian_has_strength_range():
    assert (
        "The lowest validation loss is"
        in RenderedScene("overfitting?at=range&loss=sqrt(1%2B(y-m)^2)").get_text()
    )


def test_static_site_omits_sidebar_settings_toggle():
    context = RenderedScene("overfitting?at=remedies").context
    assert context.find_control("mine")
    context.is_static, context.controls = True, []
    context.scene.draw(context)
    assert not context.find_control("mine")
