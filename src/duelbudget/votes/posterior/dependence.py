"""Which groupings make votes dependent, and how strongly. docs/recommendation.md has the method."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.words import counted, joined
from duelbudget.votes.posterior.groupings import agreement, is_scale, names_arm_or_outcome
from duelbudget.votes.posterior.moments import Effect, Moments, Score
from duelbudget.votes.posterior.sides import fit_sides
from duelbudget.votes.posterior.votes import Codes, Votes, crossed

FALSE_ALARMS = 0.02  # the chance of using any of a file's columns if none means anything
FALSE_CONTEXTS = 0.005  # and of telling contexts apart if they are all alike
FEWEST_VALUES = 3  # a column with two sorts votes into kinds, which are no sample of others
# In a ranking drawn at random, two votes about one arm have this correlation.
RANKING_CORRELATION = 1 / 3
# The variances of a huge file are measured on a sample, which is smaller if it has many columns.
_MOST_CELLS, _FEWEST_SAMPLED = 2_500_000, 100_000
_LEAST_LEFT = 0.4  # of a grouping's variance, once slopes have explained what they can
_SCALE_EVIDENCE = 3  # standard errors that must then be left as well, if it looks like a scale


class Component(NamedTuple):
    """What one grouping's votes share."""

    groups: int
    correlation: float  # between a group's votes on one pair
    arm_variance: float  # of an arm's strength from group to group, in logits²


@dataclass(frozen=True)
class Dependence:
    """`components` are by name. `searched` says that there were candidates to choose among.

    `suspected` also has the candidates that lean toward dependence without showing it.
    """

    components: dict[str, Component]
    searched: bool = False
    contexts_differ: bool = False
    suspected: dict[str, Component] = field(default_factory=dict)

    def notes(self) -> tuple[str, ...]:
        parts = self.components.items()
        names = [f"{name!r} ({counted(part.groups, 'group')})" for name, part in parts]
        if names:
            return (
                f"the intervals allow for dependence among votes by {joined(names)}, so they "
                "describe further groups like these.",
            )
        note = "votes count as independent, since no other column shows that they are not."
        return (note,) if self.searched else ()


class _Grouping(NamedTuple):
    codes: Codes
    effects: tuple[Effect, Effect]  # by pair and by arm
    confounding: float  # Cohen's κ of the group, among votes on one pair


