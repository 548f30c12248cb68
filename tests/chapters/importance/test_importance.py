import re

import numpy as np
import pytest
lazy from sklearn.tree import DecisionTreeClassifier

from tests.rendered_scene import RenderedScene
from tests.scenes.test_scenes_on_opened_models import CASES, create_model_dataset
from xgb_edu.analysis import train_lesson
from xgb_edu.analysis.feature_groups import FeatureGroups
from xgb_edu.chapters.importance.gini import compute_gini_sweep
from xgb_edu.chapters.importance.noise import compute_permutation_importance
from xgb_edu.data import builtin

EARLY_STOPPING_SETTINGS = {"early_stopping_rounds": 2, "n_estimators": 60, "learning_rate": 1}


def render_text(query, *panels):
    return RenderedScene(f"importance?{query}").get_text(*panels)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("at=splits&splits.shares=0", "22 20 14 8 2 1 1 0"),
        ("at=splits&splits.kind=total_cover&splits.shares=0", "3,295 1,905 1,102 1,003 548 274 72"),
        ("at=splits&splits.kind=total_gain", "55.0% 23.0% 16.5%"),
        (
            "at=types",
            "By “weight”, bill depth ranks first. By “total_gain” and “gain”, species is Gentoo ranks first. "
            "By “total_cover”, flipper length ranks first.",
        ),
        ("at=trees", "51.5% 15.3% 12.2%"),
        ("at=trees", "55.0% 23.0% 16.5%"),
        ("at=trees", "Tree 1 accounts for 47.6% of the pooled total, and 10.0%"),
        ("at=gini&dataset=moons&gini.feature=1", "The gain, 38.84, is half the impurity decrease, 77.68"),
        ("at=noise&n_estimators=40", "used in 125 of 482 splits"),
        ("at=shuffle&n_estimators=40", "loss by −1,504"),
        ("at=shuffle&n_estimators=40", "Before shuffling, the loss is 47,149."),
    ],
)
def test_scene_values_match_released_version(query, expected):
    assert expected in render_text(f"{query}&grouped=0")


@pytest.mark.parametrize("kind", ["weight", "total_gain", "total_cover"])
def test_listed_splits_sum_to_bar_value(kind):
    rendered = RenderedScene(
        f"importance?at=splits&splits.kind={kind}&splits.feature=2&more=the-splits-behind-the-bar"
    )
    *amounts, total = map(
        float, re.findall(r"<td>([\d.e]+)</td></tr>", rendered.panels["more"].replace(",", ""))
    )
    assert len(amounts) == 13
    assert sum(amounts) == pytest.approx(total, rel=2e-3)


def test_gain_is_half_of_scikit_learn_gini_decrease():
    moons = builtin.load("moons")
    (X, y), sweep = train_lesson(moons).run.train, compute_gini_sweep(moons, 1)
    stump = DecisionTreeClassifier(max_depth=1).fit(X[:, [1]], y).tree_
    parent, left, right = stump.impurity * stump.n_node_samples
    assert sweep.impurity_decreases.max() == pytest.approx(parent - left - right)
    assert sweep.gains == pytest.approx(sweep.impurity_decreases / 2, abs=1e-4)
    assert len(sweep.gains) == len(np.unique(X[:, 1])) - 1


def test_high_cardinality_noise_receives_more_splits():
    high_cardinality_splits, low_cardinality_splits = (
        int(re.search(r"used in (\d+)", render_text(f"at=noise&distinct={cardinality}"))[1])
        for cardinality in (2000, 2)
    )
    assert high_cardinality_splits > 3 * low_cardinality_splits


def test_unused_feature_has_zero_permutation_importance():
    lesson = train_lesson(builtin.load("moons"), {"n_estimators": 1, "max_depth": 1})
    loss_increases, is_used = (
        compute_permutation_importance(lesson, (0, 1)),
        lesson.run.importance("weight") > 0,
    )
    assert (loss_increases.mean(axis=1) > 0).tolist() == is_used.tolist()
    assert not loss_increases[~is_used].any()


def test_one_hot_features_are_grouped_by_source_column():
    lesson = train_lesson(builtin.load("penguins_mass"))
    is_species = [feature.column == "species" for feature in lesson.dataset.features]
    gains, counts = (lesson.run.importance(kind) for kind in ("total_gain", "weight"))
    figure_text = render_text("at=splits&splits.kind=total_gain", "pictures")
    assert f"{gains[is_species].sum() / gains.sum():.1%}" in figure_text
    assert "species" in figure_text
    assert "species is" not in figure_text
    mean_gains = FeatureGroups.from_columns(lesson.dataset.features).compute_importance(
        lesson.run.trees, "gain"
    )
    assert mean_gains[lesson.dataset.columns.index("species")] == pytest.approx(
        gains[is_species].sum() / counts[is_species].sum()
    )


def test_importance_excludes_rounds_after_best_round():
    run = train_lesson(builtin.load("penguins_mass"), EARLY_STOPPING_SETTINGS).run
    assert run.best_round < run.n_rounds
    early_stopping_query = "&".join(f"{name}={value}" for name, value in EARLY_STOPPING_SETTINGS.items())
    for scene_id in ("splits", "types", "trees"):
        truncated_query = f"at={scene_id}&learning_rate=1&n_estimators={run.best_round}"
        assert render_text(f"at={scene_id}&{early_stopping_query}", "pictures", "formula") == render_text(
            truncated_query, "pictures", "formula"
        )


@pytest.mark.parametrize(
    ("query", "title", "in_percent"),
    [
        ("at=splits", "Number of splits, normalized", True),
        ("at=splits&splits.shares=0", "Number of splits", False),
        ("at=trees", "Pooled over splits", True),
        ("at=noise", "Number of splits", False),
        ("at=shuffle", "Increase in validation loss", False),
    ],
)
def test_bar_title_and_labels_indicate_normalization(query, title, in_percent):
    figure_text = render_text(query, "pictures")
    assert title in figure_text
    assert ("%" in figure_text) == in_percent


@pytest.mark.parametrize(
    ("scene_id", "reason"),
    [("noise", "not be your model's"), ("shuffle", "not be your model's"), ("gini", "opened without one")],
)
def test_loaded_model_without_dataset_reports_specific_error(scene_id, reason):
    assert reason in RenderedScene(f"importance?at={scene_id}", create_model_dataset("alone")).error_message


def test_tied_feature_named_in_text_is_ranked_first():
    rendered = RenderedScene("importance?at=types&dataset=six_rows")
    assert "A (tied with 2 others) ranks first" in rendered.get_text()
    heights = {
        name: float(y) for y, name in re.findall(r'y="([\d.]+)"[^>]*>([ABC])<', rendered.panels["pictures"])
    }
    assert heights["A"] < heights["B"] < heights["C"]


@pytest.mark.parametrize("scene_id", ["noise", "shuffle"])
def test_error_names_constraint_only_if_removing_it_would_help(scene_id, monkeypatch):
    monkeypatch.setitem(CASES, "monotone", {"objective": "binary:logistic", "monotone_constraints": "(1,0)"})
    assert (
        "not be your model's"
        in RenderedScene(f"importance?at={scene_id}", create_model_dataset("monotone")).error_message
    )
    assert (
        "monotone_constraints"
        in RenderedScene(f"importance?at={scene_id}&monotone_constraints=(1,0,0)").error_message
    )


def test_narrow_layout_shows_full_importance_type_names():
    figure_text = RenderedScene("importance?at=types", is_narrow=True).get_text("pictures")
    assert "weight total gain gain total cover cover" in figure_text
