"""Explore, then commit to the linear program's answer for the estimated scores and costs.

It duels all pairs in turn until `exploration`, a share of the rounds or of any budget, is gone.
Then it solves the early-stop program once, for the budget and rounds left, and draws from that
mixture to the end. The default share, (K/T)^(1/3) but at most a half, has the order that gives
Õ(K^(1/3) T^(2/3)) Borda regret without a budget. We claim no bound with one.

For the Condorcet objective, the winner is taken to be the arm whose worst win rate is highest.
"""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from duelbudget.model.contract import Setting, kernel
from duelbudget.model.pending import WarmStart
from duelbudget.policies.kernels import simplex, spending
from duelbudget.policies.kernels.simplex import Program
from duelbudget.policies.kernels.spending import Spending
from duelbudget.policies.kernels.state import allocate, flags, floats
from duelbudget.support.arrays import Flags, Floats, Ints
from duelbudget.support.schema import Real, Section


class Parameters(Section):
    objective: Literal["borda", "condorcet"] = "borda"
    exploration: Real | None = Field(None, gt=0, le=1)


class State(NamedTuple):
    condorcet: bool
    exploration: float
    spending: Spending
    program: Program
    offsets: Ints  # y − x in each sweep over the arms
    wins: Floats = floats("arms", "arms")
    committed: Flags = flags(1)


def nanoseconds(arms: int, resources: int) -> float:
    return 15 + 4 * resources


def start(setting: Setting, parameters: Parameters) -> State:
    arms = setting.arms
    default = min(0.5, math.pow(arms / setting.horizon, 1 / 3))
    state = State(
        condorcet=parameters.objective == "condorcet",
        exploration=parameters.exploration or default,
        spending=Spending(setting.horizon, setting.budget),
        program=simplex.new_program(arms, setting.resources),
        offsets=np.arange(1, arms, dtype=np.int64),
    )
    return allocate(state, arms=arms, resources=setting.resources)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    if state.committed[0]:
        return simplex.draw_pair(state.program, rng)
    arms, offsets, given = len(state.wins), state.offsets, spending.given(state.spending)
    x, sweep = given % arms, given // arms % (arms - 1)
    if x == 0:  # shuffled, so that a short exploration does not meet only neighbours in the list
        other = sweep + int(rng.random() * (arms - 1 - sweep))
        offsets[sweep], offsets[other] = offsets[other], offsets[sweep]
    return x, (x + offsets[sweep]) % arms


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    if state.committed[0]:
        return
    state.wins[x if won else y, y if won else x] += 1
    spending.record(state.spending, x, y, u, v)
    done = state.spending.rounds[0] >= state.exploration * state.spending.horizon
    for r in range(len(u)):
        done |= state.spending.spent[r] >= state.exploration * state.spending.budget[r]
    if done:
        _commit(state)


count_pending, count_waste = spending.count_pending, spending.count_waste


def warm_start(state: State, earlier: WarmStart) -> None:
    state.wins[:] = earlier.win_matrix(len(state.wins))
    spending.record_earlier(state.spending, earlier)


@kernel
def _commit(state: State) -> None:
    program, arms = state.program, len(state.wins)
    plays, means, winner = state.spending.plays, state.spending.means, _likely_winner(state.wins)
    for i in range(arms):
        wins = losses = 0.0
        for j in range(arms):
            if j == winner or not state.condorcet:
                wins += state.wins[i, j]
                losses += state.wins[j, i]
        for slot in range(2):
            program.scores[slot, i] = _win_rate(wins, losses)
            for r in range(len(program.rates)):  # never risk the whole run on an unknown cost
                program.costs[slot, r, i] = means[slot, r, i] if plays[slot, i] > 0 else 1.0
    for r in range(len(program.rates)):
        free = spending.left(state.spending, r) - spending.pending_cost(state.spending, r, 1.0)
        program.rates[r] = free / spending.rounds_left(state.spending)
    simplex.solve(program)
    state.committed[0] = True


@kernel
def _likely_winner(wins: Floats) -> int:
    winner, highest = 0, -1.0
    for i in range(len(wins)):
        worst = 1.0
        for j in range(len(wins)):
            if j != i:
                worst = min(worst, _win_rate(wins[i, j], wins[j, i]))
        if worst > highest:
            winner, highest = i, worst
    return winner


@kernel
def _win_rate(wins: float, losses: float) -> float:
    return (wins + 0.5) / (wins + losses + 1)
