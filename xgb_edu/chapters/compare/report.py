"""Training of the engine and XGBoost with equivalent settings, and a report of their differences."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...analysis import Lesson
from ...engine.record import TrainingRecord
from ...engine.releases import RELEASES
from ...interop import installed
from ...interop.comparison import MatchStatus, TreeComparison, compare_trees
from ...training.budget import compute_round_budget, downsample_dataset
from ...training.fit import FitOptions, fit_booster, validate_rows
lazy from ...engine.hist import BinnedColumns, compute_feature_cuts  # Numba is slow to import


def _has_custom_cuts(run: TrainingRecord) -> bool:
    """Return whether `run` has other bin edges than the sketch computes, as after `train(cuts=...)`."""
    if not isinstance(run.columns, BinnedColumns):
        return False
    X = run.train.X
    sketched_columns = BinnedColumns(
        X, compute_feature_cuts(X, run.params, run.weights.train), run.categories
    )
    return not np.array_equal(run.columns.edges, sketched_columns.edges)


def describe_limitations(lesson: Lesson) -> str:
    """Describe the settings of `lesson` that XGBoost cannot reproduce, and why."""
    run = lesson.run
    replacements = installed.find_unsupported_settings(run)
    ignored_names = ", ".join(name for name in replacements if name != "tree_method")
    note = ""
    if _has_custom_cuts(run):
        note += "XGBoost cannot use your bin edges. "
    if run.forced:
        note += "XGBoost cannot force a split. "
    if ignored_names:
        note += f"XGBoost's exact method ignores or refuses your {ignored_names}. "
    if "tree_method" in replacements:
        note += "XGBoost's exact method cannot split by category, so hist is used instead. "
    return note


def format_version_warning() -> str:
    """Return a warning if the engine does not know the rules of the installed XGBoost version."""
    version = installed.get_xgboost_version()
    if version is None or installed.is_supported_version(version):
        return ""
    oldest_release, *_, newest_release = RELEASES
    return (
        f"This course supports XGBoost {oldest_release} to {newest_release}. "
        f"The installed version is {version}, which may cause differences. "
    )


class MaxDifference(NamedTuple):
    """The largest difference in one quantity between the engine and XGBoost."""

    engine_value: float
    xgboost_value: float
    location: str
    scale: float  # This is the largest magnitude of the quantity.

    @property
    def absolute_error(self) -> float:
        return abs(self.engine_value - self.xgboost_value)

    @property
    def relative_error(self) -> float:
        """`absolute_error` divided by `scale`. The value is not the denominator, as it may be 0 up to rounding."""
        return self.absolute_error / self.scale if self.absolute_error else 0.0


@dataclass(frozen=True, eq=False)
class ComparisonReport:
    lesson: Lesson  # This is the engine's lesson, as retrained for the comparison.
    trees: list[TreeComparison]
    differences: dict[str, MaxDifference]

    @property
    def node_counts(self) -> Counter[MatchStatus]:
        return Counter(comparison.status for tree in self.trees for comparison in tree.node_comparisons)

    @property
    def tree_counts(self) -> Counter[MatchStatus]:
        return Counter(tree.status for tree in self.trees)


def compare_with_xgboost(lesson: Lesson) -> ComparisonReport:
    """Retrain `lesson` with the engine and with XGBoost under the installed release's rules, and compare them.

    Settings that XGBoost cannot reproduce are replaced, and a large dataset is sampled.
    """
    user_run, dataset = lesson.run, downsample_dataset(lesson.dataset, max_rows=20_000, max_cells=400_000)
    n_rounds = min(user_run.n_rounds, compute_round_budget(dataset, max_trees=300, max_work=8_000_000))
    overrides: dict[str, Any] = installed.find_unsupported_settings(user_run)
    overrides |= installed.find_platform_dependent_settings(user_run)
    overrides |= {
        "release": installed.find_installed_release(),
        "early_stopping_rounds": None,
        "n_estimators": n_rounds,
    }
    params = replace(user_run.params, **overrides)
    loss, is_training = (
        user_run.loss.with_params(params) if installed.is_built_in(user_run.loss) else user_run.loss,
        ~dataset.is_held_out,
    )
    weights = None if dataset.weights is None else dataset.weights[is_training]
    rows = validate_rows(dataset.X[is_training], dataset.y[is_training], loss)
    options = FitOptions(weights=(weights, None), categorical=user_run.categories)
    run = fit_booster(rows, None, loss, params, options)
    booster, matrix = installed.train_xgboost_from_run(run, n_rounds)
    trees = compare_trees(
        run,
        [installed.read_tree(saved_tree, run.params) for saved_tree in installed.read_json_trees(booster)],
    )
    base_margin, final_margins = (
        installed.read_base_margin(booster, loss),
        booster.predict(matrix, output_margin=True),
    )
    row_template = "row {}" if dataset is lesson.dataset else "row {} of the subset"
    differences = {
        "base margin": _find_max_difference(run.base_margin, base_margin, lambda _: "every row"),
        **_find_node_differences(trees),
        "final margin": _find_max_difference(
            run.margins[-1],
            final_margins,
            lambda index: row_template.format(dataset.row_numbers[index // run.n_outputs]),
        ),
    }
    # Leaves and the base margin are terms of the final margin, so the three share a scale.
    margin_terms = [name for name in differences if name not in ("gain", "cover, H")]
    margin_scale = max(differences[name].scale for name in margin_terms)
    differences |= {name: differences[name]._replace(scale=margin_scale) for name in margin_terms}
    return ComparisonReport(Lesson(dataset, run), trees, differences)


def _find_max_difference(
    engine_values: ArrayLike, xgboost_values: ArrayLike, format_location: Callable[[int], str]
) -> MaxDifference:
    """Return the largest elementwise difference in float32, the precision that XGBoost stores."""
    engine_values, xgboost_values = np.broadcast_arrays(
        *(np.ravel(values).astype(np.float32) for values in (engine_values, xgboost_values))
    )
    index = int(np.abs(engine_values - xgboost_values).argmax())
    return MaxDifference(
        float(engine_values[index]),
        float(xgboost_values[index]),
        format_location(index),
        float(np.abs([engine_values, xgboost_values]).max()),
    )


def _find_node_differences(trees: list[TreeComparison]) -> dict[str, MaxDifference]:
    columns: dict[str, list[tuple[float, float, str]]] = {"gain": [], "cover, H": [], "leaf value": []}
    for index, tree in enumerate(trees):
        for engine_node, xgboost_node, _ in tree.node_comparisons:
            location = f"tree {index + 1}, {engine_node.path or 'root'}"
            columns["cover, H"].append((engine_node.H, xgboost_node.H, location))
            if engine_node.is_leaf and xgboost_node.is_leaf:
                columns["leaf value"].append((engine_node.value, xgboost_node.value, location))
            elif not engine_node.is_leaf and not xgboost_node.is_leaf:
                columns["gain"].append((engine_node.split.gain, xgboost_node.split.gain, location))
    differences = {}
    for name, rows in columns.items():
        if rows:
            engine_values, xgboost_values, locations = zip(*rows, strict=True)
            differences[name] = _find_max_difference(engine_values, xgboost_values, locations.__getitem__)
    return differences
