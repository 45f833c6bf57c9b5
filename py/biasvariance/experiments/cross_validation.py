"""Computes out-of-fold residuals for a stack of data sets at every value of a sweep."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from biasvariance.experiments.batching import iterate_batches
from biasvariance.experiments.moments import Estimate, estimate_mean
from biasvariance.models.base import Model, Stack
from biasvariance.models.capabilities import find_exact_loo_rows, get_leverage
from biasvariance.utils.arrays import Floats

Folds = NDArray[np.intp]  # the zero-based fold index of each row

_MAX_LEVERAGE = 1 - 1e-5  # above this, rounding error dominates the closed form


def make_shuffled_folds(n: int, fold_count: int, seed: int) -> Folds:
    """Return a random fold index for each of `n` rows. Fold sizes differ by at most one."""
    return np.random.default_rng(seed).permutation(np.arange(n) % fold_count)


class CrossValidationResiduals(NamedTuple):
    """The partial or complete result of `run_cross_validation`."""

    residuals: Floats  # (values, sets, n): target - prediction; valid once the row's fold is done
    folds: Folds
    completed_fold_count: int
    converged: bool = True

    @property
    def fold_mse(self) -> Floats:
        """Return the mean squared error of each fold, with shape (values, sets, folds)."""
        fold_sizes = np.bincount(self.folds)
        squares = self.residuals[..., np.argsort(self.folds, kind="stable")] ** 2
        fold_starts = np.cumsum(fold_sizes) - fold_sizes
        means: Floats = np.add.reduceat(squares, fold_starts, axis=2) / fold_sizes
        return means

    @property
    def mse(self) -> Estimate:
        """Return the mean squared error over all rows, with shape (values, sets).

        Its standard error is the standard deviation of `fold_mse`, divided by √folds.
        """
        return Estimate(np.mean(self.residuals**2, axis=2), estimate_mean(self.fold_mse).se)


def apply_one_standard_error_rule(error: Estimate) -> NDArray[np.intp]:
    """Return the index of the first value whose error is within one standard error of the minimum.

    Axis 0 of `error` must be ordered from the simplest value to the most flexible.
    """
    best_indices = error.value.argmin(axis=0, keepdims=True)
    threshold = np.take_along_axis(error.value + error.se, best_indices, axis=0)
    selected_indices: NDArray[np.intp] = (error.value <= threshold).argmax(axis=0)
    return selected_indices


def run_cross_validation(
    model: Model,
    parameter: str,
    values: Sequence[Any],
    stack: Stack,
    folds: Folds,
    *,
    is_iterative: bool = False,
) -> Iterator[CrossValidationResiduals]:
    """Yield the residuals after each batch of folds. The last result covers every fold.

    `is_iterative`, for a small `stack`, fits all folds at once, and yields as the model does.
    """
    dataset_count, n = stack.y.shape
    x = np.broadcast_to(stack.x, (dataset_count, *stack.x.shape[1:]))
    fold_sizes = np.bincount(folds)
    residuals = np.zeros((len(values), dataset_count, n))
    pending_folds = np.arange(len(fold_sizes))
    if len(fold_sizes) == n:
        needs_refit = _fill_closed_form_residuals(model, parameter, values, stack, residuals)
        pending_folds = np.sort(folds[needs_refit])  # consecutive folds share a stack
    closed_form_count = len(fold_sizes) - len(pending_folds)
    converged = True

    def refit_folds(batch_size: int) -> Iterator[None]:
        nonlocal pending_folds, converged
        batch, pending_folds = pending_folds[:batch_size], pending_folds[batch_size:]
        # Equal-sized folds share a stack. A random model's draws do not depend on the batch size.
        for group in _split_into_runs(batch, fold_sizes):
            is_test_row = folds == group[:, None]
            test_indices, train_indices = (
                np.nonzero(mask)[1].reshape(len(group), -1) for mask in (is_test_row, ~is_test_row)
            )
            first_index = stack.first_index * len(fold_sizes) + int(group[0]) * dataset_count
            train_stack = Stack(
                _stack_fold_rows(x, train_indices),
                _stack_fold_rows(stack.y, train_indices),
                first_index,
            )
            x_eval = _stack_fold_rows(x, test_indices)
            if is_iterative:
                path = yield from model.iterate_sweep(parameter, values, train_stack)
            else:
                path = model.fit_sweep(parameter, values, train_stack)
            converged &= path.converged
            predictions = path.predict(x_eval)
            predictions_by_dataset = predictions.reshape(
                len(values), len(group), dataset_count, -1
            ).swapaxes(1, 2)
            residuals[..., test_indices] = stack.y[:, test_indices] - predictions_by_dataset

    refit_count = len(pending_folds)
    cells_per_fold = dataset_count * n * max(len(values), x.shape[2])
    first_batch_size = refit_count if is_iterative else 1
    for completed_count in iterate_batches(
        refit_folds, refit_count, cells_per_fold, first_batch_size
    ):
        if completed_count < refit_count:
            yield CrossValidationResiduals(
                residuals, folds, closed_form_count + completed_count, converged
            )
    yield CrossValidationResiduals(residuals, folds, len(fold_sizes), converged)


def _split_into_runs(batch: Folds, fold_sizes: Folds) -> list[Folds]:
    """Split `batch` into runs of consecutive folds of equal size."""
    is_boundary = (np.diff(batch) != 1) | (np.diff(fold_sizes[batch]) != 0)
    return np.split(batch, np.flatnonzero(is_boundary) + 1)


def _stack_fold_rows(array: Floats, row_indices: Folds) -> Floats:
    """Gather `row_indices` (folds, m) of `array` (sets, n, ...) into (folds × sets, m, ...)."""
    return array[:, row_indices].swapaxes(0, 1).reshape(-1, row_indices.shape[1], *array.shape[2:])


def _fill_closed_form_residuals(
    model: Model, parameter: str, values: Sequence[Any], stack: Stack, residuals: Floats
) -> NDArray[np.bool_]:
    """Fill `residuals` with (y - ŷ) / (1 - leverage) in the rows where that is exact.

    Return a mask (n,) of the other rows, which need a refit.
    """
    needs_refit = ~find_exact_loo_rows(model, parameter, values, stack)
    if needs_refit.all():
        return needs_refit
    path = model.fit_sweep(parameter, values, stack)
    leverage = get_leverage(path)
    residuals[:] = (stack.y - path.fitted()) / (1 - np.minimum(leverage, _MAX_LEVERAGE))
    needs_refit |= np.any(leverage > _MAX_LEVERAGE, axis=(0, 1))
    return needs_refit
