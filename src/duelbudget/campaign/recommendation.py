"""A campaign's recommendation, and whether it lets a campaign under `find_best` end.

The recommendation decides that, since it also knows of groups, contexts and percentile limits.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from duelbudget.campaign.duel_log import DuelLog
from duelbudget.campaign.events import Verdict
from duelbudget.campaign.inputs import Limit
from duelbudget.model.costs import Costs
from duelbudget.report.recommendation import Recommendation, recommend_from_votes
from duelbudget.support.arrays import Ints
from duelbudget.support.errors import InputError, listing
from duelbudget.votes.posterior.votes import Votes
from duelbudget.votes.recommendation.best_mix import BestMix
from duelbudget.votes.recommendation.next_pairs import next_pairs
from duelbudget.votes.recommendation.program import WITHIN

FEW_COSTS = 10  # of each arm, before a limit is given up
_DRAWS, _LUCKIEST = 400, 0.005  # of the mean costs, and the quantile that stands for the best case
# The pairs must outlast the policy's stage, after which its own choices would take over.
_FEWEST_PAIRS, _SHARE_OF_VOTES, _MOST_PAIRS = 20, 0.2, 10_000


class Evidence:
    """A copy of what a log says of the arms that have not retired."""

    def __init__(self, log: DuelLog) -> None:
        self.settings, self._seen = log.settings, len(log.events)
        self._votes = _votes(log)
        self._costs, self._costs_seen = _costs(log)
        self._pending = list(log.pending.values())
        cast = [len(duel.votes) for duel in log.by_state["told"].values() if duel.x != duel.y]
        self._votes_per_duel = fmean(cast or [log.settings.votes_per_duel])
        # A context weighs as often as it was asked for, plus once, so none is left without advice.
        asked = Counter(duel.context for duel in log.duels.values())
        self._contexts = {name: asked[name] + 1 for name in log.contexts}

    def recommend(self, budget_per_round: Any = None) -> Recommendation:
        settings, rate = self.settings, 2 * self.settings.serving_limits
        if budget_per_round is not None:
            rate[:] = settings.amount(budget_per_round, "budget_per_round", Limit)
        if not len(self._votes.weight):
            raise InputError("there is no vote between two of its arms yet. Tell some duels first.")
        found = recommend_from_votes(
            self._votes,
            self._costs,
            rate,
            limits=settings.percentile_limits(settings.resources),
            seed=settings.seed,
            contexts=self._contexts,
            goal=settings,
            fee=np.array(settings.fee),
        )
        return replace(found, best=replace(found.best, votes_per_duel=self._votes_per_duel))

    def check(self, found: Recommendation | None = None) -> Verdict:
        """Whether the campaign may end, and what it should ask if not."""
        try:
            found = found or self.recommend()
        except InputError:  # there is no vote yet, or the votes do not connect
            return Verdict(self._seen, "unsettled")
        best = found.best
        # Until an arm's cost is seen, `max_cost` stands for it, and may shut the best arm out.
        lacking = ((1 if best.keeps_limits else FEW_COSTS) - self._costs_seen).clip(0)
        if lacking.any() and np.isfinite(best.limits).any():
            return Verdict(self._seen, "unsettled", list(_pairs_for_costs(best, lacking.tolist())))
        if found.settled:
            return Verdict(self._seen, "settled")
        if not best.keeps_limits and _is_out_of_reach(best):
            return Verdict(self._seen, "infeasible")
        return Verdict(self._seen, "unsettled", list(self._pairs_for_votes(best)))

    def _pairs_for_votes(self, best: BestMix) -> Iterator[list[Any]]:
        """Each context's next pairs, by how often it comes, less those that are already pending."""
        beliefs = best.beliefs
        count = max(_FEWEST_PAIRS, 2 * len(beliefs.arms), _SHARE_OF_VOTES * beliefs.votes.sum() / 2)
        count = min(count, _MOST_PAIRS) + len(self._pending)
        pending = Counter((frozenset((d.x, d.y)), d.context or "") for d in self._pending)
        for context, own in enumerate((count * beliefs.weights).round().astype(int).tolist()):
            for x, y, name in next_pairs(best, own, context) if own else ():
                pending[pair := (frozenset((x, y)), name)] -= 1
                if pending[pair] < 0:
                    yield [x, y, name or None]


