"""Large delimited text, which Arrow splits four times as fast as the csv module."""

import csv
from collections.abc import Sequence
from io import BytesIO
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from duelbudget.readers.tabular.column import CHUNK_ROWS, Chunk, Column
from duelbudget.readers.tabular.text import TextFile

_PIECE_CHARACTERS = 2**22


def fill_regular_rows(
    file: TextFile, delimiter: str, columns: Sequence[Column], start: int, width: int
) -> tuple[int, bool]:
    """Append rows for as long as each line is one full row. Say how many, and if that was all."""
    rows = 0
    with file.open() as stream:
        list(islice(csv.reader(stream, delimiter=delimiter, skipinitialspace=True), start))
        while text := stream.read(_PIECE_CHARACTERS) + stream.readline():
            batches = _split(text.removesuffix("\n") + "\n", delimiter, width, columns)
            if not batches:
                return rows, False
            for chunks in batches:
                rows += len(chunks[0][1])
                for column, chunk in zip(columns, chunks, strict=True):
                    column.append(chunk)
    return rows, True


def _split(text: str, delimiter: str, width: int, columns: Sequence[Column]) -> list[list[Chunk]]:
    """The columns' cells in batches. Empty if a row is blank, or the csv module might differ."""
    if not columns or ' "' in text:  # Arrow sees no quotation after padding
        return []
    # A quotation left open swallows this last row of our own, and so changes the count.
    data = (text + delimiter * (width - 1) + "\n").encode()
    names = list(map(str, range(width)))
    types = {names[column.position]: pa.string() for column in columns}
    try:
        table = arrow_csv.read_csv(
            BytesIO(data),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(data), column_names=names),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=types, include_columns=list(types)),
        )
    except pa.ArrowInvalid:
        return []
    if len(table) != text.count("\n") + 1:
        return []
    batches = [
        [_chunk(cells) for cells in batch.columns] for batch in table[:-1].to_batches(CHUNK_ROWS)
    ]
    are_full = all(any(all(map(str.strip, texts)) for texts, _ in chunks) for chunks in batches)
    return batches if are_full else []


def _chunk(cells: Any) -> Chunk:
    encoded = cells.dictionary_encode()
    return encoded.dictionary.to_pylist(), np.from_dlpack(encoded.indices).astype(np.uint16)
