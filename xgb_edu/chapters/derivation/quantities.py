"""The quantities of the derivation: one row's loss, and one tree's rows and leaves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...engine import formulas as engine
from ...engine.losses import Loss
from ...engine.node import Node
from ...engine.params import Params
from ...engine.record import TrainingRecord
from ...typed_loss import TypedLoss

UNREGULARIZED_PARAMS = Params(reg_lambda=0, min_child_weight=0)


def evaluate_parabola(g: ArrayLike, h: ArrayLike, T: ArrayLike) -> NDArray:
    """Return g·T + ½·h·T², the change in loss that the second-order expansion predicts."""
    g, h, T = (np.asarray(values, float) for values in (g, h, T))
    return engine.evaluate_leaf_objective(g, h, T, UNREGULARIZED_PARAMS.root_params)


def compute_leaf_penalty(T: ArrayLike, params: Params) -> NDArray:
    """Return γ + ½λT² + α|T|, one leaf's term of the regularization penalty."""
    return engine.evaluate_leaf_objective(0, 0, np.asarray(T, float), params.root_params) + params.gamma / 2


class RowLoss(NamedTuple):
    """One row's loss as a function of T, the amount added to one of its margins."""

    loss: Loss
    y: float
    margins: NDArray  # (outputs,)
    output: int

    @classmethod
    def from_run(cls, run: TrainingRecord, tree: int, row: int) -> RowLoss:
        round_index, output = divmod(tree, run.n_outputs)
        return cls(run.loss, float(run.train.y[row]), run.margins[round_index, row], output)

    def _shift_margins(self, T: ArrayLike) -> tuple[NDArray, NDArray]:
        margins = np.tile(self.margins.astype(float), (np.size(T), 1))
        margins[:, self.output] += np.ravel(np.asarray(T))
        return np.full(len(margins), self.y), margins

    @property
    def margin(self) -> float:
        return float(self.margins[self.output])

    def evaluate(self, T: ArrayLike) -> NDArray:
        return self.loss.value(*self._shift_margins(T)).reshape(np.shape(T))

    def compute_gradients(self, T: ArrayLike = 0.0) -> tuple[NDArray, NDArray]:
        g, h = self.loss.gradients(*self._shift_margins(T))
        return g[:, self.output].reshape(np.shape(T)), h[:, self.output].reshape(np.shape(T))

    def evaluate_taylor(self, T: ArrayLike) -> NDArray:
        return self.evaluate(0.0) + evaluate_parabola(*self.compute_gradients(), T)

    def compute_finite_differences(self, T: ArrayLike, epsilon: float) -> tuple[NDArray, NDArray]:
        """Return the first and second derivatives at `T` by central differences with step `epsilon`."""
        loss_below, loss_center, loss_above = (
            self.evaluate(np.add(T, offset)) for offset in (-epsilon, 0, epsilon)
        )
        return (loss_above - loss_below) / (2 * epsilon), (
            loss_above - 2 * loss_center + loss_below
        ) / epsilon**2

    @property
    def newton_step(self) -> float:
        with np.errstate(over="ignore"):  # A typed loss's h can be nearly zero.
            return float(
                engine.compute_leaf_weight(*self.compute_gradients(), UNREGULARIZED_PARAMS.root_params)
            )

    @property
    def plot_step(self) -> float:
        """A signed step in the descent direction, long enough for a plot to show the loss's shape."""
        g = float(self.compute_gradients()[0])
        if isinstance(self.loss, TypedLoss) and g:
            # The Newton step may be far too long, so stop where g has fallen to 30% of its value.
            steps = -np.sign(g) * 2 ** np.arange(-30, 40, 0.5)
            is_flat = ~(self.compute_gradients(steps)[0] / g > 0.3)
            return float(steps[is_flat.argmax()] if is_flat.any() else -np.sign(g))
        size = abs(self.newton_step)
        if self.loss.link_latex:  # With a link function, y is not on the margin's scale.
            size = float(np.clip(size, 0.5, 3))
        elif self.loss.task == "regression":  # If h is tiny, the Newton step is too long to plot.
            size = min(max(size, min(abs(g), 2 * size)), max(2 * abs(self.y - self.margin), 1)) or 1.0
        else:
            size = float(np.clip(size, 2, 12))  # The sigmoid saturates beyond this range.
        with np.errstate(all="ignore"):  # A typed loss may be undefined near the margin.
            while size > 1e-9 and not np.isfinite(self.evaluate(size * np.linspace(-3, 3, 13))).all():
                size /= 2
        return -size if g > 0 else size


class LeafStats(NamedTuple):
    """G, H and the weight T* of some leaves, each with shape (leaves,)."""

    G: NDArray
    H: NDArray
    weights: NDArray


def list_leaves(run: TrainingRecord, tree: int) -> list[Node]:
    """Return the leaves of tree index `tree` from left to right."""
    return sorted(run.trees[tree].leaves, key=lambda leaf: leaf.path)


def collect_leaf_stats(leaves: list[Node]) -> LeafStats:
    return LeafStats(*np.array([(leaf.G, leaf.H, leaf.weight) for leaf in leaves]).T)


def assign_rows_to_leaves(run: TrainingRecord, tree: int) -> tuple[NDArray, NDArray]:
    """Return the rows sampled for tree index `tree`, and each row's leaf as an index into `list_leaves`."""
    rows, rows_by_path = run.drawn_rows(tree), run.trees[tree].route_rows(run.train.X)
    leaf_indices = np.empty(len(run.train.y), int)
    for index, node in enumerate(list_leaves(run, tree)):
        leaf_indices[rows_by_path[node.path]] = index
    return rows, leaf_indices[rows]


def compute_loss_changes(run: TrainingRecord, tree: int, fractions: tuple[float, ...]) -> NDArray:
    """Return the change in the sampled rows' total loss when every leaf adds each of `fractions` of its T*."""
    (round_index, output), (rows, leaf_indices) = (
        divmod(tree, run.n_outputs),
        assign_rows_to_leaves(run, tree),
    )
    y, margins = run.train.y[rows].astype(float), run.margins[round_index, rows].astype(float)
    leaf_weights = np.zeros_like(margins)
    leaf_weights[:, output] = collect_leaf_stats(list_leaves(run, tree)).weights[leaf_indices]
    initial_losses = run.loss.value(y, margins)
    return np.array(
        [
            (run.loss.value(y, margins + fraction * leaf_weights) - initial_losses).sum()
            for fraction in fractions
        ]
    )
