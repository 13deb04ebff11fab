"""An instance's entry in a study, and the problems at the points of its grids."""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self, cast

from pydantic import ConfigDict, Field, PlainValidator, ValidationInfo, model_validator

from duelbudget.model.situations import CONTEXT
from duelbudget.sources.cost_sources import CostSource, NoCosts
from duelbudget.sources.varying_generators import VaryingFamily
from duelbudget.study.design import COST_PREFIX, DRAW, InstanceSpec, Point, ProblemSpec
from duelbudget.study.document import within
from duelbudget.study.grids import Sweep, grids_in, refuse_past_limit, sweep
from duelbudget.study.inputs import Inputs
from duelbudget.study.problem_settings import ProblemSettings, has_budget, sweep_settings
from duelbudget.study.recommendation_keys import RecommendationSection
from duelbudget.study.sections import Labels, Model, Repetitions
from duelbudget.study.source_forms import (
    FORMS,
    cost_model,
    names_user_code,
    preference_model,
    read_sources,
)
from duelbudget.study.sources import Entry, Sources
from duelbudget.study.user_generators import sweep_generator
from duelbudget.support import limits
from duelbudget.support.code_hashes import code_digest
from duelbudget.support.errors import KeyedError
from duelbudget.support.fingerprint import digest
from duelbudget.support.schema import NestedSection, Whole, with_keys_among

GUESSED_ARMS = 50


def _sweep_preferences(given: Any, info: ValidationInfo) -> Sweep[Sources]:
    if names_user_code(given):
        return sweep_generator(given, cast(Path, info.context), not info.data.get("costs"))
    each = _sweep_source(preference_model(given), given)
    return [(point, Sources([Entry(preferences=source)])) for point, source in each]


def _sweep_costs(given: Any) -> Sweep[CostSource]:
    model = cost_model(given)
    by_resource = [key for key in ("unit", "max", "noise_sd") if isinstance(given.get(key), list)]
    each = _sweep_source(model, given, *by_resource)
    return [({COST_PREFIX + k: v for k, v in point.items()}, costs) for point, costs in each]


def _sweep_source(model: type[Model], given: dict[str, Any], *plain: str) -> Sweep[Model]:
    """Only a generator's parameters can be swept, and not those that are named as `plain`."""
    parameters = {key: value for key, value in given.items() if key not in ("generator", *plain)}
    return sweep(model, given, grids_in(parameters, model) if "generator" in given else {})


def _written_out(form: str) -> PlainValidator:
    """Contexts or phases that are written out have no grids."""
    return PlainValidator(lambda given: [({}, read_sources(form, given))])


