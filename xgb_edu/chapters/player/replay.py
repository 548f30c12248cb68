"""Export a run's player as one HTML file, or one step as a static page."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from typing import cast
from urllib.parse import urlencode

from ...analysis import Lesson
from ...analysis.timeline import Excerpt, Step, StepKind
from ...data.dataset import Dataset
from ...engine.errors import InputError
from ...engine.params import ParameterSpec, Params
from ...formatting.numbers import format_count
from ...rendering import canvas, selection
from ...scenes import SceneContext
from ...scenes.client import ClientContext
from ...scenes.frame import Frame, create_context, draw_scene, render_frame, slugify
from ...scenes.standalone import render_page, render_standalone_html
from .screen import create_chapter
from .side import LISTED_FEATURE_COUNT

MAX_FRAME_COUNT = 1500  # about 30 seconds of rendering, and 10 MB
EXCERPT_ROUND_COUNT = 3  # kept from a run that exceeds the frame limit
_CHAPTER = create_chapter(render_replay=None)


def check_plan(dataset: Dataset, params: Params) -> None:
    """Raise `InputError` before training if the replay would be too long even with single-leaf trees."""
    n_trees = len(dataset.classes) if dataset.task == "multiclass" else 1
    frames_per_round = n_trees * (1 + min(len(dataset.features), LISTED_FEATURE_COUNT)) + 1
    n_frames = 1 + frames_per_round * min(
        params.n_estimators, (params.early_stopping_rounds or params.n_estimators) + 1
    )
    if n_frames > MAX_FRAME_COUNT:
        raise InputError(
            f"This replay would need at least {n_frames:,} frames, and the limit is {MAX_FRAME_COUNT:,}. "
            f"Lower n_estimators to {(MAX_FRAME_COUNT - 1) // frames_per_round} at most; trees that split need fewer still. "
            "Or choose some with --trees."
        )


def _count_frames(lesson: Lesson, step: Step) -> int:
    """Count one frame for the step, and one for each further feature that it lists."""
    run = lesson.run
    if step.kind not in (StepKind.SPLIT, StepKind.LEAF):
        return 1
    if run.origin:  # requesting its gains would start a search
        is_searched = run.origin.has_gradients and step.kind is StepKind.SPLIT
    else:
        is_searched = run.feature_gains(step.tree, step.path) is not None
    return min(run.n_features, LISTED_FEATURE_COUNT) if is_searched else 1


def check_size(lesson: Lesson) -> None:
    n_frames = sum(_count_frames(lesson, step) for step in lesson.timeline.steps)
    if n_frames <= MAX_FRAME_COUNT:
        return
    run, tree_indices = lesson.run, {step.tree for step in lesson.timeline.steps[1:]}
    n_trees = len(tree_indices) * MAX_FRAME_COUNT // n_frames
    advice = (
        f"Choose about {format_count(n_trees, 'tree')}: `trees` in Python, or `--trees` on the command line."
    )
    if not n_trees:
        advice = "One tree this large is too much; the app shows it."
    if not (run.origin or lesson.excerpt):
        rounds = n_trees // run.n_outputs
        setting = (
            f"n_estimators to about {rounds}, or max_depth"
            if rounds
            else f"max_depth from {run.params.max_depth}"
        )
        advice = f"Lower {setting}. {advice}" if n_trees else f"Lower {setting}."
    raise InputError(
        f"This replay would need {n_frames:,} frames, and the limit is {MAX_FRAME_COUNT:,}. {advice}"
    )


def select_trees(lesson: Lesson, trees: int | Iterable[int]) -> Lesson:
    """Return `lesson` with only the base score and the steps of `trees`. An update belongs to its round's last
    tree.
    """
    spec = ParameterSpec(int, "", high=len(lesson.run.trees) - 1)
    is_iterable = isinstance(trees, Iterable) and not isinstance(trees, str)
    tree_indices = {
        spec.validate_value("each of trees", tree)
        for tree in (cast(Iterable[int], trees) if is_iterable else [trees])
    }
    if not tree_indices:
        raise InputError("trees must name at least one tree.")
    return replace(lesson, excerpt=Excerpt(tuple(sorted(tree_indices))))


def truncate_lesson(lesson: Lesson) -> tuple[Lesson, str]:
    """Return `lesson` and "" if it fits in a replay, and otherwise its first trees and a description of them."""
    run, steps = lesson.run, lesson.timeline.steps
    n_steps = bisect_right(list(accumulate(_count_frames(lesson, step) for step in steps)), MAX_FRAME_COUNT)
    if n_steps == len(steps):
        return lesson, ""
    n_trees = min(steps[n_steps].tree, EXCERPT_ROUND_COUNT * run.n_outputs)
    if n_trees:
        description = f"the first {n_trees} of {format_count(len(run.trees), 'tree')}"
        return select_trees(lesson, range(n_trees)), description
    return replace(lesson, excerpt=Excerpt((0,), n_steps)), f"the first {n_steps:,} steps of the first tree"


def _render_step_frame(client: ClientContext, step: str, **query: str) -> tuple[SceneContext, Frame]:
    context = create_context([_CHAPTER], "train", {"step": step, **query}, client)
    frame = render_frame(context, [_CHAPTER])
    if "side" in frame["panels"]:  # its menu offers features that the file lacks
        frame["panels"]["side"] = re.sub("<select.*</select>", "", frame["panels"]["side"], flags=re.S)
    for texts in frame["walk"]["texts"] if frame["walk"] else ():
        texts[0] = ""  # the candidate's URL key, which only what-ifs use
    return context, frame


def _render_variant_frame(client: ClientContext, step: str, **query: str) -> tuple[str, Frame]:
    """Render a step at another level or feature, without `paths`, which the client takes from the step's main
    frame.
    """
    _, frame = _render_step_frame(client, step, **query)
    del frame["paths"]
    return urlencode({"step": step, **query}), frame


def _generate_frames(
    lesson: Lesson, progress: Callable[[int], object] | None
) -> Iterator[tuple[str, Frame | str]]:
    """Yield each step at each level, the sweeps of its listed features, and its collapsible sections."""
    client = ClientContext(lesson=lesson)
    for step_index, step in enumerate(lesson.timeline.steps):
        step_query = f"step={step.address}"
        yield f"position={step_index}", step_query
        context, frame = _render_step_frame(client, step.address)
        yield step_query, frame
        for title, render_section in context.sections.items():
            section_frame = {
                "panels": {"more": render_section()}
            }  # saved.js merges it into the step's frame.
            yield f"{step_query}&more={slugify(title)}", cast(Frame, section_frame)
        for level in "124":
            yield _render_variant_frame(client, step.address, level=level)
        for feature in selection.list_searched_features(lesson, step)[:LISTED_FEATURE_COUNT]:
            if not frame["walk"] or feature != frame["walk"]["feature"]:
                yield _render_variant_frame(client, step.address, feature=str(feature))
                for level in "24":  # the first level lists no features
                    yield _render_variant_frame(client, step.address, feature=str(feature), level=level)
        if progress:
            progress(step_index + 1)


@canvas.use_default_style()
def render_replay_html(lesson: Lesson, progress: Callable[[int], object] | None = None) -> str:
    """Render a replay, which contains the data that it shows. `progress` is called with the number of rendered
    steps.
    """
    check_size(lesson)
    return render_standalone_html(
        _CHAPTER, f"{lesson.dataset.title} · xgb_edu", "base", _generate_frames(lesson, progress)
    )


@canvas.use_default_style()
def render_step_html(lesson: Lesson, step_index: int) -> str:
    context = create_context([_CHAPTER], "train", {"position": str(step_index)}, ClientContext(lesson=lesson))
    panels = "".join(
        f'<div data-panel="{name}">{html}</div>' for name, html in draw_scene(context).panels.items()
    )
    return render_page(
        [_CHAPTER],
        "A step",
        f'<div class="stage still" data-layout="player" data-level="3"><main>{panels}</main></div>',
    )
