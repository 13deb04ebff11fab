"""Recording what a user's code reads, from Python's audit events.

An event belongs to the user's code if that code is on the call stack. So nothing that the host
program or the simulator reads is recorded, in this thread or any other.
"""

import glob
import inspect
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import FrameType
from typing import Any

from duelbudget.engine.dependencies import GLOB_KEY, current_hash, is_installed, key_path, path_key

LOG_NAME = "__duelbudget_reads__"  # among the builtins of the user's modules
UNSTEADY = "changed between reads"
# What these open unasked is their own: compiled code, fonts, results, lines for a traceback.
_HOUSEKEEPERS = {"duelbudget", "linecache", "matplotlib", "numba"}
_OPENINGS = "open", "os.rename", "sqlite3.connect"
_LISTINGS = "glob.glob/2", "pathlib.Path.glob", "pathlib.Path.rglob", "os.listdir", "os.scandir"
_DEVICES = "/dev/", "/proc/", "/sys/"
_EXISTENCE_TESTS = {
    test.__code__ for test in (Path.exists, Path.is_file, os.path.exists, os.path.isfile)
}


class ReadLog:
    """The hash of each dependency when it was read. Files that the code writes are left out."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.hashes: dict[str, str] = {}
        self.made_a_file = False  # other than to append to it
        self.updatable: set[str] = set()  # the keys of files opened for both reading and writing
        self._written: set[Path] = set()
        self._tests_existence = False
        self._came_or_went: set[Path] = set()  # between two tests of their existence
        _listen()

    def note(self, key: str, sha: str | None = None) -> None:
        sha = sha or current_hash(key, self.folder)
        if self.hashes.setdefault(key, sha) != sha:
            self.hashes[key] = UNSTEADY

    def note_read(self, path: str, sha: str | None = None) -> None:
        if (file := Path(path).resolve()) not in self._written:
            self.note(path_key(path, self.folder), UNSTEADY if file in self._came_or_went else sha)

    def note_existence(self, path: str) -> None:
        """The last answer counts, since the code may be waiting for a file to come or go."""
        key = GLOB_KEY + glob.escape(path_key(path, self.folder))
        answer = current_hash(key, self.folder)
        if self.hashes.get(key, answer) != answer:
            self._came_or_went.add(Path(path).resolve())
        self.hashes[key] = answer

    def note_source(self, source: bytes) -> None:
        """Python audits no test of a file's existence, so code that has one is watched for it."""
        self._tests_existence |= bool(re.search(rb"\b(exists|is_file|isfile)\(", source))
        self._watch()

    @contextmanager
    def watching(self) -> Iterator[None]:
        was_watched = sys.getprofile() is _on_call
        self._watch()
        try:
            yield
        finally:
            if sys.getprofile() is _on_call and not was_watched:
                sys.setprofile(None)

    def _watch(self) -> None:
        if self._tests_existence and sys.getprofile() is None:  # a user's profiler stays
            sys.setprofile(_on_call)

    def note_write(self, path: str, appends: bool = False) -> None:
        self.made_a_file |= not (appends or Path(path).exists())
        if (file := Path(path).resolve()) not in self._written:
            self._written.add(file)
            for key in [k for k in self.hashes if key_path(k, self.folder).resolve() == file]:
                del self.hashes[key]

    def note_updates(self) -> None:
        """Drop updatable files that have changed, and listings of what the code itself wrote."""
        for key in self.updatable & self.hashes.keys():
            if current_hash(key, self.folder) != self.hashes[key]:
                self.note_write(str(key_path(key, self.folder)))
        for key in [key for key in self.hashes if key.startswith(GLOB_KEY)]:
            pattern = key_path(key.removeprefix(GLOB_KEY), self.folder).resolve()
            if any(file.match(str(pattern)) for file in self._written):
                del self.hashes[key]


def paths_among(*values: Any) -> Iterator[str]:
    """The arguments that may be paths, those in a list or a dict included."""
    for value in values:
        entries = value.values() if isinstance(value, dict) else value
        for entry in entries if isinstance(value, list | tuple | dict) else [value]:
            if isinstance(entry, str | bytes | os.PathLike):
                path = os.fsdecode(entry)
                if path and "\0" not in path:
                    yield os.path.expanduser(path)  # noqa: PTH111 (Path's raises for ~nobody)


