"""Paced Thompson sampling. It is our own heuristic, and has no regret proof.

It knows K, T, B and d only, and assumes that preferences and costs do not drift. A plan draws
scores and costs from its beliefs and solves the early-stop program for the budget and rounds left.
Each round takes a pair from the plan, then may swap one arm for an opponent with more information
gain about the other. An arm that the draws have dropped is probed for as long as the rounds at
stake make that worth its cost. It maximises reward, so it runs out of budget before T where that
earns more. Pending duels count as played, at their likely cost.

docs/choosing-a-policy.md measures what each part is worth.
"""

import math
from typing import Any, Literal, NamedTuple

from numpy.random import Generator
from pydantic import Field

from duelbudget.model.contract import Setting, kernel
from duelbudget.model.pending import Ticket, WarmStart
from duelbudget.policies.kernels import beliefs, draws, simplex, spending
from duelbudget.policies.kernels.beliefs import (
    LOWER,
    MEAN,
    NO_STRENGTH,
    NOISE,
    STRENGTH,
    UPPER,
    Beliefs,
)
from duelbudget.policies.kernels.draws import NO_ARM, first_best
from duelbudget.policies.kernels.functions import INFLATION, density_at_zero, growth, put
from duelbudget.policies.kernels.simplex import SLACK, Program
from duelbudget.policies.kernels.spending import PLAN_SHARE, Spending
from duelbudget.policies.kernels.state import allocate, floats, ints
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.schema import Real, Section

BORDA, CONDORCET, COPELAND = range(3)
# UNSWAPPED counts the latest rounds in a row that played `duel`. At two, which a probe starts from,
# `duel` is repeated until the next plan.
PLANS, UNSWAPPED = range(2)
# A plan also expires once the history has grown by a hundredth, or the plays of an arm in it by a
# tenth. So there are O(K log T) plans.
PLAN_GROWTH, ARM_GROWTH = 0.01, 0.1
PRIOR_PLAYS = 4  # about what the first guess at an arm's score is worth
NO_PROBE = -1.0
TIE = 1e-9  # scores so close are equal


class Parameters(Section):
    objective: Literal["borda", "condorcet", "copeland"] = "borda"
    exploration: Real = Field(0.65, ge=0, le=100)
    information: Real = Field(0.4, ge=0, le=100)
    probing: Real = Field(1.2, ge=0, le=100)
    pooling: Literal["fitted", "fixed", "none"] = "fitted"
    pacing: bool = True
    taper: bool = True
    cost_optimism: bool = True
    payback: bool = True
    self_duels: bool = True


class State(NamedTuple):
    objective: int
    fitted: bool
    spending: Spending
    program: Program
    exploration: float
    information: float
    probing: float
    pacing: bool
    taper: bool
    cost_optimism: bool
    payback: bool
    self_duels: bool
    beliefs: Beliefs = Beliefs()
    clock: Ints = ints(2)
    stake: Floats = floats(1)  # the rounds over which a probe's information is valued
    duel: Ints = ints(2)  # the probe, or the plan's only pair, or NO_ARM if it has several
    log_winner_chance: Floats = floats("arms")  # of being the Condorcet winner
    winner: Ints = ints(1)  # this plan's sampled winner
    copeland: Floats = floats(3, "arms")
    mean: Floats = floats("arms")  # of each score
    variance: Floats = floats("arms")
    leader: Ints = ints(2)  # by slot: the arm whose mean score less its priced cost is highest
    gap: Floats = floats(2, "arms")  # how far behind the leader that leaves each arm
    voi: Floats = floats(2, "arms")  # the value of information, for a unit less variance in a score
    utilities: Floats = floats("arms")  # working space


def nanoseconds(arms: int, resources: int) -> float:
    return 130 + arms * (6 + 2 * resources) + 30 * resources


