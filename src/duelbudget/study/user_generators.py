"""Generators of the user's own: `generator: my_world.py:make`. See docs/study-file.md."""

import inspect
import json
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from duelbudget.study.design import EXTENT, Point
from duelbudget.study.document import within
from duelbudget.study.grids import Sweep, grids_in, points
from duelbudget.study.own_outputs import UserFunction
from duelbudget.study.source_forms import FORMS, cost_source, read_sources
from duelbudget.study.sources import Sources
from duelbudget.support.errors import InputError, KeyedError, listing
from duelbudget.support.schema import with_keys_among

ORIGIN = "preferences", "generator"  # where a fault in what it returned is reported


def sweep_generator(given: dict[str, Any], folder: Path, with_costs: bool) -> Sweep[Sources]:
    """What the function returns at each grid point. The section's other keys are its arguments."""
    arguments = {key: value for key, value in given.items() if key != "generator"}
    grids = grids_in(arguments)
    for key in sorted(grids.keys() & EXTENT):
        raise KeyedError(key, "the instance has a key of this name. Rename it.")
    with within("generator"):
        if ".py:" not in (name := str(given["generator"])):
            raise InputError("name the function too, as in my_world.py:make.")
        maker = UserFunction(name, folder)
    _check_arguments(maker, arguments)
    each = list(points(grids))
    with within("generator"):
        returned = [_call(maker, arguments | point) for point in each]
        for end in sorted({0, len(each) - 1}):  # one end may draw no random numbers
            if repr(_call(maker, arguments | each[end])) != repr(returned[end]):
                raise InputError(
                    "it returned something else when it was called again. Give it a `seed` "
                    "argument, and draw from numpy.random.default_rng(seed)."
                )
        found = [_sources(keys, maker, with_costs) for keys in returned]
    return list(zip(each, found, strict=True))


def _check_arguments(maker: UserFunction, arguments: Point) -> None:
    signature = inspect.signature(maker.function)
    if not any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values()):
        with_keys_among(signature.parameters, arguments)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        message = f"{maker.name}: {error}. Add it beside `generator`."
        raise KeyedError("generator", message) from None


def _call(maker: UserFunction, arguments: Point) -> dict[str, Any]:
    """What it returns, as an instance's keys."""
    returned = maker.call(**deepcopy(arguments))
    try:
        keys = _plain(returned)
        if isinstance(keys, list):
            return {"preferences": {"matrix": keys}}
        if isinstance(keys, dict) and "matrix" in keys:
            return {"preferences": keys}
        if isinstance(keys, dict) and len(keys.keys() & FORMS) == 1:
            return with_keys_among([*FORMS, "costs"], keys)
        raise TypeError(f"return a matrix, or a dict with exactly one of {listing(FORMS)}.")
    except (TypeError, RecursionError) as error:
        raise InputError(f"{maker.name} returned no problem: {error}") from None


def _plain(value: Any) -> Any:
    """As a study file would hold it, with lists for arrays and text for keys."""
    if isinstance(value, dict):
        keys = (key if isinstance(key, str) else json.dumps(_plain(key)) for key in value)
        return dict(zip(map(str, keys), map(_plain, value.values()), strict=True))
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist()) if value.dtype == object else value.tolist()
    if isinstance(value, str | int | float | None):
        return value
    raise TypeError(f"it holds a {type(value).__name__}. Use dicts, lists, arrays and numbers.")


def _sources(keys: dict[str, Any], maker: UserFunction, with_costs: bool) -> Sources:
    (form,) = keys.keys() & FORMS
    with within(form):
        sources = replace(read_sources(form, keys[form], ORIGIN), code_files=maker.code.hashes)
    if not with_costs or keys.get("costs") is None:
        return sources
    with within("costs"):
        return replace(sources, costs=cost_source(keys["costs"]), costs_place=(*ORIGIN, "costs"))