def _pairs_for_costs(best: BestMix, lacking: list[int]) -> Iterator[list[Any]]:
    """The two arms that lack the most costs, again and again, in the commonest context."""
    beliefs, left = best.beliefs, Counter(dict(zip(best.beliefs.arms, lacking, strict=True)))
    context = beliefs.contexts[beliefs.weights.argmax()] or None
    while max(left.values()) > 0:
        (x, most), (y, _) = left.most_common(2)
        left.subtract([x, y])
        yield [x, y, context] if most % 2 else [y, x, context]  # so that the sides alternate


def _is_out_of_reach(best: BestMix) -> bool:
    """Whether no mix would keep the limits, even if every arm were as cheap as it may be."""
    draws = best.spending.draw(_DRAWS, np.random.default_rng(best.seed))
    least = np.quantile(draws, [_LUCKIEST], axis=0)
    return bool(best.solve(best.limits[None], None, demands=least).used.max() > WITHIN)


def _votes(log: DuelLog) -> Votes:
    """The earlier votes and then the told ones, between active arms and in known contexts."""
    earlier, arms = log.earlier, log.settings.active
    told = [
        (duel.x, duel.y, duel.context, won, 1, duel.group, duel.id if duel.votes[1:] else None, who)
        for duel in log.duels.values()
        for won, who in duel.votes
    ]
    rows = np.array([(*vote, None, None) for vote in earlier.votes] + told, object).reshape(-1, 8)
    x, y, context, share, weight, group, duel_id, voter = rows.T

    def groupings(of_earlier: dict[str, list[int]], **columns: Any) -> dict[str, Ints]:
        """Each vote's group by number, or -1 for none."""
        codes = {name: pd.factorize(own)[0] for name, own in columns.items() if pd.notna(own).any()}
        unknown = [-1] * len(told)
        return codes | {f"earlier {n}": np.array(own + unknown) for n, own in of_earlier.items()}

    first, second = (pd.Index(arms).get_indexer(side) for side in (x, y))
    where = pd.Index(list(log.contexts)).get_indexer(context) if log.contexts else None
    votes = Votes(
        tuple(arms),
        first,
        second,
        share=share.astype(float),
        weight=weight.astype(float),
        groupings=groupings(earlier.groupings, group=group, duel=duel_id),
        candidates=groupings(earlier.candidates, voter=voter),
        sides_as_shown=earlier.sides_as_shown,
        context=where,
        cast=None if earlier.cast is None else np.append(earlier.cast, np.ones(len(told))),
    )
    is_known = (first >= 0) & (second >= 0) & (where is None or where >= 0)
    return votes.take(np.flatnonzero(is_known)).informative()


def _costs(log: DuelLog) -> tuple[Costs, Ints]:
    """The costs to resample, and how many of each arm's were seen."""
    settings, told = log.settings, [duel for duel in log.duels.values() if duel.state == "told"]
    observed: dict[str, list[Any]] = {arm: [] for arm in settings.active}
    for arm, cost in (
        *((arm, cost) for arm, _, cost in log.earlier.costs),
        *((duel.x, duel.cost_x) for duel in told),
        *((duel.y, duel.cost_y) for duel in told),
    ):
        if arm in observed:
            observed[arm].append(cost)
    unseen = [arm for arm, rows in observed.items() if not rows]
    warning = f"no cost has been seen for {listing(unseen, 5)}, so `max_cost` stands for it."
    each = [np.array(rows or [settings.max_cost], dtype=float) for rows in observed.values()]
    means = [rows.mean(axis=0) for rows in each]
    costs = Costs(
        centre=np.array([means, means]),
        ceiling=np.maximum(settings.max_cost, np.concatenate(each).max(axis=0)),
        noise_sd=np.zeros(len(settings.resources)),
        distribution="resampled",
        resources=tuple(settings.resources),
        warnings=(warning,) if unseen else (),
    )
    return costs.resampling(each), np.array([len(rows) for rows in observed.values()])
