"""Small tables whose columns are known beforehand, row by row."""

from collections.abc import Sequence
from pathlib import Path

from duelbudget.readers.tabular.delimited import delimited_sheets
from duelbudget.readers.tabular.names import matching, tidy
from duelbudget.readers.tabular.table import about, find_table
from duelbudget.readers.tabular.text import text_file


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
    rows = enumerate(zip(*(column.map(tidy, object) for column in found.values()), strict=True))
    return [(table.first_row + i, dict(zip(found, r, strict=True))) for i, r in rows if written[i]]
