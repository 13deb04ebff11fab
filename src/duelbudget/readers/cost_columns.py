"""Which columns of a cost file hold the arms' names, and which their costs."""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain, combinations
from typing import Any, NamedTuple

import numpy as np

from duelbudget.readers import vocabulary as usual
from duelbudget.readers.options import CostFile
from duelbudget.readers.rows import TableSource, sheets_of
from duelbudget.readers.tabular.cells import key, matching, tidy, words
from duelbudget.readers.tabular.column import Column, names_of
from duelbudget.readers.tabular.numbers import has_numbers, is_number
from duelbudget.readers.tabular.table import Table, find_table, only_sheet, widest_row
from duelbudget.support.errors import InputError, listing

_ARM_COLUMNS = {noun + end for noun in usual.NOUNS for end in ("", "name", "id")} - {""}
_COST_WORDS = {"cost", "costs", "price", "prices", "latency", "duration", "fee", "spend"}

# One cost as a sum. Each term is a column and its multiplier, which is a number or another column.
Sum = list[tuple[Column, float | Column]]


class Side(NamedTuple):
    """A column of names, and that arm's cost in each resource."""

    arm: Column
    costs: list[Sum]


def columns_in(costs: Iterable[Sum]) -> list[Column]:
    return [part for cost in costs for part in chain(*cost) if isinstance(part, Column)]


def find_cost_table(source: TableSource, options: CostFile, arms: tuple[str, ...]) -> Table:
    sheets, names = sheets_of(source, options), {*arms, *(options.rename or ())}
    # Of the ways to read a JSON object, the right one has the arms in its rows.
    by_row = [
        sheet
        for sheet in sheets
        if sheet.may_be_transposed and names.intersection(chain(*[*filter(any, sheet.head)][1:]))
    ]
    sheets = [s for s in sheets if s in by_row or not (by_row and s.may_be_transposed)]
    table = find_table(sheets, lambda row: _is_header(row, options))
    return table or widest_row(only_sheet(sheets))


def _is_header(row: list[str], options: CostFile) -> bool:
    given = options.named_columns(["columns", "sum_of", "pairs"])
    if named := [name for name in given if name not in (options.add_columns or ())]:
        return sum(map(bool, row)) > 1 and all(matching(row, name) for name in named)
    if options.arm:
        names = matching(row, options.arm)
    else:
        names = [i for i, cell in enumerate(row) if key(cell) in _ARM_COLUMNS]
    return bool(names) and any(_is_cost(cell) for i, cell in enumerate(row) if i not in names)


def find_sides(table: Table, options: CostFile, arms: Collection[str]) -> list[Side]:
    """A side for each entry of `pairs`. Otherwise one, and a second for `columns_y`."""
    header = table.header
    if len(header) < 2:
        raise InputError(
            f"the only column is {listing(header)}. Give a column of names and one of costs."
        )
    if set(header) & set(arms) and any(map(is_number, header)):
        raise InputError(
            f"row {table.header_row} holds {listing(header)}, which is not a header. "
            "Add one such as `arm,cost`, and give each arm a row."
        )
    renamed = [old for old, new in (options.rename or {}).items() if new in arms]
    sides = _sides(table, options, dict.fromkeys([*arms, *renamed]))
    costs = columns_in(cost for side in sides for cost in side.costs)
    for side in sides:
        if side.arm in costs:
            raise InputError(f"the column {side.arm.name!r} is given two roles. Give it one.")
    return sides


def _sides(table: Table, options: CostFile, arms: Collection[str]) -> list[Side]:
    """`arms` are the names as the file spells them."""
    if options.pairs:
        return [
            Side(table.column(arm, "pairs"), [_sum(table, cost, "pairs") for cost in costs])
            for arm, costs in options.pairs.items()
        ]
    x = [_sum(table, name, "columns") for name in options.columns or ()]
    x = x or ([_sum(table, options.sum_of, "sum_of")] if options.sum_of else [])
    y = [_sum(table, name, "columns_y") for name in options.columns_y or ()]
    taken = columns_in(x + y) + table.named(options.context, "context")
    free = [column for column in table.columns if column not in taken and not column.is_unused]
    _check_two_sided_log(table, options, arms, columns_in(x + y), free)
    arm = table.column(options.arm, "arm") if options.arm else _arm_column(table, arms, free)
    x = x or [[(_cost_column(table, [column for column in free if column is not arm]), 1)]]
    return [Side(arm, x), *([Side(arm, y)] if y else [])]


def _sum(table: Table, cost: str | Mapping[str, Any], option: str) -> Sum:
    return [
        (table.column(name, option), table.column(by, option) if isinstance(by, str) else by)
        for name, by in ({cost: 1} if isinstance(cost, str) else cost).items()
    ]


def _is_cost(name: str) -> bool:
    return not _COST_WORDS.isdisjoint(words(name))


