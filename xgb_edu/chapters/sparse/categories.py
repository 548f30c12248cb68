"""Compare one-hot and ordinal encodings of a categorical column."""

from string import ascii_uppercase

import numpy as np
from markupsafe import Markup

from ...analysis import Lesson
from ...data.dataset import Dataset, Feature
from ...formatting.notation import symbols
from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, palette
from ...rendering.selection import find_leaf_path
from ...scenes import Panels, SceneContext

N_ROWS, N_ROUNDS, NOISE_STD = 600, 30, 1.0
TARGET_LOSS_RATIO = 1.1  # A loss within 10% of the minimum counts as reaching it.
ORDERS = {"rising": "increasing from A", "shuffled": "shuffled"}
SYNTHETIC_DATA_NOTE = f"The {N_ROWS} rows are synthetic: each target is its category's mean plus noise."


def generate_encoded_datasets(n_categories: int, order: str) -> tuple[Dataset, Dataset]:
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.arange(N_ROWS) % n_categories)
    noise, effects = rng.normal(0, NOISE_STD, N_ROWS), np.linspace(0, 10, n_categories)
    y = (effects if order == "rising" else rng.permutation(effects))[codes] + noise
    one_hot_features = tuple(Feature("grade", letter) for letter in ascii_uppercase[:n_categories])
    return (
        Dataset("one-hot", "One-hot", np.eye(n_categories)[codes], y, one_hot_features, "y", (), 0.3),
        Dataset("codes", "Ordinal", codes[:, None] * 1.0, y, (Feature("grade code"),), "y", (), 0.3),
    )


def _train_both_encodings(context: SceneContext, rounds: int) -> list[Lesson]:
    n_categories = context.add_slider("categories", "Categories", range(4, 27), 16)
    depth = context.add_slider("depth", "Depth", range(1, 5), 3)
    datasets = context.get_cached(
        generate_encoded_datasets, n_categories, context.add_choice("order", "Category means", ORDERS)
    )
    return [context.train_independent(dataset, n_estimators=rounds, max_depth=depth) for dataset in datasets]


def draw_first_trees(context: SceneContext) -> Panels:
    lessons = _train_both_encodings(context, 1)
    figures, leaf_percentages, total_gains = [], [], []
    codes = lessons[1].run.train.X[:, 0]
    x = codes + np.random.default_rng(0).uniform(-0.25, 0.25, len(codes))
    categories, example_rows = np.unique(codes, return_index=True)
    for lesson in lessons:
        run, axes = lesson.run, context.create_axes(0.5)
        tree = run.trees[0]
        canvas.draw_points(axes, x, -run.gradients(0)[0], palette.MUTED + "99", 4)
        y = [tree[find_leaf_path(lesson, 0, row)].weight for row in example_rows]
        canvas.draw_segments(axes, (categories - 0.5, y), (categories + 0.5, y), palette.ACCENT, 4)
        axes.set_xticks(categories, ascii_uppercase[: len(categories)])
        canvas.set_labels(
            axes, f"{lesson.dataset.title}: {format_count(run.n_features, 'column')}", "category"
        )
        canvas.draw_legend(
            axes, [("● residual", palette.MUTED), (f"━ leaf weight {symbols.optimal_weight}", palette.ACCENT)]
        )
        figures.append(
            context.render_figure(
                axes, f"{lesson.dataset.title}: the first tree's leaf weights and the residuals"
            )
        )
        largest_leaf_share = max(leaf.n_rows for leaf in tree.leaves) / len(codes)
        leaf_percentages.append(f"{largest_leaf_share:.0%}")
        total_gains.append(format_number(sum(node.split.gain for node in tree.splits)))
    conclusion = Markup(
        "The tree's total {} is <b>{}</b> with one-hot encoding and <b>{}</b> with ordinal encoding. The "
        "largest leaf holds {} of the rows in the one-hot tree and {} in the ordinal tree."
    )
    return Panels(
        figures,
        conclusion.format(symbols.gain, *total_gains, *leaf_percentages),
        Markup(
            "<b>One-hot encoding</b> gives each category its own 0/1 column, so a split separates only one "
            "category from the rest. <b>Ordinal encoding</b> numbers the categories 0, 1, 2, … in one "
            "column, so a split can separate many at once."
        ),
        note=SYNTHETIC_DATA_NOTE,
    )


def draw_encoding_losses(context: SceneContext) -> Panels:
    curves = {
        lesson.dataset.title: lesson.run.held_out_loss for lesson in _train_both_encodings(context, N_ROUNDS)
    }
    target_loss, axes, round_texts = (
        TARGET_LOSS_RATIO * min(curve.min() for curve in curves.values()),
        context.create_axes(),
        [],
    )
    axes.set(xlim=(0, N_ROUNDS), ylim=(0, 1.05 * max(curve.max() for curve in curves.values())))
    canvas.draw_line(axes, [0, N_ROUNDS], [target_loss] * 2, palette.MUTED, 1, linestyle=":")
    colors = palette.get_class_color(0), palette.get_class_color(1)
    for (title, curve), color, linestyle in zip(curves.items(), colors, ("--", "-"), strict=True):
        canvas.draw_line(
            axes, np.arange(len(curve)), curve, color, 3, linestyle=linestyle, gid=f"move-{title}"
        )
        first_rounds = np.flatnonzero(curve <= target_loss)[:1].tolist()
        for round_count in first_rounds:
            canvas.draw_labeled_point(axes, round_count, curve[round_count], str(round_count), color)
        round_texts.append(
            format_count(first_rounds[0], "round") if first_rounds else f"more than {N_ROUNDS} rounds"
        )
    canvas.set_labels(axes, "Validation loss", "boosting rounds")
    canvas.draw_legend(axes, [("╌ one-hot", colors[0]), ("─ ordinal", colors[1])])
    return Panels(
        [context.render_figure(axes, "Validation loss by round under both encodings")],
        Markup(
            "The dotted line is {:.0%} above the lowest validation loss. To reach the line, one-hot encoding takes "
            "<b>{}</b> and ordinal encoding takes <b>{}</b>."
        ).format(TARGET_LOSS_RATIO - 1, *round_texts),
        "Each curve shows the validation loss under one encoding. Ordinal encoding helps most when "
        "neighboring categories have similar targets. Shuffle the category means to see how much the order "
        "matters.",
        note=SYNTHETIC_DATA_NOTE,
        links=[context.link_to_page("See how XGBoost orders categories itself", "options", at="categories")],
    )
