"""Thompson sampling for preferences and costs that drift. It is our own heuristic, with no proof.

It knows K, T, B and d only, and is not told whether, when or how fast anything changes. Like
`paced_thompson` it plans with the early-stop program on drawn scores, then picks one arm of each
duel for its information gain. Kalman filters follow slow drift, and an alarm resets them when an
arm seems to have jumped. It probes idle arms, and once it has seen a change it spends more while
the budget buys more than usual. docs/drift.md measures it.
"""

import math
from typing import Any, Literal, NamedTuple

from numpy.random import Generator
from pydantic import Field

from duelbudget.model.contract import Setting, kernel
from duelbudget.model.pending import Ticket, WarmStart
from duelbudget.policies.kernels import filters, jumps, moving_costs, simplex, spending
from duelbudget.policies.kernels.draws import NO_ARM, first_best
from duelbudget.policies.kernels.filters import FILTER, Filters, Scores
from duelbudget.policies.kernels.functions import density_at_zero, put
from duelbudget.policies.kernels.jumps import Jumps
from duelbudget.policies.kernels.moving_costs import MovingCosts
from duelbudget.policies.kernels.simplex import Program
from duelbudget.policies.kernels.spending import PLAN_SHARE, Spending
from duelbudget.policies.kernels.state import allocate, floats, ints
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.schema import Real, Section

LAST_PLAN, LAST_AGED, LAST_ALARM = range(3)
FIRST, SECOND, PROBE = range(3)
# A plan also expires once the rounds since an alarm have grown by 3%, and after 40 rounds.
PLAN_GROWTH, LONGEST_PLAN = 0.03, 40
AGEING_ROUNDS = 32  # ageing takes K² steps, so it is done for this many rounds at once
ALARM_ODDS = 5.0
# An alarm forgets this share of what was known, and leaves each arm these odds of a jump.
RESET, ODDS_AFTER_ALARM = 0.7, 0.15
USEFUL_MEMORY = 0.05  # what a duel teaches stays useful for this share of a filter's memory
RECENT_WEIGHT = 0.1  # of each plan in the recent prices
LARGEST_TILT = 0.3  # the most that spending departs from an even pace, as a share of it


class Parameters(Section):
    objective: Literal["borda", "condorcet"] = "borda"
    exploration: Real = Field(0.6, ge=0, le=100)
    information: Real = Field(0.12, ge=0, le=100)
    jumps: Real = Field(1.0, ge=0, le=1e6)
    saving: Real = Field(10.0, ge=0, le=1e6)
    self_duels: bool = True


class State(NamedTuple):
    exploration: float
    information: float
    saving: float
    self_duels: bool
    spending: Spending
    program: Program
    filters: Filters
    jumps: Jumps
    scores: Scores
    costs: MovingCosts = MovingCosts()
    clock: Ints = ints(3)  # in outcomes seen
    ranked: Ints = ints(3, fill=(0, 1, NO_ARM))  # the two of highest net score, and one to probe
    net_score: Floats = floats("arms")  # the mean score less the priced cost
    voi: Floats = floats("arms")  # the value of information, for a unit less variance in a lead
    utilities: Floats = floats("arms")  # as this round's opponent
    mean_prices: Floats = floats("resources")
    recent_prices: Floats = floats("resources")


def nanoseconds(arms: int, resources: int) -> float:
    return 300 + 3 * arms * arms + 50 * resources


def start(setting: Setting, parameters: Parameters) -> State:
    state = State(
        spending=Spending(setting.horizon, setting.budget),
        program=simplex.new_program(setting.arms, setting.resources),
        filters=filters.new_filters(setting.arms),
        jumps=Jumps(setting.horizon, parameters.jumps),
        scores=Scores(parameters.objective == "condorcet"),
        **parameters.model_dump(exclude={"objective", "jumps"}),
    )
    return allocate(state, arms=setting.arms, resources=setting.resources)


