"""Contexts' scores from halves of the votes, which show whether a gain from contexts is real."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from duelbudget.model.objectives.borda import borda_scores
from duelbudget.model.situations import HeldOut
from duelbudget.support.arrays import Floats, Ints
from duelbudget.votes.bradley_terry import sigmoid
from duelbudget.votes.posterior.contexts import ContextModel
from duelbudget.votes.posterior.groupings import DETERMINED, agreement
from duelbudget.votes.posterior.pairs import ratio, sums
from duelbudget.votes.posterior.votes import Codes, Votes

HALVINGS = 5  # each half is fitted in turn, and tested on the other
_PLENTY = 500  # with more contexts, or hundreds of thousands of votes, one halving is enough
_SPREAD_OUT = 0.05  # an agreement on the context, below which a grouping cannot pass for contexts


def held_out_scores(model: ContextModel) -> HeldOut:
    """The same votes always give the same result."""
    rng, fitted, tested = np.random.default_rng(0), [], []
    whole = _kept_whole(model)
    for _ in range(1 if max(model.count, len(model.votes.weight) / 1000) > _PLENTY else HALVINGS):
        halves = [model.refitted(half) for half in _halves(model.votes, whole, rng)]
        fitted += [borda_scores(half.matrices()) for half in halves]
        tested += [_observed_scores(half) for half in reversed(halves)]
    return HeldOut(np.array(fitted), np.array(tested))


def _kept_whole(model: ContextModel) -> list[Codes]:
    """The groupings that go with the contexts, but for those that lie within another."""
    votes, components = model.votes, model.pooled.evidence.dependence.components
    assert votes.context is not None
    whole: list[Codes] = []
    for name in sorted(components, key=lambda name: components[name].groups):
        codes = votes.columns[name]
        is_within = any(agreement(coarser, codes) > DETERMINED for coarser in whole)
        if not is_within and agreement(votes.context, codes) > _SPREAD_OUT:
            whole.append(codes)
    return whole


def _halves(votes: Votes, whole: list[Codes], rng: Generator) -> list[Votes]:
    """Two sets of votes that share no group. A vote whose groups fall apart is in neither."""
    assert votes.context is not None
    dealt = [_deal(codes, votes.context, rng) for codes in whole or [np.full(len(votes.first), -1)]]
    counts = [votes.count * np.all(np.equal(dealt, half), axis=0) for half in range(2)]
    if not whole:  # an entry that counts several votes stands for independent ones
        several = np.floor(votes.count).clip(max=2**53) * (votes.count >= 2)
        moved = rng.binomial(several.astype(np.int64), 0.5) * (2 * dealt[0] - 1)
        counts = [counts[0] + moved, counts[1] - moved]
    each = votes.weight / votes.count
    return [replace(votes, weight=count * each, cast=count).informative() for count in counts]


def _deal(codes: Codes, context: Ints, rng: Generator) -> Ints:
    """Each vote's half. Groups go whole and at random, so that each context is split evenly."""
    alone = -1 - np.arange(len(codes))
    _, first, group = np.unique(np.where(codes < 0, alone, codes), True, True)
    order = np.lexsort((rng.random(len(first)), context[first]))
    halves: Ints = order.argsort()[group] % 2
    return halves


def _observed_scores(model: ContextModel) -> Floats:
    """Each arm's pooled score, plus how much more often than expected it won in a context.

    Nothing by context is fitted or shrunk, so luck in these votes averages out.
    """
    votes, paired, arms = model.votes, model.votes.by_pair, len(model.votes.arms)
    assert votes.context is not None
    gaps = model.logits[paired.pairs.numbers[paired.pair]] * paired.side
    surplus = votes.weight * (votes.share - sigmoid(gaps + model.pooled.evidence.sides.edge))
    places = np.tile(votes.context, 2) * arms + np.append(votes.first, votes.second)
    won = sums(places, np.append(surplus, -surplus), model.count * arms)
    played = sums(places, np.tile(votes.weight, 2), model.count * arms)
    return model.pooled.scores + ratio(won, played).reshape(model.count, arms)
