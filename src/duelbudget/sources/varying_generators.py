"""Seeded families of contexts and of phases. Each comes with costs of its own."""

from itertools import product
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from duelbudget.model.costs import Costs
from duelbudget.model.preferences import Preferences, numbered_arms, varying_preferences
from duelbudget.model.situations import CONTEXT, PHASE, check_size
from duelbudget.sources.cost_sources import ListedCosts
from duelbudget.sources.source import Folders, PreferenceSource
from duelbudget.support import limits
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.errors import KeyedError
from duelbudget.support.schema import Real, Whole
from duelbudget.votes.bradley_terry import sigmoid

CHEAPEST, DEAREST = 0.1, 0.9
SLEEPER_COSTS_UNDER = 0.4
MOST_SIGN_DIMENSIONS = 17  # every vector of more signs would pass the limit on contexts
# Each part of an instance has its own random stream, so that changing a key leaves the rest.
STRENGTHS, CHANGES, FEATURES, COSTS, ANGLES = range(5)


class VaryingFamily(PreferenceSource):
    """Bradley-Terry on strengths that vary. `cycle` adds that multiple of a cycle to the logits."""

    generator: str
    arms: Whole = Field(10, ge=2, le=limits.ARMS)
    seed: Whole = Field(0, ge=0)
    spread: Real = Field(1.0, ge=0, le=100)
    cycle: Real = Field(0.0, ge=0, le=100)
    resources: Whole = Field(1, ge=1, le=limits.RESOURCES)
    noise_sd: Real = Field(0.05, ge=0)

    def known_arms(self) -> tuple[str, ...]:
        return numbered_arms(self.arms)

    def situations(self) -> tuple[str, int]:
        raise NotImplementedError

    def cost_source(self) -> ListedCosts:
        """The costs of an instance that gives none."""
        return ListedCosts(mean=self._mean_costs().tolist(), noise_sd=[self.noise_sd], max=[1.0])

    def own_costs(self) -> Costs:
        return self.cost_source().around(self._mean_costs())

    def _rng(self, stream: int) -> Generator:
        return np.random.default_rng([self.seed, self.arms, stream])

    def _strengths(self) -> Floats:
        return self.spread * self._rng(STRENGTHS).standard_normal(self.arms)

    def _cost_ranks(self) -> list[Ints]:
        """For each resource, the arms' places from the cheapest to the dearest."""
        rng = self._rng(COSTS)
        return [rng.permutation(self.arms) for _ in range(self.resources)]

    def _mean_costs(self) -> Floats:
        return np.linspace(CHEAPEST, DEAREST, self.arms)[np.transpose(self._cost_ranks())]

    def _preferences(self, strengths: Floats, features: Floats | None = None) -> Preferences:
        """From the strengths by situation and arm."""
        logits = strengths[:, :, None] - strengths[:, None, :]
        if self.cycle:
            # The arms stand evenly on a circle, and each moves along it as its strength varies.
            places = 2 * np.pi * self._rng(ANGLES).permutation(self.arms) / self.arms
            angles = places + strengths - self._strengths()
            logits += self.cycle * np.sin(angles[:, :, None] - angles[:, None, :])
        kind, count = self.situations()
        labels = kind, self.known_arms(), numbered_arms(count)
        return varying_preferences(*labels, np.ones(count), sigmoid(logits), features)


class ContextFamily(VaryingFamily):
    """Strengths are shared ones plus a shift that the features decide. Better arms cost more."""

    shift: Literal["linear", "xor", "parity", "flat"] = "linear"
    features: Literal["signs", "gaussian"] = "signs"
    dimensions: Whole = Field(6, ge=1, le=limits.FEATURES)
    contexts: Whole | None = Field(None, ge=1)
    spread: Real = Field(0.7, ge=0, le=100)

    @model_validator(mode="after")
    def _features_suffice(self) -> Self:
        needed = {"xor": 4, "parity": 6}.get(self.shift, 1)
        if self.dimensions < needed:
            raise KeyedError("dimensions", f"the {self.shift} shift needs at least {needed}.")
        if not self.contexts and (
            self.features == "gaussian" or self.dimensions > MOST_SIGN_DIMENSIONS
        ):
            raise KeyedError("contexts", "say how many feature vectors to draw.")
        check_size(*self.situations(), self.arms, self.dimensions)
        return self

    def situations(self) -> tuple[str, int]:
        return CONTEXT, self.contexts or 1 << self.dimensions

    def build(self, folders: Folders | None = None) -> Preferences:
        features = self._feature_vectors()
        terms = self._terms(features)
        effects = self._rng(CHANGES).standard_normal((terms.shape[1], self.arms))
        strengths = self._strengths() + terms @ effects / np.sqrt(terms.shape[1])
        return self._preferences(strengths, features)

    def _feature_vectors(self) -> Floats:
        if not self.contexts:
            return np.array(list(product([-1.0, 1.0], repeat=self.dimensions)))
        drawn = self._rng(FEATURES).standard_normal((self.contexts, self.dimensions))
        return drawn if self.features == "gaussian" else np.sign(drawn)

    def _terms(self, features: Floats) -> Floats:
        """The functions of the features that the shift is a weighted sum of."""
        if self.shift == "linear":
            return features
        if self.shift == "flat":
            return np.zeros((len(features), 1))
        order = 2 if self.shift == "xor" else 3
        products: Floats = features[:, : 2 * order].reshape(-1, 2, order).prod(axis=2)
        return products

    def _cost_ranks(self) -> list[Ints]:
        return [self._strengths().argsort().argsort(), *super()._cost_ranks()[1:]]


class DriftFamily(VaryingFamily):
    """Strengths change from phase to phase. Costs stay, and are unrelated to them."""

    change: Literal["none", "abrupt", "swap", "sleeper", "gradual"] = "abrupt"
    phases: Whole | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _phases_apply(self) -> Self:
        if self.phases and self.change not in ("abrupt", "gradual"):
            raise KeyedError("phases", "only `abrupt` and `gradual` changes take it. Remove it.")
        check_size(*self.situations(), self.arms)
        return self

    def situations(self) -> tuple[str, int]:
        return PHASE, self.phases or {"none": 1, "abrupt": 4, "gradual": 100}.get(self.change, 2)

    def build(self, folders: Folders | None = None) -> Preferences:
        return self._preferences(self._phase_strengths())

    def _phase_strengths(self) -> Floats:
        first, count = self._strengths(), self.situations()[1]
        fresh = self.spread * self._rng(CHANGES).standard_normal((count, self.arms))
        if self.change == "gradual":
            angles = np.pi * (np.arange(count)[:, None] + 0.5) / count
            turning: Floats = first * np.cos(angles) + fresh[0] * np.sin(angles)
            return turning
        strengths = np.tile(first, (count, 1))
        if self.change == "abrupt":
            strengths[1:] = fresh[1:]
        elif self.change == "swap":
            strengths[1, [first.argmax(), first.argmin()]] = first.min(), first.max()
        elif self.change == "sleeper":
            cheap = np.flatnonzero(self._mean_costs()[:, 0] < SLEEPER_COSTS_UNDER)
            strengths[1, cheap[first[cheap].argmin()]] = first.max() + 1
        return strengths


VARYING_FAMILIES: dict[str, type[VaryingFamily]] = {
    "contextual": ContextFamily,
    "drifting": DriftFamily,
}
