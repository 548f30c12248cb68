"""Links from a scene to the corresponding step in the player."""

from typing import Protocol

from ..analysis import Lesson
from ..analysis.timeline import Step, StepKind, format_node_address
from ..rendering.selection import find_leaf_path
from .scene import Link


class LinkFactory(Protocol):
    """The part of `SceneContext` that builds links."""

    def link_to_page(
        self, label: str, page: str, lesson: Lesson | None = None, **url_state: object
    ) -> Link: ...


def get_round_end_address(lesson: Lesson, round_count: int) -> str:
    """Return the address of the step at which `round_count` rounds are complete."""
    return Step(StepKind.UPDATE, round_count * lesson.run.n_outputs - 1).address if round_count else "base"


def link_to_player(
    context: LinkFactory, label: str, lesson: Lesson, step: str, row: int | None = None
) -> Link:
    """Return a link to `step` in the player. `row` is the index of a training row to follow."""
    row_query = {} if row is None else {"row": lesson.dataset.row_numbers[row]}
    return context.link_to_page(label, "train", lesson, step=step, **row_query)


def link_to_leaf(context: LinkFactory, lesson: Lesson, tree: int, row: int) -> Link:
    step = format_node_address(tree, find_leaf_path(lesson, tree, row))
    return link_to_player(context, "See this leaf in the player", lesson, step, row)
