"""The arms' scores in one context, and what each duel there would teach about them.

Besides its mean and sd, a score has a resolvable variance: the variance of the arm's strength that
duels in this context could remove, summed over the rounds to come. It is large for uncertainty that
all contexts share, and small for uncertainty about a rare context.
"""

import math
from typing import NamedTuple

from numpy.random import Generator

from duelbudget.model.contract import kernel
from duelbudget.policies.kernels import context_beliefs
from duelbudget.policies.kernels.context_beliefs import EVEN_DUEL, PAIR, SITE, TYPICAL_DUEL, Model
from duelbudget.policies.kernels.draws import NO_ARM, first_best
from duelbudget.policies.kernels.functions import INFLATION, PROBIT, density_at_zero, win_chance
from duelbudget.policies.kernels.state import floats, ints
from duelbudget.support.arrays import Floats, Ints

# Rows of `arms`. The DIRECT rows are for a duel with the Condorcet winner itself.
STRENGTH, VARIANCE, SCORE, SD, RESOLVABLE, DIRECT_SD, DIRECT_RESOLVABLE, MAX_GAIN = range(8)
VAGUE = 0.25  # a logit with this variance, as after about 20 duels, could still be 0


class ContextScores(NamedTuple):
    arms: Floats = floats(8, "arms")  # in the rows named above
    chances: Floats = floats("arms", "arms", fill=0.5)  # P[i, j]
    shrinkage: Floats = floats("arms", "arms", fill=1)  # the weight of the strengths in a chance
    winner: Ints = ints(1, fill=NO_ARM)  # the sampled Condorcet winner, unless scores are Borda's


@kernel
def estimate_strengths(
    scores: ContextScores, model: Model, pooled: Floats, context: int, share: float, future: float
) -> None:
    """Each strength in the current context, which has this `share` of the `future` rounds."""
    arms = scores.arms
    for arm in range(len(pooled)):
        mean, variance = context_beliefs.polynomial(model, arm)
        # Messages take a pair's residual to be new in each context, which understates this much.
        extra_variance = 1 / pooled[arm, 0] - 1 / pooled[arm, 1]
        mean, variance, kept = context_beliefs.strength(
            model, context, arm, mean, variance + extra_variance
        )
        # Standard terms are nearly orthonormal, so this is the mean squared covariance with the
        # polynomial in another context.
        model.gains[arm, 0] += extra_variance
        shared = 0.0
        for term in range(model.sizes[context_beliefs.TERMS]):
            shared += model.gains[arm, term] * model.gains[arm, term]
        shared *= kept * kept * kept * kept
        arms[STRENGTH, arm], arms[VARIANCE, arm] = mean, variance
        arms[RESOLVABLE, arm] = future * (share * variance + (1 - share) * shared / variance)


@kernel
def estimate_pairs(scores: ContextScores, model: Model, context: int) -> None:
    """Each P[i, j] by the probit approximation, and each Borda score with its sd."""
    arms, chances, shrinkage = scores.arms, scores.chances, scores.shrinkage
    count, pair, own = len(chances), model.variances[PAIR], model.variances[SITE]
    context_beliefs.residuals(model, context, chances, shrinkage)  # in `chances` for now
    for i in range(count):
        arms[SCORE, i] = arms[SD, i] = 0.0
    for i in range(count):
        for j in range(i + 1, count):
            variance = shrinkage[i, j] * (arms[VARIANCE, i] + arms[VARIANCE, j] + pair + own)
            logit = arms[STRENGTH, i] - arms[STRENGTH, j] + chances[i, j]
            chance, probit_scale = win_chance(logit, variance)
            chances[i, j], chances[j, i], shrinkage[j, i] = chance, 1 - chance, shrinkage[i, j]
            slope = probit_scale * chance * (1 - chance) * shrinkage[i, j]
            arms[SCORE, i] += chance
            arms[SCORE, j] += 1 - chance
            arms[SD, i] += slope
            arms[SD, j] += slope
        arms[SCORE, i] /= count - 1
        arms[SD, i] *= math.sqrt(arms[VARIANCE, i] + (pair + own) / (count - 1)) / (count - 1)


@kernel
def sample_winner(scores: ContextScores, model: Model, visits_left: float, rng: Generator) -> None:
    """Sample a Condorcet winner by perturbed maximin, and score each arm against it."""
    arms, chances, shrinkage = scores.arms, scores.chances, scores.shrinkage
    winner, highest = 0, -math.inf
    for arm in range(len(chances)):
        worst = 1.0
        for rival in range(len(chances)):
            if rival != arm:
                worst = min(worst, chances[arm, rival])
        worst += 0.5 * arms[SD, arm] * rng.standard_normal()
        if worst > highest:
            winner, highest = arm, worst
    scores.winner[0] = winner
    for arm in range(len(chances)):
        chance, weight = chances[arm, winner], shrinkage[arm, winner]
        variance = arms[VARIANCE, arm] + arms[VARIANCE, winner]
        residual = weight * (model.variances[PAIR] + model.variances[SITE])
        slope = 0.0 if arm == winner else chance * (1 - chance) / math.sqrt(1 + PROBIT * variance)
        arms[SCORE, arm] = min(chance, 0.5)
        arms[SD, arm] = slope * weight * math.sqrt(arms[VARIANCE, arm])
        arms[DIRECT_SD, arm] = slope * math.sqrt(weight * weight * variance + residual)
        resolvable = arms[RESOLVABLE, arm] + arms[RESOLVABLE, winner]
        arms[DIRECT_RESOLVABLE, arm] = weight * weight * resolvable + visits_left * residual


