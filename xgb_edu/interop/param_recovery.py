"""Recover from a model's trees the parameters that its file does not store.

At any split, gain = T_L²(H_L + λ) + T_R²(H_R + λ) − T²(H + λ), and the G = −T(H + λ) − sign(T)·α of the two sides add
up. The file has every H and gain, a split's T and a leaf's η·T. These determine λ, η and α without any data.

Releases to 3.3 add 2α|T| to each of the gain's three terms if max_delta_step or a monotone constraint is set.
"""

from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from itertools import compress, islice, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.node import Node
from ..engine.node_params import round_to_float32
from ..engine.tree import Tree
from .saved_model import recover_weight

MAX_SPLIT_COUNT = 3_000
MAX_SAMPLED_TREE_COUNT = 100  # for which η is solved separately
FIT_TOLERANCE, NOISE_FLOOR = 2e-5, 3e-8  # the file's numbers are float32
MATCH_TOLERANCE = 1e-6  # the largest error of a split that satisfies an equation
REGULARIZATION_PARAMS = ("reg_lambda", "learning_rate", "reg_alpha")
SIGNS = np.array([-1, 1, 1])  # of a parent and its two children


class RecoveredParams(NamedTuple):
    values: dict[str, float]  # the λ, η and α that fit best; empty if none do
    determined: set[str]  # the names of those that the trees determine
    has_alpha_in_gain: bool = False  # each score includes 2α|T|


def _get_stored_weight(node: Node) -> float:
    return node.value if node.is_leaf else node.weight


def _find_clipping_bound(trees: Sequence[Tree], is_leaf: bool) -> float:
    """Return a bound just below the largest |weight| of the leaves or the splits if two nodes share it, or else inf."""
    sizes = nlargest(
        2,
        (
            abs(_get_stored_weight(node))
            for tree in trees
            for node in tree.reachable_nodes
            if node.is_leaf == is_leaf
        ),
    )
    return bound if len(sizes) == 2 and sizes[1] >= (bound := sizes[0] * (1 - 1e-6)) > 0 else np.inf


