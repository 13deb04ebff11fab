"""The keys that any table takes: which sheet, which rows, and which columns to add or ignore."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from duelbudget.readers.options import FileOptions
from duelbudget.readers.tabular.cells import (
    is_missing,
    is_no_name,
    is_summary,
    matching,
    natural,
    tidy,
)
from duelbudget.readers.tabular.column import Column, Labelled
from duelbudget.readers.tabular.dates import dates_in, period, required_dates
from duelbudget.readers.tabular.formats import open_sheets
from duelbudget.readers.tabular.numbers import NumberReader
from duelbudget.readers.tabular.table import Sheet, Table
from duelbudget.support.arrays import Flags
from duelbudget.support.errors import InputError, listing, suggest
from duelbudget.support.words import counted

if TYPE_CHECKING:
    from pandas import DataFrame

TableSource: TypeAlias = "Path | DataFrame"

OR_UNUSED = "If it does not matter, list the column under `unused`."

_NUMBER = re.compile(r"[-+]?(0|[1-9]\d*)([.,]\d*)?(e[-+]?\d\d?)?", re.IGNORECASE)  # 007 is a name
_TRUTH = {"true": "1", "false": "0"}
_DATE_LIKE = re.compile(r"\d.*[-/.].+[-/.]|[a-z]{2}.* \d|^\d{4}-\d\d$")
# Unix seconds or milliseconds, or a day such as 20241231, with or without its time.
_DATE_IN_DIGITS = re.compile(r"\d{9,10}(\.\d*)?|\d{12,14}|(19|20)\d\d[01]\d[0-3]\d")


def label_of(source: TableSource, options: FileOptions) -> str:
    return source.name if isinstance(source, Path) else options.file


def sheets_of(source: TableSource, options: FileOptions) -> list[Sheet]:
    if isinstance(source, Path):
        return open_sheets(source, options.sheet, options.encoding, options.named_columns())
    from duelbudget.readers.tabular.columnar import frame_sheet

    if source.empty:
        raise InputError("the data frame has no rows.")
    return [frame_sheet(source, options.file)]


def prepared(table: Table, options: FileOptions) -> Table:
    """The table with the study's `skip_rows`, `add_columns` and `unused`."""
    for name in options.add_columns or ():
        if matching(table.header, name):
            raise InputError(f"`add_columns` adds {name!r}, which is already there. Remove it.")
    table = replace(table, skip_rows=options.skip_rows or 0, constants=options.add_columns or {})
    for name in options.unused or ():
        for column in table.matching(name) or [table.column(name, "unused")]:
            column.is_unused = True
    return table


