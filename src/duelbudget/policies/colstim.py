"""CoLSTIM: Bengs, Saha and Hüllermeier, ICML 2022 (arXiv 2202.04593), with an optional price.

Utilities are linear in the features. The first arm has the highest utility after a clipped Gumbel
perturbation, and the second is its toughest rival by an upper confidence bound. We checked these
rules against `ucb.py` in uclaml/VACDB, and did not have the paper's text. As there, all arms share
one perturbation with chance min(1, d ln(d T) / √t). With `coupled: false` they never do.

Our readings: each arm has its own weights for a constant and the features, and they sum to zero
over the arms. Contexts without features each have their own constants. The estimate takes one
Newton step for each duel, in place of a full fit. No rounds are set aside for random play.

`priced` is our addition. A utility becomes the chance of beating an average arm, less the arm's
cost at the prices that contextual_thompson uses. Without it, costs are ignored.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from duelbudget.model.contract import Context, ContextSpace, Setting, kernel
from duelbudget.policies.kernels import context_costs, draws, duals
from duelbudget.policies.kernels.context_costs import CostModel
from duelbudget.policies.kernels.duals import ROUNDS, DualVariables
from duelbudget.policies.kernels.functions import logistic
from duelbudget.policies.kernels.spending import Spending
from duelbudget.policies.kernels.state import allocate_for_contexts, floats
from duelbudget.support.arrays import Floats
from duelbudget.support.schema import Real, Section

CONTEXTUAL = True
TAKES_DELAY = False  # it would repeat one duel until an outcome came
CURVATURE = 0.2  # of a typical duel's log likelihood, for the Newton step
CONSTANT = np.ones(1)  # the only feature that the cost model is told


class Parameters(Section):
    width: Real | None = Field(None, ge=0, le=1e6)  # of the second arm's bound; √(d ln T)
    threshold: Real | None = Field(None, ge=0, le=1e6)  # clips the perturbations; √(d ln T)
    ridge: Real = Field(10.0, ge=1e-6, le=1e6)
    coupled: bool = True
    priced: bool = False


class State(NamedTuple):
    width: float
    threshold: float
    coupling: float  # over √t, the chance that all arms share a perturbation
    priced: bool
    costs: CostModel
    dual: DualVariables
    weights: Floats = floats("models", "size")  # by arm and term together
    inverse: Floats = floats("models", "size", "size")  # of the Gram matrix of the duels' contrasts
    terms: Floats = floats("terms", fill=1)  # 1, then the features of the current context
    gains: Floats = floats("size")  # `inverse` times the current contrast
    utilities: Floats = floats("arms")
    variances: Floats = floats("arms")
    indices: Floats = floats("arms")


def nanoseconds(arms: int, resources: int) -> float:
    return 200 + arms * (100 + 20 * resources + 15 * arms)


def start(setting: Setting, parameters: Parameters, contexts: ContextSpace) -> State:
    arms, terms = setting.arms, contexts.dimensions + 1
    models, size = 1 if contexts.dimensions else contexts.count, arms * terms
    radius = math.sqrt(size * math.log(setting.horizon))
    state = State(
        width=radius if parameters.width is None else parameters.width,
        threshold=radius if parameters.threshold is None else parameters.threshold,
        coupling=size * math.log(size * setting.horizon) if parameters.coupled else 0.0,
        priced=parameters.priced,
        costs=CostModel(Spending(setting.horizon, setting.budget)),
        dual=duals.new_duals(setting),
    )
    lengths = {"models": models, "size": size, "terms": terms, "columns": 1}
    state = allocate_for_contexts("colstim", state, setting, contexts, **lengths)
    # Duels cannot see a shift of all utilities, so that direction is left out of every bound.
    state.inverse[:] = np.kron(np.eye(arms) - 1 / arms, np.eye(terms)) / parameters.ridge
    return state


@kernel
def select(state: State, context: Context, rng: Generator) -> tuple[int, int]:
    model, utilities, variances = _set_context(state, context), state.utilities, state.variances
    shared = rng.random() * math.sqrt(state.dual.totals[ROUNDS] + 1) < state.coupling
    perturbation = 0.0
    for arm in range(len(utilities)):
        utilities[arm] = _utility(state, model, arm)
        variances[arm] = max(0.0, _covariance(state, model, arm, arm))
        if arm == 0 or not shared:
            perturbation = min(max(draws.gumbel(rng), -state.threshold), state.threshold)
        state.indices[arm] = utilities[arm] + perturbation * math.sqrt(variances[arm])
    x = _best_index(state, context.number, 0, rng)
    for arm in range(len(utilities)):
        contrast = variances[arm] + variances[x] - 2 * _covariance(state, model, arm, x)
        state.indices[arm] = utilities[arm] + state.width * math.sqrt(max(0.0, contrast))
    y = _best_index(state, context.number, 1, rng)
    duals.record_reward(state.dual, logistic(utilities[x]) + logistic(utilities[y]))
    return x, y


@kernel
def update(state: State, context: Context, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    duals.step_prices(state.dual, u, v)
    if state.priced:
        context_costs.record(state.costs, Context(context.number, CONSTANT), x, y, u, v)
    if x == y:
        return
    model, terms, gains = _set_context(state, context), state.terms, state.gains
    for row in range(len(gains)):
        gains[row] = 0.0
        for term in range(len(terms)):
            first, second = x * len(terms) + term, y * len(terms) + term
            difference = state.inverse[model, row, first] - state.inverse[model, row, second]
            gains[row] += difference * terms[term]
    denominator = 1.0
    for term in range(len(terms)):
        denominator += terms[term] * (gains[x * len(terms) + term] - gains[y * len(terms) + term])
    error = won - logistic(_utility(state, model, x) - _utility(state, model, y))
    for row in range(len(gains)):  # Sherman and Morrison's formula
        gain = gains[row] / denominator
        state.weights[model, row] += gain * error / CURVATURE
        for column in range(len(gains)):
            state.inverse[model, row, column] -= gain * gains[column]


@kernel
def _set_context(state: State, context: Context) -> int:
    """Copy the context's features into `terms`, and return the number of its model."""
    for feature in range(len(context.features)):
        state.terms[feature + 1] = context.features[feature]
    return 0 if len(context.features) else context.number


@kernel
def _utility(state: State, model: int, arm: int) -> float:
    total, count = 0.0, len(state.terms)
    for term in range(count):
        total += state.weights[model, arm * count + term] * state.terms[term]
    return total


@kernel
def _covariance(state: State, model: int, arm: int, rival: int) -> float:
    total, count = 0.0, len(state.terms)
    for term in range(count):
        gain = 0.0
        for other in range(count):
            entry = state.inverse[model, arm * count + term, rival * count + other]
            gain += entry * state.terms[other]
        total += gain * state.terms[term]
    return total


@kernel
def _best_index(state: State, number: int, slot: int, rng: Generator) -> int:
    indices, dual, context = state.indices, state.dual, Context(number, CONSTANT)
    if state.priced:
        for arm in range(len(indices)):
            indices[arm] = logistic(indices[arm])
            for r in range(len(dual.prices)):
                cost, _ = context_costs.predict(state.costs, context, slot, arm, r)
                indices[arm] -= dual.prices[r] * cost
    return draws.best_arm(indices, rng)
