"""A random forest: the mean of trees, each fitted to a bootstrap sample of the rows.

If every node considers every feature, which is the default, it is bagging.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import partial
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from biasvariance.models.base import Cost, Model, Path, Stack
from biasvariance.models.batches import check_fit_size, fit_in_batches
from biasvariance.models.solvers.counter_rng import (
    Keys,
    derive_key,
    derive_member_keys,
    draw_integers,
)
from biasvariance.models.solvers.sorted_trees import SortedStack, fit_sorted_trees
from biasvariance.models.solvers.step_functions import CELLS_PER_ROW, StepFunctions
from biasvariance.models.solvers.tree_arrays import (
    TreeArrays,
    Trees,
    count_max_nodes,
    count_tree_cells,
)
from biasvariance.models.solvers.tree_builder import build_trees
from biasvariance.models.solvers.tree_splits import SortedFeatures, TreeConstraints
from biasvariance.models.tree import CELLS_PER_VALUE, get_max_depth
from biasvariance.utils.arrays import Floats
from biasvariance.utils.chunking import make_chunk_slices
from biasvariance.utils.validation import check_integer

_COUNT_FUNCTIONS = {"sqrt": math.sqrt, "log2": math.log2}


def resolve_count(name: str, value: float | str | None, total: int) -> int:
    """Return the count out of `total` that `value` of parameter `name` specifies.

    `value` is a count, a fraction, a key of `_COUNT_FUNCTIONS`, or None for `total`.
    """
    if value is None:
        return total
    if isinstance(value, Integral):
        check_integer(name, value, 1, total)
        return int(value)
    if isinstance(value, str):
        return max(1, int(_COUNT_FUNCTIONS[value](total)))
    return max(1, int(value * total))


def _draw_bootstrap_counts(keys: Keys, sample_size: int, n: int) -> NDArray[np.int32]:
    """Return how often each row is drawn, (trees, n), given one key per tree."""
    row_indices = (
        draw_integers(derive_key(keys[:, None], np.arange(sample_size)), n)
        + n * np.arange(len(keys))[:, None]
    )
    return np.bincount(row_indices.ravel(), minlength=len(keys) * n).reshape(-1, n).astype(np.int32)


def _fit_step_functions(
    stack: Stack, bootstrap_counts: list[NDArray[np.int32]], max_depth: int | None
) -> StepFunctions:
    """Fit a tree on one feature to each row of the chunks `bootstrap_counts`."""
    rows = SortedStack(stack)
    masks, values = [], []
    for chunk in bootstrap_counts:
        counts = chunk.reshape(-1, stack.y.size).take(rows.order, 1).reshape(-1, *stack.y.shape)
        masks.append(counts > 0)
        indices = np.flatnonzero(masks[-1])
        row_indices = indices % stack.y.size
        values.append(
            fit_sorted_trees(
                masks[-1].sum(axis=2, dtype=np.intp).ravel(),
                rows.y.ravel()[row_indices],
                counts.ravel()[indices].astype(float),
                max_depth,
                None if rows.duplicated_x is None else rows.duplicated_x[row_indices],
            )
        )
    return StepFunctions(rows.x, np.concatenate(masks), np.concatenate(values))


class ForestPath(Path):
    """One forest, evaluated at each tree count or at each depth.

    Either `tree_counts` or `depths` has length 1.
    """

    def __init__(
        self,
        tree_counts: Sequence[int],
        depths: Sequence[int | None],
        stack: Stack,
        model: "Forest",
    ) -> None:
        self.stack = stack
        self.tree_counts = tree_counts
        self.depths = depths
        dataset_count, n = stack.y.shape
        feature_count = stack.x.shape[2]
        tree_count = max(self.tree_counts)
        sample_size = resolve_count("max_samples", model.max_samples, n)
        constraints = TreeConstraints(
            max_depth=get_max_depth(self.depths),
            max_features=resolve_count("max_features", model.max_features, feature_count),
        )
        keys = derive_member_keys(model.seed, stack, tree_count)
        row_keys = derive_key(keys, 0)
        feature_keys = derive_key(keys, 1)
        tree_slices = make_chunk_slices(
            tree_count, CELLS_PER_VALUE * dataset_count * n * feature_count
        )
        bootstrap_counts = [
            _draw_bootstrap_counts(row_keys[tree_slice].ravel(), sample_size, n)
            for tree_slice in tree_slices
        ]

        self.trees: Trees
        is_deep = count_tree_cells(n, constraints.max_depth) >= CELLS_PER_ROW * n
        if feature_count == 1 and len(depths) == 1 and is_deep:
            self.trees = _fit_step_functions(stack, bootstrap_counts, constraints.max_depth)
            self.roots = self.trees.roots
            return
        sorted_features = SortedFeatures(stack.x, dataset_count)
        max_distinct_rows = max(
            int(np.count_nonzero(draw_counts, axis=1).max()) for draw_counts in bootstrap_counts
        )
        self.trees = TreeArrays(
            tree_count * dataset_count * count_max_nodes(max_distinct_rows, constraints.max_depth)
        )
        roots = []
        for tree_slice, draw_counts in zip(tree_slices, bootstrap_counts, strict=True):
            trees_per_dataset = len(draw_counts) // dataset_count
            rows = sorted_features.make_rows(trees_per_dataset).select(draw_counts > 0)
            y = np.tile(stack.y.ravel(), trees_per_dataset)
            weights, tree_keys = draw_counts.ravel().astype(float), feature_keys[tree_slice].ravel()
            roots.append(build_trees(self.trees, rows, y, constraints, weights, tree_keys))
        self.roots = np.concatenate(roots).reshape(tree_count, dataset_count)

    def predict(self, x_eval: Floats) -> Floats:
        means = self.trees.sum_predictions(self.roots, x_eval, self.tree_counts, self.depths)
        means /= np.reshape(self.tree_counts, (-1, 1, 1))
        return means.reshape(-1, *means.shape[2:])

    def members(self, x_eval: Floats) -> Floats:
        """Return each tree's predictions in the largest, deepest forest: (trees, sets, points)."""
        tree_slices = make_chunk_slices(len(self.roots), len(self.stack.y) * x_eval.shape[1])
        return np.concatenate(
            [self.trees.predict(self.roots[tree_slice], x_eval)[0] for tree_slice in tree_slices]
        )


