"""Tables that store each column apart, as a pandas DataFrame and a Parquet file do."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from duelbudget.readers.tabular.cells import UNREADABLE, as_text
from duelbudget.readers.tabular.column import CHUNK_ROWS, Chunk, Column, chunk_of
from duelbudget.readers.tabular.json_tables import Steps, named_fields
from duelbudget.readers.tabular.table import HEAD_ROWS, Sheet, check_row_count, parsing
from duelbudget.support.arrays import Flags

if TYPE_CHECKING:
    from pandas import DataFrame

Decoder = Callable[[int, int], Iterator[Chunk]]


class _ColumnarSheet(Sheet):
    """`decode(i, size)` gives column i in chunks of up to `size`. Blank rows are not `written`."""

    def __init__(self, label: str, header: list[str], written: Flags, decode: Decoder) -> None:
        super().__init__(label, self._rows, first_row=0)
        self.header, self.written, self.decode = header, written, decode

    def fill(self, columns: Sequence[Column], start: int, width: int) -> Flags:
        if start > 1:  # there are rows to skip
            return super().fill(columns, start, width)
        for column in columns:
            for chunk in self._chunks(column.position, CHUNK_ROWS):
                column.append(chunk)
        return self.written.copy()

    def _rows(self) -> Iterator[list[str]]:
        yield self.header
        yield from map(list, zip(*map(self._cells, range(len(self.header))), strict=True))

    def _cells(self, column: int) -> Iterator[str]:
        for texts, codes in self._chunks(column, HEAD_ROWS):
            yield from map(texts.__getitem__, codes.tolist())

    def _chunks(self, column: int, size: int) -> Iterator[Chunk]:
        """What cannot be decoded is marked, and so is refused only if the column is used."""
        left = len(self.written)
        try:
            for texts, codes in self.decode(column, size):
                left -= len(codes)
                yield texts, codes
        except MemoryError:
            raise
        except Exception as error:  # libraries raise all manner of them
            self.warnings.append(f"column {self.header[column]!r} cannot be read in full.")
            yield [f"{UNREADABLE}{error}"], np.zeros(left, np.uint16)


def frame_sheet(frame: "DataFrame", label: str) -> Sheet:
    """Rows count from 1. An index that is named or holds text comes first, as columns."""
    check_row_count(len(frame))
    names = [".".join(map(str, n)) if isinstance(n, tuple) else as_text(n) for n in frame.columns]
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        levels = [i for i, name in enumerate(frame.index.names) if name not in names]
        names = [as_text(frame.index.names[i]) for i in levels] + names
        frame = frame.reset_index(levels, allow_duplicates=True)

    def decode(column: int, size: int) -> Iterator[Chunk]:
        for start in range(0, len(frame), size):
            cells = frame.iloc[start : start + size, column]
            values = np.asarray(cells)
            if values.dtype not in (np.float16, np.float32):  # widening these would add digits
                values = cells.to_numpy(object)
            pairs = zip(values, cells.isna().tolist(), strict=True)
            yield chunk_of(["" if is_missing else as_text(value) for value, is_missing in pairs])

    return _ColumnarSheet(label, names, frame.notna().any(axis=1).to_numpy(), decode)


def parquet_sheet(path: Path, named: Sequence[str]) -> Sheet:
    """A struct's field is a column with a dotted name. `named` ones may reach into lists."""
    with parsing("Parquet file"):
        file = ParquetFile(path)
        check_row_count(file.metadata.num_rows)
        # pandas stores an index last, but a matrix's row names belong first.
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        fields = sorted(file.schema_arrow, key=lambda field: field.name not in index)
        leaves = [steps for field in fields for steps in _leaves(field)]
        # Each column is a stored leaf, and the steps that lead on into its lists.
        columns: list[tuple[Steps, Steps]] = [(leaf, ()) for leaf in leaves]
        for steps in dict.fromkeys(named_fields(named).values()):
            for leaf in leaves:
                if steps[: len(leaf)] == leaf and (inside := steps[len(leaf) :]):
                    first = next(_leaf_chunks(file, leaf, inside, HEAD_ROWS), None)
                    columns += [(leaf, inside)] if first and any(first[0]) else []
    names = [".".join(leaf + inside) for leaf, inside in columns]
    return _ColumnarSheet(
        path.name,
        ["" if name.startswith("__index_level_") else name for name in names],
        np.ones(file.metadata.num_rows, bool),
        lambda i, size: _leaf_chunks(file, *columns[i], size),
    )


def _leaves(field: Any) -> list[Steps]:
    if not pa.types.is_struct(field.type):
        return [(field.name,)]
    return [(field.name, *steps) for inner in field.type for steps in _leaves(inner)]


def _leaf_chunks(file: Any, leaf: Steps, inside: Steps, size: int) -> Iterator[Chunk]:
    for batch in file.iter_batches(size, columns=[".".join(leaf)], use_threads=False):
        cells = batch[leaf[0]]
        for step in leaf[1:]:
            cells = cells.flatten()[cells.type.get_field_index(step)]
        if pa.types.is_dictionary(cells.type):
            cells = cells.dictionary_decode()
        try:
            encoded = cells.dictionary_encode(null_encoding="encode")
        except pa.ArrowNotImplementedError:  # lists, and some types of number
            yield chunk_of([_text(cell, inside) for cell in cells])
        else:
            texts = [_text(cell, inside) for cell in encoded.dictionary]
            yield texts, np.from_dlpack(encoded.indices).astype(np.uint16)


def _text(cell: Any, inside: Steps) -> str:
    try:
        for step in inside:
            cell = cell[step if isinstance(cell, pa.StructScalar) else int(step)]
    except (LookupError, TypeError, ValueError):
        return ""
    try:
        value = cell.as_py()
    except (OverflowError, ValueError):  # a date that Python has no year for
        value = cell.cast(pa.string()).as_py()
    if isinstance(value, float) and isinstance(cell, pa.FloatScalar | pa.HalfFloatScalar):
        value = np.dtype(f"float{cell.type.bit_width}").type(value)
    return as_text(value)
