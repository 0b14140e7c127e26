"""The adaptive neuro-fuzzy inference system: first-order Takagi-Sugeno rules."""

import math
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxheur.errors import check_choice, check_number, require
from jaxheur.models import membership
from jaxheur.models.base import Model, Rows, Space, Weights
from jaxheur.models.clustering import fuzzy_c_means
from jaxheur.models.fused import Units, affine, each, greatest, total, units, with_ones

DEFAULT_RULES = 10
MAX_RULES = 4096

# The search box, on data scaled to [-1, 1]. Consequents stay near the global linear fit.
PREMISE_BOUNDS = {"centres": (-1.0, 1.0), "widths": (0.1, 2.0), "exponents": (1.0, 4.0)}
CONSEQUENT_REACH = 1.0
RIDGE_PENALTY = 1e-3

# A Gaussian falls to one half this many deviations from its centre; a bell does at one width.
_HALF_HEIGHT = math.sqrt(2 * math.log(2))


@dataclass(frozen=True)
class ANFIS(Model):
    """Rules `IF x is near c THEN y = p x + r`, averaged by their normalised firing strengths.

    The weights are "centres", "widths" and, for bells, "exponents", each [rules, inputs], and
    "linear", [outputs, rules * (inputs + 1)]. Outputs share premises. In a grid the first three are
    [sets, inputs], and there is a rule for every combination.

    Args:
        rules: The number of clusters, one rule each. Left open, a named optimizer trains 10.
        membership: "gaussian" or "bell".
        partition: "cluster" (fuzzy c-means) or "grid".
        sets: The fuzzy sets per input of a grid.
    """

    rules: int | None = None
    membership: str = "gaussian"
    partition: str = "cluster"
    sets: int = 2

    size_field = "rules"

    def __post_init__(self) -> None:
        check_choice("membership", self.membership, ("gaussian", "bell"))
        check_choice("partition", self.partition, ("cluster", "grid"))
        check_number("sets", self.sets, 2, MAX_RULES, whole=True)
        vars(self)["sets"] = int(self.sets)
        if self.rules is not None:
            check_number("rules", self.rules, 1, MAX_RULES, whole=True)
            vars(self)["rules"] = int(self.rules)
        if self.partition == "grid":
            require(
                self.rules is None,
                "A grid has one rule for every combination of sets. Give sets, the number per "
                "input, in place of rules: anfis:partition=grid:sets=2.",
            )
        else:
            require(self.sets == ANFIS.sets, "sets sizes a grid. Give partition=grid, or rules.")

    @property
    def set_names(self) -> list[str]:
        """The entries of the weights that describe the fuzzy sets."""
        return ["centres", "widths"] + ["exponents"] * (self.membership == "bell")

    def premises(self, weights: Weights) -> Weights:
        """The sets of each rule, [rules, inputs], with a grid's combinations spelled out."""
        sets = {name: weights[name] for name in PREMISE_BOUNDS if name in weights}
        if self.partition != "grid":
            return sets
        count, inputs = sets["centres"].shape[:2]
        chosen = np.indices((count,) * inputs).reshape(inputs, -1).T
        return {name: array[chosen, np.arange(inputs)] for name, array in sets.items()}

    def forward(self, weights: Weights, x: Array) -> Array:
        strengths = self._strengths(weights, x)
        consequents = affine(weights["linear"].reshape(-1, len(x) + 1), x)
        by_output = consequents.reshape(-1, len(strengths), x.shape[1])
        outputs = [total(each(jnp.multiply, strengths, units(rules))) for rules in by_output]
        return jnp.stack([output / total(strengths) for output in outputs])

    def features(self, weights: Weights, x: Array) -> Array:
        strengths = self._strengths(weights, x)
        shares = jnp.asarray(strengths) / total(strengths)
        return (shares[:, None] * with_ones(x)).reshape(-1, x.shape[1])

    def search_space(self, rows: Rows) -> Space:
        centres, spreads = self._grid(rows) if self.partition == "grid" else self._clusters(rows)
        start = {"centres": centres, "widths": spreads}
        if self.membership == "bell":
            start |= {"widths": _HALF_HEIGHT * spreads, "exponents": np.full_like(centres, 2.0)}
        lower, upper = (
            {name: np.full_like(centres, PREMISE_BOUNDS[name][side]) for name in start}
            for side in (0, 1)
        )
        start = {name: np.clip(start[name], lower[name], upper[name]) for name in start}
        linear = np.tile(_ridge(rows), self.units(start))
        return Space(
            lower | {"linear": linear - CONSEQUENT_REACH},
            upper | {"linear": linear + CONSEQUENT_REACH},
            start | {"linear": linear},
        )

    def units(self, weights: Weights) -> int:
        count, inputs = weights["centres"].shape[-2:]
        return count**inputs if self.partition == "grid" else count

    def _strengths(self, weights: Weights, x: Array) -> Units:
        """Firing strengths relative to each row's strongest, so that their sum is never zero."""
        shape = membership.bell if self.membership == "bell" else membership.gaussian
        log_strengths = shape(**self.premises(weights), x=x)  # type: ignore[operator]
        strongest = greatest(log_strengths)
        return each(lambda log_strength: jnp.exp(log_strength - strongest), log_strengths)

    def _clusters(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        joined = np.vstack([rows.x, rows.y])
        centres, spreads = fuzzy_c_means(joined, rows.weight, self.rules or DEFAULT_RULES)
        return centres[:, : len(rows.x)], spreads[:, : len(rows.x)]

    def _grid(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Evenly spaced sets that cross at one half."""
        inputs = len(rows.x)
        require(
            self.sets**inputs <= MAX_RULES,
            f"A grid of {self.sets} sets on {inputs} inputs has {self.sets}^{inputs} rules, and "
            f"the limit is {MAX_RULES:,}. Use fewer sets or inputs, or partition=cluster.",
        )
        centres = np.tile(np.linspace(-1, 1, self.sets)[:, None], inputs)
        return centres, np.full_like(centres, 1 / (self.sets - 1) / _HALF_HEIGHT)


def _ridge(rows: Rows) -> np.ndarray:
    """The global linear fit, [outputs, inputs + 1]. The penalty makes collinear inputs harmless."""
    design = np.vstack([rows.x, np.ones_like(rows.weight)])
    weighted = design * rows.weight * len(rows.weight)
    gram = weighted @ design.T + RIDGE_PENALTY * np.eye(len(design))
    return np.linalg.solve(gram, weighted @ rows.y.T).T
