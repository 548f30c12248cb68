"""CPU time over XGBoost's on one thread, for named and for random workloads: `python -m benchmarks.workloads`."""

import argparse
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xgboost
from numpy.typing import NDArray

import xgb_edu

from .engine import Job, make_dataset, measure_best_times

MAX_RANDOM_CELL_COUNT = 40_000_000  # rows × features × trees, which bounds the time of a random workload
RANDOM_OPTIONS: dict[str, tuple[Any, ...]] = {
    "objective": ("reg:squarederror", "binary:logistic", "multi:softprob", "count:poisson"),
    "tree_method": ("hist", "hist", "exact"),
    "max_depth": (2, 4, 6, 10),
    "subsample": (1, 1, 0.7),
    "colsample_bytree": (1, 1, 0.6),
    "colsample_bylevel": (1, 1, 1, 0.5),
    "reg_alpha": (0, 0, 1),
    "gamma": (0, 0, 1),
    "min_child_weight": (1, 1, 0, 20),
    "monotone_constraints": (None, None, None, "(1,0,-1)"),
}
RANDOM_HIST_OPTIONS: dict[str, tuple[Any, ...]] = {
    "max_bin": (256, 256, 32, 1024),
    "grow_policy": ("depthwise", "depthwise", "lossguide"),
    "max_leaves": (0, 0, 31),
    "colsample_bynode": (1, 1, 0.5),
}


class Workload(NamedTuple):
    n_rows: int
    n_features: int
    tree_count: int
    settings: dict[str, Any]
    category_count: int = 0  # if above 0, every feature is categorical
    missing_fraction: float = 0

    def describe(self) -> str:
        details = [f"{self.n_rows:,} × {self.n_features}", f"{self.tree_count} rounds"]
        details += [f"{self.category_count} categories"] * bool(self.category_count)
        details += [f"{self.missing_fraction:.0%} missing"] * bool(self.missing_fraction)
        return ", ".join(details + [f"{name}={value}" for name, value in self.settings.items()])

    def create_data(self) -> tuple[NDArray, NDArray]:
        X, y = make_dataset(self.n_rows, self.n_features)
        if self.settings.get("objective", "binary:logistic") != "binary:logistic":
            y = np.digitize(X[:, 0] + X[:, 2] * X[:, 3] + y, [-1, 0, 1, 2]).astype(np.float32)
        if self.category_count:
            X = X.argsort(axis=0).argsort(axis=0) * self.category_count // self.n_rows
        is_missing = np.random.default_rng(1).random(X.shape) < self.missing_fraction
        return np.where(is_missing, np.nan, X).astype(np.float32), y

    def create_jobs(self) -> list[Job]:
        """Return the training of the engine and of XGBoost."""
        (X, y), options = self.create_data(), dict[str, Any]()
        settings: dict[str, Any] = {"objective": "binary:logistic", "tree_method": "hist"} | self.settings
        if self.category_count:
            options = {"enable_categorical": True, "feature_types": ["c"] * self.n_features}
        xgboost_settings = settings | {"nthread": 1}
        if settings["objective"] == "multi:softprob":
            xgboost_settings["num_class"] = int(y.max()) + 1
        return [
            partial(xgb_edu.train, X, y, n_estimators=self.tree_count, **settings, **options),
            lambda: xgboost.train(
                xgboost_settings, xgboost.DMatrix(X, y, nthread=1, **options), self.tree_count
            ),
        ]


TRAINING_WORKLOADS = (
    Workload(1_000, 10, 100, {}, category_count=8),
    Workload(10_000, 10, 100, {}, category_count=30),
    Workload(1_000, 10, 100, {"max_cat_to_onehot": 4}, category_count=8),
    Workload(10_000, 10, 100, {"max_cat_to_onehot": 4}, category_count=30),
    Workload(100_000, 20, 100, {}),
    Workload(500, 5, 300, {"tree_method": "exact"}),
    Workload(500, 5, 300, {}),
    Workload(20_000, 20, 50, {"subsample": 0.8, "colsample_bynode": 0.5}),
    Workload(20_000, 20, 50, {"monotone_constraints": "(1,0,-1)"}),
)


def generate_random_workloads(seed: int, count: int) -> Iterator[Workload]:
    rng = np.random.default_rng(seed)

    def draw_settings(options: dict[str, tuple[Any, ...]]) -> dict[str, Any]:
        values = {name: choices[rng.integers(len(choices))] for name, choices in options.items()}
        return {
            name: value for name, value in values.items() if name == "objective" or value != options[name][0]
        }

    for _ in range(count):
        n_rows, n_features = int(10 ** rng.uniform(2.3, 5.2)), int(10 ** rng.uniform(0.65, 2.2))
        settings = {"max_depth": 2} | draw_settings(RANDOM_OPTIONS)
        is_hist = "tree_method" not in settings
        tree_count = MAX_RANDOM_CELL_COUNT // (n_rows * n_features * (1 if is_hist else 10))
        yield Workload(
            n_rows,
            n_features,
            int(np.clip(tree_count, 3, 200)),
            settings | draw_settings(RANDOM_HIST_OPTIONS if is_hist else {}),
            category_count=int(rng.choice([0, 0, 0, 5, 40])) * is_hist,
            missing_fraction=float(rng.choice([0, 0, 0.1, 0.6])),
        )


def generate_prediction_jobs() -> Iterator[tuple[str, list[Job]]]:
    """Compare with XGBoost's fastest call, which for `predict` is `inplace_predict`."""
    run: Any
    booster: Any
    run, booster = (job() for job in Workload(20_000, 20, 100, {}).create_jobs())
    X, _ = make_dataset(100_000, 20)
    for n_rows in (1, 500, 100_000):
        rows = X[:n_rows]
        yield (
            f"`predict`, {n_rows:,} rows",
            [partial(run.predict, rows), partial(booster.inplace_predict, rows)],
        )
    for n_rows in (1, 10, 500):
        matrix = partial(xgboost.DMatrix, X[:n_rows], nthread=1)
        yield (
            f"`contributions`, {n_rows:,} rows",
            [partial(run.contributions, X[:n_rows]), lambda: booster.predict(matrix(), pred_contribs=True)],  # noqa: B023
        )


def print_ratio(description: str, jobs: list[Job], repeats: int) -> None:
    engine_time, xgboost_time = measure_best_times(jobs, repeats)
    times = f"{1000 * engine_time:.2f} ms | {1000 * xgboost_time:.2f} ms"
    print(f"| {description} | {times} | {engine_time / xgboost_time:.2f} |", flush=True)


def main() -> None:
    parts = ["training", "prediction", "random"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0, help="of the twenty random workloads")
    arguments = parser.parse_args()
    print(f"XGBoost {xgboost.__version__}\n\n| Workload | xgb_edu | XGBoost | Ratio |\n|---|---|---|---|")
    for workload in TRAINING_WORKLOADS if "training" in arguments.only else ():
        print_ratio(workload.describe(), workload.create_jobs(), arguments.repeats)
    for description, jobs in generate_prediction_jobs() if "prediction" in arguments.only else ():
        print_ratio(description, jobs, 3 * arguments.repeats)
    for workload in generate_random_workloads(arguments.seed, 20) if "random" in arguments.only else ():
        print_ratio(workload.describe(), workload.create_jobs(), arguments.repeats)


if __name__ == "__main__":
    main()
