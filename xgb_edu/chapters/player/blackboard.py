"""A small node's rows sorted by one feature, with G and H accumulated from both ends toward the threshold."""

from typing import Literal

import numpy as np

from ...analysis import Lesson
from ...analysis.timeline import Step
from ...engine.sweep import Sweep
from ...formatting.numbers import format_number
from ...rendering.html import render_template
from ...rendering.names import (
    format_candidate_tests,
    format_feature_name,
    format_feature_thresholds,
    format_feature_value,
)
from ...rendering.selection import to_sweep_coordinates
from ...scenes import build_navigation

MAX_ROW_COUNT = 12


def render_blackboards(lesson: Lesson, step: Step, feature: int, sweep: Sweep) -> list[str]:
    """Render the table for each candidate. Clicking a row moves the threshold to just below it."""
    run = lesson.run
    rows = run.rows(step.tree, step.path)
    values, (g, h) = run.train.X[:, feature], run.gradients(step.tree)
    x = to_sweep_coordinates(sweep, values)
    rows = rows[np.argsort(x[rows], kind="stable")]  # missing values come last
    texts = {row: format_feature_value(lesson, feature, values[row]) for row in rows}
    tests = (
        format_candidate_tests(lesson, feature, sweep)
        if sweep.categories
        else [f"< {text}" for text in format_feature_thresholds(lesson, feature, sweep.threshold)]
    )
    search_side: Literal["left", "right"] = "left" if sweep.is_one_vs_rest else "right"
    name = format_feature_name(lesson, feature, 10)
    tables: list[str] = []
    for index, test in enumerate(tests):
        split = sweep.get_split(feature, index)
        is_left = split.goes_left(values[rows])
        thresholds = sweep.threshold[sweep.missing_left == split.missing_left]
        sides = []
        left_rows = rows[is_left][
            np.argsort(~np.isnan(x[rows[is_left]]), kind="stable")
        ]  # missing values first
        for side_rows, direction in ((left_rows, 1), (rows[~is_left], -1)):
            G, H = (np.cumsum(values[side_rows][::direction], dtype=float)[::direction] for values in (g, h))
            G[np.abs(G) < 1e-6 * np.abs(g[rows]).max()] = 0  # a sum that cancels leaves only rounding error
            threshold_indices = np.searchsorted(thresholds, x[side_rows], search_side).clip(
                max=len(thresholds) - 1
            )
            sides.append(
                [
                    {
                        "number": lesson.dataset.row_numbers[row],
                        "cells": [texts[row], *map(format_number, (g[row], h[row], *sums))],
                        "navigation": build_navigation(threshold=threshold),
                    }
                    for row, threshold, *sums in zip(
                        side_rows, thresholds[threshold_indices], G, H, strict=True
                    )
                ]
            )
        tables.append(render_template("chapters/player/blackboard.html", name=name, sides=sides, test=test))
    return tables
