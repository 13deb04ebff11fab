"""Open a file of any supported format as sheets of text."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duelbudget.readers.tabular.cells import as_text, matching, tidy
from duelbudget.readers.tabular.delimited import delimited_sheets
from duelbudget.readers.tabular.json_tables import json_sheets
from duelbudget.readers.tabular.table import Sheet, about, check_row_count, find_table
from duelbudget.readers.tabular.text import check_signature, text_file
from duelbudget.support.errors import InputError

_WORKBOOKS = (".xlsx", ".xlsm")
_JSON = (".jsonl", ".ndjson", ".json")
_UNREAD = (".xls", ".ods", ".numbers", ".pkl", ".pickle", ".npz")


def open_sheets(
    path: Path, sheet: str | None = None, encoding: str | None = None, named: Sequence[str] = ()
) -> list[Sheet]:
    """At least one sheet. Any extension that is not known means delimited text.

    `named` are columns that the caller will ask for, which may lie inside lists.
    """
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise InputError(f"{suffix} files are not read. Save it as CSV, .xlsx, Parquet or .npy.")
    check_signature(path)
    if sheet and suffix not in _WORKBOOKS + _JSON:
        raise InputError("`sheet` is for .xlsx workbooks and JSON objects. Remove it.")
    if path.stat().st_size == 0:
        sheets = []
    elif suffix in _WORKBOOKS:
        from duelbudget.readers.tabular.workbook import worksheets

        sheets = worksheets(path, sheet)
    elif suffix in (".parquet", ".pq"):
        from duelbudget.readers.tabular.columnar import parquet_sheet

        sheets = [parquet_sheet(path, named)]
    elif suffix == ".npy":
        sheets = [Sheet(path.name, partial(_array_rows, load_array(path)), first_row=0)]
    elif suffix in _JSON:
        sheets = json_sheets(text_file(path, encoding), sheet, named)
    else:
        sheets = delimited_sheets(text_file(path, encoding))
    if not any(any(row) for sheet in sheets for row in sheet.head):
        raise InputError("there is nothing in it. Export the data again.")
    return sheets


def read_records(
    path: Path, columns: Sequence[str], optional: Sequence[str] = ()
) -> list[tuple[int, dict[str, str]]] | None:
    """The number and cells of each row of delimited text, or None if no header has `columns`."""
    with about(path.name):
        sheets = delimited_sheets(text_file(path, None))
        table = find_table(sheets, lambda row: all(matching(row, name) for name in columns))
        if table is None:
            return None
        found = {name: c for name in (*columns, *optional) for c in table.matching(name)[:1]}
        written = table.read(found.values())
    cells = {name: column.map(tidy, object) for name, column in found.items()}
    return [
        (table.first_row + row, {name: cells[name][row] for name in found})
        for row in np.flatnonzero(written).tolist()
    ]


def load_array(path: Path) -> NDArray[Any]:
    """Map a .npy file into memory. This cannot unpickle, and reads no data until asked."""
    check_signature(path)
    try:
        array: NDArray[Any] = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise InputError(
            "this is not a .npy array of numbers or text, and pickled objects are never loaded. "
            "Save it again with numpy.save(..., allow_pickle=False)."
        ) from error
    if array.ndim != (1 if array.dtype.names else 2):
        raise InputError(
            f"the array has the shape {array.shape}. Save a matrix, or records with named fields."
        )
    check_row_count(len(array))
    return array


def _array_rows(array: NDArray[Any]) -> Iterator[list[str]]:
    if array.dtype.names:
        yield list(array.dtype.names)
    elif array.dtype.kind in "US":
        yield []  # text brings its own header
    else:
        yield [f"column {i + 1}" for i in range(array.shape[1])]
    for row in np.asarray(array):
        yield list(map(as_text, row))
