"""The history chapter's methods against scikit-learn, and its scenes' conclusions."""

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, GradientBoostingRegressor

from tests.rendered_scene import RenderedScene
from xgb_edu.chapters.history import methods
from xgb_edu.chapters.history.chapter import HISTORY
from xgb_edu.chapters.history.dataset import ROUND_COUNT, SIGNS, X, Y
from xgb_edu.chapters.history.figures import LAMBDA_VALUES
from xgb_edu.chapters.history.gradient_boosting import FIRST_DIFFERING_ROUND, compare_split_searches
from xgb_edu.chapters.history.growth import grow_trees, route_samples
from xgb_edu.course import COURSE
from xgb_edu.scenes.client import ClientContext
from xgb_edu.scenes.frame import create_context, render_frame

STUMP_SETTINGS = {"n_estimators": ROUND_COUNT, "max_depth": 1, "learning_rate": 1.0, "random_state": 0}


def create_random_dataset(seed):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(200, 3)).astype(np.float32).astype(float)
    return features, (features.sum(axis=1) + rng.normal(size=200) > 0.3).astype(float)


@pytest.fixture(params=["chapter", *range(20)])
def dataset(request):
    return (X, Y) if request.param == "chapter" else create_random_dataset(request.param)


def get_margins_after_rounds(rounds, features):
    return [item.margins + item.stump.predict(features) for item in rounds]


def test_adaboost_matches_scikit_learn(dataset):
    features, y = dataset
    rounds = methods.train_adaboost(features, 2 * y - 1, ROUND_COUNT)
    expected = AdaBoostClassifier(n_estimators=ROUND_COUNT, random_state=0).fit(features, 2 * y - 1)
    np.testing.assert_allclose([item.error for item in rounds], expected.estimator_errors_)
    np.testing.assert_allclose([2 * item.vote for item in rounds], expected.estimator_weights_)
    for item, expected_stump in zip(rounds, expected.estimators_, strict=True):
        np.testing.assert_array_equal(item.stump.predict(features), expected_stump.predict(features))


def test_adaboost_weights_are_normalized_hessians(dataset):
    features, y = dataset
    for item in methods.train_adaboost(features, 2 * y - 1, ROUND_COUNT):
        h = np.exp(-(2 * y - 1) * item.margins)
        np.testing.assert_allclose(item.sample_weights, h / h.sum())


def test_log_loss_boosting_matches_scikit_learn(dataset):
    features, y = dataset
    rounds = methods.train_gradient_boosting(features, y, ROUND_COUNT)
    expected = GradientBoostingClassifier(**STUMP_SETTINGS).fit(features, y)
    expected_margins = [margins.ravel() for margins in expected.staged_decision_function(features)]
    np.testing.assert_allclose(get_margins_after_rounds(rounds, features), expected_margins, atol=1e-9)


def test_squared_error_boosting_matches_scikit_learn_and_xgboost(dataset):
    features, y = dataset
    rounds = methods.train_gradient_boosting(features, y, ROUND_COUNT, is_log_loss=False)
    expected = list(GradientBoostingRegressor(**STUMP_SETTINGS).fit(features, y).staged_predict(features))
    np.testing.assert_allclose(get_margins_after_rounds(rounds, features), expected, atol=1e-9)
    stumps = methods.train_xgboost_regressor(features, y, ROUND_COUNT, 0.0)
    predictions = y.mean() + np.cumsum([stump.predict(features) for stump in stumps], axis=0)
    np.testing.assert_allclose(predictions, expected, atol=1e-6)


@pytest.mark.parametrize("reg_lambda", LAMBDA_VALUES)
def test_plotted_criteria_match_their_formulas(reg_lambda):
    for index, (_, g, h, *_) in enumerate(methods.train_gradient_boosting(X, Y, ROUND_COUNT)):
        searches = compare_split_searches(index + 1, reg_lambda)
        for search, weights, penalty in zip(searches, (np.ones(len(X)), h), (0, reg_lambda), strict=True):
            for column, thresholds, gains in zip(X.T, search.thresholds, search.gains, strict=True):
                is_left = column < thresholds[:, None]
                left, right, parent = (
                    (mask @ g) ** 2 / (mask @ weights + penalty)
                    for mask in (is_left, ~is_left, np.ones(len(X)))
                )
                np.testing.assert_allclose(gains, left + right - parent, atol=1e-5)


def test_splits_first_differ_in_default_round():
    for round_number in range(1, FIRST_DIFFERING_ROUND + 1):
        splits = {
            (item.stump.feature, item.stump.threshold) for item in compare_split_searches(round_number, 0.0)
        }
        assert len(splits) == (2 if round_number == FIRST_DIFFERING_ROUND else 1)


def test_growth_policies_give_distinct_trees_with_four_leaves():
    trees = grow_trees(X, SIGNS, 2)
    assert [len(set(route_samples(X, splits))) for splits in trees] == [4, 4, 4]
    assert [max(map(len, splits)) for splits in trees] == [1, 2, 1]
    assert trees.oblivious["L"] == trees.oblivious["R"]
    assert trees.level_wise["L"] != trees.level_wise["R"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        # err = 2/12, so α = ½ ln 5.
        (
            "adaboost&adaboost.round=1",
            "2 samples with a total weight of err = 0.1667, so its vote counts with strength α = 0.8047",
        ),
        ("adaboost&adaboost.round=6", "misclassifies none of the 12 samples"),
        ("exponential-loss&exponential-loss.round=2", "the weight 0.25."),
        ("same-trees&same-trees.round=6", "build the same trees"),
        ("same-trees&same-trees.lambda=1", "predictions differ by up to"),
        ("different-splits", "but XGBoost chooses"),
        ("different-splits&different-splits.round=1", "both methods choose"),
        ("different-splits&notation=paper", "(XGBoost reports"),
    ],
)
def test_conclusion_states_computed_result(query, expected):
    assert expected in RenderedScene(f"history?at={query}").get_text("words")


@pytest.mark.parametrize("scene_id", [scene.id for scene in HISTORY.scenes])
def test_scene_renders_on_static_site(scene_id):
    client = ClientContext("a test", lambda _: None, is_static=True)
    frame = render_frame(create_context(COURSE, "history", {"at": scene_id}, client), COURSE)
    assert "<svg" in frame["panels"]["pictures"]
