"""Categorical splits: sort the categories by their individual T*, then scan them like numeric values."""

from itertools import product

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from ...engine import formulas as engine
from ...engine.node_params import NodeParams
from ...formatting.notation import format_gain, symbols
from ...formatting.numbers import format_number
from ...rendering import canvas, marks, palette
from ...rendering.apartments import format_signed
from ...scenes import Panels, SceneContext
from .datasets import create_single_feature_dataset

RENTS_BY_DISTRICT = {
    "Docks": (600, 800),
    "Hill": (1300, 1500),
    "Lake": (1100, 1200, 1300),
    "Mill": (500, 600, 700),
    "Park": (1200, 1400),
    "Quay": (800, 900, 1000),
}
DISTRICT_NAMES = tuple(RENTS_BY_DISTRICT)
DISTRICT_CODES = np.repeat(np.arange(len(DISTRICT_NAMES)), [*map(len, RENTS_BY_DISTRICT.values())])
DISTRICTS = create_single_feature_dataset(
    DISTRICT_CODES, np.concatenate([*RENTS_BY_DISTRICT.values()]), codes=DISTRICT_NAMES
)
ORDER_LABELS = {"sorted": "By leaf weight", "names": "By name"}


def compute_partition_gains(left_masks: NDArray, G: NDArray, H: NDArray, node_params: NodeParams) -> NDArray:
    """Return one gain per row of `left_masks`, a (splits, categories) mask of the categories that go left."""
    sides = (left_masks, ~left_masks, np.ones_like(left_masks))
    return engine.compute_gain(*(engine.compute_score(side @ G, side @ H, node_params) for side in sides))


def draw_categorical_split(context: SceneContext) -> Panels:
    is_sorted = context.add_choice("order", "Order", ORDER_LABELS, kind="buttons") == "sorted"
    run = context.train_independent(DISTRICTS, enable_categorical=True, tree_method="hist", max_depth=1).run
    category_count, node_params = len(DISTRICT_NAMES), run.params.root_params
    G, H = (np.bincount(DISTRICT_CODES, values) for values in run.gradients(0))
    order = np.array(run.sweep(0, "", 0).categories) if is_sorted else np.arange(category_count)
    ranks, T = np.argsort(order), engine.compute_leaf_weight(G, H, node_params)
    gains = compute_partition_gains(ranks < np.arange(1, category_count)[:, None], G, H, node_params)
    exhaustive_gains = compute_partition_gains(
        np.array(
            [(True, *other_flags) for other_flags in product((False, True), repeat=category_count - 1)][:-1]
        ),
        G,
        H,
        node_params,
    )
    context.reset_on_change("order", "cut")
    left_count = context.add_slider(
        "cut", "Districts on the left", range(1, category_count), int(gains.argmax()) + 1, animated=True
    )

    axes = context.create_axes(height=490)
    axes.set_xlim(-0.6, category_count - 0.4)
    axes.set_xticks(range(category_count), [DISTRICT_NAMES[code] for code in order])
    marks.set_limits_with_zero(axes, T, 0.2)
    for code, x in enumerate(ranks.tolist()):
        color = palette.LEFT if x < left_count else palette.RIGHT
        canvas.draw_segments(axes, (x, 0), (x, T[code]), color, 0.1 * axes.bbox.width, gid=f"move-bar-{code}")
        canvas.draw_annotation(axes, x, T[code], format_signed(T[code]), y_offset=7 if T[code] > 0 else -18)
    canvas.draw_line(
        axes,
        [left_count - 0.5] * 2,
        [axes.get_ylim()[0], 1.2 * T.max()],
        palette.FOREGROUND,
        1.5,
        linestyle="--",
        gid="move-divider",
    )
    canvas.draw_annotation(
        axes,
        left_count - 0.5,
        axes.get_ylim()[1],
        f"{symbols.gain} {format_number(gains[left_count - 1])}",
        palette.ACCENT,
        -16,
    )
    canvas.set_labels(axes, f"Leaf weight {symbols.optimal_weight} of each district", x="district")
    comparison_text = (
        "which equals" if np.isclose(gains.max(), exhaustive_gains.max()) else "which is less than"
    )
    return Panels(
        [
            context.render_figure(
                axes,
                f"The districts, sorted {ORDER_LABELS['sorted' if is_sorted else 'names'].lower()}, and split into two sets",
            )
        ],
        Markup(
            "The best of these {} splits has a gain of <b>{}</b>, {} the best gain of all {} ways to form two sets, "
            "<b>{}</b>."
        ).format(
            len(gains),
            format_gain(gains.max(), gamma=0),
            comparison_text,
            len(exhaustive_gains),
            format_gain(exhaustive_gains.max(), gamma=0),
        ),
        "The district is a categorical feature. XGBoost computes the optimal leaf weight of each district on its own, "
        "sorts the districts by that weight, and then scans the sorted order as it would scan thresholds.",
        note="XGBoost's parameter is enable_categorical. Here λ = γ = 0.",
        sections={
            "XGBoost releases": lambda: (
                "<p>XGBoost 3.2 to 3.4 sorts the categories of a feature that has at least "
                f"{format_number(run.params.one_hot_limit)} of them. XGBoost 3.5 separates one category from the "
                "others, unless max_cat_to_onehot is set.</p>"
            )
        },
    )
