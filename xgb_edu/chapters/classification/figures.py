"""Figures of one row in a multiclass model: its paths through the grid of trees, and one bar per class."""

import numpy as np
from numpy.typing import NDArray

from ...analysis import Lesson
from ...formatting.numbers import format_number
from ...rendering import canvas, marks, palette
from ...rendering.names import format_class_name
from ...rendering.selection import find_leaf_path
from ...scenes import SceneContext

MAX_CLASS_COUNT, MAX_THUMBNAIL_DEPTH = 4, 5


def _compute_page_range(index: int, item_count: int, page_size: int) -> range:
    return range(item_count)[index // page_size * page_size :][:page_size]


def render_tree_grid(context: SceneContext, lesson: Lesson, row: int, selected_tree: int) -> str:
    """Render the trees near `selected_tree`, with one column per round and one grid row per class.

    The values in each grid row sum to the margin of `row` for that class.
    """
    run, axes = lesson.run, marks.create_blank_axes(*context.compute_figure_size())
    rounds = _compute_page_range(
        lesson.get_round_index(selected_tree), run.n_rounds, 2 if context.is_narrow else 6
    )
    classes = _compute_page_range(lesson.get_output_index(selected_tree), run.n_outputs, MAX_CLASS_COUNT)
    axes.set(xlim=(rounds.start - 1.5, rounds.stop + 0.5), ylim=(classes.stop, classes.start - 0.25))
    total_label = "margin ŷ" if rounds.stop == run.n_rounds else "subtotal"
    headers = [
        "subtotal" if rounds.start else "base score",
        *(f"round {round_index + 1}" for round_index in rounds),
        total_label,
    ]
    for x, header in enumerate(headers, rounds.start - 1):
        canvas.draw_annotation(axes, x, classes.start, header)
    for class_index in classes:
        color, (initial_margin, final_margin) = (
            palette.get_class_color(class_index),
            run.margins[[rounds.start, rounds.stop], row, class_index],
        )
        edges, path_edges = [], []
        for round_index in rounds:
            index = round_index * run.n_outputs + class_index
            tree, leaf = run.trees[index], find_leaf_path(lesson, index, row)
            paths = [node.path for node in tree.reachable_nodes if len(node.path) <= MAX_THUMBNAIL_DEPTH]
            level_height, coordinates = (
                0.5 / max(1, *map(len, paths)),
                {"": (round_index, class_index + 0.12)},
            )
            for path in paths[1:]:
                x0, y0 = coordinates[path[:-1]]
                coordinates[path] = (
                    x0 + (0.45 if path[-1] == "R" else -0.45) / 2 ** len(path),
                    y0 + level_height,
                )
            edges += [(*coordinates[path[:-1]], *coordinates[path]) for path in paths]
            path_edges += [
                (*coordinates[path[:-1]], *coordinates[path]) for path in paths if leaf.startswith(path)
            ]
            value = tree[leaf].value
            canvas.draw_annotation(
                axes,
                round_index,
                class_index + 0.85,
                ("+" if value >= 0 else "") + format_number(value, 3),
                color,
                0,
            )
        for segments, style in ((edges, (palette.MUTED, 1.2)), (path_edges, (color, 4))):
            canvas.draw_segments(
                axes, *np.transpose(segments).reshape(2, 2, -1), *style, solid_capstyle="round"
            )
        canvas.draw_annotation(
            axes, rounds.start - 1, class_index + 0.45, format_class_name(lesson, class_index, 10), color, 0
        )
        canvas.draw_annotation(
            axes, rounds.start - 1, class_index + 0.85, format_number(initial_margin, 3), color, 0
        )
        canvas.draw_annotation(
            axes, rounds.stop, class_index + 0.85, f"= {format_number(final_margin, 3)}", color, 0
        )
    round_index, class_index = divmod(selected_tree, run.n_outputs)
    x_offsets, y_offsets = (
        np.array([-0.47, 0.47, 0.47, -0.47, -0.47]),
        np.array([0.02, 0.02, 0.96, 0.96, 0.02]),
    )
    canvas.draw_line(axes, round_index + x_offsets, class_index + y_offsets, palette.ACCENT, gid="move-frame")
    return context.render_figure(axes, "A tree for each round and class, with one row's path through each")


def render_class_bars(
    context: SceneContext,
    lesson: Lesson,
    row: int,
    round_count: int,
    plots: dict[str, tuple[NDArray, NDArray]],
) -> list[str]:
    """Render one bar chart per entry of `plots`, for the true class of `row` and the highest-margin classes.

    `plots` maps a title to the per-class values and the values that the axis limits must include.
    """
    true_class = int(lesson.run.train.y[row])
    figures: list[str] = []
    order = dict.fromkeys([true_class, *np.argsort(-lesson.run.margins[round_count, row]).tolist()])
    classes = sorted(list(order)[:MAX_CLASS_COUNT])
    names = [
        format_class_name(lesson, class_index, 9) + (" ✓" if class_index == true_class else "")
        for class_index in classes
    ]
    count_note = f"; {len(classes)} of {len(order)} shown" if len(classes) < len(order) else ""
    for title, (values, limits) in plots.items():
        axes = context.create_axes(1 / len(plots))
        marks.set_limits_with_zero(axes, limits)
        marks.draw_bars(
            axes, names, values[classes], [*map(palette.get_class_color, classes)], str(len(figures))
        )
        canvas.set_labels(axes, title, x=f"✓ the row's true class{count_note}")
        figures.append(context.render_figure(axes, f"{title}, for each class"))
    return figures
