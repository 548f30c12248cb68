"""Steps 4 and 5: the regularization penalty, and the objective regrouped by leaf."""

from dataclasses import replace

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from ...engine.node import Node
from ...formatting.latex import color_latex, highlight_latex, to_latex
from ...formatting.names import shorten_text
from ...formatting.notation import is_paper_notation, latex_symbols, symbols
from ...formatting.numbers import format_count, format_exact, format_number
from ...rendering import canvas, palette
from ...rendering.html import render_html_table
from ...scenes import SceneContext
from . import equations
from .common import (
    GAMMA_COLOR,
    HALF,
    LAMBDA_VALUES,
    LEAF_NAMING_NOTE,
    PLOT_WIDTH_FRACTION,
    apply_mistake,
    compute_log_steps,
    create_axes,
    create_player_link,
    format_l1_term,
    format_operands,
    format_sum,
    render_labeled_tree,
    select_mistake,
    snap_to_zero,
)
from .layout import Line, StepContent
from .quantities import (
    assign_rows_to_leaves,
    collect_leaf_stats,
    compute_leaf_penalty,
    evaluate_parabola,
    list_leaves,
)
from .typesetting import PENALTY_COLOR, SYMBOL_COLORS

MAX_TABLE_ROWS = 8  # One additional table row sums the remaining terms.
MAX_PLOTTED_LEAVES, MAX_LABELED_LEAVES = 64, 4


def draw_penalty(context: SceneContext) -> StepContent:
    lesson = context.lesson
    tree, trained_params = context.select_tree(lesson), lesson.run.params
    leaves = list_leaves(lesson.run, tree)
    weights = collect_leaf_stats(leaves).weights
    half_width = 1.15 * np.abs(weights).max() or 1.0
    gamma = context.add_slider(
        "gamma",
        "γ (per leaf)",
        [0, 1, *compute_log_steps(min(half_width**2, 1e10))],
        trained_params.gamma / 2,
    )
    reg_lambda = context.add_slider("lambda", "λ (L2)", LAMBDA_VALUES, trained_params.reg_lambda)
    params = replace(trained_params, reg_lambda=reg_lambda, gamma=2 * gamma)
    penalties, grid = compute_leaf_penalty(weights, params), np.linspace(-half_width, half_width, 61)

    axes, visible_indices = (
        create_axes(context, PLOT_WIDTH_FRACTION),
        canvas.downsample_indices(len(weights), MAX_PLOTTED_LEAVES),
    )
    x, curve = weights[visible_indices], compute_leaf_penalty(grid, params)
    canvas.draw_line(axes, grid, curve, palette.FOREGROUND, 2, gid="move-price")
    canvas.draw_segments(axes, (x, 0), (x, gamma), GAMMA_COLOR, 9, gid="move-number")
    canvas.draw_segments(axes, (x, gamma), (x, penalties[visible_indices]), PENALTY_COLOR, 9, gid="move-size")
    canvas.draw_points(axes, x, penalties[visible_indices], palette.FOREGROUND, 11, gid="move-leaves")
    # Include the trained parameters' penalty in the limits, so that a smaller penalty looks smaller.
    axes.set(
        xlim=(-half_width, half_width),
        ylim=(
            0,
            canvas.compute_limits([0, *curve, float(compute_leaf_penalty(half_width, trained_params))])[1],
        ),
    )
    if len(leaves) <= MAX_LABELED_LEAVES:
        for leaf, weight, penalty in zip(leaves, weights, penalties, strict=True):
            canvas.draw_annotation(axes, weight, penalty, leaf.path)
    canvas.set_labels(axes, "Penalty of a leaf", x=f"{symbols.weight_j}, the weight of leaf j")
    canvas.draw_legend(axes, [("■ γ", GAMMA_COLOR), ("■ weight penalty", PENALTY_COLOR)])

    l1_term = format_l1_term(
        trained_params,
        rf" + {to_latex(format_exact(trained_params.reg_alpha))} \times {to_latex(np.abs(weights).sum(), 5)}",
    )
    penalty_name = equations.format_penalty_name()
    leaf_penalty = color_latex(rf"{to_latex(format_exact(gamma))} \times {len(weights)}", GAMMA_COLOR)
    weight_penalty = color_latex(
        rf"{HALF} \times {to_latex(format_exact(reg_lambda))} \times ({format_sum(weights, '^2')}){l1_term}",
        PENALTY_COLOR,
    )
    gamma_total = gamma * len(weights)
    return StepContent(
        [
            context.render_figure(axes, "The penalty of each leaf against its weight"),
            render_labeled_tree(context, lesson, tree),
        ],
        f"With {symbols.leaf_count} = {format_count(len(weights), 'leaf', 'leaves')}, "
        f"γ adds {format_number(gamma_total)} to the penalty, and the leaf weights add "
        f"{format_number(snap_to_zero(penalties.sum() - gamma_total, penalties))}. "
        + (
            "Small weights limit the influence of any one tree."
            if params.reg_lambda or params.reg_alpha
            else "With λ = 0, large weights are not penalized."
        ),
        Markup(
            "A new tree minimizes the <b>objective</b>: the approximate loss plus a regularization term, or penalty{}. "
            "Each leaf's penalty is a constant γ, plus ½λ times its squared leaf weight (L2 regularization)."
        ).format(" Ω" if is_paper_notation() else ""),
        [
            Line("previous", "From step 2", equations.format_taylor_expansion()),
            Line("working", "Sum the rows", equations.format_row_objective(penalty_name)),
            Line(
                "result",
                "Penalize the tree",
                f"{penalty_name} = {highlight_latex(equations.format_penalty(params))}",
            ),
            Line(
                "example",
                "This tree",
                f"{penalty_name} = {leaf_penalty} + {weight_penalty} = {to_latex(penalties.sum())}",
            ),
        ],
        "See the paper's equation 2, where Obj is ℒ. "
        + ("L1 regularization (α) penalizes absolute weights. " if trained_params.reg_alpha else "")
        + f"The sliders do not retrain the tree. {LEAF_NAMING_NOTE}"
        + (f" The plot shows {len(visible_indices)} leaves." if len(visible_indices) < len(weights) else ""),
        [create_player_link(context, lesson, tree)],
    )


