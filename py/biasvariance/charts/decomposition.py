"""Charts of a bias-variance decomposition, used by the labs and by `.plot()`."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from biasvariance.charts.complexity import ComplexityAxis
from biasvariance.charts.marks import (
    MSE_LABEL,
    make_best_rule,
    make_current_marker,
    make_data_points,
    make_stacked_bands,
)
from biasvariance.experiments.decomposition import DecompositionEstimate
from biasvariance.experiments.scenario import Scenario
from biasvariance.figures.chart import (
    Axis,
    Band,
    Bars,
    Chart,
    Curve,
    Mark,
    Points,
    Rule,
    make_axis_around,
    make_axis_from_zero,
    make_log_axis,
    round_up,
)
from biasvariance.utils.arrays import Floats
from biasvariance.utils.number_formatting import format_significant

_MAX_SET_CURVES = 50


@lru_cache(maxsize=8)
def make_scenario_axes(scenario: Scenario) -> tuple[Axis, Axis]:
    """Return x and y axes that contain the true function and its noise, for any model."""
    truth = scenario.evaluate_truth(scenario.grid)
    padding = round_up(max(2.5 * scenario.sigma, 0.35 * float(np.ptp(truth))))
    y_axis = make_axis_around("y", [truth.min() - padding, truth.max() + padding], margin=0)
    return Axis("x", *scenario.domain), y_axis


@lru_cache(maxsize=8)
def make_truth_curve(scenario: Scenario) -> Curve:
    """Return the scenario's true function as a dashed curve."""
    x = scenario.scale_to_domain(np.linspace(0.005, 0.995, 199))
    return Curve(x, scenario.evaluate_truth(x[:, None]), "truth", "truth", width=1.8, dash="dashed")


def make_fits_chart(estimate: DecompositionEstimate, index: int, fit_count: int = 20) -> Chart:
    """Return a chart of up to `fit_count` fits at sweep `index`, their mean and the truth."""
    scenario = estimate.config.scenario
    curves = estimate.get_curves(index)
    mean, standard_deviation = curves.mean, np.sqrt(curves.variance)
    fits = curves.fits[:fit_count]
    fit_alpha = min(0.7, 1.5 / max(len(fits), 1) ** 0.5)
    marks: list[Mark] = [
        Band(
            curves.x,
            mean - standard_deviation,
            mean + standard_deviation,
            "variance",
            "spread",
            alpha=0.16,
        ),
        Curve(curves.x, fits, "fit", "fits", width=1.0, alpha=fit_alpha),
        Band(curves.x, curves.truth, mean, "bias", "bias", alpha=0.42),
        make_truth_curve(scenario),
        Curve(curves.x, mean, "average", "average", width=2.6),
        make_data_points(estimate.example.x[0, :, 0], estimate.example.y[0], "data"),
    ]
    rms_bias, rms_deviation = np.sqrt(np.mean([curves.bias2, curves.variance], axis=1)).tolist()
    description = (
        f"{len(fits)} fits, their average and the truth. The average is typically "
        f"{format_significant(rms_bias, 2)} from the truth, and a fit "
        f"{format_significant(rms_deviation, 2)} from the average."
    )
    return Chart("Refits on new data", description, *make_scenario_axes(scenario), marks)


def _make_unreliable_marks(x: Floats, estimate: DecompositionEstimate) -> list[Mark]:
    """Return the median and the 10–90% range at each value whose mean error is unreliable."""
    is_unreliable = estimate.unreliable
    if not is_unreliable.any():
        return []
    low, median, high = estimate.quantiles[:, is_unreliable]
    return [
        Bars(x[is_unreliable], low, high, "ink", alpha=0.6),
        Points(
            x[is_unreliable], median, "ink", "unreliable: median, 10–90%", size=6, shape="diamond"
        ),
    ]


@lru_cache(maxsize=4)
def _make_static_marks(
    estimate: DecompositionEstimate,
    complexity_axis: ComplexityAxis,
    style: str,
    reference_minima: tuple[float, ...],
) -> tuple[Axis, list[Mark]]:
    """Return the tradeoff chart's y axis and the marks that do not depend on the slider.

    The axis also covers `reference_minima`, the lowest point of each other curve.
    """
    x = complexity_axis.positions
    order = complexity_axis.order
    total = estimate.total.value
    simplest_total = float(total[complexity_axis.simplest_index])
    simplest_total = max([simplest_total, *reference_minima])
    y_axis = make_axis_from_zero(MSE_LABEL, 1.8 * simplest_total)
    if style == "log":
        min_total = min([float(total.min()), *reference_minima])
        y_axis = make_log_axis(
            MSE_LABEL,
            max(min_total / 100, simplest_total / 1e6),
            min(
                max(total.max(), 1.8 * simplest_total if reference_minima else 0),
                1e4 * simplest_total,
            ),
        )
    marks: list[Mark]
    if style == "stacked":
        marks = make_stacked_bands(
            x[order],
            estimate.noise,
            estimate.bias2.significant[order],
            estimate.variance.value[order],
            has_text=True,
        )
    elif style == "sets":
        errors = estimate.errors[order, :_MAX_SET_CURVES].T + estimate.noise
        train_errors = estimate.train_errors[order, :_MAX_SET_CURVES].T
        marks = [
            Curve(x[order], errors, "total", width=0.8, alpha=0.16, marks_overflow=False),
            Curve(x[order], train_errors, "train", width=0.8, alpha=0.16, marks_overflow=False),
            Curve(x[order], np.full_like(x, estimate.noise), "noise", "noise", 1.5, "dotted"),
            Curve(x[order], estimate.train.value[order], "train", "training error", 2.4, "dashed"),
        ]
    else:
        marks = [
            Curve(x[order], estimate.bias2.significant[order], "bias", "bias²"),
            Curve(x[order], estimate.variance.value[order], "variance", "variance", dash="dashed"),
            Curve(
                x[order],
                np.full_like(x, estimate.noise),
                "noise",
                "noise",
                width=1.5,
                dash="dotted",
            ),
            Curve(x[order], estimate.train.value[order], "train", "training error", width=1.2),
        ]
    best_index = estimate.best_index
    marks += [
        Curve(x[order], total[order], "total", "total", width=2.8),
        *_make_unreliable_marks(x, estimate),
        Points(x[best_index], total[best_index], "total", size=7, hollow=True),
        make_best_rule(x[best_index], complexity_axis.labels[best_index]),
    ]
    return y_axis, marks


