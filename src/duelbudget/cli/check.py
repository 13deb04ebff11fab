"""What `duelbudget check` says about a study."""

from collections.abc import Iterator, Mapping, Sequence

from duelbudget.analysis.optimum_warnings import Solved, optimum_warnings
from duelbudget.analysis.summary import grouped
from duelbudget.api.optima import solve_optima
from duelbudget.api.recommendation import each_recommendation, notes_of, warnings_of
from duelbudget.api.studies import Study
from duelbudget.engine.answers import best_answer
from duelbudget.model.contract import Optima
from duelbudget.model.problem import Problem
from duelbudget.model.solution import BENCHMARK_NAMES, Optimum
from duelbudget.report.findings import shows_best_answer
from duelbudget.report.recommendation import Recommendation
from duelbudget.report.tables.situations import describe_situations
from duelbudget.study.design import Design, ProblemSpec, named
from duelbudget.study.runner import rehearse_experiment
from duelbudget.support.errors import listing
from duelbudget.support.progress import progress_bar
from duelbudget.support.words import capitalised, percent, plain, said_once
from duelbudget.votes.recommendation.wording import amount, mix_text

MOST_PROBLEMS = 12
MOST_REHEARSED = 200  # problems, so that checking a huge sweep stays quick


def describe_study(study: Study) -> Iterator[str]:
    design = study._design
    optima: list[Optima] = []
    of_files: dict[str, list[str]] = {}  # by instance, so that no large matrix is made twice

    def rehearsed() -> Iterator[Solved]:
        """One problem at a time, since their matrices may not fit in memory together."""
        experiments = grouped(design.experiments, lambda experiment: experiment.problem)
        specs = design.problems[:MOST_REHEARSED]
        for index, spec in enumerate(progress_bar("Trying the policies", len(specs), specs)):
            problem = study._problem(spec)
            optima.extend(solve_optima(design, study._instances, [spec]))
            for experiment in experiments.get(index, ()):
                rehearse_experiment(design, experiment, problem, optima[index])
            of_files[spec.instance_key] = [*problem.preferences.warnings, *problem.costs.warnings]
            yield spec, problem, optima[index]

    of_mix, of_regret = optimum_warnings(design, rehearsed())
    advice, advised, notes, warnings = {}, set(), [], []
    for spec, found in each_recommendation(study, optima, MOST_PROBLEMS):
        advice[id(spec)] = list(_describe_recommendation(found, spec.instance not in advised))
        advised.add(spec.instance)
        notes += notes_of(design, spec, found)
        warnings += warnings_of(spec, found)

    yield from _describe_problems(study, optima, advice)
    yield from said_once(notes)
    # Not `study.warnings`: a recommendation says more about the votes than it does.
    for key in design.instances.keys() - of_files.keys():
        of_files[key] = [warning for part in study._instances[key] for warning in part.warnings]
    of_data = dict.fromkeys(warning for key in design.instances for warning in of_files[key])
    for warning in (*of_data, *of_mix, *of_regret, *said_once(warnings)):
        yield f"Warning: {warning}"
    yield from _describe_runs(design)


def _describe_problems(
    study: Study, optima: Sequence[Optima], advice: Mapping[int, list[str]]
) -> Iterator[str]:
    """A note is given once, and along a sweep only what changes is said again."""
    design, notes, before = study._design, set[str](), set[tuple[str, str]]()
    for spec, own in zip(design.problems[:MOST_PROBLEMS], optima, strict=False):
        problem = study._problem(spec)
        own_notes = dict.fromkeys((*problem.preferences.notes, *problem.costs.notes))
        facts = list(_describe_problem(spec, problem))
        lines = [note for note in own_notes if note not in notes]
        lines += [fact for fact in facts if (spec.instance, fact) not in before]
        notes.update(own_notes)
        before = {(spec.instance, fact) for fact in facts}
        if not design.seeks_answer(spec) or id(spec) not in advice:
            if shows_best_answer(design, spec):
                lines.append(f"The answer to find: {mix_text(problem.arms, best_answer(problem))}.")
            else:
                lines += _describe_optimum(problem, own["borda"])
        yield named(spec.instance, spec.point)
        yield from (f"  {line}" for line in (*lines, *advice.get(id(spec), ())))
    if len(design.problems) > MOST_PROBLEMS:
        yield f"... and {len(design.problems) - MOST_PROBLEMS:,} more instances or grid points."


def _describe_problem(spec: ProblemSpec, problem: Problem) -> Iterator[str]:
    preferences, costs, arms = problem.preferences, problem.costs, problem.arms
    yield f"{len(arms)} arms: {listing(arms, 8)}"
    champion = preferences.condorcet_winner
    yield (
        f"Borda winner: {arms[preferences.borda.argmax()]}. "
        f"Condorcet winner: {'none' if champion is None else arms[champion]}."
    )
    duels = f"{problem.horizon:,} duels" if spec.has_horizon else "no horizon"
    if costs.free:
        yield f"No costs and no budget; {duels}"
        return
    for index, resource in enumerate(costs.resources):
        means = costs.mean[:, :, index]
        parts = [f"{resource}: {plain(means.min(), 4)} to {plain(means.max(), 4)} a play"]
        if spec.fee and (fee := spec.fee[index]):
            parts.append(f"fee {amount(fee, resource, 10)} a vote")
        if spec.has_horizon and spec.budget:
            parts.append(f"budget {amount(problem.budget[index], resource, 10)} for {duels}")
        elif spec.has_horizon:
            parts.append(f"no budget for {duels}")
        if spec.serving_budget and (limit := spec.serving_budget[index]):
            parts.append(f"serving budget {amount(limit, resource, 10)} a call")
        yield "; ".join(parts)


def _describe_optimum(problem: Problem, optimum: Optimum) -> Iterator[str]:
    yield from describe_situations(problem, optimum)
    if mixture := optimum.benchmark:
        shares = zip(problem.arms, mixture.x, mixture.y, strict=True)
        mix = ", ".join(f"{arm} {(x + y) / 2:.1%}" for arm, x, y in shares if x + y > 2e-9)
        name = capitalised(BENCHMARK_NAMES[optimum.benchmark_kind])
        start = "" if optimum.full else "The budget cannot last all rounds. "
        yield f"{start}{name} for Borda reward: {mixture.value:.1f}, from the mix {mix}"


def _describe_recommendation(found: Recommendation, in_full: bool) -> Iterator[str]:
    title = f"Recommendation for phase {[*found.phases][-1]}" if found.phases else "Recommendation"
    if in_full:
        yield f"{title}:"
        yield from (f"  {sentence}" for sentence in found.sentences)
        return
    mix = found.mix_text
    if not found.best.keeps_limits:
        mix = f"no mix keeps within the limits; the closest is {mix}"
    score, low, high = map(percent, found.best.score)
    yield f"{title}: {mix}, which wins about {score} of duels (95% interval {low} to {high})."


def _describe_runs(design: Design) -> Iterator[str]:
    if not design.policies:
        yield f"{design.name} is valid. It has no policies, so nothing is simulated."
        return
    runs = sum(experiment.repetitions for experiment in design.experiments)
    seconds = sum(experiment.repetitions * experiment.seconds for experiment in design.experiments)
    yield f"Policies: {listing(design.policies)}."
    yield (
        f"{design.name} is valid: {runs:,} runs, and at most about {max(1, seconds):,.0f} s of "
        "simulation on one core, besides starting and compiling."
    )
