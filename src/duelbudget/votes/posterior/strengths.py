"""The arms' strengths s, for a given spread among arms and a given concentration κ.

A pair's true chance is Beta(κp, κ(1 − p)), where p = sigmoid(sᵢ − sⱼ) is the Bradley-Terry chance.
A low concentration leaves room for cycles, and lets a pair's own votes count for more.

A priori s = Xβ + e, for covariates X, where β and e are normal with the same variance. The groups
that were sampled see s with a further error, which has the arm's cluster variance. The votes tell
of these *sampled* strengths, and `draws` goes on from them to the true ones.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from duelbudget.support.arrays import Floats
from duelbudget.votes.bradley_terry import sigmoid
from duelbudget.votes.posterior.evidence import VoteEvidence
from duelbudget.votes.posterior.pairs import ratio

# The mean of sigmoid(x), for a normal x, is close to sigmoid(mean / √(1 + FLATTENING · variance)).
FLATTENING = 0.346
OUTLIER = 2.5  # standard deviations
_NEVER_CERTAIN = 1e-9
_MOST_STEPS = 100
_TOLERANCE = 1e-5  # on the fall in the loss that a step promises


class Prior(NamedTuple):
    precision: Floats  # of the sampled strengths
    log_volume: float  # the log determinant of their covariance


class Linearised(NamedTuple):
    """By pair seen: the chance, and its slopes in the gap and in the first side's edge."""

    chance: Floats
    slope: Floats
    edge_slope: Floats


@dataclass(frozen=True, eq=False)
class StrengthModel:
    """In a context, the strengths are departures from `base`, the pooled logit of every pair."""

    evidence: VoteEvidence
    covariates: Floats  # by arm, with any number of columns
    base: Floats | None = None
    scale: float = 1.0  # of the prior variance
    outlier_variance: Floats | float = 0.0  # by arm, added to that of e
    spread: float = np.nan  # `given` sets these two
    concentration: float = np.nan

    def given(self, spread: float, concentration: float) -> "StrengthModel":
        return replace(self, spread=spread, concentration=concentration)

    @property
    def variance(self) -> float:
        return self.scale * self.spread**2

    @cached_property
    def prior(self) -> Prior:
        variance, covariates = self.variance, self.covariates
        own = 1 / (variance + self.outlier_variance + self.evidence.cluster_variance)
        scaled = own[:, None] * covariates
        inner = np.eye(covariates.shape[1]) + variance * covariates.T @ scaled
        precision = np.diag(own) - variance * scaled @ np.linalg.solve(inner, scaled.T)
        return Prior(precision, float(np.linalg.slogdet(inner).logabsdet - np.log(own).sum()))

    @cached_property
    def offsets(self) -> Floats | None:
        """`base`, stretched so that the mean over contexts is still the pooled chance."""
        stretch = np.sqrt(1 + 2 * FLATTENING * self.scale * self.spread**2)
        return None if self.base is None else self.base * stretch

    @cached_property
    def weights(self) -> Floats:
        """The beta-binomial's effective size, n(κ + 1) / (κ + n), which levels off as n grows."""
        sample_size = self.evidence.sample_size
        return sample_size * (self.concentration + 1) / (self.concentration + sample_size)

    def linearise(self, strengths: Floats) -> Linearised:
        evidence = self.evidence
        gaps, edge = evidence.pairs.gaps(strengths), evidence.sides.edge
        if self.offsets is not None:
            gaps += self.offsets[evidence.pairs.numbers]
        first = sigmoid(gaps + edge).clip(_NEVER_CERTAIN, 1 - _NEVER_CERTAIN)
        second = sigmoid(gaps - edge).clip(_NEVER_CERTAIN, 1 - _NEVER_CERTAIN) if edge else first
        ahead, behind = evidence.ahead * first, (1 - evidence.ahead) * second
        rise, fall = ahead * (1 - first), behind * (1 - second)
        return Linearised(ahead + behind, rise + fall, rise - fall)

    def precision(self, at: Linearised) -> Floats:
        information = self.weights * at.slope**2 / (at.chance * (1 - at.chance))
        return self.evidence.pairs.precision(information, 0.0) + self.prior.precision

    def gradient(self, at: Linearised, residuals: Floats) -> Floats:
        """By arm, the log likelihood's slope, given each pair's share of wins less its chance."""
        scaled = self.weights * at.slope / (at.chance * (1 - at.chance))
        return self.evidence.pairs.margins(scaled * residuals)

    def mode(self, start: Floats | None = None) -> tuple[Floats, float]:
        """The most probable strengths, and Laplace's log marginal likelihood of the spread."""
        share, pairs, (prior, log_volume) = self.evidence.share, self.evidence.pairs, self.prior

        def loss(strengths: Floats, at: Linearised) -> float:
            fit = share * np.log(at.chance) + (1 - share) * np.log1p(-at.chance)
            return float(strengths @ prior @ strengths / 2 - self.weights @ fit)

        strengths = np.zeros(pairs.arms) if start is None else start
        at = self.linearise(strengths)
        current = loss(strengths, at)
        for _ in range(_MOST_STEPS):
            precision = self.precision(at)
            gradient = self.gradient(at, share - at.chance) - prior @ strengths
            step = np.linalg.solve(precision, gradient)
            while step @ gradient > _TOLERANCE:  # a full step can overshoot on lopsided counts
                ahead = self.linearise(strengths + step)
                if (trial := loss(strengths + step, ahead)) < current:
                    break
                step /= 2
            else:
                break
            strengths, at, current = strengths + step, ahead, trial
        volume = log_volume + np.linalg.slogdet(precision).logabsdet
        # Laplace's next term. Without it, arms with few votes look closer together than they are.
        flatness = self.weights * at.slope * (6 * at.slope - 1).clip(0)
        correction = flatness @ pairs.gap_variances(np.diag(1 / precision.diagonal())) ** 2 / 8
        return strengths, float(correction - volume / 2 - current)

    def concentration_evidence(self, strengths: Floats) -> float:
        """The log marginal likelihood of κ, from a normal model of the residuals at `strengths`.

        Only their variance matters to it, so it holds for ties and for fractions of votes.
        """
        at, weights = self.linearise(strengths), self.weights
        residuals, precision = self.evidence.share - at.chance, self.precision(at)
        gradient = self.gradient(at, residuals) - self.prior.precision @ strengths
        misfit = weights @ (residuals**2 / (at.chance * (1 - at.chance)))
        misfit -= gradient @ np.linalg.solve(precision, gradient)
        return float(np.log(weights).sum() - np.linalg.slogdet(precision).logabsdet - misfit) / 2

    def with_outliers(self) -> "StrengthModel":
        """With a wider prior for any arm whose votes put it far from what the others predict.

        A normal prior would drag the one clearly best arm back toward a pack of equals.
        """
        (mode, _), prior = self.mode(), self.prior.precision
        gradient, gain = prior @ mode, prior @ np.linalg.inv(self.precision(self.linearise(mode)))
        variance = prior.diagonal() - (gain * prior).sum(axis=1)
        is_known = variance > 1e-6 * prior.diagonal()
        wider = ratio(gradient**2 - OUTLIER**2 * variance, is_known * variance**2).clip(0)
        return replace(self, outlier_variance=wider)
