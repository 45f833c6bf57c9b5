"""Refits a model on many training sets, and splits its error into bias², variance and noise."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from biasvariance.experiments.batching import (
    MAX_BATCH_CELLS,
    iterate_batches,
    run_in_batches,
    time_slice_seconds,
)
from biasvariance.experiments.curves import Curves, create_fit_accumulator, create_moments
from biasvariance.experiments.fit_task import FitMeasurements, FitTask, iterate_fits
from biasvariance.experiments.moments import (
    Estimate,
    Moments,
    Pointwise,
    compute_mean_square,
    estimate_mean,
)
from biasvariance.experiments.scenario import Sampler, Scenario
from biasvariance.experiments.verdict import compute_tolerance
from biasvariance.models.base import Model, Path, Stack
from biasvariance.models.batches import MAX_RETAINED_CELLS
from biasvariance.models.capabilities import get_coefficients
from biasvariance.models.registry import get_parameter_spec
from biasvariance.utils.arrays import Floats
from biasvariance.utils.generators import Pending
from biasvariance.utils.validation import check_integer

MAX_DATASETS = 1_000_000
MAX_VALUES = 10_000
_MIN_GROWTH = 1.3  # of the data set count between partial estimates; less is not worth a repaint
_TRAINING_SCORE_COST_FACTOR = 4  # it adds a second fit, and predictions at all rows
MAX_DOMINANT_FRACTION = 0.2
_MIN_DATASETS_FOR_DOMINANCE = 25  # with fewer, 20% from one data set is not unusual


@dataclass(frozen=True)
class SimulationConfig:
    """A simulation of `model` at each of `values` of `parameter`, on the same training sets."""

    model: Model
    parameter: str
    values: tuple[Any, ...]
    scenario: Scenario
    datasets: int = 200
    seed: int = 1

    def __post_init__(self) -> None:
        check_integer("datasets", self.datasets, 2, MAX_DATASETS)

    def fit(self, stack: Stack) -> Path:
        """Fit the model to `stack` at every value. Its domain defaults to the scenario's."""
        model = self.model.with_domain(self.scenario.domain)
        return model.fit_sweep(self.parameter, self.values, stack)


@dataclass(frozen=True, eq=False)
class DecompositionEstimate:
    """The estimate after `dataset_count` training sets. Arrays have one entry for each value."""

    config: SimulationConfig
    dataset_count: int
    bias2: Estimate
    variance: Estimate
    total: Estimate
    measured: Estimate
    train: Estimate
    errors: Floats  # (values, sets): each fit's mean squared distance from the truth
    train_errors: Floats  # (values, sets)
    truth: Floats  # on the grid
    get_curves: Callable[[int], Curves]  # over the whole range, by the index of a value
    range_error: Floats  # bias² + variance over the whole range, whatever `scenario.score` is
    at_training_x: Pointwise | None  # None unless score="training" and design="fixed"
    example: Stack  # the first training set
    converged: bool
    fails_coverage: NDArray[np.bool_] | bool = False  # set by the library, from `reliability`

    @property
    def is_complete(self) -> bool:
        """Return whether the estimate includes all `config.datasets` training sets."""
        return self.dataset_count == self.config.datasets

    @property
    def noise(self) -> float:
        """Return the irreducible error, sigma²."""
        return float(self.config.scenario.sigma**2)

    def get_pointwise(self) -> Pointwise:
        """Return the terms at the scored x if all data sets share them, or else on the grid."""
        if self.at_training_x:
            return self.at_training_x
        x, truth, *per_value, _ = zip(
            *map(self.get_curves, range(len(self.config.values))), strict=True
        )
        return Pointwise(x[0], truth[0], *map(np.array, per_value))

    @cached_property
    def signal(self) -> float:
        """Return the variance of the true function on the grid."""
        return float(self.truth.var())

    @cached_property
    def tolerance(self) -> float:
        """Return the difference in `total` that is too small to matter."""
        return compute_tolerance(self.truth)

    @cached_property
    def best_index(self) -> int:
        """Return the index of the lowest total, or of the first that ties up to rounding error."""
        total = self.total.value
        min_total = np.fmin.reduce(total)  # ignores the NaN of a model that could not predict
        tolerance = 1e-20 * compute_mean_square(self.truth) + 1e-9 * min_total
        return int(np.argmax(total <= min_total + tolerance))

    @cached_property
    def dominant_fraction(self) -> Floats:
        """Return the fraction of the summed test error that the worst training set contributes."""
        error_floor = self.noise + 1e-20 * (1 + compute_mean_square(self.truth))
        summed_errors = (self.errors + error_floor).sum(axis=1)
        fraction: Floats = (self.errors.max(axis=1) + error_floor) / summed_errors
        return fraction

    @cached_property
    def unreliable(self) -> NDArray[np.bool_]:
        """Return, for each value, whether one training set dominates or `fails_coverage` is set.

        The mean then depends more on the seed than on the model.
        """
        has_enough_datasets = self.dataset_count >= _MIN_DATASETS_FOR_DOMINANCE
        is_dominated = (self.dominant_fraction > MAX_DOMINANT_FRACTION) & has_enough_datasets
        return is_dominated | self.fails_coverage

    @cached_property
    def quantiles(self) -> Floats:
        """Return the 10%, 50% and 90% quantiles (3, values) of one fit's expected test error."""
        return np.quantile(self.errors, [0.1, 0.5, 0.9], axis=1) + self.noise


