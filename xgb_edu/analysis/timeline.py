"""The steps of a run. Each has an address that is stable when the settings change."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, overload

from ..engine.errors import InputError
from ..engine.record import TrainingRecord


class StepKind(StrEnum):
    BASE = "base"
    GRADIENTS = "gradients"
    SPLIT = "split"
    LEAF = "leaf"
    PRUNE = "prune"
    UPDATE = "update"


class Step(NamedTuple):
    kind: StepKind
    tree: int = 0  # An update has the index of its round's last tree.
    path: str = ""

    @property
    def has_node(self) -> bool:
        return self.kind in (StepKind.SPLIT, StepKind.LEAF, StepKind.PRUNE)

    @property
    def address(self) -> str:
        """The step's identifier, such as `base`, `0.gradients`, `0.root`, `0.LR`, `0.LR.prune` or `0.update`."""
        if self.kind is StepKind.BASE:
            return "base"
        if not self.has_node:
            return f"{self.tree}.{self.kind}"
        return format_node_address(self.tree, self.path) + (".prune" if self.kind is StepKind.PRUNE else "")


def format_node_address(tree: int, path: str) -> str:
    """Return the address of the step at which a node is split or becomes a leaf."""
    return f"{tree}.{path or 'root'}"


_ADDRESS_PATTERN = re.compile(r"([0-9]{1,6})\.(?:(gradients|update)|(root|[LR]{1,256})(?:\.prune)?)")


def validate_address(address: str) -> str:
    if address != "base" and not _ADDRESS_PATTERN.fullmatch(address):
        raise InputError(
            f"step must look like base, 0.gradients, 0.root, 0.LR or 0.update; got {address!r:.40}."
        )
    return address


def has_steps(run: TrainingRecord) -> bool:
    """Return whether the player can show `run`. It needs g and h, which a model loaded without data lacks."""
    return not run.origin or run.origin.has_gradients


def _list_tree_steps(run: TrainingRecord, index: int) -> list[Step]:
    tree = run.trees[index]
    steps = [Step(StepKind.GRADIENTS, index)]
    for path, node in tree.nodes.items():
        steps.append(Step(StepKind.SPLIT if node.stop is None else StepKind.LEAF, index, path))
    steps += [Step(StepKind.PRUNE, index, path) for path in tree.pruned_paths]
    if (index + 1) % run.n_outputs == 0:
        steps.append(Step(StepKind.UPDATE, index))
    return steps


class Excerpt(NamedTuple):
    """Part of a run, to replay."""

    trees: tuple[int, ...]
    step_count: int | None = None  # if the excerpt ends within its last tree


class Timeline(Sequence[Step]):
    """A run's steps in order. Those of a tree are created on first use, as a user visits few of the trees."""

    def __init__(self, run: TrainingRecord, excerpt: Excerpt | None = None) -> None:
        self._run, self._trees = run, excerpt.trees if excerpt else range(len(run.trees))
        self._steps_by_tree: dict[int, list[Step]] = {}
        step_counts = (
            1
            + run.trees[tree].node_count
            + len(run.trees[tree].pruned_paths)
            + ((tree + 1) % run.n_outputs == 0)
            for tree in self._trees
        )
        # The index of each tree's first step, and then the length. Step 0 is the base score.
        self._starts = list(accumulate(step_counts, initial=1))
        if excerpt and excerpt.step_count:
            self._starts[-1] = excerpt.step_count

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | Sequence[Step]:
        if isinstance(index, slice):
            return tuple(map(self.__getitem__, range(len(self))[index]))
        index = range(len(self))[index]
        if index == 0:
            return Step(StepKind.BASE)
        position = bisect_right(self._starts, index) - 1
        return self._get_tree_steps(self._trees[position])[index - self._starts[position]]

    @property
    def steps(self) -> Sequence[Step]:
        return self

    def _get_tree_steps(self, tree: int) -> list[Step]:
        if tree not in self._steps_by_tree:
            self._steps_by_tree[tree] = _list_tree_steps(self._run, tree)
        return self._steps_by_tree[tree]

    def find_index(self, address: str) -> int:
        """Return the index of the step at `address` or, if the run lacks it, of its nearest ancestor or the last step."""
        if validate_address(address) == "base":
            return 0
        tree_text, step_name = address.split(".")[:2]
        tree, path, n_outputs = int(tree_text), step_name.removeprefix("root"), self._run.n_outputs
        if step_name == "update":
            tree += n_outputs - 1 - tree % n_outputs
            candidates = [f"{tree}.update"]
        else:
            candidates = [
                address,
                *(format_node_address(tree, path[:depth]) for depth in range(len(path), -1, -1)),
            ]
        if tree not in self._trees:
            return len(self) - 1
        start = self._starts[self._trees.index(tree)]
        indices = {
            step.address: index
            for index, step in enumerate(self._get_tree_steps(tree)[: len(self) - start], start)
        }
        return next((indices[candidate] for candidate in candidates if candidate in indices), len(self) - 1)

    @cached_property
    def stop_indices(self) -> dict[str, list[int]]:
        """The indices at which stepping by tree and by round pauses: the base score, and the last step of each."""
        ends = {tree: stop - 1 for tree, stop in zip(self._trees, self._starts[1:], strict=True)}
        return {
            "tree": [0, *ends.values()],
            "round": [0, *(end for tree, end in ends.items() if (tree + 1) % self._run.n_outputs == 0)],
        }
