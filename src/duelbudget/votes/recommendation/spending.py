"""What one call costs: means, tails and percentiles, and their uncertainty if measured."""

import math
import re
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from duelbudget.model.costs import DISTRIBUTIONS, CostTables
from duelbudget.support.arrays import Floats
from duelbudget.votes.posterior.pairs import ratio, sums

# An arm's own scatter is pooled with this many observations' worth of the other arms'.
_BORROWED = 3
_GAUSSIAN, _BERNOULLI, _RESAMPLED = map(DISTRIBUTIONS.index, ("gaussian", "bernoulli", "resampled"))


class PercentileLimit(NamedTuple):
    """`percentile` percent of calls may use no more than `at_most` of the resource."""

    resource: int
    percentile: float
    at_most: float


def without_unit(resource: str) -> str:
    """A resource's name may end in its unit, in brackets."""
    return re.sub(r" \((?:[^()]|\([^()]*\))+\)$", "", resource)


def tables_of(tables: CostTables, situation: int) -> CostTables:
    """The costs of one context or phase alone."""
    own = tables.table[[situation]]
    by_table = {field.name for field in fields(tables)} - {"table", "observations"}
    chosen = {name: getattr(tables, name)[own] for name in by_table}
    return replace(tables, table=np.zeros(1, np.int64), **chosen)


