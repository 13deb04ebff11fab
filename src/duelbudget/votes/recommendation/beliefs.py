"""What the votes say about each arm's Borda score in each context, as means and as draws."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from duelbudget.model.costs import Costs
from duelbudget.support.arrays import Floats, Ints
from duelbudget.votes.posterior.contexts import ContextModel, fit_contexts
from duelbudget.votes.posterior.draws import fit_posterior
from duelbudget.votes.posterior.evidence import VoteEvidence
from duelbudget.votes.posterior.votes import Votes

_MOST_DRAWS, _FEWEST_DRAWS = 2000, 200
_PAIR_DRAWS, _SCORE_DRAWS = 150_000_000, 2_000_000  # what the draws may cost in time and memory


class Belief(NamedTuple):
    """About one context. Where its matrix is given, it has no evidence."""

    scores: Floats
    draws: Floats
    evidence: VoteEvidence | None = None  # of its own votes, by which it is settled
    pooled: VoteEvidence | None = None  # of all the votes that they were fitted with


class ScoreBeliefs:
    """Arrays are by context and arm. A problem without contexts has one, with an empty name."""

    def __init__(
        self,
        arms: tuple[str, ...],
        parts: Sequence[Belief],
        contexts: Sequence[str] = ("",),
        weights: Floats | None = None,
    ) -> None:
        self.arms, self.contexts = arms, tuple(contexts)
        self.weights = np.ones(1) if weights is None else weights
        self.scores = np.array([part.scores for part in parts])
        self.draws = np.stack([part.draws for part in parts], axis=1)  # by draw first
        self.evidence = [part.evidence for part in parts]
        self.pooled = list(dict.fromkeys(part.pooled for part in parts if part.pooled))
        none = np.zeros(len(arms))
        self.votes = np.array([own.votes if own else none for own in self.evidence])
        self.thin = np.array([part.pooled.thin if part.pooled else none for part in parts], bool)


def believe(sources: Sequence[Votes | Floats], count: int, costs: Costs, seed: int) -> list[Belief]:
    """For each of `count` contexts or phases.

    Either one set of votes numbers them all in its `context`, or each has a source of its own,
    which is votes or else the scores of a given matrix.
    """
    arms, rng = costs.mean.shape[1], np.random.default_rng(seed)
    affordable = min(2 * _PAIR_DRAWS // (count * arms**2), _SCORE_DRAWS // (count * arms))
    draws, beliefs = min(_MOST_DRAWS, max(_FEWEST_DRAWS, affordable)), []
    for source in sources:
        if not isinstance(source, Votes):
            beliefs.append(Belief(source, np.tile(source, (draws, 1))))
        elif len(sources) == count or source.context is None:
            votes = replace(source, context=None).informative()
            fit = fit_posterior(votes, costs.mean.mean(axis=0))
            own = fit.evidence.of(votes, fit.chances, wary=True)
            beliefs.append(Belief(fit.scores, fit.draw_scores(draws, rng), own, fit.evidence))
        else:
            beliefs += _by_context(fit_contexts(source, source.context, count), draws, rng)
    return beliefs


def _by_context(model: ContextModel, draws: int, rng: Generator) -> Iterator[Belief]:
    """The scores are those of the matrices that a simulation of these contexts plays."""
    pooled_errors = model.pooled.draw_scores(draws, rng) - model.pooled.scores
    for index, posterior in enumerate(model.posteriors()):
        scores = (posterior if model.contexts_differ else model.pooled).scores
        drawn = rng.permutation(posterior.draw_scores(draws, rng)) + pooled_errors
        own = model.pooled.evidence.of(model.votes_in(index), model.chances, wary=True)
        yield Belief(scores, drawn.clip(0, 1), own, model.pooled.evidence)


def interval(draws: Floats) -> Floats:
    """The ends of the central 95% interval, over the first axis."""
    ends: Floats = np.quantile(draws, [0.025, 0.975], axis=0, method="weibull")
    return ends


def rank_chances(draws: Floats) -> tuple[Floats, Ints, Ints]:
    """By arm: the chance of the highest score, and the 95% interval of its rank from 1."""
    ranks = 1 + np.argsort(np.argsort(-draws, axis=1, kind="stable"), axis=1)
    low, high = np.quantile(ranks, [0.025, 0.975], axis=0, method="inverted_cdf").astype(np.int64)
    return (ranks == 1).mean(axis=0), low, high
