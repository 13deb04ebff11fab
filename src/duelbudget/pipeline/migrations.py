"""Results folders in the first layout, which commits 20e9736 and 811b488 wrote.

They have a receipt for each step in `receipts/`, and a file for each instance in `store/arenas/`.
"""

import json
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from duelbudget.pipeline.batches import Task
from duelbudget.pipeline.layout import PLAN
from duelbudget.pipeline.plan import Plan
from duelbudget.pipeline.provenance import delete_inside
from duelbudget.pipeline.store import Parts, with_arrays
from duelbudget.study.design import Design, InstanceSpec
from duelbudget.support.errors import InputError
from duelbudget.support.files import read_json
from duelbudget.support.fingerprint import changed_files

OLD_STEPS = "survey", "matrices", "optima", "recommendation", "tables", "figures", "report"
LATER_KEYS = {"objectives": ["borda", "condorcet"], "halve_regret": False, "sweep_checkpoints": 1}
AGAIN = "Run the study again; its stored runs are kept."


def read_plan(folder: Path) -> Plan:
    """That of a study whose tables were made."""
    saved = read_json(folder / PLAN)
    keys = saved["keys"].get("stages", saved["keys"])  # 20e9736 kept only these
    for step in ("matrices", "optima", "tables"):
        receipt = _receipt(folder, step)
        if receipt.get("key") != keys[step]:
            raise InputError(f"the last run in {folder} ended before its {step}. {AGAIN}")
        for name in changed_files(receipt["files"], folder):
            if name.startswith("store/"):
                raise InputError(f"{folder / name} is missing or has been changed. {AGAIN}")
    batches = {name: [Task(*t) for t in own["tasks"]] for name, own in saved["batches"].items()}
    return Plan(folder, _design(saved["design"]), batches, {})


def read_problems(plan: Plan) -> dict[str, Parts]:
    return {key: _parts(plan.folder / f"store/arenas/{key}.npz") for key in plan.design.instances}


def read_recommendations(plan: Plan) -> dict[str, Any] | None:
    """The tables, budget curves and warnings, unless the study made no recommendation."""
    if not _receipt(plan.folder, "recommendation"):
        return None
    store = plan.folder / "store"
    return {
        "tables": read_json(store / "recommendation.json"),
        "curves": read_json(store / "budget_curves.json"),
        "warnings": read_json(store / "recommendation.bulletin.json")["warnings"],
    }


def delete_outputs(folder: Path) -> None:
    """Clear the way for a run. The stored runs and the user's own files stay."""
    for step in OLD_STEPS:
        journals = f".{step}.written", f"store/{step}.written"
        names = [*_receipt(folder, step).get("files", ()), f"receipts/{step}.json", *journals]
        for journal in (folder / name for name in journals if (folder / name).is_file()):
            names += journal.read_text("utf-8", "replace").splitlines()
        delete_inside(folder, names)
    for name in ("receipts", "store/arenas"):
        with suppress(OSError):  # unless it is empty
            (folder / name).rmdir()


def _receipt(folder: Path, step: str) -> dict[str, Any]:
    return read_json(folder / f"receipts/{step}.json") or {}


def _design(saved: dict[str, Any]) -> Design:
    """Instances, problems and experiments were called arenas, cases and cells."""
    known = {field.name for field in fields(InstanceSpec)}
    instances = saved.pop("arenas").items()
    saved["instances"] = {key: {n: own[n] for n in known & own.keys()} for key, own in instances}
    saved["problems"], saved["experiments"] = saved.pop("cases"), saved.pop("cells")
    for problem in saved["problems"]:
        problem["instance_key"] = problem.pop("arena")
    for experiment in saved["experiments"]:
        experiment["problem"] = experiment.pop("case")
    saved["study"] = LATER_KEYS | saved["study"]
    return Design.from_json({"raw_cars": ""} | saved)


def _parts(path: Path) -> Parts:
    with np.load(path, allow_pickle=False) as archive:
        saved = json.loads(str(archive["texts"]))
        if isinstance(saved, dict):  # 20e9736 named neither the classes nor the arrays
            for name in set(archive.files) - {"texts"}:
                part, key = name.split(".")
                saved[part][key] = {"array": name}
            saved = [{"part": p.title(), "fields": saved[p]} for p in ("preferences", "costs")]
        parts: Parts = with_arrays(saved, archive)
        return parts