@kernel
def select(state: State, rng: Generator) -> tuple[int, int]:
    given = spending.given(state.spending)
    spending.expire_if_low(state.spending)
    if given >= state.spending.next_plan[0]:
        _plan(state, given, rng)
    x, y = simplex.draw_pair(state.program, rng)
    slot = given % 2
    kept, planned = (x, y) if slot else (y, x)
    opponent = state.ranked[PROBE]
    if opponent == NO_ARM:
        opponent = _opponent(state, slot, kept, planned)
    elif opponent == kept:
        kept = state.ranked[FIRST]
    return (kept, opponent) if slot else (opponent, kept)


@kernel
def update(state: State, x: int, y: int, won: float, u: Floats, v: Floats) -> None:
    kalman, detector, totals, clock = state.filters, state.jumps, state.spending, state.clock
    moving_costs.record(state.costs, totals, x, y, u, v)
    rounds, alarm = totals.rounds[0], False
    detector.last_played[x] = detector.last_played[y] = rounds
    if x != y:
        expected = filters.observe(kalman, x, y, 1.0 * won)
        odds = jumps.observe(detector, x, 1.0 * won, expected)
        alarm = odds + jumps.observe(detector, y, 1.0 - won, 1 - expected) > ALARM_ODDS
    elapsed = rounds - clock[LAST_AGED]
    if alarm or elapsed >= AGEING_ROUNDS:
        clock[LAST_AGED] = rounds
        reset, odds_kept, new_odds = 0.0, 1.0, jumps.hazard(detector, kalman) * elapsed
        if alarm:
            detector.alarms[0] += 1
            clock[LAST_ALARM], totals.next_plan[0] = rounds, 0
            reset, odds_kept, new_odds = RESET, 0.0, ODDS_AFTER_ALARM
        filters.age(kalman, elapsed, reset)
        moving_costs.age(state.costs, totals, elapsed, reset)
        jumps.age(detector, kalman, odds_kept, new_odds)


@kernel
def update_late(state: State, ticket: Ticket, won: float, u: Floats, v: Floats) -> None:
    update(state, ticket.x, ticket.y, won, u, v)


count_pending, count_waste = spending.count_pending, spending.count_waste


def warm_start(state: State, earlier: WarmStart) -> None:
    """Take earlier votes and costs as if they were all from just before the first round."""
    filters.observe_all(state.filters, earlier.win_matrix(len(state.voi)))
    jumps.age(state.jumps, state.filters, 0.0, 0.0)
    moving_costs.record_earlier(state.costs, state.spending, earlier)


def log_values(state: State) -> dict[str, Any]:
    """What a trace shows: the latest plan's prices and scores, and the signs of change."""
    return {
        "price": state.program.prices[:-1],
        "score": state.scores.mean,
        "alarms": state.jumps.alarms[0],
        "forgetting": filters.drift(state.filters)[1],
    }


@kernel
def log_row(state: State, row: Floats) -> None:
    put(row, put(row, 0, state.program.prices[:-1]), state.scores.mean)
    row[-2], row[-1] = state.jumps.alarms[0], filters.drift(state.filters)[1]


@kernel
def _plan(state: State, given: int, rng: Generator) -> None:
    kalman, totals, program, scores = state.filters, state.spending, state.program, state.scores
    rounds, rounds_left = totals.rounds[0], spending.rounds_left(totals)
    since_alarm = rounds - state.clock[LAST_ALARM]
    future = rounds_left * (simplex.played_mass(program) if rounds else 1.0)
    filters.estimate_scores(scores, kalman, rng)
    # Under a filter that forgets, only so much of the past and of the future matters.
    decay = kalman.forgetting[scores.drawn[FILTER]] / USEFUL_MEMORY
    behind, ahead = since_alarm / (1 + since_alarm * decay), future / (1 + future * decay)
    _sample(state, state.exploration * ahead / (ahead + behind + 1e-9), rng)
    spending.set_rates(totals, program)
    _tilt_rates(state, rounds, rounds_left)
    simplex.solve_over(program, state.self_duels)
    _value_information(state, ahead)
    hazard = jumps.hazard(state.jumps, kalman)
    probe = jumps.choose_probe(state.jumps, hazard, scores, totals, state.net_score, future)
    length = int(min(since_alarm * PLAN_GROWTH, rounds_left * PLAN_SHARE, LONGEST_PLAN))
    state.ranked[PROBE] = probe
    totals.next_plan[0] = given + 1 + (length if probe == NO_ARM else 0)


