"""The scene that benchmarks logistic regression against the booster on request."""

import numpy as np
from markupsafe import Markup

from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, palette
from ...rendering.html import render_html_table
from ...scenes import Panels, SceneContext
from . import benchmark
from .benchmark import N_PAIRS, BenchmarkResult, SyntheticSpec, generate_data, run_trial

TRIAL_COUNT, PREVIEW_ROW_COUNT = 5, 40
MODELS = {"linear": "logistic regression", "trees": "boosted trees"}
SIGNALS = {
    "additive": "Every feature raises or lowers the log-odds, independently of the others.",
    "interacting": f"Only {N_PAIRS} pairs of features matter: a pair raises the log-odds if exactly one of the two is 1.",
}
DEFAULT_WIDTH, DEFAULT_PERCENT = 100, 5


def draw_linear_benchmark(context: SceneContext) -> Panels:
    width = context.add_slider("width", "Features", (20, 50, 100, 200, 400), DEFAULT_WIDTH)
    percent = context.add_slider(
        "density", "Nonzero values", (1, 2, 5, 10, 20), DEFAULT_PERCENT, "{}%".format
    )
    signal = context.add_choice("signal", "Signal", {name: name for name in SIGNALS}, kind="buttons")
    for name in ("width", "density", "signal"):
        context.reset_on_change(name, "run")
    spec = SyntheticSpec(width, percent / 100, signal == "interacting")
    intro = (
        "Logistic regression predicts the log-odds as a weighted sum of the features. This dataset is wide "
        f"(it has many features) and sparse (most values are 0). {SIGNALS[signal]}"
    )
    if not context.get_raw_value("run"):
        mean_nonzero_text = format_number(width * spec.density)
        noun = "value" if mean_nonzero_text == "1" else "values"
        conclusion = (
            f"A row of {width} features has {mean_nonzero_text} nonzero {noun} on average. Will "
            f"{' or '.join(MODELS.values())} have the lower loss?"
        )
        if context.is_static and (width, percent) != (
            DEFAULT_WIDTH,
            DEFAULT_PERCENT,
        ):  # Precomputing all would take minutes.
            note = (
                f"This comparison needs Python. Results are precomputed only for {DEFAULT_WIDTH} features "
                f"and {DEFAULT_PERCENT}% nonzero values."
            )
            return Panels([_draw_sparsity_pattern(context, spec)], conclusion, intro, note=note)
        context.add_buttons(context.link_to_values("Run the comparison", run=1))
        return Panels(
            [_draw_sparsity_pattern(context, spec)],
            conclusion,
            intro,
            note="The comparison takes a few seconds.",
        )
    trials = []
    for seed in range(TRIAL_COUNT):
        context.report_progress(f"Tuning both models: dataset {seed + 1} of {TRIAL_COUNT}")
        trials.append(context.get_cached(run_trial, spec, seed))
    result = BenchmarkResult(tuple(trials))
    capped_count = sum(
        trial.rounds > benchmark.MAX_ROUND_COUNT - benchmark.EARLY_STOPPING_ROUNDS for trial in trials
    )
    note = (
        f"On {format_count(capped_count, 'dataset')}, boosting reached the limit on rounds, so more rounds "
        "might have lowered its loss."
    )
    return Panels(
        [_draw_test_losses(context, result)],
        describe_benchmark(spec, result),
        intro,
        note=note if capped_count else "",
        sections={"A fair race": lambda: _render_trial_table(result)},
    )


def describe_benchmark(spec: SyntheticSpec, result: BenchmarkResult) -> Markup:
    difference_text = (
        f"{abs(result.loss_differences.mean()):.3f} ± {result.margin_of_error:.3f} (95% confidence interval)"
    )
    if result.winner is None:
        return Markup("<b>Neither model is clearly better.</b> The mean losses differ by {}.").format(
            difference_text
        )
    linear_wins = result.winner == "linear"
    summary = Markup("<b>{} did better</b> on {} of {} datasets, by {}.").format(
        MODELS[result.winner].capitalize(),
        int(((result.loss_differences > 0) == linear_wins).sum()),
        len(result.trials),
        difference_text,
    )
    if linear_wins == spec.has_interactions:
        return summary
    if linear_wins:
        return summary + " It fits all features at once, while a split on a rare feature affects few rows."
    return (
        summary + " A weighted sum cannot express “one or the other, but not both”; two levels of splits can."
    )


