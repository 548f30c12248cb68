"""Twelve reasons why a hand calculation differs from XGBoost, each demonstrated on a built-in dataset."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from ...analysis import Lesson, train_lesson
from ...data import builtin
from ...formatting.numbers import format_exact, format_number, parenthesize_number
from ...rendering.names import format_feature_name
from ...rendering.tree import build_tree_diagram
from ...scenes import Panels, SceneContext
from .releases import build_release_section

type Explainer = Callable[[Lesson], str]


class Question(NamedTuple):
    title: str
    rule: str
    dataset: str
    step: str  # This is a player step's address, or "" for a question on importance.
    settings: Mapping[str, Any]
    explain: Explainer


QUESTIONS: dict[str, Question] = {}


def _register_question(
    slug: str, title: str, rule: str, dataset: str, step: str, **settings: Any
) -> Callable[[Explainer], Explainer]:
    """Return a decorator that adds a question to `QUESTIONS` under `slug`, its value in the URL."""

    def register(explain: Explainer) -> Explainer:
        QUESTIONS[slug] = Question(title, rule, dataset, step, settings, explain)
        return explain

    return register


@_register_question(
    "gain",
    "My gain is half the reported one",
    "XGBoost omits the paper's factor ½, so its hyperparameter gamma is twice the paper's γ.",
    "dosage_regression",
    "0.R",
    gamma=130,
)
def _explain_gain(lesson: Lesson) -> str:
    gain, gamma = lesson.run.node(0, "R").split.gain, lesson.run.params.gamma
    return (
        f"For the lower split, XGBoost reports {format_number(gain)}, where the paper's equation 7 gives "
        f"{format_number(gain / 2)} before γ is subtracted. The reported gain is above gamma ({format_number(gamma)}), "
        "so this split stays. Pruning is bottom-up, so the weaker split above it also stays."
    )


@_register_question(
    "cover",
    "Cover is not my row count",
    "Cover is H, the sum of the Hessians. Under log loss, h = p(1 − p).",
    "dosage_classification",
    "1.gradients",
)
def _explain_cover(lesson: Lesson) -> str:
    run, root = lesson.run, lesson.run.node(0, "")
    return (
        f"In the first round, every probability is {format_number(run.base_score[0])}, so the cover is {root.n_rows} × "
        f"{format_number(run.h[0, 0, 0])} = "
        f"{format_number(root.H)}. In the second round, the cover is {' + '.join(map(format_number, run.h[1, :, 0]))} = "
        f"{format_number(run.node(1, '').H)}."
    )


@_register_question(
    "no_split",
    "My tiny classifier never splits",
    "The hyperparameter min_child_weight is a minimum sum of Hessians, not a number of rows.",
    "dosage_classification",
    "0.root",
    min_child_weight=1,
)
def _explain_no_split(lesson: Lesson) -> str:
    root, h, min_child_weight = (
        lesson.run.node(0, ""),
        float(lesson.run.h[0, 0, 0]),
        lesson.run.params.min_child_weight,
    )
    return (
        f"Its default is {format_number(min_child_weight)}, and here h = {format_number(h)}, "
        f"so each child needs {format_number(min_child_weight / h)} rows. "
        f"The dataset has only {root.n_rows} rows. With min_child_weight = 0, the tree can split."
    )


@_register_question(
    "one_leaf",
    "Does a pruned root end boosting?",
    "No. A tree with one leaf still adds its leaf value to every row.",
    "dosage_regression",
    "0.root.prune",
    gamma=150,
)
def _explain_single_leaf(lesson: Lesson) -> str:
    run, best_gain = (
        lesson.run,
        max(node.split.gain for node in lesson.run.trees[0].nodes.values() if node.pruned),
    )
    return (
        f"The highest reported gain, {format_number(best_gain)}, is below gamma = {format_number(run.params.gamma)}. "
        f"The prediction still moves "
        f"toward the mean of y, {format_number(run.train.y.mean())}: {' → '.join(map(format_number, run.margins[:, 0, 0]))}."
    )


@_register_question(
    "sum",
    "Leaves do not sum to the prediction",
    "Add the leaf values to the logit of the base score, and then apply the sigmoid.",
    "dosage_classification",
    "2.update",
    base_score=0.25,
)
def _explain_leaf_sum(lesson: Lesson) -> str:
    run, row, base_margin = lesson.run, lesson.run.train.X[:1], format_number(lesson.run.base_margin[0])
    leaves = " + ".join(parenthesize_number(format_number(tree.predict(row)[0])) for tree in run.trees)
    return (
        f"Here base_score is {format_number(run.base_score[0])}, whose log-odds are {base_margin}. The first row's margin is "
        f"{base_margin} + {leaves} = {format_number(run.margins[-1, 0, 0])}, and its sigmoid is "
        f"{format_number(run.predict(row)[0])}."
    )


@_register_question(
    "learning_rate",
    "Where is η in a saved tree?",
    "The saved leaf values already include the learning rate η. With α = 0, G = −(leaf value / η) × (cover + λ).",
    "six_rows",
    "0.LL",
)
def _explain_learning_rate(lesson: Lesson) -> str:
    params, leaf = lesson.run.params, lesson.run.trees[0].leaves[0]
    return (
        f"The leftmost leaf is saved as {format_number(leaf.value)}, with cover {format_number(leaf.H)}. "
        f"So G = −({format_number(leaf.value)} / "
        f"{format_number(params.learning_rate)}) × ({format_number(leaf.H)} + "
        f"{format_number(params.reg_lambda)}) = {format_number(leaf.G)}."
    )


@_register_question(
    "total_gain",
    "Gain far exceeds the loss reduction",
    "The reported gain is twice the reduction in the summed loss, before shrinkage.",
    "dosage_regression",
    "0.update",
    base_score=None,
)
def _explain_total_gain(lesson: Lesson) -> str:
    run, eta = lesson.run, lesson.run.params.learning_rate
    gain, loss_decrease = (
        sum(node.split.gain for node in run.trees[0].splits),
        run.train_loss[0] - run.train_loss[1],
    )
    return (
        f"Half of this tree's total reported gain is {format_number(gain / 2)}. Under squared error, with λ = 0 and the mean "
        f"as the base score, a learning rate of η achieves the fraction η(2 − η) = {format_number(eta * (2 - eta))} of "
        f"that reduction. Dividing by {len(run.train.y)} rows gives the reduction in mean loss, {format_number(loss_decrease)}."
    )


@_register_question(
    "softmax",
    "The softmax Hessian differs from mine",
    "The margins of all classes change at once, so XGBoost replaces the Hessian p(1 − p) with a bound.",
    "blobs",
    "0.gradients",
)
def _explain_softmax_hessian(lesson: Lesson) -> str:
    p = lesson.run.loss.link(lesson.run.margins[0])[0, 0]
    doubled_h, bounded_h = (
        train_lesson(lesson.dataset, {"release": release, "n_estimators": 1}).run.h[0, 0, 0]
        for release in ("3.4", "3.5")
    )
    return (
        f"The first row has p = {format_number(p)} and y = {int(lesson.run.train.y[0] == 0)}, so p(1 − p) = "
        f"{format_number(p * (1 - p))}. "
        f"XGBoost's bound is either 2p(1 − p) = {format_number(doubled_h)} or |p − y| = {format_number(bounded_h)}, "
        "as “XGBoost releases” explains."
    )


@_register_question(
    "missing",
    "Where do missing values go?",
    "If the training set had no missing values, the default direction depends on the tree method.",
    "six_rows",
    "0.root",
)
def _explain_missing_values(lesson: Lesson) -> str:
    runs = lesson.run, train_lesson(lesson.dataset, {"tree_method": "hist"}).run
    exact_side, hist_side = ("left" if run.node(0, "").split.missing_left else "right" for run in runs)
    return (
        f"At this root, exact sends them {exact_side} and hist sends them {hist_side}. If the training set did have "
        "missing values, a threshold outside the range of the data can separate them from all known values."
    )


@_register_question(
    "dump",
    "By hand I reach another leaf",
    "A split tests a strict inequality (<) in 32-bit floating point (float32).",
    "curve",
    "0.root",
    tree_method="hist",
)
def _explain_float32_threshold(lesson: Lesson) -> str:
    thresholds = (node.split.threshold for node in lesson.run.trees[0].splits)
    x, threshold = next(
        (format_number(threshold, 7), format_number(threshold, 9))
        for threshold in thresholds
        if float(f"{threshold:.7g}") < threshold
    )
    return (
        f"One row has x = {x}, and one split is stored as {threshold}. By hand, the row goes left. "
        "In float32 the two numbers are equal, so XGBoost sends the row right."
    )


@_register_question(
    "midpoints",
    "Thresholds are not my midpoints",
    "XGBoost's default tree method is hist, whose thresholds are values from the data.",
    "dosage_regression",
    "0.root",
    tree_method="hist",
)
def _explain_midpoints(lesson: Lesson) -> str:
    threshold, midpoint = (
        run.node(0, "").split.threshold for run in (lesson.run, train_lesson(lesson.dataset).run)
    )
    lower_value = np.max(lesson.run.train.X[threshold > lesson.run.train.X])
    return (
        f"Between {format_exact(lower_value)} and {format_exact(threshold)}, exact splits at "
        f"{format_exact(midpoint)} and hist at {format_exact(threshold)}. "
        "Both thresholds divide the training set in the same way, but they disagree on a new value between them."
    )


@_register_question(
    "importances",
    "My two importances disagree",
    "The attribute feature_importances_ is the mean gain, normalized to sum to 1, whereas get_score() counts splits.",
    "six_rows",
    "",
)
def _explain_importances(lesson: Lesson) -> str:
    gains = lesson.run.importance("gain")
    top_feature = int(gains.argmax())
    return (
        f"Over all trees, get_score() gives feature {format_feature_name(lesson, top_feature)} a count of "
        f"{format_number(lesson.run.importance()[top_feature])}. "
        f"Its entry in feature_importances_ is {format_number(gains[top_feature])} / {format_number(gains.sum())} = "
        f"{format_number(gains[top_feature] / gains.sum())}."
    )


def draw_questions(context: SceneContext) -> Panels:
    question = QUESTIONS[
        context.add_choice("question", "Question", {slug: entry.title for slug, entry in QUESTIONS.items()})
    ]
    lesson = context.train_independent(builtin.load(question.dataset), **question.settings)
    tree = lesson.timeline.steps[lesson.timeline.find_index(question.step or "base")].tree
    page = "train" if question.step else "importance"
    return Panels(
        [context.render_figure(build_tree_diagram(lesson, tree), f"Tree {tree + 1} of the example")],
        Markup("<b>{}</b> {}").format(question.rule, context.get_cached(question.explain, lesson)),
        note=f"The figure shows tree {tree + 1} of a model trained on “{lesson.dataset.title}”.",
        sections=build_release_section(lesson.run),
        links=[context.link_to_page("Open this example", page, lesson, step=question.step)],
    )
