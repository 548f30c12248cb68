"""A node's formulas as LaTeX, in symbolic and numeric form. The engine computes the values."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine import formulas as engine
from ..engine.node import Node
from ..engine.node_params import NodeParams
from ..engine.params import Params
from ..engine.sweep import Sweep
from ..formatting.latex import Formula, to_latex, to_latex_operand
from ..formatting.notation import compute_net_gain, is_paper_notation, latex_symbols, symbols
from ..formatting.numbers import (
    MIN_SCIENTIFIC_MAGNITUDE,
    find_required_digits,
    format_exact,
    format_number,
    parenthesize_number,
)

# From this magnitude on, float32 rounding error can reach the last displayed digit of a sum of scores.
MIN_INEXACT_SCORE = 1e6


def format_arithmetic(left_operand: float, operator: str, right_operand: float, result: float) -> str:
    """Format a sum or a difference with enough digits to reproduce `result`."""
    digits = int(
        find_required_digits(
            np.add if operator == "+" else np.subtract, (left_operand, right_operand), result
        )
    )
    return f"{to_latex(left_operand, digits)} {operator} {to_latex_operand(right_operand, digits)} = {to_latex(result)}"


def _format_soft_threshold(G: str, params: Params, numeric: bool = False) -> str:
    """Return `G`, soft-thresholded by α if there is an L1 penalty."""
    alpha = to_latex(format_exact(params.reg_alpha)) if numeric else r"\alpha"
    return rf"\max(|{G}| - {alpha}, 0)" if params.reg_alpha else G


def format_symbolic_score(params: Params, suffix: str = "") -> str:
    return rf"\frac{{{_format_soft_threshold('G' + suffix, params)}^2}}{{H{suffix} + \lambda}}"


def _format_numeric_score(G: str, H: str, params: Params) -> str:
    numerator = _format_soft_threshold(to_latex(G), params, numeric=True)
    return rf"\frac{{{numerator}^2}}{{{to_latex(H)} + {to_latex(format_exact(params.reg_lambda))}}}"


def _format_bounded_terms(
    params: Params, G: str, H: str, T: str, numeric: bool = False
) -> tuple[str, str, str]:
    """Return G·T, (H + λ)·T² and α|T|, the terms of the score when T* is bounded."""
    reg_lambda, alpha = (
        (to_latex(format_exact(params.reg_lambda)), to_latex(format_exact(params.reg_alpha)))
        if numeric
        else (r"\lambda", r"\alpha")
    )
    times = r" \cdot " if numeric else " "
    return (
        f"{G}{times}{T}",
        f"({H} + {reg_lambda}){times}{{{T}}}^2",
        f"{alpha}{times}|{T}|" if params.root_params.bounded_alpha else "",
    )


def _format_bounded_score(params: Params, G: str, H: str, T: str, numeric: bool = False) -> str:
    linear_term, quadratic_term, l1_term = _format_bounded_terms(params, G, H, T, numeric)
    factor = r"2 \cdot " if numeric else "2 "
    penalty = f" + {factor}{l1_term}" if l1_term else ""
    return f"-({factor}{linear_term} + {quadratic_term}{penalty})"


def format_bounds_caption(node_params: NodeParams) -> str:
    limits = []
    if node_params.lower > -np.inf:
        limits.append(f"at least {format_number(node_params.lower)}")
    if node_params.upper < np.inf:
        limits.append(f"at most {format_number(node_params.upper)}")
    return f"Here the leaf weight {symbols.optimal_weight} must be {' and '.join(limits)}" if limits else ""


class SplitNumbers(NamedTuple):
    """One candidate's formatted values. The player substitutes them into a template as the threshold moves."""

    G_left: str
    H_left: str
    G_right: str
    H_right: str
    G: str
    H: str
    score_left: str
    score_right: str
    score: str
    gain: str
    objective: str
    objective_left: str
    objective_right: str
    objective_reduction: str
    T_left: str = ""  # Set only if T* is bounded.
    T_right: str = ""
    T: str = ""
    relation: str = "="  # The LaTeX between the terms and their result.


