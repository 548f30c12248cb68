"""The numbers of the running example: `six_rows` with gamma = 2, as in the Derivation chapter."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...data import builtin
from ...data.dataset import Dataset
from ...engine.node import Node
from ...engine.record import TrainingRecord
from ...formatting.notation import compute_net_gain
from ...formatting.numbers import format_number
from ...scenes import SceneContext

GAMMA_PARAMETER = 2.0  # XGBoost's `gamma`, which is 2γ.
TAYLOR_OUTPUT = -3.0  # The default tree output of the scene derivation?at=2.
MISSING_SAMPLE_INDEX = 0
IMPORTANCE_TYPES = ("weight", "total_gain", "gain", "total_cover", "cover")


class Sample(NamedTuple):
    """One training sample in the first round."""

    number: int
    features: list[float]
    target: float
    g: float
    h: float
    leaf: Node
    updated_margin: float


class Candidate(NamedTuple):
    """One candidate split of the first tree's root."""

    feature: int
    threshold: float
    missing_left: bool
    G_left: float
    H_left: float
    G_right: float
    H_right: float
    gain: float


class TaylorComparison(NamedTuple):
    """The log loss of a sample with target 0 after a tree adds `output`, and approximations of it."""

    output: float
    initial_loss: float
    g: float
    h: float
    exact: float
    quadratic: float
    without_square: float


def list_samples(run: TrainingRecord) -> list[Sample]:
    leaves = {int(row): leaf for leaf in list_leaves(run) for row in run.rows(0, leaf.path)}
    g, h = (values.tolist() for values in run.gradients(0))
    targets, margins = run.train.y.tolist(), run.margins[1, :, 0].tolist()
    return [
        Sample(row + 1, features, targets[row], g[row], h[row], leaves[row], margins[row])
        for row, features in enumerate(run.train.X.tolist())
    ]


def list_leaves(run: TrainingRecord) -> list[Node]:
    return [node for node in run.trees[0].reachable_nodes if node.is_leaf]


def list_candidates(run: TrainingRecord) -> list[Candidate]:
    candidates = []
    for feature in range(run.n_features):
        sweep = run.sweep(0, "", feature)
        columns = [getattr(sweep, name).tolist() for name in Candidate._fields[1:]]
        candidates += [Candidate(feature, *values) for values in zip(*columns, strict=True)]
    return candidates


@dataclass(frozen=True)
class Example:
    dataset: Dataset
    run: TrainingRecord
    binary_run: TrainingRecord  # One stump for the target "y is above its mean".
    missing_run: TrainingRecord  # One sample lacks the feature of the root's split.

    @property
    def gamma(self) -> float:
        """The paper's γ."""
        return self.run.params.gamma / 2

    @property
    def reg_lambda(self) -> float:
        return self.run.params.reg_lambda

    @property
    def base_score(self) -> float:
        return float(self.run.base_score[0])

    @cached_property
    def samples(self) -> list[Sample]:
        return list_samples(self.run)

    @cached_property
    def binary_samples(self) -> list[Sample]:
        return list_samples(self.binary_run)

    @cached_property
    def leaves(self) -> list[Node]:
        return list_leaves(self.run)

    @cached_property
    def candidates(self) -> list[Candidate]:
        return list_candidates(self.run)

    @property
    def root(self) -> Node:
        return self.run.node(0, "")

    @property
    def structure_score(self) -> float:
        return sum(leaf.objective for leaf in self.leaves)

    @property
    def worst_candidate(self) -> Candidate:
        """The candidate with the lowest gain on the feature of the root's split."""
        feature = self.root.split.feature
        return min(
            (candidate for candidate in self.candidates if candidate.feature == feature),
            key=lambda candidate: candidate.gain,
        )

    @property
    def ambiguous_gamma(self) -> float:
        """A γ between half the root's gain and all of it, where confusing γ with `gamma` changes the tree."""
        return float(f"{0.75 * self.root.split.gain:.2g}")

    @property
    def first_pruned_split(self) -> tuple[int, Node]:
        """The 1-based round and the node of the first split that `gamma` removes."""
        return next(
            (index + 1, tree[path]) for index, tree in enumerate(self.run.trees) for path in tree.pruned_paths
        )

    @property
    def missing_sample(self) -> Sample:
        return self.samples[MISSING_SAMPLE_INDEX]

    @property
    def missing_candidates(self) -> list[Candidate]:
        """The root's split with the missing value sent left, and then right."""
        split = self.root.split
        candidates = [
            candidate
            for candidate in list_candidates(self.missing_run)
            if (candidate.feature, candidate.threshold) == (split.feature, split.threshold)
        ]
        return sorted(candidates, key=lambda candidate: not candidate.missing_left)

    @property
    def importances(self) -> dict[str, list[float]]:
        return {name: self.run.importance(name).tolist() for name in IMPORTANCE_TYPES}

    @cached_property
    def taylor(self) -> TaylorComparison:
        run, output = self.binary_run, TAYLOR_OUTPUT
        sample = next(sample for sample in self.binary_samples if sample.target == 0)
        margins = run.base_margin + np.array([[0.0], [output]])
        initial_loss, exact = run.loss.value(np.zeros(2), margins).tolist()
        linear = initial_loss + sample.g * output
        quadratic, without_square = linear + sample.h * output**2 / 2, linear + sample.h * output / 2
        return TaylorComparison(output, initial_loss, sample.g, sample.h, exact, quadratic, without_square)

    def compute_probability(self, margin: float) -> float:
        return self.binary_run.loss.link(np.array([[margin]])).item()

    def compute_net_gain(self, gain: float, gamma: float | None = None) -> float:
        """Return equation 7's gain. `gamma` is the paper's γ, by default the example's."""
        return compute_net_gain(gain, 2 * (self.gamma if gamma is None else gamma))

    def compute_leaf_loss(self, leaf: Node, weight: float) -> float:
        """Return the change in the loss of the samples in `leaf` when it outputs `weight`."""
        return leaf.G * weight + leaf.H * weight**2 / 2

    def get_feature_name(self, feature: int) -> str:
        return self.dataset.features[feature].column

    def format_split(self, feature: int, threshold: float) -> str:
        return f"{self.get_feature_name(feature)}\xa0<\xa0{format_number(threshold)}"

    def format_node_split(self, node: Node) -> str:
        return self.format_split(node.split.feature, node.split.threshold)

    def format_sample_numbers(self, leaf: Node) -> str:
        return ", ".join(str(sample.number) for sample in self.samples if sample.leaf.path == leaf.path)


def build_example(context: SceneContext) -> Example:
    dataset = builtin.load("six_rows")
    run = context.train_independent(dataset, gamma=GAMMA_PARAMETER).run
    binary_dataset = replace(dataset, y=(dataset.y > dataset.y.mean()).astype(float), classes=("0", "1"))
    binary_run = context.train_independent(
        binary_dataset, n_estimators=1, max_depth=1, min_child_weight=0.0
    ).run
    features = dataset.X.copy()
    features[MISSING_SAMPLE_INDEX, run.node(0, "").split.feature] = np.nan
    missing_run = context.train_independent(replace(dataset, X=features), n_estimators=1).run
    return Example(dataset, run, binary_run, missing_run)
