"""find_best: name the Borda winner, or the best mix within a serving budget, for the least cost.

It works in stages, each a twentieth of all the duels before it. After each it estimates the scores,
stops if no challenger is left, and otherwise plans the next stage by what each duel costs.
docs/identification.md has the method. Its error rate is measured, and has no proof.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from duelbudget.model.contract import Setting, kernel
from duelbudget.model.pending import Ticket, WarmStart
from duelbudget.policies.kernels.state import allocate, floats, ints
from duelbudget.support.arrays import Floats, Ints
from duelbudget.votes.identification import allocation, stopping
from duelbudget.votes.identification.scores import Scores, estimate_scores

GROWTH, SHORTEST_STAGE = 0.05, 10
COST_MARGIN = 2.5  # standard errors
_GOLDEN = 0.6180339887498949


class Parameters(stopping.Goal):
    pairs: Literal["adaptive", "uniform"] = "adaptive"  # `uniform` is the baseline


class State(NamedTuple):
    confidence: float
    tolerance: float
    is_adaptive: bool
    setting: Setting
    pairs: Ints  # by pair: the lower arm and the higher
    duels: Floats = floats("arms", "arms")  # that were told, by the arm shown first and the other
    wins: Floats = floats("arms", "arms")  # of the arm shown first
    pending: Floats = floats("arms", "arms")
    earlier: Floats = floats("arms", "arms")  # wins of each arm over each, from a warm start
    ties: Floats = floats(1)
    plays: Floats = floats("arms")
    costs: Floats = floats("arms", "resources")  # means
    scatter: Floats = floats("arms", "resources")  # their sums of squared deviations
    plan: Floats = floats("pairs")  # this stage's share for each pair and all before it
    left: Ints = ints(1)  # the duels left in this stage
    phase: Floats = floats(1, fill=-1)  # steps through [0, 1) by the golden ratio


def nanoseconds(arms: int, resources: int) -> float:
    return 40


def start(setting: Setting, parameters: Parameters) -> State:
    pairs = np.column_stack(np.triu_indices(setting.arms, 1))
    is_adaptive = parameters.pairs == "adaptive"
    state = State(parameters.confidence, parameters.tolerance, is_adaptive, setting, pairs)
    return allocate(state, arms=setting.arms, resources=setting.resources, pairs=len(pairs))


@kernel
def select(state: State, rng: Generator) -> tuple[int, int] | None:
    if state.left[0] == 0:
        return None
    state.left[0] -= 1
    # Such steps keep every pair's count close to the plan, which independent draws would not.
    phase = state.phase[0] = (state.phase[0] + _GOLDEN) % 1 if state.phase[0] >= 0 else rng.random()
    pair = np.searchsorted(state.plan[:-1], phase, side="right")
    x, y = state.pairs[pair, 0], state.pairs[pair, 1]
    ahead = state.duels[x, y] + state.pending[x, y] - state.duels[y, x] - state.pending[y, x]
    return (x, y) if ahead < 0 or (ahead == 0 and rng.random() < 0.5) else (y, x)


@kernel
def update(state: State, x: int, y: int, won: float, u: Floats, v: Floats) -> None:
    state.duels[x, y] += 1
    state.wins[x, y] += won
    state.ties[0] += won == 0.5 and x != y
    _add_cost(state, x, u)
    _add_cost(state, y, v)


@kernel
def update_late(state: State, ticket: Ticket, won: float, u: Floats, v: Floats) -> None:
    update(state, ticket.x, ticket.y, won, u, v)


@kernel
def count_pending(state: State, ticket: Ticket, change: int) -> None:
    state.pending[ticket.x, ticket.y] += change


def warm_start(state: State, earlier: WarmStart) -> None:
    state.earlier[:] = earlier.win_matrix(state.setting.arms)
    for arm, cost in zip(earlier.plays[:, 0], earlier.costs, strict=True):
        _add_cost(state, arm, cost)


def refit(state: State) -> bool:
    """Plan the next stage, and say whether the answer is settled without it."""
    scores, tolerance = _scores(state)
    rivals = stopping.rival_mixes(scores, _usage(state, -COST_MARGIN))
    challengers = stopping.challengers(scores, _answer(state, scores), rivals, tolerance)
    low, high = state.pairs.T
    given = state.duels + state.pending + state.earlier
    counts, shares = (given + given.T)[low, high], np.ones(len(low))
    if state.is_adaptive:
        weights = allocation.arm_weights(challengers)
        shares = allocation.pair_shares(weights, _prices(state))[low, high]
    state.left[0] = max(SHORTEST_STAGE, state.setting.arms, round(GROWTH * counts.sum()))
    plan = allocation.next_votes(shares, counts, state.left[0]).cumsum()
    state.plan[:] = plan / plan[-1]
    return challengers.are_beaten(state.confidence)


def recommend(state: State) -> Floats:
    return _answer(state, _scores(state)[0])


def _answer(state: State, scores: Scores) -> Floats:
    shares: Floats = stopping.best_mix_for(scores.mean[None], _usage(state, COST_MARGIN))[0]
    return shares


def _scores(state: State) -> tuple[Scores, float]:
    """With the tolerance in their units, which a favoured side shrinks by 1 − 4a²."""
    duels = state.duels * (1 - np.eye(state.setting.arms))
    surplus = (state.wins - state.duels / 2) * (duels > 0)
    advantage = surplus.sum() / (duels.sum() + 100)
    surplus += state.earlier / 2 - advantage * duels
    counts = duels + duels.T + state.earlier + state.earlier.T
    margins = (surplus - surplus.T) / np.where(counts > 0, counts, 1)
    dispersion = 1 - state.ties[0] / (counts.sum() / 2 + 10)
    return estimate_scores(counts / dispersion, margins), state.tolerance * (1 - 4 * advantage**2)


def _usage(state: State, margin: float) -> Floats:
    """Mean costs, moved by so many standard errors, as shares of the serving budget."""
    plays = state.plays[:, None]
    pooled = state.scatter.sum(axis=0) / max(1, (plays - 1).clip(0).sum())
    errors = np.sqrt(state.scatter + pooled) / plays.clip(1)
    costs = np.where(plays > 0, state.costs + margin * errors, margin > 0).clip(0, 1)
    usage: Floats = costs[None] / state.setting.serving_budget
    return usage


def _prices(state: State) -> Floats:
    """What a play of each arm takes of the purse. An untried one is taken to be average."""
    is_tried = state.plays > 0
    usual = state.costs.sum(axis=0) / max(1, is_tried.sum())
    costs = np.where(is_tried[:, None], state.costs, usual) + state.setting.fee / 2
    prices: Floats = (costs / state.setting.budget).sum(axis=1)
    return prices


@kernel
def _add_cost(state: State, arm: int, cost: Floats) -> None:
    """Welford's update."""
    state.plays[arm] += 1
    for r in range(len(cost)):
        step = cost[r] - state.costs[arm, r]
        state.costs[arm, r] += step / state.plays[arm]
        state.scatter[arm, r] += step * (cost[r] - state.costs[arm, r])
