"""Step 8: the gain of a split, and the selection of the best split."""

from dataclasses import replace

import numpy as np
from markupsafe import Markup

from ...analysis.timeline import Step, StepKind
from ...engine import formulas as engine
from ...engine.params import Params
from ...engine.record import TrainingRecord
from ...formatting.latex import color_latex, highlight_latex
from ...formatting.notation import compute_net_gain, format_gain, is_paper_notation, latex_symbols, symbols
from ...formatting.numbers import find_required_digits, format_exact, format_number
from ...rendering import canvas, formulas, marks, palette
from ...rendering.names import format_condition, format_feature_name, format_feature_thresholds
from ...rendering.selection import list_searched_features
from ...scenes import SceneContext, UnsupportedDataError
from . import equations
from .common import (
    GAMMA_COLOR,
    MISTAKE_COLOR,
    PLOT_WIDTH_FRACTION,
    apply_mistake,
    compute_slider_values,
    create_axes,
    create_player_link,
    render_labeled_tree,
    select_mistake,
    select_node,
    snap_to_zero,
)
from .layout import Line, StepContent

MAX_CANDIDATE_COUNT = 60
PARENT_OBJECTIVE, LEFT_OBJECTIVE, RIGHT_OBJECTIVE = (
    r"\text{Obj}",
    r"\text{Obj}_\text{left}",
    r"\text{Obj}_\text{right}",
)
CHILD_OBJECTIVES = f"{LEFT_OBJECTIVE} + {RIGHT_OBJECTIVE}"


class SplitSelection:
    """The split candidates of one feature at the selected node, and the slider that selects one."""

    def __init__(self, context: SceneContext) -> None:
        lesson = context.lesson
        self.context, self.run, self.tree = context, lesson.run, context.select_tree(lesson)
        nodes, step = self.run.trees[self.tree].nodes, context.read_step(lesson)
        # A leaf has no split, so its parent is the default.
        default_node = nodes[step.path[:-1] if step and not nodes[step.path].best else ""]
        self.node = node = select_node(
            context,
            lesson,
            self.tree,
            [searched_node for searched_node in nodes.values() if searched_node.best] or [default_node],
            default_node,
        )
        applied_split = node.forced_split or node.best
        searched_features = list_searched_features(lesson, Step(StepKind.SPLIT, self.tree, node.path))
        feature = applied_split.feature if applied_split else next(iter(searched_features), 0)
        self.sweep = sweep = context.get_cached(TrainingRecord.sweep, self.run, self.tree, node.path, feature)
        if not len(sweep):
            raise UnsupportedDataError(
                "No threshold separates the rows of this tree, so there is no split to evaluate."
            )
        eligible_indices = np.flatnonzero(sweep.allowed) if sweep.allowed.any() else np.arange(len(sweep))
        self.best_index = int(sweep.gain.argmax()) if sweep.best is None else sweep.best
        self.worst_index = int(eligible_indices[sweep.gain[eligible_indices].argmin()])
        self.applied_index = (
            int(sweep.match_split(node.candidate).argmax()) if node.forced else self.best_index
        )
        self.visible_indices = np.union1d(
            canvas.downsample_indices(len(sweep), MAX_CANDIDATE_COUNT),
            [self.best_index, self.worst_index, self.applied_index],
        )
        self.feature_name, self.link = (
            format_feature_name(lesson, feature, 22),
            create_player_link(context, lesson, self.tree, node.path),
        )
        self.threshold_labels = dict(
            zip(
                self.visible_indices.tolist(),
                format_feature_thresholds(lesson, feature, sweep.threshold[self.visible_indices]),
                strict=True,
            )
        )
        label = f"{format_feature_name(lesson, feature, 16)} <"
        self.selected_index: int = context.add_slider(
            "threshold", label, self.visible_indices, self.applied_index, self.format_threshold
        )
        self.condition = format_condition(
            lesson, self.tree, node.path, sweep.get_split(feature, self.selected_index)
        )
        self.gain, self.candidate = (
            float(sweep.gain[self.selected_index]),
            sweep.select_candidates(np.array([self.selected_index])),
        )
        context.reset_on_change("step", "threshold", "gamma")

    def format_threshold(self, index: int) -> str:
        missing_left = self.sweep.missing_left
        if missing_left.any() == missing_left.all():
            return self.threshold_labels[index]
        return f"{self.threshold_labels[index]}, missing {'left' if missing_left[index] else 'right'}"

    def select_gamma(self, default: float) -> Params:
        """Add a slider for the paper's γ, and return the run's parameters with `gamma` set to 2γ."""
        gamma_values = compute_slider_values(
            0, float(np.clip(self.sweep.gain[self.best_index], 1e-6, 1e11)), 20
        )
        return replace(
            self.run.params, gamma=2 * self.context.add_slider("gamma", "γ (per leaf)", gamma_values, default)
        )

    def describe_outcome(self, params: Params) -> str:
        is_applied = self.selected_index == self.applied_index and self.node.stop is None
        if is_applied and self.node.forced:
            return "You forced this split, so the tree keeps it regardless of its gain."
        if not self.sweep.allowed[self.selected_index]:
            return "One child's H is below min_child_weight, so the split is not allowed."
        if self.gain <= 0:
            return f"The {symbols.gain} is not positive, so the split is rejected."
        if self.gain <= (min_gain := params.compute_min_gain(self.node.score)):
            return (
                f"XGBoost treats a {symbols.gain} of up to {format_number(min_gain)} as zero here, "
                "so the split is rejected."
            )
        if engine.meets_gamma(self.gain, params.root_params):
            return "The loss reduction justifies the extra leaf."
        # `hist` never applies a split below gamma. `exact` prunes bottom-up, and stops at a retained split.
        if is_applied and params.tree_method == "exact":
            for path, node in self.run.trees[self.tree].nodes.items():
                is_descendant = path.startswith(self.node.path) and node.stop is None
                if is_descendant and (node.forced or engine.meets_gamma(node.split.gain, params.root_params)):
                    kind = "forced" if node.forced else "stronger"
                    return f"The tree keeps this split only because of the {kind} split below it, at node {path}."
        return "The loss reduction is too small to justify the extra leaf."


