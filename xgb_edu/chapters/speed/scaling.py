"""Cost against dataset size: operation counts, and timings measured on request."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ...analysis.feature_column import FeatureColumn
from ...engine.params import Params
from ...formatting.numbers import format_number
from ...rendering import canvas, palette
from ...scenes import Panels, SceneContext
from ...training.fit import fit_booster, resolve_loss, validate_rows

SHAPES = {
    "rows": {rows: (rows, 10) for rows in (2000, 8000, 32_000, 128_000)},
    "features": {features: (5000, features) for features in (4, 16, 64, 256)},
    "sweep": {rows: (rows, 1) for rows in (500, 1000, 2000, 4000, 8000)},
}
METHODS: dict[str, dict[str, Any]] = {
    "exact": {},
    "hist": {"tree_method": "hist"},
    "hist with subsampling": {"tree_method": "hist", "colsample_bytree": 0.25},
}
N_ROUNDS, DEPTH, TIME_BUDGET_SECONDS = 8, 4, 8.0
MAX_REPEAT_COUNT, REPEAT_BUDGET_SECONDS = 3, 0.25  # A short job is repeated, and its minimum time is used.


def count_operations(dimension: str, n_rows: int, n_features: int) -> dict[str, float]:
    """Count a sweep's additions, or each method's thresholds at a root, assuming distinct values."""
    if dimension == "sweep":
        return {"summing from scratch": n_rows * (n_rows - 1), "the running sum": 2 * (n_rows - 1)}
    counts: dict[str, float] = {}
    for name, settings in METHODS.items():
        params = Params.from_settings(settings)
        value_count = min(n_rows, params.max_bin) if params.tree_method == "hist" else n_rows
        counts[name] = int(n_features * params.colsample_bytree) * (value_count - 1)
    return counts


def compute_naive_sums(x: NDArray, g: NDArray) -> list[tuple[float, float]]:
    return [(g.compress(x < value).sum(), g.compress(x >= value).sum()) for value in np.unique(x)[1:]]


def _scan_column(x: NDArray, g: NDArray) -> object:
    column = FeatureColumn(x, g, np.ones(len(g)), Params())
    return column.scan_thresholds(column.thresholds)


def _measure_min_time(job: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < MAX_REPEAT_COUNT and sum(times) < REPEAT_BUDGET_SECONDS:
        start_time = time.perf_counter()
        job()
        times.append(time.perf_counter() - start_time)
    return min(times)


def measure_times(dimension: str, n_rows: int, n_features: int, _run_number: int) -> dict[str, float]:
    """Return each method's time in seconds. A new `_run_number` bypasses the cached measurement."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_features, n_rows), np.float32).T
    y = np.sin(X[:, :4]).sum(axis=1) + rng.normal(0, 0.3, n_rows)
    if dimension == "sweep":
        implementations = {"summing from scratch": compute_naive_sums, "the running sum": _scan_column}
        return {
            name: _measure_min_time(partial(implementation, X[:, 0], y))
            for name, implementation in implementations.items()
        }
    loss, model_settings = resolve_loss(None, Params()), {"n_estimators": N_ROUNDS, "max_depth": DEPTH}
    train = partial(fit_booster, validate_rows(X, y, loss), None, loss)
    # Warm up, so that compiling or loading the kernels is not timed.
    for settings in METHODS.values():
        fit_booster(
            validate_rows(X[:50], y[:50], loss), None, loss, Params.from_settings(model_settings | settings)
        )
    return {
        name: _measure_min_time(partial(train, Params.from_settings(model_settings | settings)))
        for name, settings in METHODS.items()
    }


def _format_duration(seconds: float) -> str:
    return f"{format_number(seconds, 3)} s" if seconds >= 1 else f"{format_number(1000 * seconds, 3)} ms"


