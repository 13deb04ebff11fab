import re
import shlex
import sys
import time
from functools import cache
from pathlib import Path

import duelbudget_checkout

from duelbudget.api.front_page import FRONT_PAGE, is_outdated, is_users_own
from duelbudget.pipeline.command_line import CommandLine
from duelbudget.pipeline.failures import explain_at_exit, plain_errors
from duelbudget.pipeline.layout import OPTIMA, PLAN, PROBLEMS
from duelbudget.pipeline.lock import lock
from duelbudget.pipeline.progress import Progress
from duelbudget.pipeline.resources import request
from duelbudget.pipeline.runs import BATCH_NAME
from duelbudget.pipeline.settings import Settings
from duelbudget.pipeline.workflow import StudyState, compilers, trigger_for
from duelbudget.support.locations import ROOT, SCRIPTS


configfile: ROOT / "config" / "config.yaml"


with plain_errors():
    COMMAND = CommandLine(sys.argv[1:])
    SETTINGS = Settings(config)

STARTED = time.time()
PROGRESS = Progress()
# Other steps are short, and others wait for them. A batch that compiles comes next.
STEP_PRIORITY = 3
FOLDER = f"{SETTINGS.results}/{{study}}"


wildcard_constraints:
    study="|".join(map(re.escape, SETTINGS.studies)),
    batch=BATCH_NAME,
    figure="[^/]+",


@cache
def study_state(name):
    plan_file = Path(rules.plan_study.output.plan.replace("{study}", name))
    return StudyState(SETTINGS.studies[name], plan_file.parents[1], SETTINGS)


def run_script(name):
    """The command for scripts/NAME.py. The `script` directive fails if Python's path has a space.

    Snakemake tracks no parameter that takes `output`, so a moved environment reruns nothing.
    """
    return lambda wildcards, output: shlex.join([sys.executable, str(SCRIPTS / f"{name}.py")])


def as_inputs(paths):
    """These paths hold a module's `prefix` already, and `local` keeps it from being added again."""
    return [local(str(path)) for path in paths]


def by_content(files):
    """The plan knows from their contents what is stale, and a copy changes their times.

    Only if a job is forced does Snakemake itself have to pass the change on.
    """
    return files if COMMAND.forces_any else ancient(files)


def in_each_study(files_of):
    return lambda wildcards: [file for name in SETTINGS.studies for file in files_of(name)]


def plan_for(step):
    """The plan. Its being saved anew reruns a step only if the step is stale.

    Or if it is forced: Snakemake drops a forced job that follows another by `ancient` inputs alone.
    """

    def plan(wildcards):
        state = study_state(wildcards.study)
        (path,) = as_inputs([state.folder / PLAN])
        is_forced = COMMAND.forces("draw_figure" if "/" in step else step)
        is_stale = step.format(**wildcards) not in state.current
        if "/" not in step and (is_stale or is_forced or COMMAND.forces_all):
            state.wanted.add(step)
        return path if is_forced or is_stale else ancient(path)

    return plan


def data_files(wildcards):
    """The study and the files that it reads. The plan has their hashes, so times do not count."""
    return ancient(as_inputs(study_state(wildcards.study).data_files()))


def if_study_has(step, files):
    """These files, unless the study has no use for the step that writes them."""

    def inputs(wildcards):
        has_step = step in study_state(wildcards.study).plan.keys
        return by_content(expand(files, study=wildcards.study) if has_step else [])

    return inputs


def advice_for_own_tables(wildcards):
    advice = if_study_has("recommend_mix", rules.recommend_mix.output.recommendations)
    return advice(wildcards) if study_state(wildcards.study).plan.design.tables else []


def tables(*names):
    paths = (f"{FOLDER}/tables/{name}.csv" for name in names)
    return [report(path, category="{study}", subcategory="tables") for path in paths]


def cluster_resources(step):
    """Slurm would take a site's default `mem_mb_per_cpu` in place of `mem_mb`, so it is unset."""

    def estimate(resource):

        def amount(wildcards, input, attempt):
            size = study_state(wildcards.study).job_size(step, wildcards.get("batch"))
            return request(*size, attempt)[resource]

        return amount

    return {"mem_mb": estimate("mem_mb"), "runtime": estimate("runtime"), "mem_mb_per_cpu": None}


def survey_source(wildcards):
    return ancient(as_inputs(study_state(wildcards.study).survey_files()))


def run_files(wildcards):
    return by_content(as_inputs(study_state(wildcards.study).plan.run_files()))


def for_batch(name):
    """An input of `simulate`. Runs are named by all that decides them, so times do not count.

    Stored runs do without an input that has been deleted, or making it would simulate them again.
    """

    def inputs(wildcards):
        state = study_state(wildcards.study)
        plan = state.plan_of(wildcards.batch)
        paths = plan.trial_files(wildcards.batch) if name == "trials" else [plan.folder / name]
        is_stored = plan.run_file(wildcards.batch).exists()
        files = as_inputs(path for path in paths if path.exists() or not is_stored)
        is_forced = COMMAND.forces("simulate", f"{wildcards.batch}.npz")
        if is_forced or COMMAND.forces_all or not is_stored:
            state.wanted.add(wildcards.batch)
        return files if is_forced else ancient(files)

    return inputs


@cache
def compiling_batches():
    return list(compilers(map(study_state, SETTINGS.studies)).values())


def batch_priority(wildcards, input, attempt):
    """Each duel loop is compiled early by one batch, so that the others do not wait for it."""
    return 2 if wildcards.batch in compiling_batches() else 1


def jobs_to_run():
    states = map(study_state, SETTINGS.studies)
    return [job for state in states for job in state.jobs(compiling_batches())]


def step_notes(wildcards):
    return by_content(as_inputs(study_state(wildcards.study).notes_files()))


def further_table_inputs(wildcards):
    """Those of the steps that may write it. It need not be looked for again if it is current."""
    state = study_state(wildcards.study)
    paths = as_inputs(state.notes_files()[: 1 if wildcards.part == "matrices" else None])
    return ancient(paths) if f"{wildcards.part}/{wildcards.file}" in state.current_files else paths


def every_table(name):
    state = study_state(name)
    return as_inputs([*state.notes_files(), *state.current_in("tables", "matrices")])


def every_figure(name):
    """Those that are drawn are named, so that Snakemake knows them. Forced, each would be a job."""
    state = study_state(name)
    drawn = [] if COMMAND.forces_any else state.current_in("figures")
    return as_inputs([state.folder / "report.html", *drawn])


def reports_are_current():
    states = map(study_state, SETTINGS.studies)
    return not COMMAND.forces_any and all("write_report" in state.current for state in states)


def reports_due(wildcards):
    """Current reports are no inputs, or a run of other studies would count as a change."""
    return [] if reports_are_current() else in_each_study(every_figure)(wildcards)


def front_page(wildcards):
    """An input of `all`, unless a report is due: two runs at once then share no output."""
    page = Path(rules.write_front_page.output.page)
    return as_inputs([page] if reports_are_current() and not is_users_own(page) else [])


def front_page_trigger(wildcards):
    page = Path(rules.write_front_page.output.page)
    if is_users_own(page):
        sys.exit(f"Error: {page} is your own. Move it away to get the front page.")
    is_due = not reports_are_current() or is_outdated(page.parent)
    trigger = as_inputs([trigger_for(page, is_due)])
    return trigger if is_due else ancient(trigger)
