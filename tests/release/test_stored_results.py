"""A results folder of each release opens, and the workflow carries on in it."""

import json
import shutil

import pandas as pd
import pytest
from problems import ROOT
from workflows import contents, keeps_released_rows, rows, snakemake

import duelbudget
from duelbudget.pipeline.planning import make_plan

RELEASE = ROOT / "tests/fixtures/release-0.1"
DIGITS = 6  # SciPy's versions differ in the ninth digit of Student's t, and so of an interval
SECOND = ROOT / "tests/fixtures/release-811b488"


def test_its_runs_are_those_that_its_study_gives_today():
    today = duelbudget.simulate(duelbudget.load(RELEASE / "shop.yaml"))
    blocks = [block for f in RELEASE.glob("shop/runs/*.npz") for block in duelbudget.read_runs(f)]
    scored = [block for block in blocks if block.purpose == "score"]
    assert (len(blocks), len(scored)) == (8, 4)
    for block in scored:
        runs = today.runs(block.instance, block.policy, **block.point)
        assert runs.reward[:, -1].tolist() == block.runs.reward[:, -1].tolist()


def test_a_run_in_it_keeps_every_number_and_every_stored_run(tmp_path):
    folder = shutil.copytree(RELEASE / "shop", tmp_path / "results/shop")
    snakemake(tmp_path, "tables", study=RELEASE / "shop.yaml")
    for table in RELEASE.glob("shop/tables/*.csv"):
        if table.stem != "comparison":  # its test allows for the best being chosen from the data
            assert keeps_released_rows(table, folder / "tables" / table.name, DIGITS), table.name
    for file in RELEASE.glob("shop/runs/*.npz"):
        assert (folder / "runs" / file.name).read_bytes() == file.read_bytes()
    assert not list(folder.glob("figures/*"))


def test_it_opens_whole_from_python():
    results = duelbudget.open_results(RELEASE / "shop")
    for name in ("regret", "opt", "plays", "tuning"):
        stored = pd.read_csv(RELEASE / f"shop/tables/{name}.csv").select_dtypes("number")
        today = results.table(name)[stored.columns].apply(pd.to_numeric)
        pd.testing.assert_frame_equal(today, stored, check_dtype=False)
    assert results.study.problem("shop", budget=100).arms == ("tea", "coffee", "water")
    trace = results.trace("shop", "tuned", 2, budget=160)
    assert len(trace) == results.runs("shop", "tuned", budget=160).rounds[2]
    assert {file.stem for file in RELEASE.glob("shop/figures/*")} <= set(results.figures)
    assert results.figure("sweep_shop_borda").axes[0].get_xlabel() == "budget B"


def test_a_folder_with_contexts_phases_and_a_recommendation_opens_whole(tmp_path):
    results = duelbudget.open_results(SECOND / "cafe", study_folder=SECOND)
    results.write_tables(tmp_path)
    for table in SECOND.glob("cafe/tables/*.csv"):
        assert keeps_released_rows(table, tmp_path / table.name, DIGITS), table.name
        assert len(rows(table)) == len(rows(tmp_path / table.name))
    assert results.study.problem("voted").situations.names == ("day", "night")
    assert set(results.figures) == {file.stem for file in SECOND.glob("cafe/figures/*")}
    assert results.figure("budget_curve_voted").axes
    assert len(results.trace("seasons", "own")) == results.runs("seasons", "own").rounds[0]


def test_a_run_in_it_replaces_its_outputs_and_keeps_its_runs(tmp_path):
    folder = shutil.copytree(SECOND / "cafe", tmp_path / "results/cafe")
    snakemake(tmp_path, "results/cafe/tables/opt.csv", study=SECOND / "cafe.yaml")
    assert not {"regret.csv", "report.html", "receipts"} & {f.name for f in folder.rglob("*")}
    assert contents(folder / "runs") == contents(SECOND / "cafe/runs")


def test_a_copy_is_the_same_study_though_more_of_its_files_are_tracked_now(tmp_path):
    folder = shutil.copytree(SECOND / "cafe", tmp_path / "cafe")
    saved = json.loads((folder / "store/plan.json").read_text())
    assert saved["design"]["inputs"].popitem()[0] != saved["design"]["path"]
    (folder / "store/plan.json").write_text(json.dumps(saved))
    assert make_plan(SECOND / "cafe.yaml", folder, tmp_path, None).folder == folder


def test_a_changed_file_in_it_is_named(tmp_path):
    folder = shutil.copytree(SECOND / "cafe", tmp_path / "cafe")
    (folder / "store/optima.json").write_text("{}")
    with pytest.raises(duelbudget.InputError, match=r"optima\.json is missing or has been changed"):
        duelbudget.open_results(folder)