def start(setting: Setting, parameters: Parameters) -> State:
    state = State(
        objective=("borda", "condorcet", "copeland").index(parameters.objective),
        fitted=parameters.pooling != "fixed",
        spending=Spending(setting.horizon, setting.budget),
        program=simplex.new_program(setting.arms, setting.resources),
        **parameters.model_dump(exclude={"objective", "pooling"}),
    )
    state = allocate(state, arms=setting.arms, resources=setting.resources)
    if parameters.pooling == "none":
        state.beliefs.variances[STRENGTH] = state.beliefs.s_variance[:] = NO_STRENGTH
    return state


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    clock, totals, program = state.clock, state.spending, state.program
    given = spending.given(totals)
    if given >= totals.next_plan[0]:
        rounds_left = spending.rounds_left(totals)
        future = rounds_left * simplex.played_mass(program)
        _update_posterior(state, future)
        _estimate_scores(state, rng)
        _sample(state, future, rng)
        spending.set_rates(totals, program)
        if not state.pacing:
            for r in range(len(program.rates)):
                program.rates[r] = totals.budget[r] / totals.horizon
        simplex.solve_over(program, state.self_duels)
        _value_information(state, rounds_left * simplex.played_mass(program))
        length = _probe(state)
        if length == NO_PROBE:
            length = _read_plan(program, totals.plays, state.duel)
            clock[UNSWAPPED] = 0
        length = min(length, totals.rounds[0] * PLAN_GROWTH, rounds_left * PLAN_SHARE)
        totals.next_plan[0] = given + 1 + int(length)
    if clock[UNSWAPPED] >= 2:
        return state.duel[0], state.duel[1]
    x, y = simplex.draw_pair(program, rng)
    slot = given % 2
    opponent = _opponent(state, slot, x if slot else y, y if slot else x)
    # An arm against itself changes no belief, so once both slots have kept it the search can stop.
    clock[UNSWAPPED] = clock[UNSWAPPED] + 1 if x == y == opponent == state.duel[0] else 0
    return (x, opponent) if slot else (opponent, y)


@kernel
def update(state: State, x: int, y: int, won: float, u: Floats, v: Floats) -> None:
    beliefs.observe(state.beliefs, x, y, 1.0 * won)
    spending.record(state.spending, x, y, u, v)
    spending.expire_if_low(state.spending)


@kernel
def update_late(state: State, ticket: Ticket, won: float, u: Floats, v: Floats) -> None:
    update(state, ticket.x, ticket.y, won, u, v)


count_pending, count_waste = spending.count_pending, spending.count_waste


def warm_start(state: State, earlier: WarmStart) -> None:
    beliefs.observe_all(state.beliefs, earlier.win_matrix(len(state.mean)), state.fitted)
    spending.record_earlier(state.spending, earlier)


def log_values(state: State) -> dict[str, Any]:
    """What a trace shows after each duel: the latest plan's prices, and its estimated scores."""
    return {"price": state.program.prices[:-1], "score": state.mean}


@kernel
def log_row(state: State, row: Floats) -> None:
    put(row, put(row, 0, state.program.prices[:-1]), state.mean)


@kernel
def _update_posterior(state: State, future: float) -> None:
    rounds, stale = state.spending.rounds[0], state.beliefs.stale
    # It starts small, since early probes would often be against the wrong leader.
    state.stake[0] = min(state.probing * future, rounds * growth(rounds) * growth(rounds))
    state.clock[PLANS] += 1
    # Idle arms take turns, since their rivals' strengths move.
    stale[state.clock[PLANS] % len(stale)] = True
    for arm in range(len(stale)):
        if stale[arm]:
            stale[arm] = False
            beliefs.revise(state.beliefs, arm)
            spending.revise_errors(state.spending, arm)
            if state.objective != BORDA:
                beliefs.bound_copeland(state.beliefs, state.copeland, arm, state.stake[0])
            if state.objective == CONDORCET:
                state.log_winner_chance[arm] = beliefs.log_winner_chance(state.beliefs, arm)
    beliefs.centre(state.beliefs)
    if state.fitted:
        beliefs.fit_variances(state.beliefs)


