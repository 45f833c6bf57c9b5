"""Accumulates a simulation's fits over the whole domain, for scoring and plotting."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from biasvariance.experiments.batching import MAX_BATCH_CELLS
from biasvariance.experiments.moments import Moments, Pointwise, compute_pointwise
from biasvariance.experiments.scenario import Scenario
from biasvariance.models.basis import Basis
from biasvariance.utils.arrays import Floats

_MIN_VALUES_FOR_NODES = 4  # nodes save little time on a shorter sweep
_MAX_DEGREE = 25  # at much higher degrees, polynomials on the grid are ill-conditioned
_MIN_POINTS_PER_DEGREE = 3
# In domain widths from zero. Beyond this, rounding error misaligns the nodes and the grid.
_MAX_DOMAIN_OFFSET = 1000


class Curves(NamedTuple):
    """The fields of `Pointwise` and the retained fits, at one value of a sweep."""

    x: Floats
    truth: Floats
    mean: Floats
    bias2: Floats
    variance: Floats
    fits: Floats  # (retained fits, points)


def create_moments(x: Floats, scenario: Scenario, value_count: int) -> Moments:
    """Return empty `Moments` for the points `x`, of shape (points, features)."""
    truth = scenario.evaluate_truth(x)
    return Moments(x[:, 0] if scenario.features == 1 else x, truth, value_count)


def _select_curves(pointwise: Pointwise, fits: Floats, index: int) -> Curves:
    """Return the curves of the value at `index`."""
    x, truth, mean, bias2, variance = pointwise
    return Curves(x, truth, mean[index], bias2[index], variance[index], fits[index])


class _CurvesCache:
    """Computes the curves of each value once. Unlike `functools.cache`, it pickles."""

    def __init__(self, compute_curves: Callable[[int], Curves]) -> None:
        self._compute_curves = compute_curves
        self._curves_by_index: dict[int, Curves] = {}

    def __call__(self, index: int) -> Curves:
        if index not in self._curves_by_index:
            self._curves_by_index[index] = self._compute_curves(index)
        return self._curves_by_index[index]


class GridAccumulator:
    """Represents each fit by its predictions on the scenario's grid. It works for any model."""

    def __init__(self, scenario: Scenario, value_count: int, retained_fit_count: int) -> None:
        self.moments = create_moments(scenario.grid, scenario, value_count)
        self.truth = self.moments.truth
        self.x_eval = scenario.grid
        self._fits = np.empty((value_count, retained_fit_count, len(self.x_eval)))

    def compute_errors(self, predictions: Floats, dataset_slice: slice) -> Floats:
        """Record the fits of `dataset_slice`, and return prediction - truth for `moments`.

        `predictions` (values, sets, points) are those at `x_eval`, and are overwritten.
        """
        retained_fits = self._fits[:, dataset_slice]
        retained_fits[:] = predictions[:, : retained_fits.shape[1]]
        predictions -= self.truth
        return predictions

    def project(self, grid_values: Floats) -> Floats:
        """Return `grid_values` (sets, points) unchanged, as `compute_errors` also uses the grid."""
        return grid_values

    def make_curve_getter(self) -> Callable[[int], Curves]:
        """Return a function from a value's index to its curves over the data sets added so far."""
        return partial(
            _select_curves,
            self.moments.compute_pointwise(),
            self._fits[:, : self.moments.dataset_count],
        )


@lru_cache(maxsize=8)
def _compute_gauss_rule(degree: int) -> tuple[Floats, Floats]:
    """Return the grid's Gauss nodes in [0, 1], and their polynomials on the grid (nodes, points).

    The polynomials are orthonormal, and each is zero at all nodes but one.
    """
    x = Scenario(domain=(0, 1)).grid[None]
    orthonormal = np.linalg.qr(Basis(x, degree, (0, 1))(x)[0].T).Q.T
    nodes, rotation = np.linalg.eigh(orthonormal * x.ravel() @ orthonormal.T)
    return nodes, rotation.T @ orthonormal


