"""The base classes of all models and their fitted paths.

A model fits a stack of data sets, at every value of its complexity parameter, in one call. A single
data set is a stack of length 1, and a single fit is a path of length 1.

In array shapes, `sets` is the number of data sets, `n` their row count, `values` the number of
parameter values, and `points` the number of evaluation points. An axis of length "sets or 1" is
broadcast if its length is 1.
"""

import inspect
import reprlib
import warnings
from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biasvariance.models.capabilities import get_coefficients, get_leverage
from biasvariance.models.inputs import (
    ColumnNames,
    NotFittedError,
    align_columns,
    check_sample_weight,
    check_target,
    get_column_names,
    get_sklearn_exception,
    get_value_kind,
)
from biasvariance.models.registry import MODELS, ParameterSpec
from biasvariance.utils.arrays import Floats
from biasvariance.utils.validation import check_choice, check_feature_matrix

if TYPE_CHECKING:
    from sklearn.utils import Tags


class Stack(NamedTuple):
    """Data sets of equal size, stacked along the first axis."""

    x: Floats  # (sets, n, features), or (1, n, features) when all sets share their x
    y: Floats  # (sets, n)
    first_index: int = 0  # the index of the first data set; random draws depend on each set's index


class Cost(NamedTuple):
    """The estimated cost of one data set along a sweep, used to choose batch sizes."""

    seconds: float = 0.01  # a conservative estimate for the browser, until a batch has been timed
    cells: int = 0  # the floats that its fit retains. A stack too large to retain is fitted twice


class Path(ABC):
    """A model fitted to each data set of a stack, at each value of one parameter.

    Its optional methods are the protocols in `capabilities`.

    Attributes:
        stack: The training data.
        converged: False if an iterative solver did not reach its tolerance in some fit.
    """

    stack: Stack
    converged: bool = True

    @abstractmethod
    def predict(self, x_eval: Floats) -> Floats:
        """Return the predictions at `x_eval` as a new array (values, sets, points).

        `x_eval` has shape (sets or 1, points, features).
        """

    def fitted(self) -> Floats:
        """Return the predictions at the training x as a new array (values, sets, n)."""
        return self.predict(self.stack.x)

    def compute_train_mse(self) -> Floats:
        """Return the mean squared error on the training data: (values, sets)."""
        residuals = self.fitted()
        residuals -= self.stack.y
        mse: Floats = np.vecdot(residuals, residuals) / residuals.shape[2]
        return mse


class JoinedPath(Path):
    """Paths on the same stack, concatenated along the values axis."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        self.stack = paths[0].stack
        self.converged = all(path.converged for path in paths)

    def predict(self, x_eval: Floats) -> Floats:
        return np.concatenate([path.predict(x_eval) for path in self.paths])

    def fitted(self) -> Floats:
        return np.concatenate([path.fitted() for path in self.paths])

    def leverage(self) -> Floats:
        return np.concatenate([get_leverage(path) for path in self.paths])

    def coefficients(self) -> Floats:
        """Return the coefficients, zero-padded to the largest number of terms."""
        arrays = [get_coefficients(path) for path in self.paths]
        width = max(array.shape[2] for array in arrays)
        return np.concatenate(
            [np.pad(array, [(0, 0), (0, 0), (0, width - array.shape[2])]) for array in arrays]
        )


@cache
def _get_parameter_names(model_class: type) -> tuple[str, ...]:
    """Return the names of the constructor's parameters, without *args and **kwargs."""
    parameters = inspect.signature(model_class).parameters.values()
    variadic_kinds = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    return tuple(parameter.name for parameter in parameters if parameter.kind not in variadic_kinds)


