"""Snakemake's own flags do what its users expect."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from projects import study
from workflows import SHOP, contents, small_study, snakemake, write_study

from duelbudget import InputError
from duelbudget.pipeline.command_line import CommandLine
from duelbudget.pipeline.lock import lock
from duelbudget.pipeline.settings import Settings


def users_files(results):
    parts = ("tables/*", "figures/*", "matrices/*", "report.html")
    return {str(file.relative_to(results)) for part in parts for file in results.glob(part)}


def listed(summary):
    return set(
        re.findall(r"^results/study/((?:tables|figures|matrices|report)\S+)\t", summary, re.M)
    )


def duelbudget(project, *arguments):
    done = subprocess.run(
        [sys.executable, "-m", "duelbudget", "run", "study.yaml", *arguments],
        cwd=project.folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_listing_writes_nothing_and_works_while_a_run_holds_the_folder(project):
    project.edit("study.yaml", "seed: 3", "seed: 4")
    lock(project.results)
    before = project.snapshot()
    for flag, shown in [
        ("-n", "rule simulate:"),
        ("--list-rules", "solve_optima"),
        ("--summary", "results/study/tables/regret.csv"),
    ]:
        project.run(flag)
        assert shown in project.output
    graph = duelbudget(project, "--dag").strip()
    assert graph.startswith("digraph") and graph.endswith("}")
    assert project.snapshot() == before


def test_the_summary_lists_the_outputs_and_delete_all_output_removes_them(project):
    made = users_files(project.results)
    project.run("--summary")
    assert listed(project.output) == made

    (project.results / "figures/my own.png").touch()
    project.run("--delete-all-output")
    assert users_files(project.results) == {"figures/my own.png"}


def test_touch_deletes_nothing_and_makes_nothing_stale_look_current(project):
    made = users_files(project.results)
    project.edit("study.yaml", "seed: 3", "seed: 4")
    project.run("--touch")
    assert users_files(project.results) == made
    project.run("-n")
    assert {"simulate", "assemble_tables", "write_report"} <= project.rules


def test_snakemakes_own_report_holds_the_figures_and_tables(project):
    project.run("--report", "theirs.html")
    page = (project.folder / "theirs.html").read_text()
    for name in ("regret_borda.png", "regret.csv"):
        assert name in page


def test_the_command_prints_the_table_of_the_directory_that_it_ran_in(project):
    other = study() | {"policies": {"elsewhere": {"algorithm": "uniform"}}}
    write_study(project.folder / "study.yaml", other)
    printed = duelbudget(project, "results/study/tables/regret.csv", "-d", "other")
    assert "elsewhere" in printed
    assert "vigilant" not in printed
    assert "Tables and figures are in other/results/study" in printed


def test_the_jobs_do_not_depend_on_the_cores(tmp_path):
    long = SHOP | {"horizon": 10**6, "budget": 10**6}  # about a minute of work
    write_study(tmp_path / "study.yaml", small_study(repetitions=600, instances={"shop": long}))
    few, many = (
        set(re.findall(r"runs/\w+\.npz", snakemake(tmp_path, "-n", cores=n))) for n in (1, 8)
    )
    assert few == many
    assert len(few) > 4


def test_a_sites_memory_per_core_does_not_replace_what_a_job_needs(project):
    project.edit("study.yaml", "seed: 3", "seed: 4")
    site = "--profile", "slurm", "--default-resources", "slurm_account=lab", "mem_mb_per_cpu=500"
    printed = duelbudget(project, "-nR", "simulate", *site)  # short flags may be joined
    for rule in ("simulate", "assemble_tables"):
        asked = re.search(rf"rule {rule}:.*?resources: (.*?)$", printed, re.S | re.M)[1]
        assert "mem_mb_per_cpu" not in asked
        assert int(re.search(r"mem_mb=(\d+)", asked)[1]) >= 800


@pytest.mark.parametrize("option", ["slurm-array-jobs", "default-storage-provider"])
def test_an_option_that_cannot_work_is_refused_by_name_wherever_it_is_given(tmp_path, option):
    (tmp_path / "config.yaml").write_text(f"jobs: 3\n{option}: all\n")
    for arguments in ([f"--{option}", "all"], [f"--{option}=all"], ["--profile", str(tmp_path)]):
        with pytest.raises(InputError, match=f"--{option} does not work here"):
            CommandLine(["--cores", "2", *arguments])


def test_a_job_that_a_profile_forces_counts_as_forced(tmp_path):
    (tmp_path / "config.yaml").write_text("forceall: false\nforcerun: [simulate]\n")
    for arguments in (["-pR", "duel_simulate"], ["--profile", str(tmp_path)]):
        command = CommandLine(arguments)
        assert command.forces("simulate")
        assert not command.forces("solve_optima")
    assert CommandLine(["-nF"]).forces("solve_optima")
    assert not CommandLine(["simulate", "--cores", "2", "-dfolder"]).forces("simulate")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"result": "x"}, "unknown key 'result'"),
        ({"studies": []}, "`studies` is empty"),
        ({"study": "paper", "results": None}, "`results` is empty"),
    ],
)
def test_a_bad_setting_is_named(config, message):
    with pytest.raises(InputError, match=message):
        Settings(config)


def test_snakemake_itself_stops_at_array_jobs_and_at_a_remote_folder(tmp_path):
    output = snakemake(tmp_path, "-n", "--slurm-array-jobs", "simulate", succeeds=False)
    # The plugin's lowest version has no such option.
    assert "array-jobs does not work here" in output or "arguments: --slurm-array-jobs" in output
    output = snakemake(tmp_path, study="published", config=["results=s3://lab/out"], succeeds=False)
    assert "Storage plugins are not supported" in output


def test_a_home_that_cannot_be_written_is_tolerated(project, finished, monkeypatch):
    nowhere = project.folder / "helper.py" / "home"  # not even root can make a folder in a file
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setitem(os.environ, name, str(nowhere))
    shutil.rmtree(project.results / "tables")
    project.edit("helper.py", "2", "1 + 1")
    project.run()
    assert contents(project.results / "tables") == contents(finished.results / "tables")


def test_lint_has_only_the_remarks_that_the_docs_explain(project):
    project.run("--lint", succeeds=False)
    assert set(re.findall(r"^    \* (.*):$", project.output, re.MULTILINE)) == {
        "Specify a conda environment or container for each rule.",
        "No log directive defined",
    }
