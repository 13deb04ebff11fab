"""What the rules in workflow/ ask about a study. Nothing here knows Snakemake."""

import os
import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from duelbudget.pipeline.batches import Loop, loop_of, runs_in, seconds_of
from duelbudget.pipeline.failures import plain_errors
from duelbudget.pipeline.layout import LAYOUT, MAIN_OUTPUTS, NOTES_FILES, PLAN, STEPS
from duelbudget.pipeline.plan import Plan, read_plan
from duelbudget.pipeline.planning import make_plan
from duelbudget.pipeline.progress import Job
from duelbudget.pipeline.provenance import Record, all_records, current_records
from duelbudget.pipeline.resources import step_size
from duelbudget.pipeline.settings import Settings
from duelbudget.support.files import read_json
from duelbudget.support.fingerprint import digest

DRAFTS = Path(".snakemake", "duelbudget")
SECONDS_TO_START, SECONDS_TO_COMPILE = 1, 5  # a job, and a duel loop


class StudyState:
    """A study and its folder, as they were when a rule first asked."""

    def __init__(self, file: Path, folder: Path, settings: Settings) -> None:
        self.file, self.folder, self._settings = file, folder, settings

    @cached_property
    def plan(self) -> Plan:
        with plain_errors():
            settings = self._settings
            return make_plan(self.file, self.folder, settings.raw_cars, settings.job_seconds)

    def plan_of(self, batch: str) -> Plan:
        """A job on a cluster's node reads the Snakefile too, and follows the plan that sent it."""
        has_planned = "plan" in vars(self)
        if not has_planned and batch in self._saved.get("batches", ()):
            return self._saved_plan
        return self.plan

    @cached_property
    def current(self) -> dict[str, Record]:
        """The record of each step that need not run again."""
        return current_records(self.plan)

    @cached_property
    def current_files(self) -> set[Path]:
        """The outputs that need not be made again."""
        return {self.folder / name for record in self.current.values() for name in record.wrote}

    def current_in(self, subfolder: str) -> list[Path]:
        return sorted(
            file for file in self.current_files if self.folder / subfolder in file.parents
        )

    def data_files(self) -> list[Path]:
        """The study file and all that it reads, but for any that are yet to be downloaded."""
        return [Path(name) for name, sha in self.plan.design.inputs.items() if sha]

    def notes_files(self) -> list[Path]:
        """Those of the study's steps that write tables, in order."""
        return [self.folder / file for step, file in NOTES_FILES.items() if step in self.plan.keys]

    def is_outdated(self, is_forced: bool) -> bool:
        """Whether the saved plan differs, or a stale step has left files to delete or replace."""
        if self._saved.get("identity") != self.plan.identity or self.plan.damaged:
            return True
        has_stale_steps = bool(self.plan.keys.keys() - self.current.keys())
        has_moved = self._saved["design"]["inputs"].keys() != self.plan.design.inputs.keys()
        if has_moved and (has_stale_steps or is_forced):  # a job would look in the old place
            return True
        if any(each.wrote and each.step not in self.current for each in all_records(self.folder)):
            return True
        if not has_stale_steps:
            return False
        # A stale step's record may have been lost, so its files are looked for too.
        found = {file for pattern in MAIN_OUTPUTS for file in self.folder.glob(pattern)}
        return bool(found - self.current_files)

    def write_draft(self, is_due: bool, afresh: bool) -> Path:
        """A file with the plan, dated after the saved plan only if that is due to be replaced."""
        path = DRAFTS / digest(str(self.folder), self.plan.identity) / "plan.json"
        # Snakemake ignores a new time on contents that it has seen before.
        replace(self.plan, afresh=afresh).write(path, drafted=time.time())
        # A copy or a cluster's clock may have given the saved plan any time. The draft keeps the
        # present if it can, since Snakemake fails a job whose input is dated ahead.
        saved = self.folder / PLAN
        if saved.exists() and (path.stat().st_mtime > saved.stat().st_mtime) != is_due:
            seconds = saved.stat().st_mtime + (2 if is_due else -2)
            os.utime(path, (seconds, seconds))
        return path

    @cached_property
    def _saved(self) -> dict[str, Any]:
        saved = read_json(self.folder / PLAN)
        return saved if isinstance(saved, dict) and saved.get("layout") == LAYOUT else {}

    @cached_property
    def _saved_plan(self) -> Plan:
        return read_plan(self.folder / PLAN)


class Workload:
    """The jobs that are to run. Snakemake tells no handler of them, so the rules add them here."""

    def __init__(self) -> None:
        self.jobs: dict[Path, Job] = {}  # by output
        self.compilers: dict[Loop, str] = {}  # the batch that should go first, and so compile it

    def add_step(self, plan: Plan, name: str) -> None:
        seconds = SECONDS_TO_START + step_size(plan, name).seconds
        output, log = Record(plan.folder, name).path, plan.folder / f"logs/{name}.log"
        self.jobs[output] = Job(f"{STEPS[name].doing} of {plan.folder.name}", seconds, output, log)

    def add_batch(self, plan: Plan, name: str) -> None:
        output, log = plan.run_file(name), plan.folder / f"logs/simulate/{name}.log"
        if output in self.jobs:
            return
        tasks = plan.batches[name]
        seconds = SECONDS_TO_START + seconds_of(plan.design, tasks)
        if not plan.trial_files(name):  # which it would have to wait for
            for loop in {loop_of(plan.design, task) for task in tasks} - self.compilers.keys():
                self.compilers[loop] = name
                seconds += SECONDS_TO_COMPILE
        title = f"simulating {plan.folder.name}"
        self.jobs[output] = Job(title, seconds, output, log, runs_in(tasks))
