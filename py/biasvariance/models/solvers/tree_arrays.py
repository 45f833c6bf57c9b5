"""Stores the nodes of many trees in flat arrays, and traverses them to predict."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from biasvariance.utils.arrays import Floats, Indices
from biasvariance.utils.chunking import make_chunk_slices

_CELLS_PER_NODE = 4
_MAX_TREE_TRAVERSALS = 40_000  # per chunk, so that the arrays fit the CPU cache
_COMPACTION_INTERVAL = 4  # levels between removals of the traversals that have reached a leaf


def count_max_nodes(row_count: int, max_depth: int | None) -> int:
    """Return the maximum number of nodes in one tree."""
    leaf_count = row_count if max_depth is None else min(row_count, 1 << min(int(max_depth), 62))
    return 2 * leaf_count - 1


def count_tree_cells(row_count: int, max_depth: int | None) -> int:
    """Return the maximum number of floats that one tree occupies."""
    return _CELLS_PER_NODE * count_max_nodes(row_count, max_depth)


def compute_thresholds(left_max: Floats, right_min: Floats) -> Floats:
    """Return the thresholds midway between `left_max` and `right_min`."""
    midpoint = (left_max + right_min) / 2
    # The midpoint of adjacent floats can round up to `right_min`.
    return np.where(midpoint < right_min, midpoint, left_max)


class Trees(ABC):
    """Many fitted trees, each of which is identified by its root."""

    @abstractmethod
    def predict(
        self, roots: Indices, x_eval: Floats, depths: Sequence[int | None] = (None,)
    ) -> Floats:
        """Return each tree's predictions, truncated at each depth: (depths, trees, sets, points).

        `roots` has shape (trees, sets), and `x_eval` has shape (sets or 1, points, features).
        """

    def sum_predictions(
        self,
        roots: Indices,
        x_eval: Floats,
        tree_counts: Sequence[int],
        depths: Sequence[int | None],
    ) -> Floats:
        """Return the summed predictions of the first trees, for each of `tree_counts`.

        The result has shape (depths, tree_counts, sets, points).
        """
        tree_count, dataset_count = roots.shape
        point_count = x_eval.shape[1]
        sums = np.empty((len(depths), len(tree_counts), dataset_count, point_count))
        running_sum = np.zeros((len(depths), dataset_count, point_count))
        pending_indices = sorted(range(len(tree_counts)), key=tree_counts.__getitem__, reverse=True)
        traversals_per_tree = dataset_count * point_count
        for tree_slice in make_chunk_slices(tree_count, traversals_per_tree, _MAX_TREE_TRAVERSALS):
            values = self.predict(roots[tree_slice], x_eval, depths)
            for tree in range(tree_slice.start, tree_slice.stop):
                running_sum += values[:, tree - tree_slice.start]
                while pending_indices and tree_counts[pending_indices[-1]] == tree + 1:
                    sums[:, pending_indices.pop()] = running_sum
        return sums


class TreeArrays(Trees):
    """The nodes of many trees, in parallel arrays of length `capacity`.

    A node sends x <= threshold to node `child`, and any other x to node `child + 1`. A leaf is its
    own child and has an infinite threshold, so further traversal steps stay at the leaf.
    """

    def __init__(self, capacity: int) -> None:
        self.node_count = self.depth = 0
        self.value = np.empty(capacity)
        self.threshold = np.full(capacity, np.inf)
        self.child = np.arange(capacity)
        self.feature = np.zeros(capacity, dtype=np.int32)

    def add_level(self, values: Floats, depth: int) -> int:
        """Append one leaf for each of `values`, and return the index of the first."""
        first_node = self.node_count
        self.node_count += len(values)
        self.value[first_node : self.node_count] = values
        self.depth = max(self.depth, depth)
        return first_node

    def split(
        self, nodes: Indices, feature: Indices | None, left_max: Floats, right_min: Floats
    ) -> None:
        """Split `nodes` midway between `left_max` and `right_min`.

        The next call of `add_level` must add their children. `feature` is None for a single
        feature.
        """
        self.threshold[nodes] = compute_thresholds(left_max, right_min)
        self.child[nodes] = np.arange(self.node_count, self.node_count + 2 * len(nodes), 2)
        if feature is not None:
            self.feature[nodes] = feature

    def predict(
        self, roots: Indices, x_eval: Floats, depths: Sequence[int | None] = (None,)
    ) -> Floats:
        shape = (*roots.shape, x_eval.shape[1])
        feature_count = x_eval.shape[2]
        stop_depths = [self.depth if depth is None else min(depth, self.depth) for depth in depths]
        values = np.empty((len(stop_depths), *shape))
        # Each traversal's input is its x, or with several features its row's offset in `flat_x`.
        inputs: Any
        if feature_count == 1:
            inputs = x_eval[..., 0]
        else:
            inputs = np.arange(0, x_eval.size, feature_count).reshape(len(x_eval), -1)
        inputs = np.broadcast_to(inputs, shape).ravel()
        flat_x = x_eval.ravel()
        node = final_nodes = roots.repeat(shape[2])
        active_indices = None
        depth = 0
        for index in sorted(range(len(stop_depths)), key=stop_depths.__getitem__):
            while depth < stop_depths[index] and len(node):
                x = inputs if feature_count == 1 else flat_x[inputs + self.feature[node]]
                goes_right = x > self.threshold[node]
                parent = node
                node = self.child[node]
                node += goes_right
                depth += 1
                # A few branches are far deeper than the rest, so drop the finished traversals.
                if depth % _COMPACTION_INTERVAL == 0 and 4 < depth < max(stop_depths) - 2:
                    final_nodes = self._update_final_nodes(final_nodes, active_indices, node)
                    moved_indices = (node != parent).nonzero()[0]
                    node = node[moved_indices]
                    inputs = inputs[moved_indices]
                    if active_indices is None:
                        active_indices = moved_indices
                    else:
                        active_indices = active_indices[moved_indices]
            final_nodes = self._update_final_nodes(final_nodes, active_indices, node)
            values[index] = self.value[final_nodes].reshape(shape)
        return values

    @staticmethod
    def _update_final_nodes(
        final_nodes: Indices, active_indices: Indices | None, node: Indices
    ) -> Indices:
        """Return `final_nodes` with `node` stored at `active_indices`. None means all indices."""
        if active_indices is None:
            return node
        final_nodes[active_indices] = node
        return final_nodes
