"""An instance's `recommendation` section. See docs/recommendation.md."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from pydantic import Field, field_validator

from duelbudget.readers.options import Name
from duelbudget.study.document import within
from duelbudget.study.sections import Positive
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import KeyedError, listing, suggest
from duelbudget.support.schema import NestedSection, Real, Whole
from duelbudget.votes.identification.stopping import Goal
from duelbudget.votes.recommendation.spending import PercentileLimit, without_unit

MOST_PAIRS = 100_000
MOST_LIMITS = 16
FEW_NEW_ARMS = 5


class LimitSection(NestedSection):
    percentile: Real = Field(95, gt=0, lt=100)
    at_most: Positive
    resource: Name | None = None

    @field_validator("percentile")
    @classmethod
    def _not_a_fraction(cls, percentile: float) -> float:
        if percentile < 1:
            raise ValueError(f"it is in percent. Write {100 * percentile:g} for {percentile:g}.")
        return percentile

    def position(self, resources: Sequence[str]) -> int:
        """The resource's place among these, whose names may end in a unit."""
        if self.resource is None:
            if len(resources) > 1:
                raise KeyedError("resource", f"name one of {listing(resources)}.")
            return 0
        bare = list(map(without_unit, resources))
        for names in (list(resources), bare):
            if self.resource in names:
                return names.index(self.resource)
        raise KeyedError("resource", f"there is no such resource. {suggest(self.resource, bare)}")


class RecommendationSection(NestedSection, Goal):
    limits: list[LimitSection] = Field(default_factory=list, max_length=MOST_LIMITS)
    next_pairs: Whole = Field(100, ge=1, le=MOST_PAIRS)
    new_arms: bool | list[Name] | None = None

    def percentile_limits(self, resources: Sequence[str]) -> list[PercentileLimit]:
        found = []
        for index, limit in enumerate(self.limits):
            with within("limits", index):
                position = limit.position(resources)
            found.append(PercentileLimit(position, limit.percentile, limit.at_most))
        return found

    def newcomers(self, unvoted: Mapping[str, Floats], voted: Collection[str]) -> dict[str, Floats]:
        """Those of the arms with a cost and no votes that are to be asked about."""
        wanted = self.new_arms
        if wanted is None:
            wanted = len(unvoted) <= max(FEW_NEW_ARMS, len(voted) // 4)
        if isinstance(wanted, bool):
            return dict(unvoted) if wanted else {}
        for name in wanted:
            if name not in unvoted and name not in voted:
                raise KeyedError("new_arms", f"{name!r} has no cost. {suggest(name, unvoted)}")
        return {name: unvoted[name] for name in wanted if name in unvoted}

    @field_validator("limits", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, dict) else value
