"""The files that a study reads, and hashes of all that decides what its sources build."""

import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from duelbudget.readers.options import FileOptions
from duelbudget.sources.datasets import SURVEY_DATASETS
from duelbudget.sources.fetch import ensure_file
from duelbudget.sources.file_sources import PreferencesFromFile
from duelbudget.sources.survey import RAW_FILES
from duelbudget.sources.survey_contexts import SurveyByContext
from duelbudget.study.document import Document, Place, within
from duelbudget.study.own_outputs import UserFunction
from duelbudget.study.source_forms import CostsByResource
from duelbudget.study.sources import Sources
from duelbudget.support.code_hashes import code_digest
from duelbudget.support.errors import KeyedError
from duelbudget.support.fingerprint import digest, file_digest
from duelbudget.support.locations import (
    RAW_CAR_FILES,
    SHIPPED_CAR_FILES,
    SHIPPED_CARS,
    data_path,
    survey_folder,
)
from duelbudget.support.schema import Section

# Where a file is decides no number, and the sources inside another are hashed by themselves.
_LOCATION = dict.fromkeys(("file", "url", "sha256"), True)
_NOT_HASHED: Any = _LOCATION | {"by_resource": True, "features": _LOCATION}
_ORDERED = "pairs", "sum_of"  # mappings whose order changes the costs, which `digest` would miss


class Inputs:
    """Collects the files that one study reads, with their hashes."""

    def __init__(self, document: Document, raw_cars: Path) -> None:
        self.document, self.folder = document, document.path.parent
        self.raw_cars = raw_cars
        self.hashes: dict[str, str | None] = {}  # by path; None for a file yet to be fetched
        self.survey: Path | None = None  # the folder of the car survey, if a source uses it

    def note_file(self, path: Path) -> str | None:
        """Make a file an input of the study, and give its hash if it exists."""
        if str(path) not in self.hashes:
            self.hashes[str(path)] = file_digest(path) if path.is_file() else None
        return self.hashes[str(path)]

    def note_files(self, files: Iterable[str]) -> None:
        for file in sorted(files):
            self.note_file(Path(file))

    def function(self, name: str) -> UserFunction:
        """Load it, and make all that its file reads an input of the study."""
        found = UserFunction(name, self.folder)
        self.note_files(found.code.hashes)
        return found

    def digest_of(self, sources: Sources) -> tuple[str, list[str]]:
        """A hash of the sources' keys, code and file contents, and the names of those files."""
        self.note_files(sources.code_files)
        files: list[str] = []

        def identity(place: Place, source: Section | None) -> Any:
            with within(*place):
                return source and self._identity(source, files)

        found: list[Any] = [sources.kind, code_digest(sources.__module__)]
        for entry in sources.entries:
            own = [identity((*entry.place, k), getattr(entry, k)) for k in ("preferences", "costs")]
            found.append([entry.name, entry.weight, entry.features, *own])
        return digest(found, identity(sources.costs_place, sources.costs)), files

    def _identity(self, source: Section, files: list[str]) -> Any:
        contents: list[Any] = []
        if isinstance(source, FileOptions):
            files.append(source.file)
            contents = [self._file_contents(source)]
        elif isinstance(source, SurveyByContext):
            contents = [self._identity(file, []) for file in source.raw_files(self.raw_cars)]
        elif getattr(source, "dataset", None) in (*SURVEY_DATASETS, "engines"):
            contents = [self._survey_contents]
        if isinstance(source, PreferencesFromFile) and source.features:
            with within("features"):
                contents.append(self._identity(source.features, files))
        if isinstance(source, CostsByResource):
            for name, part in source.parts.items():
                with within("by_resource", name):
                    contents.append([name, self._identity(part, files)])
        keys = source.model_dump(mode="json", exclude=_NOT_HASHED)
        in_order = [json.dumps(keys.get(key)) for key in _ORDERED]
        return keys, in_order, code_digest(type(source).__module__), contents

    def _file_contents(self, source: FileOptions) -> str | int | None:
        if source.file in self.document.objects:
            return id(self.document.objects[source.file])  # a DataFrame's runs are never stored
        path = data_path(self.folder, source.file)
        found = self.note_file(path.absolute())
        if found is None and not source.url:
            raise KeyedError("file", f"there is no file {path}. Paths start at the study file.")
        if found and source.sha256 not in (None, found):
            ensure_file(path, source.url, source.sha256)  # which words the refusal
        return source.sha256 or found

    @cached_property
    def _survey_contents(self) -> list[str | None]:
        self.survey = survey_folder(self.raw_cars)
        names = SHIPPED_CAR_FILES if self.survey == SHIPPED_CARS else RAW_CAR_FILES
        found = [self.note_file(self.survey / name) for name in names]
        if found == [RAW_FILES[name][1] for name in RAW_CAR_FILES]:
            # The shipped counts are made from just these files, so fetching them reruns nothing.
            return [file_digest(SHIPPED_CARS / name) for name in SHIPPED_CAR_FILES]
        return found