def _check_two_sided_log(
    table: Table, options: CostFile, arms: Collection[str], costs: list[Column], free: list[Column]
) -> None:
    """Where a row names two arms, a cost that belongs to one must not be charged to the other."""
    free = [column for column in free if column.position < table.width]
    holding = [column for column in free if any(cell in arms for cell in column.sample)]
    chosen = table.named(options.arm, "arm") or [c for c in holding if c.key in _ARM_COLUMNS]
    known = (*usual.ARMS, *usual.RARER_ARMS, *usual.RANKED, *usual.RARER_RANKED)
    pairs = usual.named_pairs(holding, known)
    if options.columns_y:
        pairs += [(a, b) for a, b in combinations(holding, 2) if _are_rivals(table, a, b, arms)]
    pairs = [pair for pair in pairs if not chosen or chosen[0] in pair]
    if not pairs:
        return
    a, b = pairs[0]
    twins = _twins(table, a, b)
    twins = [twin for twin in twins if set(twin) & set(costs)] or twins
    twins.sort(key=lambda twin: not _is_cost(twin[0].name))
    first, second = (column.name for column in twins[0]) if twins else ("<its cost>", "<its cost>")
    advice = (
        f"each row names two arms, in {a.name!r} and {b.name!r}. Say which cost belongs to "
        f"which with `pairs: {{{a.name}: {first}, {b.name}: {second}}}`, in place of `arm`, "
        "`columns` and `columns_y`. If one of the two has no cost here, list it under `unused`."
    )
    if not chosen or options.columns_y:
        raise InputError(advice)
    candidates = costs or [column for column in free if _is_cost(column.name)] or free
    if any(twin[chosen[0] is a] in candidates for twin in twins):
        raise InputError(advice)
    table.sheet.warnings.append(f"every cost was charged to {chosen[0].name!r}, but {advice}")


def _are_rivals(table: Table, a: Column, b: Column, arms: Collection[str]) -> bool:
    """Whether most rows have one arm in column `a` and another in column `b`."""
    head = table.sheet.head[table.start :]
    cells = [(row[a.position], row[b.position]) for row in head if len(row) > b.position]
    rivals = sum(x != y and x in arms and y in arms for x, y in cells)
    return 2 * rivals > len(cells) and not all(map(is_number, a.sample + b.sample))


def _twins(table: Table, a: Column, b: Column) -> list[tuple[Column, Column]]:
    """Pairs of numeric columns that are named for the two sides, such as cost_a and cost_b."""
    numeric = [c for c in table.stored if c not in (a, b) and has_numbers(c)]
    numeric = [c for c in numeric if words(c.name)[:2] != ["winner", "model"]]
    own = a.words - b.words, b.words - a.words
    if usual.sides_of(a.name, b.name) == usual.OPPONENTS:
        own = set(), own[1]
    for sides in (own, *(({x}, {y}) for x, y in usual.SIDES)):
        first, second = (
            {
                tuple(w for w in words(c.name) if w not in side): c
                for c in numeric
                if side <= c.words
            }
            for side in sides
        )
        if found := [(c, second[name]) for name, c in first.items() if second.get(name, c) != c]:
            return found
    return []


def _arm_column(table: Table, arms: Collection[str], free: list[Column]) -> Column:
    """The free column that holds the most arms' names."""
    free = [column for column in free if not _is_cost(column.name)]
    likely = [column for column in free if column.key in _ARM_COLUMNS]
    if len(likely) == 1 and any(cell in arms for cell in likely[0].sample):
        return table.column(likely[0].name, "arm")  # refuses a repeated name
    position = {name: i for i, name in enumerate(arms)}
    for candidates in filter(None, (likely, free)):
        table.read(candidates)
        found = {c: c.map(lambda text: position.get(tidy(text), -1), np.int32) for c in candidates}
        covered = {c: len(np.unique(codes[codes >= 0])) for c, codes in found.items()}
        best = [column for column in candidates if covered[column] == max(covered.values())]
        if covered[best[0]]:
            if all(np.array_equal(found[column], found[best[0]]) for column in best):
                return best[0]
            raise InputError(
                f"the columns {names_of(best)} could each name the arms. "
                "Choose one with `arm`, or if each has its own costs, use `pairs`."
            )
    if len(likely or free) == 1:
        return (likely or free)[0]
    raise InputError(
        f"none of the columns {listing(table.header)} holds the arms' names ({listing(arms, 3)}). "
        "Name the column with `arm`, and match its names to the preferences' with `rename`."
    )


def _cost_column(table: Table, free: list[Column]) -> Column:
    free = [column for column in free if column.key not in ("", "id")]
    numeric = list(filter(has_numbers, free))
    # 12:30:00 may be a duration, but beside a plain number it is a time of day.
    plain = [column for column in numeric if not any(":" in cell for cell in column.sample)]
    found = [column for column in free if _is_cost(column.name)] or plain or numeric
    if len(found) > 1:
        raise InputError(
            f"the columns {names_of(found)} could each be the cost. List one "
            "for each resource under `columns`, or add up the parts of one cost with `sum_of`."
        )
    if not found:
        raise InputError(
            f"none of the columns {listing(table.header)} holds costs. "
            "Add one, or name it with `columns`."
        )
    return found[0]