def _color_header(header: str) -> str:
    """Give a column that is named by a symbol the color of that symbol in the formulas."""
    if header not in SYMBOL_COLORS:
        return header
    return Markup('<span class="colored-term" style="--term-color: {}">{}</span>').format(
        SYMBOL_COLORS[header], header
    )


def _render_term_table(
    leaves: list[Node], leaf_indices: NDArray, labels: NDArray, columns: dict[str, NDArray], unit: str
) -> str:
    """Render one table row per term, marked with its leaf, and the total of the last column.

    `labels` holds row numbers if `unit` is "row", and row counts if it is "leaf".
    """
    *_, terms = columns.values()
    table_rows: list[list[object]] = [
        [
            Markup('<b style="color: {}">●</b> {}').format(
                palette.get_class_color(index), shorten_text(leaves[index].path or "root", 8)
            ),
            f"{labels[row]:,}",
            *(
                format_number(snap_to_zero(column[row], 1e-3 * np.abs(column).max()))
                for column in columns.values()
            ),
        ]
        for row, index in enumerate(leaf_indices[:MAX_TABLE_ROWS].tolist())
    ]
    empty_cells = [""] * len(columns)
    if len(leaf_indices) > MAX_TABLE_ROWS:
        table_rows.append(
            [
                f"{len(leaf_indices) - MAX_TABLE_ROWS:,} more",
                *empty_cells,
                format_number(terms[MAX_TABLE_ROWS:].sum()),
            ]
        )
    table_rows.append(["total", *empty_cells, format_number(snap_to_zero(terms.sum(), np.append(terms, 0)))])
    header = ("leaf", "row" if unit == "row" else "rows", *map(_color_header, columns))
    return render_html_table(
        header,
        table_rows,
        f"One term for each {unit}",
        text_columns=[0],
        highlighted_rows=[len(table_rows) - 1],
    )


