"""Typed losses: their derivatives, their trees, their messages and their LaTeX."""

import pickle
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import xgb_edu
from benchmarks.server import ROOT
from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import train_lesson
from xgb_edu.data.builtin import load
from xgb_edu.formatting.latex import to_mathml
from xgb_edu.interop.comparison import MatchStatus, compare_nodes
from xgb_edu.interop.export import serialize_model
from xgb_edu.interop.installed import read_json_trees, read_tree, train_xgboost
from xgb_edu.rendering import row_formulas
from xgb_edu.typed_loss import PRESETS, parse_loss

HUBER, POISSON, LOG_COSH, EXPONENTIAL, ABSOLUTE = PRESETS.values()
REFERENCE_DERIVATIVES = {  # L, g and h, derived independently of the code under test
    HUBER: lambda y, m: (np.hypot(1, m - y) - 1, (m - y) / np.hypot(1, m - y), np.hypot(1, m - y) ** -3),
    POISSON: lambda y, m: (np.exp(m) - y * m, np.exp(m) - y, np.exp(m)),
    LOG_COSH: lambda y, m: (np.log(np.cosh(m - y)), np.tanh(m - y), np.cosh(m - y) ** -2),
    EXPONENTIAL: lambda y, m: (np.exp(-y * m), -y * np.exp(-y * m), y**2 * np.exp(-y * m)),
}
parametrize_presets = pytest.mark.parametrize("formula", REFERENCE_DERIVATIVES)


def make_training_data(formula, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, 4)).round(2)
    signal = X[:, 0] + X[:, 1] * X[:, 2] / 2 + rng.normal(0.3, 0.5, len(X))
    X[rng.random(X.shape) < 0.05] = np.nan
    y = {POISSON: rng.poisson(np.exp(signal / 2)), EXPONENTIAL: np.sign(signal)}.get(formula, signal)
    return X, y.astype(np.float32)


@parametrize_presets
@pytest.mark.parametrize("seed", range(3))
def test_trees_match_xgboost_with_same_gradients(formula, seed):
    X, y = make_training_data(formula, seed)

    class ReferenceLoss:
        def gradients(self, labels, margin):
            return REFERENCE_DERIVATIVES[formula](labels[:, None].astype(float), margin.astype(float))[1:]

    run = xgb_edu.train(X, y, loss=formula, n_estimators=5, max_depth=3)
    settings = {"tree_method": "exact", "max_depth": 3, "base_score": float(run.base_score[0]), "nthread": 1}
    booster, matrix = train_xgboost(X, y, settings, 5, ReferenceLoss())
    for tree, json_tree in zip(run.trees, read_json_trees(booster), strict=True):
        assert tree.splits
        assert {finding.status for finding in compare_nodes(tree, read_tree(json_tree, run.params))} == {
            MatchStatus.MATCH
        }
    np.testing.assert_allclose(run.predict(X), booster.predict(matrix), atol=1e-5)


@pytest.mark.parametrize(
    ("formula", "objective"),
    [("(y - m)**2", "reg:textbook"), ("(ŷ − y)²", "reg:textbook"), ("0.5*(y-m)^2", "reg:squarederror")],
)
@pytest.mark.parametrize("key", ["six_rows", "curve", "penguins_mass", "dosage_regression"])
def test_typed_squared_error_gives_the_built_in_trees_exactly(formula, objective, key):
    typed_run, builtin_run = (
        train_lesson(load(key), changes).run for changes in ({"loss": formula}, {"objective": objective})
    )
    actual, expected = (
        serialize_model(run.trees, run.loss, run.base_score, run.n_features)
        for run in (typed_run, builtin_run)
    )
    assert actual == expected
    np.testing.assert_array_equal(typed_run.train_loss, builtin_run.train_loss)


@parametrize_presets
def test_the_base_score_is_the_best_constant(formula):
    X, y = make_training_data(formula)
    expected = minimize_scalar(
        lambda constant: REFERENCE_DERIVATIVES[formula](y.astype(float), constant)[0].sum(), tol=1e-12
    ).x
    assert xgb_edu.train(X, y, loss=formula, n_estimators=1).base_score[0] == pytest.approx(
        expected, rel=1e-5
    )


@pytest.mark.parametrize(
    ("formula", "y", "expected"),
    [
        (POISSON, [3000, 5000], np.log(4000)),  # exp overflows at the mean
        (LOG_COSH, [1e6, 2e6, 9e6], 2e6),
        (HUBER, [7, 7], 7),
        ("(log(y) - log(m))^2", [1e-3, 1e-1], 1e-2),  # undefined below zero
        (EXPONENTIAL, [3000, 5000], None),
        (POISSON, [0, 0], None),
    ],
)
def test_find_best_constant_handles_edge_cases(formula, y, expected):
    assert parse_loss(formula).find_best_constant(np.array(y)) == pytest.approx(expected)


