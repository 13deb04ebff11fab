"""Finding the files that a study used, and the place of each in its archive.

Each file keeps the relative path by which the study reaches it from the study's folder, so a link
becomes a plain file, and `../` leads where it did.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from duelbudget.api.archive.index import FONTS, PROJECT, Download, plain_name
from duelbudget.engine.dependencies import ABSENT, CWD_KEY, GLOB_KEY, PACKAGE_KEY, key_path
from duelbudget.engine.user_code import load_user_code
from duelbudget.pipeline.plan import Plan
from duelbudget.pipeline.runs import dependencies_of
from duelbudget.readers.options import FileOptions
from duelbudget.sources.survey import DOWNLOADS as SURVEY_DOWNLOADS
from duelbudget.sources.survey_contexts import SurveyByContext
from duelbudget.study.design import Design
from duelbudget.study.document import Place, read_document
from duelbudget.study.load import validate
from duelbudget.study.source_forms import CostsByResource
from duelbudget.support.errors import InputError
from duelbudget.support.fingerprint import file_digest
from duelbudget.support.locations import RAW_DATA, SHIPPED_CARS, data_path

_CODE_KEYS = "algorithm", "function", "generator", "objectives"
_NO_FILES = "where", "rename", "add_columns", "parameters", "names", "matrix"


class UsedFile(NamedTuple):
    source: Path
    sha256: str | None  # None if it is not on this disk, and can be downloaded


def named_files(value: Any, place: Place = ()) -> Iterator[str]:
    """Each path in a study as it is written. The study need not be valid, and no code is run."""
    if isinstance(value, list):
        for entry in value:
            yield from named_files(entry, place)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if len(place) == 1 or key not in _NO_FILES:  # a label may be any word
                yield from named_files(inner, (*place, key))
    elif isinstance(value, str) and place:
        code = value if value.endswith(".py") else value.rpartition(":")[0]
        if place[-1] in _CODE_KEYS and code.endswith(".py"):
            yield code
        elif place == ("reference",) or (place[-1] == "file" and place[0] != "policies"):
            yield value


class Gathered:
    """A finished study's files, by their names in the archive."""

    def __init__(self, plan: Plan) -> None:
        self._design = design = plan.design
        self._folder = Path(design.path).parent
        self._stored = dependencies_of(design, plan.run_files())
        self._used: dict[str, UsedFile] = {}
        self._read_by_code: set[str] = set()
        self._outside: dict[Path, int] = {}  # a number for each folder that is named absolutely
        self._working = "."
        self._imports: list[str] = []
        self.renamed: dict[str, str] = {}  # each absolute path in the study, and the relative one

        self._add(Path(design.path).name, Path(design.path), design.inputs[design.path])
        self._add_named()
        self._add_others()
        # The folders above the study lose their names, one of which may be the user's.
        paths = [*self._used, self._working, *self._imports]
        self._base = Path(PROJECT, *["study"] * max(Path(path).parts.count("..") for path in paths))
        self.study = self._name(Path(design.path).name)
        self.working_directory = self._name(self._working)
        self.import_path = list(dict.fromkeys(map(self._name, self._imports)))
        self.files = {self._name(path): file for path, file in self._used.items()} | _fonts(design)
        self.downloads = dict(self._downloads())

    def _name(self, relative: str) -> str:
        return plain_name(os.path.normpath(self._base / relative))

    def _add(self, relative: str | Path, source: Path, sha256: str | None) -> None:
        known = self._used.setdefault(os.path.normpath(relative), UsedFile(source, sha256))
        if known.sha256 != sha256:
            raise InputError(
                f"{known.source} and {source} would both be {relative} in the archive. Rename one."
            )

    def _add_named(self) -> None:
        inputs = self._design.inputs
        for name in sorted(set(named_files(self._design.study))):
            source = data_path(self._folder, name).absolute()
            if name.endswith(".py") and str(source.resolve()) in inputs:
                self._add_code(name)
            elif str(source) in inputs:
                self._add(self._relative_name(name), source, inputs[str(source)])

    def _relative_name(self, name: str) -> Path:
        if not (path := Path(name)).is_absolute():
            return path
        if path.parent.resolve().is_relative_to(self._folder):
            relative = path.parent.resolve().relative_to(self._folder) / path.name
        else:
            number = self._outside.setdefault(path.parent, len(self._outside) + 1)
            relative = Path("outside", str(number), path.name)
        self.renamed[name] = f"./{relative}"
        return relative

    def _add_code(self, name: str) -> None:
        """The file, and all that it read as it loaded or played."""
        code, relative = load_user_code(self._folder / name), self._relative_name(name)
        read = code.dependencies()
        self._add(relative, code.path, read.pop(code.path.name))
        self._read_by_code |= code.hashes.keys()
        for key, sha in (read | self._stored.get(name, {})).items():
            if sha != ABSENT and not key.startswith((PACKAGE_KEY, GLOB_KEY)):
                self._add_dependency(key, sha, code.path.parent, relative.parent)

    def _add_dependency(self, key: str, sha: str, home: Path, relative_home: Path) -> None:
        """`home` is the real folder of the code that read it."""
        source = key_path(key, home)
        self._read_by_code.add(str(source))
        if key.startswith(CWD_KEY):
            self._working = _relative_path(Path.cwd(), self._folder)
            place = Path(self._working, key.removeprefix(CWD_KEY))
        else:
            from_home = _relative_path(source, home) if Path(key).is_absolute() else key
            place = relative_home / from_home
            for folder in _import_folders(Path(os.path.normpath(source)), home):
                self._imports.append(os.path.normpath(relative_home / _relative_path(folder, home)))
        if source.is_dir():  # a package that only this code can find
            for file in sorted(source.rglob("*")):
                if file.is_file() and file.parent.name != "__pycache__":
                    self._add(place / file.relative_to(source), file, file_digest(file))
        else:
            self._add(place, source, sha)

    def _add_others(self) -> None:
        """The car survey, and files that a user's generator names."""
        seen = self._read_by_code | {str(file.source) for file in self._used.values()}
        for name, sha in self._design.inputs.items():
            if (source := Path(name)).parent == Path(self._design.raw_cars):
                self._add(self._working / RAW_DATA / "cars" / source.name, source, sha)
            elif name not in seen and source.parent != SHIPPED_CARS:
                self._add(_relative_path(source, self._folder), source, sha)

    def _downloads(self) -> Iterator[tuple[str, Download]]:
        """They are known by their contents, so that no copy is packed under another name."""
        raw_cars, sources = Path(self._design.raw_cars), list(_sources(self._design))
        pinned = {raw_cars / name: pin for name, pin in SURVEY_DOWNLOADS.items()}
        named = set(map(Path, self._read_by_code))
        for each in sources:
            if isinstance(each, FileOptions):
                named.add(path := data_path(self._folder, each.file).absolute())
                if each.url and each.sha256:
                    pinned[path] = each.url, each.sha256.lower()
        urls = {sha: url for url, sha in pinned.values()}
        needs_answers = any(isinstance(each, SurveyByContext) for each in sources)
        for name, (source, sha) in self.files.items():
            is_survey = source.parent == raw_cars and source not in named
            if not sha:
                _, sha = pinned.get(source, ("", ""))
            if sha in urls:
                needed = needs_answers or not is_survey
                yield name, Download(url=urls[sha], sha256=sha, needed=needed)
            elif is_survey:
                raise InputError(
                    f"{source} is not the published car survey, which may not be passed on. "
                    "Move it away, and the counts that ship with duelbudget are used."
                )


