"""Validating one section of a study."""

from collections.abc import Collection
from typing import Annotated, Any, TypeVar

from pydantic import Field, model_validator

from duelbudget.support import limits
from duelbudget.support.errors import InputError, unknown_key
from duelbudget.support.schema import Real, Section, Whole

Model = TypeVar("Model", bound=Section)
Repetitions = Annotated[Whole, Field(ge=1, le=limits.REPETITIONS)]
Positive = Annotated[Real, Field(gt=0)]
Labels = Annotated[list[str], Field(min_length=1)]


class NestedSection(Section):
    """A section that refuses unknown keys as `parse` does, and so can be a field of another."""

    @classmethod
    def known_keys(cls) -> Collection[str]:
        return cls.model_fields

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, given: Any) -> Any:
        return with_keys_among(cls.known_keys(), given)


def parse(model: type[Model], given: Any) -> Model:
    return model.model_validate(with_keys_among(model.model_fields, given))


def with_keys_among(known: Collection[str], given: Any) -> dict[str, Any]:
    """An unknown key is reported before any other fault, since it often explains a missing one."""
    for key in as_mapping(given):
        if key not in known:
            raise unknown_key(key, known)
    return as_mapping(given)


def as_mapping(given: Any) -> dict[str, Any]:
    if not isinstance(given, dict):
        found = "nothing" if given is None else f"{given!r:.60}"
        raise InputError(f"expected `key: value` pairs, but found {found}.")
    return given
