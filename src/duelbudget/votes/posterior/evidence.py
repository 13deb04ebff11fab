"""What the votes are worth, pair by pair, once ties, groups and sides are allowed for."""

from dataclasses import replace

import numpy as np

from duelbudget.support.arrays import Flags, Floats
from duelbudget.votes.bradley_terry import sigmoid
from duelbudget.votes.posterior.dependence import (
    RANKING_CORRELATION,
    Dependence,
    measure_dependence,
)
from duelbudget.votes.posterior.pairs import ratio, sums
from duelbudget.votes.posterior.sides import Sides, fit_sides
from duelbudget.votes.posterior.votes import Votes, crossed

# Imagined decisive votes, so that a few ties do not pass for certainty that the arms are equal.
_DECISIVE_VOTES = 4
# An arm with fewer independent votes gets no share, unless the best-known arm has few as well.
FEW_VOTES = 10
_FEW_BESIDE_THE_MOST = 0.25


class VoteEvidence:
    """`weight` is each entry's worth in independent votes, and `chance` a rough one by pair.

    `dispersion` is a vote's variance over a coin's, which ties lower.
    """

    def __init__(
        self,
        votes: Votes,
        weight: Floats,
        chance: Floats,
        dispersion: float,
        dependence: Dependence,
        sides: Sides,
    ) -> None:
        self.dispersion, self.dependence, self.sides = dispersion, dependence, sides
        paired, count = votes.by_pair, votes.by_pair.sums(weight)
        # By pair with votes. `sample_size` independent decisive votes would say as much.
        self.pairs, self.sample_size = paired.pairs, count / dispersion
        self.share = paired.sums(weight * paired.share) / count  # won by the lower arm
        self.ahead = paired.sums(weight * (paired.side > 0)) / count  # with the lower arm first
        # By arm.
        self.votes = self.pairs.totals(paired.sums(votes.count))
        self.independent_votes = self.pairs.totals(count)
        self.cluster_variance = _cluster_variance(votes, weight, chance, dependence)

    @property
    def thin(self) -> Flags:
        """By arm: whether it has too few votes."""
        counts = self.independent_votes
        return counts < min(FEW_VOTES, _FEW_BESIDE_THE_MOST * float(counts.max()))

    def of(self, votes: Votes, chances: Floats, wary: bool = False) -> "VoteEvidence":
        """The evidence of some of the same votes. `chances` are rough ones for all pairs.

        If `wary`, it allows for the suspected groupings too. A rule that stops once the votes look
        clear picks the moments when groups agree by luck, and then a test misses them.
        """
        dependence = Dependence(self.dependence.suspected) if wary else self.dependence
        weight, chance = _independent(votes, dependence), chances[votes.by_pair.pairs.numbers]
        sides = replace(self.sides, error=0.0)
        return VoteEvidence(votes, weight, chance, self.dispersion, dependence, sides)


def weigh(votes: Votes) -> VoteEvidence:
    votes = votes.informative()
    dependence = measure_dependence(votes)
    weight = _independent(votes, dependence)
    chance = sigmoid(votes.by_pair.pairs.gaps(fit_sides(votes, weight)[1]))
    dispersion = _dispersion(votes, weight, chance)
    sides, _ = fit_sides(votes, weight / dispersion)
    return VoteEvidence(votes, weight, chance, dispersion, dependence, sides)


def _independent(votes: Votes, dependence: Dependence) -> Floats:
    """Each entry's weight over Kish's design effect, 1 + Σ ρ (n − 1).

    The sum is over the groupings, and n counts the votes of the entry's group on its pair.
    """
    design_effect = np.ones(len(votes.weight))
    for name, component in dependence.components.items():
        cell = crossed(votes.columns[name], votes.by_pair.pair)
        sizes = np.bincount(cell, votes.count * (votes.columns[name] >= 0))[cell]
        design_effect += component.correlation * np.maximum(sizes - 1, 0)
    return votes.weight / design_effect


def _dispersion(votes: Votes, weight: Floats, chance: Floats) -> float:
    """Var y / p(1 − p) for a share y with mean p, where p(1 − p) = Var y + E y(1 − y).

    Var y is the scatter about the pair's mean, plus that mean's own variance. Only the latter
    rests on the rough `chance`, which takes any cycle for noise.
    """
    paired, independent = votes.by_pair, votes.by_pair.sums(weight)
    count, won, squares = (paired.sums(votes.weight * paired.share**power) for power in range(3))
    about_chance = squares - 2 * chance * won + count * chance**2
    about_chance /= max(0.5, 1 - (paired.pairs.arms - 1) / max(1, independent.sum()))
    scatter = (squares - won**2 / count).clip(0) + about_chance.clip(0) / independent.clip(1)
    variance = scatter.sum() + _DECISIVE_VOTES / 4
    return float(variance / (variance + (won - squares).sum()))


def _cluster_variance(
    votes: Votes, weight: Floats, chance: Floats, dependence: Dependence
) -> Floats:
    """What the choice of groups adds to the variance of each arm's strength.

    It is Σ τ² Σ iᵤ iᵥ / (Σ iᵤ)², where i is a vote's information. The outer sum is over the
    groupings, and the inner one over the couples of the arm's votes that share a group but not a
    pair. `weight` has already allowed for those that share both.
    """
    paired, pairs = votes.by_pair, votes.by_pair.pairs
    count, variance = paired.sums(weight), chance * (1 - chance)
    information, shared = pairs.totals(count * variance), np.zeros(pairs.arms)
    if votes.overlap is not None:
        shared += RANKING_CORRELATION * votes.overlap * ratio(information, pairs.totals(count))
    arms = np.append(votes.first, votes.second)
    for name, component in dependence.components.items():
        codes = votes.columns[name]
        own = np.tile(weight * variance[paired.pair] * (codes >= 0), 2)
        by_arm, by_pair = crossed(np.tile(codes, 2), arms), np.tile(crossed(codes, paired.pair), 2)
        others = np.bincount(by_arm, own)[by_arm] - np.bincount(by_pair, own)[by_pair] / 2
        shared += component.arm_variance * sums(arms, own * others, pairs.arms)
    return np.maximum(ratio(shared, information**2), 0)
