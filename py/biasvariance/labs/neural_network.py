"""The neural network lab: an ensemble trains, and its variance splits into two sources."""

from functools import cached_property
from typing import Any

import numpy as np

from biasvariance.charts.complexity import ComplexityAxis
from biasvariance.charts.decomposition import (
    make_fits_chart,
    make_scenario_axes,
    make_tradeoff_chart,
    make_truth_curve,
)
from biasvariance.charts.marks import make_current_marker, make_data_points
from biasvariance.experiments.decomposition import SimulationConfig
from biasvariance.experiments.network_training import TrainingProgress, train_ensemble
from biasvariance.experiments.scenario import Scenario
from biasvariance.figures.chart import Band, Chart, Curve, Mark, make_axis_from_zero
from biasvariance.framework.lab import ExperimentRunner, Lab, Preset, Readout, View
from biasvariance.framework.markup import mark_role
from biasvariance.framework.settings import (
    ChoiceSetting,
    FloatSetting,
    IntegerSetting,
    NumericSetting,
)
from biasvariance.labs.shared import controls
from biasvariance.labs.shared.results import (
    describe_fit,
    get_complexity_axis,
    make_estimate_readout,
    make_readouts,
)
from biasvariance.models.network import Network
from biasvariance.utils.arrays import compute_error_ratio
from biasvariance.utils.number_formatting import format_percent, format_significant, format_value


class NeuralNetworkLab(Lab):
    """Sweeps a network's training time, width or weight decay."""

    name = "neural-network"
    title = "A neural network"
    summary = "Watch networks train: time, width and weight decay all trade bias for variance."

    along = ChoiceSetting(
        "Complexity",
        "steps",
        {"steps": "Training time", "width": "Width", "weight-decay": "Weight decay"},
    )
    steps = controls.make_steps_setting(
        500,
        minimum=5,
        maximum=2000,
        dynamic_maximum=lambda lab: 2000 if lab.along == "steps" else 1000,
    )
    width = IntegerSetting(
        "Width",
        16,
        minimum=1,
        maximum=64,
        dynamic_maximum=lambda lab: 16 if lab.along == "weight-decay" else 64,
        step=0.30103,
        log=True,
        help="The number of hidden units.",
    )
    weight_decay = FloatSetting(
        "Weight decay",
        1e-5,
        minimum=1e-5,
        maximum=0.1,
        step=0.5,
        log=True,
        reverse=True,
        help="What large weights cost. Less decay is more flexible.",
    )
    early_stopping = ChoiceSetting(
        "Early stopping",
        "off",
        {"off": "Off", "on": "On"},
        help="Each network keeps the weights that did best on n further points.",
    )
    learning_rate = FloatSetting(
        "Learning rate",
        0.63,
        minimum=0.01,
        maximum=2,
        step=0.1,
        log=True,
        placement="more",
        help="The size of a gradient step.",
    )
    activation = ChoiceSetting(
        "Activation", "tanh", {"tanh": "Tanh", "relu": "ReLU"}, placement="more"
    )
    n = controls.make_n_setting(15, maximum=60, placement="more")
    sigma = controls.make_sigma_setting(0.4, placement="more")
    truth = controls.make_truth_setting(placement="more")
    datasets = controls.make_datasets_setting(
        20, maximum=40, dynamic_maximum=lambda lab: 40 if lab.n <= 45 else 30
    )
    seed = controls.make_seed_setting()
    tab = controls.make_tabs_setting(
        "second", {"tradeoff": "The tradeoff", "sources": "Sources of variance"}
    )

    actions = (controls.NEW_DATA_ACTION,)
    presets = (
        Preset("Barely trained", {"steps": 5}),
        Preset("Trained too long", {"steps": 2000}),
        Preset("Stop early", {"steps": 2000, "early_stopping": "on"}),
        Preset("One unit", {"along": "width", "width": 1, "steps": 160, "n": 40}),
        Preset(
            "Decay the weights", {"along": "weight-decay", "weight_decay": 0.0032, "steps": 250}
        ),
        Preset(
            "Luck of the start",
            {
                "width": 4,
                "activation": "relu",
                "sigma": 0.1,
                "learning_rate": 0.32,
                "tab": "sources",
            },
        ),
    )

    @cached_property
    def main_slider(self) -> NumericSetting[Any]:
        slider = self.settings[self.along.replace("-", "_")]
        assert isinstance(slider, NumericSetting)
        return slider

    def make_config(self) -> SimulationConfig:
        """Return the simulation along the main slider, whose own value it does not depend on."""
        slider = self.main_slider
        names = {"width", "steps", "weight_decay", "learning_rate", "activation", "seed"}
        model = Network(**{name: self.values[name] for name in names - {slider.name}})
        scenario = Scenario(self.truth, self.n, self.sigma)
        values = slider.get_slider_values(self)
        return SimulationConfig(model, slider.name, values, scenario, self.datasets, self.seed)

    def build_view(self, run: ExperimentRunner) -> View:
        config = self.make_config()
        name, values = config.parameter, config.values
        checkpoints = NeuralNetworkLab.steps.get_slider_values(self)
        if name != "steps":
            checkpoints = checkpoints[: checkpoints.index(self.steps) + 1]
        progress = run(train_ensemble, config, checkpoints, self.early_stopping == "on")
        index = values.index(self.values[name])
        axis = get_complexity_axis(name, values)
        if self.tab == "tradeoff":
            charts = [
                make_fits_chart(progress.estimate, index),
                make_tradeoff_chart(progress.estimate, axis, index),
            ]
        else:
            charts = [_make_twin_chart(progress, index), _make_sources_chart(progress, axis, index)]
        if progress.step_count < checkpoints[-1]:
            sentence = f"Training: step {progress.step_count:,} of {checkpoints[-1]:,}."
        else:
            sentence = self._describe_result(progress, axis, index)
        return View(
            charts,
            _make_readouts(progress, index, run),
            sentence,
            pointer_handlers={1: lambda pointer: {name: values[axis.find_nearest(pointer.x)]}},
        )

    def _describe_result(self, progress: TrainingProgress, axis: ComplexityAxis, index: int) -> str:
        """Return the verdict at `index`, or the sources of the variance."""
        if diverged_count := int(progress.diverged_counts[index]):
            return (
                f"{mark_role('variance', 'Diverged')}: the training error of {diverged_count} of "
                f"{2 * self.datasets} networks exploded, and they are shown as they were before. "
                "Lower the learning rate."
            )
        if self.tab == "sources":
            variance = progress.estimate.variance.value[index]
            share = compute_error_ratio(progress.weight_variance.value[index], variance)
            return (
                f"At {axis.labels[index]} the variance is {format_significant(variance)}: "
                f"{format_percent(1 - share)} comes from {mark_role('variance', 'the data')}, and "
                f"{format_percent(share)} from {mark_role('second', 'the initial weights')}."
            )
        sentence = describe_fit(progress.estimate, axis, index)
        if self.early_stopping == "on":
            stop_step = format_value(progress.stop_steps[index])
            sentence += f" The median network kept its weights from step {stop_step}."
        return sentence


