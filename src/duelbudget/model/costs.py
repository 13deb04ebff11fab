"""What a duel costs: each arm's distribution in each slot, in the user's own units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from duelbudget.support.arrays import Floats, Ints

DISTRIBUTIONS = ("constant", "gaussian", "bernoulli", "resampled")


@dataclass(frozen=True, eq=False)
class CostTables:
    """The costs of each context or phase: `table[situation]` indexes the other arrays' first axis.

    Their further axes are those of `Costs`, and all tables share the rows of `observations`.
    """

    table: Ints
    distribution: Ints  # positions in DISTRIBUTIONS
    centre: Floats
    mean: Floats
    ceiling: Floats
    noise_sd: Floats
    observations: Floats
    spans: Ints
    measured: Ints


@dataclass(frozen=True, eq=False)
class Costs:
    """Costs lie between 0 and `ceiling`; policies see them divided by it.

    `centre` is indexed by slot, arm and resource. It is the mean before Gaussian noise is clipped.
    When costs are resampled, rows `spans[slot, arm, 0]` to `spans[slot, arm, 1]` of `observations`
    are that arm's.

    Where contexts or phases have costs of their own, `tables` holds them. `centre` is then their
    weighted mean, and `ceiling` the highest of theirs.
    """

    centre: Floats
    ceiling: Floats
    noise_sd: Floats
    distribution: str = "constant"
    resources: tuple[str, ...] = ("cost",)
    observations: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    spans: Ints = field(default_factory=lambda: np.zeros((0, 0, 2), dtype=np.int64))
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    tables: CostTables | None = None
    # By slot, arm and resource, where `observations` repeat what was measured. 0 is a known cost.
    measurements: Ints | None = None
    free: bool = False  # for an instance without costs, which has one resource that nothing uses

    @property
    def measured(self) -> Ints:
        """How many observations stand behind each mean; 0 where the mean is given."""
        if self.measurements is not None:
            return self.measurements
        if self.distribution != "resampled":
            return np.zeros(self.centre.shape, dtype=np.int64)
        return np.broadcast_to(np.diff(self.spans), self.centre.shape)

    @cached_property
    def mean(self) -> Floats:
        """The true means by slot, arm and resource, after any clipping."""
        if self.distribution != "gaussian":
            return self.centre
        clipped = np.vectorize(clipped_normal_mean, otypes=[float])
        means: Floats = clipped(self.centre, self.noise_sd, self.ceiling)
        return means

    def resampling(self, x: Sequence[Floats], y: Sequence[Floats] | None = None) -> "Costs":
        """These costs, drawn from each arm's observations. `y` has the second slot's own."""
        lengths = np.array([len(rows) for rows in (*x, *(y or ()))])
        ends = lengths.cumsum()
        spans = np.resize(np.column_stack([ends - lengths, ends]), (2, len(x), 2))
        observations = np.concatenate([*x, *(y or ())])
        return replace(self, distribution="resampled", observations=observations, spans=spans)

    def by_situation(self, count: int) -> CostTables:
        """The tables of `count` contexts or phases, whether or not their costs differ."""
        return self.tables or _stacked([self], np.zeros(count, dtype=np.int64))


def no_costs(arms: int) -> Costs:
    return Costs(np.zeros((2, arms, 1)), np.ones(1), np.zeros(1), free=True)


def varying_costs(parts: Sequence[Costs], table: Ints, weights: Floats) -> Costs:
    """Costs that are `parts[table[situation]]` in each context or phase."""
    if len(parts) == 1:
        return parts[0]
    tables = _stacked(parts, table)
    shares = np.bincount(table, weights, len(parts))
    return Costs(
        centre=np.einsum("t,tsar->sar", shares, tables.mean),
        ceiling=tables.ceiling.max(axis=0),
        noise_sd=np.zeros(len(parts[0].resources)),
        resources=parts[0].resources,
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        warnings=tuple(dict.fromkeys(warning for part in parts for warning in part.warnings)),
        tables=tables,
    )


def _stacked(parts: Sequence[Costs], table: Ints) -> CostTables:
    _, arms, resources = parts[0].centre.shape
    spans = np.zeros((len(parts), 2, arms, 2), dtype=np.int64)
    observations, rows = [np.zeros((0, resources))], 0
    for index, part in enumerate(parts):
        if part.distribution == "resampled":
            spans[index] = part.spans + rows
            observations.append(part.observations)
            rows += len(part.observations)
    return CostTables(
        table=table,
        distribution=np.array([DISTRIBUTIONS.index(part.distribution) for part in parts]),
        centre=np.array([part.centre for part in parts]),
        mean=np.array([part.mean for part in parts]),
        ceiling=np.array([part.ceiling for part in parts]),
        noise_sd=np.array([part.noise_sd for part in parts]),
        observations=np.concatenate(observations),
        spans=spans,
        measured=np.array([part.measured for part in parts]),
    )


def clipped_normal_mean(centre: float, sd: float, ceiling: float) -> float:
    """E[clip(X, 0, ceiling)] for X ~ N(centre, sd²), which is E[X⁺] − E[(X − ceiling)⁺]."""
    if sd == 0:
        return centre

    def positive_part(mean: float) -> float:
        z = mean / sd
        below = math.erfc(-z / math.sqrt(2)) / 2
        return mean * below + sd * math.exp(-z * z / 2) / math.sqrt(2 * math.pi)

    return positive_part(centre) - positive_part(centre - ceiling)


def numbered_resources(count: int) -> tuple[str, ...]:
    """Names for resources that were given none."""
    return ("cost",) if count == 1 else tuple(f"cost {number}" for number in range(1, count + 1))
