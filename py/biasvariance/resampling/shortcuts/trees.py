"""Tree, forest and boosting refits on the distinct rows of each resample, from one sort."""

from collections.abc import Sequence

import numpy as np

from biasvariance.models.base import Stack
from biasvariance.models.boosting import Boosting
from biasvariance.models.forest import Forest, resolve_count
from biasvariance.models.solvers.counter_rng import (
    Keys,
    derive_key,
    derive_member_keys,
    draw_integers,
)
from biasvariance.models.solvers.step_functions import StepFunctions
from biasvariance.models.solvers.tree_arrays import TreeArrays, count_max_nodes
from biasvariance.models.solvers.tree_builder import build_trees
from biasvariance.models.solvers.tree_splits import SortedFeatures, TreeConstraints
from biasvariance.models.tree import CELLS_PER_VALUE, get_max_depth
from biasvariance.resampling.refitter import Rounds
from biasvariance.resampling.shortcuts.base import Shortcut, count_draws
from biasvariance.utils.arrays import Floats, Indices
from biasvariance.utils.chunking import make_chunk_slices

Depths = Sequence[int | None]

_MAX_FOREST_CELLS = 1_000_000  # deep trees have many small levels, whose fixed cost a chunk shares


class WeightedTrees:
    """Fits trees to `x` with a count for each row, and predicts `x_test`."""

    def __init__(self, x: Floats, x_test: Floats) -> None:
        self.x, self.x_test = x, x_test
        self.sorted_features = SortedFeatures(x[None], 1)
        self.cells_per_tree = CELLS_PER_VALUE * x.size
        self._order = self.sorted_features.order[0, 0]
        first_feature = x[self._order, 0]
        self._distinct_x, self._run_starts = np.unique(first_feature, return_index=True)

    def predict(
        self,
        y: Floats,
        counts: Indices,
        constraints: TreeConstraints,
        depths: Depths,
        keys: Keys | None = None,
    ) -> Floats:
        """Return the predictions (depths, trees, test rows) for `counts` (trees, n)."""
        if self.x.shape[1] == 1 and constraints.min_samples_leaf == 1 and set(depths) == {None}:
            return np.tile(self._predict_nearest(y, counts), (len(depths), 1, 1))
        rows = self.sorted_features.make_rows(len(counts)).select(counts > 0)
        node_count = count_max_nodes(int(rows.sizes.max()), constraints.max_depth)
        tree_arrays = TreeArrays(len(counts) * node_count)
        weights = counts.ravel().astype(float)
        roots = build_trees(tree_arrays, rows, np.tile(y, len(counts)), constraints, weights, keys)
        return tree_arrays.predict(roots[:, None], self.x_test[None], depths)[:, :, 0]

    def _predict_nearest(self, y: Floats, counts: Indices) -> Floats:
        """Return what full trees on one feature predict: the mean y at the nearest drawn x."""
        counts = counts.take(self._order, axis=1)
        sums = counts * y[self._order]
        if len(self._run_starts) < len(y):
            sums, counts = (np.add.reduceat(a, self._run_starts, axis=1) for a in (sums, counts))
        drawn_cells = np.flatnonzero(counts)
        means = sums.ravel()[drawn_cells] / counts.ravel()[drawn_cells]
        trees = StepFunctions(self._distinct_x[None], counts[:, None] > 0, means)
        return trees.predict(trees.roots, self.x_test[None])[0, :, 0]


class TreeShortcut(Shortcut):
    """Refits a tree at each of `depths`."""

    def __init__(self, trees: WeightedTrees, depths: Depths, min_samples_leaf: int) -> None:
        self._trees, self._depths = trees, depths
        self._constraints = TreeConstraints(get_max_depth(depths), min_samples_leaf)
        self.cells_per_round = trees.cells_per_tree

    def predict(self, y: Floats, rounds: Rounds) -> Floats:
        counts = count_draws(rounds.row_indices, len(y))
        return self._trees.predict(y, counts, self._constraints, self._depths)


