"""Nearest-neighbor search on several features. Ties go to the lower row index."""

import math
import sys

import numpy as np

from biasvariance.models.batches import MAX_MATMUL_CELLS
from biasvariance.utils.arrays import Floats, Indices
from biasvariance.utils.chunking import make_chunk_slices

_MIN_TREE_POINTS = 100  # fewer queries do not repay building a tree
_MIN_TREE_PAIRS = 100_000  # of rows and points, in one data set
_MIN_PAIRS_TO_IMPORT = 10_000_000  # fewer do not repay importing scipy. No lab has so many
_TIE_TOLERANCE = 1e-12

_MIN_GROUP_SIZE = 4  # smaller groups cost more than they save


def _find_smallest(scores: Floats, count: int) -> Indices:
    """Return the indices (queries, at most `count`) of each row's smallest scores, in order."""
    query_count, n = scores.shape
    offsets = n * np.arange(query_count)[:, None]
    group_size = math.isqrt(n // count)
    if group_size >= _MIN_GROUP_SIZE:
        # The smallest scores lie in the groups with the smallest minima, or in the last columns,
        # which are in no group. A minimum is much faster than a partition.
        group_count = n // group_size
        grouped_count = group_size * group_count
        minima = scores[:, :grouped_count].reshape(query_count, group_size, -1).min(axis=1)
        groups = minima.argpartition(count - 1, axis=1)[:, :count, None]
        candidates = np.empty((query_count, count * group_size + n - grouped_count), dtype=np.intp)
        members = groups + np.arange(0, grouped_count, group_count)
        candidates[:, : count * group_size] = members.reshape(query_count, -1)
        candidates[:, count * group_size :] = np.arange(grouped_count, n)
        order = _find_smallest(scores.take(candidates + offsets), count)
    elif 3 * count < n:
        candidates = scores.argpartition(count - 1, axis=1)[:, :count]
        order = scores.take(candidates + offsets).argsort(axis=1)
    else:
        return scores.argsort(axis=1)[:, :count]
    return np.take_along_axis(candidates, order, axis=1)


def find_nearest_rows(x: Floats, x_eval: Floats, k: int) -> Indices:
    """Return the indices (sets or 1, points, k) of the `k` nearest rows, nearest first.

    `x` has shape (sets or 1, n, features) and `x_eval` has shape (sets or 1, points, features). A
    matrix product ranks the rows by |x|²/2 - x_eval·x. Where its rounding error could have changed
    the order, the distances are computed directly.
    """
    n, feature_count = x.shape[1:]
    center = x.mean(axis=1, keepdims=True)
    x_centered = x - center
    x_eval_centered = x_eval - center
    squared_norms = np.einsum("sif,sif->si", x_centered, x_centered)[:, None]
    ones = np.ones((*x_eval_centered.shape[:2], 1))
    queries = np.concatenate([x_eval_centered, ones], axis=2)
    scores = queries @ np.concatenate([-x_centered.mT, squared_norms / 2], axis=1)
    eval_squared_norms = np.einsum("sif,sif->si", x_eval_centered, x_eval_centered)
    magnitude = squared_norms.max(axis=2) + eval_squared_norms
    error_bound = (4 * (feature_count + 4) * np.finfo(float).eps * magnitude).reshape(-1, 1)
    scores = scores.reshape(-1, n)

    nearest = _find_smallest(scores, k + 1)
    nearest_scores = scores.take(nearest + n * np.arange(len(scores))[:, None])
    ambiguous_queries = np.flatnonzero((np.diff(nearest_scores, axis=1) <= error_bound).any(axis=1))
    nearest = nearest[:, :k]

    if len(ambiguous_queries):
        max_scores = nearest_scores[:, k - 1 : k] + error_bound
        query, row = np.nonzero(scores[ambiguous_queries] <= max_scores[ambiguous_queries])
        dataset, point = np.divmod(ambiguous_queries[query], x_eval.shape[1])
        x_dataset = dataset % len(x)
        eval_dataset = dataset % len(x_eval)
        distances = np.zeros(len(row))
        for feature in range(feature_count):
            distances += (x[x_dataset, row, feature] - x_eval[eval_dataset, point, feature]) ** 2
        query_starts = query.searchsorted(np.arange(len(ambiguous_queries)))
        sorted_rows = row[np.lexsort((distances, query))]
        nearest[ambiguous_queries] = sorted_rows[query_starts[:, None] + np.arange(k)]
    return nearest.reshape(-1, x_eval.shape[1], k)


def is_tree_faster(x: Floats, x_eval: Floats, k: int) -> bool:
    """Return whether `query_tree` is faster than `find_nearest_rows`, with any import."""
    _, n, feature_count = x.shape
    point_count = x_eval.shape[1]
    min_pairs = _MIN_TREE_PAIRS if "scipy.spatial" in sys.modules else _MIN_PAIRS_TO_IMPORT
    is_large = point_count >= _MIN_TREE_POINTS and n * point_count >= min_pairs
    return bool(is_large and 4 * (k + 1) * 2**feature_count < n)


def query_tree(x: Floats, x_eval: Floats, k: int) -> Indices:
    """Return what `find_nearest_rows` does, by a k-d tree for each data set."""
    from scipy.spatial import KDTree

    nearest = np.empty((max(len(x), len(x_eval)), x_eval.shape[1], k), dtype=np.intp)
    for index in range(len(nearest)):
        rows, points = x[index % len(x)], x_eval[index % len(x_eval)]
        distances, row_indices = KDTree(rows, balanced_tree=False).query(points, k + 1)
        nearest[index] = row_indices[:, :k]
        # The tree breaks ties arbitrarily.
        is_tied = np.diff(distances, axis=1) <= _TIE_TOLERANCE * distances[:, 1:]
        tied_queries = np.flatnonzero(is_tied.any(axis=1))
        for chunk in make_chunk_slices(len(tied_queries), len(rows), MAX_MATMUL_CELLS):
            queries = tied_queries[chunk]
            nearest[index, queries] = find_nearest_rows(rows[None], points[None, queries], k)[0]
    return nearest
