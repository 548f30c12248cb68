"""Tests that parse the derivation's displayed LaTeX with SymPy, and verify its algebra and arithmetic."""

import re
from itertools import pairwise
from types import SimpleNamespace
from urllib.parse import urlencode

import numpy as np
import pytest
import sympy
from sympy.parsing.sympy_parser import (
    implicit_multiplication,
    parse_expr,
    rationalize,
    standard_transformations,
)

from tests.chapters.player.calculator import remove_separators
from tests.rendered_scene import RenderedScene
from tests.scenes.test_every_scene import render_and_validate
from xgb_edu.analysis import train_lesson
from xgb_edu.chapters.derivation import derivatives
from xgb_edu.chapters.derivation.chapter import DERIVATION
from xgb_edu.chapters.derivation.quantities import RowLoss
from xgb_edu.data import builtin
from xgb_edu.data.dataset import Dataset, Feature
from xgb_edu.engine.losses import LOSSES as ENGINE_LOSSES
from xgb_edu.engine.losses import SquaredError
from xgb_edu.formatting.notation import use_notation
from xgb_edu.formatting.numbers import round_significant
from xgb_edu.rendering import row_formulas
from xgb_edu.typed_loss import PRESETS

G, H, T, lam, gamma, m, y, p = sympy.symbols("G H T lam gamma m y p")
LATEX_REWRITES = (
    (r"\\[,;]|\\left|\\right", " "),
    (r"\\hat\{y\}", " m "),
    (r"\{T_j\^\*\}|T_j\^\*", " T "),
    (r"_j|\\sum", " "),
    (r"\\t?frac\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}\{", r" (\1)/{"),
    (r"\\times|\\cdot", "*"),
    (r"\\ln\s+p", " log(p)"),
    (r"\\ln", " log"),
    (r"\\lambda", " lam "),
    (r"\\gamma", " gamma "),
    (r"[{\[]", "("),
    (r"[}\]]", ")"),
    (r"\^", "**"),
)


def parse_latex(latex):
    for pattern, replacement in LATEX_REWRITES:
        latex = re.sub(pattern, replacement, latex)
    symbols = {name: sympy.Symbol(name) for name in ("gamma", "L")}
    return parse_expr(
        latex.strip(), symbols, (*standard_transformations, implicit_multiplication, rationalize)
    )


def split_equation(line, equation=0):
    return re.split(r" = | \\approx ", line.split(r"\qquad")[equation])


def parse_result(line, equation=0):
    return float(parse_latex(split_equation(line, equation)[-1]))


def extract_numbers(text):
    return [
        float(x.replace("−", "-")) for x in re.findall(r"−?\d+(?:\.\d+)?(?:e−?\d+)?", remove_separators(text))
    ]


def render_scene(scene_id, query="", **controls):
    return RenderedScene(
        f"derivation?at={scene_id}&{query}&"
        + urlencode({f"{scene_id}.{name}": value for name, value in controls.items()})
    )


def draw_content(scene_id, query="", **controls):
    """Return a step's content before its LaTeX is rendered."""
    context = render_scene(scene_id, getattr(query, "query", query), **controls).context
    return context.scene.draw.draw_content(context)


def get_line(content, role):
    """Return the LaTeX of the line with `role`, without styles."""
    return remove_styles(next(line.latex for line in content.lines if line.role == role))


def remove_styles(latex):
    """Remove the colors and highlights from `latex`, with their braces."""
    group = r"[^{}]"
    for _ in range(4):
        group = rf"(?:[^{{}}]|\{{{group}*\}})"
    while r"\color" in latex:
        latex, count = re.subn(rf"\{{\\color\{{[#\w]+\}} ({group}*)\}}", r"\1", latex)
        assert count
    return latex


def extract_derivatives(content):
    """Return step 3's numeric slope, g, numeric curvature and h."""
    return extract_numbers(content.conclusion)


def approximate_value(value):
    return pytest.approx(float(value), rel=1e-3, abs=1e-6)


def are_equivalent(a, b):
    return sympy.simplify(a - b) == 0


SIGMOID = 1 / (1 + sympy.exp(-m))
LOSSES = {
    "reg:squarederror": (y - m) ** 2 / 2,
    "reg:textbook": (y - m) ** 2,
    "binary:logistic": -y * sympy.log(SIGMOID) - (1 - y) * sympy.log(1 - SIGMOID),
}


