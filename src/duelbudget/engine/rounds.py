"""The halves of a round as a policy sees them: choosing a duel, and learning its outcome.

The simulator calls them in turn when outcomes come late. A campaign calls them as its duels are
asked for and end.
"""

# ruff: noqa: F821

from collections.abc import Callable
from typing import Any

from numpy.random import Generator

from duelbudget.model.pending import Ticket
from duelbudget.support.arrays import Floats

# engine.compiler binds these to one policy; see engine.late_steps.
select: Callable[..., tuple[int, int] | None]
update: Callable[..., None]
count_pending: Callable[..., None]
draw_chances: Callable[..., tuple[float, float]]
update_late: Callable[..., None]
count_waste: Callable[..., None]
CONTEXTUAL: bool
UPDATES_LATE: bool

NO_ARM = -1  # in a ticket, where a chance that was not recorded is 0


def choose(state: Any, rng: Generator, duel: Ticket, arms: int, self_duels: bool) -> Any:
    """Give out a duel, and return its arms and chances, or None if the policy gives none.

    What `duel` has recorded stands. It is selected again, since that moves the state and the
    random numbers.
    """
    x, y, context, chance_x, chance_y = duel
    pair = select(state, context, rng) if CONTEXTUAL else select(state, rng)
    if pair is None:
        return None
    first, second = pair
    in_range = 0 <= first < arms and 0 <= second < arms
    if not self_duels and first == second and in_range:
        second = (first + 1 + int(rng.random() * (arms - 1))) % arms
    if x == NO_ARM:
        x, y = first, second
        if not in_range:
            return x, y, chance_x, chance_y
    of_x, of_y = draw_chances(state, context, x, y)
    if not self_duels:  # y may also have come as the stand-in for a second x
        of_y += draw_chances(state, context, x, x)[1] / (arms - 1)
    if chance_x == 0:
        chance_x, chance_y = float(of_x), float(of_y)
    count_pending(state, Ticket(x, y, context, chance_x, chance_y), 1)
    return x, y, chance_x, chance_y


def learn(state: Any, duel: Ticket, won: float, x_won: bool, u: Floats, v: Floats) -> Any:
    """Tell an outcome. `won` is x's share, and `x_won` has a coin's toss for a tie.

    `u` and `v` are the arms' costs, scaled to [0, 1].
    """
    x, y, context, chance_x, chance_y = duel
    if chance_x == 0:  # another policy drew it
        of_x, of_y = draw_chances(state, context, x, y)
        chance_x, chance_y = float(of_x), float(of_y)
    ticket = Ticket(x, y, context, chance_x, chance_y)
    count_pending(state, ticket, -1)
    if UPDATES_LATE:
        update_late(state, ticket, won, u, v)
    elif CONTEXTUAL:
        update(state, context, x, y, x_won, u, v)
    else:
        update(state, x, y, x_won, u, v)


def write_off(state: Any, duel: Ticket, waste: Floats) -> Any:
    """Give up a duel, unless it has NO_ARM, and count the budget that bought no outcome."""
    if duel.x != NO_ARM:
        count_pending(state, duel, -1)
    if waste.max() > 0:
        count_waste(state, waste)
