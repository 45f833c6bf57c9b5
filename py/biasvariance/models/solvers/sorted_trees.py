"""Fits trees on one feature without storing their nodes: only their values at the training rows.

That saves most of `build_trees`' work. A node that will be split into single rows is not visited,
and the cumulative sums of the targets serve several levels.
"""

import numpy as np
from numpy.typing import NDArray

from biasvariance.models.base import Stack
from biasvariance.models.solvers.segments import Segments
from biasvariance.models.solvers.tree_builder import MIN_ACTIVE_FRACTION, summarize_level
from biasvariance.models.solvers.tree_splits import (
    accumulate_weights,
    compute_gains,
    compute_side_weights,
    find_best_gains,
    select_splits_1d,
)
from biasvariance.utils.arrays import Floats, Indices

# Of a node's squared sum to the largest one. Below it, rounding error could decide between splits.
_MIN_SQUARED_SUM_RATIO = 1e-10


class SortedStack:
    """The rows of `stack`, which has one feature, in ascending order of x within each data set.

    Attributes:
        x: Of shape (sets or 1, n).
        y: Of shape (sets, n).
        order: The index of each row in `stack.y.ravel()`, flat.
        duplicated_x: The x of each row, flat, or None if no data set has two equal values.
    """

    def __init__(self, stack: Stack) -> None:
        dataset_count, n = stack.y.shape
        order = stack.x[..., 0].argsort(axis=1, kind="stable")
        self.x = np.take_along_axis(stack.x[..., 0], order, axis=1)
        self.order = (order + n * np.arange(dataset_count)[:, None]).ravel()
        self.y = stack.y.ravel()[self.order].reshape(dataset_count, n)
        self.duplicated_x = None
        if (self.x[:, 1:] == self.x[:, :-1]).any():
            self.duplicated_x = np.broadcast_to(self.x, self.y.shape).ravel()


class _SplitSearch:
    """The cumulative sums of `targets`, centered and scaled within each of `segments`."""

    def __init__(self, segments: Segments, targets: Floats, weights: Floats | None) -> None:
        _, self.is_impure, centered_targets = summarize_level(segments, targets, weights, True, 1)
        self._sums = np.zeros(len(targets) + 1)
        if centered_targets is not None:
            centered_targets.cumsum(out=self._sums[1:])
        self._cumulative_weights = (
            np.arange(1.0, len(targets) + 1) if weights is None else accumulate_weights(weights)
        )
        self._max_squared_sum: float | None = None

    def find_splits(self, segments: Segments, may_split: NDArray[np.bool_]) -> Indices | None:
        """Return the last left row of each node that `may_split`, or None if one is imprecise.

        The first call takes the constructor's segments, and is always precise.
        """
        left_weights, right_weights = compute_side_weights(segments, self._cumulative_weights)
        node_weights = left_weights[segments.last_rows]
        start_sums = self._sums[segments.starts]
        sums = segments.expand((start_sums - self._sums[segments.ends]) / node_weights)
        sums *= left_weights
        sums += self._sums[1:]
        sums -= segments.expand(start_sums)
        gains = compute_gains(sums, segments, left_weights, right_weights)
        best_gains = find_best_gains(gains, segments)
        # With weights of at least 1, a sum that ties with the best gain is at least about this.
        squared_sums = best_gains * node_weights
        if self._max_squared_sum is None:
            self._max_squared_sum = (squared_sums * node_weights).max() / 4
        elif (may_split & (squared_sums < _MIN_SQUARED_SUM_RATIO * self._max_squared_sum)).any():
            return None
        return select_splits_1d(segments, gains, best_gains, may_split)[0]


def _fit_distinct_rows(
    sizes: Indices, y: Floats, weights: Floats | None, max_depth: int | None
) -> Floats:
    """Return what `fit_sorted_trees` does, if no tree has two equal x."""
    fitted = y.copy()
    if max_depth is None:
        return fitted
    segments = Segments(sizes)
    row_indices: Indices | None = None  # of the active rows; None means all
    is_new = np.ones(len(sizes), dtype=bool)  # False for a node whose rows keep their targets
    search, reuses_sums = None, True
    for remaining_depth in range(max_depth, 0, -1):
        may_split = is_new & (segments.sizes > remaining_depth + 1)
        active_count = segments.sizes @ may_split
        if not active_count:
            return fitted
        if active_count < MIN_ACTIVE_FRACTION * len(y):
            indices = segments.expand(may_split).nonzero()[0]
            row_indices = indices if row_indices is None else row_indices[indices]
            y, weights = y[indices], None if weights is None else weights[indices]
            segments, may_split = Segments(segments.sizes[may_split]), may_split[may_split]
            search = None
        split_indices = search.find_splits(segments, may_split) if search and reuses_sums else None
        if split_indices is None:
            reuses_sums &= search is None  # as with 0/1 targets, later levels would fail too
            search = _SplitSearch(segments, y, weights)
            may_split &= search.is_impure
            split_indices = search.find_splits(segments, may_split)
            assert split_indices is not None
        sizes, is_new = segments.split(may_split, split_indices + 1)
        segments = Segments(sizes)
    means = summarize_level(segments, y, weights, False, 1).means
    values = np.where(segments.expand(is_new), segments.expand(means), y)
    fitted[slice(None) if row_indices is None else row_indices] = values
    return fitted


def fit_sorted_trees(
    sizes: Indices,
    y: Floats,
    weights: Floats | None,
    max_depth: int | None,
    duplicated_x: Floats | None,
) -> Floats:
    """Return the value of `build_trees`' trees at each of their rows.

    Args:
        sizes: The row count of each tree.
        y: The targets of all rows, flat, by tree and then by ascending x.
        weights: The bootstrap count of each row. None gives equal weights.
        max_depth: The maximum depth, or None for no limit.
        duplicated_x: The x of the rows, or None if no tree has two equal values.
    """
    if duplicated_x is None:
        return _fit_distinct_rows(sizes, y, weights, max_depth)
    # No split separates equal x, so their rows act as one, with their mean and summed weight.
    tree_ends = sizes.cumsum()
    is_last = np.append(duplicated_x[1:] != duplicated_x[:-1], True)
    is_last[tree_ends - 1] = True
    group_ends = is_last.nonzero()[0] + 1
    groups = Segments(np.diff(group_ends, prepend=0).astype(np.intp))
    values = _fit_distinct_rows(
        np.diff(group_ends.searchsorted(tree_ends), prepend=-1).astype(np.intp),
        summarize_level(groups, y, weights, False, 1).means,
        groups.sizes.astype(float) if weights is None else np.add.reduceat(weights, groups.starts),
        max_depth,
    )
    return groups.expand(values)
