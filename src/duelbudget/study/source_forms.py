"""The forms that an instance's preferences and costs can take, and the source of each."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PlainValidator, model_validator

from duelbudget.model.costs import Costs
from duelbudget.model.preferences import Preferences
from duelbudget.model.situations import CONTEXT, PHASE
from duelbudget.readers.options import Name
from duelbudget.sources.cost_sources import CostSource, GeneratedCosts, ListedCosts
from duelbudget.sources.datasets import Dataset, EngineCosts
from duelbudget.sources.file_sources import CostsFromFile, PreferencesFromFile
from duelbudget.sources.generators import FAMILIES
from duelbudget.sources.joint_costs import join_costs
from duelbudget.sources.source import Folders, InlineMatrix, PreferenceSource
from duelbudget.sources.survey_contexts import SurveyByContext
from duelbudget.sources.varying_generators import VARYING_FAMILIES
from duelbudget.study.document import Place, within
from duelbudget.study.sections import Model
from duelbudget.study.sources import Entry, Sources
from duelbudget.support.arrays import Floats
from duelbudget.support.errors import InputError, KeyedError, listing, suggest, unknown_key
from duelbudget.support.schema import as_mapping, with_keys_among

FORMS = ("preferences", "contexts", "phases")
_ELSEWHERE = "A generator or a file of votes goes under `preferences` instead."
_PREFERENCE_FORMS: dict[str, type[PreferenceSource]] = {
    "matrix": InlineMatrix,
    "file": PreferencesFromFile,
    "dataset": Dataset,
    "generator": PreferenceSource,
}
_GENERATORS = FAMILIES | VARYING_FAMILIES
_COST_FORMS: dict[str, type[CostSource]] = {
    "mean": ListedCosts,
    "file": CostsFromFile,
    "dataset": EngineCosts,
    "generator": GeneratedCosts,
}


def cost_source(given: Any) -> CostSource:
    return cost_model(given).model_validate(given)


def preference_model(given: Any) -> type[PreferenceSource]:
    model = _chosen_model(_PREFERENCE_FORMS, given)
    if model is Dataset and "context" in given:
        return SurveyByContext
    if "generator" not in given:
        return model
    name = str(given["generator"])
    if names_user_code(given):
        raise KeyedError("generator", "your own generator must be the instance's `preferences`.")
    if name not in _GENERATORS:
        raise KeyedError(
            "generator",
            f"unknown generator {name!r}. {suggest(name, _GENERATORS)} "
            "Your own is written my_world.py:make.",
        )
    return _GENERATORS[name]


def cost_model(given: Any) -> type[CostSource]:
    return _chosen_model(_COST_FORMS | {"by_resource": CostsByResource}, given)


def _chosen_model(models: Mapping[str, type[Model]], given: Any) -> type[Model]:
    """The model of the one key of `models` that a section holds."""
    kinds = [key for key in as_mapping(given) if key in models]
    if len(kinds) == 1:
        return models[kinds[0]]
    known = {*models, *(key for model in models.values() for key in model.model_fields)}
    for key in given:
        if not kinds and key not in known:
            raise unknown_key(key, models)
    raise InputError(f"give exactly one of {listing(models)}.")


def names_user_code(preferences: Any) -> bool:
    name = str(preferences.get("generator")) if isinstance(preferences, dict) else ""
    return name.endswith(".py") or ".py:" in name


class CostsByResource(CostSource):
    """A cost form for each named resource. `noise_sd` and the like are defaults for them all."""

    by_resource: dict[str, Any] = Field(min_length=1)

    @model_validator(mode="after")
    def _parts_are_valid(self) -> Self:
        _ = self.parts
        return self

    def resource_count(self) -> int:
        return len(self.by_resource)

    def resource_names(self) -> tuple[str, ...]:
        return tuple(self.by_resource)

    @cached_property
    def parts(self) -> dict[str, CostSource]:
        parts = {}
        for index, (name, given) in enumerate(self.by_resource.items()):
            with within("by_resource", name):
                keys = self._defaults(index) | as_mapping(given)
                parts[name] = _chosen_model(_COST_FORMS, keys).model_validate(keys)
                if (count := parts[name].resource_count()) > 1:
                    raise InputError(f"this gives {count} resources. Write an entry for each.")
        return parts

    def check_arms(self, arms: tuple[str, ...]) -> None:
        for name, part in self.parts.items():
            with within("by_resource", name):
                part.check_arms(arms)

    def build_each(
        self, preferences: Preferences, folders: Folders, names: Sequence[str], order_known: bool
    ) -> list[Costs]:
        built = {}
        for name, part in self.parts.items():
            label = f"{name} ({part.unit[0]})" if part.unit else name
            with within("by_resource", name):
                built[label] = part.build_each(preferences, folders, names, order_known)
        return [  # a part that gives one serves in every context
            join_costs({label: own[index % len(own)] for label, own in built.items()})
            for index in range(max(map(len, built.values())))
        ]

    def other_arms(self, preferences: Preferences, folders: Folders) -> dict[str, Floats]:
        each = [part.other_arms(preferences, folders) for part in self.parts.values()]
        shared = [name for name in each[0] if all(name in part for part in each)]
        return {name: np.concatenate([part[name] for part in each]) for name in shared}

    def _defaults(self, index: int) -> dict[str, Any]:
        defaults = {}
        for key in sorted(self.model_fields_set & {"noise_sd", "max", "unit"}):
            if values := getattr(self, key):
                defaults[key] = values[index % len(values)]
        if self.distribution in ("constant", "bernoulli"):  # `noise_sd` alone means gaussian
            defaults["distribution"] = self.distribution
        return defaults


def _one_matrix(given: Any) -> PreferenceSource:
    source = preference_model(given).model_validate(given)
    if kind := source.situations()[0]:
        raise InputError(
            f"these preferences have {kind}s of their own. Give one matrix here, or make them "
            "the instance's `preferences`."
        )
    return source


class WrittenEntry(Entry):
    preferences: Annotated[PreferenceSource, PlainValidator(_one_matrix)]
    costs: Annotated[CostSource, PlainValidator(cost_source)] | None = None
    name: Name


def read_sources(form: str, given: Any, origin: Place = ()) -> Sources:
    """From what one of FORMS holds, with no grids. `origin` leads from the instance to that key."""
    if form == "preferences":
        source = preference_model(given).model_validate(given)
        return Sources([Entry(preferences=source, place=origin)])
    if form == "contexts":
        if not isinstance(given, dict) or not given or isinstance(given.get("generator"), str):
            raise InputError(f"give each context under its name. {_ELSEWHERE}")
        kind, steps = CONTEXT, list(given)
    else:
        if not isinstance(given, list) or not given:
            raise InputError(f"give a list of phases, in order. {_ELSEWHERE}")
        kind, steps = PHASE, list(range(len(given)))
    entries: dict[str, Entry] = {}
    for step in steps:
        with within(step):
            entry = _entry(kind, given[step], (*origin, form, step))
            if entry.name in entries or not entry.name.strip():
                raise InputError(f"give each {kind} a name of its own.")
            entries[entry.name] = entry
            first = next(iter(entries.values()))
            if len(entry.features) != len(first.features):
                raise KeyedError(
                    "features",
                    f"context {entry.name!r} has {len(entry.features)} feature(s), but "
                    f"{first.name!r} has {len(first.features)}. Give each the same number.",
                )
    return Sources(list(entries.values()), kind)


def _entry(kind: str, given: Any, place: Place) -> Entry:
    """A context goes by its key, and a phase without a `name` by its number."""
    known = "preferences", "costs", "weight", "features" if kind == CONTEXT else "name"
    keys = with_keys_among(known, given) | {"place": place}
    if keys.get("name") is None:
        keys["name"] = place[-1] if kind == CONTEXT else int(place[-1]) + 1
    return WrittenEntry.model_validate(keys)
