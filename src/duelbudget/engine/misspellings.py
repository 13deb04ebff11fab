"""Finding an optional name that a policy has misspelt, which would otherwise be ignored."""

import inspect
from collections.abc import Iterator
from difflib import SequenceMatcher
from types import FunctionType, ModuleType
from typing import Any

from duelbudget.engine.frozen_values import names_used

# Each optional step, with the number of its arguments besides the state.
STEPS = {
    "count_pending": 2,
    "count_waste": 1,
    "draw_chances": 3,
    "log_values": 0,
    "nanoseconds": 2,
    "recommend": 0,
    "update_late": 4,
    "warm_start": 1,
}
COMPILED_STEPS = STEPS | {"advise": 3, "log_row": 1, "refit": 0, "Parameters": 0}
FLAGS = "AIM", "CONTEXTUAL", "MAX_RESOURCES", "ORACLE", "TAKES_DELAY"
# How alike two names must be. A function with other arguments, such as `update_rate(self)`, is
# more likely a helper.
ALIKE, ALIKE_WITH_OTHER_ARGUMENTS = 0.8, 0.94


def misspellings(policy: type | ModuleType) -> Iterator[tuple[str, str]]:
    """Each public name that the policy never uses, and the absent optional name that it is like."""
    steps = COMPILED_STEPS if isinstance(policy, ModuleType) else STEPS
    members = {name: inspect.getattr_static(policy, name, None) for name in dir(policy)}
    used = {name for f in _functions(*members.values()) for name in names_used(f.__code__)}
    for name, value in members.items():
        if name[0] == "_" or name in (*used, *steps, *FLAGS) or isinstance(value, ModuleType):
            continue
        function = next(_functions(value), None)
        for right in steps if function or isinstance(value, type) else FLAGS:
            fits = not function or isinstance(value, type) or _takes(function, steps[right])
            likeness = SequenceMatcher(None, name.lower(), right.lower()).ratio()
            if right not in members and likeness >= (ALIKE if fits else ALIKE_WITH_OTHER_ARGUMENTS):
                yield name, right


def _functions(*values: Any) -> Iterator[FunctionType]:
    """These values' Python functions, from inside decorators and classes too."""
    for value in values:
        # A copy, since looking at a pydantic model's members can build the rest of them.
        for member in [*vars(value).values()] if isinstance(value, type) else [value]:
            function: Any = member.fget if isinstance(member, property) else member
            if isinstance(function := inspect.unwrap(function), FunctionType):
                yield function


def _takes(function: FunctionType, arguments: int) -> bool:
    """With or without the state before them."""
    code = function.__code__
    return code.co_argcount - arguments in (0, 1) or bool(code.co_flags & inspect.CO_VARARGS)