def draw_regrouping(context: SceneContext) -> StepContent:
    lesson = context.lesson
    run, tree = lesson.run, context.select_tree(lesson)
    scale = context.add_slider("scale", "Leaf weight multiplier", np.arange(21) / 10, 1)
    sorts_by_leaf = context.add_toggle("sorted", "Sort the rows by leaf")
    shows_count_mistake = select_mistake(context, count="Multiplying by the row count") == "count"
    leaves, (rows, leaf_indices) = (
        list_leaves(run, tree),
        context.get_cached(assign_rows_to_leaves, run, tree),
    )
    G, H, weights = collect_leaf_stats(leaves)
    T, row_counts = weights * scale, np.array([node.n_rows for node in leaves])

    # The visible rows cover as many leaves as possible. Sorting changes only their order.
    candidates = dict.fromkeys(
        [
            *np.unique(leaf_indices, return_index=True)[1],
            *canvas.downsample_indices(len(rows), MAX_TABLE_ROWS),
        ]
    )
    visible_indices = np.sort(np.array(list(candidates)[:MAX_TABLE_ROWS], int))
    if sorts_by_leaf:
        visible_indices = visible_indices[np.argsort(leaf_indices[visible_indices], kind="stable")]
    order = np.append(visible_indices, np.delete(np.arange(len(rows)), visible_indices))
    rows, leaf_indices = rows[order], leaf_indices[order]
    g, h = (values[rows].astype(float) for values in run.gradients(tree))
    row_terms, leaf_terms = evaluate_parabola(g, h, T[leaf_indices]), evaluate_parabola(G, H, T)
    weight_symbol, weight_latex = symbols.weight, latex_symbols.weight_j
    term_column = (
        {"✗ rows × term": row_counts * leaf_terms}
        if shows_count_mistake
        else {f"G{weight_symbol} + ½H{weight_symbol}²": leaf_terms}
    )
    row_columns = {"g": g, "h": h, f"g{weight_symbol} + ½h{weight_symbol}²": row_terms}
    tables = [
        _render_term_table(leaves, leaf_indices, lesson.dataset.row_numbers[rows], row_columns, "row"),
        _render_term_table(
            leaves, np.arange(len(T)), row_counts, {"G": G, "H": H, weight_symbol: T} | term_column, "leaf"
        ),
    ]

    total, penalty = (
        snap_to_zero(leaf_terms.sum(), leaf_terms),
        float(compute_leaf_penalty(T, run.params).sum()),
    )
    loss_latex, penalty_latex = format_operands(np.add, total, penalty)
    penalty_name = equations.format_penalty_name()
    content = StepContent(
        tables,
        f"The sum over {format_count(len(rows), 'row')} and the sum over {format_count(len(T), 'leaf', 'leaves')} "
        f"both equal {format_number(total)}. The objective depends on a leaf's rows only through G and H.",
        "We drop each row's current loss, which is a constant. All rows in a leaf receive the same leaf weight "
        f"{weight_symbol}, so we can sum their gradients into G and their Hessians into H.",
        [
            Line(
                "previous",
                "From step 4",
                equations.format_row_objective(equations.format_penalty(run.params)),
            ),
            Line(
                "working",
                "Drop the constant",
                rf"\text{{Obj}} = \sum_i [{equations.format_row_term()}] + {penalty_name}",
            ),
            Line("result", "Group by leaf", equations.format_leaf_objective(run.params)),
            Line(
                "example",
                "This tree",
                rf"\text{{Obj}} = {format_sum(leaf_terms)} + {penalty_name} = {loss_latex} + {penalty_latex} = "
                rf"{to_latex(snap_to_zero(total + penalty, total))}",
            ),
        ],
        f"These are the paper's equations 3 and 4, which write G and H as Σgᵢ and Σhᵢ. {LEAF_NAMING_NOTE}",
        [create_player_link(context, lesson, tree)],
        {"The tree": lambda: render_labeled_tree(context, lesson, tree)},
    )
    if not shows_count_mistake:
        return content
    return apply_mistake(
        content,
        rf"{highlight_latex('n_j')} G_j {weight_latex} + {HALF} {highlight_latex('n_j')} H_j {weight_latex}^2",
        rf"G_j {weight_latex} + {HALF} H_j {weight_latex}^2",
        "Multiplied by their row counts, the leaf terms sum to "
        f"{format_number(snap_to_zero(row_counts @ leaf_terms, leaf_terms))}, and the row terms sum "
        f"to {format_number(total)}. G and H are sums, so they already count every row.",
    )
