"""Trains one network for each data set of a stack, by full-batch gradient descent with momentum.

    f(x) = b + v · activation(W [1, x]) / √width
    loss = mean (f - y)² / 2 + weight_decay (|v|² + |slopes of W|²) / 2

The factor 1 / √width keeps one learning rate stable at every width. Adaptive methods such as Adam
are not used: they amplify rounding error, so their results would differ between machines.
"""

from typing import NamedTuple

import numpy as np

from biasvariance.models.solvers.counter_rng import Keys, derive_key
from biasvariance.utils.arrays import Floats

MOMENTUM = 0.9
_INITIAL_SLOPE = 2.0
_INITIAL_OUTPUT = 0.5
_KINK_RANGE = 1.7  # in standard deviations of x; a uniform x spans ±√3
_TANH_EXPONENT_FACTOR = -2 / np.log(2)
_MAX_ERROR = 1e3  # in variances of y: a fit with a higher training error has diverged


class Weights(NamedTuple):
    """Views of the parameters (sets, count) of a stack of networks."""

    hidden: Floats  # (sets, 1 + features, width): W', the biases first
    output: Floats  # (sets, 1, width)
    bias: Floats  # (sets, 1, 1)

    @classmethod
    def from_parameters(cls, parameters: Floats, width: int) -> "Weights":
        """Return the views of `parameters`, which share its memory."""
        hidden = parameters[:, : -width - 1].reshape(len(parameters), -1, width)
        return cls(hidden, parameters[:, None, -width - 1 : -1], parameters[:, None, -1:])


def draw_parameters(keys: Keys, feature_count: int, width: int) -> Floats:
    """Return initial parameters (sets, count), given a key for each data set.

    Each unit bends at a random position within the standardized data.
    """
    parameters = np.zeros((len(keys), (feature_count + 2) * width + 1))
    weights = Weights.from_parameters(parameters, width)
    unit_keys = derive_key(keys[:, None, None], np.arange(width))
    draws = derive_key(unit_keys, np.arange(feature_count + 2)[:, None])
    uniforms = (draws >> 11) * 2.0**-52 - 1
    slopes = weights.hidden[:, 1:]
    slopes[:] = uniforms[:, 2:]
    slopes *= _INITIAL_SLOPE / np.sqrt(np.mean(slopes**2, axis=1, keepdims=True))
    weights.hidden[:, 0] = _INITIAL_SLOPE * _KINK_RANGE * uniforms[:, 0]
    weights.output[:, 0] = _INITIAL_OUTPUT * uniforms[:, 1]
    return parameters


def compute_outputs(weights: Weights, inputs: Floats, activation: str) -> tuple[Floats, Floats]:
    """Return the outputs (sets, 1, points), and the units' values (sets, width, points).

    `inputs` has shape (sets or 1, 1 + features, points), with ones first. The caller ignores
    overflow, after which tanh is still exact.
    """
    if activation == "relu":
        units = weights.hidden.mT @ inputs
        units.clip(0, np.inf, out=units)
    else:
        # tanh(u) = 2 / (1 + exp(-2u)) - 1, which is three times as fast as np.tanh.
        units = weights.hidden.mT @ (inputs * _TANH_EXPONENT_FACTOR)
        np.exp2(units, out=units)
        units += 1.0
        np.divide(2.0, units, out=units)
        units -= 1.0
    outputs = weights.output @ units
    outputs *= units.shape[1] ** -0.5
    outputs += weights.bias
    return outputs, units


class Trainer:
    """The state of gradient descent from `parameters`, which it updates in place.

    `inputs` are as for `compute_outputs`, and `y` has shape (sets, n) and at most unit variance.

    Attributes:
        is_diverged: For each network, whether it diverged. Its training then stopped.
    """

    def __init__(
        self,
        parameters: Floats,
        inputs: Floats,
        y: Floats,
        *,
        activation: str,
        learning_rate: float,
        weight_decay: float,
    ) -> None:
        width = (parameters.shape[1] - 1) // (inputs.shape[1] + 1)
        self.parameters = parameters
        self.step_count = 0
        self.is_diverged = np.zeros(len(y), dtype=bool)
        self._inputs, self._y = inputs, y[:, None]
        self._activation, self._learning_rate = activation, learning_rate
        self._weights = Weights.from_parameters(parameters, width)
        self._velocity, self._gradient = np.zeros((2, *parameters.shape))
        self._gradient_parts = Weights.from_parameters(self._gradient, width)
        self._decay = None
        if weight_decay:
            self._decay = np.full(parameters.shape, float(weight_decay))
            decay_parts = Weights.from_parameters(self._decay, width)
            decay_parts.hidden[:, 0] = decay_parts.bias[:] = 0
        self.compute_gradient()

    def compute_gradient(self) -> Floats:
        """Return the gradient of the loss (sets, count), in an array that the next call reuses."""
        residuals, units = compute_outputs(self._weights, self._inputs, self._activation)
        residuals -= self._y
        self._squared_errors = np.vecdot(residuals, residuals)
        _, width, n = units.shape
        parts = self._gradient_parts
        np.add.reduce(residuals, axis=2, keepdims=True, out=parts.bias)
        np.divide(parts.bias, n, out=parts.bias)
        scaled_residuals = residuals * (width**-0.5 / n)
        np.matmul(scaled_residuals, units.mT, out=parts.output)
        if self._activation == "relu":
            np.greater(units, 0, out=units)
        else:
            np.subtract(1.0, np.square(units, out=units), out=units)
        hidden_gradient = (scaled_residuals * self._inputs) @ units.mT
        np.multiply(hidden_gradient, self._weights.output, out=parts.hidden)
        if self._decay is not None:
            np.add(self._gradient, self._decay * self.parameters, out=self._gradient)
        gradient: Floats = self._gradient
        return gradient

    @np.errstate(over="ignore")
    def train(self, step_count: int) -> None:
        """Take `step_count` further steps."""
        max_squared_error = _MAX_ERROR * self._y.shape[2]
        for _ in range(step_count):
            self._gradient *= self._learning_rate
            self._velocity *= MOMENTUM
            self._velocity -= self._gradient
            self.parameters += self._velocity
            self.compute_gradient()
            if np.maximum.reduce(self._squared_errors, axis=None) > max_squared_error:
                self.is_diverged = self._squared_errors[:, 0] > max_squared_error
                self._velocity[self.is_diverged] = self._gradient[self.is_diverged] = 0
        self.step_count += step_count
