"""`TypedLoss`, the engine loss for a formula, and `parse_loss`, which creates it."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.losses import Loss
from .compiled import CompiledExpression
from .grammar import normalize_formula, parse_formula
lazy from .derivatives import differentiate_loss  # SymPy is slow to import

MAX_SEARCH_STEP = 1e13  # the largest step in the search for the best constant
MAX_ITERATIONS = 100


@dataclass(frozen=True, eq=False)
class TypedLoss(Loss):
    """A loss with the identity link: the prediction is the margin. Undefined results are NaN."""

    name: str  # the formula, which `parse_loss` accepts again
    formula: CompiledExpression = field(repr=False)
    g: CompiledExpression = field(repr=False)
    h: CompiledExpression = field(repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the formula, because the compiled functions cannot be pickled."""
        return parse_loss, (self.name,)

    def value(self, y: NDArray, margin: NDArray) -> NDArray:
        return self.formula.evaluate(y, margin[:, 0])

    def gradients(self, y: NDArray, margin: NDArray) -> tuple[NDArray, NDArray]:
        g, h = self.g.evaluate(y[:, None], margin), self.h.evaluate(y[:, None], margin)
        if h.min() < 0:  # rounding in terms that should cancel can leave h slightly negative
            h = np.where((h < 0) & (h > -1e-12 * h.max()), 0, h)
        return np.array(g), np.array(h)

    def base_score(self, y: NDArray, weights: NDArray | None = None) -> NDArray:
        """Return the constant that minimizes the loss, or 0 if there is none."""
        return np.array([self.find_best_constant(y, weights) or 0], np.float32)

    def find_best_constant(self, y: NDArray, weights: NDArray | None = None) -> float | None:
        """Return the constant that minimizes the loss, where G = 0, or None if no minimum is bracketed."""
        y, mean = y.astype(float), np.average(y.astype(float), weights=weights)
        if weights is not None:

            def apply_weights(expression: CompiledExpression) -> CompiledExpression:
                return CompiledExpression(lambda y, m: expression.evaluate(y, m) * weights, "")

            self = TypedLoss(self.name, *map(apply_weights, (self.formula, self.g, self.h)))
        with np.errstate(all="ignore"):
            g = self.g.evaluate(y, mean)
            if abs(g.sum()) <= 1e-12 * np.abs(g).sum() < np.inf and self.h.evaluate(y, mean).sum() > 0:
                return float(mean)  # exact, so squared error has the built-in loss's base score
            starts = np.array([*np.quantile(y, [0.5, 0.25, 0.75]), mean, 0, 1, -1])
            losses = [self.formula.evaluate(y, start).sum() for start in starts]
            start = starts[np.where(np.isfinite(losses), losses, np.inf).argmin()]
            low, high = self._find_bracket_bound(y, start, -1), self._find_bracket_bound(y, start, 1)
            return None if low is None or high is None else self._bisect_gradient(y, low, high)

    def _find_bracket_bound(self, y: NDArray, start: float, direction: int) -> float | None:
        """Return a constant on the `direction` side of `start` at which the loss increases, or None."""
        current_point, step = np.array(start), 1e-3 * (y.std() or 1)
        for _ in range(MAX_ITERATIONS):
            next_point = current_point + direction * step
            if np.isnan(self.formula.evaluate(y, next_point).sum()):  # outside the domain of the loss
                step /= 4
            elif direction * self.g.evaluate(y, next_point).sum() > 0:
                return float(next_point)
            elif step > MAX_SEARCH_STEP:
                break
            else:
                current_point, step = next_point, 4 * step
        return None

    def _bisect_gradient(self, y: NDArray, low: float, high: float) -> float:
        for _ in range(MAX_ITERATIONS):
            middle = (low + high) / 2
            gradient_sum = self.g.evaluate(y, np.array(middle)).sum()
            if gradient_sum == 0 or high - low < 1e-8 * abs(middle):  # below float32 precision
                break
            low, high = (middle, high) if gradient_sum < 0 else (low, middle)
        return middle


def parse_loss(text: str) -> TypedLoss:
    """Return the loss for `text`, a formula in the target `y` and the margin `m`, or raise an InputError."""
    return _compile_loss(normalize_formula(text))


# Pickles of a `TypedLoss` refer to this function by its public path.
parse_loss.__module__ = "xgb_edu.typed_loss"


@lru_cache(64)
def _compile_loss(formula: str) -> TypedLoss:
    tree = parse_formula(formula)  # an invalid formula is rejected before SymPy is imported
    return TypedLoss(formula, *differentiate_loss(tree))
