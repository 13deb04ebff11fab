# Snakemake goes by times, and a copied folder has lost them. So the study's plan tells from the
# files' contents which steps are due, and the rules' inputs pass that on:
#
# - Data is `ancient`. It orders the jobs, and starts none.
# - The plan is an ordinary input of a step that is due, and `ancient` for any other.
# - `plan_study` rewrites the plan whenever such a step has outputs to replace, and so starts it.
#
# docs/architecture.md has the details.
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
from duelbudget.pipeline.workflow import StudyState, Workload, files_of, is_dated_ahead
from duelbudget.support.locations import ROOT, SCRIPTS


configfile: ROOT / "config" / "config.yaml"


with plain_errors():
    COMMAND = CommandLine(sys.argv[1:])
    SETTINGS = Settings(config)

IS_MODULE = not ROOT.samefile(workflow.basedir)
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


def plan_file(study):
    return path_of(rules.plan_study.output.plan, study)


@cache
def state_of(study):
    return StudyState(SETTINGS.studies[study], plan_file(study).parents[1], SETTINGS, COMMAND)


def inputs(paths, triggers):
    """The paths hold a module's `prefix` already, and `local` keeps it from being added again."""
    files = [local(str(path)) for path in paths]
    return files if triggers else ancient(files)


# What is due. Snakemake skips a job, even a forced one, that follows a running job only through
# `ancient` inputs. So a forced step is due. In a module every step is due with the plan, or the
# user's own rules would be skipped with the steps that they follow.


@cache
def plan_is_due(study):
    state = state_of(study)
    return state.is_outdated() or front_page.is_outdated(state.folder.parent)


def kept_steps(study):
    return {} if IS_MODULE and plan_is_due(study) else state_of(study).kept


@cache
def kept_files(study):
    return files_of(kept_steps(study).values())


# Inputs that start a job if it is due.


@cache
def draft_of(study):
    with plain_errors():
        return state_of(study).write_draft(plan_is_due(study))


def draft(wildcards):
    return inputs([draft_of(wildcards.study)], triggers=plan_is_due(wildcards.study))


def plan_for(step):

    def plan(wildcards):
        state = state_of(wildcards.study)
        if step not in state.plan.keys:
            sys.exit(f"Error: {state.file} has no use for {step}, and so makes none of its files.")
        is_due = step not in kept_steps(wildcards.study)
        if is_due:
            WORKLOAD.add_step(state.plan, step)
        return inputs([plan_file(wildcards.study)], triggers=is_due)

    return plan


def plan_for_figure(wildcards):
    is_due = f"figures/{wildcards.figure}" not in kept_steps(wildcards.study)
    return inputs([plan_file(wildcards.study)], triggers=is_due)


def for_batch(output):
    return lambda wildcards: batch_inputs(wildcards, [path_of(output, wildcards.study)])


def trial_files(wildcards):
    plan = state_of(wildcards.study).plan_of(wildcards.batch)
    return batch_inputs(wildcards, plan.trial_files(wildcards.batch))


def batch_inputs(wildcards, paths):
    """Runs are named by all that decides them, so they are missing or forced, but never stale."""
    plan = state_of(wildcards.study).plan_of(wildcards.batch)
    file = plan.run_file(wildcards.batch)
    is_due = not file.exists() or COMMAND.forces("simulate", file.name)
    if is_due:
        WORKLOAD.add_batch(plan, wildcards.batch)
    if file.exists():  # making a lost input again would simulate the stored runs again
        paths = [path for path in paths if path.exists()]
    return inputs(paths, triggers=is_due)


def run_files(wildcards):
    state = state_of(wildcards.study)
    return inputs(state.plan.run_files(), triggers=state.forces_runs)


def further_table_inputs(wildcards):
    """The notes of the steps that may write it. The matrices come from the first."""
    state = state_of(wildcards.study)
    notes = state.notes_files()[:1] if wildcards.part == "matrices" else state.notes_files()
    is_due = state.folder / wildcards.part / wildcards.file not in kept_files(wildcards.study)
    return inputs(notes, triggers=is_due)


# Inputs that carry the data.


def data_files(wildcards):
    """The user's files keep their times, so one that is dated ahead is left out."""
    files = state_of(wildcards.study).data_files()
    return inputs([file for file in files if not is_dated_ahead(file)], triggers=False)


def survey_files(wildcards):
    survey = state_of(wildcards.study).plan.design.survey
    return [file for file in data_files(wildcards) if str(Path(file).parent) == survey]


def if_study_has(step, outputs):

    def files(wildcards):
        if step not in state_of(wildcards.study).plan.keys:
            return []
        files = expand(outputs, study=wildcards.study)
        return ancient(files) if step in kept_steps(wildcards.study) else files

    return files


def advice_for_own_tables(wildcards):
    advice = if_study_has("recommend_mix", rules.recommend_mix.output.recommendations)
    return advice(wildcards) if state_of(wildcards.study).plan.design.tables else []


def notes_files(wildcards):
    return inputs(state_of(wildcards.study).notes_files(), triggers=False)


# Targets. They name the kept files that no rule lists, so that Snakemake knows those too.


def kept_in(study, subfolder):
    folder = state_of(study).folder / subfolder
    return sorted(file for file in kept_files(study) if folder in file.parents)


def every_table(wildcards):
    files = []
    for study in SETTINGS.studies:
        files += state_of(study).notes_files()
        files += kept_in(study, "tables") + kept_in(study, "matrices")
    return inputs(files, triggers=True)


def every_figure(wildcards):
    files = []
    for study in SETTINGS.studies:
        files += [state_of(study).folder / "report.html", *kept_in(study, "figures")]
    return inputs(files, triggers=True)


def reports_for_front_page(wildcards):
    if front_page.is_users_own(page := Path(rules.write_front_page.output.page)):
        sys.exit(f"Error: {page} is your own. Move it away to get the front page.")
    return ancient(every_figure(wildcards))


# The other directives.


def tables(*names):
    paths = (f"{FOLDER}/tables/{name}.csv" for name in names)
    return [report(path, category="{study}", subcategory="tables") for path in paths]


def run_script(name):
    """The command for scripts/NAME.py. The `script` directive fails if Python's path has a space.

    Snakemake tracks no parameter that takes `output`, so a moved environment reruns nothing.
    """
    return lambda wildcards, output: shlex.join([sys.executable, str(SCRIPTS / f"{name}.py")])


def data_paths(wildcards, output):
    """For a script: all of the study's files, whatever their times."""
    return list(map(str, state_of(wildcards.study).data_files()))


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
