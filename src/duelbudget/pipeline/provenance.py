"""What each step read and wrote, by content, and so which steps are stale.

Snakemake goes by times and by .snakemake/, and a copied folder has lost both. So each step leaves a
record in `provenance/`, as JSON Lines: a line for each file as it is written, and a last line with
the step's key and the files that it read. File names are relative to the study's folder.
"""

import json
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import dropwhile
from pathlib import Path
from typing import Any

from duelbudget.pipeline.layout import OPTIMA, PROBLEMS, STEPS
from duelbudget.pipeline.plan import Plan
from duelbudget.pipeline.runs import run_files
from duelbudget.support.fingerprint import digest_if_present, file_digest

# Stored runs have these as inputs. If one went missing, Snakemake would simulate them all again.
NEVER_DELETED = PROBLEMS, OPTIMA


class Record:
    def __init__(self, folder: Path, step: str) -> None:
        self.folder, self.step = folder, step
        self.path = folder / "provenance" / f"{step}.jsonl"
        self.key: str | None = None  # until the step has ended
        self.read: dict[str, str] = {}
        self.wrote: dict[str, str] = {}
        with suppress(OSError, ValueError):  # a line may have been cut short
            for line in self.path.read_bytes().splitlines():
                entry = json.loads(line)
                self.key, self.read = entry.get("key"), entry.get("read", {})
                self.wrote |= entry.get("wrote", {})

    def add(self, files: Iterable[Path]) -> None:
        for file in files:
            self.append(wrote=self.hashes([file]))

    def append(self, **entry: Any) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="utf-8") as record:
            print(json.dumps(entry), file=record)

    def hashes(self, files: Iterable[Path]) -> dict[str, str]:
        return {os.path.relpath(file, self.folder): file_digest(file) for file in files}

    def delete_outputs(self) -> None:
        delete_inside(self.folder, self.wrote.keys() - {*NEVER_DELETED})
        self.path.unlink(missing_ok=True)


@contextmanager
def recording(plan: Plan, step: str, inputs: Iterable[Path] = ()) -> Iterator[Record]:
    """Add each file that the step writes. It counts as done once this block has ended."""
    record = Record(plan.folder, step)
    record.delete_outputs()
    record.read = record.hashes(inputs)
    yield record
    record.append(key=plan.key_of(step), read=record.read)


def all_records(folder: Path) -> list[Record]:
    """Each comes after those of the steps that it follows."""
    drawn = sorted(folder.glob("provenance/figures/*.jsonl"))
    steps = *STEPS, *(f"figures/{path.stem}" for path in drawn)
    return [Record(folder, step) for step in steps]


def current_records(plan: Plan, forced: Collection[str] = ()) -> dict[str, Record]:
    """Those of the steps that need not run again, if the `forced` ones do."""
    current: dict[str, Record] = {}
    hash_of = cache(digest_if_present)
    for record in all_records(plan.folder):
        rule = record.step if record.step in STEPS else "draw_figures"
        files = (record.read | record.wrote).items()
        if (
            record.key
            and record.step not in forced
            and record.key == plan.key_of(rule)
            and all(step in current for step in STEPS[rule].follows if step in plan.keys)
            and all(hash_of(plan.folder / name) == sha for name, sha in files)
        ):
            current[record.step] = record
    return current


def delete_stale_outputs(plan: Plan) -> None:
    """So that none can pass for current if the run then fails."""
    current = current_records(plan)
    for record in all_records(plan.folder):
        if record.step not in current:
            record.delete_outputs()


def forget_earlier_runs(plan: Plan, remade: Path) -> None:
    """After a forced simulation: no run from before it may come back, or stay in a table."""
    for unused in set(run_files(remade.parent)) - set(plan.run_files()):
        unused.unlink(missing_ok=True)
    tables = Record(plan.folder, "assemble_tables")
    if not tables.hashes([remade]).items() <= tables.read.items():
        for record in dropwhile(lambda each: each.step != tables.step, all_records(plan.folder)):
            record.delete_outputs()


def delete_inside(folder: Path, names: Iterable[str]) -> None:
    """A record may come from someone else, so a name that leads out of the folder is ignored."""
    for file in (folder / name for name in names):
        if file.is_file() and file.resolve().is_relative_to(folder.resolve()):
            file.unlink(missing_ok=True)
