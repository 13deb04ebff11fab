"""Find the square of a matrix, and its arms' names, among the rows of a sheet."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import islice, zip_longest
from typing import NamedTuple

from duelbudget.model.preferences import numbered_arms
from duelbudget.readers.layout import HOW_TO_NAME, unrecognised
from duelbudget.readers.rankings import RANKS_ADVICE
from duelbudget.readers.tabular.cells import (
    FORMULA_ADVICE,
    UNSAVED_FORMULA,
    holding,
    is_missing,
    is_summary,
    is_total,
    key,
    tidy,
)
from duelbudget.readers.tabular.numbers import is_number, parse, rough_number
from duelbudget.readers.tabular.table import HEAD_ROWS, Sheet, is_fence, trimmed, widest_row
from duelbudget.readers.vocabulary import RANKED
from duelbudget.support import limits
from duelbudget.support.errors import InputError, listing, suggest

_LOSERS = {"loserwinner", *(loser for _, loser in RANKED)}


class Row(NamedTuple):
    number: int
    cells: list[str]


def is_blank(text: str) -> bool:
    return is_missing(tidy(text)) or tidy(text).casefold() == "x"


def _is_name(text: str) -> bool:
    if is_blank(text):
        return False
    return not is_number(text) or parse(text).unit not in ("", "%")


def _is_entry(text: str) -> bool:
    return not is_blank(text) and not _is_name(text)


def check_size(size: int) -> None:
    if size > limits.ARMS:
        raise InputError(
            f"a matrix may have up to {limits.ARMS:,} rows and columns. {RANKS_ADVICE} "
            f"If each row is a vote, give the file a header and name its columns: {HOW_TO_NAME}."
        )


def locate(sheet: Sheet, skip_rows: int) -> tuple[list[str], list[Row]]:
    """Find the arms' names and the square of cells, below any title."""
    table = widest_row(sheet)
    lines = (
        Row(number, trimmed(cells)) for number, cells in enumerate(sheet.rows(), sheet.first_row)
    )
    below = [row for row in sheet.head[table.header_at + 1 :] if any(row)][skip_rows:] or sheet.head
    sample = [cell for row in below for cell in row[1:50] if cell]
    if 2 * sum(map(_is_name, sample)) >= len(sample):
        _refuse_formulas(islice(lines, HEAD_ROWS), table.header)
        raise unrecognised(table.header)
    check_size(len(table.header) - 1)
    written = (row for row in lines if row.cells and not is_fence(row.cells))
    rows = list(islice(written, limits.ARMS + HEAD_ROWS))
    check_size(len(rows) - HEAD_ROWS + 1)
    under_header = sum(row.number < table.first_row for row in rows)
    del rows[under_header : under_header + skip_rows]
    while len(rows) > 2 and _is_footer(rows[-1], rows[under_header:-1], table.header):
        rows.pop()
    _refuse_formulas(rows, table.header)
    names, body = _labelled(rows) or _unlabelled(rows, table.header)
    check_size(len(names))
    if "" in names:
        raise InputError("an arm has no name. Give each its own name.")
    _check_heading([row for row in rows if row.number < body[0].number], names)
    return names, body


def _is_footer(last: Row, above: list[Row], header: list[str]) -> bool:
    """Whether the last row holds totals or averages, or is a remark below a blank row."""
    label = tidy(last.cells[0])
    if not above or not _is_name(label) or label.casefold() in map(str.casefold, header):
        return False
    is_remark = len(last.cells) == 1 and last.number > above[-1].number + 1
    is_spare = len(above) >= len(last.cells) - 1  # or else an arm is called "mean"
    return (
        is_remark
        or is_total(label)
        or (is_summary(label) and is_spare)
        or _sums_columns(last, above)
    )


