"""Polynomial basis terms of x, scaled so that they are well conditioned."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from biasvariance.models.base import Model, Path, Stack
from biasvariance.models.batches import MAX_MATMUL_CELLS
from biasvariance.models.capabilities import get_coefficients
from biasvariance.utils.arrays import Floats
from biasvariance.utils.chunking import make_chunk_slices

_MIN_TERM_STD = 1e-12  # terms lie in [-1, 1], so a smaller deviation is rounding error
_MAX_TERM_EXPONENT = 150  # of 10; the square of a term must stay finite
_EPSILON = float(np.finfo(float).eps)
_GAUSSIAN_SCALE = 4.8  # a bump's deviation times the bump count: 24 have a tenth of the domain
_MAX_RESOLUTION = 1e-4  # of a standardized term, so that a coarse feature hides no other


class BasisModel(Model):
    """A model on polynomial terms. Each subclass declares `degree` and `domain` as fields."""

    degree: int
    domain: tuple[float, float] | None

    def get_polynomial_degree(self, parameter: str, values: Sequence[Any]) -> int | None:
        return int(max(values) if parameter == "degree" else self.degree)

    def with_domain(self, domain: tuple[float, float]) -> Self:
        return self.with_params(domain=self.domain or domain)

    def check_training_data(self, stack: Stack) -> None:
        """Raise a ValueError if `domain` is so unlike the range of x that terms are lost."""
        if self.domain is None or stack.x.shape[2] > 1:
            return
        low, high = float(stack.x.min()), float(stack.x.max())
        start, stop = self.domain
        extent = max(high - start, stop - low) / (stop - start)
        is_valid = self.degree * math.log10(4 * extent) < _MAX_TERM_EXPONENT or extent <= 1
        is_similar = extent <= 1 and high - low >= (stop - start) / 2
        if is_valid and not is_similar and not self.get_params().get("alpha"):
            # Without a penalty, the training error does not depend on the domain.
            mse, expected_mse = (
                model.fit_stack(stack).compute_train_mse().item()
                for model in (self, self.with_params(domain=None))
            )
            is_valid = mse <= expected_mse + 1e-6 * stack.y.var() + 1e-24 * stack.y.mean() ** 2
        if not is_valid:
            raise ValueError(
                f"domain={self.domain} is too unlike the range of x, ({low:g}, {high:g}), to fit "
                f"degree={self.degree} in floating point: pass that range, or domain=None"
            )

    def _find_scale_preserving_rows(
        self, parameter: str, values: Sequence[Any], stack: Stack
    ) -> NDArray[np.bool_]:
        """Return a mask (n,) of the rows whose omission changes no data set's `UnitScaler`."""
        domains = values if parameter == "domain" else [self.domain]
        preserves_scale = np.ones(stack.y.shape[1], dtype=bool)
        if any(domain is None for domain in domains):
            preserves_scale[stack.x.argmin(axis=1)] = False
            preserves_scale[stack.x.argmax(axis=1)] = False
        return preserves_scale

    @property
    def coef_(self) -> Floats:
        """Return the fitted coefficients (terms,), ordered by degree and then by feature."""
        return get_coefficients(self.fitted_path)[0, 0, 1:]

    @property
    def intercept_(self) -> float:
        """Return the fitted intercept."""
        return float(get_coefficients(self.fitted_path)[0, 0, 0])


class UnitScaler:
    """An affine map onto [-1, 1] from `domain`, or from each data set's range of each feature."""

    def __init__(self, x: Floats, domain: tuple[float, float] | None) -> None:
        if domain:
            low, high = np.reshape(domain, (2, 1, 1, 1))
        else:
            columns = np.ascontiguousarray(x.mT)  # a reduction is fastest along the last axis
            low, high = columns.min(axis=2)[:, None], columns.max(axis=2)[:, None]
        self.center = (low + high) / 2
        half_width = (high - low) / 2
        # A feature that is constant up to rounding error maps to 0.
        is_constant = half_width <= (0 if domain else _EPSILON * np.abs(self.center))
        self.half_width = np.where(is_constant, np.inf, half_width)

    def __call__(self, x: Floats, out: Floats | None = None) -> Floats:
        """Return `x`, of shape (sets or 1, points, features), scaled, in `out` if it is given."""
        scaled: Floats = np.subtract(
            x.mT, self.center.mT, out=None if out is None else out.mT, order="C"
        )
        scaled /= self.half_width.mT
        return scaled.mT


