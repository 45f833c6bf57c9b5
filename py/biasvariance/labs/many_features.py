"""The many-features lab: shrinking, selecting and interpolating with up to 100 features."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from biasvariance.charts.complexity import ComplexityAxis, make_count_axis
from biasvariance.charts.decomposition import make_tradeoff_chart
from biasvariance.charts.double_descent import compute_prominences, make_median_error_chart
from biasvariance.experiments.decomposition import DecompositionEstimate, SimulationConfig
from biasvariance.experiments.many_features import (
    FeatureEstimate,
    GaussianScenario,
    simulate_features,
)
from biasvariance.figures.chart import Axis, Bars, Chart, Curve, Mark, Points, Rule, round_up
from biasvariance.framework.lab import ExperimentRunner, Lab, Preset, View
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
    describe_reliability,
    get_complexity_axis,
    make_readouts,
)
from biasvariance.models.feature_methods import FeatureMethod
from biasvariance.utils.arrays import Floats
from biasvariance.utils.number_formatting import format_percent, format_significant

_MAX_ROWS, _MAX_UNITS = 120, 200
_PEAK_RATIO = 2  # of the median error to the higher of the minima on its two sides
_HARM_RATIO = 1.1  # of the median error to its minimum over fewer rows
_METHOD_LABELS = {
    "least-squares": "Least squares",
    "ridge": "Ridge",
    "lasso": "Lasso",
    "forward": "Forward selection",
    "random-features": "Random features",
}
_SLIDER_NAMES = {"least-squares": "used", "forward": "selected", "random-features": "units"}

_get_count_axis = lru_cache(maxsize=8)(make_count_axis)
_get_scenario = lru_cache(maxsize=2)(GaussianScenario)  # keeps its matrices between redraws


def _can_sweep_rows(lab: "ManyFeaturesLab") -> bool:
    return lab.model in ("least-squares", "random-features")


def _is_along_rows(lab: "ManyFeaturesLab") -> bool:
    return _can_sweep_rows(lab) and lab.along == "rows"


class ManyFeaturesLab(Lab):
    """Sweeps a method's penalty or number of features, or the number of rows."""

    name = "many-features"
    title = "Many features"
    summary = "With almost as many features as rows, a model must shrink them or choose among them."

    model = ChoiceSetting("Method", "lasso", _METHOD_LABELS)
    along = ChoiceSetting(
        "Vary",
        "features",
        {"features": "The features", "rows": "The rows"},
        is_visible=_can_sweep_rows,
    )
    n = controls.make_n_setting(50, maximum=_MAX_ROWS, step=5, order=2)
    features = IntegerSetting(
        "Features p", 45, minimum=5, maximum=100, step=5, order=2, help="Columns in the data."
    )
    alpha = controls.make_alpha_setting(
        0.056,
        minimum=1e-3,
        maximum=100,
        dynamic_maximum=lambda lab: 1.8 if lab.model == "lasso" else 100,
        is_visible=lambda lab: lab.model in ("ridge", "lasso"),
    )
    used = IntegerSetting(
        "Features used",
        45,
        minimum=1,
        maximum=100,
        dynamic_maximum=lambda lab: lab.features,
        is_visible=lambda lab: lab.model == "least-squares" and not _is_along_rows(lab),
        help="The fit uses this many features, from the first on.",
    )
    selected = IntegerSetting(
        "Features selected",
        5,
        minimum=0,
        maximum=100,
        dynamic_maximum=lambda lab: min(lab.features, lab.n - 5),
        is_visible=lambda lab: lab.model == "forward",
        help="Each step adds the feature that most lowers the training error.",
    )
    units = IntegerSetting(
        "Random features",
        _MAX_UNITS,
        minimum=5,
        maximum=_MAX_UNITS,
        step=5,
        is_visible=lambda lab: lab.model == "random-features",
        help="Each is a random mix of the features, cut off at zero.",
    )
    truth = ChoiceSetting(
        "Truth", "sparse", {"sparse": "Sparse: few matter", "dense": "Dense: all matter"}, order=2
    )
    signals = IntegerSetting(
        "Features that matter",
        5,
        minimum=1,
        maximum=20,
        dynamic_maximum=lambda lab: lab.features,
        is_visible=lambda lab: lab.truth == "sparse",
        placement="more",
    )
    correlation = FloatSetting(
        "Correlation",
        0.5,
        minimum=0,
        maximum=0.95,
        step=0.05,
        placement="more",
        help="Between neighbouring features.",
    )
    sigma = controls.make_sigma_setting(0.5, placement="more")
    datasets = controls.make_datasets_setting(50, maximum=200)
    seed = controls.make_seed_setting()
    tab = controls.make_tabs_setting(
        "first", {"chosen": "How often chosen", "coefficients": "Coefficients"}
    )
    style = controls.make_style_setting(is_visible=lambda lab: not lab.has_threshold)

    actions = (controls.NEW_DATA_ACTION,)
    presets = (
        Preset("No penalty", {"model": "least-squares", "tab": "coefficients"}),
        Preset("Lasso selects", {"alpha": 0.18}),
        Preset(
            "Ridge shrinks",
            {"model": "ridge", "alpha": 0.32, "truth": "dense", "tab": "coefficients"},
        ),
        Preset("Too greedy", {"model": "forward", "selected": 20}),
        Preset(
            "Double descent",
            {"model": "random-features", "features": 20, "sigma": 0.1, "tab": "coefficients"},
        ),
        Preset(
            "More data hurts",
            {"model": "least-squares", "along": "rows", "n": 45, "tab": "coefficients"},
        ),
    )

    @cached_property
    def main_slider(self) -> NumericSetting[Any]:
        name = "n" if _is_along_rows(self) else _SLIDER_NAMES.get(self.model, "alpha")
        slider = self.settings[name]
        assert isinstance(slider, NumericSetting)
        return slider

    @property
    def threshold(self) -> int:
        """Return the main slider's value at which least squares has as many terms as rows."""
        if not _is_along_rows(self):
            return self.n
        return self.units if self.model == "random-features" else self.features

    @property
    def has_threshold(self) -> bool:
        """Return whether the main slider of a least-squares method reaches `threshold`."""
        if self.model == "least-squares" and not _is_along_rows(self):
            return self.features >= self.n
        return _can_sweep_rows(self)

    def make_config(self) -> SimulationConfig:
        """Return the simulation along the main slider."""
        along_rows = _is_along_rows(self)
        scenario = _get_scenario(
            n=_MAX_ROWS if along_rows else self.n,
            sigma=self.sigma,
            features=self.features,
            correlation=self.correlation,
            signal_count=self.signals if self.truth == "sparse" else 0,
        )
        unit_count = self.units if along_rows else _MAX_UNITS
        method = FeatureMethod(
            self.model, along_rows=along_rows, unit_count=unit_count, seed=self.seed
        )
        values = self.main_slider.get_slider_values(self)
        return SimulationConfig(method, "level", values, scenario, self.datasets, self.seed)

    def build_view(self, run: ExperimentRunner) -> View:
        config = self.make_config()
        result = run(simulate_features, config)
        estimate, values, name = result.decomposition, config.values, self.main_slider.name
        index = values.index(self.values[name])
        if name == "alpha":
            axis = get_complexity_axis(name, values)
        else:
            axis = _get_count_axis("row" if name == "n" else "feature", values)
        assert isinstance(config.scenario, GaussianScenario)
        truth = config.scenario.coefficients
        if self.has_threshold:
            rules = [Rule("x", self.threshold, "ink", "features = rows")]
            is_in_range = self.threshold <= values[-1]
            right_chart = make_median_error_chart(
                estimate, axis, index, *(rules if is_in_range else ())
            )
            sentence = self._describe_peak(estimate, axis, index)
        else:
            right_chart = make_tradeoff_chart(estimate, axis, index, self.style)
            sentence = describe_fit(estimate, axis, index)
        if self.tab == "coefficients":
            left_chart = _make_coefficient_chart(result, truth, index)
        else:
            left_chart = _make_selection_chart(result, truth, index)
            if self.model in ("lasso", "forward"):
                sentence += f" {left_chart.description}"
        return View(
            [left_chart, right_chart],
            make_readouts(estimate, index, run),
            sentence,
            pointer_handlers={1: lambda pointer: {name: values[axis.find_nearest(pointer.x)]}},
        )

    def _describe_peak(
        self, estimate: DecompositionEstimate, axis: ComplexityAxis, index: int
    ) -> str:
        """Return a sentence on the median error at `index`, and on its peak."""
        medians = estimate.quantiles[1]
        padded_medians = medians + estimate.tolerance

        def format_point(point_index: int) -> str:
            return f"{format_significant(medians[point_index])} at {axis.labels[point_index]}"

        error = mark_role("test", format_significant(medians[index]))
        sentence = f"At {axis.labels[index]} the median error is {error}."
        best_earlier_index = int(medians[: index + 1].argmin())
        is_harmed = padded_medians[index] > _HARM_RATIO * padded_medians[best_earlier_index]
        if _is_along_rows(self) and is_harmed:
            sentence += f" More data has hurt: it was {format_point(best_earlier_index)}."
        prominences = compute_prominences(padded_medians)
        peak_index = int(prominences.argmax())
        if prominences[peak_index] >= _PEAK_RATIO:
            is_at_threshold = abs(axis.positions[peak_index] - self.threshold) <= 1
            cause = ", where a fit can only just match every row" if is_at_threshold else ""
            later_index = peak_index + int(medians[peak_index:].argmin())
            sentence += (
                f" It peaks at {format_point(peak_index)}{cause}, and descends again to "
                f"{format_point(later_index)}."
            )
        else:
            sentence += " This slider shows no high peak with a descent after it."
        return sentence + describe_reliability(estimate, index)


