"""The posterior of two hyperparameters: the strengths' spread and the pairs' concentration."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from duelbudget.support.arrays import Floats
from duelbudget.votes.posterior.strengths import StrengthModel


class LogNormal(NamedTuple):
    median: float
    sd: float  # of the logarithm


ARM_SPREAD = LogNormal(1.1, 0.85)
CONTEXT_SPREAD = LogNormal(0.3, 1.2)
CONCENTRATION = LogNormal(50.0, 2.0)
_NEGLIGIBLE = 5.0  # a fall in log density
_FINEST_STEP = 0.05
_FARTHEST = 5  # prior standard deviations


def plausible_settings(models: Sequence[StrengthModel], prior: LogNormal, count: int) -> Floats:
    """`count` equally likely rows of a spread and a concentration, which all the models share."""
    modes = [np.zeros(model.evidence.pairs.arms) for model in models]
    levels = np.append((np.arange(count) + 0.5) / count, 0.5)
    spread, concentration = prior.median, CONCENTRATION.median

    def spread_evidence(value: float) -> float:
        starts = zip(models, modes, strict=True)
        fits = [model.given(value, concentration).mode(start) for model, start in starts]
        modes[:] = [strengths for strengths, _ in fits]
        return sum(evidence for _, evidence in fits)

    def concentration_evidence(value: float) -> float:
        fits = zip(models, modes, strict=True)
        return sum(model.given(spread, value).concentration_evidence(mode) for model, mode in fits)

    # Each depends little on the other, so two turns settle both.
    for _ in range(2):
        *spreads, spread = _quantiles(spread_evidence, prior, spread, levels)
        spread_evidence(spread)  # which moves the modes there
        *concentrations, concentration = _quantiles(
            concentration_evidence, CONCENTRATION, concentration, levels
        )
    # Stepping by the golden ratio pairs the two lists' quantiles evenly.
    order = np.argsort((np.arange(count) * 0.618034 + 0.5) % 1)
    return np.column_stack([spreads, np.take(concentrations, order)])


def _quantiles(
    evidence: Callable[[float], float], prior: LogNormal, start: float, levels: Floats
) -> list[float]:
    """Posterior quantiles of a positive number, from a grid that grows around the peak."""
    density: dict[float, float] = {}

    def distance(offset: float) -> float:
        return (math.log(start / prior.median) + offset) / prior.sd

    def at(offset: float) -> float:
        if offset not in density:
            density[offset] = evidence(start * math.exp(offset)) - distance(offset) ** 2 / 2
        return density[offset]

    peak, step = 0.0, 1.0 if prior.sd > 1.5 else 0.5  # powers of two add up exactly
    while True:
        for direction in (step, -step):
            offset = peak
            while at(offset) > max(density.values()) - _NEGLIGIBLE:
                if distance(offset) * math.copysign(1, direction) > _FARTHEST:
                    break
                offset += direction
        peak = max(density, key=density.__getitem__)
        resolved = sum(value > density[peak] - _NEGLIGIBLE for value in density.values()) >= 4
        step /= 2
        if resolved or step < _FINEST_STEP:
            break
    offsets = sorted(density)
    fine = np.linspace(offsets[0], offsets[-1], 2000)
    mass = np.exp(np.interp(fine, offsets, [density[x] for x in offsets]) - density[peak]).cumsum()
    return [start * math.exp(offset) for offset in np.interp(levels * mass[-1], mass, fine)]
