"""Snakemake's command line, which it shows to no rule: what is forced, and what cannot work."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path

import yaml
from platformdirs import site_config_path, user_config_path

from duelbudget.pipeline.settings import NO_STORAGE
from duelbudget.support.errors import InputError

REFUSED_OPTIONS = {
    "--archive": "It would hold neither your code nor the results. Use `duelbudget pack STUDY "
    "FILE.zip`.",
    "--default-storage-provider": NO_STORAGE,
    "--slurm-array-jobs": "The Slurm plugin holds an array back until all its jobs are ready, "
    "and so can wait for ever. Leave it out; `--config job_seconds=S` makes fewer, longer jobs.",
}


class CommandLine:
    """The options of the profiles that the arguments name, and then the arguments."""

    def __init__(self, arguments: Iterable[str]) -> None:
        self._words = [word for argument in arguments for word in _words_in(argument)]
        profiles = [*self.values("--profile", "--workflow-profile"), os.getenv("SNAKEMAKE_PROFILE")]
        self._words[:0] = [word for name in filter(None, profiles) for word in _words_of(name)]
        for option, advice in REFUSED_OPTIONS.items():
            if self.has(option):
                raise InputError(f"{option} does not work here. {advice}")
        self._forced = list(self._forced_words())
        self._forces_all = self.has("--forceall", "-F")

    def has(self, *options: str) -> bool:
        """Whether any of these is given. In `--list*`, the star stands for any ending."""
        return any(fnmatchcase(word, option) for word in self._words for option in options)

    def values(self, *options: str) -> list[str]:
        return [value for option, value in pairwise(self._words) if option in options]

    def forces(self, *names: str) -> bool:
        """Whether it forces one of these rules or files, which a module may have prefixed."""
        return self._forces_all or any(word.endswith(names) for word in self._forced)

    def _forced_words(self) -> Iterator[str]:
        """What follows `--forcerun`, and with `--force` any path, since that may be a target."""
        option, forces_targets = "", self.has("--force", "-f")
        for word in self._words:
            if word.startswith("-"):
                option = word
            elif option in ("--forcerun", "-R") or (forces_targets and "/" in word):
                yield word


def _words_in(argument: str) -> list[str]:
    """`--cores=2` gives `--cores` and `2`, and `-nc2` gives `-n`, `-c` and `2`."""
    if short := re.fullmatch(r"-(?P<letters>[nkfFpt]*[a-zA-Z])=?(?P<value>.*)", argument):
        return [*(f"-{letter}" for letter in short["letters"]), *filter(None, [short["value"]])]
    return argument.split("=", 1) if argument.startswith("--") else [argument]


def _words_of(profile: str) -> Iterator[str]:
    """Its options, as they would be typed."""
    homes = Path(), user_config_path("snakemake"), site_config_path("snakemake")
    for file in (file for home in homes for file in (home / profile).glob("*.yaml")):
        options = yaml.safe_load(file.read_bytes())
        if isinstance(options, dict):
            for option, value in options.items():
                if value:
                    yield f"--{option}"
                    yield from map(str, value if isinstance(value, list) else [value])