def _import_folders(file: Path, home: Path) -> list[Path]:
    """A helper may be found through PYTHONPATH, or a package installed as editable."""
    if file.suffix != ".py" or file.parent == home:
        return []
    folders = (Path(entry).absolute() for entry in sys.path)
    return [folder for folder in folders if folder in file.parents and folder != home]


def _relative_path(path: Path, folder: Path) -> str:
    if path.parts[:2] != folder.parts[:2]:
        raise InputError(
            f"the study's code uses {path}, and only an absolute path leads there from {folder}. "
            "Move it beside the code, and name it from `Path(__file__).parent`."
        )
    return os.path.relpath(path, folder)


def _sources(design: Design) -> Iterator[Any]:
    """Every source of preferences, costs or features, those of users' generators included."""
    valid = validate(read_document(Path(design.path)), Path(design.raw_cars))
    for sources in valid.sources.values():
        own = (source for entry in sources.entries for source in (entry.preferences, entry.costs))
        for source in (sources.costs, *own):
            yield from (source, getattr(source, "features", None))
            yield from source.parts.values() if isinstance(source, CostsByResource) else ()


def _fonts(design: Design) -> dict[str, UsedFile]:
    """The files of the families that the styles name, unless they come with Matplotlib."""
    styles = design.style, *(figure["style"] for figure in design.figures.values())
    families = {style.get("font") for style in styles}
    families |= {style.get("settings", {}).get("font.family") for style in styles}
    if not any(families):
        return {}
    from matplotlib import get_data_path

    from duelbudget.study.typefaces import installed_fonts

    found = [(font.name, Path(font.fname)) for font in installed_fonts() if font.name in families]
    shipped = {family for family, file in found if file.is_relative_to(get_data_path())}
    files = sorted(file for family, file in found if family not in shipped)
    return {f"{FONTS}/{file.name}": UsedFile(file, file_digest(file)) for file in files}
