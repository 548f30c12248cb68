"""Problem IDs, and each problem's dataset, which a URL names by a key such as `practice-gain-regression-7`."""

import re
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple

import numpy as np

from ...analysis import train_lesson
from ...data.dataset import Dataset, Feature
from ...engine.errors import InputError
from ...engine.record import TrainingRecord
from ...engine.sweep import Sweep

DATASET_KEY_PREFIX = "practice-"
MAX_SEED = 999_999
DEFAULT_TITLES = {
    "gradients": "Gradient and Hessian",
    "sums": "The sums G and H",
    "leaf": "A leaf value",
    "gain": "A split's gain",
    "split": "The best split",
    "prune": "Prune or keep",
    "prediction": "The new prediction",
    "softmax": "Softmax",
    "missing": "Default direction",
}
# A worksheet includes these only on request and after the others, so that existing seeds keep their problems.
OPTIONAL_TITLES = {
    "rounds": "Two rounds",
    "derive": "Derive g and h",
    "overfit": "Which overfits?",
    "changed": "What changed?",
    "lambda": "Increasing λ",
}
TITLES_BY_KIND = DEFAULT_TITLES | OPTIONAL_TITLES
KINDS_WITHOUT_TABLE = ("derive", "overfit", "changed")
STUMP_SETTINGS = {"n_estimators": 1, "max_depth": 1, "min_child_weight": 0.0}
LARGE_LAMBDA = 10
CLASSES = {"regression": (), "binary": ("0", "1"), "multiclass": ("A", "B", "C")}
SINGLE_ROW_KINDS = ("gradients", "prediction", "softmax", "rounds")  # They use row 1, as the player does.
MIN_GAIN_RATIO = (
    1.15  # The best gain leads the next by this factor, so that rounding cannot change the winner.
)
MIN_MAGNITUDE = (
    0.1  # The minimum gain or leaf value at which two decimals distinguish a mistake from the answer.
)


def get_supported_tasks(kind: str) -> tuple[str, ...]:
    if kind in (*KINDS_WITHOUT_TABLE, "lambda"):
        return ("regression",)
    return ("multiclass",) if kind == "softmax" else ("regression", "binary")


def build_id_pattern(kind: str) -> str:
    return rf"{kind}-(?:{'|'.join(get_supported_tasks(kind))})-[1-9][0-9]{{0,5}}"


class ProblemId(NamedTuple):
    """The values that identify a problem and suffice to regenerate it."""

    kind: str
    task: str
    seed: int

    def __str__(self) -> str:
        return f"{self.kind}-{self.task}-{self.seed}"

    @property
    def key(self) -> str:
        return f"{DATASET_KEY_PREFIX}{self}"

    @classmethod
    def from_text(cls, text: str) -> ProblemId | None:
        if not any(re.fullmatch(build_id_pattern(kind), text) for kind in TITLES_BY_KIND):
            return None
        kind, task, seed = text.split("-")
        return cls(kind, task, int(seed))


def find_problem_dataset(key: str) -> Dataset | None:
    if not key.startswith(DATASET_KEY_PREFIX):
        return None
    if (
        problem_id := ProblemId.from_text(key.removeprefix(DATASET_KEY_PREFIX))
    ) and problem_id.kind not in KINDS_WITHOUT_TABLE:
        return generate_dataset(problem_id)
    raise InputError(
        f"Unknown practice dataset {key!r:.40}; expected a key such as {DATASET_KEY_PREFIX}gain-regression-7."
    )


def generate_dataset(problem_id: ProblemId) -> Dataset:
    """Sample datasets from a generator seeded by `problem_id` until one gives an unambiguous problem.

    Printed worksheets are identified by seed, so the sampling and the acceptance criteria must not change.
    """
    rng = Random(problem_id.key)
    while True:
        dataset = _sample_dataset(problem_id, rng)
        if len(set(dataset.y)) < max(2, len(dataset.classes)):
            continue
        if problem_id.seed > MAX_SEED and dataset.settings.get("objective") == "reg:textbook":
            continue  # In homework for a class, every student gets the lessons' loss.
        run = train_lesson(dataset).run
        if _is_unambiguous(problem_id.kind, run) and (
            problem_id.kind != "lambda" or _keeps_split_at_large_lambda(dataset, run)
        ):
            break
    if problem_id.kind != "prune":
        return dataset
    # gamma is just below the gain, where halving it changes the answer, or just above, where omitting λ may.
    gamma = float(f"{run.node(0, '').split.gain * rng.choice((0.7, 1.25)):.2g}")
    return replace(dataset, settings={**dataset.settings, "gamma": gamma})


