"""Finds the best split of many nodes at once.

With targets centered within their node, a split lowers the squared error in proportion to
(sum on the right)² / (weight on the left × weight on the right).
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from biasvariance.models.solvers.counter_rng import Keys, derive_key, draw_integers
from biasvariance.models.solvers.segments import Segments
from biasvariance.utils.arrays import Floats, Indices
from biasvariance.utils.chunking import make_chunk_slices

_TIE_RELATIVE_TOLERANCE = 1e-10  # so that rounding error never decides between splits
_TIE_ABSOLUTE_TOLERANCE = 1e-22
_MAX_BLOCK_CELLS = 250_000

# The index in `SortedRows.order.ravel()` of each split's last left row, and which nodes have one.
Splits = tuple[Indices, NDArray[np.bool_]]


class SortedRows(NamedTuple):
    """The presorted rows of many trees. Row i of tree t has the row id t × n + i."""

    columns: Floats  # (features, trees × n)
    order: Indices  # (features, active rows): row ids, grouped by node and sorted by the feature
    sizes: Indices  # (nodes,): row counts. Initially each tree is one node
    has_duplicates: bool  # whether any feature has a duplicate value within a tree

    def make_feature_blocks(self) -> list[slice]:
        """Return slices of the features, each small enough for its arrays to fit the CPU cache."""
        return make_chunk_slices(len(self.order), self.order.shape[1], _MAX_BLOCK_CELLS)

    def select(self, is_selected: NDArray[np.bool_]) -> "SortedRows":
        """Return only the rows where the mask `is_selected` (trees, n) is True."""
        sizes = is_selected.sum(axis=1, dtype=np.intp)
        order = np.empty((len(self.order), sizes.sum()), dtype=np.intp)
        for feature_slice in self.make_feature_blocks():
            block = self.order[feature_slice].ravel()
            selected_ids = block[np.flatnonzero(is_selected.ravel()[block])]
            order[feature_slice] = selected_ids.reshape(-1, order.shape[1])
        return SortedRows(self.columns, order, sizes, self.has_duplicates)


class SortedFeatures:
    """The stable sort order of each feature of x, which is (sets or 1, n, features)."""

    def __init__(self, x: Floats, dataset_count: int) -> None:
        self.dataset_count = dataset_count
        self.columns = np.ascontiguousarray(x.transpose(2, 0, 1))
        self.order = self.columns.argsort(axis=2, kind="stable")
        sorted_columns = np.take_along_axis(self.columns, self.order, axis=2)
        self.has_duplicates = bool((sorted_columns[..., 1:] == sorted_columns[..., :-1]).any())

    def make_rows(self, trees_per_dataset: int = 1) -> SortedRows:
        """Return the rows of `trees_per_dataset` trees per data set, ordered by tree, then set."""
        feature_count, _, n = self.columns.shape
        tree_count = trees_per_dataset * self.dataset_count
        columns = np.broadcast_to(
            self.columns[:, None], (feature_count, trees_per_dataset, self.dataset_count, n)
        )
        tree_offsets = n * np.arange(tree_count).reshape(trees_per_dataset, self.dataset_count, 1)
        order = self.order[:, None] + tree_offsets
        return SortedRows(
            np.ascontiguousarray(columns).reshape(feature_count, -1),
            order.reshape(feature_count, -1),
            np.full(tree_count, n, dtype=np.intp),
            self.has_duplicates,
        )


class TreeConstraints(NamedTuple):
    """The limits on a tree's depth, leaf size and features per node."""

    max_depth: int | None
    min_samples_leaf: int = 1
    max_features: int | None = None  # the number that each node samples, or None for all


def _to_fixed_point(values: Floats) -> tuple[NDArray[np.int64], float]:
    """Return (integers, scale) with integers * scale ≈ values, in 62-bit fixed point.

    int64 cumsum is about ten times faster than float64 cumsum, and 62 bits lose no precision.
    """
    scale = 2.0**-62 * float(np.abs(values).sum())
    return np.rint(values / scale).astype(np.int64), scale


