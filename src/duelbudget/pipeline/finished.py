"""Opening what a study's steps have stored: for a later step, or whole, as any release wrote it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from duelbudget.analysis.summary import Summary
from duelbudget.pipeline import migrations
from duelbudget.pipeline.layout import LAYOUT, OPTIMA, PLAN, PROBLEMS, RECOMMENDATIONS
from duelbudget.pipeline.plan import Plan, read_plan
from duelbudget.pipeline.provenance import Record
from duelbudget.pipeline.runs import StoredRuns
from duelbudget.pipeline.store import Parts, StoredProblems, read_optima
from duelbudget.report.figures.data import FigureData
from duelbudget.study.study_runs import StudyRuns
from duelbudget.support.errors import InputError, listing
from duelbudget.support.files import read_json
from duelbudget.support.fingerprint import changed_files

NO_ADVICE: Mapping[str, list[object]] = {"tables": [], "curves": [], "warnings": []}


def read_study_runs(
    plan: Plan, runs: Iterable[Path], problems: Path, optima: Path, advice: Path | None = None
) -> StudyRuns:
    design, saved = plan.design, read_json(advice) if advice else NO_ADVICE
    runs_of = StoredRuns(design, plan.batches, runs)
    return StudyRuns(design, StoredProblems(problems), read_optima(optima, design), runs_of, saved)


def read_figure_data(plan: Plan, stored: Sequence[Path], runs: Iterable[Path]) -> FigureData:
    problems, optima, summaries, *advice = stored
    study, saved = read_study_runs(plan, runs, problems, optima, *advice), read_json(summaries)
    summarised = [Summary.from_json(summary) for summary in saved["summaries"]]
    return FigureData(**vars(study), summaries=summarised, fits=saved["fits"])


def open_finished(folder: Path) -> StudyRuns:
    saved = read_json(folder / PLAN)
    if not isinstance(saved, dict):
        raise InputError(_why_no_plan(folder))
    layout, folder = saved.get("layout", 1), folder.absolute()
    if layout > LAYOUT:
        raise InputError(f"{folder} was written by a later release. Upgrade duelbudget to open it.")
    instances: Mapping[str, Parts]
    if layout == 1:
        plan = migrations.read_plan(folder)
        instances, advice = migrations.read_problems(plan), migrations.read_recommendations(plan)
    else:
        plan = read_plan(folder / PLAN)
        for step in ("build_matrices", "solve_optima", "assemble_tables"):
            if not _is_done(plan, step):
                ending = f"the last run in {folder} ended before `{step}`."
                raise InputError(f"{ending} {migrations.AGAIN}")
        instances = StoredProblems(folder / PROBLEMS)
        advice = read_json(folder / RECOMMENDATIONS) if _is_done(plan, "recommend_mix") else None
    for path in plan.run_files():
        if not path.is_file():
            raise InputError(f"{path} is missing. Run the study again to rebuild it.")
    optima = read_optima(folder / OPTIMA, plan.design)
    runs = StoredRuns(plan.design, plan.batches, plan.run_files())
    return StudyRuns(plan.design, instances, optima, runs, advice or NO_ADVICE)


def _is_done(plan: Plan, step: str) -> bool:
    """If so, what it read and stored must be as it was, or new tables would differ from its own."""
    record = Record(plan.folder, step)
    if not record.key or record.key != plan.keys.get(step):
        return False
    files = (record.read | record.wrote).items()
    needed = {name: sha for name, sha in files if name.startswith(("store/", "runs/"))}
    for name in changed_files(needed, plan.folder):
        raise InputError(f"{plan.folder / name} is missing or has been changed. {migrations.AGAIN}")
    return True


def _why_no_plan(folder: Path) -> str:
    if not folder.is_dir():
        return f"there is no folder {folder}. Give a study's own, such as results/paper."
    if studies := [str(plan.parents[1]) for plan in sorted(folder.glob(f"*/{PLAN}"))]:
        return f"{folder} holds the folders of studies. Give one: {listing(studies)}."
    return f"{folder} has no {PLAN}. If it holds a study's results, run that study again."
