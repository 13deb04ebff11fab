"""The types of the names and numbers that a campaign is given."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from duelbudget.campaign.records import Duel
from duelbudget.readers.tabular.cells import is_no_name, tidy
from duelbudget.readers.tabular.text import CONTROL
from duelbudget.study.document import explain
from duelbudget.support import limits
from duelbudget.support.errors import InputError, listing, suggest
from duelbudget.support.schema import distinct

# One number, a number for each resource in order, or numbers by the resources' names.
Amount: TypeAlias = float | Sequence[float] | Mapping[str, float]
LARGEST = 1e200  # so that no sum of costs overflows
UNSAID: Any = ...  # for an argument that was left out, where None has a meaning


def plain(given: Any) -> Any:
    """Python's own type for NumPy's, pandas' or a Decimal. Tables turn 7 into 7.0, so undo that."""
    if isinstance(given, np.floating | Decimal):
        given = float(given)
    elif isinstance(given, np.generic | np.ndarray):
        return plain(given.tolist())
    if hasattr(given, "items"):
        pairs = [(digits(key), value) for key, value in given.items()]
        distinct([key for key, _ in pairs])  # a Series may repeat a label
        return dict(pairs)
    return int(given) if isinstance(given, float) and given.is_integer() else given


def digits(given: Any) -> Any:
    """As a name, a whole number stands for its digits."""
    given = plain(given)
    return str(given) if type(given) is int else given


def _storable(text: str) -> str:
    if not text.strip():
        raise ValueError("it must not be empty.")
    if any(each == "\0" or "\ud800" <= each <= "\udfff" for each in text):
        raise ValueError(f"{text!r:.60} holds a character that cannot be stored.")
    return text


def _readable(name: str) -> str:
    """The readers' own rule decides, so a study reads every name back from an export."""
    if is_no_name(name) or not tidy(name):
        raise ValueError(f"a table would take {name!a} for a failed cell. Choose another name.")
    if CONTROL.search(name):
        raise ValueError(f"{name!a} holds a control character, so an export would look binary.")
    if tidy(name) != name:
        raise ValueError(
            f"{name!a} has padding, a mark or a loose accent that a table would lose. "
            f"Write {tidy(name)!r}."
        )
    return name


def _ordered(given: Any) -> Any:
    if hasattr(given, "columns"):
        raise ValueError("it must be a list, not a table. Give one of its columns.")
    if isinstance(given, set | frozenset):
        raise ValueError("it must be a list, since a set has no order.")
    return given


def _keys(given: Any) -> Any:
    return list(given) if isinstance(given, Mapping) else _ordered(given)


def _moderate(number: float) -> float:
    if abs(number) >= LARGEST:
        raise ValueError(f"{number:g} is too large.")
    return number


def _positive(number: float) -> float:
    if number < 1 / LARGEST:
        raise ValueError("it must be above 0.")
    return number


def _path(given: Any) -> Any:
    return os.fspath(given) if isinstance(given, os.PathLike) else given


_STRICT, _PLAIN = Field(strict=True), BeforeValidator(plain)
Flag = Annotated[bool, _STRICT, _PLAIN]
Count = Annotated[int, Field(strict=True, ge=0), _PLAIN]
Horizon = Annotated[int, Field(strict=True, ge=1, le=limits.ROUNDS), _PLAIN]
Several = Annotated[int, Field(strict=True, ge=1, le=10_000), _PLAIN]
Real = Annotated[float, Field(strict=True, allow_inf_nan=False), AfterValidator(_moderate), _PLAIN]
Number = Annotated[Real, Field(ge=0)]
Limit = Annotated[Real, AfterValidator(_positive)]
Features = Annotated[list[Real], Field(max_length=limits.FEATURES), BeforeValidator(_ordered)]
Location = Annotated[str, _STRICT, AfterValidator(_storable), BeforeValidator(_path)]
Text = Annotated[str, _STRICT, AfterValidator(_storable), BeforeValidator(digits)]
Name = Annotated[Text, AfterValidator(_readable)]
Names = Annotated[list[Name], BeforeValidator(_keys), AfterValidator(distinct)]
# Nobody looks a group up by its name, so it is tidied where another name would be refused.
Group = Annotated[Text, AfterValidator(tidy), AfterValidator(_readable)]
Voters = Annotated[list[Group], AfterValidator(distinct)]
_adapter = cache(TypeAdapter)


@contextmanager
def explained(*place: str) -> Iterator[None]:
    """Word pydantic's first complaint, under the names of the argument and the keys within it."""
    try:
        yield
    except (ValidationError, InputError) as failure:
        inner, message = explain(failure)
        keys = ".".join(map(str, place + inner))
        raise InputError(f"`{keys}`: {message}" if keys else message) from None


