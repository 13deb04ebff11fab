"""The study keys that describe a data file. Nothing here opens one."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from duelbudget.readers.periods import checked_period
from duelbudget.readers.tabular.cells import tidy, words
from duelbudget.support import limits
from duelbudget.support.errors import KeyedError, unknown_key
from duelbudget.support.schema import NestedSection, Real, Whole, distinct

# The keys that each name one column of votes.
COLUMN_KEYS = (
    *("winner", "loser", "arm_a", "arm_b"),
    *("score_a", "score_b", "wins_a", "wins_b", "count", "sample_weight"),
)
VOTE_KEYS = (*COLUMN_KEYS, "outcome", "ties")
_ALL_COLUMN_KEYS = (
    *("where", "unused", "record_id", "context", *VOTE_KEYS, "group", "swapped_where", "date"),
    *("columns", "sum_of", "arm", "pairs", "columns_y", "categories"),
)


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | date) else value


def _as_cell(value: Any) -> Any:
    return "" if value is None else _as_text(value)


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float | date) else value


def _cell_values(given: Any) -> list[str]:
    values = given if isinstance(given, list | tuple) else [given]
    texts = list(map(_as_cell, values))
    if not texts or not all(isinstance(text, str) for text in texts):
        raise ValueError("give a value, a list of values, {from: ..., to: ...} or {not: ...}.")
    return texts


def _condition(given: Any) -> Any:
    """Values to keep, as a list of texts, or a mapping with `from`, `to` and `not`."""
    if not isinstance(given, dict):
        return _cell_values(given)
    condition: dict[str, Any] = {}
    for key, value in given.items():
        if key == "not":
            condition[key] = _cell_values(value)
        elif key not in ("from", "to"):
            raise unknown_key(str(key), ("from", "to", "not"))
        elif isinstance(end := _as_text(value), str):
            condition[key] = end
        elif end is not None:
            raise KeyedError(key, "give one number, or one date written as in 2024-12-31.")
    return condition or _cell_values([])


def _tidied(rename: dict[str, str]) -> dict[str, str]:
    return {tidy(old): tidy(new) for old, new in rename.items()}


def _multiplier(given: Any) -> Any:
    """A number, or the name of a column that holds one in each row."""
    if isinstance(given, str) and given.strip():
        return given
    if isinstance(given, bool) or not isinstance(given, int | float) or not 0 <= given < 1e300:
        raise ValueError("give a multiplier of 0 or more, or the name of a column.")
    return given


def _side_costs(given: Any) -> Any:
    """For each resource, a column or a sum of columns as in `sum_of`."""
    entries = given if isinstance(given, list) else [given]
    if not entries or not all(e and isinstance(_as_text(e), str | dict) for e in entries):
        raise ValueError("name this side's cost column, or list one for each resource.")
    return [
        {str(column): _multiplier(by) for column, by in entry.items()}
        if isinstance(entry, dict)
        else _as_text(entry)
        for entry in entries
    ]


def _shared_name(columns: Sequence[Any]) -> str:
    """What the sides' columns have in common: "latency_ms" for latency_ms_a and latency_ms_b."""
    first, *others = (words(name) if isinstance(name, str) else [] for name in columns)
    return "_".join(word for word in first if all(word in other for other in others)) or "cost"


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts_in(inner)


Name = Annotated[str, Field(min_length=1), BeforeValidator(_as_text)]
Names = Annotated[list[Name], BeforeValidator(_as_list), AfterValidator(distinct)]
# An outcome may be spelt as the empty string.
Spellings = Annotated[list[Annotated[str, BeforeValidator(_as_cell)]], BeforeValidator(_as_list)]
Conditions = dict[Name, Annotated[Any, AfterValidator(_condition)]]
Renaming = Annotated[dict[Name, Name], AfterValidator(_tidied)]
Terms = Annotated[dict[Name, Annotated[Any, AfterValidator(_multiplier)]], Field(min_length=1)]
Pairs = Annotated[dict[Name, Annotated[Any, AfterValidator(_side_costs)]], Field(min_length=1)]