def accumulate_weights(weights: Floats) -> Floats:
    """Return the cumulative sums along the last axis. Weights are counts, so integers are exact."""
    return weights.astype(np.intp).cumsum(axis=-1).astype(float)


def compute_side_weights(segments: Segments, cumulative_weights: Floats) -> tuple[Floats, Floats]:
    """Return the weights left and right of a split after each row.

    `cumulative_weights` has shape (active rows,), or (features, active rows).
    """
    end_weights = cumulative_weights.ravel()[segments.last_rows]
    start_weights = np.concatenate([[0], end_weights[:-1]])
    left_weights = cumulative_weights - segments.expand(start_weights)
    return left_weights, segments.expand(end_weights) - cumulative_weights


def compute_gains(
    sums: Floats,
    segments: Segments,
    left_weights: Floats,
    right_weights: Floats,
    min_samples_leaf: int = 1,
) -> Floats:
    """Return the gain of a split after each row, or -inf where a side would be too small.

    `sums` (..., active rows), of the node's targets up to each row, is overwritten with the
    result. `right_weights` is overwritten too.
    """
    gains = sums
    gains *= gains
    if min_samples_leaf > 1:
        np.copyto(gains, -np.inf, where=np.minimum(left_weights, right_weights) < min_samples_leaf)
    right_weights *= left_weights
    with np.errstate(divide="ignore", invalid="ignore"):  # at each node's last row
        gains /= right_weights
    gains.T[segments.last_rows] = -np.inf
    return gains


def find_best_gains(gains: Floats, segments: Segments) -> Floats:
    """Return each node's largest gain, along the last axis.

    Gains are -inf or at least 0, so their bit patterns have the same order, and compare faster.
    """
    return np.maximum.reduceat(gains.view(np.int64), segments.starts, axis=-1).view(float)


def _mask_duplicates(gains: Floats, sorted_x: Floats) -> None:
    """Set `gains` to -inf where a split would separate equal values of `sorted_x`."""
    np.copyto(gains[..., :-1], -np.inf, where=sorted_x[..., 1:] == sorted_x[..., :-1])


def _mask_unsampled_features(
    feature_gains: Floats, keys: Keys, max_features: int
) -> NDArray[np.bool_]:
    """Return a mask (features, nodes) of the features that each node did not sample.

    A node samples `max_features` features, and then more until one has a valid split.
    """
    priorities = derive_key(keys, 3 + np.arange(len(feature_gains))[:, None])
    first_valid_priority = np.where(feature_gains >= 0, priorities, priorities.max()).min(axis=0)
    cutoff = np.maximum(np.sort(priorities, axis=0)[max_features - 1], first_valid_priority)
    is_unsampled: NDArray[np.bool_] = priorities > cutoff
    return is_unsampled


def _compute_tie_thresholds(
    best_gains: Floats, is_splittable: NDArray[np.bool_] | bool = True
) -> tuple[Floats, NDArray[np.bool_]]:
    """Return the minimum gain that ties with each node's best, and which nodes have a split."""
    tie_thresholds = best_gains * (1 - _TIE_RELATIVE_TOLERANCE) - _TIE_ABSOLUTE_TOLERANCE
    has_split = (best_gains >= 0) & is_splittable
    return np.where(has_split, tie_thresholds, np.inf), has_split


def select_splits_1d(
    segments: Segments, gains: Floats, best_gains: Floats, is_splittable: NDArray[np.bool_]
) -> Splits:
    """Return the first split that ties with `best_gains`, in each node that `is_splittable`."""
    tie_thresholds, has_split = _compute_tie_thresholds(best_gains, is_splittable)
    tied_indices = (gains >= segments.expand(tie_thresholds)).nonzero()[0]
    if len(tied_indices) > np.count_nonzero(has_split):
        tied_indices = tied_indices[tied_indices.searchsorted(segments.starts[has_split])]
    return tied_indices, has_split


