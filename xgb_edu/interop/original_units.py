"""Convert a scaled feature's values and thresholds to its original units, without changing any row's path."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.tree import Tree

# The largest shift of a threshold that float32 may force, as a fraction of the range of the values.
MAX_THRESHOLD_SHIFT = 1e-2
_FLOAT32 = np.finfo(np.float32)
_INFINITY = np.float32(np.inf)


class Scaling(NamedTuple):
    """The inverse of a scaler: original = offset + scale · scaled."""

    offset: float = 0.0
    scale: float = 1.0

    def compose(self, later: Scaling) -> Scaling:
        """Return the inverse of this scaler followed by `later`."""
        return Scaling(self.offset + self.scale * later.offset, self.scale * later.scale)

    def invert_values(self, scaled: NDArray) -> NDArray:
        """Return the original float32 values. One within rounding error of a short decimal becomes that decimal."""
        scaled = np.asarray(scaled, float)
        values = self.offset + self.scale * scaled
        tolerance = _FLOAT32.eps * (np.abs(self.scale * scaled) + abs(self.offset) / 2) + _FLOAT32.tiny
        step = 10 ** np.ceil(np.log10(2 * tolerance))
        decimals = np.round(values / step) * step + 0.0  # Adding 0.0 turns −0.0 into 0.0.
        values = np.where(np.abs(decimals - values) <= tolerance, decimals, values)
        return values.clip(_FLOAT32.min, _FLOAT32.max).astype(np.float32)


class UnitConversion(NamedTuple):
    """One feature's scaling, and the model's thresholds in both units, each in strictly ascending order."""

    scaling: Scaling
    scaled_thresholds: NDArray
    original_thresholds: NDArray

    def convert_values(self, scaled: NDArray) -> NDArray:
        """Return float32 values in the original units, each on the same side of every threshold as in `scaled`."""
        intervals = np.searchsorted(self.scaled_thresholds, scaled, side="right")
        lower_bounds = np.append(-_INFINITY, self.original_thresholds)
        with np.errstate(over="ignore"):
            upper_bounds = np.append(np.nextafter(self.original_thresholds, -_INFINITY), _INFINITY)
        return self.scaling.invert_values(scaled).clip(lower_bounds[intervals], upper_bounds[intervals])

    def convert_cuts(self, cuts: NDArray) -> NDArray:
        """Return the inner `cuts` of a histogram in the original units, between infinite sentinels."""
        inner_cuts = cuts[1:-1]
        thresholds = self.original_thresholds[np.isin(self.scaled_thresholds, inner_cuts)]
        other_cuts = self.convert_values(np.setdiff1d(inner_cuts, self.scaled_thresholds))
        return np.concatenate([[-_INFINITY], np.union1d(thresholds, other_cuts), [_INFINITY]])


@np.errstate(over="ignore")
def build_conversion(
    scaling: Scaling, thresholds: Iterable[object], values: NDArray
) -> UnitConversion | None:
    """Return the conversion of a feature, or None if float32 is too coarse for its original units.

    Rounding can merge a threshold with another or with one of the scaled training `values`. The threshold then moves
    to an adjacent float32, so that the values need not.
    """
    scaled = np.unique(np.array([*thresholds], np.float32))
    values = np.unique(values[~np.isnan(values)])
    neighbors = np.concatenate([[-_INFINITY], scaling.invert_values(values), [_INFINITY]])
    indices, inverted = np.searchsorted(values, scaled), scaling.invert_values(scaled)
    original, previous, following = inverted.copy(), -_INFINITY, _INFINITY
    for index, left_value in enumerate(neighbors[indices]):
        lower_bound = np.nextafter(max(previous, left_value), _INFINITY)
        previous = original[index] = max(original[index], lower_bound)
    for index, right_value in reversed([*enumerate(neighbors[indices + 1])]):
        following = original[index] = min(original[index], right_value, np.nextafter(following, -_INFINITY))
    spread = scaling.scale * (np.ptp(values.astype(float)) if len(values) > 1 else 1)
    if not (np.abs(original.astype(float) - inverted) <= MAX_THRESHOLD_SHIFT * spread).all():
        return None
    return UnitConversion(scaling, scaled, original)


def convert_trees(
    trees: Iterable[Tree], conversions: Mapping[int, UnitConversion], to_original: bool
) -> tuple[Tree, ...]:
    """Return `trees` with their thresholds in the original units or, unless `to_original`, in the model's."""
    replacements = {}
    for feature, (_, scaled, original) in conversions.items():
        source, target = (scaled, original) if to_original else (original, scaled)
        replacements[feature] = dict(zip(source.tolist(), target.tolist(), strict=True))

    def convert_tree(tree: Tree) -> Tree:
        nodes = dict(tree.nodes)
        for node in tree.splits:
            if (split := node.split).feature in replacements:
                threshold = replacements[split.feature][split.threshold]
                nodes[node.path] = node._replace(best=split._replace(threshold=threshold))
        return Tree(nodes)

    return tuple(map(convert_tree, trees) if replacements else trees)