def _make_feature_axis(feature_count: int) -> Axis:
    return Axis("feature", 0, feature_count + 1, integer_ticks=True)


def _make_selection_chart(result: FeatureEstimate, truth: Floats, index: int) -> Chart:
    """Return a chart of the fraction of the fits that use each feature."""
    x, rates, matters = np.arange(1, len(truth) + 1), result.selection_rate[index], truth != 0
    marks: list[Mark] = [Bars(x[matters], 0, rates[matters], "first", "matters", width=0.8)]
    description = (
        f"An average fit uses {rates[matters].sum():.1f} of the {matters.sum()} that "
        f"{'matter' if matters.sum() > 1 else 'matters'}"
    )
    if not matters.all():
        marks.append(
            Bars(x[~matters], 0, rates[~matters], "second", "irrelevant", width=0.5, alpha=0.7)
        )
        description += f", and {rates[~matters].sum():.1f} of the other {(~matters).sum()}"
    # A feature that matters has a marker too, which shows even if no fit uses it.
    marks.append(Points(x[matters], rates[matters], "first", size=5))
    y_axis = Axis("share of the fits that use it", 0, 1.04, format=format_percent)
    return Chart(
        "How often chosen", f"{description}.", _make_feature_axis(len(truth)), y_axis, marks
    )


def _make_coefficient_chart(result: FeatureEstimate, truth: Floats, index: int) -> Chart:
    """Return a chart of each coefficient's true value, and its mean and spread over the fits."""
    x, mean, deviation = np.arange(1, len(truth) + 1), result.mean[index], result.deviation[index]
    limit = round_up(1.7 * float(np.abs(truth).max()))
    marks: list[Mark] = [
        Curve([0, len(truth) + 1], [0, 0], "muted", width=1),
        Bars(x, mean - deviation, mean + deviation, "variance", "± 1 SD", alpha=0.7),
        Points(x, truth, "truth", "truth", size=6, hollow=True),
        Points(x, mean, "bias", "average fit", size=4.5),
    ]
    bias, spread = (format_significant(gap.mean(), 2) for gap in (np.abs(mean - truth), deviation))
    description = (
        f"An average coefficient is typically {bias} from the truth, and one fit's {spread} from "
        "the average."
    )
    y_axis = Axis("coefficient", -limit, limit)
    return Chart("Coefficients", description, _make_feature_axis(len(truth)), y_axis, marks)