class Rows:
    """Reads a table, and keeps the rows that pass `where` and hold something in a `needed` column.

    `keep` marks the rows that are still in use. `others` are the file's columns that are neither
    needed nor `unused`. `roles` gives further keys of the study, with the columns that they name.
    Last rows of totals or averages are dropped, unless they hold a name in each column of `names`.
    """

    def __init__(
        self,
        table: Table,
        options: FileOptions,
        needed: Sequence[Column],
        names: Sequence[Column] = (),
        **roles: str | Iterable[str] | None,
    ) -> None:
        self.table, self.options = table, options
        self.reader = NumberReader(table.sheet.delimiter, options.decimal)
        self.notes: list[str] = []
        labels = {"context": options.context, "record_id": options.record_id}
        for key, named in {"where": options.where, **roles, **labels}.items():
            for column in table.named(named, key):
                column.role = key
        wanted = {*needed, *(column for column in table.columns if column.role)}
        self.others = [c for c in table.stored if c not in needed and not c.is_unused]
        for column in table.columns:
            column.is_abridged = column not in wanted
        # The word "Total" often stands in the first column, whatever that holds.
        self.keep = table.read({table.columns[0], *wanted, *self.others})
        totals = self._totals([table.columns[0], *wanted], names)
        self.warnings = list(table.sheet.warnings)
        self.drop(~self.meeting(options.where or {}, "where"), "that `where` leaves out")

        empty = self.keep.copy()
        for column in needed:
            if column.position < table.width and empty.any():
                empty &= ~column.filled()
        self.keep &= ~empty
        self.warn(empty, "skipped {} with nothing in the columns that are read")
        for column in table.columns:
            if column in wanted:
                column.refuse_formulas(self.keep & ~totals)

    def _totals(self, columns: list[Column], names: Sequence[Column]) -> Flags:
        """Mark the last rows that one of these columns calls a total or an average."""
        totals = np.zeros(len(self.keep), bool)
        for last in map(int, np.flatnonzero(self.keep)[::-1]):
            totals[last] = any(is_summary(column.text(last)) for column in columns)
            if not totals[last] or (names and all(tidy(column.text(last)) for column in names)):
                break
            self.keep[last] = False
            self.notes.append(f"skipped the totals in row {self.table.first_row + last}.")
        return totals

    @property
    def unread(self) -> list[Column]:
        """The other columns whose cells no result is made from. Some may choose rows."""
        return [c for c in self.others if c.role not in ("group", "context", "date")]

    def drop(self, rows: Flags, why: str) -> None:
        if number := int(np.count_nonzero(self.keep & rows)):
            self.notes.append(f"dropped {counted(number, 'row')} {why}.")
            self.keep = self.keep & ~rows
            if not self.keep.any():
                raise InputError(f"there are no votes besides the rows {why}. Add some others.")

    def warn(self, rows: Flags, what: str) -> None:
        """Warn if there are any such rows. Their number takes the place of {} in `what`."""
        if rows.any():
            number, first = counted(int(rows.sum()), "row"), self.table.first_row + rows.argmax()
            self.warnings.append(f"{what.format(number)}, starting at row {first}.")

    def refuse_non_names(self, column: Column, what: str, excused: Flags | bool = False) -> None:
        column.refuse(
            self.keep & column.map(is_no_name, bool) & ~np.asarray(excused),
            f"That is not the name of {what}. Correct the cell, or delete the row.",
        )

    def labels(self, column: Column, option: str) -> Labelled:
        """The kept rows' `context` or category, with the labels in natural order."""
        self.refuse_non_names(column, f"a {option}")
        column.refuse(
            self.keep & ~column.filled(),
            f"Give every row its `{option}`, or set `where: {{{column.name}: {{not: ''}}}}`.",
        )
        codes, labels = column.labelled(self.keep)
        order = sorted(range(len(labels)), key=lambda i: natural(labels[i]))
        return Labelled(np.argsort(order).astype(np.int32)[codes], tuple(labels[i] for i in order))

    def meeting(self, conditions: Mapping[str, Any], key: str) -> Flags:
        """The kept rows that meet all the conditions of a key such as `where`.

        A condition is a list of values, or a mapping with `not`, `from` and `to`.
        """
        keep = self.keep
        # Ranges come last, so that a row already left out need not hold a number or a date.
        for name, condition in sorted(conditions.items(), key=lambda c: isinstance(c[1], dict)):
            column, before = self.table.column(name, key), keep
            column.refuse_formulas(keep)
            if isinstance(condition, list):
                keep = keep & self._among(column, condition, key)
            else:
                if "not" in condition:
                    keep = keep & ~self._among(column, condition["not"], key)
                if condition.keys() & {"from", "to"}:
                    keep = self._within(column, keep, condition, key)
            if before.any() and not keep.any():
                raise InputError(
                    f"`{key}` keeps no row: column {column.name!r} holds "
                    f"{listing(column.values(before), 8)}. Correct the condition."
                )
        return keep

    def _among(self, column: Column, values: list[str], key: str) -> Flags:
        every, wanted = np.ones(column.size, bool), np.zeros(column.size, bool)
        codes, labels = column.labelled(every)
        folded = [label.casefold() for label in labels]
        # In a column of flags, true is 1 and false is 0. In one of ratings, they are not.
        truth = _TRUTH if all(_number(label) in (None, 0, 1) for label in labels) else {}
        for value in map(tidy, values):
            same = np.array([label == value.casefold() for label in folded], bool)[codes]
            number = _number(truth.get(value.casefold(), value))
            # 1 is 1.0, but 3.1 is 3.10 only if it is not in the column itself, as a version.
            if number is not None and (number == int(number) or not same.any()):
                same |= np.array([_number(truth.get(x, x)) == number for x in folded], bool)[codes]
            if (span := period(value)) and _means_dates([value], column, every):
                dates = dates_in(column, every, self.options.day_first)
                same |= (dates >= span[0]) & (dates <= span[1])
            if value and not same.any():
                self.warnings.append(
                    f"`{key}` lists {value!r}, which column {column.name!r} never holds. "
                    + suggest(value, labels[:1000], 8)
                )
            wanted |= same
        return wanted

    def _within(self, column: Column, keep: Flags, condition: dict[str, str], key: str) -> Flags:
        """The rows of `keep` in the range, with both ends included. An empty cell is in none."""
        given: Flags = keep & ~column.map(is_missing, bool)
        if (blank := keep & ~given).any():
            self.warnings.append(
                f"{column.describe(int(blank.argmax()))}, so it is in no range. "
                f"`{key}` left out such rows ({np.count_nonzero(blank):,})."
            )
        low, high = condition.get("from"), condition.get("to")
        bounds = [bound for bound in (low, high) if bound is not None]
        spans = {bound: span for bound in bounds if (span := period(bound))}
        if spans.keys() == {*bounds} and _means_dates(bounds, column, given):
            values: Any = required_dates(column, given, self.options.day_first)
            first, last = spans[bounds[0]][0], spans[bounds[-1]][1]
        else:
            advice = f"`{key}` needs a number here. Write a range of dates as in 2024-12-31."
            values = self.reader.read([(column, given)], advice)[0][0][given]
            first, last = _bound(bounds[0], key), _bound(bounds[-1], key)
        given[given] = ((values >= first) | (low is None)) & ((values <= last) | (high is None))
        return given


def _means_dates(periods: list[str], column: Column, rows: Flags) -> bool:
    """2024-03 is always a month, but 2024 is a year only if these rows hold dates."""
    if not all(map(str.isdecimal, periods)):
        return True
    cells = [text for text in column.values(rows) if not is_missing(text)] or ["0"]
    are_years = all(text.startswith(("19", "20")) for text in periods)
    in_digits = are_years and all(map(_DATE_IN_DIGITS.fullmatch, cells))
    return in_digits or bool(_DATE_LIKE.search(cells[0]))


def _bound(text: str, key: str) -> Any:
    try:
        return float(text)
    except ValueError:
        raise InputError(
            f"`{key}` has a range with the end {text!r}. "
            "Give two numbers, or two dates written as in 2024-12-31."
        ) from None


def _number(text: str) -> Decimal | None:
    is_grouped = re.fullmatch(r"[1-9]\d{0,2},\d{3}", text)
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) and not is_grouped else None
