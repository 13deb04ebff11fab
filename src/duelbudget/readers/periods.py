"""Dividing dated votes into phases, by the calendar or at given dates."""

from typing import Any

import numpy as np

from duelbudget.readers.tabular.column import Labelled
from duelbudget.readers.tabular.dates import Dates, period
from duelbudget.support.errors import suggest

LENGTHS = ("day", "week", "month", "quarter", "year", "decade")
_EPOCH_YEAR = 1970
_EPOCH_WEEKDAY = 3  # it began on a Thursday, and weeks begin on Mondays


def checked_period(given: Any) -> str | list[str] | None:
    """One of LENGTHS, or the dates on which the second and later phases start."""
    if given is None or given in LENGTHS:
        return given  # type: ignore[no-any-return]
    if not isinstance(given, list) or not given:
        raise ValueError(f"{suggest(str(given), LENGTHS)} Or list the dates where phases start.")
    texts = list(map(str, given))
    if (np.diff(_starts(texts)) <= np.timedelta64(0)).any():
        raise ValueError("list the dates from the earliest to the latest, each once.")
    return texts


def phases_of(dates: Dates, length: str | list[str]) -> Labelled:
    """Each date's phase. Phases are in order, and those without any date are left out."""
    if isinstance(length, list):
        names = [f"before {length[0]}", *(f"from {start}" for start in length)]
        used, codes = np.unique(_starts(length).searchsorted(dates, "right"), return_inverse=True)
        return Labelled(codes.astype(np.int32), tuple(names[index] for index in used))
    unit = {"day": "D", "week": "D", "month": "M", "quarter": "M"}.get(length, "Y")
    counts = dates.astype(f"datetime64[{unit}]").astype(np.int64)
    step, offset = {"week": (7, _EPOCH_WEEKDAY), "quarter": (3, 0), "decade": (10, 0)}.get(
        length, (1, 0)
    )
    firsts, codes = np.unique(counts - (counts + offset) % step, return_inverse=True)
    names = list(map(str, firsts.astype(f"datetime64[{unit}]")))
    if length == "quarter":
        names = [f"{_EPOCH_YEAR + month // 12}-Q{month % 12 // 3 + 1}" for month in firsts]
    elif length == "decade":
        names = [f"{year}s" for year in names]
    return Labelled(codes.astype(np.int32), tuple(names))


def _starts(texts: list[str]) -> Dates:
    starts = []
    for text in texts:
        if not (span := period(text)):
            raise ValueError(f"{text!r} is not a date. Write 2024, 2024-03 or 2024-03-31.")
        starts.append(span[0])
    return np.array(starts)
