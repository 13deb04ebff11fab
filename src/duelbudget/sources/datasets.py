"""The bundled data: the field's standard matrices, and the car survey with its engine sizes."""

from typing import Literal

from pydantic import field_validator

from duelbudget.model.costs import Costs
from duelbudget.model.preferences import Preferences, numbered_arms
from duelbudget.sources.cost_sources import CostSource
from duelbudget.sources.source import Folders, PreferenceSource
from duelbudget.sources.standard_matrices import UPPER_TRIANGLES, standard_matrix
from duelbudget.sources.survey import CAR_NAMES, engine_costs, survey_preferences, survey_tally
from duelbudget.support.errors import InputError, KeyedError, suggest
from duelbudget.votes.tally import Tally

SURVEY_DATASETS = "cars", "survey"


class Dataset(PreferenceSource):
    dataset: str

    @field_validator("dataset")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in (known := ["synthetic", *SURVEY_DATASETS, *UPPER_TRIANGLES]):
            raise InputError(f"unknown data set {name!r}. {suggest(name, known)}")
        return name

    def known_arms(self) -> tuple[str, ...]:
        if self.dataset in SURVEY_DATASETS:
            return CAR_NAMES
        return numbered_arms(len(standard_matrix(self.dataset)))

    def may_have_votes(self) -> bool:
        return self.dataset in SURVEY_DATASETS

    def tally(self, folders: Folders) -> Tally:
        return survey_tally(folders.survey, self.dataset)

    def build(self, folders: Folders) -> Preferences:
        if self.dataset in SURVEY_DATASETS:
            return survey_preferences(folders.survey, self.dataset)
        return Preferences(self.known_arms(), standard_matrix(self.dataset))


class EngineCosts(CostSource):
    dataset: Literal["engines"]

    def check_arms(self, arms: tuple[str, ...]) -> None:
        if arms != CAR_NAMES:
            raise KeyedError("dataset", "`engines` needs the `cars` or `survey` preferences.")

    def build(self, preferences: Preferences, folders: Folders) -> Costs:
        self.check_arms(preferences.arms)
        return self.around(engine_costs(folders.survey).reshape(-1, 1))
