"""The double descent lab: test error can decrease again past the interpolation threshold."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from biasvariance.charts.complexity import make_count_axis
from biasvariance.charts.decomposition import make_fits_chart
from biasvariance.charts.double_descent import compute_prominences, make_median_error_chart
from biasvariance.charts.marks import make_current_marker
from biasvariance.experiments.decomposition import (
    DecompositionEstimate,
    SimulationConfig,
    simulate_coefficients,
    simulate_decomposition,
)
from biasvariance.experiments.scenario import Scenario
from biasvariance.figures.chart import Axis, Chart, Curve, Rule, make_log_axis
from biasvariance.framework.lab import ExperimentRunner, Lab, Preset, Readout, View
from biasvariance.framework.markup import mark_role
from biasvariance.framework.settings import ChoiceSetting, IntegerSetting
from biasvariance.labs.shared import controls
from biasvariance.labs.shared.results import describe_reliability, judge_estimate
from biasvariance.labs.shared.wording import format_verdict
from biasvariance.models.ridge import Ridge
from biasvariance.utils.arrays import Floats
from biasvariance.utils.number_formatting import format_significant

_MAX_PARAMETERS = 100
_PARAMETER_AXIS = replace(
    make_count_axis("parameter", range(1, _MAX_PARAMETERS + 1)),
    axis=Axis("parameters", 1, _MAX_PARAMETERS, log=True, end_labels=("← simple", "flexible →")),
)
_NORM_DATASET_COUNT = 25
# Ratios of a local maximum of the median error to the higher of the minima on its two sides.
_BUMP_RATIO, _PEAK_RATIO = 1.1, 2


class DoubleDescentLab(Lab):
    """Sweeps the parameter count of a minimum-norm or ridge polynomial beyond n."""

    name = "double-descent"
    title = "Double descent"
    summary = "With far more parameters than points, the smallest exact fit can be a good one."

    parameters = IntegerSetting(
        "Parameters",
        40,
        minimum=1,
        maximum=_MAX_PARAMETERS,
        help="The polynomial's degree, plus one.",
    )
    penalty = ChoiceSetting("Penalty", "none", {"none": "None", "ridge": "Ridge"})
    alpha = controls.make_alpha_setting(
        0.01, minimum=1e-6, maximum=1, is_visible=lambda lab: lab.penalty == "ridge"
    )
    n = controls.make_n_setting(12, minimum=6, maximum=40)
    sigma = controls.make_sigma_setting(0.2)
    basis = controls.make_basis_setting("legendre", "chebyshev")
    truth = controls.make_truth_setting("wiggly", placement="more")
    datasets = controls.make_datasets_setting(100, maximum=500)
    seed = controls.make_seed_setting()
    tab = controls.make_tabs_setting(
        "second", {"error": "Test error", "norm": "Size of the coefficients"}
    )

    actions = (controls.NEW_DATA_ACTION,)
    presets = (
        Preset("The first valley", {"parameters": 6}),
        Preset("The peak", {"parameters": 12}),
        Preset("The second descent", {"parameters": 40}),
        Preset("A little ridge", {"parameters": 12, "penalty": "ridge"}),
        Preset("Another basis", {"parameters": 100, "basis": "chebyshev"}),
    )

    def build_view(self, run: ExperimentRunner) -> View:
        alpha = self.alpha if self.penalty == "ridge" else 0.0
        model = Ridge(alpha=alpha, basis=self.basis, penalize_intercept=True)
        scenario = Scenario(self.truth, self.n, self.sigma)
        config = SimulationConfig(
            model, "degree", tuple(range(_MAX_PARAMETERS)), scenario, self.datasets, self.seed
        )
        estimate = run(simulate_decomposition, config, 10)
        index = self.parameters - 1
        norms = run(_simulate_median_norms, replace(config, datasets=_NORM_DATASET_COUNT))
        threshold_rule = Rule("x", self.n, "ink", "parameters = n")
        if self.tab == "error":
            right_chart = make_median_error_chart(estimate, _PARAMETER_AXIS, index, threshold_rule)
        else:
            y_axis = make_log_axis(
                "median length of the coefficients", max(norms.min(), 0.01), norms.max()
            )
            marks = [
                threshold_rule,
                Curve(_PARAMETER_AXIS.positions, norms, "fit", "‖w‖", width=2.4),
                *make_current_marker(self.parameters, norms[index], "fit", y_axis),
            ]
            description = f"The coefficients are largest at {norms.argmax() + 1} parameters."
            right_chart = Chart(
                "Size of the coefficients", description, _PARAMETER_AXIS.axis, y_axis, marks
            )
        median = estimate.quantiles[1, index]
        total = estimate.total.value[index]
        train = estimate.train.value[index]
        total_detail = "unreliable" if estimate.unreliable[index] else "bias² + variance + noise"
        readouts = [
            Readout.from_number(
                "median", "Median test error", median, detail="over data sets", role="test"
            ),
            Readout.from_number(
                "total", "Mean test error", total, detail=total_detail, role="total"
            ),
            Readout.from_number("train", "Training error", train, role="train"),
            Readout.from_number(
                "norm", "Coefficients' length", norms[index], detail="median", role="fit"
            ),
        ]
        pointer_handlers = {1: lambda pointer: {"parameters": round(pointer.x)}}
        return View(
            [make_fits_chart(estimate, index, 10), right_chart],
            readouts,
            self._describe_regime(estimate, index),
            pointer_handlers=pointer_handlers,
        )

    def _describe_regime(self, estimate: DecompositionEstimate, index: int) -> str:
        """Return a sentence about the error below, at or above the interpolation threshold."""
        medians = estimate.quantiles[1]
        error = mark_role("test", format_significant(medians[index]))
        tolerance = estimate.tolerance
        peak_index, prominence = _find_peak(medians + tolerance, self.n)
        peak = f"{format_significant(medians[peak_index])} at {peak_index + 1} parameters"
        if self.penalty == "ridge":
            if prominence < _BUMP_RATIO:
                effect = "is enough to remove the peak"
            else:
                effect = (
                    f"leaves {'a peak' if prominence >= _PEAK_RATIO else 'only a bump'} of {peak}"
                )
            sentence = f"Median error is {error} here. This penalty on the coefficients {effect}."
        elif self.parameters < self.n - 1:
            verdict = judge_estimate(estimate, index, range(self.n))
            sentence = (
                f"{format_verdict(verdict)}, among the fits with no more parameters than points: "
                f"median error is {error}."
            )
        elif self.parameters <= self.n + 1:
            is_high = medians[index] >= _PEAK_RATIO * medians[: self.n].min() + tolerance
            cause = "the fit has no room to be gentle: " if is_high else ""
            sentence = f"With about as many parameters as points, {cause}median error is {error}."
        else:
            sentence = (
                "Many curves now pass through every point. The one with the smallest coefficients "
                f"scores {error}, against {format_significant(medians[self.n - 1])} at {self.n} "
                "parameters."
            )
            if _BUMP_RATIO * medians[index] + tolerance < medians[self.n - 1]:
                sentence += " How low this second descent goes depends on the basis."
            else:
                sentence += " That is no second descent."
        if self.parameters <= self.n + 1:
            sentence += describe_reliability(estimate, index)
        return sentence


def _find_peak(errors: Floats, n: int) -> tuple[int, float]:
    """Return the index and the prominence of the peak of `errors` from n / 2 to 2n parameters."""
    prominences = compute_prominences(errors)
    index = n // 2 + int(prominences[n // 2 : 2 * n].argmax())
    return index, float(prominences[index])


def _simulate_median_norms(config: SimulationConfig) -> Iterator[Floats]:
    """Yield partial estimates of the median coefficient norm at each swept value."""
    for coefficients in simulate_coefficients(config):
        yield np.median(np.linalg.norm(coefficients, axis=2), axis=1)
