"""Builds many regression trees at once, breadth-first, on presorted rows.

On 0/1 targets, Gini impurity is twice the squared error, so the same trees classify.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from biasvariance.models.solvers.counter_rng import Keys, derive_key
from biasvariance.models.solvers.segments import Segments
from biasvariance.models.solvers.tree_arrays import TreeArrays
from biasvariance.models.solvers.tree_splits import (
    SortedRows,
    TreeConstraints,
    accumulate_weights,
    find_best_splits_1d,
    find_best_splits_nd,
)
from biasvariance.utils.arrays import Floats, Indices

_TINY = np.finfo(float).tiny
MIN_ACTIVE_FRACTION = 0.75  # on one feature, leaves' rows are dropped once the rest are this few


class Level(NamedTuple):
    """The nodes of one depth, before they are split."""

    means: Floats
    is_splittable: NDArray[np.bool_]
    centered_targets: Floats | None  # weighted, by active row; None if no node is splittable


def summarize_level(
    segments: Segments,
    targets: Floats,
    weights: Floats | None,
    may_split: NDArray[np.bool_] | bool,
    min_samples_leaf: int,
) -> Level:
    """Return the level whose nodes are `segments` of the rows with `targets` and `weights`."""
    starts = segments.starts
    # Subtracting each node's minimum makes a pure node exactly 0, and removes any large offset.
    min_targets = np.minimum.reduceat(targets, starts)
    targets = targets - segments.expand(min_targets)
    if weights is None:
        node_weights = segments.sizes
        shifted_means = np.add.reduceat(targets, starts) / node_weights
    else:
        node_weights = np.add.reduceat(weights, starts)
        shifted_means = np.add.reduceat(targets * weights, starts) / node_weights
    is_splittable = (shifted_means > 0) & may_split
    if min_samples_leaf > 1:
        is_splittable &= node_weights >= 2 * min_samples_leaf
    means = min_targets + shifted_means
    if not np.count_nonzero(is_splittable):
        return Level(means, is_splittable, None)
    # Center and scale, so that one node's cumulative sum does not reduce the next's precision.
    scales = segments.expand(shifted_means)
    targets -= scales
    scales += _TINY
    targets /= scales
    if weights is not None:
        targets *= weights
    return Level(means, is_splittable, targets)


def _partition_rows(
    rows: SortedRows,
    row_ids: Indices,
    segments: Segments,
    is_splittable: NDArray[np.bool_],
    depth: int,
) -> tuple[Indices, Indices]:
    """Return the indices of the splittable nodes, and the order of their rows by each feature.

    Putting all left children before all right children keeps each feature sorted within a node.
    """
    # 0 marks a leaf, 1 a left child or a root, and 2 a right child.
    node_sides = is_splittable.astype(np.int8)
    if depth > 0:
        node_sides[1::2] *= 2
    row_sides = np.zeros(rows.columns.shape[1], dtype=np.int8)
    row_sides[row_ids] = segments.expand(node_sides)
    order = np.empty((len(rows.order), np.count_nonzero(row_sides)), dtype=np.intp)
    for feature_slice in rows.make_feature_blocks():
        block = rows.order[feature_slice]
        block_ids = block.ravel()
        block_sides = row_sides[block_ids]
        partitions = [
            block_ids[(block_sides == side).nonzero()[0]].reshape(len(block), -1) for side in (1, 2)
        ]
        np.concatenate(partitions, axis=1, out=order[feature_slice])
    return np.concatenate([(node_sides == side).nonzero()[0] for side in (1, 2)]), order


def _build_trees_1d(
    tree_arrays: TreeArrays,
    rows: SortedRows,
    y: Floats,
    constraints: TreeConstraints,
    weights: Floats | None,
    fitted_out: Floats | None,
    max_depths: Indices | None,
) -> None:
    """Build trees on one feature. A split only adds a boundary, so no row moves.

    A leaf's rows stay as a segment, because dropping them costs more than a few further levels.
    """
    row_ids, segments = rows.order[0], Segments(rows.sizes)
    is_new = np.ones(len(rows.sizes), dtype=bool)  # False for a leaf of an earlier level
    x = rows.columns[0]
    has_new_rows = True
    for depth in itertools.count():
        if has_new_rows:
            targets = y[row_ids]
            duplicated_x = x[row_ids] if rows.has_duplicates else None
            row_weights = None if weights is None else weights[row_ids]
            if row_weights is None:
                cumulative_weights = np.arange(1.0, len(row_ids) + 1)
            else:
                cumulative_weights = accumulate_weights(row_weights)
        may_split = is_new & (depth != constraints.max_depth)
        if max_depths is not None:
            may_split &= max_depths[row_ids[segments.starts]] > depth
        means, is_splittable, centered_targets = summarize_level(
            segments, targets, row_weights, may_split, constraints.min_samples_leaf
        )
        first_node = tree_arrays.add_level(means[is_new], depth)
        active_count = 0
        if centered_targets is not None:
            split_indices, has_split = find_best_splits_1d(
                segments,
                centered_targets,
                cumulative_weights,
                is_splittable,
                constraints.min_samples_leaf,
                duplicated_x,
            )
            active_count = int(segments.sizes @ has_split)
        has_new_rows = active_count < MIN_ACTIVE_FRACTION * len(row_ids)
        if has_new_rows and fitted_out is not None:
            fitted_out[row_ids] = segments.expand(means)
        if not active_count:
            return

        right_starts = split_indices + 1
        nodes = first_node + has_split[is_new].nonzero()[0]
        tree_arrays.split(nodes, None, x[row_ids[split_indices]], x[row_ids[right_starts]])
        sizes, is_new = segments.split(has_split, right_starts)
        if has_new_rows:
            row_ids = row_ids[segments.expand(has_split).nonzero()[0]]
            sizes = sizes[is_new]
            is_new = np.ones(len(sizes), dtype=bool)
        segments = Segments(sizes)


def _build_trees_nd(
    tree_arrays: TreeArrays,
    rows: SortedRows,
    y: Floats,
    constraints: TreeConstraints,
    weights: Floats | None,
    fitted_out: Floats | None,
    max_depths: Indices | None,
    keys: Keys | None,
) -> None:
    """Build trees on several features, and keep each feature's order sorted within each node."""
    columns, order, sizes, has_duplicates = rows
    row_ids = order[0]
    for depth in itertools.count():
        segments = Segments(sizes)
        may_split: NDArray[np.bool_] | bool = depth != constraints.max_depth
        if max_depths is not None:
            may_split &= max_depths[row_ids[segments.starts]] > depth
        row_weights = None if weights is None else weights[row_ids]
        means, is_splittable, centered_targets = summarize_level(
            segments, y[row_ids], row_weights, may_split, constraints.min_samples_leaf
        )
        first_node = tree_arrays.add_level(means, depth)
        if fitted_out is not None:
            fitted_out[row_ids] = segments.expand(means)
        if centered_targets is None:
            return

        nodes = is_splittable.nonzero()[0]
        if depth > 0 or len(nodes) < len(sizes):
            nodes, order = _partition_rows(rows, row_ids, segments, is_splittable, depth)
            segments = Segments(sizes[nodes])
        rows = SortedRows(columns, order, segments.sizes, has_duplicates)
        keys = None if keys is None else keys[nodes]
        split_indices, has_split = find_best_splits_nd(
            rows, segments, centered_targets, row_ids, weights, constraints, depth, keys
        )
        if not len(split_indices):
            return

        feature = split_indices // order.shape[1]
        starts = segments.starts
        if len(split_indices) < len(nodes):
            nodes, starts = nodes[has_split], starts[has_split]
            segments = Segments(segments.sizes[has_split])
            keys = None if keys is None else keys[has_split]
        starts = starts + feature * order.shape[1]
        flat_order, flat_x = order.ravel(), columns.ravel()
        row_ids = flat_order[segments.list_indices(starts)]
        feature_offsets = feature * columns.shape[1]
        left_max = flat_x[flat_order[split_indices] + feature_offsets]
        right_min = flat_x[flat_order[split_indices + 1] + feature_offsets]
        tree_arrays.split(nodes + first_node, feature, left_max, right_min)
        sizes = np.empty(2 * len(nodes), dtype=np.intp)
        sizes[::2] = split_indices + 1 - starts
        sizes[1::2] = segments.sizes - sizes[::2]
        if keys is not None:
            keys = derive_key(keys[:, None], [0, 1]).ravel()


def build_trees(
    tree_arrays: TreeArrays,
    rows: SortedRows,
    y: Floats,
    constraints: TreeConstraints,
    weights: Floats | None = None,
    keys: Keys | None = None,
    fitted_out: Floats | None = None,
    max_depths: Indices | None = None,
) -> Indices:
    """Build one tree for each node of `rows`, and return the indices of the roots.

    Args:
        tree_arrays: Receives the nodes.
        rows: The training rows of every tree.
        y: The targets, flat and indexed by row id.
        constraints: The limits on depth, leaf size and features per node.
        weights: The bootstrap count of each row, indexed by row id. None gives equal weights.
        keys: One random key per tree, with which its nodes sample their features.
        fitted_out: Receives the value of each row's leaf, indexed by row id.
        max_depths: A further limit on the depth of each row's tree, indexed by row id.
    """
    roots = np.arange(tree_arrays.node_count, tree_arrays.node_count + len(rows.sizes))
    if len(rows.order) == 1:
        _build_trees_1d(tree_arrays, rows, y, constraints, weights, fitted_out, max_depths)
    else:
        _build_trees_nd(tree_arrays, rows, y, constraints, weights, fitted_out, max_depths, keys)
    return roots
