"""A neural network with one hidden layer. `solvers/backpropagation.py` has its equations."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from biasvariance.models.base import Cost, Model, Path, Stack
from biasvariance.models.basis import UnitScaler
from biasvariance.models.batches import MAX_MATMUL_CELLS, fit_in_batches
from biasvariance.models.solvers.backpropagation import (
    Trainer,
    Weights,
    compute_outputs,
    draw_parameters,
)
from biasvariance.models.solvers.counter_rng import derive_member_keys
from biasvariance.utils.arrays import Floats
from biasvariance.utils.chunking import make_chunk_slices
from biasvariance.utils.generators import exhaust_generator

_STEPS_PER_YIELD = 10
_CACHE_FACTOR = 4  # batches this much smaller than usual stay in the processor's cache


class NetworkPath(Path):
    """One network for each data set, with a snapshot of its parameters for each value.

    x and y are standardized on each training set, so their units change no fit.
    """

    def __init__(self, model: "Network", stack: Stack) -> None:
        self.model = model
        self.stack = stack
        self.snapshots: list[Floats] = []
        self._scaler = UnitScaler(stack.x, domain=None)
        t = self._scaler(stack.x)
        self._t_mean = t.mean(axis=1, keepdims=True)
        # The norm of a row is then about 1, however many features it has.
        t_scale = t.std(axis=1, keepdims=True) * t.shape[2] ** 0.5
        self._t_scale = np.where(t_scale > 0, t_scale, np.inf)
        self._y_mean = stack.y.mean(axis=1, keepdims=True)
        self._y_scale = stack.y.std(axis=1, keepdims=True)

    def _make_inputs(self, x: Floats) -> Floats:
        """Return the standardized `x` after a row of ones: (sets or 1, 1 + features, points)."""
        t = (self._scaler(x) - self._t_mean) / self._t_scale
        return np.concatenate([np.ones((len(t), 1, t.shape[1])), t.mT], axis=1)

    def create_trainer(self) -> Trainer:
        """Return a trainer at the initial weights, which depend on each data set's index."""
        model, stack = self.model, self.stack
        keys = derive_member_keys(model.seed, stack, 1)[0]
        return Trainer(
            draw_parameters(keys, stack.x.shape[2], model.width),
            self._make_inputs(stack.x),
            (stack.y - self._y_mean) / np.where(self._y_scale > 0, self._y_scale, 1),
            activation=model.activation,
            learning_rate=model.learning_rate,
            weight_decay=model.weight_decay,
        )

    @np.errstate(over="ignore")
    def predict_with(self, parameters: Floats, x_eval: Floats) -> Floats:
        """Return the predictions (sets, points) of the networks that have `parameters`."""
        weights = Weights.from_parameters(parameters, self.model.width)
        outputs = np.empty((len(parameters), x_eval.shape[1]))
        for points in make_chunk_slices(x_eval.shape[1], weights.output.size, MAX_MATMUL_CELLS):
            inputs = self._make_inputs(x_eval[:, points])
            outputs[:, points] = compute_outputs(weights, inputs, self.model.activation)[0][:, 0]
        predictions: Floats = outputs * self._y_scale + self._y_mean
        return predictions

    def predict(self, x_eval: Floats) -> Floats:
        return np.stack([self.predict_with(snapshot, x_eval) for snapshot in self.snapshots])


def _train_networks(step_counts: Sequence[int], stack: Stack, model: "Network") -> Path:
    return exhaust_generator(model.iterate_path(step_counts, stack))


@dataclass(unsafe_hash=True)
class Network(Model):
    """A network with one hidden layer, trained by full-batch gradient descent with momentum.

    A fit that diverges raises a ValueError.

    Args:
        width: The number of hidden units, from 1 to 10,000.
        steps: The number of gradient steps, from 0 to 1,000,000.
        learning_rate: The size of a step, from 0 to 2.
        weight_decay: The L2 penalty on all weights but the biases, from 0 to 1.
        activation: "relu" or "tanh".
        seed: Selects the initial weights, which also differ between the data sets of a simulation.
    """

    width: int = 16
    steps: int = 2000
    learning_rate: float = 0.15
    weight_decay: float = 0.0
    activation: str = "relu"
    seed: int | None = 0

    complexity: ClassVar[str] = "steps"
    iterative: ClassVar[bool] = True

    def estimate_cost(
        self, parameter: str, values: Sequence[Any], n: int, feature_count: int
    ) -> Cost:
        step_count = max(values) if parameter == "steps" else self.steps * len(values)
        return Cost(seconds=1e-3 + 1e-8 * step_count * n * self.width)

    def iterate_path(self, values: Sequence[int], stack: Stack) -> Generator[None, None, Path]:
        """Train once, with a snapshot at each of `values`. Raise a ValueError on divergence."""
        path = NetworkPath(self.copy_unfitted(), stack)
        trainer = path.create_trainer()
        snapshots = {}
        for step_count in sorted(values):
            while trainer.step_count < step_count:
                trainer.train(min(step_count - trainer.step_count, _STEPS_PER_YIELD))
                yield
            if trainer.is_diverged.any():
                raise ValueError(
                    f"training diverged within {step_count:,} steps at "
                    f"learning_rate={self.learning_rate:g}; use a lower learning_rate"
                )
            snapshots[step_count] = trainer.parameters.copy()
        path.snapshots = [snapshots[step_count] for step_count in values]
        return path

    def fit_path(self, values: Sequence[int], stack: Stack) -> Path:
        _, n, feature_count = stack.x.shape
        return fit_in_batches(
            partial(_train_networks, values, model=self.copy_unfitted()),
            stack,
            working_cells=_CACHE_FACTOR * n * self.width,
            retained_cells=(len(values) * self.width + n) * (feature_count + 2) + n * self.width,
        )
