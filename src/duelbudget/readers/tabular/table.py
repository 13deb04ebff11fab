"""Rows of text from any file format, and the columns that readers take from them."""

import re
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np

from duelbudget.readers.tabular.cells import matching, tidy
from duelbudget.readers.tabular.column import CHUNK_ROWS, Column, numbering
from duelbudget.support import limits
from duelbudget.support.arrays import Flags
from duelbudget.support.errors import InputError, suggest

# How far down a header may be, below titles and export details.
HEAD_ROWS = 60


@contextmanager
def about(label: str) -> Iterator[None]:
    """Put the file's name before any error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{label}: {error}") from error
    except OSError as error:
        raise InputError(
            f"{label} cannot be read: {error.strerror or error}. Check `file` in the study."
        ) from error


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Report any exception as a damaged file, since libraries raise all manner of them."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"this is not a readable {kind} ({error}). Save it again, or correct its extension."
        ) from error


def check_row_count(rows: int) -> None:
    if rows > limits.VOTES:
        raise InputError(
            f"there are more than {limits.VOTES:,} rows, which is the limit. "
            "Merge equal votes into one row with a `count` column, or take a sample."
        )


@dataclass(eq=False)
class Sheet:
    """One way to see a file as rows: a worksheet, or text split at one delimiter."""

    label: str
    rows: Callable[[], Iterator[list[str]]]
    # None for formats that store numbers as numbers.
    delimiter: str | None = None
    # The number that the user sees on the first row; 0 where the header is not a row of the file.
    first_row: int = 1
    warnings: list[str] = field(default_factory=list)
    # The currency signs in the number formats of each column that has been read.
    currencies: dict[int, set[str]] = field(default_factory=dict)
    # Whether the file does not say which of its two levels of keys are the rows.
    may_be_transposed: bool = False

    @cached_property
    def head(self) -> list[list[str]]:
        return [list(map(tidy, row)) for row in islice(self.rows(), HEAD_ROWS)]

    def fill(self, columns: Sequence[Column], start: int, width: int) -> Flags:
        """Append the rows from `start` on to the columns, and say which rows hold anything."""
        rows, written = islice(self.rows(), start, None), bytearray()
        while True:
            chunks = [(column.position, numbering(), array("H")) for column in columns]
            before = len(written)
            # Holding few whole rows at once halves the time, and their cells may be long.
            while len(written) < before + CHUNK_ROWS and (batch := list(islice(rows, 256))):
                if set(map(len, batch)) != {width}:
                    numbered = enumerate(batch, self.first_row + start + len(written))
                    batch = [_fitted(row, width, number) for number, row in numbered]
                written.extend(map(any, batch))
                for i, code, codes in chunks:
                    codes.fromlist([code[row[i]] for row in batch])
            if len(written) == before:
                return np.frombuffer(written, bool)
            check_row_count(len(written))
            for column, (_, code, codes) in zip(columns, chunks, strict=True):
                column.append((list(code), np.asarray(codes)))


@dataclass
class Table:
    """A sheet, which of its rows is the header, and how many rows under that are no data."""

    sheet: Sheet
    header_at: int
    skip_rows: int = 0
    # Columns that the file lacks, each with one value for all rows.
    constants: dict[str, str] = field(default_factory=dict)

    @cached_property
    def start(self) -> int:
        """How many of the sheet's rows come before the data. `skip_rows` counts no blank row."""
        head = self.sheet.head
        written = [i for i in range(self.header_at, len(head)) if any(head[i])] or [self.header_at]
        if self.skip_rows >= len(written):
            raise InputError(
                f"`skip_rows` reaches past row {self.sheet.first_row + written[-1]}. "
                "Lower it, or choose rows with `where`."
            )
        return written[self.skip_rows] + 1 if self.skip_rows else self.header_at + 1

    @property
    def first_row(self) -> int:
        """The number that the user sees on the first row of data."""
        return self.sheet.first_row + self.start

    @property
    def header_row(self) -> int:
        return self.sheet.first_row + self.header_at

    @cached_property
    def width(self) -> int:
        return len(trimmed(self.sheet.head[self.header_at]))

    @cached_property
    def header(self) -> list[str]:
        return [*self.sheet.head[self.header_at][: self.width], *self.constants]

    @cached_property
    def columns(self) -> list[Column]:
        """The columns that are `stored` in the file, and then the constant ones."""
        head = self.sheet.head[self.start :]
        samples = [[row[i] for row in head if any(row[i : i + 1])] for i in range(self.width)]
        samples += [[value] for value in self.constants.values()]
        return [Column(name, i, self.first_row, samples[i]) for i, name in enumerate(self.header)]

    @property
    def stored(self) -> list[Column]:
        return self.columns[: self.width]

    def matching(self, name: str) -> list[Column]:
        return [self.columns[i] for i in matching(self.header, name)]

    def column(self, name: str, option: str) -> Column:
        """The one column that the study's key `option` calls `name`."""
        found = self.matching(name)
        if not found:
            raise InputError(
                f"`{option}` names the column {name!r}, which is not there. "
                + suggest(name, filter(None, self.header))
            )
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are called {name!r}. Rename all but one.")
        return found[0]

    def named(self, names: str | Iterable[str] | None, option: str) -> list[Column]:
        """The columns that a key of the study names, which may be one, several or none."""
        listed = [names] if isinstance(names, str) else names or ()
        return [self.column(name, option) for name in listed]

    def read(self, columns: Collection[Column]) -> Flags:
        """Fill in the cells of these columns, and say which rows hold anything."""
        for column in columns:
            column.clear()
        stored = [column for column in self.stored if column in columns]
        written = self.sheet.fill(stored, self.start, self.width)
        check_row_count(len(written))
        for constant in set(columns) - set(stored):
            constant.append((["", *constant.sample], written.astype(np.uint16)))
        return written