@lru_cache(maxsize=4)
def _make_table_marks(
    estimate: DecompositionEstimate, complexity_axis: ComplexityAxis
) -> list[Mark]:
    """Return the estimates that the read-outs show, even where bias² is drawn as zero."""
    columns = {
        "bias²": estimate.bias2.value,
        "variance": estimate.variance.value,
        "noise": np.full_like(estimate.total.value, estimate.noise),
        "total": estimate.total.value,
        "training error": estimate.train.value,
        "SE of bias²": estimate.bias2.se,
    }
    if estimate.unreliable.any():
        columns |= zip(("10%", "median", "90%"), estimate.quantiles, strict=True)
    order = complexity_axis.order
    x = complexity_axis.positions[order]
    return [Curve(x, values[order], "ink", name) for name, values in columns.items()]


def make_tradeoff_chart(
    estimate: DecompositionEstimate,
    complexity_axis: ComplexityAxis,
    index: int,
    style: str = "stacked",
    reference_curves: Sequence[Curve] = (),
) -> Chart:
    """Return a chart of the error terms against complexity, with a marker at sweep `index`.

    `style` is "stacked", "lines", "log" for lines on a log axis, or "sets" for the training and
    test error of each training set.
    """
    reference_minima = tuple(float(np.min(curve.y)) for curve in reference_curves)
    y_axis, static_marks = _make_static_marks(estimate, complexity_axis, style, reference_minima)
    total = estimate.total.value
    best_index = estimate.best_index
    marks = [
        *static_marks,
        *reference_curves,
        *make_current_marker(complexity_axis.positions[index], total[index], "total", y_axis),
    ]
    description = (
        f"Bias², variance and noise against {complexity_axis.axis.label}. Their total is lowest, "
        f"{format_significant(total[best_index])}, at {complexity_axis.labels[best_index]}; at "
        f"{complexity_axis.labels[index]} it is {format_significant(total[index])}."
    )
    table_marks = [*_make_table_marks(estimate, complexity_axis), *reference_curves]
    return Chart(
        "The tradeoff", description, complexity_axis.axis, y_axis, marks, table_marks=table_marks
    )


def make_pointwise_chart(
    estimate: DecompositionEstimate,
    index: int,
    point_index: int | None = None,
    reference_curves: Sequence[Curve] = (),
) -> Chart:
    """Return a chart of the error terms against x at sweep `index`, marked at `point_index`."""
    curves = estimate.get_curves(index)
    x, bias2, variance = curves.x, curves.bias2, curves.variance
    total = bias2 + variance + estimate.noise
    significant_bias2 = np.where(bias2 > 3 * variance / estimate.dataset_count, bias2, 0)
    # The whole sweep sets the scale, so that the axis is fixed while the slider moves.
    mean_errors = estimate.noise + estimate.range_error
    reference_heights = [2 * float(np.median(np.asarray(curve.y))) for curve in reference_curves]
    y_axis = make_axis_from_zero(
        MSE_LABEL, max(4 * mean_errors.min(), mean_errors[[0, -1]].min(), *reference_heights)
    )
    total_curves = [Curve(x, total, "total", "total"), *reference_curves]
    marks = [
        *make_stacked_bands(x, estimate.noise, significant_bias2, variance),
        *total_curves,
    ]
    if point_index is not None:
        marks += [
            Rule("x", x[point_index], "ink", moving=True),
            *make_current_marker(x[point_index], total[point_index], "total", y_axis),
        ]
    worst_index = int(total.argmax())
    description = (
        "Bias², variance and noise at each x. Their total is highest, "
        f"{format_significant(total[worst_index])}, at x = {format_significant(x[worst_index], 2)}."
    )
    return Chart(
        "Where the error lives",
        description,
        make_scenario_axes(estimate.config.scenario)[0],
        y_axis,
        marks,
        table_marks=[*make_stacked_bands(x, estimate.noise, bias2, variance), *total_curves],
    )
