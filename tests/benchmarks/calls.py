"""Times the public calls and commands that no other benchmark covers, in CPU time on one thread.

    python -m tests.benchmarks.calls [decompose fits results labs diagnosis commands]

Each cell has our time and, where there is a peer, the peer's time over ours.
"""

import io
import itertools
import os
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.interpolate import make_smoothing_spline
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from threadpoolctl import threadpool_limits

import biasvariance as bv
from biasvariance.experiments.scenario import Sampler
from biasvariance.labs import LAB_NAMES, load_lab_class
from tests.benchmarks.single_fits import time_call
from tests.benchmarks.sweeps import collect_convergence_warnings

SEEDS = itertools.count(2)  # a repeated seed would reuse cached random draws
SCENARIOS = [bv.Scenario("wiggly", 45), bv.Scenario("sin(4x1) + x2 x3", 1500)]
DATA_SHAPES = [(150, 1), (6000, 3)]  # (rows, features)
DIAGNOSIS_ROW_COUNTS = [150, 3000]
LAB_SIZE_SETTINGS = {"dartboard": "darts", "shrinkage": "means"}  # the others have "n"
DATASET_COUNT = 100
LOOP_DATASET_COUNT = 10  # the peer's loop is timed on these, and scaled to `DATASET_COUNT`
LOOP_FOLD_COUNT = 10  # likewise for leave-one-out
TIMING_COUNT = 3


def make_data(row_count, feature_count):
    rng = np.random.default_rng(row_count)
    x = rng.normal(size=(row_count, feature_count))
    return x, np.sin(2 * x).sum(axis=1) + rng.normal(0, 0.3, row_count)


def format_number(value):
    return f"{value:,.{1 if value < 10 else 0}f}"


def format_cell(seconds, peer_seconds=None):
    cell = f"{format_number(1000 * seconds)} ms"
    return f"{cell}, {format_number(peer_seconds / seconds)}×" if peer_seconds else cell


def compare_calls(function, peer=None, peer_scale=1):
    """Return the table cell of `function` beside `peer`, each at the best of alternating timings.

    `peer` does 1 / `peer_scale` of the work.
    """
    timings = [[time_call(call) for call in (function, peer) if call] for _ in range(TIMING_COUNT)]
    seconds, *peer_seconds = np.min(timings, axis=0)
    return format_cell(seconds, peer_scale * sum(peer_seconds))


def print_row(label, cells):
    print(f"| {label} |", *(f"{cell} |" for cell in cells), flush=True)


def decompose_by_loop(estimator, scenario):
    """Return bias², variance and training error, as a user's loop would compute them."""
    stack = Sampler(scenario, seed=1).draw(LOOP_DATASET_COUNT).stack
    predictions, train_errors = [], []
    for x, y in zip(stack.x, stack.y, strict=True):
        predictions.append(estimator.fit(x, y).predict(scenario.grid))
        train_errors.append(np.mean((estimator.predict(x) - y) ** 2))
    bias = np.mean(predictions, axis=0) - scenario.evaluate_truth(scenario.grid)
    return np.mean(bias**2), np.var(predictions, axis=0).mean(), np.mean(train_errors)


def time_decompose():
    def compare_with_loop(model, estimator, scenario):
        return compare_calls(
            lambda: bv.decompose(model, scenario, DATASET_COUNT, next(SEEDS), progress=False),
            lambda: decompose_by_loop(estimator, scenario),
            DATASET_COUNT / LOOP_DATASET_COUNT,
        )

    estimator = tree.DecisionTreeRegressor(max_depth=5)
    for label, *pair in [
        ("`Polynomial(1)`", bv.Polynomial(1), linear_model.LinearRegression()),
        ("`Ridge()`", bv.Ridge(), make_pipeline(StandardScaler(), linear_model.Ridge())),
        ("`KNN(7)`", bv.KNN(7), neighbors.KNeighborsRegressor(7)),
        ("`Tree(5)`", bv.Tree(5), estimator),
        ("`Forest(5)`", bv.Forest(5), ensemble.RandomForestRegressor(5)),
        ("`Boosting(20)`", bv.Boosting(20), ensemble.GradientBoostingRegressor(n_estimators=20)),
        ("a scikit-learn tree", estimator, estimator),
    ]:
        cells = (compare_with_loop(*pair, scenario) for scenario in SCENARIOS)
        print_row(f"`decompose`, {label}", cells)


