"""Format a lesson as text or JSON, with the same sentences and formulas as the player."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ..analysis import Lesson
from ..analysis.loaded_model import OVERRIDABLE_PARAMS
from ..analysis.timeline import Step
from ..analysis.url_settings import serialize_settings
from ..chapters.player.kinds import describe_step, format_breadcrumb, get_kind_module
from ..engine.params import DEFAULTS
from ..formatting.names import NameShortener
from ..formatting.numbers import format_number
from ..formatting.plain_text import to_plain_text
from ..rendering.names import format_condition
from ..rendering.summary import summarize_dataset

# Yields the steps unchanged, and may report progress.
type StepTracker = Callable[[Sequence[Step]], Iterable[Step]]


def format_text(
    lesson: Lesson,
    excluded_columns: Mapping[str, str],
    format_description: str = "",
    track_steps: StepTracker = iter,
) -> Iterator[str]:
    """Yield the lines of the text output."""
    dataset = lesson.dataset
    origin = lesson.run.origin
    yield f"{dataset.title}: {summarize_dataset(dataset)}" if len(dataset.y) else dataset.title
    if format_description:
        yield format_description
    yield f"Features: {', '.join(map(dataset.short_names, dataset.columns))}."
    shorten_name = NameShortener([*dataset.columns, *excluded_columns])
    for name, reason in excluded_columns.items():
        yield f"Excluded: {shorten_name(name)} ({reason})."
    settings = {name: value for name, value in asdict(lesson.run.params).items() if value != DEFAULTS[name]}
    if origin:  # A loaded model's training settings are unknown.
        yield str(origin)
    elif settings:
        yield f"Settings: {', '.join(map('='.join, serialize_settings(settings).items()))}."
    for step in track_steps(_list_steps(lesson)):
        if not _has_gradients(lesson):
            yield f"{format_breadcrumb(lesson, step)}: {_build_stored_node_record(lesson, step)['sentence']}"
            continue
        formulas, caption = _format_formulas(lesson, step)
        yield from ("", format_breadcrumb(lesson, step), f"  {describe_step(lesson, step)}")
        if caption:
            yield f"  {caption}:"
        yield from (f"    {formula}" for formula in formulas)


def format_json(
    lesson: Lesson, excluded_columns: Mapping[str, str], notes: Sequence[str], track_steps: StepTracker = iter
) -> str:
    dataset, origin, settings = lesson.dataset, lesson.run.origin, asdict(lesson.run.params)
    record = {
        "data": {
            "rows": len(dataset.y),
            "task": dataset.task,
            "features": dataset.columns,
            "left_out": excluded_columns,
        },
        "target": dataset.target,
        "weight": dataset.weight_column or None,
        "classes": dataset.classes,
        "held_out_rows": int(dataset.is_held_out.sum()),
        "notes": notes,
        "settings": {
            name: value for name, value in settings.items() if not origin or name in OVERRIDABLE_PARAMS
        },
        "model": origin and {"verdict": str(origin), "agrees": origin.agrees},
        "steps": [
            (_build_step_record if _has_gradients(lesson) else _build_stored_node_record)(lesson, step)
            for step in track_steps(_list_steps(lesson))
        ],
    }
    return json.dumps(record, indent=2, ensure_ascii=False)


def _has_gradients(lesson: Lesson) -> bool:
    return not lesson.run.origin or lesson.run.origin.has_gradients


def _list_steps(lesson: Lesson) -> list[Step]:
    return [step for step in lesson.timeline.steps if step.has_node or _has_gradients(lesson)]


def _build_stored_node_record(lesson: Lesson, step: Step) -> dict[str, Any]:
    """Describe a node from the model file's stored values, for a run that has no gradients."""
    node = lesson.run.node(step.tree, step.path)
    if node.is_leaf:
        description, statistics = f"a leaf with the value {format_number(node.value)}", {"value": node.value}
    else:
        missing_side, gain = "left" if node.split.missing_left else "right", node.split.gain
        condition = format_condition(lesson, step.tree, step.path, node.split)
        description, statistics = (
            f"left if {condition}, and {missing_side} if missing; gain {format_number(gain)}",
            {"gain": gain},
        )
    text = f"{description}; H = {format_number(node.H)}."
    return {"step": step.address, "kind": step.kind, "sentence": text, "H": node.H, **statistics}


def _format_formulas(lesson: Lesson, step: Step) -> tuple[list[str], str]:
    formulas, caption = get_kind_module(step).build_formulas(lesson, step)
    return [to_plain_text(formula.latex) for formula in formulas], caption


def _build_step_record(lesson: Lesson, step: Step) -> dict[str, Any]:
    formulas, caption = _format_formulas(lesson, step)
    return {
        "step": step.address,
        "kind": step.kind,
        "title": format_breadcrumb(lesson, step),
        "sentence": describe_step(lesson, step),
        "caption": caption,
        "formulas": formulas,
        **{
            name: None
            if isinstance(value, float) and not math.isfinite(value)
            else value  # JSON has no infinity.
            for name, value in get_kind_module(step).build_json(lesson, step).items()
        },
    }
