"""Draw one figure that was asked for by its path."""

from duelbudget.api.figures import write_figures
from duelbudget.pipeline.job import job
from duelbudget.pipeline.plan import read_plan

with job("plan", "pdf", several=["data", "runs"]) as paths:
    write_figures(read_plan(paths.plan), paths.data, paths.runs, [paths.pdf.stem])
