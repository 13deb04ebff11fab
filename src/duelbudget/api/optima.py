"""OPT for each objective, on each of a study's problems."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from duelbudget.analysis.optimum_warnings import Solved, optimum_warnings
from duelbudget.api.output import Output
from duelbudget.model.contract import Optima
from duelbudget.optimum.benchmarks import solve
from duelbudget.pipeline.store import Parts
from duelbudget.report.findings import best_mix, best_to_serve, shows_best_answer
from duelbudget.report.page import Notes
from duelbudget.report.tables.optima import optimum_tables
from duelbudget.study.design import Design, ProblemSpec, make_problem, named
from duelbudget.support.errors import InputError


def solve_optima(
    design: Design, instances: Mapping[str, Parts], problems: Sequence[ProblemSpec] | None = None
) -> list[Optima]:
    """Those of each of these problems, or of all. Equal problems are solved once."""
    solved: dict[str, Optima] = {}
    objectives = design.solved_objectives
    problems = design.problems if problems is None else problems
    for problem in (problem for problem in problems if problem.key not in solved):
        try:
            whole = make_problem(design, problem, instances[problem.instance_key])
            solved[problem.key] = {name: solve(whole, name) for name in objectives}
        except InputError as error:
            place = named(problem.instance, problem.point)
            raise InputError(f"{design.path}, {place}: {error}") from None
    return [
        {
            name: replace(each, chosen=problem.benchmark)
            for name, each in solved[problem.key].items()
        }
        for problem in problems
    ]


def describe_optima(
    design: Design, instances: Mapping[str, Parts], optima: Sequence[Optima]
) -> Output:
    def solved() -> Iterator[Solved]:
        """One problem at a time, since their matrices may not fit in memory together."""
        for spec, own in zip(design.problems, optima, strict=True):
            yield spec, make_problem(design, spec, instances[spec.instance_key]), own

    tables = optimum_tables(solved())
    if all(map(design.seeks_answer, design.problems)):
        tables = [replace(table, views=()) for table in tables]
    spec, problem, first = next(solved())
    if shows_best_answer(design, spec):
        findings = best_to_serve(spec, problem)
    else:
        findings = best_mix(spec, problem, first["borda"])
    of_mix, technical = optimum_warnings(design, solved())
    return Output(
        tables, Notes(warnings=of_mix + technical, technical=technical, findings=findings)
    )