def _plot_costs(
    axes: Axes,
    sizes: Sequence[int],
    costs: Sequence[Mapping[str, float]],
    format_cost: Callable[[float], str],
) -> None:
    """Plot `costs` against `sizes` on log-log axes, where an exponent appears as a slope."""
    x, heights = np.log10(sizes[: len(costs)]), np.log10([list(cost.values()) for cost in costs]).T
    powers = np.arange(np.floor(heights.min()), np.ceil(heights.max()) + 1)
    axes.set(xlim=canvas.compute_limits(x, 0.08), ylim=(powers[0], powers[-1] + 0.2 * len(powers)))
    axes.set_xticks(x, [f"{size:,}" for size in sizes[: len(costs)]])
    axes.set_yticks(powers, [format_cost(10**power) for power in powers])
    for index, (method, y) in enumerate(zip(costs[0], heights, strict=True)):
        canvas.draw_line(
            axes,
            x,
            y,
            palette.get_class_color(index),
            2.5,
            marker=palette.get_class_marker(index),
            markersize=8,
        )
        style = canvas.build_text_style(
            color=palette.get_class_color(index), transform=axes.transAxes, weight="bold"
        )
        axes.text(0.03, 0.95 - 0.06 * index, f"{'●▲■'[index]} {method}", **style)


def draw_scaling(context: SceneContext) -> Panels:
    dimension = context.add_choice(
        "what", "Increase", {"rows": "rows", "features": "features", "sweep": "rows of one feature"}
    )
    context.reset_on_change("what", "run")
    run_number = int(context.get_raw_value("run")) if context.get_raw_value("run").isdecimal() else 0
    if not context.is_static:  # A static site cannot run the measurement.
        context.add_buttons(
            context.link_to_values(
                "Measure again" if run_number else "Measure on this machine", run=run_number + 1
            )
        )
    sizes, noun = list(SHAPES[dimension]), "features" if dimension == "features" else "rows"
    title = "Additions" if dimension == "sweep" else "Thresholds at the root"
    plots: dict[str, tuple[list[dict[str, float]], Callable[[float], str]]] = {
        title: (
            [count_operations(dimension, *shape) for shape in SHAPES[dimension].values()],
            "{:,.0f}".format,
        )
    }
    if run_number:
        times: list[dict[str, float]] = []
        for size, shape in SHAPES[dimension].items():
            # The next size costs about four times as much.
            if len(times) >= 2 and 4 * sum(times[-1].values()) > TIME_BUDGET_SECONDS:
                break
            context.report_progress(f"Timing {size:,} {noun}")
            times.append(context.get_cached(measure_times, dimension, *shape, run_number))
        plots["Time"] = times, _format_duration
    figures = []
    for title, (costs, format_cost) in plots.items():
        axes = context.create_axes(1 / len(plots), left=84)
        _plot_costs(axes, sizes, costs, format_cost)
        canvas.set_labels(axes, title, f"{noun} (log scales)")
        figures.append(context.render_figure(axes, f"{title} against {noun}, for each method"))
    *leading_costs, last_cost = (
        Markup("<b>{}</b> for {}").format(format_cost(cost), name) for name, cost in costs[-1].items()
    )
    cost_summary = Markup("{} and {}").format(Markup(", ").join(leading_costs), last_cost)
    sweep_intro = (
        "Summing from scratch reads every row at every threshold, so its cost grows with the square of the "
        "number of rows. After pre-sorting, a running sum reads each row once."
    )
    training_intro = (
        "The exact greedy algorithm (exact) tries a threshold between every two neighboring values. The "
        "histogram method (hist) still reads every row, but tries only the bin edges. Column subsampling "
        "reduces the work further."
    )
    note = "The datasets are synthetic."
    if dimension != "sweep":
        row_count, feature_count = SHAPES[dimension][sizes[0]]
        fixed_size = f"{feature_count} features" if dimension == "rows" else f"{row_count:,} rows"
        note = (
            f"The synthetic datasets have {fixed_size}. Hist uses {Params().max_bin} bins, and subsampling "
            "keeps a quarter of the features, rounded down."
        )
    if run_number:
        rounds_note = f", and {N_ROUNDS} rounds of depth {DEPTH}" if dimension != "sweep" else ""
        note += f" Times include sorting or binning{rounds_note}."
    elif context.is_static:
        note = "To measure the times on your machine, run the app with Python."
    return Panels(
        figures,
        Markup("With {:,} {}, the {} is {}.").format(
            sizes[len(costs) - 1],
            noun,
            "running time" if run_number else f"number of {title.lower()}",
            cost_summary,
        ),
        sweep_intro if dimension == "sweep" else training_intro,
        note=note,
    )
