"""Running sums from which bias², variance and their standard errors follow, in bounded memory."""

from typing import NamedTuple

import numpy as np

from biasvariance.utils.arrays import Floats

_MAX_GROUPS = 40
_MAX_CELLS = 4_000_000
_RELATIVE_TOLERANCE = 1e-13


class Estimate(NamedTuple):
    """A Monte Carlo estimate and its standard error, which have the same shape."""

    value: Floats
    se: Floats  # its Monte Carlo standard error

    @property
    def significant(self) -> Floats:
        """Return `value` where it exceeds two standard errors, and zero elsewhere."""
        return np.where(self.value > 2 * self.se, self.value, 0)


class Pointwise(NamedTuple):
    """The terms at each x. All but `x` and `truth` have shape (values, points)."""

    x: Floats
    truth: Floats
    mean: Floats
    bias2: Floats
    variance: Floats


def _drop_rounding_error(dispersion: Floats, magnitude: Floats) -> Floats:
    """Return `dispersion`, with zero where it is only rounding error relative to `magnitude`.

    Identical data sets, as with fixed x and no noise, must have a dispersion of exactly zero.
    """
    return np.where(dispersion <= _RELATIVE_TOLERANCE * magnitude, 0, dispersion)


def estimate_mean(samples: Floats) -> Estimate:
    """Return the mean of `samples` (..., sets) over the last axis, with its standard error."""
    mean = samples.mean(axis=-1)
    deviation = samples.std(axis=-1, ddof=1)
    return Estimate(mean, _drop_rounding_error(deviation, mean) / samples.shape[-1] ** 0.5)


def compute_mean_square(errors: Floats) -> Floats:
    """Return the mean square of `errors` (..., points) over the last axis."""
    squares: Floats = np.vecdot(errors, errors) / errors.shape[-1]
    return squares


def _split_mean_square(
    squared_mean: Floats, mean_square: Floats, dataset_count: int | Floats
) -> tuple[Floats, Floats]:
    """Return unbiased estimates of bias² and variance.

    The naive bias², `squared_mean`, includes variance / dataset_count, which is subtracted.
    """
    biased_variance = _drop_rounding_error(mean_square - squared_mean, mean_square)
    variance = biased_variance * dataset_count / np.maximum(dataset_count - 1, 1)
    return squared_mean - variance / dataset_count, variance


def compute_pointwise(
    x: Floats, truth: Floats, sums: Floats, squares: Floats, dataset_count: int
) -> Pointwise:
    """Return the terms at each point, from the `sums` of the errors and of their `squares`."""
    bias = sums / dataset_count
    bias2, variance = _split_mean_square(bias**2, squares / dataset_count, dataset_count)
    return Pointwise(x, truth, truth + bias, np.maximum(bias2, 0), variance)


class Moments:
    """Running sums of prediction - truth, at points that all data sets share.

    Data set i also counts toward group i mod G. Leaving out one group at a time (the jackknife)
    gives the standard errors without storing the predictions.
    """

    def __init__(self, x: Floats, truth: Floats, value_count: int) -> None:
        self.x = x
        self.truth = truth
        self.dataset_count = 0
        group_count = min(max(_MAX_CELLS // (value_count * len(truth)), 10), _MAX_GROUPS)
        self._group_sums = np.zeros((value_count, group_count, len(truth)))
        self._group_squares = np.zeros((value_count, group_count))
        self._group_sizes = np.zeros(group_count)
        self._squares = np.zeros((value_count, len(truth)))

    def add(self, errors: Floats) -> Floats:
        """Accumulate `errors` (values, sets, points), and return their MSE (values, sets)."""
        self._squares += np.einsum("vsp,vsp->vp", errors, errors)
        squares = compute_mean_square(errors)
        group_count = len(self._group_sizes)
        start = 0
        while start < errors.shape[1]:
            group = self.dataset_count % group_count
            count = min(group_count - group, errors.shape[1] - start)
            self._group_sums[:, group : group + count] += errors[:, start : start + count]
            self._group_squares[:, group : group + count] += squares[:, start : start + count]
            self._group_sizes[group : group + count] += 1
            start += count
            self.dataset_count += count
        return squares

    def compute_mean_error(self) -> Floats:
        """Return bias² + variance, averaged over the points, with shape (values,)."""
        error: Floats = self._squares.mean(axis=1) / self.dataset_count
        return error

    def compute_pointwise(self) -> Pointwise:
        """Return the terms at each point, with bias² clipped at zero."""
        sums = self._group_sums.sum(axis=1)
        return compute_pointwise(self.x, self.truth, sums, self._squares, self.dataset_count)

    def estimate_terms(self) -> tuple[Estimate, Estimate]:
        """Return bias² and variance, averaged over the points, each with shape (values,).

        Sampling error can make bias² negative.
        """
        sums = self._group_sums[:, : self.dataset_count]
        squares = self._group_squares[:, : self.dataset_count]
        total_sums = sums.sum(axis=1)
        total_squares = squares.sum(axis=1)
        full_estimates = _split_mean_square(
            compute_mean_square(total_sums) / self.dataset_count**2,
            total_squares / self.dataset_count,
            self.dataset_count,
        )
        remaining_counts = self.dataset_count - self._group_sizes[: self.dataset_count]
        jackknife_estimates = _split_mean_square(
            compute_mean_square(total_sums[:, None] - sums) / remaining_counts**2,
            (total_squares[:, None] - squares) / remaining_counts,
            remaining_counts,
        )
        deviations = _drop_rounding_error(
            np.std(jackknife_estimates, axis=2), np.array(full_estimates)
        )
        bias2_se, variance_se = deviations * (len(remaining_counts) - 1) ** 0.5
        bias2, variance = full_estimates
        # If the fits vary only at right angles to the bias, as at degree 0, a mean that lands near
        # its expectation has a jackknife error near 0, and a bias² too low by variance / count.
        min_se = variance / (2 * self.dataset_count)
        bias2_se = np.where(bias2 > 20 * min_se, np.maximum(bias2_se, min_se), bias2_se)
        return Estimate(bias2, bias2_se), Estimate(variance, variance_se)
