"""The workflow's own settings. config/README.md describes them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from duelbudget.support.errors import InputError, suggest
from duelbudget.support.locations import RAW_DATA, find_study

KEYS = ("studies", "study", "results", "raw_cars", "job_seconds")
NO_STORAGE = (
    "Storage plugins are not supported, since planning reads the stored runs. Write to a folder "
    "that the jobs share, and copy it afterwards."
)


class Settings:
    def __init__(self, config: Mapping[str, Any]) -> None:
        for key, value in config.items():
            if key not in KEYS:
                raise InputError(f"config: unknown key {key!r}. {suggest(key, KEYS)}")
            if value in (None, "", []) and key != "job_seconds":
                raise InputError(f"config: `{key}` is empty. Give it a value, or leave it out.")
        names = [config["study"]] if "study" in config else config.get("studies")
        if not isinstance(names, list):
            raise InputError("config: `studies` must be a list. For one study, write study=FILE.")
        self.studies = {path.stem: path for path in (find_study(str(name)) for name in names)}
        if len(self.studies) < len(names):
            raise InputError("config: two studies have one name, so one folder. Rename one.")
        results = str(config.get("results", "results"))
        if "://" in results:
            raise InputError(f"config: `results` is {results}. {NO_STORAGE}")
        self.results = Path(results)
        for name in (results, *self.studies):
            if "{" in name or "}" in name:
                raise InputError(f"Snakemake reads the braces in {name!r} as its own. Rename it.")
        self.raw_cars = Path(str(config.get("raw_cars", RAW_DATA / "cars")))
        if "raw_cars" in config and not self.raw_cars.is_dir():
            raise InputError(f"config: `raw_cars` is {self.raw_cars}, which is no folder. Make it.")
        self.job_seconds = config.get("job_seconds")
        valid = isinstance(self.job_seconds, int | float) and self.job_seconds > 0
        if self.job_seconds is not None and not valid:
            raise InputError("config: `job_seconds` must be a number above 0.")