class SimulationDraw(NamedTuple):
    """A batch of training sets, with what is needed to score its fits."""

    task: FitTask
    truth: Floats  # (sets or 1, n): the targets without noise
    test_noise: Floats  # (sets, scored points)


class Simulation:
    """The running state of a simulation."""

    def __init__(self, config: SimulationConfig, retained_fit_count: int) -> None:
        self.config = config
        scenario = config.scenario
        self.sampler = Sampler(scenario, config.seed)
        value_count = len(config.values)
        degree = config.model.get_polynomial_degree(config.parameter, config.values)
        self.accumulator = create_fit_accumulator(
            scenario, value_count, retained_fit_count, degree, config.datasets
        )
        self.at_training_x: Moments | None = None
        if scenario.score == "training" and scenario.design == "fixed":
            self.at_training_x = create_moments(scenario.fixed_x, scenario, value_count)
        shape = (value_count, config.datasets)
        self.errors = np.zeros(shape)
        self.measured = np.zeros(shape)
        self.train = np.zeros(shape)
        self.replicate_bias2 = np.zeros(shape)
        self.replicate_variance = np.zeros(shape)
        self.converged = True

    def iterate_batch(self, batch_size: int) -> Iterator[None]:
        """Draw and fit the next `batch_size` training sets, and record their errors."""
        draw = self.draw(batch_size)
        self.record(draw, (yield from iterate_fits(draw.task)))

    def draw(self, batch_size: int) -> SimulationDraw:
        """Draw the next `batch_size` training sets, and their test noise."""
        config, scenario = self.config, self.config.scenario
        stack, truth = self.sampler.draw(batch_size)
        is_scored_over_range = scenario.score == "range"
        point_count = len(self.accumulator.truth) if is_scored_over_range else scenario.n
        test_noise = self.sampler.draw_test_noise(batch_size, point_count)
        replicates = None
        if not is_scored_over_range and not self.at_training_x:
            replicates = Stack(stack.x, truth + test_noise, config.datasets + stack.first_index)
        task = FitTask(
            model=config.model.with_domain(scenario.domain),
            parameter=config.parameter,
            values=config.values,
            stack=stack,
            x_eval=self.accumulator.x_eval,
            needs_fitted=not is_scored_over_range,
            replicates=replicates,
        )
        return SimulationDraw(task, truth, test_noise)

    def record(self, draw: SimulationDraw, fits: FitMeasurements) -> None:
        """Record the errors of `fits`. Batches must be recorded in the order of their draws."""
        stack, test_noise = draw.task.stack, draw.test_noise
        dataset_slice = slice(stack.first_index, stack.first_index + len(stack.y))
        if stack.first_index == 0:
            self.example = Stack(stack.x[:1].copy(), stack.y[:1].copy())
        self.converged &= fits.converged

        errors = self.accumulator.compute_errors(fits.predictions, dataset_slice)
        mean_squares = self.errors[:, dataset_slice] = self.accumulator.moments.add(errors)
        self.train[:, dataset_slice] = fits.train_mse

        if fits.fitted is None:
            projected_noise = self.accumulator.project(test_noise)
        else:
            errors = fits.fitted - draw.truth
            projected_noise = test_noise
            if self.at_training_x:
                mean_squares = self.errors[:, dataset_slice] = self.at_training_x.add(errors)
            else:
                assert fits.replicate_fitted is not None
                self._add_replicates(errors, fits.replicate_fitted - draw.truth, dataset_slice)
                mean_squares = compute_mean_square(errors)
        # (errors - test_noise)², expanded so that the largest array is read once and not written.
        cross_term = np.vecdot(errors, projected_noise) / errors.shape[2]
        self.measured[:, dataset_slice] = (
            mean_squares - 2 * cross_term + compute_mean_square(test_noise)
        )

    def _add_replicates(
        self, errors: Floats, replicate_errors: Floats, dataset_slice: slice
    ) -> None:
        """Estimate the terms at the training x when no two data sets share their x.

        Each data set is fitted again on new targets at the same x. The product of the two errors
        estimates bias², and half their squared difference estimates variance.
        """
        bias2 = (errors * replicate_errors).mean(axis=2)
        variance = compute_mean_square(errors - replicate_errors) / 2
        self.replicate_bias2[:, dataset_slice] = bias2
        self.replicate_variance[:, dataset_slice] = variance
        self.errors[:, dataset_slice] = bias2 + variance

    def make_estimate(self) -> DecompositionEstimate:
        """Return the estimate from the training sets processed so far."""
        dataset_count = self.sampler.drawn_count
        is_scored_over_range = self.config.scenario.score == "range"
        moments = self.accumulator.moments if is_scored_over_range else self.at_training_x
        if moments is not None:
            bias2, variance = moments.estimate_terms()
        else:
            bias2 = estimate_mean(self.replicate_bias2[:, :dataset_count])
            variance = estimate_mean(self.replicate_variance[:, :dataset_count])
        bias2 = Estimate(np.maximum(bias2.value, 0), bias2.se)
        total = bias2.value + variance.value + self.config.scenario.sigma**2
        return DecompositionEstimate(
            config=self.config,
            dataset_count=dataset_count,
            bias2=bias2,
            variance=variance,
            total=Estimate(total, estimate_mean(self.errors[:, :dataset_count]).se),
            measured=estimate_mean(self.measured[:, :dataset_count]),
            train=estimate_mean(self.train[:, :dataset_count]),
            errors=self.errors[:, :dataset_count],
            train_errors=self.train[:, :dataset_count],
            truth=self.accumulator.truth,
            get_curves=self.accumulator.make_curve_getter(),
            range_error=self.accumulator.moments.compute_mean_error(),
            at_training_x=self.at_training_x.compute_pointwise() if self.at_training_x else None,
            example=self.example,
            converged=self.converged,
        )


