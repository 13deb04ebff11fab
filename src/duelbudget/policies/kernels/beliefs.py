"""An approximate Gaussian posterior of the preference matrix, P[i, j] = 1/2 + s_i − s_j + r_ij.

Through the strengths s, a duel informs every pair that shares an arm with it. The residuals r hold
what strengths cannot explain, such as cycles. Both prior variances are fitted by empirical Bayes.
The posterior is mean-field: each arm is updated in O(K), with the others fixed.
"""

import math
from typing import NamedTuple

import numpy as np

from duelbudget.model.contract import kernel
from duelbudget.policies.kernels.functions import INFLATION, density_at_zero, log_normal_cdf
from duelbudget.policies.kernels.state import flags, floats
from duelbudget.support.arrays import Flags, Floats

NOISE = 0.25  # the variance of a duel between equals, and the most that any duel has
STRENGTH, RESIDUAL = range(2)  # in `variances`
MEAN, LOWER, UPPER = range(3)  # of a Copeland score
# First guesses at the two variances, and the weight of each guess in the fit.
STRENGTH_GUESS, STRENGTH_GUESS_WEIGHT = 0.15**2, 4.0
RESIDUAL_GUESS, RESIDUAL_GUESS_WEIGHT = 0.08**2, 500.0
LEAST_RESIDUAL = 0.02**2  # strengths are never trusted entirely
NO_STRENGTH = 1e-12
WARM_START_FITS = 8  # of the variances to a warm start's votes


class Beliefs(NamedTuple):
    variances: Floats = floats(2, fill=(STRENGTH_GUESS, RESIDUAL_GUESS))
    duels: Floats = floats("arms", "arms")
    margins: Floats = floats("arms", "arms")  # wins less half the duels
    stale: Flags = flags("arms", fill=True)  # played since they were last revised
    strength: Floats = floats("arms")
    s_variance: Floats = floats("arms", fill=STRENGTH_GUESS)  # each strength's posterior variance
    w_mean: Floats = floats("arms", fill=1)  # the `shrinkage` weight, averaged over the rivals
    borda: Floats = floats("arms", fill=0.5)
    residual_sum: Floats = floats("arms")  # weighted estimates of the residual variance, summed
    residual_weight: Floats = floats("arms")


@kernel
def observe(beliefs: Beliefs, x: int, y: int, won: float) -> None:
    """A duel of which x won this share. A tie is a half."""
    beliefs.stale[x] = beliefs.stale[y] = True
    if x != y:
        beliefs.duels[x, y] += 1
        beliefs.duels[y, x] += 1
        beliefs.margins[x, y] += won - 0.5
        beliefs.margins[y, x] -= won - 0.5


def observe_all(beliefs: Beliefs, wins: Floats, fitted: bool) -> None:
    """Start from a matrix of wins. Single-arm steps would be slow, so strengths are solved for."""
    beliefs.duels[:], beliefs.margins[:] = wins + wins.T, (wins - wins.T) / 2
    for _ in range(WARM_START_FITS if fitted else 1):
        weights = 1 / (NOISE + beliefs.duels * beliefs.variances[RESIDUAL])
        couplings = weights * beliefs.duels
        precision = couplings.sum(axis=1) + 1 / beliefs.variances[STRENGTH]
        shift = (weights * beliefs.margins).sum(axis=1)
        beliefs.strength[:] = np.linalg.solve(np.diag(precision) - couplings, shift)
        beliefs.s_variance[:] = 1 / precision
        for arm in range(len(wins)):
            revise(beliefs, arm)
        if fitted:
            fit_variances(beliefs)


@kernel
def shrinkage(beliefs: Beliefs, i: int, j: int) -> float:
    """The strengths' weight in the estimate of P[i, j]: σ² / (σ² + n_ij Var r), with σ² = 1/4."""
    return float(NOISE / (NOISE + beliefs.duels[i, j] * beliefs.variances[RESIDUAL]))


