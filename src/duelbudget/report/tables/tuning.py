"""What tuning tried, and what it chose."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from duelbudget.analysis.summary import grouped
from duelbudget.model.runs import Runs
from duelbudget.report.tables.regret import WHO, flat
from duelbudget.report.tables.table import Table, frame_of, plain_view
from duelbudget.study.design import Design, Experiment, joint_point, named, point_text
from duelbudget.study.tuning import Candidate, best_candidate, candidates
from duelbudget.support.words import cut

CHOSEN = "instance", "policy", "parameter", "value", "edge", "point", "tuned_on"
TRIALS = *WHO, "candidate", "repetitions", "reward_mean", "chosen", "point", "candidate_reward_mean"


def tuning_tables(
    design: Design, runs_of: Callable[[Experiment], Runs]
) -> tuple[list[Table], list[str]]:
    """The chosen values, every trial's score, and a warning for choices on the grid's edge."""
    chosen, trials, searches = [], list[Any](), []
    on_edge: dict[str, list[str]] = {}
    tuned = (experiment for experiment in design.scored() if experiment.trials)
    for sharing in grouped(tuned, lambda experiment: experiment.trials[0]).values():
        first = sharing[0]
        tried = candidates(design, first, runs_of)
        best = best_candidate(tried)
        values, grid = best.trials[0].point, [candidate.trials[0].point for candidate in tried]
        edges = {key: _edge(values[key], [point[key] for point in grid]) for key in values}
        tried_on = [design.problems[trial.problem] for trial in best.trials]
        tuned_on = ", ".join(dict.fromkeys(problem.instance for problem in tried_on))
        for experiment in sharing:
            problem = design.problems[experiment.problem]
            who = problem.instance, experiment.policy
            point = point_text(joint_point(problem.point, experiment.point))
            chosen += [[*who, k, flat(v), edges[k], point, tuned_on] for k, v in values.items()]
        trials += _trial_rows(design, first, tried, best)
        problem, policy = design.problems[first.problem], named(first.policy, first.point)
        place = named(problem.instance, problem.point) if tried_on[0] is problem else tuned_on
        edge_text = ", ".join(f"{edge} {key}" for key, edge in edges.items() if edge)
        searches.append([place, policy, point_text(values), edge_text])
        if edge_text:
            on_edge.setdefault(policy, []).append(f"{place}: {edge_text}")
    caption = "Chosen on seeds of their own; the regret tables score them on fresh ones."
    if design.study.get("tune_on"):
        caption = "Chosen once, on instances that the regret tables leave out."
    header = "tuned on", "policy", "chosen", "on the edge"
    view = plain_view("Tuned values", caption, header, searches, len(header))
    tables = [
        Table("tuning", frame_of(chosen, CHOSEN), [view]),
        Table("tuning_trials", frame_of(trials, TRIALS)),
    ]
    warnings = [
        f"{policy} was tuned to the edge of its grid, so a wider one may do better "
        f"({'; '.join(cut(places))})."
        for policy, places in on_edge.items()
    ]
    return tables if chosen else [], warnings


def _trial_rows(
    design: Design, experiment: Experiment, tried: Sequence[Candidate], best: Candidate
) -> Iterator[list[Any]]:
    objective = design.policies[experiment.policy].tune_objective
    for candidate in tried:
        overall = candidate.reward
        for trial, reward in zip(candidate.trials, candidate.rewards, strict=True):
            problem = design.problems[trial.problem]
            what = problem.instance, experiment.policy, objective, point_text(trial.point)
            point = point_text(joint_point(problem.point, experiment.point))
            yield [*what, trial.repetitions, reward, candidate is best, point, overall]


def _edge(value: Any, grid: list[Any]) -> str:
    if any(type(each) not in (int, float) for each in grid) or min(grid) == max(grid):
        return ""
    return {min(grid): "lowest", max(grid): "highest"}.get(value, "")
