"""Delimited text. Its first rows show the delimiter, and the csv module splits the cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

import numpy as np

from duelbudget.readers.tabular.cells import is_missing, words
from duelbudget.readers.tabular.column import Column
from duelbudget.readers.tabular.numbers import is_number
from duelbudget.readers.tabular.table import HEAD_ROWS, Sheet
from duelbudget.readers.tabular.text import TextFile
from duelbudget.support.arrays import Flags
from duelbudget.support.errors import InputError

# The comma comes late because it is also a decimal mark.
_DELIMITERS = "\t;|, "
_LONGEST_CELL = 2**26
_LARGE_BYTES = 2**22
_SPACE_AFTER_QUOTED_CELL = re.compile(r'^"[^"]*" [^\s,;|]', re.MULTILINE)
_MARKDOWN_RULE = re.compile(r"[-:| ]*--[-:| ]*")
_NUMBERING = {"id", "idx", "index", "n", "no", "nr", "num", "number", "row"}


def delimited_sheets(file: TextFile) -> list[Sheet]:
    """The file as split at each plausible delimiter, the likeliest first."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    file.check_length(quoted_cells=True)
    with file.open() as stream:
        text = "".join(islice(stream, HEAD_ROWS))
    heads = {delimiter: _head(file, delimiter) for delimiter in _DELIMITERS}
    agreeing = {
        delimiter: max(widths.values())
        for delimiter, head in heads.items()
        if (widths := Counter(len(row) for row in head if len(row) > 1))
    }
    # One that splits every row alike comes before one that splits many lines inside quoted cells.
    is_ragged = {d: agreeing[d] < sum(map(bool, heads[d])) for d in agreeing}
    likeliest = sorted(agreeing, key=lambda d: (is_ragged[d], -agreeing[d])) or [","]
    # Names hold spaces, so between bare cells a space is the delimiter only where nothing else is.
    if 2 * len(_SPACE_AFTER_QUOTED_CELL.findall(text)) > len(text.splitlines()):
        likeliest = [" "]
    elif any(rows > 1 for delimiter, rows in agreeing.items() if delimiter != " "):
        likeliest = [delimiter for delimiter in likeliest if delimiter != " "]
    return [_TextSheet(file, delimiter, heads[delimiter], text) for delimiter in likeliest]


def _head(file: TextFile, delimiter: str) -> list[list[str]]:
    head: list[list[str]] = []
    # The wrong delimiter can unbalance the quotes; the right one reports that later.
    with suppress(InputError):
        head += islice(_split(file, delimiter), HEAD_ROWS)
    return head


class _TextSheet(Sheet):
    """R's write.table starts each row with its name, and gives that column no header cell.

    A header may also be short because its last name is missing. So the rows' first cells count
    as names only if they are quoted as R quotes them, or if they number the rows.
    """

    delimiter: str

    def __init__(self, file: TextFile, delimiter: str, head: list[list[str]], text: str) -> None:
        super().__init__(file.path.name, self._rows, delimiter, warnings=file.warnings)
        self.file = file
        self.short_header: int | None = None
        if (at := _short_header(head)) is None:
            return
        header, rows = head[at], [row for row in head[at + 1 :] if row]
        is_quoted = {header[0], rows[0][0]} <= set(re.findall(r'^"([^"]*)"', text, re.MULTILINE))
        if not (is_quoted or _are_numbered(header, rows)):
            return
        self.short_header = at
        if not is_quoted or (_has_text(rows[0][1:]) and not rows[0][0].isdecimal()):
            self.warnings.append(
                f"the header in row {at + 1} is one cell short, so each row's first cell was read "
                "as the row's name. If it is the last column that lacks a name, add one."
            )

    def _rows(self) -> Iterator[list[str]]:
        rows = _split(self.file, self.delimiter)
        if self.short_header is None:
            return rows
        *above, header = islice(rows, self.short_header + 1)
        return chain(above, [["", *header]], rows)

    def fill(self, columns: Sequence[Column], start: int, width: int) -> Flags:
        if self.delimiter == " " or self.file.path.stat().st_size <= _LARGE_BYTES:
            return super().fill(columns, start, width)
        from duelbudget.readers.tabular.arrow_csv import fill_regular_rows

        rows, is_all = fill_regular_rows(self.file, self.delimiter, columns, start, width)
        rest = [] if is_all else [super().fill(columns, start + rows, width)]
        return np.concatenate([np.ones(rows, bool), *rest])


def _short_header(head: list[list[str]]) -> int | None:
    """The place of a row that is one cell shorter than all below it, whose first cells differ."""
    widths = {i: len(row) for i, row in enumerate(head) if row}
    full = next(reversed(widths.values()), 0)
    at = max((i for i, width in widths.items() if width != full), default=None)
    if at is None or widths[at] != full - 1:
        return None
    rows = [row for row in head[at + 1 :] if row]
    is_title = full == 2 and not is_number(rows[0][1])
    are_distinct = len({row[0] for row in rows}) == len(rows)
    return at if are_distinct and any(row[-1] for row in rows) and not is_title else None


def _are_numbered(header: list[str], rows: list[list[str]]) -> bool:
    """Whether rows start with a number that is no named column, no arm and no half of 1,5."""
    is_named = not _NUMBERING.isdisjoint(words(header[0])[-1:]) or header[0] in ("", "#")
    if is_named and not all(is_number(row[1]) for row in rows):
        return False
    return _has_text(rows[0]) and all(row[0].isdecimal() for row in rows)


def _has_text(cells: list[str]) -> bool:
    return not all(is_number(cell) or is_missing(cell) for cell in cells)


def _split(file: TextFile, delimiter: str) -> Iterator[list[str]]:
    """Each row as wide as it was written."""
    is_past_end = False

    def lines() -> Iterator[str]:
        nonlocal is_past_end
        with file.open() as stream:
            yield from (line.strip() + "\n" for line in stream) if delimiter == " " else stream
        is_past_end = True

    # Strict mode refuses padding after a closing quote. Lenient mode lets an open quote swallow
    # the rest of the file, which shows as a row that comes after the last line.
    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    number = line = 0
    with suppress(csv.Error):  # a cell that outgrows the limit
        for row in reader:
            if is_past_end:
                break
            number += 1
            if delimiter == "\t":
                if reader.line_num > line + 1:
                    _refuse_joined_rows(row, number)
                line = reader.line_num
            yield [] if delimiter == "|" and _MARKDOWN_RULE.fullmatch("|".join(row)) else row
        else:
            return
    raise InputError(f"row {number + 1} opens a quotation mark that never closes. Close it.")


def _refuse_joined_rows(row: list[str], number: int) -> None:
    """Many programs write tabs and never quote, so a text that opens with " swallows rows."""
    tabs = {line.count("\t") for line in "\t".join(row).split("\n") if line.strip()}
    if tabs == {len(row) - 1} != {0} and any("\t" in cell for cell in row):
        raise InputError(
            f"row {number} opens a quotation mark that only a later row closes, which would join "
            "them. Close it, or write the file with quoting."
        )