class _SplitEquations:
    """The gain and sum equations of splits. Arrays have the shape (n_splits, 3): parent, left child, right child."""

    def __init__(self, trees: Sequence[Tree], clipped: bool = False) -> None:
        """Select the splits that max_delta_step may have clipped, which satisfy other equations, or else the rest."""
        bounds = {is_leaf: _find_clipping_bound(trees, is_leaf) for is_leaf in (False, True)}
        all_triples = (
            (node, tree[node.path + "L"], tree[node.path + "R"]) for tree in trees for node in tree.splits
        )
        selected_triples = (
            triple
            for triple in all_triples
            if clipped == any(abs(_get_stored_weight(node)) >= bounds[node.is_leaf] for node in triple)
        )
        triples = list(islice(selected_triples, MAX_SPLIT_COUNT))
        node_stats = [
            [(node.H, node.is_leaf, _get_stored_weight(node)) for node in triple] for triple in triples
        ]
        self.H, is_leaf, self.stored_weights = (
            np.array(node_stats, float).reshape(-1, 3, 3).transpose(2, 0, 1)
        )
        self.is_leaf, self.gain = is_leaf > 0, np.array([triple[0].split.gain for triple in triples])

    def compute_weights(self, eta: float) -> NDArray:
        return np.where(self.is_leaf, self.stored_weights / eta, self.stored_weights)

    def compute_gain_errors(self, reg_lambda: float, eta: float, gain_alpha: float = 0) -> NDArray:
        scores = self.compute_weights(eta) ** 2 * (self.H + reg_lambda) + 2 * gain_alpha * np.abs(
            self.compute_weights(eta)
        )
        return (scores @ SIGNS - self.gain) / scores.sum(axis=1)

    def compute_sum_errors(self, reg_lambda: float, eta: float, alpha: float = 0) -> NDArray:
        G = -self.compute_weights(eta) * (self.H + reg_lambda) - np.sign(self.stored_weights) * alpha
        return G @ SIGNS / np.abs(G).sum(axis=1)

    def compute_errors(self, values: Sequence[float] | NDArray, has_alpha_in_gain: bool) -> NDArray:
        """Return the errors of the gain and sum equations for (λ, η, α), with the shape (2, splits)."""
        reg_lambda, eta, alpha = values
        gain_errors = self.compute_gain_errors(reg_lambda, eta, alpha * has_alpha_in_gain)
        has_zero_weight = (self.stored_weights == 0).any(axis=1)  # its G is anywhere within ±α
        return np.array(
            [gain_errors, np.where(has_zero_weight, 0, self.compute_sum_errors(reg_lambda, eta, alpha))]
        )

    def solve_with_alpha_in_gain(self, indices: NDArray, start: NDArray) -> NDArray:
        """Refine (λ, η, α) by Gauss-Newton iterations on the splits at `indices`."""
        values = start
        for _ in range(8):
            errors = self.compute_errors(values, True)[:, indices].ravel()
            steps = 1e-5 * np.maximum(np.abs(values), [1, 0, 1])
            shifted = [
                self.compute_errors(values + step, True)[:, indices].ravel() for step in np.diag(steps)
            ]
            jacobian = (np.array(shifted) - errors).T
            if not np.isfinite(jacobian).all():
                break
            update = np.linalg.lstsq(jacobian, errors)[0]
            values = np.clip(values - steps * update, [0, values[1] / 4, 0], [1e9, 1, 1e9])
            if np.abs(update).max() < 1e-3:
                break
        return values

    def solve_learning_rate(self, reg_lambda: float, gain_alpha: float) -> float:
        """Return the median η of the splits with a leaf. Each gain is quadratic in 1/η."""
        scores = self.stored_weights**2 * (self.H + reg_lambda)
        alpha_terms = 2 * gain_alpha * np.abs(self.stored_weights)
        quadratic, linear = ((terms * self.is_leaf).sum(axis=1) for terms in (scores, alpha_terms))
        constant = self.gain - ((scores + alpha_terms) * ~self.is_leaf) @ SIGNS
        rates = 2 * quadratic / (np.sqrt(linear**2 + 4 * quadratic * constant) - linear)
        rates = rates[np.isfinite(rates) & (rates > 0)]
        return float(np.median(rates)) if len(rates) else np.nan

    def find_determined_params(self, values: NDArray, has_alpha_in_gain: bool) -> NDArray:
        """Return, for λ, η and α, whether a small change causes errors that the other two cannot compensate."""

        def compute_errors(values: NDArray) -> NDArray:
            return self.compute_errors(values, has_alpha_in_gain)

        is_satisfied = np.abs(compute_errors(values)) < MATCH_TOLERANCE
        is_satisfied[1] &= is_satisfied[0] & (self.stored_weights != 0).all(
            axis=1
        )  # T* = 0 allows any G within ±α.
        steps = np.diag(0.01 * np.maximum(values, [1, 0, 1]))
        jacobian = np.column_stack(
            [(compute_errors(values + step) - compute_errors(values))[is_satisfied] for step in steps]
        )
        # Any three equations have a solution, so require at least three distinct splits.
        if len(np.unique(self.H[is_satisfied[0]], axis=0)) < 3:
            return np.zeros(3, bool)
        uncertainties = np.linalg.norm(
            np.linalg.pinv(np.vstack([jacobian / MATCH_TOLERANCE, 1e-3 * np.eye(3)])), axis=1
        )
        return uncertainties < 3

    def generate_estimates(self) -> Iterator[tuple[float, float]]:
        """Yield (λ, η) from random subsets of the splits, because those with a clipped or bounded T* are outliers."""
        split_terms, leaf_terms = (
            self.stored_weights**2 * mask * SIGNS for mask in (~self.is_leaf, self.is_leaf)
        )
        scale = np.abs(self.gain) + np.abs(split_terms * self.H).sum(axis=1) + 1e-30
        # Linear in λ, 1/η² and λ/η².
        terms = (
            np.column_stack(
                [split_terms.sum(axis=1), (leaf_terms * self.H).sum(axis=1), leaf_terms.sum(axis=1)]
            )
            / scale[:, None]
        )
        targets = (self.gain - (split_terms * self.H).sum(axis=1)) / scale
        rng, leaf_split_indices = np.random.default_rng(0), np.flatnonzero(terms[:, 1] > 0)
        for size in (len(targets), *[8, 3] * 20) if len(leaf_split_indices) else ():
            subset = rng.permutation(leaf_split_indices)[:size]
            _, inverse_eta_squared, lambda_coefficient = np.linalg.lstsq(terms[subset], targets[subset])[0]
            # With too few splits to solve for all three, λ is one of the usual ones, or balances a stump's G.
            balancing_lambda = (
                -(self.stored_weights * self.H)[subset[0], 1:].sum()
                / self.stored_weights[subset[0], 1:].sum()
            )
            for reg_lambda in np.clip(
                np.nan_to_num([1, 0, lambda_coefficient / inverse_eta_squared, balancing_lambda]), 0, 1e9
            ):
                residuals = targets[subset] - reg_lambda * terms[subset, 0]
                yield (
                    reg_lambda,
                    np.median(residuals / (terms[subset, 1] + reg_lambda * terms[subset, 2])) ** -0.5,
                )

    def estimate_alphas(self, reg_lambda: float, eta: float) -> NDArray:
        is_usable = (np.abs(self.compute_gain_errors(reg_lambda, eta)) < FIT_TOLERANCE) & (
            self.stored_weights != 0
        ).all(axis=1)
        alphas = (
            -(self.compute_weights(eta) * (self.H + reg_lambda))
            @ SIGNS
            / (np.sign(self.stored_weights) @ SIGNS)
        )
        return alphas[is_usable]


