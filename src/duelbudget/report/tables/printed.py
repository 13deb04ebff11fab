"""The table that papers print: policies by instances, with intervals, marks and totals."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from duelbudget.analysis.estimates import Estimate
from duelbudget.analysis.marks import UNMARKED, marks
from duelbudget.analysis.means import policy_means, summed
from duelbudget.analysis.summary import Summary, by_instance, by_setting, grouped
from duelbudget.model.objectives import short_name
from duelbudget.report.names import table_name
from duelbudget.report.tables.regret import SIGNS, TEST, footnotes
from duelbudget.report.tables.table import Frame, Table, TextTable, fill, frame_of
from duelbudget.study.design import Design, Point, named, point_text
from duelbudget.support.files import safe_name
from duelbudget.support.words import capitalised

MOST_SETTINGS = 12  # of a swept instance that get a column each
MOST_COLUMNS = 12  # past which instances go down the page, if the policies are fewer
ENTRY = "{mean:.{digits}f} ± {margin:.{digits}f}"


@dataclass
class RegretColumn:
    """An instance, one setting of it, or a sum. `regrets` is by the policy's name."""

    label: str
    point: Point
    regrets: dict[str, Estimate]
    benchmarks: set[str]
    problems: int = 1  # that each entry is the mean of


class Entry(NamedTuple):
    mean: float | None = None
    margin: float | None = None
    mark: str | None = None
    text: str = ""


def printed_tables(design: Design, summaries: Sequence[Summary]) -> Iterator[Table]:
    for objective in design.objectives:
        if not (scored := [summary for summary in summaries if objective in summary.scores]):
            continue
        columns = _with_sums(regret_columns(scored, objective), design.study.get("subtotals", {}))
        last = {name: regret.mean for name, regret in columns[-1].regrets.items()}
        policies = list({summary.policy_name: summary for summary in scored}.values())
        policies.sort(key=lambda own: (not own.oracle, last.get(own.policy_name, math.inf)))
        entries = [list(_entries(column, policies)) for column in columns]
        view = _view(design, objective, policies, columns, entries)
        name = f"regret_{safe_name(short_name(objective))}"
        yield Table(name, _frame(policies, columns, entries), [view])


def regret_columns(summaries: Sequence[Summary], objective: str) -> list[RegretColumn]:
    """One for each setting. Seeds are averaged, and so is a grid that is too large to print."""
    columns = []
    for instance, own in by_instance(summaries).items():
        settings = by_setting(own)
        apart = len(settings) <= MOST_SETTINGS
        for group in settings if apart else [own]:
            regrets, point = policy_means(group, objective), group[0].setting if apart else {}
            benchmarks = {summary.scores[objective].benchmark_kind for summary in group}
            problems = {summary.problem for summary in group}
            columns.append(RegretColumn(instance, point, regrets, benchmarks, len(problems)))
    return columns


def _with_sums(every: list[RegretColumn], subtotals: Mapping[str, list[str]]) -> list[RegretColumn]:
    """Each subtotal after its instances, then the other instances, then the total."""
    by_label = grouped(every, lambda column: column.label)
    columns, left = [], dict(by_label)
    for label, instances in sorted(subtotals.items()):
        if all(instance in by_label for instance in instances):
            columns += [column for instance in instances for column in left.pop(instance, ())]
            terms = [column.regrets for instance in instances for column in by_label[instance]]
            columns.append(RegretColumn(label, {}, summed(terms), set()))
    columns += [column for own in left.values() for column in own]
    label = "total"
    while label in by_label or label in subtotals:
        label += " of all"
    if len(every) > 1:
        columns.append(RegretColumn(label, {}, summed([own.regrets for own in every]), set()))
    return [column for column in columns if column.regrets]


def _entries(column: RegretColumn, policies: Sequence[Summary]) -> Iterator[Entry]:
    """A column's entries all have as many decimals as its largest needs for three digits."""
    learners = {policy.policy_name for policy in policies if policy.is_ranked}
    found = marks({name: own for name, own in column.regrets.items() if name in learners})
    largest = max(abs(regret.mean) for regret in column.regrets.values())
    digits = sum(largest < bound for bound in (100, 10, 1))
    for name in (policy.policy_name for policy in policies):
        if name not in column.regrets:
            yield Entry()
            continue
        mean, margin = column.regrets[name].mean, column.regrets[name].margin
        # "± 0" would claim that the runs do not vary.
        shown = max(margin, 10**-digits) if margin > 1e-9 * largest else margin
        text = fill(ENTRY, {"mean": mean, "margin": shown, "digits": digits})
        yield Entry(mean, margin, found.get(name, UNMARKED).mark, text)


def _frame(
    policies: Sequence[Summary], columns: Sequence[RegretColumn], entries: list[list[Entry]]
) -> Frame:
    header = ["policy", "point"]
    rows: list[list[Any]] = [[own.policy, point_text(own.policy_point)] for own in policies]
    for column, own in zip(columns, entries, strict=True):
        name = named(column.label, column.point)
        while set(headings := [name, f"{name} margin", f"{name} mark"]).intersection(header):
            name += "_"
        header += headings
        for row, entry in zip(rows, own, strict=True):
            row += entry.mean, entry.margin, entry.mark
    return frame_of(rows, header)


def _view(
    design: Design,
    objective: str,
    policies: Sequence[Summary],
    columns: Sequence[RegretColumn],
    entries: Sequence[Sequence[Entry]],
) -> TextTable:
    policy_names, column_names = [], []
    for policy in policies:
        note = " (oracle)" if policy.oracle else " (not ranked)" if policy.outcomes else ""
        policy_names.append(table_name(design.style, policy.policy, policy.policy_point) + note)
    for column in columns:
        note = "".join(sign for kind, sign in SIGNS.items() if kind in column.benchmarks)
        note += f", mean of {column.problems:,}" if column.problems > 1 else ""
        column_names.append(table_name(design.style, column.label, column.point) + note)
    header, names, lines = ["policy", *column_names], policy_names, [*zip(*entries, strict=True)]
    if len(columns) > max(MOST_COLUMNS, len(policies)):
        header, names, lines = ["instance", *policy_names], column_names, [*map(tuple, entries)]
    rows = [[name, *(e.text for e in line)] for name, line in zip(names, lines, strict=True)]
    bold = [[place for place, entry in enumerate(line, 1) if entry.mark] for line in lines]
    caption = f"Mean ± the half-width of its 95% interval. The best and tied are in bold. {TEST}"
    if any(column.problems > 1 for column in columns):
        caption += (
            " The interval of a mean of grid points covers their runs and any swept seeds."
            " A sum adds up such means."
        )
    caption += footnotes({kind for column in columns for kind in column.benchmarks})
    title = f"{capitalised(design.regret_name(objective))} by policy and instance"
    return TextTable(title, caption, header, 1, rows, bold, fits_page=True)