def find_best_splits_1d(
    segments: Segments,
    centered_targets: Floats,
    cumulative_weights: Floats,
    is_splittable: NDArray[np.bool_],
    min_samples_leaf: int,
    duplicated_x: Floats | None,
) -> Splits:
    """Return the best split on a single feature of each node that `is_splittable`.

    The rows are sorted within each of `segments`, and `centered_targets` is weighted.
    `duplicated_x` is their x, or None if no tree has two equal values.
    """
    sums = centered_targets.cumsum()
    sums -= segments.expand(sums[segments.last_rows])
    side_weights = compute_side_weights(segments, cumulative_weights)
    gains = compute_gains(sums, segments, *side_weights, min_samples_leaf)
    if duplicated_x is not None:
        _mask_duplicates(gains, duplicated_x)
    return select_splits_1d(segments, gains, find_best_gains(gains, segments), is_splittable)


def find_best_splits_nd(
    rows: SortedRows,
    segments: Segments,
    centered_targets: Floats,
    row_ids: Indices,
    weights: Floats | None,
    constraints: TreeConstraints,
    depth: int,
    keys: Keys | None,
) -> Splits:
    """Return each node's best split over several features.

    `centered_targets` is weighted, and belongs to `row_ids`, which include all of `rows`.
    `weights` is indexed by row id, and `keys` has one random key per node.
    """
    sizes = segments.sizes
    feature_count, row_count = rows.order.shape
    targets = np.empty(rows.columns.shape[1], dtype=np.int64)
    targets[row_ids], scale = _to_fixed_point(centered_targets)
    feature_slices = rows.make_feature_blocks()
    gains = []
    for feature_slice in feature_slices:
        order = rows.order[feature_slice]
        sums = targets[order].cumsum(axis=1)
        sums -= segments.expand(sums[0][segments.last_rows])  # all features have the same totals
        if weights is None:
            cumulative_weights = np.arange(1.0, row_count + 1)
        else:
            cumulative_weights = accumulate_weights(weights[order])
        side_weights = compute_side_weights(segments, cumulative_weights)
        gains.append(
            compute_gains(sums * scale, segments, *side_weights, constraints.min_samples_leaf)
        )
        if rows.has_duplicates:
            feature_offsets = len(targets) * np.arange(len(order))[:, None]
            _mask_duplicates(
                gains[-1], rows.columns[feature_slice].ravel()[order + feature_offsets]
            )
    if (
        keys is not None
        and constraints.max_features is not None
        and constraints.max_features < feature_count
    ):
        feature_gains = np.concatenate(
            [find_best_gains(block_gains, segments) for block_gains in gains]
        )
        is_unsampled = _mask_unsampled_features(feature_gains, keys, constraints.max_features)
        for feature_slice, block_gains in zip(feature_slices, gains, strict=True):
            np.copyto(block_gains, -np.inf, where=is_unsampled[feature_slice].repeat(sizes, axis=1))
    max_gains = reduce(np.maximum, (block_gains.max(axis=0) for block_gains in gains))
    tie_thresholds, has_split = _compute_tie_thresholds(find_best_gains(max_gains, segments))
    tie_thresholds = segments.expand(tie_thresholds)

    # Small nodes tie on most features, so the feature that has priority must vary.
    if keys is None:
        priority_offsets = row_count * np.full(len(sizes), depth % feature_count)
    else:
        priority_offsets = row_count * draw_integers(derive_key(keys, 2), feature_count)
    nodes = segments.expand(np.arange(len(sizes)))
    cell_count = feature_count * row_count
    split_indices = np.full(len(sizes), cell_count, dtype=np.intp)
    for feature_slice, block_gains in zip(feature_slices, gains, strict=True):
        tied_indices = (block_gains >= tie_thresholds).ravel().nonzero()[0]
        node = nodes[tied_indices % row_count]
        rotated_indices = tied_indices + feature_slice.start * row_count - priority_offsets[node]
        np.minimum.at(split_indices, node, rotated_indices % cell_count)
    return ((split_indices + priority_offsets) % cell_count)[has_split], has_split
