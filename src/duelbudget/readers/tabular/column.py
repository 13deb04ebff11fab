"""One column of a table: its name, and its cells as text, held compactly."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from hashlib import sha1
from itertools import compress, count
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from duelbudget.readers.tabular.cells import (
    FORMULA_ADVICE,
    UNREADABLE,
    UNSAVED_FORMULA,
    holding,
    key,
    tidy,
    words,
)
from duelbudget.support.arrays import Flags
from duelbudget.support.errors import InputError, listing

CHUNK_ROWS = 2**16
_MOST_VALUES = 4096
_LONGEST_VALUE = 200

Codes = NDArray[np.int32]
# Up to CHUNK_ROWS cells of a column: their distinct texts, and for each cell an index into those.
Chunk = tuple[list[str], NDArray[np.uint16]]


class Labelled(NamedTuple):
    """Row i holds the text `labels[codes[i]]`. Every label is used, and an empty cell is ""."""

    codes: Codes
    labels: tuple[str, ...]

    def take(self, rows: NDArray[Any]) -> "Labelled":
        return Labelled(self.codes[rows], self.labels)


def numbering() -> dict[str, int]:
    """A dictionary that gives each new text the next number."""
    return defaultdict(count().__next__)


def chunk_of(cells: list[str]) -> Chunk:
    code = numbering()
    codes = np.fromiter(map(code.__getitem__, cells), np.uint16, len(cells))
    return list(code), codes


def first_alike(*keys: NDArray[Any]) -> Codes:
    """For each entry, the position of the first entry that equals it in all the keys."""
    order = np.lexsort(keys).astype(np.int32)
    starts = np.arange(len(order), dtype=np.int32) == 0
    for each in keys:
        in_order = each[order]
        starts[1:] |= in_order[1:] != in_order[:-1]
    first = np.empty_like(order)
    first[order] = order[starts][np.cumsum(starts, dtype=np.int32) - 1]
    return first


def _abridged(text: str) -> str:
    """Prose is only ever compared, so its start and its hash stand for it."""
    if len(text := tidy(text)) > _LONGEST_VALUE:
        return f"{text[:40]}...{sha1(text.encode(errors='replace')).hexdigest()[:16]}"
    return text


class Column:
    """A column's cells take about two bytes each where they repeat. `Table.read` fills them in.

    Until then there is only the `sample`: those of the first few cells that are not empty.
    `role` is the key of the study that names the column, such as `group` or `where`.
    An abridged column keeps only the start and a hash of a long text.
    """

    def __init__(self, name: str, position: int, first_row: int, sample: list[str]) -> None:
        self.name, self.position, self.first_row, self.sample = name, position, first_row, sample
        self.key, self.words = key(name), set(words(name))
        self.role: str | None = None
        self.is_unused = self.is_abridged = False
        self.clear()

    def clear(self) -> None:
        self.size = 0
        self._chunks: list[tuple[slice, str, NDArray[np.uint16]]] = []

    def append(self, chunk: Chunk) -> None:
        texts, codes = chunk
        if self.is_abridged and max(map(len, texts)) > _LONGEST_VALUE:
            texts = list(map(_abridged, texts))
        rows = slice(self.size, self.size + len(codes))
        # One joined string is a quarter the size of a list of short ones.
        self._chunks.append((rows, "\0".join([text.replace("\0", "") for text in texts]), codes))
        self.size = rows.stop

    def map(
        self, convert: Callable[[str], Any], dtype: DTypeLike, rows: Flags | None = None
    ) -> NDArray[Any]:
        """Convert all cells, or those of `rows`. Each distinct text is converted about once."""
        convert = lru_cache(CHUNK_ROWS)(convert)
        result = np.empty(self.size, dtype)
        for span, texts, codes in self._chunks:
            if rows is None or rows[span].any():
                result[span] = np.array(list(map(convert, texts.split("\0"))), dtype)[codes]
        return result if rows is None else result[rows]

    def texts(self, rows: Flags | None = None) -> Iterator[str]:
        """The tidied texts of all rows, or of these. A text comes once for each chunk with it."""
        for span, texts, codes in self._chunks:
            distinct, chosen = texts.split("\0"), codes if rows is None else codes[rows[span]]
            yield from (tidy(distinct[i]) for i in np.flatnonzero(np.bincount(chosen)))

    def values(self, rows: Flags | None = None) -> list[str]:
        """The first few thousand distinct texts of these rows, with any empty one first."""
        found: dict[str, None] = {}
        for text in self.texts(rows):
            found[text] = None
            if len(found) > _MOST_VALUES:
                break
        return sorted(found, key=bool)

    @cached_property
    def labels(self) -> list[str]:
        """The `values` of all rows that are not empty."""
        return list(filter(None, self.values()))

    @cached_property
    def codes(self) -> NDArray[np.signedinteger[Any]]:
        """Equal cells get one number, and empty ones -1. By hashes, as ids may be millions."""
        texts = (texts.split("\0") for _, texts, _ in self._chunks)
        hashes = [np.fromiter(map(hash, map(tidy, each)), np.int64) for each in texts]
        first = first_alike(np.concatenate([[hash("")], *hashes]))
        numbers = (np.cumsum(first == np.arange(len(first)), dtype=np.int32) - 2)[first[1:]]
        numbers = numbers.astype(np.min_scalar_type(-2 - int(numbers.max(initial=0))))
        by_chunk = np.split(numbers, np.cumsum([len(each) for each in hashes[:-1]], dtype=int))
        places = (codes for _, _, codes in self._chunks)
        return np.concatenate([numbers[:0], *map(np.take, by_chunk, places)])

    def encode(self, known: dict[str, int], rename: Mapping[str, str] | None = None) -> Codes:
        """Number the tidied texts as they appear, adding them to `known`. An empty cell is -1."""

        def number(text: str) -> int:
            name = tidy(text)
            name = rename.get(name, name) if rename else name
            return known.setdefault(name, len(known)) if name else -1

        return self.map(number, np.int32)

    def labelled(self, rows: Flags) -> Labelled:
        known: dict[str, int] = {}
        codes = self.encode(known)[rows] + 1
        used = np.bincount(codes, minlength=len(known) + 1) > 0
        labels = tuple(compress(["", *known], used))
        return Labelled((np.cumsum(used, dtype=np.int32) - 1)[codes], labels)

    def among(self, texts: Collection[str]) -> Flags:
        return self.map(lambda text: tidy(text) in texts, bool)

    def has_mark(self, mark: str) -> bool:
        return any(mark in texts for _, texts, _ in self._chunks)

    def filled(self) -> Flags:
        return self.map(lambda text: bool(tidy(text)) or text == UNSAVED_FORMULA, bool)

    def text(self, index: int) -> str:
        span, texts, codes = next(chunk for chunk in self._chunks if index < chunk[0].stop)
        return texts.split("\0")[int(codes[index - span.start])]

    def describe(self, index: int) -> str:
        """A cell's place and value, to begin a message with."""
        return f"row {self.first_row + index}, column {self.name!r} {holding(self.text(index))}"

    def refuse(self, bad: Flags, advice: str) -> None:
        """Raise InputError for the first bad cell, if there is one."""
        if bad.any():
            raise InputError(f"{self.describe(int(bad.argmax()))}. {advice}")

    def refuse_formulas(self, rows: Flags) -> None:
        """Refuse cells whose values are not known: unsaved formulas, and what cannot be read."""
        for mark, advice in ((UNSAVED_FORMULA, FORMULA_ADVICE), (UNREADABLE, "Export it again.")):
            if self.has_mark(mark):
                self.refuse(rows & self.map(methodcaller("startswith", mark), bool), advice)


def names_of(columns: Iterable[Column], most: int = 16) -> str:
    """The columns' names, for a message."""
    return listing((column.name for column in columns), most)
