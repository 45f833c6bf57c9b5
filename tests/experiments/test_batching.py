"""Tests of adaptive batch sizes."""

import pytest

from biasvariance.experiments import batching


def measure_final_batch_seconds(
    monkeypatch, fixed_seconds, seconds_per_item, first_extra=0.0, second_extra=0.0
):
    """Run 2000 items on a fake clock, and return the durations of the last five full batches."""
    now = 0.0
    durations = []
    extra_seconds = [first_extra, second_extra]

    def process_batch(batch_size):
        nonlocal now
        durations.append(
            fixed_seconds
            + seconds_per_item * batch_size
            + (extra_seconds.pop(0) if extra_seconds else 0)
        )
        now += durations[-1]

    monkeypatch.setattr(batching, "perf_counter", lambda: now)
    assert list(batching.run_in_batches(process_batch, 2000))[-1] == 2000
    return durations[-6:-1]


def test_batch_duration_converges_to_time_slice_after_slow_batch(monkeypatch):
    durations = measure_final_batch_seconds(monkeypatch, 0.001, 0.001, second_extra=0.05)
    assert durations == pytest.approx([batching.TIME_SLICE_SECONDS] * 5, rel=0.1)


def test_large_fixed_cost_is_amortized_over_several_items(monkeypatch):
    durations = measure_final_batch_seconds(monkeypatch, 0.04, 0.001, first_extra=0.1)
    assert durations == pytest.approx([0.041 + 0.6 * batching.TIME_SLICE_SECONDS] * 5, rel=0.05)


def test_batch_that_pauses_is_sized_by_its_longest_step(monkeypatch):
    now = 0.0
    batch_sizes = []

    def iterate_batch(batch_size):
        nonlocal now
        batch_sizes.append(batch_size)
        for _ in range(10):
            now += 0.001 * batch_size
            yield

    monkeypatch.setattr(batching, "perf_counter", lambda: now)
    for completed_count in batching.iterate_batches(iterate_batch, 102, 1, 2):
        now += 1  # the time between steps is not the batch's
        assert completed_count in (sum(batch_sizes[:-1]), sum(batch_sizes))
    assert batch_sizes == [2, 25, 25, 25, 25]