def bootstrap_by_loop(depths, x, y, x_test, round_count):
    rng = np.random.default_rng(1)
    for rows in rng.integers(len(y), size=(round_count, len(y))):
        for depth in depths:
            tree.DecisionTreeRegressor(max_depth=depth).fit(x[rows], y[rows]).predict(x_test)


def compare_fits(x, y):
    """Yield the label and the table cell of each call on one data set."""

    def compare_fit(model, peer=None):
        peer_call = peer and (lambda: peer.fit(x, y).predict(x))
        return compare_calls(lambda: model.fit(x, y).predict(x), peer_call)

    elastic_net = make_pipeline(StandardScaler(), linear_model.ElasticNet(0.01))
    yield "`ElasticNet` fit", compare_fit(bv.ElasticNet(alpha=0.01), elastic_net)
    even_x = np.linspace(0, 1, len(y))  # scipy's spline needs distinct, sorted x
    spline = bv.Spline(8)
    yield (
        "`Spline` fit, one feature",
        compare_calls(
            lambda: spline.fit(even_x, y).predict(even_x),
            lambda: make_smoothing_spline(even_x, y, lam=1e-3)(even_x),
        ),
    )
    yield "`Loess` fit", compare_fit(bv.Loess())
    network = neural_network.MLPRegressor(
        hidden_layer_sizes=(16,), solver="sgd", batch_size=len(y), shuffle=False
    ).set_params(max_iter=200, n_iter_no_change=200)
    yield "`Network` fit, 200 steps", compare_fit(bv.Network(16, 200), network)

    validate = partial(bv.cross_validate, progress=False)
    svr = svm.LinearSVR(random_state=0, dual=False, loss="squared_epsilon_insensitive")
    yield (
        "`cross_validate`, a scikit-learn SVR",
        compare_calls(lambda: validate(svr, x, y), lambda: cross_val_predict(svr, x, y)),
    )
    cubic = make_pipeline(PolynomialFeatures(3), linear_model.LinearRegression())
    splits = list(itertools.islice(LeaveOneOut().split(x), LOOP_FOLD_COUNT))
    yield (
        '`cross_validate`, a cubic, `"loo"`',
        compare_calls(
            lambda: validate(bv.Polynomial(3), x[:, :1], y, "loo"),
            lambda: [
                cubic.fit(x[train, :1], y[train]).predict(x[test, :1]) for train, test in splits
            ],
            len(y) / len(splits),
        ),
    )
    depths = range(1, 7)
    yield (
        "`bootstrap_sweep`, 6 depths, 20 rounds",
        compare_calls(
            lambda: bv.bootstrap_sweep(bv.Tree(), "max_depth", depths, x, y, x, y, rounds=20),
            lambda: bootstrap_by_loop(depths, x, y, x, 20),
        ),
    )
    columns = {"x": x[:, 0], "y": y, "label": np.where(y > 0, "high", "low").tolist()}
    yield (
        "`Table.from_columns` and `to_frame`",
        compare_calls(
            lambda: bv.Table.from_columns(columns).to_frame(), lambda: pd.DataFrame(columns)
        ),
    )


def print_columns(columns):
    """Print a row for each label. Each of `columns` yields the (label, cell) pairs of one size."""
    for pairs in zip(*columns, strict=True):
        print_row(pairs[0][0], (cell for _, cell in pairs))


def time_fits():
    print_columns(compare_fits(*make_data(*shape)) for shape in DATA_SHAPES)


def save_plain_figure(template):
    """Save as PNG a plain matplotlib figure with the size, lines and points of `template`."""
    figure = Figure(template.get_size_inches(), template.dpi, layout="constrained")
    for index, source in enumerate(template.axes):
        axes = figure.add_subplot(1, len(template.axes), index + 1)
        axes.set(title="title", xlabel="x", ylabel="y")
        for line in source.lines:
            axes.plot(*line.get_data(), linestyle=line.get_linestyle(), marker=line.get_marker())
        for collection in source.collections:
            if len(collection.get_offsets()) > 1:
                axes.scatter(*collection.get_offsets().T)
            else:
                for path in collection.get_paths():
                    axes.plot(*path.vertices.T)
        axes.legend(axes.lines[:3], "abc", loc="upper right")
    figure.savefig(io.BytesIO())


def compare_plots(result):
    """Return the table cell of `result.plot()` saved as PNG, beside plain matplotlib."""
    peer = partial(save_plain_figure, result.plot())
    return compare_calls(lambda: result.plot().savefig(io.BytesIO()), peer)


