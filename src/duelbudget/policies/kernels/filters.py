"""A bank of Kalman filters for drifting preferences, combined by Bayesian model averaging.

A filter models logit P[i, j] as s_i − s_j + r_ij. It holds the strengths s with their whole
covariance, and each residual r_ij given the strengths. Filters differ in the residuals' prior
variance and in their rate of forgetting, and are weighted by their predictive likelihood.

Scores come from one filter, with their variances by the delta method. A score is a weighted mean of
an arm's chances: against every rival alike for Borda, or against the Condorcet winner alone.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from duelbudget.model.contract import kernel
from duelbudget.policies.kernels import draws
from duelbudget.policies.kernels.functions import log_normal_cdf, win_chance
from duelbudget.policies.kernels.state import allocate, floats, ints
from duelbudget.support.arrays import Floats, Ints

# Kinds of matrix: the prior variances of a strength and of a residual, and the kind's prior weight.
RANKING, CYCLES = (0.9, 0.015, 1.0), (0.5, 1.5, 0.3)
# Rates of drift: the share of its knowledge that a filter loses in a round, and the prior weight.
STATIONARY, SLOW, FAST = (0.0, 1.0), (6e-5, 0.25), (2e-4, 0.01)
# Fixed share: the part of all weight that goes back to the prior in a round, and at a reset.
FIXED_SHARE, RESET_SHARE = 3e-7, 0.1
NEWTON_STEPS = 15
FILTER, WINNER = range(2)


class Filters(NamedTuple):
    """Every array but the last is indexed by filter first."""

    s_variance: Floats  # the prior variance of a strength
    residual: Floats  # and of a residual
    forgetting: Floats  # the share of its knowledge that a filter loses in a round
    prior: Floats
    weights: Floats
    covariance: Floats  # by pair, of the strengths less their mean
    strength: Floats = floats("filters", "arms")
    precision: Floats = floats("filters", "arms", "arms")  # of a pair's logit, from its own duels
    shift: Floats = floats("filters", "arms", "arms")  # that times their estimate of the logit
    gain: Floats = floats("arms")  # working space


class Scores(NamedTuple):
    condorcet: bool
    drawn: Ints = ints(2)  # the filter, and the Condorcet winner
    rival_weight: Floats = floats("arms")  # each arm's weight in the others' scores
    steepness: Floats = floats("arms", "arms")  # the slope of the chance of winning in its logit
    mean: Floats = floats("arms")
    slope: Floats = floats("arms")  # of a score in the lead over the winner, or the mean strength
    own_variance: Floats = floats("arms")  # of a score, from its residuals


def new_filters(arms: int) -> Filters:
    rows = [
        (s_variance, residual, forgetting, kind_weight * pace_weight)
        for s_variance, residual, kind_weight in (RANKING, CYCLES)
        for forgetting, pace_weight in (STATIONARY, SLOW, FAST)
    ]
    s_variance, residual, forgetting, prior = np.array(rows).T.copy()
    prior /= prior.sum()
    covariance = s_variance[:, None, None] * (np.eye(arms) - 1 / arms)
    filters = Filters(s_variance, residual, forgetting, prior, prior.copy(), covariance)
    return allocate(filters, filters=len(rows), arms=arms)


@kernel
def predict(filters: Filters, f: int, i: int, j: int) -> tuple[float, float, float]:
    """The mean and variance of logit P[i, j], and the weight that the strengths have in it."""
    residual, covariance = filters.residual[f], filters.covariance
    shrinkage = 1 / (1 + residual * filters.precision[f, i, j])
    lead = filters.strength[f, i] - filters.strength[f, j] + residual * filters.shift[f, i, j]
    lead_variance = covariance[f, i, i] + covariance[f, j, j] - 2 * covariance[f, i, j]
    return shrinkage * lead, shrinkage * (residual + shrinkage * lead_variance), shrinkage


@kernel
def likelihood(chance: float, won: float) -> float:
    """chance^won · (1 − chance)^(1 − won), without the powers where one vote decided."""
    if won == 0.5:
        return math.sqrt(chance * (1 - chance))
    if 0 < won < 1:
        return math.pow(chance, won) * math.pow(1 - chance, 1 - won)
    return chance if won else 1 - chance


@kernel
def observe(filters: Filters, x: int, y: int, won: float) -> float:
    """Learn from a duel of two different arms. Return the chance that x was given of winning.

    `won` is x's share of the duel's votes, in which a tie counts a half.
    """
    arms, gain, covariance = filters.strength.shape[1], filters.gain, filters.covariance
    expected = total = 0.0
    for f in range(len(filters.weights)):
        mean, variance, shrinkage = predict(filters, f, x, y)
        chance, probit_scale = win_chance(mean, variance)
        expected += filters.weights[f] * chance
        filters.weights[f] *= likelihood(chance, won)
        total += filters.weights[f]
        # The slope and curvature of the log likelihood give the new mean and covariance.
        slope = probit_scale * (won - chance)
        curvature = probit_scale * probit_scale * chance * (1 - chance)
        for i in range(arms):
            gain[i] = shrinkage * (covariance[f, x, i] - covariance[f, y, i])
        for i in range(arms):
            filters.strength[f, i] += slope * gain[i]
            step, row = curvature * gain[i], covariance[f, i]
            for j in range(arms):
                row[j] -= step * gain[j]
        # The same update as one Gaussian observation of this pair's logit, for its residual.
        scale = 1 / (1 - curvature * variance)
        filters.precision[f, x, y] += scale * curvature
        filters.shift[f, x, y] += scale * (curvature * mean + slope)
        filters.precision[f, y, x] = filters.precision[f, x, y]
        filters.shift[f, y, x] = -filters.shift[f, x, y]
    for f in range(len(filters.weights)):
        filters.weights[f] /= total
    return expected


def observe_all(filters: Filters, wins: Floats) -> None:
    """Start fresh filters from a matrix of wins, by Laplace's approximation."""
    arms, duels, log_evidence = len(wins), wins + wins.T, np.zeros(len(filters.weights))
    for f in range(len(filters.weights)):
        s_variance, residual = filters.s_variance[f], filters.residual[f]
        logits = np.zeros((arms, arms))
        for _ in range(NEWTON_STEPS):
            chances = 0.5 + np.tanh(logits / 2) / 2
            precision = duels * chances * (1 - chances)
            shift = precision * logits + wins - duels * chances
            shrinkage = 1 / (1 + residual * precision)
            couplings = shrinkage * precision
            information = np.diag(couplings.sum(axis=1) + 1 / s_variance) - couplings
            strength = np.linalg.solve(information, (shrinkage * shift).sum(axis=1))
            leads = strength[:, None] - strength
            logits = shrinkage * (leads + residual * shift)
        filters.strength[f], filters.precision[f], filters.shift[f] = strength, precision, shift
        filters.covariance[f] = np.linalg.inv(information) - s_variance / arms
        penalty = strength @ strength / s_variance + ((logits - leads) ** 2).sum() / (2 * residual)
        log_determinant = np.linalg.slogdet(s_variance * information)[1]
        log_determinant -= np.log(shrinkage).sum() / 2
        log_evidence[f] = -(wins * np.logaddexp(0, -logits)).sum() - (penalty + log_determinant) / 2
    weights = filters.prior * np.exp(log_evidence - log_evidence.max())
    filters.weights[:] = weights / weights.sum()


