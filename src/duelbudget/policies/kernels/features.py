"""Online standardisation of the contexts' features: (x − mean) / sd, clipped.

A learner sees features only as contexts arrive, so the mean and sd are those of the contexts seen
so far. No policy then depends on the unit in which a feature was measured.
"""

import math
from typing import NamedTuple

from duelbudget.model.contract import Context, kernel
from duelbudget.policies.kernels.state import flags, floats, ints
from duelbudget.support.arrays import Flags, Floats, Ints

CLIP = 4.0  # standard deviations; an outlier counts as this far out
ROUNDING = 1e-12  # a deviation this small beside the centre means that the feature is constant


class FeatureScaler(NamedTuple):
    size: Ints = ints(1)  # how many contexts have been seen
    order: Ints = ints("contexts")  # their numbers, as they first came
    seen: Flags = flags("contexts")
    raw: Floats = floats("contexts", "features")
    standard: Floats = floats("contexts", "columns")  # 1, then each feature in standard units
    centre: Floats = floats("features")
    scale: Floats = floats("features")  # one over the sd, or 0 while it has been constant


@kernel
def add_context(scaler: FeatureScaler, context: Context) -> None:
    number = context.number
    if not scaler.seen[number]:
        scaler.seen[number] = True
        scaler.order[scaler.size[0]] = number
        scaler.size[0] += 1
        for feature in range(len(scaler.centre)):
            scaler.raw[number, feature] = context.features[feature]
        _standardise(scaler, number)


@kernel
def rescale(scaler: FeatureScaler) -> None:
    """Estimate each mean and sd by Welford's method, and standardise every context again."""
    count = scaler.size[0]
    for feature in range(len(scaler.centre)):
        centre = squares = 0.0
        for place in range(count):
            value = scaler.raw[scaler.order[place], feature]
            deviation = value - centre
            centre += deviation / (place + 1)
            squares += deviation * (value - centre)
        sd = math.sqrt(squares / count)
        scaler.centre[feature] = centre
        scaler.scale[feature] = 1 / sd if sd > ROUNDING * abs(centre) else 0.0
    for place in range(count):
        _standardise(scaler, scaler.order[place])


@kernel
def _standardise(scaler: FeatureScaler, number: int) -> None:
    scaler.standard[number, 0] = 1.0
    for feature in range(len(scaler.centre)):
        value = (scaler.raw[number, feature] - scaler.centre[feature]) * scaler.scale[feature]
        scaler.standard[number, feature + 1] = min(max(value, -CLIP), CLIP)