def _draw_sparsity_pattern(context: SceneContext, spec: SyntheticSpec) -> str:
    axes, (row, column) = context.create_axes(), generate_data(spec, 0, PREVIEW_ROW_COUNT).X.nonzero()
    affects_y = column < (2 * N_PAIRS if spec.has_interactions else spec.width)
    for mask, color in ((~affects_y, palette.MUTED), (affects_y, palette.ACCENT)):
        canvas.draw_points(
            axes, column[mask] + 1, row[mask] + 1, color, np.clip(axes.bbox.width / spec.width, 3, 7)
        )
    axes.set(xlim=(0, spec.width + 1), ylim=(PREVIEW_ROW_COUNT + 1, 0))
    canvas.set_labels(axes, f"Nonzero values in {PREVIEW_ROW_COUNT} rows", "feature", "row")
    legend = [("● affects y", palette.ACCENT)]
    if spec.has_interactions:
        legend.append(("● no effect", palette.MUTED))
    canvas.draw_legend(axes, legend)
    return context.render_figure(axes, "The nonzero values of a synthetic dataset")


def _draw_test_losses(context: SceneContext, result: BenchmarkResult) -> str:
    axes, scores = context.create_axes(), np.array([result.linear_losses, result.booster_losses])
    bounds = {
        "true probabilities": np.mean([trial.oracle_loss for trial in result.trials]),
        "constant prediction": np.mean([trial.baseline_loss for trial in result.trials]),
    }
    axes.set(xlim=(-0.5, 1.5), ylim=canvas.compute_limits([*scores.ravel(), *bounds.values()], 0.12))
    canvas.draw_segments(axes, (0, scores[0]), (1, scores[1]), palette.MUTED, 1)
    for model_index, losses in enumerate(scores):
        canvas.draw_points(
            axes, np.full(len(losses), model_index), losses, palette.get_class_color(model_index), 12
        )
        canvas.draw_annotation(
            axes, model_index, losses.max(), f"mean {losses.mean():.3f}", palette.get_class_color(model_index)
        )
    for label, loss in bounds.items():
        canvas.draw_line(axes, [-0.5, 1.5], [loss] * 2, palette.MUTED, 1.2, linestyle=":")
        canvas.draw_annotation(
            axes, 0.5, loss, label, palette.MUTED, 6 if label == "constant prediction" else -16
        )
    axes.set_xticks([0, 1], MODELS.values())
    canvas.set_labels(axes, "Test log loss (lower is better)", "one line per synthetic dataset")
    return context.render_figure(axes, "Both models' test loss on each dataset")


def _render_trial_table(result: BenchmarkResult) -> Markup:
    rows = [
        (
            f"{trial.linear_loss:.3f}",
            f"{trial.booster_loss:.3f}",
            format_number(trial.C),
            trial.depth,
            trial.rounds,
        )
        for trial in result.trials
    ]
    return Markup("<p>{}</p>").format(
        f"Both models use a training set of {benchmark.N_TRAIN:,} rows, a validation set of "
        f"{benchmark.N_TUNE:,} rows to choose hyperparameters, and a test set of {benchmark.N_TEST:,} rows "
        f"for the final loss. For scikit-learn's logistic regression, we try {len(benchmark.C_VALUES)} "
        "values of C, the inverse strength of its L2 regularization. For boosting, we try depths "
        f"{' and '.join(map(str, benchmark.DEPTHS))}, with early stopping and at most "
        f"{benchmark.MAX_ROUND_COUNT} rounds."
    ) + render_html_table((*MODELS.values(), "chosen C", "chosen depth", "chosen rounds"), rows)
