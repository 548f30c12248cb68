"""The player's screen at one step, and the navigation to the other steps."""

from bisect import bisect_left, bisect_right
from functools import partial

import numpy as np

from ...analysis import Lesson
from ...analysis.timeline import Step, StepKind
from ...engine.params import ParameterSpec
from ...rendering import canvas, selection
from ...rendering.html import render_template
from ...scenes import Chapter, Scene, SceneContext, Screen, UnsupportedDataError, build_navigation
from ...scenes.url_state import SETTING_KEYS
from . import details, what_ifs
from .kinds import format_breadcrumb, get_kind_module
from .model_panels import add_model_panels
from .panels import CODE_LEVEL, Layout, StepContent, render_step_panels
from .side import LISTED_FEATURE_COUNT

CURSOR_KEYS = ("threshold", "missing")
STEP_KEYS = ("feature", *CURSOR_KEYS, "shown", "guess", "lambda_here", "gamma_here")
ZOOMABLE_PANELS = ("tree", "middle", "model", "loss", "board", "sum", "formula", "side")


def draw_player(context: SceneContext, render_replay: details.ReplayRenderer | None) -> Screen:
    lesson = context.apply_followed_row(context.lesson)
    if lesson.run.origin and not lesson.run.origin.has_gradients:
        links = [
            context.link_to_page("See its trees", "overview", lesson),
            context.link_to_page("Explain a prediction", "predict", lesson),
        ]
        raise UnsupportedDataError(lesson.run.origin.verdict, links)
    step_index, url_updates = _parse_step_index(context, lesson)
    step = lesson.timeline.steps[step_index]
    searched_features = selection.list_searched_features(lesson, step)
    feature = next(
        (feature for feature in searched_features if str(feature) == context.get_raw_value("feature")), None
    )
    # The default is level 1, or level 3 if the user has selected a dataset or passed a run.
    is_first_visit = not (context.state.has_selected_dataset or context.is_standalone)
    layout = Layout(
        {"1": 1, "2": 2, "3": 3, "4": CODE_LEVEL}.get(
            context.get_raw_value("level"), 1 if is_first_visit else 3
        ),
        context.is_narrow,
        what_ifs.BAR_HEIGHT if what_ifs.is_open(context, lesson) and not context.is_narrow else 0,
    )
    if layout.level == 1:
        url_updates["level"] = "1"
    what_if = what_ifs.apply_what_ifs(context, lesson, step, layout, feature)
    content = what_if.content or render_step_panels(lesson, step, layout, feature)
    add_model_panels(context, lesson, step, layout, content, what_if.hides_answer)
    for panels in (content.panels, content.cursor["panels"] if content.cursor else {}):
        for name in panels.keys() & ZOOMABLE_PANELS:
            panels[name] = f"{panels[name]}{render_template('chapters/player/enlarge.html', name=name)}"
    for name in ("step", "position"):
        context.reset_on_change(name, *STEP_KEYS, "page")
    context.reset_on_change("feature", *CURSOR_KEYS, "guess")
    context.reset_on_change("threshold", "guess")
    if context.is_standalone:  # a replay has no other features at level 1
        context.reset_on_change("level", "feature", *CURSOR_KEYS)
    if feature is None and lesson.run.n_features > 1:  # the node's best feature may change with a parameter
        for key in (*SETTING_KEYS, "lambda_here", "gamma_here"):
            context.resets.setdefault(key, []).extend(CURSOR_KEYS)

    round_label = f"Round {lesson.get_round_index(step.tree) + 1}" if step_index else "Start"
    tools = render_template(
        "chapters/player/tools.html",
        context=context,
        breadcrumb=format_breadcrumb(lesson, step) if layout.level > 1 else round_label,
        step_index=step_index,
        last_index=len(lesson.timeline.steps) - 1,
        is_open=bool(what_if.toolbar),
        level=layout.level,
    )
    derivation_link = (
        _render_derivation_link(context, lesson, step)
        if 1 < layout.level < CODE_LEVEL and not context.is_standalone
        else ""
    )
    panels = {"tools": tools, "what-if": what_if.toolbar, **content.panels, "derive": derivation_link}
    navigations, strides = _build_navigations(context, lesson, step_index, content)
    collapses_sidebar = context.is_narrow or is_first_visit or layout.level == CODE_LEVEL
    frontend_data = {
        "step": str(step_index),
        "address": step.address,
        "fix": url_updates,
        "ahead": 3,
        "walk": content.cursor,
        "strides": {} if what_if.hides_answer else strides,
        "looks": {"by": "split", "sidebar": "" if collapses_sidebar else "open", "level": str(layout.level)},
        "paths": _find_leaf_paths(lesson, step),
    }
    sections = (
        details.build_sections(context, lesson, step, what_if.hides_answer, render_replay)
        if layout.level > 1 or context.get_raw_value("more")
        else {}
    )
    return Screen("player", panels, sections, {**navigations, **what_if.navigations}, frontend_data)


