"""The tables of policies that stop and name an answer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from duelbudget.analysis.means import interval, mean_outcome
from duelbudget.analysis.summary import Summary, by_policy, by_setting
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


def identification_tables(summaries: Sequence[Summary]) -> list[Table]:
    """A row for each experiment and resource, and again averaged over any swept seeds."""
    if not (answering := [summary for summary in summaries if summary.outcomes]):
        return []
    each = _table("identification", (_rows([s], s.instance_point) for s in answering))
    groups = [own for setting in by_setting(answering) for own in by_policy(setting).values()]
    if len(groups) == len(answering):
        return [each]
    means = (_rows(own, own[0].setting) for own in groups)
    return [replace(each, views=()), _table("identification_over_seeds", means)]


def _table(name: str, parts: Iterable[Iterable[list[Any]]]) -> Table:
    frame = frame_of(chain.from_iterable(parts), [*COLUMNS, "instance_name", "policy_name"])
    labels = [*NAMES, ("resource", "{resource}")] if frame.resource.nunique() > 1 else NAMES
    return Table(name, frame[COLUMNS], [View("Finding the best", CAPTION, frame, labels, SHOWN)])


def _rows(own: Sequence[Summary], point: Point) -> Iterator[list[Any]]:
    first, runs = own[0], sum(summary.repetitions for summary in own)
    for number, resource in enumerate(first.resources or [""]):
        row: list[Any] = [first.instance, first.policy, runs, first.tolerance]
        for measure in MEASURES:
            is_cost = measure == "cost_to_stop"
            estimate = mean_outcome(own, cost_measure(number) if is_cost else measure)
            values = estimate.mean, *interval(estimate, measure)
            row += [None] * 3 if is_cost and not first.resources else values
        names = named(first.instance, point), first.policy_name
        yield [*row, resource, point_text(joint_point(point, first.policy_point)), *names]
