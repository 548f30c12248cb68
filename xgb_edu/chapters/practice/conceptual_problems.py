"""Conceptual problems on real training runs. Data is resampled until exactly one answer is correct."""

from collections.abc import Iterator, Mapping
from random import Random

import numpy as np

from ...analysis import Lesson, train_lesson
from ...data.dataset import Dataset, Feature
from ...engine.record import TrainingRecord
from ...formatting.notation import symbols
from ...formatting.numbers import format_number
from .curves import LossCurves
from .grading import Blank
from .problem import (
    Problem,
    build_problem_table,
    describe_base_score,
    describe_root_split,
    format_eta,
    format_lambda,
)
from .row_problems import SIDES
from .tables import LARGE_LAMBDA, ProblemId

ROUND_COUNT, ROW_COUNT = 30, 120
VISIBLE_LOSS_RATIO = 1.25  # This ratio of two losses is visible in a small plot.
INSTRUCTIONS = "Choose by reasoning. This problem needs no calculation."
SETTINGS_BY_FIT = {
    "over": {"max_depth": 6, "learning_rate": 0.4},
    "under": {"max_depth": 1, "learning_rate": 0.04},
    "well": {"max_depth": 2, "learning_rate": 0.15},
}
BASELINE_SETTINGS = {"max_depth": 2, "learning_rate": 0.3}
LOWER_ETA, HIGHER_GAMMA, HIGHER_DEPTH = "η lowered", "gamma raised", "depth raised"
CHANGES: dict[str, dict[str, float]] = {
    LOWER_ETA: {"learning_rate": 0.05},
    HIGHER_GAMMA: {"gamma": 25},
    HIGHER_DEPTH: {"max_depth": 6},
}
HYPERPARAMETER_NAMES = {
    LOWER_ETA: "The learning rate η",
    HIGHER_GAMMA: "XGBoost's gamma",
    HIGHER_DEPTH: "The maximum depth",
}
SYMPTOMS = {
    LOWER_ETA: "With a lower learning rate, the training loss falls more slowly and is still falling at the end.",
    HIGHER_GAMMA: "Once no split's gain reaches gamma, every new tree is a single leaf and the losses stop changing.",
    HIGHER_DEPTH: "Deeper trees fit the training set faster and more closely.",
}


def _generate_noisy_datasets(rng: Random) -> Iterator[Dataset]:
    while True:
        x, shift = np.array([rng.uniform(0, 10) for _ in range(ROW_COUNT)]), rng.uniform(0, 6)
        y = 2 * np.sin(0.8 * x + shift) + [rng.gauss(0, 1) for _ in x]
        yield Dataset(
            "noisy", "", x[:, None], y, (Feature("x"),), "y", (), 0.4, {"n_estimators": ROUND_COUNT}
        )


def _build_loss_curves(runs: Mapping[str, TrainingRecord]) -> list[LossCurves]:
    return [LossCurves(name, run.train_loss, run.held_out_loss) for name, run in runs.items()]


def _compute_final_to_min_loss_ratio(run: TrainingRecord) -> float:
    return run.held_out_loss[-1] / run.held_out_loss.min()


def build_overfit_problem(problem_id: ProblemId) -> Problem:
    rng = Random(problem_id.key)
    names = dict(zip(rng.sample(list(SETTINGS_BY_FIT), 3), "ABC", strict=True))
    for dataset in _generate_noisy_datasets(rng):
        runs = {fit: train_lesson(dataset, settings).run for fit, settings in SETTINGS_BY_FIT.items()}
        overfit_run, underfit_run, balanced_run = runs.values()
        only_overfit_loss_rises = (
            _compute_final_to_min_loss_ratio(overfit_run) > VISIBLE_LOSS_RATIO
            and max(
                _compute_final_to_min_loss_ratio(underfit_run), _compute_final_to_min_loss_ratio(balanced_run)
            )
            < 1.02
        )
        if (
            only_overfit_loss_rises
            and underfit_run.held_out_loss[-1] > VISIBLE_LOSS_RATIO * balanced_run.held_out_loss[-1]
        ):
            break
    choices = tuple(names.values())
    return Problem(
        ["Three models were trained on the same training set with different hyperparameters."],
        [],
        "Which model overfits, and which model underfits (is too simple to fit the data)?",
        [
            Blank(
                "Overfits", names["over"], {"mistake a high loss for overfitting": names["under"]}, choices
            ),
            Blank(
                "Underfits",
                names["under"],
                {"mistake a gap between the two losses for underfitting": names["over"]},
                choices,
            ),
        ],
        "With overfitting, the validation loss rises while the training loss falls. With underfitting, both losses stay high.",
        [
            f"Model {names['over']} overfits: its validation loss rises from "
            f"{format_number(overfit_run.held_out_loss.min(), 2)} in round "
            f"{overfit_run.held_out_loss.argmin()} to {format_number(overfit_run.held_out_loss[-1], 2)}, "
            "while its training loss falls.",
            f"Model {names['under']} underfits: its training loss ends at "
            f"{format_number(underfit_run.train_loss[-1], 2)}, compared with "
            f"model {names['well']}'s {format_number(balanced_run.train_loss[-1], 2)}, and its validation loss is higher too.",
        ],
        curves=_build_loss_curves({f"Model {name}": runs[fit] for fit, name in names.items()}),
        instructions=INSTRUCTIONS,
    )


