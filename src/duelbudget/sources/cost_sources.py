"""Costs that a study lists or generates, and the noise that any costs can have."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, field_validator, model_validator

from duelbudget.model.costs import Costs, no_costs, numbered_resources
from duelbudget.model.preferences import Preferences, numbered_arms
from duelbudget.sources.source import Folders
from duelbudget.support import limits
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import KeyedError, listing, suggest
from duelbudget.support.schema import NestedSection, Real, Whole

# In real units, noise is clipped this many standard deviations above the largest mean.
HEADROOM = 4
NEARLY_FREE = 0.1


class CostSource(NestedSection):
    """The keys that say how a cost varies around its mean. Lists have an entry a resource."""

    distribution: Literal["constant", "gaussian", "bernoulli"] | None = None
    noise_sd: list[Annotated[Real, Field(ge=0)]] = Field(default=[0.0], min_length=1)
    max: list[Annotated[Real, Field(gt=0)]] | None = None
    unit: list[str] | None = None

    @field_validator("noise_sd", "max", "unit", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        if isinstance(value, dict):
            raise ValueError("only a cost generator's keys can be swept. Give one value.")
        return value if value is None or isinstance(value, list) else [value]

    @model_validator(mode="after")
    def _noise_fits(self) -> Self:
        count = self.resource_count()
        if not 1 <= count <= limits.RESOURCES:
            raise ValueError(f"there are {count} resources; give from 1 to {limits.RESOURCES}.")
        for key in ("noise_sd", "max", "unit"):
            values = getattr(self, key)
            if values is not None and len(values) not in (1, count):
                raise KeyedError(key, f"give one value, or one for each of {count} resources.")
        if any(self.noise_sd) and self.distribution not in (None, "gaussian"):
            raise KeyedError("noise_sd", f"{self.distribution} costs have none. Remove it.")
        if self.distribution == "gaussian" and not any(self.noise_sd):
            raise KeyedError("distribution", "gaussian costs need a `noise_sd` above 0.")
        return self

    def resource_count(self) -> int:
        return 1

    def resource_names(self) -> tuple[str, ...]:
        """The names by which budgets may be given, if the study shows them."""
        return ()

    def in_real_units(self) -> bool:
        return self.unit is not None

    def check_arms(self, arms: tuple[str, ...]) -> None:
        """Raise KeyedError if these costs cannot belong to these arms."""

    def build(self, preferences: Preferences, folders: Folders) -> Costs:
        raise NotImplementedError

    def build_each(
        self, preferences: Preferences, folders: Folders, names: Sequence[str], order_known: bool
    ) -> list[Costs]:
        """The costs in each of the named contexts or phases, or just one if they do not differ.

        `order_known` says that the study itself shows the order of the arms.
        """
        return [self.build(preferences, folders)]

    def other_arms(self, preferences: Preferences, folders: Folders) -> dict[str, Floats]:
        """The mean costs, by resource, of the names that have costs but are not among the arms."""
        return {}

    def around(
        self, mean: Floats, mean_y: Floats | None = None, names: tuple[str, ...] = ()
    ) -> Costs:
        """Costs with these means by arm and resource. `mean_y` is for the second slot."""
        centre, count = np.stack([mean, mean if mean_y is None else mean_y]), mean.shape[1]
        names = names or numbered_resources(count)
        if self.unit:
            units = self.unit * (count // len(self.unit))
            names = tuple(f"{name} ({unit})" for name, unit in zip(names, units, strict=True))
        return Costs(
            centre=centre,
            ceiling=self.ceiling(centre.max(axis=(0, 1))),
            noise_sd=np.resize(self.noise_sd, count),
            distribution=self.distribution or ("gaussian" if any(self.noise_sd) else "constant"),
            resources=names,
        )

    def ceiling(self, largest: Floats) -> Floats:
        """The most that one play can cost: 1 as in the paper, unless the units are real ones."""
        if self.max:
            ceiling = np.resize(self.max, len(largest))
            if (largest > ceiling).any():
                worst = largest[largest > ceiling][0]
                raise KeyedError("max", f"one cost is {worst:g}, which is above it. Raise `max`.")
            return ceiling
        if self.distribution == "bernoulli":
            if (largest > 1).any():
                raise KeyedError("max", "Bernoulli costs are 0 or `max`. Give it for means over 1.")
            return np.ones(len(largest))
        real_units = (largest > 1) | self.in_real_units()
        room = largest + HEADROOM * np.resize(self.noise_sd, len(largest))
        return np.where(real_units & (room > 0), room, 1.0)


class NoCosts(CostSource):
    """For an instance with neither costs nor a budget: every arm is free."""

    def build(self, preferences: Preferences, folders: Folders) -> Costs:
        return no_costs(len(preferences.arms))


def _rows(means: Any) -> list[list[Any]]:
    """Each entry's costs, by resource."""
    entries = list(means.values()) if isinstance(means, dict) else means
    entries = entries if isinstance(entries, list) else [entries]
    return [entry if isinstance(entry, list) else [entry] for entry in entries]


def _checked_means(means: Any) -> Any:
    if isinstance(means, dict) and set(means) in ({"grid"}, {"log_range", "points"}):
        raise ValueError("listed costs cannot be swept. Write an instance for each.")
    rows = _rows(means)
    if len({len(row) for row in rows}) != 1:
        raise ValueError("give every arm one cost for each resource.")
    for value in (value for row in rows for value in row):
        if type(value) not in (int, float) or not 0 <= value < 1e300:
            raise ValueError(f"{value!r} is not a cost. Write a number, 0 or more.")
    return means


