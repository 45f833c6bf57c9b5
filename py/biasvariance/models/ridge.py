"""Ridge regression: minimise |y - b - Aw|² + α|w|², and |w| among the minimisers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from biasvariance.models.base import Cost, Path, Stack
from biasvariance.models.basis import (
    Basis,
    BasisModel,
    BasisPath,
    CenteredProblem,
    count_terms,
)
from biasvariance.models.batches import fit_in_batches
from biasvariance.models.solvers.nested_least_squares import (
    compute_nested_leverage,
    solve_nested_least_squares,
)
from biasvariance.models.solvers.ridge_svd import RidgeSVD
from biasvariance.utils.arrays import Floats


class RidgePath(BasisPath):
    """Ridge fits at each α or at each degree, from one factorization.

    Either `alphas` or `degrees` has length 1.
    """

    def __init__(
        self, alphas: Sequence[float], degrees: Sequence[int], stack: Stack, model: "Ridge"
    ) -> None:
        self.alphas = np.array(alphas, dtype=float)
        self.has_free_intercept = not model.penalize_intercept
        unpenalized_count = 1 if self.has_free_intercept else 0
        self.term_counts = [count_terms(degree, stack) - unpenalized_count for degree in degrees]
        basis, terms = Basis.fit_transform(stack.x, max(degrees), model.domain, model.basis)
        self.resolution = basis.resolution
        if self.resolution is not None:
            self.resolution = self.resolution[:, unpenalized_count:]
        if self.has_free_intercept:
            problem = CenteredProblem(terms, stack.y)
            weights = problem.with_intercept(self._solve(problem.terms, problem.y))
        else:
            weights = self._solve(terms, stack.y)
        super().__init__(stack, basis, weights)

    def _solve(self, terms: Floats, y: Floats) -> Floats:
        """Return the weights (sets, values, terms) for `terms` (sets or 1, terms, n)."""
        if len(self.term_counts) == 1:
            return RidgeSVD(terms, self.alphas, resolution=self.resolution).solve(y)
        return solve_nested_least_squares(
            terms,
            y,
            self.term_counts,
            self.alphas[0],
            is_centered=self.has_free_intercept,
            resolution=self.resolution,
        )

    def leverage(self) -> Floats:
        terms = self.basis(self.stack.x)
        if self.has_free_intercept:
            terms = CenteredProblem(terms, self.stack.y).terms
        leverage = compute_nested_leverage(terms, self.term_counts, self.alphas, self.resolution)
        if self.has_free_intercept:
            leverage += 1 / terms.shape[2]
        return leverage


@dataclass(unsafe_hash=True)
class Ridge(BasisModel):
    """Polynomial regression with an L2 penalty on the coefficients.

    Args:
        degree: The polynomial degree, from 0 to 1,000.
        alpha: The penalty strength α, at least 0.
        domain: The interval (low, high) of x that is mapped onto [-1, 1]. None uses the range of
            the training x. It is ignored with several features.
        basis: "legendre", "chebyshev", "monomial" (the powers of x mapped onto [0, 1]) or
            "gaussian" (`degree` evenly spaced bumps).
        penalize_intercept: Whether the penalty includes the intercept.

    Attributes:
        coef_: The coefficients, of shape (degree × features,). Set by `fit`.
        intercept_: The intercept. Set by `fit`.
    """

    degree: int = 1
    alpha: float = 1.0
    domain: tuple[float, float] | None = None
    basis: str = "legendre"
    penalize_intercept: bool = False

    complexity: ClassVar[str] = "alpha"
    linear: ClassVar[bool] = True

    def get_polynomial_degree(self, parameter: str, values: Sequence[Any]) -> int | None:
        if "gaussian" in (values if parameter == "basis" else [self.basis]):
            return None
        return super().get_polynomial_degree(parameter, values)

    def estimate_cost(
        self, parameter: str, values: Sequence[Any], n: int, feature_count: int
    ) -> Cost:
        if parameter == "degree" and max(values) >= n:  # each degree near n may need an SVD
            return Cost(seconds=max(Cost().seconds, 1e-5 * n * n))
        return Cost()

    def find_exact_loo_rows(
        self, parameter: str, values: Sequence[Any], stack: Stack
    ) -> NDArray[np.bool_]:
        """Return a mask (n,) of the rows that need no leave-one-out refit.

        Several features are standardized, so omitting any row changes the scale of the penalty.
        """
        if stack.x.shape[2] > 1:
            return np.zeros(stack.y.shape[1], dtype=bool)
        return self._find_scale_preserving_rows(parameter, values, stack)

    def fit_path(self, values: Sequence[float], stack: Stack) -> Path:
        return self._fit(values, [self.degree], stack)

    def fit_sweep(self, parameter: str, values: Sequence[Any], stack: Stack) -> Path:
        if parameter == "degree" and self.basis != "gaussian":  # a further bump moves the others
            return self._fit([self.alpha], values, stack)
        return super().fit_sweep(parameter, values, stack)

    def _fit(self, alphas: Sequence[float], degrees: Sequence[int], stack: Stack) -> Path:
        working_cells = count_terms(max(degrees), stack) * (
            stack.y.shape[1] + len(alphas) * len(degrees)
        )
        fit_batch = partial(RidgePath, alphas, degrees, model=self.copy_unfitted())
        return fit_in_batches(fit_batch, stack, working_cells)