def _check_heading(above: list[Row], names: list[str]) -> None:
    """The rows above a matrix may hold another one, or say that its rows are the losers."""
    headers = [row.number for row in above if {*names} <= {*map(tidy, row.cells)}]
    between = (row for row in above if headers and headers[0] < row.number < headers[-1])
    if any(_is_entry(cell) for row in between for cell in row.cells):
        raise InputError(
            f"rows {headers[0]} and {headers[-1]} each start a matrix. Give each a file of its own."
        )
    for number, (corner, *_) in above[-1:]:
        if key(corner) in _LOSERS and tidy(corner) not in names:
            raise InputError(
                f"row {number} labels the rows {tidy(corner)!r}, but an entry says how often the "
                "row beats the column. Transpose the matrix, or if the label is for the columns, "
                "delete it."
            )


def _is_sum(total: str, parts: Iterable[str]) -> bool:
    values = [value for value in map(rough_number, parts) if not math.isnan(value)]
    return math.isclose(rough_number(total), sum(values), rel_tol=1e-3)


def _sums_columns(last: Row, above: list[Row]) -> bool:
    """Whether a row holds totals, whatever it is called."""
    columns = zip_longest(*(row.cells[1:] for row in above), fillvalue="")
    pairs = zip(last.cells[1 : len(above) + 1], columns, strict=False)
    return 1 < len(above) < len(last.cells) and all(_is_sum(*pair) for pair in pairs)


def _refuse_formulas(rows: Iterable[Row], header: list[str]) -> None:
    """A formula with no saved value would pass for a blank. Totals are not read."""
    for number, cells in rows:
        if UNSAVED_FORMULA in cells:
            for column, (cell, name) in enumerate(zip_longest(cells, header, fillvalue=""), 1):
                if cell == UNSAVED_FORMULA and not is_total(name):
                    place = f"row {number}, column {column}"
                    raise InputError(f"{place} {holding(UNSAVED_FORMULA)}. {FORMULA_ADVICE}")


def _not_square(data: list[Row], size: int, header: list[str]) -> InputError:
    problem = (
        f"read as a matrix it has {len(data):,} rows of numbers and {size:,} columns, but a matrix "
        "must be square."
    )
    if any(map(is_number, header)):
        return InputError(
            f"{problem} If each row is a vote, add a header above the first, such as "
            "`winner,loser` or `a,b,score_a,score_b`."
        )
    ranks = f" {RANKS_ADVICE}" if size > 2 else ""
    return InputError(
        f"{problem}{ranks} If two of the columns ({listing(header)}) name each row's two arms, "
        f"give their roles: {HOW_TO_NAME}."
    )


def _padded(row: Row, skip: int, size: int) -> Row:
    cells = row.cells[skip:]
    if len(cells) > size:
        raise InputError(
            f"row {row.number} has {len(cells)} entries for {size} arms. Make the matrix square."
        )
    return Row(row.number, cells + [""] * (size - len(cells)))


def _labelled(rows: list[Row]) -> tuple[list[str], list[Row]] | None:
    """A header that holds the name of each row below it, in any order."""
    for at, row in enumerate(rows[: min(HEAD_ROWS, len(rows) - 2)]):
        header, below = [tidy(cell) for cell in row.cells], rows[at + 1 :]
        if len(header) < len(below):
            continue
        width = max(len(r.cells) for r in below)
        # R writes no corner cell, and an empty one at the end has been trimmed.
        if len(header) == len(below) == width - 1:
            names_last = all(tidy(r.cells[-1]) in header for r in below)
            names_first = all(tidy(r.cells[0]) in header for r in below)
            header = [*header, ""] if names_last and not names_first else ["", *header]
        below = [_padded(r, 0, max(width, len(header))) for r in below]
        for fold in (str, str.casefold):
            names = [fold(cell) for cell in header]
            for side in range(len(header)):
                if is_number(header[side]) or fold(tidy(below[0].cells[side])) not in names:
                    continue
                labels = [tidy(r.cells[side]) for r in below]
                position = {name: j for j, name in enumerate(names) if name and j != side}
                order = [position.get(fold(label), -1) for label in labels]
                if -1 not in order and len(set(order)) == len(order):
                    _check_spare_columns(header, below, side, order)
                    return labels, [Row(r.number, [r.cells[j] for j in order]) for r in below]
    return None


