"""Tests of cross-validation that pauses between the steps of an iterative model."""

import numpy as np
import pytest

import biasvariance as bv
from biasvariance.experiments.batching import run_to_completion
from biasvariance.experiments.cross_validation import run_cross_validation
from biasvariance.experiments.scenario import Sampler


@pytest.mark.parametrize("model", [bv.Network(), bv.Boosting()], ids=repr)
@pytest.mark.parametrize("fold_count", [4, 18])
def test_all_folds_at_once_give_the_same_residuals(model, fold_count):
    stack = Sampler(bv.Scenario(n=18), seed=1).draw(1).stack
    arguments = model, model.complexity, (5, 30), stack, np.arange(18) % fold_count
    *partial_results, result = run_cross_validation(*arguments, is_iterative=True)
    assert [partial.completed_fold_count for partial in partial_results[:3]] == [0, 0, 0]
    expected = run_to_completion(run_cross_validation(*arguments))
    np.testing.assert_allclose(result.residuals, expected.residuals, atol=1e-12)
