"""Each part's formula, with its terms in the colors of their marks."""

import re

from markupsafe import Markup

from ...formatting.latex import Formula, render_equations, to_latex
from ...formatting.notation import latex_symbols, symbols
from ...rendering import formulas, row_formulas
from .search_layout import SearchLayout
from .snapshot import RowTrace, Snapshot

ROW_FORMULA_PARTS = ("gradients", "weights", "shrinkage", "update")  # Their formulas have one row's numbers.


def render_formulas(part_name: str, snapshot: Snapshot, search: SearchLayout, trace: RowTrace) -> Markup:
    latex = r" \qquad ".join(formula.latex for formula in _build_formulas(part_name, snapshot, search, trace))
    return Markup(_color_terms(render_equations(latex)))


def _build_formulas(
    part_name: str, snapshot: Snapshot, search: SearchLayout, trace: RowTrace
) -> list[Formula]:
    run, round_index = snapshot.lesson.run, snapshot.round_index
    params, margin_symbol = run.params, rf"\hat{{y}}^{{({round_index})}}"
    link = [row_formulas.build_symbolic_link_formula(run.loss)] if snapshot.prediction_symbol else []
    match part_name:
        case "rows":
            return [row_formulas.build_loss_formulas(run.loss)[0]]
        case "predictions" if round_index == 0:
            return [*row_formulas.build_base_formulas(run), *link]
        case "predictions":
            tree_sum = (
                rf"\sum_{{{latex_symbols.round}=1}}^{{{round_index}}} {_format_tree(latex_symbols.round)}"
            )
            return [Formula(margin_symbol, rf"\hat{{y}}^{{(0)}} + \eta {tree_sum}"), *link]
        case "gradients":
            return list(row_formulas.build_gradient_formulas(run, snapshot.tree, trace.row_index))
        case "search" if search.candidate:
            numbers = formulas.format_split_numbers(search.candidate, params)[0]
            formula = formulas.build_split_formulas(numbers, params)[0]
            # The conclusion already states XGBoost's reported gain.
            return [formula._replace(numbers=formula.numbers.partition(rf" \qquad {latex_symbols.gain}")[0])]
        case "search" | "tree":
            score = "S_j" if params.root_params.bounded else formulas.format_symbolic_score(params, "_j")
            objective = sum(leaf.objective for leaf in run.trees[snapshot.tree].leaves)
            symbolic_form = rf"-\frac{{1}}{{2}} \sum_j {score} + \gamma {latex_symbols.leaf_count}"
            return [Formula(r"\text{Obj}", symbolic_form, to_latex(objective))]
        case "weights":
            return [formulas.build_weight_formula(trace.leaf, params)]
        case "shrinkage":
            return [formulas.build_value_formula(trace.leaf, params)]
    update = Formula(
        rf"\hat{{y}}^{{({round_index + 1})}}",
        rf"{margin_symbol} + \eta \cdot {latex_symbols.optimal_weight}",
        formulas.format_arithmetic(trace.margin, "+", trace.leaf.value, trace.new_margin),
    )
    new_margins = run.margins[round_index + 1, trace.row_index]
    return [update, *(row_formulas.build_link_formula(run, new_margins, snapshot.output) for _ in link)]


def _format_tree(round_symbol: str) -> str:
    return f"{latex_symbols.tree.partition('_')[0]}_{round_symbol}(x)"


def _color_terms(mathml: str) -> str:
    patterns = {
        "gradient": "<mi>[gG]</mi>",
        "hessian": "<mi>[hH]</mi>",
        "model": f"<mi>[p{symbols.weight}]</mi>|<mover[^>]*><mrow><mi>y</mi>.*?</mover>",
    }
    for class_name, pattern in patterns.items():
        mathml = re.sub(pattern, rf'<mrow class="{class_name}">\g<0></mrow>', mathml)
    return mathml
