"""A worked example of each task, computed by the reference solution on the eight apartments."""

from collections.abc import Callable
from functools import cache
from pprint import pformat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...formatting.latex import Formula, to_latex, to_latex_operand
from ...formatting.notation import latex_symbols, symbols
from ...formatting.numbers import format_number
from ...lab import reference
from ...lab.cases import Case, convert_example
from ...lab.drawing import render_tree
from ...lab.resources import MODEL_EXAMPLES
from ...lab.tasks import TASKS_BY_NAME
from ...lab.values import format_value
from ...rendering.html import render_html_table, render_template
from ...scenes import Panels, SceneContext

FEATURE_NAMES = MODEL_EXAMPLES[0]["dataset"]["feature_names"]
MISSING_ROW, BIN_WIDTH = 1, 20
# The arguments that an example's call shows by name, because its table or diagram holds their values.
NAMED_ARGUMENTS = ("X", "y", "g", "h", "margin", "tree", "trees", "bins")


@cache
def _build_case() -> Case:
    """Return a value for each parameter of the tasks. The gradients and the tree are the first round's."""
    case = convert_example(MODEL_EXAMPLES[0])
    margin = np.full(len(case["y"]), case["base_margin"])
    g, h = reference.compute_gradients(case["y"], margin, case["objective"])
    trees = reference.train_booster(**case)
    left = case["X"][:, trees[0]["feature"]] < trees[0]["threshold"]
    sums = {
        "G_left": g[left].sum(),
        "H_left": h[left].sum(),
        "G_right": g[~left].sum(),
        "H_right": h[~left].sum(),
    }
    return case | sums | {"g": g, "h": h, "tree": trees[0], "trees": trees, "left": left}


def _round_tree(tree: dict) -> dict:
    return {
        key: _round_tree(value) if isinstance(value, dict) else round(np.asarray(value).item(), 1)
        for key, value in tree.items()
    }


def _run_example(
    solution: Callable, case: Case, format_result: Callable[[Any], str] = format_value
) -> tuple[Any, str]:
    """Return the result of `solution` on `case`, and the HTML of its signature and of that call."""
    task = TASKS_BY_NAME[solution.__name__]
    result = solution(*(case[name] for name in task.parameters))
    arguments = (
        name if name in NAMED_ARGUMENTS else f"{name}={format_value(case[name])}" for name in task.parameters
    )
    call = f"{task.name}({', '.join(arguments)})"
    return result, render_template(
        "chapters/lab/example.html", task=task, call=call, result=format_result(result)
    )


def _render_columns(columns: dict[str, NDArray], highlighted: NDArray | None = None) -> str:
    rows = [
        ["missing" if np.isnan(value) else format_number(value) for value in row]
        for row in zip(*columns.values(), strict=True)
    ]
    highlighted_rows = () if highlighted is None else np.flatnonzero(highlighted).tolist()
    return render_html_table(list(columns), rows, highlighted_rows=highlighted_rows)


def _render_gradient_table(case: Case, highlighted: NDArray) -> str:
    features = dict(zip(FEATURE_NAMES, case["X"].T, strict=True))
    return _render_columns(features | {"g": case["g"], "h": case["h"]}, highlighted)


def _format_score(G: str, H: str, reg_lambda: str = r"\lambda") -> str:
    return rf"\frac{{{G}^2}}{{{H} + {reg_lambda}}}"


def _format_test(feature: int, threshold: float) -> str:
    return f"{FEATURE_NAMES[feature]} < {format_number(threshold)}"


def draw_leaf_weight(context: SceneContext) -> Panels:
    case = _build_case()
    G, H = case["G_left"], case["H_left"]
    weight, code = _run_example(reference.compute_leaf_weight, case | {"G": G, "H": H})
    numbers = (
        rf"-\frac{{{to_latex(G)}}}{{{to_latex(H)} + {to_latex(case['reg_lambda'])}}} = {to_latex(weight)}"
    )
    return Panels(
        [_render_gradient_table(case, case["left"]), code],
        intro=f"The table shows eight apartments, each with a predicted rent of {format_number(case['base_margin'])}. "
        "The highlighted rows share one leaf. G is the sum of their gradients, and H is the sum of their Hessians.",
        conclusion=f"The leaf weight is {format_number(weight)}. Its sign is the opposite of G's, because these "
        "predictions are too high and must fall.",
        formulas=[Formula(latex_symbols.optimal_weight, r"-\frac{G}{H + \lambda}", numbers)],
        links=[context.link_to_page("Where the formula comes from", "start", at="leaf")],
    )


