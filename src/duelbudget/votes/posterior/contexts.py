"""The model of contexts and phases from one set of votes, for simulation and recommendation.

In context c, a pair's logit is the pooled logit plus d(c)ᵢ − d(c)ⱼ, where d is normal around 0.
The pair's true chance is Beta-distributed around that. The spread of d and the concentration of
the Beta are shared by all contexts, and averaged over their posteriors. Costs have no part in this
model, since an instance's matrices come before them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from duelbudget.support.arrays import Floats, Ints
from duelbudget.votes.posterior.dependence import FALSE_CONTEXTS
from duelbudget.votes.posterior.draws import Posterior, fit_posterior
from duelbudget.votes.posterior.hyperparameters import CONTEXT_SPREAD, plausible_settings
from duelbudget.votes.posterior.strengths import StrengthModel
from duelbudget.votes.posterior.votes import Votes

_MOST_SURVEYED = 60  # contexts, of those with most votes, that show how much contexts differ
_MOST_PARTS = 128  # over all contexts
_LEAST_REST = _NO_SPREAD = 1e-3


@dataclass(frozen=True, eq=False)
class ContextModel:
    """`votes` are informative and have a `context`. `settings` are spreads and concentrations."""

    votes: Votes
    count: int
    pooled: Posterior
    settings: Floats
    contexts_differ: bool = False

    @property
    def median(self) -> Floats:
        return np.asarray(np.median(self.settings, axis=0))

    def posteriors(self) -> Iterator[Posterior]:
        """Each context's posterior, with the pooled mean taken as known.

        A departure from the pooled matrix is nearly independent of that matrix's own error, so
        add the pooled draws' errors to these draws.
        """
        return (Posterior(self.strength_model(i), self.settings) for i in range(self.count))

    def matrices(self) -> Floats:
        """Each context's posterior mean, or the pooled one unless they clearly differ."""
        if not self.contexts_differ:
            return np.tile(self.pooled.matrix, (self.count, 1, 1))
        return np.array([posterior.matrix for posterior in self.posteriors()])

    def refitted(self, votes: Votes) -> "ContextModel":
        """The fit to some of the same votes, at the median hyperparameters of this one."""
        model = StrengthModel(self.pooled.evidence.of(votes, self.chances), self._no_covariates)
        pooled = Posterior(model, np.median(self.pooled.settings, axis=0, keepdims=True))
        return ContextModel(votes, self.count, pooled, self.median[None], self.contexts_differ)

    def votes_in(self, index: int) -> Votes:
        return self.votes.take(self._rows[index])

    def strength_model(self, index: int) -> StrengthModel:
        pooled = self.pooled.evidence
        own = pooled.of(self.votes_in(index), self.chances)
        # The pooled matrix holds this context's votes too, so both their noise and the context's
        # own departure show only in part. What groups add to every context alike does not show.
        rest = max(_LEAST_REST, 1 - own.votes.sum() / (pooled.votes.sum() or 1))
        own.sample_size /= rest
        own.cluster_variance = (own.cluster_variance - pooled.cluster_variance).clip(0)
        return StrengthModel(own, self._no_covariates, base=self.logits, scale=rest)

    @cached_property
    def chances(self) -> Floats:
        """The pooled mean, for all pairs."""
        return self.pooled.chances.clip(1e-4, 1 - 1e-4)

    @cached_property
    def logits(self) -> Floats:
        """The x for which the mean of sigmoid(x + edge) and sigmoid(x − edge) is `chances`."""
        p, edge = self.chances, self.pooled.evidence.sides.edge
        lead = np.cosh(edge) * (p - 0.5) / np.sqrt(p * (1 - p))
        logits: Floats = np.log(p / (1 - p)) / 2 + np.arcsinh(lead)
        return logits

    @property
    def _no_covariates(self) -> Floats:
        return np.zeros((len(self.votes.arms), 0))

    @cached_property
    def _rows(self) -> list[Ints]:
        context = self.votes.context
        assert context is not None
        ends = np.bincount(context, minlength=self.count).cumsum()
        return np.split(np.argsort(context, kind="stable"), ends)


def fit_contexts(votes: Votes, context: Ints, count: int) -> ContextModel:
    """`context` numbers each vote's context, of `count`. The same votes give the same fit."""
    sizes = np.bincount(context, votes.weight, count)
    votes = replace(votes, context=context).informative()
    model = ContextModel(votes, count, fit_posterior(votes), settings=np.zeros((0, 2)))
    largest = np.argsort(-sizes, kind="stable")[:_MOST_SURVEYED].tolist()
    parts = min(len(model.pooled.parts), max(1, _MOST_PARTS // count))
    surveyed = [model.strength_model(index) for index in largest]
    model = replace(model, settings=plausible_settings(surveyed, CONTEXT_SPREAD, parts))
    # The score test is weak where contexts meet different pairs, as a policy's own duels do. So a
    # likelihood ratio of the fitted spread to none may also tell them apart.
    spread, concentration = model.median
    with_spread, without = (
        sum(own.given(each, concentration).mode()[1] for own in surveyed)
        for each in (spread, _NO_SPREAD)
    )
    by_score = model.pooled.evidence.dependence.contexts_differ
    by_likelihood = bool(with_spread - without > -np.log(FALSE_CONTEXTS))
    return replace(model, contexts_differ=by_score or by_likelihood)
