"""Compare the engine's trees with XGBoost's, node by node, with a tolerance for rounding.

Where two splits differ, XGBoost's is evaluated with the engine's g and h. If their gains tie, the engine adopts it
and regrows the tree, so that one tie does not cause mismatches in all later nodes. A tie never counts as a match.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.history import add_round
from ..engine.node import Node, Split, Stop
from ..engine.node_params import round_to_float32
from ..engine.record import TrainingRecord
from ..engine.tree import Tree
from ..engine.tree_builder import TreeBuilder
from ..engine.tree_context import TreeContext
from ..engine.validation import compute_gradients

VALUE_TOLERANCE = 1e-4  # relative; the two implementations use different `exp` functions
TIE_TOLERANCE = 1e-5  # for gains, relative to the scores
HESSIAN_TOLERANCE = 1e-6  # relative to a sum of h


class MatchStatus(StrEnum):
    MATCH = "match"
    EQUIVALENT = "equivalent"  # a different threshold or feature that gives the same partition
    NEAR_TIE = "near-tie"  # rounding could have decided it either way
    MISMATCH = "mismatch"


class NodeComparison(NamedTuple):
    engine_node: Node
    xgboost_node: Node
    status: MatchStatus


class TreeComparison(NamedTuple):
    engine_tree: Tree
    xgboost_tree: Tree
    node_comparisons: list[NodeComparison]  # in breadth-first order, without the descendants of a mismatch

    @property
    def status(self) -> MatchStatus:
        return max((comparison.status for comparison in self.node_comparisons), key=list(MatchStatus).index)


def compute_error_scale(node: Node, gain: float) -> float:
    """Return the scale of a gain's rounding error. A gain is a difference of three scores, so this is their sum.

    Where α cancels nearly all of G, the scores consist only of the rounding error of G.
    """
    return abs(gain) + 2 * abs(node.score) + TIE_TOLERANCE * node.G**2


def _has_same_values(engine_node: Node, xgboost_node: Node) -> bool:
    if abs(engine_node.H - xgboost_node.H) > max(VALUE_TOLERANCE * abs(xgboost_node.H), 1e-6):
        return False
    if engine_node.is_leaf:
        tolerance = max(VALUE_TOLERANCE * abs(xgboost_node.value), 1e-5)
        return abs(engine_node.value - xgboost_node.value) <= tolerance
    tolerance = VALUE_TOLERANCE * compute_error_scale(engine_node, engine_node.split.gain)
    return abs(engine_node.split.gain - xgboost_node.split.gain) <= tolerance


def _has_same_decision(engine_node: Node, xgboost_node: Node) -> bool:
    if engine_node.is_leaf or xgboost_node.is_leaf:
        return engine_node.is_leaf == xgboost_node.is_leaf
    return engine_node.split._replace(gain=0) == xgboost_node.split._replace(gain=0)


def compare_nodes(engine_tree: Tree, xgboost_tree: Tree) -> Iterator[NodeComparison]:
    """Compare strictly: a node matches only with an equal feature, threshold and default direction."""
    paths = [""]
    for path in paths:
        nodes = engine_tree[path], xgboost_tree[path]
        is_match = _has_same_decision(*nodes) and _has_same_values(*nodes)
        yield NodeComparison(*nodes, MatchStatus.MATCH if is_match else MatchStatus.MISMATCH)
        if is_match and not engine_tree[path].is_leaf:
            paths += [path + "L", path + "R"]


class _TieResolver:
    """Regrows the engine's tree, and adopts XGBoost's decision at each node where the two tie."""

    def __init__(self, run: TrainingRecord, builder: TreeBuilder, index: int, g: NDArray, h: NDArray) -> None:
        self.run, self.params, self.fixed_nodes = run, run.params, dict[str, Node]()
        self.builder, self.index, self.random_state = builder, index, builder.get_random_state()
        self.context: TreeContext = replace(run.ground(index), g=g, h=h)

    def regrow_tree(self) -> Tree:
        self.builder.set_random_state(self.random_state)
        overrides = dict.fromkeys(self.fixed_nodes, self._get_fixed_node)
        tree, _, sample = self.builder.build_tree(self.index, self.context.g, self.context.h, overrides)
        self.regrown_run = replace(self.run, trees=(tree,), samples=(sample,))
        return tree

    def _get_fixed_node(self, node: Node, *_: object) -> Node:
        return self.fixed_nodes[node.path]

    def resolve_difference(self, engine_node: Node, xgboost_node: Node) -> MatchStatus:
        """Classify two different decisions at one node, and adopt XGBoost's if they tie."""
        if xgboost_node.is_leaf:
            is_borderline = self._is_borderline(engine_node, engine_node.split)
            status = MatchStatus.NEAR_TIE if is_borderline else MatchStatus.MISMATCH
            adopted_node = engine_node._replace(stop=Stop.NO_GAIN)
        else:
            gain, _ = self._evaluate_split(engine_node, xgboost_node.split)
            xgboost_split = xgboost_node.split._replace(gain=gain)
            status = self._classify_split(engine_node, xgboost_split, xgboost_node.split.gain)
            # If the engine's node is a leaf, force the split so that it is not pruned again.
            adopted_node = engine_node._replace(
                best=xgboost_split,
                stop=None,
                pruned=False,
                forced_split=xgboost_split if engine_node.is_leaf else None,
            )
        if status is not MatchStatus.MISMATCH:
            self.fixed_nodes[engine_node.path] = adopted_node
        return status

    def _classify_split(self, engine_node: Node, xgboost_split: Split, reported_gain: float) -> MatchStatus:
        _, is_allowed = self._evaluate_split(engine_node, xgboost_split)
        is_disallowed = not is_allowed and not self._is_near_min_child_weight(engine_node, xgboost_split)
        if is_disallowed or engine_node.stop in (Stop.MAX_DEPTH, Stop.MAX_LEAVES):
            return MatchStatus.MISMATCH
        if engine_node.is_leaf:
            is_borderline = self._is_borderline(engine_node, xgboost_split) or self._is_borderline(
                engine_node, xgboost_split._replace(gain=reported_gain)
            )
            return MatchStatus.NEAR_TIE if is_borderline else MatchStatus.MISMATCH
        split = engine_node.split
        has_same_rows = np.array_equal(
            self._select_left_rows(engine_node, split), self._select_left_rows(engine_node, xgboost_split)
        )
        # In `hist`, rounding in histogram subtraction selects among the edges of empty bins.
        differs_by_empty_bins = (
            self.params.tree_method == "hist" and has_same_rows and split.feature == xgboost_split.feature
        )
        has_same_rounding = self.params.release_rules.identical_gain_rounding
        if (
            has_same_rounding
            and split.gain == xgboost_split.gain == round_to_float32(reported_gain)
            and not differs_by_empty_bins
        ):
            # The gains are identical, so one implementation applied the wrong tie-break rule.
            return MatchStatus.MISMATCH
        if has_same_rows:
            return MatchStatus.EQUIVALENT
        if abs(split.gain - xgboost_split.gain) <= TIE_TOLERANCE * compute_error_scale(
            engine_node, split.gain
        ):
            return MatchStatus.NEAR_TIE
        if any(
            self._is_near_min_child_weight(engine_node, candidate) for candidate in (split, xgboost_split)
        ):
            return MatchStatus.NEAR_TIE
        return MatchStatus.MISMATCH

    def _select_left_rows(self, node: Node, split: Split) -> NDArray:
        rows = self.regrown_run.rows(0, node.path)
        return rows[split.goes_left(self.context.X[rows, split.feature])]

    def _evaluate_split(self, node: Node, split: Split) -> tuple[float, bool]:
        return self.context.evaluate_node_split(
            node, self.regrown_run.rows(0, node.path), split, self.regrown_run.rules(0, node.path)
        )

    def _is_near_min_child_weight(self, node: Node, split: Split) -> bool:
        H_left = self.context.h[self._select_left_rows(node, split)].sum(dtype=float)
        min_child_weight = self.params.root_params.min_child_weight
        return any(
            0 < abs(H - min_child_weight) <= HESSIAN_TOLERANCE * min_child_weight
            for H in (H_left, node.H - H_left)
        )

    def _is_borderline(self, node: Node, split: Split) -> bool:
        """Return whether rounding could decide if `split` is made. A value exactly at a limit is not borderline."""
        min_gain = max(self.params.root_params.gamma, self.params.compute_min_gain(node.score))
        is_within_tolerance = (
            0 < abs(split.gain - min_gain) <= TIE_TOLERANCE * compute_error_scale(node, split.gain)
        )
        return is_within_tolerance or self._is_near_min_child_weight(node, split)