@pytest.fixture(scope="module", params=LOSSES)
def example(request):
    key = "moons" if request.param == "binary:logistic" else "six_rows"
    overrides = {"objective": request.param, "gamma": 1, "reg_lambda": 2, "max_depth": 2, "n_estimators": 3}
    lesson = train_lesson(builtin.load(key), overrides)
    query = urlencode({"dataset": key, **overrides, "step": "1.L", "row": lesson.dataset.row_numbers[2]})
    return SimpleNamespace(run=lesson.run, leaves=lesson.run.trees[1].leaves, query=query)


def build_row_loss(example, row):
    """Return the loss of `row` as a SymPy expression in T."""
    return LOSSES[example.run.loss.name].subs(
        {y: float(example.run.train.y[row]), m: float(example.run.margins[1, row, 0]) + T}
    )


def compute_total_loss(example, outputs):
    loss = sympy.lambdify((y, m), LOSSES[example.run.loss.name])
    return loss(example.run.train.y.astype(float), example.run.margins[1, :, 0].astype(float) + outputs).sum()


def compute_gradient_sums(example, path):
    loss, rows = LOSSES[example.run.loss.name], example.run.rows(1, path)
    values = example.run.train.y[rows].astype(float), example.run.margins[1, rows, 0].astype(float)
    return [np.sum(sympy.lambdify((y, m), loss.diff(m, n))(*values) * np.ones(len(rows))) for n in (1, 2)]


def build_leaf_objective(example, path):
    G, H = compute_gradient_sums(example, path)
    return G * T + (H + 2) * T**2 / 2


def compute_minimum(curve):
    return curve.subs(T, sympy.solve(curve.diff(T), T)[0])


@pytest.mark.parametrize(
    ("key", "results"),
    [
        ("six_rows", (7.987, 0, 1, 49.85, -146.4, -7, -146.4, 144.5, 72.25, -79.16)),
        ("dosage_classification", (-1.468, 0.1931, 0.25, 0, -2, 2, -2, 1.333, 0.6667, -1.023)),
        ("blobs", (1.516, 0.6008, 0.4444, 1.35, -37.24, 1.438, -37.24, 53.18, 26.59, -20.7)),
    ],
)
def test_scene_values_match_released_version(key, results):
    tree_output = {"six_rows": -12, "dosage_classification": -2, "blobs": 1.4}[key]
    lines = [
        get_line(draw_content(scene_id, f"dataset={key}&2.output={tree_output}"), "example")
        for scene_id in range(1, 9)
    ]
    lines.append(get_line(draw_content("best-split", f"dataset={key}"), "example"))
    last_values = [float(parse_latex(line.split(" = ")[-1])) for line in lines]
    assert [
        *last_values,
        extract_numbers(draw_content("promise", f"dataset={key}", share=0.3).conclusion)[-1],
    ] == list(results)


def test_link_from_player_preserves_round_and_row():
    link = RenderedScene("train?dataset=six_rows&step=0.update&row=1").find_link("Derive this")
    for rendered in (
        RenderedScene(link),
        RenderedScene("derivation?dataset=six_rows&step=0.update&at=1&row=1"),
    ):
        assert "After 1 round, this row's margin has moved from 13 to 15," in rendered.get_text()
        assert {"step=0.update", "row=1"} <= set(re.split("[?&]", rendered.find_link("Watch")))


def test_step_1_margin_matches_model_prediction(example):
    line = get_line(draw_content(1, example.query.replace("1.L", "1.update")), "example")
    assert parse_result(line) == approximate_value(
        example.run.predict(example.run.train.X, output_margin=True, rounds=2)[2]
    )
    assert parse_result(line) == approximate_value(parse_latex(split_equation(line)[-2]))


def test_step_1_retrains_when_eta_changes():
    # Row 3 shares a leaf with row 2, so its margin is 13 − (12 + 9)/(2 + 1).
    assert parse_result(get_line(draw_content(1, "step=0.update&row=3", eta=1), "example")) == 6


def test_step_2_default_shows_approximation_error():
    assert extract_numbers(draw_content(2).conclusion)[3] == approximate_value(
        np.log1p(np.exp(-3)) - (np.log(2) - 1.5 + 9 / 8)
    )