def format_split_numbers(sweep: Sweep, params: Params) -> list[SplitNumbers]:
    def compute_scores(*sums: NDArray) -> list[NDArray]:
        return [
            engine.compute_score(G, H, sweep.node_params).astype(float)
            for G, H in zip(sums[::2], sums[1::2], strict=True)
        ]

    def compute_reduction(parent: NDArray, left: NDArray, right: NDArray) -> NDArray:
        return parent - (left + right)

    # At the first root, G is zero up to rounding error. Display 0 wherever that does not affect the gain.
    G, H = sweep.G_left + sweep.G_right, sweep.H_left + sweep.H_right
    G = np.where(1e-7 * np.abs(sweep.gain) * (H + params.reg_lambda) > G**2, 0, G)
    sums = np.broadcast_arrays(sweep.G_left, sweep.H_left, sweep.G_right, sweep.H_right, G, H)
    left, right, parent = compute_scores(*sums)
    objectives = [
        np.asarray(engine.compute_objective(score, params.root_params)) for score in (parent, left, right)
    ]
    reductions = compute_net_gain(sweep.gain.astype(float), params.gamma)
    digits = find_required_digits(
        lambda *rounded_sums: engine.compute_gain(*compute_scores(*rounded_sums)), sums, sweep.gain
    )
    if is_paper_notation():  # Subtracting γ can cancel leading digits.
        net_gain_digits = find_required_digits(
            lambda *rounded_sums: compute_net_gain(
                engine.compute_gain(*compute_scores(*rounded_sums)), params.gamma
            ),
            sums,
            reductions,
        )
        digits = np.maximum(digits, net_gain_digits)
    weights = []
    if sweep.node_params.bounded:
        objective_params = sweep.node_params._replace(reg_alpha=sweep.node_params.bounded_alpha)
        for G, H, score in zip(sums[::2], sums[1::2], (left, right, parent), strict=True):
            weights.append(engine.compute_leaf_weight(G, H, sweep.node_params))
            required_digits = find_required_digits(
                lambda G, H, T: -2 * engine.evaluate_leaf_objective(G, H, T, objective_params),
                (G, H, weights[-1]),
                score,
            )
            digits = np.maximum(digits, required_digits)
    columns = (
        (sums, digits),
        ((left, right, parent), find_required_digits(engine.compute_gain, (left, right, parent), sweep.gain)),
        ((sweep.gain,), np.full(len(sweep), 4)),
        (objectives, find_required_digits(compute_reduction, objectives, reductions)),
        ((reductions,), np.full(len(sweep), 4)),
        (weights, digits),
    )
    texts = [
        [
            format_number(value, digit_count, reference=reference)
            for value, digit_count, reference in zip(
                column.tolist(), digits.tolist(), np.abs(group).max(axis=0).tolist(), strict=False
            )
        ]
        for group, digits in columns
        for column in group
    ]
    squared_fields, operand_fields = ["G_left", "G_right", "G"], ["objective_left", "objective_right"]
    if sweep.node_params.bounded:
        squared_fields, operand_fields = (
            ["T_left", "T_right", "T"],
            [*squared_fields, *operand_fields, "score_right", "score"],
        )
    for name in squared_fields + operand_fields:
        field_index = SplitNumbers._fields.index(name)
        texts[field_index] = [
            parenthesize_number(text) if name in squared_fields or text[0] == "−" else text
            for text in texts[field_index]
        ]
    max_score = np.abs([left, right, parent]).max(initial=0)
    relation = r"\approx" if MIN_INEXACT_SCORE <= max_score < MIN_SCIENTIFIC_MAGNITUDE else "="
    return [SplitNumbers(*row)._replace(relation=relation) for row in zip(*texts, strict=True)]


def to_notation_gain(gain: float, gamma: float) -> float:
    """Return XGBoost's `gain`, or equation 7's gain in the paper's notation."""
    return compute_net_gain(gain, gamma) if is_paper_notation() else gain


class _GainTerms(NamedTuple):
    """The sum left + right − parent as LaTeX, in three forms."""

    symbolic: str
    numeric: str
    scores: str


def _format_gain_terms(numbers: SplitNumbers, params: Params) -> _GainTerms:
    format_sum = "{} + {} - {}".format
    scores = format_sum(*map(to_latex, (numbers.score_left, numbers.score_right, numbers.score)))
    if params.root_params.bounded:
        return _GainTerms("S_L + S_R - S", scores, scores)
    sums = (numbers.G_left, numbers.H_left), (numbers.G_right, numbers.H_right), (numbers.G, numbers.H)
    return _GainTerms(
        format_sum(*(format_symbolic_score(params, suffix) for suffix in ("_L", "_R", ""))),
        format_sum(*(_format_numeric_score(G, H, params) for G, H in sums)),
        scores,
    )


