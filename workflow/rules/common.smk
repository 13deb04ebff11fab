# Snakemake goes by times, and a copied folder has lost them. So each study's plan tells from the
# files' contents which steps are stale, and these functions pass that on: an input is `ancient`
# unless its rule must run again. docs/architecture.md has the details.
import re
import shlex
import sys
import time
from functools import cache
from pathlib import Path

import duelbudget_checkout

from duelbudget.api import front_page
from duelbudget.pipeline.command_line import CommandLine
from duelbudget.pipeline.failures import explain_at_exit, plain_errors
from duelbudget.pipeline.lock import lock
from duelbudget.pipeline.progress import Progress
from duelbudget.pipeline.resources import batch_size, request, step_size
from duelbudget.pipeline.runs import BATCH_NAME
from duelbudget.pipeline.settings import Settings
from duelbudget.pipeline.workflow import StudyState, Workload
from duelbudget.support.locations import ROOT, SCRIPTS


configfile: ROOT / "config" / "config.yaml"


with plain_errors():
    COMMAND = CommandLine(sys.argv[1:])
    SETTINGS = Settings(config)

STARTED = time.time()
WORKLOAD, PROGRESS = Workload(), Progress()
FOLDER = f"{SETTINGS.results}/{{study}}"
# The steps are short, and much waits for them. So do other batches for one that compiles a loop.
STEP_PRIORITY, COMPILING_PRIORITY, BATCH_PRIORITY = 3, 2, 1


wildcard_constraints:
    study="|".join(map(re.escape, SETTINGS.studies)),
    batch=BATCH_NAME,
    figure="[^/]+",


def path_of(output, study):
    return Path(output.replace("{study}", study))


@cache
def state_of(study):
    folder = path_of(rules.plan_study.output.plan, study).parents[1]
    return StudyState(SETTINGS.studies[study], folder, SETTINGS)


def inputs(paths, triggers):
    """The paths hold a module's `prefix` already, and `local` keeps it from being added again."""
    files = [local(str(path)) for path in paths]
    return files if triggers else ancient(files)


# Inputs that say whether a rule must run. Snakemake would drop a forced job that follows another
# by `ancient` inputs alone, so these heed the command line too.


@cache
def draft_of(study):
    state = state_of(study)
    is_due = state.is_outdated(COMMAND.forces_any) or front_page.is_outdated(state.folder.parent)
    return state.write_draft(is_due, afresh=COMMAND.forces("simulate"))


def draft(wildcards):
    return inputs([draft_of(wildcards.study)], triggers=True)


def plan_for(step):

    def plan(wildcards):
        state = state_of(wildcards.study)
        if step not in state.plan.keys:
            sys.exit(f"Error: {state.file} has no use for {step}, and so makes none of its files.")
        is_due = step not in state.current or COMMAND.forces(step)
        if is_due:
            WORKLOAD.add_step(state.plan, step)
        return inputs([path_of(rules.plan_study.output.plan, wildcards.study)], triggers=is_due)

    return plan


def plan_for_figure(wildcards):
    is_current = f"figures/{wildcards.figure}" in state_of(wildcards.study).current
    is_due = not is_current or COMMAND.forces("draw_figure")
    return inputs([path_of(rules.plan_study.output.plan, wildcards.study)], triggers=is_due)


def for_batch(output):
    return lambda wildcards: batch_inputs(wildcards, [path_of(output, wildcards.study)])


def trial_files(wildcards):
    plan = state_of(wildcards.study).plan_of(wildcards.batch)
    return batch_inputs(wildcards, plan.trial_files(wildcards.batch))


def batch_inputs(wildcards, paths):
    """Runs are named by all that decides them, so they are never stale."""
    plan = state_of(wildcards.study).plan_of(wildcards.batch)
    file = plan.run_file(wildcards.batch)
    is_forced = COMMAND.forces("simulate", file.name)
    if is_forced or not file.exists():
        WORKLOAD.add_batch(plan, wildcards.batch)
    if file.exists():  # making a lost input again would simulate the stored runs again
        paths = [path for path in paths if path.exists()]
    return inputs(paths, triggers=is_forced)


def further_table_inputs(wildcards):
    """The notes of the steps that may write it. The matrices come from the first."""
    state = state_of(wildcards.study)
    notes = state.notes_files()[:1] if wildcards.part == "matrices" else state.notes_files()
    is_current = state.folder / wildcards.part / wildcards.file in state.current_files
    return inputs(notes, triggers=not is_current)


# Inputs that carry the data. Only after a forced job does Snakemake have to pass a change on.


def by_content(files):
    return files if COMMAND.forces_any else ancient(files)


def data_files(wildcards):
    return inputs(state_of(wildcards.study).data_files(), triggers=False)


def survey_source(wildcards):
    state = state_of(wildcards.study)
    files = (file for file in state.data_files() if str(file.parent) == state.plan.design.survey)
    return inputs(files, triggers=False)


def if_study_has(step, outputs):

    def files(wildcards):
        has_step = step in state_of(wildcards.study).plan.keys
        return by_content(expand(outputs, study=wildcards.study)) if has_step else []

    return files


def advice_for_own_tables(wildcards):
    advice = if_study_has("recommend_mix", rules.recommend_mix.output.recommendations)
    return advice(wildcards) if state_of(wildcards.study).plan.design.tables else []


def run_files(wildcards):
    return inputs(state_of(wildcards.study).plan.run_files(), triggers=COMMAND.forces_any)


def notes_files(wildcards):
    return inputs(state_of(wildcards.study).notes_files(), triggers=COMMAND.forces_any)


# Targets. They name the current files that no rule lists, so that Snakemake knows those too.


def every_table(wildcards):
    files = []
    for state in map(state_of, SETTINGS.studies):
        files += state.notes_files() + state.current_in("tables") + state.current_in("matrices")
    return inputs(files, triggers=True)


def every_figure(wildcards):
    files = []
    for state in map(state_of, SETTINGS.studies):
        files.append(state.folder / "report.html")
        if not COMMAND.forces_any:  # or each figure would be a job
            files += state.current_in("figures")
    return inputs(files, triggers=True)


def reports_for_front_page(wildcards):
    if front_page.is_users_own(page := Path(rules.write_front_page.output.page)):
        sys.exit(f"Error: {page} is your own. Move it away to get the front page.")
    return by_content(every_figure(wildcards))


# The other directives.


def tables(*names):
    paths = (f"{FOLDER}/tables/{name}.csv" for name in names)
    return [report(path, category="{study}", subcategory="tables") for path in paths]


def run_script(name):
    """The command for scripts/NAME.py. The `script` directive fails if Python's path has a space.

    Snakemake tracks no parameter that takes `output`, so a moved environment reruns nothing.
    """
    return lambda wildcards, output: shlex.join([sys.executable, str(SCRIPTS / f"{name}.py")])


def cluster_resources(step):

    def needs(wildcards, attempt):
        state = state_of(wildcards.study)
        if step == "simulate":
            return request(*batch_size(state.plan_of(wildcards.batch), wildcards.batch), attempt)
        return request(*step_size(state.plan, step), attempt)

    return {
        "mem_mb": lambda wildcards, input, attempt: needs(wildcards, attempt)["mem_mb"],
        "runtime": lambda wildcards, input, attempt: needs(wildcards, attempt)["runtime"],
        "mem_mb_per_cpu": None,  # Slurm would take a site's default in place of `mem_mb`
    }


def batch_priority(wildcards, input, attempt):
    return COMPILING_PRIORITY if wildcards.batch in WORKLOAD.compilers.values() else BATCH_PRIORITY