@kernel
def advantage(beliefs: Beliefs, i: int, j: int) -> tuple[float, float]:
    """The mean and variance of P[i, j] − 1/2."""
    weight, residual = shrinkage(beliefs, i, j), beliefs.variances[RESIDUAL]
    own = beliefs.margins[i, j] * residual * (1 / NOISE)
    return (
        weight * (beliefs.strength[i] - beliefs.strength[j] + own),
        weight * (residual + weight * (beliefs.s_variance[i] + beliefs.s_variance[j])),
    )


@kernel
def borda_variance(beliefs: Beliefs, i: int) -> float:
    """w² Var s_i + w Var r / (K − 1), where w is the arm's mean shrinkage."""
    w_mean, residual = beliefs.w_mean[i], beliefs.variances[RESIDUAL]
    return float(w_mean * (w_mean * beliefs.s_variance[i] + residual / (len(beliefs.borda) - 1)))


@kernel
def information_gain(
    beliefs: Beliefs, condorcet: bool, winner: int, arm: int, opponent: int
) -> float:
    """How much a duel with `opponent` cuts the variance of the arm's score: Cov² / Var(duel).

    The score is the arm's Borda score, or with `condorcet` its chance against `winner`.
    """
    residual = beliefs.variances[RESIDUAL]
    if not condorcet:
        shared = beliefs.w_mean[arm] * beliefs.s_variance[arm] + residual / (len(beliefs.borda) - 1)
    elif arm == winner:
        shared = 0.0
    else:
        shared = shrinkage(beliefs, arm, winner) * beliefs.s_variance[arm]
        shared += residual * (opponent == winner)
    covariance = shared * shrinkage(beliefs, arm, opponent)
    return float(covariance * covariance / (NOISE + advantage(beliefs, arm, opponent)[1]))


@kernel
def log_winner_chance(beliefs: Beliefs, i: int) -> float:
    """ln P(i is the Condorcet winner) ≈ Σ_j ln Φ(mean / sd of P[i, j] − 1/2)."""
    total = 0.0
    for j in range(len(beliefs.borda)):
        if j != i:
            mean, variance = advantage(beliefs, i, j)
            total += log_normal_cdf(mean / math.sqrt(variance))
    return total


@kernel
def revise(beliefs: Beliefs, i: int) -> None:
    """One Gauss–Seidel step on s_i, then the arm's Borda score and its residuals' statistics."""
    arms = len(beliefs.borda)
    precision, shift = 1 / beliefs.variances[STRENGTH], 0.0
    for j in range(arms):
        weight = shrinkage(beliefs, i, j) * (1 / NOISE)
        precision += weight * beliefs.duels[i, j]
        shift += weight * (beliefs.margins[i, j] + beliefs.duels[i, j] * beliefs.strength[j])
    beliefs.strength[i], beliefs.s_variance[i] = shift / precision, 1 / precision
    total = w_mean = residual_sum = residual_weight = 0.0
    for j in range(arms):
        if j != i:
            total += advantage(beliefs, i, j)[0]
            w_mean += shrinkage(beliefs, i, j)
            if beliefs.duels[i, j] > 1:  # one duel cannot tell a residual from noise
                estimate, weight = _squared_residual(beliefs, i, j)
                residual_sum += weight * estimate
                residual_weight += weight
    beliefs.borda[i], beliefs.w_mean[i] = 0.5 + total / (arms - 1), w_mean / (arms - 1)
    beliefs.residual_sum[i], beliefs.residual_weight[i] = residual_sum, residual_weight


@kernel
def _squared_residual(beliefs: Beliefs, i: int, j: int) -> tuple[float, float]:
    """A leave-one-out estimate of r_ij², and its weight."""
    duels, prior = beliefs.duels[i, j], beliefs.variances[STRENGTH]
    precision = duels * shrinkage(beliefs, i, j) * (1 / NOISE)
    variance = _cavity_variance(beliefs.s_variance[i], precision, prior)
    variance += _cavity_variance(beliefs.s_variance[j], precision, prior)
    margin, leverage = beliefs.margins[i, j] / duels, 1 + precision * variance
    error = (margin - beliefs.strength[i] + beliefs.strength[j]) * leverage
    noise = (NOISE - margin * margin) / (duels - 1)
    return error * error - variance - noise, precision * precision / (leverage * leverage)


