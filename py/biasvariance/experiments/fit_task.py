"""The part of a simulation that fits models. It holds no scenario, so it always pickles."""

import math
from collections.abc import Generator
from typing import Any, NamedTuple

from biasvariance.experiments.batching import MAX_BATCH_CELLS
from biasvariance.models.base import Cost, Model, Path, Stack
from biasvariance.utils.arrays import Floats
from biasvariance.utils.chunking import make_chunk_slices

# At these sizes the solvers split a stack anyway, so further tasks cost almost nothing.
_MAX_INPUT_CELLS = 62_500
_MAX_FIT_CELLS = 500_000
_UNBATCHED_TASK_COUNT = 200


class FitTask(NamedTuple):
    """A batch of training sets, to be fitted at each of `values` of `parameter`."""

    model: Model
    parameter: str
    values: tuple[Any, ...]
    stack: Stack
    x_eval: Floats  # (points, features)
    needs_fitted: bool  # whether the predictions at the training x are scored
    replicates: Stack | None  # the same x with new targets


class FitMeasurements(NamedTuple):
    """The result of a `FitTask`."""

    predictions: Floats  # (values, sets, points)
    train_mse: Floats  # (values, sets)
    fitted: Floats | None  # (values, sets, n)
    replicate_fitted: Floats | None  # (values, sets, n)
    converged: bool


def plan_task_sizes(total: int, cost: Cost, input_cells: int, output_cells: int) -> list[int]:
    """Return the number of data sets in each task, which sum to `total`.

    One data set has `input_cells` floats of x and `output_cells` floats of predictions. An infinite
    `cost.seconds` marks a model that fits one data set at a time, which a stack does not speed up.
    """
    max_size = min(
        _MAX_INPUT_CELLS // input_cells,
        _MAX_FIT_CELLS // max(cost.cells, 1),
        MAX_BATCH_CELLS // output_cells,
    )
    if math.isinf(cost.seconds):
        max_size = min(max_size, total // _UNBATCHED_TASK_COUNT)
    return [task.stop - task.start for task in make_chunk_slices(total, 1, max(max_size, 1))]


def _measure_paths(
    task: FitTask, path: Path, replicate_path: Path | None = None
) -> FitMeasurements:
    return FitMeasurements(
        predictions=path.predict(task.x_eval[None]),
        train_mse=path.compute_train_mse(),
        fitted=path.fitted() if task.needs_fitted else None,
        replicate_fitted=None if replicate_path is None else replicate_path.fitted(),
        converged=path.converged,
    )


def measure_fits(task: FitTask) -> FitMeasurements:
    """Fit the training sets of `task`, and return their predictions."""
    stacks = filter(None, (task.stack, task.replicates))
    return _measure_paths(
        task, *(task.model.fit_sweep(task.parameter, task.values, stack) for stack in stacks)
    )


def iterate_fits(task: FitTask) -> Generator[None, None, FitMeasurements]:
    """Return what `measure_fits` does, and yield between the iterations of an iterative model."""
    paths = []
    for stack in filter(None, (task.stack, task.replicates)):
        paths.append((yield from task.model.iterate_sweep(task.parameter, task.values, stack)))
    return _measure_paths(task, *paths)