def _render_derivation_link(context: SceneContext, lesson: Lesson, step: Step) -> str:
    query = {"at": get_kind_module(step).DERIVATION_STEP, "step": step.address}
    if step.kind in (StepKind.GRADIENTS, StepKind.UPDATE):  # their formulas are worked for one row
        query["row"] = lesson.dataset.row_numbers[selection.select_example_rows(lesson)[0]]
    return render_template(
        "chapters/player/derive.html", link=context.link_to_page("Derive this", "derivation", lesson, **query)
    )


def _find_leaf_paths(lesson: Lesson, step: Step) -> dict[int, str]:
    """Return the leaf path of each row that may be on screen, by row number, for hover highlighting."""
    run = lesson.run
    node_rows = run.rows(step.tree, step.path)
    rows = np.union1d(
        canvas.downsample_indices(len(run.train.y)),
        [*node_rows[canvas.downsample_indices(len(node_rows))], *selection.select_example_rows(lesson)],
    ).astype(int)
    rows_by_path = run.trees[step.tree].route_rows(run.train.X[rows])
    return {
        number: path
        for path, indices in rows_by_path.items()
        for number in lesson.dataset.row_numbers[rows[indices]].tolist()
    }


def _parse_step_index(context: SceneContext, lesson: Lesson) -> tuple[int, dict[str, str]]:
    """Return the step index and the URL corrections. The slider sends `position`, which becomes `step`."""
    steps = lesson.timeline.steps
    spec = ParameterSpec(int, "", high=len(steps) - 1)
    step_index = context.state.parse_key(
        "position", lambda text: spec.validate_value("position", int(text) if text.isdecimal() else text)
    )
    if step_index is not None:
        return step_index, {"position": "", "step": steps[step_index].address}
    return context.state.parse_key("step", lesson.timeline.find_index) or 0, {}


def _build_navigations(
    context: SceneContext, lesson: Lesson, step_index: int, content: StepContent
) -> tuple[dict[str, str], dict[str, dict[str, str]]]:
    """Return the Next and Back navigations, by default and for each stride.

    The candidate stride visits a split's candidates feature by feature.
    """
    steps = lesson.timeline.steps

    def build_step_navigations(**step_indices: int | None) -> dict[str, str]:
        return {
            name: build_navigation(step=steps[index].address)
            for name, index in step_indices.items()
            if index is not None and 0 <= index < len(steps)
        }

    navigations = build_step_navigations(next=step_index + 1, back=step_index - 1)
    strides: dict[str, dict[str, str]] = {}
    for stride, stop_indices in lesson.timeline.stop_indices.items():
        next_stop, previous_stop = (
            bisect_right(stop_indices, step_index),
            bisect_left(stop_indices, step_index) - 1,
        )
        strides[stride] = build_step_navigations(
            next=stop_indices[next_stop] if next_stop < len(stop_indices) else None,
            back=stop_indices[previous_stop] if previous_stop >= 0 else None,
        )

    features = _list_cursor_features(context, lesson, steps[step_index])
    first_candidates = [build_navigation(feature=feature, threshold="first") for feature in features]
    last_candidates = [build_navigation(feature=feature, threshold="last") for feature in features]
    strides["candidate"] = {"next": first_candidates[0]} if features else {}
    if previous_features := step_index and _list_cursor_features(context, lesson, steps[step_index - 1]):
        strides["candidate"]["back"] = build_navigation(
            step=steps[step_index - 1].address, feature=previous_features[-1], threshold="last"
        )
    if content.cursor and content.cursor["feature"] in features:
        index = features.index(content.cursor["feature"])
        content.cursor["beyond"] = {
            "next": [*first_candidates, navigations.get("next")][index + 1],
            "back": [build_navigation(feature=None), *last_candidates][index],
        }
    return navigations, strides


def _list_cursor_features(context: SceneContext, lesson: Lesson, step: Step) -> list[int]:
    """Return the features that have candidates at a split, best first. A replay holds only the listed ones."""
    if step.kind is not StepKind.SPLIT:
        return []
    features = selection.list_splittable_features(lesson, step)
    return features[:LISTED_FEATURE_COUNT] if context.is_standalone else features


def create_chapter(render_replay: details.ReplayRenderer | None) -> Chapter:
    """Create the chapter. Without `render_replay`, as inside a replay, it offers no replay download."""
    draw = partial(draw_player, render_replay=render_replay)
    return Chapter(
        "train",
        "Step through training",
        "How does a tree grow, one split at a time?",
        (Scene("player", "", "Step through training", draw, "flats"),),
        shared_keys=("level", "position", "what_if", "ask", *STEP_KEYS),
        preferences=("level", "what_if", "ask"),
        style="chapters/player/player.css",
        models="any",
    )
