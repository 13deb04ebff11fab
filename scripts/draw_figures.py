"""Draw the figures that a study's report shows, and list them. Its data decides which there are."""

from duelbudget.api.figures import write_default_figures
from duelbudget.pipeline.job import job
from duelbudget.pipeline.plan import read_plan
from duelbudget.pipeline.provenance import recording
from duelbudget.support.files import write_json

with job("plan", "names", several=["data", "runs"], counts=["processes"]) as paths:
    plan = read_plan(paths.plan)
    with recording(plan, "draw_figures", paths.data) as record:
        names, files = write_default_figures(plan, paths.data, paths.runs, paths.processes)
        record.read |= record.hashes(files)
        record.add([write_json(paths.names, names)])
