"""Write a study's manifest and its report, and put its headline on the front page."""

from duelbudget.api.front_page import write_front_page
from duelbudget.api.report import write_report
from duelbudget.pipeline.finished import read_figure_data
from duelbudget.pipeline.job import job
from duelbudget.pipeline.layout import caption_file
from duelbudget.pipeline.plan import read_plan
from duelbudget.pipeline.provenance import recording
from duelbudget.report.page import Notes
from duelbudget.support.files import read_json

with job("plan", "names", "page", "manifest", several=["data", "runs", "notes"]) as paths:
    plan, names = read_plan(paths.plan), read_json(paths.names)
    pngs = [plan.folder / f"figures/{name}.png" for name in names]
    captions = [caption_file(plan.folder, name) for name in names]
    inputs = [*paths.data, *paths.runs, *paths.notes, *pngs, *captions]
    with recording(plan, "write_report", inputs) as record:
        data = read_figure_data(plan, paths.data, paths.runs)
        notes = Notes.from_json(map(read_json, paths.notes))
        record.add(write_report(plan, data, notes, pngs, paths.page, paths.manifest))
    write_front_page(plan.folder.parent)
