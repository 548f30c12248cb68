"""The split search at the root: the rows sorted by one feature, and the gain of each candidate between them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...analysis import Lesson
from ...analysis.timeline import Step, StepKind
from ...engine.node import Split
from ...engine.sweep import Sweep
from ...rendering import selection
from .geometry import Scale, compute_line_position

MAX_BAR_COUNT = 64


class GainBar(NamedTuple):
    y: float
    width: float


class SearchLayout(NamedTuple):
    feature: int
    split: Split | None  # The root's split or, if the root is a leaf, its rejected best candidate.
    candidate: Sweep | None  # `split` as a sweep of length 1.
    line_positions: list[float]  # By slot, after sorting.
    sides: list[str]  # By slot: "yes", "no", or "" without a split.
    bars: list[GainBar]
    split_bar: GainBar | None
    gamma_position: float | None


def lay_out_search(lesson: Lesson, tree: int, rows: list[int]) -> SearchLayout:
    run, root = lesson.run, lesson.run.node(tree, "")
    split = root.best if root.stop else root.candidate
    feature = split.feature if split else selection.choose_axis_feature(lesson, Step(StepKind.LEAF, tree))
    sweep, values = run.sweep(tree, "", feature), run.train.X[rows, feature]
    coordinates = selection.to_sweep_coordinates(sweep, values).astype(float)
    coordinates[np.isnan(coordinates)] = -np.inf if split and split.missing_left else np.inf
    ranks = np.argsort(np.argsort(coordinates, kind="stable")).tolist()
    line_positions = [compute_line_position(rank, len(rows)) for rank in ranks]
    if split is None or not len(sweep):
        return SearchLayout(feature, None, None, line_positions, [""] * len(rows), [], None, None)

    split_index = selection.find_candidate_index(sweep, split)
    # With missing values, a threshold has one candidate for each default direction.
    is_drawn = sweep.allowed & (sweep.missing_left == sweep.missing_left[split_index])
    is_drawn[split_index] = True
    positions = _compute_candidate_positions(sweep.threshold[is_drawn], np.sort(coordinates))
    gains, gamma = sweep.gain[is_drawn].clip(0), run.params.gamma
    scale = Scale(0, max(float(gains.max()), gamma) or 1)
    drawn_split_index = int(is_drawn[:split_index].sum())

    def create_bar(index: int) -> GainBar:
        return GainBar(round(float(positions[index]), 2), scale.to_percent(float(gains[index])))

    # Of the candidates in one interval of the height, only the best has a bar.
    intervals = (positions * MAX_BAR_COUNT / 100).astype(int)
    starts = np.flatnonzero(np.diff(intervals, prepend=-1)).tolist()
    bars = [
        create_bar(start + int(gains[start:end].argmax()))
        for start, end in zip(starts, [*starts[1:], len(gains)], strict=True)
    ]
    return SearchLayout(
        feature,
        split,
        sweep.select_candidates(np.array([split_index])),
        line_positions,
        ["yes" if is_left else "no" for is_left in split.goes_left(values)],
        bars,
        create_bar(drawn_split_index),
        scale.to_percent(gamma) if gamma else None,
    )


def _compute_candidate_positions(thresholds: NDArray, sorted_coordinates: NDArray) -> NDArray:
    """Space the ascending `thresholds` evenly between the lines of the drawn rows that they separate."""
    row_count = len(sorted_coordinates)
    edges = np.array([0, *(compute_line_position(slot, row_count) for slot in range(row_count)), 100])
    gaps = np.searchsorted(sorted_coordinates, thresholds)
    fractions = (np.arange(len(gaps)) - np.searchsorted(gaps, gaps) + 1) / (np.bincount(gaps)[gaps] + 1)
    return edges[gaps] + fractions * np.diff(edges)[gaps]
