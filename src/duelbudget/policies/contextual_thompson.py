"""Contextual Thompson sampling under a budget. It is our own heuristic, and has no regret proof.

It learns how much of each arm's strength is shared, follows the features, or is a context's own.
Each slot draws a score for every arm, less its cost at prices that all contexts share. The pair
played is the one whose draws, plus the duel's information gain, are highest. Once a context has
come often, its draws narrow, and probes look for a wrong leader.

docs/contexts.md measures it, and shows where it loses.
"""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from duelbudget.model.contract import Context, ContextSpace, Setting, kernel
from duelbudget.model.pending import Ticket, WarmStart
from duelbudget.policies.kernels import (
    context_beliefs,
    context_costs,
    context_scores,
    context_variances,
    duals,
    features,
    spending,
)
from duelbudget.policies.kernels.context_beliefs import EARLIER_SITES, SITES, Model
from duelbudget.policies.kernels.context_costs import CostModel
from duelbudget.policies.kernels.context_scores import MAX_GAIN, SCORE, ContextScores
from duelbudget.policies.kernels.context_variances import MOST_TERMS, Hyperparameters
from duelbudget.policies.kernels.draws import NO_ARM
from duelbudget.policies.kernels.duals import FUTURE, ROUNDS, DualVariables
from duelbudget.policies.kernels.features import FeatureScaler
from duelbudget.policies.kernels.functions import SHORT_RUN, growth, put
from duelbudget.policies.kernels.spending import Spending
from duelbudget.policies.kernels.state import allocate_for_contexts, floats
from duelbudget.support.arrays import Floats
from duelbudget.support.schema import Real, Section

CONTEXTUAL = True
# The variances are fitted again once the history has grown by this share, so O(log T) times.
REFIT_GROWTH, LEAST_WAIT = 0.15, 4
# A warm start fits this often. After each fit it updates every site, and a few sites many times.
WARM_FITS, LEAST_UPDATES = 8, 300
COST_OPTIMISM = 1.0  # standard errors taken off the cost of an arm whose draw is 0
# A probe's stake, for each visit to come. More trims the tail and raises the mean.
BORDA_PROBING, CONDORCET_PROBING = 3.0, 1.0


class Parameters(Section):
    objective: Literal["borda", "condorcet"] = "borda"
    exploration: Real = Field(0.3, ge=0, le=100)
    information: Real = Field(1.0, ge=0, le=100)
    degree: Literal[0, 1, 2, 3] = 3
    self_duels: bool = True


class State(NamedTuple):
    condorcet: bool
    exploration: float
    information: float
    self_duels: bool
    hyper: Hyperparameters
    costs: CostModel
    dual: DualVariables
    scaler: FeatureScaler = FeatureScaler()
    model: Model = Model()
    scores: ContextScores = ContextScores()
    visits: Floats = floats("contexts")
    next_fit: Floats = floats(1)  # the round
    noise: Floats = floats(2, "arms")  # this round's standard normal draw, by slot
    net: Floats = floats(2, "arms")  # the drawn score less the priced cost
    expected: Floats = floats(2, "arms")  # the same for the mean score


def nanoseconds(arms: int, resources: int) -> float:
    return 3000 + arms * (130 + 30 * resources + 8 * arms)


def start(setting: Setting, parameters: Parameters, contexts: ContextSpace) -> State:
    terms = context_variances.candidate_terms(contexts, parameters.degree)
    # The largest of K draws grows with K, so with more arms the bonus takes over from the draws.
    arm_factor = math.sqrt((setting.arms + 5) / 15)  # 1 for ten arms
    state = State(
        condorcet=parameters.objective == "condorcet",
        exploration=parameters.exploration / arm_factor,
        information=parameters.information * arm_factor,
        self_duels=parameters.self_duels,
        hyper=context_variances.new_hyperparameters(contexts, terms),
        costs=CostModel(Spending(setting.horizon, setting.budget)),
        dual=duals.new_duals(setting),
    )
    sites = min(setting.horizon + EARLIER_SITES, contexts.count * math.comb(setting.arms, 2))
    lengths = {"sites": sites + 1, "candidates": len(terms), "terms": min(len(terms), MOST_TERMS)}
    state = allocate_for_contexts("contextual_thompson", state, setting, contexts, **lengths)
    state.model.covariance[:, 0, 0] = 1.0  # the constant's first prior
    return state