@kernel
def age(filters: Filters, rounds: int, reset: float) -> None:
    """The prediction step: forget at each filter's own rate for `rounds`, and a share `reset`."""
    arms = filters.strength.shape[1]
    shared = min(1.0, FIXED_SHARE * rounds + RESET_SHARE * reset)
    for f in range(len(filters.weights)):
        filters.weights[f] += shared * (filters.prior[f] - filters.weights[f])
        kept = (1 - reset) / (1 + filters.forgetting[f] * rounds)
        if kept == 1:
            continue
        fresh = (1 - kept) * filters.s_variance[f]
        # A pair's own duels lose precision by the variance that its logit has gained.
        added_variance = (1 / kept - 1) * (2 * filters.s_variance[f] + filters.residual[f])
        for i in range(arms):
            filters.strength[f, i] *= math.sqrt(kept)
            for j in range(arms):
                filters.covariance[f, i, j] = kept * filters.covariance[f, i, j] - fresh / arms
                left = 1 / (1 + added_variance * filters.precision[f, i, j])
                filters.precision[f, i, j] *= left
                filters.shift[f, i, j] *= left
            filters.covariance[f, i, i] += fresh


@kernel
def drift(filters: Filters) -> tuple[float, float]:
    """The chance that preferences are moving, and the share of knowledge lost in a round."""
    moving = forgetting = 0.0
    for f in range(len(filters.weights)):
        if filters.forgetting[f] > 0:
            moving += filters.weights[f]
            forgetting += filters.weights[f] * filters.forgetting[f]
    return moving, forgetting