@kernel
def _cavity_variance(variance: float, precision: float, prior: float) -> float:
    """A strength's variance without one pair's precision, and no more than the prior's."""
    kept = 1 - precision * variance
    return variance / kept if variance < kept * prior else prior


@kernel
def centre(beliefs: Beliefs) -> None:
    """Subtract the mean strength. Duels fix only differences, so Gauss–Seidel is slow to do so."""
    level = 0.0
    for i in range(len(beliefs.strength)):
        level += beliefs.strength[i]
    level /= len(beliefs.strength)
    for i in range(len(beliefs.strength)):
        beliefs.strength[i] -= level


@kernel
def fit_variances(beliefs: Beliefs) -> None:
    """One step of empirical Bayes. A strength variance of NO_STRENGTH stays as it is."""
    prior = beliefs.variances[STRENGTH]
    residual_sum, weight = RESIDUAL_GUESS * RESIDUAL_GUESS_WEIGHT, RESIDUAL_GUESS_WEIGHT
    squares, degrees_of_freedom = STRENGTH_GUESS * STRENGTH_GUESS_WEIGHT, STRENGTH_GUESS_WEIGHT
    for i in range(len(beliefs.strength)):
        residual_sum += beliefs.residual_sum[i]
        weight += beliefs.residual_weight[i]
        squares += beliefs.strength[i] * beliefs.strength[i]
        degrees_of_freedom += max(0.0, 1 - beliefs.s_variance[i] / prior)
    # Err high, by about a standard error: trusting the strengths too soon ends the very duels that
    # would show them to be wrong.
    upper_bound = max(residual_sum / weight, 0.0) + 1 / math.sqrt(weight)
    beliefs.variances[RESIDUAL] = min(max(upper_bound, LEAST_RESIDUAL), NOISE)
    if prior > NO_STRENGTH:
        beliefs.variances[STRENGTH] = squares / degrees_of_freedom


@kernel
def bound_copeland(beliefs: Beliefs, scores: Floats, arm: int, stake: float) -> None:
    """Fill in the arm's column of `scores`: the share of its rivals that it beats, and bounds.

    A Gaussian tail would miss the one pair that decides the winner. Instead a pair is settled or
    open, given the `stake` rounds that depend on it, and the bounds count open pairs either way.
    """
    arms = scores.shape[1]
    wins = lower = upper = 0.0
    for rival in range(arms):
        if rival != arm:
            mean, variance = advantage(beliefs, arm, rival)
            chance = math.erfc(-mean / math.sqrt(2 * variance)) / 2
            # Chances only break ties, so that an arm's doubtful losses cannot add up to a lead.
            wins += (mean > 0) + (chance - (mean > 0)) / arms
            is_open = _urgency(mean, variance, stake) > 1
            lower += mean > 0 and not is_open
            upper += mean > 0 or is_open
    scores[MEAN, arm] = wins / (arms - 1)
    scores[LOWER, arm], scores[UPPER, arm] = lower / (arms - 1), upper / (arms - 1)


@kernel
def progress(beliefs: Beliefs, arm: int, opponent: int, leads: bool, stake: float) -> float:
    """About 1 / the duels that would settle an open win of the leader, or loss of another arm."""
    mean, variance = advantage(beliefs, arm, opponent)
    urgency = _urgency(mean, variance, stake)
    if (mean > 0) != leads or urgency <= 1:
        return 0.0
    return (mean * mean + variance) / (NOISE * (1 + math.log(urgency)))


@kernel
def _urgency(mean: float, variance: float, stake: float) -> float:
    """The value of one more duel about the sign of a lead, over the lead itself."""
    value = stake * density_at_zero(mean, INFLATION * variance) * variance * variance / NOISE
    return value / (abs(mean) + 1e-9)
