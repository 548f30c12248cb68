"""The loop over nodes and features, which `exact` and `hist` share."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .compilation import jit_kernel
from .scan_passes import ScanPass
from .workspace import Workspace


class Search(Protocol):
    """A method of finding splits. `exact.ExactSearch` and `hist.HistSearch` implement it.

    Nodes arrive in index order. Threads have disjoint `features`, and `worker` selects a thread's buffers.
    """

    def prepare_node(self, workspace: Workspace, index: int, /) -> None:
        """Do the work for a new node that threads cannot share."""

    def load_node(self, workspace: Workspace, index: int, features: NDArray, worker: np.uint8, /) -> None:
        """Derive a node's sorted rows or its histogram from its parent's."""

    def scan_numeric_feature(self, workspace: Workspace, index: int, feature: int, /) -> None:
        """Record the feature's best candidate in `feature_gains` and `feature_splits`."""

    def scan_categorical_feature(
        self, workspace: Workspace, index: int, feature: int, worker: np.uint8, /
    ) -> None:
        """Pass the sums of each category to `categories.scan_categories`."""


class Columns(Protocol):
    """The training features, sorted or binned once for all trees."""

    def create_search(self, workspace: Workspace, row_mask: NDArray, worker_count: int, /) -> Search: ...

    def build_scan_passes(self, feature: int, rows: NDArray, gh: NDArray) -> list[ScanPass]:
        """Return the scans that `scan_numeric_feature` makes at the node that holds `rows`."""


@jit_kernel
def search_nodes(
    workspace: Workspace, search: Search, first: int, node_count: int, features: NDArray, worker: np.uint8
) -> None:
    """Find the best candidate of each of `features`, at each node from `first` on."""
    for index in range(first, node_count):
        search.load_node(workspace, index, features, worker)
        if workspace.nodes[index].stop:
            continue
        for feature in features:
            if not workspace.feature_masks[index, feature]:
                continue
            workspace.feature_splits[index, feature].has_candidates = False
            if workspace.code_counts[feature]:
                search.scan_categorical_feature(workspace, index, feature, worker)
            else:
                search.scan_numeric_feature(workspace, index, feature)