def checked(kind: Any, given: Any, *place: str) -> Any:
    """An argument as a model, or as one of the types above."""
    with explained(*place):
        return _adapter(kind).validate_python(given)


def said(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in arguments.items() if value is not UNSAID}


def call(method: Callable[..., Any], given: Mapping[Any, Any], name: str) -> Any:
    """Call a method with keywords that a user has written."""
    keys = inspect.signature(method).parameters
    for key in given:
        if key not in keys:
            raise InputError(f"`{name}` has no key {key!r}. {suggest(str(key), keys)}")
    for key, parameter in keys.items():
        if parameter.default is parameter.empty and key not in given:
            raise InputError(f"`{name}` needs the key {key!r}. Add it.")
    return method(**given)


def context_features(given: Any) -> dict[str, list[float]]:
    """Features by name, from a list of names or a mapping of names to features."""
    names = checked(Names, given, "contexts")
    rows = given.values() if isinstance(given, Mapping) else [()] * len(names)
    return {n: checked(Features, row, f"contexts.{n}") for n, row in zip(names, rows, strict=True)}


def resource_names(*amounts: Any) -> list[str]:
    """From `budget` and `max_cost`, whichever first has names. Without any, they are numbered."""
    if any(each is UNSAID for each in amounts):
        raise InputError(
            "it needs a `budget` for all duels together, and a `max_cost` for one arm in one duel."
        )
    named = [each for each in map(plain, amounts) if isinstance(each, dict)]
    count = max(1 if is_single(each) else len(each) for each in amounts)
    unnamed = ["cost"] if count == 1 else range(1, count + 1)
    found: list[str] = checked(Names, named[0] if named else unnamed, "budget")
    if not 1 <= len(found) <= limits.RESOURCES:
        raise InputError(f"there are {len(found)} resources. Give from 1 to {limits.RESOURCES}.")
    return found


def amount(given: Any, resources: Sequence[str], kind: Any, absent: float | None) -> list[Any]:
    """A number for each resource. Unless `absent` is UNSAID, it fills what a mapping leaves out.

    Units differ, so only a limit or 0 can stand for all resources.
    """
    if isinstance(given := plain(given), dict):
        for stranger in sorted(map(str, given.keys() - set(resources))):
            raise InputError(f"no resource {stranger!r}. {suggest(stranger, resources)}")
        if absent is UNSAID and (missing := [each for each in resources if each not in given]):
            raise InputError(f"it gives nothing for {listing(missing)}. Add it.")
        named = _adapter(dict[str, kind]).validate_python(given)
        return [named.get(each, absent) for each in resources]
    found = list(map(_adapter(kind).validate_python, [given] if is_single(given) else given))
    if found == [0] or (kind is not Number and is_single(given)):
        return found * len(resources)
    if len(found) != len(resources):
        raise InputError(
            f"it gives {len(found)} number(s). Give one for each of {listing(resources)}."
        )
    return found


def is_single(given: Any) -> bool:
    return not isinstance(plain(given), dict | list | tuple)


def votes_cast(duel: Duel, winner: Any, won: Any) -> list[list[Any]]:
    """What x won of each vote, and its voter, from `tell`'s ways to say it."""
    if won is not None:
        if winner is not UNSAID:
            raise InputError("give `winner` or `won`, but not both.")
        return [[float(checked(Flag, won, "won")), None]]
    with explained("winner"):
        winners = [winner] if is_single(winner) else plain(winner)
    if not winners:
        raise InputError(f"`winner` holds no vote. To give up duel {duel.id}, use `cancel`.")
    if not isinstance(winners, dict):
        return [[share_won(duel, each), None] for each in winners]
    named = zip(checked(Voters, list(winners), "winner"), winners.values(), strict=True)
    return [[share_won(duel, each), voter] for voter, each in sorted(named)]


def share_won(duel: Duel, winner: Any) -> float:
    arms = f"{duel.x!r}, {duel.y!r}" if duel.needs_vote else repr(duel.x)
    choices = f"{arms} or, for a tie, None (null in JSON)"
    if winner is UNSAID and duel.needs_vote:
        raise InputError(f"duel {duel.id} needs a `winner`: {choices}.")
    if winner is UNSAID or winner is None:
        return 0.5
    name = digits(winner)
    if not isinstance(name, str) or name not in (duel.x, duel.y):
        raise InputError(f"{winner!r:.60} is not in duel {duel.id}. Its `winner` is {choices}.")
    return float(name == duel.x) if duel.needs_vote else 0.5
