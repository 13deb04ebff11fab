"""Replaying one repetition round by round. It steps the simulator's own loop, so it is that run."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from duelbudget.engine.history import new_history
from duelbudget.engine.loop import ROUNDS
from duelbudget.engine.simulator import Run, Simulator
from duelbudget.support.arrays import Floats, Ints
from duelbudget.support.errors import InputError

MOST_ROUNDS = 2_000_000
MOST_NUMBERS = 100_000_000
ADVICE = "Return a dict that gives each name a number, or a flat array that keeps its length."


class Trace(NamedTuple):
    """Each array has a row for each duel that counted."""

    x: Ints
    y: Ints
    won: Floats  # x's share, which is a half for a tie
    situation: Ints
    costs: Floats  # by slot and resource, in the costs' own units
    reward: Floats  # so far, by objective
    logged: dict[str, Floats]  # each has a column for each number; NaN where it was not logged


def replay(simulator: Simulator, repetition: int, until_round: int) -> Trace:
    """Every round is a checkpoint. Only `log_values` without `log_row` needs Python after each."""
    problem, algorithm = simulator.problem, simulator.algorithm
    wanted = min(until_round, problem.horizon)
    if wanted > MOST_ROUNDS and not algorithm.answers:  # one that answers may stop in time
        raise _too_long(wanted, MOST_ROUNDS)
    rounds = min(wanted, MOST_ROUNDS + 1)
    run = simulator.start_run(repetition, np.arange(1, rounds + 1))
    # A first call of `log_values` says how the row that `log_row` writes is divided.
    first = dict(_logged(simulator, run, {}, rounds)) if algorithm.logs_rows else {}
    ends = np.cumsum([0, *(values.size for values in first.values())])
    record = run.record._replace(logged=np.zeros((rounds, ends[-1])))
    logged = dict(zip(first, np.split(record.logged, ends[1:], axis=1), strict=False))
    run = run._replace(record=record, history=new_history(problem, rounds))
    if algorithm.logs_rows or not hasattr(algorithm.code, "log_values"):
        simulator.advance(run)
    else:
        _log_each_round(simulator, run, logged)
    if (played := record.position[ROUNDS]) > MOST_ROUNDS:
        raise _too_long(wanted, MOST_ROUNDS)
    x, y, situation, _ = run.history.duels[:played].T
    won, costs = run.history.shares[:played, 2], run.history.costs[:played] * problem.costs.ceiling
    logged = {name: values[:played] for name, values in logged.items()}
    return Trace(x, y, won, situation, costs, record.reward[:played], logged)


def _log_each_round(simulator: Simulator, run: Run, logged: dict[str, Floats]) -> None:
    loop, rounds = simulator.loop_for(run), len(run.checkpoints)
    for row in range(rounds):
        simulator.advance(run._replace(checkpoints=run.checkpoints[: row + 1]), loop)
        if run.record.position[ROUNDS] == row:  # the run was over
            return
        for name, values in _logged(simulator, run, logged, rounds):
            logged[name][row] = values


def _logged(
    simulator: Simulator, run: Run, logged: dict[str, Floats], rounds: int
) -> Iterator[tuple[str, Floats]]:
    """What the policy logs now, checked. A new name gets room in `logged`."""
    failure = partial(simulator.failure, run.repetition, run.record.position[ROUNDS])
    try:
        given = simulator.algorithm.logged_values(run.state)
    except Exception as error:
        raise failure(error) from error
    if not isinstance(given, Mapping):
        raise failure(f"returned {given!r:.60} from `log_values`. {ADVICE}")
    for name, value in given.items():
        try:
            values = np.asarray(value, dtype=np.float64)
        except (TypeError, ValueError):
            raise failure(f"logged {value!r:.60} as {name!r}. {ADVICE}") from None
        if name not in logged:
            width = values.size + sum(each.shape[1] for each in logged.values())
            if width * rounds > MOST_NUMBERS:
                raise _too_long(rounds, MOST_NUMBERS // width)
            logged[name] = np.full((rounds, values.size), np.nan)
        if values.ndim > 1 or values.size != logged[name].shape[1]:
            raise failure(f"logged {name!r} with the shape {values.shape}. {ADVICE}")
        yield name, values


def _too_long(rounds: int, most: int) -> InputError:
    return InputError(
        f"a trace of this run can hold {most:,} rounds, not {rounds:,}. Trace its start with "
        f"until_round={most}, or --until-round {most}."
    )
