"""Read a table of costs, matched to arms by name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duelbudget.readers.arms import idle_renames
from duelbudget.readers.cost_checks import check_calls, check_rows
from duelbudget.readers.cost_columns import Side, Sum, columns_in, find_cost_table, find_sides
from duelbudget.readers.options import CostFile
from duelbudget.readers.repeats import Records, drop_copies, refuse_copies
from duelbudget.readers.rows import Rows, TableSource, label_of, prepared
from duelbudget.readers.tabular.cells import is_no_name, is_summary, likeness, tidy
from duelbudget.readers.tabular.column import Codes, Column, first_alike, names_of
from duelbudget.readers.tabular.numbers import CURRENCY, is_number
from duelbudget.readers.tabular.table import Table, about
from duelbudget.support.arrays import Flags, Floats
from duelbudget.support.errors import InputError, listing, suggest
from duelbudget.support.words import counted


@dataclass(frozen=True, eq=False)
class CostTable:
    """For each arm, an array of observations by resources. A single row is a fixed mean.

    `y` holds the second slot's costs where they differ from the first's, `x`. With a `context`
    column, `context_codes` gives for each arm the place of each observation in `contexts`.
    `other_means` are the mean costs of the names that are no arms, where those are usable.
    """

    resources: tuple[str, ...]
    x: list[Floats]
    y: list[Floats] | None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    contexts: tuple[str, ...] = ()
    context_codes: list[Codes] = field(default_factory=list)
    label: str = ""
    other_means: dict[str, Floats] = field(default_factory=dict)

    def split(self, contexts: Sequence[str], arms: Sequence[str]) -> list["CostTable"]:
        """A table for each context. An arm with no row in a context keeps all its rows there."""
        code = {name: i for i, name in enumerate(self.contexts)}
        if code.keys().isdisjoint(contexts):
            raise InputError(
                f"{self.label}: its contexts ({listing(self.contexts, 5)}) include none of the "
                f"preferences' ({listing(contexts, 5)}). Spell them alike, or remove `context`."
            )
        tables, gaps = [], []
        for name in contexts:
            x, y = list(self.x), list(self.y or ())
            for arm, codes in enumerate(self.context_codes):
                if not (rows := codes == code.get(name, -1)).any():
                    gaps.append((arms[arm], name))
                    continue
                for slot in filter(None, (x, y)):
                    slot[arm] = slot[arm][rows]
            tables.append(CostTable(self.resources, x, y or None, self.notes))
        warnings = [
            f"{self.label}: {arm!r} has no row in context {name!r}, and takes its rows from all "
            f"contexts there. So it is for {len(gaps):,} of {len(arms) * len(contexts):,} "
            "combinations of arm and context."
            for arm, name in gaps[:1]
        ]
        return [replace(table, warnings=(*self.warnings, *warnings)) for table in tables]


def read_costs(
    source: TableSource, options: CostFile, arms: tuple[str, ...], every_arm: bool = True
) -> CostTable:
    """Read the costs of `arms`, in their order. Rows about other names are left out.

    An arm with no row is refused, or without `every_arm`, gets no observations.
    """
    with about(label_of(source, options)):
        table = find_cost_table(source, options, arms)
    with about(table.sheet.label):
        return _read(prepared(table, options), options, tuple(map(tidy, arms)), every_arm)


def _read(table: Table, options: CostFile, arms: tuple[str, ...], every_arm: bool) -> CostTable:
    sides = find_sides(table, options, arms)
    named = [side.arm for side in sides]
    costs = columns_in(cost for side in sides for cost in side.costs)
    rows, known = Rows(table, options, named + costs, named), {arm: i for i, arm in enumerate(arms)}
    # Arrays are of sides by rows. The arms have the lowest codes, and other names follow.
    codes = np.array([_names_in_rows(rows, side, known) for side in sides])
    if options.record_id:
        drop_copies(rows, _records(rows, codes, costs))
    kept = rows.keep & (codes >= 0) & (codes < len(arms))
    # The sides of `pairs` are pooled, but `columns_y` is a second slot.
    pooled = slice(1 if options.columns_y else None)
    arm, others = codes[pooled][kept[pooled]], list(known)[len(arms) :]
    sizes = np.bincount(arm, minlength=len(arms))
    if (every_arm or not sizes.any()) and not sizes.all():
        raise _no_row(list(compress(arms, sizes == 0)), others, named, options)
    values = _read_values(rows, sides, kept)
    if sizes.max() > 1:
        rows.notes.append(
            f"read {counted(sizes.sum(), 'observation')} to resample, "
            f"from {sizes.min():,} to {sizes.max():,} an arm."
        )
    other_means = _other_means(rows, arms, others, codes - len(arms), values)
    rows.warnings += idle_renames(chain(*map(Column.texts, named)), options)
    rows.keep = np.logical_or.reduce(kept)
    check_rows(rows, named[0], sizes, options)
    for keep, own_codes, own_values in zip(kept, codes, values, strict=True):
        check_calls(rows, keep, own_codes[keep], own_values[keep])
    if options.record_id is None and rows.others:
        refuse_copies(rows, _records(rows, codes, costs))

    def by_arm(array: NDArray[Any]) -> list[NDArray[Any]]:
        return np.split(array[kept[pooled]][np.argsort(arm, kind="stable")], np.cumsum(sizes)[:-1])

    context, contexts = np.zeros(codes[pooled].shape, np.int32), tuple[str, ...]()
    for column in table.named(options.context, "context"):
        context[:, rows.keep], contexts = rows.labels(column, "context")
    resources = tuple(column.name for column in columns_in(sides[0].costs))
    label = table.sheet.label
    return CostTable(
        resources=options.resource_names() if options.pairs or options.sum_of else resources,
        x=by_arm(values[pooled]),
        y=by_arm(values[1:]) if options.columns_y else None,
        notes=tuple(f"{label}: {note}" for note in rows.notes),
        warnings=tuple(f"{label}: {warning}" for warning in dict.fromkeys(rows.warnings)),
        contexts=contexts,
        context_codes=by_arm(context) if contexts else [],
        label=label,
        other_means=other_means,
    )


def _other_means(
    rows: Rows, arms: tuple[str, ...], others: list[str], codes: Codes, values: Floats
) -> dict[str, Floats]:
    """Report the names that are no arms, which `codes` index. Give their usable mean costs."""
    if others:
        rows.notes.append(f"left out {counted(len(others), 'other name')}: {listing(others, 5)}.")
    folded = {likeness(name): name for name in arms}
    rows.warnings += [
        f"the rows of {name!r} were left out, as the arm is spelt {folded[likeness(name)]!r}. "
        "To use them, match the names with `rename`."
        for name in others
        if likeness(name) in folded
    ]
    kept = rows.keep & (codes >= 0)
    found, place, sizes = np.unique(codes[kept], return_inverse=True, return_counts=True)
    means = np.array([np.bincount(place, cost) / sizes for cost in values[kept].T]).T
    return {
        name: mean
        for name, mean in zip((others[i] for i in found), means, strict=True)
        if np.isfinite(mean).all() and likeness(name) not in folded and not is_summary(name)
    }


def _records(rows: Rows, codes: Codes, costs: list[Column]) -> Records:
    subject = first_alike(*codes).astype(np.int64)
    result = first_alike(*(column.codes for column in costs)).astype(float)
    arms = len(np.unique(codes[:, rows.keep]))
    return Records("call", subject, result, np.zeros(len(result), bool), arms)


def _names_in_rows(rows: Rows, side: Side, known: dict[str, int]) -> Codes:
    codes = side.arm.encode(known, rows.options.rename)
    if (unnamed := rows.keep & ((codes < 0) | side.arm.map(is_no_name, bool))).any():
        for column in columns_in(side.costs):
            orphans = unnamed & column.map(is_number, bool)
            side.arm.refuse(orphans, "Name the arm on every row that has a cost.")
    return codes


def _no_row(
    arms: list[str], others: list[str], named: list[Column], options: CostFile
) -> InputError:
    nearest = suggest(arms[0], others[:20_000], most=1)
    hint = f" {nearest}" if nearest.startswith("Did") else ""
    if others and not hint:
        hint = f" Its other names are {listing(others, 5)}."
    more = f" Also without a cost: {listing(arms[1:], 8)}." if arms[1:] else ""
    columns = " or ".join(dict.fromkeys(repr(column.name) for column in named))
    return InputError(
        f"the arm {arms[0]!r} has no row in column {columns}"
        f"{' that `where` keeps' if options.where else ''}.{hint}{more} Add a row, match its name "
        "with `rename: {name in the file: arm}`, or leave the arm out with `arms` under "
        "`preferences`."
    )


def _read_values(rows: Rows, sides: list[Side], kept: Flags) -> Floats:
    """Costs by side, row and resource. Outside the `kept` rows, an unusable cost is NaN."""
    used: dict[Column, Flags] = {}
    for side, keep in zip(sides, kept, strict=True):
        used |= {column: used.get(column, keep) | keep for column in columns_in(side.costs)}
    advice = "Write a cost of 0 or more, or leave the row out with `where`."
    numbers, typed = rows.reader.read(list(used.items()), advice, (0, np.inf))
    values, units = dict(zip(used, numbers, strict=True)), dict(zip(used, typed, strict=True))
    for sums in zip(*(side.costs for side in sides), strict=True):
        _check_units(list(chain(*sums)), units, rows)

    def total(cost: Sum) -> Any:
        return sum(values[c] * (values[by] if isinstance(by, Column) else by) for c, by in cost)

    def describe(column: Column, by: float | Column) -> str:
        name = repr(column.name) + (f" (in {units[column]})" if units[column] else "")
        factor = repr(by.name) if isinstance(by, Column) else f"{by:g}"
        return name if by == 1 else f"{name} times {factor}"

    took: dict[Column, list[str]] = {}
    for arm, costs in sides:
        took.setdefault(arm, []).extend(" plus ".join(starmap(describe, cost)) for cost in costs)
    parts = (f"names from {arm.name!r} and costs from {', '.join(c)}" for arm, c in took.items())
    rows.notes.insert(0, f"took {'; '.join(parts)}.")
    return np.array([np.column_stack(list(map(total, side.costs))) for side in sides])


def _check_units(terms: Sum, units: dict[Column, str], rows: Rows) -> None:
    """The columns that make up one resource must agree, for nothing is converted."""
    typed = [column for column, _ in terms if units[column]]
    has_factors = len({1 if isinstance(by, Column) else by for _, by in terms}) > 1
    for column in typed[1:]:
        own, first = units[column], units[typed[0]]
        is_money = re.fullmatch(CURRENCY, own) and re.fullmatch(CURRENCY, first)
        if own != first and (is_money or not has_factors):
            raise InputError(f"column {column.name!r} is in {own!r}. Write it in {first!r}.")
    columns = dict.fromkeys(columns_in([terms]))
    if signs := {s for c in columns for s in rows.table.sheet.currencies.get(c.position, ())}:
        signs |= {units[column] for column in columns if re.fullmatch(CURRENCY, units[column])}
    if len(signs) > 1:
        rows.warnings.append(
            f"the cells of {names_of(columns)} are formatted in the currencies "
            f"{listing(sorted(signs))}, and nothing was converted. Write them all in one currency."
        )
