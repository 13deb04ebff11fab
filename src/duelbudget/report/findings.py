"""What a study found. Each finding stands alone, and its numbers are those of the page's tables."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from duelbudget.analysis.estimates import Estimate
from duelbudget.analysis.marks import best_and_tied, marks
from duelbudget.analysis.means import mean_outcome, summed
from duelbudget.analysis.summary import Summary, by_policy, by_setting, grouped, selected
from duelbudget.engine.answers import best_answer
from duelbudget.model.problem import Problem
from duelbudget.model.solution import Optimum
from duelbudget.report.tables.printed import RegretColumn, regret_columns
from duelbudget.report.tables.regret import BENCHMARKS
from duelbudget.report.tables.slopes import span
from duelbudget.study import outcomes
from duelbudget.study.design import Design, Point, ProblemSpec, named
from duelbudget.support.words import MOST_NAMES, counted, cut, joined, percent, plain, whole
from duelbudget.votes.recommendation.program import WITHIN
from duelbudget.votes.recommendation.wording import amount, mix_text

# The algorithms behind the published figures, whose names there are those of other rules.
RELEASED = {
    "released_vigilant": "is not the paper's Algorithm 1",
    "released_dexp3": "is uniform play",
    "released_dts": "is not Wu and Liu's algorithm",
}
MEASURES = {
    "regret": "{}",
    "regret_per_round": "{}, for each round,",
    "share_of_opt": "share of the benchmark, after its {},",
}
MOST_LINES = 3  # of a figure, whose slopes are told


def learners(summaries: Iterable[Summary], objective: str) -> list[Summary]:
    """Those that a finding may rank by regret."""
    return [s for s in summaries if objective in s.scores and s.is_ranked]


def shows_best_answer(design: Design, spec: ProblemSpec) -> bool:
    """Whether a problem's best mix is the one to serve, and not the benchmark's."""
    if spec.serving_budget:
        return design.seeks_answer(spec) or not spec.budget
    return design.seeks_answer(spec) and spec.has_horizon


def best_to_serve(spec: ProblemSpec, problem: Problem) -> list[str]:
    """The finding of a study that has neither votes nor learners, if it `shows_best_answer`."""
    shares, name = best_answer(problem), named(spec.instance, spec.point)
    within = " within the serving budget" if spec.serving_budget else ""
    start = f"The best mix{within} for {name} is"
    if (shares @ problem.costs.mean.mean(axis=0) > WITHIN * problem.serving_budget).any():
        start = f"No mix keeps the serving budget for {name}. The closest is"
    mix, score = mix_text(problem.arms, shares), float(shares @ problem.preferences.borda)
    return [f"{start} {mix}. It wins {percent(score)} of duels against a random rival."]


def best_mix(spec: ProblemSpec, problem: Problem, optimum: Optimum) -> list[str]:
    """The finding of any other study that has neither votes nor learners."""
    if (mixture := optimum.benchmark) is None or not (played := sum(mixture.x) + sum(mixture.y)):
        return []
    mix = mix_text(problem.arms, np.add(mixture.x, mixture.y) / played)
    score = mixture.value / spec.horizon / played
    over = f", over all its {problem.situations.kind}s," if problem.situations else ""
    within = " within the budget" if spec.has_budget else ""
    early = not math.isclose(played, 2, rel_tol=1e-6)
    return [
        f"The best mix{within} for {named(spec.instance, spec.point)}{over} is {mix}. "
        f"It wins {percent(score)} of duels against a random rival"
        + (f", but lasts only {percent(played / 2)} of the rounds." if early else ".")
    ]


def released_rules(design: Design, labels: Collection[str]) -> str:
    """What to know of any of these policies that stand for the published curves."""
    facts = [
        f"{display_name(design, label).partition(' (')[0]} {RELEASED[algorithm]}"
        for algorithm in RELEASED
        for label in labels
        if design.policies[label].algorithm == algorithm
    ]
    start = "This policy follows" if len(facts) == 1 else "These policies follow"
    source = "the authors' released code for “Think Before You Duel”"
    return f"{start} {source}: {joined(facts)}." if facts else ""


def ranking(design: Design, summaries: Sequence[Summary]) -> list[str]:
    """Which learners have least regret by the first objective, as its table for a paper has it."""
    objective = design.objectives[0]
    if not (ranked := learners(summaries, objective)):
        return []
    names = {s.policy_name: _name(design, s.policy, s.policy_point) for s in ranked}
    columns = regret_columns(ranked, objective)
    unit = "instance" if len(columns) == len({column.label for column in columns}) else "setting"
    totals = summed([column.regrets for column in columns])
    if 2 * len(totals) <= len(names):  # at most half of the learners ran on everything
        met = [column for column in columns if len(column.regrets) > 1]
        return [_most_often_best(design, met, names, unit)] if met else []

    regret = _against(design, objective, (kind for own in columns for kind in own.benchmarks))
    best, *tied = leaders = best_and_tied(totals)
    text = f"{_scope(columns, unit)}, {_least(leaders, totals, names, regret)}"
    if not tied and len({summary.problem for summary in ranked}) == 1:
        score = next(s for s in ranked if s.policy_name == best).scores[objective]
        if score.regret > 0 < score.benchmark:
            text += f" That is {percent(score.regret / score.most_regret)} of the benchmark."
    elif not tied and len(columns) > 1 and len(totals) > 1:
        wins = sum(best in best_and_tied(column.regrets) for column in columns)
        text += f" It is best or tied on {'each' if wins == len(columns) else wins} of them."
    if others := [name for name in totals if name not in leaders]:
        following = min(others, key=lambda name: totals[name].mean)
        text += f" Next is {names[following]}, with {whole(totals[following].mean)}."
        if following not in marks(totals):
            text += " Single runs cannot tell that gap from chance."
    if absent := [shown for name, shown in names.items() if name not in totals]:
        text += f" This leaves out {joined(absent)}, which did not run on every {unit}."
    return [text]


def figure_findings(
    design: Design, summaries: Sequence[Summary], fits: Sequence[Any], of_steps: list[str]
) -> list[str]:
    """The steps' findings, after what the opening figure shows and before any other's slopes."""
    found = identification(design, summaries)
    if not found or any(summary.is_ranked for summary in summaries):
        found += of_steps
    for place, name in enumerate(design.study["figures"]):
        figure = design.figures[name]
        slopes = growth(design, figure, summaries, [fit for fit in fits if fit["figure"] == name])
        found = found + slopes if place else (slopes or trend(design, figure, summaries)) + found
    return found


def identification(design: Design, summaries: Sequence[Summary]) -> list[str]:
    """What each policy that answers spends and how often it errs, on the study's first problem."""
    if not (settings := by_setting(summary for summary in summaries if summary.outcomes)):
        return []
    first_figure: dict[str, Any] = next(iter(design.study["figures"].values()), {})
    order = [*(first_figure.get("instances") or ()), *design.study["instances"]]
    here = min(settings, key=lambda own: order.index(own[0].instance))
    resources, parts = here[0].resources, []
    for own in by_policy(here).values():
        measures = "cost_to_stop" if resources else "rounds_to_stop", "error_rate", "share_stopped"
        cost, wrong, stopped = (mean_outcome(own, measure).mean for measure in measures)
        text = f"{_name(design, own[0].policy, own[0].policy_point)} "
        spends = f"spends {amount(cost, resources[0])}" if resources else ""
        text += spends or f"takes {plain(cost)} duels"
        text += f", stops in {percent(stopped)} of runs" if stopped < 1 else ""
        runs = sum(summary.repetitions for summary in own)
        text += f" and is wrong in {round(wrong * runs):,} of {counted(runs, 'run')}"
        parts.append((cost, text))
    where = named(display_name(design, here[0].instance), here[0].setting)
    each = "; ".join(cut([text for _, text in sorted(parts)]))
    return [f"To name the best on {where}, on average, {each}."]