@kernel
def select(state: State, context: Context, rng: Generator) -> tuple[int, int]:
    model, scores, dual, number = state.model, state.scores, state.dual, context.number
    rounds, future, pooled = dual.totals[ROUNDS], dual.totals[FUTURE], state.costs.spending
    share = (state.visits[number] + 1) / (rounds + len(state.visits))
    features.add_context(state.scaler, context)
    context_beliefs.set_context(model, state.scaler.standard, number)
    context_scores.estimate_strengths(scores, model, state.hyper.pooled, number, share, future)
    context_scores.estimate_pairs(scores, model, number)
    if state.condorcet:
        context_scores.sample_winner(scores, model, share * future, rng)
    context_scores.bound_gains(scores, pooled.pending, future)
    _sample_net_scores(state, number, math.sqrt(future / (future + rounds)), rng)
    slot = spending.given(pooled) % 2
    x, y = _best_pair(state.net, scores, state.information, state.self_duels, slot)
    if state.visits[number] > SHORT_RUN:
        x, y = _probe(state, state.visits[number], share * future, x, y)
    duals.record_reward(dual, scores.arms[SCORE, x] + scores.arms[SCORE, y])
    return x, y


@kernel
def update(
    state: State, context: Context, x: int, y: int, won: float, u: Floats, v: Floats
) -> None:
    model, scaler, number = state.model, state.scaler, context.number
    features.add_context(scaler, context)
    state.visits[number] += 1
    duals.step_prices(state.dual, u, v)
    rounds = state.dual.totals[ROUNDS]
    context_costs.record(state.costs, Context(number, scaler.standard[number]), x, y, u, v)
    for arm in x, y, int(rounds) % len(model.weights):  # idle arms too, since variances are pooled
        spending.revise_errors(state.costs.spending, arm)
    context_beliefs.observe(model, scaler.standard, number, x, y, 1.0 * won)
    if rounds >= state.next_fit[0]:
        state.next_fit[0] = rounds * (1 + REFIT_GROWTH) + LEAST_WAIT
        context_variances.refit(state.hyper, model, scaler)


@kernel
def update_late(state: State, ticket: Ticket, won: float, u: Floats, v: Floats) -> None:
    update(state, ticket.context, ticket.x, ticket.y, won, u, v)


@kernel
def count_pending(state: State, ticket: Ticket, change: int) -> None:
    spending.count_pending(state.costs, ticket, change)


@kernel
def count_waste(state: State, cost: Floats) -> None:
    for r in range(len(cost)):
        state.dual.left[r] -= cost[r]


def warm_start(state: State, earlier: WarmStart) -> None:
    model, scaler = state.model, state.scaler
    context_costs.record_earlier(state.costs, earlier)
    for number in np.unique(earlier.pairs[:, 2]):
        features.add_context(scaler, Context(number, earlier.features[number]))
    context_beliefs.count_earlier(model, earlier)
    sites = int(model.sizes[SITES])
    for _ in range(WARM_FITS if sites else 0):
        context_variances.refit(state.hyper, model, scaler)
        for turn in range(max(sites, LEAST_UPDATES)):
            context_beliefs.update_site(model, scaler.standard, turn % sites + 1)


def log_values(state: State) -> dict[str, Any]:
    """What a trace shows after each duel: the prices, and the scores expected in its context."""
    return {"price": state.dual.prices, "score": state.scores.arms[SCORE]}


