"""Numbers as people write them: decimal commas, grouped thousands, currency signs and units."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from duelbudget.readers.tabular.column import Column
from duelbudget.support.arrays import Flags, Floats
from duelbudget.support.errors import InputError

CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽¢]|USD|EUR|GBP|CHF|JPY|CNY|INR"
_CELL = re.compile(
    rf"(?P<sign>[-+]?)(?P<before>{CURRENCY})? ?"
    r"(?P<digits>[-+]?[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<power>[eE][-+]?[0-9]+)? ?"
    rf"(?P<after>(?:%|{CURRENCY}|[^\W\d_]+)?(?: ?/ ?[\w ]+)?)"
)
_PLAIN = re.compile(r"-?(?:[0-9]+|(?:0|[0-9]{4,})\.[0-9]+|[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,}))")
# As Excel, Parquet and pandas give a duration. 1:30 could be minutes or seconds, so it is not one.
_DURATION = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")
_MULTIPLIERS = {"k", "K", "M", "B", "bn", "mn", "thousand", "million", "billion"}
_FLAGS = {"true": "1", "false": "0", "yes": "1", "no": "0"}


def _grammar(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{2,3}})*[{group}' ][0-9]{{3}}"
    return re.compile(rf"[-+]?(?:{grouped}|[0-9]*)(?:[{decimal}][0-9]*)?")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


class Reading(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma; NaN if it cannot be."""

    point: float
    comma: float
    unit: str = ""


@lru_cache(2**16)
def parse(text: str) -> Reading:
    if _PLAIN.fullmatch(text):
        value = float(text)
        return Reading(value, math.nan if "." in text else value)
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'").strip()
    if duration := _DURATION.fullmatch(text):
        days, hours, minutes, seconds = (float(n.replace(",", ".")) for n in duration.groups("0"))
        value = ((days * 24 + hours) * 60 + minutes) * 60 + seconds
        return Reading(value, value, "s")
    cell = _CELL.fullmatch(text)
    if not cell or cell["after"] in _MULTIPLIERS:
        return Reading(math.nan, math.nan)
    digits = cell["sign"] + cell["digits"]

    def value_with(mark: str) -> float:
        if not _GRAMMARS[mark].fullmatch(digits):
            return math.nan
        bare = re.sub(rf"[^-+0-9{mark}]", "", digits).replace(",", ".")
        return float(bare + (cell["power"] or ""))

    return Reading(value_with("."), value_with(","), (cell["before"] or "") + cell["after"])


def rough_number(text: str) -> float:
    """A cell's value with whichever decimal mark fits, or NaN. It serves checks, never results."""
    point, comma, _ = parse(text)
    return comma if math.isnan(point) else point


def is_number(text: str) -> bool:
    return not math.isnan(rough_number(text))


def has_numbers(column: Column) -> bool:
    return any(map(is_number, column.sample))


def rough_numbers(column: Column, rows: Flags | None = None) -> Floats:
    return column.map(rough_number, float, rows)


class Numbers(NamedTuple):
    """Both readings of some cells, which of the cells matter, and how to describe one."""

    point: Floats
    comma: Floats
    used: Flags
    describe: Callable[[int], str]


class NumberReader(NamedTuple):
    """Reads the numbers of a file with this `delimiter`. `decimal` is the study's key."""

    delimiter: str | None
    decimal: str | None

    def read(
        self,
        cells: Sequence[tuple[Column, Flags]],
        advice: str,
        limits: tuple[float, float] = (-np.inf, np.inf),
        flags: bool = False,
        whole: bool = False,
        counts: bool = False,
    ) -> tuple[list[Floats], list[str]]:
        """Each column's values, read with one decimal mark, and the unit that stands beside them.

        A cell in the chosen rows is refused with `advice` unless it is a number within `limits`.
        Such a cell in another row is NaN. With `flags`, true and yes are 1, and false and no 0.
        """
        units = {"": 0}

        def convert(text: str) -> tuple[float, float, int]:
            point, comma, unit = parse(_FLAGS.get(text.strip().lower(), text) if flags else text)
            return point, comma, units.setdefault(unit, len(units))

        fields = [("point", "f8"), ("comma", "f8"), ("unit", "i4")]
        parsed = [(column, rows, column.map(convert, fields)) for column, rows in cells]
        groups = [Numbers(p["point"], p["comma"], rows, c.describe) for c, rows, p in parsed]
        values, found = self.settle(groups, whole, counts), []
        for (column, rows, each), own in zip(parsed, values, strict=True):
            usable = np.isfinite(own) & (own >= limits[0]) & (own <= limits[1])
            column.refuse(rows & ~usable, advice)
            typed = rows & (each["unit"] > 0)
            unit = list(units)[each["unit"][typed.argmax()]] if typed.any() else ""
            other = each["unit"] != units[unit]
            # People leave out a currency sign, or the unit of zero, without meaning another unit.
            other &= each["unit"] > 0 if re.fullmatch(CURRENCY, unit) else each["point"] != 0
            if unit:
                mixed = f"But {column.describe(int(typed.argmax()))}. Write them all in one unit."
                column.refuse(rows & other, mixed)
            own[~usable | other] = np.nan
            found.append(unit)
        return values, found

    def settle(
        self, groups: Sequence[Numbers], whole: bool = False, counts: bool = False
    ) -> list[Floats]:
        """Choose one decimal mark for all the groups, and return their values.

        A cell such as 0,5 or 1,234.5 shows which mark the file uses. Without one, 1,234 is refused,
        unless the numbers must be `whole`; so is 1.234 where semicolons hint at decimal commas,
        or between tabs among `counts` that are otherwise whole.
        """

        def first(test: Callable[[Numbers], Flags]) -> str | None:
            for group in groups:
                if (hits := test(group) & group.used).any():
                    return group.describe(int(hits.argmax()))
            return None

        shows = {
            ".": first(lambda g: np.isnan(g.comma) & ~np.isnan(g.point)),
            ",": first(lambda g: np.isnan(g.point) & ~np.isnan(g.comma)),
        }
        if self.decimal is None and all(shows.values()):
            raise InputError(
                f"{shows['.']}, with a decimal point, but {shows[',']}, with a decimal comma. "
                "Use one mark throughout."
            )
        mark = self.decimal or next((mark for mark, cell in shows.items() if cell), None)
        if mark and (cell := shows["," if mark == "." else "."]):
            raise InputError(f"{cell}, but `decimal` is {mark!r}. Correct one or the other.")
        # Where the two readings differ, the larger one takes the separator for thousands.
        lone_point = first(lambda g: np.abs(g.comma) > np.abs(g.point))
        lone_comma = first(lambda g: np.abs(g.point) > np.abs(g.comma))
        if mark == "," and lone_point and self.delimiter is None:
            raise InputError(
                f"{lone_point}, while other cells are text with decimal commas. "
                "Store them all as numbers."
            )
        unclear = None if whole else lone_comma
        if self.delimiter == ";":
            unclear = lone_comma or lone_point
        elif self.delimiter == "\t" and counts and first(lambda g: g.point == g.comma):
            unclear = unclear or lone_point
        if unclear and mark is None:
            raise InputError(
                f"{unclear}, where the separator could mark decimals or thousands. "
                """Set `decimal: "."` or `decimal: ","`."""
            )
        return [np.array(group.comma if mark == "," else group.point) for group in groups]
