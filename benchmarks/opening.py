"""Time loading a large model against training it in XGBoost: `python -m benchmarks.opening`."""

import time
import tracemalloc

import numpy as np

import xgb_edu
from xgb_edu.analysis import Lesson
from xgb_edu.course import COURSE
from xgb_edu.scenes.client import ClientContext
from xgb_edu.scenes.frame import create_context, render_frame

from .browser import launch_chromium
from .engine import make_dataset, train_xgboost
from .timing import time_baseline_steps

ROW_COUNT, FEATURE_COUNT, TREE_COUNT = 100_000, 30, 300


def time_uncached_frames(lesson: Lesson) -> list[float]:
    """Return the CPU milliseconds to render each of 40 steps at level 3. A quarter are roots, which hold every row."""
    steps, rng, times = lesson.timeline.steps, np.random.default_rng(0), []
    addresses = [steps[index].address for index in rng.integers(len(steps), size=20)]
    for tree in rng.integers(TREE_COUNT, size=10):
        addresses += [f"{tree}.root", f"{tree}.gradients" if tree % 2 else f"{tree}.update"]
    client = ClientContext("", lambda _: None, lesson=lesson)
    for address in ["0.root", *addresses]:  # The first frame is a warm-up.
        start_time = time.process_time()
        render_frame(create_context(COURSE, "train", {"step": address, "level": "3"}, client), COURSE)
        times.append(1000 * (time.process_time() - start_time))
    return times[1:]


def main() -> None:
    X, y = make_dataset(ROW_COUNT, FEATURE_COUNT)
    xgb_edu.from_xgboost(train_xgboost(X[:99], y[:99], 2, "hist"), X[:99], y[:99])  # Load the compiled code.
    start_time = time.process_time()
    booster = train_xgboost(X, y, TREE_COUNT, "hist")
    training_end_time = time.process_time()
    run = xgb_edu.from_xgboost(booster, X, y)
    loading_end_time = time.process_time()
    print(run.origin)
    training_seconds, loading_seconds = training_end_time - start_time, loading_end_time - training_end_time
    print(
        f"Opening and checking: {loading_seconds:.1f} s. "
        f"XGBoost's training: {training_seconds:.1f} s. Ratio: {loading_seconds / training_seconds:.2f}×."
    )
    median_ms, p95_ms = np.percentile(time_uncached_frames(run.lesson), [50, 95])
    with launch_chromium() as browser:
        baseline_ms = np.median(time_baseline_steps(browser, 10))
    print(
        f"Drawing an unseen step: median {median_ms:.0f} ms, 95th percentile {p95_ms:.0f} ms.",
        f"A baseline step: {baseline_ms:.0f} ms.",
    )
    tracemalloc.start()
    xgb_edu.from_xgboost(booster, X, y)
    _, peak_bytes = tracemalloc.get_traced_memory()
    print(f"Peak memory above the table: {peak_bytes / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
