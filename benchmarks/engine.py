"""Training time and memory, each compared with a baseline in the same run: `python -m benchmarks.engine`."""

import argparse
import pickle
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import xgboost
from numpy.typing import NDArray
from sklearn.ensemble import GradientBoostingClassifier

import xgb_edu
from xgb_edu.typed_loss import parse_loss

SIZES = ((2_000, 10, 50), (20_000, 20, 10), (100_000, 20, 5))  # rows, features, trees
DEPTH = 6
DEFAULT_SETTINGS: dict[str, Any] = {"objective": "binary:logistic", "max_depth": DEPTH}
TYPED_LOG_LOSS = "log(1 + exp(m)) - y*m"  # it grows the same trees as the built-in one
Job = Callable[[], object]


def make_dataset(n_rows: int, n_features: int) -> tuple[NDArray, NDArray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_features)).astype(np.float32)
    signal = X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 3]
    return X, (signal + rng.normal(size=n_rows) > 0).astype(np.float32)


def train_engine(X: NDArray, y: NDArray, tree_count: int, **settings: Any) -> object:
    return xgb_edu.train(X, y, n_estimators=tree_count, **DEFAULT_SETTINGS | settings)


def train_xgboost(
    X: NDArray, y: NDArray, tree_count: int, tree_method: str, n_jobs: int = 1, **settings: Any
) -> object:
    settings = DEFAULT_SETTINGS | settings | {"tree_method": tree_method, "nthread": n_jobs}
    return xgboost.train(settings, xgboost.DMatrix(X, y, nthread=n_jobs), tree_count)


def generate_edge_cases() -> Iterator[tuple[str, NDArray, NDArray, dict[str, Any]]]:
    yield "Wide: 2,000 × 500", *make_dataset(2_000, 500), {}
    X, y = make_dataset(20_000, 20)
    yield "Deep: 20,000 × 20, depth 12", X, y, {"max_depth": 12}
    classes = np.digitize(X[:, 0] + X[:, 2] * X[:, 3] + y, np.linspace(-2, 3, 9))
    yield "10 classes: 20,000 × 20", X, classes, {"objective": "multi:softprob", "num_class": 10}
    is_missing = np.random.default_rng(1).random(X.shape) < 0.9
    yield "90% missing: 20,000 × 20", np.where(is_missing, np.nan, X), y, {}


def train_sklearn(X: NDArray, y: NDArray, tree_count: int) -> object:
    return GradientBoostingClassifier(n_estimators=tree_count, max_depth=DEPTH, learning_rate=0.3).fit(X, y)


def measure_best_times(
    jobs: list[Job], repeats: int, clock: Callable[[], float] = time.process_time
) -> list[float]:
    """Return each job's minimum time. The jobs are interleaved, so that a load spike does not affect only one."""

    def measure_time(job: Job) -> float:
        start = clock()
        job()
        return clock() - start

    return np.min([[measure_time(job) for job in jobs] for _ in range(repeats)], axis=0).tolist()


def print_row(comparison: str, size: str, engine_time: float, baseline_time: float, ratio: str) -> None:
    print(f"| {comparison} | {size} | {engine_time:.3f} s | {baseline_time:.3f} s | {ratio} |", flush=True)


def benchmark_speed(parts: list[str], repeats: int) -> None:
    print("| Comparison | Rows × features, trees | Ours | Peer | Ratio |\n|---|---|---|---|---|")
    for n_rows, n_features, tree_count in SIZES:
        data = (*make_dataset(n_rows, n_features), tree_count)
        size = f"{n_rows:,} × {n_features}, {tree_count}"
        for method in ("exact", "hist"):
            if method in parts:
                jobs: list[Job] = [
                    partial(train_engine, *data, tree_method=method),
                    partial(train_xgboost, *data, method),
                ]
                engine_time, baseline_time = measure_best_times(jobs, repeats)
                print_row(
                    f"`{method}` against XGBoost's",
                    size,
                    engine_time,
                    baseline_time,
                    f"{engine_time / baseline_time:.2f}× the time",
                )
        if "threads" in parts:
            jobs = [partial(train_engine, *data, n_jobs=2), partial(train_engine, *data)]
            engine_time, baseline_time = measure_best_times(
                jobs, repeats, time.perf_counter
            )  # CPU time would add the threads up
            print_row(
                "`n_jobs=2` against one thread",
                size,
                engine_time,
                baseline_time,
                f"{baseline_time / engine_time:.2f}× quicker",
            )
            for method in ("exact", "hist"):
                jobs = [
                    partial(train_engine, *data, tree_method=method, n_jobs=2),
                    partial(train_xgboost, *data, method, 2),
                ]
                engine_time, baseline_time = measure_best_times(jobs, repeats, time.perf_counter)
                print_row(
                    f"`{method}`, two threads each",
                    size,
                    engine_time,
                    baseline_time,
                    f"{engine_time / baseline_time:.2f}× the time",
                )
        if "sklearn" in parts:
            engine_time, baseline_time = measure_best_times(
                [partial(train_engine, *data), partial(train_sklearn, *data)], min(repeats, 2)
            )
            print_row(
                "`exact` against scikit-learn",
                size,
                engine_time,
                baseline_time,
                f"{baseline_time / engine_time:.2f}× quicker",
            )
        if "typed" in parts:
            jobs = [
                partial(train_engine, *data, loss=parse_loss(TYPED_LOG_LOSS)),
                partial(train_engine, *data),
            ]
            engine_time, baseline_time = measure_best_times(jobs, repeats)
            print_row(
                "A typed loss against the built-in one",
                size,
                engine_time,
                baseline_time,
                f"{engine_time / baseline_time:.2f}× the time",
            )
    for size, X, y, settings in generate_edge_cases() if "shapes" in parts else ():
        for method in ("exact", "hist"):
            jobs = [
                partial(train_engine, X, y, 5, tree_method=method, **settings),
                partial(train_xgboost, X, y, 5, method, **settings),
            ]
            engine_time, baseline_time = measure_best_times(jobs, repeats)
            print_row(
                f"`{method}` against XGBoost's",
                f"{size}, 5",
                engine_time,
                baseline_time,
                f"{engine_time / baseline_time:.2f}× the time",
            )


def benchmark_memory() -> None:
    X, y = make_dataset(20_000, 20)
    tracemalloc.start()
    run = train_engine(X, y, 50)
    retained_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    model_bytes = len(pickle.dumps(train_xgboost(X, y, 50, "exact")))
    print(
        f"\n{run} holds {retained_bytes / 1e6:.1f} MB. "
        f"XGBoost's model, which records no steps: {model_bytes / 1e6:.1f} MB."
    )


def main() -> None:
    parts = ["exact", "hist", "shapes", "threads", "sklearn", "typed", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(f"NumPy {np.__version__}, XGBoost {xgboost.__version__}; logistic loss, depth {DEPTH}.\n")
    benchmark_speed(arguments.only, arguments.repeats)
    if "memory" in arguments.only:
        benchmark_memory()


if __name__ == "__main__":
    main()