def draw_split_gain(context: SceneContext) -> StepContent:
    selection = SplitSelection(context)
    params, candidate = selection.select_gamma(selection.run.params.gamma / 2), selection.candidate
    numbers = formulas.format_split_numbers(candidate, params)[0]
    G, H = np.array(
        [
            [selection.node.G, *candidate.G_left, *candidate.G_right],
            [selection.node.H, *candidate.H_left, *candidate.H_right],
        ]
    )
    objectives = np.asarray(
        engine.compute_objective(engine.compute_score(G, H, params.root_params), params.root_params), float
    )
    # Summing the two children instead would round differently from the gain in the text.
    split_objective = objectives[0] - compute_net_gain(float(selection.gain), params.gamma)
    bar_heights = [snap_to_zero(height, objectives) for height in (*objectives, split_objective)]

    axes, colors = (
        create_axes(context, PLOT_WIDTH_FRACTION),
        (palette.MUTED, palette.LEFT, palette.RIGHT, palette.ACCENT),
    )
    # Include the best split's bar in the limits, so that a worse split's bar looks shorter.
    marks.set_limits_with_zero(
        axes, [*bar_heights, bar_heights[0] - selection.sweep.gain[selection.best_index] / 2], 0.22
    )
    marks.draw_bars(axes, ["one leaf", "left", "right", "left + right"], np.array(bar_heights), colors, "bar")
    canvas.draw_line(
        axes, axes.get_xlim(), [bar_heights[0]] * 2, palette.FOREGROUND, 1, ls="--", gid="move-before"
    )
    canvas.set_labels(axes, "Objective (lower is better)", x=f"split: {selection.condition}")

    digits = int(
        find_required_digits(
            lambda gain: compute_net_gain(gain, params.gamma),
            [selection.gain],
            compute_net_gain(selection.gain, params.gamma),
        )
    )
    effect = (
        "lowers"
        if selection.gain > params.gamma
        else "would raise"
        if selection.gain < params.gamma
        else "does not change"
    )
    reduction_latex = (
        f"{color_latex(PARENT_OBJECTIVE, palette.MUTED)} - ({color_latex(LEFT_OBJECTIVE, palette.LEFT)} + "
        f"{color_latex(RIGHT_OBJECTIVE, palette.RIGHT)})"
    )
    gain_text, gamma_text = format_number(selection.gain, digits), format_exact(params.gamma / 2)
    if is_paper_notation():
        numeric_formula = formulas.build_net_gain_formula(numbers, params)
        working_formula = f"{latex_symbols.net_gain} = {reduction_latex}"
        result_text = (
            f"With γ = {gamma_text}, the {symbols.net_gain} is {numbers.objective_reduction} "
            f"(XGBoost reports {gain_text})"
        )
        note = (
            f"The {symbols.net_gain} is the paper's equation 7. "
            f"XGBoost's {symbols.gain} is the expression in square brackets."
        )
    else:
        working_formula = f"{reduction_latex} = {latex_symbols.net_gain}"
        result_text = (
            f"The gain is {gain_text} and γ is {gamma_text}, "
            f"which gives {symbols.net_gain} = {numbers.objective_reduction}"
        )
        numeric_formula = formulas.build_gain_formula(numbers, params)
        note = f"The paper's equation 7 is {symbols.net_gain}. XGBoost reports only the gain."
    return StepContent(
        [
            context.render_figure(
                axes, "The objective of a node as one leaf, and after a split into two leaves"
            ),
            render_labeled_tree(context, context.lesson, selection.tree, selection.node.path),
        ],
        f"{result_text}, so the split {effect} the objective. {selection.describe_outcome(params)}",
        "A split replaces one leaf with two, which adds one γ. Subtract the new structure score from the old one. "
        "Each G²/(H + λ) is a similarity score.",
        [
            Line("previous", "From step 7", equations.format_structure_score(params)),
            Line("working", "Subtract", working_formula),
            Line("result", "Expand", equations.format_split_gain(params)),
            Line("example", "This split", numeric_formula._replace(symbols="").latex),
        ],
        note,
        [selection.link],
    )


