"""Scenes on weighting one row, and on weighting all rows of one class."""

from dataclasses import replace

import numpy as np
from markupsafe import Markup

from ...formatting.latex import highlight_latex, to_latex, to_latex_operand
from ...formatting.notation import latex_symbols
from ...formatting.numbers import format_count, format_number
from ...rendering import apartments, canvas, palette
from ...scenes import Panels, SceneContext
from .datasets import (
    APARTMENTS,
    AREA,
    BASE_SCORE,
    FIGURE_HEIGHT,
    UNREGULARIZED_SETTINGS,
    create_single_feature_dataset,
)

# The root's threshold is forced, so that it does not change with the weight.
WEIGHTED_ROW, FORCED_THRESHOLD = 2, 65.0
GROUP_SIZE, POSITIVE_COUNTS = 100, np.array([2, 5, 10, 15, 25, 40, 60])
EXAMPLE_GROUP = 2  # The scene's text describes this group.
IMBALANCED_DATASET = create_single_feature_dataset(
    np.arange(len(POSITIVE_COUNTS)).repeat(GROUP_SIZE),
    (np.arange(GROUP_SIZE) < POSITIVE_COUNTS[:, None]).ravel(),
    ("no", "yes"),
)


def draw_sample_weight(context: SceneContext) -> Panels:
    weight = context.add_slider("weight", "Sample weight", range(1, 9), 2, animated=True)
    weights = np.where(np.arange(len(AREA)) == WEIGHTED_ROW, weight, 1)
    datasets = (
        replace(APARTMENTS, weights=weights * 1.0),
        replace(APARTMENTS, X=APARTMENTS.X.repeat(weights, axis=0), y=APARTMENTS.y.repeat(weights)),
    )
    run, duplicated_run = (
        context.train_independent(
            dataset, **UNREGULARIZED_SETTINGS, base_score=BASE_SCORE, forced={(0, ""): (0, FORCED_THRESHOLD)}
        ).run
        for dataset in datasets
    )
    leaf, predictions = run.node(0, "L"), run.margins[1, :, 0]
    axes = apartments.configure_axes(context.create_axes(height=390))
    apartments.draw_step_function(axes, predictions)
    apartments.draw_residuals(axes, AREA, APARTMENTS.y, predictions)
    canvas.draw_points(
        axes,
        AREA[WEIGHTED_ROW],
        APARTMENTS.y[WEIGHTED_ROW],
        palette.LEFT,
        14 * weight**0.5,
        gid="move-heavy",
        zorder=5,
    )
    apartments.draw_points(axes, AREA, APARTMENTS.y, predictions=predictions)
    apartments.draw_label(
        axes, AREA[WEIGHTED_ROW], APARTMENTS.y[WEIGHTED_ROW], f"weight {weight}", palette.LEFT, 40
    )
    apartments.draw_label(
        axes, FORCED_THRESHOLD - 24, predictions[0], format_number(predictions[0]), palette.ACCENT, 14
    )
    rows = run.rows(0, "L")
    factors = [highlight_latex(rf"{weight} \times") if row == WEIGHTED_ROW else "" for row in rows.tolist()]
    G, H = (
        " + ".join(
            f"{factor} {to_latex_operand(value)}" for factor, value in zip(factors, values[rows], strict=True)
        )
        for values in (BASE_SCORE - APARTMENTS.y, np.ones(len(AREA)))
    )
    return Panels(
        [
            context.render_figure(
                axes, f"The left leaf's prediction when one apartment has a sample weight of {weight}"
            )
        ],
        Markup(
            "With a sample weight of {}, the left leaf predicts <b>{}</b>. "
            "Listing that apartment {}, with no weight, also gives <b>{}</b>."
        ).format(
            weight,
            format_number(predictions[0]),
            format_count(weight, "time"),
            format_number(duplicated_run.margins[1, 0, 0]),
        )
        if weight > 1
        else Markup(
            "With a sample weight of 1, the marked apartment counts like any other, and the left leaf predicts <b>{}</b>."
        ).format(format_number(predictions[0])),
        Markup(
            "A <b>sample weight</b> multiplies the gradient and the Hessian of one row, and the other formulas stay the "
            "same. Change the weight of the marked apartment, and watch the prediction of its leaf."
        ),
        [
            rf"G = {G} = {to_latex(leaf.G)} \qquad H = {H} = {to_latex(leaf.H)}",
            rf"\text{{base score}} + {latex_symbols.optimal_weight} = {to_latex(BASE_SCORE)} - "
            rf"{to_latex(leaf.G)} / {to_latex(leaf.H)} = "
            rf"{to_latex(predictions[0])}",
        ],
        "XGBoost's parameter is sample_weight. Here λ = 0.",
    )


def draw_class_weight(context: SceneContext) -> Panels:
    scale = context.add_slider("scale", "scale_pos_weight", (1, 2, 3, 5, 10, 20), 5, animated=True)
    run = context.train_independent(IMBALANCED_DATASET, n_estimators=12, scale_pos_weight=float(scale)).run
    positive_rates, p = POSITIVE_COUNTS / GROUP_SIZE, run.predict(IMBALANCED_DATASET.X[::GROUP_SIZE])
    axes = context.create_axes(height=FIGURE_HEIGHT)
    axes.set(xlim=(0, 0.65), ylim=(0, 1.08))
    canvas.draw_line(axes, [0, 0.65], [0, 0.65], palette.MUTED, linestyle="--")
    canvas.draw_annotation(axes, 0.52, 0.52, "p = observed rate", palette.MUTED, -26)
    canvas.draw_segments(
        axes, (positive_rates, positive_rates), (positive_rates, p), palette.G, 3, gid="move-gaps"
    )
    canvas.draw_points(axes, positive_rates, p, palette.ACCENT, 14, gid="move-groups")
    canvas.draw_annotation(
        axes,
        positive_rates[EXAMPLE_GROUP],
        p[EXAMPLE_GROUP],
        format_number(p[EXAMPLE_GROUP], 3),
        palette.ACCENT,
        14,
    )
    canvas.set_labels(axes, "Predicted probability p", x="observed rate of y = 1 in the group")
    positive_count, negative_count = (
        POSITIVE_COUNTS[EXAMPLE_GROUP],
        GROUP_SIZE - POSITIVE_COUNTS[EXAMPLE_GROUP],
    )
    uncalibrated_text = (
        "The groups keep their order, but p exceeds the observed rate, so the model is not <b>calibrated</b>."
    )
    calibration_text = (
        "Each probability matches the observed rate, so the model is <b>calibrated</b>."
        if scale == 1
        else uncalibrated_text
    )
    weighted_count = rf"{highlight_latex(str(scale))} \times {positive_count}"
    return Panels(
        [
            context.render_figure(
                axes, "Each group's predicted probability against its observed rate of y = 1"
            )
        ],
        Markup(
            "In the group where {:.0%} of the rows have y = 1, the model predicts {:.0%}. " + calibration_text
        ).format(positive_rates[EXAMPLE_GROUP], p[EXAMPLE_GROUP]),
        "When one class is rare, scale_pos_weight can give every row with y = 1 a larger sample weight. "
        f"Each dot is a group of {GROUP_SIZE} rows with identical features.",
        [
            rf"p = \frac{{{weighted_count}}}{{{weighted_count} + {negative_count}}} = {to_latex(p[EXAMPLE_GROUP], 3)}"
        ],
        "The model is trained until the probabilities converge.",
    )