def draw_split_gain(context: SceneContext) -> Panels:
    case = _build_case()
    gain, code = _run_example(reference.compute_split_gain, case)
    sums = [
        (case["G_left"], case["H_left"]),
        (case["G_right"], case["H_right"]),
        (case["g"].sum(), case["h"].sum()),
    ]
    scores = [_format_score(to_latex_operand(G), to_latex(H), to_latex(case["reg_lambda"])) for G, H in sums]
    terms = [
        _format_score("G_L", "H_L"),
        _format_score("G_R", "H_R"),
        _format_score("(G_L + G_R)", "H_L + H_R"),
    ]
    return Panels(
        [_render_gradient_table(case, case["left"]), code],
        intro="A split sends the highlighted rows to the left child, and the other rows to the right child. "
        "Add the similarity scores of the two children, and subtract the similarity score of their parent.",
        conclusion=f"The {symbols.gain} of this split is {format_number(gain)}.",
        note=f"Equation 7 of the paper has a factor of ½, which gives {format_number(gain / 2)}. "
        "The checker accepts both conventions. The lab has no γ.",
        formulas=[
            Formula(latex_symbols.gain, "{} + {} - {}".format(*terms)),
            "= {} + {} - {} = {}".format(*scores, to_latex(gain)),
        ],
        links=[context.link_to_page("Where the formula comes from", "derivation", at="8")],
    )


def draw_best_split(context: SceneContext) -> Panels:
    case = _build_case()
    (feature, threshold, gain), code = _run_example(reference.find_best_split, case)
    candidate_count = sum(len(np.unique(column)) - 1 for column in case["X"].T)
    return Panels(
        [_render_gradient_table(case, case["left"]), code],
        intro="For each feature, try a threshold between each pair of neighboring distinct values. A row goes left "
        "if its value is below the threshold. Skip a candidate if either child's H is below min_child_weight, "
        "and return the candidate with the highest gain.",
        conclusion=f"The best of the {candidate_count} candidates is {_format_test(feature, threshold)}, with a "
        f"{symbols.gain} of {format_number(gain)}. It sends the highlighted rows left.",
        note="If no candidate has a positive gain, there is no split to return.",
        formulas=[
            rf"\max\; {latex_symbols.gain} \qquad \text{{where}}\; \min(H_L, H_R) \ge \text{{min_child_weight}}"
        ],
        links=[context.link_to_page("The exact greedy algorithm", "derivation", at="best-split")],
    )


def draw_tree_growth(context: SceneContext) -> Panels:
    case = _build_case()
    tree, code = _run_example(
        reference.grow_tree, case, lambda tree: pformat(_round_tree(tree), width=44, sort_dicts=False)
    )
    leaf_count = len(np.unique(reference.predict_tree(tree, case["X"])))
    return Panels(
        [render_tree(tree, "The first tree", FEATURE_NAMES), code],
        intro="Find the best split, divide the rows, and grow a subtree on each side with one level less. A node "
        "becomes a leaf when no levels remain or when it has no best split. Each node is a dictionary.",
        conclusion=f"With max_depth = {case['max_depth']}, the tree for the eight apartments has {leaf_count} leaves.",
        formulas=[
            r"I_L = \{ i \in I : x_i < \text{threshold} \} \qquad I_R = \{ i \in I : x_i \ge \text{threshold} \}"
        ],
        note="I is the set of a node's rows, and x is the feature that the node splits on.",
        links=[
            context.link_to_page(
                "Watch a tree grow",
                "train",
                dataset="flats",
                max_depth=case["max_depth"],
                reg_lambda=case["reg_lambda"],
                step="0.root",
                only="here",
            )
        ],
    )


def draw_tree_output(context: SceneContext) -> Panels:
    case = _build_case()
    weights, code = _run_example(reference.predict_tree, case)
    description = " and ".join(
        f"{name} {format_number(value)}" for name, value in zip(FEATURE_NAMES, case["X"][0], strict=True)
    )
    return Panels(
        [render_tree(case["tree"], "The first tree", FEATURE_NAMES), code],
        intro="Start each row at the root. Go left if the row's value is below the node's threshold, and otherwise "
        "go right, until you reach a leaf. A value that equals the threshold goes right.",
        conclusion=f"The first apartment, with {description}, reaches the leaf whose weight is "
        f"{format_number(weights[0])}.",
        formulas=[
            rf"{latex_symbols.tree}(x) = {latex_symbols.optimal_weight_j} \qquad \text{{where leaf}}\; j \;\text{{holds}}\; x"
        ],
        links=[context.link_to_page("Follow a row through the trees", "predict", at="leaves")],
    )


def draw_gradients(context: SceneContext) -> Panels:
    y, margin = np.array([0.0, 1.0, 1.0]), np.array([0.0, 0.0, 2.0])
    objective = "binary:logistic"
    (g, h), code = _run_example(
        reference.compute_gradients, {"y": y, "margin": margin, "objective": objective}
    )
    return Panels(
        [_render_columns({"y": y, "margin ŷ": margin, "p": g + y, "g": g, "h": h}), code],
        intro="This is the only training function that depends on the loss. For log loss, first turn each margin ŷ "
        "into a probability p with the sigmoid. The table shows three rows under log loss.",
        conclusion=f"The last row is already predicted well, so its gradient is only {format_number(g[-1])}. "
        "A negative gradient means that the margin should rise.",
        formulas=[
            r"\text{Squared error:} \qquad g = \hat{y} - y \qquad h = 1",
            r"\text{Log loss:} \qquad p = \frac{1}{1 + e^{-\hat{y}}} \qquad g = p - y \qquad h = p(1 - p)",
        ],
        links=[context.link_to_page("The gradients of log loss", "classification", at="gradients")],
    )


