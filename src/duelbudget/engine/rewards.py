"""Adding up a run's reward under each objective. `Objective` has the formula."""

from typing import NamedTuple

import numpy as np

from duelbudget.engine.ledger import kahan_add
from duelbudget.model.contract import kernel
from duelbudget.model.objectives import OBJECTIVES, is_additive
from duelbudget.model.problem import Problem
from duelbudget.support.arrays import Floats, Ints, compact_floats


class Rewards(NamedTuple):
    from_plays: bool  # whether the count of each arm's plays gives them, which is faster
    scores: Floats  # by situation, arm and objective
    spreads: Floats  # by objective, as are the next three
    best_replies: Floats
    earned: Floats
    lost_digits: Floats  # for `kahan_add`
    margins: Floats  # Σ (P[x, k] + P[y, k] − 1) by situation and k, if an objective needs it


def new_rewards(problem: Problem) -> Rewards:
    rules = map(OBJECTIVES.get, problem.objectives)
    spreads, replies = np.array([(r.spread, r.best_reply) if r else (0, 0) for r in rules]).T
    scores = np.stack([problem.scores(name) for name in problem.objectives], axis=2)
    return Rewards(
        not problem.situations and all(map(is_additive, problem.objectives)),
        compact_floats(scores),
        compact_floats(spreads),
        compact_floats(replies),
        earned=0 * scores[0, 0],  # NaN for an objective without scores
        lost_digits=np.zeros(len(spreads)),
        margins=np.zeros((len(scores) * replies.any(), len(problem.arms))),
    )


@kernel
def add_duel(rewards: Rewards, matrices: Floats, situation: int, x: int, y: int) -> None:
    scores, margins = rewards.scores, rewards.margins
    for objective in range(len(rewards.earned)):
        of_x, of_y = scores[situation, x, objective], scores[situation, y, objective]
        gain = of_x + of_y + rewards.spreads[objective] * abs(of_x - of_y)
        kahan_add(rewards.earned, rewards.lost_digits, objective, gain)
    if len(margins):
        for k in range(margins.shape[1]):
            margins[situation, k] += matrices[situation, x, k] + matrices[situation, y, k] - 1


@kernel
def copy_rewards(rewards: Rewards, plays: Ints, into: Floats) -> None:
    """Write each objective's reward so far."""
    against_replies = 0.0
    for situation in range(len(rewards.margins)):
        least = np.inf
        for k in range(len(plays)):
            least = min(least, rewards.margins[situation, k])
        against_replies += least
    for objective in range(len(into)):
        total = rewards.earned[objective] + rewards.best_replies[objective] * against_replies
        if rewards.from_plays:
            for arm in range(len(plays)):
                total += plays[arm] * rewards.scores[0, arm, objective]
        into[objective] = total
