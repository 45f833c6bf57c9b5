"""Loess: at each point, a line is fitted to the nearest rows, with tricube weights.

The radius h is the distance to the ⌊span × n⌋-th nearest row, and a row at distance d < h has the
weight (1 - (d/h)³)³.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from biasvariance.models.base import Model, Path, Stack
from biasvariance.models.basis import UnitScaler
from biasvariance.models.batches import select_datasets
from biasvariance.utils.arrays import Floats
from biasvariance.utils.chunking import make_chunk_slices

# h is widened by this much, so that rows which all lie at distance h share the weight equally.
_RADIUS_FACTOR = 1 + 1e-10
_MIN_RADIUS = 1e-12  # in standard deviations; nearer rows are duplicates
_SLOPE_PENALTY = 1e-10  # times h²: along a direction in which the rows do not vary, the slope is 0


def _fit_local_lines(
    offsets: Floats, cubed_distances: Floats, y: Floats, neighbor_count: int
) -> tuple[Floats, Floats]:
    """Return each line's value at its point, and the weight that a row at that point would have.

    The rows are sorted by distance. `offsets` (features, sets or 1, points, n) are their positions
    relative to the point, and `y` has shape (sets, points, n).
    """
    cubed_radius = _RADIUS_FACTOR**3 * cubed_distances[..., neighbor_count - 1, None]
    cubed_radius += _MIN_RADIUS**3
    row_count = neighbor_count
    if (cubed_distances[..., row_count : row_count + 1] < cubed_radius).any():  # ties at the radius
        row_count += (cubed_distances[..., row_count:] < cubed_radius).any(axis=(0, 1)).sum()
    rows = slice(row_count)
    weights = cubed_distances[..., rows] / cubed_radius
    np.subtract(1.0, weights, out=weights)
    if row_count > neighbor_count:
        np.maximum(weights, 0, out=weights)
    weights *= weights * weights
    weight_sum = weights.sum(axis=2)
    center = np.vecdot(offsets[..., rows], weights) / weight_sum
    centered = offsets[..., rows] - center[..., None]
    weighted = centered * weights
    penalty = _SLOPE_PENALTY * weight_sum * np.cbrt(cubed_radius[..., 0]) ** 2
    if len(offsets) == 1:  # a division is far faster than many 1 × 1 systems
        direction = center / (np.vecdot(weighted, centered) + penalty)
    else:
        scatter = np.moveaxis(weighted, 0, 2) @ np.moveaxis(centered, 0, 3)
        scatter += penalty[..., None, None] * np.eye(len(offsets))
        solution = np.linalg.solve(scatter, np.moveaxis(center, 0, 2)[..., None])
        direction = np.moveaxis(solution[..., 0], 2, 0)
    y_mean = np.vecdot(y[..., rows], weights) / weight_sum
    covariance = np.vecdot(y[..., rows] - y_mean[..., None], weighted)
    values = y_mean - (direction * covariance).sum(axis=0)
    return values, 1 / weight_sum + (direction * center).sum(axis=0)


class LoessPath(Path):
    """The training rows. One sort of their distances from a point serves all `spans`."""

    def __init__(self, spans: Sequence[float], stack: Stack) -> None:
        self.stack = stack
        self.neighbor_counts = [max(int(span * stack.y.shape[1] + 1e-9), 1) for span in spans]
        self.scaler = UnitScaler(stack.x, domain=None)
        deviation = self.scaler(stack.x).std(axis=1, keepdims=True)
        self.deviation = np.where(deviation > 0, deviation, 1)

    def _smooth(self, x_eval: Floats) -> Floats:
        """Return the two results of `_fit_local_lines` at `x_eval`: (2, values, sets, points)."""
        t, t_eval = (self.scaler(x) / self.deviation for x in (self.stack.x, x_eval))
        (dataset_count, n), point_count = self.stack.y.shape, x_eval.shape[1]
        flat_y = self.stack.y.ravel()
        results = np.empty((2, len(self.neighbor_counts), dataset_count, point_count))
        for points in make_chunk_slices(point_count, t[0].size):
            for batch in make_chunk_slices(dataset_count, t[0].size * (points.stop - points.start)):
                offsets = (
                    np.moveaxis(select_datasets(t, batch), 2, 0)[:, :, None]
                    - np.moveaxis(select_datasets(t_eval, batch)[:, points], 2, 0)[..., None]
                )
                squares = (offsets * offsets).sum(axis=0)
                order = squares.argsort(axis=2)
                # Flat indices are several times as fast as `take_along_axis`.
                indices = order + np.arange(0, order.size, n).reshape(len(order), -1, 1)
                squares = squares.ravel()[indices]
                neighbors = (
                    np.array([feature.ravel()[indices] for feature in offsets]),
                    squares * np.sqrt(squares),
                    flat_y[order + n * np.arange(batch.start, batch.stop)[:, None, None]],
                )
                for index, count in enumerate(self.neighbor_counts):
                    values, leverage = _fit_local_lines(*neighbors, count)
                    results[0, index, batch, points] = values
                    results[1, index, batch, points] = leverage
        return results

    def predict(self, x_eval: Floats) -> Floats:
        predictions: Floats = self._smooth(x_eval)[0]
        return predictions

    def leverage(self) -> Floats:
        leverage: Floats = self._smooth(self.stack.x)[1]
        return leverage


@dataclass(unsafe_hash=True)
class Loess(Model):
    """Local linear regression with tricube weights, and no robustness iterations.

    Distances are Euclidean, after each feature is divided by its standard deviation.

    Args:
        span: The fraction of the rows that each line is fitted to, above 0 and at most 1.
    """

    span: float = 0.5

    complexity: ClassVar[str] = "span"
    linear: ClassVar[bool] = True

    def fit_path(self, values: Sequence[float], stack: Stack) -> Path:
        return LoessPath(values, stack)
