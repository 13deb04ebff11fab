"""What the page and the terminal show of a table. A step stores it as JSON, for later ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from duelbudget.report.tables.table import Table, TextTable

MOST_ROWS = 400
# These say which problem a row is about, so they can stand above its rows and not beside them.
OF_THE_PROBLEM = "instance", "tuned on", "objective", "context", "phase"
MOST_HEADINGS = 0.7  # for each row


@dataclass(kw_only=True)
class Excerpt(TextTable):
    """The first rows of one of a table's views."""

    table: str
    all_rows: int

    def plain_text(self, most_rows: int) -> str:
        rows = [self.header, *self.rows[:most_rows]]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join(
                text.ljust(width) if column < self.labels else text.rjust(width)
                for column, (text, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in rows
        ]
        if self.all_rows > most_rows:
            lines.append(f"... and {self.all_rows - most_rows:,} more rows")
        return "\n".join([self.title, *lines])

    def page_columns(self) -> tuple[list[int], list[int]]:
        """Those whose repeated labels become headings, and the others that are not empty."""
        header, rows = self.header, self.rows
        columns = [i for i in range(len(header)) if not rows or any(row[i] for row in rows)]
        labels = [i for i in columns[:-1] if i < self.labels]
        above = list(takewhile(lambda i: header[i] in OF_THE_PROBLEM, labels))
        most = max(1, MOST_HEADINGS * len(rows))
        while len({tuple(row[i] for i in above) for row in rows}) > most:
            above.pop()
        return above, columns[len(above) :]


def excerpts(table: Table) -> Iterator[Excerpt]:
    for view in table.views:
        about = view.title, view.caption, view.header, view.labels
        start = view.rows[:MOST_ROWS], view.bold[:MOST_ROWS]
        yield Excerpt(*about, *start, view.fits_page, table=table.name, all_rows=len(view.rows))
