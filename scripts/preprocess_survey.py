"""The car survey's win counts, from its raw files or else from the shipped counts."""

from duelbudget.pipeline.job import job
from duelbudget.pipeline.plan import read_plan
from duelbudget.pipeline.provenance import recording
from duelbudget.sources.survey import write_survey
from duelbudget.support.errors import InputError
from duelbudget.support.files import unchanged
from duelbudget.support.fingerprint import file_digest

with job("plan", several=["data", "survey"]) as paths:
    plan = read_plan(paths.plan)
    source = [file for file in paths.data if str(file.parent) == plan.design.survey]
    with recording(plan, "preprocess_survey") as record, unchanged(source):
        if not {*map(file_digest, source)} <= {*plan.design.inputs.values()}:
            raise InputError("the car survey has changed since this run began. Start again.")
        record.add(write_survey(source[0].parent, paths.survey[0].parent))
