"""Running a user's Python file, and saying what its results depend on."""

import os
import traceback
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path

from duelbudget.engine.dependencies import ABSENT, GLOB_KEY, PACKAGE_KEY, current_hash, key_path
from duelbudget.engine.read_log import ReadLog
from duelbudget.engine.user_imports import Importer
from duelbudget.support.errors import InputError
from duelbudget.support.fingerprint import digest, file_digest

_loaded: dict[Path, "UserCode"] = {}


class UserCode:
    """A user's file after it has run.

    `fingerprint` covers the helpers, data files and packages that it read while it loaded.
    `dependencies` also has those that its functions have read since.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.log = ReadLog(path.parent)
        self._importer = Importer(self.log)
        try:
            with self.active():
                name = file_digest(path)[:24]
                self.module = self._importer.run(name, ModuleSpec(name, None, origin=str(path)))
        except (Exception, SystemExit) as error:
            raise InputError(
                f"{path.name} failed to load: {describe(error, self.hashes)}"
            ) from None
        self._early = self.dependencies()
        # Without folders or the file's own name, so that moving or renaming it reruns nothing.
        # A file that it may yet write to is left to `dependencies`.
        fixed = self._early.keys() - self.log.updatable
        named = [("" if key == path.name else Path(key).name, self._early[key]) for key in fixed]
        self.fingerprint = digest(sorted(named))

    @contextmanager
    def active(self) -> Iterator[None]:
        """A block in which to call its functions."""
        with self._importer.active(), self.log.watching():
            yield
        self.log.note_updates()

    def dependencies(self) -> dict[str, str]:
        """The hash of all that it has read so far, by keys like `helpers.py` or `package:scipy`."""
        return dict(sorted(self.log.hashes.items()))

    @property
    def hashes(self) -> dict[str, str]:
        """The files among its dependencies, by their absolute paths."""
        read = {key: sha for key, sha in self.dependencies().items() if sha != ABSENT}
        files = (key for key in read if not key.startswith((PACKAGE_KEY, GLOB_KEY)))
        return {os.path.normpath(key_path(key, self.path.parent)): read[key] for key in files}

    @property
    def late_reads(self) -> set[str]:
        """The keys of the files that it first read after it had loaded."""
        late = self.log.hashes.keys() - self._early.keys()
        return {key for key in late if not key.startswith(PACKAGE_KEY)}


def load_user_code(path: Path) -> UserCode:
    """The file as it now is. It runs again only if something that it read has changed."""
    path = path.resolve()
    if not path.is_file():
        raise InputError(f"there is no file {path}. Paths are relative to the study file.")
    if path not in _loaded or changed_dependencies(_loaded[path].dependencies(), path):
        code = UserCode(path)
        # A file that keeps a cache of its own reads it from its second load on, as every job will.
        _loaded[path] = UserCode(path) if code.log.made_a_file else code
    return _loaded[path]


def changed_dependencies(dependencies: Mapping[str, str], policy_file: Path) -> list[str]:
    """The keys whose files or packages no longer have these hashes. No user's code is run."""
    folder = policy_file.resolve().parent
    return [key for key, sha in dependencies.items() if current_hash(key, folder) != sha]


def describe(error: BaseException, files: Collection[str]) -> str:
    """One line for an exception, with the last place it passed through in these files."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if os.path.normpath(frame.filename) in files]
    place = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{place}"