class InstanceSection(NestedSection):
    """Its other keys are `ProblemSettings`, whose budgets can be read only once its costs are."""

    model_config = ConfigDict(extra="allow")

    costs: Annotated[Sweep[CostSource], PlainValidator(_sweep_costs)] | None = None
    preferences: Annotated[Sweep[Sources] | None, PlainValidator(_sweep_preferences)] = None
    contexts: Annotated[Sweep[Sources] | None, _written_out("contexts")] = None
    phases: Annotated[Sweep[Sources] | None, _written_out("phases")] = None
    policies: Labels | None = None
    repetitions: Repetitions | None = None
    benchmark: Literal["opt", "opt_early_stop", "opt_fixed", "opt_per_phase"] | None = None
    recommendation: RecommendationSection | None = None
    posterior_draws: Whole | None = Field(None, ge=2, le=limits.GRID_POINTS)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        return with_keys_among(cls.model_fields | ProblemSettings.model_fields, given)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = [key for key in FORMS if key in self.model_fields_set]
        if not given:
            raise KeyedError("preferences", "this key is missing. Add it, `contexts` or `phases`.")
        if len(given) > 1:
            raise KeyedError(given[1], f"it stands in place of `{given[0]}`. Keep one.")
        return self

    def problems(
        self, label: str, inputs: Inputs, objectives: list[Any]
    ) -> Iterator[tuple[ProblemSpec, InstanceSpec, Sources]]:
        """Each grid point. `objectives` are hashed too, since a user's own scores are stored."""
        preferences = self.preferences or self.contexts or self.phases or []
        costs: Sequence[tuple[Point, CostSource | None]] = self.costs or [({}, None)]
        draws = range(1, self.posterior_draws + 1) if self.posterior_draws else [None]
        crossed: dict[str, Sized] = {"preferences": preferences, "costs": costs, DRAW: draws}
        refuse_past_limit(crossed)
        settings = cache(partial(sweep_settings, self.model_extra or {}, crossed))
        for (own_point, own), (cost_point, cost) in product(preferences, costs):
            sources = replace(own, costs=cost) if cost else self._with_default_costs(own)
            sources.check()
            point, priced = own_point | cost_point, sources.first_costs
            resources = priced.resource_count(), priced.resource_names()
            is_swept = bool(point.keys() & {"resources", "costs.resources"})
            each_setting = settings(*resources, is_swept, isinstance(priced, NoCosts))
            built_from, files = inputs.digest_of(sources)
            for draw in draws:
                drawn = draw and [draw, code_digest("duelbudget.study.instance_votes")]
                contents = digest(built_from, drawn, objectives)
                # Notes name the files, so copies of a file give two instances with the same runs.
                key, instance = digest(contents, files), self._instance(label, sources, draw)
                for setting, fields in each_setting:
                    whole = point | setting | ({DRAW: draw} if draw else {})
                    problem = ProblemSpec(
                        key=digest(contents, fields),
                        instance=label,
                        point=dict(sorted(whole.items())),
                        instance_key=key,
                        benchmark=self.benchmark,
                        **fields,
                    )
                    yield problem, instance, sources

    def _with_default_costs(self, sources: Sources) -> Sources:
        """If the study gives none: a generator's own, or none at all where nothing needs them."""
        unpriced = [entry for entry in sources.entries if not entry.costs]
        if sources.costs or not unpriced:
            return sources
        if len(unpriced) < len(sources.entries):
            with within(*unpriced[0].place):
                raise KeyedError("costs", "this key is missing. Add it here or to the instance.")
        first = sources.entries[0].preferences
        sets_costs = first.model_fields_set & {"resources", "noise_sd"}
        if not sets_costs and not has_budget(self.model_extra or {}):
            return replace(sources, costs=NoCosts())
        if isinstance(first, VaryingFamily):
            return replace(sources, costs=first.cost_source())
        raise KeyedError("costs", "this key is missing. Add it, or remove the budget and any fee.")

    def _instance(self, label: str, sources: Sources, draw: int | None) -> InstanceSpec:
        """What is known before any file is read. Keys that do not suit the sources are refused."""
        first = sources.entries[0].preferences
        arms = first.known_arms()
        kind, count = (sources.kind, len(sources.entries)) if sources.kind else first.situations()
        has_votes = any(entry.preferences.may_have_votes() for entry in sources.entries)
        if self.benchmark == "opt_per_phase" and kind == CONTEXT:
            raise KeyedError("benchmark", "contexts have no phases. Choose `opt` or `opt_fixed`.")
        for key in ("recommendation", "posterior_draws"):
            if getattr(self, key) is not None and not has_votes:
                raise KeyedError(key, "it needs preferences that come from votes. Remove this key.")
        has_limits = self.recommendation and self.recommendation.limits
        if has_limits and isinstance(sources.costs, NoCosts):
            raise KeyedError("recommendation", "there are no `costs` to limit. Add them.", "limits")
        return InstanceSpec(
            label,
            len(arms) if arms else GUESSED_ARMS,
            sources.first_costs.resource_count(),
            arms_are_guessed=not arms,
            bundled=not sources.kind and hasattr(first, "dataset"),
            situation_kind=kind,
            situations=count,
            may_have_votes=has_votes,
            posterior_draw=draw,
        )