def _format_bounded_score_definition(params: Params) -> str:
    return rf"\qquad S = {_format_bounded_score(params, 'G', 'H', latex_symbols.optimal_weight)}"


def build_gain_formula(numbers: SplitNumbers, params: Params) -> Formula:
    """Return the gain that XGBoost reports, in either notation."""
    terms = _format_gain_terms(numbers, params)
    result = f"{terms.scores} {numbers.relation} {to_latex(numbers.gain)}"
    if params.root_params.bounded:
        return Formula(
            latex_symbols.gain, terms.symbolic, f"{result} {_format_bounded_score_definition(params)}"
        )
    return Formula(latex_symbols.gain, terms.symbolic, f"{terms.numeric} {numbers.relation} {result}")


def build_net_gain_formula(numbers: SplitNumbers, params: Params) -> Formula:
    """Return the paper's equation 7, followed by the gain that XGBoost reports."""
    terms, gamma = _format_gain_terms(numbers, params), to_latex(format_exact(params.gamma / 2))
    reported_gain = (
        f"{to_latex(numbers.gain)} {_format_bounded_score_definition(params)}"
        if params.root_params.bounded
        else f"{terms.scores} {numbers.relation} {to_latex(numbers.gain)}"
    )
    return Formula(
        latex_symbols.net_gain,
        rf"\tfrac{{1}}{{2}} \left[{terms.symbolic}\right] - \gamma",
        rf"\tfrac{{1}}{{2}} \left[{terms.numeric}\right] - {gamma} {numbers.relation} {to_latex(numbers.objective_reduction)}"
        rf" \qquad {latex_symbols.gain} = {reported_gain}",
    )


def build_reduction_formula(numbers: SplitNumbers) -> Formula:
    children = f"{to_latex(numbers.objective_left)} + {to_latex(numbers.objective_right)}"
    return Formula(
        latex_symbols.net_gain,
        r"\text{Obj} - (\text{Obj}_\text{left} + \text{Obj}_\text{right})",
        f"{to_latex(numbers.objective)} - ({children}) {numbers.relation} {to_latex(numbers.objective_reduction)}",
    )


def build_split_formulas(numbers: SplitNumbers, params: Params) -> list[Formula]:
    """Return the active notation's gain formula, followed by each score's formula if T* is bounded."""
    lines = [(build_net_gain_formula if is_paper_notation() else build_gain_formula)(numbers, params)]
    if not params.root_params.bounded:
        return lines
    for suffix, side in (("_L", "_left"), ("_R", "_right"), ("", "")):
        G, H, T, score = (to_latex(getattr(numbers, name + side)) for name in ("G", "H", "T", "score"))
        lines.append(
            Formula(f"S{suffix}", "", f"{_format_bounded_score(params, G, H, T, numeric=True)} = {score}")
        )
    return lines


def compute_unbounded_weight(node: Node, params: Params) -> float:
    """Return the node's T* without bounds."""
    return float(engine.compute_leaf_weight(node.G, node.H, params.root_params._replace(bounded=False)))


def is_weight_clipped(node: Node, params: Params) -> bool:
    return params.root_params.bounded and not np.isclose(
        compute_unbounded_weight(node, params), node.weight, 1e-5, 0
    )


def _format_node_sums(node: Node, formula: Callable[..., Any], result: float) -> tuple[str, str]:
    digits = int(find_required_digits(formula, (node.G, node.H), result))
    return format_number(node.G, digits), format_number(node.H, digits)


