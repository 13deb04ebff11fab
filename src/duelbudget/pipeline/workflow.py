"""What the rules in workflow/ ask about a study. Nothing here knows Snakemake."""

import os
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from duelbudget.engine.dependencies import TIMESTAMP_RESOLUTION
from duelbudget.pipeline.batches import Loop, loop_of, runs_in, seconds_of
from duelbudget.pipeline.command_line import CommandLine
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


def is_dated_ahead(file: Path) -> bool:
    """Snakemake fails a job that has such an input, `ancient` or not, and deletes its outputs."""
    return file.lstat().st_mtime > time.time()


def files_of(records: Iterable[Record]) -> set[Path]:
    return {record.folder / name for record in records for name in record.wrote}


class StudyState:
    """A study and its folder, as they were when a rule first asked."""

    def __init__(self, file: Path, folder: Path, settings: Settings, command: CommandLine) -> None:
        self.file, self.folder, self._settings, self._command = file, folder, settings, command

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
        """The record of each step that is not stale."""
        return current_records(self.plan)

    @cached_property
    def kept(self) -> dict[str, Record]:
        """Those of the current steps that are not forced, and follow no forced job."""
        forced = self._forced_steps | ({"assemble_tables"} if self.forces_runs else set())
        return current_records(self.plan, forced) if forced else self.current

    @cached_property
    def forces_runs(self) -> bool:
        return self._command.forces("simulate", *(file.name for file in self.plan.run_files()))

    def data_files(self) -> list[Path]:
        """The study file and all that it reads, but for any that are yet to be downloaded."""
        return [Path(name) for name, sha in self.plan.design.inputs.items() if sha]

    def notes_files(self) -> list[Path]:
        """Those of the study's steps that write tables, in order."""
        return [self.folder / file for step, file in NOTES_FILES.items() if step in self.plan.keys]

    def is_outdated(self) -> bool:
        """Whether the saved plan differs, or a stale or forced step has files to replace."""
        saved = self._saved
        if saved.get("identity") != self.plan.identity or self.plan.damaged or self._forced_steps:
            return True
        has_stale_steps = bool(self.plan.keys.keys() - self.current.keys())
        inputs_differ = saved["design"]["inputs"] != self.plan.design.inputs  # in place or hash
        if inputs_differ and (has_stale_steps or self.forces_runs):  # a job would go by the old
            return True
        if any(each.wrote and each.step not in self.current for each in all_records(self.folder)):
            return True
        if not has_stale_steps:
            return False
        # A stale step's record may have been lost, so its files are looked for too.
        found = {file for pattern in MAIN_OUTPUTS for file in self.folder.glob(pattern)}
        return bool(found - files_of(self.current.values()))

    def write_draft(self, is_due: bool) -> Path:
        """A file with the plan. If that is due to be saved, it is newer than the saved plan."""
        path = DRAFTS / digest(str(self.folder), self.plan.identity) / "plan.json"
        # Snakemake ignores a new time on contents that it has seen before.
        replace(self.plan, afresh=self._command.forces("simulate")).write(path, drafted=time.time())
        # A copy may have given the results any time, even 0, which Snakemake takes for none.
        now, saved = path.stat().st_mtime, self.folder / PLAN
        ours = *self.plan.run_files(), *files_of(all_records(self.folder)), saved
        present = (file for file in ours if file.exists())
        misdated = [file for file in present if is_dated_ahead(file) or not file.stat().st_mtime]
        if is_due and saved.exists() and saved.stat().st_mtime >= now:  # a coarse clock
            misdated.append(saved)
        earlier = now - TIMESTAMP_RESOLUTION
        for file in misdated:
            os.utime(file, (earlier, earlier), follow_symlinks=False)
        return path

    @cached_property
    def _forced_steps(self) -> set[str]:
        """The current steps that the command line names, by their rule or by one of their files."""
        return {
            step
            for step, record in self.current.items()
            if self._command.forces(step if step in STEPS else "draw_figure")
            or self._command.forces(*(f"{self.folder.name}/{name}" for name in record.wrote))
        }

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
