"""The elastic net: minimise |y - b - Aw|²/2n + αρ|w|₁ + α(1 - ρ)|w|²/2. The lasso has ρ = 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from biasvariance.models.base import Path, Stack
from biasvariance.models.basis import (
    Basis,
    BasisModel,
    BasisPath,
    CenteredProblem,
    count_terms,
)
from biasvariance.models.batches import fit_in_batches
from biasvariance.models.capabilities import get_coefficients
from biasvariance.models.ridge import Ridge
from biasvariance.models.solvers.active_set import ElasticNetSolver

_MAX_L2 = 1e290  # it already predicts the mean, and n times it is finite


def _fit_elastic_net(values: Sequence[float], stack: Stack, model: "ElasticNet") -> Path:
    """Fit every data set of `stack` at each α in `values`."""
    basis, design = Basis.fit_transform(stack.x, model.degree, model.domain)
    problem = CenteredProblem(design, stack.y)
    term_count, n = problem.terms.shape[1:]
    alphas = np.array(values, dtype=float)
    l1 = alphas * model.l1_ratio
    l2 = alphas * (1 - model.l1_ratio)
    weights = np.empty((len(stack.y), len(alphas), term_count))
    is_converged = True
    is_ridge = l1 == 0
    if is_ridge.any():  # without an L1 penalty there is a closed-form solution
        ridge = Ridge(model.degree, domain=model.domain)
        path = ridge.fit_path((n * np.minimum(l2[is_ridge], _MAX_L2)).tolist(), stack)
        weights[:, is_ridge] = get_coefficients(path)[..., 1:].swapaxes(0, 1)
    descending_l1_order = np.argsort(-l1)[: np.count_nonzero(l1)]
    if term_count > 0 and len(descending_l1_order) > 0:
        solver = ElasticNetSolver(l1[descending_l1_order], l2[descending_l1_order])
        solver.solve(problem.terms, problem.y)
        weights[:, descending_l1_order] = solver.weights
        is_converged = bool(solver.is_converged.all())
    path = BasisPath(stack, basis, problem.with_intercept(weights))
    path.converged = is_converged
    return path


@dataclass(unsafe_hash=True)
class ElasticNet(BasisModel):
    """Polynomial regression with both an L1 and an L2 penalty on the coefficients.

    Args:
        degree: The polynomial degree, from 0 to 1,000.
        alpha: The penalty strength α, at least 0.
        l1_ratio: The fraction ρ of the penalty that is L1, from 0 (ridge) to 1 (lasso).
        domain: The interval (low, high) of x that is mapped onto [-1, 1]. None uses the range of
            the training x. It is ignored with several features.

    Attributes:
        coef_: The coefficients, of shape (degree × features,). Set by `fit`.
        intercept_: The intercept, which is not penalized. Set by `fit`.
    """

    degree: int = 1
    alpha: float = 1.0
    l1_ratio: float = 0.5
    domain: tuple[float, float] | None = None

    complexity: ClassVar[str] = "alpha"

    def fit_path(self, values: Sequence[float], stack: Stack) -> Path:
        term_count = count_terms(self.degree, stack)
        working_cells = term_count * (stack.y.shape[1] + len(values) + term_count)
        return fit_in_batches(
            partial(_fit_elastic_net, values, model=self.copy_unfitted()), stack, working_cells
        )


@dataclass(unsafe_hash=True)
class Lasso(BasisModel):
    """Polynomial regression with an L1 penalty, which sets some coefficients to exactly 0.

    Args:
        degree: The polynomial degree, from 0 to 1,000.
        alpha: The penalty strength α, at least 0.
        domain: The interval (low, high) of x that is mapped onto [-1, 1]. None uses the range of
            the training x. It is ignored with several features.

    Attributes:
        coef_: The coefficients, of shape (degree × features,). Set by `fit`.
        intercept_: The intercept, which is not penalized. Set by `fit`.
    """

    degree: int = 1
    alpha: float = 1.0
    domain: tuple[float, float] | None = None

    complexity: ClassVar[str] = "alpha"

    def fit_path(self, values: Sequence[float], stack: Stack) -> Path:
        return self._elastic_net.fit_path(values, stack)

    @property
    def _elastic_net(self) -> ElasticNet:
        """Return the equivalent elastic net."""
        return ElasticNet(self.degree, self.alpha, l1_ratio=1.0, domain=self.domain)
