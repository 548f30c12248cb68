"""The engine's numbers for one tree, restricted to the few rows that the diagram draws."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...analysis import Lesson
from ...engine.node import Node
from ...rendering.selection import select_example_rows

MAX_ROW_COUNT = 8  # round.css has one selector for each slot.


class RowTrace(NamedTuple):
    """One row's numbers in each part of the round."""

    row_index: int
    row_number: int
    target: float  # Under softmax, 1 for the tree's class and 0 for the others.
    margin: float
    prediction: float
    g: float
    h: float
    leaf: Node
    new_margin: float
    new_prediction: float


@dataclass(frozen=True)
class Snapshot:
    lesson: Lesson
    tree: int
    traces: tuple[RowTrace, ...]  # A row's index in this tuple is its slot.

    @property
    def round_index(self) -> int:
        return self.lesson.get_round_index(self.tree)

    @property
    def output(self) -> int:
        return self.lesson.get_output_index(self.tree)

    @property
    def prediction_symbol(self) -> str:
        """The symbol of the linked prediction, or "" if the prediction is the margin."""
        loss = self.lesson.run.loss
        return "μ" if loss.link_latex else "" if loss.task == "regression" else "p"


def select_drawn_rows(lesson: Lesson) -> list[int]:
    """Return at most MAX_ROW_COUNT training rows that span the targets. They are the same in every round."""
    y = lesson.run.train.y
    rows = select_example_rows(lesson, MAX_ROW_COUNT - 1).tolist()
    # The quantiles of y can omit a rare class.
    omitted_rows = np.flatnonzero(~np.isin(y, y[rows])) if lesson.dataset.classes else np.empty(0, int)
    return sorted([*rows, *omitted_rows[:1].tolist()])


def take_snapshot(lesson: Lesson, tree: int, rows: list[int]) -> Snapshot:
    run, round_index, output = lesson.run, lesson.get_round_index(tree), lesson.get_output_index(tree)
    y = run.train.y[rows]
    margins, new_margins = run.margins[round_index, rows], run.margins[round_index + 1, rows]
    g, h = run.gradients(tree)
    leaves = {
        slot: run.node(tree, path)
        for path, slots in run.trees[tree].route_rows(run.train.X[rows]).items()
        for slot in slots.tolist()
    }
    traces = map(
        RowTrace,
        rows,
        lesson.dataset.row_numbers[rows].tolist(),
        ((y == output) * 1.0 if run.loss.task == "multiclass" else y).tolist(),
        margins[:, output].tolist(),
        run.loss.link(margins)[:, output].tolist(),
        g[rows].tolist(),
        h[rows].tolist(),
        (leaves[slot] for slot in range(len(rows))),
        new_margins[:, output].tolist(),
        run.loss.link(new_margins)[:, output].tolist(),
        strict=True,
    )
    return Snapshot(lesson, tree, tuple(traces))
