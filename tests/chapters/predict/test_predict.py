import re
from dataclasses import replace

import numpy as np
import pytest
import xgboost

from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import train_lesson
from xgb_edu.chapters.predict.row_explanation import create_explainer
from xgb_edu.data import builtin
from xgb_edu.data.dataset import Dataset, Feature, ModelFile
from xgb_edu.formatting.numbers import format_number

LESSON = train_lesson(builtin.load("penguins_mass"))
DATASET, RUN = LESSON.dataset, LESSON.run
HELD_OUT_ROW, TRAINING_ROW = int(DATASET.is_held_out.argmax()) + 1, int(DATASET.row_numbers[0])


def parse_signed_numbers(text):
    return [
        float(step)
        for step in re.findall(r"(?<=\s)[+-][\d.]+", f" {text}".replace("−", "-").replace(",", ""))
    ]


def shows_margin(rendered, row, run=RUN, **options):
    return f"ŷ = {format_number(run.predict([row], **options)[0], 5)}" in rendered.get_text("words")


@pytest.mark.parametrize("row", [TRAINING_ROW, 4, HELD_OUT_ROW])
def test_contributions_sum_from_base_to_prediction(row):
    rendered = RenderedScene(f"predict?row={row}")
    figure_text = rendered.get_text("pictures").partition("Splits on")[0].replace(",", "")
    base = float(re.search(r"expected ([\d.]+)", figure_text)[1])
    assert base + sum(parse_signed_numbers(figure_text)) == pytest.approx(
        RUN.predict(DATASET.X[[row - 1]])[0], abs=0.3
    )
    assert shows_margin(rendered, DATASET.X[row - 1])
    assert "species is" not in figure_text


def test_tree_contributions_sum_to_bar_and_link_to_splits():
    column = DATASET.columns.index("flipper length")
    assert f'data-move="?feature={column}"' in RenderedScene("predict").panels["pictures"]
    rendered = RenderedScene(f"predict?feature={column}&more=more-of-the-splits")
    *trees, total = parse_signed_numbers(rendered.get_text("more"))
    assert sum(trees) == pytest.approx(total, abs=0.2)
    tree, path = re.search(r"step=(\d+)\.(\w+)", rendered.find_link("flipper length <")).groups()
    assert (
        DATASET.features[RUN.node(int(tree), path.removeprefix("root")).split.feature].name
        == "flipper length"
    )


@pytest.mark.parametrize(
    "query", [f"row={TRAINING_ROW}", f"row={HELD_OUT_ROW}", f"row={TRAINING_ROW}&value.0=missing"]
)
def test_player_link_selects_only_unedited_training_row(query):
    navigation = RenderedScene(f"predict?at=leaves&{query}").find_link("in the player")
    assert ("row=&" not in navigation) == (query == f"row={TRAINING_ROW}")
    assert not RenderedScene(navigation).frame["refused"]


@pytest.mark.parametrize("use_native_categories", [False, True])
def test_edits_change_prediction(use_native_categories):
    lesson = train_lesson(
        builtin.load("penguins_mass"), {"enable_categorical": use_native_categories, "tree_method": "hist"}
    )
    row = lesson.dataset.X[0].copy()
    for index, feature in enumerate(lesson.dataset.features):
        if feature.column == "species":
            row[index] = (
                feature.codes.index("Gentoo") if use_native_categories else feature.category == "Gentoo"
            )
        row[index] = {"flipper length": 225, "sex": np.nan}.get(feature.column, row[index])
    edits = {"species": 2, "flipper length": 225, "sex": "missing"}
    query = "&".join(f"value.{DATASET.columns.index(name)}={value}" for name, value in edits.items())
    rendered = RenderedScene(
        f"predict?row=1&enable_categorical={use_native_categories}&tree_method=hist&{query}"
    )
    assert shows_margin(rendered, row, lesson.run)
    assert "edited in 3 columns" in rendered.get_text()
    assert "actual target" not in rendered.get_text()
    assert len(rendered.frame["resets"]["row"]) == 3


@pytest.mark.parametrize(
    ("name", "text"), [("bill length", "long"), ("bill length", "1e99"), ("species", "7")]
)
def test_invalid_value_is_reported_and_ignored(name, text):
    key = f"value.{DATASET.columns.index(name)}"
    rendered = RenderedScene(f"predict?row=1&{key}={text}")
    assert rendered.frame["refused"][key].startswith(f"{name} must be")
    assert shows_margin(rendered, DATASET.X[0])