class CallCosts:
    """Arrays are by context, slot, arm and demand. Slots that cost the same are held as one.

    The demands of a call are its cost in each resource, and then its chance of passing each limit.
    """

    def __init__(self, tables: CostTables, limits: Sequence[PercentileLimit] = ()) -> None:
        self.tables, self.limits = tables, tuple(limits)
        self.resources = tables.mean.shape[-1]
        alike = np.array_equal(tables.mean[:, 0], tables.mean[:, 1])
        self._slots = slice(1 if alike and self._spans_are_alike() else 2)
        self._mean = tables.mean[:, self._slots]
        self._measured = tables.measured[:, self._slots]
        spans = tables.spans[:, self._slots].reshape(-1, 2)
        self._lengths = spans[:, 1] - spans[:, 0]
        # Each observation, with its place among the tables' slots and arms.
        self._owner = np.arange(len(spans)).repeat(self._lengths)
        shift = (spans[:, 1] - self._lengths.cumsum())[self._owner]
        self._observed = tables.observations[np.arange(len(self._owner)) + shift]
        self._tails = [self._tail(limit) for limit in self.limits]
        self.mean: Floats = np.concatenate([self._mean, *self._tails], axis=-1)[tables.table]

    def draw(self, count: int, rng: Generator) -> Floats:
        """Draws of `mean`, by draw first. Costs that are known give one draw for all."""
        error, root = self._errors
        if not error.any():
            return self.mean[None]
        noise = rng.standard_normal((count, *error.shape)) @ root.T
        parts = [self._mean * np.exp(error * noise - error**2 / 2)]
        for limit, tail in zip(self.limits, self._tails, strict=True):
            size = self._measured[..., [limit.resource]]
            usual = float(np.clip(tail.mean(), 1e-3, 1 - 1e-3))  # for one imagined observation
            over, under = size * tail + usual, size * (1 - tail) + 1 - usual
            parts.append(np.where(size > 0, rng.beta(over, under, (count, *tail.shape)), tail))
        return np.concatenate(parts, axis=-1)[:, self.tables.table]

    def highest_tails(self) -> Floats:
        """The demands on the limits at about their upper 97.5% bound: (k + 2 + 2√(k + 1)) / n."""
        sizes = self._measured[..., [limit.resource for limit in self.limits]][self.tables.table]
        tails = self.mean[..., self.resources :]
        highest: Floats = tails + ratio(2 + 2 * np.sqrt(tails * sizes + 1), sizes.astype(float))
        return highest.clip(0, 1)

    def percentile(self, calls: Floats, resource: int, percent: float) -> float | None:
        """Of one call's cost, if it was measured. `calls` is the share of each place in `mean`."""
        if not self._measured[..., resource].any():
            return None
        weights = np.zeros(self._mean.shape[:-1])
        np.add.at(weights, self.tables.table, calls)
        used = np.flatnonzero(weights.ravel()[self._owner] > 0)
        values, owner = self._observed[used, resource], self._owner[used]
        order = np.argsort(values)
        below = np.append(0, (weights.ravel()[owner] / self._lengths[owner])[order].cumsum())
        values = values[order]
        given = weights * (self.tables.distribution != _RESAMPLED)[:, None, None]
        if not given.any():
            return float(values[min(below[1:].searchsorted(percent / 100 - 1e-7), len(values) - 1)])
        low, high = 0.0, float(self.tables.ceiling[:, resource].max())
        for _ in range(60):  # some contexts have a formula in place of observations
            middle = (low + high) / 2
            share = below[values.searchsorted(middle, "right")]
            share += (given * (1 - self._given_tail(resource, middle))).sum()
            low, high = (low, middle) if share >= percent / 100 - 1e-7 else (middle, high)
        return high

    def _spans_are_alike(self) -> bool:
        spans, rows = self.tables.spans, self.tables.observations
        differing = spans.transpose(0, 2, 1, 3)[(spans[:, 0] != spans[:, 1]).any(axis=-1)]
        return all(np.array_equal(rows[slice(*x)], rows[slice(*y)]) for x, y in differing)

    def _by_owner(self, values: Floats) -> Floats:
        """The mean of a value over each arm's observations."""
        totals = sums(self._owner, values, len(self._lengths))
        return ratio(totals, self._lengths.astype(float)).reshape(self._mean.shape[:-1])

    @cached_property
    def _errors(self) -> tuple[Floats, Floats]:
        """Each mean's standard error as a logarithm, and a root of the resources' correlation."""
        means = self._mean.reshape(-1, self.resources)[self._owner]
        relative = ratio(self._observed, means, otherwise=1.0) - 1
        relative[np.abs(relative) < 1e-9] = 0
        size = self._measured
        squares = size * np.stack([self._by_owner(each**2) for each in relative.T], axis=-1)
        freedom = np.maximum(size - 1.0, 0)
        pooled = ratio(squares.sum(axis=(0, 1, 2)), freedom.sum(axis=(0, 1, 2)))
        # The divisor is that of Student's variance, which allows for a scatter that is estimated.
        scatter = (squares + _BORROWED * pooled) / (freedom + _BORROWED - 2)
        error = np.sqrt(np.log1p(ratio(scatter, size.astype(float))))
        products = relative.T @ relative
        correlation = ratio(products, np.sqrt(np.outer(products.diagonal(), products.diagonal())))
        np.fill_diagonal(correlation, 1 + 1e-9)
        return error, np.linalg.cholesky(correlation).astype(np.float64)

    def _tail(self, limit: PercentileLimit) -> Floats:
        observed = self._by_owner((self._observed[:, limit.resource] > limit.at_most).astype(float))
        is_observed = (self.tables.distribution == _RESAMPLED)[:, None, None]
        given = self._given_tail(limit.resource, limit.at_most)
        return np.where(is_observed, observed, given)[..., None]

    def _given_tail(self, resource: int, level: float) -> Floats:
        """The chance that a call costs more than `level`, by the tables' own distributions."""
        tables = self.tables
        centre = tables.centre[:, self._slots, :, resource]
        kind = tables.distribution[:, None, None]
        ceiling, sd = (part[:, resource, None, None] for part in (tables.ceiling, tables.noise_sd))
        noisy = (kind == _GAUSSIAN) & (sd > 0)
        z = (level - centre) / np.where(noisy, sd, 1)
        normal = np.vectorize(math.erfc, otypes=[float])(z / math.sqrt(2)) / 2
        tail = np.select([noisy, kind == _BERNOULLI], [normal, centre / ceiling], centre > level)
        passable: Floats = tail * (level < ceiling)
        return passable
