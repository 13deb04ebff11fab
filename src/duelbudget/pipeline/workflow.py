"""What the rules in workflow/ ask about a study. Nothing here knows Snakemake."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from duelbudget.pipeline.batches import Loop, loop_of, runs_in, seconds_of
from duelbudget.pipeline.failures import plain_errors
from duelbudget.pipeline.layout import (
    FIGURES,
    LAYOUT,
    OPTIMA,
    PLAN,
    PROBLEMS,
    RECOMMENDATIONS,
    TABLE_STEPS,
    notes_file,
)
from duelbudget.pipeline.plan import Plan, read_plan
from duelbudget.pipeline.planning import make_plan
from duelbudget.pipeline.progress import Job
from duelbudget.pipeline.provenance import FOLLOWS, Record, all_records, current_records
from duelbudget.pipeline.resources import batch_size, step_size
from duelbudget.pipeline.settings import Settings
from duelbudget.support.files import read_json, write_text
from duelbudget.support.fingerprint import digest
from duelbudget.support.locations import RAW_CAR_FILES, SHIPPED_CAR_FILES, SHIPPED_CARS

DRAFTS = Path(".snakemake", "duelbudget")
# Files by which Snakemake could take a step for done although it has no record.
SIGNS = {
    "preprocess_survey": ["survey/*"],
    "build_matrices": [PROBLEMS, "tables/arms.*", "matrices/*"],
    "solve_optima": [OPTIMA, "tables/opt.*"],
    "recommend_mix": [RECOMMENDATIONS, "tables/recommendation.*"],
    "assemble_tables": ["store/summaries.json", "tables/regret.*"],
    "draw_figures": [FIGURES, "figures/*"],
    "write_report": ["report.html", "manifest.json"],
}
DOING = {
    "build_matrices": "building the matrices",
    "solve_optima": "solving the programs",
    "recommend_mix": "making the recommendations",
    "assemble_tables": "making the tables",
    "draw_figures": "drawing the figures",
    "write_report": "writing the report",
}
LAST_FILES = {"draw_figures": FIGURES, "write_report": "report.html"}  # the others' are their notes
SECONDS_TO_START, SECONDS_TO_COMPILE = 1, 5  # a job, and a duel loop


class StudyState:
    """A study and its folder, as they were when a rule first asked."""

    def __init__(self, file: Path, folder: Path, settings: Settings) -> None:
        self.file, self.folder, self._settings = file, folder, settings
        self.wanted: set[str] = set()  # the steps and batches that the rules have found must run

    @cached_property
    def plan(self) -> Plan:
        with plain_errors():
            settings = self._settings
            return make_plan(self.file, self.folder, settings.raw_cars, settings.job_seconds)

    @cached_property
    def current(self) -> dict[str, Record]:
        """The record of each step that need not run again."""
        return current_records(self.plan)

    @cached_property
    def current_files(self) -> set[str]:
        """The names, within the folder, of the files that need not be made again."""
        return {name for record in self.current.values() for name in record.wrote}

    def current_in(self, *subfolders: str) -> list[Path]:
        names = (name for name in self.current_files if name.partition("/")[0] in subfolders)
        return [self.folder / name for name in sorted(names)]

    @cached_property
    def draft(self) -> Path:
        """A file with the plan. It is newer than the saved plan just if that must be replaced."""
        # Snakemake ignores a new time on contents that it has seen before.
        path = self.plan.write(DRAFTS / self.plan.identity / "plan.json", drafted=time.time())
        return _dated(path, self.folder / PLAN, is_later=self._is_outdated())

    def plan_of(self, batch: str) -> Plan:
        """A job on a cluster's node reads the Snakefile too, and follows the plan that sent it."""
        if "plan" not in vars(self) and batch in self._saved.get("batches", ()):
            return self._saved_plan
        return self.plan

    def data_files(self) -> list[Path]:
        """The study file and all that it reads, but for any that are yet to be downloaded."""
        return [Path(name) for name, sha in self.plan.design.inputs.items() if sha]

    def survey_files(self) -> list[Path]:
        folder = Path(str(self.plan.design.survey))
        names = SHIPPED_CAR_FILES if folder == SHIPPED_CARS else RAW_CAR_FILES
        return [folder / name for name in names]

    def notes_files(self) -> list[Path]:
        """Those of the study's steps that write tables, in order."""
        return [notes_file(self.folder, step) for step in TABLE_STEPS if step in self.plan.keys]

    def job_size(self, step: str, batch: str | None) -> tuple[float, float]:
        """Megabytes and seconds."""
        return batch_size(self.plan_of(batch), batch) if batch else step_size(self.plan, step)

    def jobs(self, compiling: Sequence[str]) -> Iterator[Job]:
        """Those that are wanted. `compiling` names a batch once for each loop that it compiles."""
        folder, logs = self.folder, self.folder / "logs"
        for step in self.wanted & DOING.keys():
            seconds = SECONDS_TO_START + step_size(self.plan, step)[1]
            last = folder / LAST_FILES[step] if step in LAST_FILES else notes_file(folder, step)
            yield Job(f"{DOING[step]} of {folder.name}", seconds, last, logs / f"{step}.log")
        for name in self.wanted - FOLLOWS.keys():
            tasks = self.plan.batches[name]
            seconds = seconds_of(self.plan.design, tasks) + SECONDS_TO_START
            seconds += SECONDS_TO_COMPILE * compiling.count(name)
            files = self.plan.run_file(name), logs / f"simulate/{name}.log"
            yield Job(f"simulating {folder.name}", seconds, *files, runs_in(tasks))

    @cached_property
    def _saved(self) -> dict[str, Any]:
        saved = read_json(self.folder / PLAN)
        return saved if isinstance(saved, dict) and saved.get("layout") == LAYOUT else {}

    @cached_property
    def _saved_plan(self) -> Plan:
        return read_plan(self.folder / PLAN)

    def _is_outdated(self) -> bool:
        """Whether the saved plan differs, or a stale step has left files to delete or replace."""
        if self._saved.get("identity") != self.plan.identity or self.plan.damaged:
            return True
        stale = (record for record in all_records(self.folder) if record.step not in self.current)
        signs = (sign for step in self.plan.keys.keys() - self.current for sign in SIGNS[step])
        left = {str(file.relative_to(self.folder)) for s in signs for file in self.folder.glob(s)}
        return any(record.wrote for record in stale) or not left <= self.current_files


@cache
def trigger_for(output: Path, is_due: bool) -> Path:
    """An input that is newer than this output just if that must be made again."""
    return _dated(write_text(DRAFTS / digest(str(output)), str(time.time())), output, is_due)


def _dated(file: Path, output: Path, is_later: bool) -> Path:
    """Snakemake goes by times, and a copy or a cluster's clock may have given the output any."""
    if output.exists():
        seconds = output.stat().st_mtime + (2 if is_later else -2)
        os.utime(file, (seconds, seconds))
    return file


def compilers(states: Iterable[StudyState]) -> dict[Loop, str]:
    """For each duel loop that is needed, the batch that should go first and so compile it."""
    first: dict[Loop, str] = {}
    batches = [
        (s.plan_of(name), name) for s in states for name in sorted(s.wanted - FOLLOWS.keys())
    ]
    # A batch that is tuned cannot start before its trials have ended.
    for plan, name in sorted(batches, key=lambda each: bool(each[0].trial_files(each[1]))):
        for task in plan.batches[name]:
            first.setdefault(loop_of(plan.design, task), name)
    return first
