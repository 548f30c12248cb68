"""The what-ifs: guess a split, follow a row, change λ or gamma at one node, or force a split."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...analysis import Lesson
from ...analysis.timeline import Step, StepKind, format_node_address
from ...analysis.url_settings import serialize_settings
from ...analysis.what_if import SplitBreakpoints, find_breakpoints
from ...engine.params import MAX_VALUE
from ...formatting.names import format_node_name
from ...formatting.numbers import format_exact
from ...rendering import selection
from ...rendering.html import render_template
from ...scenes import SceneContext, build_navigation
from .cursor import CANDIDATE_SLOT, grade_guess
from .panels import Layout, StepContent, render_override_panels, render_question_panels, render_step_panels
from .what_if_text import describe_breakpoints, describe_followed_row

BAR_HEIGHT = 56  # between the toolbar's heights with one line of text and with two


class WhatIfResult(NamedTuple):
    toolbar: str = ""
    content: StepContent | None = None  # replaces the step's default panels
    hides_answer: bool = False
    navigations: Mapping[str, str] = frozendict()


def is_open(context: SceneContext, lesson: Lesson) -> bool:
    is_in_use = lesson.run.forced or lesson.followed_row is not None or context.get_raw_value("ask")
    return (
        not context.is_standalone
        and context.get_raw_value("what_if") != "0"
        and bool(context.get_raw_value("what_if") or is_in_use)
    )


def apply_what_ifs(
    context: SceneContext, lesson: Lesson, step: Step, layout: Layout, feature: int | None
) -> WhatIfResult:
    if not is_open(context, lesson):
        return WhatIfResult()
    context.reset_on_change(
        "ask", "shown", "guess", "feature", "threshold", "missing", "lambda_here", "gamma_here"
    )
    context.reset_on_change("row", "what_if")
    is_split = step.kind is StepKind.SPLIT
    hides_answer = (
        context.add_toggle("ask", "Ask first")
        and step.kind in (StepKind.SPLIT, StepKind.GRADIENTS)
        and not context.get_raw_value("shown")
        and (not is_split or bool(selection.list_splittable_features(lesson, step)))
    )
    followed_row = "" if lesson.followed_row is None else context.get_raw_value("row")
    context.add_control("number", "row", "Follow row", followed_row, attributes={"min": 1})

    breakpoint_text = (
        ""
        if is_split
        else "At a step that splits a node, you can change λ and gamma or force a different split."
    )
    if origin := lesson.run.origin:  # a loaded model's trees cannot be regrown
        breakpoint_text = origin.rivals
    penalties = None
    if is_split and not (hides_answer or origin):
        searched_features = selection.list_searched_features(lesson, step)
        breakpoints = context.get_cached(
            find_breakpoints, lesson.run, step.tree, step.path, searched_features
        )
        breakpoint_text, penalties = (
            describe_breakpoints(lesson, step, breakpoints),
            _add_penalty_sliders(context, lesson, step, breakpoints),
        )
    if penalties:
        content = render_override_panels(lesson, step, layout, feature, *penalties)
    else:
        content = (render_question_panels if hides_answer else render_step_panels)(
            lesson, step, layout, feature
        )
    if is_split and not hides_answer and context.get_raw_value("guess"):
        content.panels["sentence"] = (
            grade_guess(lesson, step, context.get_raw_value("guess")) or content.panels["sentence"]
        )

    def render_toolbar(force_navigation: str) -> str:
        if context.is_static:  # a static site offers only "Ask first", in the tools panel
            return ""
        return render_template(
            "chapters/player/what_if.html",
            controls=context.controls,
            force_navigation=force_navigation,
            chips=_describe_forced_splits(lesson),
            followed_row_text=describe_followed_row(lesson, step, hides_answer),
            breakpoint_text=breakpoint_text,
        )

    if content.cursor and not (hides_answer or origin):
        other_splits = _serialize_other_splits(lesson, (step.tree, step.path))
        request = f"{format_node_address(step.tree, step.path)}_{CANDIDATE_SLOT}"
        if other_splits:
            request = f"{other_splits},{request}"
        content.cursor["panels"]["what-if"] = render_toolbar(f"?forced={request}&feature=&what_if=1")
    return WhatIfResult(
        render_toolbar(""),
        content,
        hides_answer,
        {"next": build_navigation(shown=1, feature=None)} if hides_answer and is_split else {},
    )


def _add_penalty_sliders(
    context: SceneContext, lesson: Lesson, step: Step, breakpoints: SplitBreakpoints
) -> tuple[float, float] | None:
    """Add the sliders for λ and gamma, whose ranges cover every breakpoint. Return None if both are unchanged."""
    params, node = lesson.run.params, lesson.run.node(step.tree, step.path)
    max_lambda = max(30 * node.H, 1.3 * breakpoints.higher.reg_lambda if breakpoints.higher else 0)

    def add_penalty_slider(name: str, label: str, values: np.ndarray, default: float) -> float:
        stops = [0, *(float(f"{value:.2g}") for value in values.clip(0, MAX_VALUE))]
        return context.add_slider(name, label, stops, default, format_exact)

    lambdas = np.geomspace(max(node.H, 1e-9) / 300, max(max_lambda, 1e-9), 40)
    penalties = (
        add_penalty_slider("lambda_here", "λ here", lambdas, params.reg_lambda),
        add_penalty_slider(
            "gamma_here", "gamma here", np.linspace(0, 1.5 * abs(node.split.gain), 31), params.gamma
        ),
    )
    return None if penalties == (params.reg_lambda, params.gamma) else penalties


def _serialize_other_splits(lesson: Lesson, address: tuple[int, str]) -> str:
    other_splits = {
        node_address: split for node_address, split in lesson.run.forced.items() if node_address != address
    }
    return serialize_settings({"forced": other_splits})["forced"]


def _describe_forced_splits(lesson: Lesson) -> list[dict[str, str | None]]:
    """Describe each forced split, with navigations to visit it and to undo it."""
    return [
        {
            "name": f"tree {tree + 1}, {format_node_name(path)}",
            "reason": lesson.run.unapplied.get((tree, path)),
            "navigation": build_navigation(step=format_node_address(tree, path)),
            "undo": build_navigation(forced=_serialize_other_splits(lesson, (tree, path)), what_if=1),
        }
        for tree, path in lesson.run.forced
    ]
