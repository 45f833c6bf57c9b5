"""Splits an experiment into batches that each fit in a time slice."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter
from typing import TypeVar

from biasvariance.utils.generators import Pending

Result = TypeVar("Result")

TIME_SLICE_SECONDS = 0.025
MAX_BATCH_CELLS = 2_000_000  # floats in the largest array of one batch: 16 MB
_LONG_TIME_SLICE_SECONDS = 2.0
# Beyond its fixed cost, a batch may always take this fraction of that cost, up to a time slice.
_MIN_VARIABLE_FRACTION = 0.6
_MIN_MEASURED_SECONDS = 0.001  # shorter timings are too imprecise to extrapolate from


time_slice_seconds = ContextVar("time_slice_seconds", default=TIME_SLICE_SECONDS)
_fixed_batch_size: ContextVar[int | None] = ContextVar("fixed_batch_size", default=None)


@contextmanager
def use_long_time_slices() -> Iterator[None]:
    """Use long time slices, to reduce per-batch overhead when no page has to stay responsive."""
    token = time_slice_seconds.set(_LONG_TIME_SLICE_SECONDS)
    try:
        yield
    finally:
        time_slice_seconds.reset(token)


@contextmanager
def use_batch_size(batch_size: int) -> Iterator[None]:
    """Make `run_in_batches` use `batch_size`, regardless of its time and memory limits."""
    token = _fixed_batch_size.set(batch_size)
    try:
        yield
    finally:
        _fixed_batch_size.reset(token)


def run_in_batches(
    process_batch: Callable[[int], object],
    total: int,
    cells_per_item: int = 1,
    first_batch_size: int = 2,
) -> Iterator[int]:
    """Call `process_batch(batch_size)` until `total` items are done, yielding the completed count.

    After `first_batch_size`, the size adapts so that a call takes about `time_slice_seconds`, and
    is capped at `MAX_BATCH_CELLS // cells_per_item`, where one item needs `cells_per_item` floats.
    Results must not depend on the batch sizes.
    """

    def iterate_batch(batch_size: int) -> Iterator[None]:
        process_batch(batch_size)
        yield from ()

    return iterate_batches(iterate_batch, total, cells_per_item, first_batch_size)


def iterate_batches(
    iterate_batch: Callable[[int], Iterator[None]],
    total: int,
    cells_per_item: int,
    first_batch_size: int,
) -> Iterator[int]:
    """Do what `run_in_batches` does, for batches that pause between steps.

    The count is repeated at each pause, and it is a step that takes about `time_slice_seconds`.
    """
    max_batch_size = max(1, MAX_BATCH_CELLS // cells_per_item)
    completed_count = 0
    target_size = float(first_batch_size)
    min_seconds = math.inf
    while completed_count < total:
        batch_size = min(_fixed_batch_size.get() or round(target_size), total - completed_count)
        seconds = _MIN_MEASURED_SECONDS  # of the longest step
        start_time = perf_counter()
        for _ in iterate_batch(batch_size):
            seconds = max(seconds, perf_counter() - start_time)
            yield completed_count
            start_time = perf_counter()
        seconds = max(seconds, perf_counter() - start_time)
        min_seconds = min(min_seconds, seconds)
        # From the second batch on, the minimum duration estimates the fixed cost of a step.
        fixed_cost = min_seconds if completed_count else 0.0
        completed_count += batch_size
        yield completed_count
        slice_seconds = time_slice_seconds.get()
        variable_cost = _MIN_VARIABLE_FRACTION * min(fixed_cost, slice_seconds)
        growth_factor = max(slice_seconds, fixed_cost + variable_cost) / seconds
        target_size = max(1, min(target_size * growth_factor, max_batch_size))


def run_to_completion(steps: Iterator[Result | Pending]) -> Result:
    """Run an experiment to its end, and return its last partial result, which is complete."""
    result = deque(steps, maxlen=1).pop()
    assert not isinstance(result, Pending)
    return result