@kernel
def _estimate_scores(state: State, rng: Generator) -> None:
    arms = len(state.mean)
    if state.objective != CONDORCET:
        for arm in range(arms):
            if state.objective == BORDA:
                state.mean[arm] = state.beliefs.borda[arm]
                state.variance[arm] = beliefs.borda_variance(state.beliefs, arm)
            else:  # with no variance: Gaussian draws would pass a score's bounds
                state.mean[arm] = state.copeland[MEAN, arm]
        return
    for arm in range(arms):
        state.utilities[arm] = state.log_winner_chance[arm] + draws.gumbel(rng)
    winner = first_best(state.utilities, NO_ARM)
    for arm in range(arms):
        lead, state.variance[arm] = beliefs.advantage(state.beliefs, winner, arm)
        state.mean[arm] = 0.5 - max(0.0, lead)
    state.winner[0], state.variance[winner] = winner, 0.0


@kernel
def _sample(state: State, future: float, rng: Generator) -> None:
    """Thompson sampling, for each slot apart so that close rivals meet. High draws cut costs."""
    width, rounds = state.exploration, state.spending.rounds[0]
    if state.taper and rounds > 0:
        width *= future / (future + rounds)
    for arm in range(len(state.mean)):
        sd = math.sqrt(state.variance[arm])
        for slot in range(2):
            noise = width * rng.standard_normal()
            score = state.mean[arm] + noise * sd
            optimism = max(0.0, noise) if state.cost_optimism else 0.0
            spending.set_arm(state.spending, state.program, slot, arm, score, optimism)


@kernel
def _value_information(state: State, future: float) -> None:
    """The value of information: d E max(arm, best rival) / d variance, over the future rounds.

    That is φ(gap / sd) / (2 sd) for each of two slots in each future round. For Copeland scores
    it is the stake or nothing, as the two arms' bounds overlap or not.
    """
    gap, mean, bounds, net = state.gap, state.mean, state.copeland, state.utilities
    for slot in range(len(gap)):
        for arm in range(len(mean)):
            net[arm] = mean[arm]
            for r in range(len(state.program.rates)):
                net[arm] -= state.program.prices[r] * state.spending.means[slot, r, arm]
        first = state.leader[slot] = first_best(net, NO_ARM)
        second = first_best(net, first)
        for arm in range(len(mean)):
            gap[slot, arm] = net[first] - net[arm]
        for arm in range(len(mean)):
            behind = second if arm == first else arm
            if state.objective == COPELAND:
                room = bounds[UPPER, behind] - mean[behind] + mean[first] - bounds[LOWER, first]
                state.voi[slot, arm] = state.stake[0] * (room > gap[slot, behind] + TIE)
            else:
                variance = state.variance[behind] + state.variance[first]
                density = density_at_zero(gap[slot, behind], variance)
                state.voi[slot, arm] = state.information * future * density


