"""The memory and time that each job asks a cluster for. A retry asks for twice as much."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from duelbudget.pipeline.batches import numbers_of, seconds_of
from duelbudget.pipeline.layout import SIZES
from duelbudget.pipeline.plan import Plan
from duelbudget.pipeline.store import Parts
from duelbudget.study.design import InstanceSpec
from duelbudget.support.files import read_json, write_json

BASE_MB = 800  # Snakemake itself runs twice inside a Slurm job
BASE_MINUTES = 5
SLOW_NODE = 4
# Fitting matrices by context to a megabyte of short rows. Larger files mostly have longer rows.
FIT_MB, FIT_SECONDS, MOST_FITTED_MB = 100, 2, 80


class Size(NamedTuple):
    megabytes: float
    seconds: float


def write_sizes(path: Path, instances: Mapping[str, Parts]) -> Path:
    sizes = {
        key: {"arms": len(own.arms), "situations": len(own.situations) if own.situations else 1}
        for key, (own, _) in instances.items()
    }
    return write_json(path, sizes)


def request(megabytes: float, seconds: float, attempt: int) -> dict[str, int]:
    growth = 2 ** (attempt - 1)
    return {
        "mem_mb": math.ceil(BASE_MB + megabytes) * growth,
        "runtime": math.ceil(BASE_MINUTES + SLOW_NODE * seconds / 60) * growth,
    }


def batch_size(plan: Plan, name: str) -> Size:
    design, tasks = plan.design, plan.batches[name]
    keys = {design.problem_of(design.experiments[task.experiment]).instance_key for task in tasks}
    counted = _counted_instances(plan, keys)
    more_arms = max(1, *(counted[key].arms / design.instances[key].arms for key in keys))
    entries = max(instance.situations * instance.arms**2 for instance in counted.values())
    numbers = 3 * numbers_of(design, tasks) * more_arms + 12 * entries
    return Size(8 * numbers / 1e6, seconds_of(design, tasks) * more_arms**2)


def step_size(plan: Plan, step: str) -> Size:
    design, instances = plan.design, _counted_instances(plan, plan.design.instances)
    sizes = [instance.situations * instance.arms**2 for instance in instances.values()]
    entries, largest = sum(sizes), max(sizes)
    data_mb = sum(file.stat().st_size for file in map(Path, design.inputs) if file.is_file()) / 1e6
    if step == "build_matrices":
        from_votes = any(own.situation_kind and own.arms_are_guessed for own in instances.values())
        fitted_mb = min(data_mb, MOST_FITTED_MB) if from_votes else 0
        seconds = data_mb / 5 + FIT_SECONDS * fitted_mb + entries / 5e5 + len(instances) / 100
        return Size(6 * data_mb + FIT_MB * fitted_mb + largest / 5e3, seconds)
    if step == "solve_optima":
        situations = sum(instances[problem.instance_key].situations for problem in design.problems)
        seconds = (len(design.problems) + situations / 50) / 50
        return Size(seconds + largest / 2e4, seconds)
    if step == "recommend_mix":
        seconds = data_mb / 3 + entries / 3e4 + len(instances)
        return Size(200 + 10 * data_mb + largest / 2e3, seconds)
    if step == "assemble_tables":
        rows = sum(experiment.checkpoints for experiment in design.experiments)
        return Size(200 + rows / 100, rows / 5e3 + len(design.experiments) / 500)
    if step == "draw_figures":
        return Size(200, 4 + len(design.figures) + len(design.study["instances"]) / 2)
    return Size(200, 0)


def _counted_instances(plan: Plan, keys: Iterable[str]) -> dict[str, InstanceSpec]:
    """The arms, contexts and phases in a file are a guess until it has been read."""
    sizes = read_json(plan.folder / SIZES) or {}
    return {key: replace(plan.design.instances[key], **sizes.get(key, {})) for key in keys}
