"""Repeat a scan with logging, to recover every candidate that training evaluated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .compilation import jit_kernel
from .node_params import NodeParams
from .scan import LOG_COLUMN_COUNT, ScanInput, scan_feature
from .sweep import Sweep

_run_compiled_scan = jit_kernel(scan_feature)


class ScanPass(NamedTuple):
    """The fields of a `ScanInput`, and the threshold at each index. All are in ascending order of value."""

    order: NDArray
    x: NDArray
    g: NDArray
    h: NDArray
    missing_left: bool
    has_missing: bool
    thresholds: NDArray


def record_sweep(
    passes: Sequence[ScanPass], G: float, H: float, node_params: NodeParams, monotone_sign: int
) -> Sweep:
    results = []
    for order, x, g, h, missing_left, has_missing, thresholds in passes:
        if missing_left:  # copy, as Numba would compile the scan again for a reversed view
            order, x, thresholds = order[::-1].copy(), x[::-1].copy(), thresholds[::-1]
        column = ScanInput(order, x, g, h, missing_left, has_missing)
        log = np.empty((len(order), LOG_COLUMN_COUNT))
        *_, candidate_count = _run_compiled_scan(column, G, H, node_params, monotone_sign, log)
        log = log[:candidate_count]
        indices = log[:, 0].astype(int)
        results.append((thresholds[indices], np.full(candidate_count, missing_left), log))
    thresholds, directions, log = map(np.concatenate, zip(*results, strict=True))
    _, G_left, H_left, G_right, H_right, gain, allowed = log.T
    sweep = Sweep(
        threshold=thresholds.astype(np.float32),
        missing_left=directions,
        G_left=G_left,
        H_left=H_left,
        G_right=G_right,
        H_right=H_right,
        gain=gain.astype(np.float32),
        allowed=allowed > 0,
        scan_order=np.arange(len(log)),
        node_params=node_params,
    )
    return sweep.select_candidates(np.argsort(sweep.threshold, kind="stable"))
