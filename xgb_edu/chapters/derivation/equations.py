"""The result of each step as LaTeX. A step displays its own result below that of the step it builds on."""

from ...engine.params import Params
from ...formatting.latex import color_latex, highlight_latex
from ...formatting.notation import is_paper_notation, latex_symbols, symbols
from ...rendering import palette
from ...rendering.formulas import format_symbolic_score
from .common import GAMMA_COLOR, HALF, format_l1_term
from .typesetting import PENALTY_COLOR


def format_additive_model() -> str:
    round_symbol = latex_symbols.round
    return (
        color_latex(rf"\hat{{y}}^{{({round_symbol})}}", palette.ACCENT)
        + rf" = \hat{{y}}^{{({round_symbol} - 1)}} + "
        + highlight_latex(rf"\eta \cdot {latex_symbols.tree}(x)")
    )


def format_taylor_terms() -> tuple[str, str, str, str]:
    """Return LaTeX for the updated loss, the current loss, the tree's output, and the square of that output."""
    tree = latex_symbols.tree
    if is_paper_notation():
        margin = rf"\hat{{y}}^{{({latex_symbols.round} - 1)}}"
        output, squared_output = f"{tree}(x)", f"{tree}^2(x)"
    else:
        margin, output, squared_output = r"\hat{y}", tree, f"{tree}^2"
    loss_symbol = symbols.loss
    return f"{loss_symbol}(y, {margin} + {output})", f"{loss_symbol}(y, {margin})", output, squared_output


def format_taylor_expansion() -> str:
    updated_loss, current_loss, output, squared_output = format_taylor_terms()
    linear_term = color_latex(rf"g \cdot {output}", palette.G)
    quadratic_term = color_latex(rf"{HALF} h \cdot {squared_output}", palette.H)
    return rf"{updated_loss} \approx {current_loss} + " + highlight_latex(f"{linear_term} + {quadratic_term}")


def format_penalty_name() -> str:
    """Return LaTeX for the regularization term, which the paper writes as a function of the tree."""
    return latex_symbols.penalty + (f"({latex_symbols.tree})" if is_paper_notation() else "")


def format_row_term() -> str:
    """Return LaTeX for the change in row i's loss under the second-order Taylor expansion."""
    tree = latex_symbols.tree
    squared_output = f"{tree}^2(x_i)" if is_paper_notation() else f"{tree}(x_i)^2"
    return f"g_i {tree}(x_i) + {HALF} h_i {squared_output}"


def format_row_objective(penalty: str) -> str:
    return rf"\text{{Obj}} \approx \sum_i [{symbols.loss}_i + {format_row_term()}] + {penalty}"


def format_penalty(params: Params) -> str:
    weight = latex_symbols.weight_j
    l1_term = format_l1_term(params, rf" + \alpha \sum_j |{weight}|")
    leaf_penalty = color_latex(rf"\gamma {latex_symbols.leaf_count}", GAMMA_COLOR)
    weight_penalty = color_latex(rf"{HALF} \lambda \sum_j {weight}^2{l1_term}", PENALTY_COLOR)
    return f"{leaf_penalty} + {weight_penalty}"


def format_leaf_objective(params: Params) -> str:
    """Return the objective as a sum over leaves."""
    weight = latex_symbols.weight_j
    l1_term = format_l1_term(params, rf" + \alpha |{weight}|")
    leaf_sum = highlight_latex(rf"\sum_j [G_j {weight} + {HALF} (H_j + \lambda) {weight}^2{l1_term}]")
    return rf"\text{{Obj}} = {leaf_sum} + \gamma {latex_symbols.leaf_count}"


def format_structure_score(params: Params) -> str:
    name = color_latex(r"\text{Obj}_\text{min}", palette.ACCENT)
    leaf_sum = highlight_latex(rf"-{HALF} \sum_j {format_symbolic_score(params, '_j')}")
    return rf"{name} = {leaf_sum} + \gamma {latex_symbols.leaf_count}"


def format_score_difference(params: Params) -> str:
    """Return the children's similarity scores minus their parent's, in the colors of their bars."""
    left, right, parent = (
        color_latex(format_symbolic_score(params, suffix), color)
        for suffix, color in (("_L", palette.LEFT), ("_R", palette.RIGHT), ("", palette.MUTED))
    )
    return f"{left} + {right} - {parent}"


def format_split_gain(params: Params) -> str:
    """Return equation 7 in the paper's notation, and otherwise XGBoost's gain."""
    scores = highlight_latex(format_score_difference(params))
    if is_paper_notation():
        return rf"{latex_symbols.net_gain} = {HALF} \left[{scores}\right] - \gamma"
    return f"{latex_symbols.gain} = {scores}"
