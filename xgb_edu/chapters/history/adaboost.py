"""Scenes on AdaBoost, and on its sample weights as the Hessians of the exponential loss."""

import numpy as np
from markupsafe import Markup

from ...formatting.latex import highlight_latex, to_latex
from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, palette
from ...rendering.html import render_html_table
from ...scenes import Panels, SceneContext
from . import figures
from .dataset import FEATURE_NAMES, ROUND_COUNT, SIGNS, X
from .methods import AdaBoostRound, train_adaboost


def compute_rounds() -> list[AdaBoostRound]:
    return train_adaboost(X, SIGNS, ROUND_COUNT)


def render_dataset_table(rounds: list[AdaBoostRound]) -> str:
    header = ["Sample", *FEATURE_NAMES, "y", *(f"Round {index + 1}" for index in range(len(rounds)))]
    sample_weights = [boosting_round.sample_weights for boosting_round in rounds]
    values = np.column_stack([np.arange(len(X)) + 1, X, SIGNS, *sample_weights])
    rows = [list(map(format_number, row)) for row in values]
    return render_html_table(header, rows, "The dataset, and the sample weights at the start of each round")


def draw_adaboost(context: SceneContext) -> Panels:
    round_number = figures.select_round(context, 2)
    rounds = context.get_cached(compute_rounds)
    margins, weights, stump, error, vote = rounds[round_number - 1]
    is_misclassified = stump.predict(X) != SIGNS
    sizes = figures.compute_marker_sizes(weights)

    stump_axes = figures.create_feature_plane(
        context, f"Stump {round_number}: {figures.describe_stump(stump)}"
    )
    figures.shade_predictions(stump_axes, 0.5 * stump.predict(figures.GRID))
    figures.draw_split(stump_axes, stump, figures.ADABOOST_COLOR, gid="move-split")
    figures.draw_samples(stump_axes, X[:, 0], X[:, 1], sizes)
    figures.draw_rings(stump_axes, is_misclassified, sizes)
    label_offsets = np.where(is_misclassified, figures.compute_ring_sizes(sizes), sizes)
    figures.label_samples(stump_axes, weights, "{:.3f}".format, [stump], label_offsets)
    canvas.draw_legend(stump_axes, figures.SIGN_LEGEND)

    is_ensemble_error = (margins + vote * stump.predict(X)) * SIGNS <= 0
    grid_margins = np.sum([item.vote * item.stump.predict(figures.GRID) for item in rounds[:round_number]], 0)
    ensemble_axes = figures.create_feature_plane(
        context, f"Ensemble of {format_count(round_number, 'stump')}"
    )
    figures.shade_predictions(ensemble_axes, np.tanh(grid_margins))
    figures.draw_samples(ensemble_axes, *X.T)
    figures.draw_rings(ensemble_axes, is_ensemble_error)
    canvas.draw_legend(ensemble_axes, [("◯ misclassified", palette.FOREGROUND)])

    error_terms = " + ".join(map(to_latex, weights[is_misclassified]))
    return Panels(
        [
            context.render_figure(stump_axes, "The weighted samples, and the class that the stump predicts"),
            context.render_figure(ensemble_axes, "The class that the weighted vote of the stumps predicts"),
        ],
        Markup(
            "Stump {} misclassifies {} with a total weight of err\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{}, "
            "so its vote counts with strength α\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}<b>{}</b>. "
            "The ensemble now misclassifies <b>{}</b> of the {} samples."
        ).format(
            round_number,
            format_count(int(is_misclassified.sum()), "sample"),
            format_number(error),
            format_number(vote),
            int(is_ensemble_error.sum()) or "none",
            len(X),
        ),
        Markup(
            "These samples have two features, x₁ and x₂, and a class y of −1 or +1. "
            "<b>AdaBoost</b> (Freund and Schapire, 1997) fits each stump to weighted samples, and then raises the "
            "weights of the samples that the stump misclassified. The ensemble takes a weighted vote "
            "of its stumps. A marker's area shows the sample weight D, and shading shows the predicted class."
        ),
        [
            rf"\text{{err}} = {error_terms} = {to_latex(error)} \qquad "
            rf"\alpha = \tfrac{{1}}{{2}} \ln \frac{{1 - \text{{err}}}}{{\text{{err}}}} = {to_latex(vote)}",
            rf"\text{{Multiply }} D \text{{ by }} e^{{\alpha}} = {to_latex(np.exp(vote))} "
            rf"\text{{ if the sample is misclassified, and by }} e^{{-\alpha}} = {to_latex(np.exp(-vote))} "
            r"\text{ otherwise.} \qquad \text{Then rescale the weights to sum to 1.}",
        ],
        "Some versions, such as SAMME in the scikit-learn library, omit the ½ in α. The predicted classes are the same.",
        sections={"Dataset and sample weights": lambda: render_dataset_table(rounds)},
    )


