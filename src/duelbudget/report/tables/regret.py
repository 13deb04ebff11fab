"""Tables of regret: by experiment, compared, summed, swept and over time."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from duelbudget.analysis.estimates import LEVEL
from duelbudget.analysis.marks import UNMARKED, against_best_rival, marks_by_problem
from duelbudget.analysis.means import mean_measure, mean_regret, summed_regret
from duelbudget.analysis.summary import (
    Summary,
    by_instance,
    by_policy,
    grouped,
    selected,
    swept_keys,
)
from duelbudget.report.tables.table import Frame, Table, TextTable, View, frame_of
from duelbudget.study.design import DRAW, Design, label_order, point_text, value_text, without_draw
from duelbudget.support.files import safe_name
from duelbudget.support.words import capitalised
from duelbudget.votes.recommendation.beliefs import interval

WHO = "instance", "policy", "objective"
MEASURES = (
    *("repetitions", "benchmark", "reward_mean", "reward_sd"),
    *("regret_mean", "regret_low", "regret_high", "rounds_mean", "benchmark_kind"),
)
REGRET_COLUMNS = [*WHO, *MEASURES, "point"]
LABELS = "instance", "policy", "point", "instance_name", "policy_name"
NAMES = [("instance", "{instance_name}"), ("policy", "{policy_name}")]
REGRET = ("regret", "{regret_mean:.1f}"), ("95% interval", "{regret_low:.1f} to {regret_high:.1f}")
TEST = (
    f"Best is the learner with the least mean regret. Tied means that a t-test at {LEVEL:.0%}, "
    "corrected for every pair that could have come first and last, cannot tell it from the best. "
    "Oracles, and policies that stop to name an answer, are never marked."
)
BENCHMARKS = {
    "opt": "OPT",
    "opt_early_stop": "early-stop OPT",
    "opt_per_phase": "the best mix for each phase",
    "opt_fixed": "the best mix that never changes",
}
WIDEST_TOTALS = 10  # instances
SIGNS = {"opt_early_stop": "†", "opt_fixed": " (f)", "opt_per_phase": " (p)"}


def labels(summary: Summary) -> tuple[str, ...]:
    """The values of LABELS: three for a CSV file, and two for reading."""
    names = summary.instance_name, _policy_name(summary)
    return summary.instance, summary.policy, point_text(summary.point), *names


def _policy_name(summary: Summary) -> str:
    return f"{summary.policy_name} (oracle)" if summary.oracle else summary.policy_name


def measures(summary: Summary, objective: str) -> list[Any]:
    """The values of MEASURES."""
    score = summary.scores.get(objective)
    if score is None:
        return [summary.repetitions, *[None] * 6, summary.rounds_mean, None]
    margin = score.regret_scale * summary.interval * score.sd[-1]
    return [
        *(summary.repetitions, score.benchmark, score.mean[-1], score.sd[-1], score.regret),
        *(score.regret - margin, score.regret + margin, summary.rounds_mean, score.benchmark_kind),
    ]


def regret_frame(design: Design, summaries: Sequence[Summary]) -> Frame:
    """A row for each experiment and objective."""
    rows = (
        [*labels(s), objective, *measures(s, objective), s.problem, s.is_ranked]
        for s in summaries
        for objective in design.objectives
    )
    return frame_of(rows, [*LABELS, "objective", *MEASURES, "problem", "is_ranked"])


def by_objective(design: Design, frame: Frame) -> list[tuple[str, Frame]]:
    """The name of each objective's regret, to start a title, with its rows."""
    parts = ((name, frame[frame.objective == name]) for name in design.objectives)
    return [(capitalised(design.regret_name(name)), rows) for name, rows in parts if len(rows)]


def footnotes(benchmarks: Collection[str]) -> str:
    used = (kind for kind in SIGNS if kind in benchmarks)
    return "".join(f" {SIGNS[kind].strip()} Regret is against {BENCHMARKS[kind]}." for kind in used)


def regret_tables(design: Design, summaries: Sequence[Summary]) -> list[Table]:
    """Marks go in comparison.csv, so that adding a policy changes no row of regret.csv."""
    frame = regret_frame(design, summaries)
    found = [marks_by_problem(summaries, objective) for objective in design.objectives]
    marks = (own.get(place, UNMARKED) for place in range(len(summaries)) for own in found)
    scored = frame.join(frame_of(marks, ["mark", "p_value"]))
    scored = scored.dropna(subset="benchmark_kind", ignore_index=True)
    caption = f"Mean over the runs, with Student's t interval. {TEST}"
    views = [
        View(
            name,
            caption + footnotes(set(own.benchmark_kind)),
            own.assign(sign=own.benchmark_kind.map(SIGNS)).sort_values(["problem", "regret_mean"]),
            [*NAMES, ("mark", "{mark}")],
            [("OPT", "{benchmark:.1f}{sign}"), *REGRET, ("stops at round", "{rounds_mean:.0f}")],
            bold="mark",
        )
        for name, own in by_objective(design, _without_answering(design, scored))
    ]
    return [
        Table("regret", frame[REGRET_COLUMNS], views),
        Table("comparison", scored[[*WHO, "regret_mean", "mark", "p_value", "point"]]),
    ]


