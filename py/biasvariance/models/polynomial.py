"""Least squares on Legendre terms: minimise |y - Aw|², and |w| among the minimisers."""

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
    UnitScaler,
    count_terms,
)
from biasvariance.models.batches import fit_in_batches, select_datasets
from biasvariance.models.solvers.nested_least_squares import (
    compute_nested_leverage,
    solve_nested_least_squares,
)
from biasvariance.models.solvers.orthogonal_polynomials import OrthogonalFit
from biasvariance.utils.arrays import Floats

_MIN_RESIDUAL_FRACTION = 1e-3  # of the total sum of squares; below it, subtraction loses precision
_MAX_TERM_GROWTH = 100  # the factor by which a row may change the condition of the terms


def _find_range_outliers(x: Floats, degree: int) -> NDArray[np.bool_]:
    """Return a mask (n,) of the rows that lie far beyond the range of the others, in any set.

    At such a row, the Chebyshev polynomial of `degree` on that range exceeds `_MAX_TERM_GROWTH`.
    """
    max_t = np.cosh(np.arccosh(_MAX_TERM_GROWTH) / max(degree, 1))
    low, second_low, second_high, high = np.sort(x, axis=1)[:, [0, 1, -2, -1]].swapaxes(0, 1)
    margin = (max_t - 1) / 2
    is_below = x < (second_low - margin * (high - second_low))[:, None]
    is_above = x > (second_high + margin * (second_high - low))[:, None]
    is_outlier: NDArray[np.bool_] = np.any(is_below | is_above, axis=(0, 2))
    return is_outlier


class LegendrePath(BasisPath):
    """A least-squares path for any degree, rank and number of features."""

    def __init__(
        self, degrees: Sequence[int], stack: Stack, domain: tuple[float, float] | None
    ) -> None:
        basis, terms = Basis.fit_transform(stack.x, max(degrees), domain)
        self.term_counts = [count_terms(degree, stack) for degree in degrees]
        weights = solve_nested_least_squares(
            terms, stack.y, self.term_counts, resolution=basis.resolution
        )
        super().__init__(stack, basis, weights)

    def leverage(self) -> Floats:
        return compute_nested_leverage(
            self.basis(self.stack.x), self.term_counts, np.zeros(1), self.basis.resolution
        )


class RecurrencePath(Path):
    """A least-squares path for one feature, by the fast three-term recurrence.

    Data sets on which the recurrence is ill-conditioned fall back on `LegendrePath`.
    """

    def __init__(
        self, degrees: Sequence[int], stack: Stack, domain: tuple[float, float] | None
    ) -> None:
        self.stack = stack
        self.scaler = UnitScaler(stack.x, domain)
        self.degrees = degrees
        self.domain = domain
        self.orthogonal_fit = OrthogonalFit(self.scaler(stack.x)[..., 0], stack.y, max(degrees))
        is_consecutive = list(degrees) == list(range(len(degrees)))
        self.degree_indices = slice(None) if is_consecutive else list(degrees)
        is_ill_conditioned = ~self.orthogonal_fit.is_well_conditioned  # (sets or 1,)
        self.needs_fallback = np.broadcast_to(is_ill_conditioned, len(stack.y))
        self.fallback_path = None
        if self.needs_fallback.any():
            fallback_stack = Stack(stack.x[is_ill_conditioned], stack.y[self.needs_fallback])
            self.fallback_path = LegendrePath(degrees, fallback_stack, domain)

    def predict(self, x_eval: Floats) -> Floats:
        predictions = self.orthogonal_fit.predict(self.scaler(x_eval)[..., 0])[self.degree_indices]
        if self.fallback_path:
            fallback_x_eval = select_datasets(x_eval, self.needs_fallback)
            predictions[:, self.needs_fallback] = self.fallback_path.predict(fallback_x_eval)
        return predictions

    def compute_train_mse(self) -> Floats:
        """Return the training MSE from the total and explained sums of squares.

        If that subtraction would lose precision, the residuals are computed instead.
        """
        total_squares = self.orthogonal_fit.total_squares
        residual_squares = total_squares - self.orthogonal_fit.compute_explained_squares()
        mse: Floats = residual_squares[self.degree_indices] / self.stack.y.shape[1]
        is_near_exact = residual_squares[-1] < _MIN_RESIDUAL_FRACTION * total_squares
        if (self.needs_fallback | is_near_exact).any():
            return super().compute_train_mse()
        return mse

    def leverage(self) -> Floats:
        leverage = self.orthogonal_fit.compute_leverage()[self.degree_indices]
        if self.fallback_path:
            leverage[:, ~self.orthogonal_fit.is_well_conditioned] = self.fallback_path.leverage()
        return leverage

    def coefficients(self) -> Floats:
        return LegendrePath(self.degrees, self.stack, self.domain).coefficients()


@dataclass(unsafe_hash=True)
class Polynomial(BasisModel):
    """Least-squares polynomial regression. For `degree` >= n it is the minimum-norm solution.

    Args:
        degree: The polynomial degree, from 0 to 1,000.
        domain: The interval (low, high) of x that is mapped onto [-1, 1]. None uses the range of
            the training x. It is ignored with several features.

    Attributes:
        coef_: The coefficients of the Legendre terms, of shape (degree × features,). Set by `fit`.
        intercept_: The intercept. Set by `fit`.
    """

    degree: int = 1
    domain: tuple[float, float] | None = None

    complexity: ClassVar[str] = "degree"
    linear: ClassVar[bool] = True

    def estimate_cost(
        self, parameter: str, values: Sequence[Any], n: int, feature_count: int
    ) -> Cost:
        if parameter != "degree" or feature_count > 1 or max(values) >= n:
            return Cost()
        # Near interpolation many sets fall back on QR, whose time is cubic in the degree.
        qr_seconds = 1e-8 * max(values) ** 3 if 1.4 * max(values) >= n else 0
        return Cost(seconds=max(1e-4, qr_seconds))

    def find_exact_loo_rows(
        self, parameter: str, values: Sequence[Any], stack: Stack
    ) -> NDArray[np.bool_]:
        """Return a mask (n,) of the rows that need no leave-one-out refit.

        Least squares does not depend on how its terms are standardized. Its numerical rank can
        depend on the range of x, so a row that alone extends a range far enough is refitted.
        """
        if stack.x.shape[2] == 1:
            return self._find_scale_preserving_rows(parameter, values, stack)
        return ~_find_range_outliers(stack.x, self.get_polynomial_degree(parameter, values) or 0)

    def fit_path(self, values: Sequence[int], stack: Stack) -> Path:
        _, n, feature_count = stack.x.shape
        cells = count_terms(max(values), stack) * (n + len(values))
        if feature_count == 1 and max(values) < n:
            # The recurrence processes one degree at a time, so its batches can be large.
            return fit_in_batches(
                partial(RecurrencePath, values, domain=self.domain),
                stack,
                working_cells=n,
                retained_cells=cells,
            )
        return fit_in_batches(
            partial(LegendrePath, values, domain=self.domain), stack, working_cells=cells
        )