def test_step_2_parabola_is_taylor_polynomial(example):
    output = float(list(render_scene(2, example.query).context.find_control("output").options)[3])
    content, loss = draw_content(2, example, output=output), build_row_loss(example, 2)
    polynomial = sum(loss.diff(T, n).subs(T, 0) * output**n / sympy.factorial(n) for n in range(3))
    true_loss, (name, *substitution) = (
        parse_result(get_line(content, "example")),
        split_equation(get_line(content, "example"), 1),
    )
    substitution, approximation = (float(parse_latex(side)) for side in substitution)
    assert "approximation" in name
    assert (true_loss, substitution, approximation) == (
        approximate_value(loss.subs(T, output)),
        approximate_value(polynomial),
        approximate_value(polynomial),
    )
    assert ("error is 0 at every T" in content.conclusion) == (example.run.loss.task == "regression")
    g, h = sympy.symbols("g h")
    increment = parse_latex(get_line(content, "result").split(r"\hat{y}) + ")[1])
    assert [increment.diff(T, n).subs(T, 0) for n in range(4)] == [0, g, h, 0]


def test_gradient_and_newton_steps_reach_expected_losses():
    assert extract_numbers(draw_content("newton").conclusion) == [
        approximate_value(np.log1p(np.exp(step))) for step in (0, -0.5, -2)
    ]


def test_step_3_g_and_h_are_derivatives_of_displayed_loss(example):
    content = draw_content(3, example, epsilon=0)
    loss = parse_latex(split_equation(get_line(content, "working"))[-1]).subs(p, SIGMOID)
    assert are_equivalent(loss, LOSSES[example.run.loss.name])
    for order in (1, 2):
        assert are_equivalent(
            parse_latex(split_equation(get_line(content, "result"), order - 1)[1]).subs(p, SIGMOID),
            loss.diff(m, order),
        )
        expected = approximate_value(build_row_loss(example, 2).diff(T, order).subs(T, 0))
        assert parse_result(get_line(content, "example"), order - 1) == expected
        assert extract_derivatives(content)[2 * order - 2 : 2 * order] == [expected] * 2


def test_step_3_softmax_h_is_twice_curvature_for_every_class():
    rendered = render_scene(3, of="multi:softprob", epsilon=0)
    run = train_lesson(builtin.load("penguins"), {"n_estimators": 1}).run
    expected = []
    for output in range(3):
        margins = [float(margin) + T * int(c == output) for c, margin in enumerate(run.margins[1, 0])]
        total = sum(map(sympy.exp, margins))
        loss = sympy.log(total) - margins[int(run.train.y[0])]
        parts = sympy.exp(margins[output]) / total, loss.diff(T), 2 * loss.diff(T, 2)
        expected += [part.subs(T, 0) for part in parts]
    assert extract_numbers(rendered.get_text("pictures").split("for each class")[1]) == list(
        map(approximate_value, expected)
    )
    _, g, h = expected[:3]
    assert extract_derivatives(rendered.context.scene.draw.draw_content(rendered.context))[:4] == [
        approximate_value(g),
        approximate_value(g),
        approximate_value(h / 2),
        approximate_value(h),
    ]


def test_step_3_supports_loss_without_explanation_entry(monkeypatch):
    class Tripled(SquaredError):
        name, title, latex = "reg:textbook", "tripled", (r"1.5 (y - \hat{y})^2", "3($p - $y)", "3")

        def value(self, y, margin):
            return 3 * super().value(y, margin)

        def gradients(self, y, margin):
            return tuple(3 * part for part in super().gradients(y, margin))

    # Reuse an objective name that `Params` accepts, with a dataset that no other test has cached.
    monkeypatch.setitem(ENGINE_LOSSES, Tripled.name, Tripled())
    monkeypatch.delitem(derivatives.EXPLANATION_BY_LOSS, Tripled.name)
    rendered = RenderedScene(
        "derivation?at=3&3.of=reg:textbook&more=the-working", create_upload([[1], [2]], [1, 9])
    )
    assert "tripled" in rendered.get_text("words")
    assert extract_derivatives(rendered.context.scene.draw.draw_content(rendered.context)) == [12, 12, 3, 3]
    assert "differentiate the loss" in rendered.get_text("more")


@pytest.mark.parametrize("formula", list(PRESETS.values())[:4])
@pytest.mark.parametrize("key", ["outliers", "penguins_mass"])
def test_step_3_plot_step_decreases_typed_loss(formula, key):
    context = render_scene(
        3, urlencode({"dataset": key, "loss": formula, "n_estimators": 1, "max_depth": 1})
    ).context
    run, latex = (
        context.lesson.run,
        " ".join(line.latex for line in context.scene.draw.draw_content(context).lines),
    )
    assert run.loss.name not in ENGINE_LOSSES
    assert all(part.symbols in latex for part in row_formulas.build_loss_formulas(run.loss))
    row_loss = RowLoss.from_run(run, 0, int(np.abs(run.g[0]).argmax()))
    assert row_loss.evaluate(row_loss.plot_step) < row_loss.evaluate(0.0)


