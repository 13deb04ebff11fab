"""The posterior of a preference matrix: its mean, and draws of it and of its Borda scores."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from duelbudget.model.objectives.borda import borda_scores
from duelbudget.support.arrays import Floats
from duelbudget.votes.bradley_terry import sigmoid
from duelbudget.votes.posterior.evidence import weigh
from duelbudget.votes.posterior.hyperparameters import ARM_SPREAD, plausible_settings
from duelbudget.votes.posterior.pairs import all_pairs
from duelbudget.votes.posterior.strengths import FLATTENING, StrengthModel
from duelbudget.votes.posterior.votes import Votes

_BLOCK = 2**19  # numbers worked on at once
# With more arms, a score averages so many pairs that only the variance of each one matters.
_FEW_ARMS = 12
_MANY_ARMS = 200


class StrengthDraws(NamedTuple):
    """By arm and draw. `sampled` are the `true` strengths as the sampled groups see them."""

    true: Floats
    sampled: Floats
    edge: Floats  # by draw


class Laplace:
    """The normal approximation to the strengths' posterior, for one spread and concentration κ.

    A pair with n effective votes moves from the fitted chance toward its own share of wins by its
    reliability, n / (n + κ).
    """

    def __init__(self, model: StrengthModel, start: Floats | None) -> None:
        self.model, self.evidence = model, model.evidence
        self.pairs = all_pairs(self.evidence.pairs.arms)
        self.mode, _ = model.mode(start)
        at = model.linearise(self.mode)
        self.root = np.linalg.inv(np.linalg.cholesky(model.precision(at))).T
        covariance = self.root @ self.root.T
        # A chance levels off toward 0 and 1, so the mean lies farther out than the mode.
        bend = at.slope * (1 - 2 * at.chance) * self.evidence.pairs.gap_variances(covariance) / 2
        self.mean = self.mode - covariance @ model.gradient(at, bend)
        # How the strengths would move if the first side's edge were one logit greater.
        self.response = -covariance @ model.gradient(at, at.edge_slope)
        sample_size = self.evidence.sample_size
        self.reliability = sample_size / (sample_size + model.concentration)

    def mean_chances(self) -> Floats:
        evidence, pairs, offsets = self.evidence, self.pairs, self.model.offsets
        seen, clustering = evidence.pairs.numbers, evidence.cluster_variance

        def expected(mean: Floats, covariance: Floats, ahead: Floats | float) -> Floats:
            gaps = pairs.gaps(mean) + (0 if offsets is None else offsets)
            flatter = 1 / np.sqrt(1 + FLATTENING * pairs.gap_variances(covariance))
            return _either_side(gaps * flatter, evidence.sides.edge * flatter, ahead)

        true = sampled = self.mean, self.root @ self.root.T
        if clustering.any():
            kept = np.eye(pairs.arms) - clustering[:, None] * self.model.prior.precision
            true = kept @ self.mean, kept @ sampled[1] @ kept.T + kept * clustering
        ahead = np.full(len(pairs), 0.5)
        ahead[seen] = evidence.ahead
        chances = expected(*true, 0.5)
        chances[seen] += self.reliability * (evidence.share - expected(*sampled, ahead)[seen])
        return chances.clip(0, 1)

    def draw_strengths(self, count: int, rng: Generator) -> StrengthDraws:
        model, sides, shape = self.model, self.evidence.sides, (self.pairs.arms, count)
        edge_error = sides.error * rng.standard_normal(count)
        sampled = self.mean[:, None] + self.root @ rng.standard_normal(shape)
        sampled += np.outer(self.response, edge_error)
        true = sampled
        if (clustering := self.evidence.cluster_variance[:, None]).any():
            # Matheron's rule: a prior draw, corrected by its residual, is a conditional draw.
            slopes = rng.standard_normal((model.covariates.shape[1], count))
            own = np.sqrt(model.variance + model.outlier_variance) * rng.standard_normal(shape).T
            true = np.sqrt(model.variance) * model.covariates @ slopes + own.T
            missed = sampled - true - np.sqrt(clustering) * rng.standard_normal(shape)
            true = true + missed - clustering * (model.prior.precision @ missed)
        return StrengthDraws(true, sampled, sides.edge + edge_error)

    def draw_chances(self, strengths: StrengthDraws, rng: Generator, exact: bool) -> Floats:
        """By pair and draw. Unless `exact`, each has only the right mean and variance."""
        evidence, seen = self.evidence, self.evidence.pairs.numbers
        kind: Any = np.float64 if exact else np.float32  # which halves the time
        true, sampled, edge = (np.asarray(part, kind) for part in strengths)
        gaps = self.pairs.gaps(true)
        if self.model.offsets is not None:
            gaps += self.model.offsets[:, None]
        chances = _either_side(gaps, edge, 0.5)
        fitted = chances[seen]
        if evidence.sides.edge or evidence.cluster_variance.any():
            gaps = gaps[seen] + evidence.pairs.gaps(sampled - true)
            fitted = _either_side(gaps, edge, evidence.ahead[:, None].astype(kind))
        residual = evidence.share[:, None].astype(kind) - fitted
        chances[seen] += self.reliability[:, None].astype(kind) * residual
        chances = chances.clip(1e-7, 1 - 1e-7)
        precision = np.full((len(chances), 1), self.model.concentration, kind)
        precision[seen, 0] += evidence.sample_size
        if exact:
            return np.asarray(rng.beta(chances * precision, (1 - chances) * precision))
        noise = rng.random(chances.shape, np.float32) - 0.5
        drawn: Floats = chances + noise * np.sqrt(chances * (1 - chances) * (12 / (precision + 1)))
        return drawn


class Posterior:
    """An even mixture of normal approximations, one for each of the plausible `settings`.

    Where the first side has an edge, a chance is the mean over the two orders of showing the pair.
    """

    def __init__(self, model: StrengthModel, settings: Floats) -> None:
        self.evidence, self.settings, self.parts = model.evidence, settings, list[Laplace]()
        for spread, concentration in settings.tolist():
            start = self.parts[-1].mode if self.parts else None
            self.parts.append(Laplace(model.given(spread, concentration), start))

    @cached_property
    def chances(self) -> Floats:
        """For all pairs, the posterior mean of the lower arm's chance."""
        return np.asarray(np.mean([part.mean_chances() for part in self.parts], axis=0))

    @cached_property
    def matrix(self) -> Floats:
        """The posterior mean of the chance that the row's arm beats the column's."""
        return self.parts[0].pairs.matrix(self.chances)

    @property
    def scores(self) -> Floats:
        """The posterior mean of each arm's Borda score."""
        return borda_scores(self.matrix)

    def draw_matrix(self, rng: Generator) -> Floats:
        part = self.parts[int(rng.integers(len(self.parts)))]
        chances = part.draw_chances(part.draw_strengths(1, rng), rng, exact=True)
        return part.pairs.matrix(chances[:, 0])

    def draw_scores(self, count: int, rng: Generator) -> Floats:
        """Borda scores by draw and arm."""
        from scipy.sparse import csc_array

        pairs = self.parts[0].pairs
        signs = np.tile(np.array([1, -1], np.float32), len(pairs))
        ends = np.column_stack([pairs.low, pairs.high]).ravel()
        margins = csc_array((signs, ends, np.arange(0, len(ends) + 1, 2)))
        blocks = []
        for place, part in enumerate(self.parts):
            strengths = part.draw_strengths(len(range(place, count, len(self.parts))), rng)
            width = max(8, _BLOCK // len(pairs))
            for start in range(0, len(strengths.edge), width):
                block = StrengthDraws(*(each[..., start : start + width] for each in strengths))
                chances = part.draw_chances(block, rng, exact=pairs.arms <= _FEW_ARMS)
                blocks.append(np.asarray(margins @ (chances - 0.5)))
        leads = np.concatenate(blocks, axis=1, dtype=np.float64).T / (pairs.arms - 1)
        return (0.5 + leads).clip(0, 1)


def fit_posterior(votes: Votes, costs: Floats | None = None) -> Posterior:
    """What `votes` say about the true matrix. Arms and pairs may have no votes.

    `costs` holds mean costs by arm and resource. If the votes show that quality goes with cost, an
    arm with few votes is drawn toward arms that cost as much, and not toward the average arm.
    """
    covariates = np.zeros((len(votes.arms), 0)) if costs is None else _rank_covariates(costs)
    model = StrengthModel(weigh(votes), covariates)
    # Many arms fix their spread closely, and make each part slow.
    count = 16 if len(votes.arms) <= _MANY_ARMS else 3
    settings = plausible_settings([model], ARM_SPREAD, count)
    return Posterior(model.given(*np.median(settings, axis=0)).with_outliers(), settings)


def _rank_covariates(values: Floats) -> Floats:
    """Covariates by arm from the centred ranks of each column, which ignore units and outliers.

    Their variances sum to at most 1: a priori, they may explain half of the arms' variance.
    """
    ranks = np.column_stack([np.sign(own[:, None] - own).sum(axis=1) for own in values.T])
    covariates: Floats = ranks / max(1.0, np.sqrt(ranks.var(axis=0).sum()))
    return covariates


def _either_side(gaps: Floats, edge: Floats, ahead: Floats | float) -> Floats:
    """The lower arm's chance, if it is shown first with chance `ahead`."""
    if not edge.any():
        return sigmoid(gaps)
    return ahead * sigmoid(gaps + edge) + (1 - ahead) * sigmoid(gaps - edge)
