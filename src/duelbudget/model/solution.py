"""The answer of a linear program, apart from the solver so that reading one needs no PuLP."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from duelbudget.support.arrays import Floats

BENCHMARK_NAMES = {
    "opt": "OPT",
    "opt_early_stop": "early-stop OPT",
    "opt_fixed": "fixed-mix OPT",
    "opt_per_phase": "per-phase OPT",
}
# A mixture that plays this share of the rounds lasts them all, up to the solver's rounding.
_WHOLE = 1 - 1e-6


@dataclass(frozen=True)
class Mixture:
    """The share of all rounds that each arm gets in each slot, and the reward that earns.

    `shadow_prices` is the reward gained by one more unit of each resource's budget.

    Where contexts or phases have mixtures of their own, `by_situation` has a row of situation, arm
    and the two slots' shares of that situation's rounds, for each arm that is played there.
    `by_phase` is the reward earned in each phase.
    """

    value: float
    x: list[float]
    y: list[float]
    shadow_prices: list[float]
    by_situation: list[list[float]] = field(default_factory=list, repr=False)
    by_phase: list[float] = field(default_factory=list, repr=False)

    def shares(self, situations: int) -> Floats:
        """Shares of each context's or phase's rounds, by situation, slot and arm."""
        if not self.by_situation:
            return np.tile([self.x, self.y], (situations, 1, 1))
        rows = np.array(self.by_situation)
        shares = np.zeros((situations, 2, len(self.x)))
        shares[rows[:, 0].astype(int), :, rows[:, 1].astype(int)] = rows[:, 2:]
        return shares


@dataclass(frozen=True)
class Optimum:
    """OPT for one objective. `full` lasts all T rounds; `early_stop` may end sooner.

    `even_split` is the best that all T rounds earn if each slot gets half of the budget. It is
    only solved where the slots' costs differ, since it equals OPT elsewhere.

    `fixed` plays one mixture in every context or phase, and `per_phase` spends B/T a round in each
    phase. Without contexts or phases both are `full`. `chosen` is the study's `benchmark`.

    Where contexts or phases come from votes, `held_out_gains` has the Borda reward that `full`
    gains over `fixed`, each time that both are chosen on half the votes and scored on the rest.
    """

    status: str
    full: Mixture | None = None
    early_stop: Mixture | None = None
    even_split: float | None = None
    fixed: Mixture | None = None
    per_phase: Mixture | None = None
    phase_ends: list[float] = field(default_factory=list, repr=False)
    held_out_gains: list[float] = field(default_factory=list, repr=False)
    chosen: str | None = None

    @property
    def value(self) -> float | None:
        """OPT, or None where it does not exist."""
        return self.full.value if self.full else None

    @property
    def early_stop_value(self) -> float | None:
        return self.early_stop.value if self.early_stop else None

    @property
    def fixed_value(self) -> float | None:
        return self.fixed.value if self.fixed else None

    @property
    def per_phase_value(self) -> float | None:
        return self.per_phase.value if self.per_phase else None

    @property
    def gain(self) -> float | None:
        """What a mix for each context or phase adds to one fixed mix."""
        return self.full.value - self.fixed.value if self.full and self.fixed else None

    @property
    def held_out_gain(self) -> tuple[float, float] | None:
        """The mean of `held_out_gains`, and their standard deviation."""
        gains = self.held_out_gains
        return (float(np.mean(gains)), float(np.std(gains, ddof=1))) if gains else None

    @property
    def mixtures(self) -> dict[str, Mixture | None]:
        """Every benchmark, by the name of its column in tables/opt.csv."""
        return {
            "opt": self.full,
            "opt_early_stop": self.early_stop,
            "opt_fixed": self.fixed,
            "opt_per_phase": self.per_phase,
        }

    @property
    def benchmark_kind(self) -> str:
        """The chosen benchmark if it is feasible, or else OPT, or else early-stop OPT."""
        if self.chosen and self.mixtures[self.chosen]:
            return self.chosen
        return "opt" if self.full else "opt_early_stop"

    @property
    def benchmark(self) -> Mixture | None:
        """What regret is measured against."""
        return self.mixtures[self.benchmark_kind]

    def curve(self, rounds: Sequence[int], horizon: int) -> list[float]:
        """The benchmark's expected reward after each of these numbers of rounds."""
        if not (mixture := self.benchmark):
            return []
        lasts = sum(mixture.x)
        ends = np.minimum(self.phase_ends or [horizon], horizon * (1 if lasts > _WHOLE else lasts))
        totals = np.cumsum(mixture.by_phase or [mixture.value])
        totals[-1] = mixture.value
        return list(map(float, np.interp(rounds, [0, *ends], [0, *totals])))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Optimum":
        keys = "full", "early_stop", "fixed", "per_phase"
        mixtures: dict[str, Any] = {key: Mixture(**data[key]) for key in keys if data.get(key)}
        return cls(**data | mixtures)
