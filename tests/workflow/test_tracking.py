"""Edits that are easy to miss rerun what they change, and edits that change nothing do not."""

import json
import os
import py_compile
import re
import shutil
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from projects import MINE
from workflows import contents, rows, small_study, snakemake, write_study

ON_ARM_1 = pytest.approx(300 * 2 * 0.55, rel=0.01)
MINE_ALONE = {("shop", "mine"), ("voted", "mine")}
READING = """\
import importlib, pathlib, sys
from chooser import ARM

HERE = pathlib.Path(__file__).parent
sys.path.append(str(HERE / "lib"))

class Mine:
    def __init__(self, setting, rng): pass
    def update(self, x, y, won, u, v): pass
    def select(self):
        arm = max(ARM, importlib.import_module("late").ARM, int((HERE / "arm.txt").read_text()))
        return arm, arm
"""


def test_a_repointed_link_to_a_policy_reruns_it(project):
    link = project.folder / "mine.py"
    link.rename(project.folder / "first.py")
    (project.folder / "second.py").write_text(MINE.replace("ARM, ARM", "1, 1"))
    link.symlink_to("first.py")
    assert not project.to_simulate()

    link.unlink()
    link.symlink_to("second.py")
    project.run("tables")
    assert (project.simulated, project.reward("mine")) == (MINE_ALONE, ON_ARM_1)


def test_a_policys_late_helper_data_file_and_package_are_tracked(project, monkeypatch):
    """The policy has a BOM, and its helper has old bytecode."""
    site = project.folder.parent / "site-packages"

    def install(version, arm):
        shutil.rmtree(site, ignore_errors=True)
        (record := site / f"chooser-{version}.dist-info").mkdir(parents=True)
        (record / "METADATA").write_text(f"Name: chooser\nVersion: {version}\n")
        (site / "chooser.py").write_text(f"ARM = {arm}\n")

    install("1.0", 2)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.syspath_prepend(site)
    (project.folder / "mine.py").write_text(READING, encoding="utf-8-sig")
    (project.folder / "arm.txt").write_text("2")
    (project.folder / "lib").mkdir()
    (project.folder / "lib/late.py").write_text("ARM = 2\n")
    py_compile.compile(project.folder / "lib/late.py")
    project.run("tables")
    project.run("tables")
    assert "Nothing to be done" in project.output

    for name in ("lib/late.py", "arm.txt"):
        project.edit(name, "2", "1")
        assert project.to_simulate() == MINE_ALONE
        project.edit(name, "1", "2")
        assert not project.to_simulate()
    install("1.1", 1)
    assert project.to_simulate() == MINE_ALONE

    for name in ("lib/late.py", "arm.txt"):
        project.edit(name, "2", "1")
    project.edit("study.yaml", "repetitions: 6", "repetitions: 7")
    project.run()
    # Old runs never join new ones.
    assert {(b.start, b.stop) for b in project.blocks if b.policy == "mine"} == {(0, 7)}
    assert project.reward("mine") == ON_ARM_1
    manifest = json.loads((project.results / "manifest.json").read_text())
    dependencies = manifest["policy_dependencies"]["mine.py"]
    assert dependencies["arm.txt"] == sha256(b"1").hexdigest()
    assert dependencies["package:chooser"].startswith("1.1")


@pytest.mark.parametrize("rule", ["solve_optima", "simulate", "write_report"])
def test_an_edited_script_reruns_its_rule(project, rule):
    project.copy_the_code()
    project.edit(f"scripts/{rule}.py", "\nwith job(", "\nprint()\nwith job(")
    project.run("--dry-run")
    assert rule in project.rules
    assert "build_matrices" not in project.rules


def test_comments_docstrings_and_reworded_errors_simulate_nothing(project):
    project.copy_the_code()
    for file in (*project.folder.glob("src/**/*.py"), *project.folder.glob("scripts/*.py")):
        text = re.sub(r'(\A|:\n *)"""', r'\1"""Edited.\n', file.read_text())
        text = re.sub(r'(raise InputError\(\s*f?")', r"\1Alas, ", text)
        file.write_text(f"# A comment.\n{text}\n# Another.\n")
    project.run("--dry-run")
    assert "assemble_tables" in project.rules
    assert "simulate" not in project.rules


def test_forced_runs_replace_those_of_earlier_settings_too(project, finished, monkeypatch):
    project.edit("study.yaml", "seed: 3", "seed: 4")
    project.run("results/study/tables/regret.csv", "--forcerun", "simulate")
    assert not contents(project.results / "runs").keys() & contents(finished.results / "runs")

    shutil.copytree(finished.results / "runs", project.results / "runs", dirs_exist_ok=True)
    monkeypatch.setenv("ARM", "1")
    (project.results / "store/problems.npz").touch()  # so that an earlier rule runs too
    project.run("tables", "--forcerun", "simulate")
    assert project.reward("mine") == ON_ARM_1
    project.edit("study.yaml", "seed: 4", "seed: 3")
    assert project.to_simulate() == project.simulated > MINE_ALONE


def test_a_data_file_that_is_edited_and_restored_while_another_is_read_is_noticed(tmp_path):
    """The first file's download stands for a long read. During it, the second file is edited."""
    votes, true = tmp_path / "votes.csv", "winner,loser,count\na,b,9\nb,a,1\n"
    edits = iter([true.replace("a,b,9\nb,a,1", "a,b,1\nb,a,9"), true])

    class Editing(BaseHTTPRequestHandler):
        def do_GET(self):
            votes.write_text(next(edits))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(true.encode())

    votes.write_text(true)
    with HTTPServer(("127.0.0.1", 0), Editing) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        fetched = {"url": f"http://127.0.0.1:{server.server_port}/v.csv"}
        fetched["sha256"] = sha256(true.encode()).hexdigest()
        files = {"a": {"file": "a.csv", **fetched}, "b": {"file": "votes.csv"}}
        files["c"] = {"file": "c.csv", **fetched}
        size = {"costs": {"mean": 1}, "horizon": 9, "budget": 99}
        instances = {name: {"preferences": file, **size} for name, file in files.items()}
        write_study(tmp_path / "study.yaml", {"instances": instances})
        output = snakemake(tmp_path, "results/study/matrices/b.csv", succeeds=False)
        server.shutdown()
    assert "votes.csv changed while it was being read" in output
    assert votes.read_text() == true
    snakemake(tmp_path, "results/study/matrices/b.csv")
    assert rows(tmp_path / "results/study/matrices/b.csv")[0]["b"] == "0.9"


def test_another_study_of_the_same_name_is_refused_and_deletes_nothing(project):
    other = write_study(project.folder / "other/study.yaml", small_study())
    before = project.snapshot()
    project.run(study=other, succeeds=False)
    assert "results/study holds the results of" in project.output
    assert project.snapshot() == before


def test_a_comment_in_a_style_file_reaches_the_manifest(project):
    style = project.folder / "paper.mplstyle"
    style.write_text("font.size: 9\n")
    project.edit("study.yaml", "seed: 3", "seed: 3\nstyle: {file: paper.mplstyle}")
    before = project.plan()
    style.write_text("font.size: 9  # as the journal asks\n")
    after = project.plan()
    changed = [step for step in after.keys if after.key_of(step) != before.key_of(step)]
    assert changed == ["write_report"]
