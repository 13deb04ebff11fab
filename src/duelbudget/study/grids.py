"""Grids: a list, `{grid: [...]}`, or `{log_range: [low, high], points: n}`."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sized
from typing import Annotated, Any, TypeVar

from pydantic import Field, PlainValidator, TypeAdapter

from duelbudget.study.design import Point
from duelbudget.study.document import within
from duelbudget.study.sections import Model, Positive
from duelbudget.support import limits
from duelbudget.support.errors import InputError, KeyedError
from duelbudget.support.schema import NestedSection, Section, Whole

Grids = dict[str, list[Any]]  # the values of each swept key
Value = TypeVar("Value")
Sweep = list[tuple[Point, Value]]  # a section at each grid point; with no grids, at one empty point
End = Annotated[Positive, Field(le=1e300)]
Count = Annotated[Whole, Field(ge=1, le=limits.CHECKPOINTS)]
Rounds = Annotated[list[Annotated[Whole, Field(ge=1)]], Field(max_length=limits.CHECKPOINTS)]


class Listed(NestedSection):
    grid: list[Any]


class LogRange(NestedSection):
    log_range: tuple[End, End]
    points: Whole = Field(ge=2, le=limits.GRID_POINTS)

    def values(self, whole: bool) -> list[Any]:
        low, high = map(math.log10, self.log_range)
        exact = (10 ** (low + (high - low) * i / (self.points - 1)) for i in range(self.points))
        # Rounded, so that the same point has the same name in every range that holds it.
        rounded = (round(v) if whole else float(f"{v:.6g}") for v in exact)
        return list(dict.fromkeys(int(v) if v == int(v) else v for v in rounded))


def grids_in(given: Mapping[str, Any], model: type[Section] = Section) -> Grids:
    """The keys that hold a grid. A log range is rounded where `model` wants whole numbers."""
    found = {}
    for key, value in given.items():
        field = model.model_fields.get(key)
        whole = field is not None and field.annotation in (int, Whole | None, int | None)
        with within(key):
            if values := grid_values(value, whole):
                found[key] = values
    return found


def grid_values(given: Any, whole: bool) -> list[Any] | None:
    """The values of a grid, or None if this is a plain value."""
    if isinstance(given, dict) and given.keys() & {"log_range", "points"}:
        return LogRange.model_validate(given).values(whole)
    has_key = isinstance(given, dict) and "grid" in given
    values = Listed.model_validate(given).grid if has_key else given
    if not isinstance(values, list):
        return None
    if not values:
        raise InputError("the grid is empty. Give it at least one value.")
    seen: set[Any] = set()
    for value in values:
        identity = value if isinstance(value, int | float) else repr(value)
        if identity in seen:
            raise InputError(f"the grid holds {value!r} twice. Keep one.")
        seen.add(identity)
    return values


def _checkpoints(given: Any) -> int | list[int]:
    """A number of evenly spaced rounds, or the rounds themselves."""
    if (rounds := grid_values(given, whole=True)) is not None:
        if isinstance(given, dict) and "log_range" in given and min(rounds) < 1:
            raise KeyedError("log_range", "rounds count from 1. Start the range there, or later.")
        return sorted(TypeAdapter(Rounds).validate_python(rounds))
    if not isinstance(given, int | float) and not str(given).isdigit():
        raise InputError(
            "give a number of them, a list of rounds, or {log_range: [10, 1e6], points: 26}."
        )
    return TypeAdapter(Count).validate_python(given)


Checkpoints = Annotated[int | list[int], PlainValidator(_checkpoints)]


def refuse_past_limit(grids: Mapping[str, Sized], others: int = 0) -> None:
    """`others` counts the study's grid points so far."""
    if (count := others + math.prod(map(len, grids.values()))) > limits.GRID_POINTS:
        sizes = " × ".join(f"{name} ({len(own):,})" for name, own in grids.items() if len(own) > 1)
        raise InputError(
            f"{sizes or 'this entry'} brings the study to {count:,} grid points, past the limit "
            f"of {limits.GRID_POINTS:,}. Use fewer values, or split the study."
        )


def points(grids: Grids) -> Iterator[Point]:
    """Every combination of the grids' values."""
    refuse_past_limit(grids)
    names = sorted(grids)
    for values in itertools.product(*(grids[name] for name in names)):
        yield dict(zip(names, values, strict=True))


def sweep(model: type[Model], given: dict[str, Any], grids: Grids) -> Sweep[Model]:
    """The points hold the validated values, where a list for one resource stands as its number."""
    found = []
    for point in points(grids):
        section = model.model_validate(given | point)
        for key in point:
            value = getattr(section, key)
            point[key] = value[0] if isinstance(value, list) and len(value) == 1 else value
        found.append((point, section))
    return found
