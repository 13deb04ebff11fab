"""The base of every validated section of a study file."""

from collections import Counter
from collections.abc import Collection
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from duelbudget.support.errors import InputError, unknown_key


def _refuse_booleans(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number, not true or false.")
    return value


Real = Annotated[float, BeforeValidator(_refuse_booleans)]
Whole = Annotated[int, BeforeValidator(_refuse_booleans)]


class Section(BaseModel):
    """A frozen model that refuses unknown keys, NaN and infinity."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class NestedSection(Section):
    """A part of a study. It reports an unknown key first, and suggests the nearest known one."""

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        return with_keys_among(cls.model_fields, given)


def with_keys_among(known: Collection[str], given: Any) -> dict[str, Any]:
    """Check this before all else, since an unknown key often explains a missing one."""
    for key in as_mapping(given):
        if key not in known:
            raise unknown_key(str(key), known)
    return as_mapping(given)


def as_mapping(given: Any) -> dict[str, Any]:
    if not isinstance(given, dict):
        found = "nothing" if given is None else f"{given!r:.60}"
        raise InputError(f"expected `key: value` pairs, but found {found}.")
    return given


def distinct(names: list[str]) -> list[str]:
    for name, times in Counter(names).items():
        if times > 1:
            raise InputError(f"{name!r} is listed {times} times. List it once.")
    return names
