"""Trees, forests and boosting."""

import numpy as np
import pytest

import biasvariance as bv
from biasvariance.models import forest
from biasvariance.models.base import Stack
from biasvariance.models.boosting import BoostingPath, StepBoostingPath
from biasvariance.models.solvers import counter_rng, tree_splits
from biasvariance.models.solvers.segments import Segments
from biasvariance.models.solvers.sorted_trees import SortedStack, fit_sorted_trees
from biasvariance.models.solvers.step_functions import StepFunctions
from biasvariance.models.solvers.tree_arrays import TreeArrays
from biasvariance.utils.generators import exhaust_generator


@pytest.fixture(params=[1, 3], ids="{} features".format)
def stack(request):
    rng = np.random.default_rng(request.param)
    return Stack(rng.random((4, 40, request.param)), rng.normal(size=(4, 40)))


def test_depth_zero_predicts_the_mean():
    assert bv.Tree(0).fit([1, 2, 3], [1, 2, 6]).predict([9]) == 3


def test_value_equal_to_threshold_goes_to_left_child():
    assert bv.Tree().fit([0, 1], [3, 4]).predict([0.5, 0.5001]).tolist() == [3, 4]


def test_adjacent_floats_are_split():
    x = 1 + np.finfo(float).eps * np.arange(4)
    assert bv.Tree().fit(x, range(4)).predict(x).tolist() == [0, 1, 2, 3]


def test_tied_gain_selects_lowest_threshold():
    assert bv.Tree(1).fit([0, 1, 2], [0.1, 0.7, 0.1]).predict([0, 2]) == pytest.approx([0.1, 0.4])


def test_tied_gain_selects_feature_by_depth():
    model = bv.Tree().fit([[0, 0], [1, 1], [2, 2]], [100, 1, 2])
    assert model.predict([[0, 2], [1, 2], [2, 1]]).tolist() == [100, 2, 1]


def test_impure_node_is_split_at_zero_gain():
    x = [[0, 0], [0, 1], [1, 0], [1, 1]]
    y = [0, 1, 1, 0]
    assert bv.Tree().fit(x, y).predict(x).tolist() == y


def test_tree_depth_can_exceed_recursion_limit():
    x = np.arange(1200)
    model = bv.Tree().fit(x, x % 2)
    assert model.fitted_path.tree_arrays.depth > 1000
    assert (model.predict(x) == x % 2).all()


def test_forest_path_is_cumulative_mean_of_members(stack):
    path = bv.Forest(max_features=1).fit_path(range(1, 8), stack)
    members = path.members(stack.x)
    assert members.shape == (7, 4, 40)
    means = members.cumsum(axis=0) / np.arange(1, 8)[:, None, None]
    np.testing.assert_allclose(path.fitted(), means, atol=1e-12)


@pytest.mark.parametrize("depth", [2, None])
def test_forest_member_matches_tree_on_bootstrap_sample(stack, depth, monkeypatch):
    counts = np.random.default_rng(0).poisson(1, 40)
    monkeypatch.setattr(
        forest, "_draw_bootstrap_counts", lambda keys, *_: np.tile(counts, (len(keys), 1))
    )
    resampled = Stack(stack.x.repeat(counts, axis=1), stack.y.repeat(counts, axis=1))
    x_eval = (
        stack.x if stack.x.shape[2] == 1 else resampled.x
    )  # tie-breaking differs on out-of-bag rows
    expected = bv.Tree(depth).fit_stack(resampled).predict(x_eval)
    np.testing.assert_allclose(bv.Forest(1, depth).fit_stack(stack).members(x_eval), expected)


def test_node_samples_features_until_one_has_valid_split():
    x = np.zeros((200, 6))
    x[:, 4] = np.arange(200) % 2
    assert (bv.Forest(10, max_features=1).fit(x, x[:, 4]).predict(x) == x[:, 4]).all()


@pytest.mark.parametrize(("parameter", "maximum"), [("max_features", 2), ("max_samples", 3)])
def test_count_above_feature_or_row_count_is_rejected(parameter, maximum):
    with pytest.raises(ValueError, match=f"{parameter} must be a whole number from 1 to {maximum}"):
        bv.Forest(**{parameter: 4}).fit(np.ones((3, 2)), [1, 2, 3])


def test_integer_count_and_float_fraction_compare_unequal():
    assert len({bv.Forest(), bv.Forest(max_features=1.0), bv.Forest(max_features=1)}) == 2


def test_bagging_variance_matches_expected_values():
    scenario = bv.Scenario("sine", n=50, sigma=0.5, design="random")
    result = bv.sweep(bv.Forest(), "n_estimators", [1, 2, 5, 10, 25], scenario, datasets=600)
    np.testing.assert_allclose(result.variance, [0.253, 0.187, 0.147, 0.132, 0.124], rtol=0.06)


def test_subsample_fraction_sets_row_count(stack):
    fitted = bv.Boosting(1, 1.0, None, subsample=0.3).fit_stack(stack).fitted()[0]
    assert (np.isclose(fitted, stack.y, rtol=0, atol=1e-12).sum(axis=1) == 12).all()


def test_draws_are_uniform_and_uncorrelated(stack):
    keys = counter_rng.derive_member_keys(0, stack, 5000)
    draws = counter_rng.draw_integers(
        counter_rng.derive_key(keys[..., None], range(3)), 10
    ).reshape(5000, -1)
    assert np.abs(np.bincount(draws.ravel()) / draws.size - 0.1).max() < 0.005
    assert np.abs(np.corrcoef(draws.T) - np.eye(12)).max() < 0.06


