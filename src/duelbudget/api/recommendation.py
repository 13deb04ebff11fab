"""A study's recommendations, for the workflow, `check` and the Python API alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from duelbudget.analysis.summary import grouped
from duelbudget.api.output import Output
from duelbudget.api.studies import Study
from duelbudget.model.contract import Optima
from duelbudget.model.costs import Costs
from duelbudget.model.objectives.borda import borda_scores
from duelbudget.model.preferences import Preferences
from duelbudget.model.solution import Optimum
from duelbudget.optimum.benchmarks import solve
from duelbudget.report.page import Notes
from duelbudget.report.recommendation import Recommendation
from duelbudget.report.recommendation_report import RecommendationReport
from duelbudget.report.tables.formats import as_json, from_json
from duelbudget.study.choosing import choose_problem
from duelbudget.study.design import DRAW, Design, ProblemSpec, named, without_draw
from duelbudget.study.instance_votes import InstanceVotes
from duelbudget.study.recommendation_keys import RecommendationSection
from duelbudget.support.errors import InputError
from duelbudget.support.files import write_json
from duelbudget.support.words import said_once
from duelbudget.votes.posterior.pairs import ratio
from duelbudget.votes.recommendation.beliefs import ScoreBeliefs, believe
from duelbudget.votes.recommendation.best_mix import BestMix
from duelbudget.votes.recommendation.spending import CallCosts, PercentileLimit, tables_of
from duelbudget.votes.recommendation.wording import OPT_IS_THIN, thin_optimum_warning

MOST_PROBLEMS = 24  # of one instance


def recommend(study: Study, instance: str, **point: Any) -> Recommendation:
    """The mix to use, how sure that is, and which pairs to ask next.

    Args:
        study: A study from `load`. It needs no policies.
        instance: The label of an instance whose preferences come from votes.
        **point: If it is swept, the values that choose a grid point, as in `budget=1000`.

    Raises:
        InputError: If the instance has no votes.
    """
    if not isinstance(study, Study):
        raise InputError("recommend takes a loaded study. Write recommend(load(...), instance).")
    if study._design.study["instances"].get(instance, {}).get("posterior_draws"):
        point = {DRAW: 1} | point  # every draw has the same votes
    problem = choose_problem(study._design, instance, point)
    if not (mixes := _best_mixes(study, [problem])):
        raise InputError(
            f"instance {instance!r} is not built from votes, so nothing tells how sure its matrix "
            "is. Give it votes, rankings or counts of wins; or use `solve` for its best mix."
        )
    return _recommendation(study, problem, mixes[0])


def recommend_mixes(study: Study, optima: Sequence[Optima]) -> tuple[Output, list[dict[str, Any]]]:
    """The tables of all a study's recommendations, and their budget curves as plain data."""
    if not study._design.may_have_votes:
        return Output([]), []
    report, notes, warnings = RecommendationReport(), [], []
    for problem, found in each_recommendation(study, optima):
        pairs = _settings(study, problem.instance).next_pairs
        report.add(problem.instance, without_draw(problem.point), found, pairs)
        notes += notes_of(study._design, problem, found)
        warnings += warnings_of(problem, found)
    told = Notes(notes=said_once(notes), warnings=said_once(warnings), answers=report.answers)
    told.technical = [warning for warning in told.warnings if OPT_IS_THIN in warning]
    return Output(report.tables(), told), report.curves


def write_recommendations(path: Path, output: Output, curves: list[dict[str, Any]]) -> Path:
    """A results folder holds no votes, so it keeps what was made of them."""
    tables = list(map(as_json, output.tables))
    return write_json(path, {"tables": tables, "curves": curves, "warnings": output.notes.warnings})


def recommendations_from_json(saved: Mapping[str, Any]) -> tuple[Output, list[dict[str, Any]]]:
    tables = list(map(from_json, saved["tables"]))
    return Output(tables, Notes(warnings=saved["warnings"])), saved["curves"]


def each_recommendation(
    study: Study, optima: Sequence[Optima], most_problems: int = MOST_PROBLEMS
) -> Iterator[tuple[ProblemSpec, Recommendation]]:
    """For the first problems of each instance with votes, holding one instance's draws at once.

    `optima` are those of the study's first problems. Any others are solved if they are needed.
    """
    design = study._design
    solved = {id(spec): own["borda"] for spec, own in zip(design.problems, optima, strict=False)}
    for problems in _problems_with_votes(design).values():
        for _, same_votes in groupby(problems[:most_problems], lambda each: each.instance_key):
            own = list(same_votes)
            for problem, mixes in zip(own, _best_mixes(study, own), strict=False):
                yield problem, _recommendation(study, problem, mixes, solved.get(id(problem)))