def test_step_4_penalty_uses_half_of_gamma(example):
    weights = [sympy.solve(build_leaf_objective(example, leaf.path).diff(T), T)[0] for leaf in example.leaves]
    expected = approximate_value(0.5 * len(weights) + sum(weight**2 for weight in weights))
    assert [
        float(parse_latex(side)) for side in split_equation(get_line(draw_content(4, example), "example"))[1:]
    ] == [expected] * 2


def test_steps_5_and_7_equal_sum_of_leaf_minima(example):
    expected = approximate_value(
        sum(compute_minimum(build_leaf_objective(example, leaf.path)) + 0.5 for leaf in example.leaves)
    )
    for scene_id in (5, 7):
        assert [
            float(parse_latex(side))
            for side in split_equation(get_line(draw_content(scene_id, example), "example"))[-2:]
        ] == [expected] * 2


def test_step_5_row_terms_sum_to_leaf_terms(example):
    content = draw_content(5, example, scale=1.5, sorted=1)
    row_total, leaf_total = (
        re.findall(r"<td>([^<]*)</td></tr></tbody>", table)[0] for table in content.figures
    )
    assert row_total == leaf_total
    g, h = sympy.symbols("g:3"), sympy.symbols("h:3")
    leaf_objective = sum(gi * T + hi * T**2 / 2 for gi, hi in zip(g, h, strict=True)) + lam * T**2 / 2 + gamma
    assert are_equivalent(
        parse_latex(split_equation(get_line(content, "result"))[-1]).subs({G: sum(g), H: sum(h), "J": 1}),
        leaf_objective,
    )


def test_step_6_optimal_weight_is_parabola_vertex(example):
    content = draw_content(6, example)
    curve, slope, _ = split_equation(get_line(content, "working").removeprefix(r"\frac{d}{dT_j}"))
    assert are_equivalent(parse_latex(curve).diff(T), parse_latex(slope))
    assert are_equivalent(
        sympy.solve(parse_latex(slope), T)[0], parse_latex(split_equation(get_line(content, "result"))[1])
    )
    assert float(parse_latex(split_equation(get_line(content, "example"))[0])) == approximate_value(
        parse_result(get_line(content, "example"))
    )
    assert parse_result(get_line(content, "example"), 1) == approximate_value(
        sympy.solve(build_leaf_objective(example, "L").diff(T), T)[0]
    )


def test_step_7_substitutes_vertex_and_measures_true_loss_change(example):
    content = draw_content(7, example)
    chain = [
        parse_latex(side).subs(T, -G / (H + lam)) for side in split_equation(get_line(content, "working"))
    ]
    assert all(are_equivalent(a, b) for a, b in pairwise(chain))
    assert are_equivalent(
        parse_latex(split_equation(get_line(content, "result"))[-1]).subs("J", 1), chain[0] + gamma
    )
    _, predicted_change, true_change, *_ = extract_numbers(
        draw_content("promise", example, share=0.3).conclusion
    )
    increment = example.run.trees[1].predict(example.run.train.X)
    assert true_change == approximate_value(
        compute_total_loss(example, increment) - compute_total_loss(example, 0)
    )
    leaf_stats = [(*compute_gradient_sums(example, leaf.path), leaf.value) for leaf in example.leaves]
    assert predicted_change == approximate_value(sum(G * T + H * T**2 / 2 for G, H, T in leaf_stats))
    assert ("agree" in draw_content("promise", example, share=0.3).conclusion) == (
        example.run.loss.task == "regression"
    )


def test_step_8_objective_reduction_is_half_gain_minus_gamma(example):
    content = draw_content(8, example)
    symbols = [sympy.symbols(f"G{side} H{side}") for side in ("", "_L", "_R")]
    parent, left, right = (compute_minimum(G * T + (H + lam) * T**2 / 2) + gamma for G, H in symbols)
    gain = parse_latex(split_equation(get_line(content, "result"))[1])
    assert are_equivalent(gain / 2 - gamma, parent - left - right)
    with use_notation("paper"):
        paper_line = get_line(draw_content(8, example), "result")
    assert are_equivalent(parse_latex(split_equation(paper_line)[1]), parent - left - right)
    parent, left, right = (
        compute_minimum(build_leaf_objective(example, path)) + 0.5 for path in ("L", "LL", "LR")
    )
    lines = get_line(content, "example"), get_line(draw_content("best-split", example), "example")
    for line, expected, first_index in zip(
        lines, (2 * (parent - left - right) + 1, parent - left - right), (1, 2), strict=True
    ):
        assert all(
            float(parse_latex(side)) == approximate_value(expected)
            for side in split_equation(line)[first_index:]
        )


