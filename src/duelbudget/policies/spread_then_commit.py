"""The explore-then-commit learner for Lemma 1's family; see docs/theory.md.

It is told which arm is the costly one, and that this arm costs 1 and the others nothing. It spends
the whole budget on duels between that arm and each of the others in turn, then plays for ever the
one that did best against it. On any other instance those assumptions do not hold.
"""

from typing import NamedTuple

from numpy.random import Generator
from pydantic import Field

from duelbudget.model.contract import Setting, kernel
from duelbudget.policies.kernels.draws import NO_ARM, best_arm
from duelbudget.policies.kernels.state import allocate, floats, ints
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.schema import Section, Whole

TAKES_DELAY = False  # it commits when the budget is spent, and must have every outcome by then


class Parameters(Section):
    costly_arm: Whole = Field(0, ge=0)  # counted from 0


class State(NamedTuple):
    costly: int
    affordable: int
    wins: Floats = floats("arms")
    duels: Floats = floats("arms")
    rates: Floats = floats("arms")
    explored: Ints = ints(1)
    choice: Ints = ints(1, fill=NO_ARM)


def nanoseconds(arms: int, resources: int) -> float:
    return 0


def start(setting: Setting, parameters: Parameters) -> State:
    if parameters.costly_arm >= setting.arms:
        raise ValueError(f"costly_arm must be below {setting.arms}")
    affordable = int(min(setting.budget.min(), setting.horizon))
    return allocate(State(parameters.costly_arm, affordable), arms=setting.arms)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    arms = len(state.wins)
    if state.explored[0] < state.affordable:
        return (state.costly + 1 + state.explored[0] % (arms - 1)) % arms, state.costly
    if state.choice[0] == NO_ARM:
        for i in range(arms):
            state.rates[i] = state.wins[i] / state.duels[i] if state.duels[i] else 0.5
        state.rates[state.costly] = -1.0
        state.choice[0] = best_arm(state.rates, rng)
    return state.choice[0], state.choice[0]


@kernel
def update(state: State, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    if y == state.costly:
        state.explored[0] += 1
        state.duels[x] += 1
        state.wins[x] += won
