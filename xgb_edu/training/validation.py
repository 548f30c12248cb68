"""Validate the `cuts` and `forced` arguments of a training run."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.errors import InputError
from ..engine.forced_splits import ForcedSplits
from ..engine.params import PARAM_SPECS, ParameterSpec, Params
from ..engine.validation import MAX_CODE_COUNT


def validate_cuts(
    cuts: Any, n_features: int, params: Params, categorical: Iterable[int] = ()
) -> list[NDArray]:
    """Return each feature's cuts as an array: a low sentinel, the inner cuts, and a high sentinel."""
    if params.tree_method != "hist":
        raise InputError('cuts needs tree_method="hist".')
    try:
        with np.errstate(over="ignore"):
            arrays = [np.array(edges, np.float32) for edges in cuts]
    except TypeError, ValueError, OverflowError:
        raise InputError("cuts must hold a list of numbers for each feature.") from None
    if len(arrays) != n_features:
        raise InputError(f"cuts needs one list for each of X's {n_features} features; it has {len(arrays)}.")
    for feature in categorical:  # its codes are its bins
        arrays[feature] = np.array([-1, MAX_CODE_COUNT], np.float32)
    max_edge_count = int(PARAM_SPECS["max_bin"].high) + 1
    for feature, edges in enumerate(arrays):
        if edges.ndim != 1 or not 2 <= len(edges) <= max_edge_count or not (edges[:-1] < edges[1:]).all():
            raise InputError(
                f"cuts[{feature}] must be 2 to {max_edge_count} rising numbers, the outer edges included."
            )
    return arrays


def validate_forced_splits(forced: Any, n_features: int) -> ForcedSplits:
    usage = "forced must look like {(tree, path): (feature, threshold)}"
    if not isinstance(forced, Mapping):
        raise InputError(f"{usage}; got {forced!r:.40}.")
    requests = {}
    for address, request in forced.items():
        if (
            not all(isinstance(part, tuple | list) for part in (address, request))
            or len(address) != 2
            or len(request) < 2
        ):
            raise InputError(f"{usage}; got {address!r:.40}: {request!r:.40}.")
        (tree, path), (feature, threshold, *side) = address, request
        if side not in ([], ["left"], ["right"]):
            raise InputError(
                f"{usage}, perhaps with 'left' or 'right' for missing values; got {request!r:.40}."
            )
        if not isinstance(path, str) or path.strip("LR"):
            raise InputError(f"A forced path must be a string of L and R; got {path!r:.40}.")
        requests[ParameterSpec(int, "").validate_value("A forced tree", tree), path] = (
            ParameterSpec(int, "", high=n_features - 1).validate_value("A forced feature", feature),
            ParameterSpec(float, "", low=-1e38, high=1e38).validate_value("A forced threshold", threshold),
            *side,
        )
    return frozendict(requests)