class ListedCosts(CostSource):
    """Means as one number, a list in arm order or a mapping from names."""

    mean: Annotated[Any, AfterValidator(_checked_means)]
    mean_y: Annotated[Any, AfterValidator(_checked_means)] | None = None

    def resource_count(self) -> int:
        return len(_rows(self.mean)[0])

    def check_arms(self, arms: tuple[str, ...]) -> None:
        self._costs(arms)
        for key in ("mean", "mean_y"):
            for name in _unknown_arms(getattr(self, key), arms):
                raise KeyedError(key, f"{name!r} is not an arm. {suggest(name, arms)}")

    def build(self, preferences: Preferences, folders: Folders | None = None) -> Costs:
        return self._costs(preferences.arms)

    def build_each(
        self, preferences: Preferences, folders: Folders, names: Sequence[str], order_known: bool
    ) -> list[Costs]:
        arms, warnings = preferences.arms, []
        costs = self._costs(arms)
        if unknown := _unknown_arms(self.mean, arms):
            warnings.append(f"no duel uses the costs of {listing(unknown, 5)}, for lack of votes.")
        dearest = costs.centre.max(axis=(0, 1)) / costs.ceiling
        if not self.max and ((dearest > 0) & (dearest < NEARLY_FREE)).any():
            warnings.append(
                f"every cost is below {NEARLY_FREE}, on a scale that runs to 1, so some policies "
                "will take them as nearly free. If they are real prices, give their `unit`."
            )
        order_known = order_known or arms == numbered_arms(len(arms))
        for key in ("mean", "mean_y"):
            if isinstance(means := getattr(self, key), list) and not order_known:
                pairs = (f"{arm}: {cost}" for arm, cost in zip(arms, means, strict=True))
                warnings.append(
                    f"the list of costs was matched to the file's arms as {listing(pairs)}. "
                    f"To be sure, write `{key}` as a mapping from names."
                )
        return [replace(costs, warnings=tuple(warnings))]

    def other_arms(self, preferences: Preferences, folders: Folders) -> dict[str, Floats]:
        slots = [self.mean, self.mean if self.mean_y is None else self.mean_y]
        first, second = (_unknown_arms(slot, preferences.arms) for slot in slots)
        return {
            name: np.mean([np.atleast_1d(slot[name]) for slot in slots], axis=0)
            for name in first
            if name in second
        }

    def _costs(self, arms: tuple[str, ...]) -> Costs:
        first = _by_arm("mean", self.mean, arms)
        second = first if self.mean_y is None else _by_arm("mean_y", self.mean_y, arms)
        if first.shape != second.shape:
            raise KeyedError("mean_y", f"give {first.shape[1]} cost(s) an arm, as `mean` does.")
        return self.around(first, second)


def _unknown_arms(means: Any, arms: tuple[str, ...]) -> list[str]:
    return sorted(set(means) - set(arms)) if isinstance(means, dict) else []


def _by_arm(key: str, means: Any, arms: tuple[str, ...]) -> Floats:
    if isinstance(means, dict):
        for arm in (arm for arm in arms if arm not in means):
            advice = suggest(arm, unknown) if (unknown := _unknown_arms(means, arms)) else "Add it."
            raise KeyedError(key, f"arm {arm!r} has no cost. {advice}")
        means = [means[arm] for arm in arms]
    elif not isinstance(means, list):
        means = [means] * len(arms)
    elif len(means) != len(arms):
        raise KeyedError(key, f"there are {len(means)} costs for {len(arms)} arms. Give one each.")
    return np.array(_rows(means), dtype=float)


class GeneratedCosts(CostSource):
    """Means from `low` to `high`: independent of quality, or rising with the Borda score.

    `geometric` spaces them by a constant ratio, in the order of the scores plus noise of half their
    spread.
    """

    generator: Literal["independent", "tied", "geometric", "lemma_1"]
    resources: Whole = Field(1, ge=1, le=limits.RESOURCES)
    low: Real = Field(0.05, ge=0)
    high: Real = Field(1.0, ge=0)
    strength: Real = Field(0.8, ge=0, le=1)
    seed: Whole = Field(0, ge=0)

    @model_validator(mode="after")
    def _keys_apply(self) -> Self:
        if self.generator == "geometric" and not self.low:
            raise KeyedError("low", "geometric costs cannot start at 0. Give a positive number.")
        unused = (
            {"low", "high", "strength", "seed"} if self.generator == "lemma_1" else {"strength"}
        )
        if self.generator != "tied" and (keys := unused & self.model_fields_set):
            raise KeyedError(min(keys), f"the {self.generator} generator has no such parameter.")
        if self.low > self.high:
            raise KeyedError("low", f"it is above `high` ({self.high:g}). Swap them.")
        return self

    def resource_count(self) -> int:
        return self.resources

    def build(self, preferences: Preferences, folders: Folders | None = None) -> Costs:
        arms, borda = len(preferences.arms), preferences.borda
        if self.generator == "lemma_1":
            means = np.zeros((arms, self.resources))
            means[0] = 1
            return self.around(means)
        # The arms' order of merit joins the seed, so each generated matrix gets its own costs.
        order = np.argsort(borda.round(9), kind="stable").tolist()
        # Drawn resource by resource, so that adding one leaves the others as they were.
        rng = np.random.default_rng([self.seed, *order])
        if self.generator == "geometric":
            noisy = borda + (borda.std() / 2 + 1e-9) * rng.standard_normal((self.resources, arms))
            means = np.geomspace(self.low, self.high, arms)[noisy.argsort().argsort().T]
            return self.around(means)
        level = rng.random((self.resources, arms)).T
        if self.generator == "tied":
            quality = (borda - borda.min()) / max(np.ptp(borda), 1e-9)
            level = self.strength * quality[:, None] + (1 - self.strength) * level
        return self.around(np.minimum(self.low + (self.high - self.low) * level, self.high))
