"""Compare the app's estimates of peak memory and time with measurements, on extreme table shapes. Linux only.

`python -m benchmarks.memory` fails if a memory estimate is off by more than a factor of two.
"""

import multiprocessing
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from xgb_edu.analysis import build_default_settings, train_lesson
from xgb_edu.data.builtin import load
from xgb_edu.data.dataset import Dataset, Feature
from xgb_edu.table_io.prepare import prepare_dataset
from xgb_edu.table_io.table import read_table
from xgb_edu.training.cost import estimate_cost


def generate_categorical_csv(n_rows: int = 30_000) -> bytes:
    """Return a CSV file with nine columns of 100 categories each. At the default `n_rows` it is 1.1 MB."""
    cells = np.random.default_rng(0).integers(100, size=(n_rows, 9)).tolist()
    lines = (",".join(f"k{code}" for code in row) + f",{row[0] % 7 + row[1] % 5}" for row in cells)
    return "\n".join(["a,b,c,d,e,f,g,h,i,y", *lines]).encode()


def make_categorical_dataset() -> Dataset:
    return prepare_dataset(read_table(generate_categorical_csv()), "categories").dataset


def define_numeric_dataset(
    n_rows: int, n_features: int, n_classes: int = 0, missing_fraction: float = 0
) -> Callable[[], Dataset]:
    def make_dataset() -> Dataset:
        rng = np.random.default_rng(0)
        X = rng.normal(size=(n_rows, n_features))
        y = X[:, :5].sum(axis=1) + rng.normal(size=n_rows)
        y = (y.argsort().argsort() * n_classes // n_rows).astype(float) if n_classes else y
        X[rng.random(X.shape) < missing_fraction] = np.nan
        features, labels = (
            tuple(Feature(f"x{i}") for i in range(n_features)),
            tuple(map(str, range(n_classes))),
        )
        return Dataset("", "", X, y, features, "y", labels, 0.2, {"n_estimators": 5})

    return make_dataset


HIST_SETTINGS, DEEP_SETTINGS = {"tree_method": "hist"}, {"n_estimators": 1, "max_depth": 12}
CASES: dict[str, tuple[Callable[[], Dataset], dict[str, Any]]] = {
    "5,000×500, one tree of depth 12, hist": (
        define_numeric_dataset(5000, 500),
        HIST_SETTINGS | DEEP_SETTINGS,
    ),
    "5,000×500, one tree of depth 12, exact": (define_numeric_dataset(5000, 500), DEEP_SETTINGS),
    "5,000×500, 4,096 bins": (
        define_numeric_dataset(5000, 500),
        HIST_SETTINGS | {"n_estimators": 1, "max_bin": 4096},
    ),
    "9 columns of 100 categories, exact": (make_categorical_dataset, {"n_estimators": 3}),
    "9 columns of 100 categories, hist": (make_categorical_dataset, HIST_SETTINGS),
    "9 columns of 100 categories, native": (
        make_categorical_dataset,
        {"enable_categorical": True, "n_estimators": 100},
    ),
    "20,000×10, 30 classes, hist": (
        define_numeric_dataset(20_000, 10, n_classes=30),
        HIST_SETTINGS | {"n_estimators": 10},
    ),
    "20,000×200, 95% missing, exact": (define_numeric_dataset(20_000, 200, missing_fraction=0.95), {}),
    "20,000×200, 95% missing, hist": (
        define_numeric_dataset(20_000, 200, missing_fraction=0.95),
        HIST_SETTINGS,
    ),
    "100,000×20, exact": (define_numeric_dataset(100_000, 20), {"n_estimators": 10}),
    "100,000×20, 50 rounds, hist": (
        define_numeric_dataset(100_000, 20),
        HIST_SETTINGS | {"n_estimators": 50},
    ),
}


def read_memory_bytes(field: str, status: str = "") -> int:
    """Return a `field`, such as VmRSS, in bytes. `status` is the text of /proc/PID/status, by default this process's."""
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status or Path("/proc/self/status").read_text())[0])


def _measure_training(dataset: Dataset, overrides: dict[str, Any]) -> tuple[float, float]:
    """Return the peak memory in bytes, including `dataset.X`, and the CPU time in seconds."""
    train_lesson(load("penguins_mass"), overrides | {"n_estimators": 1})  # Load the compiled code.
    Path("/proc/self/clear_refs").write_text("5")  # Reset the peak resident size, VmHWM.
    start_bytes, start_time = read_memory_bytes("VmRSS"), time.process_time()
    train_lesson(dataset, overrides)
    return read_memory_bytes("VmHWM") - start_bytes + dataset.X.nbytes, time.process_time() - start_time


def main() -> None:
    max_error_factor = 1.0
    print(f"{'':42}{'MB estimated, measured':>24}{'seconds estimated, measured':>30}")
    for name, (make_dataset, overrides) in CASES.items():
        dataset = make_dataset()
        cost = estimate_cost(dataset, build_default_settings(dataset) | overrides)
        # A new process has no freed memory to reuse.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            peak_bytes, seconds = pool.apply(_measure_training, (dataset, overrides))
        max_error_factor = max(max_error_factor, peak_bytes / cost.peak_bytes, cost.peak_bytes / peak_bytes)
        print(
            f"{name:42}{cost.peak_bytes / 1e6:14.0f}{peak_bytes / 1e6:10.0f}{cost.seconds:20.2f}{seconds:10.2f}",
            flush=True,
        )
    if max_error_factor > 2:
        sys.exit(f"A memory estimate is off by a factor of {max_error_factor:.1f}.")


if __name__ == "__main__":
    main()