class Basis:
    """A polynomial basis: the constant, each feature's term of degree 1, then degree 2, and so on.

    With several features `domain` is ignored, and each term is standardized on its training set.
    `kind` is "legendre", "chebyshev", "monomial" (the powers of x mapped onto [0, 1]) or
    "gaussian", for which `degree` is the number of evenly spaced bumps in each feature.

    Attributes:
        resolution: With several features, a bound (sets or 1, terms) on the rounding error that
            each term inherits from x. Within it, c + 273.15 counts as a duplicate of c.
    """

    def __init__(
        self,
        x: Floats,
        degree: int,
        domain: tuple[float, float] | None,
        kind: str = "legendre",
        *,
        standardize: bool = True,
    ) -> None:
        is_multivariate = x.shape[2] > 1
        self.degree = degree
        self.kind = kind
        self.scaler = UnitScaler(x, None if is_multivariate else domain)
        self.mean_and_std: tuple[Floats, Floats] | None = None
        self.resolution: Floats | None = None
        if is_multivariate and standardize:
            self._fit_standardization(self(x))

    @classmethod
    def fit_transform(
        cls, x: Floats, degree: int, domain: tuple[float, float] | None, kind: str = "legendre"
    ) -> tuple[Self, Floats]:
        """Return the basis of `x` and its terms at `x`, which are evaluated only once."""
        basis = cls(x, degree, domain, kind, standardize=False)
        design = basis(x)
        if x.shape[2] > 1:
            basis._fit_standardization(design)
        return basis, design

    def _fit_standardization(self, design: Floats) -> None:
        """Standardize the training terms in place, and set `mean_and_std` and `resolution`."""
        dataset_count, term_count, n = design.shape
        terms = design[:, 1:]
        mean = terms.mean(axis=2, keepdims=True)
        terms -= mean
        std = np.sqrt(np.vecdot(terms, terms) / n)[..., None]
        std[std < _MIN_TERM_STD] = np.inf
        terms /= std
        self.mean_and_std = mean, std
        x_error = 4 * _EPSILON * (1 + np.abs(self.scaler.center) / self.scaler.half_width)
        max_slopes = np.arange(1, self.degree + 1)[:, None] ** 2
        term_error = (max_slopes * x_error).reshape(dataset_count, -1) / std[..., 0]
        self.resolution = np.zeros((dataset_count, term_count))
        self.resolution[:, 1:] = np.minimum(term_error, _MAX_RESOLUTION)

    def __call__(self, x: Floats) -> Floats:
        """Return the terms at `x`, of shape (sets or 1, 1 + degree × features, points).

        `x` has shape (sets or 1, points, features).
        """
        _, point_count, feature_count = x.shape
        shape = (len(x) if len(x) != 1 else len(self.scaler.center), point_count)
        design = np.empty((1 + self.degree * feature_count, *shape))
        design[0] = 1
        if self.degree:
            self._fill_terms(x, design[1:].reshape(self.degree, feature_count, *shape))
        design = design.swapaxes(0, 1)
        if self.mean_and_std:
            mean, std = self.mean_and_std
            design[:, 1:] -= mean
            design[:, 1:] /= std
        return design

    def _fill_terms(self, x: Floats, terms: Floats) -> None:
        """Fill `terms` (degree, features, sets or 1, points) with the terms from degree 1 on."""
        t = terms[0]  # scaling in place avoids the page faults of a large temporary array
        self.scaler(x, out=t.transpose(1, 2, 0))
        if self.kind == "gaussian":
            centers = np.linspace(-1, 1, self.degree) if self.degree > 1 else np.zeros(1)
            distances = (t - centers[:, None, None, None]) * (self.degree / _GAUSSIAN_SCALE)
            terms[:] = np.exp(-(distances**2) / 2)
        elif self.kind == "monomial":
            terms[:] = (t + 1) / 2
            terms.cumprod(axis=0, out=terms)
        else:
            for k in range(1, self.degree):
                # P[k+1] = t P[k] + c (t P[k] - P[k-1]), with c = 1 (Chebyshev) or k/(k+1)
                product = t * terms[k - 1]
                next_term = np.subtract(product, terms[k - 2] if k > 1 else 1, out=terms[k])
                if self.kind == "legendre":
                    next_term *= k / (k + 1)
                next_term += product


class BasisPath(Path):
    """A path whose predictions are weighted sums of basis terms."""

    def __init__(self, stack: Stack, basis: Basis, weights: Floats) -> None:
        self.stack = stack
        self.basis = basis
        self.weights = weights  # (sets, values, 1 + terms)

    def predict(self, x_eval: Floats) -> Floats:
        dataset_count, value_count, term_count = self.weights.shape
        predictions = np.empty((value_count, dataset_count, x_eval.shape[1]))
        for point_slice in make_chunk_slices(
            x_eval.shape[1], dataset_count * term_count, MAX_MATMUL_CELLS
        ):
            out = predictions[..., point_slice].swapaxes(0, 1)
            np.matmul(self.weights, self.basis(x_eval[:, point_slice]), out=out)
        return predictions

    def coefficients(self) -> Floats:
        return self.weights.swapaxes(0, 1).copy()


def count_terms(degree: int, stack: Stack) -> int:
    """Return the number of basis terms up to `degree`, including the constant."""
    return 1 + degree * int(stack.x.shape[2])


class CenteredProblem:
    """A regression problem with centered terms and y, so that the intercept is not penalized."""

    def __init__(self, terms: Floats, y: Floats) -> None:
        self.term_means = terms[:, 1:].mean(axis=2, keepdims=True)
        self.y_mean = y.mean(axis=1, keepdims=True)
        self.terms = terms[:, 1:] - self.term_means
        self.y = y - self.y_mean

    def with_intercept(self, weights: Floats) -> Floats:
        """Prepend the intercept to `weights` (sets, values, terms), along the last axis."""
        return np.concatenate([self.y_mean[:, None] - weights @ self.term_means, weights], axis=2)
