"""Effective degrees of freedom: Σ cov(fit, target) / σ² over the training points.

For a linear smoother that is tr H. For any other model, each data set is fitted with its noise ε
and again with -ε. Half the difference between the two fits, times ε, estimates the covariance. The
model's bias, which would dominate the error of a direct estimate, cancels.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from biasvariance.experiments.batching import iterate_batches
from biasvariance.experiments.decomposition import SimulationConfig
from biasvariance.experiments.scenario import Sampler
from biasvariance.models.capabilities import get_leverage
from biasvariance.utils.arrays import Floats
from biasvariance.utils.generators import Pending

_TRACE_DATASET_COUNT = 5


def has_degrees_of_freedom(config: SimulationConfig) -> bool:
    """Return whether degrees of freedom can be estimated: the model is linear, or sigma > 0."""
    return config.model.linear or config.scenario.sigma > 1e-9


def estimate_degrees_of_freedom(config: SimulationConfig) -> Iterator[Floats | Pending]:
    """Yield the effective degrees of freedom, with shape (values,), after each batch."""
    scenario = config.scenario
    sampler = Sampler(config.scenario, config.seed)
    if config.model.linear:
        path = config.fit(sampler.draw(_TRACE_DATASET_COUNT).stack)
        yield get_leverage(path).sum(axis=2).mean(axis=1)
        return
    covariance_sum = np.zeros(len(config.values))
    noise_square_sum = 0.0

    model = config.model.with_domain(scenario.domain)
    fit = partial(model.iterate_sweep, config.parameter, config.values)

    def iterate_batch(batch_size: int) -> Iterator[None]:
        nonlocal noise_square_sum
        stack, truth = sampler.draw(batch_size)
        noise = stack.y - truth
        differences = (yield from fit(stack)).fitted()
        differences -= (yield from fit(stack._replace(y=truth - noise))).fitted()
        covariance_sum[:] += np.vecdot(differences, noise).sum(axis=1) / 2
        noise_square_sum += float(np.sum(noise**2))

    for _ in iterate_batches(
        iterate_batch, config.datasets, len(config.values) * scenario.n, first_batch_size=1
    ):
        yield scenario.n * covariance_sum / noise_square_sum if noise_square_sum else Pending.RESULT
