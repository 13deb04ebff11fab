"""Empirical Bayes for kernels/context_beliefs.py: each part's variance, and which terms to keep.

Every variance has a spike-and-slab posterior on one grid, and is set to its posterior mean. So a
part that the duels do not support fades out. Each candidate term of the polynomial has a variance
of its own, common to all arms, and terms of one degree share a fitted prior.
"""

import math
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from duelbudget.model.contract import ContextSpace, kernel
from duelbudget.policies.kernels import context_beliefs, features
from duelbudget.policies.kernels.context_beliefs import (
    DUELS,
    OWN,
    PAIR,
    PRECISION,
    SHIFT,
    SITE,
    SITES,
    TERMS,
    Model,
)
from duelbudget.policies.kernels.features import FeatureScaler
from duelbudget.policies.kernels.state import floats
from duelbudget.support.arrays import Floats, Ints

GRID = np.array([0.0, *(2.0**power for power in range(-8, 5))])
STEPS = len(GRID)
DEGREE = 4  # priors by degree follow those of the model's `variances`
MOST_OF_A_DEGREE = 500  # a degree above 1 with more terms than this is left out
MOST_TERMS = 64  # in the model at one time, since a duel takes time in their square
Term = tuple[int, ...]  # the columns of the standard features that it multiplies
LEAST_VARIANCE = 0.005  # a term with less stays out of the model
PRIOR_TERMS = 1.5  # the first prior of a degree counts as this many terms' posteriors
LOG_SD = 1.5  # of a variance that is not 0
# Priors, in logits: the chance that a part is absent, and its typical variance otherwise.
STRENGTH_PRIOR, OWN_PRIOR, LINEAR_PRIOR = (0.0, 0.7), (0.8, 0.3), (0.7, 0.5)
PAIR_PRIOR, SITE_PRIOR, ABSENT = (0.4, 0.05), (0.9, 0.05), (1.0, 1.0)
# How many terms of degree 2, and of degree 3, are expected to matter; and their typical variance.
EXPECTED_PRODUCTS, PRODUCT_VARIANCE = (0.3, 0.1), 0.2


class Hyperparameters(NamedTuple):
    priors: Floats  # by part, then by degree: the chance of each variance on the grid
    fitted_priors: Floats  # by degree: that prior, as the terms' posteriors have revised it
    factors: Ints  # by candidate term, as in the model
    degrees: Ints
    places: Ints  # by candidate term: its place in the model, or -1
    variances: Floats = floats("candidates", fill=1)
    values: Floats = floats("candidates")  # in the current context
    scores: Floats = floats("arms", "candidates", 2)  # a message from the residuals
    posterior_sums: Floats = floats(DEGREE + 4, STEPS)  # the terms' posteriors, summed by degree
    likelihood: Floats = floats(STEPS)  # the log likelihood of each variance on the grid
    # The precision of each pooled strength, with and without pair residuals.
    pooled: Floats = floats("arms", 2, fill=1)


def candidate_terms(contexts: ContextSpace, degree: int) -> list[Term]:
    """The constant, the features, their squares and products in twos, and products in threes."""
    dimensions = contexts.dimensions if contexts.count > 1 else 0
    columns = range(1, dimensions + 1)
    terms: list[Term] = [()]
    if degree >= 1:
        terms += combinations(columns, 1)
    if degree >= 2 and math.comb(dimensions + 1, 2) <= MOST_OF_A_DEGREE:
        terms += combinations_with_replacement(columns, 2)
    if degree >= 3 and math.comb(dimensions, 3) <= MOST_OF_A_DEGREE:
        terms += combinations(columns, 3)
    return terms


def _prior(absent: float, typical: float) -> Floats:
    """0 with chance `absent`, or else log-normal."""
    present = np.exp(-0.5 * (np.log(GRID[1:] / typical) / LOG_SD) ** 2)
    return np.concatenate([[absent], (1 - absent) * present / present.sum()])


