"""No number depends on how the work was divided, ordered or accompanied."""

import numpy as np
import pandas as pd
import pytest
from problems import ROOT
from workflows import SHOP, contents, rows, small_study, snakemake, write_study

import duelbudget


def study(**changes):
    result = small_study(**changes)
    result["instances"]["swept"] = SHOP | {"budget": [20, 240], "horizon": [100, 300]}
    grid = {"eta": [0.01, 0.1, 1], "gamma": [0.1, 0.3]}
    result["policies"]["tuned"] = {"algorithm": "dexp3", "tune": grid, "tune_repetitions": 4}
    result["policies"]["grid"] = {"algorithm": "dexp3", "eta": [0.01, 0.1]}
    return result


def run(folder, written, *arguments, **options):
    write_study(folder / "study.yaml", written)
    snakemake(folder, *arguments, **options)
    return folder / "results/study"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return run(tmp_path_factory.mktemp("plain"), study())


def backwards(value):
    if isinstance(value, dict):
        flip = ("budget", "horizon", "eta", "gamma")
        return {
            key: value[key][::-1]
            if key in flip and isinstance(value[key], list)
            else backwards(value[key])
            for key in reversed(value)
        }
    return value


def test_cores_blocks_order_and_added_repetitions_change_no_byte(plain, tmp_path):
    options = {"cores": 1, "config": ["job_seconds=0.016"]}
    target = "results/study/tables/regret.csv"
    first = contents(run(tmp_path, backwards(study(repetitions=2)), target, **options) / "runs")
    other = run(tmp_path, backwards(study()), **options)
    assert first.items() < contents(other / "runs").items()
    added = (file for file in (other / "runs").iterdir() if file.name not in first)
    blocks = [block for file in added for block in duelbudget.read_runs(file)]
    assert {each for block in blocks for each in range(block.start, block.stop)} == {2, 3, 4, 5}
    assert len(contents(other / "runs")) > 2 * len(contents(plain / "runs"))
    assert contents(other / "tables") == contents(plain / "tables")
    assert contents(other / "figures") == contents(plain / "figures")


def test_neighbours_change_no_row(plain, tmp_path):
    crowded = study()
    crowded["instances"]["another"] = SHOP
    crowded["policies"]["another"] = {"algorithm": "dts"}
    crowded["policies"]["grid"]["eta"].append(0.03)
    duelbudget.simulate(duelbudget.load(crowded)).write_tables(tmp_path / "tables")
    for table in ("regret", "curves", "opt", "tuning", "plays"):
        before, after = (
            (f / f"tables/{table}.csv").read_text().splitlines() for f in (plain, tmp_path)
        )
        assert [line for line in after if "another" not in line and "=0.03" not in line] == before


def test_the_api_gives_the_pipelines_numbers(plain):
    results = duelbudget.simulate(duelbudget.load(plain.parent.parent / "study.yaml"))
    expected = pd.read_csv(plain / "tables/regret.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(duelbudget.summarise(results), expected, check_dtype=False)


def test_a_finished_folder_opens_with_its_tables_and_figures(plain, tmp_path):
    results = duelbudget.open_results(plain)
    results.write_tables(tmp_path)
    assert contents(tmp_path) == contents(plain / "tables")
    assert set(results.figures) == {file.stem for file in plain.glob("figures/*.pdf")}


def test_tuning_reports_the_best_trial_and_its_edges(plain):
    trials = [row for row in rows(plain / "tables/tuning_trials.csv") if row["instance"] == "shop"]
    best = max(trials, key=lambda row: float(row["reward_mean"]))
    assert [row for row in trials if row["chosen"] == "true"] == [best]
    eta, gamma = (row for row in rows(plain / "tables/tuning.csv") if row["instance"] == "shop")
    assert best["candidate"] == f"eta={eta['value']}, gamma={gamma['value']}"
    assert eta["edge"] == {"0.01": "lowest", "0.1": "", "1": "highest"}[eta["value"]]
    assert "tuned was tuned to the edge of its grid" in (plain / "report.html").read_text()


def test_a_sweep_gives_a_tidy_table_and_figures(plain):
    table = pd.read_csv(plain / "tables/sweep_swept.csv").query("policy == 'grid'")
    assert len(table.groupby(["budget", "horizon", "eta", "objective"])) == len(table) == 16
    assert set(table.query("budget == 20 and horizon == 300").benchmark_kind) == {"opt_early_stop"}
    opt = [r for r in rows(plain / "tables/opt.csv") if r["point"] == "budget=20, horizon=300"]
    assert {(row["status"], row["opt"]) for row in opt} == {("infeasible", "")}
    for name in ("sweep_swept_borda", "sweep_swept_grid_borda", "sweep_shop_grid_borda"):
        assert (plain / f"figures/{name}.pdf").is_file()


def test_runs_stored_in_format_1_still_open():
    """Two arms with Borda scores 0.9 and 0.1, costs 0.25 and 0.5, T = 8 and B = 4."""
    (block,) = duelbudget.read_runs(ROOT / "tests/fixtures/runs-format-1.npz")
    assert (block.instance, block.policy, block.start, block.stop) == ("pair", "uniform", 0, 3)
    runs = block.runs
    assert runs.checkpoints.tolist() == [4, 8]
    assert runs.reward[:, -1] == pytest.approx(runs.plays @ [[0.9, 0.5], [0.1, 0.1]])
    assert runs.spend[:, -1, 0] == pytest.approx(runs.plays @ [0.25, 0.5])
    assert np.array_equal(runs.plays.sum(axis=1), 2 * runs.rounds)
    assert runs.rounds.min() >= 4