def test_presets_are_accurate_for_large_errors():
    y, margin = np.zeros(2), np.array([[1e9], [-30.0]])
    np.testing.assert_allclose(parse_loss(HUBER).gradients(y, margin)[1][0], 1e-27, rtol=1e-9)
    log_cosh = parse_loss(LOG_COSH)
    np.testing.assert_allclose(log_cosh.value(y, margin), np.array([1e9, 30]) - np.log(2))
    np.testing.assert_allclose(np.hstack(log_cosh.gradients(y, margin)), [[1, 0], [-1, 4 * np.exp(-60)]])
    np.testing.assert_allclose(parse_loss("log(1 + exp(m)) - y*m").value(y, margin), [1e9, np.exp(-30)])


def test_squared_absolute_value_has_positive_hessian_at_zero():
    assert parse_loss("abs(y - m)^2").gradients(np.ones(1), np.ones((1, 1)))[1] == 2


@pytest.mark.parametrize(
    ("formula", "settings", "message"),
    [
        (ABSOLUTE, {}, "h = 0 everywhere.*parabola.*pseudo-Huber"),
        ("sqrt((y - m)^2)", {}, "h = 0 everywhere"),
        ("max(m - 50, 0)^2 - m", {"base_score": 0}, "h = 0 at every row in round 1"),
        ("log(1 + (y - m)^2)", {"base_score": 1}, r"h is negative \(-0.24\) in round 1, at training row 3,"),
        (POISSON, {"base_score": 100}, "The loss overflows at the base score.* row 1,.*y = 1 and m = 100"),
        (
            POISSON,
            {"base_score": -6, "reg_lambda": 0, "min_child_weight": 0},
            "overflows after round 1, at train",
        ),
        ("abs(y - m)^1.5", {"base_score": 3}, "h overflows to infinity in round 1, at training row 3,"),
        ("(sqrt(2 - y) - m)^2", {}, "undefined .* training row 3,.*y = 3"),
        ("(log(y) - m)^2", {"eval_set": ([[1], [2]], [1, -1])}, "undefined .* validation row 2,"),
    ],
)
def test_training_error_names_cause_and_row(formula, settings, message):
    with pytest.raises(ValueError, match=message):
        xgb_edu.train([[1], [2], [3], [4]], [1, 1.5, 3, 1], loss=formula, **settings)


def test_training_error_names_round():
    X, y, formula = [[1], [2]], [0, 0], "(m - 4)^2 - max(m - 1, 0)^3"  # concave beyond m = 4/3
    settings = {"loss": formula, "base_score": 0, "reg_lambda": 0}
    assert xgb_edu.train(X, y, n_estimators=2, **settings).h.min() > 0
    with pytest.raises(ValueError, match=r"h is negative .* in round 3"):
        xgb_edu.train(X, y, n_estimators=3, **settings)


def test_robust_losses_ignore_the_outliers():
    dataset = load("outliers")
    truth = 3 + 1.5 * np.sin(0.8 * dataset.X[:, 0])
    squared, huber, log_cosh = (
        np.abs(train_lesson(dataset, {"loss": formula}).run.predict(dataset.X) - truth).mean()
        for formula in ("(y - m)^2", HUBER, LOG_COSH)
    )
    assert max(huber, log_cosh) < squared / 3


def test_formulas_substitute_row_values():
    run = xgb_edu.train([[1], [2]], [-2, 5], loss=POISSON, base_score=-1, n_estimators=1)
    assert [formula.latex for formula in row_formulas.build_gradient_formulas(run, 0, 0)] == [
        r"g = e^{\hat{y}} - y = e^{{({-1})}} - {({-2})} = {2.368}",
        r"h = e^{\hat{y}} = e^{{({-1})}} = {0.3679}",
    ]
    assert [formula.symbols for formula in row_formulas.build_loss_formulas(parse_loss(HUBER))] == [
        r"\sqrt{\left(y - \hat{y}\right)^{2} + 1} - 1",
        r"\frac{\hat{y} - y}{\sqrt{\left(\hat{y} - y\right)^{2} + 1}}",
        r"\frac{1}{\left(\left(\hat{y} - y\right)^{2} + 1\right)^{3/2}}",
    ]


@pytest.mark.parametrize(
    ("changes", "expected_text"),
    [
        ({"loss": HUBER}, "argmin"),
        ({"loss": EXPONENTIAL}, "no constant minimizes"),
        ({"loss": HUBER, "base_score": 0}, "base score"),
    ],
)
def test_base_formula_names_source_of_base_score(changes, expected_text):
    (formula,) = row_formulas.build_base_formulas(train_lesson(load("outliers"), changes).run)
    assert expected_text in formula.latex
    ElementTree.fromstring(to_mathml(formula.latex))


@parametrize_presets
def test_the_player_draws_a_typed_loss(formula):
    lesson = train_lesson(load("outliers"), {"loss": formula, "n_estimators": 1, "max_depth": 1})
    for address in ("base", "0.gradients", "0.update"):
        panel = RenderedScene(f"train?step={address}", lesson=lesson).panels["formula"]
        assert "<math" in panel
        assert not {"$", "\\"} & set(panel)


def test_pickle_stores_public_parser_path_and_formula():
    loss = parse_loss(HUBER)
    data = pickle.dumps(loss, protocol=0)
    assert data.startswith(b"cxgb_edu.typed_loss\nparse_loss\n")
    assert pickle.loads(data) is loss


def test_the_presets_load_without_sympy():
    code = "import sys; from xgb_edu.typed_loss import PRESETS; assert 'sympy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
