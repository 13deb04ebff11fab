"""A study given as a Python mapping, whose values may be arrays, DataFrames and classes.

Where pandas' labels name arms, resources or features, entries are matched by label, not position.
"""

import os
from collections.abc import Mapping
from datetime import date, datetime, time
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from duelbudget.engine.algorithms import register
from duelbudget.model.objectives import OBJECTIVES
from duelbudget.study.document import Document, Place, within
from duelbudget.support import limits
from duelbudget.support.errors import InputError, KeyedError, listing

PATH = Path("study")  # what messages call it. Its folder is the working directory
_TABLE_KEYS = "votes", "table", "file"
_BY_ARM = "mean", "mean_y"
_BY_RESOURCE = "noise_sd", "max", "unit"
_BY_TEXT = (
    *("budget", "budget_per_round", "budget_factor", "fee", "serving_budget"),
    *("names", "colours", "dashes", "markers"),
)
_ADVICE = {  # for an array or a DataFrame that stands in place of a whole section
    "preferences": 'say what it holds, as in {"votes": ...} or {"matrix": ...}.',
    "costs": 'say what it holds, as in {"mean": ...} or {"table": ...}.',
    "contexts": 'give each context under its name, as in {"day": {"preferences": {"matrix": P}}}. '
    'A table of votes goes under `preferences`, as {"votes": ..., "context": "its column"}.',
    "phases": 'give a list of phases, as in [{"preferences": {"matrix": P}}]. A table of votes '
    'goes under `preferences`, as {"votes": ..., "date": "its column", "period": "year"}.',
}
_FRAME_ADVICE = "a DataFrame can stand for `votes`, `table`, `file`, `matrix`, `mean` or `mean_y`."


def document_of(study: Mapping[str, Any]) -> Document:
    document = Document(PATH, None, {})
    document.data = _plain(document, study, ())
    return document


def _plain(document: Document, value: Any, place: Place) -> Any:
    if len(place) > limits.YAML_DEPTH:
        raise document.error(place[:4], "it holds itself, or is nested too deeply.")
    if place[-1:] == ("algorithm",) and not isinstance(value, str | os.PathLike):
        return _algorithm_name(document, value, place)
    if isinstance(value, np.ndarray | pd.DataFrame) and value.ndim > 1:
        _refuse_in_place_of_a_section(document, place)
    if isinstance(value, np.ndarray) and value.dtype == float:
        return value.tolist()
    if isinstance(value, np.ndarray | np.generic | pd.Index | ExtensionArray):
        value = value.tolist()
    if isinstance(value, bool) and place[-2:-1] == ("features",) and isinstance(place[-1], int):
        return float(value)  # as pandas.get_dummies gives them
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, pd.DataFrame) and place[-1] in _TABLE_KEYS:
        return _table_name(document, value)
    if isinstance(value, pd.Series | pd.DataFrame):
        with document.at(*place):
            value = _without_pandas(place[-1], value)
    if isinstance(value, Mapping):
        return _mapping(document, value, place)
    if isinstance(value, list | tuple | range):
        if all(type(entry) is float for entry in value):  # as a large matrix's rows are
            return list(value)
        return [_plain(document, entry, (*place, at)) for at, entry in enumerate(value)]
    if isinstance(value, datetime) and value == datetime.combine(value, time(), value.tzinfo):
        value = value.date()
    if isinstance(value, os.PathLike | date):
        return str(value)
    if place[0] == "objectives" and (name := getattr(value, "__name__", None)):
        if name in OBJECTIVES:
            raise document.error(place, f"{name!r} is a built-in objective. Rename your function.")
        document.objects[name] = value
        return name
    advice = "Use text, numbers, lists, arrays and mappings."
    if place[0] == "policies" and len(place) == 2:
        advice = 'Write {"algorithm": MyPolicy}.'
    raise document.error(place, f"a {type(value).__name__} cannot stand here. {advice}")


def _refuse_in_place_of_a_section(document: Document, place: Place) -> None:
    if place[0] != "instances":
        return
    match place[2:]:
        case ("contexts" | "phases" as key, _) | (key,) | ("contexts" | "phases", _, key):
            if key in _ADVICE:
                raise document.error(place, _ADVICE[str(key)])


def _mapping(document: Document, given: Mapping[Any, Any], place: Place) -> dict[str, Any]:
    section = place[-1] if place else None
    with document.at(*place):
        if section == "costs":
            given = _with_named_resources(given)
        elif section == "contexts":
            given = _with_aligned_features(given)
        elif isinstance(given.get("matrix"), pd.DataFrame):
            given = _with_named_arms(given)
    own: dict[str, Any] = {}
    for key, value in given.items():
        is_file = key in _TABLE_KEYS and (
            section == "preferences" or isinstance(value, pd.DataFrame)
        )
        if (name := "file" if is_file else str(key)) in own:
            raise document.error((*place, str(key)), f"{name!r} is given twice. Keep one.")
        own[name] = _plain(document, value, (*place, str(key)))
    return own


