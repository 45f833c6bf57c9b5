"""Runs a decomposition at each of several training set sizes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from biasvariance.experiments.batching import run_to_completion
from biasvariance.experiments.decomposition import (
    DecompositionEstimate,
    SimulationConfig,
    simulate_decomposition,
)
from biasvariance.utils.arrays import Floats
from biasvariance.utils.generators import Pending

_PREVIEW_DATASET_COUNT = 4  # at every `_PREVIEW_SIZE_STRIDE`th size
_PREVIEW_SIZE_STRIDE = 4


class LearningCurves(NamedTuple):
    """The terms at each training set size, as arrays of shape (values, sizes).

    A band has shape (2, values, sizes): the 10% and 90% quantiles over data sets.
    """

    sizes: Floats
    bias2: Floats
    bias2_se: Floats
    variance: Floats
    total: Floats
    train: Floats
    total_band: Floats
    train_band: Floats
    unreliable: Floats


def _summarize_estimate(estimate: DecompositionEstimate) -> dict[str, Floats]:
    """Return the fields of `LearningCurves` except `sizes`, for one training set size."""
    return {
        "bias2": estimate.bias2.value,
        "bias2_se": estimate.bias2.se,
        "variance": estimate.variance.value,
        "total": estimate.total.value,
        "train": estimate.train.value,
        "total_band": estimate.quantiles[::2],
        "train_band": np.quantile(estimate.train_errors, [0.1, 0.9], axis=1),
        "unreliable": estimate.unreliable.astype(float),
    }


def simulate_learning_curves(
    config: SimulationConfig, sizes: tuple[int, ...]
) -> Iterator[LearningCurves]:
    """Yield a preview from a few sizes and data sets, then refine one size at a time."""

    def simulate_size(n: int, datasets: int) -> Iterator[DecompositionEstimate | Pending]:
        return simulate_decomposition(
            replace(config, scenario=replace(config.scenario, n=n), datasets=datasets)
        )

    def build_curves() -> LearningCurves:
        sorted_sizes = sorted(summaries)
        fields = {
            name: np.stack([summaries[n][name] for n in sorted_sizes], axis=-1)
            for name in summaries[sorted_sizes[0]]
        }
        return LearningCurves(sizes=np.array(sorted_sizes, float), **fields)

    summaries = {
        n: _summarize_estimate(run_to_completion(simulate_size(n, _PREVIEW_DATASET_COUNT)))
        for n in {*sizes[::_PREVIEW_SIZE_STRIDE], sizes[-1]}
    }
    for n in sizes:
        current_curves = build_curves()
        for estimate in simulate_size(n, config.datasets):
            if estimate is not Pending.RESULT:
                summaries[n] = _summarize_estimate(estimate)
            yield current_curves
    yield build_curves()