def _resolve_ties(resolver: _TieResolver, xgboost_tree: Tree) -> TreeComparison:
    resolutions: dict[str, NodeComparison] = {}
    while True:
        engine_tree = resolver.regrow_tree()
        comparisons = list(compare_nodes(engine_tree, xgboost_tree))
        differences = [
            comparison
            for comparison in comparisons
            if not _has_same_decision(comparison.engine_node, comparison.xgboost_node)
            and comparison.engine_node.path not in resolutions
        ]
        if not differences:
            return TreeComparison(
                engine_tree,
                xgboost_tree,
                [_apply_resolution(comparison, resolutions) for comparison in comparisons],
            )
        engine_node, xgboost_node, _ = differences[0]
        resolutions[engine_node.path] = NodeComparison(
            engine_node, xgboost_node, resolver.resolve_difference(engine_node, xgboost_node)
        )


def _apply_resolution(
    comparison: NodeComparison, resolutions: Mapping[str, NodeComparison]
) -> NodeComparison:
    """Return the resolution of an adopted decision, but only if the node's statistics then match."""
    if comparison.status is not MatchStatus.MATCH:
        return comparison
    return resolutions.get(comparison.engine_node.path, comparison)


def compare_trees(run: TrainingRecord, xgboost_trees: Sequence[Tree]) -> list[TreeComparison]:
    """Compare each tree of `run` with XGBoost's. The run must have no forced splits."""
    assert run.columns is not None
    (X, y), params = run.train, run.params
    builder = TreeBuilder(X, run.columns, run.categories, params)
    margin, results, is_identical = run.margins[0], [], True
    for first_index in range(0, len(run.trees), run.n_outputs):
        round_number = first_index // run.n_outputs + 1
        g, h = run.weights.scale_gradients(*compute_gradients(run.loss, y, margin, round_number))
        indices = range(first_index, first_index + run.n_outputs)
        for output, index in enumerate(indices):
            engine_tree, xgboost_tree = run.trees[index], xgboost_trees[index]
            result = TreeComparison(engine_tree, xgboost_tree, list(compare_nodes(engine_tree, xgboost_tree)))
            # With sampling, every tree is regrown, so that the random stream advances as XGBoost's does.
            if result.status is MatchStatus.MISMATCH or params.is_sampled:
                resolver = _TieResolver(run, builder, index, g[:, output], h[:, output])
                with np.errstate(all="ignore"):
                    resolved_result = _resolve_ties(resolver, xgboost_tree)
                is_identical = is_identical and not resolver.fixed_nodes
                # Until the two runs differ, regrowing without an adopted tie cannot improve the result.
                if result.status is MatchStatus.MISMATCH and not is_identical:
                    result = resolved_result
            results.append(result)
        leaf_values = [xgboost_trees[index].predict(X) for index in indices]
        margin = add_round(margin, leaf_values)  # XGBoost's margins, so that a difference does not propagate
        is_identical = is_identical and np.array_equal(margin, run.margins[round_number])
    return results
