"""The problem, the experiment or the part of a design that a user names by label and point."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from duelbudget.study.design import Design, Experiment, Point, ProblemSpec, named, value_text
from duelbudget.support.errors import InputError, listing, suggest

Labels = str | Iterable[str] | None


def choose_problem(design: Design, instance: str, point: Point) -> ProblemSpec:
    check_label("instance", instance, design.study["instances"])
    problems = [problem for problem in design.problems if problem.instance == instance]
    return problems[_choose([problem.point for problem in problems], instance, point)]


def choose_experiment(design: Design, instance: str, policy: str, point: Point) -> Experiment:
    check_label("instance", instance, design.study["instances"])
    check_label("policy", policy, design.policies)
    of_policy = (each for each in design.scored() if each.policy == policy)
    experiments = [each for each in of_policy if design.problem_of(each).instance == instance]
    if not experiments:
        raise InputError(f"{policy!r} does not run on {instance!r}, whose `policies` leave it out.")
    points = [design.point_of(experiment) for experiment in experiments]
    return experiments[_choose(points, f"{policy} on {instance}", point)]


def check_label(kind: str, label: str, known: Collection[str]) -> None:
    if not isinstance(label, str) or label not in known:
        raise InputError(f"there is no {kind} {label!r}. {suggest(str(label), known)}")


def _choose(options: list[Point], label: str, point: Point) -> int:
    wanted = {key: _plain(value) for key, value in point.items()}
    # Tables show a value to twelve digits, and a user copies it from there.
    for view in (_plain, value_text):
        matches = [
            index
            for index, option in enumerate(options)
            if all(view(option.get(key)) == view(value) for key, value in wanted.items())
        ]
        if len(matches) == 1:
            return matches[0]
    choices = listing(named(label, option) for option in options)
    raise InputError(f"{named(label, wanted)!r} must name exactly one of {choices}.")


def _plain(value: Any) -> Any:
    """The array or tuple that gave a study a list also chooses it."""
    if isinstance(value, tuple):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else value


def subset(design: Design, policies: Labels, instances: Labels) -> Design:
    """The design with only these policies and instances. Every experiment keeps its seed."""
    if policies is None and instances is None:
        return design
    policies = _chosen("policy", policies, design.policies)
    instances = _chosen("instance", instances, design.study["instances"])
    kept: set[int] = set()
    for index, experiment in enumerate(design.experiments):
        is_chosen = experiment.policy in policies and experiment.purpose == "score"
        if is_chosen and design.problem_of(experiment).instance in instances:
            kept |= {index, *experiment.trials}
    if not kept:
        raise InputError("none of these policies runs on any of these instances.")
    experiment_at = _renumbered(kept)
    problem_at = _renumbered({design.experiments[index].problem for index in kept})
    problems, experiments = [design.problems[index] for index in problem_at], []
    for experiment in (design.experiments[index] for index in experiment_at):
        trials = [experiment_at[trial] for trial in experiment.trials]
        experiments.append(
            replace(experiment, problem=problem_at[experiment.problem], trials=trials)
        )
    labels = {
        "instances": {problem.instance for problem in problems},
        "policies": {experiment.policy for experiment in experiments},
    }
    gone = {label for key, kept in labels.items() for label in design.study[key].keys() - kept}
    figures = {name: _narrowed(figure, labels, gone) for name, figure in design.figures.items()}
    study = {key: _only(design.study[key], names) for key, names in labels.items()}
    return replace(
        design,
        study=design.study | study | {"reference": None},  # it describes the whole study
        instances=_only(design.instances, {problem.instance_key for problem in problems}),
        problems=problems,
        policies=_only(design.policies, labels["policies"]),
        experiments=experiments,
        style=_without_names(design.style, gone),
        figures={name: figure for name, figure in figures.items() if figure},
    )


def _chosen(kind: str, given: Labels, known: Collection[str]) -> set[str]:
    names = list(known if given is None else [given] if isinstance(given, str) else given)
    for name in names:
        check_label(kind, name, known)
    return set(names)


def _renumbered(kept: set[int]) -> dict[int, int]:
    return {old: new for new, old in enumerate(sorted(kept))}


def _only(entries: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: entry for name, entry in entries.items() if name in names}


def _without_names(style: dict[str, Any], gone: set[str]) -> dict[str, Any]:
    """A name for a label that is gone would be warned of, as if it were misspelt."""
    names = style.get("names", {})
    return style | {"names": _only(names, names.keys() - gone)}


def _narrowed(
    figure: dict[str, Any], labels: dict[str, set[str]], gone: set[str]
) -> dict[str, Any] | None:
    """The figure with only these labels, or None if it has nothing left to show."""
    left = {key: [name for name in figure[key] if name in names] for key, names in labels.items()}
    if not all(left.values()) or figure.get("focus") not in (None, *left["policies"]):
        return None
    return figure | left | {"style": _without_names(figure["style"], gone)}