def measure_dependence(votes: Votes) -> Dependence:
    """Choose among the candidates by backward elimination, and fit all groupings together."""
    most = max(_FEWEST_SAMPLED, _MOST_CELLS // (2 + len(votes.columns)))
    if len(votes.weight) > most:
        sample = np.random.default_rng(0).choice(len(votes.weight), most, replace=False)
        votes = votes.take(np.sort(sample))
    declared, candidates = (
        {name: codes for name, codes in each.items() if _varies_in_a_context(codes, votes.context)}
        for each in (votes.groupings, votes.candidates)
    )
    if not len(votes.weight) or not (declared or candidates or votes.context is not None):
        return Dependence({}, bool(votes.candidates))
    model = _Residuals(votes)
    always = {name: model.grouping(codes) for name, codes in declared.items()}
    # Bonferroni's level, for two tests of each column.
    level = -NormalDist().inv_cdf(FALSE_ALARMS / 2 / max(1, len(candidates)))
    found, suspects = dict[str, _Grouping](), dict[str, _Grouping]()
    for name, codes in candidates.items():
        if np.count_nonzero(np.bincount(codes[codes >= 0])) >= FEWEST_VALUES:
            grouping = model.grouping(codes)
            score = model.significance(grouping, always.values())
            if score > 0 and model.is_real(grouping):
                (found if score > level else suspects)[name] = grouping
    while len(found) > 1:
        scores = {
            name: model.significance(own, [g for g in (always | found).values() if g is not own])
            for name, own in reversed(found.items())  # of two that say the same, the first stays
        }
        weakest = min(scores, key=scores.__getitem__)
        if scores[weakest] > level:
            break
        del found[weakest]
    used = always | found
    components = dict(model.components(used))
    suspected = dict(model.components(used | suspects)) if suspects else components
    differ = model.contexts_differ(used.values())
    return Dependence(components, bool(votes.candidates), differ, suspected)


def _varies_in_a_context(codes: Codes, context: Ints | None) -> bool:
    """Whether some context has two groups. If none has, the context's effect is the group's."""
    if context is None:
        return bool((codes >= 0).any())
    one_of_each = np.zeros(context.max(initial=0) + 1, codes.dtype)
    one_of_each[context[codes >= 0]] = codes[codes >= 0]
    return bool((codes != one_of_each[context])[codes >= 0].any())


class _Residuals:
    """Residuals from a rough fit. Effects without groups take up what that fit has missed.

    So a grouping is measured by how much more votes agree within its groups than between them.
    """

    def __init__(self, votes: Votes) -> None:
        self.votes, paired = votes, votes.by_pair
        sides, self.strengths = fit_sides(votes, votes.weight)
        gaps = paired.pairs.gaps(self.strengths)[paired.pair]
        self.moments = moments = Moments(votes, gaps + sides.edge * paired.side)
        # Where the winner is listed first, the side is the outcome.
        self.by_side = [paired.side] if min(sides.first_won, sides.second_won) else []
        self.pooled = [*self.grouping(np.zeros(len(votes.weight), np.int32)).effects]
        self.contexts = None if votes.context is None else self.grouping(votes.context)
        self.nuisance = [*self.pooled, *([self.contexts.effects[1]] if self.contexts else [])]
        self.mean_information = np.average(moments.sd**2, weights=votes.weight)

    def grouping(self, codes: Codes) -> _Grouping:
        effects = self.moments.pair_effect(codes), self.moments.arm_effect(codes)
        return _Grouping(codes, effects, max(0.0, agreement(codes, self.votes.by_pair.pair)))

    def significance(self, grouping: _Grouping, others: Iterable[_Grouping]) -> float:
        return max(score.z for score in self._scores(grouping, self.nuisance, others))

    def contexts_differ(self, others: Iterable[_Grouping]) -> bool:
        scores = self._scores(self.contexts, self.pooled, others) if self.contexts else []
        return any(score.z > -NormalDist().inv_cdf(FALSE_CONTEXTS / 2) for score in scores)

    def is_real(self, grouping: _Grouping) -> bool:
        """False if a column looks like a grouping only because it follows an arm or the outcome.

        In the groups of a margin or a confidence, all favourites win more or all win less. So
        little is left once each group has its own position bias, and its own slope on the
        strengths. A scale such as the winner's score also has one on their squares.
        """
        votes, codes, paired = self.votes, grouping.codes, self.votes.by_pair
        if names_arm_or_outcome(votes, codes):
            return False
        played = paired.pairs.totals(paired.sums(votes.weight)) / votes.weight.sum()
        if played.max() > 0.75 or agreement(paired.pair, codes) > 0.5:
            return True  # where groups keep to one arm or pair, its effect would pass for a slope
        on_scale = is_scale(codes)
        powers = (1, 2) if on_scale and len(played) > 5 else (1,)
        gaps = [paired.pairs.gaps(self.strengths**power)[paired.pair] for power in powers]
        terms = product((codes, np.zeros_like(codes)), (*gaps, *self.by_side))
        slopes = [self.moments.slope_effect(*term) for term in terms]
        before = self._scores(grouping, self.nuisance, ())
        clearest = int(before[1].z > before[0].z)
        after = self._scores(grouping, [*self.nuisance, *slopes], ())[clearest]
        is_left = after.variance > _LEAST_LEFT * before[clearest].variance
        return is_left and (after.z > _SCALE_EVIDENCE or not on_scale)

    def components(self, groupings: dict[str, _Grouping]) -> Iterable[tuple[str, Component]]:
        """Moment estimates, which lean to the cautious side where there are few groups."""
        votes, moments, pairs = self.votes, self.moments, self.votes.by_pair.pairs
        nuisance = [*self.pooled, *(self.contexts.effects if self.contexts else ())]
        effects = [effect for grouping in groupings.values() for effect in grouping.effects]
        misfit, variances = np.split(moments.variances(nuisance, effects), [len(nuisance)])
        squares = moments.residual**2 - misfit @ [effect.diagonal for effect in nuisance]
        total = max(1e-9, np.average(squares, weights=votes.weight))
        for name, (of_pair, of_arm) in zip(groupings, variances.reshape(-1, 2), strict=True):
            kept = groupings[name].codes >= 0
            codes = groupings[name].codes[kept]
            arms = np.append(votes.first[kept], votes.second[kept])
            cells = _effective_count(crossed(codes, votes.by_pair.pair[kept]))
            cells -= min(len(pairs), pairs.arms - 1)
            strengths = _effective_count(crossed(np.tile(codes, 2), arms)) - _effective_count(arms)
            correlation = (of_pair + 2 * of_arm * self.mean_information) / total
            imagined = np.array([0.5, 4 * RANKING_CORRELATION])
            if name in votes.candidates:  # nothing but these votes says that it matters
                imagined = np.minimum(imagined, [4 * correlation, 4 * of_arm])
            correlation = min(1.0, _cautious(correlation, cells, imagined[0]))
            of_arm = _cautious(of_arm, strengths, imagined[1])
            yield name, Component(len(np.unique(codes)), correlation, of_arm)

    def _scores(
        self, grouping: _Grouping, nuisance: list[Effect], others: Iterable[_Grouping]
    ) -> list[Score]:
        """Score tests of a grouping's two effects, given the nuisance effects and other groupings.

        A nuisance effect adds noise only as far as the groups meet different pairs.
        """
        random = [effect for other in others for effect in other.effects]
        as_noise: Floats = np.repeat([grouping.confounding, 1], [len(nuisance), len(random)])
        return [self.moments.score(own, [*nuisance, *random], as_noise) for own in grouping.effects]


def _effective_count(codes: Codes) -> float:
    """Kish's (Σ n)² / Σ n², which is the number of values if they are equally common."""
    shares = np.bincount(codes) / len(codes)
    return float(1 / (shares @ shares))


def _cautious(measured: float, freedom: float, imagined: float) -> float:
    """(f · measured + imagined) / (f + 1), times 1 + 2.5 / f, which is near (t_f / z)² at 95%."""
    freedom = max(0, freedom)
    return float((freedom * measured + imagined) / (freedom + 1) * (1 + 2.5 / max(1, freedom)))