def _table_name(document: Document, frame: pd.DataFrame) -> str:
    named_index = any(name is not None for name in frame.index.names)
    unseen = named_index and not set(frame.index.names) & set(frame.columns)
    name = f"<DataFrame {len(document.objects) + 1}>"
    # A copy, so that no array of the study is a view of what the caller may change.
    document.objects[name] = frame.reset_index() if unseen else frame.copy()
    return name


def _algorithm_name(document: Document, code: Any, place: Place) -> str:
    if not isinstance(code, type | ModuleType):
        if not hasattr(code, "start"):
            message = "give a name, a class (not an object of it), or a module."
            raise document.error(place, message)
        # Kernels that were written in a notebook, and gathered in a namespace.
        namespace, code = code, ModuleType(str(place[-2]))
        public = (name for name in dir(namespace) if not name.startswith("_"))
        vars(code).update({name: getattr(namespace, name) for name in public})
    name = register(code)
    document.objects[name] = code
    return name


def _without_pandas(key: str | int, data: pd.Series | pd.DataFrame) -> Any:
    """A mapping if its labels name what the entries belong to, and otherwise a list."""
    if isinstance(data, pd.DataFrame) and key not in _BY_ARM:
        raise InputError(_FRAME_ADVICE)
    labels, entries = (
        data.index,
        (data if isinstance(data, pd.Series) else data.to_numpy()).tolist(),
    )
    if key in _BY_RESOURCE and _has_text(labels):
        raise InputError(
            "its labels need a `mean` that is a DataFrame with those columns. Or give a list, in "
            "the order of the resources."
        )
    by_label = key in (*_BY_ARM, "weights") and _is_labelled(labels)
    if not by_label and not (key in _BY_TEXT and _has_text(labels)):
        return entries
    if not labels.is_unique:
        raise InputError(f"its index has {labels[labels.duplicated()][0]!r} twice. Keep one.")
    return dict(zip(labels, entries, strict=True))


def _with_named_arms(preferences: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """Preferences whose `matrix` is an array, with the `arms` that the DataFrame named."""
    frame = preferences["matrix"]
    if not _is_labelled(frame.index) and not _is_labelled(frame.columns):
        return {**preferences, "matrix": frame.to_numpy()}
    if "arms" in preferences:
        raise KeyedError("matrix", "its columns name the arms already. Remove `arms`.")
    arms = list(map(str, frame.columns))
    if _is_labelled(frame.index) or set(frame.index) == set(frame.columns):
        frame = frame.set_axis(frame.index.map(str))  # read_csv leaves numbers in a header as text
        if sorted(frame.index) != sorted(arms) or not frame.index.is_unique:
            raise KeyedError("matrix", "its index and its columns must name the same arms, once.")
        frame = frame.loc[arms]
    return {**preferences, "matrix": frame.to_numpy(), "arms": arms}


def _with_named_resources(costs: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """Costs whose `mean` has several named columns, as `by_resource`. Others stay as they are."""
    mean, mean_y = (costs.get(key) for key in _BY_ARM)
    if not isinstance(mean, pd.DataFrame) or mean.shape[1] < 2 or not _has_text(mean.columns):
        return costs
    names = _same_labels("mean", mean.columns, mean.columns)
    parts = {name: {"mean": mean[name]} for name in names}
    if mean_y is not None:
        if not isinstance(mean_y, pd.DataFrame):
            raise KeyedError("mean_y", "give a DataFrame with the columns of `mean`.")
        for name in _same_labels("mean_y", mean_y.columns, mean.columns):
            parts[name]["mean_y"] = mean_y[name]
    others = {key: value for key, value in costs.items() if key not in _BY_ARM}
    for key in _BY_RESOURCE:
        if isinstance(given := others.get(key), pd.Series) and _has_text(given.index):
            others[key] = given.loc[_same_labels(key, given.index, mean.columns)].tolist()
    return others | {"by_resource": parts}


def _with_aligned_features(contexts: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """Contexts whose labelled features all stand in the order of the first."""
    aligned, first = dict(contexts), None
    for name, entry in contexts.items():
        features = entry.get("features") if isinstance(entry, Mapping) else None
        if isinstance(features, pd.Series) and _has_text(features.index):
            first = features.index if first is None else first
            if not features.index.equals(first):
                with within(str(name)):
                    labels = _same_labels("features", features.index, first)
                aligned[name] = {**entry, "features": features.loc[labels]}
    return aligned


def _has_text(index: pd.Index) -> bool:
    return any(isinstance(label, str) for label in index)


def _same_labels(key: str, given: pd.Index, wanted: pd.Index) -> list[Any]:
    if not given.is_unique or set(given) != set(wanted):
        expected, found = (listing(map(str, each), 8) for each in (wanted.unique(), given))
        raise KeyedError(key, f"its labels are {found}. Give {expected}, each once.")
    return list(wanted)


def _is_labelled(index: pd.Index) -> bool:
    """False for the 0, 1, 2 that pandas gives by default. Sorting or naming those makes labels."""
    is_default = isinstance(index, pd.RangeIndex) and index.equals(pd.RangeIndex(len(index)))
    return not is_default or index.name is not None
