"""The screen of one step: the strip of steps, the lines of the derivation, the figures and the text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...rendering.html import render_template
from ...scenes import Link, SceneContext, Screen
from ...scenes.frame import navigate_to_scene
from ...scenes.scene import Sections
from .typesetting import typeset_line

type LineRole = Literal["previous", "working", "result", "example", "comparison"]


class Line(NamedTuple):
    role: LineRole
    caption: str
    latex: str


@dataclass(frozen=True)
class StepContent:
    """The fields of `Panels`, with `lines` in place of its formulas."""

    figures: Sequence[str]
    conclusion: str
    intro: str
    lines: Sequence[Line]
    note: str
    links: Sequence[Link]
    sections: Sections = field(default_factory=dict)


def _render_step_strip(context: SceneContext) -> str:
    """Render the numbered scenes. A scene without a number belongs to the step before it."""
    scenes = context.chapter.scenes
    steps = [(scene, navigate_to_scene(context, scene)) for scene in scenes if scene.id.isdigit()]
    scene_ids = [scene.id for scene in scenes]
    current_id = max(filter(str.isdigit, scene_ids[: scene_ids.index(context.scene.id) + 1]))
    return render_template(
        "chapters/derivation/steps.html",
        steps=steps,
        current_id=current_id,
        is_standalone=context.is_standalone,
    )


def render_step(context: SceneContext, content: StepContent) -> Screen:
    lines = [(line, typeset_line(line.latex, line.role == "previous")) for line in content.lines]
    panels = {
        "derivation-steps": _render_step_strip(context),
        "question": render_template("scenes/templates/question.html", scene=context.scene),
        "words": render_template("scenes/templates/words.html", panels=content, controls=context.controls),
        "formula": render_template("chapters/derivation/lines.html", lines=lines),
        "pictures": "".join(
            figure if figure.startswith("<svg") else f"<div>{figure}</div>" for figure in content.figures
        ),
    }
    return Screen("scene", panels, content.sections)
