"""The player on deep trees, long names and targets in the millions."""

import re

import numpy as np
import pytest

from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import train_lesson
from xgb_edu.chapters.player.kinds import get_kind_module
from xgb_edu.data.dataset import Dataset, Feature
from xgb_edu.formatting.plain_text import to_plain_text

X = np.arange(24.0)[:, None]
# Each split separates the last row, so the tree is one long path to the left.
CHAIN_DATASET = Dataset(
    "upload", "Chain", X, 4 ** (X[:, 0] / 2), (Feature("Vertragslaufzeit in Monaten (seit Abschluss)"),), "y"
)
DEEP_TREE_QUERY = "n_estimators=1&max_depth=8&reg_lambda=0&level=3"


@pytest.mark.parametrize("depth", range(8))
def test_deep_tree_keeps_font_size_and_unbroken_words(depth):
    address = f"0.{'L' * depth or 'root'}"
    scene = RenderedScene(f"train?step={address}&{DEEP_TREE_QUERY}", CHAIN_DATASET)
    tree = scene.panels["tree"]
    assert 13 * 313 / float(re.search(r'viewBox="0 0 \S+ (\S+)"', tree)[1]) >= 12  # the panel is 313 px tall
    assert f'data-go="{address}"' in tree and f'data-go="0.{"L" * depth}R"' in tree
    assert ">Vertragslaufzeit<" in tree
    assert ("above" in scene.get_text("tree")) == ('data-go="0.R"' not in tree)


def test_comparison_expands_both_trees_at_deep_forced_split():
    path = "L" * 7
    section = RenderedScene(
        f"train?step=0.update&{DEEP_TREE_QUERY}&forced=0.{path}_0_1.5&more=compare-with-greedy", CHAIN_DATASET
    ).panels["more"]
    assert section.count(f'data-node="0.{path}R"') == 2
    assert section.count("forced: ") == 1


def test_large_numbers_use_one_notation_without_extra_parentheses():
    features = np.column_stack([np.arange(8), [0, 1] * 4]).astype(float)
    prices = Dataset("made", "Prices", features, 2e4 * features[:, 0], (Feature("a"), Feature("b")), "y")
    lesson = train_lesson(prices, {"n_estimators": 1, "max_depth": 1, "reg_lambda": 0, "max_delta_step": 1e6})
    scene = RenderedScene("train?step=0.root&level=3", lesson=lesson)
    assert "a < 3.5 1.28e10 b < 0.5 8e8" in scene.get_text("side")
    step = lesson.timeline.steps[lesson.timeline.find_index("0.root")]
    lines = [to_plain_text(line.latex) for line in get_kind_module(step).build_formulas(lesson, step)[0]]
    assert "= 6.4e9 + 6.4e9 − 0 = 1.28e10; S = " in lines[0]
    assert lines[2].endswith("= 6.4e9")


def test_prune_step_relates_gamma_parameter_to_paper():
    scene = RenderedScene("train?position=5&level=2&gamma=1000000&max_depth=1")
    assert "is pruned" in scene.get_text("sentence") and "gamma = 2γ" in scene.get_text("formula")


@pytest.mark.parametrize("is_narrow", [False, True])
def test_keyboard_hint_appears_only_on_wide_screens(is_narrow):
    assert (
        "↑" in RenderedScene("train?step=0.root&ask=1", is_narrow=is_narrow).get_text("sentence")
    ) != is_narrow
