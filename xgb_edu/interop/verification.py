"""Route the training rows through a model's trees, and compare the computed statistics with the stored ones."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine import constraints, formulas
from ..engine.compilation import jit
from ..engine.history import add_round
from ..engine.losses import Loss
from ..engine.node_array import list_paths
from ..engine.node_params import NodeParams
from ..engine.params import Params
from ..engine.partition import partition_rows
from ..engine.record import Rows
from ..engine.tree import Tree
from ..engine.tree_sample import TreeSample
from ..engine.weights import RowWeights
from ..engine.workspace import transpose_features
from .sample_replay import ReplayedSample, has_sampled_splits, replay_samples
from .saved_model import SavedModel, derive_node_stats, recover_weight

HESSIAN_ROUND_COUNT = 12  # the rounds whose h is kept to test for row sampling
VALUE_TOLERANCE = 1e-4  # relative; the `exp` functions differ, and `hist` subtracts histograms


class TreeVerification(NamedTuple):
    """The comparison of one tree's stored and computed statistics."""

    computed_H: dict[str, float]
    H_mismatches: list[str]  # the paths at which H differs
    G_mismatches: list[str]  # the paths at which H matches, but T* or the gain differs


@dataclass
class ModelVerification:
    margins: NDArray
    trees: list[Tree] = field(default_factory=list)
    tree_results: list[TreeVerification] = field(default_factory=list)
    first_hessians: list[NDArray] = field(default_factory=list)  # of output 0, each (rows,)
    samples: list[TreeSample] = field(default_factory=list)
    feature_masks: list[dict[str, NDArray]] = field(
        default_factory=list
    )  # by tree and path, if nodes draw features
    has_sampled_splits: bool = True  # every split is on a feature that was drawn for it

    @property
    def mismatch_count(self) -> int:
        return sum(len(tree.H_mismatches) + len(tree.G_mismatches) for tree in self.tree_results)


class TrainingInputs(NamedTuple):
    """What the caller says that a model was trained on."""

    rows: Rows
    sample_weight: NDArray | None
    initial_margin: NDArray  # (outputs,) from the base score, or (rows, outputs) from `base_margin`


def verify_model(
    model: SavedModel,
    inputs: TrainingInputs,
    loss: Loss,
    params: Params,
    n_rounds: int,
    progress: Callable[[int], object] | None = None,
) -> ModelVerification:
    """Check the first `n_rounds` rounds, on the samples that the seed and the rates of `params` give."""
    (X, y), n_outputs = inputs.rows, len(model.base_score)
    weights, loss = (
        RowWeights.from_params(y, loss, params, inputs.sample_weight, None),
        loss.with_params(params),
    )
    result = ModelVerification(np.empty((n_rounds + 1, n_outputs, len(y)), np.float32).transpose(0, 2, 1))
    result.margins[0] = inputs.initial_margin
    columns = transpose_features(X)
    samples = replay_samples(model, params, len(y)) if params.is_sampled else repeat((TreeSample(), None))
    for round_index, margin in enumerate(result.margins[:-1]):
        g, h = weights.scale_gradients(*loss.gradients(y, margin))
        if round_index < HESSIAN_ROUND_COUNT:
            result.first_hessians.append(h[:, 0].copy())
        leaf_values = []
        for output, tree in enumerate(model.trees[round_index * n_outputs :][:n_outputs]):
            gh, sample = (
                np.column_stack([g[:, output], h[:, output]]).astype(np.float32, copy=False),
                next(samples),
            )
            leaf_values.append(_verify_tree(tree, columns, gh, params, sample, result))
        result.margins[round_index + 1] = add_round(margin, leaf_values)
        if progress:
            progress(round_index + 1)
    return result


