import re
from dataclasses import replace

import numpy as np
import pytest
lazy import sympy

from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import train_lesson
from xgb_edu.chapters.classification.binary import format_row_formulas
from xgb_edu.chapters.classification.models import find_derived_dataset, make_legacy_one_vs_rest
from xgb_edu.chapters.classification.multiclass import evaluate_joint_step
from xgb_edu.chapters.classification.one_vs_rest import make_one_vs_rest
from xgb_edu.data import builtin


def render_scene(query, dataset=None):
    return RenderedScene(f"classification?{query}", dataset)


def extract_figure_numbers(query):
    texts = re.findall(r'font-weight="700"[^>]*>(?:= )?([−+\d.e]+)<', render_scene(query).panels["pictures"])
    return np.array([text.replace("−", "-") for text in texts], float)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("at=sigmoid&dataset=moons", "margin of 0.5559 becomes a probability of 0.6355"),
        ("at=log-loss&dataset=moons", "loss is 0.4534"),
        ("at=gradients&dataset=moons", "g = −0.3645"),
        ("at=gradients&dataset=moons", "h = 0.2316"),
        ("at=leaf&dataset=moons", "leaf value of 0.5586"),
        ("at=cover&step=2.gradients&dataset=moons", "H = 66.58"),
        ("at=cover&dataset=dosage_classification&step=base", "H = 1,"),
        ("at=sigmoid&dataset=penguins", "margin of 0.8789"),
        ("at=softmax&dataset=penguins", "“Adelie” has the highest probability, 0.6799"),
        ("at=regions&dataset=penguins", "0.5181 on the training set, and 0.5818"),
        ("at=doubled-h&dataset=penguins", "1.52 times"),
    ],
)
def test_scene_values_match_released_version(query, expected):
    assert expected in render_scene(query).get_text()


@pytest.mark.parametrize(("rounds", "header"), [(6, "margin ŷ"), (7, "subtotal")])
def test_partial_sum_is_not_labeled_as_margin(rounds, header):
    assert f"round 6 {header}" in render_scene(f"at=trees&dataset=blobs&n_estimators={rounds}").get_text(
        "pictures"
    )


@pytest.mark.parametrize("y", [0, 1])
def test_displayed_loss_and_derivatives_match_sympy(y):
    m = sympy.Symbol("m")
    p = 1 / (1 + sympy.exp(-m))
    loss = -y * sympy.log(p) - (1 - y) * sympy.log(1 - p)
    for margin in (-3.2, 0.0, 0.7):
        lines = r"\qquad".join(format_row_formulas(margin, y)).split(r"\qquad")
        expected = [float(loss.diff(m, order).subs(m, margin)) for order in range(3)]
        assert [float(re.findall(r"-?[\d.]+", line)[-1]) for line in lines] == pytest.approx(
            expected, rel=1e-3
        )


def test_leaf_odds_factor_is_independent_of_initial_margin():
    steps = np.array(
        re.findall(r"([\d.]+) → ([\d.]+)", render_scene("at=leaf&dataset=moons").get_text("pictures")), float
    )
    odds_before, odds_after = (steps / (1 - steps)).T
    assert odds_after / odds_before == pytest.approx([np.exp(0.5586)] * 3, rel=0.03)


def test_tree_grid_rows_sum_to_margins():
    grid_rows = extract_figure_numbers("at=trees&dataset=penguins&step=20.gradients&row=1").reshape(3, 6)
    run = train_lesson(builtin.load("penguins")).run
    assert grid_rows[:, :-1].sum(axis=1) == pytest.approx(grid_rows[:, -1], abs=0.015)
    assert grid_rows[:, -1] == pytest.approx(run.predict(run.train.X[[0]], True)[0], rel=5e-3)


def test_multiclass_g_and_h_match_softmax_formulas():
    p = np.array([0.6799199, 0.11867723, 0.20140289])
    expected = [*(p - [1, 0, 0]), *(2 * p * (1 - p))]
    assert extract_figure_numbers("at=class-gradients&dataset=penguins") == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("round_index", [0, 4, 9])
