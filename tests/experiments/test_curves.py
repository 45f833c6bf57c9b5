"""Tests of the grid and node accumulators, and of the choice between them."""

import numpy as np
import pytest

import biasvariance as bv
from biasvariance.experiments import batching
from biasvariance.experiments.batching import run_to_completion
from biasvariance.experiments.curves import GridAccumulator, NodeAccumulator, create_fit_accumulator
from biasvariance.experiments.decomposition import SimulationConfig, simulate_decomposition
from biasvariance.experiments.scenario import Sampler
from biasvariance.utils.generators import Pending

DEGREE_SWEEP = (bv.Polynomial(), "degree", tuple(range(21)))
ALPHAS = tuple(np.logspace(-6, 1, 5))


def get_accumulator_class(config):
    degree = config.model.get_polynomial_degree(config.parameter, config.values)
    return type(
        create_fit_accumulator(config.scenario, len(config.values), 5, degree, config.datasets)
    )


@pytest.mark.parametrize(
    ("sweep", "scenario", "expected_class"),
    [
        (DEGREE_SWEEP, bv.Scenario(), NodeAccumulator),
        (DEGREE_SWEEP, bv.Scenario("step", n=21), NodeAccumulator),
        (DEGREE_SWEEP, bv.Scenario("wiggly", n=10, design="fixed"), NodeAccumulator),
        (DEGREE_SWEEP, bv.Scenario(n=60, design="random"), NodeAccumulator),
        (DEGREE_SWEEP, bv.Scenario("0*x"), NodeAccumulator),
        (DEGREE_SWEEP, bv.Scenario("sqrt(x)", domain=(1900, 2020)), NodeAccumulator),
        ((bv.Polynomial(), "degree", (7, 0, 3, 3)), bv.Scenario("quadratic"), NodeAccumulator),
        ((bv.Ridge(12), "alpha", ALPHAS), bv.Scenario(), NodeAccumulator),
        ((bv.Ridge(0), "alpha", ALPHAS), bv.Scenario("1+0*x"), NodeAccumulator),
        ((bv.Ridge(25, basis="chebyshev"), "alpha", ALPHAS), bv.Scenario("step"), NodeAccumulator),
        (DEGREE_SWEEP, bv.Scenario(n=21, design="random"), GridAccumulator),
        (DEGREE_SWEEP, bv.Scenario("sin(x)", domain=(1e9, 1e9 + 1)), GridAccumulator),
        ((bv.Ridge(60), "alpha", ALPHAS), bv.Scenario(), GridAccumulator),
        ((bv.KNN(), "k", (1, 2, 3, 4)), bv.Scenario(), GridAccumulator),
    ],
)
def test_scores_and_curves_match_definitions_on_grid(sweep, scenario, expected_class):
    config = SimulationConfig(*sweep, scenario, datasets=50)
    assert get_accumulator_class(config) is expected_class
    estimate = run_to_completion(simulate_decomposition(config, retained_fit_count=5))
    sampler = Sampler(scenario, config.seed)
    fits = config.fit(sampler.draw(50).stack).predict(scenario.grid[None])
    truth = scenario.evaluate_truth(scenario.grid)
    test_y = truth + sampler.draw_test_noise(50, len(truth))
    variance = fits.var(axis=1, ddof=1)
    squares = (fits - truth) ** 2
    bias2 = (fits.mean(axis=1) - truth) ** 2 - variance / 50
    for actual, expected in [
        (estimate.errors, squares.mean(axis=2)),
        (estimate.range_error, squares.mean(axis=(1, 2))),
        (estimate.variance.value, variance.mean(axis=1)),
        (estimate.bias2.value, bias2.mean(axis=1).clip(0)),
        (estimate.measured.value, ((fits - test_y) ** 2).mean(axis=(1, 2))),
        (estimate.get_pointwise().mean, fits.mean(axis=1)),
        (estimate.get_pointwise().variance, variance),
        (estimate.get_pointwise().bias2, bias2.clip(0)),
        (estimate.get_curves(len(fits) - 1).fits, fits[-1, :5]),
    ]:
        np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-8)


@pytest.mark.parametrize("sweep", [DEGREE_SWEEP, (bv.KNN(), "k", (1, 2, 3, 4))])
def test_partial_estimate_curves_exclude_later_datasets(sweep):
    token = batching.time_slice_seconds.set(1e-9)
    pending, partial_estimate, *_, final_estimate = simulate_decomposition(
        SimulationConfig(*sweep, bv.Scenario(), datasets=6), retained_fit_count=6
    )
    batching.time_slice_seconds.reset(token)
    assert pending is Pending.RESULT  # one data set has no variance
    curves = partial_estimate.get_curves(3)
    assert len(curves.fits) == partial_estimate.dataset_count < final_estimate.dataset_count
    np.testing.assert_allclose(
        curves.mean,
        final_estimate.get_curves(3).fits[: partial_estimate.dataset_count].mean(axis=0),
    )


def test_grid_accumulator_is_used_above_memory_limit():
    small_config = SimulationConfig(*DEGREE_SWEEP, bv.Scenario(), datasets=1000)
    large_config = SimulationConfig(*DEGREE_SWEEP, bv.Scenario(), datasets=100_000)
    assert get_accumulator_class(small_config) is NodeAccumulator
    assert get_accumulator_class(large_config) is GridAccumulator
