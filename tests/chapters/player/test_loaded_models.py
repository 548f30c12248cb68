"""The player and the notebook on models that XGBoost trained."""

import re

import pytest

import xgb_edu
from tests.interop.test_loading import TOWNS, X, train_booster
from tests.rendered_scene import RenderedScene
from xgb_edu.analysis.timeline import StepKind
from xgb_edu.formatting.numbers import format_number

SMALL_SETTINGS = {"rounds": 2, "max_depth": 2}


def load_run(rows=None, **case):
    booster, _, y = train_booster(**SMALL_SETTINGS | case, seed=1)  # A file does not store the seed.
    return xgb_edu.from_xgboost(booster.save_raw(), case.get("table", X)[:rows], y[:rows])


@pytest.mark.parametrize(
    ("case", "agrees"),
    [
        ({"table": TOWNS, "objective": "multi:softprob", "rounds": 1}, True),
        ({"tree_method": "exact", "objective": "count:poisson"}, True),
        ({"table": TOWNS, "subsample": 0.5}, False),
        ({"table": TOWNS, "rows": 3}, False),
    ],
)
def test_every_step_shows_stored_values_and_verdict(case, agrees):
    lesson = load_run(**case).lesson
    for index, step in enumerate(lesson.timeline.steps):
        node = lesson.run.node(step.tree, step.path)
        for level in (3, (1, 2, 4)[index % 3]):
            scene = RenderedScene(f"train?step={step.address}&level={level}", lesson=lesson)
            assert not scene.error_message
            assert ("Checked against" if agrees else "Partly approximate") in scene.get_text("folds")
            if step.has_node:
                stored_value = node.split.gain if step.kind is StepKind.SPLIT else node.value
                assert format_number(stored_value) in scene.get_text("sentence")


def test_unsampled_better_feature_is_not_described_as_beaten():
    run = load_run(colsample_bytree=0.34, rounds=6)
    sentences = [str(run.step(f"{tree}.root")) for tree in range(6)]
    assert any("A split on" in text and "column subsampling" in text for text in sentences)
    assert not any("beats" in text for text in sentences)


METHOD_NAMES = [
    "_repr_html_",
    "diagram",
    "node_table",
    "importance_table",
    "gradient_table",
    "candidate_table",
    "plot_model",
    "plot_loss",
    "plot_gradients",
    "plot_split",
    "plot_leaf",
    "step",
    "player",
    "to_xgboost",
]
METHODS_WITHOUT_TABLE = ("_repr_html_", "diagram", "node_table", "importance_table", "to_xgboost")


@pytest.mark.parametrize("call", METHOD_NAMES)
def test_method_succeeds_or_reports_missing_table(call):
    assert getattr(load_run(table=TOWNS, rounds=1), call)() is not None
    run_without_table = xgb_edu.from_xgboost(train_booster(TOWNS, **SMALL_SETTINGS)[0])
    if call in METHODS_WITHOUT_TABLE:
        assert not re.search(r"\bn=0|\b0 rows", str(getattr(run_without_table, call)()))
    else:
        with pytest.raises(ValueError, match="No table was given"):
            getattr(run_without_table, call)()


@pytest.mark.parametrize(
    ("subsample", "key", "label_prefix"), [(1, "n: rows", "n="), (0.5, "H: cover", "H=")]
)
def test_tree_legend_matches_leaf_labels(subsample, key, label_prefix):
    text = RenderedScene("train?step=0.update&level=2", lesson=load_run(subsample=subsample).lesson).get_text(
        "tree"
    )
    assert key in text and label_prefix in text
