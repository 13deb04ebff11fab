"""The tables of policies that stop and name an answer."""

from collections.abc import Iterator, Sequence
from typing import Any

from duelbudget.analysis.identification import interval, mean_outcome, settings_of
from duelbudget.analysis.summary import Summary, grouped
from duelbudget.report.tables.regret import NAMES
from duelbudget.report.tables.table import Table, View, frame_of
from duelbudget.study.design import Point, joint_point, named, point_text
from duelbudget.study.outcomes import MEASURES, cost_measure

COLUMNS = [
    *("instance", "policy", "runs", "tolerance"),
    *(measure + end for measure in MEASURES for end in ("", "_low", "_high")),
    *("resource", "point"),
]
SHOWN = [
    (heading, f"{{{name}:{spec}}} ({{{name}_low:{spec}}} to {{{name}_high:{spec}}})")
    for heading, name, spec in (
        ("wrong", "error_rate", ".1%"),
        ("cost", "cost_to_stop", "plain"),
        ("stopped", "share_stopped", "percent"),
        ("simple regret", "simple_regret", ".4f"),
        ("rounds", "rounds_to_stop", "whole"),
    )
]
CAPTION = (
    "Means over the runs, with 95% intervals. Simple regret is how far the answer's Borda score is "
    "under the best, and one that passes the serving budget scores nothing. It is wrong if that is "
    "more than the tolerance. A run that did not stop gives its best guess, and counts its spend."
)


def identification_tables(
    summaries: Sequence[Summary], resources: Sequence[Sequence[str]]
) -> list[Table]:
    """A row for each experiment and resource, and again averaged over any swept seeds."""
    answering = [summary for summary in summaries if summary.outcomes]
    groups = grouped(answering, lambda s: (s.instance, point_text(settings_of(s)), s.policy_name))
    each = [([summary], summary.instance_point) for summary in answering]
    parts = {"identification": each}
    if len(groups) < len(answering):
        parts["identification_over_seeds"] = [(own, settings_of(own[0])) for own in groups.values()]
    tables = []
    for name, sets in parts.items():
        rows = (row for own, point in sets for row in _rows(own, point, resources[own[0].problem]))
        frame = frame_of(rows, [*COLUMNS, "instance_name", "policy_name"])
        labels = [*NAMES, ("resource", "{resource}")] if frame.resource.nunique() > 1 else NAMES
        views = [View("Finding the best", CAPTION, frame, labels, SHOWN)]
        tables.append(Table(name, frame[COLUMNS], views if name == [*parts][-1] else []))
    return tables if answering else []


def _rows(own: Sequence[Summary], point: Point, resources: Sequence[str]) -> Iterator[list[Any]]:
    first, runs = own[0], sum(summary.repetitions for summary in own)
    for number, resource in enumerate(resources or [""]):
        row: list[Any] = [first.instance, first.policy, runs, first.tolerance]
        for measure in MEASURES:
            is_cost = measure == "cost_to_stop"
            estimate = mean_outcome(own, cost_measure(number) if is_cost else measure)
            values = estimate.mean, *interval(estimate, measure)
            row += [None] * 3 if is_cost and not resources else values
        names = named(first.instance, point), first.policy_name
        yield [*row, resource, point_text(joint_point(point, first.policy_point)), *names]
