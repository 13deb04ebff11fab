"""Imports for a user's file, kept apart from those of the host program.

The user's modules get an `__import__` of their own. It loads each helper from source, under a
private name, and leaves Python and the installed packages to the ordinary import system.
"""

import builtins
import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any

from duelbudget.engine.dependencies import PACKAGE_KEY, find_module, is_installed, locations
from duelbudget.engine.library_views import NATIVE_READERS, logged_reader, view
from duelbudget.engine.read_log import LOG_NAME, ReadLog
from duelbudget.support.code_hashes import PACKAGE, is_module

# Numba's cache finds a class by its module's name, so that is the same in every process.
PREFIX = "duelbudget_user_"
_active: ContextVar["Importer | None"] = ContextVar("importer", default=None)


class Importer(Loader):
    """The modules of one user's file: that file, and every module that is not installed."""

    def __init__(self, log: ReadLog) -> None:
        self._log = log
        self._builtins = vars(builtins) | {"__import__": self._import, LOG_NAME: log}
        self._modules: dict[str, ModuleType] = {}
        self._libraries: set[str] = set()  # top-level names that are known to be no helpers
        self._host_path = list(sys.path)
        self._added_path: list[str] = []  # what the user's code put on `sys.path`
        self._lent: dict[str, ModuleType] = {}
        self._lock = RLock()
        _add_finder()
        importlib.invalidate_caches()

    @contextmanager
    def active(self) -> Iterator[None]:
        """A block in which libraries, such as pickle and Numba, find these modules by name."""
        if _active.get() is self:
            yield
            return
        token = _active.set(self)
        sys.modules.update({PREFIX + name: module for name, module in list(self._modules.items())})
        host_path = self._host_path = list(sys.path)
        sys.path[:0] = [entry for entry in self._added_path if entry not in host_path]
        try:
            yield
        finally:
            _active.reset(token)
            if {"sys", "site"} & self._libraries:  # or any new entry is another thread's
                self._added_path = [entry for entry in sys.path if entry not in host_path]
                for entry in self._added_path:
                    sys.path.remove(entry)
            while self._lent:
                name, module = self._lent.popitem()
                if sys.modules.get(name) is module:
                    del sys.modules[name]

    def run(self, name: str, found: ModuleSpec) -> ModuleType:
        """Make a module under its private name, and run its file. A package may have no file."""
        private, file = PREFIX + name, found.origin and str(Path(found.origin).absolute())
        own_name = private if not file or file.endswith(".py") else name  # C code knows its name
        spec = importlib.util.spec_from_file_location(own_name, file) if file else None
        spec = spec or ModuleSpec(private, None)
        if found.submodule_search_locations:
            spec.submodule_search_locations = [str(folder) for folder in locations(found)]
        module = self._modules[name] = sys.modules[private] = self._module_from_spec(spec)
        try:
            if file and spec.loader:
                source = Path(file).read_bytes()
                self._log.note_read(file, hashlib.sha256(source).hexdigest())
                if file.endswith(".py"):
                    self._log.note_source(source)
                    exec(compile(source, file, "exec", dont_inherit=True), vars(module))
                else:
                    spec.loader.exec_module(module)
        except BaseException:
            del self._modules[name]
            raise
        return module

    def helper(self, name: str) -> ModuleType | None:
        """The user's module of this dotted name, or None if it is not theirs."""
        name = name.removeprefix(PREFIX)
        parent_name, _, last = name.rpartition(".")
        with self._lock:
            parent = self.helper(parent_name) if parent_name else None
            if parent and name not in self._modules:
                if not (spec := PathFinder.find_spec(last, getattr(parent, "__path__", []))):
                    raise ModuleNotFoundError(f"No module named {name!r}", name=name)
                setattr(parent, last, self.run(name, spec))
            elif not parent_name and (spec := self._find_helper(name)):
                self.run(name, spec)
            return self._modules.get(name)

    def exec_module(self, module: ModuleType) -> None:
        """Lend a helper to a library that imports it by name, until the active block ends."""
        name = module.__spec__.name if module.__spec__ else ""
        sys.modules[name] = self._lent[name] = self.helper(name) or module

    def lends(self, name: str) -> bool:
        """Whether a library's import of this name, which is not imported yet, means a helper."""
        top = name.partition(".")[0]
        if top.removeprefix(PREFIX) in self._modules:
            return top == name or top in self._lent or top.startswith(PREFIX)
        return top == name and self._find_helper(name) is not None

    def _find_helper(self, name: str) -> ModuleSpec | None:
        """Where a top-level module is, if it is the user's and has not been run yet."""
        if name in self._modules or name in self._libraries or name in (PACKAGE.name, "__main__"):
            return None
        loaded = getattr(sys.modules.get(name), "__spec__", None)
        if loaded and all(map(is_installed, locations(loaded))):
            return None
        first = next((n for n, entry in enumerate(sys.path) if entry in self._host_path), 0)
        spec = find_module(name, [*sys.path[:first], str(self._log.folder), *sys.path[first:]])
        places = locations(spec) if spec else []
        is_helper = any(p.parent == self._log.folder or not is_installed(p) for p in places)
        return spec if is_helper else None

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Any = None,
        level: int = 0,
    ) -> ModuleType:
        if fromlist in ([], ()):  # C code, such as pickle, which then looks in `sys.modules`
            return builtins.__import__(name)
        if level:
            name = importlib.util.resolve_name("." * level + name, globals.get("__package__"))
        if (module := self.helper(name)) is None:
            return self._library(name, fromlist or ())
        folders = getattr(module, "__path__", [])
        for member in getattr(module, "__all__", ()) if fromlist == ("*",) else fromlist or ():
            if not hasattr(module, member) and PathFinder.find_spec(member, folders):
                self.helper(f"{name}.{member}")
        return module if fromlist else self._import_module(name.partition(".")[0])

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        return self._import(importlib.util.resolve_name(name, package), fromlist=("__name__",))

    def _module_from_spec(self, spec: ModuleSpec) -> ModuleType:
        module = importlib.util.module_from_spec(spec)
        vars(module)["__builtins__"] = self._builtins
        return module

    def _library(self, name: str, fromlist: Sequence[str]) -> ModuleType:
        top = name.partition(".")[0]
        if top == PACKAGE.name:
            # `import duelbudget` reaches `lp`, the only kernels that the front door has.
            for each in (name, *(f"{name}.{member}" for member in fromlist or ["lp"])):
                if is_module(each):
                    self._log.note(PACKAGE_KEY + each)
        elif top not in self._libraries and top not in (*sys.stdlib_module_names, "__main__"):
            spec = find_module(top, sys.path)
            if spec and not find_module(top, self._host_path):  # only this code can find it
                for place in locations(spec):
                    self._log.note_read(str(place))
            else:
                self._log.note(PACKAGE_KEY + top)
        module = builtins.__import__(name, fromlist=fromlist)
        self._libraries.add(top)
        if top == "importlib":
            own = {"import_module": self._import_module, "module_from_spec": self._module_from_spec}
            return view(module, own.get)
        if top in NATIVE_READERS:
            return view(module, partial(logged_reader, self._log, top))
        return module


class _Finder:
    """Finds helpers for libraries, in the one thread where their file's code is active."""

    FOR_USER_CODE = True

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        importer = _active.get()
        return ModuleSpec(name, importer) if importer and importer.lends(name) else None


@cache
def _add_finder() -> None:
    sys.meta_path.insert(0, _Finder)
