"""A policy's entry in a study, expanded into checked sets of parameters."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, cast

from pydantic import ConfigDict, Field, ValidationError, ValidationInfo, model_validator

from duelbudget.engine.algorithms import load_algorithm
from duelbudget.study import grids
from duelbudget.study.design import Point, Policy, point_order
from duelbudget.study.document import explain, within
from duelbudget.study.outcomes import TUNABLE
from duelbudget.study.sections import Repetitions
from duelbudget.support.errors import KeyedError, suggest
from duelbudget.support.schema import NestedSection, as_mapping


class PolicySection(NestedSection):
    """Every other key of a policy is a parameter of its algorithm."""

    model_config = ConfigDict(extra="allow")

    algorithm: str
    repetitions: Repetitions | None = None
    tune: dict[str, Any] | None = Field(None, min_length=1)
    tune_repetitions: Repetitions = 20
    tune_objective: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        for key in as_mapping(given):
            if "algorithm" not in given and suggest(key, ["algorithm"]).startswith("Did"):
                raise KeyedError(key, "unknown key. Did you mean 'algorithm'?")
        return given

    @model_validator(mode="after")
    def _tuning_keys_need_a_grid(self) -> Self:
        for key in sorted(self.model_fields_set & {"tune_repetitions", "tune_objective"}):
            if self.tune is None:
                raise KeyedError(key, "it has no effect without `tune`. Add a grid or remove it.")
        return self


@dataclass(frozen=True)
class Variant:
    """A policy at one point of its sweep. `candidates` are the settings to tune it over."""

    point: Point
    parameters: dict[str, Any]
    candidates: list["Variant"]


class ExpandedPolicy:
    """`grids` holds both the swept and the tuned parameters."""

    def __init__(self, given: Any, info: ValidationInfo) -> None:
        self.section = section = PolicySection.model_validate(given)
        with within("algorithm"):
            self.algorithm = load_algorithm(section.algorithm, cast(Path, info.context))
        if section.tune_objective in TUNABLE and not self.algorithm.answers:
            message = f"{self.algorithm.name} names no answer, so it has no such measure."
            raise KeyedError("tune_objective", f"{message} Choose one of the study's objectives.")
        fixed, tune = section.model_extra or {}, section.tune or {}
        swept = self._grids_in(fixed)
        with within("tune"):
            tuned = self._grids_in(tune)
            for key in tune:
                if key in fixed:
                    raise KeyedError(key, "it is also set outside `tune`. Keep one.")
                if key not in tuned:
                    raise KeyedError(key, "give a list or a log range to try.")
        self.grids = swept | tuned
        grids.refuse_past_limit(self.grids)
        with self.algorithm.active():
            self.variants = self._variants(fixed, swept, tuned)

    def summary(self, first_objective: str) -> Policy:
        algorithm = self.algorithm
        usual = "simple_regret" if algorithm.answers else first_objective
        return Policy(
            algorithm=self.section.algorithm,
            fingerprint=algorithm.fingerprint,
            oracle=algorithm.is_oracle,
            built_in=algorithm.built_in,
            needs_optima=algorithm.needs_optima,
            tune_objective=self.section.tune_objective or usual,
            aim=getattr(algorithm.code, "AIM", None),
            answers=algorithm.answers,
            has_plain_loop=algorithm.has_plain_loop,
        )

    def _grids_in(self, parameters: dict[str, Any]) -> grids.Grids:
        for key in parameters:
            with within(key):
                self.algorithm.check_name(key)
        return grids.grids_in(parameters, self.algorithm.parameter_model)

    def _variants(self, fixed: Point, swept: grids.Grids, tuned: grids.Grids) -> list[Variant]:
        found = []
        for point in grids.points(swept):
            candidates = self._variants(fixed | point, tuned, {}) if tuned else []
            checked = candidates[0].parameters if tuned else self._checked(fixed | point)
            parameters = {key: checked[key] for key in sorted(checked) if key not in tuned}
            found.append(Variant({key: checked[key] for key in point}, parameters, candidates))
        return sorted(found, key=lambda variant: point_order(variant.point))

    def _checked(self, parameters: dict[str, Any]) -> dict[str, Any]:
        try:
            return self.algorithm.check(parameters)
        except ValidationError as failure:
            place, message = explain(failure)
            if place and place[0] in (self.section.tune or ()):
                raise KeyedError("tune", message, *place) from None
            raise
