"""`duelbudget trace`: replay one repetition, and write its table and its figure."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from duelbudget.api.optima import solve_optima
from duelbudget.api.results import open_results
from duelbudget.api.studies import Study, load
from duelbudget.model.objectives import title_of
from duelbudget.model.runs import Runs
from duelbudget.report.figures.traces import write_trace_figure
from duelbudget.report.tables.formats import as_csv
from duelbudget.report.tables.table import significant
from duelbudget.report.tables.traces import trace_columns
from duelbudget.study.choosing import choose_experiment
from duelbudget.study.design import Experiment, Point, value_text
from duelbudget.study.document import read_value
from duelbudget.study.replays import Replay, replay_experiment
from duelbudget.study.runner import run_experiment
from duelbudget.study.study_runs import StudyRuns
from duelbudget.support.errors import InputError
from duelbudget.support.files import safe_name, write_text
from duelbudget.support.words import capitalised


def trace(
    source: str,
    instance: str,
    policy: str,
    settings: Sequence[str],
    repetition: int,
    until_round: int | None,
    interpret: bool,
    folder: Path,
) -> Iterator[str]:
    """`source` is a study, whose run is simulated afresh, or the folder of its results."""
    point, asked = _point(settings), (repetition, until_round, interpret)
    if (Path(source) / "store").is_dir():
        replay = open_results(source)._replay(instance, policy, point, *asked)
    else:
        study = load(source)
        experiment = choose_experiment(study._design, instance, policy, point)
        replay = replay_experiment(_unsimulated(study, experiment), experiment, *asked)
    values = (f"{key}-{value_text(value)}" for key, value in point.items())
    stem = safe_name(".".join([instance, policy, *values, str(repetition)]))
    columns = trace_columns(replay)
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    files = [write_text(folder / f"{stem}.csv", as_csv(list(columns), rows))]
    files += write_trace_figure(replay, folder, stem)
    yield from _totals(replay)
    yield from (f"Wrote {file}" for file in files)


def _unsimulated(study: Study, experiment: Experiment) -> StudyRuns:
    """Only the experiment's problem is solved, and those of any trials that tune it."""
    design, instances = study._design, study._instances
    needed = {experiment.problem, *(design.experiments[i].problem for i in experiment.trials)}
    optima = [
        solve_optima(design, instances, [spec])[0] if index in needed else {}
        for index, spec in enumerate(design.problems)
    ]

    def trial_runs(trial: Experiment) -> Runs:
        solved = study._problem(design.problem_of(trial)), optima[trial.problem]
        return run_experiment(design, trial, *solved, range(trial.repetitions), trial_runs)

    return StudyRuns(design, instances, optima, trial_runs, advice=None)


def _point(settings: Sequence[str]) -> Point:
    for setting in settings:
        if "=" not in setting:
            raise InputError(f"--point {setting}: write KEY=VALUE, as in --point eta=0.1.")
    return {key: read_value(text) for key, text in (each.split("=", 1) for each in settings)}


def _totals(replay: Replay) -> Iterator[str]:
    trace, problem = replay.trace, replay.problem
    yield f"{replay.title()}: {len(trace.x):,} of {problem.horizon:,} duels"
    earned = trace.reward[-1, 0] if len(trace.x) else 0
    yield f"{capitalised(title_of(problem.objectives[0]))} reward: {earned:.1f}"
    if problem.costs.free:
        return
    spend = np.sum(trace.costs, axis=(0, 1)) + len(trace.x) * problem.fee
    for resource, spent, budget in zip(problem.costs.resources, spend, problem.budget, strict=True):
        limit = f" of {significant(budget)}" if replay.spec.has_budget else ""
        yield f"{resource}: {significant(spent)} spent{limit}"