def growth(
    design: Design, figure: Mapping[str, Any], summaries: Sequence[Summary], fits: Sequence[Any]
) -> list[str]:
    """The log-log slopes of a figure's lines. If a line's ranges disagree, it has no one slope."""
    fitted = (fit for fit in fits if not math.isnan(fit["slope"]))
    lines = grouped(fitted, lambda fit: (fit["instance"], fit["policy"]))
    shown, sentences = selected(summaries, figure), []
    for (instance, policy), own in list(lines.items())[:MOST_LINES]:
        line = (s for s in shown if (s.instance, s.policy) == (instance, policy))
        if not (measure := outcomes.MEASURES.get(figure["y"])):
            measure = MEASURES[figure["y"]].format(_regret_of(design, figure["objective"], line))
        start = f"On {display_name(design, instance)}, {_name(design, policy, {})}'s {measure} has"
        if max(fit["slope_low"] for fit in own) > min(fit["slope_high"] for fit in own):
            slopes = "; ".join(f"{fit['slope']:.2f} for {span(fit)}" for fit in own)
            sentences.append(f"{start} no single log-log slope: it is {slopes}.")
        else:
            fit = own[0]
            sentences.append(
                f"{start} a log-log slope of {fit['slope']:.2f} for {span(fit)} "
                f"(95% interval {fit['slope_low']:.2f} to {fit['slope_high']:.2f})."
            )
    return [" ".join(sentences)] if sentences else []


