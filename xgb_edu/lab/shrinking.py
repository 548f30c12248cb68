"""Reduce a failing case to one that no single simplification keeps failing."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from .cases import Case

MAX_ATTEMPT_COUNT = 600
ROW_PARAMETERS = ("X", "g", "h", "y", "margin", "bins")
POSITIVE_PARAMETERS = ("H", "H_left", "H_right", "h", "learning_rate")


def _list_simpler_numbers(name: str, value: float) -> list[float]:
    """Return the valid values of parameter `name` that are simpler than `value`, simplest first."""
    if np.isnan(value):
        return [0.0]
    numbers = [1.0, 0.5] if name == "learning_rate" else [0.0, 1.0, 2.0, -1.0, float(round(value))]
    numbers = numbers[: numbers.index(value)] if value in numbers else numbers
    return [number for number in numbers if number > 0 or name not in POSITIVE_PARAMETERS]


def _generate_smaller_trees(tree: dict) -> Iterator[dict]:
    if "left" in tree:
        yield from (tree["left"], tree["right"])
        for side in ("left", "right"):
            yield from ({**tree, side: subtree} for subtree in _generate_smaller_trees(tree[side]))


def _generate_changes(case: Case) -> Iterator[Case]:
    """Yield simpler values for some of the arguments in `case`, the largest reductions first."""
    row_names = [name for name in ROW_PARAMETERS if name in case]
    row_count = len(case[row_names[0]]) if row_names else 0
    chunk_size = row_count // 2
    while chunk_size:
        for start in range(0, row_count, chunk_size):
            yield {name: np.delete(case[name], slice(start, start + chunk_size), 0) for name in row_names}
        chunk_size //= 2
    if "tree" in case:
        yield from ({"tree": tree} for tree in _generate_smaller_trees(case["tree"]))
    elif "trees" in case:
        for index, tree in enumerate(case["trees"]):
            before, after = case["trees"][:index], case["trees"][index + 1 :]
            if before or after:
                yield {"trees": before + after}
            yield from ({"trees": [*before, subtree, *after]} for subtree in _generate_smaller_trees(tree))
    elif "X" in case and case["X"].shape[1] > 1:
        yield from ({"X": np.delete(case["X"], feature, 1)} for feature in range(case["X"].shape[1]))
    for name, value in case.items():
        if name in ("max_depth", "n_estimators") and value > 1:
            yield {name: value - 1}
        elif isinstance(value, float):
            yield from ({name: number} for number in _list_simpler_numbers(name, value))
        elif isinstance(value, np.ndarray) and name != "bins":
            for position in np.ndindex(value.shape):
                for number in _list_simpler_numbers(name, value.item(position)):
                    simpler_array = value.copy()
                    simpler_array[position] = number
                    yield {name: simpler_array}


def shrink_case(case: Case, is_failing: Callable[[Case], bool]) -> Case:
    remaining_count = MAX_ATTEMPT_COUNT
    while True:
        for changes in islice(_generate_changes(case), remaining_count):
            remaining_count -= 1
            if is_failing({**case, **changes}):
                case = {**case, **changes}
                break
        else:
            return case
