"""Running the study of an unpacked archive, with all that it writes kept in one folder.

This confines duelbudget and its libraries. It is no sandbox for the archive's own code.
"""

import os
import site
import subprocess
import sys
from pathlib import Path

from duelbudget.api.archive.index import Index
from duelbudget.pipeline.failures import plain_errors
from duelbudget.support.errors import InputError
from duelbudget.support.files import write_text
from duelbudget.support.locations import SHIPPED_CARS

MEMBERS = "archive"
_FOLDERS = (
    *("HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"),
    *("DUELBUDGET_CACHE", "NUMBA_CACHE_DIR", "MPLCONFIGDIR"),
)
# Otherwise fontconfig, which Matplotlib asks, would cache the archive's fonts for the whole system.
_FONTCONFIG = '<fontconfig><cachedir prefix="xdg">fontconfig</cachedir></fontconfig>'


class Workspace:
    """A folder with the archive's members in `MEMBERS`. The rest is for what a run writes."""

    def __init__(self, folder: Path, index: Index) -> None:
        self.folder, self.files, self._home = folder, folder / MEMBERS, folder / "home"
        self.study, self.working = self.files / index.study, self.files / index.working_directory
        self.results = folder / "results" / self.study.stem
        self._import_path = [self.files / name for name in index.import_path]
        write_text(self._home / "fonts.conf", _FONTCONFIG)

    def is_complete(self) -> bool:
        """Whether the study loads here, from the archive's files alone. If not, it prints why."""
        return self._python(__name__, self.study, self.files)

    def run(self, cores: str, target: str) -> bool:
        options = "--cores", cores, "--results", self.results.parent
        return self._python("duelbudget", "run", self.study, target, *options)

    def _python(self, *arguments: str | Path) -> bool:
        self.working.mkdir(parents=True, exist_ok=True)
        return run_module(*arguments, working=self.working, environment=self._environment())

    def _environment(self) -> dict[str, str]:
        kept = {key: text for key, text in os.environ.items() if not key.startswith("SNAKEMAKE_")}
        inherited = filter(None, kept.get("PYTHONPATH", "").split(os.pathsep))
        path = [*self._import_path, *map(Path, inherited)]
        ours = {
            "XDG_DATA_HOME": str(self.files),  # Matplotlib looks in its `fonts`
            "FONTCONFIG_FILE": str(self._home / "fonts.conf"),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONPATH": os.pathsep.join(str(entry.absolute()) for entry in path),
        }
        return kept | dict.fromkeys(_FOLDERS, str(self._home)) | ours


def run_module(
    *arguments: str | Path, working: Path | None = None, environment: dict[str, str] | None = None
) -> bool:
    """Whether it succeeds. Its progress and errors reach the terminal, but not its tables."""
    sys.stdout.flush()  # so that our lines come before its own
    command = [sys.executable, "-P", "-m", *arguments]
    silent = subprocess.DEVNULL
    done = subprocess.run(command, cwd=working, env=environment, stdin=silent, stdout=silent)
    return done.returncode == 0


def _refuse_outside_inputs(study: Path, folder: Path) -> None:
    from duelbudget.study.load import load_design

    for path in map(Path, load_design(study).inputs):
        if path.parent != SHIPPED_CARS and not path.resolve().is_relative_to(folder):
            raise InputError(f"the study uses {path}, which is outside its archive.")


if __name__ == "__main__":
    with plain_errors():
        _refuse_outside_inputs(*map(Path, sys.argv[1:]))
