"""A policy's state, declared once: each array's shape and first value stand beside its name.

A state is a NamedTuple, whose arrays default to `floats(...)`, `ints(...)` or `flags(...)`. An axis
is a length, or a name such as "arms". `allocate` is given those names' lengths, and makes them.
"""

import math
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from duelbudget.model.contract import ContextSpace, Setting
from duelbudget.support.errors import InputError

State = TypeVar("State")
MOST_BYTES = 2 * 10**9  # for one run of a contextual policy


@dataclass(frozen=True)
class Declared:
    """An array that is yet to be made."""

    axes: tuple[int | str, ...]
    dtype: type
    fill: Any

    def shape(self, lengths: dict[str, int]) -> list[int]:
        return [lengths[axis] if isinstance(axis, str) else axis for axis in self.axes]


def floats(*axes: int | str, fill: float | tuple[float, ...] = 0) -> Any:
    return Declared(axes, np.float64, fill)


def ints(*axes: int | str, fill: int | tuple[int, ...] = 0) -> Any:
    return Declared(axes, np.int64, fill)


def flags(*axes: int | str, fill: bool = False) -> Any:
    return Declared(axes, np.bool_, fill)


def allocate(state: State, **lengths: int) -> State:
    """The state, with a fresh array for each that it or a tuple inside it declares."""
    made: State = _made(state, lengths)
    return made


def allocate_for_contexts(
    policy: str, state: State, setting: Setting, contexts: ContextSpace, **own: int
) -> State:
    """As `allocate`, but refuse a state that is too large. The columns are 1 and the features."""
    arms, (count, features) = setting.arms, contexts
    lengths = {"arms": arms, "resources": setting.resources, "contexts": count}
    lengths |= {"features": features, "columns": features + 1} | own
    if (size := _bytes(state, lengths)) > MOST_BYTES:
        raise InputError(
            f"{policy} would need {size / 1e9:,.1f} GB for {arms:,} arms, {count:,} contexts and "
            f"{features:,} features, and may take {MOST_BYTES / 1e9:g} GB. Use fewer of them, or "
            "leave this policy out."
        )
    return allocate(state, **lengths)


def _made(part: Any, lengths: dict[str, int]) -> Any:
    if isinstance(part, Declared):
        array: Any = np.zeros(part.shape(lengths), part.dtype)  # takes no memory until it is used
        if part.fill:
            array[:] = part.fill
        return array
    if isinstance(part, tuple):
        return type(part)(*[_made(each, lengths) for each in part])
    return part


def _bytes(part: Any, lengths: dict[str, int]) -> int:
    if isinstance(part, Declared):
        return math.prod(part.shape(lengths)) * np.dtype(part.dtype).itemsize
    return sum(_bytes(each, lengths) for each in part) if isinstance(part, tuple) else 0
