"""What every source of preferences has in common, and the simplest: a matrix written out."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from pydantic import model_validator

from duelbudget.model.preferences import Preferences, numbered_arms
from duelbudget.support.errors import InputError, KeyedError
from duelbudget.support.locations import RAW_DATA
from duelbudget.support.schema import NestedSection, Real, Section
from duelbudget.votes.tally import Tally

Contents = TypeVar("Contents")


@dataclass(frozen=True)
class Folders:
    """Where a study's sources find their data."""

    study: Path  # paths in a study are relative to it
    survey: Path  # holds the preprocessed car survey
    raw_cars: Path = RAW_DATA / "cars"
    frames: Mapping[str, Any] = field(default_factory=dict)  # DataFrames, by their `file` names
    _read: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, source: Section, detail: Hashable, read: Callable[[], Contents]) -> Contents:
        """What `read` gives, kept for each grid point, context and instance with the same keys."""
        key = type(source), source.model_dump_json(), detail
        if key not in self._read:
            self._read[key] = read()
        contents: Contents = self._read[key]
        return contents


class PreferenceSource(NestedSection):
    def known_arms(self) -> tuple[str, ...] | None:
        """The arms' names, or None if only reading a file would tell."""
        return None

    def situations(self) -> tuple[str | None, int]:
        """`context` or `phase` if there are such, and how many as far as the study shows."""
        return None, 1

    def may_have_votes(self) -> bool:
        """False where the study itself shows that there are none. A file may still be a matrix."""
        return False

    def tally(self, folders: Folders) -> Tally:
        """The wins that the preferences come from, if they `may_have_votes`."""
        raise NotImplementedError

    def build(self, folders: Folders) -> Preferences:
        raise NotImplementedError


class InlineMatrix(PreferenceSource):
    matrix: list[list[Real]]
    arms: list[str] | None = None

    @model_validator(mode="after")
    def _is_a_preference_matrix(self) -> Self:
        size = len(self.matrix)
        for number, row in enumerate(self.matrix, 1):
            if len(row) != size:
                message = f"row {number} has {len(row)} entries. With {size} rows it needs {size}."
                raise KeyedError("matrix", message)
        try:
            self.build()
        except InputError as error:
            raise KeyedError("matrix", str(error)) from None
        return self

    def known_arms(self) -> tuple[str, ...]:
        return numbered_arms(len(self.matrix)) if self.arms is None else tuple(self.arms)

    def build(self, folders: Folders | None = None) -> Preferences:
        return Preferences(self.known_arms(), np.array(self.matrix, dtype=float))