@dataclass(unsafe_hash=True)
class Forest(Model):
    """A random forest of regression trees. With the default parameters it is bagging.

    Args:
        n_estimators: The number of trees, at least 1.
        max_depth: The maximum depth of each tree, or None for no limit.
        max_features: The number of features that each node samples: a count (int), a fraction
            (float), "sqrt", "log2", or None for all.
        max_samples: The size of each bootstrap sample: a count (int), a fraction (float), or None
            for n.
        seed: The seed of the row and feature sampling. None means 0.
    """

    n_estimators: int = 100
    max_depth: int | None = None
    max_features: float | str | None = 1.0
    max_samples: float | None = None
    seed: int | None = 0

    complexity: ClassVar[str] = "n_estimators"

    def __eq__(self, other: object) -> bool:
        """Compare the hyperparameters, distinguishing the count 1 from the fraction 1.0."""
        if not isinstance(other, Forest):
            return NotImplemented
        pairs = zip(astuple(self), astuple(other), strict=True)
        return all(a == b and isinstance(a, Integral) == isinstance(b, Integral) for a, b in pairs)

    def estimate_cost(
        self, parameter: str, values: Sequence[Any], n: int, feature_count: int
    ) -> Cost:
        tree_count = max(values) if parameter == "n_estimators" else self.n_estimators
        depth = get_max_depth(values) if parameter == "max_depth" else self.max_depth
        return Cost(cells=tree_count * count_tree_cells(n, depth))

    def fit_path(self, values: Sequence[int], stack: Stack) -> Path:
        return self._fit(values, [self.max_depth], stack)

    def fit_sweep(self, parameter: str, values: Sequence[Any], stack: Stack) -> Path:
        if parameter == "max_depth":
            return self._fit([self.n_estimators], values, stack)
        return super().fit_sweep(parameter, values, stack)

    def _fit(self, tree_counts: Sequence[int], depths: Sequence[int | None], stack: Stack) -> Path:
        check_fit_size(max(tree_counts) * stack.y.shape[1] // 2, stack)  # int32 bootstrap counts
        return fit_in_batches(
            partial(ForestPath, tree_counts, depths, model=self.copy_unfitted()),
            stack,
            working_cells=max(tree_counts) * CELLS_PER_VALUE * stack.x[0].size,
            retained_cells=max(tree_counts)
            * count_tree_cells(stack.y.shape[1], get_max_depth(depths)),
        )
