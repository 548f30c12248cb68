"""The tasks in order. Each is one function of the reference solution, whose docstring specifies it."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from . import reference
from .cases import Case
from .rules import Rules
from .splits import verify_split
from .trees import verify_booster, verify_tree
from .values import MismatchError, format_value, is_close


class Task(NamedTuple):
    solution: Callable
    title: str
    verify: Callable[[Rules, Case, Any], None]  # Raises MismatchError.
    returns_gain: bool = False
    is_optional: bool = False

    @property
    def name(self) -> str:
        return self.solution.__name__

    @property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.solution).parameters)

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"


def _verify_numbers(expected: Any, actual: Any) -> None:
    if not is_close(actual, expected):
        raise MismatchError(format_value(expected), actual)


def _verify_method(name: str, rules: Rules, case: Case, actual: Any) -> None:
    _verify_numbers(getattr(rules, name)(*case.values()), actual)


def _verify_gain(rules: Rules, case: Case, actual: Any) -> None:
    gain = rules.compute_split_gain(*case.values())
    if not is_close(actual, rules.gain_scale * gain):
        alternative = f", or {format_value(gain / 2)} if you always include the 1/2" if gain else ""
        raise MismatchError(format_value(gain) + alternative, actual)


def _verify_leaves(rules: Rules, case: Case, actual: Any) -> None:
    weights = []
    for row in case["X"]:
        node = case["tree"]
        while "left" in node:
            node = node["left" if rules.goes_left(row[node["feature"]], node["threshold"]) else "right"]
        weights.append(node["weight"])
    _verify_numbers(np.array(weights), actual)


TASKS = (
    Task(reference.compute_leaf_weight, "Leaf weight", partial(_verify_method, "compute_leaf_weight")),
    Task(reference.compute_split_gain, "Gain", _verify_gain, returns_gain=True),
    Task(reference.find_best_split, "Best split", verify_split, returns_gain=True),
    Task(reference.grow_tree, "Growing a tree", verify_tree),
    Task(reference.predict_tree, "A tree's output", _verify_leaves),
    Task(reference.compute_gradients, "Gradients", partial(_verify_method, "compute_gradients")),
    Task(reference.train_booster, "Boosting", verify_booster),
    Task(reference.predict, "Prediction", partial(_verify_method, "predict")),
    Task(
        reference.find_best_split_with_missing,
        "Missing values",
        partial(verify_split, length=4),
        returns_gain=True,
        is_optional=True,
    ),
    Task(
        reference.build_histogram, "Histograms", partial(_verify_method, "build_histogram"), is_optional=True
    ),
)
TASKS_BY_NAME = {task.name: task for task in TASKS}