@kernel
def _sample(state: State, width: float, rng: Generator) -> None:
    """Thompson sampling of each arm's lead over the best, for each slot. High draws cut costs."""
    best = state.ranked[FIRST]
    for arm in range(len(state.voi)):
        variance = filters.gap_variance(state.scores, state.filters, arm, best)
        for slot in range(2):
            noise = width * rng.standard_normal()
            score = state.scores.mean[arm] + noise * math.sqrt(variance)
            spending.set_arm(state.spending, state.program, slot, arm, score, max(0.0, noise))


@kernel
def _tilt_rates(state: State, rounds: int, rounds_left: int) -> None:
    """If preferences have changed, spend more of a resource while its price is above its mean."""
    program, mean, recent = state.program, state.mean_prices, state.recent_prices
    weight = (rounds - state.clock[LAST_PLAN]) / max(1, rounds)
    state.clock[LAST_PLAN] = rounds
    chance_of_change = 1.0 if state.jumps.alarms[0] > 0 else filters.drift(state.filters)[0]
    gain = state.saving * chance_of_change * rounds_left / state.spending.horizon
    for r in range(len(program.rates)):
        mean[r] += weight * (program.prices[r] - mean[r])
        recent[r] += RECENT_WEIGHT * (program.prices[r] - recent[r])
        tilt = gain * (recent[r] - mean[r]) * program.rates[r]
        program.rates[r] *= 1 + min(max(tilt, -LARGEST_TILT), LARGEST_TILT)


@kernel
def _rival(ranked: Ints, arm: int) -> int:
    return int(ranked[SECOND] if arm == ranked[FIRST] else ranked[FIRST])


@kernel
def _value_information(state: State, ahead: float) -> None:
    """The value of information about an arm's lead over its rival: the lead's density at 0."""
    net, means, ranked = state.net_score, state.spending.means, state.ranked
    for arm in range(len(net)):
        net[arm] = state.scores.mean[arm]
        for r in range(len(state.program.rates)):
            net[arm] -= state.program.prices[r] * (means[0, r, arm] + means[1, r, arm]) / 2
    ranked[FIRST] = first_best(net, NO_ARM)
    ranked[SECOND] = first_best(net, ranked[FIRST])
    for arm in range(len(net)):
        rival = _rival(ranked, arm)
        variance = filters.gap_variance(state.scores, state.filters, arm, rival)
        density = density_at_zero(net[arm] - net[rival], max(variance, 5e-13))
        state.voi[arm] = state.information * ahead * density


@kernel
def _opponent(state: State, slot: int, kept: int, planned: int) -> int:
    """The arm for `slot` with the highest net score plus value of information about `kept`."""
    program, utilities, rival = state.program, state.utilities, _rival(state.ranked, kept)
    if spending.has_run_out(program):
        return planned
    for arm in range(len(utilities)):
        utilities[arm] = program.net[slot, arm] + (1e-6 if arm == planned else 0.0)
        if arm != kept:  # an arm against itself teaches nothing
            gain = filters.information_gain(state.scores, state.filters, kept, rival, arm)
            utilities[arm] += state.voi[kept] * gain
    spending.surcharge(state.spending, program.prices, slot, utilities)
    best = first_best(utilities, NO_ARM if state.self_duels else kept)
    spending.record_swap(state.spending, slot, best, planned)
    return best
