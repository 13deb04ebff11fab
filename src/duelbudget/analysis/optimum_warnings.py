"""What a reader should know about a problem's optimum before trusting its regrets."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from duelbudget.model.contract import Optima
from duelbudget.model.objectives import title_of
from duelbudget.model.objectives.condorcet import NO_WINNER
from duelbudget.model.problem import Problem
from duelbudget.model.solution import Optimum
from duelbudget.study.design import Design, ProblemSpec, named
from duelbudget.support.errors import listing
from duelbudget.support.words import joined, said_once

NOTICEABLY = 1.001
Solved = tuple[ProblemSpec, Problem, Optima]


def optimum_warnings(design: Design, solved: Iterable[Solved]) -> tuple[list[str], list[str]]:
    """Those that bear on the choice of a mix too, and those about regret alone."""
    unjudged = [] if "copeland" in design.objectives else copeland_learners(design)
    has_regret = not all(policy.answers for policy in design.policies.values())
    objectives = design.objectives if has_regret else ()
    of_mix, of_regret = [], []
    for spec, problem, optima in solved:
        name = named(spec.instance, spec.point)
        if spec.has_horizon:
            of_mix += [(name, text) for text in _about_budget(problem)]
        of_mix += [(name, text) for text in _about_gain(optima["borda"])]
        found = _about_regret(problem, optima, objectives, unjudged, bool(spec.point))
        of_regret += [(name, text) for text in found]
    return said_once(of_mix), said_once(of_regret)


def copeland_learners(design: Design) -> list[str]:
    labels = (
        each.policy
        for each in design.scored()
        if each.parameters.get("objective", design.policies[each.policy].aim) == "copeland"
    )
    return sorted(set(labels))


def _about_budget(problem: Problem) -> Iterator[str]:
    cheapest_duel = problem.round_costs.min(axis=2).sum(axis=1).min(axis=0)
    if (cheapest_duel > problem.budget).any():
        yield "the budget is less than the cheapest duel's mean cost. Are they in the same unit?"
    ceiling = problem.costs.ceiling
    if len(set(problem.budget)) == 1 and ceiling.max() > 10 * ceiling.min():
        yield "resources of very different sizes have one budget. Give a list with one for each."


def _about_regret(
    problem: Problem,
    optima: Optima,
    objectives: Sequence[str],
    unjudged: Sequence[str],
    is_swept: bool,
) -> Iterator[str]:
    if objectives and (problem.horizon * problem.fee >= problem.budget).any():
        yield (
            "the fees of all rounds would take the whole budget, so a policy that paces itself "
            "has nothing for its arms. Lower the `horizon`."
        )
    if missing := [title_of(name) for name in objectives if not optima[name].benchmark]:
        where, which = _where_no_winner(problem, is_swept), joined(missing)
        yield f"there is no Condorcet winner{where}, so {which} reward and regret do not exist."
    if unjudged and np.isnan(problem.scores("condorcet")).any():
        yield (
            f"without a Condorcet winner, judge {listing(unjudged)} by Copeland regret, which is "
            "what such a learner minimises. Add `copeland` to `objectives`."
        )
    for objective in (name for name in objectives if optima[name].benchmark):
        yield from _about_benchmark(objective, optima[objective])


def _where_no_winner(problem: Problem, is_swept: bool) -> str:
    if not (situations := problem.situations):
        return ""
    if is_swept:  # or each grid point would have a warning of its own
        return f" in some {situations.kind}"
    pairs = zip(situations.names, situations.condorcet_winners, strict=True)
    return f" in {situations.kind} {listing((n for n, arm in pairs if arm == NO_WINNER), 3)}"


def _about_benchmark(objective: str, optimum: Optimum) -> Iterator[str]:
    kind, benchmark = optimum.benchmark_kind, optimum.benchmark
    assert benchmark is not None
    if kind != optimum.chosen and optimum.status == "infeasible":
        yield "the budget cannot last all rounds, so regret is against early-stop OPT."
    elif optimum.chosen not in (None, kind):
        yield f"the budget is too small for `{optimum.chosen}`, so regret is against `{kind}`."
    if kind == "opt" and (optimum.early_stop_value or 0) > NOTICEABLY * benchmark.value:
        yield f"stopping early can beat {title_of(objective)} OPT: regret may be negative."
    paced = optimum.per_phase_value
    if not optimum.chosen and paced and benchmark.value > NOTICEABLY * paced:
        yield (
            "OPT saves budget for phases that no learner can foresee. "
            "`benchmark: opt_per_phase` is the fairer measure."
        )


def _about_gain(optimum: Optimum) -> Iterator[str]:
    if optimum.held_out_gain and optimum.full and optimum.fixed:
        mean, sd = optimum.held_out_gain
        if mean <= sd and optimum.full.value > NOTICEABLY * optimum.fixed.value:
            yield (
                "OPT's gain over one fixed mix is within the noise on held-out votes, so it may "
                "not be real. See `held_out_gain` in tables/opt.csv."
            )