def compare_results(scenario, shape):
    def run_sweep():
        return bv.sweep(bv.Polynomial(), "degree", range(9), scenario, seed=next(SEEDS))

    def read_sweep():
        result = run_sweep()
        return repr(result), result.to_dict(), result.pointwise, result.degrees_of_freedom

    yield "`sweep`, 9 degrees", compare_calls(run_sweep)
    yield "The same, printed, with its lazy attributes", compare_calls(read_sweep)
    yield "`Sweep.plot`", compare_plots(run_sweep())
    yield "`Decomposition.plot`", compare_plots(bv.decompose(bv.Ridge(5), scenario))
    x, y = make_data(*shape)
    data = (x, y, x, y)
    yield "`Bootstrap.plot`", compare_plots(bv.bootstrap(bv.Ridge(5), *data))
    by_degree = bv.bootstrap_sweep(bv.Polynomial(), "degree", range(5), *data, rounds=30)
    yield "`BootstrapSweep.plot`", compare_plots(by_degree)


def time_results():
    print_columns(map(compare_results, SCENARIOS, DATA_SHAPES))


def time_labs():
    """Time each lab at its defaults, and at its largest sample size."""
    for name in LAB_NAMES:
        lab = load_lab_class(name)({})
        size = lab.settings[LAB_SIZE_SETTINGS.get(name, "n")]
        largest = {size.name: size.get_slider_values(lab)[-1]}
        cells = [compare_calls(partial(run_lab, name, settings)) for settings in ({}, largest)]
        print_row(f"`lab`, {name}", cells)
    print_row("`lab(...).plot`", (compare_plots(bv.lab("decomposition", n=n)) for n in (30, 500)))


def run_lab(name, settings):
    return bv.lab(name, seed=next(SEEDS), **settings)


def make_frame(row_count):
    x, y = make_data(row_count, 4)
    return pd.DataFrame(x, columns=list("abcd")).assign(y=y)


def compare_diagnosis_methods(row_count, directory):
    result = bv.diagnose(make_frame(row_count), "y", bv.Tree(4), progress=False)
    yield "`Diagnosis.plot`", compare_plots(result)
    yield "`Diagnosis.report`", compare_calls(lambda: result.report(directory / "report.html"))
    yield "`Diagnosis.to_csv`", compare_calls(lambda: result.to_csv(directory / "result.csv"))
    yield "`Diagnosis.script`", compare_calls(lambda: result.script)
    yield "`Diagnosis`, printed", compare_calls(lambda: repr(result))
    yield (
        "`forecast` and `estimate_rows`",
        compare_calls(lambda: (result.forecast(10**5), result.estimate_rows(0.9 * result.mse))),
    )


def time_diagnosis():
    with tempfile.TemporaryDirectory() as name:
        print_columns(compare_diagnosis_methods(n, Path(name)) for n in DIAGNOSIS_ROW_COUNTS)


def time_process(*arguments, run_count=5):
    """Return the least CPU seconds of `run_count` Python processes with `arguments`."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    totals = [sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])]
    for _ in range(run_count):
        command = [sys.executable, *arguments]
        subprocess.run(command, env=environment, capture_output=True, check=True)
        totals.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
    return np.diff(totals).min()


def time_commands():
    numpy_seconds = time_process("-c", "import numpy")
    command = ("-m", "biasvariance.cli")
    for label, arguments in [
        ("`import biasvariance`", ("-c", "import biasvariance")),
        ("`biasvariance --help`", (*command, "--help")),
    ]:
        print_row(label, [format_cell(time_process(*arguments), numpy_seconds), ""])
    cells = []
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "table.csv"
        for row_count in DIAGNOSIS_ROW_COUNTS:
            make_frame(row_count).to_csv(path, index=False)
            cells.append(format_cell(time_process(*command, "diagnose", path, run_count=1)))
    print_row("`biasvariance diagnose`", cells)


SECTIONS = {
    "decompose": time_decompose,
    "fits": time_fits,
    "results": time_results,
    "labs": time_labs,
    "diagnosis": time_diagnosis,
    "commands": time_commands,
}


def main():
    print("| Call | Small | Large |\n|---|--:|--:|")
    with threadpool_limits(1), collect_convergence_warnings():
        for name in sys.argv[1:] or SECTIONS:
            SECTIONS[name]()


if __name__ == "__main__":
    main()