def _check_spare_columns(header: list[str], rows: list[Row], side: int, order: list[int]) -> None:
    """Remarks and totals may stand beside a matrix, but other numbers suggest a lost row."""
    for j in sorted(set(range(len(rows[0].cells))) - {side, *order}):
        name = header[j] if j < len(header) else ""
        are_sums = (_is_sum(row.cells[j], (row.cells[i] for i in order)) for row in rows)
        if not (is_summary(name) or all(are_sums)) and any(_is_entry(row.cells[j]) for row in rows):
            raise InputError(
                f"column {j + 1} ({name!r}) holds numbers but has no row of its own. "
                "Add the row or delete the column, to make the matrix square."
            )


def _unlabelled(rows: list[Row], header: list[str]) -> tuple[list[str], list[Row]]:
    """Names along the top only, down the side only, or nowhere."""

    def has_entries(row: Row) -> bool:
        return any(_is_entry(cell) for cell in row.cells[1:])

    data = [row for row in rows if has_entries(row)]
    columns = zip(*(row.cells[1:50] for row in data[-HEAD_ROWS:]), strict=False)
    if not data or (len(data) > 1 and any(all(map(_is_name, column)) for column in columns)):
        raise unrecognised(header)
    side = 2 * sum(_is_name(row.cells[0]) for row in data) > len(data)
    side = side or (not header[0] and any(map(_is_name, header)))
    size = Counter(len(row.cells) for row in reversed(data)).most_common(1)[0][0] - side
    size = max(size, len(data[-1].cells) - side)
    # A triangle's rows differ in length, so its size is that of its longest row.
    if len(data) >= (longest := max(len(row.cells) for row in data) - side) - 1:
        size = longest if len(rows) >= longest else size
    above, body = rows[:-size], rows[-size:]
    top = [tidy(cell) for cell in above[-1].cells] if above else []
    top = top[1:] if top[:1] == ["#"] else top  # as numpy.savetxt starts a header
    titled = len(top) in (size, size + 1) and (
        any(map(_is_name, top[-size:])) or all(cell.isdecimal() for cell in top[-size:])
    )
    spare = [r for r in above[: -1 if titled else None] if has_entries(r) and len(r.cells) >= size]
    if size < 2 or len(body) < size or spare or all(map(_is_name, body[0].cells[side:] or [""])):
        raise _not_square(data, size, header)
    if len(top) == 1 and top[0].isdecimal() and top[0] != str(size):
        raise InputError(
            f"row {above[-1].number} announces {top[0]} arms, but the matrix has {size}. "
            "Correct one or the other."
        )
    names = top[-size:] if titled else list(numbered_arms(size))
    return _row_names(body, names) if side else names, [_padded(row, side, size) for row in body]


def _row_names(body: list[Row], columns: list[str]) -> list[str]:
    """The arms' names. Those that a data frame has by default give way to the other side's."""
    labels = [tidy(row.cells[0]) for row in body]
    if not any(map(_is_name, columns)) or _are_default_names(columns):
        return labels
    if _are_default_names(labels):
        return columns
    for row, label in zip(body, labels, strict=True):
        if label not in columns:
            raise InputError(
                f"row {row.number} is named {label!r}, but no column is. {suggest(label, columns)}"
            )
    return labels


def _are_default_names(names: list[str]) -> bool:
    """pandas counts from 0, and R from 1 or V1."""
    return any(
        names == [f"{prefix}{first + i}" for i in range(len(names))]
        for prefix, first in (("", 0), ("", 1), ("V", 1))
    )