def _list_roundings(value: float) -> list[float]:
    """Return `value` rounded to 1 to 7 significant digits. Users choose short numbers, so those come first."""
    return [float(f"{value:.{digits}g}") for digits in range(1, 8)]


def _select_first_fit[T](candidates: Sequence[T], compute_errors: Callable[[T], NDArray]) -> T:
    """Return the first candidate with a near-minimal mean error. Errors are capped, so outliers count equally for all."""
    mean_errors = np.array(
        [np.fmin(np.abs(compute_errors(candidate)), FIT_TOLERANCE).mean() for candidate in candidates]
    )
    return candidates[int((mean_errors <= mean_errors.min() + NOISE_FLOOR).argmax())]


def recover_regularization(trees: Sequence[Tree]) -> RecoveredParams:
    """Recover λ, η and α from all trees or, if η changes too often for that, from the first tree."""
    pooled_fit = _fit_regularization(trees)
    if "reg_lambda" in pooled_fit.determined or len(trees) == 1:
        return pooled_fit
    first_tree_fit = _fit_regularization(trees[:1])
    return first_tree_fit if "reg_lambda" in first_tree_fit.determined else pooled_fit


@np.errstate(all="ignore")
def _fit_regularization(trees: Sequence[Tree]) -> RecoveredParams:
    equations = _SplitEquations(trees)
    values, has_alpha_in_gain = _fit_without_alpha_in_gain(equations), False

    def count_matches(values: Sequence[float] | None, has_alpha_in_gain: bool) -> int:
        if values is None:
            return 0
        return int(
            (np.abs(equations.compute_errors(values, has_alpha_in_gain)) < MATCH_TOLERANCE).all(axis=0).sum()
        )

    match_count = count_matches(values, False)
    if match_count < 0.9 * len(equations.gain):
        alternative = _fit_with_alpha_in_gain(equations, values or (1.0, 0.3, 0.0))
        if alternative[2] > 0 and count_matches(alternative, True) > match_count + 1:
            values, has_alpha_in_gain = alternative, True
    if values is None:
        return RecoveredParams({}, set())
    determined_names = compress(
        REGULARIZATION_PARAMS, equations.find_determined_params(np.array(values), has_alpha_in_gain)
    )
    return RecoveredParams(
        dict(zip(REGULARIZATION_PARAMS, values, strict=True)), set(determined_names), has_alpha_in_gain
    )


def _fit_with_alpha_in_gain(equations: _SplitEquations, start: Sequence[float]) -> tuple[float, ...]:
    """Fit random subsets of the splits, as those with a bounded T* are outliers, and refit the best one's inliers."""

    def compute_errors(values: Sequence[float] | NDArray) -> NDArray:
        return equations.compute_errors(values, True)

    rng, split_count = np.random.default_rng(0), len(equations.gain)
    candidates = [
        equations.solve_with_alpha_in_gain(rng.permutation(split_count)[:size], np.array(start))
        for size in (split_count, *[6, 3] * 8)
    ]
    best = _select_first_fit(candidates, compute_errors)
    inliers = np.flatnonzero((np.abs(compute_errors(best)) < FIT_TOLERANCE).all(axis=0))
    if len(inliers):
        best = equations.solve_with_alpha_in_gain(inliers, best)
    reg_lambda, eta, alpha = best.tolist()
    rounded_candidates = product(
        [0.0, *_list_roundings(reg_lambda)], _list_roundings(eta), _list_roundings(alpha)
    )
    return _select_first_fit(list(dict.fromkeys(rounded_candidates)), compute_errors)