def simulate_decomposition(
    config: SimulationConfig, retained_fit_count: int = 0
) -> Iterator[DecompositionEstimate | Pending]:
    """Yield the latest estimate after each step. The last one uses all the training sets.

    Each estimate holds the first `retained_fit_count` fits, for plotting.
    """
    simulation = Simulation(config, retained_fit_count)
    scenario = config.scenario
    point_count = scenario.n + len(scenario.grid)
    cells_per_dataset = max(len(config.values), scenario.features) * point_count
    cost = config.model.estimate_cost(
        config.parameter, config.values, scenario.n, scenario.features
    )
    cells_per_dataset = max(cells_per_dataset, cost.cells * MAX_BATCH_CELLS // MAX_RETAINED_CELLS)
    seconds = cost.seconds * (1 if scenario.score == "range" else _TRAINING_SCORE_COST_FACTOR)
    first_batch_size = max(
        1, min(int(time_slice_seconds.get() / seconds), MAX_BATCH_CELLS // cells_per_dataset)
    )
    estimate: DecompositionEstimate | Pending = Pending.RESULT
    estimated_count = 1  # a variance needs two data sets
    for dataset_count in iterate_batches(
        simulation.iterate_batch, config.datasets, cells_per_dataset, first_batch_size
    ):
        if dataset_count > _MIN_GROWTH * estimated_count or dataset_count == config.datasets:
            estimate, estimated_count = simulation.make_estimate(), dataset_count
        yield estimate


def convert_sweep_values(
    parameter: str, values: Sequence[Any], is_integer: bool
) -> tuple[Any, ...]:
    """Return `values` as Python scalars. With `is_integer`, whole floats become ints."""
    if isinstance(values, str) or not np.iterable(values):
        raise ValueError(f"values must be a sequence such as range(13), not {values!r}")
    python_values = tuple(
        value.item() if isinstance(value, np.generic) else value
        for value in islice(values, MAX_VALUES + 1)
    )
    if len(python_values) > MAX_VALUES:
        raise ValueError(f"values must hold at most {MAX_VALUES:,} values of {parameter}")
    if not python_values:
        raise ValueError(f"values must hold at least one value of {parameter}, not {values!r}")
    are_integers = all(isinstance(value, float) and value.is_integer() for value in python_values)
    if are_integers and is_integer:  # as np.linspace gives them
        python_values = tuple(map(int, python_values))
    return python_values


def check_sweep_values(model: Model, parameter: str, values: Sequence[Any]) -> tuple[Any, ...]:
    """Return `values` as Python scalars, or raise a ValueError if `model` rejects one."""
    if not isinstance(parameter, str):
        raise ValueError(
            f"parameter must be a name such as {model.complexity!r}, not {parameter!r}"
        )
    is_integer = get_parameter_spec(parameter).type is int
    python_values = convert_sweep_values(parameter, values, is_integer)
    for value in python_values:
        model.with_params(**{parameter: value})
    return python_values


def simulate_coefficients(config: SimulationConfig) -> Iterator[Floats]:
    """Yield the coefficients (values, sets so far, 1 + terms) after each batch.

    The training sets are the same as those of `simulate_decomposition`.
    """
    sampler = Sampler(config.scenario, config.seed)
    coefficient_batches = []

    def process_batch(batch_size: int) -> None:
        coefficient_batches.append(get_coefficients(config.fit(sampler.draw(batch_size).stack)))

    for _ in run_in_batches(process_batch, config.datasets):
        yield np.concatenate(coefficient_batches, axis=1)
