"""Regrow one node under other penalties with g and h fixed, and find the values that change its split."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..engine import formulas
from ..engine.forced_splits import force_split
from ..engine.node import Split, Stop
from ..engine.node_params import NodeParams, round_to_float32
from ..engine.record import TrainingRecord
from ..engine.tree import Tree
lazy from ..engine.tree_builder import build_stump  # Numba is slow to import

MAX_CANDIDATE_COUNT = (
    500_000  # to compare at each λ; beyond this the features with the lowest gains are skipped
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _NodeOverrideRecord(TrainingRecord):
    """A record with fixed `node_params`. The bounds on T* stay those of the original run, although the node's own
    T* influenced them.
    """

    node_params: NodeParams

    def rules(self, tree: int, path: str) -> NodeParams:
        return self.node_params


def regrow_node(run: TrainingRecord, tree: int, path: str, reg_lambda: float, gamma: float) -> TrainingRecord:
    """Return `run` with the node at `path` regrown to a depth of at most 1. Only that node is valid in the result."""
    params = replace(run.params, reg_lambda=reg_lambda, gamma=gamma)
    node_params = run.rules(tree, path)._replace(
        reg_lambda=params.root_params.reg_lambda, gamma=params.root_params.gamma
    )
    context, request = replace(run.ground(tree), params=params), run.forced.get((tree, path))
    override = partial(force_split, context, request) if request else None
    stump = build_stump(context, run.rows(tree, path), run.drawn_features(tree, path), node_params, override)
    new_nodes = {path + side: node._replace(path=path + side) for side, node in stump.items()}
    node = new_nodes[path]
    if node.stop is None and not node.forced and not formulas.meets_gamma(node.split.gain, node_params):
        new_nodes = {path: node._replace(stop=Stop.GAMMA)}
    nodes = {
        node_path: old_node
        for node_path, old_node in run.trees[tree].nodes.items()
        if node_path == path or not node_path.startswith(path)
    } | new_nodes
    local_run = _NodeOverrideRecord(
        **{field.name: getattr(run, field.name) for field in fields(TrainingRecord)}, node_params=node_params
    )
    return replace(local_run, params=params, trees=(*run.trees[:tree], Tree(nodes), *run.trees[tree + 1 :]))


class LambdaBreakpoint(NamedTuple):
    reg_lambda: float
    best_split: Split | None  # without its gain; None if no candidate has a positive gain any more


class SplitBreakpoints(NamedTuple):
    higher: LambdaBreakpoint | None  # the nearest λ above the run's at which the best candidate changes
    lower: LambdaBreakpoint | None
    gamma: float  # above this the split is pruned, ignoring its descendants
    gamma_with_branch: float  # pruning is bottom-up, so stronger splits below protect it up to this
    min_child_weight: float
    n_features: int  # how many were compared


def find_breakpoints(run: TrainingRecord, tree: int, path: str, features: list[int]) -> SplitBreakpoints:
    """Find the parameter values that change the split at `path`. `features` lists those to compare, best first."""
    node, nodes = run.node(tree, path), run.trees[tree].nodes
    features = features[: max(2, MAX_CANDIDATE_COUNT // node.n_rows)]
    find_split = _create_split_finder(run, tree, path, sorted(features))
    start = run.params.reg_lambda
    offsets = np.geomspace(1e-5, 1e4, 64) * node.H
    subtree_gains = [
        descendant.split.gain
        for node_path, descendant in nodes.items()
        if node_path.startswith(path) and descendant.stop is None
    ]
    return SplitBreakpoints(
        _find_lambda_breakpoint(find_split, start, np.minimum(start + offsets, 1e12)),
        _find_lambda_breakpoint(find_split, start, np.linspace(start, 0, 17)[1:]),
        node.split.gain,
        max(subtree_gains) if run.params.tree_method == "exact" else node.split.gain,
        min(nodes[path + "L"].H, nodes[path + "R"].H),
        len(features),
    )


def _create_split_finder(
    run: TrainingRecord, tree: int, path: str, features: list[int]
) -> Callable[[float], Split | None]:
    """Return a function from λ to the best candidate. G and H do not depend on λ, so they are summed once."""
    node = run.node(tree, path)
    sweeps = {feature: (run.sweep(tree, path, feature), run.trend(feature)) for feature in features}
    node_params, rows, context = run.rules(tree, path), run.rows(tree, path), run.ground(tree)
    features_with_missing = {feature for feature in features if np.isnan(run.train.X[rows, feature]).any()}

    def find_split(reg_lambda: float) -> Split | None:
        best_gain, best_split = run.params.compute_min_gain(node.score), None
        trial_params = node_params._replace(reg_lambda=round_to_float32(reg_lambda))
        for feature, (sweep, monotone_sign) in sweeps.items():
            if sweep.categories and not sweep.is_one_vs_rest:  # their order depends on λ
                trial_context = replace(context, params=replace(run.params, reg_lambda=reg_lambda))
                trial_sweep = trial_context.compute_sweep(feature, rows, node.G, node.H, trial_params)
            else:
                trial_sweep = sweep.with_node_params(trial_params, node.G, node.H, monotone_sign)
            if trial_sweep.best is not None and trial_sweep.gain[trial_sweep.best] > best_gain:
                best_gain, best_split = (
                    trial_sweep.gain[trial_sweep.best],
                    trial_sweep.get_split(feature, trial_sweep.best),
                )
        if (
            best_split
            and best_split.feature in run.categories
            and best_split.feature not in features_with_missing
        ):
            best_split = best_split._replace(missing_left=True)  # both scans find it, and rounding picks one
        return best_split and best_split._replace(gain=0.0)  # only a change of split counts

    return find_split


def _find_lambda_breakpoint(
    find_split: Callable[[float], Split | None], start: float, lambdas: np.ndarray
) -> LambdaBreakpoint | None:
    """Try `lambdas` in order until the best split changes, then locate the change by bisection."""
    initial_split, inner_lambda = find_split(start), start
    for outer_lambda in lambdas.tolist():
        if find_split(outer_lambda) != initial_split:
            for _ in range(18):
                midpoint = (inner_lambda + outer_lambda) / 2
                inner_lambda, outer_lambda = (
                    (midpoint, outer_lambda)
                    if find_split(midpoint) == initial_split
                    else (inner_lambda, midpoint)
                )
            return LambdaBreakpoint(outer_lambda, find_split(outer_lambda))
        inner_lambda = outer_lambda
    return None
