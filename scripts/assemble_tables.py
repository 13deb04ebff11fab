"""Summarise the stored runs, and write the tables of regret."""

from duelbudget.analysis.summary import summarise_runs
from duelbudget.api.tables import assemble_tables
from duelbudget.pipeline.finished import read_study_runs
from duelbudget.pipeline.job import job
from duelbudget.pipeline.plan import read_plan
from duelbudget.pipeline.provenance import recording
from duelbudget.pipeline.runs import dependencies_of
from duelbudget.report.tables.slopes import slopes
from duelbudget.support.files import write_json

with job(
    "plan", "problems", "optima", "summaries", "notes", several=["advice", "runs", "tables"]
) as paths:
    plan, stored = read_plan(paths.plan), [paths.problems, paths.optima, *paths.advice]
    with recording(plan, "assemble_tables", [*stored, *paths.runs]) as record:
        # Runs on two versions of a policy's data are never averaged.
        dependencies_of(plan.design, paths.runs)
        runs = read_study_runs(plan, paths.runs, *stored)
        summaries = summarise_runs(runs)
        output = assemble_tables(runs, summaries)
        if plan.design.tables:  # the user's own, for which alone this slow import is needed
            from duelbudget.api.own import own_tables

            output.tables += own_tables(runs, summaries)
        fits = slopes(summaries, plan.design.figures)
        saved = {"summaries": [summary.as_json() for summary in summaries], "fits": fits}
        record.add([write_json(paths.summaries, saved)])
        record.add(output.write(paths.tables[0].parent, paths.notes))