def _detect_changes(baseline_run: TrainingRecord, changed_run: TrainingRecord) -> list[str]:
    old_loss, new_loss = baseline_run.train_loss, changed_run.train_loss
    late_loss_ratio = new_loss[ROUND_COUNT // 2] / new_loss[-1]
    detections = {
        LOWER_ETA: new_loss[5] > VISIBLE_LOSS_RATIO * old_loss[5] and late_loss_ratio > VISIBLE_LOSS_RATIO,
        HIGHER_GAMMA: new_loss[-1] > VISIBLE_LOSS_RATIO * old_loss[-1] and late_loss_ratio < 1.001,
        HIGHER_DEPTH: VISIBLE_LOSS_RATIO * new_loss[-1] < old_loss[-1],
    }
    return [change for change, is_detected in detections.items() if is_detected]


def build_changed_setting_problem(problem_id: ProblemId) -> Problem:
    rng = Random(problem_id.key)
    batch, index_in_batch = divmod(
        problem_id.seed - 1, len(CHANGES)
    )  # Each batch is a permutation of CHANGES.
    change = Random(batch).sample(list(CHANGES), len(CHANGES))[index_in_batch]
    for dataset in _generate_noisy_datasets(rng):
        baseline_run, changed_run = (
            train_lesson(dataset, BASELINE_SETTINGS).run,
            train_lesson(dataset, BASELINE_SETTINGS | CHANGES[change]).run,
        )
        if _detect_changes(baseline_run, changed_run) == [change]:
            break
    [(name, value)] = CHANGES[change].items()
    losses = (
        f"{format_number(run.train_loss[ROUND_COUNT // 2], 2)} in round {ROUND_COUNT // 2} and "
        f"{format_number(run.train_loss[-1], 2)} at the end"
        for run in (baseline_run, changed_run)
    )
    return Problem(
        ["A model was trained twice on the same training set, with one hyperparameter changed."],
        [],
        "Which hyperparameter changed?",
        [Blank("Change", change, choices=tuple(CHANGES))],
        "Compare the two training losses. After the change, does the loss fall more slowly, stop falling, or fall further?",
        [
            f"{HYPERPARAMETER_NAMES[change]} went from {format_number(getattr(baseline_run.params, name))} "
            f"to {format_number(value)}. {SYMPTOMS[change]}",
            "Before the change, the training loss was {}. After the change, it is {}.".format(*losses),
        ],
        curves=_build_loss_curves({"Before": baseline_run, "After": changed_run}),
        instructions=INSTRUCTIONS,
    )


def build_lambda_problem(lesson: Lesson) -> Problem:
    baseline_run, changed_run = lesson.run, train_lesson(lesson.dataset, {"reg_lambda": LARGE_LAMBDA}).run
    leaves = {side: (baseline_run.node(0, path), changed_run.node(0, path)) for path, side in SIDES.items()}
    value_ratios = {side: new_leaf.value / old_leaf.value for side, (old_leaf, new_leaf) in leaves.items()}
    most_changed_side, least_changed_side = sorted(value_ratios, key=value_ratios.__getitem__)
    leaves_grow, loss_falls = (
        value_ratios[least_changed_side] > 1,
        changed_run.train_loss[-1] < baseline_run.train_loss[-1],
    )
    direction_choices, loss_choices = ("toward 0", "away from 0"), ("rises", "falls")
    return Problem(
        [
            f"{describe_base_score(lesson)} {describe_root_split(lesson)} Use squared error and {format_eta(lesson)}.",
            f"The tree is grown again with λ = {LARGE_LAMBDA} instead of {format_lambda(lesson)}, and makes the same split.",
        ],
        build_problem_table(lesson),
        "In which direction do the leaf values move? Which leaf value changes by the larger percentage? "
        "Does the training loss rise or fall?",
        [
            Blank(
                "Leaf values move", "away from 0" if leaves_grow else "toward 0", choices=direction_choices
            ),
            Blank(
                "Larger change",
                most_changed_side,
                {"expect λ to matter more when H is larger": least_changed_side},
                (*value_ratios, "neither"),
            ),
            Blank(
                "Training loss",
                "falls" if loss_falls else "rises",
                {"consider the validation loss, which λ can lower": "falls"},
                loss_choices,
            ),
        ],
        f"The optimal leaf weight is {symbols.optimal_weight} = −G / (H + λ), and H grows with the number of rows in the leaf. "
        "Does λ matter more when H is small or when H is large?",
        [
            *(
                f"The {side} leaf has H = {format_number(old_leaf.H)}. Its value goes from "
                f"{format_number(old_leaf.value)} to {format_number(new_leaf.value)}, "
                f"which is {value_ratios[side]:.0%} of the original."
                for side, (old_leaf, new_leaf) in leaves.items()
            ),
            "λ is added to H, so it matters most where H is small. Smaller leaf values correct less of the residuals, so the "
            f"training loss is {format_number(changed_run.train_loss[-1])} instead of "
            f"{format_number(baseline_run.train_loss[-1])}.",
        ],
        instructions=INSTRUCTIONS,
    )
