"""Save a study's plan, after deleting the outputs that it makes stale."""

import sys
import time

from duelbudget.api.front_page import write_front_page
from duelbudget.pipeline import migrations
from duelbudget.pipeline.job import job
from duelbudget.pipeline.plan import read_plan
from duelbudget.pipeline.provenance import delete_stale_outputs
from duelbudget.support.files import PARTIAL

ABANDONED_AFTER_SECONDS = 3600

with job("draft", "plan") as paths:
    plan = read_plan(paths.draft, folder=paths.plan.parents[1])
    migrations.delete_outputs(plan.folder)
    delete_stale_outputs(plan)
    for path in map(plan.run_file, plan.damaged):
        if path.exists():
            print(f"Warning: {path} is damaged. Its runs will be made again.", file=sys.stderr)
            path.replace(path.with_suffix(".damaged"))
    for partial in plan.folder.rglob(f".*{PARTIAL}"):  # left by a job that was killed
        if time.time() - partial.stat().st_mtime > ABANDONED_AFTER_SECONDS:
            partial.unlink(missing_ok=True)
    plan.write(paths.plan)
    write_front_page(plan.folder.parent)  # a report may have been withdrawn, deleted or copied in
