"""Dates as people and programs write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from duelbudget.readers.tabular.column import Column
from duelbudget.support.arrays import Flags
from duelbudget.support.errors import InputError

Dates = NDArray[np.datetime64]

_EPOCH = datetime(1970, 1, 1)
_UNIX = re.compile(r"(\d{9,10}(?:\.\d*)?)|(\d{12,13})")
_COMPACT = re.compile(r"(19|20)\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d([0-5]\d)?")
_MILLISECONDS_A_DAY = 86_400_000
_TIME = re.compile(
    r"(.*?)(?:[ ,T]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AP]M)?)?"
    r"(?: ?(?:UTC|GMT)(?:([-+])(\d\d?)(?::?(\d\d))?)?)?",  # Google Forms writes GMT+1
    re.I,
)
_CLEAR_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%Y-%m", "%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y"),
)
_DAY_FIRST = ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y")
_MONTH_FIRST = ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y")


def dates_in(column: Column, rows: Flags, day_first: bool | None) -> Dates:
    """The cells of these rows as datetime64[us], with NaT for one that is no date.

    It reads ISO 8601, Unix time in seconds or milliseconds, 31.12.2024, 31 Dec 2024 and the like.
    A time with a zone is moved to UTC. Whether 01/02/2024 starts with the day is settled by
    `day_first`, or else by the other cells; if neither settles it, InputError is raised.
    """
    codes, texts = column.labelled(rows)
    by_day, by_month = np.array(list(map(_readings, texts)), "datetime64[us]").reshape(-1, 2).T
    if day_first is None:
        needs_day = np.isnat(by_month) & ~np.isnat(by_day)
        needs_month = np.isnat(by_day) & ~np.isnat(by_month)
        if needs_day.any() and needs_month.any():
            raise InputError(
                f"in column {column.name!r}, {texts[needs_day.argmax()]!r} starts with the day, "
                f"but {texts[needs_month.argmax()]!r} with the month. Write them as in 2024-12-31."
            )
        unclear = (by_day < by_month) | (by_day > by_month)
        if unclear.any() and not (needs_day | needs_month).any():
            raise InputError(
                f"in column {column.name!r}, {texts[unclear.argmax()]!r} could start with the day "
                "or with the month. Set `day_first: true` or `day_first: false`."
            )
        day_first = bool(needs_day.any())
    dates: Dates = (by_day if day_first else by_month)[codes]
    return dates


def required_dates(column: Column, rows: Flags, day_first: bool | None) -> Dates:
    """Like `dates_in`, but a cell that is no date is refused."""
    dates, bad = dates_in(column, rows, day_first), rows.copy()
    bad[rows] = np.isnat(dates)
    column.refuse(bad, "Write a date, such as 2024-12-31.")
    return dates


def period(text: str) -> tuple[np.datetime64, np.datetime64] | None:
    """The first and last instant of an ISO year, month or day, or a time twice; else None."""
    if not re.fullmatch(r"\d{4}(-\d\d(-\d\d([T ].+)?)?)?", text):
        return None
    start = np.datetime64(_readings(text)[0], "us")
    if np.isnat(start):
        return None
    if len(text) > len("2024-12-31"):
        return start, start
    return start, (np.datetime64(text) + 1).astype(start.dtype) - 1


def _readings(text: str) -> tuple[datetime | None, datetime | None]:
    """The moment if the day comes first, and if the month does."""
    # As Unix milliseconds, 202412311030 would be in 1976. From then, only whole days are likely.
    if _COMPACT.fullmatch(text) and int(text) % _MILLISECONDS_A_DAY:
        text = f"{text[:8]}T{text[8:]}"
    if unix := _UNIX.fullmatch(text):
        moment = _EPOCH + timedelta(seconds=float(unix[1] or 0), milliseconds=int(unix[2] or 0))
        return moment, moment
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        if moment.tzinfo:
            moment = moment.astimezone(UTC).replace(tzinfo=None)
        return moment, moment
    if not (parts := _TIME.fullmatch(text[:80])):
        return None, None
    day, hours, minutes, seconds, half, sign, zone_hours, zone_minutes = parts.groups("")
    hour = int(hours or 0)
    if half:
        hour = hour % 12 + (12 if half.upper() == "PM" else 0)
    time = timedelta(hours=hour, minutes=int(minutes or 0), seconds=float(seconds or 0))
    zone = timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0))
    time += zone if sign == "-" else -zone
    first, second = (_day(day, _CLEAR_FORMATS + order) for order in (_DAY_FIRST, _MONTH_FIRST))
    with suppress(OverflowError):  # past the year 9999
        return first and first + time, second and second + time
    return None, None


@lru_cache(2**16)
def _day(text: str, formats: tuple[str, ...]) -> datetime | None:
    for form in formats:
        with suppress(ValueError):
            return datetime.strptime(text, form)
    return None
