"""The car survey with each respondent, or each kind of respondent, as a context."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import model_validator

from duelbudget.model.preferences import Preferences
from duelbudget.model.situations import CONTEXT
from duelbudget.readers.options import FileOptions
from duelbudget.readers.votes import VoteRows
from duelbudget.sources.context_features import FeatureFile, Features
from duelbudget.sources.datasets import Dataset
from duelbudget.sources.fetch import ensure_file
from duelbudget.sources.file_sources import PreferencesFromFile
from duelbudget.sources.situation_votes import Weights, shrunk_preferences
from duelbudget.sources.source import Folders
from duelbudget.sources.survey import CAR_NAMES, DOWNLOADS
from duelbudget.support.errors import KeyedError

_RESPONDENT, _ATTRIBUTES = "User ID", ["Education", "Age", "Gender", "Region"]


class SurveyByContext(Dataset):
    """It needs the raw survey, which is downloaded. `features` are the respondents' attributes."""

    dataset: Literal["survey"]
    context: Literal["respondent", "education", "age", "gender", "region"]
    features: bool = False
    weights: Weights = "votes"

    @model_validator(mode="after")
    def _features_are_respondents(self) -> Self:
        if self.features and self.context != "respondent":
            raise KeyedError("features", "only `context: respondent` has them. Remove this key.")
        return self

    def situations(self) -> tuple[str, int]:
        return CONTEXT, 1

    def raw_files(self, folder: Path) -> list[FileOptions]:
        # All of them, since other studies read the raw survey as soon as any of it is there.
        return [FileOptions(**_pinned(folder, name)) for name in DOWNLOADS]

    def tally(self, folders: Folders) -> VoteRows:
        """The answers, and the context of each. Within an attribute, respondents are groups."""
        for file in self.raw_files(folders.raw_cars):
            ensure_file(Path(file.file), file.url, file.sha256)
        answers = PreferencesFromFile(
            **_pinned(folders.raw_cars, "prefs1.csv"),
            winner="Item1 ID",
            loser="Item2 ID",
            where={"Is Control": 0},
            rename={str(number): car for number, car in enumerate(CAR_NAMES, 1)},
            arms=list(CAR_NAMES),
            context=_RESPONDENT,
            group=[],
        )
        rows = answers.tally(folders)
        assert isinstance(rows, VoteRows) and rows.situation
        if self.context == "respondent":
            return rows
        codes, respondents = rows.situation
        kinds = _attributes(folders, respondents).categories[self.context.capitalize()]
        grouped = replace(rows.individual, groupings={"respondent": codes})
        return replace(rows, individual=grouped, situation=kinds.take(codes))

    def build(self, folders: Folders) -> Preferences:
        rows, features = self.tally(folders), None
        if self.features and rows.situation:
            features = _attributes(folders, rows.situation.labels)
        return shrunk_preferences(rows, CONTEXT, self.weights, features)


def _attributes(folders: Folders, respondents: Sequence[str]) -> Features:
    place = _pinned(folders.raw_cars, "users1.csv")
    file = FeatureFile(**place, context=_RESPONDENT, categories=_ATTRIBUTES)
    return file.read(Path(file.file), respondents)


def _pinned(folder: Path, name: str) -> dict[str, Any]:
    url, sha256 = DOWNLOADS[name]
    return {"file": str((folder / name).absolute()), "url": url, "sha256": sha256}
