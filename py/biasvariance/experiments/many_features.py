"""A linear truth in many correlated normal features, and the coefficients that fits give them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from biasvariance.experiments.batching import run_in_batches
from biasvariance.experiments.decomposition import (
    DecompositionEstimate,
    Simulation,
    SimulationConfig,
)
from biasvariance.experiments.fit_task import measure_fits
from biasvariance.experiments.random_streams import Distribution
from biasvariance.experiments.scenario import Scenario
from biasvariance.utils.arrays import Floats
from biasvariance.utils.generators import Pending

_GRID_SIZE = 200
_MIN_COEFFICIENT = 1e-9  # relative to a fit's largest; a smaller one is rounding error


@dataclass(frozen=True)
class GaussianScenario(Scenario):
    """Standard normal features, and a linear truth whose variance is 1.

    Attributes:
        correlation: Between neighbouring features. Features j apart have its j-th power.
        signal_count: How many evenly spaced features matter, all equally. If it is 0, every feature
            does, by a normally distributed amount.
    """

    design: str = "random"
    correlation: float = 0.0
    signal_count: int = 0

    x_distribution: ClassVar[Distribution] = np.random.Generator.standard_normal

    @cached_property
    def covariance(self) -> Floats:
        """Return the covariance matrix of the features."""
        indices = np.arange(self.features)
        covariance: Floats = float(self.correlation) ** np.abs(indices - indices[:, None])
        return covariance

    @cached_property
    def _mixing_matrix(self) -> Floats:
        return np.linalg.cholesky(self.covariance).T.astype(float)

    @cached_property
    def coefficients(self) -> Floats:
        """Return the true coefficients, which are the same for every seed."""
        if self.signal_count:
            signals = np.arange(self.signal_count)
            coefficients = np.zeros(self.features)
            indices = (2 * signals + 1) * self.features // (2 * self.signal_count)
            coefficients[indices] = (-1) ** signals
        else:
            coefficients = np.random.default_rng(0).standard_normal(self.features)
        scaled: Floats = coefficients / np.sqrt(coefficients @ self.covariance @ coefficients)
        return scaled

    @cached_property
    def _function(self) -> Callable[[Floats], Floats]:
        return lambda x: x @ self.coefficients

    def scale_to_domain(self, unit_x: Floats) -> Floats:
        """Return correlated features, given independent ones."""
        return unit_x @ self._mixing_matrix

    @cached_property
    def grid(self) -> Floats:
        """Return normal points whose mean and covariance are exactly those of the features.

        The mean squared error of a linear fit on them is therefore its expected error.
        """
        points = np.random.default_rng(1).standard_normal((_GRID_SIZE, self.features))
        orthonormal = np.linalg.qr(points - points.mean(axis=0)).Q
        return self.scale_to_domain(_GRID_SIZE**0.5 * orthonormal)


class FeatureEstimate(NamedTuple):
    """A decomposition, with statistics (values, features) of the coefficients over the data sets.

    A fit that is not linear counts with the coefficients of its best linear approximation.
    """

    decomposition: DecompositionEstimate
    mean: Floats
    deviation: Floats
    selection_rate: Floats  # the fraction of fits in which the coefficient is not 0


def simulate_features(config: SimulationConfig) -> Iterator[FeatureEstimate | Pending]:
    """Yield the estimate after each batch of training sets, for a `GaussianScenario`."""
    simulation = Simulation(config, retained_fit_count=0)
    grid = config.scenario.grid
    yield Pending.RESULT  # with many features, each of these steps takes a time slice
    to_coefficients = np.linalg.solve(grid.T @ grid, grid.T).T
    sums = np.zeros((3, len(config.values), grid.shape[1]))
    yield Pending.RESULT

    def process_batch(batch_size: int) -> None:
        draw = simulation.draw(batch_size)
        fits = measure_fits(draw.task)
        coefficients = fits.predictions @ to_coefficients
        sizes = np.abs(coefficients)
        is_selected = sizes > _MIN_COEFFICIENT * sizes.max(axis=2, keepdims=True)
        sums[:] += np.sum([coefficients * is_selected, sizes**2, is_selected], axis=2)
        simulation.record(draw, fits)

    cells_per_dataset = len(grid) * max(len(config.values), len(grid))
    for dataset_count in run_in_batches(process_batch, config.datasets, cells_per_dataset, 1):
        if dataset_count == 1:  # a variance needs two
            yield Pending.RESULT
            continue
        mean, mean_square, selection_rate = sums / dataset_count
        variance = (mean_square - mean**2).clip(min=0) * dataset_count / (dataset_count - 1)
        yield FeatureEstimate(simulation.make_estimate(), mean, np.sqrt(variance), selection_rate)