class ForestShortcut(Shortcut):
    """Refits `model` at each of `tree_counts` or of `depths`, one of which has length 1."""

    def __init__(
        self, trees: WeightedTrees, model: Forest, tree_counts: Sequence[int], depths: Depths
    ) -> None:
        self._trees, self._tree_counts, self._depths = trees, tree_counts, depths
        self._seed = model.seed
        row_count, feature_count = trees.x.shape
        self._sample_size = resolve_count("max_samples", model.max_samples, row_count)
        self._constraints = TreeConstraints(
            max_depth=get_max_depth(depths),
            max_features=resolve_count("max_features", model.max_features, feature_count),
        )
        self.cells_per_round = max(tree_counts) * trees.cells_per_tree

    def predict(self, y: Floats, rounds: Rounds) -> Floats:
        predictions = [
            self._predict_round(y, row_indices, seed)
            for seed, row_indices in enumerate(rounds.row_indices, rounds.first_seed)
        ]
        return np.stack(predictions, axis=1)

    def _predict_round(self, y: Floats, row_indices: Indices, seed: int) -> Floats:
        """Return the predictions (values, test rows), with the random draws of `ForestPath`."""
        trees, tree_counts = self._trees, np.array(self._tree_counts)[:, None]
        stack = Stack(trees.x[None], y[None], seed)
        keys = derive_member_keys(self._seed, stack, max(self._tree_counts))[:, 0]
        shares = (np.arange(len(keys)) < tree_counts) / tree_counts  # (tree_counts, trees)
        means = np.zeros((len(self._depths), len(tree_counts), len(trees.x_test)))
        cells_per_tree = max(trees.cells_per_tree, len(self._depths) * len(trees.x_test))
        for chunk in make_chunk_slices(len(keys), cells_per_tree, _MAX_FOREST_CELLS):
            draw_keys = derive_key(derive_key(keys[chunk, None], 0), np.arange(self._sample_size))
            counts = count_draws(row_indices[draw_integers(draw_keys, len(y))], len(y))
            means += shares[:, chunk] @ trees.predict(
                y, counts, self._constraints, self._depths, derive_key(keys[chunk], 1)
            )
        return means.reshape(-1, len(trees.x_test))


class BoostingShortcut(Shortcut):
    """Refits `model`, which must not subsample its rows, at each of `tree_counts`."""

    def __init__(self, trees: WeightedTrees, model: Boosting, tree_counts: Sequence[int]) -> None:
        self._trees, self._model, self._tree_counts = trees, model, tree_counts
        self.cells_per_round = trees.cells_per_tree

    def predict(self, y: Floats, rounds: Rounds) -> Floats:
        model, x_test = self._model, self._trees.x_test
        counts = count_draws(rounds.row_indices, len(y))
        rows = self._trees.sorted_features.make_rows(len(counts)).select(counts > 0)
        constraints = TreeConstraints(model.max_depth, model.min_samples_leaf)
        node_count = len(counts) * count_max_nodes(len(y), model.max_depth)
        weights = counts.ravel().astype(float)
        y_means = y[rounds.row_indices].mean(axis=1, keepdims=True)
        residuals = (y - y_means).ravel()
        update = np.zeros(len(residuals))
        current = np.tile(y_means, len(x_test))
        predictions = np.empty((len(self._tree_counts), *current.shape))
        for tree_count in range(1, max(self._tree_counts) + 1):
            tree_arrays = TreeArrays(node_count)
            roots = build_trees(
                tree_arrays, rows, residuals, constraints, weights, fitted_out=update
            )
            residuals -= model.learning_rate * update
            current += model.learning_rate * tree_arrays.predict(roots[None], x_test[None])[0, 0]
            predictions[np.equal(self._tree_counts, tree_count)] = current
        return predictions
