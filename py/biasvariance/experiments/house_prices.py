"""Boosted trees on house prices with several features, scored by cross-validation.

With one feature, the error would not be U-shaped in depth: deeper trees need interactions to help.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from biasvariance.experiments.moments import Estimate, compute_mean_square, estimate_mean
from biasvariance.models.base import Stack
from biasvariance.models.boosting import Booster, Boosting
from biasvariance.models.solvers.tree_arrays import TreeArrays
from biasvariance.utils.arrays import Floats

FOLD_COUNT = 5
PATIENCE = 10  # rounds without improvement before early stopping
FEATURE_MINIMUMS = np.array([800, 0, 0, 0])  # size, age, distance, quality
FEATURE_MAXIMUMS = np.array([3500, 80, 30, 1])


def compute_price(x: Floats) -> Floats:
    """Return the noiseless price in $1000, with shape (n,), for `x` of shape (n, 4)."""
    size, age, distance, quality = x.T
    main_effects = 180 + 0.2 * size - 0.000035 * size**2 - 0.5 * age - 2 * distance
    interactions = 0.12 * (size - 2150) * (1 - distance / 15) + 3 * (quality - 0.5) * (age - 40)
    price: Floats = main_effects + interactions
    return price


@dataclass(frozen=True)
class HouseScenario:
    """A sample of `n` houses whose prices have normal noise of standard deviation `sigma`."""

    n: int
    sigma: float
    seed: int

    def make_folds(self) -> tuple[Stack, Stack]:
        """Return the training rows and the test rows, as stacks with one data set for each fold.

        The rows are drawn in random order, so they need no shuffle.
        """
        x_rng, noise_rng = np.random.default_rng(self.seed).spawn(2)
        unit_x = x_rng.random((self.n, len(FEATURE_MINIMUMS)))
        x = FEATURE_MINIMUMS + (FEATURE_MAXIMUMS - FEATURE_MINIMUMS) * unit_x
        y = compute_price(x) + self.sigma * noise_rng.standard_normal(self.n)
        fold_size = self.n // FOLD_COUNT
        order = np.stack(
            [np.roll(np.arange(self.n), -fold * fold_size) for fold in range(FOLD_COUNT)]
        )
        train_indices, test_indices = order[:, fold_size:], order[:, :fold_size]
        return Stack(x[train_indices], y[train_indices]), Stack(x[test_indices], y[test_indices])


class RmseScores(NamedTuple):
    """Root mean squared errors, with standard errors over the folds."""

    train: Estimate
    validation: Estimate
    # (..., rows): each held-out prediction's squared distance from the noiseless price.
    truth_errors: Floats


def _estimate_rmse(fold_mse: Floats) -> Estimate:
    """Return the RMSE from `fold_mse` (..., folds), with a delta-method standard error."""
    mse, se = estimate_mean(fold_mse)
    return Estimate(np.sqrt(mse), se / (2 * np.sqrt(np.maximum(mse, 1e-300))))


class DepthStudy:
    """Boosting at each of `depths`, of which each is fitted only as far as it is asked to be."""

    def __init__(self, model: Boosting, depths: Sequence[int], train: Stack, test: Stack) -> None:
        self._model, self._depths, self._train, self._test = model, np.array(depths), train, test
        self._prices = compute_price(test.x.reshape(-1, len(FEATURE_MINIMUMS)))
        self._round_counts = np.zeros(len(depths), dtype=int)
        y_mean = np.tile(train.y.mean(axis=1, keepdims=True), (len(depths), 1, 1))
        self._residuals = train.y - y_mean
        self._predictions = y_mean + np.zeros(test.y.shape)
        shape = len(depths), model.n_estimators
        self._train_mse, self._test_mse = np.empty((2, *shape, FOLD_COUNT))
        self._truth_errors = np.empty((*shape, len(self._prices)))
        self._scores: dict[int, RmseScores] = {}  # by depth index, until its next round

    def has_rounds(self, round_counts: Sequence[int]) -> bool:
        """Return whether each depth has at least its element of `round_counts`."""
        return bool((self._round_counts >= round_counts).all())

    def iterate_rounds(self, round_counts: Sequence[int] | None = None) -> Iterator[None]:
        """Fit each depth up to its element of `round_counts`, or to the end, yielding each round.

        All state is in the study, so an abandoned iterator loses no work.
        """
        model, limits = self._model, round_counts or self._model.n_estimators
        booster_indices = None
        while (is_pending := self._round_counts < limits).any():
            round_index = int(self._round_counts[is_pending].min())
            indices = np.flatnonzero(is_pending & (self._round_counts == round_index)).tolist()
            if indices != booster_indices:
                booster_indices = indices
                depths = self._depths[indices].tolist()
                booster = Booster(model, self._train, model.n_estimators, depths)
            self._fit_round(booster, indices, round_index)
            yield

    def _fit_round(self, booster: Booster, indices: list[int], round_index: int) -> None:
        """Add the round `round_index` to the depths at `indices`, and score it."""
        tree_arrays = TreeArrays(booster.nodes_per_round)
        shape = len(indices), FOLD_COUNT, -1
        roots, residuals = booster.fit_round(
            round_index, np.concatenate(self._residuals[indices]), tree_arrays
        )
        test_x = np.tile(self._test.x, (len(indices), 1, 1))
        update = tree_arrays.predict(roots[None], test_x).reshape(shape)
        predictions = self._predictions[indices] + self._model.learning_rate * update
        self._predictions[indices] = predictions
        self._residuals[indices] = residuals = residuals.reshape(shape)
        self._train_mse[indices, round_index] = compute_mean_square(residuals)
        self._test_mse[indices, round_index] = compute_mean_square(predictions - self._test.y)
        truth_errors = (predictions.reshape(len(indices), -1) - self._prices) ** 2
        self._truth_errors[indices, round_index] = truth_errors
        self._round_counts[indices] += 1
        for index in indices:
            self._scores.pop(index, None)

    def get_scores(self, index: int) -> RmseScores:
        """Return the scores (rounds,) of the depth at `index`. Unfitted rounds repeat the last."""
        if index not in self._scores:
            rounds = np.arange(self._model.n_estimators).clip(max=self._round_counts[index] - 1)
            self._scores[index] = RmseScores(
                _estimate_rmse(self._train_mse[index, rounds]),
                _estimate_rmse(self._test_mse[index, rounds]),
                self._truth_errors[index, rounds],
            )
        return self._scores[index]


def create_depth_study(
    scenario: HouseScenario, model: Boosting, depths: tuple[int, ...]
) -> Iterator[DepthStudy]:
    """Yield a study with no rounds. As an experiment, it is cached for as long as a lab uses it."""
    yield DepthStudy(model, depths, *scenario.make_folds())


def score_by_size(
    scenario: HouseScenario, model: Boosting, sizes: tuple[int, ...]
) -> Iterator[tuple[RmseScores, ...]]:
    """Yield a tuple with the final scores, for each of the training `sizes` fitted so far.

    Until the first size is fitted, its first round stands in for it.
    """
    assert model.max_depth is not None
    train, test = scenario.make_folds()
    finished: tuple[RmseScores, ...] = ()
    latest = finished
    for size in sizes:
        subset = Stack(train.x[:, :size], train.y[:, :size])
        study = DepthStudy(model, [model.max_depth], subset, test)
        for _ in study.iterate_rounds():
            latest = latest or (_select_last_round(study.get_scores(0)),)
            yield latest
        latest = finished = (*finished, _select_last_round(study.get_scores(0)))
    yield finished


def _select_last_round(scores: RmseScores) -> RmseScores:
    return RmseScores(
        Estimate(scores.train.value[-1:], scores.train.se[-1:]),
        Estimate(scores.validation.value[-1:], scores.validation.se[-1:]),
        scores.truth_errors[-1:],
    )


def find_early_stopping_round(validation_errors: Floats) -> int:
    """Return the index of the best round, stopping after `PATIENCE` rounds without improvement."""
    best_index = 0
    for index, error in enumerate(validation_errors.tolist()):
        if index - best_index > PATIENCE:
            break
        if error < validation_errors[best_index]:
            best_index = index
    return best_index