def build_weight_formula(node: Node, params: Params) -> Formula:
    if params.root_params.min_H > node.H:
        min_weight = to_latex(format_exact(params.min_child_weight))
        return Formula(
            latex_symbols.optimal_weight,
            rf"0 \quad \text{{since }} H = {to_latex(node.H)} < {min_weight} = \text{{min child weight}}",
        )
    unbounded_weight = compute_unbounded_weight(node, params)
    G, H = _format_node_sums(
        node,
        lambda G, H: engine.compute_leaf_weight(G, H, params.root_params._replace(bounded=False)),
        unbounded_weight,
    )
    numerator, numeric_numerator = (
        _format_soft_threshold("G", params),
        _format_soft_threshold(to_latex(G), params, numeric=True),
    )
    if params.reg_alpha:
        numerator, numeric_numerator = (
            rf"\text{{sign}}(G) \cdot {numerator}",
            rf"{to_latex_operand(np.sign(node.G))} \cdot {numeric_numerator}",
        )
    symbolic_form = rf"-\frac{{{numerator}}}{{H + \lambda}}"
    numbers = rf"-\frac{{{numeric_numerator}}}{{{to_latex(H)} + {to_latex(format_exact(params.reg_lambda))}}}"
    if not is_weight_clipped(node, params):
        return Formula(
            latex_symbols.optimal_weight, symbolic_form, f"{numbers} = {to_latex(unbounded_weight)}"
        )
    clip_function, bound = r"\min" if unbounded_weight > node.weight else r"\max", to_latex(node.weight)
    return Formula(
        latex_symbols.optimal_weight,
        rf"{clip_function}\left({symbolic_form}, \text{{bound}}\right)",
        rf"{clip_function}\left({numbers}, {bound}\right) = {clip_function}({to_latex(unbounded_weight)}, {bound}) = {bound}",
    )


def build_value_formula(node: Node, params: Params) -> Formula:
    digits = int(
        find_required_digits(
            lambda weight: engine.compute_leaf_value(weight, params.root_params), [node.weight], node.value
        )
    )
    eta = to_latex(format_exact(params.learning_rate))
    numbers = rf"{eta} \times {to_latex_operand(node.weight, digits)} = {to_latex(node.value)}"
    return Formula(r"\text{leaf value}", rf"\eta \cdot {latex_symbols.optimal_weight}", numbers)


def _build_bounded_objective_formula(node: Node, params: Params) -> Formula:
    def recompute_objective(G: NDArray, H: NDArray, T: NDArray) -> NDArray:
        node_params = params.root_params._replace(reg_alpha=params.root_params.bounded_alpha)
        return engine.evaluate_leaf_objective(G, H, T, node_params) + params.gamma / 2

    def format_sum(linear_term: str, quadratic_term: str, l1_term: str, half: str, gamma: str) -> str:
        return " + ".join(filter(None, (linear_term, half + quadratic_term, l1_term, gamma)))

    inputs, gamma = (node.G, node.H, node.weight), to_latex(format_exact(params.gamma / 2))
    digits = int(find_required_digits(recompute_objective, inputs, node.objective))
    G, H, T = (to_latex_operand(value, digits) for value in inputs)
    symbolic_form = format_sum(
        *_format_bounded_terms(params, "G", "H", latex_symbols.optimal_weight), r"\tfrac{1}{2} ", r"\gamma"
    )
    numbers = format_sum(*_format_bounded_terms(params, G, H, T, numeric=True), r"\tfrac{1}{2} \cdot ", gamma)
    return Formula(r"\text{Obj}", symbolic_form, f"{numbers} = {to_latex(node.objective)}")


def build_objective_formula(node: Node, params: Params) -> Formula:
    node_params = params.root_params
    if node_params.bounded:
        return _build_bounded_objective_formula(node, params)
    G, H = _format_node_sums(
        node,
        lambda G, H: engine.compute_objective(engine.compute_score(G, H, node_params), node_params),
        node.objective,
    )
    score = _format_numeric_score(parenthesize_number(G), H, params)
    return Formula(
        r"\text{Obj}",
        rf"-\frac{{1}}{{2}} {format_symbolic_score(params)} + \gamma",
        rf"-\frac{{1}}{{2}} \cdot {score} + {to_latex(format_exact(params.gamma / 2))} = {to_latex(node.objective)}",
    )


def build_prune_formula(node: Node, params: Params) -> Formula:
    gain, shortfall = node.split.gain, node.split.gain - params.gamma
    digits = int(find_required_digits(lambda rounded_gain: rounded_gain - params.gamma, [gain], shortfall))
    if is_paper_notation():
        gamma = to_latex(format_exact(params.gamma / 2))
        return Formula(
            latex_symbols.net_gain,
            rf"\tfrac{{1}}{{2}} \cdot {latex_symbols.gain} - \gamma",
            rf"\tfrac{{1}}{{2}} \cdot {to_latex(gain, digits)} - {gamma} = {to_latex(shortfall / 2)} < 0",
        )
    numbers = f"{to_latex(gain, digits)} - {to_latex(format_exact(params.gamma))} = {to_latex(shortfall)} < 0"
    return Formula("", rf"{latex_symbols.gain} - \text{{gamma}}", numbers)
