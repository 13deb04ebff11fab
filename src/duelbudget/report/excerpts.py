"""What the page and the terminal show of a table. A step stores it as JSON, for later ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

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

    def page_layout(self) -> tuple[list[int], list[tuple[str, list[int]]]]:
        """The columns to show, and groups of rows with their headings.

        Empty columns go, and repeated labels become headings. A narrow screen then starts at the
        columns that matter.
        """
        header, rows = self.header, self.rows
        columns = [i for i in range(len(header)) if not rows or any(row[i] for row in rows)]
        above: list[int] = []
        most = max(1, MOST_HEADINGS * len(rows))
        for column in columns[:-1]:
            is_label = column < self.labels and header[column] in OF_THE_PROBLEM
            if not is_label or len(self._runs([*above, column])) > most:
                break
            above.append(column)
        if above and len(rows) > 1:  # OPT goes there too, if it is the same under each heading
            opt = (column for column in columns if header[column] == "OPT")
            above += [column for column in opt if self._runs([*above, column]) == self._runs(above)]

        def heading(row: list[str]) -> str:
            texts = ((header[column], row[column]) for column in above if row[column])
            return " · ".join(t if name == "instance" else f"{name} {t}" for name, t in texts)

        groups = [(heading(rows[run[0]]), run) for run in self._runs(above)]
        return [column for column in columns if column not in above], groups

    def _runs(self, columns: list[int]) -> list[list[int]]:
        """The places of the rows, in runs that agree in these columns."""
        places = range(len(self.rows))
        return [[*run] for _, run in groupby(places, lambda i: [self.rows[i][c] for c in columns])]


def excerpts(table: Table) -> Iterator[Excerpt]:
    for view in table.views:
        about = view.title, view.caption, view.header, view.labels
        start = view.rows[:MOST_ROWS], view.bold[:MOST_ROWS]
        yield Excerpt(*about, *start, view.fits_page, table=table.name, all_rows=len(view.rows))
