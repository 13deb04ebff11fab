"""The workflow keeps index.html true, and runs nothing for it when it is."""

import shutil
import subprocess
import sys

from problems import ROOT
from workflows import SHOP, write_study

MODULE = """
module duel:
    snakefile: {snakefile!r}
    config: {{"study": config["own"], "results": "out"}}
    prefix: "mine"

use rule * from duel as duel_*

rule all:
    default_target: True
    input: rules.duel_all.input
"""


def test_it_follows_the_folder(project, finished):
    index = project.folder / "results/index.html"
    first = (finished.folder / "results/index.html").read_bytes()
    assert b"Borda regret against OPT" in first

    shutil.copytree(project.results, project.results.with_name("other"))
    project.run()
    assert not project.rules
    assert b"other/report.html" in index.read_bytes()
    shutil.rmtree(project.results.with_name("other"))
    (project.results / "report.html").unlink()
    project.run("results/index.html")
    assert index.read_bytes() == first

    project.edit("study.yaml", "seed: 3", "seed: 4")
    project.run("results/study/store/plan.json")
    assert "No study in this folder is finished" in index.read_text()


def test_the_users_own_page_outlasts_every_command(project):
    (index := project.folder / "results/index.html").write_text("Mine.")
    project.run()
    assert "Nothing to be done" in project.output
    project.run("results/index.html", succeeds=False)
    assert "index.html is your own" in project.output
    project.run("--delete-all-output")
    assert index.read_text() == "Mine."


def test_two_runs_at_once_of_a_prefixed_module_share_one_page(tmp_path):
    (tmp_path / "Snakefile").write_text(MODULE.format(snakefile=str(ROOT / "Snakefile")))

    def run(*names):
        command = [sys.executable, "-m", "snakemake", "--cores", "1", "--config"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        runs = [subprocess.Popen([*command, f"own={n}.yaml"], cwd=tmp_path, **pipes) for n in names]
        said = "".join(each.communicate()[0] for each in runs)
        assert not any(each.returncode for each in runs), said
        return said

    for name in "ab":
        write_study(tmp_path / f"{name}.yaml", {"instances": {name: SHOP}})
    run("a", "b")
    text = (index := tmp_path / "mine/out/index.html").read_text()
    assert all(f"The best mix within the budget for {name} is" in text for name in "ab")
    index.unlink()
    run("a")
    assert index.read_text() == text
    assert "Nothing to be done" in run("b")
