"""Selection of the rounds and feature groups to rank, and bar charts of the rankings."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...analysis import Lesson
from ...analysis.feature_groups import FeatureGroups
from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, palette
from ...scenes import SceneContext

MAX_BAR_COUNT = 11


class BarStyle(NamedTuple):
    """Display options of an importance bar chart."""

    format_value: Callable[[float], str] = format_number
    width_fraction: float = 1
    # This maps a group's index to the fractions of its bar's length at which to draw dividers.
    divisions: Mapping[int, NDArray] = frozendict()


DEFAULT_BAR_STYLE = BarStyle()


def _truncate_to_best_round(lesson: Lesson) -> Lesson:
    run, round_count = lesson.run, lesson.run.effective_round_count
    curves = {name: getattr(run, name)[: round_count + 1] for name in ("margins", "held_out_margins")}
    return replace(
        lesson,
        run=replace(
            run,
            trees=run.trees[: round_count * run.n_outputs],
            g=run.g[:round_count],
            h=run.h[:round_count],
            **curves,
        ),
    )


def apply_early_stopping(context: SceneContext, lesson: Lesson) -> tuple[Lesson, str]:
    """Return `lesson` without the rounds that early stopping drops, and a note if there are any."""
    run = lesson.run
    if run.effective_round_count == run.n_rounds:
        return lesson, ""
    note = (
        f"Early stopping keeps {run.effective_round_count} of {format_count(run.n_rounds, 'round')}, and "
        "only those are counted."
    )
    return context.get_cached(_truncate_to_best_round, lesson), note


def select_feature_groups(context: SceneContext, lesson: Lesson) -> FeatureGroups:
    """Return the groups to rank: source columns, unless the user ungroups the one-hot features."""
    features = lesson.dataset.features
    groups = FeatureGroups.from_columns(features)
    if len(groups.names) == len(features):
        return groups
    is_grouped = context.add_toggle("grouped", "Group one-hot features", len(groups.names) > 1)
    # Grouping renumbers the features in every scene of the chapter.
    context.resets["grouped"] = [f"{scene.id}.feature" for scene in context.chapter.scenes]
    return groups if is_grouped else FeatureGroups.from_features(features)


def compute_shares(values: NDArray) -> NDArray:
    """Normalize `values` along the last axis. Values whose sum is 0 are left unchanged."""
    total = values.sum(axis=-1, keepdims=True)
    return values / np.where(total == 0, 1, total)


def format_percent(share: float) -> str:
    return f"{share:.1%}".replace("-", "−")


def rank_descending(values: NDArray) -> list[int]:
    return np.argsort(-values, kind="stable").tolist()


def format_top_feature(groups: FeatureGroups, values: NDArray) -> str:
    top_group, *tied_groups = np.flatnonzero(np.isclose(values, values.max(), rtol=1e-9, atol=0))
    return groups.format_name(int(top_group)) + (
        f" (tied with {format_count(len(tied_groups), 'other')})" if tied_groups else ""
    )


def render_importance_bars(
    context: SceneContext,
    groups: FeatureGroups,
    title: str,
    values: NDArray,
    highlighted_group: int,
    style: BarStyle = DEFAULT_BAR_STYLE,
) -> str:
    """Render a bar chart of the groups with the largest `values`, always including `highlighted_group`."""
    axes = context.create_axes(style.width_fraction, left=140)
    visible_groups = [
        group
        for rank, group in enumerate(rank_descending(values))
        if rank < MAX_BAR_COUNT or group == highlighted_group
    ]
    low, high = min(values[visible_groups].min(), 0), max(values.max(), 0)
    label_width = (high - low or 1) * 85 / axes.bbox.width
    axes.set(xlim=(low, high + 1.4 * label_width), ylim=(len(visible_groups) - 0.4, -0.6))
    axes.set_yticks(
        range(len(visible_groups)),
        [
            ("▸ " if group == highlighted_group else "") + groups.format_name(group, 20)
            for group in visible_groups
        ],
    )
    axes.set_xticks([])
    for y, group in enumerate(visible_groups):
        color = palette.ACCENT if group == highlighted_group else palette.MUTED
        # Charts that share a row need distinct SVG ids.
        id_prefix = title.split()[0] if style.width_fraction < 1 else ""
        canvas.draw_segments(axes, (0, y), (values[group], y), color, 18, gid=f"move-{id_prefix}{group}")
        axes.text(
            max(values[group], 0) + label_width / 12,
            y,
            style.format_value(values[group]),
            va="center",
            **canvas.TEXT_STYLE,
        )
        if group in style.divisions:
            divider_x = style.divisions[group] * values[group]
            canvas.draw_segments(axes, (divider_x, y - 0.45), (divider_x, y + 0.45), palette.BACKGROUND, 1)
    canvas.set_labels(
        axes,
        title,
        x=f"{len(visible_groups)} of {len(values):,} features" if len(visible_groups) < len(values) else "",
    )
    return context.render_figure(axes, f"The features, ranked. {title}")