@kernel
def estimate_scores(scores: Scores, filters: Filters, rng: Generator) -> None:
    """Draw a filter by its weight, and a Condorcet winner if one is needed, and score the arms."""
    f = scores.drawn[FILTER] = draws.weighted_arm(filters.weights, rng)
    winner = scores.drawn[WINNER] = _sample_winner(filters, f, rng) if scores.condorcet else 0
    arms = len(scores.mean)
    # An arm's lead over its rivals' mean is K/(K − 1) times its lead over the mean of all.
    stretch = 1.0 if scores.condorcet else arms / (arms - 1)
    for i in range(arms):
        scores.mean[i], scores.slope[i], scores.own_variance[i] = 0.5, 0.0, 0.0
        scores.rival_weight[i] = 1.0 * (i == winner) if scores.condorcet else 1 / (arms - 1)
        for j in range(i):
            logit, variance, shrinkage = predict(filters, f, i, j)
            chance = win_chance(logit, variance)[0]
            steep = scores.steepness[i, j] = scores.steepness[j, i] = chance * (1 - chance)
            for arm, rival, lead in ((i, j, chance - 0.5), (j, i, 0.5 - chance)):
                weight = scores.rival_weight[rival]
                # No arm beats a Condorcet winner.
                scores.mean[arm] += weight * (min(lead, 0.0) if scores.condorcet else lead)
                slope = weight * steep
                scores.slope[arm] += stretch * slope * shrinkage
                scores.own_variance[arm] += slope * slope * shrinkage * filters.residual[f]


@kernel
def _sample_winner(filters: Filters, f: int, rng: Generator) -> int:
    """An arm, about in proportion to its chance of beating all others, by the Gumbel-max trick."""
    arms, winner, highest = filters.strength.shape[1], 0, -math.inf
    for i in range(arms):
        draw = draws.gumbel(rng)
        for j in range(arms):
            if j != i:
                logit, variance, _ = predict(filters, f, i, j)
                draw += log_normal_cdf(logit / math.sqrt(variance))
        if draw > highest:
            winner, highest = i, draw
    return winner


@kernel
def gap_variance(scores: Scores, filters: Filters, a: int, b: int) -> float:
    """The variance of a's score less b's."""
    winner = scores.drawn[WINNER]
    level = _gap_covariance(scores, filters, a, b, winner) if scores.condorcet else 0.0
    shared = scores.slope[a] * (_gap_covariance(scores, filters, a, b, a) - level)
    shared -= scores.slope[b] * (_gap_covariance(scores, filters, a, b, b) - level)
    return float(max(shared, 0.0) + scores.own_variance[a] + scores.own_variance[b])


@kernel
def information_gain(scores: Scores, filters: Filters, a: int, b: int, opponent: int) -> float:
    """How much one duel of a with `opponent` would cut the variance of a's score less b's."""
    f, steep = scores.drawn[FILTER], scores.steepness[a, opponent]
    _, variance, shrinkage = predict(filters, f, a, opponent)
    weight = scores.rival_weight[opponent] + (scores.rival_weight[a] if opponent == b else 0.0)
    cov = _gap_covariance(scores, filters, a, b, a)
    cov -= _gap_covariance(scores, filters, a, b, opponent)
    cov = shrinkage * (cov + weight * steep * filters.residual[f])
    return float(cov * cov * steep / (1 + steep * variance))


@kernel
def _gap_covariance(scores: Scores, filters: Filters, a: int, b: int, arm: int) -> float:
    """The covariance of a's score less b's with one arm's strength."""
    f, covariance = scores.drawn[FILTER], filters.covariance
    level = covariance[f, scores.drawn[WINNER], arm] if scores.condorcet else 0.0
    of_a, of_b = covariance[f, a, arm] - level, covariance[f, b, arm] - level
    return float(scores.slope[a] * of_a - scores.slope[b] * of_b)
