"""Working out a study's plan from its file and its stored runs. Nothing here writes."""

import sys
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any

from duelbudget.engine.user_code import changed_dependencies
from duelbudget.pipeline.batches import plan_batches
from duelbudget.pipeline.keys import simulate_script, step_keys
from duelbudget.pipeline.layout import PLAN
from duelbudget.pipeline.plan import Plan
from duelbudget.pipeline.runs import (
    DamagedRunsError,
    dependencies_in,
    read_index,
    read_runs,
    run_files,
)
from duelbudget.study.design import Design
from duelbudget.study.load import load_design
from duelbudget.support.errors import InputError
from duelbudget.support.files import read_json
from duelbudget.support.locations import STUDIES


def make_plan(study: Path, folder: Path, raw_cars: Path, job_seconds: float | None) -> Plan:
    with redirect_stdout(sys.stderr):  # a user's file may print, and stdout may be a graph
        design = load_design(study, raw_cars)
    files = run_files(folder / "runs")
    stored, damaged = _stored_blocks(design, files)
    batches = plan_batches(design, stored, job_seconds, taken={file.stem for file in files})
    plan = Plan(folder, design, batches, step_keys(design, batches), damaged)
    _refuse_another_studys_folder(plan)
    return plan


def _stored_blocks(
    design: Design, files: list[Path]
) -> tuple[dict[str, list[dict[str, Any]]], list[str]]:
    """The blocks of each file of runs that the study can use, and the damaged files."""
    wanted, script = {experiment.key for experiment in design.experiments}, simulate_script()

    @cache
    def has_changed(policy: str, name: str, sha: str) -> bool:
        return bool(changed_dependencies({name: sha}, Path(design.path).parent / policy))

    def is_usable(index: dict[str, Any]) -> bool:
        return (
            index.get("script") == script
            and any(block["key"] in wanted for block in index["blocks"])
            and not any(
                has_changed(policy, name, sha)
                for policy, hashes in dependencies_in(index, design).items()
                for name, sha in hashes.items()
            )
        )

    stored, damaged = {}, []
    for path in files:
        try:
            index = read_index(path)
            if is_usable(index):
                read_runs(path)  # checks every number
                stored[path.stem] = index["blocks"]
        except DamagedRunsError:
            damaged.append(path.stem)
        except FileNotFoundError:  # a run that is going has just taken it away
            continue
    return stored, damaged


def _refuse_another_studys_folder(plan: Plan) -> None:
    """A folder is named for its study's file alone, and two files may have one name."""
    saved = read_json(plan.folder / PLAN)
    if not isinstance(saved, dict):
        return
    ours, theirs = Path(plan.design.path), Path(saved["design"]["path"])
    same_place = saved.get("study") == plan.study or theirs.resolve() == ours.resolve()
    known = set(filter(None, saved["design"]["inputs"].values()))
    same_files = known <= set(plan.design.inputs.values())  # an earlier release tracked fewer
    both_bundled = ours.parent == STUDIES and theirs.parent.match("config/studies")
    if not (same_place or same_files or both_bundled):
        raise InputError(
            f"{plan.folder} holds the results of {theirs}, and those of {ours} would replace them. "
            "Rename the study file, or choose another folder with --config results=DIR. If it is "
            f"the same study, moved and edited, delete {plan.folder / PLAN}."
        )