def test_doubled_h_bounds_true_curvature(round_index):
    lesson = train_lesson(builtin.load("penguins"))
    run = lesson.run
    _, (slope, diagonal_curvature, true_curvature, doubled_curvature) = evaluate_joint_step(
        lesson, round_index, np.arange(len(run.train.y))
    )
    margins = run.margins[round_index].astype(float)
    step = (run.margins[round_index + 1] - margins) / run.params.learning_rate
    loss_below, loss_center, loss_above = (
        run.loss.value(run.train.y, margins + t * step).mean() for t in (-1e-3, 0, 1e-3)
    )
    assert slope == pytest.approx((loss_above - loss_below) / 2e-3, rel=1e-3)
    assert true_curvature == pytest.approx((loss_above - 2 * loss_center + loss_below) / 1e-6, rel=1e-3)
    assert true_curvature <= doubled_curvature == pytest.approx(2 * diagonal_curvature)


def test_legacy_one_vs_rest_uses_first_class_as_positive():
    dataset = make_legacy_one_vs_rest(builtin.load("penguins"))
    assert (dataset.classes[1], dataset.y.sum()) == ("Adelie", 152)


def test_decision_regions_ignore_forced_splits():
    rendered = render_scene("at=regions&dataset=penguins&forced=0.root_2_206.5")
    assert rendered.get_text() == render_scene("at=regions&dataset=penguins").get_text()
    assert "flipper length" in rendered.get_text("pictures")
    assert "without your forced splits" in rendered.get_text("folds")


@pytest.mark.parametrize(
    ("query", "step"),
    [
        ("at=gradients&step=2.update&row=4", "3.gradients"),
        ("at=gradients&dataset=penguins&step=9.gradients&row=1", "3.gradients"),
        ("at=class-gradients&dataset=penguins&step=9.gradients&row=1", "9.gradients"),
    ],
)
def test_derivation_link_preserves_round_and_row(query, step):
    source = render_scene(query)
    target = RenderedScene(source.find_link("Where g and h come from"))
    assert (target.page, target.query["at"], target.query["step"], target.query["row"]) == (
        "derivation",
        "3",
        step,
        source.query["row"],
    )
    assert not target.frame["refused"]
    assert re.search(r"g = (−?[\d.]+)", source.get_text())[1] in target.get_text()


@pytest.mark.parametrize(
    ("scene_id", "term"),
    [("margin", "margin"), ("sigmoid", "sigmoid"), ("log-loss", "log loss"), ("softmax", "softmax")],
)
def test_term_first_appears_in_bold_in_its_introducing_scene(scene_id, term):
    for scene in render_scene("").context.chapter.required_scenes:
        rendered = render_scene(f"at={scene.id}")
        text = f"{scene.question} {rendered.get_text('pictures')} {rendered.get_text('words')}".lower()
        if term in text:
            break
    assert scene.id == scene_id
    assert text.count(term) == 1
    assert f"<b>{term}</b>" in rendered.panels["words"]


def test_unsupported_dataset_reports_reason():
    assert "no classes" in render_scene("at=sigmoid&dataset=curve").error_message
    assert "three or more" in render_scene("at=softmax&dataset=moons").error_message


def test_scenes_handle_thirty_classes_and_single_sampled_row():
    blobs = builtin.load("blobs")
    dataset = replace(
        blobs, y=np.arange(240.0) % 30, classes=tuple(map(str, range(30))), settings={"n_estimators": 1}
    )
    assert "4 of 30 shown" in render_scene("at=softmax", dataset).get_text()
    assert "has 30 trees" in render_scene("at=trees&step=29.gradients", dataset).get_text()
    assert (
        "H = 0.25,"
        in render_scene("at=cover&dataset=dosage_classification&subsample=0.01&step=base").get_text()
    )


def test_first_scene_describes_dataset_and_labels():
    assert re.search(
        "“Palmer penguins: sex”.*y: 1 for “male” and 0 for “female”", render_scene("").get_text("words")
    )
    assert "1 for “Adelie” and 0 for “not Adelie”" in render_scene("dataset=penguins").get_text("words")


