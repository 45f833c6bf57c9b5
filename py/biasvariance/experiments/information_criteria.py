"""Cp, AIC and BIC: the training error, corrected for its optimism without holding out any row.

    Cp = train + 2 df σ̂² / n        AIC = n ln(train) + 2 df        BIC = n ln(train) + ln(n) df

AIC and BIC are given as exp(criterion / n), which has the same minimum and the units of an error.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from biasvariance.experiments.decomposition import SimulationConfig
from biasvariance.experiments.degrees_of_freedom import estimate_degrees_of_freedom
from biasvariance.models.base import Stack
from biasvariance.models.polynomial import Polynomial
from biasvariance.utils.arrays import Floats
from biasvariance.utils.generators import Pending

CRITERIA = ("cp", "aic", "bic")
_NOISE_DEGREE = 12
_DATASET_COUNT = 20
_MIN_SIGMA = 0.01  # the degrees of freedom of a nonlinear model are measured on the noise


def estimate_noise_variance(stack: Stack) -> Floats:
    """Return σ̂² (sets,), from the residuals of a polynomial that has little bias."""
    n = stack.y.shape[1]
    train_mse: Floats = Polynomial(_NOISE_DEGREE).fit_stack(stack).compute_train_mse()[0]
    variance: Floats = train_mse * n / (n - _NOISE_DEGREE - 1)
    return variance


def estimate_criterion_df(config: SimulationConfig) -> Iterator[Floats | Pending]:
    """Yield the effective degrees of freedom (values,) that the criteria use."""
    scenario = replace(config.scenario, sigma=max(config.scenario.sigma, _MIN_SIGMA))
    return estimate_degrees_of_freedom(replace(config, scenario=scenario, datasets=_DATASET_COUNT))


def compute_criteria(train_mse: Floats, noise_variance: Floats, df: Floats, n: int) -> Floats:
    """Return the criteria (3, values, sets) of `train_mse` (values, sets), as in `CRITERIA`.

    Above n / 2 degrees of freedom they are infinite: near interpolation ln(train) has no bound, so
    AIC and BIC would always pick the most flexible fit.
    """
    df_per_row = df[:, None] / n
    criteria = [
        train_mse + 2 * df_per_row * noise_variance,
        train_mse * np.exp(2 * df_per_row),
        train_mse * np.exp(np.log(n) * df_per_row),
    ]
    return np.where(df_per_row <= max(0.5 + 1e-9, df_per_row.min()), criteria, np.inf)