def _make_readouts(progress: TrainingProgress, index: int, run: ExperimentRunner) -> list[Readout]:
    """Return the usual read-outs, with the variance split in two."""
    bias2, variance, noise, total, _, train = make_readouts(progress.estimate, index, run)
    from_weights = make_estimate_readout(
        "weight_variance", "Variance: weights", progress.weight_variance, index, "second", "+"
    )
    from_data = Readout.from_number(
        "data_variance",
        "Variance: data",
        float(variance.value) - float(from_weights.value),
        detail=f"of {variance.text} in all",
        role="variance",
        separator="+",
    )
    return [bias2, from_data, from_weights, noise, total, train._replace(separator="|")]


def _make_twin_chart(progress: TrainingProgress, index: int) -> Chart:
    """Return a chart of the first data set's two networks, among those of the other data sets."""
    estimate = progress.estimate
    scenario = estimate.config.scenario
    x, fits = scenario.grid[:, 0], progress.twin_fits[index]
    marks: list[Mark] = [
        Curve(x, fits[0, 1:20], "fit", "other data", width=1, alpha=0.3),
        make_truth_curve(scenario),
        Curve(x, fits[:, 0], "second", "same data, two starts", width=2.4),
        make_data_points(estimate.example.x[0, :, 0], estimate.example.y[0], "data"),
    ]
    gap = float(np.abs(fits[0, 0] - fits[1, 0]).mean())
    description = f"Two networks trained on the same data differ by {format_significant(gap, 2)}."
    return Chart("Two starts on one data set", description, *make_scenario_axes(scenario), marks)


def _make_sources_chart(progress: TrainingProgress, axis: ComplexityAxis, index: int) -> Chart:
    """Return a chart of the variance along the sweep, stacked by its source."""
    x = axis.positions
    variance, from_weights = progress.estimate.variance.value, progress.weight_variance.value
    y_axis = make_axis_from_zero("variance", 1.1 * float(variance.max()))
    marks: list[Mark] = [
        Band(x, from_weights, variance, "variance", "from the data", alpha=0.5, stacked=True),
        Band(x, 0 * x, from_weights, "second", "from the initial weights", alpha=0.6, stacked=True),
        Curve(x, variance, "variance", "variance", width=2.4),
        *make_current_marker(x[index], variance[index], "variance", y_axis),
    ]
    description = (
        f"At {axis.labels[index]}, {format_significant(from_weights[index])} of a variance of "
        f"{format_significant(variance[index])} comes from the initial weights."
    )
    return Chart("Sources of variance", description, axis.axis, y_axis, marks)
