"""A table is a DataFrame. One formatter turns it into text, which every format then writes."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from string import Formatter
from typing import TYPE_CHECKING, Any, TypeAlias

from duelbudget.report.names import MATH
from duelbudget.support.words import percent, plain, whole

if TYPE_CHECKING:  # a campaign writes CSV too, and should not wait for pandas
    from pandas import DataFrame

Frame: TypeAlias = "DataFrame"
Column: TypeAlias = tuple[str, str]  # a heading, and a template for `fill`


def significant(value: float) -> str:
    """Every whole digit, and at least four digits in all."""
    return f"{value:z,.0f}" if abs(value) >= 1000 else plain(value, 4)


DIGITS = 12  # of a float in a CSV file
FORMATS: dict[str, Callable[[float], str]] = {
    "": significant,
    "plain": plain,
    "whole": whole,
    "percent": percent,
    "chance": lambda share: percent(min(share, 0.995)),  # draws cannot show that one is certain
}
INSTANCE = "instance", "{instance} ({point})"
ARM = "arm", "{arm}"


@dataclass
class TextTable:
    """A table as people read it. The first `labels` columns hold names, and the rest numbers."""

    title: str
    caption: str
    header: list[str]
    labels: int
    rows: list[list[str]]
    bold: list[list[int]]  # for each row, its bold columns
    # For a paper: it has display names, and in LaTeX long names wrap and wide rows continue below.
    fits_page: bool = False

    def pieces(self, text: str) -> list[str]:
        """Text, mathematics, text and so on."""
        return text.split(MATH) if self.fits_page else [text]


class View(TextTable):
    """The text of a frame's rows. `bold` names a column that marks whole rows."""

    def __init__(
        self,
        title: str,
        caption: str,
        frame: Frame,
        labels: Sequence[Column],
        numbers: Sequence[Column] = (),
        bold: str | None = None,
        fits_page: bool = False,
    ) -> None:
        self.frame = frame
        header, templates = map(list, zip(*labels, *numbers, strict=True))
        names, rows, marked = list(frame), [], []
        for values in frame.itertuples(index=False, name=None):  # one at a time, to save memory
            row = dict(zip(names, values, strict=True))
            rows.append([fill(template, row) for template in templates])
            marked.append(list(range(len(header))) if bold and row[bold] else [])
        super().__init__(title, caption, header, len(labels), rows, marked, fits_page)


@dataclass(frozen=True, eq=False)
class Table:
    """`frame` has the columns of the CSV file. A table without views is for programs alone."""

    name: str
    frame: Frame
    views: Sequence[TextTable] = ()


def plain_view(
    title: str,
    caption: str,
    header: Sequence[str],
    rows: Sequence[Sequence[Any]],
    labels: int,
    bold_rows: Sequence[int] = (),
) -> TextTable:
    """Every value in the default format. The first `labels` columns hold names."""
    texts = [[fill("{value}", {"value": value}) for value in row] for row in rows]
    bold = [list(range(len(header))) if row in bold_rows else [] for row in range(len(rows))]
    return TextTable(title, caption, list(header), labels, texts, bold)


def fill(template: str, row: Mapping[Any, Any]) -> str:
    """As `str.format`, but the text ends at the last value before one that is missing or empty.

    So "{mean:.1f} ± {margin:.1f}" is the mean alone where there is no margin. Thousands are
    separated. A format may also be one of FORMATS, or end in `p` for percentage points.
    """
    text = ""
    for before, name, spec, _ in Formatter().parse(template):
        if name is None:
            return text + before
        value = row[name]
        if value is None or value == "" or (isinstance(value, float) and math.isnan(value)):
            break
        text += before + _formatted(value, (spec or "").format_map(row))
    return text


def _formatted(value: Any, spec: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not spec and not isinstance(value, float):
        return str(value)
    if spec in FORMATS:
        return FORMATS[spec](value)
    if spec.endswith("p"):
        value, spec = 100 * value, f"{spec[:-1]}f"
    return format(value, spec.replace(".", "z,."))


def frame_of(rows: Iterable[Sequence[Any]], columns: Sequence[str]) -> Frame:
    from pandas import DataFrame, array

    rows = list(rows)
    frame = DataFrame(rows, columns=list(columns))
    for place, dtype in enumerate(frame.dtypes):
        # Beside a gap or a float, pandas turns integers into floats. A long seed would lose digits.
        if dtype.kind == "f" and (frame.iloc[:, place].abs() >= 10**DIGITS).any():
            values = [row[place] for row in rows]
            if any(isinstance(value, int) for value in values):
                frame.isetitem(place, array(values, dtype=object))
    return frame


def rows_of(frame: Frame) -> Iterator[tuple[Any, ...]]:
    """As Python's own numbers, booleans and strings."""
    return zip(*(column.tolist() for _, column in frame.items()), strict=True)
