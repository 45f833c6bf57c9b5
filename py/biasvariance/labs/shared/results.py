"""Presents a decomposition as read-outs, as a sentence and as a script."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from biasvariance.charts.complexity import ComplexityAxis, make_complexity_axis
from biasvariance.experiments.closed_form import compute_closed_form, has_closed_form
from biasvariance.experiments.decomposition import DecompositionEstimate, SimulationConfig
from biasvariance.experiments.moments import Estimate
from biasvariance.experiments.verdict import FitErrors, Sweep, Verdict, judge_fit
from biasvariance.figures.theme import Role
from biasvariance.framework.lab import ExperimentRunner, Readout, Separator
from biasvariance.framework.markup import mark_role
from biasvariance.labs.shared.wording import format_verdict
from biasvariance.utils.number_formatting import (
    format_estimate,
    format_percent,
    format_significant,
    format_standard_error,
)

BIAS_LABEL = mark_role("bias", "bias²")
VARIANCE_LABEL = mark_role("variance", "variance")
NOISE_LABEL = mark_role("noise", "noise")
_MAX_OMITTED_FRACTION = 0.01  # of the total: a larger bias² never reads "≈ 0"

# Equal sweeps share one axis object, because a chart's static marks are cached by its identity.
get_complexity_axis = lru_cache(maxsize=8)(make_complexity_axis)


def make_estimate_readout(
    name: str, label: str, term: Estimate, index: int, role: Role, separator: Separator = ""
) -> Readout:
    """Return the read-out of `term` at `index`, clipped at zero, with its standard error."""
    value, se = max(float(term.value[index]), 0), float(term.se[index])
    return Readout.from_number(
        name, label, value, detail=format_standard_error(se), role=role, separator=separator
    )


def make_bias_readout(
    bias2: Estimate, index: int, other_terms: float, separator: Separator = ""
) -> Readout:
    """Return the read-out of `bias2` at `index`, which adds to `other_terms` to give a total.

    Within two standard errors of zero it reads "≈ 0", unless the sum would then look wrong.
    """
    readout = make_estimate_readout("bias2", "Bias²", bias2, index, "bias", separator)
    value = float(readout.value)
    text = format_estimate(value, float(bias2.se[index]))
    if text == readout.text or value <= _MAX_OMITTED_FRACTION * (value + other_terms):
        return readout._replace(text=text)
    return readout._replace(detail=f"{readout.detail} · may be 0")


def make_readouts(
    estimate: DecompositionEstimate, index: int, run: ExperimentRunner
) -> list[Readout]:
    """Return read-outs for bias² + variance + noise = total, and measured and training error."""
    exact = run(compute_closed_form, estimate.config) if has_closed_form(estimate.config) else None

    def make_term_readout(name: str, label: str, role: Role, separator: Separator = "") -> Readout:
        term = getattr(estimate, name)
        if name == "bias2":
            readout = make_bias_readout(
                term, index, estimate.variance.value[index] + estimate.noise
            )
        else:
            readout = make_estimate_readout(name, label, term, index, role, separator)
        if name == "total" and estimate.unreliable[index]:
            return readout._replace(
                detail=f"unreliable · median {format_significant(estimate.quantiles[1, index])}"
            )
        if exact:
            value = getattr(exact, "total" if name == "measured" else name)[index]
            return readout._replace(detail=f"{readout.detail} · exact {format_significant(value)}")
        return readout

    return [
        make_term_readout("bias2", "Bias²", "bias"),
        make_term_readout("variance", "Variance", "variance", "+"),
        Readout.from_number(
            "noise", "Noise", estimate.noise, detail="σ², exact", role="noise", separator="+"
        ),
        make_term_readout("total", "Total", "total", "="),
        make_term_readout("measured", "Measured test", "test", "|"),
        make_term_readout("train", "Training error", "train"),
    ]


def describe_reliability(estimate: DecompositionEstimate, index: int) -> str:
    """Return a sentence that says why the estimates at `index` are unreliable, or ""."""
    if not estimate.converged:
        return " The solver stopped short of its tolerance on some fits."
    if not estimate.unreliable[index]:
        return ""
    low, median, high = map(format_significant, estimate.quantiles[:, index])
    return (
        f" These means are unreliable: one data set in {estimate.dataset_count:,} supplies "
        f"{format_percent(estimate.dominant_fraction[index])} of the error. The median fit scores "
        f"{median} (10–90%: {low} to {high})."
    )


def judge_estimate(estimate: DecompositionEstimate, index: int, order: Sequence[int]) -> Verdict:
    """Return the verdict on the value at `index`.

    `order` lists the indices of the values to compare, from the simplest to the most flexible. It
    is empty if the swept parameter does not change flexibility.
    """
    totals = estimate.total.value
    errors = FitErrors(
        total=totals[index],
        noise=estimate.noise,
        bias2=estimate.bias2.significant[index],
        variance=estimate.variance.value[index],
        signal=estimate.signal,
        tolerance=estimate.tolerance,
    )
    if not order:
        return judge_fit(errors, Sweep(totals, index, None, estimate.errors))
    indices = list(order)
    flexibility = np.arange(len(indices), dtype=float)
    sweep = Sweep(totals[indices], indices.index(index), flexibility, estimate.errors[indices])
    verdict = judge_fit(errors, sweep)
    return verdict._replace(best_index=indices[verdict.best_index])


def describe_fit(
    estimate: DecompositionEstimate,
    complexity_axis: ComplexityAxis,
    index: int,
    *,
    is_ordered: bool = True,
) -> str:
    """Return the verdict on the value at `index`, with its cause and the best alternative.

    `is_ordered` is whether the values of `complexity_axis` differ in flexibility.
    """
    verdict = judge_estimate(estimate, index, complexity_axis.order if is_ordered else ())
    total = estimate.total.value
    current_label = complexity_axis.labels[index]
    if verdict.is_exact:
        return (
            f"{format_verdict(verdict)}: at {current_label} the fits all but match the truth, and "
            f"the total is {format_significant(total[index])}."
        )
    # The chart marks this index, which differs from the verdict's only among ties.
    best_index = estimate.best_index
    best_label = complexity_axis.labels[best_index]
    bias2, variance = estimate.bias2.value, estimate.variance.value
    bias_share, variance_share, noise_share = (
        format_percent(term / total[index])
        for term in (bias2[index], variance[index], estimate.noise)
    )
    label = format_verdict(verdict)
    caveat = describe_reliability(estimate, index)
    if verdict.condition == "about-right":
        if index == best_index:
            label, comparison = mark_role("total", "Sweet spot"), "is lowest"
        else:
            comparison = f"is close to its lowest, at {best_label}"
        noise_clause = ""
        if estimate.noise:
            noise_clause = f"; {noise_share} is {NOISE_LABEL}, which no model can remove"
        return (
            f"{label}: at {current_label} the total {comparison}. Of its error {bias_share} is "
            f"{BIAS_LABEL} and {variance_share} {VARIANCE_LABEL}{noise_clause}.{caveat}"
        )

    bias_clause = f"{BIAS_LABEL} is {bias_share} of the error"
    variance_clause = f"{VARIANCE_LABEL} is {variance_share} of the error"
    is_underfitting = verdict.condition == "underfitting"
    is_excess_bias = bias2[index] - bias2[best_index] > variance[index] - variance[best_index]
    if verdict.condition == "both":
        cause = (
            f"at {current_label} {bias_clause}, which is underfitting, and {VARIANCE_LABEL} "
            f"{variance_share}, which is overfitting"
        )
    elif verdict.is_near_best:
        fault = bias_clause if is_underfitting else variance_clause
        if is_underfitting and bias2[index] > estimate.signal / 2:
            fault = f"it misses most of the pattern, and {fault}"
        cause = f"{current_label} is about the best that this slider offers, yet {fault}"
    elif is_underfitting and (is_excess_bias or bias2[index] > variance[index]):
        cause = f"at {current_label} even the average fit misses the truth, and {bias_clause}"
    elif is_underfitting:
        cause = f"{current_label} is on the simple side of the best, though {variance_clause}"
    elif is_excess_bias and bias2[index] > variance[index]:
        cause = f"{current_label} is on the flexible side of the best, though {bias_clause}"
    else:
        cause = f"at {current_label} each fit follows its own data set, and {variance_clause}"
    if caveat or verdict.is_near_best:
        return f"{label}: {cause}.{caveat}"
    return (
        f"{label}: {cause}. The total falls to {format_significant(total[best_index])} at "
        f"{best_label}."
    )


def make_script_generator(config: SimulationConfig, index: int) -> Callable[[], str]:
    """Return a function that generates the `bv.decompose` script for sweep `index`."""

    def make_script() -> str:
        model = config.model.with_params(**{config.parameter: config.values[index]})
        return (
            f"model = bv.{model!r}\n"
            f"scenario = bv.{config.scenario!r}\n"
            "result = bv.decompose(model, scenario, "
            f"datasets={config.datasets}, seed={config.seed})\n"
            'names = ["bias2", "variance", "noise", "total", "measured", "train"]\n'
            "numbers = {name: getattr(result, name) for name in names}\n"
        )

    return make_script