def _without_answering(design: Design, frame: Frame) -> Frame:
    return frame[~frame.policy.isin([name for name, own in design.policies.items() if own.answers])]


def totals_table(design: Design, summaries: Sequence[Summary]) -> Table:
    """Regret summed over each instance's grid points, and over the study (no instance named)."""
    columns = [*WHO, "cases", "regret_sum", "point", "regret_sum_low", "regret_sum_high"]
    rows = (row for objective in design.objectives for row in _total_rows(summaries, objective))
    frame = frame_of(rows, [*columns, "policy_name"])
    parts = by_objective(design, _without_answering(design, frame))
    views = [_totals_view(name, own) for name, own in parts if len(design.problems) > 1]
    return Table("totals", frame[columns], views)


def _totals_view(name: str, totals: Frame) -> TextTable:
    """A row for each policy, from the least sum up, and a column for each of a few instances."""
    instances = sorted(set(totals.instance) - {""}, key=label_order)
    instances = instances if len(instances) <= WIDEST_TOTALS else []
    sums = totals.pivot(index="policy_name", columns="instance", values="regret_sum")
    wide = sums[instances].set_axis([f"sum_{i}" for i in range(len(instances))], axis="columns")
    numbers = [(instance, f"{{sum_{i}:.0f}}") for i, instance in enumerate(instances)]
    wide = wide.join(totals[totals.instance == ""].set_index("policy_name"))
    wide["margin"] = wide.regret_sum_high - wide.regret_sum
    return View(
        f"{name}, summed",
        "Mean regret, added up over any grid points of each instance, and over all. ± is the "
        "half-width of the last sum's 95% interval.",
        wide.sort_values("regret_sum", kind="stable").reset_index(),
        [("policy", "{policy_name}")],
        [*numbers, ("all", "{regret_sum:.0f} ± {margin:.0f}")],
    )


def _total_rows(summaries: Sequence[Summary], objective: str) -> Iterator[list[Any]]:
    scored = [summary for summary in summaries if objective in summary.scores]
    problems = len({summary.problem for summary in scored})
    for _, own in sorted(by_policy(scored).items()):
        first, parts = own[0], by_instance(own)
        if len(own) == problems:
            parts[""] = own
        for instance, part in parts.items():
            total, point = summed_regret(part, objective), point_text(first.policy_point)
            row = instance, first.policy, objective, len(part), total.mean, point
            yield [*row, total.mean - total.margin, total.mean + total.margin, _policy_name(first)]


def losses_table(design: Design, summaries: Sequence[Summary]) -> Table:
    """Every problem on which a figure's `focus` has more regret than the best of its rivals."""
    figures = (figure for figure in design.figures.values() if figure.get("focus"))
    rows = (row for figure in figures for row in _loss_rows(summaries, figure))
    columns = "rival", "regret_mean", "rival_regret_mean", "p_value"
    frame = frame_of(rows, [*LABELS, "objective", *columns, "is_significant"])
    caption = (
        f"Significant is by Welch's two-sided t-test at {LEVEL:.0%} in each row, corrected for the "
        "number of rivals that the best was chosen from."
    )
    names = [*NAMES, ("beaten by", "{rival}")]
    numbers = [
        ("regret", "{regret_mean:.1f}"),
        ("rival's regret", "{rival_regret_mean:.1f}"),
        ("significant", "{is_significant}"),
    ]
    views = [
        View(f"{name}: where it loses", caption, own, names, numbers)
        for name, own in by_objective(design, frame)
    ]
    nothing = View("Where it loses", "It loses on no case.", frame, names)
    return Table("losses", frame[[*WHO, *columns, "point"]], views or [nothing])


