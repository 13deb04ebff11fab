"""The recommendation for an instance that is built from votes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from duelbudget.api.output import Output
from duelbudget.api.studies import Study
from duelbudget.model.contract import Optima
from duelbudget.model.costs import Costs
from duelbudget.model.objectives.borda import borda_scores
from duelbudget.model.preferences import Preferences
from duelbudget.optimum.benchmarks import solve
from duelbudget.report.page import Notes
from duelbudget.report.recommendation import Recommendation
from duelbudget.report.recommending import (
    curve_data,
    each_recommendation,
    notes_of,
    recommend_problem,
    warnings_of,
)
from duelbudget.report.tables.formats import as_json, from_json
from duelbudget.report.tables.recommendation import recommendation_tables, table_parts, title_of
from duelbudget.study.choosing import choose_problem
from duelbudget.study.design import DRAW, ProblemSpec
from duelbudget.study.document import within
from duelbudget.study.instance_votes import InstanceVotes
from duelbudget.study.recommendation_keys import RecommendationSection
from duelbudget.study.sections import parse
from duelbudget.support.errors import InputError
from duelbudget.support.files import write_json
from duelbudget.support.words import said_once
from duelbudget.votes.recommendation.beliefs import Belief, ScoreBeliefs, believe, draw_count
from duelbudget.votes.recommendation.best_mix import BestMix
from duelbudget.votes.recommendation.spending import CallCosts, PercentileLimit, tables_of
from duelbudget.votes.recommendation.wording import OPT_IS_THIN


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
    if not (mixes := mixes_of(study, [problem])):
        raise InputError(
            f"instance {instance!r} is not built from votes, so nothing tells how sure its matrix "
            "is. Give it votes, rankings or counts of wins; or use `solve` for its best mix."
        )
    return recommend_problem(problem, mixes[0], lambda problem: solve(study._problem(problem)))


def recommend_mixes(study: Study, optima: Sequence[Optima]) -> tuple[Output, list[dict[str, Any]]]:
    """The tables of all a study's recommendations, and their budget curves as plain data.

    Only an instance's first problem gets an answer, curves and next pairs, for its last phase.
    Of its curves, one whose budget binds is first.
    """
    design = study._design
    if not design.may_have_votes:
        return Output([]), []
    borda = {id(spec): own["borda"] for spec, own in zip(design.problems, optima, strict=True)}
    parts, curves, answers, notes, warnings = [], [], {}, [], []
    each = each_recommendation(design, partial(mixes_of, study), lambda spec: borda[id(spec)])
    for problem, found in each:
        notes += notes_of(design, problem, found)
        warnings += warnings_of(problem, found)
        is_first = (name := problem.instance) not in answers
        pairs = _settings(study, name).next_pairs if is_first else None
        parts += list(table_parts(problem, found, pairs))
        if is_first:
            about = {"instance": name, "title": title_of(problem, next(reversed(found.phases), ""))}
            curves += sorted(curve_data(about, found), key=lambda curve: not curve["binds"])
            answers[name] = about | {"sentences": found.summary, "details": found.details}
    told = Notes(notes=said_once(notes), warnings=said_once(warnings), answers=[*answers.values()])
    told.technical = said_once(each for each in warnings if OPT_IS_THIN in each[1])
    return Output(recommendation_tables(parts), told), curves


def write_recommendations(path: Path, output: Output, curves: list[dict[str, Any]]) -> Path:
    """A results folder holds no votes, so it keeps what was made of them."""
    tables = list(map(as_json, output.tables))
    return write_json(path, {"tables": tables, "curves": curves, "warnings": output.notes.warnings})


def recommendations_from_json(saved: Mapping[str, Any]) -> tuple[Output, list[dict[str, Any]]]:
    tables = list(map(from_json, saved["tables"]))
    return Output(tables, Notes(warnings=saved["warnings"])), saved["curves"]


def mixes_of(study: Study, problems: Sequence[ProblemSpec]) -> list[dict[str, BestMix]]:
    """For each of one instance's problems, by phase. There are none without votes."""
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
        new, limits = goal.newcomers(votes.unvoted, preferences.arms), list(_limits(goal, costs))
    phases = _by_phase(preferences, _beliefs(votes, preferences, costs, seed), costs, limits)

    def best_mix(problem: ProblemSpec, beliefs: ScoreBeliefs, spending: CallCosts) -> BestMix:
        budget, fee = np.array(problem.budget_per_call), np.array(problem.fee or 0.0)
        left_out = len(votes.unvoted) - len(new)
        return BestMix(beliefs, costs, spending, budget, seed, goal, fee, new, left_out)

    return [{name: best_mix(problem, *own) for name, own in phases.items()} for problem in problems]


def _settings(study: Study, instance: str) -> RecommendationSection:
    given = study._design.study["instances"][instance].get("recommendation")
    return parse(RecommendationSection, given or {})


def _limits(goal: RecommendationSection, costs: Costs) -> Iterator[PercentileLimit]:
    for index, limit in enumerate(goal.limits):
        with within("limits", index):
            yield PercentileLimit(limit.position(costs.resources), limit.percentile, limit.at_most)


def _beliefs(
    votes: InstanceVotes, preferences: Preferences, costs: Costs, seed: int
) -> list[Belief]:
    """For each context or phase. One set of votes has them all, or else each has its own data."""
    scores, rng = borda_scores(preferences.matrices), np.random.default_rng(seed)
    draws, each = draw_count(len(preferences.arms), len(scores)), len(scores) // len(votes.parts)
    beliefs = []
    for own, given in zip(votes.parts, scores, strict=False):
        if own:
            beliefs += believe(replace(own, context=votes.situation), each, costs, draws, rng)
        else:
            beliefs.append(Belief(given, np.tile(given, (draws, 1))))
    return beliefs


def _by_phase(
    preferences: Preferences, parts: list[Belief], costs: Costs, limits: list[PercentileLimit]
) -> dict[str, tuple[ScoreBeliefs, CallCosts]]:
    """Contexts share the budget, so they are one phase, with an empty name.

    Phases do not, since a past one cannot save for the next.
    """
    arms, situations = preferences.arms, preferences.situations
    tables = costs.by_situation(len(parts))
    if situations and situations.in_order:
        return {
            name: (ScoreBeliefs(arms, [parts[phase]]), CallCosts(tables_of(tables, phase), limits))
            for phase, name in enumerate(situations.names)
        }
    contexts = (situations.names, situations.weights) if situations else ()
    return {"": (ScoreBeliefs(arms, parts, *contexts), CallCosts(tables, limits))}
