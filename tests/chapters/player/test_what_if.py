"""The what-ifs, checked against training under the same settings."""

import re

import numpy as np
import pytest

from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import train_lesson
from xgb_edu.analysis.url_settings import parse_forced_splits, serialize_settings
from xgb_edu.analysis.what_if import find_breakpoints, regrow_node
from xgb_edu.chapters.player.kinds import describe_step
from xgb_edu.data.builtin import load


@pytest.mark.parametrize("key", ["six_rows", "penguins_mass", "blobs"])
@pytest.mark.parametrize("method", ["exact", "hist"])
def test_regrown_root_equals_stump_with_same_settings(key, method):
    run = train_lesson(load(key), {"tree_method": method}).run
    stump = train_lesson(load(key), {"tree_method": method, "reg_lambda": 40, "max_depth": 1}).run.trees[0]
    regrown = regrow_node(run, 0, "", 40, 0).trees[0]
    assert regrown[""].split == stump[""].split
    assert [leaf.value for leaf in regrown.leaves] == [leaf.value for leaf in stump.leaves]


def test_regrow_node_preserves_earlier_trees_and_gradients():
    run = train_lesson(load("moons")).run
    regrown = regrow_node(run, 3, "R", 25, 1e6)
    assert regrown.trees[:3] == run.trees[:3]
    assert regrown.node(3, "") is run.node(3, "")
    g, h = (values[run.rows(3, "R")].sum(dtype=float) for values in run.gradients(3))
    assert regrown.node(3, "R").is_leaf
    assert regrown.node(3, "R").weight == pytest.approx(-g / (h + 25))


def test_split_changes_at_lambda_breakpoints():
    run = train_lesson(load("moons")).run
    breakpoint_count = 0
    for tree in range(10):
        for node in run.trees[tree].splits:
            breakpoints = find_breakpoints(run, tree, node.path, [0, 1])
            for point in (breakpoints.higher, breakpoints.lower):
                if point and point.best_split:
                    before, after = (
                        regrow_node(
                            run, tree, node.path, 1 + (point.reg_lambda - 1) * (1 + perturbation), 0
                        ).node(tree, node.path)
                        for perturbation in (-0.01, 0.01)
                    )
                    assert before.split.has_same_test(node.split)
                    assert not after.split.has_same_test(node.split)
                    assert after.split.has_same_test(point.best_split)
                    breakpoint_count += 1
    assert breakpoint_count > 10


def test_split_is_removed_at_gamma_and_min_child_weight_breakpoints():
    dataset = load("dosage_regression")
    breakpoints = find_breakpoints(train_lesson(dataset).run, 0, "", [0])
    assert (breakpoints.gamma, breakpoints.gamma_with_branch) == pytest.approx((120.333, 140.167), abs=1e-3)
    for perturbation, survives in ((0.999, True), (1.001, False)):
        assert (
            train_lesson(dataset, {"gamma": breakpoints.gamma_with_branch * perturbation})
            .run.node(0, "")
            .is_leaf
            != survives
        )
        root = train_lesson(
            dataset, {"min_child_weight": breakpoints.min_child_weight * perturbation}
        ).run.node(0, "")
        assert (root.split.threshold == 15) == survives


def test_forced_split_beats_greedy_on_decoy_dataset():
    greedy, forced = train_lesson(load("decoy")), train_lesson(load("decoy"), {"forced": {(0, ""): (0, 0.5)}})
    assert greedy.run.node(0, "").split.feature == 2
    assert np.all(forced.run.train_loss[1:] < greedy.run.train_loss[1:])
    assert f"gives up {greedy.run.node(0, '').split.gain:.4g}" in describe_step(
        forced, forced.timeline.steps[2]
    )


def test_ask_first_hides_best_split_gain_and_followed_leaf():
    assert "gain 144.5" in RenderedScene("train?dataset=six_rows&step=0.root").get_text()
    scene = RenderedScene("train?dataset=six_rows&step=0.root&ask=1&row=1&more=all-candidates")
    assert "144.5" not in scene.get_text("sentence", "formula", "side", "what-if", "more")
    assert "gain 144.5" not in scene.get_text("tree")
    assert "lands in" not in scene.get_text()
    assert ">B<" in RenderedScene("train?dataset=six_rows&step=0.gradients").panels["middle"]
    assert ">B<" not in RenderedScene("train?dataset=six_rows&step=0.gradients&ask=1").panels["middle"]


def test_ask_first_accepts_best_threshold_as_correct():
    best = train_lesson(load("penguins")).run.node(0, "L").split
    cursor = RenderedScene(f"train?dataset=penguins&step=0.L&ask=1&feature={best.feature}").frame["walk"]
    (candidate_key,) = [
        texts[0]
        for texts, threshold in zip(cursor["texts"], cursor["thresholds"], strict=True)
        if np.float32(threshold) == best.threshold
    ]
    assert "Well done" in RenderedScene(
        f"train?dataset=penguins&step=0.L&ask=1&shown=1&guess={candidate_key}"
    ).get_text("sentence")


@pytest.mark.parametrize("missing_left", [True, False])
def test_forced_split_keeps_default_direction(missing_left):
    sweep = train_lesson(load("penguins")).run.sweep(0, "L", 2)
    (index,) = np.flatnonzero((sweep.threshold == 206.5) & (sweep.missing_left == missing_left))
    forced = parse_forced_splits(f"0.L_2_206.5_{'left' if missing_left else 'right'}")
    assert train_lesson(load("penguins"), {"forced": forced}).run.node(0, "L").split == sweep.get_split(
        2, index
    )


def test_breakpoint_text_reports_direction_only_change():
    assert "λ = 210, missing values go right instead" in RenderedScene(
        "train?dataset=penguins&step=0.L&what_if=1"
    ).get_text("what-if")


def test_lambda_slider_range_covers_breakpoint():
    checked_count = 0
    for node in train_lesson(load("moons")).run.trees[0].splits:
        scene = RenderedScene(f"train?dataset=moons&step=0.{node.path or 'root'}&what_if=1")
        if match := re.search(r"Above λ = ([\d.e]+),", scene.get_text("what-if")):
            assert max(scene.context.get_slider_values("lambda_here")) > float(match[1])
            checked_count += 1
    assert checked_count


@pytest.mark.parametrize(
    ("row", "cause"), [("0", "from 1 to 344"), ("345", "from 1 to 344"), ("x", "an integer")]
)
def test_invalid_row_reports_error(row, cause):
    assert cause in RenderedScene(f"train?dataset=penguins&row={row}").frame["refused"]["row"]


def test_forced_splits_round_trip_through_url():
    forced = {(0, ""): (2, -1.5e-07), (12, "LR"): (0, 4e10, "right")}
    assert parse_forced_splits(serialize_settings({"forced": forced})["forced"]) == forced


@pytest.mark.parametrize(
    "text", ["", "0.X_1_2", "0.L_1_.", "0.L_1_1.2.3", "0.L_1_-.e5", "0.L_-1_2", "0.L_1_2_up"]
)
def test_malformed_forced_split_raises_error(text):
    with pytest.raises(ValueError, match="forced must look like"):
        parse_forced_splits(text)
