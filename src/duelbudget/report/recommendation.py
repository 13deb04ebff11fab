"""A recommendation, with the DataFrames from which its tables are made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral

import numpy as np

from duelbudget.model.costs import Costs
from duelbudget.report.tables.table import Frame, frame_of
from duelbudget.study.recommendation_keys import MOST_PAIRS
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import InputError, listing
from duelbudget.votes.identification.stopping import Goal
from duelbudget.votes.posterior.votes import Votes
from duelbudget.votes.recommendation import wording
from duelbudget.votes.recommendation.beliefs import ScoreBeliefs, believe, rank_chances
from duelbudget.votes.recommendation.best_mix import BestMix
from duelbudget.votes.recommendation.curve import budget_curve
from duelbudget.votes.recommendation.next_pairs import next_pairs
from duelbudget.votes.recommendation.settling import settling
from duelbudget.votes.recommendation.spending import CallCosts, PercentileLimit

SCORES = ["score", "score_low", "score_high"]
ARM_COLUMNS = ["arm", "votes", *SCORES, "chance_in_mix", "share"]
ARM_COLUMNS += ["chance_best", "rank_low", "rank_high"]
SPEND_COLUMNS = [
    *("resource", "limit", "allowed", "used", "used_low", "used_high"),
    *("percentile_95", "binds", "gain_from_a_tenth", "cost_to_settle"),
]
CURVE_COLUMNS = [
    *("resource", "budget_per_call", "budget_per_round", *SCORES),
    *("cost_per_call", "percentile_95", "is_current", "mix"),
]


@dataclass(eq=False)
class Recommendation:
    """The mix to use, and how sure that is. `recommend` makes one; see docs/recommendation.md.

    `score` is the mix's Borda score, and `score_low` and `score_high` bound its 95% interval.
    `phases` holds each phase's recommendation by name, and this one is then the last phase's.
    """

    best: BestMix
    _other_warnings: Sequence[str] = ()
    phases: dict[str, "Recommendation"] = field(default_factory=dict)
    _context: int | None = None

    def __post_init__(self) -> None:
        best = self.best
        # By slot and arm, in the study's order. Slots that cost the same are one.
        self.slot_shares = self._average(best.solution.shares.swapaxes(0, 1))
        self._shares, score = self._average(best.shares), best.score
        if self._context is not None:
            score = best.scores(lambda each: self._average(each) @ self._shares).tolist()
        self.score, self.score_low, self.score_high = score

    def __repr__(self) -> str:
        ends = f"{self.score_low:.3f} to {self.score_high:.3f}"
        return f"<Recommendation {self.mix_text}: score {self.score:.3f} ({ends})>"

    def __str__(self) -> str:
        if self._context is not None:
            return repr(self)
        notes = (f"Note: {note}" for note in self.notes)
        return "\n".join([*self.sentences, *notes, *(f"Warning: {w}" for w in self.warnings)])

    @property
    def sentences(self) -> list[str]:
        """The mix, how good and how sure it is, and what it costs."""
        best = self.best
        return [*self.summary, *wording.context_sentences(best), *wording.detail_sentences(best)]

    @property
    def summary(self) -> list[str]:
        """The first three sentences."""
        return wording.summary_sentences(self.best)

    @cached_property
    def settled(self) -> bool:
        """Whether no mix is better by more than the tolerance, with the confidence asked for.

        It keeps that error rate however often it is asked.
        """
        judged = settling(self.best)
        return judged.scores_are_known(self._context) and judged.costs_are_known

    @property
    def votes_to_settle(self) -> int | None:
        """About how many of the next pairs would settle it, over all contexts, if any would."""
        return forecast.votes if (forecast := settling(self.best).forecast) else None

    @property
    def cost_to_settle(self) -> dict[str, float] | None:
        """What those votes would cost, by resource and with their fees."""
        forecast = settling(self.best).forecast
        if forecast is None:
            return None
        return dict(zip(self.best.resources, forecast.cost.tolist(), strict=False))

    @property
    def best_arm(self) -> str | None:
        """The best single arm that keeps the limits, if any does."""
        weights = self.best.beliefs.weights
        if self._context is not None:
            weights = 1.0 * (np.arange(len(weights)) == self._context)
        return None if (arm := self.best.best_arm(weights)) is None else self.best.beliefs.arms[arm]

    @property
    def mix(self) -> dict[str, float]:
        """The share of calls of each arm that has one, largest first."""
        arms, shares = self.best.beliefs.arms, self._shares
        return {arms[arm]: float(shares[arm]) for arm in wording.in_mix(shares)}

    @property
    def mix_text(self) -> str:
        """The mix in words, for each slot if they differ."""
        return wording.slots_text(self.best.beliefs.arms, self.slot_shares)

    @cached_property
    def arms(self) -> Frame:
        """A row for each arm, best score first."""
        beliefs, (chance_in_mix, _) = self.best.beliefs, self.best.over_draws
        votes = beliefs.votes.sum(axis=0) if self._context is None else beliefs.votes[self._context]
        votes = votes.astype(np.int64) if (votes % 1 == 0).all() else votes
        scores = self.best.scores(self._average)
        columns = [votes, *scores, self._average(chance_in_mix), self._shares]
        columns += rank_chances(self._average(beliefs.draws))
        rows = list(zip(beliefs.arms, *(column.tolist() for column in columns), strict=True))
        return frame_of((rows[arm] for arm in np.argsort(-scores[0], kind="stable")), ARM_COLUMNS)

    @cached_property
    def contexts(self) -> dict[str, "Recommendation"]:
        """Each context's recommendation by name. They share the one budget."""
        names = self.best.beliefs.contexts if self._context is None else ()
        return {name: replace(self, _context=at) for at, name in enumerate(names) if name}

    @cached_property
    def spend(self) -> Frame:
        """A row for each budget and percentile limit: what one call uses, over all contexts."""
        best, to_settle = self.best, self.cost_to_settle or {}
        kinds = [(resource, "mean") for resource in range(len(best.resources))]
        kinds += [(own.resource, f"share above {own.at_most:.12g}") for own in best.spending.limits]
        allowed = np.where(np.isfinite(best.limits), best.limits, np.nan).tolist()
        rows = (
            [
                *(best.resources[resource], kind, allowed[index], *best.demands[index]),
                *(best.percentile_95(resource), bool(best.binding[index])),
                best.gains[index] if best.keeps_limits else None,
                to_settle.get(best.resources[resource]) if kind == "mean" else None,
            ]
            for index, (resource, kind) in enumerate(kinds)
        )
        return frame_of(rows, SPEND_COLUMNS)

    @cached_property
    def curves(self) -> dict[str, list[BestMix]]:
        """For each resource, the best mix at each budget of `budget_curve`."""
        return {name: budget_curve(self.best, at) for at, name in enumerate(self.best.resources)}

    @cached_property
    def budget_curve(self) -> Frame:
        """The mix and its score along each resource's budget, over all contexts."""
        rows = (
            [
                *(resource, own.per_call[place], 2 * own.per_call[place]),
                *self.best.score_of(own.shares),
                *(own.mean_demands(own.solution.shares)[place], own.percentile_95(place)),
                *(own is self.best, wording.slots_text(own.beliefs.arms, own.slot_shares)),
            ]
            for place, (resource, curve) in enumerate(self.curves.items())
            for own in curve
        )
        return frame_of(rows, CURVE_COLUMNS)

    @property
    def notes(self) -> list[str]:
        """What it allows for, such as the columns by which votes depend on each other."""
        each = self.phases.values() or [self]
        return list(dict.fromkeys(note for own in each for note in wording.mix_notes(own.best)))

    @property
    def warnings(self) -> list[str]:
        """What to know before relying on it, such as arms with few votes or a favoured side."""
        if not self.phases:
            return [*wording.mix_warnings(self.best), *self._other_warnings]
        phases_of: dict[str, list[str]] = {}  # by warning
        for name, own in self.phases.items():
            for text in own.warnings:
                phases_of.setdefault(text, []).append(name)
        return [
            text if len(names) == len(self.phases) else f"in phase {listing(names, 3)}, {text}"
            for text, names in phases_of.items()
        ]

    def next_pairs(self, n: int) -> list[tuple[str, str]]:
        """The `n` comparisons that would do most to settle it, each in the order to show it."""
        if isinstance(n, bool) or not isinstance(n, Integral) or not 0 <= n <= MOST_PAIRS:
            message = f"next_pairs needs a whole number from 0 to {MOST_PAIRS:,}, not {n!r}."
            raise InputError(message)
        return [pair[:2] for pair in next_pairs(self.best, int(n), self._context)]

    def _average(self, values: Floats) -> Floats:
        """Over the contexts, which are the last axis but one; or this context's values."""
        if self._context is None:
            return self.best.beliefs.weights @ values
        return values[..., self._context, :]


def recommend_from_votes(
    votes: Votes,
    costs: Costs,
    budget_per_round: Floats,
    limits: Sequence[PercentileLimit] = (),
    seed: int = 0,
    contexts: Mapping[str, float] | None = None,
    goal: Goal | None = None,
    fee: Floats | float = 0.0,
) -> Recommendation:
    """A recommendation from data in memory. Any of the arms may have no votes yet.

    `costs` follows the order of `votes.arms`; if they are resampled, their uncertainty counts too.
    `budget_per_round` is what a duel may use of each resource, and may be infinite. `contexts`
    has the weight of each by name, in the order in which `votes.context` numbers them.

    Raises:
        InputError: If the arms that have votes fall into groups that no vote connects.
    """
    votes.check_connected()
    contexts = contexts or {"": 1.0}
    weights = np.array([*contexts.values()]) / sum(contexts.values())
    parts = believe([votes], len(contexts), costs, seed)
    beliefs = ScoreBeliefs(votes.arms, parts, list(contexts), weights)
    spending = CallCosts(costs.by_situation(len(contexts)), limits)
    best = BestMix(beliefs, costs, spending, budget_per_round / 2, seed, goal or Goal(), fee)
    return Recommendation(best, costs.warnings)
