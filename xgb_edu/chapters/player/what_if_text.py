"""The text of the what-ifs: a node under other penalties, its breakpoints, and a followed row."""

from ...analysis import Lesson
from ...analysis.timeline import Step, StepKind
from ...analysis.what_if import LambdaBreakpoint, SplitBreakpoints
from ...formatting.notation import format_gain, symbols
from ...formatting.numbers import format_exact, format_number
from ...rendering.names import format_class_name, format_condition
from ...rendering.selection import find_leaf_path, list_searched_features


def describe_override(local_lesson: Lesson, original_lesson: Lesson, step: Step) -> str:
    params, node = local_lesson.run.params, local_lesson.run.node(step.tree, step.path)
    prefix = f"With λ = {format_exact(params.reg_lambda)} and gamma = {format_exact(params.gamma)} at this node only, "
    if node.stop is not None:
        best = (
            f"the best gain of {format_gain(node.best.gain, params.gamma)} is too low"
            if node.best
            else "no split is allowed"
        )
        weight = f"{symbols.optimal_weight} = {format_number(node.weight)}"
        return f"{prefix}{best}, so the node stays a leaf with the weight {weight}."
    is_unchanged = node.split.has_same_test(original_lesson.run.node(step.tree, step.path).split)
    left, right = (format_number(local_lesson.run.node(step.tree, step.path + side).weight) for side in "LR")
    verb = (
        "is forced"
        if node.forced
        else "is still the best split"
        if is_unchanged
        else "becomes the best split"
    )
    return (
        f"{prefix}{format_condition(local_lesson, step.tree, step.path, node.split)} {verb}, with a gain of "
        f"{format_gain(node.split.gain, params.gamma)}. "
        f"As leaves, the two children have the weights {symbols.optimal_weight} = {left} and {right}."
    )


def describe_breakpoints(lesson: Lesson, step: Step, breakpoints: SplitBreakpoints) -> str:
    if lesson.run.node(step.tree, step.path).forced:
        return "A forced split is kept for any λ and gamma."
    searched_features = list_searched_features(lesson, step)
    original_split = lesson.run.node(step.tree, step.path).split

    def describe_breakpoint(side: str, point: LambdaBreakpoint) -> str:
        outcome = f"no split has a positive {symbols.gain}"
        split = point.best_split
        if split and (split.feature, split.threshold) == (original_split.feature, original_split.threshold):
            outcome = f"missing values go {'left' if split.missing_left else 'right'} instead"
        elif split:
            outcome = f"{format_condition(lesson, step.tree, step.path, split)} is best"
        return f"{side} λ = {format_number(point.reg_lambda, 3)}, {outcome}."

    parts = [
        describe_breakpoint(side, point)
        for side, point in (("Below", breakpoints.lower), ("Above", breakpoints.higher))
        if point
    ]
    if not any(point and point.best_split for point in (breakpoints.lower, breakpoints.higher)):
        parts.insert(0, "No value of λ would favor a different split.")
    if breakpoints.n_features < len(searched_features):
        parts.append(f"(Only the best {breakpoints.n_features} features were checked.)")
    is_protected = breakpoints.gamma_with_branch > breakpoints.gamma
    protection_note = (
        f" (or {format_number(breakpoints.gamma_with_branch)}, counting a stronger split below it)"
        if is_protected
        else ""
    )
    parts.append(
        f"This split is pruned above gamma = {format_number(breakpoints.gamma)}{protection_note} "
        f"and not allowed above min_child_weight = {format_number(breakpoints.min_child_weight)}."
    )
    return " ".join(parts)


def describe_followed_row(lesson: Lesson, step: Step, hide_leaf: bool) -> str:
    run, row = lesson.run, lesson.followed_row
    if row is None:
        return ""
    y = run.train.y[row]
    round_index, output = lesson.get_round_index(step.tree), lesson.get_output_index(step.tree)
    target = format_class_name(lesson, y) if lesson.dataset.classes else format_exact(y)
    text = f"Row {lesson.dataset.row_numbers[row]}: y = {target}"
    old_prediction, new_prediction = run.loss.link(run.margins[round_index : round_index + 2, row])[:, output]
    name = "μ" if run.loss.link_latex else "ŷ"
    if lesson.dataset.classes:
        name = f"p({format_class_name(lesson, output if run.n_outputs > 1 else 1)})"
    text += f", {name} = {format_number(old_prediction)}"
    if step.kind is StepKind.BASE:
        return text + "."
    g, h = (values[row] for values in run.gradients(step.tree))
    if hide_leaf:
        return f"{text}, g = {format_number(g)}, h = {format_number(h)}."
    leaf = find_leaf_path(lesson, step.tree, row)
    return (
        f"{text}, g = {format_number(g)}, h = {format_number(h)}. The row reaches leaf {leaf or 'root'}, with the value "
        f"{format_number(run.node(step.tree, leaf).value)}, and ends the round at {name} = {format_number(new_prediction)}."
    )