def _sample_dataset(problem_id: ProblemId, rng: Random) -> Dataset:
    n_rows = 6 if problem_id.kind in ("softmax", "missing") else 5
    names: tuple[str, ...] = ("x",)
    columns: list[list[float]] = [sorted(rng.sample(range(1, 10), n_rows))]
    if problem_id.kind == "split":  # Three distinct values per feature give four candidates in total.
        names, pools = ("x1", "x2"), [rng.sample(range(1, 10), 3) for _ in range(2)]
        columns = [sorted(pool + rng.sample(pool, 2)) for pool in pools]
        rng.shuffle(columns[1])
    elif problem_id.kind == "missing":
        columns[0][-2:] = np.nan, np.nan
    elif problem_id.kind in SINGLE_ROW_KINDS:
        rng.shuffle(columns[0])
    classes = CLASSES[problem_id.task]
    y = [rng.randrange(len(classes)) if classes else rng.randint(1, 15) for _ in range(n_rows)]
    settings = _sample_settings(problem_id.task, rng) | {
        "n_estimators": 2 if problem_id.kind == "rounds" else 1
    }
    return Dataset(
        problem_id.key,
        f"Practice: {TITLES_BY_KIND[problem_id.kind]}, no. {problem_id.seed}",
        np.array(columns, float).T,
        np.array(y, float),
        tuple(map(Feature, names)),
        "y",
        classes,
        settings=settings,
        about="The dataset of a problem on the Practice page.",
    )


def _sample_settings(task: str, rng: Random) -> dict[str, Any]:
    if task == "multiclass":  # With these settings, every margin has at most two decimals.
        return STUMP_SETTINGS | {"base_score": 0.0, "reg_lambda": 0.0, "learning_rate": 0.8}
    stump_settings = STUMP_SETTINGS | {"learning_rate": rng.choice((0.2, 0.3, 0.5))}
    if task == "binary":
        return stump_settings | {"base_score": rng.randint(2, 8) / 10, "reg_lambda": rng.choice((0.5, 1.0))}
    return stump_settings | {
        "objective": rng.choice(("reg:squarederror", "reg:squarederror", "reg:textbook")),
        "base_score": float(rng.randint(5, 10)),
        "reg_lambda": float(rng.randint(1, 3)),
    }


def select_missing_directions(run: TrainingRecord) -> Sweep:
    """Return two candidates at the root's threshold: missing values sent left, then sent right."""
    sweep = run.sweep(0, "", 0)
    candidates = sweep.select_candidates(sweep.threshold == run.node(0, "").split.threshold)
    return candidates.select_candidates(np.argsort(~candidates.missing_left))


def _keeps_split_at_large_lambda(dataset: Dataset, run: TrainingRecord) -> bool:
    root = train_lesson(dataset, {"reg_lambda": LARGE_LAMBDA}).run.node(0, "")
    has_same_split = not root.is_leaf and root.split.threshold == run.node(0, "").split.threshold
    return has_same_split and run.loss.name == "reg:squarederror"


def _is_unambiguous(kind: str, run: TrainingRecord) -> bool:
    """Return whether the problem has one clear answer, and no value that is only rounding error."""
    if kind == "softmax":
        margins = run.margins[1, 0].round(2)
        return margins.all() and len(set(margins)) == len(margins)
    root = run.node(0, "")
    if (
        root.is_leaf
        or min(root.split.gain, *(abs(leaf.value) for leaf in run.trees[0].leaves)) < MIN_MAGNITUDE
    ):
        return False
    if kind == "rounds" and (
        run.node(1, "").is_leaf
        or run.node(1, "").split.threshold == root.split.threshold
        or min(abs(leaf.value) for leaf in run.trees[1].leaves) < MIN_MAGNITUDE
    ):
        return False
    if kind == "prediction" and abs(run.margins[1, 0, 0]) < MIN_MAGNITUDE:
        return False
    sweeps = [run.sweep(0, "", feature) for feature in range(run.n_features)]
    sums = np.abs(
        np.concatenate([[root.G], *(sweep.G_left for sweep in sweeps), *(sweep.G_right for sweep in sweeps)])
    )
    if not run.g.all() or ((sums > 0) & (sums < 1e-3)).any():
        return False
    gains = np.sort(np.concatenate([sweep.gain for sweep in sweeps]))
    if (np.abs(gains) < 1e-3).any() or gains[-1] < MIN_GAIN_RATIO * gains[-2]:
        return False
    return kind != "missing" or len(select_missing_directions(run)) == 2