@kernel
def bound_gains(scores: ContextScores, pending: Floats, future: float) -> None:
    """For each arm, an upper bound on its `information_gain` from any opponent.

    `pending` counts plays by slot and arm. Each sd first shrinks as if their outcomes had come.
    """
    arms = scores.arms
    for arm in range(arms.shape[1]):
        coming = TYPICAL_DUEL * (pending[0, arm] + pending[1, arm]) * arms[RESOLVABLE, arm]
        if coming > 0:
            unresolved = math.sqrt(future / (future + coming))
            arms[SD, arm] *= unresolved
            arms[DIRECT_SD, arm] *= unresolved
        sd = max(arms[SD, arm], arms[DIRECT_SD, arm])
        resolvable = max(arms[RESOLVABLE, arm], arms[DIRECT_RESOLVABLE, arm])
        arms[MAX_GAIN, arm] = sd * math.sqrt(math.log(1 + EVEN_DUEL * resolvable / arms.shape[1]))


@kernel
def information_gain(scores: ContextScores, arm: int, opponent: int) -> float:
    """The score that it is worth giving up to learn about `arm` from a duel with `opponent`.

    It is the finite-horizon index sd · √ln(1 + the duel's precision · resolvable / K).
    """
    arms = scores.arms
    precision = scores.chances[arm, opponent] * scores.chances[opponent, arm] / arms.shape[1]
    if opponent == scores.winner[0]:
        sd, resolvable = arms[DIRECT_SD, arm], arms[DIRECT_RESOLVABLE, arm]
    else:
        sd, resolvable = arms[SD, arm], arms[RESOLVABLE, arm]
        precision *= scores.shrinkage[arm, opponent] * scores.shrinkage[arm, opponent]
    precision /= 1 + precision * arms[VARIANCE, opponent]
    return float(sd * math.sqrt(math.log(1 + precision * resolvable)))


@kernel
def probe_opponent(
    scores: ContextScores,
    model: Model,
    net: Floats,
    pending: Floats,
    slot: int,
    arm: int,
    stake: float,
) -> int:
    """The opponent whose duel with `arm` in `slot` is most worth its regret, or NO_ARM if none is.

    The pair that misleads is often one that draws never bring together. A Borda score rests on
    duels with poor arms, and the Condorcet winner may have had an unlucky loss to a third arm. A
    probe is worth stake · φ(gap / sd) / sd · the variance that it takes from the gap.

    `net` has the expected net scores, and `pending` the pending plays, by slot and arm.
    """
    arms = net.shape[1]
    if scores.winner[0] == NO_ARM:
        rival = first_best(net[slot], arm)
        gap = net[slot, rival] - net[slot, arm]
        variance = _borda_variance(scores, model, arm) + _borda_variance(scores, model, rival)
        weight, opponents = 1 / ((arms - 1) * (arms - 1)), range(arms)
    else:
        rival = _surest_loss(scores, model, arm)
        gap, variance = 0.5 - scores.chances[arm, rival], _variance(scores, model, arm, rival)
        weight, opponents = 1.0, range(rival, rival + 1)
    voi = stake * weight * density_at_zero(gap, INFLATION * variance)
    highest = net[0, first_best(net[0], NO_ARM)] + net[1, first_best(net[1], NO_ARM)]
    best, most = NO_ARM, 1.0
    for other in opponents:
        # Pending duels count as observed, or one probe would be repeated until they came back.
        coming = min(pending[0, arm] + pending[1, arm], pending[0, other] + pending[1, other])
        variance = 1 / (1 / _variance(scores, model, arm, other) + coming / EVEN_DUEL)
        regret = highest - net[slot, arm] - net[1 - slot, other]
        ratio = voi * variance * variance / EVEN_DUEL / (regret + 1e-9)
        if other != arm and ratio > most:
            best, most = other, ratio
    return best


@kernel
def _surest_loss(scores: ContextScores, model: Model, arm: int) -> int:
    """The rival that gives the strongest evidence that `arm` is not the Condorcet winner."""
    surest, most = 0, -math.inf
    for rival in range(len(scores.chances)):
        z = (0.5 - scores.chances[arm, rival]) / math.sqrt(_variance(scores, model, arm, rival))
        if rival != arm and z > most:
            surest, most = rival, z
    return surest


@kernel
def _borda_variance(scores: ContextScores, model: Model, arm: int) -> float:
    """The part that an arm's pairs share through its strength, plus each pair's own."""
    arms, total = len(scores.chances), 0.0
    for rival in range(arms):
        if rival != arm:
            total += _variance(scores, model, arm, rival)
    return float(scores.arms[SD, arm] * scores.arms[SD, arm] + total / ((arms - 1) * (arms - 1)))


@kernel
def _variance(scores: ContextScores, model: Model, i: int, j: int) -> float:
    """The variance of P[i, j], from that of its logit."""
    weight, slope = scores.shrinkage[i, j], scores.chances[i, j] * scores.chances[j, i]
    strengths = weight * (scores.arms[VARIANCE, i] + scores.arms[VARIANCE, j])
    variance = weight * (strengths + model.variances[PAIR] + model.variances[SITE])
    # The logistic is flat near 0 and 1, so its slope there would make a few losses look certain.
    slope += min(1.0, variance / VAGUE) * (EVEN_DUEL - slope)
    return float(slope * slope * variance)
