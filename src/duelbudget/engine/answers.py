"""Stopping and answering. A policy's steps for these are plain Python in both of its forms."""

from typing import Any

import numpy as np

from duelbudget.engine.algorithms import Algorithm
from duelbudget.model.problem import Problem
from duelbudget.support.arrays import Flags, Floats
from duelbudget.support.errors import InputError
from duelbudget.votes.recommendation.program import WITHIN, best_mixes


class ContractError(InputError):
    """What a policy did wrong, as a phrase that follows its name."""


def stops(algorithm: Algorithm, state: Any) -> bool:
    """Whether a run ends, now that `select` has returned None. `refit` may say that it goes on."""
    if not algorithm.answers:
        raise ContractError(
            "returned None from `select`, which stops the run, but has no `recommend` to name "
            "its answer. Return two arms, or add that step; see docs/own-policy.md."
        )
    return bool(algorithm.code.refit(state)) if algorithm.refits else True


def answer(algorithm: Algorithm, state: Any, arms: int) -> Floats:
    """Each arm's share in what the policy recommends."""
    given = algorithm.step("recommend")(state)
    try:
        shares = np.asarray(given)
    except ValueError:  # lists of unequal lengths
        shares = np.zeros(0)
    if shares.shape == () and shares.dtype.kind in "iu" and 0 <= shares < arms:
        shares = np.arange(arms) == shares
    is_mix = shares.shape == (arms,) and shares.dtype.kind in "biuf"
    if not (is_mix and shares.min() >= 0 and abs(shares.sum() - 1) < 1e-6):
        raise ContractError(
            f"returned {given!r:.60} from `recommend`. Return an arm from 0 to {arms - 1}, or "
            f"{arms} shares that add up to 1."
        )
    return np.array(shares / shares.sum(), dtype=np.float64)


def best_answer(problem: Problem) -> Floats:
    """Shares by arm: the best mix within the serving budget, or else the one that comes closest.

    Scores and costs are the true means over all contexts or phases.
    """
    scores, usage = _truth(problem)
    shares: Floats = best_mixes(scores[None, None], usage[None, None]).shares[0, 0]
    return shares


def judge_answers(problem: Problem, answers: Floats) -> tuple[Floats, Flags]:
    """Each one's simple regret, and whether it passes the serving budget. If so, it scores 0."""
    (scores, usage), best = _truth(problem), best_answer(problem)
    is_over = np.asarray((answers @ usage > WITHIN * np.maximum(best @ usage, 1)).any(axis=1))
    return (best - answers * ~is_over[:, None]) @ scores, is_over


def _truth(problem: Problem) -> tuple[Floats, Floats]:
    usage = problem.costs.mean.mean(axis=0) / problem.serving_budget
    return problem.weights @ problem.scores("borda"), usage