def _fit_without_alpha_in_gain(equations: _SplitEquations) -> tuple[float, ...] | None:
    def compute_errors(pair: tuple[float, float]) -> NDArray:
        return equations.compute_gain_errors(*pair)

    with np.errstate(all="ignore"):
        estimates = [
            *dict.fromkeys(
                (reg_lambda, min(eta, 1))
                for reg_lambda, eta in equations.generate_estimates()
                if 1e-9 < eta < 1.001
            )
        ]
        if not estimates:
            return None
        # If several estimates fit the gains, prefer the one for which the sums of G hold without α.
        estimates.sort(key=lambda pair: -(np.abs(equations.compute_sum_errors(*pair)) < FIT_TOLERANCE).sum())
        initial_lambda, initial_eta = _select_first_fit(estimates, compute_errors)
        reg_lambda, eta = _select_first_fit(
            [
                (reg_lambda, eta)
                for eta in _list_roundings(initial_eta)
                for reg_lambda in (0.0, *_list_roundings(initial_lambda))
            ],
            compute_errors,
        )
        is_satisfied = (
            np.abs(compute_errors((reg_lambda, eta))[equations.is_leaf.any(axis=1)]) < FIT_TOLERANCE
        )
        if is_satisfied.sum() < min(
            2, len(is_satisfied)
        ):  # some η fits any one split, even one whose leaves are clipped
            return None
        alpha_estimates = equations.estimate_alphas(reg_lambda, eta)
        alphas = [
            0.0,
            *_list_roundings(max(float(np.median(alpha_estimates)), 0.0) if len(alpha_estimates) else 0.0),
        ]
        alpha = _select_first_fit(alphas, lambda alpha: equations.compute_sum_errors(reg_lambda, eta, alpha))
    return reg_lambda, eta, alpha


@np.errstate(all="ignore")
def find_learning_rates(trees: Sequence[Tree], recovery: RecoveredParams) -> dict[int, float]:
    """Return η by tree index, for the first sampled tree that determines it and each later one where it changes."""
    if not recovery.values:
        return {}
    reg_lambda, _, alpha = (recovery.values[name] for name in REGULARIZATION_PARAMS)
    rates: dict[int, float] = {}
    previous_eta = 0.0
    for index in np.unique(
        np.linspace(0, len(trees) - 1, MAX_SAMPLED_TREE_COUNT).round().astype(int)
    ).tolist():
        equations = _SplitEquations(trees[index : index + 1])
        eta = equations.solve_learning_rate(reg_lambda, alpha * recovery.has_alpha_in_gain)
        errors = equations.compute_errors((reg_lambda, eta, alpha), recovery.has_alpha_in_gain)
        is_informative = equations.is_leaf.any(axis=1) & (equations.stored_weights != 0).all(axis=1)
        matches = (np.abs(errors) < MATCH_TOLERANCE).all(axis=0)[is_informative]
        if 2 * matches.sum() > len(matches) and abs(eta - previous_eta) > 1e-3 * eta:
            rates[index] = previous_eta = float(f"{eta:.5g}")
    return rates


def recover_constraints(
    trees: Sequence[Tree], reg_lambda: float, eta: float, n_features: int
) -> dict[str, Any]:
    """Recover max_delta_step and monotone constraints where they were active: some T* equals its bound."""
    signs, violations, covers_at_max = np.zeros(n_features, int), set(), set()
    max_weight = max(abs(recover_weight(node, eta)) for tree in trees for node in tree.reachable_nodes)
    for tree in trees:
        weights = {node.path: recover_weight(node, eta) for node in tree.reachable_nodes}
        covers_at_max |= {
            tree[path].H for path, weight in weights.items() if abs(weight) >= max_weight * (1 - 1e-6)
        }
        weight_ranges = {
            path: (weight, weight) for path, weight in weights.items()
        }  # of T* at and below each node
        for node in reversed(tree.splits):
            left, right, feature = node.path + "L", node.path + "R", node.split.feature
            subtree_weights = (*weight_ranges[left], *weight_ranges[right], weights[node.path])
            weight_ranges[node.path] = min(subtree_weights), max(subtree_weights)
            sign = 1 if weights[left] <= weights[right] else -1
            midpoint = round_to_float32(weights[left] + weights[right]) / 2
            lower_child, upper_child = (left, right) if sign > 0 else (right, left)
            (_, lower_max), (upper_min, _) = weight_ranges[lower_child], weight_ranges[upper_child]
            clearance, tolerance = min(midpoint - lower_max, upper_min - midpoint), 3e-7 * abs(midpoint)
            if clearance < -tolerance:
                violations |= {(feature, 1), (feature, -1)}
            elif abs(weights[left] - weights[right]) > 2 * tolerance:
                violations.add((feature, -sign))
                signs[feature] = sign if clearance <= tolerance else signs[feature]
    valid_signs = [
        0 if (feature, sign) in violations else sign for feature, sign in enumerate(signs.tolist())
    ]
    constraints: dict[str, Any] = (
        {"monotone_constraints": f"({','.join(map(str, valid_signs))})"} if any(valid_signs) else {}
    )
    is_clipped = len(covers_at_max) > 1 and max_weight > 0  # Nodes with different H share the largest |T*|.
    # Pure leaves also do when λ is 0, but they satisfy the gain equation.
    is_clipped = (
        is_clipped
        and not (
            np.abs(_SplitEquations(trees, clipped=True).compute_gain_errors(reg_lambda, eta)) < FIT_TOLERANCE
        ).all()
    )
    return constraints | ({"max_delta_step": float(f"{max_weight:.6g}")} if is_clipped else {})
