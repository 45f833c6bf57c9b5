"""Gradient boosting on squared error: F₀ = mean(y), and Fₘ = Fₘ₋₁ + rate × tree(y - Fₘ₋₁)."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from biasvariance.models.base import Model, Path, Stack
from biasvariance.models.batches import fit_in_batches
from biasvariance.models.solvers.counter_rng import derive_key, derive_member_keys
from biasvariance.models.solvers.sorted_trees import SortedStack, fit_sorted_trees
from biasvariance.models.solvers.step_functions import search_rows
from biasvariance.models.solvers.tree_arrays import (
    TreeArrays,
    compute_thresholds,
    count_max_nodes,
    count_tree_cells,
)
from biasvariance.models.solvers.tree_builder import build_trees
from biasvariance.models.solvers.tree_splits import SortedFeatures, TreeConstraints
from biasvariance.models.tree import CELLS_PER_VALUE, get_max_depth
from biasvariance.utils.arrays import Floats, Indices
from biasvariance.utils.generators import exhaust_generator


class Booster:
    """Fits one round of `model` at a time, to every data set of `stack`.

    With `depths`, the data sets are repeated for each, which is faster than separate runs.
    """

    def __init__(
        self, model: "Boosting", stack: Stack, round_count: int, depths: Sequence[int] = ()
    ) -> None:
        dataset_count, n = stack.y.shape
        self._model = model
        self._sample_size = max(1, int(model.subsample * n))
        limits: Sequence[int | None] = depths or [model.max_depth]
        self.nodes_per_round = dataset_count * sum(
            count_max_nodes(self._sample_size, depth) for depth in limits
        )
        self._x = np.tile(stack.x, (len(limits), 1, 1)) if len(stack.x) > 1 else stack.x
        self._rows = SortedFeatures(self._x, len(limits) * dataset_count).make_rows()
        self._constraints = TreeConstraints(get_max_depth(limits), model.min_samples_leaf)
        self._max_depths = np.repeat(depths, stack.y.size) if len(depths) > 1 else None
        self._keys = None
        if self._sample_size < n:
            self._keys = np.tile(derive_member_keys(model.seed, stack, round_count), len(limits))

    def fit_round(
        self, round_index: int, residuals: Floats, tree_arrays: TreeArrays
    ) -> tuple[Indices, Floats]:
        """Add a tree for each row of `residuals` (sets, n). Return the roots and new residuals."""
        build = partial(
            build_trees,
            tree_arrays,
            y=residuals.ravel(),
            constraints=self._constraints,
            max_depths=self._max_depths,
        )
        if self._keys is None:
            update = np.empty(residuals.shape)
            roots = build(self._rows, fitted_out=update.ravel())
        else:
            last_index = self._sample_size - 1
            priorities = derive_key(self._keys[round_index, :, None], np.arange(residuals.shape[1]))
            cutoff = np.partition(priorities, last_index, axis=1)[:, last_index, None]
            roots = build(self._rows.select(priorities <= cutoff))
            update = tree_arrays.predict(roots[None], self._x)[0, 0]
        return roots, residuals - self._model.learning_rate * update


class BoostingPath(Path):
    """A boosting run, whose prefixes give the model at each of `round_counts`."""

    def __init__(self, round_counts: Sequence[int], stack: Stack, model: "Boosting") -> None:
        """Prepare the run. The path can predict once `iterate_rounds` is exhausted."""
        self.stack = stack
        self.round_counts = round_counts
        self.model = model
        self.y_mean = stack.y.mean(axis=1, keepdims=True)
        self.roots = np.empty((max(round_counts), len(stack.y)), dtype=np.intp)
        self.residuals_by_round: dict[int, Floats] = {}  # only for `round_counts`

    def iterate_rounds(self) -> Generator[None, None, Path]:
        """Yield after each round, and return this path."""
        round_count = len(self.roots)
        booster = Booster(self.model, self.stack, round_count)
        self.tree_arrays = TreeArrays(round_count * booster.nodes_per_round)
        residuals = self.stack.y - self.y_mean
        requested_counts = set(self.round_counts)
        for index in range(round_count):
            self.roots[index], residuals = booster.fit_round(index, residuals, self.tree_arrays)
            if index + 1 in requested_counts:
                self.residuals_by_round[index + 1] = residuals
            yield
        return self

    def predict(self, x_eval: Floats) -> Floats:
        sums: Floats = self.tree_arrays.sum_predictions(
            self.roots, x_eval, self.round_counts, [None]
        )[0]
        sums *= self.model.learning_rate
        sums += self.y_mean
        return sums

    def fitted(self) -> Floats:
        fitted: Floats = self.stack.y - np.stack(
            [self.residuals_by_round[count] for count in self.round_counts]
        )
        return fitted


class StepBoostingPath(Path):
    """What `BoostingPath` gives, if every tree splits one feature midway between adjacent rows.

    The model then predicts its value at the nearest training row, so no tree is stored.
    """

    def __init__(self, round_counts: Sequence[int], stack: Stack, model: "Boosting") -> None:
        self.stack = stack
        self.round_counts = round_counts
        self.model = model
        self._rows = SortedStack(stack)
        self._y_mean = stack.y.mean(axis=1, keepdims=True)
        self._sums = np.empty((len(round_counts), stack.y.size))  # of the trees, by sorted row
        self._train_mse = np.empty((len(round_counts), len(stack.y)))

    def iterate_rounds(self) -> Generator[None, None, Path]:
        """Yield after each round, and return this path."""
        model, (dataset_count, n) = self.model, self.stack.y.shape
        sizes = np.full(dataset_count, n, dtype=np.intp)
        residuals, sums = self._rows.y - self._y_mean, np.zeros(self.stack.y.size)
        fitted_count = 0
        for index in sorted(range(len(self.round_counts)), key=self.round_counts.__getitem__):
            while fitted_count < self.round_counts[index]:
                update = fit_sorted_trees(
                    sizes, residuals.ravel(), None, model.max_depth, self._rows.duplicated_x
                )
                sums += update
                residuals -= model.learning_rate * update.reshape(residuals.shape)
                fitted_count += 1
                yield
            self._sums[index], self._train_mse[index] = sums, np.vecdot(residuals, residuals) / n
        return self

    def predict(self, x_eval: Floats) -> Floats:
        x = self._rows.x
        nearest_rows = search_rows(compute_thresholds(x[:, :-1], x[:, 1:]), x_eval[..., 0])
        offsets = np.arange(0, self.stack.y.size, x.shape[1])[:, None]
        predictions: Floats = self._sums.take(nearest_rows + offsets, axis=1)
        predictions *= self.model.learning_rate
        predictions += self._y_mean
        return predictions

    def compute_train_mse(self) -> Floats:
        return self._train_mse


def _fit_all_rounds(round_counts: Sequence[int], stack: Stack, model: "Boosting") -> Path:
    """Return a path with every round fitted."""
    return exhaust_generator(model.iterate_path(round_counts, stack))


@dataclass(unsafe_hash=True)
class Boosting(Model):
    """Gradient-boosted regression trees on squared error.

    Args:
        n_estimators: The number of boosting rounds, at least 1.
        learning_rate: The factor on each tree's predictions, from 0 to 2.
        max_depth: The maximum depth of each tree, or None for no limit.
        min_samples_leaf: The minimum number of rows in a leaf.
        subsample: The fraction of rows that each tree is fitted to, sampled without replacement.
        seed: The seed of the row sampling. None means 0.
    """

    n_estimators: int = 100
    learning_rate: float = 0.1
    max_depth: int | None = 3
    min_samples_leaf: int = 1
    subsample: float = 1.0
    seed: int | None = 0

    complexity: ClassVar[str] = "n_estimators"
    iterative: ClassVar[bool] = True

    def iterate_path(self, values: Sequence[int], stack: Stack) -> Generator[None, None, Path]:
        uses_steps = stack.x.shape[2] == self.min_samples_leaf == self.subsample == 1
        path_class = StepBoostingPath if uses_steps else BoostingPath
        return path_class(values, stack, self.copy_unfitted()).iterate_rounds()

    def fit_path(self, values: Sequence[int], stack: Stack) -> Path:
        return fit_in_batches(
            partial(_fit_all_rounds, values, model=self.copy_unfitted()),
            stack,
            working_cells=CELLS_PER_VALUE * stack.x[0].size,
            retained_cells=max(values) * count_tree_cells(stack.y.shape[1], self.max_depth),
        )
