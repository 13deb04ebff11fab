"""Put resources from separate sources side by side, as costs that vary independently."""

import math
from collections.abc import Mapping
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from duelbudget.model.costs import Costs
from duelbudget.support.arrays import Floats

# The rows that stand for an arm's costs when every combination would be too many.
JOINT_ROWS = 4096
_ROWS_FOR_ALL_ARMS = 2**21


def join_costs(parts: Mapping[str, Costs]) -> Costs:
    """One resource from each part. Every mean stays exactly what its part gives."""
    each = list(parts.values())
    varying = {part.distribution for part in each} - {"constant"}
    costs = Costs(
        centre=np.concatenate([part.centre for part in each], axis=2),
        ceiling=np.concatenate([part.ceiling for part in each]),
        noise_sd=np.concatenate([part.noise_sd for part in each]),
        resources=tuple(parts),
        notes=tuple(dict.fromkeys(note for part in each for note in part.notes)),
        warnings=tuple(dict.fromkeys(warning for part in each for warning in part.warnings)),
    )
    if varying <= {"gaussian"}:  # a constant cost is one without noise
        return replace(costs, distribution="gaussian" if varying else "constant")
    if all(part.distribution == "bernoulli" for part in each):
        return replace(costs, distribution="bernoulli")

    # A duel draws all its resources from one distribution, and only a table can hold any mixture.
    arms = costs.centre.shape[1]
    most = min(JOINT_ROWS, _ROWS_FOR_ALL_ARMS // arms)
    x, y = ([_joint_rows(each, slot, arm, most) for arm in range(arms)] for slot in range(2))
    return replace(
        costs.resampling(x, y),
        centre=np.concatenate([part.mean for part in each], axis=2),
        noise_sd=np.zeros(len(each)),
        measurements=np.concatenate([part.measured for part in each], axis=2),
    )


def _joint_rows(parts: list[Costs], slot: int, arm: int, most: int) -> Floats:
    """Equally likely rows: every combination of the parts' values, or else shuffled columns."""
    values = [_equally_likely(part, slot, arm, most) for part in parts]
    sizes = [len(each) for each in values]
    rows = max(most, *sizes)
    if math.prod(sizes) <= rows:
        return np.column_stack([grid.ravel() for grid in np.meshgrid(*values, indexing="ij")])
    shuffle = np.random.default_rng(arm).permutation
    return np.column_stack([shuffle(_stretched(each, rows)) for each in values])


def _equally_likely(part: Costs, slot: int, arm: int, count: int) -> Floats:
    centre, ceiling = part.centre[slot, arm, 0], part.ceiling[0]
    if part.distribution == "resampled":
        start, end = part.spans[slot, arm]
        return part.observations[start:end, 0]
    if part.distribution == "bernoulli":
        shares: Floats = np.clip(count * centre / ceiling - np.arange(count), 0, 1) * ceiling
        return shares
    if part.distribution == "gaussian":
        quantile = NormalDist(centre, part.noise_sd[0]).inv_cdf
        clipped: Floats = np.clip([quantile((i + 0.5) / count) for i in range(count)], 0, ceiling)
        return clipped
    return np.array([centre])


def _stretched(values: Floats, count: int) -> Floats:
    """The means of `count` equally likely slices of the values, which keep the overall mean."""
    ordered = np.sort(values)
    edges = np.arange(count + 1) * len(ordered) / count
    first = edges[:-1].astype(np.int64)
    # There are no fewer slices than values, so a slice touches at most two.
    beyond = np.maximum(edges[1:] - first - 1, 0) * count / len(ordered)
    following = ordered[np.minimum(first + 1, len(ordered) - 1)]
    means: Floats = np.minimum(ordered[first] + beyond * (following - ordered[first]), following)
    return means
