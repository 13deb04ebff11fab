"""Whether a recommendation is settled, and how many more votes would settle it."""

import math
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from duelbudget.support.arrays import Floats
from duelbudget.votes.bradley_terry import sigmoid
from duelbudget.votes.identification import allocation, stopping
from duelbudget.votes.identification.scores import Scores, estimate_scores
from duelbudget.votes.posterior.evidence import VoteEvidence
from duelbudget.votes.posterior.pairs import all_pairs, ratio
from duelbudget.votes.recommendation.best_mix import BestMix

MOST_CONTEXTS = 24  # for a forecast
MOST_OVER, MOST_TAIL = 1.1, 1.5  # times a limit on a mean, and on a share of dear calls
_GROWTH, _MOST_STAGES = 0.15, 200


class Forecast(NamedTuple):
    votes: int
    cost: Floats  # by resource, with the fees


class Contest:
    """One context's mix and its challengers, as `find_best` would see the same votes.

    Contexts share the budget, so their arms' scores are taken less their priced costs. By duality,
    the whole then falls short by no more than its worst context does.
    """

    def __init__(self, best: BestMix, context: int, tolerance: float) -> None:
        arms, demands = len(best.beliefs.arms), best.spending.mean[context]
        self.pairs, self.expected = all_pairs(arms), best.beliefs.scores[context]
        self.counts = np.zeros(len(self.pairs))  # of independent votes
        call_costs = demands.mean(axis=0)[:, : len(best.per_call)]
        self.costs = call_costs / best.votes_per_duel + best.fee / 2  # each arm's part of a vote
        self.scores = Scores(self.expected, np.zeros((arms, arms)))
        if evidence := best.beliefs.evidence[context]:
            advantage = float(sigmoid(np.array(evidence.sides.edge))) - 0.5
            self.scores = _scores(evidence, advantage)
            self.counts[evidence.pairs.numbers] = evidence.sample_size
            tolerance *= 1 - 4 * advantage**2
        usage, rivals, priced = demands / best.limits, np.eye(arms), None
        if len(best.beliefs.contexts) == 1:
            rivals = stopping.rival_mixes(self.scores, usage / len(usage))
        else:
            priced = (usage @ best.solution.prices).mean(axis=0)
        mix = best.shares[context]
        self.challengers = stopping.challengers(self.scores, mix, rivals, tolerance, priced)

    def pair_shares(self, rivals: stopping.Challengers) -> Floats:
        """Of further votes. No purse says which resource is scarce, so each counts by its mean."""
        usual = self.costs.mean(axis=0)
        prices = self.costs @ ratio(np.ones(len(usual)), usual)
        shares = allocation.pair_shares(allocation.arm_weights(rivals), prices)
        return shares[self.pairs.low, self.pairs.high]

    def further_plays(self, risk: float) -> Floats:
        """By arm. Each score's variance is taken to fall in inverse proportion to its plays."""
        rivals, counts, plays = self.challengers, self.counts, np.zeros(self.pairs.arms)
        # New votes would bear out the expected scores, and a challenger that leads would be chosen.
        room = rivals.room + rivals.contrasts @ (self.scores.mean - self.expected)
        known = self.pairs.totals(counts) + 1
        for _ in range(_MOST_STAGES):
            if rivals.risks.sum() <= risk:
                break
            batch = max(len(plays), _GROWTH * plays.sum() / 2)
            more = allocation.next_votes(self.pair_shares(rivals), counts, batch)
            counts, plays = counts + more, plays + self.pairs.totals(more)
            scaled = rivals.contrasts * np.sqrt(known / (known + plays))
            sd = stopping.deviations(self.scores.covariance, scaled)
            rivals = rivals._replace(room=room.clip(rivals.tolerance), sd=sd)
        return plays


class Settling:
    """The rarest contexts go unjudged, if even the worst mix there could lose only a little."""

    def __init__(self, best: BestMix) -> None:
        weights, tolerance = best.beliefs.weights, best.goal.tolerance
        order = np.argsort(weights, kind="stable")
        is_rare = weights[order].cumsum() <= tolerance / 4
        self.best, self.judged = best, sorted(order[~is_rare].tolist())
        tolerance -= float(weights[order[is_rare]].sum())
        self.contest = cache(lambda context: Contest(best, context, tolerance))

    def scores_are_known(self, context: int | None = None) -> bool:
        """In one context or in all, whose risks add up."""
        judged = self.judged if context is None else [context]
        risks = accumulate(self.contest(each).challengers.risks.sum() for each in judged)
        return all(risk <= 1 - self.best.goal.confidence for risk in risks)

    @cached_property
    def costs_are_known(self) -> bool:
        """Whether the mix keeps the limits, on so many calls that it cannot pass one by much."""
        best, count = self.best, len(self.best.per_call)
        means = best.demands[:count, 2] / best.limits[:count]
        tails = np.tensordot(best.calls(best.solution.shares), best.spending.highest_tails(), 3)
        are_close = (means <= MOST_OVER).all() and (tails <= MOST_TAIL * best.limits[count:]).all()
        return best.keeps_limits and bool(are_close)

    @cached_property
    def forecast(self) -> Forecast | None:
        """What the next pairs would take, if the scores are as they seem and votes are like these.

        There is none if it is the costs that keep it from being settled.
        """
        best, votes, cost = self.best, 0.0, np.zeros(len(self.best.per_call))
        if not best.keeps_limits or self.scores_are_known():
            return Forecast(0, cost) if self.costs_are_known else None
        if len(self.judged) > MOST_CONTEXTS:
            return None
        for context in self.judged:
            if evidence := best.beliefs.evidence[context]:
                contest = self.contest(context)
                plays = contest.further_plays((1 - best.goal.confidence) / len(self.judged))
                plays *= (evidence.votes.sum() / 2 + 1) / (evidence.sample_size.sum() + 1)
                votes, cost = votes + plays.sum() / 2, cost + plays @ contest.costs
        return Forecast(max(1, math.ceil(votes)), cost)


@lru_cache(maxsize=1)
def settling(best: BestMix) -> Settling:
    """Only the latest is kept, since each of its contests holds matrices of the arms."""
    return Settling(best)


def _scores(evidence: VoteEvidence, advantage: float) -> Scores:
    """`advantage` is the first side's between equal arms."""
    pairs = evidence.pairs
    counts, margins = np.zeros((2, pairs.arms, pairs.arms))
    counts[pairs.low, pairs.high] = evidence.sample_size
    margins[pairs.low, pairs.high] = evidence.share - 0.5 - advantage * (2 * evidence.ahead - 1)
    mean, covariance = estimate_scores(counts + counts.T, margins - margins.T)
    # An arm's strength moves its own score, and each rival's the other way by 1/(K − 1) as much.
    slopes = (0.25 - mean.clip(-0.35, 0.35) ** 2) * pairs.arms / (pairs.arms - 1)
    covariance += np.diag(slopes**2 * evidence.cluster_variance)
    if groups := [part.groups for part in evidence.dependence.components.values()]:
        # One standard error of a variance that is measured on so few groups.
        covariance *= 1 + math.sqrt(2 / max(1, (min(groups) - 1) * (pairs.arms - 1)))
    return Scores(mean, covariance)