@pytest.mark.parametrize("scene_id", [8, "best-split"])
def test_step_8_reports_forced_split_as_retained(scene_id):
    assert (
        "You forced this split"
        in draw_content(scene_id, "dataset=decoy&forced=0.root_0_0.5&gamma=1000").conclusion
    )


@pytest.mark.parametrize("method", ["exact", "hist"])
@pytest.mark.parametrize("gamma_value", [1, 2, 8])
def test_step_8_reports_rejection_only_for_pruned_split(method, gamma_value):
    query = f"dataset=dosage_classification&tree_method={method}"
    overrides = {"tree_method": method, "gamma": gamma_value}
    is_retained = not train_lesson(builtin.load("dosage_classification"), overrides).run.node(0, "").is_leaf
    conclusion = draw_content(8, f"{query}&gamma={gamma_value}").conclusion
    assert ("too small to justify" in conclusion) != is_retained
    assert ("stronger split below" in conclusion) == (method == "exact" and gamma_value == 2)


def test_step_8_labels_one_hot_split():
    assert "split: species is not Gentoo" in render_scene(8, "dataset=penguins_mass").get_text("pictures")
    assert "thresholds on species is Gentoo" in render_scene("best-split", "dataset=penguins_mass").get_text(
        "pictures"
    )


def test_default_example_demonstrates_each_mistake():
    def get_explanation(scene_id, mistake, query=""):
        assert "✗" in render_scene(scene_id, query, slip=mistake).get_text("pictures")
        return draw_content(scene_id, query, slip=mistake).conclusion

    assert extract_numbers(get_explanation(2, "equals", "2.output=-2"))[-1] == -0.06622
    assert "hides the mistake" in get_explanation(2, "equals", "dataset=six_rows")
    assert "0.625" in get_explanation(2, "square")
    assert extract_numbers(get_explanation(5, "count")) == [
        approximate_value(-2 * 98 - 6 - 2 * 800 / 9 - 3.375),
        approximate_value(-196.26),
    ]
    assert "Choose node RL" in get_explanation(6, "swap")
    assert "downward and has no minimum" in get_explanation(6, "swap", "step=0.RL")
    assert extract_numbers(get_explanation(6, "sign")) == [7, 220.5, -7, 73.5]
    assert extract_numbers(get_explanation("best-split", "backwards")) == [
        29,
        approximate_value(49 / 5 + 49 / 3),
        7,
        144.5,
    ]
    assert "XGBoost keeps the split" in get_explanation("best-split", "half")
    gamma_value = extract_numbers(get_explanation("best-split", "half"))[0]
    is_retained = [
        not train_lesson(builtin.load("six_rows"), {"gamma": value, "max_depth": 1}).run.node(0, "").is_leaf
        for value in (gamma_value, 2 * gamma_value)
    ]
    assert is_retained == [True, False]


@pytest.mark.parametrize(
    ("scene_id", "expected_latex", "equation"),
    [
        (1, r"\eta \cdot f_t(x)", "equation 1"),
        (2, r"h \cdot f_t^2(x)", "equation 3"),
        (4, r"\Omega(f_t) = \gamma T + \tfrac{1}{2} \lambda \sum_j w_j^2", "equation 2"),
        (5, r"(H_j + \lambda) w_j^2] + \gamma T", "equations 3 and 4"),
        (6, r"w_j^* = -\frac{G_j}{H_j + \lambda}", "equation 5"),
        (7, r"\sum_j \frac{G_j^2}{H_j + \lambda} + \gamma T", "equation 6"),
        (8, r"\text{Gain} = \tfrac{1}{2} \left[", "equation 7"),
    ],
)
def test_paper_notation_matches_cited_equation(scene_id, expected_latex, equation):
    assert equation in draw_content(scene_id).note
    with use_notation("paper"):
        content = draw_content(scene_id, "notation=paper")
    assert expected_latex in get_line(content, "result")
    assert equation in content.note