class FileOptions(NestedSection):
    """Where a file is, and how it was saved when that cannot be told from its contents."""

    file: Name
    url: str | None = None
    sha256: Name | None = None
    sheet: Name | None = None
    encoding: Name | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None

    skip_rows: Whole | None = Field(None, ge=0)
    where: Conditions | None = None
    rename: Renaming | None = None
    add_columns: dict[Name, Name] | None = None
    unused: Names | None = None
    record_id: Names | None = None
    context: Name | None = None

    def named_columns(self, keys: Sequence[str] = _ALL_COLUMN_KEYS) -> list[str]:
        """The columns that are named under these keys."""
        given = {key: getattr(self, key, None) or [] for key in keys}
        for key in given.keys() & {"where", "swapped_where"}:  # their values are cells
            given[key] = list(given[key])
        return list(_texts_in(list(given.values())))

    @field_validator("url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(("https://", "http://")):
            raise ValueError("expected an address that starts with https:// or http://.")
        return url

    @field_validator("sha256")
    @classmethod
    def _digest(cls, digest: str | None) -> str | None:
        if digest is not None and not re.fullmatch("[0-9a-fA-F]{64}", digest):
            raise ValueError("expected 64 hexadecimal digits, as `sha256sum FILE` prints them.")
        return digest and digest.lower()

    @field_validator("encoding")
    @classmethod
    def _codec(cls, encoding: str | None) -> str | None:
        try:
            "".encode(encoding or "utf-8")  # refuses codecs that are not for text
            return encoding and codecs.lookup(encoding).name
        except LookupError:
            raise ValueError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from None

    @model_validator(mode="after")
    def _url_is_pinned(self) -> Self:
        if self.url and not self.sha256:
            raise ValueError("`url` needs `sha256`, so that every run reads the same file.")
        return self


class PreferenceFile(FileOptions):
    """Votes, a matrix or PrefLib rankings. Columns with usual names need no key."""

    arms: Names | None = None

    winner: Name | None = None
    loser: Name | None = None
    arm_a: Name | None = None
    arm_b: Name | None = None
    outcome: Names | None = None
    swapped: Names | None = None
    swapped_where: Conditions | None = None
    score_a: Name | None = None
    score_b: Name | None = None
    wins_a: Name | None = None
    wins_b: Name | None = None
    ties: Names | None = None
    count: Name | None = None
    sample_weight: Name | None = None
    both_sides: bool | None = None
    separator: str | None = None
    # Left out, the groups are looked for in the file. An empty list declares rows independent.
    group: Names | None = None
    date: Name | None = None
    period: Annotated[Any, AfterValidator(checked_period)] = None

    a_wins: Spellings | None = None
    b_wins: Spellings | None = None
    tie: Spellings | None = None
    skip: Spellings | None = None
    skip_whole_rows: bool | None = None
    outcome_weights: dict[Name, Annotated[Real, Field(gt=0, le=1e6)]] | None = None
    outcome_is: Literal["name", "side"] | None = None
    outcome_scale: tuple[Real, Real] | None = None
    better_score: Literal["higher", "lower"] | None = None
    connected: Literal["largest"] | None = None

    entries: Literal["probabilities", "percentages", "wins", "ranks", "ratings"] | None = None
    fill_blanks: bool | None = None
    unranked: Literal["ignored", "last"] | None = None

    @model_validator(mode="after")
    def _contexts_or_phases(self) -> Self:
        if self.context and self.date:
            raise KeyedError("date", "give `context` for contexts or `date` for phases, not both.")
        if self.date and not self.period:
            raise KeyedError("period", "say how long a phase is, as in `period: year`.")
        if self.period and not self.date:
            raise KeyedError("date", "name the column of dates that `period` divides.")
        return self

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if self.arms is not None and not 2 <= len(self.arms) <= limits.ARMS:
            raise ValueError(f"`arms` lists {len(self.arms):,}; give from 2 to {limits.ARMS:,}.")
        sides = (self.arm_a, self.arm_b, self.score_a, self.score_b, self.wins_a, self.wins_b)
        if self.loser and any(sides):
            raise ValueError("name `winner` and `loser`, or `arm_a` and `arm_b`, but not both.")
        if self.outcome and (self.score_a or self.score_b):
            raise ValueError("name `outcome`, or `score_a` and `score_b`, but not both.")
        if (self.wins_a or self.wins_b) and (self.outcome or any(sides[2:4])):
            raise ValueError("name `wins_a` and `wins_b`, or an outcome or scores, but not both.")
        if not set(self.swapped or ()) <= set(self.outcome or ()):
            raise KeyedError("swapped", "list these columns under `outcome` too.")
        if self.record_id and self.both_sides:
            raise KeyedError("both_sides", "`record_id` already counts each game once. Remove it.")
        if self.outcome_scale and self.outcome_scale[0] == self.outcome_scale[1]:
            raise KeyedError("outcome_scale", "its two ends must differ.")
        lists = (self.a_wins, self.b_wins, self.tie, self.skip)
        spelt = Counter(w for each in lists for w in {s.strip().casefold() for s in each or ()})
        for word, times in spelt.most_common(1):
            if times > 1:
                raise ValueError(f"the outcome {word!r} is given two meanings. Keep one.")
        return self


class CostFile(FileOptions):
    """A table with a column of arm names and a column of costs for each resource."""

    arm: Name | None = None
    columns: Names | None = None
    columns_y: Names | None = None
    sum_of: Terms | None = None
    pairs: Pairs | None = None

    @property
    def resources(self) -> int:
        if self.pairs:
            return len(next(iter(self.pairs.values())))
        return 1 if self.columns is None else len(self.columns)

    def resource_names(self) -> tuple[str, ...]:
        """The names by which budgets may be given, if the study shows them."""
        if self.pairs:
            sides = zip(*self.pairs.values(), strict=True)
            names = [_shared_name(columns) for columns in sides]
            if len(set(names)) < len(names):
                return tuple(f"{name} {i}" for i, name in enumerate(names, 1))
            return tuple(names)
        return ("cost",) if self.sum_of else tuple(self.columns or ())

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.pairs:
            for key in ("arm", "columns", "columns_y", "sum_of"):
                if getattr(self, key):
                    raise KeyedError(
                        key, "`pairs` names the arms and their costs. Remove this key."
                    )
            if len({len(side) for side in self.pairs.values()}) > 1:
                raise KeyedError("pairs", "give every side one column for each resource.")
        if self.sum_of and (self.columns or self.columns_y):
            raise KeyedError(
                "sum_of", "it stands in place of `columns`. For more resources, use `by_resource`."
            )
        if not 1 <= self.resources <= limits.RESOURCES:
            raise ValueError(
                f"`columns` lists {self.resources}; give from 1 to {limits.RESOURCES}."
            )
        if self.columns_y is not None and len(self.columns_y) != self.resources:
            raise ValueError(
                f"`columns_y` lists {len(self.columns_y)} and `columns` {self.resources}. "
                "Give each one column for every resource."
            )
        return self
