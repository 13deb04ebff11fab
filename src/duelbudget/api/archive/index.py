"""The archive's format: a zip file with an index of its members. See docs/running.md."""

import re
import shutil
import stat
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationError

from duelbudget.pipeline.runs import ZIP_ERRORS
from duelbudget.study.document import explain
from duelbudget.support.errors import InputError, listing
from duelbudget.support.files import atomically
from duelbudget.support.fingerprint import file_digest
from duelbudget.support.schema import Section

FORMAT = 1
INDEX = "duelbudget-archive.json"
PROJECT, FONTS, RESULTS = "project", "fonts", "results"
MOST_FILES, MOST_BYTES, MOST_INDEX_BYTES = 100_000, 10**10, 3 * 10**7
MOST_EXPANSION, SMALL_BYTES = 200, 2 * 10**8  # a small archive may expand by any factor
_AGAIN = "Ask for a fresh copy."


def plain_name(name: str) -> str:
    if {"", ".", ".."} & set(name.split("/")) or re.search(r"[\\\0-\x1f\ud800-\udfff]", name):
        raise InputError(f"{name!r} is not a plain path within the archive.")
    return name


Name = Annotated[str, AfterValidator(plain_name)]
Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Word = Annotated[str, Field(pattern=r"^[\w.+!-]+$")]


class Download(Section):
    url: Annotated[str, Field(pattern=r"^https?://[^\x00-\x1f]+$")]
    sha256: Sha256
    needed: bool = True  # the car survey's counts ship with the package, and serve most studies


class Index(Section):
    format: Annotated[int, Field(le=FORMAT)] = FORMAT
    study: Name
    working_directory: Name
    import_path: list[Name]
    versions: dict[Word, Word]
    code: Word  # a hash of the package, which tells apart the commits of one version
    downloads: dict[Name, Download]
    files: dict[Name, Sha256]


def write_archive(path: Path, folder: Path, index: Index) -> None:
    """With no time, owner or permissions of the files, so that like contents give like bytes."""
    with atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_entry(INDEX), index.model_dump_json(indent=2) + "\n")
        for name in index.files:
            entry = _entry(name)
            entry.file_size = (folder / name).stat().st_size  # which decides on 64-bit sizes
            with (folder / name).open("rb") as source, archive.open(entry, "w") as member:
                shutil.copyfileobj(source, member)
        _check_size(path, archive.infolist())


def is_archive(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return INDEX in archive.namelist()
    except zipfile.BadZipFile:
        return False


def unpack(path: Path, folder: Path) -> Index:
    """Write its files into a new folder, as plain files, and check each against the index."""
    if not path.is_file():
        raise InputError(f"there is no file {path}. Give one that `duelbudget pack` wrote.")
    with _reading(path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        _check_size(path, entries)
        index = _read_index(path, archive)
        _check_entries(path, entries, index)
        size = sum(entry.file_size for entry in entries)
        if size > shutil.disk_usage(folder.parent).free:
            raise InputError(f"{path} needs {size:,} bytes. Set TMPDIR to a folder with room.")
        for name, sha256 in index.files.items():
            if file_digest(Path(archive.extract(name, folder))) != sha256:
                raise InputError(f"{path}: {name} was changed after packing. {_AGAIN}")
    return index


def _entry(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)
    entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, (stat.S_IFREG | 0o644) << 16
    return entry


@contextmanager
def _reading(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except InputError:
        raise
    except (*ZIP_ERRORS, RuntimeError) as error:  # the last is for a password
        raise InputError(f"{path} is damaged, or is no zip file ({error}). {_AGAIN}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be unpacked: {error.strerror}.") from None


def _check_size(path: Path, entries: list[zipfile.ZipInfo]) -> None:
    size = sum(entry.file_size for entry in entries)
    packed = sum(entry.compress_size for entry in entries)
    if len(entries) > MOST_FILES or size > min(MOST_BYTES, SMALL_BYTES + MOST_EXPANSION * packed):
        raise InputError(
            f"{path} is too large: {len(entries):,} files that expand from {packed:,} to {size:,} "
            f"bytes. An archive holds up to {MOST_FILES:,} files and {MOST_BYTES:,} bytes, and "
            f"expands up to {MOST_EXPANSION} times. Give large data a `url` and a `sha256`."
        )
    for entry in entries:  # the other methods expand a block whole, whatever size it declares
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{path} is not compressed as `duelbudget pack` does it. {_AGAIN}")


def _read_index(path: Path, archive: zipfile.ZipFile) -> Index:
    if INDEX not in archive.namelist():
        raise InputError(f"{path} has no {INDEX}, so `duelbudget pack` did not write it.")
    try:
        with archive.open(INDEX) as file:
            return Index.model_validate_json(file.read(MOST_INDEX_BYTES))
    except ValidationError as error:
        if any(each["loc"] == ("format",) for each in error.errors()):
            raise InputError(f"{path} is from a later release. Upgrade duelbudget.") from None
        place, fault = explain(error)
        where = f", at {listing(map(str, place))}" if place else ""
        raise InputError(f"{path}: {INDEX} is damaged{where}: {fault} {_AGAIN}") from None


def _check_entries(path: Path, entries: list[zipfile.ZipInfo], index: Index) -> None:
    names = Counter(entry.filename for entry in entries)
    faults = {
        "holds files that were not packed": names.keys() - {INDEX, *index.files},
        "lacks": {index.study, *index.files} - names.keys(),
        "holds twice": {name for name, count in names.items() if count > 1},
        "holds as a link": {e.filename for e in entries if stat.S_ISLNK(e.external_attr >> 16)},
    }
    for fault, found in faults.items():
        if found:
            raise InputError(f"{path} {fault}: {listing(sorted(found))}. {_AGAIN}")
