"""Votes as plain arrays, whether they came from a file or from a live campaign."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.errors import InputError, listing
from duelbudget.votes.posterior.pairs import Pairs, sums

Codes = NDArray[np.signedinteger[Any]]
_GROUPS_SHOWN = 6


@dataclass(frozen=True, eq=False)
class Votes:
    """One entry for each vote, or for several that are alike. An arm may have none.

    `first` and `second` are positions in `arms`, and `share` is what the first won: 1, 0, or 0.5
    for a tie. `weight` counts the votes of an entry. `sides_as_shown` says that the voter saw
    `first` first, and `context` numbers each vote's context or phase. Where votes have sample
    weights, `weight` is what an entry is worth and `cast` is how many votes it holds.

    A grouping numbers each vote's group, or has -1 for none. Votes in one group need not be
    independent. `groupings` are always allowed for, and `candidates` if the votes show a need.

    `overlap` stands in for a grouping where only totals over voters' rankings are known. For each
    arm, it is the sum over voters of m(m − 1), where m counts that voter's votes on the arm.
    """

    arms: tuple[str, ...]
    first: Codes
    second: Codes
    share: Floats
    weight: Floats
    groupings: Mapping[str, Codes] = field(default_factory=dict)
    candidates: Mapping[str, Codes] = field(default_factory=dict)
    sides_as_shown: bool = True
    overlap: Floats | None = None
    context: Ints | None = None
    cast: Floats | None = None

    @property
    def count(self) -> Floats:
        return self.weight if self.cast is None else self.cast

    @property
    def columns(self) -> dict[str, Codes]:
        return {**self.groupings, **self.candidates}

    @classmethod
    def from_wins(
        cls, arms: tuple[str, ...], wins: Floats, overlap: Floats | None = None
    ) -> "Votes":
        """`wins[i, j]` counts the wins of arm i over arm j."""
        winner, loser = np.nonzero(wins * ~np.eye(len(arms), dtype=bool))
        shares, counts = np.ones(len(winner)), wins[winner, loser]
        return cls(arms, winner, loser, shares, counts, sides_as_shown=False, overlap=overlap)

    def in_order_of(self, arms: tuple[str, ...]) -> "Votes":
        """The same votes, with their arms numbered as in `arms`."""
        if arms == self.arms:
            return self
        positions = {arm: position for position, arm in enumerate(arms)}
        moved = np.array([positions[arm] for arm in self.arms])
        overlap = None if self.overlap is None else self.overlap[moved.argsort()]
        first, second = moved[self.first], moved[self.second]
        return replace(self, arms=arms, first=first, second=second, overlap=overlap)

    def take(self, rows: Ints) -> "Votes":
        return replace(
            self,
            first=self.first[rows],
            second=self.second[rows],
            share=self.share[rows],
            weight=self.weight[rows],
            groupings={name: codes[rows] for name, codes in self.groupings.items()},
            candidates={name: codes[rows] for name, codes in self.candidates.items()},
            context=None if self.context is None else self.context[rows],
            cast=None if self.cast is None else self.cast[rows],
        )

    def informative(self) -> "Votes":
        """Without the entries that have no weight, or in which an arm meets itself."""
        kept = (self.weight > 0) & (self.first != self.second)
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def check_connected(self) -> None:
        """An arm without votes is in no group: its score is the prior's, and it is warned of."""
        pairs = self.informative().by_pair.pairs
        games, voted = np.zeros((pairs.arms, pairs.arms)), np.union1d(pairs.low, pairs.high)
        games[pairs.low, pairs.high] = 1
        check_connected(games[np.ix_(voted, voted)], tuple(self.arms[arm] for arm in voted))

    @cached_property
    def by_pair(self) -> "PairedVotes":
        """The votes by unordered pair. All of them must be `informative`."""
        arms, ahead = len(self.arms), self.first < self.second
        low, high = np.sort([self.first, self.second], axis=0).astype(np.int64)
        keys, pair = np.unique(low * arms + high, return_inverse=True)
        share = np.where(ahead, self.share, 1 - self.share)
        return PairedVotes(Pairs(arms, *np.divmod(keys, arms)), pair, share, 2.0 * ahead - 1)


@dataclass(frozen=True, eq=False)
class PairedVotes:
    pairs: Pairs  # those with votes
    pair: Ints  # by vote: its place in `pairs`
    share: Floats  # by vote: won by the lower arm
    side: Floats  # by vote: 1 if the lower arm was shown first, or else -1

    def sums(self, values: Floats) -> Floats:
        return sums(self.pair, values, len(self.pairs))


def check_connected(games: Floats, arms: tuple[str, ...], or_else: str = "") -> None:
    """Scores compare all arms, so a chain of votes must link every two."""
    from scipy.sparse.csgraph import connected_components

    count, labels = connected_components(games > 0, directed=False)
    if count > 1:
        # The small groups are the ones to mend, so they come first.
        smallest = np.argsort(np.bincount(labels), kind="stable")[:_GROUPS_SHOWN]
        groups = [[arms[i] for i in np.flatnonzero(labels == label)] for label in smallest]
        more = f" and {count - len(groups):,} more" if count > len(groups) else ""
        raise InputError(
            f"the arms fall into {count:,} groups that were never compared with each other: "
            f"[{'], ['.join(map(listing, groups))}]{more}. Add votes that connect them, such as "
            f"{groups[0][0]!r} against {groups[1][0]!r}{or_else}."
        )


def crossed(codes: Codes, others: Codes) -> Ints:
    """Number the distinct combinations of two codes, from 0. `others` are not negative."""
    keys = codes.astype(np.int64) * (others.max(initial=0) + 1) + others
    return np.unique(keys, return_inverse=True)[1]