def draw_best_split(context: SceneContext) -> StepContent:
    selection = SplitSelection(context)
    sweep, visible_indices, gain = selection.sweep, selection.visible_indices, selection.gain
    mistake = select_mistake(context, backwards="Reversing the subtraction", half="Passing γ as gamma")
    # The two interpretations of γ give different outcomes only for γ between gain / 2 and gain.
    example_gamma = float(f"{0.75 * np.clip(sweep.gain[selection.applied_index], 0, 1e11):.2g}")
    params = selection.select_gamma(example_gamma if mistake == "half" else selection.run.params.gamma / 2)
    context.reset_on_change("slip", "gamma")
    gamma, gains = params.gamma / 2, sweep.gain

    axes, x_limits = create_axes(context), canvas.compute_limits(visible_indices)
    axes.set(xlim=x_limits, ylim=canvas.compute_limits([0, *gains[visible_indices], params.gamma], 0.2))
    marks.draw_rows(
        axes,
        visible_indices,
        gains[visible_indices],
        np.where(sweep.allowed[visible_indices], palette.FOREGROUND, palette.MUTED),
    )
    canvas.draw_line(axes, x_limits, [params.gamma] * 2, GAMMA_COLOR, ls="--", gid="move-gamma")
    canvas.draw_annotation(
        axes, x_limits[0], params.gamma, f" gamma = 2γ = {format_number(params.gamma)}", GAMMA_COLOR, -17
    )
    marks.draw_cursor(axes, selection.selected_index, gain, format_number(gain), palette.ACCENT, "chosen")
    if mistake == "backwards":
        canvas.draw_labeled_point(
            axes,
            selection.worst_index,
            gains[selection.worst_index],
            "✗ wrong choice",
            MISTAKE_COLOR,
            30 if selection.worst_index == selection.selected_index else 13,
        )
    elif mistake == "half":
        canvas.draw_line(axes, x_limits, [gamma] * 2, MISTAKE_COLOR, 3, ls="-.", gid="move-slip")
        canvas.draw_annotation(axes, x_limits[1], gamma, "✗ gamma = γ", MISTAKE_COLOR, 7)
    tick_targets = np.linspace(visible_indices[0], visible_indices[-1], 4 if context.is_narrow else 9)
    ticks = np.unique(
        visible_indices[np.abs(visible_indices - tick_targets[:, None]).argmin(axis=1)]
    ).tolist()
    axes.set_xticks(ticks, [selection.threshold_labels[tick] for tick in ticks])
    canvas.set_labels(axes, symbols.gain.capitalize(), x=f"thresholds on {selection.feature_name}, in order")
    canvas.draw_legend(
        axes, [] if sweep.allowed[visible_indices].all() else [("● below min_child_weight", palette.MUTED)]
    )

    reduction_formula = formulas.build_reduction_formula(
        formulas.format_split_numbers(selection.candidate, params)[0]
    )
    gain_latex, min_gain_latex = (
        color_latex(latex_symbols.gain, palette.ACCENT),
        color_latex(r"2 \gamma", GAMMA_COLOR),
    )
    gain_name = symbols.net_gain if is_paper_notation() else symbols.gain
    worst_text, best_text = (
        f"{selection.format_threshold(index)}, with a {gain_name} of {format_gain(gains[index], params.gamma)}"
        for index in (selection.worst_index, selection.best_index)
    )
    content = StepContent(
        [
            context.render_figure(
                axes, f"The {symbols.gain} of each threshold, with gamma as a dashed line", x="threshold"
            )
        ],
        f"This feature's best threshold is {best_text}. "
        + (
            ""
            if selection.selected_index == selection.best_index
            else f"Your threshold has a {symbols.gain} of {format_number(gain)}. "
        )
        + selection.describe_outcome(params),
        Markup(
            "The <b>exact greedy algorithm</b> evaluates every threshold of every feature and chooses the highest gain. "
            "A split needs a {} of at least 2γ. XGBoost's hyperparameter gamma is this minimum, so it is twice the paper's γ."
        ).format(symbols.gain),
        [
            Line("previous", "From step 8", equations.format_split_gain(params)),
            Line("working", "Require", rf"{latex_symbols.net_gain} \geq 0"),
            Line("result", "Split only if", highlight_latex(rf"{gain_latex} \geq {min_gain_latex}")),
            Line("example", "This split", reduction_formula.latex),
        ],
        "See the paper's equation 7 and Algorithm 1."
        + (
            f" The plot shows {len(visible_indices)} of {len(sweep):,} thresholds."
            if len(visible_indices) < len(sweep)
            else ""
        ),
        [selection.link],
        {
            "The tree": lambda: render_labeled_tree(
                context, context.lesson, selection.tree, selection.node.path
            )
        },
    )
    if mistake == "backwards":
        explanation = "Reversing the subtraction selects the worst split. " + (
            f"The selected threshold would be {worst_text}, whereas the best is {best_text}."
            if gains[selection.worst_index] < gains[selection.best_index]
            else "Here all allowed thresholds have the same gain, which hides the mistake."
        )
        incorrect_formula = highlight_latex(f"{CHILD_OBJECTIVES} - {PARENT_OBJECTIVE}")
        return apply_mistake(
            content,
            rf"\max \; [{incorrect_formula}]",
            rf"\max \; [{PARENT_OBJECTIVE} - ({CHILD_OBJECTIVES})]",
            explanation,
        )
    if mistake == "half":
        explanation = (
            f"With γ = {format_number(gamma)}, a {symbols.gain} of {format_number(gain)} is below "
            f"2γ = {format_number(params.gamma)}, so the split should be rejected. "
            f"With gamma = {format_number(gamma)}, XGBoost keeps the split."
            if 0 < gamma <= gain < params.gamma and sweep.allowed[selection.selected_index]
            else f"Passing γ as gamma halves the required {symbols.gain}. "
            "The outcome changes only for an allowed split that lies between the two lines."
        )
        return apply_mistake(
            content, r"\text{gamma} = " + highlight_latex(r"\gamma"), r"\text{gamma} = 2 \gamma", explanation
        )
    return content