def draw_boosting(context: SceneContext) -> Panels:
    case = _build_case()
    trees, code = _run_example(
        reference.train_booster, case, lambda trees: f"[{', '.join(['{…}'] * len(trees))}]"
    )
    margins = {
        f"ŷ after {count}": reference.predict(
            trees[:count], case["X"], case["objective"], case["base_margin"], case["learning_rate"]
        )
        for count in range(1, len(trees) + 1)
    }
    first_error, last_error = (
        np.mean((margin - case["y"]) ** 2) for margin in (case["base_margin"], [*margins.values()][-1])
    )
    k = latex_symbols.round
    return Panels(
        [_render_columns({"rent y": case["y"]} | margins), code],
        intro=f"Start every margin ŷ at base_margin, here {format_number(case['base_margin'])}. In each boosting "
        "round, compute g and h from the current margins, grow a tree, and add its output times the learning rate η. "
        "The table shows the margins after each round.",
        conclusion=f"In {len(trees)} rounds, the mean squared error falls from {format_number(first_error)} to "
        f"{format_number(last_error)}.",
        formulas=[rf"\hat{{y}}^{{({k})}} = \hat{{y}}^{{({k} - 1)}} + \eta \cdot {latex_symbols.tree}(x)"],
        links=[context.link_to_page("One round as a diagram", "round")],
    )


def draw_prediction(context: SceneContext) -> Panels:
    case = _build_case()
    predictions, code = _run_example(reference.predict, case)
    weights = {
        f"round {index + 1}": reference.predict_tree(tree, case["X"])
        for index, tree in enumerate(case["trees"])
    }
    weight_sum = " + ".join(to_latex_operand(column[0]) for column in weights.values())
    numbers = rf"{to_latex(case['base_margin'])} + {to_latex(case['learning_rate'])} \cdot ({weight_sum})"
    return Panels(
        [_render_columns(weights | {"ŷ": predictions}, np.arange(len(predictions)) == 0), code],
        intro="Add the leaf weights that a row reaches, multiply the sum by the learning rate η, and add "
        "base_margin. For log loss, apply the sigmoid to the result. The table shows each apartment's leaf weights.",
        conclusion=f"The highlighted apartment's predicted rent is {format_number(predictions[0])}. "
        "With this function, your XGBoost is complete.",
        formulas=[
            Formula(r"\hat{y}", rf"\text{{base_margin}} + \eta \sum {latex_symbols.tree}(x)"),
            f"= {numbers} = {to_latex(predictions[0])}",
        ],
        links=[context.link_to_page("The sum of trees", "start", at="sum")],
    )


def draw_missing_values(context: SceneContext) -> Panels:
    case = _build_case() | {"X": _build_case()["X"].copy()}
    case["X"][MISSING_ROW, 0] = np.nan
    (feature, threshold, gain, goes_left), code = _run_example(reference.find_best_split_with_missing, case)
    return Panels(
        [_render_gradient_table(case, np.isnan(case["X"][:, 0])), code],
        intro="The highlighted apartment's area is now missing. Score each threshold twice: once with the missing "
        "rows on the right, and once with them on the left. The better side becomes the default direction.",
        conclusion=f"The best split is {_format_test(feature, threshold)} with missing values on the "
        f"{'left' if goes_left else 'right'}, and its {symbols.gain} is {format_number(gain)}.",
        formulas=[
            r"\text{Missing rows on the left:} \qquad G_L = G_{\text{below}} + G_{\text{missing}} \qquad G_R = G - G_L"
        ],
        note="The sums of h are divided in the same way.",
        links=[context.link_to_page("Sparsity-aware split finding", "sparse", at="missing")],
    )


def draw_histogram(context: SceneContext) -> Panels:
    case = _build_case()
    area = case["X"][:, 0]
    bins = ((area - area.min()) // BIN_WIDTH).astype(int)
    (G, _), code = _run_example(
        reference.build_histogram, case | {"bins": bins, "bin_count": int(bins.max()) + 1}
    )
    return Panels(
        [_render_columns({"area": area, "bin": bins, "g": case["g"], "h": case["h"]}, bins == 0), code],
        intro=f"Here each bin spans {BIN_WIDTH} m² of area. A histogram holds the sums of g and h in each bin, "
        "so the split search can scan bins in place of rows.",
        conclusion=f"The highlighted rows form bin 0, whose G is {format_number(G[0])}. The search now has "
        f"{len(G) - 1} thresholds to try on this feature, in place of {len(np.unique(area)) - 1}.",
        formulas=[
            r"G_b = \sum_{i \,\in\, \text{bin}\; b} g_i \qquad H_b = \sum_{i \,\in\, \text{bin}\; b} h_i"
        ],
        links=[context.link_to_page("How histograms save time", "speed", at="histograms")],
    )
