"""A trace as columns, with names in place of numbers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from duelbudget.model.objectives import short_name
from duelbudget.model.problem import Problem
from duelbudget.study.replays import Replay
from duelbudget.support.errors import InputError


def trace_columns(replay: Replay) -> dict[str, Any]:
    trace, problem = replay.trace, replay.problem
    arms = np.array(problem.arms, dtype=object)
    columns: dict[str, Any] = {"round": np.arange(1, len(trace.x) + 1)}
    if problem.situations:
        names = np.array(problem.situations.names, dtype=object)
        columns[problem.situations.kind] = names[trace.situation]
    columns |= {"x": arms[trace.x], "y": arms[trace.y], "won": trace.won == 1}
    if problem.ties:
        columns["tied"] = trace.won == 0.5
    if not problem.costs.free:
        columns |= _spread("cost_x", problem.costs.resources, trace.costs[:, 0])
        columns |= _spread("cost_y", problem.costs.resources, trace.costs[:, 1])
    rewards = np.diff(trace.reward, axis=0, prepend=0)
    for objective, earned in zip(problem.objectives, rewards.T, strict=True):
        columns[f"reward_{short_name(objective)}"] = earned
    for name, values in trace.logged.items():
        for column, each in _spread(name, entry_names(problem, values.shape[1]), values):
            if column in columns:
                raise InputError(f"{replay.title()} logs {column!r}, which is a column. Rename it.")
            columns[column] = each
    return columns


def entry_names(problem: Problem, length: int) -> Sequence[str]:
    """Of a logged array: the arms or the resources if its length tells which, or else numbers."""
    fitting = [names for names in (problem.arms, problem.costs.resources) if len(names) == length]
    return fitting[0] if len(fitting) == 1 else [str(place) for place in range(length)]


def _spread(name: str, entries: Sequence[str], values: Any) -> Iterator[tuple[str, Any]]:
    for entry, column in zip(entries, values.T, strict=True):
        yield str(name) if len(entries) == 1 else f"{name}[{entry}]", column
