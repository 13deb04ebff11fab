"""Finding which repetitions are stored, and packing the rest into jobs of a sensible size."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from duelbudget.model.objectives import is_additive
from duelbudget.study.design import Design, Experiment
from duelbudget.support.fingerprint import digest

SHORTEST_JOB, LONGEST_JOB = 10.0, 900.0  # estimated seconds
MOST_JOBS = 2_000
MOST_LOOPS = 4  # that one job may have to compile
MOST_NUMBERS = 4_000_000  # that one job holds in memory


class Task(NamedTuple):
    """Repetitions `start` up to `stop` of one experiment."""

    experiment: int
    start: int
    stop: int


Loop = tuple[str, bool, bool]  # a policy's code, and PLAIN and LATE as in `engine.loop`
Batches = dict[str, list[Task]]  # by name: one job, and the file of runs that it writes


def plan_batches(
    design: Design,
    stored: Mapping[str, list[dict[str, Any]]],
    job_seconds: float | None = None,
    taken: Collection[str] = (),
) -> Batches:
    """Batches that hold every repetition once.

    `stored` lists the blocks of each usable file, and `taken` names the other files. By default
    S seconds of work make √S jobs of √S seconds, which balances the cost of starting a job against
    that of waiting for the last one. A duel loop has whole jobs or a part of one job, so that
    few jobs wait for another to compile it.
    """
    batches: Batches = defaultdict(list)
    missing = []
    for name, task in _cover(design, stored):
        if name:
            batches[name].append(task)
        else:
            missing.append(task)

    total = seconds_of(design, missing)
    seconds = job_seconds or min(max(math.sqrt(total), SHORTEST_JOB), LONGEST_JOB)
    # Tuned runs wait for their trials. A user's policy may fail, and takes no other down with it.
    groups = defaultdict(list)
    for task in missing:
        experiment = design.experiments[task.experiment]
        owner = "" if design.policies[experiment.policy].built_in else experiment.policy
        groups[bool(experiment.trials), owner].append(task)
    longest = max(seconds, total / MOST_JOBS)
    parts = [part for group in groups.values() for part in _by_loop(design, group, longest)]
    for tasks in parts:
        for batch in _pack(design, tasks, longest):
            name = digest([(design.experiments[task.experiment].key, *task[1:]) for task in batch])
            while name in stored or name in taken:
                name = digest(name)
            batches[name] = sorted(batch)
    return dict(batches)


def seconds_of(design: Design, tasks: Iterable[Task]) -> float:
    """The estimated time to simulate them on one core."""
    return sum(design.experiments[index].seconds * (stop - start) for index, start, stop in tasks)


def runs_in(tasks: Iterable[Task]) -> int:
    return sum(stop - start for _, start, stop in tasks)


def loop_of(design: Design, task: Task) -> Loop:
    """Which duel loop plays it. Each is compiled once."""
    experiment = design.experiments[task.experiment]
    problem = design.problem_of(experiment)
    policy, instance = design.policies[experiment.policy], design.instances[problem.instance_key]
    is_plain = not instance.situation_kind and all(map(is_additive, design.objectives))
    is_late = problem.delay + problem.batch > 1 or bool(problem.ties or problem.first_side_bias)
    return policy.fingerprint, is_plain and policy.has_plain_loop, is_late


def numbers_of(design: Design, tasks: Iterable[Task]) -> int:
    """How many numbers their runs hold."""
    return sum(_numbers(design, index) * (stop - start) for index, start, stop in tasks)


def locate_experiments(batches: Batches) -> dict[int, list[tuple[str, Task]]]:
    """For each experiment, the batches that hold its repetitions, in order."""
    places = defaultdict(list)
    for task, name in sorted((task, name) for name, tasks in batches.items() for task in tasks):
        places[task.experiment].append((name, task))
    return places


def serves(design: Design, experiment: Experiment, kept: int) -> bool:
    """Whether a block with `kept` checkpoints has the experiment's. The last is always kept."""
    wanted = experiment.checkpoints
    return wanted == 1 or kept == min(wanted, design.problem_of(experiment).horizon)


def _cover(
    design: Design, stored: Mapping[str, list[dict[str, Any]]]
) -> Iterator[tuple[str | None, Task]]:
    """Each experiment's repetitions in pieces, with the file that holds the piece or None."""
    held = defaultdict(list)
    for name, blocks in stored.items():
        for block in blocks:
            kept = block["shapes"]["checkpoints"][0]
            held[block["key"]].append((block["start"], block["stop"], name, kept))
    for index, experiment in enumerate(design.experiments):
        done = 0
        for start, stop, name, kept in sorted(held.get(experiment.key, ())):
            stop = min(stop, experiment.repetitions)
            if serves(design, experiment, kept) and stop > max(done, start):
                if start > done:
                    yield None, Task(index, done, start)
                yield name, Task(index, max(done, start), stop)
                done = stop
        if done < experiment.repetitions:
            yield None, Task(index, done, experiment.repetitions)


def _by_loop(design: Design, tasks: list[Task], longest: float) -> list[list[Task]]:
    """The tasks of each long loop, and those of a few short loops that fit one job together."""
    loops = defaultdict(list)
    for task in tasks:
        loops[loop_of(design, task)].append(task)
    parts: list[list[Task]] = []
    time_left, loops_left = 0.0, 0
    for own in sorted(loops.values(), key=lambda own: seconds_of(design, own)):
        seconds = seconds_of(design, own)
        if seconds > time_left or not loops_left:
            parts.append([])
            time_left, loops_left = longest, MOST_LOOPS
        parts[-1] += own
        time_left, loops_left = time_left - seconds, loops_left - 1
    return parts


def _pack(design: Design, tasks: list[Task], longest: float) -> Iterator[list[Task]]:
    """Fill batches of equal length, splitting an experiment's repetitions where needed."""
    total = seconds_of(design, tasks)
    target = total / max(1, math.ceil(total / longest - 1e-9))
    batch: list[Task] = []
    time_left, room = target, MOST_NUMBERS
    for index, start, stop in tasks:
        seconds, numbers = design.experiments[index].seconds, _numbers(design, index)
        while start < stop:
            count = min(stop - start, math.ceil(time_left / seconds), math.ceil(room / numbers))
            if count < 1:
                yield batch
                batch, time_left, room = [], target, MOST_NUMBERS
            else:
                batch.append(Task(index, start, start + count))
                time_left, room = time_left - count * seconds, room - count * numbers
                start += count
    yield batch


def _numbers(design: Design, index: int) -> int:
    experiment = design.experiments[index]
    instance = design.instances[design.problem_of(experiment).instance_key]
    return experiment.numbers(instance.arms, instance.resources, len(design.objectives))