@jit
def _sum_nodes(
    nodes: NDArray, category_bits: NDArray, columns: NDArray, gh: NDArray, is_sampled: NDArray
) -> tuple[NDArray, NDArray]:
    """Route all rows through a tree. Return each node's sampled row count, G and H, and each row's leaf value."""
    rows, buffer = np.arange(len(gh)).astype(np.uint32), np.empty(len(gh), np.uint32)
    output = np.empty(len(gh), np.float32)
    sums, spans = np.zeros((len(nodes), 3)), np.zeros((len(nodes), 2), np.int64)
    spans[0, 1] = len(rows)
    for index in range(len(nodes)):
        node, start, stop = nodes[index], spans[index, 0], spans[index, 1]
        if node.left:
            x, bits = columns[node.feature], category_bits[index]
            middle = start + partition_rows(rows[start:stop], x, node, bits, buffer)
            spans[node.left, 0], spans[node.left, 1] = start, middle
            spans[node.left + 1, 0], spans[node.left + 1, 1] = middle, stop
            continue
        count, G, H = 0, 0.0, 0.0
        for row in rows[start:stop]:
            output[row], factor = node.value, is_sampled[row]
            count, G, H = count + factor, G + factor * gh[row, 0], H + factor * gh[row, 1]
        sums[index, 0], sums[index, 1], sums[index, 2] = count, G, H
    for index in range(len(nodes) - 1, 0, -1):  # children follow their parents
        for column in range(3):
            sums[nodes[index].parent, column] += sums[index, column]
    return sums, output


@jit
def _compute_score_and_weight(G: float, H: float, node_params: NodeParams) -> tuple[float, float]:
    return formulas.compute_score(G, H, node_params), formulas.compute_leaf_weight(G, H, node_params)


def _verify_tree(
    tree: Tree,
    columns: NDArray,
    gh: NDArray,
    params: Params,
    sample: ReplayedSample,
    verification: ModelVerification,
) -> NDArray:
    """Append the result for `tree` to `verification`, and return each row's leaf value."""
    (tree_sample, node_masks), paths = sample, list_paths(tree.arrays.nodes)
    is_sampled = tree_sample.get_row_mask(len(gh))
    node_sums, output = _sum_nodes(tree.arrays.nodes, tree.arrays.category_bits, columns, gh, is_sampled)
    sums_by_path = dict(zip(paths, node_sums.tolist(), strict=True))
    monotone_signs = constraints.parse_monotone_signs(params.monotone_constraints, len(columns)).tolist()
    # Each node's parameters, and its score and T* under the parameters of its parent.
    params_by_path = {"": params.root_params}
    stats_by_path = {"": _compute_score_and_weight(*sums_by_path[""][1:], params.root_params)}
    nodes, result = {}, TreeVerification({}, [], [])
    # The rounding error per row. A subtracted histogram inherits the error of the root's.
    row_error_G, row_error_H = (3e-7 * float(np.abs(values).mean()) for values in gh.T)
    for path, node in tree.nodes.items():
        (n_rows, G, H), (score, T), node_params = (
            sums_by_path[path],
            stats_by_path[path],
            params_by_path[path],
        )
        eta, error_G = node_params.learning_rate, row_error_G * n_rows
        curvature = H + node_params.reg_lambda + formulas.EPSILON
        matches_G = abs(T - recover_weight(node, eta)) <= VALUE_TOLERANCE * abs(T) + 3 * error_G / curvature
        if not node.is_leaf:
            left, right = path + "L", path + "R"
            left_weight, right_weight = recover_weight(tree[left], eta), recover_weight(tree[right], eta)
            params_by_path[left], params_by_path[right] = constraints.bound_child_weights(
                node_params, monotone_signs[node.split.feature], left_weight, right_weight
            )
            for child in (left, right):
                stats_by_path[child] = _compute_score_and_weight(*sums_by_path[child][1:], node_params)
            (left_score, _), (right_score, _) = stats_by_path[left], stats_by_path[right]
            gain = left_score + right_score - score
            score_scale = abs(left_score) + abs(right_score) + abs(score)
            tolerance = VALUE_TOLERANCE * score_scale + 6 * error_G * (abs(left_weight) + abs(right_weight))
            matches_G &= abs(gain - node.split.gain) <= tolerance
        matches_H = abs(H - node.H) <= VALUE_TOLERANCE * node.H + row_error_H * n_rows
        result.computed_H[path] = H
        if not matches_H:
            result.H_mismatches.append(path)
        elif not matches_G:
            result.G_mismatches.append(path)
        nodes[path] = derive_node_stats(
            node, node_params, int(n_rows), G if matches_H and matches_G else None
        )
    verification.trees.append(Tree(nodes))
    verification.samples.append(tree_sample)
    verification.feature_masks.append({} if node_masks is None else dict(zip(paths, node_masks, strict=True)))
    verification.has_sampled_splits &= has_sampled_splits(tree, sample)
    verification.tree_results.append(result)
    return output
