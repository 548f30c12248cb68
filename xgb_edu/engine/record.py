"""The record of a training run. Nothing in it changes once `train` has returned it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import constraints
from .binning import Histogram, compute_quantile_cuts
from .early_stopping import find_best_round
from .errors import InputError
from .forced_splits import ForcedSplits, NodeAddress, resolve_forced_split
from .importance import compute_importance
from .losses import Loss
from .metrics import compute_mean_loss
from .node import Node
from .node_params import NodeParams
from .origin import Origin
from .params import Params
from .sweep import Sweep
from .tree import Tree
from .tree_sample import TreeSample
from .validation import validate_features
from .weights import RowWeights

# These import Numba, which is slow to load.
lazy from .hist import BinnedColumns
lazy from .prediction import Forest
lazy from .tree_builder import build_stump
lazy from .tree_context import TreeContext

if TYPE_CHECKING:  # `dataclass` would resolve a lazy import
    from .search import Columns


class Rows(NamedTuple):
    X: NDArray  # (rows, features), float32
    y: NDArray  # (rows,), float32


def _validate_index(name: str, value: Any, count: int) -> int:
    if not isinstance(value, Integral) or not 0 <= int(value) < count:
        raise InputError(f"{name} must be an integer from 0 to {count - 1}; got {value!r:.40}.")
    return int(value)


@dataclass(frozen=True, eq=False, repr=False)
class TrainingRecord:
    """Rounds and trees count from 0. Tree t belongs to round t // outputs and to output t % outputs."""

    params: Params
    loss: Loss
    train: Rows
    held_out: Rows | None
    columns: Columns | None  # None in a model loaded without its table
    base_score: NDArray  # (outputs,), a prediction, not a margin
    trees: tuple[Tree, ...]
    margins: NDArray  # (rounds + 1, rows, outputs): margins[k] is what round k starts from
    g: Any  # (rounds, rows, outputs): an array, or `LazyGradients`
    h: Any  # likewise
    held_out_margins: NDArray  # like margins; empty without held-out rows
    forced: ForcedSplits = field(default_factory=dict)  # the splits that the user asked for
    weights: RowWeights = field(default_factory=RowWeights)
    categories: Mapping[int, int] = field(default_factory=dict)  # each categorical feature's number of codes
    origin: Origin | None = None  # of a model that XGBoost trained
    samples: tuple[TreeSample, ...] = ()  # by tree; empty if every tree has all rows and features

    def __post_init__(self) -> None:
        for name in ("forced", "categories"):
            object.__setattr__(self, name, frozendict(getattr(self, name)))
        for value in (
            *vars(self).values(),
            *getattr(self.columns, "__dict__", {}).values(),
            *self.train,
            *(self.held_out or ()),
        ):
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Call the constructor, which drops the caches and makes the arrays read-only."""
        values = (getattr(self, spec.name) for spec in fields(self))
        return type(self), tuple(dict(value) if isinstance(value, frozendict) else value for value in values)

    def __repr__(self) -> str:
        return (
            f"<Run: {self.loss.name}, {len(self.trees)} trees, {len(self.train.y)} rows × {self.n_features}>"
        )

    @property
    def n_features(self) -> int:
        """The number of encoded features.

        Returns
        -------
        int
            The number of columns of `train.X`. Each one-hot feature counts as one.
        """
        return self.train.X.shape[1]

    @property
    def n_rounds(self) -> int:
        """The number of completed boosting rounds.

        Returns
        -------
        int
            At most `params.n_estimators`. It includes the rounds after `best_round`.
        """
        return len(self.g)

    @property
    def n_outputs(self) -> int:
        """The number of margins for each row, which is the number of trees in each round.

        Returns
        -------
        int
            The number of classes under softmax, the number of targets of a loaded multi-output model, or 1.
        """
        return self.g.shape[2]

    @cached_property
    def base_margin(self) -> NDArray:
        """The margin of every row before the first round.

        Returns
        -------
        ndarray of shape (n_outputs,)
            `base_score` after the inverse of the link function, as float32.
        """
        margin = self.loss.base_margin(self.base_score).astype(np.float32)
        margin.flags.writeable = False
        return margin

    @cached_property
    def has_row_base_margins(self) -> bool:
        """Whether a loaded model's training rows start from their own `base_margin`, not from the base score.

        Returns
        -------
        bool
            If True, `margins[0]` holds those margins.
        """
        return bool((self.margins[0] != self.base_margin).any())

    @cached_property
    def train_loss(self) -> NDArray:
        """The mean loss of the training rows at each of `margins`.

        Returns
        -------
        ndarray of shape (n_rounds + 1,)
            Empty for a model that was loaded without its table.
        """
        return self._compute_mean_losses(self.train, self.margins, self.weights.train)

    @cached_property
    def held_out_loss(self) -> NDArray:
        """The mean loss of the held-out rows at each of `held_out_margins`.

        Returns
        -------
        ndarray of shape (n_rounds + 1,)
            Empty without held-out rows.
        """
        return self._compute_mean_losses(self.held_out, self.held_out_margins, self.weights.held_out)

    @np.errstate(all="ignore")  # as in training, which has checked these margins
    def _compute_mean_losses(self, rows: Rows | None, margins: NDArray, weights: NDArray | None) -> NDArray:
        losses = np.empty(0)
        if rows and len(rows.y):
            losses = np.array([compute_mean_loss(self.loss, rows.y, margin, weights) for margin in margins])
        losses.flags.writeable = False
        return losses

    @cached_property
    def _forest(self) -> Forest:
        return Forest([tree.arrays for tree in self.trees])

    @cached_property
    def best_round(self) -> int | None:
        """The number of rounds at the best `eval_metric` on the held-out rows.

        Returns
        -------
        int or None
            From 1 to `n_rounds`, for the `rounds` parameter of `predict`. None without held-out rows.
        """
        if not self.held_out:
            return None
        return find_best_round(
            self.held_out, self.weights.held_out, self.loss, self.params, self.held_out_margins
        )

    @property
    def effective_round_count(self) -> int:
        """The rounds that count: all, or the best ones if early stopping was asked for."""
        return (self.params.early_stopping_rounds and self.best_round) or self.n_rounds

    def node(self, tree: int, path: str) -> Node:
        """Return one node of one tree. Nodes of pruned branches are included.

        Parameters
        ----------
        tree : int
            The tree's index in `trees`.
        path : str
            The node's path from the root, such as "LR". The root is "".

        Returns
        -------
        Node
            Its sums `G` and `H`, its `weight` (T*) and `value` (η·T*), and its `split` or its `stop` reason.
        """
        return self.trees[_validate_index("tree", tree, len(self.trees))][path]

    def gradients(self, tree: int) -> tuple[NDArray, NDArray]:
        """Return the gradients and Hessians to which one tree was fitted.

        Parameters
        ----------
        tree : int
            The tree's index in `trees`.

        Returns
        -------
        g, h : ndarray of shape (n_rows,)
            One value for each training row, sampled or not, multiplied by the row's weight.

        Raises
        ------
        ValueError
            If the model was loaded without its table, or its objective has no gradients in the engine.
        """
        round_index, output = divmod(_validate_index("tree", tree, len(self.trees)), self.n_outputs)
        if self.origin and not self.origin.has_gradients:
            raise InputError(self.origin.verdict)
        return self.g[round_index, :, output], self.h[round_index, :, output]

    def drawn_rows(self, tree: int) -> NDArray:
        """Return the training rows that row sampling selected for one tree.

        Parameters
        ----------
        tree : int
            The tree's index in `trees`.

        Returns
        -------
        ndarray of shape (n_sampled_rows,)
            Ascending indices into `train.X`. All rows if `subsample` is 1.
        """
        return self._get_sample(tree).get_rows(len(self.train.y))

    def drawn_features(self, tree: int, path: str | None = None) -> NDArray:
        """Return the features that one tree or one node could split on.

        Parameters
        ----------
        tree : int
            The tree's index in `trees`.
        path : str, optional
            The node's path from the root, such as "LR". The default is the sample of the whole tree.

        Returns
        -------
        ndarray of shape (n_sampled_features,)
            The feature indices after column sampling and, at a node, after the interaction constraints.
        """
        features = self._get_sample(tree).get_features(self.n_features)
        if path is None:
            return features
        if (mask := self.node(tree, path).feature_mask) is not None:
            features = np.flatnonzero(mask)
        is_allowed = constraints.find_allowed_features(
            self.params.interaction_constraints, self.used_features(tree, path), self.n_features
        )
        return features[is_allowed[features]]

    def used_features(self, tree: int, path: str) -> frozenset[int]:
        """Return the features that the ancestors of one node split on.

        Parameters
        ----------
        tree : int
            The tree's index in `trees`.
        path : str
            The node's path from the root, such as "LR". The root is "".

        Returns
        -------
        frozenset of int
            The feature indices. Empty at the root.
        """
        self.node(tree, path)
        return frozenset(self.node(tree, path[:depth]).split.feature for depth in range(len(path)))

    def trend(self, feature: int) -> int:
        """Return the monotone constraint of one feature.

        Parameters
        ----------
        feature : int
            The feature's index.

        Returns
        -------
        int
            1 if the prediction may only increase with the feature, −1 if it may only decrease, or 0.
        """
        return int(
            constraints.parse_monotone_signs(self.params.monotone_constraints, self.n_features)[feature]
        )

    def rules(self, tree: int, path: str) -> NodeParams:
        """Return the parameters that apply at one node.

        Parameters
        ----------
        tree : int
            The tree's index in `trees`.
        path : str
            The node's path from the root, such as "LR". The root is "".

        Returns
        -------
        NodeParams
            The penalties, and the bounds `lower` and `upper` on T* from `max_delta_step` and from the
            monotone constraints of the node's ancestors.
        """
        node_params = self.params.root_params
        for depth, side in enumerate(path if self.params.monotone_constraints else ""):
            if monotone_sign := self.trend(self.node(tree, path[:depth]).split.feature):
                left, right = (self.node(tree, path[:depth] + child_side) for child_side in "LR")
                node_params = constraints.bound_child_weights(
                    node_params, monotone_sign, left.weight, right.weight
                )[side == "R"]
        return node_params

    def ground(self, tree: int) -> TreeContext:
        """Return the inputs from which one tree was grown, to repeat a split search.

        Parameters
        ----------
        tree : int
            The tree's index in `trees`.

        Returns
        -------
        TreeContext
            `X` of shape (n_rows, n_features), `g` and `h` of shape (n_rows,), the sorted or binned columns,
            and the parameters. `drawn_rows` and `drawn_features` give the tree's sample.
        """
        g, h = self.gradients(tree)
        assert self.columns is not None
        return TreeContext(self.train.X, self.columns, g, h, self.params, self.categories)

    def _get_sample(self, tree: int) -> TreeSample:
        tree = _validate_index("tree", tree, len(self.trees))
        return self.samples[tree] if self.samples else TreeSample()

    def rows(self, tree: int, path: str, among: NDArray | None = None) -> NDArray:
        """Return the training rows that reach one node.

        Parameters
        ----------
        tree : int
            The tree's index in `trees`.
        path : str
            The node's path from the root, such as "LR". The root is "".
        among : ndarray of shape (n_candidate_rows,), optional
            The indices of the training rows to route. The default is `drawn_rows(tree)`.

        Returns
        -------
        ndarray of shape (n_node_rows,)
            Indices into `train.X`, in the order of `among`.
        """
        self.node(tree, path)
        rows = self.drawn_rows(tree) if among is None else among
        for depth, side in enumerate(path):
            split = self.node(tree, path[:depth]).split
            rows = rows.compress(split.goes_left(self.train.X[:, split.feature][rows]) == (side == "L"))
        return rows

    def sweep(self, tree: int, path: str, feature: int) -> Sweep:
        """Return every candidate of one feature at one node.

        The training code recomputes them on request, so memory does not grow with rows × features × nodes.
        """
        node, rows = self.node(tree, path), self.rows(tree, path)
        feature = _validate_index("feature", feature, self.n_features)
        context = self.ground(tree)
        sweep = context.compute_sweep(
            feature, rows, *self._compute_sums(context, node, rows), self.rules(tree, path)
        )
        is_truncated = len(sweep.categories) > self.params.max_cat_threshold and not sweep.is_one_vs_rest
        if len(sweep) and not is_truncated and not np.isnan(self.train.X[rows, feature]).any():
            # Without missing values both scans have the same candidates, so keep the direction of the best one.
            reference_index = sweep.scan_order.argmin() if sweep.best is None else sweep.best
            sweep = sweep.select_candidates(sweep.missing_left == sweep.missing_left[reference_index])
        if self.origin and not node.is_leaf and node.split.feature == feature:
            return sweep.with_model_split(
                node.split, *self._compute_sums(context, node, self.rows(tree, path + "L"))
            )
        return sweep

    def feature_gains(self, tree: int, path: str) -> NDArray | None:
        """Return each feature's best gain at one node. A loaded model's are computed on first request.

        Parameters
        ----------
        tree : int
            The tree's index in `trees`.
        path : str
            The node's path from the root, such as "LR". The root is "".

        Returns
        -------
        ndarray of shape (n_features,) or None
            NaN for a feature without an allowed candidate. None if the node was not searched.
        """
        node = self.node(tree, path)
        if not (self.origin and self.origin.has_gradients) or node.is_leaf:
            return node.feature_gains
        if (tree, path) not in self._feature_gain_cache:
            rows, features = self.rows(tree, path), self.drawn_features(tree, path)
            stump = build_stump(self.ground(tree), rows, features, self.rules(tree, path))
            self._feature_gain_cache[tree, path] = stump[""].feature_gains
        return self._feature_gain_cache[tree, path]

    @cached_property
    def _feature_gain_cache(self) -> dict[NodeAddress, NDArray | None]:
        return {}

    def _compute_sums(self, context: TreeContext, node: Node, rows: NDArray) -> tuple[float, float]:
        """Return G and H for a search. A loaded model's stored values may differ from the sums over `rows`."""
        if self.origin:
            return float(context.g[rows].sum(dtype=float)), float(context.h[rows].sum(dtype=float))
        return node.G, node.H

    def histogram(self, tree: int, path: str, feature: int) -> Histogram:
        """Return one feature's bins at one node. Under `exact`, they are the bins that `hist` would use."""
        rows = self.rows(tree, path)
        values = self.train.X[:, _validate_index("feature", feature, self.n_features)]
        g, h = self.gradients(tree)
        if isinstance(self.columns, BinnedColumns):
            cuts = self.columns.cuts[feature]
        else:
            cuts = compute_quantile_cuts(values, self.params.max_bin, self.weights.train, self.params.release)
        return Histogram.from_rows(values[rows], g[rows], h[rows], cuts)

    @cached_property
    def unapplied(self) -> Mapping[NodeAddress, str]:
        """Each forced split that could not be made, and why."""
        reasons = {address: self._explain_unapplied_split(*address) for address in self.forced}
        return frozendict({address: reason for address, reason in reasons.items() if reason})

    def _explain_unapplied_split(self, tree: int, path: str) -> str | None:
        if tree >= len(self.trees):
            return "the tree does not exist"
        if path not in self.trees[tree].nodes:
            return "the node does not exist"
        node, request = self.node(tree, path), self.forced[tree, path]
        if node.forced:
            return None
        feature, *_ = request
        values, sweep = self.train.X[self.rows(tree, path), feature], self.sweep(tree, path, feature)
        outcome = resolve_forced_split(node, request, self.drawn_features(tree, path), values, sweep)
        return outcome if isinstance(outcome, str) else "the tree had reached max_leaves"

    def importance(self, kind: str = "weight") -> NDArray:
        """Compute the importance of each feature over all trees.

        Parameters
        ----------
        kind : {"weight", "gain", "cover", "total_gain", "total_cover"}, default "weight"
            "weight" counts the feature's splits. "gain" and "cover" are the mean gain and the mean H of
            those splits, and "total_gain" and "total_cover" are the sums.

        Returns
        -------
        ndarray of shape (n_features,)
            The values, not normalized. A feature without a split has 0.
        """
        return compute_importance(self.trees, kind, self.n_features)

    def predict(self, X: ArrayLike, output_margin: bool = False, rounds: int | None = None) -> NDArray:
        """Return values or probabilities, shaped as by `Booster.predict`, from all rounds or the first `rounds`."""
        features = validate_features(X, self.n_features)
        rounds = self.n_rounds if rounds is None else _validate_index("rounds", rounds, self.n_rounds + 1)
        margin = self._forest.predict_margins(features, self.base_margin, rounds * self.n_outputs)
        result = margin if output_margin else self.loss.link(margin)
        return result[:, 0] if self.n_outputs == 1 else result
