"""OPT for each objective, and the other benchmarks of a problem."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from duelbudget.model.objectives import OBJECTIVES, is_additive
from duelbudget.model.problem import Problem
from duelbudget.model.solution import Mixture, Optimum
from duelbudget.optimum.maximin_program import MaximinProgram
from duelbudget.optimum.mixture_program import best_mixture
from duelbudget.optimum.situation_program import SituationProgram
from duelbudget.optimum.solver import INACCURATE, budget_usage, situation_mixture
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import InputError

Program = SituationProgram | MaximinProgram


def solve(problem: Problem, objective: str = "borda") -> Optimum:
    """The best mixtures of arms that the budget buys.

    `problem` may have contexts or phases, each of which then gets its own mixture under the one
    budget. `objective` is the reward to maximise: `borda`, `condorcet`, `copeland`, `von_neumann`,
    `weak`, `strong`, or one of your own that the problem's study lists.
    """
    scores = problem.scores(objective)
    if np.isnan(scores).any():
        return Optimum("no_condorcet_winner", chosen=problem.benchmark)
    program = _program(problem, objective, scores)
    slots_differ = not np.array_equal(*program.usage.swapaxes(0, 1))
    if len(scores) == 1 and is_additive(objective):
        best = partial(best_mixture, problem, scores[0], program.usage[0])
        full, early_stop = best(), best(may_stop=True)
        even_split = even.value if slots_differ and (even := best(split=True)) else None
    else:
        full, early_stop = program.full(), program.early_stop()
        even_split = program.even_split() if slots_differ and full else None
    if not early_stop:  # stopping at once is always feasible
        raise InputError(INACCURATE)
    status = "optimal" if full else "infeasible"
    optimum = Optimum(status, full, early_stop, even_split, full, full, chosen=problem.benchmark)
    if not problem.situations or len(scores) == 1:
        return optimum
    return replace(
        optimum,
        fixed=(fixed := program.fixed()),
        per_phase=_per_phase(program) if problem.has_phases else None,
        phase_ends=problem.situations.phase_ends(problem.horizon).tolist(),
        held_out_gains=list(_held_out_gains(program)) if objective == "borda" and fixed else [],
    )


def _program(problem: Problem, objective: str, scores: Floats) -> Program:
    weights, usage = problem.weights, budget_usage(problem, problem.round_costs)
    if is_additive(objective):
        return SituationProgram(problem, weights, scores, usage)
    if OBJECTIVES[objective].best_reply:
        return MaximinProgram(problem, weights, problem.preferences.matrices, usage)
    x, y = scores[:, :, None], scores[:, None, :]
    by_pair = x + y + OBJECTIVES[objective].spread * np.abs(x - y)
    return SituationProgram(problem, weights, by_pair, usage)


def _per_phase(program: Program) -> Mixture | None:
    """Each phase's own optimum at B/T a round, or None if any phase cannot keep to that."""
    problem, mixtures = program.problem, []
    for rewards, usage in zip(program.rewards, program.usage, strict=True):
        alone = replace(program, weights=np.ones(1), rewards=rewards[None], usage=usage[None])
        mixture = best_mixture(problem, rewards, usage) if rewards.ndim == 1 else alone.full()
        if not mixture:
            return None
        mixtures.append(mixture)
    shares = np.array([[mixture.x, mixture.y] for mixture in mixtures])
    earned = np.array([mixture.value for mixture in mixtures]) / problem.horizon
    prices = program.weights @ np.array([mixture.shadow_prices for mixture in mixtures])
    return situation_mixture(problem, program.weights, shares, earned, prices)


def _held_out_gains(program: Program) -> Iterator[float]:
    """Each halving's gain of OPT over fixed-mix OPT, fitted on one half, scored on the other."""
    problem, weights = program.problem, program.weights
    if not problem.situations or not (held_out := problem.situations.held_out):
        return
    for fitted, tested in zip(held_out.fitted, held_out.tested, strict=True):
        refitted = replace(program, rewards=fitted)
        if (own := refitted.full()) and (fixed := refitted.fixed()):
            change = own.shares(len(weights)) - fixed.shares(len(weights))
            change = change.round(9)  # the solver's precision
            yield problem.horizon * float(np.einsum("c,csa,ca->", weights, change, tested))
