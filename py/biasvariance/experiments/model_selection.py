"""Selects a model's complexity from the data alone, and scores the selection on the truth."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from biasvariance.experiments.batching import iterate_batches
from biasvariance.experiments.cross_validation import (
    CrossValidationResiduals,
    Folds,
    apply_one_standard_error_rule,
    run_cross_validation,
)
from biasvariance.experiments.decomposition import SimulationConfig
from biasvariance.experiments.information_criteria import estimate_noise_variance
from biasvariance.experiments.moments import Estimate, compute_mean_square
from biasvariance.experiments.scenario import Sampler, TrainingBatch
from biasvariance.models.base import Stack
from biasvariance.utils.arrays import Floats
from biasvariance.utils.generators import Pending

SELECTION_RULES = ("minimum", "one-se", "loo", "single")


class ValidationResult(NamedTuple):
    """The cross-validation of a batch of data sets. The errors have shape (values, sets)."""

    batch: TrainingBatch
    k_fold: CrossValidationResiduals
    loo: CrossValidationResiduals
    true_error: Floats
    train_mse: Floats


def _shuffle_rows(batch: TrainingBatch, seed: int) -> TrainingBatch:
    """Return `batch` with the rows of each data set permuted independently.

    Rows are drawn sorted by x, so all data sets would otherwise share one fold assignment.
    """
    x, y, first_index = batch.stack
    generators = (np.random.default_rng([seed, first_index + offset]) for offset in range(len(y)))
    permutations = np.stack([generator.permutation(y.shape[1]) for generator in generators])
    order = np.arange(len(y))[:, None], permutations
    x = np.broadcast_to(x, (*y.shape, 1))
    truth = np.broadcast_to(batch.truth, y.shape)
    return TrainingBatch(Stack(x[order], y[order], first_index), truth[order])


def _validate_batch(
    config: SimulationConfig, batch: TrainingBatch, fold_count: int
) -> Iterator[ValidationResult | None]:
    """Yield None after each batch of k-fold or leave-one-out fits, and then the result."""
    batch = _shuffle_rows(batch, config.seed)
    scenario = config.scenario
    stack = batch.stack
    model = config.model.with_domain(scenario.domain)
    results = []
    for folds in (np.arange(scenario.n) % fold_count, np.arange(scenario.n)):
        steps = run_cross_validation(
            model, config.parameter, config.values, stack, folds, is_iterative=model.iterative
        )
        for result in steps:  # noqa: B007
            yield None
        results.append(result)
    path = yield from model.iterate_sweep(config.parameter, config.values, stack)
    errors = path.predict(scenario.grid[None]) - scenario.evaluate_truth(scenario.grid)
    true_error = compute_mean_square(errors) + scenario.sigma**2
    yield ValidationResult(batch, results[0], results[1], true_error, path.compute_train_mse())


class SingleDatasetValidation(NamedTuple):
    """The cross-validation of one data set. `k_fold`, `loo` and `true_error` are (values,)."""

    stack: Stack
    folds: Folds
    residuals: Floats  # (values, n), from the k folds
    fold_mse: Floats  # (values, folds)
    k_fold: Estimate
    loo: Estimate
    true_error: Floats
    train_mse: Floats  # (values, 1)
    noise_variance: Floats  # (1,), estimated from the data
    fold_fits: Floats  # (values, folds, points): each fit leaves one fold out


def _select_first_dataset(estimate: Estimate) -> Estimate:
    """Reduce `estimate` from shape (values, sets) to shape (values,)."""
    return Estimate(estimate.value[:, 0], estimate.se[:, 0])


def validate_single_dataset(
    config: SimulationConfig, fold_count: int, is_slow: bool = False
) -> Iterator[SingleDatasetValidation | None]:
    """Yield the cross-validation of the first training set of `config`.

    If the model `is_slow`, None is yielded between the fits that lead to it.
    """
    batch = Sampler(config.scenario, config.seed).draw(1)
    for validation in _validate_batch(config, batch, fold_count):  # noqa: B007
        if is_slow:
            yield None
    assert validation is not None
    stack = validation.batch.stack
    folds = validation.k_fold.folds
    fold_fits = []
    for fold in range(fold_count):
        is_train = folds != fold
        path = config.fit(Stack(stack.x[:, is_train], stack.y[:, is_train], first_index=fold))
        fold_fits.append(path.predict(config.scenario.grid[None]))
        if is_slow:
            yield None
    yield SingleDatasetValidation(
        stack=stack,
        folds=folds,
        residuals=validation.k_fold.residuals[:, 0],
        fold_mse=validation.k_fold.fold_mse[:, 0],
        k_fold=_select_first_dataset(validation.k_fold.mse),
        loo=_select_first_dataset(validation.loo.mse),
        true_error=validation.true_error[:, 0],
        train_mse=validation.train_mse,
        noise_variance=estimate_noise_variance(stack),
        fold_fits=np.concatenate(fold_fits, axis=1),
    )


class SelectionComparison(NamedTuple):
    """The outcome of each rule. Arrays are (rules, sets), in the order of `SELECTION_RULES`."""

    selected_indices: Floats  # indices into the values
    true_error: Floats  # of the selected value, refitted on all rows
    selection_score: Floats  # the validation error of the selected value
    test_score: Floats  # the expected error of the same fits on new targets at the same x
    true_errors: Floats  # (values, sets)
    train_mse: Floats  # (values, sets)
    noise_variance: Floats  # (sets,), estimated from the data


def _score_rules(validation: ValidationResult, noise: float) -> Floats:
    """Return the first four fields of a `SelectionComparison`, with shape (4, rules, sets)."""
    label_noise = validation.batch.stack.y - validation.batch.truth
    all_rows = slice(None)
    is_first_fold = validation.k_fold.folds == 0
    inputs_by_rule = {
        "minimum": (validation.k_fold, all_rows),
        "one-se": (validation.k_fold, all_rows),
        "loo": (validation.loo, all_rows),
        "single": (validation.k_fold, is_first_fold),
    }
    dataset_indices = np.arange(len(label_noise))
    results = []
    for rule in SELECTION_RULES:
        cross_validation, rows = inputs_by_rule[rule]
        selection_score = compute_mean_square(cross_validation.residuals[..., rows])
        test_score = (
            compute_mean_square((cross_validation.residuals - label_noise)[..., rows]) + noise
        )
        if rule == "one-se":
            selected_indices = apply_one_standard_error_rule(cross_validation.mse)
        else:
            selected_indices = selection_score.argmin(axis=0)
        selected_errors = [
            errors[selected_indices, dataset_indices]
            for errors in (validation.true_error, selection_score, test_score)
        ]
        results.append([selected_indices, *selected_errors])
    return np.array(results).swapaxes(0, 1)


def compare_selection_rules(
    config: SimulationConfig, fold_count: int, is_slow: bool = False
) -> Iterator[SelectionComparison | Pending | None]:
    """Apply each rule to `config.datasets` training sets, and yield the result after each batch.

    If the model `is_slow`, a batch is one set, and the last result, or None, is yielded between
    its fits. A randomized model must count as slow, as its draws depend on the batch size.
    """
    sampler = Sampler(config.scenario, config.seed)
    comparison: SelectionComparison | None = None

    def add_result(validation: ValidationResult | None) -> None:
        nonlocal comparison
        if validation is None:
            return
        arrays = [
            *_score_rules(validation, config.scenario.sigma**2),
            validation.true_error,
            validation.train_mse,
            estimate_noise_variance(validation.batch.stack),
        ]
        if comparison is not None:
            arrays = [np.concatenate(pair, -1) for pair in zip(comparison, arrays, strict=True)]
        comparison = SelectionComparison(*arrays)

    def iterate_batch(batch_size: int) -> Iterator[None]:
        for validation in _validate_batch(config, sampler.draw(batch_size), fold_count):
            add_result(validation)
            yield

    if is_slow:
        for _ in range(config.datasets):
            for _ in iterate_batch(1):
                yield comparison
    else:
        cells_per_dataset = fold_count * len(config.values) * config.scenario.n
        for _ in iterate_batches(iterate_batch, config.datasets, cells_per_dataset, 2):
            yield comparison or Pending.RESULT
