"""Tests of boosting at several depths, fitted on demand."""

import numpy as np
import pytest

import biasvariance as bv
from biasvariance.experiments.house_prices import DepthStudy, HouseScenario


@pytest.mark.parametrize("subsample", [1.0, 0.5])
def test_interrupted_study_matches_separate_runs(subsample):
    model, depths = bv.Boosting(9, subsample=subsample), (1, 2, 5)
    train, test = HouseScenario(60, 25, seed=1).make_folds()
    study = DepthStudy(model, depths, train, test)
    abandoned_steps = study.iterate_rounds((3, 9, 3))
    for _ in range(5):
        next(abandoned_steps)
    assert study.has_rounds((3, 5, 3))
    assert not study.has_rounds((4, 5, 3))
    study.get_scores(0)
    assert len(list(study.iterate_rounds())) == 6
    for index, depth in enumerate(depths):
        path = model.with_params(max_depth=depth).fit_path(range(1, 10), train)
        test_mse = ((path.predict(test.x) - test.y) ** 2).mean(axis=(1, 2))
        scores = study.get_scores(index)
        np.testing.assert_allclose(scores.validation.value**2, test_mse)
        np.testing.assert_allclose(scores.train.value**2, path.compute_train_mse().mean(axis=1))