def new_hyperparameters(contexts: ContextSpace, terms: list[Term]) -> Hyperparameters:
    several = contexts.count > 1
    degrees = np.array([len(term) for term in terms], dtype=np.int64)
    counts = np.maximum(np.bincount(degrees, minlength=4), 1)
    priors = np.zeros((DEGREE + 4, STEPS))
    # With one context, a strength has no part of its own, and a pair is a site.
    priors[OWN] = _prior(*OWN_PRIOR if several else ABSENT)
    priors[PAIR] = _prior(*PAIR_PRIOR if several else ABSENT)
    priors[SITE] = _prior(*SITE_PRIOR if several else PAIR_PRIOR)
    priors[DEGREE] = _prior(*STRENGTH_PRIOR)
    absent, all_features = LINEAR_PRIOR
    priors[DEGREE + 1] = _prior(absent, all_features / counts[1])
    for degree, expected in enumerate(EXPECTED_PRODUCTS, start=2):
        priors[DEGREE + degree] = _prior(1 - expected / (counts[degree] + 1), PRODUCT_VARIANCE)
    factors = np.array([(*term, 0, 0, 0)[:3] for term in terms], dtype=np.int64)
    places = np.array([0] + [-1] * (len(terms) - 1), dtype=np.int64)
    return Hyperparameters(priors, priors.copy(), factors, degrees, places)


@kernel
def refit(hyper: Hyperparameters, model: Model, scaler: FeatureScaler) -> None:
    """Fit every variance, choose the terms, and standardise the features afresh."""
    _strength_likelihoods(hyper, model, scaler)
    own = _posterior_mean(hyper, OWN)
    _pair_likelihoods(hyper, model)
    model.variances[PAIR] = _posterior_mean(hyper, PAIR)
    for site in range(1, model.sizes[SITES] + 1):
        if model.duels[site] > 1:  # one duel cannot tell a residual from noise
            precision = model.messages[site, SITE, PRECISION]
            _add_likelihood(hyper.likelihood, precision, model.messages[site, SITE, SHIFT])
    model.variances[SITE] = _posterior_mean(hyper, SITE)
    _fit_terms(hyper, model)
    model.variances[OWN] = own
    _choose_terms(hyper, model)
    features.rescale(scaler)
    _rebuild(hyper, model, scaler)


@kernel
def _rebuild(hyper: Hyperparameters, model: Model, scaler: FeatureScaler) -> None:
    """Work out every arm's w again from the prior and the messages."""
    arms = len(model.weights)
    for arm in range(arms):
        for term in range(len(hyper.places)):
            place = hyper.places[term]
            if place >= 0:
                model.weights[arm, place] = 0.0
                for other in range(model.sizes[TERMS]):
                    model.covariance[arm, place, other] = 0.0
                model.covariance[arm, place, place] = hyper.variances[term]
    for index in range(scaler.size[0]):
        context = scaler.order[index]
        context_beliefs.set_context(model, scaler.standard, context)
        for arm in range(arms):
            if model.by_arm[context, arm, DUELS] > 0:
                precision, shift = context_beliefs.message_to_weights(model, context, arm)
                mean, variance = context_beliefs.polynomial(model, arm)
                context_beliefs.kalman_update(model, arm, mean, variance, precision, shift)


@kernel
def _add_likelihood(likelihood: Floats, precision: float, shift: float) -> None:
    """Add the log likelihood of each variance, for one effect that was sent this message."""
    for step in range(1, STEPS):
        inflation = 1 + GRID[step] * precision
        likelihood[step] += 0.5 * (shift * shift * GRID[step] / inflation - math.log(inflation))


@kernel
def _posterior_mean(hyper: Hyperparameters, row: int) -> float:
    """The variance's posterior mean under this row's prior. It resets the log likelihood."""
    likelihood, highest = hyper.likelihood, -math.inf
    for step in range(STEPS):
        prior = hyper.fitted_priors[row, step]
        likelihood[step] += math.log(prior + 1e-300) if prior > 0 else -math.inf
        highest = max(highest, likelihood[step])
    total = mean = 0.0
    for step in range(STEPS):
        likelihood[step] = math.exp(likelihood[step] - highest)
        total += likelihood[step]
    for step in range(STEPS):
        mean += GRID[step] * likelihood[step] / total
        hyper.posterior_sums[row, step] += likelihood[step] / total
        likelihood[step] = 0.0
    return mean