def test_listed_conditions_select_rows_of_leaf():
    text, moons = (
        render_scene("at=leaf&dataset=moons&step=0.RL&max_depth=2").get_text("words"),
        builtin.load("moons"),
    )
    X, answers = (
        train_lesson(moons).run.train.X,
        re.findall(r"“x(\d) < (\S+)” \((yes|no)\)", text.replace("−", "-")),
    )
    masks = [
        (X[:, int(feature) - 1] < float(threshold)) == (answer == "yes")
        for feature, threshold, answer in answers
    ]
    assert len(answers) == 2
    assert np.all(masks, axis=0).sum() == train_lesson(moons, {"max_depth": 2}).run.node(0, "RL").n_rows
    assert "single leaf" in render_scene("at=leaf&gamma=1e6").get_text("words")


def get_round_label(scene):
    slider = next(control for control in scene.context.controls if control.key == "step")
    return slider.options[slider.value]


@pytest.mark.parametrize("dataset", ["penguins", "blobs"])
@pytest.mark.parametrize(
    ("binary_scene", "multiclass_scene"),
    [
        ("margin", "regions"),
        ("sigmoid", "softmax"),
        ("log-loss", "softmax"),
        ("gradients", "class-gradients"),
        ("leaf", "trees"),
        ("cover", "trees"),
    ],
)
def test_binary_and_multiclass_scenes_show_the_same_round(dataset, binary_scene, multiclass_scene):
    for source, target in ((binary_scene, multiclass_scene), (multiclass_scene, binary_scene)):
        slider = render_scene(f"at={source}&dataset={dataset}").context.find_control("step")
        step = next(address for address, label in slider.options.items() if label == "6")
        assert get_round_label(render_scene(f"at={source}&dataset={dataset}&step={step}")) == "6"
        assert get_round_label(render_scene(f"at={target}&dataset={dataset}&step={step}")) == "6"


def test_leaf_selection_preserves_round():
    rendered = render_scene("at=leaf&dataset=penguins&step=17.gradients")
    for step, label in rendered.context.controls[-1].options.items():
        leaf_scene = render_scene(f"at=leaf&dataset=penguins&step={step}")
        leaf_menu = leaf_scene.context.controls[-1]
        assert (get_round_label(leaf_scene), leaf_menu.options[leaf_menu.value]) == ("6", label)


@pytest.mark.parametrize("key", ["penguins", "blobs"])
def test_one_vs_rest_preserves_held_out_rows(key):
    source = builtin.load(key)
    binary = make_one_vs_rest(source)
    for variant in (binary, binary.encode_categories(as_codes=True), find_derived_dataset(binary.key)):
        assert np.array_equal(variant.is_held_out, source.is_held_out)
    assert binary.sample_rows(50).is_held_out.sum() == 10


def test_one_vs_rest_digest_depends_on_the_held_out_rows():
    blobs = builtin.load("blobs")
    relabeled = replace(blobs, y=np.where(blobs.y == 0, 0.0, 1 + np.arange(len(blobs.y)) % 2))
    assert make_one_vs_rest(blobs).digest != make_one_vs_rest(relabeled).digest


def test_legacy_dataset_key_preserves_held_out_rows():
    legacy_dataset = find_derived_dataset("penguins_or_not")
    assert np.array_equal(
        legacy_dataset.is_held_out, make_legacy_one_vs_rest(builtin.load("penguins")).is_held_out
    )
    assert not np.array_equal(legacy_dataset.is_held_out, builtin.load("penguins").is_held_out)


def test_player_link_preserves_round_and_row():
    penguins = builtin.load("penguins")
    row = np.flatnonzero(make_legacy_one_vs_rest(penguins).is_held_out & ~penguins.is_held_out)[0] + 1
    query = f"dataset=penguins&step=15.gradients&row={row}"
    assert render_scene(f"at=sigmoid&{query}").context.find_control("row").value == str(row)
    player = RenderedScene(render_scene(f"at=leaf&{query}").find_link("See this leaf in the player"))
    lesson = player.context.lesson
    assert not player.frame["refused"]
    assert (lesson.get_round_index(player.context.read_step(lesson).tree) + 1, player.query["row"]) == (
        6,
        str(row),
    )
