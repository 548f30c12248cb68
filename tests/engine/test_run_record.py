"""A Run's record is correct, internally consistent and immutable."""

from itertools import pairwise, product

import numpy as np
import pytest

import xgb_edu
from tests.engine.xgboost_oracle import (
    CLASS_COUNTS,
    make_noisy_data,
    make_target,
    make_tied_data,
    sample_settings,
)
from xgb_edu.engine.losses import LOSSES


@pytest.fixture(scope="module", params=list(product(CLASS_COUNTS, ["exact", "hist"])), ids=" ".join)
def run(request):
    X, y = make_noisy_data()
    objective, method = request.param
    y = make_target(objective, y)
    settings = {"n_estimators": 3, "max_depth": 4, "gamma": 0.5, "reg_alpha": 0.1}
    return xgb_edu.train(
        X[:90], y[:90], eval_set=(X[90:], y[90:]), objective=objective, tree_method=method, **settings
    )


def list_nodes(run):
    return [(index, node) for index, tree in enumerate(run.trees) for node in tree.nodes.values()]


def compute_reference_gain(g, h, left, params):
    def compute_score(rows):
        G, H = sum(map(float, g[rows])), sum(map(float, h[rows]))
        return max(abs(G) - params.reg_alpha, 0) ** 2 / (H + params.reg_lambda)

    return compute_score(left) + compute_score(~left) - compute_score(left | ~left)


def find_reference_best_gain(X, g, h, params):
    """Return the best gain over every single-feature partition of the rows, by brute force."""
    gains = []
    for x in X.T:
        for threshold in [*set(x[~np.isnan(x)]), np.inf]:
            for left in (x < threshold, (x < threshold) | np.isnan(x)):
                if (
                    left.any()
                    and not left.all()
                    and min(h[left].sum(), h[~left].sum()) >= params.min_child_weight
                ):
                    gains.append(compute_reference_gain(g, h, left, params))
    return max(gains, default=None)


def test_best_gain_matches_brute_force_search():
    rng = np.random.default_rng(0)
    for _ in range(25):
        X, y = make_tied_data("reg:squarederror", rng)
        run = xgb_edu.train(X, y, n_estimators=2, **sample_settings(rng))
        for tree, node in list_nodes(run):
            if len(node.path) < run.params.max_depth:
                rows, (g, h) = run.rows(tree, node.path), run.gradients(tree)
                expected = find_reference_best_gain(X[rows], g[rows], h[rows], run.params)
                assert (node.best and node.best.gain) == pytest.approx(expected, abs=1e-4)


def test_candidate_sums_equal_row_sums(run):
    g, h = run.gradients(1)
    for path in list(run.trees[1].nodes)[:3]:
        rows = run.rows(1, path)
        sweep = run.sweep(1, path, 2)
        assert len(sweep) and (np.diff(sweep.threshold) >= 0).all()
        for index in range(len(sweep)):
            left = sweep.get_split(2, index).goes_left(run.train.X[rows, 2])
            assert sweep.G_left[index] == pytest.approx(g[rows][left].sum(dtype=float), abs=1e-9)
            assert sweep.H_right[index] == pytest.approx(h[rows][~left].sum(dtype=float), abs=1e-9)
            assert sweep.gain[index] == pytest.approx(
                compute_reference_gain(g[rows], h[rows], left, run.params), abs=1e-3
            )
            assert (
                sweep.allowed[index]
                == (min(sweep.H_left[index], sweep.H_right[index]) >= 1)
                == (not sweep.reason[index])
            )


def test_sweep_reproduces_stored_split(run):
    for tree, node in list_nodes(run):
        if node.best:
            sweeps = [run.sweep(tree, node.path, feature) for feature in range(run.n_features)]
            sweep = sweeps[node.best.feature]
            assert sweep.get_split(node.best.feature, sweep.best) == node.best
            for sweep, stored_gain in zip(sweeps, node.feature_gains, strict=True):
                assert np.isnan(stored_gain) if sweep.best is None else stored_gain == sweep.gain[sweep.best]


def test_child_statistics_sum_to_parent(run):
    for tree, node in list_nodes(run):
        assert len(run.rows(tree, node.path)) == node.n_rows
        if node.stop is None:
            left, right = (run.node(tree, node.path + side) for side in "LR")
            assert left.n_rows + right.n_rows == node.n_rows
            assert pytest.approx((node.G, node.H), abs=1e-9) == (left.G + right.G, left.H + right.H)
            objective_reduction = node.objective - left.objective - right.objective
            assert objective_reduction == pytest.approx((node.split.gain - run.params.gamma) / 2, abs=1e-3)


def test_every_row_reaches_exactly_one_leaf(run):
    for tree in run.trees:
        assert sorted(np.concatenate(list(tree.route_rows(run.train.X).values()))) == list(range(90))


def test_margins_and_losses_match_truncated_model(run):
    for rows, margins, losses in (
        (run.train, run.margins, run.train_loss),
        (run.held_out, run.held_out_margins, run.held_out_loss),
    ):
        for rounds in range(run.n_rounds + 1):
            margin = run.predict(rows.X, output_margin=True, rounds=rounds).reshape(len(rows.y), -1)
            np.testing.assert_array_equal(margin, margins[rounds])
            assert losses[rounds] == pytest.approx(run.loss.value(rows.y, margin).mean(), rel=1e-5)
    assert all(after < before for before, after in pairwise(run.train_loss))


@pytest.mark.parametrize("objective", CLASS_COUNTS)
def test_derivatives_match_finite_differences(objective):
    loss, rng, step = LOSSES[objective], np.random.default_rng(0), 1e-4
    y = make_target(objective, rng.normal(size=30))
    margin = rng.normal(0, 2, (30, loss.count_outputs(y)))
    g, h = loss.gradients(y, margin)
    h_factor = 2 if objective == "multi:softprob" else 1  # XGBoost's bound on the Hessian
    for output, offset in enumerate(step * np.eye(margin.shape[1])):
        lower, center, upper = (loss.value(y, margin + k * offset) for k in (-1, 0, 1))
        np.testing.assert_allclose(g[:, output], (upper - lower) / (2 * step), atol=1e-6)
        np.testing.assert_allclose(h[:, output], h_factor * (upper - 2 * center + lower) / step**2, atol=1e-5)


def test_run_is_immutable(run):
    root = run.node(0, "")
    arrays = run.g, run.h, run.margins, run.train_loss, run.base_score, *run.train, *run.held_out
    for array in (*arrays, root.feature_gains):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    for owner, name in ((run, "trees"), (run.params, "gamma"), (run.trees[0], "nodes")):
        with pytest.raises(AttributeError):
            setattr(owner, name, None)
    with pytest.raises(TypeError):
        run.trees[0].nodes["L"] = root


def test_run_copies_input_arrays():
    X, y = (np.asfortranarray(array, np.float32) for array in make_noisy_data(missing_fraction=0))
    run = xgb_edu.train(X, y, n_estimators=1)
    X[:], y[:] = 0, 0
    assert run.train.X.any() and run.train.y.any()


def test_progress_is_called_after_every_round():
    round_counts = []
    xgb_edu.train(*make_noisy_data(), n_estimators=3, progress=round_counts.append)
    assert round_counts == [1, 2, 3]
