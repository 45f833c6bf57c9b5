"""Trees on one feature, stored as their values at their own training rows.

A tree splits midway between adjacent rows, so it predicts its value at the nearest one.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from biasvariance.models.solvers.tree_arrays import Trees, compute_thresholds
from biasvariance.utils.arrays import Floats, Indices

CELLS_PER_ROW = 3  # floats that each tree occupies, at most


def search_rows(sorted_values: Floats, x: Floats) -> Indices:
    """Return how many of `sorted_values` (sets or 1, n) are below each `x` (sets or 1, points)."""
    return np.array(
        [
            sorted_values[index % len(sorted_values)].searchsorted(x[index % len(x)])
            for index in range(max(len(sorted_values), len(x)))
        ]
    )


class StepFunctions(Trees):
    """Trees that were each fitted to some of the rows of a data set.

    Args:
        sorted_x: The x of all rows, in ascending order: (sets or 1, n).
        is_fitted: Which of those rows each tree was fitted to, at least one: (trees, sets, n).
        values: The trees' values at those rows, flat.
    """

    def __init__(self, sorted_x: Floats, is_fitted: NDArray[np.bool_], values: Floats) -> None:
        tree_count, dataset_count, n = is_fitted.shape
        self._sorted_x, self._values = sorted_x, values
        self.roots = (n + 1) * np.arange(tree_count * dataset_count).reshape(tree_count, -1)
        # For each position in `sorted_x`: the tree's last row before it, or else its first row.
        steps = np.ones((tree_count * dataset_count, n + 1), dtype=np.intp)
        steps[:, 1:] = is_fitted.reshape(-1, n)
        steps.ravel()[self.roots + is_fitted.argmax(axis=2) + 1] = 0
        steps[0, 0] = 0
        self._previous_rows = steps.cumsum(dtype=np.intp)
        x = np.broadcast_to(sorted_x, is_fitted.shape).ravel()[np.flatnonzero(is_fitted)]
        self._thresholds = np.append(compute_thresholds(x[:-1], x[1:]), np.inf)
        self._thresholds[self._previous_rows[self.roots + n]] = np.inf

    def predict(
        self, roots: Indices, x_eval: Floats, depths: Sequence[int | None] = (None,)
    ) -> Floats:
        """Return what `Trees.predict` does. `depths` may hold only the trees' own."""
        x = x_eval[..., 0]
        rows = self._previous_rows[roots[..., None] + search_rows(self._sorted_x, x)]
        rows += x > self._thresholds[rows]
        values: Floats = self._values[rows]
        return values[None]
