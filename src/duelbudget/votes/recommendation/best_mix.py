"""The mix that is best for the expected scores, and how it fares over the posterior's draws."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from duelbudget.model.costs import Costs
from duelbudget.support.arrays import Flags, Floats
from duelbudget.votes.identification.stopping import Goal
from duelbudget.votes.recommendation.beliefs import ScoreBeliefs, interval
from duelbudget.votes.recommendation.program import WITHIN, Mixes, best_mixes
from duelbudget.votes.recommendation.spending import CallCosts

SMALLEST_SHARE = 1e-6
_BLOCK = 2_000_000  # numbers worked on at once
_TIE_BREAK = 1e-9  # of two mixes that score the same, the cheaper wins by this
_NUDGE = 1e-5  # of a limit, to step off a corner of the budget curve


@dataclass(eq=False)
class BestMix:
    """The best mix for one budget, worked out on demand.

    An estimate is three numbers: a posterior mean, and the ends of its 95% interval.
    """

    beliefs: ScoreBeliefs
    costs: Costs
    spending: CallCosts
    per_call: Floats  # each resource's budget for one call, which may be infinite
    seed: int
    goal: Goal
    fee: Floats | float
    # The mean costs of the arms without votes that the next pairs take in, and how many others.
    unvoted: Mapping[str, Floats] = field(default_factory=dict)
    left_out: int = 0
    votes_per_duel: float = 1.0  # they share the cost of the duel's arms

    def __post_init__(self) -> None:
        self.per_call = self.per_call * np.ones(len(self.costs.resources))

    @property
    def resources(self) -> tuple[str, ...]:
        """Those to speak of. An instance without costs has one that nothing uses."""
        return () if self.costs.free else self.costs.resources

    @cached_property
    def limits(self) -> Floats:
        """The most that the mix may demand, in the order of `CallCosts`."""
        tails = [1 - limit.percentile / 100 for limit in self.spending.limits]
        # Demands are measured in limits, so a budget of 0 is replaced by a tiny one.
        dearest = self.spending.mean[..., : len(self.per_call)].max(axis=(0, 1, 2))
        least = 1e-9 * np.where(dearest > 0, dearest, 1)
        return np.append(np.where(self.per_call > 0, self.per_call, least), tails)

    @cached_property
    def allowed(self) -> Flags:
        """By context and arm. Arms with thin evidence are used only to keep the limits."""
        known: Flags = ~self.beliefs.thin
        limits = self.limits[None]
        if known.all() or self.solve(limits, known).used.max() <= WITHIN:
            return known
        # The mix that uses them least shows which of them are needed.
        least = self.solve(limits, None, known[None, :, None].astype(float))
        needed: Flags = least.shares[0].max(axis=1) > 0
        return known | needed if least.used.max() <= WITHIN else known

    @cached_property
    def solution(self) -> Mixes:
        """The optimum's shares by context, slot and arm, and by limit its use and shadow price.

        At a corner of the budget curve, any price between the two slopes fits. Either end would tie
        an arm outside the mix, so their mean is taken.
        """
        found = self.solve(np.outer([1, 1 - _NUDGE, 1 + _NUDGE], self.limits), self.allowed)
        return Mixes(found.shares[0], found.used[0], found.prices[1:].mean(axis=0))

    @cached_property
    def shares(self) -> Floats:
        """By context and arm."""
        shares: Floats = self.solution.shares.mean(axis=1)
        return shares

    @property
    def slot_shares(self) -> Floats:
        """By slot and arm, over all contexts. Slots that cost the same are one."""
        return np.tensordot(self.beliefs.weights, self.solution.shares, axes=1)

    @property
    def overall_shares(self) -> Floats:
        """By arm, over all contexts and slots."""
        return self.beliefs.weights @ self.shares

    @property
    def keeps_limits(self) -> bool:
        return bool(self.solution.used.max() <= WITHIN)

    @cached_property
    def gains(self) -> list[float]:
        """By limit: what a tenth more of it alone would add to the score."""
        looser = self.limits * (1 + 0.1 * np.eye(len(self.limits)))
        changes = self.solve(looser, self.allowed).shares - self.solution.shares
        return [self.mean_score(change) for change in changes]

    @property
    def binding(self) -> Flags:
        """By limit: whether loosening it alone would improve the mix, or the mix exceeds it."""
        if not self.keeps_limits:
            return self.solution.used > WITHIN
        return np.array(self.gains) > 10 * _TIE_BREAK

    @cached_property
    def score(self) -> list[float]:
        return self.score_of(self.shares)

    def score_of(self, shares: Floats) -> list[float]:
        """The estimate of any mix's score. `shares` are by context and arm."""
        calls = self.beliefs.weights[:, None] * shares
        return list(map(float, self.scores(lambda each: np.tensordot(each, calls, axes=2))))

    def scores(self, average: Callable[[Floats], Floats]) -> Floats:
        """Estimates of Borda scores, for arms and for mixes alike.

        `average` takes weighted means over the last two axes, context and arm. The posterior allows
        for the winner's curse only as far as its prior is right. So the lower end is lowered by the
        standard deviation times the chance of a false lead.
        """
        mean, draws = average(self.beliefs.scores), average(self.beliefs.draws)
        low, high = interval(draws)
        low = np.minimum(low, mean) - draws.std(axis=0) * average(self._false_lead)
        return np.array([mean, np.maximum(low, 0), np.maximum(high, mean)])

    def mean_score(self, slot_shares: Floats) -> float:
        return float((self.calls(slot_shares).sum(axis=1) * self.beliefs.scores).sum())

    def arm_demands(self, weights: Floats) -> Floats:
        """By arm and limit: what one call demands, over the slots and contexts so weighted."""
        return np.tensordot(weights, self.spending.mean.mean(axis=1), axes=1)

    def best_arm(self, weights: Floats) -> int | None:
        """The arm with the best score that keeps the limits alone, over contexts so weighted."""
        demands, is_allowed = self.arm_demands(weights), self.allowed[weights > 0].all(axis=0)
        fits = np.asarray((demands <= WITHIN * self.limits).all(axis=1) & is_allowed)
        order = np.lexsort([demands.sum(axis=1), -weights @ self.beliefs.scores])
        return next((arm for arm in order.tolist() if fits[arm]), None)

    def with_budget(self, resource: int, per_call: float) -> "BestMix":
        budgets = self.per_call.astype(float)
        budgets[resource] = per_call
        return replace(self, per_call=budgets)

    def calls(self, slot_shares: Floats) -> Floats:
        """The share of all calls that each context, slot and arm takes."""
        calls: Floats = slot_shares * self.beliefs.weights[:, None, None] / slot_shares.shape[1]
        return calls

    def mean_demands(self, slot_shares: Floats) -> Floats:
        """What a mix demands of each limit, for one call."""
        return np.tensordot(self.calls(slot_shares), self.spending.mean, axes=3)

    @cached_property
    def demands(self) -> Floats:
        """By limit, the estimate of this mix's demand, which is wide where few costs were seen."""
        calls, means = self.calls(self.solution.shares), self.mean_demands(self.solution.shares)
        draws = [np.tensordot(own, calls, ([1, 2, 3], [0, 1, 2])) for _, own in self._draws()]
        low, high = interval(np.concatenate(draws))
        return np.column_stack([means, np.minimum(low, means), np.maximum(high, means)])

    def percentile_95(self, resource: int) -> float | None:
        """Of one call's cost, if it was measured."""
        return self.spending.percentile(self.calls(self.solution.shares), resource, 95)

    @cached_property
    def over_draws(self) -> tuple[Floats, Floats]:
        """By context and arm: how often a draw's own best mix has the arm, and its share's sd."""
        sums = np.zeros((3, *self.beliefs.scores.shape))
        for scores, demands in self._draws():
            mixes = self.solve(self.limits[None], None, scores[:, :, None], demands)
            shares = mixes.shares.mean(axis=2)
            sums += [part.sum(axis=0) for part in (shares > SMALLEST_SHARE, shares, shares**2)]
        chance, mean, square = sums / len(self.beliefs.draws)
        return chance, np.sqrt((square - mean**2).clip(0))

    def solve(
        self,
        limits: Floats,
        allowed: Flags | None,
        scores: Floats | None = None,
        demands: Floats | None = None,
    ) -> Mixes:
        """The best mix for each row of `limits`, or of `scores` and `demands` if they are given.

        A row of scores, like one of the shares found, is by context, slot and arm.
        """
        scores = self.beliefs.scores[None, :, None] if scores is None else scores
        demands = self.spending.mean[None] if demands is None else demands
        _, contexts, slots, arms, count = demands.shape
        weights = self.beliefs.weights.repeat(slots)[:, None] / slots
        usage = demands / limits[:, None, None, None]
        total = usage.sum(axis=-1)
        values = (scores - _TIE_BREAK * total / (1 + total)).reshape(-1, contexts * slots, arms)
        usage = usage.reshape(-1, contexts * slots, arms, count)
        blocks = None if allowed is None else allowed.repeat(slots, axis=0)
        found = best_mixes(weights * values, weights[..., None] * usage, blocks)
        return found._replace(shares=found.shares.reshape(-1, contexts, slots, arms))

    def _draws(self) -> Iterator[tuple[Floats, Floats]]:
        """Scores and demands, a block of draws at a time."""
        rng, draws = np.random.default_rng([self.seed, 1]), self.beliefs.draws
        size = max(1, _BLOCK // self.spending.mean.size)
        for start in range(0, len(draws), size):
            scores = draws[start : start + size]
            yield scores, self.spending.draw(len(scores), rng)

    @cached_property
    def _false_lead(self) -> Floats:
        """By context and arm: the chance that an arm ranked below it is truly better.

        It is 0 for an arm that no budget would select, since another beats it at no more cost. No
        budget enters, so an arm has one interval, whether it stands alone or is the whole of a mix.
        """
        beliefs, chance = self.beliefs, np.zeros(self.beliefs.scores.shape)
        for context, scores in enumerate(beliefs.scores):
            costs, draws = np.hstack(list(self.spending.mean[context])), beliefs.draws[:, context]
            is_rival, is_no_dearer = ~beliefs.thin[context], (costs <= costs[:, None]).all(axis=2)
            dominates = is_rival & (scores > scores[:, None]) & is_no_dearer
            for arm in np.flatnonzero(~dominates.any(axis=1)):
                below = draws[:, is_rival & (scores <= scores[arm])]
                chance[context, arm] = (below > draws[:, [arm]]).any(axis=1).mean()
        return chance
