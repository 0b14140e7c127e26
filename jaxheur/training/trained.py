"""Trained weights, and predicting with them."""

import functools
from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxheur.core import compiled
from jaxheur.models import Model, Weights
from jaxheur.training.derived import Derived

# Rows are predicted in blocks of a few fixed lengths, so that a new row count seldom compiles.
_BLOCK_LENGTHS = (1024, 16384)
_MAX_BLOCK_VALUES = 2**24


@dataclass(frozen=True, eq=False)
class Trained:
    """An ensemble of one or more networks of one architecture.

    Attributes:
        model: The architecture.
        weights: The members' weights in NumPy, stacked on a leading axis.
        evaluations: What training cost.
        history: The least training loss so far, after each iteration.
        derived: The inputs that the networks see beside the table's own.
    """

    model: Model
    weights: Weights
    evaluations: int = 0
    history: np.ndarray = field(default_factory=lambda: np.empty(0))
    derived: Derived = Derived()  # noqa: RUF009 (a tuple)

    @property
    def members(self) -> int:
        return len(self.weights["linear"])

    @property
    def usable(self) -> bool:
        """Whether training ever found a finite loss."""
        return all(np.isfinite(array).all() for array in self.weights.values())

    def member(self, index: int) -> Weights:
        return {name: array[index] for name, array in self.weights.items()}

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Scaled predictions [outputs, rows] from scaled inputs [inputs, rows]."""
        return combine(predict_each(self.model, self.weights, self.derived.extend(x)))


def combine(predictions: Array | np.ndarray) -> np.ndarray:
    """An ensemble's prediction from its members', which are on the leading axis."""
    if len(predictions) == 1:
        return predictions[0]  # type: ignore[return-value]
    return (jnp if isinstance(predictions, Array) else np).median(predictions, axis=0)


def predict_each(model: Model, weights: Weights, x: np.ndarray) -> np.ndarray:
    """The predictions, [networks, outputs, rows], of networks stacked on a leading axis."""
    count, (networks, outputs, _) = x.shape[1], weights["linear"].shape
    short, long = _BLOCK_LENGTHS
    roomy = networks * model.units(weights) * long <= _MAX_BLOCK_VALUES
    length = long if count >= long and roomy else short
    predictions = np.empty((networks, outputs, count), jax.dtypes.canonicalize_dtype(float))
    on_device = jax.device_put(weights)
    for start in range(0, count, length):
        rows = min(length, count - start)
        block = np.zeros((len(x), length), predictions.dtype)
        block[:, :rows] = x[:, start : start + rows]
        predicted = np.asarray(_forward_each(model, on_device, block))
        predictions[..., start : start + rows] = predicted[..., :rows]
    return predictions


@functools.partial(compiled, static_argnames="model")
def _forward_each(model: Model, weights: Weights, x: Array) -> Array:
    return jax.vmap(model.forward, (0, None))(weights, x)
