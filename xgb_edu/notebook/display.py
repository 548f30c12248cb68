"""Trees, steps and the player as objects that Jupyter shows."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import Any

import graphviz

from ..analysis import Lesson
from ..chapters.player import replay
from ..chapters.player.kinds import describe_step, format_breadcrumb
from ..engine.errors import InputError
from ..engine.params import ParameterSpec
from ..rendering import palette
from ..rendering.tree import build_tree_diagram, render_diagram

# Without these classes, MathJax parses a $ in a name as the start of a formula.
MATHJAX_IGNORE_CLASSES = "tex2jax_ignore mathjax_ignore"
# An outline takes the page's background: white behind dark text, and black behind light text.
_SVG_STYLE = (
    f"<style>{palette.SVG_TEXT_CSS}.mathjax_ignore svg[data-picture] "
    "{ --paper: oklch(from currentColor calc((0.65 - l) * 10) 0 0); }</style>"
)


def build_mime_bundle(svg: str, width: float | None = None) -> dict[str, str]:
    """Return `svg` as HTML, which follows the notebook's theme, and as plain SVG for viewers without HTML."""
    style_attribute = f' style="max-width: {width:.0f}px"' if width else ""
    return {
        "text/html": f'<div class="{MATHJAX_IGNORE_CLASSES}"{style_attribute}>{_SVG_STYLE}{svg}</div>',
        "image/svg+xml": svg,
    }


class TreeDigraph(graphviz.Digraph):
    """A Digraph that needs no `dot` program to be shown."""

    def svg(self) -> str:
        return render_diagram(self, "A tree. Rows that answer yes go left.")

    def _repr_mimebundle_(self, *_: Any, **__: Any) -> dict[str, str]:
        return build_mime_bundle(self.svg())


def build_diagram(lesson: Lesson, tree: int, max_leaves: int) -> TreeDigraph:
    max_leaves = ParameterSpec(int, "", low=2).validate_value("most_leaves", max_leaves)
    return TreeDigraph(body=build_tree_diagram(lesson, tree, max_leaves=max_leaves).body)


@dataclass(frozen=True, repr=False)
class PlayerDisplay:
    html: str

    def __repr__(self) -> str:
        return "<The step player: it shows in a trusted notebook>"

    def _repr_html_(self) -> str:
        return self.html


def _render_iframe(page: str, title: str, height: int) -> str:
    style = f"width: 100%; height: {height}px; border: 0"
    return f'<iframe title="{title}" style="{style}" srcdoc="{escape(page)}"></iframe>'


def build_player(lesson: Lesson, trees: int | Iterable[int] | None) -> PlayerDisplay:
    last_tree = len(lesson.run.trees) - 1
    lesson, excerpt_label = (
        replay.truncate_lesson(lesson) if trees is None else (replay.select_trees(lesson, trees), "")
    )
    html = _render_iframe(replay.render_replay_html(lesson), "The step player", 720)
    if not excerpt_label:
        return PlayerDisplay(html)
    usage_hint = (
        f"<code>.player(trees=[{last_tree}])</code> chooses trees, and <code>.step(at)</code> shows any step."
    )
    note = f"<p>The whole run is too long for one player, so this shows {excerpt_label}. {usage_hint}</p>"
    return PlayerDisplay(note + html)


@dataclass(frozen=True, repr=False)
class StepDisplay:
    """One step, displayed as the player's screen in a notebook and as a sentence elsewhere."""

    lesson: Lesson
    index: int

    @classmethod
    def from_lesson(cls, lesson: Lesson, index_or_address: int | str) -> StepDisplay:
        step_count = len(lesson.timeline.steps)
        if not isinstance(index_or_address, str):
            spec = ParameterSpec(int, "", low=-step_count, high=step_count - 1)
            return cls(lesson, spec.validate_value("step", index_or_address) % step_count)
        nearest_step = cls(lesson, lesson.timeline.find_index(index_or_address))
        if nearest_step.address != index_or_address:
            raise InputError(
                f"This run has no step {index_or_address}. The nearest is {nearest_step.address}."
            )
        return nearest_step

    @property
    def address(self) -> str:
        return self.lesson.timeline.steps[self.index].address

    def next(self) -> StepDisplay:
        if self.index + 1 == len(self.lesson.timeline.steps):
            raise InputError("This is the last step.")
        return StepDisplay(self.lesson, self.index + 1)

    def __repr__(self) -> str:
        step = self.lesson.timeline.steps[self.index]
        return f"{format_breadcrumb(self.lesson, step)}: {describe_step(self.lesson, step)}"

    def _repr_html_(self) -> str:
        return _render_iframe(replay.render_step_html(self.lesson, self.index), "A step", 680)