@pytest.mark.parametrize(
    "model", [bv.Tree(min_samples_leaf=2), bv.Forest(5, max_features=2), bv.Boosting(5)], ids=repr
)
def test_feature_block_size_does_not_change_trees(model, monkeypatch):
    rng = np.random.default_rng(0)
    stack = Stack(rng.random((2, 60, 7)).round(1), rng.normal(size=(2, 60)).round())
    sweep = ("n_estimators", [5]) if isinstance(model, bv.Boosting) else ("max_depth", [None])
    expected = model.fit_sweep(*sweep, stack).predict(stack.x + 0.04)
    rows = tree_splits.SortedFeatures(stack.x, 2).make_rows()
    assert len(rows.make_feature_blocks()) == 1
    monkeypatch.setattr(tree_splits, "_MAX_BLOCK_CELLS", 250)
    np.testing.assert_array_equal(model.fit_sweep(*sweep, stack).predict(stack.x + 0.04), expected)
    assert len(rows.make_feature_blocks()) == 4


@pytest.mark.parametrize("dtype", [float, np.intp, np.int8, bool])
@pytest.mark.parametrize("segment_count", [3, 400])
def test_segments_expand_exactly_as_repeat_does(dtype, segment_count):
    rng = np.random.default_rng(0)
    sizes = rng.integers(1, 40, segment_count)
    values = (50 * rng.standard_normal(segment_count)).astype(int).astype(dtype)
    if dtype is float:
        values = values * 10.0 ** rng.integers(-300, 300, segment_count)
        values[:2] = np.inf, -np.inf
    np.testing.assert_array_equal(Segments(sizes).expand(values), values.repeat(sizes), strict=True)


@pytest.mark.parametrize("max_depth", [5, 9, None])
@pytest.mark.parametrize(("shares_x", "decimals"), [(True, 16), (False, 16), (False, 1)])
def test_step_functions_match_the_traversal_of_the_same_forest(max_depth, shares_x, decimals):
    rng = np.random.default_rng(0)
    x = rng.random((1 if shares_x else 3, 60, 1)).round(decimals)
    stack = Stack(x, np.sin(6 * x[..., 0]) + rng.standard_normal((3, 60)))
    forest = bv.Forest(7, max_depth)
    steps, arrays = forest.fit_stack(stack), forest.fit_sweep("max_depth", [max_depth, 1], stack)
    assert (type(steps.trees), type(arrays.trees)) == (StepFunctions, TreeArrays)
    for x_eval in (x, np.linspace(-0.1, 1.1, 241)[None, :, None]):
        np.testing.assert_allclose(steps.predict(x_eval), arrays.predict(x_eval)[:1], atol=1e-15)


# Each leaves some nodes with sums that are tied, zero, or lost in their ancestors' rounding error.
TARGET_FUNCTIONS = {
    "noise": lambda x, noise: noise,
    "0/1": lambda x, noise: (x + 0.2 * noise > 0.5).astype(float),
    "evenly spaced": lambda x, noise: 0.1 * x.argsort().argsort(),
    "large offset": lambda x, noise: 1e9 + noise,
    "high outliers": lambda x, noise: np.where(noise > 2.5, 1e15, noise),
    "low outliers": lambda x, noise: np.where(noise > 2.5, -1e15, noise),
    "many scales": lambda x, noise: np.exp(-60 * x),
    "constant": lambda x, noise: np.full_like(x, 0.1),
}


@pytest.mark.parametrize("max_depth", [0, 1, 4, 10, None])
@pytest.mark.parametrize("decimals", [16, 2])
@pytest.mark.parametrize("target_name", TARGET_FUNCTIONS)
def test_sorted_trees_equal_trees_with_nodes(target_name, decimals, max_depth):
    rng = np.random.default_rng(0)
    x = rng.random((5, 300)).round(decimals)
    stack = Stack(x[..., None], TARGET_FUNCTIONS[target_name](x, rng.standard_normal(x.shape)))
    rows = SortedStack(stack)
    values = fit_sorted_trees(np.full(5, 300), rows.y.ravel(), None, max_depth, rows.duplicated_x)
    expected = bv.Tree(max_depth).fit_stack(stack).fitted().ravel()[rows.order]
    np.testing.assert_allclose(values, expected, rtol=1e-12, atol=1e-40)


@pytest.mark.parametrize(("n", "shares_x", "decimals"), [(1, 0, 9), (80, 1, 9), (80, 0, 1)])
def test_boosting_on_steps_equals_boosting_with_nodes(n, shares_x, decimals):
    rng = np.random.default_rng(0)
    stack = Stack(rng.random((1 if shares_x else 3, n, 1)).round(decimals), rng.random((3, n)))
    model, round_counts = bv.Boosting(learning_rate=0.4), [12, 1, 5, 5]
    steps = model.fit_path(round_counts, stack)
    nodes = exhaust_generator(BoostingPath(round_counts, stack, model).iterate_rounds())
    assert isinstance(steps, StepBoostingPath)
    grid = np.linspace(-0.1, 1.1, 241)[None, :, None]
    np.testing.assert_allclose(steps.predict(grid), nodes.predict(grid), rtol=1e-12)
    np.testing.assert_allclose(steps.fitted(), nodes.fitted(), rtol=1e-12)
    np.testing.assert_allclose(steps.compute_train_mse(), nodes.compute_train_mse(), rtol=1e-12)
