"""A campaign's settings: its arms, its budget, its goal and its policy."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, field_validator, model_validator

from duelbudget.campaign import inputs
from duelbudget.campaign.inputs import UNSAID, Count, Flag, Horizon, Limit, Number, Several, Text
from duelbudget.engine.ledger import ROUNDING
from duelbudget.study.recommendation_keys import RecommendationSection
from duelbudget.support import limits
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import InputError, listing

FIND_BEST = "find_best"


def _amount(kind: Any, absent: float | None = UNSAID) -> BeforeValidator:
    return BeforeValidator(
        lambda given, settings: inputs.amount(given, settings.data["resources"], kind, absent)
    )


class Settings(RecommendationSection):
    """Amounts have an entry for each resource. A new field needs a default and a new FORMAT."""

    arms: list[str]  # retired ones included
    resources: list[str]
    horizon: Horizon | None = None
    budget: Annotated[list[float], _amount(Limit)]
    max_cost: Annotated[list[float], _amount(Limit)]
    fee: Annotated[list[float], _amount(Number, absent=0.0)]  # for each vote
    votes_per_duel: Several = 1  # whose fees a pending duel reserves
    serving_budget: Annotated[list[float | None], _amount(Limit | None, absent=None)] | None = None
    policy: str
    parameters: dict[str, Any]
    seed: Count
    seed_of: tuple[Text, Text, Count] | None = None
    self_duels: Flag
    expire_after: Number | None = None
    expiry_cost: Annotated[list[float], _amount(Number)] | None = None
    context_room: int = 0  # how many contexts the policy is sized for
    dimensions: int = 0  # of their features
    retired: list[str] = Field(default_factory=list)
    # When these settings were made, and what duels with retired arms had taken by then.
    at: float = 0.0
    retired_rounds: int = 0
    retired_spend: list[float] = Field(default_factory=list)

    @property
    def active(self) -> list[str]:
        retired = set(self.retired)
        return [arm for arm in self.arms if arm not in retired]

    @property
    def settles(self) -> bool:
        """Whether the campaign ends once its recommendation is settled."""
        return self.policy == FIND_BEST

    @property
    def duel_fee(self) -> Floats:
        return np.array([self.votes_per_duel * each for each in self.fee])

    @property
    def serving_limits(self) -> Floats:
        """The serving budget, or else budget / (2 × horizon). Where there is none, it is inf."""
        if self.horizon and self.serving_budget is None:
            return np.array([total / (2 * self.horizon) for total in self.budget])
        given = self.serving_budget or [None] * len(self.resources)
        return np.array([np.inf if limit is None else limit for limit in given])

    @field_validator("limits", mode="before")
    @classmethod
    def _none_is_no_limit(cls, given: Any) -> Any:
        return [] if given is None else given

    @model_validator(mode="after")
    def _allows_a_duel(self) -> Self:
        if not 2 <= len(self.active) <= limits.ARMS:
            raise ValueError(
                f"that gives {len(self.active):,} arm(s). A campaign needs from 2 to "
                f"{limits.ARMS:,}."
            )
        amounts = self.budget, self.max_cost, self.duel_fee
        for resource, budget, most, fee in zip(self.resources, *amounts, strict=True):
            if budget * (1 + ROUNDING) < 2 * most + fee:
                fees = f", with {fee:g} in fees" if fee else ""
                raise ValueError(
                    f"the budget of {budget:g} for {resource!r} cannot cover one duel, whose two "
                    f"arms may each cost {most:g}{fees}. Raise `budget`, or lower `max_cost`."
                )
        # Each of these raises if its setting is wrong.
        self.percentile_limits(self.resources)
        self.expiry_charge(None, "expiry_cost")
        return self

    def replace(self, **changes: Any) -> Self:
        """A change that is UNSAID leaves its field as it is."""
        settings: Self = inputs.checked(Settings, self.model_dump() | inputs.said(changes))
        return settings

    def amount(self, given: Any, key: str, kind: Any = Number, absent: Any = UNSAID) -> list[float]:
        """The argument `key`, as in `inputs.amount`."""
        with inputs.explained(key):
            return inputs.amount(given, self.resources, kind, absent)

    def expiry_charge(self, given: Any, key: str) -> list[float]:
        """What to charge each arm of an expired duel."""
        cost = (self.expiry_cost or self.max_cost) if given is None else self.amount(given, key)
        if np.greater(cost, self.max_cost).any():
            raise InputError(f"`{key}` is above `max_cost`, which is all that a duel has reserved.")
        return cost

    def fee_for(self, votes: int, given: Any) -> list[float]:
        """What so many votes cost, at the `given` fee or else the campaign's."""
        fee = self.fee if given is None else self.amount(given, "fee", absent=0.0)
        return [votes * each for each in fee]

    def raised(self, budget: Any, horizon: Any) -> Self:
        """These settings with new totals, of which None leaves one as it is."""
        if budget is None and horizon is None:
            raise InputError("give a `budget`, a `horizon` or both.")
        if horizon is not None and self.horizon is None:
            raise InputError("it has no `horizon`, so only its `budget` can be raised.")
        if budget is not None and inputs.is_single(budget) and len(set(self.budget)) > 1:
            raise InputError(
                f"one `budget` would raise all of {listing(self.resources)} to it. Give a total "
                "for each."
            )
        amounts = self.budget if budget is None else self.amount(budget, "budget", Limit)
        rounds = self.horizon if horizon is None else inputs.checked(Horizon, horizon, "horizon")
        names = [*(f"budget for {resource!r}" for resource in self.resources), "horizon"]
        totals = zip(names, [*self.budget, self.horizon or 0], [*amounts, rounds or 0], strict=True)
        for name, old, new in totals:
            if new < old:
                raise InputError(
                    f"the {name} is {old:,.15g}, and cannot fall to {new:,.15g}. Give the new "
                    "total, not the rise."
                )
        return self.replace(budget=amounts, horizon=rounds)
