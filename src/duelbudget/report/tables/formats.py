"""Writing tables. A name is text in every format, whatever characters it holds."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from duelbudget.report.tables.latex import as_latex
from duelbudget.report.tables.table import DIGITS, Table, TextTable, frame_of, plain_view, rows_of
from duelbudget.support.files import write_text

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")  # how a cell starts that a spreadsheet may run
_STORED = "title", "caption", "header", "rows", "text_columns", "bold_rows"  # of a view


def write_table(folder: Path, table: Table) -> Iterator[Path]:
    yield write_text(folder / f"{table.name}.csv", as_csv(list(table.frame), rows_of(table.frame)))
    if table.views:
        yield write_text(folder / f"{table.name}.md", "\n".join(map(as_markdown, table.views)))
        yield write_text(folder / f"{table.name}.tex", "\n".join(map(as_latex, table.views)))


def as_csv(columns: Iterable[Any], rows: Iterable[Sequence[Any]]) -> str:
    # Before Python 3.13, `csv` quotes a carriage return only if its own lines end with one.
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    writer.writerow(map(_csv_cell, columns))
    writer.writerows(map(_csv_cell, row) for row in rows)
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def _csv_cell(value: Any) -> str:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value  # the apostrophe marks it as text
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:z.{DIGITS}g}"
    return "" if value is None else str(value).lower()


def as_json(table: Table) -> dict[str, Any]:
    """For a table that a results folder cannot make again."""
    views = []
    for view in table.views:
        bold_rows = [row for row, columns in enumerate(view.bold) if columns]
        values = view.title, view.caption, view.header, view.rows, view.labels, bold_rows
        views.append(dict(zip(_STORED, values, strict=True)))
    rows = list(rows_of(table.frame))
    return {"name": table.name, "columns": list(table.frame), "rows": rows, "views": views}


def from_json(saved: dict[str, Any]) -> Table:
    views = [plain_view(*(view[key] for key in _STORED)) for view in saved["views"]]
    return Table(saved["name"], frame_of(saved["rows"], saved["columns"]), views)


def as_markdown(view: TextTable) -> str:
    def cell(text: str, is_bold: bool) -> str:
        pieces = view.pieces(text)
        pieces[::2] = map(_markdown, pieces[::2])
        pieces[1::2] = map(_markdown_mathematics, pieces[1::2])
        return f"**{'$'.join(pieces)}**" if is_bold and text else "$".join(pieces)

    def line(row: Sequence[str], bold: Sequence[int] = ()) -> str:
        return f"| {' | '.join(cell(text, column in bold) for column, text in enumerate(row))} |"

    rule = ["---" if column < view.labels else "--:" for column in range(len(view.header))]
    lines = line(view.header), line(rule), *map(line, view.rows, view.bold)
    return "\n".join([f"### {_markdown(view.title)}", "", _markdown(view.caption), "", *lines, ""])


def _markdown_mathematics(formula: str) -> str:
    """Without the characters that would end its cell or start a tag."""
    commands = {r"\|": r"\Vert{}", "|": r"\vert{}", "<": r"\lt{}", ">": r"\gt{}", "*": r"\ast{}"}
    return re.sub(r"\\.|[|<>*]", lambda found: commands.get(found[0], found[0]), formula.strip())


def _markdown(text: str) -> str:
    # An underscore inside a word is plain text in Markdown, and is common in labels.
    special = r"[\\`*\[\]|$&~]|(?<![^\W_])_|_(?![^\W_])"
    escaped = re.sub(special, lambda match: f"\\{match[0]}", " ".join(text.splitlines()))
    return escaped.replace("<", "&lt;").replace(">", "&gt;")