@kernel
def _strength_likelihoods(hyper: Hyperparameters, model: Model, scaler: FeatureScaler) -> None:
    """The likelihood of the variance of d, and each candidate term's score on the residuals."""
    scores, values = hyper.scores, hyper.values
    scores[:] = 0.0
    for index in range(scaler.size[0]):
        context = scaler.order[index]
        context_beliefs.set_context(model, scaler.standard, context)
        for term in range(len(values)):
            values[term] = context_beliefs.product(scaler.standard, context, hyper.factors, term)
        for arm in range(len(scores)):
            duels = model.by_arm[context, arm, DUELS]
            if duels > 0:
                precision, shift = context_beliefs.message_to_weights(model, context, arm)
                mean, variance = context_beliefs.polynomial(model, arm)
                shift -= precision * mean
                for term in range(len(values)):
                    scores[arm, term, PRECISION] += precision * values[term] * values[term]
                    scores[arm, term, SHIFT] += shift * values[term]
                if duels > 1:
                    precision *= max(0.0, 1 - precision * variance)
                    inflation = 1 / max(1 - model.variances[OWN] * precision, 1e-9)
                    _add_likelihood(hyper.likelihood, precision * inflation, shift * inflation)


@kernel
def _pair_likelihoods(hyper: Hyperparameters, model: Model) -> None:
    """The likelihood of the variance of r_ij, given that a pair's duels also set strengths."""
    pooled, residual, arms = hyper.pooled, model.variances[PAIR], len(hyper.pooled)
    for arm in range(arms):
        pooled[arm, 0] = pooled[arm, 1] = 1 / hyper.variances[0]
        for other in range(arms):
            precision = model.by_pair[min(arm, other), max(arm, other), PRECISION]
            pooled[arm, 0] += precision / (1 + residual * precision)
            pooled[arm, 1] += precision
    for first in range(arms):
        for second in range(first + 1, arms):
            if model.by_pair[first, second, DUELS] > 1:
                kept = 1 / (1 + residual * model.by_pair[first, second, PRECISION])
                precision = kept * model.by_pair[first, second, PRECISION]
                cavity = 1 / (pooled[first, 0] - precision) + 1 / (pooled[second, 0] - precision)
                precision /= 1 + precision * cavity
                inflation = 1 / max(1 - residual * precision, 1e-9)
                shift = kept * model.by_pair[first, second, SHIFT]
                _add_likelihood(hyper.likelihood, precision * inflation, shift * inflation)


@kernel
def _fit_terms(hyper: Hyperparameters, model: Model) -> None:
    """Set each term's variance, then take one EM step on the prior of each degree."""
    for row in range(DEGREE, len(hyper.posterior_sums)):
        for step in range(STEPS):
            hyper.posterior_sums[row, step] = PRIOR_TERMS * hyper.priors[row, step]
    for term in range(len(hyper.places)):
        place = hyper.places[term]
        for arm in range(len(model.weights)):
            precision, shift = hyper.scores[arm, term, PRECISION], hyper.scores[arm, term, SHIFT]
            if place >= 0:  # the message is the posterior over the prior
                posterior = 1 / model.covariance[arm, place, place]
                precision = max(0.0, posterior - 1 / hyper.variances[term])
                shift = posterior * model.weights[arm, place]
            _add_likelihood(hyper.likelihood, precision, shift)
        hyper.variances[term] = _posterior_mean(hyper, DEGREE + hyper.degrees[term])
    for row in range(DEGREE + 1, len(hyper.posterior_sums)):
        total = 0.0
        for step in range(STEPS):
            total += hyper.posterior_sums[row, step]
        for step in range(STEPS):
            hyper.fitted_priors[row, step] = hyper.posterior_sums[row, step] / total


@kernel
def _choose_terms(hyper: Hyperparameters, model: Model) -> None:
    """Keep the constant, and as many of the largest terms as matter and fit."""
    places, count = hyper.places, 1
    places[1:] = -1
    while count < len(model.terms):
        best, largest = 0, LEAST_VARIANCE
        for term in range(1, len(places)):
            if places[term] < 0 and hyper.variances[term] > largest:
                best, largest = term, hyper.variances[term]
        if best == 0:
            break
        places[best] = count
        for factor in range(3):
            model.factors[count, factor] = hyper.factors[best, factor]
        count += 1
    model.sizes[TERMS] = count