@cache
def _listen() -> None:
    sys.addaudithook(_on_event)


def _on_call(frame: FrameType, event: str, _: Any) -> None:
    if event != "call" or frame.f_code not in _EXISTENCE_TESTS or not frame.f_back:
        return
    if log := frame.f_back.f_builtins.get(LOG_NAME):
        for path in paths_among(frame.f_locals[frame.f_code.co_varnames[0]]):
            log.note_existence(path)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _OPENINGS and event not in _LISTINGS:
        return
    frames = []
    frame = sys._getframe().f_back
    while frame and LOG_NAME not in frame.f_builtins:
        if frame.f_globals is globals():  # the log is hashing a file
            return
        frames.append(frame)
        frame = frame.f_back
    if frame is None:
        return
    log = frame.f_builtins[LOG_NAME]
    if event in _LISTINGS:
        _on_listing(log, event, arguments, frames)
    elif event == "os.rename":
        _on_open(log, os.fsdecode(arguments[1]), os.O_WRONLY, frames)
    else:
        for path in paths_among(arguments[0]):
            _on_open(log, path, arguments[2] if event == "open" else os.O_RDWR, frames)


def _on_listing(
    log: ReadLog, event: str, arguments: tuple[Any, ...], frames: list[FrameType]
) -> None:
    """Note a listing that the user's code makes for itself, as a pattern."""
    called = frames[-1].f_code.co_name if frames else ""
    if event == "glob.glob/2" and called in ("glob", "iglob"):
        parts = arguments[2], arguments[0]
    elif event.startswith("pathlib") and called == event.rpartition(".")[2]:
        parts = arguments[0], f"**/{arguments[1]}" if called == "rglob" else arguments[1]
    elif event.startswith("os.") and called in ("", "iterdir", "walk", "_walk"):
        parts = arguments[0], "*"
    else:
        return
    log.note(GLOB_KEY + path_key(str(Path(*paths_among(*parts))), log.folder))


def _on_open(log: ReadLog, path: str, flags: int, frames: list[FrameType]) -> None:
    """`frames` are the calls between the user's code and the opening, innermost first."""
    file, writes = Path(path).absolute(), flags & (os.O_WRONLY | os.O_CREAT)
    if path.startswith(_DEVICES) or is_installed(file) or os.path.isdir(file):  # noqa: PTH112
        return
    if file.parent.name == "__pycache__":
        if frames and _is_loader(frames[0]) and not writes:
            # Python trusts bytecode by a timestamp. Refused it, a loader reads the source.
            raise PermissionError(f"{path} may be older than its source")
    elif writes:
        log.note_write(path, appends=bool(flags & os.O_APPEND))
    elif _is_data(file, frames, log.folder):
        log.note_read(path)
        if flags & os.O_RDWR:
            log.updatable.add(path_key(path, log.folder))


def _is_loader(frame: FrameType) -> bool:
    return frame.f_globals is SourceFileLoader.get_data.__globals__


def _is_data(file: Path, frames: list[FrameType], folder: Path) -> bool:
    """Whether the user's code asked for this file, as opposed to a library's font or cache."""
    if not frames or _is_loader(frames[-1]):
        return True
    if any(frame.f_code.co_name == "<module>" for frame in frames):  # a library is being imported
        return False
    call = inspect.getargvalues(frames[-1])
    given = (call.locals.get(name) for name in (*call.args, call.varargs, call.keywords) if name)
    if any(Path(path).name == file.name for path in paths_among(*given)):
        return True
    libraries = {frame.f_globals.get("__name__", "").partition(".")[0] for frame in frames}
    roots = (root for root in (folder, Path.cwd()) if root.name and file.is_relative_to(root))
    in_view = any("/." not in f"/{file.relative_to(root)}" for root in roots)
    return in_view and not libraries & _HOUSEKEEPERS