class NodeAccumulator:
    """Represents a polynomial fit's error by its coordinates in an orthonormal basis on the grid.

    Degree + 1 coordinates come from predictions at the nodes of the grid's Gauss rule. The last one
    is the component of the truth that is orthogonal to all fits. Mean products equal those on the
    grid, so the scores are the same, at a much lower cost. Only the curves of a requested value are
    transformed back to the grid.
    """

    def __init__(
        self,
        scenario: Scenario,
        value_count: int,
        retained_fit_count: int,
        degree: int,
        dataset_count: int,
    ) -> None:
        self._x = scenario.grid[:, 0]
        self.truth = scenario.evaluate_truth(scenario.grid)
        nodes, polynomials = _compute_gauss_rule(degree)
        truth_mean = self.truth.mean()  # subtracted first, so that a large mean loses no precision
        truth_coordinates = polynomials @ (self.truth - truth_mean)
        truth_residual = self.truth - truth_mean - truth_coordinates @ polynomials
        residual_norm = np.linalg.norm(truth_residual)
        weights = polynomials.sum(axis=1)
        basis = np.vstack([polynomials, truth_residual / (residual_norm or 1)])
        scale = (len(basis) / len(self._x)) ** 0.5  # preserves means instead of sums
        self._from_grid, self._to_grid = basis.T * scale, basis / scale
        self.x_eval = scenario.scale_to_domain(nodes[:, None])
        self._weights = weights * scale
        self._projected_truth = truth_mean + truth_coordinates / weights
        self._errors = np.empty((value_count, dataset_count, len(basis)))
        self._retained_fit_count = retained_fit_count
        self._errors[..., -1] = -residual_norm * scale
        self.moments = Moments(
            np.arange(len(basis), dtype=float), np.zeros(len(basis)), value_count
        )

    def compute_errors(self, predictions: Floats, dataset_slice: slice) -> Floats:
        """Record and return the error coordinates (values, sets, degree + 2) of `dataset_slice`."""
        predictions -= self._projected_truth
        np.multiply(predictions, self._weights, out=self._errors[:, dataset_slice, :-1])
        return self._errors[:, dataset_slice]

    def project(self, grid_values: Floats) -> Floats:
        """Transform `grid_values` (sets, points) to the coordinates of `compute_errors`."""
        coordinates: Floats = grid_values @ self._from_grid
        return coordinates

    def make_curve_getter(self) -> Callable[[int], Curves]:
        """Return a function from a value's index to its curves over the data sets added so far."""
        return _CurvesCache(partial(self._compute_curves, self.moments.dataset_count))

    def _compute_curves(self, dataset_count: int, index: int) -> Curves:
        """Return the curves of the value at `index`, over the first `dataset_count` data sets."""
        # Without BLAS, as in the browser, `einsum` is twice as fast as `@` here.
        errors = np.einsum("sk,kp->sp", self._errors[index, :dataset_count], self._to_grid)
        sums, squares = np.einsum("sp->p", errors), np.einsum("sp,sp->p", errors, errors)
        pointwise = compute_pointwise(self._x, self.truth, sums, squares, dataset_count)
        return Curves(*pointwise, fits=errors[: self._retained_fit_count] + self.truth)


def _are_nodes_precise(scenario: Scenario, degree: int) -> bool:
    """Return whether `NodeAccumulator` matches the grid up to rounding error.

    With nodes, the rounding error of a whole fit scales with its largest value, which can reach
    about 10¹⁴ on few random x.
    """
    low, high = scenario.domain
    is_undersampled = scenario.design == "random" and scenario.n < _MIN_POINTS_PER_DEGREE * degree
    return (
        degree <= _MAX_DEGREE
        and type(scenario) is Scenario  # the nodes are those of the default grid
        and abs(low) <= _MAX_DOMAIN_OFFSET * (high - low)
        and not is_undersampled
    )


def create_fit_accumulator(
    scenario: Scenario,
    value_count: int,
    retained_fit_count: int,
    degree: int | None,
    dataset_count: int,
) -> GridAccumulator | NodeAccumulator:
    """Return the accumulator for a sweep. `degree` is None unless its fits are polynomials.

    Polynomials are scored at Gauss nodes, which gives the grid's result up to rounding error. The
    grid is used for a short sweep, for more data sets than fit in memory, and where nodes would
    lose precision.
    """
    if degree is not None and scenario.features == 1 and value_count >= _MIN_VALUES_FOR_NODES:
        # NodeAccumulator stores the errors of every data set.
        cell_count = dataset_count * max(value_count * (degree + 2), len(scenario.grid))
        if cell_count <= MAX_BATCH_CELLS and _are_nodes_precise(scenario, degree):
            return NodeAccumulator(scenario, value_count, retained_fit_count, degree, dataset_count)
    return GridAccumulator(scenario, value_count, min(retained_fit_count, dataset_count))
