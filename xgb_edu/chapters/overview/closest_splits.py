"""The splits whose gain leads the best candidate of another column by the least."""

import numpy as np
from numpy.typing import NDArray

from ...analysis import Lesson
from ...engine.record import TrainingRecord
from ...formatting.notation import symbols
from ...formatting.numbers import format_count, format_number
from ...rendering.names import format_feature_name
from ...scenes import Panels, SceneContext
from ...scenes.scene import UnsupportedDataError
from .splits import SplitIndex, build_split_index, format_split_location, get_split_index, render_split_page

TIE_TOLERANCE = 1e-5  # A smaller relative difference in gain is float32 rounding error.
# Search time is about proportional to the number of dataset values. The budget is about half a second.
SEARCH_BUDGET, SEARCH_OVERHEAD, EXACT_COST_FACTOR = 500e6, 1e6, 4


def _count_searchable_splits(run: TrainingRecord, n_splits: int) -> int:
    """Return how many splits fit the budget. Trained runs store their gains; loaded models need a search."""
    if not run.origin:
        return n_splits
    value_count = (
        len(run.train.y)
        * (run.n_features + 10)
        * (EXACT_COST_FACTOR if run.params.tree_method == "exact" else 1)
    )
    return min(n_splits, max(1, int(SEARCH_BUDGET / (SEARCH_OVERHEAD + value_count))))


def _find_runners_up(lesson: Lesson) -> tuple[NDArray, NDArray, NDArray]:
    """Return three arrays over the searched splits, in descending order of gain.

    They hold the split's gain, the best feature of any other column, and that feature's gain or −∞.
    """
    run, splits = lesson.run, build_split_index(lesson)
    n_searched, group = _count_searchable_splits(run, len(splits)), splits.group
    runner_up, runner_up_gain = np.zeros(n_searched, int), np.full(n_searched, -np.inf)
    split_gain = splits.gain[:n_searched].astype(float)
    for index, (tree, path) in enumerate(zip(splits.tree[:n_searched].tolist(), splits.path, strict=False)):
        gains = run.feature_gains(tree, path)
        if gains is not None and not run.node(tree, path).forced:
            other_gains = np.where(
                (splits.groups.group_indices == group[index]) | np.isnan(gains), -np.inf, gains
            )
            runner_up[index] = other_gains.argmax()
            runner_up_gain[index] = other_gains[runner_up[index]]
            if lesson.is_approximate(tree):  # The stored gain uses different sums from the runner-up's.
                split_gain[index] = gains[splits.feature[index]]
    return split_gain, runner_up, runner_up_gain


def _format_note(run: TrainingRecord, splits: SplitIndex, relative_lead: NDArray) -> str:
    if not run.origin:
        return "Features that divide the rows identically have equal gains, and the earlier column is chosen."
    n_trailing = int((relative_lead < -TIE_TOLERANCE).sum())
    note = ""
    if len(relative_lead) < len(splits):
        note += f"Only the {len(relative_lead):,} splits with the highest gain, of {len(splits):,}, were searched. "
    if not run.origin.agrees:
        note += "This dataset does not reproduce the model's stored statistics, so both gains are recomputed from the dataset. "
    if n_trailing:
        note += f"The runner-up has the higher gain at {format_count(n_trailing, 'split')}. "
    return note + run.origin.rivals


def draw_closest_splits(context: SceneContext) -> Panels:
    lesson, splits = context.lesson, get_split_index(context)
    run = lesson.run
    if run.origin and not run.origin.has_gradients:
        raise UnsupportedDataError(run.origin.verdict)
    split_gain, runner_up, runner_up_gain = context.get_cached(_find_runners_up, lesson)
    relative_lead = 1 - runner_up_gain / np.where(split_gain > 0, split_gain, np.nan)
    has_runner_up, is_tie = np.isfinite(relative_lead), np.abs(relative_lead) <= TIE_TOLERANCE
    if not has_runner_up.any():
        raise UnsupportedDataError("No split has an alternative candidate on another feature.")
    if is_tie.any() and (has_runner_up & ~is_tie).any():
        context.reset_on_change("ties", "sheet")
        if not context.add_toggle("ties", f"Include {format_count(int(is_tie.sum()), 'tie')}"):
            has_runner_up &= ~is_tie
    split_indices = np.flatnonzero(has_runner_up)
    order = split_indices[
        np.argsort(np.where(is_tie, 0, np.abs(relative_lead))[split_indices], kind="stable")
    ]

    def format_cells(index: int) -> tuple[str, ...]:
        lead_text = "tie" if is_tie[index] else f"{format_number(100 * relative_lead[index], 2)}%"
        return (
            format_number(split_gain[index]),
            format_feature_name(lesson, runner_up[index], 22),
            format_number(runner_up_gain[index]),
            lead_text,
        )

    closest_index = order[0]
    split_name, runner_up_name = (
        format_feature_name(lesson, feature[closest_index]) for feature in (splits.feature, runner_up)
    )
    percentage = f"{format_number(100 * abs(relative_lead[closest_index]), 2)}%"
    if is_tie[closest_index]:
        comparison = "has the same gain"
    elif relative_lead[closest_index] > 0:
        comparison = f"has a {symbols.gain} that is {percentage} lower"
    else:
        comparison = f"appears to have a {symbols.gain} that is {percentage} higher"
    opening = "Apart from ties, the" if is_tie.any() and not is_tie[closest_index] else "The"
    gain_header = "recomputed gain" if run.origin and not run.origin.agrees else symbols.gain
    return Panels(
        [
            render_split_page(
                context,
                splits,
                order,
                (gain_header, "runner-up", f"its {symbols.gain}", "difference"),
                format_cells,
                text_columns=(3,),
            )
        ],
        intro="A split's runner-up is the best candidate on any other feature. When the two gains are close, "
        "a slightly different training set might have produced a different tree.",
        conclusion=f"{opening} closest decision is at "
        f"{format_split_location(lesson, splits, closest_index)}. The split uses {split_name}. "
        f"The runner-up, {runner_up_name}, {comparison}.",
        note=_format_note(run, splits, relative_lead),
    )
