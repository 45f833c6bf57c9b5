"""Tie-breaking, leverage and validation of k-nearest-neighbor regression."""

import numpy as np
import pytest

import biasvariance as bv
from biasvariance.models.base import Stack
from biasvariance.models.solvers.neighbor_search import (
    find_nearest_rows,
    is_tree_faster,
    query_tree,
)


@pytest.mark.parametrize("feature_count", [1, 2, 4])
@pytest.mark.parametrize("k_values", [range(1, 31), [4], [30, 3, 11]], ids=str)
@pytest.mark.parametrize("offset", [0, 1e9])
def test_ties_are_broken_by_first_feature_then_row_index(feature_count, k_values, offset):
    rng = np.random.default_rng(feature_count)
    x = offset + rng.integers(0, 6, (4, 30, feature_count)) * 1.0
    x_eval = offset + rng.integers(-2, 14, (4, 25, feature_count)) / 2
    y = rng.normal(size=(4, 30))
    predictions = bv.KNN().fit_path(k_values, Stack(x, y)).predict(x_eval)
    for i, j in np.ndindex(4, 25):
        order = np.lexsort((x[i, :, 0], ((x[i] - x_eval[i, j]) ** 2).sum(axis=1)))
        expected = [y[i, order[:k]].mean() for k in k_values]
        np.testing.assert_allclose(predictions[:, i, j], expected, atol=1e-12)


@pytest.mark.parametrize("feature_count", [1, 3])
def test_leverage_sums_to_n_over_k_and_one_neighbor_interpolates(feature_count):
    rng = np.random.default_rng(0)
    stack = Stack(rng.random((3, 20, feature_count)), rng.normal(size=(3, 20)))
    path = bv.KNN().fit_path([1, 4, 20], stack)
    np.testing.assert_allclose(path.leverage().sum(axis=2).T, [[20, 5, 1]] * 3)
    assert (path.fitted()[0] == stack.y).all()


def test_tied_vote_predicts_exactly_one_half():
    assert bv.KNN(6).fit(range(7), [1, 0, 1, 0, 1, 0, 1]).predict([0]) == 0.5


def test_k_above_row_count_is_rejected():
    with pytest.raises(ValueError, match=r"k must be at most .* rows \(n_samples=3\), not 5"):
        bv.KNN().fit([1, 2, 3], [1, 2, 3])


@pytest.mark.parametrize("level_count", [6, 10**9], ids=["ties", "distinct"])
@pytest.mark.parametrize(("point_count", "uses_tree"), [(90, False), (3500, True)])
def test_search_of_many_rows_matches_a_full_sort(level_count, point_count, uses_tree):
    generator = np.random.default_rng(point_count)
    x, x_eval = (generator.integers(level_count, size=(n, 3)) / 4 for n in (3001, point_count))
    y = generator.normal(size=len(x))
    assert is_tree_faster(x[None], x_eval[None], 5) == uses_tree
    distances = ((x_eval[:200, None] - x) ** 2).sum(axis=2)
    nearest = np.lexsort(np.broadcast_arrays(x[:, 0], distances))[:, :5]
    predictions = bv.KNN(5).fit(x, y).predict(x_eval)[:200]
    np.testing.assert_allclose(predictions, y[nearest].mean(axis=1), atol=1e-12)


@pytest.mark.parametrize("level_count", [6, 10**9], ids=["ties", "distinct"])
@pytest.mark.parametrize("stack_lengths", [(3, 3), (1, 3), (3, 1)], ids=str)
def test_tree_matches_brute_force_on_each_data_set(level_count, stack_lengths):
    generator = np.random.default_rng(0)
    x, x_eval = (generator.integers(level_count, size=(n, 200, 3)) / 4 for n in stack_lengths)
    np.testing.assert_array_equal(query_tree(x, x_eval, 5), find_nearest_rows(x, x_eval, 5))
