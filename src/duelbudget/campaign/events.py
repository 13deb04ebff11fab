"""The events of a campaign's journal. Everything else about a campaign follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal, TypeAlias

from duelbudget.campaign.records import Duel
from duelbudget.campaign.settings import Settings


@dataclass
class DuelRecord:
    """All that is known of a duel. It is written when the duel is given out, and when it ends."""

    id: int
    x: str
    y: str
    context: str | None = None
    key: str | None = None
    chance_x: float | None = None  # at the draw, if the policy has chances
    chance_y: float | None = None
    asked_at: float = 0.0
    state: Literal["pending", "told", "cancelled", "expired"] = "pending"
    votes: Sequence[list[Any]] = ()  # each is x's share and the voter
    cost_x: Sequence[float] = ()
    cost_y: Sequence[float] = ()
    fee: Sequence[float] = ()  # for all of its votes
    group: str | None = None
    closed_at: float | None = field(default=None, compare=False)

    @property
    def duel(self) -> Duel:
        return Duel(self.id, self.x, self.y, self.context)

    @property
    def won(self) -> float:
        """x's mean share of the votes."""
        return fmean([won for won, _ in self.votes] or [0.5])

    @property
    def spend(self) -> list[float]:
        return [u + v + fee for u, v, fee in zip(self.cost_x, self.cost_y, self.fee, strict=True)]

    @property
    def was_given_up(self) -> bool:
        return self.state in ("cancelled", "expired")

    def winner(self, won: float) -> str | None:
        """The arm that has the larger share, where x has `won`."""
        return None if won == 0.5 else self.x if won > 0.5 else self.y

    def outcome(self) -> str:
        """How it ended, for a message."""
        votes = [
            repr(self.winner(won)) + (f" from {voter!r}" if voter else "")
            for won, voter in self.votes
        ]
        parts = [f"winner {' and '.join(votes):.200}"] if votes else []
        amounts = {key: getattr(self, key) for key in ("cost_x", "cost_y", "fee", "group")}
        parts += (f"{key} {value!r}" for key, value in amounts.items() if value)
        return f"{self.state} with {', '.join(parts)}"


@dataclass
class AddedVote:
    """A further vote on a duel that was told."""

    id: int
    won: float
    voter: str
    fee: list[float]


@dataclass
class Verdict:
    """What the recommendation made of the first `seen` events, or that the policy then stopped."""

    seen: int
    state: Literal["settled", "unsettled", "infeasible", "stopped"]
    pairs: list[list[Any]] = field(default_factory=list)  # to ask next: x, y and the context
    answer: dict[str, float] | None = None  # the shares that a policy named as it stopped


@dataclass
class NewContexts:
    features: dict[str, list[float]]  # by name


@dataclass
class EarlierData:
    """Votes and costs from before the campaign."""

    # Each is x, y, the context, x's share of the win, its weight, and its text in the first column
    # of the key `group`. Told votes with the same `group` join it.
    votes: list[tuple[str, str, str | None, float, float, str | None]] = field(default_factory=list)
    sides_as_shown: bool = True
    # Each is an arm, the context, and what one call took of each resource.
    costs: list[tuple[str, str | None, list[float]]] = field(default_factory=list)
    # As in `Votes`. The groupings leave out that first column of `group`.
    cast: list[float] | None = None
    groupings: dict[str, list[int]] = field(default_factory=dict)
    candidates: dict[str, list[int]] = field(default_factory=dict)


# The file stores these classes' names, and those of their fields.
Event: TypeAlias = Settings | DuelRecord | AddedVote | Verdict | NewContexts | EarlierData