def trend(design: Design, figure: Mapping[str, Any], summaries: Sequence[Summary]) -> list[str]:
    """From one end of a sweep figure's first panel to the other, for its lowest line."""
    if figure["kind"] != "sweep" or figure["y"] != "regret" or figure["lines"]:
        return []
    x, objective = figure["x"], figure["objective"]
    shown = learners(selected(summaries, figure), objective)
    swept = [s for s in shown if s.instance == shown[0].instance and x in s.point]
    if not swept or not all(type(s.point[x]) in (int, float) for s in swept):
        return []

    def regret(own: Iterable[Summary]) -> float:
        return fmean(summary.scores[objective].regret for summary in own)

    line = min(grouped(swept, lambda summary: summary.policy).values(), key=regret)
    points = grouped(line, lambda summary: summary.point[x])
    low, high = min(points), max(points)
    if low == high:
        return []
    return [
        f"On {display_name(design, line[0].instance)}, {_name(design, line[0].policy, {})}'s mean "
        f"{_regret_of(design, objective, line)} is {whole(regret(points[low]))} at {x} "
        f"{plain(low, 10)}, and {whole(regret(points[high]))} at {x} {plain(high, 10)}."
    ]


def _least(
    leaders: Sequence[str], totals: Mapping[str, Estimate], names: Mapping[str, str], regret: str
) -> str:
    each = [f"{names[name]} ({whole(totals[name].mean)})" for name in leaders]
    if len(leaders) == len(totals) > 1:  # which says more of the runs than of the learners
        return (
            f"no learner can be told from the best by its {regret}, which goes from {each[0]} to "
            f"{each[-1]}. More runs or seeds may rank them."
        )
    if len(leaders) > 1:
        tied = joined(each) if len(each) <= MOST_NAMES else f"from {each[0]} to {each[-1]}"
        return f"{len(leaders):,} learners are statistically tied for the least {regret}: {tied}."
    best, least = names[leaders[0]], totals[leaders[0]]
    value = whole(least.mean)
    if (margin := least.margin) > 1e-9 * abs(least.mean):
        value += f" ± {margin:,.0f}" if margin >= 10 else f" ± {plain(margin, 2)}"
    if len(totals) == 1:
        return f"{best}'s {regret} is {value}."
    return f"{best} has the least {regret}: {value}."


def _most_often_best(
    design: Design, met: Sequence[RegretColumn], names: Mapping[str, str], unit: str
) -> str:
    """How often each learner is best or tied, in the columns where it `met` a rival."""
    entered = Counter(name for column in met for name in column.regrets)
    wins = Counter(name for column in met for name in best_and_tied(column.regrets))
    counts = [f"{names[n]} on {won:,} of its {entered[n]:,}" for n, won in wins.most_common()]
    kinds = (kind for column in met for kind in column.benchmarks)
    return (
        f"Learners meet on {counted(len(met), unit)}, but not all on the same ones, so no total "
        f"ranks them all. Best or tied by {_against(design, design.objectives[0], kinds)}: "
        f"{joined(counts)}."
    )


def _scope(columns: Sequence[RegretColumn], unit: str) -> str:
    sizes = {column.problems for column in columns}
    if len(columns) == 1:
        return "In simulation" if sizes == {1} else f"Averaged over {max(sizes):,} problems"
    scope = f"Summed over the {len(columns):,} {unit}s"
    if len(sizes) > 1:
        return f"{scope}, with a mean for any that has several problems"
    return scope if sizes == {1} else f"{scope}, each a mean of {max(sizes):,} problems"


def _regret_of(design: Design, objective: str, summaries: Iterable[Summary]) -> str:
    return _against(design, objective, (s.scores[objective].benchmark_kind for s in summaries))


def _against(design: Design, objective: str, kinds: Iterable[str]) -> str:
    first, *others = (BENCHMARKS[kind] for kind, _ in Counter(sorted(kinds)).most_common())
    also = f" (in places, {' or '.join(others)})" if others else ""
    return f"{design.regret_name(objective)} against {first}{also}"


def _name(design: Design, label: str, point: Point) -> str:
    name = display_name(design, label)
    is_disguised = design.policies[label].algorithm in RELEASED and "released" not in name.lower()
    return named(f"the released {name}" if is_disguised else name, point)


def display_name(design: Design, label: str) -> str:
    """What the figures call it, unless that needs mathematics."""
    name = " ".join((design.style.get("names") or {}).get(label, "").split())
    return name if name and "$" not in name else label
