"""A row's formulas as LaTeX: its loss, g and h, base score and update."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..engine.losses import Loss
from ..engine.record import TrainingRecord
from ..formatting.latex import Formula, to_latex, to_latex_operand
from ..formatting.notation import latex_symbols
from ..formatting.numbers import find_required_digits, format_exact, format_number
from ..typed_loss import TypedLoss
from .formulas import format_arithmetic

LINK_FORMULAS = {  # The link from margins to a probability, by task.
    "binary": Formula("p", r"\frac{1}{1 + e^{-\hat{y}}}"),
    "multiclass": Formula("p_c", r"\frac{e^{\hat{y}_c}}{\sum_k e^{\hat{y}_k}}"),
}
MAX_TEMPLATE_LENGTH = 200  # In characters of LaTeX. A longer g or h would not fit on one line in both forms.


def _get_latex_templates(loss: Loss) -> tuple[str, ...]:
    """Return L, g and h as LaTeX templates, where `$p` is the prediction and `$y` the target."""
    return (loss.formula.latex, loss.g.latex, loss.h.latex) if isinstance(loss, TypedLoss) else loss.latex


def _substitute_symbols(template: str, loss: Loss) -> str:
    p, y = {"regression": (r"\hat{y}", "y"), "binary": ("p", "y"), "multiclass": ("p_c", "[y = c]")}[
        loss.task
    ]
    return template.replace("$p", r"\mu" if loss.link_latex else p).replace("$y", y)


def build_loss_formulas(loss: Loss) -> tuple[Formula, Formula, Formula]:
    """Return the symbolic formulas of L, g and h."""
    value, g, h = (_substitute_symbols(template, loss) for template in _get_latex_templates(loss))
    return Formula(latex_symbols.loss, value), Formula("g", g), Formula("h", h)


def build_symbolic_link_formula(loss: Loss) -> Formula:
    """Return the link from margins to a probability or a mean. It is empty for the identity link."""
    return (
        Formula(r"\mu", loss.link_latex) if loss.link_latex else LINK_FORMULAS.get(loss.task, Formula("", ""))
    )


def _to_margin(loss: Loss, prediction: NDArray) -> NDArray:
    """Invert the link of a single-output loss."""
    if loss.is_logistic:
        return np.log(prediction / (1 - prediction))
    return np.log(prediction) if loss.link_latex else prediction


def build_gradient_formulas(run: TrainingRecord, tree: int, row: int) -> tuple[Formula, Formula]:
    """Return the formulas of g and h for training row `row`."""
    round_index, output = divmod(tree, run.n_outputs)
    task = run.loss.task
    prediction = float(run.loss.link(run.margins[round_index, [row]])[0, output])
    y = float(run.train.y[row] == output if task == "multiclass" else run.train.y[row])
    g, h = (float(values[row]) for values in run.gradients(tree))
    weight = None if run.weights.scaled is None else float(run.weights.scaled[row])
    if isinstance(run.loss, TypedLoss):
        derivatives = (run.loss.g.evaluate, g), (run.loss.h.evaluate, h)
        digits = max(
            int(find_required_digits(evaluate, (y, prediction), result)) for evaluate, result in derivatives
        )
    elif task == "regression":

        def recompute_gradients(p: NDArray, y: NDArray) -> NDArray:
            margin = _to_margin(run.loss, p).reshape(1, 1)
            return np.ravel(run.loss.gradients(y.reshape(1), margin)) * (1 if weight is None else weight)

        digits = int(find_required_digits(recompute_gradients, (prediction, y), [g, h]).max())
    else:
        unweighted_gradients = [prediction - y, prediction * (1 - prediction)]
        digits = int(
            find_required_digits(lambda p: [p - y, p * (1 - p)], [prediction], unweighted_gradients).max()
        )
    # In a typed loss, the prediction may follow an operator or have an exponent.
    prediction_latex = (
        to_latex_operand(prediction, digits)
        if isinstance(run.loss, TypedLoss)
        else to_latex(prediction, digits)
    )

    def build_formula(name: str, template: str, result: float) -> Formula:
        if weight is not None:
            template = rf"$w \cdot \left({template}\right)" if " " in template else rf"$w \cdot {template}"
        symbols = _substitute_symbols(template, run.loss).replace("$w", latex_symbols.sample_weight)
        if "$" not in template or len(template) > MAX_TEMPLATE_LENGTH:
            return Formula(name, symbols, "" if symbols == format_number(result) else to_latex(result))
        numbers = (
            template.replace("$p", prediction_latex)
            .replace("$y", to_latex_operand(y, digits))
            .replace("$w", to_latex(format_exact(weight or 0)))
        )
        return Formula(name, symbols, f"{numbers} = {to_latex(result)}")

    _, g_template, h_template = _get_latex_templates(run.loss)
    return build_formula("g", g_template, g), build_formula("h", h_template, h)


def _format_list(texts: Sequence[str]) -> str:
    return r",\; ".join(texts if len(texts) <= 5 else [*texts[:4], r"\ldots"])


def lacks_best_constant(run: TrainingRecord) -> bool:
    """Return whether `run` starts from 0 because its typed loss has no minimum."""
    starts_at_zero = run.params.base_score is None and run.base_score[0] == 0
    return (
        starts_at_zero
        and isinstance(run.loss, TypedLoss)
        and run.loss.find_best_constant(run.train.y) is None
    )


def uses_newton_base_score(run: TrainingRecord) -> bool:
    """Return whether the estimated base score is one Newton step from 0 instead of the optimal constant."""
    is_scaled = run.weights.scaled is not run.weights.train
    return run.loss.has_newton_base_score or (is_scaled and run.params.release_rules.newton_base_score)


def build_base_formulas(run: TrainingRecord) -> list[Formula]:
    y, task = run.train.y, run.loss.task
    start_symbol, base = r"\hat{y}^{(0)}", float(run.base_score[0])
    has_link, weights = task == "binary" or bool(run.loss.link_latex), run.weights.scaled
    mean_name, weight_symbol = "b" if has_link else start_symbol, latex_symbols.sample_weight
    class_margins = _format_list([to_latex(margin) for margin in run.base_margin.round(5).tolist()])
    if task == "multiclass" and (run.origin or isinstance(run.params.base_score, tuple)):
        return [Formula(start_symbol + "_c", r"\text{base score}", class_margins)]
    if run.origin:
        base_formula = Formula(mean_name, r"\text{base score}", to_latex(base))
    elif run.params.base_score is not None:
        base_formula = Formula(mean_name, r"\text{base score}", to_latex(format_exact(base)))
    elif uses_newton_base_score(run):
        gradients_at_zero = run.weights.scale_gradients(
            *run.loss.gradients(y, np.zeros((len(y), 1), np.float32))
        )
        G, H = (to_latex(values.sum(dtype=float), 7) for values in gradients_at_zero)
        step = rf"-\frac{{{G}}}{{{H}}} = {to_latex(float(run.base_margin[0]))}"
        base_formula = Formula(start_symbol, r"-\frac{\sum g}{\sum h}", step)
        return [base_formula, build_link_formula(run, run.base_margin)] if has_link else [base_formula]
    elif lacks_best_constant(run):
        base_formula = Formula(start_symbol, r"0 \quad \text{since no constant minimizes the loss}")
    elif isinstance(run.loss, TypedLoss):
        base_formula = Formula(
            start_symbol,
            rf"\underset{{c}}{{\text{{argmin}}}} \sum_i {latex_symbols.loss}(y_i, c)",
            to_latex(base),
        )
    elif task == "multiclass":
        sizes = np.bincount(y.astype(int), weights).astype(float)
        class_fractions = _format_list(
            [rf"\frac{{{to_latex(size, 7)}}}{{{to_latex(sizes.sum(), 7)}}}" for size in sizes]
        )
        return [
            Formula(
                "s_c",
                r"\frac{n_c}{n}"
                if weights is None
                else rf"\frac{{{weight_symbol}_c}}{{\sum {weight_symbol}}}",
                class_fractions,
            ),
            Formula(start_symbol + "_c", r"\ln s_c - \text{mean}(\ln s)", class_margins),
        ]
    elif weights is not None:
        target_sum, weight_sum = (
            to_latex((weights * y).sum(dtype=float), 7),
            to_latex(weights.sum(dtype=float), 7),
        )
        base_formula = Formula(
            mean_name,
            rf"\frac{{\sum {weight_symbol} y}}{{\sum {weight_symbol}}}",
            rf"\frac{{{target_sum}}}{{{weight_sum}}} = {to_latex(base)}",
        )
    else:
        target_sum = to_latex(y.sum(dtype=float), 7)
        base_formula = Formula(
            mean_name, r"\frac{\sum y}{n}", rf"\frac{{{target_sum}}}{{{to_latex(len(y))}}} = {to_latex(base)}"
        )
    if not has_link:
        return [base_formula]
    margin = float(run.base_margin[0])
    b = to_latex(base, int(find_required_digits(lambda p: _to_margin(run.loss, p), [base], margin)))
    if not run.loss.is_logistic:
        return [base_formula, Formula(start_symbol, r"\ln b", rf"\ln {b} = {to_latex(margin)}")]
    return [
        base_formula,
        Formula(start_symbol, r"\ln\frac{b}{1 - b}", rf"\ln\frac{{{b}}}{{1 - {b}}} = {to_latex(margin)}"),
    ]


def build_update_formulas(run: TrainingRecord, round_index: int, row: int) -> list[Formula]:
    """Return the formulas of the row's new margin (under softmax, for its true class) and its prediction."""
    task = run.loss.task
    output = int(run.train.y[row]) if task == "multiclass" else 0
    old_margin, new_margin = run.margins[round_index : round_index + 2, row, output].tolist()
    leaf_value = float(run.trees[round_index * run.n_outputs + output].predict(run.train.X[[row]])[0])
    tree_symbol = latex_symbols.tree.replace(
        "_t", f"_{{{round_index + 1}}}"
    )  # The round's number replaces t.
    margin = Formula(
        rf"\hat{{y}}^{{({round_index + 1})}}",
        rf"\hat{{y}}^{{({round_index})}} + \eta \cdot {tree_symbol}(x)",
        format_arithmetic(old_margin, "+", leaf_value, new_margin),
    )
    if task == "regression" and not run.loss.link_latex:
        return [margin]
    return [margin, build_link_formula(run, run.margins[round_index + 1, row], output)]


def build_link_formula(run: TrainingRecord, margins: NDArray, output: int = 0) -> Formula:
    """Return the formula from one row's `margins`, shape (n_outputs,), to a probability or a mean."""
    p = float(run.loss.link(margins[None])[0, output])
    digits = int(find_required_digits(lambda m: run.loss.link(m[None])[0, output], [margins], p))
    if run.loss.is_logistic:
        fraction = rf"\frac{{1}}{{1 + e^{{{to_latex(-margins[0], digits)}}}}}"
    elif run.loss.link_latex:
        fraction = f"e^{{{to_latex(margins[0], digits)}}}"
    else:
        powers = [f"e^{{{to_latex(margin, digits)}}}" for margin in margins.tolist()]
        total = " + ".join(powers) if len(powers) <= 4 else to_latex(np.exp(margins.astype(float)).sum(), 6)
        fraction = rf"\frac{{{powers[output]}}}{{{total}}}"
    return build_symbolic_link_formula(run.loss)._replace(numbers=f"{fraction} = {to_latex(p)}")