def test_menu_lists_largest_held_out_error():
    worst_row = np.argmax(abs(RUN.predict(DATASET.X) - DATASET.y) * DATASET.is_held_out) + 1
    assert f'value="{worst_row}">largest validation error #1<' in RenderedScene("predict").panels["words"]


def test_prediction_range_matches_model():
    rows, column = np.tile(DATASET.X[0], (120, 1)), DATASET.columns.index("flipper length")
    rows[:, [feature.name for feature in DATASET.features].index("flipper length")] = [
        *np.arange(172, 231.5, 0.5),
        np.nan,
    ]
    low, high = np.percentile(RUN.predict(rows), [0, 100])
    assert (
        f"from {format_number(low)} to {format_number(high)}"
        in RenderedScene(f"predict?at=move&row=1&feature={column}").get_text()
    )


def test_mean_over_permutations_equals_treeshap():
    small_run = train_lesson(
        builtin.load("penguins_mass"), {"n_estimators": 1, "max_depth": 2, "learning_rate": 1}
    ).run
    row = small_run.train.X[small_run.rows(0, "LL")[:1]]
    values = create_explainer(small_run).compute_contributions(row)[0, 0]
    numbers = parse_signed_numbers(RenderedScene("predict?at=orders&penguin=LL").get_text("pictures"))
    first_order, second_order, means = numbers[-6:-4], numbers[-4:-2], numbers[-2:]
    assert first_order != second_order
    assert sorted(means) == pytest.approx(sorted(values[values != 0]), rel=1e-3)


def test_rounds_after_best_round_are_excluded():
    settings = {"early_stopping_rounds": 2, "n_estimators": 60, "learning_rate": 1}
    run = train_lesson(builtin.load("penguins_mass"), settings).run
    assert run.best_round < run.n_rounds
    rendered = RenderedScene(
        "predict?row=1&" + "&".join(f"{name}={value}" for name, value in settings.items())
    )
    assert shows_margin(rendered, DATASET.X[0], run, rounds=run.best_round)


def test_selected_class_shows_its_probability():
    lesson = train_lesson(builtin.load("penguins"))
    probability = lesson.run.predict(lesson.dataset.X[:1])[0, 2]
    assert (
        f"“Gentoo” a probability of {format_number(probability)}"
        in RenderedScene("predict?dataset=penguins&row=1&class=2").get_text()
    )


def test_model_without_dataset_explains_entered_row():
    lesson_without_rows = replace(LESSON, dataset=replace(DATASET, X=DATASET.X[:0], y=DATASET.y[:0]))
    for scene_id in ("why", "move", "leaves", "sum"):
        assert not RenderedScene(f"predict?at={scene_id}&value.0=1", lesson=lesson_without_rows).error_message
    assert shows_margin(RenderedScene("predict", lesson=lesson_without_rows), DATASET.X[0] * np.nan)
    assert "needs the rows" in RenderedScene("predict?at=across", lesson=lesson_without_rows).error_message


def test_legacy_waterfall_url_opens_this_chapter():
    assert shows_margin(RenderedScene("importance?at=waterfall&row=2&step=3.gradients"), DATASET.X[1])


@pytest.mark.parametrize("scene_id", ["move", "across"])
def test_row_label_aligns_with_plot_title(scene_id):
    figure = RenderedScene(f"predict?at={scene_id}").panels["pictures"]
    label, title = (
        re.search(rf'<text[^>]* y="([\d.]+)"[^>]*>{text}', figure)[1]
        for text in ("○ this row", "(Pred|Contr)")
    )
    assert label == title


def test_narrow_layout_shows_full_feature_names():
    assert "flipper length = 186" in RenderedScene("predict?at=why", is_narrow=True).get_text("pictures")


def test_loaded_model_can_stop_at_best_round():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 1))
    y = X[:, 0] + rng.normal(size=80)
    model = xgboost.XGBRegressor(early_stopping_rounds=3, max_depth=2, n_jobs=1)
    booster = model.fit(X[:40], y[:40], eval_set=[(X[40:], y[40:])], verbose=False).get_booster()
    file = ModelFile("model.json", bytes(booster.save_raw("json")))
    dataset = Dataset("upload", "Made", X[:40], y[:40], (Feature("x"),), "y", model=file)
    for stop_at_best, expected in ((0, booster.inplace_predict(X[:1])), (1, model.predict(X[:1]))):
        text = RenderedScene(f"predict?at=why&best={stop_at_best}", dataset).get_text()
        assert float(
            re.search(r"has ŷ = (\S+)\. ", text)[1].replace("−", "-").replace(",", "")
        ) == pytest.approx(expected[0], 1e-4)
        assert ("as a Booster does" in text) != stop_at_best
