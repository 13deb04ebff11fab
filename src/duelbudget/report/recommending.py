"""A study's recommendations, for the workflow, `check` and the Python API alike."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from duelbudget.analysis.summary import grouped
from duelbudget.model.solution import Optimum
from duelbudget.report.recommendation import SCORES, Recommendation
from duelbudget.report.tables.recommendation import title_of
from duelbudget.study.design import DRAW, Design, ProblemSpec
from duelbudget.votes.posterior.pairs import ratio
from duelbudget.votes.recommendation.best_mix import SMALLEST_SHARE, BestMix
from duelbudget.votes.recommendation.wording import thin_optimum_warning

MOST_PROBLEMS = 24  # of one instance
# The best mixes by phase for each of one instance's problems, and a problem's Borda optimum.
MixesOf = Callable[[Sequence[ProblemSpec]], list[dict[str, BestMix]]]
OptimumOf = Callable[[ProblemSpec], Optimum]


def recommend_problem(
    problem: ProblemSpec, mixes: dict[str, BestMix], optimum_of: OptimumOf
) -> Recommendation:
    # On a draw from the posterior, OPT does not take the votes at face value.
    # With a serving budget it has another limit, and without a horizon nothing is measured by it.
    is_comparable = DRAW not in problem.point and problem.has_horizon and not problem.serving_budget
    warnings = _about_optimum(mixes, optimum_of(problem)) if is_comparable else {}
    phases = {name: Recommendation(best, warnings.get(name, ())) for name, best in mixes.items()}
    return phases.get("") or Recommendation([*mixes.values()][-1], phases=phases)


def each_recommendation(
    design: Design, mixes_of: MixesOf, optimum_of: OptimumOf, most_problems: int = MOST_PROBLEMS
) -> Iterator[tuple[ProblemSpec, Recommendation]]:
    """For the first problems of each instance with votes, holding one instance's draws at once."""
    for problems in _problems_with_votes(design).values():
        for _, same_instance in groupby(problems[:most_problems], lambda p: p.instance_key):
            own = list(same_instance)
            for problem, mixes in zip(own, mixes_of(own), strict=False):  # a matrix has none
                yield problem, recommend_problem(problem, mixes, optimum_of)


def notes_of(design: Design, problem: ProblemSpec, found: Recommendation) -> list[tuple[str, str]]:
    """For `said_once`, as are `warnings_of`."""
    notes = list(found.notes)
    if len(_problems_with_votes(design)[problem.instance]) > MOST_PROBLEMS:
        remedy = "Call" if problem.free else "See the budget curve, or call"
        notes.append(
            f"only the first {MOST_PROBLEMS} grid points get a recommendation. {remedy} "
            "`recommend` for another point."
        )
    return [(problem.instance, text) for text in notes]


def warnings_of(problem: ProblemSpec, found: Recommendation) -> list[tuple[str, str]]:
    return [(title_of(problem), text) for text in found.warnings]


def _about_optimum(phases: dict[str, BestMix], optimum: Optimum) -> dict[str, list[str]]:
    """By phase. OPT's mix is one thing, so only the latest phase in which it is thin says so."""
    if optimum.benchmark:
        contexts = len(next(iter(phases.values())).beliefs.contexts)
        shares = optimum.benchmark.shares(len(phases) * contexts).mean(axis=1)
        # A mix that stops early has shares that sum to less than 1.
        shares = ratio(shares, shares.sum(axis=1, keepdims=True))
        for phase, own in reversed([*zip(phases, np.split(shares, len(phases)), strict=True)]):
            if warning := thin_optimum_warning(phases[phase], own):
                return {phase: [warning]}
    return {}


def _problems_with_votes(design: Design) -> dict[str, list[ProblemSpec]]:
    """By instance. Draws from the posterior have the same votes, so the first stands for all."""
    problems = (problem for problem in design.problems if problem.point.get(DRAW, 1) == 1)
    voted = (each for each in problems if design.instances[each.instance_key].may_have_votes)
    return grouped(voted, lambda problem: problem.instance)


def curve_data(about: dict[str, str], found: Recommendation) -> Iterator[dict[str, Any]]:
    """All that each budget curve's figure shows."""
    best, table = found.best, found.budget_curve
    for position, (resource, curve) in enumerate(found.curves.items()):
        if len(curve) < 2:
            continue
        rows = table[table.resource == resource]
        shares = np.array([point.overall.mean(axis=0) for point in curve]).T
        used = np.flatnonzero(shares.max(axis=1) > SMALLEST_SHARE)
        yield {
            **about,
            "resource": resource,
            "position": position,
            "has_others": len(found.resources) > 1,
            "binds": bool(best.binding[position]),
            "budget": float(best.per_call[position]),
            "score": found.score if best.keeps_limits else None,
            "budgets": rows.budget_per_call.tolist(),
            "scores": [rows[column].tolist() for column in SCORES],
            "arms": [best.beliefs.arms[arm] for arm in used],
            "shares": shares[used].tolist(),
            "mix": best.overall.mean(axis=0)[used].tolist(),
        }