def notes_of(design: Design, problem: ProblemSpec, found: Recommendation) -> list[tuple[str, str]]:
    """Each with the name of what it is about, for `said_once`. So are `warnings_of`."""
    notes = found.notes
    if len(_problems_with_votes(design)[problem.instance]) > MOST_PROBLEMS:
        remedy = "Call" if problem.free else "See the budget curve, or call"
        notes.append(
            f"only the first {MOST_PROBLEMS} grid points get a recommendation. {remedy} "
            "`recommend` for another point."
        )
    return [(problem.instance, text) for text in notes]


def warnings_of(problem: ProblemSpec, found: Recommendation) -> list[tuple[str, str]]:
    return [(named(problem.instance, without_draw(problem.point)), text) for text in found.warnings]


def _problems_with_votes(design: Design) -> dict[str, list[ProblemSpec]]:
    """By instance. Draws from the posterior have the same votes, so the first stands for all."""
    problems = (problem for problem in design.problems if problem.point.get(DRAW, 1) == 1)
    voted = (each for each in problems if design.instances[each.instance_key].may_have_votes)
    return grouped(voted, lambda problem: problem.instance)


def _recommendation(
    study: Study, problem: ProblemSpec, mixes: dict[str, BestMix], optimum: Optimum | None = None
) -> Recommendation:
    # On a draw from the posterior, OPT does not take the votes at face value.
    # With a serving budget it has another limit, and without a horizon nothing is measured by it.
    warnings = {}
    if DRAW not in problem.point and problem.has_horizon and not problem.serving_budget:
        warnings = _about_optimum(mixes, optimum or solve(study._problem(problem)))
    phases = {name: Recommendation(best, warnings.get(name, ())) for name, best in mixes.items()}
    return phases.get("") or Recommendation([*mixes.values()][-1], phases=phases)


def _best_mixes(study: Study, problems: Sequence[ProblemSpec]) -> list[dict[str, BestMix]]:
    """By phase, for each of some problems with the same votes. A matrix has none."""
    if study._document is None:
        raise InputError(
            "a results folder holds no votes. Read its tables/recommendation.csv, or `load` the "
            "study file."
        )
    instance, key = problems[0].instance, problems[0].instance_key
    votes, (preferences, costs) = study._votes[key], study._instances[key]
    goal, seed = _settings(study, instance), study._design.study["seed"]
    with study._document.at("instances", instance, "recommendation"):
        if votes is None:
            if study._design.study["instances"][instance].get("recommendation") is not None:
                raise InputError("it needs votes, but the file holds a matrix. Remove this key.")
            return []
        newcomers = goal.newcomers(votes.unvoted, preferences.arms)
        limits = goal.percentile_limits(costs.resources)
    phases = _by_phase(votes, preferences, costs, limits, seed)

    def best_mix(problem: ProblemSpec, beliefs: ScoreBeliefs, spending: CallCosts) -> BestMix:
        budget, fee = np.array(problem.budget_per_call), np.array(problem.fee or 0.0)
        left_out = len(votes.unvoted) - len(newcomers)
        return BestMix(beliefs, costs, spending, budget, seed, goal, fee, newcomers, left_out)

    return [{name: best_mix(problem, *own) for name, own in phases.items()} for problem in problems]


def _settings(study: Study, instance: str) -> RecommendationSection:
    given = study._design.study["instances"][instance].get("recommendation")
    return RecommendationSection.model_validate(given or {})


def _by_phase(
    votes: InstanceVotes,
    preferences: Preferences,
    costs: Costs,
    limits: list[PercentileLimit],
    seed: int,
) -> dict[str, tuple[ScoreBeliefs, CallCosts]]:
    """Contexts share the budget, so they are one phase, with an empty name.

    Phases do not, since a past one cannot save for the next.
    """
    arms, situations = preferences.arms, preferences.situations
    scores = borda_scores(preferences.matrices)
    sources = [
        replace(own, context=votes.situation) if own else scores[index]
        for index, own in enumerate(votes.parts)
    ]
    parts, tables = believe(sources, len(scores), costs, seed), costs.by_situation(len(scores))
    if situations and situations.in_order:
        return {
            name: (ScoreBeliefs(arms, [parts[phase]]), CallCosts(tables_of(tables, phase), limits))
            for phase, name in enumerate(situations.names)
        }
    contexts = (situations.names, situations.weights) if situations else ()
    return {"": (ScoreBeliefs(arms, parts, *contexts), CallCosts(tables, limits))}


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