def find_table(sheets: Sequence[Sheet], is_header: Callable[[list[str]], bool]) -> Table | None:
    """The first recognised header, in whichever sheet has one."""
    found: dict[str, Table] = {}
    for sheet in sheets:
        if sheet.label in found:
            continue
        try:
            at = next((i for i, row in enumerate(sheet.head) if is_header(row)), None)
        except InputError:
            if sheet is sheets[0]:
                raise
            continue  # an unlikely delimiter that unbalances the quotes
        if at is not None:
            found[sheet.label] = Table(sheet, at)
    return found[only_sheet([table.sheet for table in found.values()]).label] if found else None


def only_sheet(sheets: Sequence[Sheet]) -> Sheet:
    """The likeliest view of a text file, or a workbook's only worksheet."""
    labels = list(dict.fromkeys(sheet.label for sheet in sheets))
    if len(labels) > 1:
        raise InputError(f"the data could be in {' or '.join(labels)}. Name one with `sheet`.")
    return sheets[0]


def widest_row(sheet: Sheet) -> Table:
    """Without recognised names, the header is the first row that spans the table."""
    filled = [sum(map(bool, row)) for row in sheet.head]
    usual = max((n for n in filled if n), key=lambda n: (n > 1, filled.count(n), n))
    # A saved data frame leaves the header of its index empty.
    spans = [n and n + (not row[0]) for n, row in zip(filled, sheet.head, strict=True)]
    return Table(sheet, next(at for at, span in enumerate(spans) if span >= usual))


def trimmed(row: list[str]) -> list[str]:
    """A row without the empty cells at its end."""
    end = len(row)
    while end and not row[end - 1].strip().strip("\0"):
        end -= 1
    return row[:end]


def is_fence(row: list[str]) -> bool:
    """Whether this is the ``` that comes along with a table copied from Markdown."""
    return len(row) == 1 and bool(re.fullmatch(r"```+\s*\w*\s*", row[0]))


def _fitted(row: list[str], width: int, number: int) -> list[str]:
    """A row as wide as the header. One that holds more is refused."""
    if len(row) >= width and not any(row[width:]):
        return row
    row = [] if is_fence(row) else trimmed(row)
    if len(row) > width:
        raise InputError(
            f"row {number} has {len(row)} cells, ending in {row[-1][:80]!r}, but the header has "
            f"{width}. Put quotes around any value that holds the separator, or give every column "
            "a name, even one of row names."
        )
    return row + [""] * (width - len(row))