@kernel
def log_row(state: State, row: Floats) -> None:
    put(row, put(row, 0, state.dual.prices), state.scores.arms[SCORE])


@kernel
def _sample_net_scores(state: State, number: int, taper: float, rng: Generator) -> None:
    """Fill `net`. A high draw also cuts the cost, or one costly play could bar an arm for good."""
    arms, pooled = state.scores.arms, state.costs.spending
    context = Context(number, state.scaler.standard[number])
    # Wide draws would keep two close leaders meeting long after their own pair is known.
    width = state.exploration / growth(state.visits[number])
    for slot in range(2):
        for arm in range(arms.shape[1]):
            noise = state.noise[slot, arm] = rng.standard_normal()
            state.expected[slot, arm] = arms[SCORE, arm]
            state.net[slot, arm] = arms[SCORE, arm] + width * noise * arms[MAX_GAIN, arm]
    for r in range(len(state.dual.prices)):
        price, guess = state.dual.prices[r], 0.0
        if pooled.pending_duels[0] > 0:
            guess = spending.typical_cost(pooled, r)
            pending_cost = spending.pending_cost(pooled, r, guess)
            price = duals.predicted_price(state.dual, r, pooled.pending_duels[0], pending_cost)
        for slot in range(2):
            for arm in range(arms.shape[1]):
                cost, error = context_costs.predict(state.costs, context, slot, arm, r)
                if pooled.plays[slot, arm] == 0 and pooled.pending[slot, arm] > 0:
                    cost = guess
                discount = taper * COST_OPTIMISM * max(0.0, 1 + state.noise[slot, arm]) * error
                charge = price * max(0.0, cost - discount)
                state.expected[slot, arm] -= charge
                state.net[slot, arm] -= charge


@kernel
def _probe(state: State, visits: float, visits_left: float, x: int, y: int) -> tuple[int, int]:
    """A probe of the arm and slot whose turn it is, if one is worth its regret, or else (x, y)."""
    arms, pooled = state.net.shape[1], state.costs.spending
    turn = int(visits) + pooled.pending_duels[0]
    slot, arm = turn // arms % 2, turn % arms
    probing = CONDORCET_PROBING if state.condorcet else BORDA_PROBING
    # The stake starts small, since early probes would often be against the wrong leader.
    stake = probing * min(visits_left, visits * growth(visits) * growth(visits))
    opponent = context_scores.probe_opponent(
        state.scores, state.model, state.expected, pooled.pending, slot, arm, stake
    )
    if opponent == NO_ARM:
        return x, y
    return (opponent, arm) if slot else (arm, opponent)


@kernel
def _best_pair(
    net: Floats, scores: ContextScores, information: float, self_duels: bool, slot: int
) -> tuple[int, int]:
    """Coordinate ascent in O(K): choose `slot` alone, then the other slot, then `slot` again."""
    kept, most = 0, -math.inf
    for arm in range(net.shape[1]):
        utility = net[slot, arm] + information * scores.arms[MAX_GAIN, arm]
        if utility > most:
            kept, most = arm, utility
    other = kept
    for _ in range(2):
        slot = 1 - slot
        kept, other = _best_opponent(net, scores, information, self_duels, slot, kept), kept
    return (other, kept) if slot else (kept, other)


@kernel
def _best_opponent(
    net: Floats, scores: ContextScores, information: float, self_duels: bool, slot: int, kept: int
) -> int:
    # An arm against itself teaches nothing.
    best, most = kept, net[slot, kept] if self_duels else -math.inf
    for arm in range(net.shape[1]):
        bound = scores.arms[MAX_GAIN, kept] + scores.arms[MAX_GAIN, arm]
        if arm != kept and net[slot, arm] + information * bound > most:
            ours = context_scores.information_gain(scores, kept, arm)
            theirs = context_scores.information_gain(scores, arm, kept)
            utility = net[slot, arm] + information * math.sqrt(ours * ours + theirs * theirs)
            if utility > most:
                best, most = arm, utility
    return best
