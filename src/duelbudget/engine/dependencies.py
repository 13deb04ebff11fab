"""The files and packages that a user's code depends on: their keys, and their hashes.

A key is a path from the folder of the user's file (`data/prior.csv`), a path from the working
directory (`cwd:prior.csv`), the names that match a pattern (`glob:data/*.csv`), or an importable
name (`package:scipy`).
"""

import glob
import os
import re
import sys
import sysconfig
import time
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from duelbudget.support.code_hashes import PACKAGE, code_digest
from duelbudget.support.fingerprint import digest, file_digest

PACKAGE_KEY, GLOB_KEY, CWD_KEY = "package:", "glob:", "cwd:"
ABSENT = "absent"
TIMESTAMP_RESOLUTION = 2.0  # seconds, on the coarsest file systems


def path_key(path: str, folder: Path) -> str:
    """The key of a path as the code gave it."""
    if not Path(path).is_absolute():
        return CWD_KEY + Path(path).as_posix()
    if Path(path).is_relative_to(folder):
        return Path(path).relative_to(folder).as_posix()
    unrelated = Path(path).parts[:2] != folder.parts[:2]  # so it will not move with the folder
    return path if unrelated else os.path.relpath(path, folder)


def key_path(key: str, folder: Path) -> Path:
    return Path(key.removeprefix(CWD_KEY)).absolute() if key.startswith(CWD_KEY) else folder / key


def current_hash(key: str, folder: Path) -> str:
    if key.startswith(PACKAGE_KEY):
        return _package_hash(key.removeprefix(PACKAGE_KEY), folder)
    if key.startswith(GLOB_KEY):
        pattern = key.removeprefix(GLOB_KEY)
        root = Path() if pattern.startswith(CWD_KEY) else folder
        names = glob.glob(pattern.removeprefix(CWD_KEY), root_dir=root, recursive=True)  # noqa: PTH207
        return digest(sorted(n for n in names if (root / n).is_file() and "__pycache__" not in n))
    return _path_hash(key_path(key, folder))


def find_module(name: str, search_path: list[str]) -> ModuleSpec | None:
    """Where a top-level module would be imported from, whatever is imported already."""
    finders = (finder for finder in sys.meta_path if not hasattr(finder, "FOR_USER_CODE"))
    specs = (f.find_spec(name, search_path if f is PathFinder else None) for f in finders)
    return next(filter(None, specs), None)


def locations(spec: ModuleSpec) -> list[Path]:
    """A package's folders, or a module's file."""
    file = [spec.origin] if spec.has_location and spec.origin else []
    return [Path(place).absolute() for place in spec.submodule_search_locations or file]


@cache
def is_installed(path: Path) -> bool:
    """Whether it is part of Python, duelbudget or an installed package."""
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    if path.is_relative_to(PACKAGE) or path.is_relative_to(sysconfig.get_path("stdlib")):
        return True
    return any(top in _installed_in(top.parent) for top in (path, *path.parents))


@cache
def _installed_in(folder: Path) -> set[Path]:
    """What `pip install --target` put in a folder."""
    tops = set()
    for record in folder.glob("*.dist-info"):
        name, files = record.name.partition("-")[0], metadata.PathDistribution(record).files
        tops |= {name, f"{name}.py", *(file.parts[0] for file in files or ())}
    return {folder / top for top in tops}


def _package_hash(name: str, folder: Path) -> str:
    """Its version, with a hash of its files unless it is one of duelbudget's requirements."""
    if name.startswith(f"{PACKAGE.name}."):
        try:
            return code_digest(name)
        except LookupError:
            return ABSENT
    spec = find_module(name, [*sys.path, str(folder)])
    if spec is None:
        return ABSENT
    version = next((each.version for each in metadata.distributions(name=name)), "")
    if version and name in _requirements():
        return version
    return f"{version}+{digest([_path_hash(place) for place in locations(spec)])}"


@cache
def _requirements() -> set[str]:
    ours = metadata.distributions(name=PACKAGE.name)
    lines = (line for each in ours for line in each.requires or ())
    return {re.split(r"[^\w.-]", line)[0].lower() for line in lines if "extra ==" not in line}


def _path_hash(path: Path) -> str:
    try:
        if path.is_dir():
            files = (f for f in path.rglob("*") if f.is_file() and f.parent.name != "__pycache__")
            return digest({file.relative_to(path).as_posix(): _path_hash(file) for file in files})
        return _file_hash(path) if path.is_file() else ABSENT
    except OSError:
        return ABSENT


def _file_hash(path: Path) -> str:
    """SHA-256, remembered until the inode's change time moves, which no program can set back."""
    status = path.stat()
    if time.time() - status.st_ctime < TIMESTAMP_RESOLUTION:
        return file_digest(path)
    return _remembered_hash(path, status.st_ino, status.st_size, status.st_ctime_ns)


@cache
def _remembered_hash(path: Path, *status: int) -> str:
    return file_digest(path)