@kernel
def _probe(state: State) -> float:
    """If an arm outside the plan has a duel that is worth its regret, play that for some rounds.

    Draws alone would drop an unlucky arm for good, since plans are few and a draw is made for each.
    Slots and arms take turns to come first, and only one arm has its opponents searched.
    """
    program, totals, arms = state.program, state.spending, len(state.mean)
    slot, mass = state.clock[PLANS] % 2, simplex.played_mass(program)
    # Where nothing has a price, all that matters about a Condorcet score is who wins.
    by_pairs = state.objective == CONDORCET
    for r in range(len(program.rates)):
        if program.rates[r] <= 0:
            return NO_PROBE
        by_pairs &= program.prices[r] <= 0
    by_pairs |= state.objective == COPELAND
    first, arm, gap, voi, cost_gain, found = state.leader[slot], 0, 0.0, 0.0, 0.0, False
    for turn in range(arms):
        arm = (state.clock[PLANS] // 2 + turn) % arms
        gap, most_gain, cost_gain = state.gap[slot, arm], 1.0, 0.0
        cost_variance, share = 0.0, 1.0 * (arm != first)
        for r in range(len(program.rates)):
            error = program.prices[r] * totals.errors[slot, r, arm]
            cost_variance += error * error
            # A costly arm could fill only a share of the rounds, however good it proved.
            cost = max(2 * mass * totals.means[slot, r, arm], program.rates[r])
            share = min(share, program.rates[r] / cost)
        for row in range(len(program.shares)):
            share *= program.pairs[row, slot] != arm
        if share == 0:
            continue
        if state.objective == COPELAND:
            voi = state.voi[slot, arm]
        elif by_pairs:
            voi = state.stake[0] * (state.copeland[UPPER, arm] == 1)
        else:
            variance = state.variance[arm] + state.variance[first] + cost_variance
            voi = state.stake[0] * density_at_zero(gap, INFLATION * variance)
            most_gain = state.variance[arm] * state.variance[arm] / NOISE
            cost_gain = cost_variance / (totals.plays[slot, arm] + 1)
        voi *= share * _novelty(totals, arm)
        found = voi * (most_gain + cost_gain) > gap
        if found:
            break
    length, most = NO_PROBE, 1.0
    for opponent in range(arms if found else 0):
        value = voi * (cost_gain + _gain(state, by_pairs, arm == first, arm, opponent))
        ratio = value / (gap + state.gap[1 - slot, opponent] + TIE)
        if opponent != arm and ratio > most:
            length, most = ARM_GROWTH * state.beliefs.duels[arm, opponent], ratio
            state.duel[slot], state.duel[1 - slot], state.clock[UNSWAPPED] = arm, opponent, 2
    return length


@kernel
def _read_plan(program: Program, plays: Floats, duel: Ints) -> float:
    """Set `duel`, and return the rounds in which some arm's plays would grow by ARM_GROWTH."""
    mass, length = simplex.played_mass(program), math.inf
    duel[0] = NO_ARM
    for row in range(len(program.shares)):
        x, y, share = program.pairs[row, 0], program.pairs[row, 1], program.shares[row]
        if x != SLACK and share > 0:
            fewest = min(plays[0, x] + plays[1, x], plays[0, y] + plays[1, y])
            length = min(length, ARM_GROWTH * fewest * mass / share)
            if share == mass:
                duel[0], duel[1] = x, y
    return length


@kernel
def _gain(state: State, by_pairs: bool, leads: bool, arm: int, opponent: int) -> float:
    """What a duel teaches about the arm: about which pairs it wins, or else about its score."""
    if by_pairs:
        return beliefs.progress(state.beliefs, arm, opponent, leads, state.stake[0])
    condorcet = state.objective == CONDORCET
    return beliefs.information_gain(state.beliefs, condorcet, state.winner[0], arm, opponent)


@kernel
def _novelty(totals: Spending, arm: int) -> float:
    """(n / (n + pending))²: the share of a duel's information gain that pending duels leave."""
    known = totals.plays[0, arm] + totals.plays[1, arm] + PRIOR_PLAYS
    variance_left = known / (known + totals.pending[0, arm] + totals.pending[1, arm])
    return float(variance_left * variance_left)


@kernel
def _opponent(state: State, slot: int, kept: int, planned: int) -> int:
    """The arm for `slot` with the highest net score plus value of information about `kept`."""
    program, totals, utilities = state.program, state.spending, state.utilities
    voi = state.voi[1 - slot, kept]
    if voi == 0 or spending.has_run_out(program):
        return planned
    if totals.pending_duels[0] > 0:
        voi *= _novelty(totals, kept)
    by_pairs, leads = state.objective == COPELAND, kept == state.leader[1 - slot]
    for arm in range(len(utilities)):
        utilities[arm] = program.net[slot, arm] + voi * _gain(state, by_pairs, leads, kept, arm)
    # An arm against itself teaches nothing.
    utilities[kept] = program.net[slot, kept] if state.self_duels else -math.inf
    if state.payback:
        spending.surcharge(totals, program.prices, slot, utilities)
    best, most = planned, utilities[planned] + 1e-6
    for arm in range(len(utilities)):
        if utilities[arm] > most:
            best, most = arm, utilities[arm]
    spending.record_swap(totals, slot, best, planned)
    return best