class Model(ABC):
    """A regressor with scikit-learn's interface, which can also fit many data sets at once.

    A subclass is a dataclass whose fields are its hyperparameters. Those of a registered model are
    validated on every assignment; any other model can check its own in `__post_init__`.

    Equality and the hash depend on the hyperparameters alone, so `set_params` changes them. Code
    that keeps a caller's model, or uses it as a key, takes `copy_unfitted()`.
    """

    complexity: ClassVar[str]  # the parameter along which `fit_path` shares its work
    iterative: ClassVar[bool] = False  # `iterate_path` yields between short steps
    linear: ClassVar[bool] = False  # predictions are linear in y, and its paths have `leverage`

    _parameter_specs: ClassVar[Mapping[str, ParameterSpec]] = {}
    _fitted_path: Path | None = None
    _column_names: ColumnNames | None = None  # if it was fitted to a DataFrame
    _x_kind = "numbers"  # what it was fitted to, from `get_value_kind`

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        import_path = f"{cls.__module__}.{cls.__qualname__}"
        for spec in MODELS.values():
            if spec.import_path == import_path:
                cls._parameter_specs = spec.parameters

    def __setattr__(self, name: str, value: Any) -> None:
        """Validate a hyperparameter, and discard a fit that was made with its previous value."""
        if spec := self._parameter_specs.get(name):
            value = spec.validate(name, value)
        if self._fitted_path is not None and name in _get_parameter_names(type(self)):
            self._discard_fit()
        object.__setattr__(self, name, value)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the hyperparameters by name. `deep` is scikit-learn's, and has no effect."""
        return {name: getattr(self, name) for name in _get_parameter_names(type(self))}

    def with_params(self, **params: Any) -> Self:
        """Return a new, unfitted model with `params` changed.

        Raises a ValueError for an unknown name or an invalid value.
        """
        current_params = self.get_params()
        for name in params:
            check_choice("parameter", name, current_params)
        return type(self)(**(current_params | params))

    def set_params(self, **params: Any) -> Self:
        """Change `params` in place, discard any fit, and return the model.

        Raises a ValueError for an unknown name or an invalid value, and then changes nothing.
        """
        if params:
            self.__dict__.update(self.with_params(**params).__dict__)
            self._discard_fit()
        return self

    def copy_unfitted(self) -> Self:
        """Return a copy without the fit, which a later `set_params` on this model cannot change."""
        return self.with_params()

    def _discard_fit(self) -> None:
        self.__dict__.pop("_fitted_path", None)
        self.__dict__.pop("_column_names", None)
        self.__dict__.pop("_x_kind", None)

    @abstractmethod
    def fit_path(self, values: Sequence[Any], stack: Stack) -> Path:
        """Fit every data set at each of `values` of the complexity parameter, in any order."""

    def iterate_path(self, values: Sequence[Any], stack: Stack) -> Generator[None, None, Path]:
        """Return what `fit_path` does. An iterative model yields between its iterations.

        A page can then fit a larger stack without blocking. The caller bounds the stack's size.
        """
        yield from ()
        return self.fit_path(values, stack)

    def fit_stack(self, stack: Stack) -> Path:
        """Fit every data set with the current hyperparameters, as a path of length 1."""
        return self.fit_path([getattr(self, self.complexity)], stack)

    def fit_sweep(self, parameter: str, values: Sequence[Any], stack: Stack) -> Path:
        """Fit every data set at each of `values` of the hyperparameter `parameter`."""
        if parameter == self.complexity:
            return self.fit_path(values, stack)
        return JoinedPath(
            [self.with_params(**{parameter: value}).fit_stack(stack) for value in values]
        )

    def iterate_sweep(
        self, parameter: str, values: Sequence[Any], stack: Stack
    ) -> Generator[None, None, Path]:
        """Return what `fit_sweep` does, and yield as `iterate_path` does."""
        if parameter == self.complexity:
            return (yield from self.iterate_path(values, stack))
        return self.fit_sweep(parameter, values, stack)

    def estimate_cost(
        self, parameter: str, values: Sequence[Any], n: int, feature_count: int
    ) -> Cost:
        """Return the estimated cost of sweeping one data set of shape (n, feature_count)."""
        return Cost()

    def get_polynomial_degree(self, parameter: str, values: Sequence[Any]) -> int | None:
        """Return the highest degree along a sweep, or None if the fits are not polynomials."""
        return None

    def with_domain(self, domain: tuple[float, float]) -> Self:
        """Return the model to use when x is known to lie in the interval `domain`."""
        return self

    def check_training_data(self, stack: Stack) -> None:  # noqa: B027  (most models have no check)
        """Raise a ValueError if rounding error would spoil a fit to a caller's one data set."""

    def fit(self, x: ArrayLike, y: ArrayLike) -> Self:
        """Fit one data set, and return the model.

        `x` is an array or a DataFrame of shape (n,) or (n, features), and `y` has shape (n,).
        """
        x_matrix = check_feature_matrix("x", x)
        stack = Stack(x_matrix[None], check_target(y, len(x_matrix))[None])
        self.check_training_data(stack)
        path = self.fit_stack(stack)
        # A subclass may be a frozen dataclass, which does not allow assignment.
        self.__dict__.update(
            _fitted_path=path, _column_names=get_column_names(x), _x_kind=get_value_kind(x)
        )
        if not path.converged:
            warnings.warn(
                f"{self!r} did not converge within its solver's iteration limit, "
                "so its fit is approximate",
                UserWarning,
                stacklevel=2,
            )
        return self

    @property
    def fitted_path(self) -> Path:
        """Return the path that `fit` made, or raise NotFittedError."""
        if self._fitted_path is None:
            error_class = get_sklearn_exception("NotFittedError", NotFittedError)
            raise error_class(f"this {type(self).__name__} is not fitted yet: call fit(x, y) first")
        return self._fitted_path

    @property
    def n_features_in_(self) -> int:
        """Return the number of features that `fit` was given."""
        return int(self.fitted_path.stack.x.shape[2])

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """Return the column names that `fit` was given. It exists only if all were strings."""
        names = self._column_names
        if names is None or not all(isinstance(name, str) for name in names):
            raise AttributeError(
                "feature_names_in_ needs a fit to a DataFrame whose column names are strings"
            )
        return np.array(names, dtype=object)

    def predict(self, x: ArrayLike) -> Floats:
        """Return the predictions (points,) at `x`, of shape (points,) or (points, features).

        After a fit to a DataFrame, the columns of a DataFrame are matched by name.
        """
        feature_count = self.n_features_in_
        x_matrix = check_feature_matrix("x", align_columns(x, self._column_names))
        if x_matrix.shape[1] != feature_count:
            raise ValueError(
                f"X has {x_matrix.shape[1]} features, but {type(self).__name__} is expecting "
                f"{feature_count} features as input. Reshape your data to (rows, {feature_count})."
            )
        if (kind := get_value_kind(x)) != self._x_kind:
            raise ValueError(f"x must hold {self._x_kind}, as it did in fit, not {kind}")
        with np.errstate(over="ignore", invalid="ignore"):
            predictions: Floats = self.fitted_path.predict(x_matrix[None])[0, 0]
        if not np.isfinite(predictions).all():
            row = reprlib.repr(x_matrix[np.isfinite(predictions).argmin()].tolist())
            raise ValueError(f"{self!r} overflows at x = {row}, far outside its training range")
        return predictions

    def score(self, x: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R² of the predictions at `x`. `y` and `sample_weight` have shape (points,).

        As in scikit-learn, it is NaN for one row. For a constant `y` it is 1 if the predictions
        are exact, and else 0.
        """
        predictions = self.predict(x)
        target = check_target(y, len(predictions))
        weights = check_sample_weight(sample_weight, len(target))
        if len(target) < 2:
            warning_class = get_sklearn_exception("UndefinedMetricWarning", UserWarning)
            warnings.warn("R² needs at least 2 rows, but x has 1", warning_class, stacklevel=2)
            return np.nan
        residual_sum = weights @ (target - predictions) ** 2
        total_sum = weights @ (target - np.average(target, weights=weights)) ** 2
        if total_sum == 0:
            return 1.0 if residual_sum == 0 else 0.0
        return float(1 - residual_sum / total_sum)

    def __sklearn_is_fitted__(self) -> bool:
        """Return whether the model has a fit, for scikit-learn's `check_is_fitted`."""
        return self._fitted_path is not None

    def __sklearn_tags__(self) -> "Tags":
        """Describe the model as a regressor. Only scikit-learn calls this, so it is loaded."""
        from sklearn.utils import RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True),
            regressor_tags=RegressorTags(),
        )
