"""Which comparisons to ask next: `find_best`'s sampling rule, as a list."""

import heapq
from collections import Counter, deque
from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np

from duelbudget.votes.posterior.evidence import FEW_VOTES
from duelbudget.votes.recommendation.best_mix import BestMix
from duelbudget.votes.recommendation.settling import settling

_EVEN_SHARE = 0.1  # of the places, spread over all contexts in case the model is wrong about one
_REST = 30  # comparisons that a pair sits out once it is asked


def next_pairs(
    best: BestMix, count: int, context: int | None = None
) -> Iterator[tuple[str, str, str]]:
    """The arms in the order to show them, and the context: most useful first, in one or in all.

    New arms take every other place until each has had one, and then every fourth. Contexts get
    places by Sainte-Laguë's method, in proportion to their weight and the doubt about their mix.
    Each arm is shown first about half the time.
    """
    beliefs, newcomers = best.beliefs, _newcomers(best)
    claims = np.array([evidence is not None for evidence in beliefs.evidence]) * 1e-12
    if context is not None:
        claims = 1.0 * (np.arange(len(claims)) == context)
    elif len(claims) > 1:
        _, share_sd = best.over_draws
        uncertainty = beliefs.weights * (share_sd * beliefs.draws.std(axis=0)).sum(axis=1)
        claims += uncertainty + _EVEN_SHARE * uncertainty.sum() * beliefs.weights * (claims > 0)
    lists = [_pairs_of(best, each, count) for each in range(len(claims))]
    places, lead = np.zeros(len(claims)), Counter[str]()
    for place in range(count):
        where = int((claims / (places + 0.5)).argmax())
        places[where] += 1
        is_new = place % (2 if place < 2 * len(best.unvoted) else 4) == 0
        pair = (next(newcomers, None) if is_new else None) or next(lists[where])
        first, second = sorted(pair, key=lambda arm: lead[arm])
        lead.update({first: 1, second: -1})
        yield first, second, beliefs.contexts[where]


def _pairs_of(best: BestMix, context: int, count: int) -> Iterator[tuple[str, str]]:
    """The pair that lags most behind its share, again and again."""
    own, arms = settling(best).contest(context), best.beliefs.arms
    low, high, shares = own.pairs.low, own.pairs.high, own.pair_shares(own.challengers)
    # A random part of a vote spreads a short list over pairs that have none, by their shares.
    lags = (own.counts + np.random.default_rng(best.seed).random(len(low))) / shares
    waiting = [(lags[pair], pair) for pair in np.argsort(lags)[: count + _REST].tolist()]
    resting: deque[tuple[float, int]] = deque()
    while True:
        lag, pair = heapq.heappop(waiting)
        resting.append((lag + 1 / shares[pair], pair))
        if len(resting) > min(_REST, 2 * len(low) // 3):
            heapq.heappush(waiting, resting.popleft())
        yield arms[low[pair]], arms[high[pair]]


def _newcomers(best: BestMix) -> Iterator[tuple[str, str]]:
    """The cheapest first, against voted arms from the best down, until each has a few votes."""
    beliefs = best.beliefs
    ranked = np.argsort(-beliefs.weights @ beliefs.scores, kind="stable")
    names = sorted(best.unvoted, key=lambda name: best.unvoted[name].tolist())
    pairs = zip(cycle(names), cycle(beliefs.arms[arm] for arm in ranked))
    return islice(pairs, FEW_VOTES * len(names))
