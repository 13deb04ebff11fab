"""Finding an algorithm by name, ours or a user's, and calling it alike in either of its forms."""

import importlib
import inspect
import operator
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from functools import cache, partial
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.random import Generator

from duelbudget.engine.misspellings import misspellings
from duelbudget.engine.user_code import UserCode, describe, load_user_code
from duelbudget.model.contract import ContextSpace, Optima, Setting
from duelbudget.support.arrays import Floats
from duelbudget.support.code_hashes import PACKAGE, code_digest
from duelbudget.support.errors import InputError, suggest
from duelbudget.support.schema import Section

# The authors' D-EXP3 scales all weights alike, so it is uniform play.
ALIASES = {"released_dexp3": "uniform"}
SLOW_NANOSECONDS = 200
PLAIN_NANOSECONDS = 20_000
LEAST_BUDGET = 1e-9  # policies divide by it
_numbers = count(1)
_in_memory: WeakValueDictionary[str, Any] = WeakValueDictionary()


class Algorithm:
    """A policy module (compiled) or class (plain Python), with a hash of all the code it runs.

    One that is neither built in nor from `user_code` is a user's that was given in memory.
    """

    def __init__(
        self,
        name: str,
        code: Any,
        fingerprint: str,
        user_code: UserCode | None = None,
        built_in: bool = False,
    ) -> None:
        self.name, self.code, self.fingerprint = name, code, fingerprint
        self.user_code, self.built_in = user_code, built_in
        self.compiled = isinstance(code, ModuleType)
        self.contextual = getattr(code, "CONTEXTUAL", False) is True
        self.is_oracle = bool(getattr(code, "ORACLE", False))
        self.answers = callable(getattr(code, "recommend", None))  # and so it may stop
        self.logs_rows = self.compiled and hasattr(code, "log_row")
        self.refits = self.compiled and hasattr(code, "refit")
        self.needs_optima = self.compiled and hasattr(code, "advise")
        self.parameter_model: type[Section] = getattr(code, "Parameters", Section)
        # What a plain policy's class is given before its parameters.
        self._given = ["setting", "rng", "contexts"] if self.contextual else ["setting", "rng"]

    @property
    def files(self) -> Collection[str]:
        """The user's files that it has read so far."""
        if self.built_in:
            return ()
        if self.user_code:
            return self.user_code.hashes.keys()
        functions = (each for _, each in inspect.getmembers(self.code, inspect.isfunction))
        files = {function.__code__.co_filename for function in functions}
        return {file for file in files if not Path(file).is_relative_to(PACKAGE)}

    def active(self) -> AbstractContextManager[None]:
        """A block in which to run its code."""
        return self.user_code.active() if self.user_code else nullcontext()

    @property
    def max_resources(self) -> float:
        return float(getattr(self.code, "MAX_RESOURCES", "inf"))

    @property
    def has_plain_loop(self) -> bool:
        """That loop saves some 4 ns a round, for which a slow policy is not compiled twice."""
        return not self.built_in or self.nanoseconds(10, 1) <= SLOW_NANOSECONDS

    def nanoseconds(self, arms: int, resources: int) -> float:
        """A rough cost of one round, for sizing jobs. The first term is the environment's."""
        if (estimate := getattr(self.code, "nanoseconds", None)) is None:
            return 25 * resources + (20 * arms if self.compiled else PLAIN_NANOSECONDS)
        with self.active():
            return float(25 * resources + estimate(arms, resources))

    def seconds(self, arms: int, resources: int, horizon: int) -> float:
        """Of one run, roughly. One that works in stages mostly stops long before its horizon."""
        if self.refits:
            stages = 0.05 + (arms / 300) ** 3
            return stages + self.nanoseconds(arms, resources) * min(horizon, 10_000 * arms) / 1e9
        return self.nanoseconds(arms, resources) * horizon / 1e9

    def check_name(self, parameter: str) -> None:
        if self.compiled:
            known = list(self.parameter_model.model_fields)
        else:
            own = list(inspect.signature(self.code).parameters.values())
            if any(each.kind is each.VAR_KEYWORD for each in own):
                return
            known = [each.name for each in own[len(self._given) :]]
        if parameter not in known:
            advice = suggest(parameter, known)
            raise InputError(f"{self.name} has no parameter {parameter!r}. {advice}")

    def check(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Return the given parameters, validated and converted."""
        if self.compiled:
            values = self.parameter_model.model_validate(parameters)
            return values.model_dump(mode="json", exclude_unset=True)
        try:
            inspect.signature(self.code).bind(*self._given, **parameters)
        except TypeError as error:
            raise InputError(
                f"{self.name}: {error}. It is called as {self.code.__name__}("
                f"{', '.join(self._given)}, **parameters), with the study's parameters."
            ) from None
        return dict(parameters)

    def setting(
        self,
        arms: int,
        horizon: int,
        ceiling: Floats,
        budget: Floats,
        fee: Floats,
        serving_budget: Floats,
    ) -> Setting:
        """From amounts in the costs' own units. One that never stops must pay every round's fee."""
        if fee.any() and not self.answers:
            budget = np.maximum(budget - horizon * fee, LEAST_BUDGET * ceiling)
        return Setting(arms, horizon, budget / ceiling, fee / ceiling, serving_budget / ceiling)

    def starter(
        self,
        setting: Setting,
        parameters: Mapping[str, Any],
        optima: Optima | None,
        contexts: ContextSpace,
    ) -> Callable[[Generator], Any]:
        """A function that makes the state of one fresh run. A campaign has no `optima`."""
        context_space = (contexts,) if self.contextual else ()
        # Each run gets its own copies, or a policy that changed one would affect the next run.
        if not self.compiled:
            return lambda rng: self.code(
                deepcopy(setting), rng, *context_space, **deepcopy(dict(parameters))
            )
        values = self.parameter_model.model_validate(parameters)
        if self.needs_optima and optima is not None:
            values = values.model_copy(update=self.code.advise(setting, values, optima))
        if self.built_in:
            return lambda rng: self.code.start(setting, values, *context_space)
        return lambda rng: self.code.start(*deepcopy((setting, values)), *context_space)

    def step(self, name: str) -> Any:
        """One of its steps, as a function with the arguments of the compiled form."""
        if self.compiled:
            return getattr(self.code, name)
        if name == "update" and not self.contextual:  # the commonest case, written out for speed
            return _plain_update
        return _plain_select if name == "select" else partial(_call_method, name)

    def logged_values(self, state: Any) -> Any:
        """What the policy logs of a run's state, by name. Only a trace asks."""
        return self.step("log_values")(state) if hasattr(self.code, "log_values") else {}


def _call_method(name: str, policy: Any, *arguments: Any) -> Any:
    return getattr(policy, name)(*map(_plain, arguments))


def _plain(value: Any) -> Any:
    """A plain class gets Python's own numbers, and copies of the arrays that the loop reuses."""
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, tuple):  # a context or a ticket
        return type(value)(*map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value


def _plain_select(policy: Any, *context_and_rng: Any) -> tuple[int, int] | None:
    has_context = len(context_and_rng) > 1
    pair = policy.select(_plain(context_and_rng[0])) if has_context else policy.select()
    if pair is None:
        return None
    x, y = pair
    return operator.index(x), operator.index(y)


def _plain_update(policy: Any, x: int, y: int, won: bool, u: Floats, v: Floats) -> None:
    policy.update(int(x), int(y), bool(won), u.copy(), v.copy())


def built_in_names() -> list[str]:
    return sorted({file.stem for file in (PACKAGE / "policies").glob("[a-z]*.py")} | set(ALIASES))


def register(code: type | ModuleType) -> str:
    """A new name by which `load_algorithm` finds this code, for as long as anyone keeps it."""
    name = f"<{code.__name__} {next(_numbers)}>"
    _in_memory[name] = code
    return name


def load_algorithm(name: str, folder: Path = Path()) -> Algorithm:
    """Load `dts`, `my_policy.py` (compiled) or `my_policy.py:MyPolicy` (plain Python)."""
    if (code := _in_memory.get(name)) is not None:
        return load_from_memory(name, code)
    file, member = (name, "") if name.endswith(".py") else name.rpartition(":")[::2]
    if not file.endswith(".py"):
        return _load_built_in(name)
    return _load_users(load_user_code(folder / file), member)


@cache
def _load_built_in(name: str) -> Algorithm:
    if name not in built_in_names():
        raise InputError(
            f"unknown algorithm {name!r}. {suggest(name, built_in_names())} "
            "Your own is written my_policy.py:MyPolicy."
        )
    module = importlib.import_module(f"duelbudget.policies.{ALIASES.get(name, name)}")
    return Algorithm(name, module, code_digest(module.__name__), built_in=True)


@cache
def _load_users(user_code: UserCode, member: str) -> Algorithm:
    path, module = user_code.path, user_code.module
    if member and not hasattr(module, member):
        classes = [name for name, each in vars(module).items() if _is_policy_class(each)]
        raise InputError(f"{path.name} defines no {member!r}. {suggest(member, classes)}")
    code = getattr(module, member) if member else module
    name = f"{path.name}:{member}" if member else path.name
    hint = "" if member else f" To run a class, write {path.name}:ClassName."
    return _checked(Algorithm(name, code, user_code.fingerprint + member, user_code), hint)


def _is_policy_class(value: Any) -> bool:
    return isinstance(value, type) and hasattr(value, "select")


@cache
def load_from_memory(name: str, code: Any) -> Algorithm:
    return _checked(Algorithm(code.__name__, code, name))


def _checked(algorithm: Algorithm, hint: str = "") -> Algorithm:
    name = algorithm.name
    for step in ("start", "select", "update") if algorithm.compiled else ("select", "update"):
        if not callable(getattr(algorithm.code, step, None)):
            raise InputError(f"{name} has no `{step}`; see docs/own-policy.md.{hint}")
    for wrong, right in misspellings(algorithm.code):
        raise InputError(
            f"{name} defines `{wrong}`, which nothing uses. Did you mean `{right}`? If it is a "
            f"helper of your own, call it `_{wrong}`."
        )
    model: Any = algorithm.parameter_model
    if algorithm.compiled and not (isinstance(model, type) and issubclass(model, Section)):
        raise InputError(f"{name}: `Parameters` must be a subclass of duelbudget.Section.")
    try:
        _ = algorithm.nanoseconds(2, 1), algorithm.max_resources
    except Exception as error:
        raise InputError(
            f"{name}: {describe(error, algorithm.files)}. `nanoseconds(arms, resources)` must be "
            "a function or static method that returns a number, and `MAX_RESOURCES` a number."
        ) from None
    return algorithm
