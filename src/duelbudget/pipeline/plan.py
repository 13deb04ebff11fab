"""A study's plan: its design, its batches of runs, and the key of each step. Every job reads it."""

import json
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from duelbudget.pipeline.batches import Batches, Task, locate_experiments
from duelbudget.pipeline.layout import LAYOUT
from duelbudget.study.design import Design
from duelbudget.support.errors import InputError
from duelbudget.support.files import read_json, write_json
from duelbudget.support.fingerprint import digest, digest_if_present


@dataclass(frozen=True)
class Plan:
    folder: Path
    design: Design
    batches: Batches
    keys: dict[str, str]  # by the name of each step's rule
    damaged: list[str] = field(default_factory=list)  # the names of files in runs/
    afresh: bool = False  # whether the run that saved it forced `simulate`

    @property
    def study(self) -> str:
        """The path from the folder to the study file, which holds when both are moved."""
        return os.path.relpath(self.design.path, self.folder.resolve())

    @cached_property
    def identity(self) -> str:
        """A hash of all that a job takes from the plan, wherever the project lies."""
        places = "path", "inputs", "survey", "raw_cars"
        design = {name: part for name, part in vars(self.design).items() if name not in places}
        text = json.dumps(design, default=vars)
        return digest(text, self.study, self.batches, self.keys)

    def input_hashes(self) -> dict[Path, str]:
        """Of every file that the study reads, with those downloaded since it was planned."""
        found = {
            Path(n): sha or digest_if_present(Path(n)) for n, sha in self.design.inputs.items()
        }
        return {path: sha for path, sha in found.items() if sha}

    def key_of(self, step: str) -> str | None:
        """The manifest lists every input, so even a comment in one makes the report stale."""
        if step == "write_report":
            return digest(self.keys[step], sorted(self.input_hashes().values()))
        return self.keys.get(step)

    def run_file(self, batch: str) -> Path:
        return self.folder / "runs" / f"{batch}.npz"

    def run_files(self) -> list[Path]:
        return [self.run_file(batch) for batch in sorted(self.batches)]

    def trial_files(self, batch: str) -> list[Path]:
        """The files that hold the tuning trials of a batch's experiments."""
        experiments = (self.design.experiments[task.experiment] for task in self.batches[batch])
        trials = {trial for experiment in experiments for trial in experiment.trials}
        names = {name for trial in trials for name, _ in self._places[trial]}
        return [self.run_file(name) for name in sorted(names)]

    def write(self, path: Path, **more: Any) -> Path:
        head = {"layout": LAYOUT, "identity": self.identity, "study": self.study, **more}
        parts = "design", "batches", "keys", "damaged", "afresh"
        return write_json(path, head | {name: getattr(self, name) for name in parts})

    @cached_property
    def _places(self) -> dict[int, list[tuple[str, Task]]]:
        return locate_experiments(self.batches)


def read_plan(path: Path, folder: Path | None = None) -> Plan:
    """`folder` is the study's, which by default is the one that holds the file."""
    saved, folder = read_json(path), folder or path.parents[1]
    if not isinstance(saved, dict) or saved.get("layout") != LAYOUT:
        raise InputError(f"{path} is missing or damaged. Run the study again to write it.")
    design = Design.from_json(saved["design"])
    if Path(beside := os.path.normpath(folder.resolve() / saved["study"])).is_file():
        design = replace(design, path=beside)
    batches = {name: [Task(*task) for task in tasks] for name, tasks in saved["batches"].items()}
    return Plan(
        folder, design, batches, saved["keys"], saved["damaged"], saved.get("afresh", False)
    )