def _loss_rows(summaries: Sequence[Summary], figure: Mapping[str, Any]) -> Iterator[list[Any]]:
    objective, focus = figure["objective"], figure["focus"]
    for own in grouped(selected(summaries, figure), lambda summary: summary.problem).values():
        rivals = [s for s in own if s.policy != focus and s.is_ranked]
        theirs = [mean_regret([rival], objective) for rival in rivals]
        for loser in (s for s in own if s.policy == focus and rivals):
            ours = mean_regret([loser], objective)
            best, p_value = against_best_rival(ours, theirs)
            is_significant = None if math.isnan(p_value) else p_value < LEVEL  # not of single runs
            if ours.mean > theirs[best].mean:
                test = ours.mean, theirs[best].mean, p_value, is_significant
                yield [*labels(loser), objective, rivals[best].policy_name, *test]


def draws_table(design: Design, summaries: Sequence[Summary]) -> Table:
    """Regret over true matrices that are drawn from the votes' posterior."""
    drawn = (summary for summary in summaries if DRAW in summary.instance_point)
    pooled = [replace(s, instance_point=without_draw(s.instance_point)) for s in drawn]
    draws = regret_frame(design, pooled).dropna(subset="regret_mean")
    learners = draws.loc[draws.is_ranked].groupby(["problem", "objective"])
    draws = draws.assign(is_best=learners.regret_mean.rank(method="min").eq(1).astype(float))
    frame = draws.groupby([*LABELS, "objective"], as_index=False).agg(
        first_problem=("problem", "min"),
        draws=("problem", "size"),
        regret_mean=("regret_mean", "mean"),
        regret_low=("regret_mean", lambda regrets: interval(regrets)[0]),
        regret_high=("regret_mean", lambda regrets: interval(regrets)[1]),
        chance_best=("is_best", "mean"),
    )
    frame["place"] = frame.objective.map(design.objectives.index)
    frame = frame.sort_values(["place", "first_problem", "regret_mean"], ignore_index=True)
    caption = (
        "Each draw is a true matrix that the votes allow. The interval holds 95% of the draws' "
        "mean regrets, or all of them if there are fewer than 40, so it covers the votes' sampling "
        "error. A learner is best in a draw if none has less mean regret there."
    )
    numbers = [*REGRET, ("best in", "{chance_best:.0%}"), ("draws", "{draws:.0f}")]
    views = [
        View(f"{name} over the posterior", caption, own, NAMES, numbers)
        for name, own in by_objective(design, frame)
    ]
    columns = "draws", "regret_mean", "regret_low", "regret_high", "chance_best"
    return Table("regret_over_draws", frame[[*WHO, *columns, "point"]], views)


def sweep_tables(summaries: Sequence[Summary]) -> Iterator[Table]:
    """For each instance with a sweep on it, a tidy table with a column for each swept key."""
    derived = "regret_per_round", "share_of_opt"
    for instance, own in by_instance(summaries).items():
        if not (keys := swept_keys(own)):
            continue
        rows = (
            [instance, s.policy, objective]
            + [flat(s.point.get(key)) for key in keys]
            + measures(s, objective)
            + [mean_measure([s], objective, name).mean for name in derived]
            for s in own
            for objective in s.scores
        )
        names = [f"policy.{key}" if key in (*WHO, *MEASURES, *derived) else key for key in keys]
        frame = frame_of(rows, [*WHO, *names, *MEASURES, *derived])
        yield Table(f"sweep_{safe_name(instance)}", frame)


def flat(value: Any) -> Any:
    """A swept key's value, as one cell."""
    return value_text(value) if isinstance(value, list | dict) else value


def curves_frame(summaries: Sequence[Summary]) -> Frame:
    rows = []
    for s in summaries:
        point = point_text(s.point)
        for objective, score in s.scores.items():
            values = zip(s.checkpoints, score.mean, score.sd, score.regret_curve, strict=True)
            rows += [[s.instance, s.policy, objective, *row, point] for row in values]
    return frame_of(rows, [*WHO, "round", "reward_mean", "reward_sd", "regret_mean", "point"])


def detail_tables(summaries: Sequence[Summary]) -> Iterator[Table]:
    """Reward and spend over time, and plays."""
    yield Table("curves", curves_frame(summaries).drop(columns="regret_mean"))
    spend, plays = [], []
    for s in summaries:
        point = point_text(s.point)
        for place, resource in enumerate(s.resources):
            values = zip(s.checkpoints, s.spend_mean[place], s.spend_sd[place], strict=True)
            spend += [[s.instance, s.policy, resource, *row, point] for row in values]
        plays += [[s.instance, s.policy, arm, *rates, point] for arm, rates in s.plays.items()]
    columns = "instance", "policy", "resource", "round", "spend_mean", "spend_sd", "point"
    yield Table("spend", frame_of(spend, columns))
    yield Table("plays", frame_of(plays, [*columns[:2], "arm", "share", "favourite_rate", "point"]))
