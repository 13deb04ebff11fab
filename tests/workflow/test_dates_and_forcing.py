"""No date of a file hides a change or fails a job, and no job that is due is skipped."""

import os
import subprocess
import sys
import time

import pytest
from problems import ROOT
from workflows import rows, rules_run

from duelbudget.pipeline.command_line import CommandLine
from duelbudget.pipeline.settings import Settings
from duelbudget.pipeline.workflow import StudyState

MODULE = """
module duel:
    snakefile: {snakefile!r}
    config: {{"study": "study.yaml"}}

use rule * from duel as duel_*

rule copy:
    input: "results/study/tables/regret.tex"
    output: "copy.tex"
    shell: "cp {{input}} {{output}}"
"""


def state(project, *arguments):
    settings = Settings({"study": project.folder / "study.yaml"})
    return StudyState(settings.studies["study"], project.results, settings, CommandLine(arguments))


def date(folder, seconds):
    for file in folder.rglob("*"):
        os.utime(file, (seconds, seconds))


def test_a_project_that_was_unzipped_in_an_earlier_time_zone_runs(project):
    project.edit("study.yaml", "repetitions: 6", "repetitions: 2")
    date(project.folder, ahead := int(time.time()) + 36_000)
    (project.results / "tables/recommendation.csv").unlink()  # its rule reads the user's data
    project.run("tables")
    assert project.rules == {"recommend_mix", "assemble_tables"}
    assert rows(project.results / "tables/regret.csv")[0]["repetitions"] == "2"
    assert (project.folder / "votes.csv").stat().st_mtime == ahead


@pytest.mark.parametrize("seconds", [0, 315_532_800, 4_000_000_000], ids=["0", "1980", "2096"])
def test_a_draft_that_is_due_is_newer_than_the_results_and_not_ahead(project, monkeypatch, seconds):
    monkeypatch.chdir(project.folder)
    (own := project.results / "figures/my own.png").touch()
    date(project.results, seconds)
    drafted = state(project).write_draft(is_due=True).stat().st_mtime
    for pattern in ("store/*.json", "runs/*", "tables/*"):
        for file in project.results.glob(pattern):
            assert 0 < file.stat().st_mtime < drafted <= time.time()
    assert own.stat().st_mtime == seconds


@pytest.mark.parametrize(
    ("arguments", "due"),
    [
        ("-f results/study/report.html", {"write_report"}),
        ("-R ./results/study/figures/spend.pdf", {"figures/spend"}),
        ("-R write_report --until simulate", {"write_report"}),
        ("-f results/other/report.html", set()),
        ("results/study/report.html", set()),
    ],
)
def test_what_is_forced_by_rule_or_by_path_is_due_and_nothing_else(project, arguments, due):
    forced = state(project, *arguments.split())
    assert forced.current.keys() - forced.kept.keys() == due
    assert forced.is_outdated() == bool(due)
    assert not forced.forces_runs


def test_a_users_rule_is_not_skipped_when_only_the_plan_changes(project):
    (project.folder / "Snakefile").write_text(MODULE.format(snakefile=str(ROOT / "Snakefile")))
    project.edit("study.yaml", "seed: 3", "seed: 3\ndescription: New.")
    command = [sys.executable, "-m", "snakemake", "--dry-run", "copy.tex"]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, check=True)
    planned = rules_run(done.stdout + done.stderr)
    assert "copy" in planned
    assert "duel_simulate" not in planned


def test_a_missing_file_of_runs_can_be_the_target(project):
    project.edit("study.yaml", "seed: 3", "seed: 4")
    project.run(str(project.plan().run_files()[0].relative_to(project.folder)), "--dry-run")
    assert project.rules == {"simulate"}