def draw_exponential_loss(context: SceneContext) -> Panels:
    round_number = figures.select_round(context, 4)
    rounds = context.get_cached(compute_rounds)
    margins, weights, *_ = rounds[round_number - 1]
    signed_margins = SIGNS * margins
    h = np.exp(-signed_margins)
    sample_numbers, heaviest_index = np.arange(len(X)) + 1, int(weights.argmax())

    loss_axes = context.create_axes(0.5, figures.FIGURE_HEIGHT)
    limits = canvas.compute_limits([SIGNS * item.margins for item in rounds])
    curve_margins = np.linspace(*limits, 80)
    loss_axes.set(xlim=limits, ylim=(0, np.exp(-limits[0])))
    canvas.draw_line(loss_axes, [0, 0], loss_axes.get_ylim(), palette.MUTED, 1, linestyle="--")
    canvas.draw_line(loss_axes, curve_margins, np.exp(-curve_margins), palette.FOREGROUND)
    canvas.draw_segments(loss_axes, (signed_margins, 0), (signed_margins, h), palette.H, 3, gid="move-h")
    canvas.draw_points(loss_axes, signed_margins, h, palette.H, 12, gid="move-samples", zorder=4)
    canvas.draw_annotation(
        loss_axes,
        signed_margins[heaviest_index],
        h[heaviest_index],
        f"sample {heaviest_index + 1}",
        y_offset=13,
    )
    canvas.set_labels(loss_axes, "Exponential loss L", "y·m (negative if misclassified)")

    weight_axes = context.create_axes(0.5, figures.FIGURE_HEIGHT)
    max_weight = max(item.sample_weights.max() for item in rounds)
    weight_axes.set(xlim=(0.3, len(X) + 0.7), ylim=(0, 1.15 * max_weight), xticks=sample_numbers)
    bar_width = 0.7 * weight_axes.bbox.width / len(X)
    canvas.draw_segments(
        weight_axes,
        (sample_numbers, 0),
        (sample_numbers, weights),
        figures.ADABOOST_COLOR,
        bar_width,
        solid_capstyle="butt",
        gid="move-weights",
    )
    canvas.draw_points(weight_axes, sample_numbers, h / h.sum(), palette.BACKGROUND, 16, gid="move-outlines")
    canvas.draw_points(weight_axes, sample_numbers, h / h.sum(), palette.H, 12, gid="move-hessians")
    canvas.set_labels(weight_axes, "Sample weights", "sample")
    canvas.draw_legend(weight_axes, [("■ AdaBoost's D", figures.ADABOOST_COLOR), ("● h / H", palette.H)])

    normalized_h = to_latex(h[heaviest_index] / h.sum())
    return Panels(
        [
            context.render_figure(loss_axes, "The exponential loss, with each sample marked on the curve"),
            context.render_figure(weight_axes, "Each sample's AdaBoost weight equals its normalized Hessian"),
        ],
        Markup(
            "At the start of round {}, AdaBoost gives sample {} the weight <b>{}</b>. That weight is the sample's "
            "Hessian h divided by the sum H of all Hessians, and the same holds for every sample."
        ).format(round_number, heaviest_index + 1, format_number(weights[heaviest_index])),
        Markup(
            "Each stump votes +α or −α on a sample, and the sum of these votes is the margin m. "
            "AdaBoost reduces "
            "the <b>exponential loss</b> L, which grows quickly when m and the target y have opposite signs. "
            "Compare the bars with the dots in each round."
        ),
        [
            r"L = e^{-ym} \qquad g = {-y}\,e^{-ym} \qquad h = y^2 e^{-ym} = e^{-ym} \qquad -g/h = y",
            rf"D_{{{heaviest_index + 1}}} = h_{{{heaviest_index + 1}}} / H = "
            rf"{to_latex(h[heaviest_index])} / {to_latex(h.sum())} = {highlight_latex(normalized_h)}",
        ],
        "For this loss, h equals L and −g/h equals y. So AdaBoost fits each tree to −g/h with sample "
        "weights h, as XGBoost does. Samples with equal y·m coincide on the curve.",
    )
