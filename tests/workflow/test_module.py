"""The workflow as a module of a user's own, where neither our profile nor our handlers apply."""

import shutil
import subprocess
import sys

from problems import ROOT
from workflows import rows, rules_run, small_study, write_study

SNAKEFILE = """
module duel:
    snakefile: {snakefile!r}
    config: {{"study": "study.yaml", "results": "out"}}
    {prefix}

use rule * from duel as duel_*

rule all:
    default_target: True
    input: rules.duel_all.input, "copy.csv"

rule copy:
    input: "{folder}/tables/regret.csv"
    output: "copy.csv"
    shell: "cp {{input}} {{output}}"
"""


def run(folder, *targets):
    done = subprocess.run(
        [sys.executable, "-m", "snakemake", "--cores", "2", *targets],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def prepare(folder, results="out/study", prefix=""):
    text = SNAKEFILE.format(snakefile=str(ROOT / "Snakefile"), prefix=prefix, folder=results)
    (folder / "Snakefile").write_text(text)
    study = small_study(policies={"uniform": {"algorithm": "uniform"}}, objectives=["borda"])
    study["instances"]["shop"] |= {"preferences": {"dataset": "cars"}, "costs": {"mean": 0.3}}
    write_study(folder / "study.yaml", study)
    return study


def test_it_makes_everything_once_under_its_prefix_and_nothing_stays_stale(tmp_path):
    study = prepare(tmp_path, "mine/out/study", 'prefix: "mine"')
    assert {"duel_preprocess_survey", "duel_simulate", "copy"} <= set(rules_run(run(tmp_path)))
    assert (tmp_path / "mine/out/study/report.html").is_file()
    assert not (tmp_path / "out").exists()
    assert "Nothing to be done" in run(tmp_path)
    first = rows(tmp_path / "copy.csv")

    write_study(tmp_path / "study.yaml", study | {"seed": 4})
    run(tmp_path, "copy.csv")
    assert rows(tmp_path / "copy.csv") != first
    assert "Nothing to be done" in run(tmp_path, "copy.csv")

    write_study(tmp_path / "study.yaml", study)
    assert "duel_simulate" not in rules_run(run(tmp_path, "copy.csv"))
    assert rows(tmp_path / "copy.csv") == first

    shutil.rmtree(tmp_path / ".snakemake")
    write_study(tmp_path / "study.yaml", study | {"repetitions": 2})
    assert "duel_simulate" not in rules_run(run(tmp_path, "copy.csv"))
    assert rows(tmp_path / "copy.csv")[0]["repetitions"] == "2"


def test_it_needs_no_prefix(tmp_path):
    prepare(tmp_path)
    output = run(tmp_path, "--dry-run")
    assert {"duel_preprocess_survey", "duel_simulate", "copy"} <= set(rules_run(output))
    assert "output: out/study/report.html" in output
