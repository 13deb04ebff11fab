"""Snakemake's command line, which it shows to no rule: what is forced, and what cannot work."""

import os
import re
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from platformdirs import site_config_path, user_config_path

from duelbudget.pipeline.settings import NO_STORAGE
from duelbudget.support.errors import InputError

REFUSED_OPTIONS = {
    "archive": "It would hold neither your code nor the results. Use `duelbudget pack STUDY "
    "FILE.zip`.",
    "default-storage-provider": NO_STORAGE,
    "slurm-array-jobs": "The Slurm plugin holds an array back until all its jobs are ready, "
    "and so can wait for ever. Leave it out; `--config job_seconds=S` makes fewer, longer jobs.",
}


class CommandLine:
    """The arguments, and the options of the profiles that they name."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._words = [*arguments, *_words_of_profiles(arguments)]
        for option, advice in REFUSED_OPTIONS.items():
            if self._has(f"--{option}(=|$)"):
                raise InputError(f"--{option} does not work here. {advice}")
        self.forces_any = self._has("--force|-[a-zA-Z]*[fFR]")
        self.forces_all = self._has("--forceall|-[a-zA-Z]*F")

    def forces(self, *names: str) -> bool:
        """Whether it forces one of these rules or files, which a module may have prefixed."""
        return self.forces_any and any(word.endswith(names) for word in self._words)

    def _has(self, pattern: str) -> bool:
        return any(re.match(pattern, word) for word in self._words)


def _words_of_profiles(arguments: Sequence[str]) -> list[str]:
    """Their options, as they would be typed."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--profile", "--workflow-profile", action="append", default=[])
    names = *parser.parse_known_args(arguments)[0].profile, os.getenv("SNAKEMAKE_PROFILE")
    homes = Path(), user_config_path("snakemake"), site_config_path("snakemake")
    folders = (home / name for name in filter(None, names) for home in homes)
    words = []
    for file in (file for folder in folders for file in folder.glob("*.yaml")):
        for option, value in _options_in(file).items():
            if value:
                words += [f"--{option}", *map(str, value if isinstance(value, list) else [value])]
    return words


def _options_in(profile: Path) -> dict[str, Any]:
    options = yaml.safe_load(profile.read_bytes())
    return options if isinstance(options, dict) else {}
