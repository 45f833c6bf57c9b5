"""Trains two networks on each data set, from different initial weights, and reports as they train.

By the law of total variance, a network's variance is the variance between data sets of its mean
over initial weights, plus its mean variance within one data set. Half the squared difference
between a data set's two networks estimates the second term without bias.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from biasvariance.experiments.batching import iterate_batches
from biasvariance.experiments.decomposition import (
    DecompositionEstimate,
    Simulation,
    SimulationConfig,
)
from biasvariance.experiments.fit_task import FitMeasurements
from biasvariance.experiments.moments import Estimate, compute_mean_square, estimate_mean
from biasvariance.experiments.scenario import Sampler
from biasvariance.models.base import Stack
from biasvariance.models.network import Network, NetworkPath
from biasvariance.utils.arrays import Floats
from biasvariance.utils.generators import Pending

_VALIDATION_SEED_OFFSET = 2**32  # beyond every lab's seed


class TrainingProgress(NamedTuple):
    """The networks after `step_count` steps. A later checkpoint holds their current state.

    Attributes:
        estimate: The decomposition of each data set's first network.
        weight_variance: The part of its variance that comes from the initial weights: (values,).
        twin_fits: Both networks' predictions on the grid: (values, 2, sets, points).
        diverged_counts: How many networks have diverged: (values,).
        stop_steps: The median step whose weights a network kept: (values,).
    """

    step_count: int
    estimate: DecompositionEstimate
    weight_variance: Estimate
    twin_fits: Floats
    diverged_counts: Floats
    stop_steps: Floats


class _Snapshot(NamedTuple):
    """The results of the weights that each network keeps."""

    predictions: Floats  # (networks, points)
    train_mse: Floats
    steps: Floats
    diverged_count: int


def draw_validation_sets(config: SimulationConfig) -> Stack:
    """Return a further n rows for each data set, on which its networks stop early."""
    scenario = replace(config.scenario, design="random")
    return Sampler(scenario, config.seed + _VALIDATION_SEED_OFFSET).draw(config.datasets).stack


def _duplicate_sets(stack: Stack) -> Stack:
    """Return `stack` twice over. The copies have other indices, and so other initial weights."""
    return Stack(np.concatenate([stack.x] * 2), np.concatenate([stack.y] * 2))


class _TrainingRun:
    """One model's networks. With `validation`, each keeps its best checkpoint on those rows."""

    def __init__(
        self, model: Network, stack: Stack, grid: Floats, validation: Stack | None
    ) -> None:
        self._path = NetworkPath(model, stack)
        self._grid, self._validation = grid[None], validation
        self._trainer = self._path.create_trainer()
        self._kept_parameters = self._trainer.parameters.copy()
        self._kept_steps = np.zeros(len(stack.y))
        self._min_validation_mse = np.full(len(stack.y), np.inf)
        self.snapshots = [self._take_snapshot()]

    def _compute_mse(self, parameters: Floats, stack: Stack) -> Floats:
        return compute_mean_square(self._path.predict_with(parameters, stack.x) - stack.y)

    def _take_snapshot(self) -> _Snapshot:
        return _Snapshot(
            predictions=self._path.predict_with(self._kept_parameters, self._grid),
            train_mse=self._compute_mse(self._kept_parameters, self._path.stack),
            steps=self._kept_steps.copy(),
            diverged_count=int(self._trainer.is_diverged.sum()),
        )

    def train_until(self, step_count: int, checkpoints: tuple[int, ...]) -> None:
        """Train up to `step_count` steps, with a snapshot at each of `checkpoints` on the way."""
        trainer = self._trainer
        for checkpoint in checkpoints:
            if trainer.step_count < checkpoint <= step_count:
                trainer.train(checkpoint - trainer.step_count)
                is_kept = ~trainer.is_diverged
                if self._validation is not None:
                    mse = self._compute_mse(trainer.parameters, self._validation)
                    is_kept &= mse < self._min_validation_mse
                    self._min_validation_mse[is_kept] = mse[is_kept]
                self._kept_parameters[is_kept] = trainer.parameters[is_kept]
                self._kept_steps[is_kept] = checkpoint
                self.snapshots.append(self._take_snapshot())
        trainer.train(step_count - trainer.step_count)


def _summarize_snapshots(
    config: SimulationConfig, snapshots: list[_Snapshot], step_count: int
) -> TrainingProgress:
    """Return the progress, given a snapshot for each value of `config`."""
    predictions, train_mse, steps, diverged_counts = map(np.array, zip(*snapshots, strict=True))
    twin_fits = predictions.reshape(len(snapshots), 2, config.datasets, -1)
    simulation = Simulation(config, retained_fit_count=20)
    first_fits = FitMeasurements(
        predictions=twin_fits[:, 0].copy(),
        train_mse=train_mse[:, : config.datasets],
        fitted=None,
        replicate_fitted=None,
        converged=True,
    )
    simulation.record(simulation.draw(config.datasets), first_fits)
    estimate = simulation.make_estimate()
    variance, se = estimate_mean(compute_mean_square(twin_fits[:, 0] - twin_fits[:, 1]) / 2)
    return TrainingProgress(
        step_count=step_count,
        estimate=estimate,
        weight_variance=Estimate(np.minimum(variance, estimate.variance.value), se),
        twin_fits=twin_fits,
        diverged_counts=diverged_counts,
        stop_steps=np.sort(steps, axis=1)[:, config.datasets],
    )


def train_ensemble(
    config: SimulationConfig, checkpoints: tuple[int, ...], stops_early: bool
) -> Iterator[TrainingProgress | Pending]:
    """Yield the latest progress at each pause, up to the last of the ascending `checkpoints`.

    If `config` sweeps "steps", its values must be `checkpoints`.
    """
    model = config.model
    assert isinstance(model, Network)
    is_along_steps = config.parameter == "steps"
    stack = _duplicate_sets(Sampler(config.scenario, config.seed).draw(config.datasets).stack)
    validation = _duplicate_sets(draw_validation_sets(config)) if stops_early else None
    variants = [model.with_params(**{config.parameter: value}) for value in config.values]
    progress: TrainingProgress | Pending = Pending.RESULT
    runs = []
    for variant in [model] if is_along_steps else variants:
        runs.append(_TrainingRun(variant, stack, config.scenario.grid, validation))
        yield progress
    step_count = previous_count = summarized_count = 0

    def train_runs(batch_size: int) -> Iterator[None]:
        for run in runs:
            run.train_until(step_count + batch_size, checkpoints)
            yield

    for step_count in iterate_batches(train_runs, checkpoints[-1], 1, first_batch_size=2):
        is_batch_complete, previous_count = step_count > previous_count, step_count
        if is_batch_complete and len(runs[0].snapshots) > summarized_count:
            summarized_count = len(runs[0].snapshots)
            snapshots = [run.snapshots[-1] for run in runs]
            if is_along_steps:
                snapshots = (runs[0].snapshots[1:] + snapshots * len(checkpoints))[
                    : len(checkpoints)
                ]
            progress = _summarize_snapshots(config, snapshots, step_count)
        yield progress