@pytest.mark.parametrize("notation", ["default", "paper"])
def test_step_8_reports_objective_increase_when_gamma_exceeds_gain(notation):
    text = render_scene(8, f"dataset=six_rows&gamma=400&notation={notation}").get_text("words")
    assert "would raise the objective. The loss reduction is too small" in text


def create_upload(X, y, classes=()):
    return Dataset(
        "upload", "t", np.array(X, float), np.array(y, float), (Feature("<img src=x>$^$"),), "y", classes
    )


EDGE_CASES = [
    (create_upload([[1]], [3]), {}),
    (create_upload([[np.nan]] * 3, [1, 2, 4]), {"reg_lambda": 0}),
    (create_upload([[1], [2], [np.nan], [4]], [0, 1, 2, 0], ("<img a>", "$b", "c")), {"min_child_weight": 0}),
    (create_upload([[1], [2], [3]], [1e11, -1e11, 5]), {}),
    (builtin.load("six_rows"), {"loss": "exp(-y*m)"}),
    (builtin.load("six_rows"), {"loss": "log(cosh(y - m))"}),
    (builtin.load("six_rows"), {"loss": "m - y*log(m)"}),
    (builtin.load("six_rows"), {"subsample": 0.01}),
    (builtin.load("six_rows"), {"reg_alpha": 3, "gamma": 500, "tree_method": "hist"}),
    (builtin.load("dosage_classification"), {"min_child_weight": 5}),
    (builtin.load("dosage_classification"), {"learning_rate": 1, "n_estimators": 40}),
]


@pytest.mark.parametrize(("dataset", "overrides"), EDGE_CASES)
def test_every_scene_renders_in_edge_cases(dataset, overrides):
    query = urlencode({"n_estimators": 2, **overrides, "step": "999.RRR"})
    for scene in DERIVATION.scenes:
        render_and_validate(f"derivation?at={scene.id}&{query}", dataset)


@pytest.mark.parametrize(("scene_id", "expected"), [(2, "four doses"), (4, "return to the six rows")])
def test_dataset_intro_appears_only_for_default_dataset(scene_id, expected):
    assert expected in render_scene(scene_id).get_text()
    assert expected not in render_scene(scene_id, "dataset=moons").get_text()


def test_scenes_that_name_leaves_include_tree_diagram():
    tree_pattern = r"B < 7\? .* LL 2 rows .*LR 1 row .*RL 2 rows .*RR 1 row"
    for scene_id in (4, 6, 7, 8):
        assert re.search(tree_pattern, render_scene(scene_id).get_text("pictures"))
    for scene_id in (5, "best-split"):
        assert re.search(tree_pattern, render_scene(scene_id, "more=the-tree").get_text("more"))


@pytest.mark.parametrize("query", ["dataset=penguins_mass", "dataset=six_rows&gamma=144.456"])
def test_step_8_displayed_operands_reproduce_result(query):
    gain, gamma_value, reduction = extract_numbers(draw_content(8, query).conclusion)[:3]
    assert round_significant(gain / 2 - gamma_value) == reduction


@pytest.mark.parametrize(
    ("scene_id", "source_id"), [(2, 1), (3, 2), (4, 2), (6, 5), (7, 6), (8, 7), ("best-split", 8)]
)
def test_previous_line_repeats_result_of_cited_step(scene_id, source_id):
    content = draw_content(scene_id)
    assert content.lines[0].caption == f"From step {source_id}"
    assert get_line(content, "previous") == get_line(draw_content(source_id), "result")


@pytest.mark.parametrize("scene_id", [1, 2, 3, 4, 8, "best-split"])
def test_result_terms_use_colors_of_figure(scene_id):
    panels = render_scene(scene_id).panels
    previous_line, result_line = (
        re.search(rf'data-role="{role}".*', panels["formula"])[0] for role in ("previous", "result")
    )
    colors = set(re.findall(r"--term-color: (#\w+)", result_line))
    assert colors and all(color in panels["pictures"] for color in colors)
    assert 'class="marked"' in result_line
    assert "marked" not in previous_line and "color" not in previous_line


@pytest.mark.parametrize(("scene_id", "step_number"), [(1, "1"), ("newton", "2"), ("best-split", "8")])
def test_strip_names_eight_steps_and_marks_current_step(scene_id, step_number):
    strip = render_scene(scene_id).panels["derivation-steps"]
    assert re.findall(r"<b>(\d)</b> <span>\w", strip) == list("12345678")
    assert re.findall(r'aria-current="step"><b>(\d)', strip) == [step_number]
