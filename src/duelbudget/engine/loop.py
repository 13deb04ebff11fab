"""The duel loop. Every policy and problem runs through it, compiled or interpreted."""

# ruff: noqa: F821

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.random import Generator

from duelbudget.engine.cost_draws import CostDraws, draw_cost
from duelbudget.engine.environment import Environment, draw_situation, verdict
from duelbudget.engine.history import History, delivered_by, remember
from duelbudget.engine.ledger import Ledger, charge, copy_spend, overspends
from duelbudget.engine.rewards import Rewards, add_duel, copy_rewards
from duelbudget.engine.rounds import NO_ARM
from duelbudget.model.contract import Context
from duelbudget.model.pending import Ticket
from duelbudget.support.arrays import Floats, Ints

# engine.compiler binds these to one policy. Numba leaves out the branches that a flag rules out.
select: Callable[..., tuple[int, int] | None]
update: Callable[..., None]
log_row: Callable[..., None]
choose: Callable[..., tuple[int, int, float, float] | None]
learn: Callable[..., None]
CONTEXTUAL: bool
PLAIN: bool  # there is one situation, and the rewards follow from the plays
LATE: bool  # outcomes may be delayed, tied or biased, so they go through `engine.rounds`

# Places in `Record.position`. The loop plays on from checkpoint NEXT, unless the run is OVER.
# The last four describe the latest duel.
ROUNDS, NEXT, OVER, X, Y, SITUATION, WON = POSITION = range(7)
DONE, NO_DUEL, OUT_OF_RANGE = range(3)  # why the loop returns


class Record(NamedTuple):
    """What one run writes."""

    reward: Floats  # by checkpoint and objective
    spend: Floats  # by checkpoint and resource
    plays: Ints  # by arm, both slots together
    position: Ints  # see ROUNDS and the names after it
    costs: Floats  # of this round's duel, by slot and resource
    logged: Floats  # what `log_row` wrote at each checkpoint. Only a trace has rows here


def play(
    state: Any,
    environment: Environment,
    costs: CostDraws,
    rewards: Rewards,
    ledger: Ledger,
    history: History,
    record: Record,
    checkpoints: Ints,
    rng: Generator,
    world_rng: Generator,
) -> int:
    """Play on from the record's position to the last checkpoint. `rng` is the policy's."""
    arms, u, v, position = len(record.plays), record.costs[0], record.costs[1], record.position
    rounds, is_over = position[ROUNDS], position[OVER] == 1
    # Counting references to `features` is slow, so these are made anew only if they change.
    context = Context(0, environment.features[0])
    blank = Ticket(NO_ARM, NO_ARM, context, 0.0, 0.0)
    for checkpoint in range(position[NEXT], len(checkpoints)):
        while rounds < checkpoints[checkpoint] and not is_over:
            situation = 0 if PLAIN else draw_situation(environment, rounds, world_rng)
            if not PLAIN and (CONTEXTUAL or LATE) and not environment.in_order:
                context = Context(situation, environment.features[situation])
                blank = Ticket(NO_ARM, NO_ARM, context, 0.0, 0.0)
            if LATE:
                duel = choose(state, rng, blank, arms, True)
                if duel is None:
                    return NO_DUEL
                x, y, chance_x, chance_y = duel
            else:
                pair = select(state, context, rng) if CONTEXTUAL else select(state, rng)
                if pair is None:
                    return NO_DUEL
                x, y = pair
            position[X], position[Y] = x, y
            if not (0 <= x < arms and 0 <= y < arms):
                return OUT_OF_RANGE
            table = 0 if PLAIN else costs.table[situation]
            draw_cost(costs, table, 0, x, world_rng, u)
            draw_cost(costs, table, 1, y, world_rng, v)
            is_over = overspends(ledger, u, v)
            if is_over and not ledger.overspend_counts:
                break
            charge(ledger, u, v)
            record.plays[x] += 1
            record.plays[y] += 1
            if not PLAIN and not rewards.from_plays:
                add_duel(rewards, environment.matrices, situation, x, y)
            chance = float(environment.matrices[situation, x, y])
            if LATE:
                won, x_won = verdict(environment, chance, world_rng)
                played = int(x), int(y), situation, int(x_won)
                remember(history, rounds, played, (chance_x, chance_y, won), u, v)
                deliver(state, environment, history, rounds + 1)
            else:
                x_won = world_rng.random() < chance
                position[SITUATION], position[WON] = situation, x_won
                if CONTEXTUAL:
                    update(state, context, x, y, x_won, u, v)
                else:
                    update(state, x, y, x_won, u, v)
            rounds += 1
            position[ROUNDS] = rounds
        copy_rewards(rewards, record.plays, record.reward[checkpoint])
        copy_spend(ledger, record.spend[checkpoint])
        position[NEXT], position[OVER] = checkpoint + 1, is_over
        if len(record.logged):  # in a trace, where every round is a checkpoint
            if not LATE:
                played = position[X], position[Y], position[SITUATION], position[WON]
                remember(history, checkpoint, played, (0.0, 0.0, 1.0 * position[WON]), u, v)
            log_row(state, record.logged[checkpoint])
            if is_over:
                break
    return DONE


def deliver(state: Any, environment: Environment, history: History, rounds: int) -> None:
    """Tell the policy the outcomes that fall due once this many duels have been played."""
    duels, shares, costs = history.duels, history.shares, history.costs
    for due in range(delivered_by(history, rounds - 1), delivered_by(history, rounds)):
        row = due % len(duels)
        number = 0 if environment.in_order else duels[row, 2]
        context = Context(number, environment.features[number])
        ticket = Ticket(duels[row, 0], duels[row, 1], context, shares[row, 0], shares[row, 1])
        learn(state, ticket, shares[row, 2], duels[row, 3] == 1, costs[row, 0], costs[row, 1])
