"""The bundled studies, end to end, against figures from outside.

These tests use the checkout's results folder, so after `make` they simulate nothing.
"""

import json
import math
import runpy
import shutil
from functools import cache

import numpy as np
import pytest
import yaml
from problems import ROOT
from workflows import contents, keeps_released_rows, rows, rules_run, snakemake

from duelbudget.support.fingerprint import file_digest

PANELS = [f"{data}_{costs}" for data in ("synthetic", "cars") for costs in "abc"]
RELEASED = "published", "paper", "theory"
PUBLISHED = rows(ROOT / "data/published-curves.csv")


@cache
def results_of(study):
    snakemake(ROOT, study=study)
    return ROOT / "results" / study


@pytest.fixture(scope="module")
def published():
    return results_of("published")


@pytest.fixture(scope="module")
def paper():
    return {
        (row["instance"], row["policy"], row["objective"]): row
        for row in rows(results_of("paper") / "tables/regret.csv")
    }


@pytest.fixture(scope="module")
def theory():
    folder = results_of("theory")

    def column(instance, name, **where):
        table = rows(folder / f"tables/sweep_{instance}.csv")
        return [float(row[name]) for row in table if where.items() <= row.items()]

    return column


def test_all_180_published_points_lie_within_four_standard_errors(published):
    ours = {
        (row["instance"], row["policy"], row["round"]): row
        for row in rows(published / "tables/curves.csv")
        if row["objective"] == "condorcet"
    }
    assert len(PUBLISHED) == 180
    for theirs in PUBLISHED:
        row = ours[theirs["instance"], theirs["policy"], theirs["round"]]
        error = math.hypot(float(row["reward_sd"]), float(theirs["reward_sd"])) / math.sqrt(50)
        assert abs(float(row["reward_mean"]) - float(theirs["reward_mean"])) < 4 * error, theirs


@pytest.mark.parametrize("study", RELEASED)
def test_no_digit_of_a_released_regret_table_has_moved(study):
    released = ROOT / f"tests/fixtures/release-0.1/{study}-regret.csv"
    assert keeps_released_rows(released, results_of(study) / "tables/regret.csv")


@pytest.mark.parametrize("study", ["paper", "theory", "contextual", "drift"])
def test_the_total_regrets_are_those_of_the_last_release(study):
    released = ROOT / f"tests/fixtures/release-811b488/totals/{study}.csv"
    assert keeps_released_rows(released, results_of(study) / "tables/totals.csv")


def test_the_published_figures_tables_are_those_of_the_last_release(published):
    released = json.loads((ROOT / "tests/fixtures/release-811b488/tables.json").read_text())
    for name in ("regret", "curves", "spend", "plays", "opt", "mixtures", "costs"):
        assert file_digest(published / f"tables/{name}.csv")[:16] == released["published"][name]


def test_the_docs_tables_are_those_of_the_default_run():
    tool = runpy.run_path(str(ROOT / "tools/refresh_docs.py"))
    studies = yaml.safe_load((ROOT / "config/config.yaml").read_text())["studies"]
    # Those that no other test needs are checked only after `make`, since they take a minute.
    made = {*RELEASED, *(study for study in studies if (ROOT / "results" / study).is_dir())}
    folders = [results_of(study) for study in sorted(made)]
    for page in tool["PAGES"]:
        text = page.read_text()
        fresh = tool["with_fresh_tables"](text, ROOT / "results", [f.name for f in folders])
        assert text == fresh, f"{page.name} is out of date: run `make docs`"


def test_figures_embed_truetype_fonts(published):
    for name in ("figure_1", "figure_2"):
        pdf = (published / f"figures/{name}.pdf").read_bytes()
        assert b"/FontFile2" in pdf
        assert b"/Type3" not in pdf


def test_the_raw_survey_gives_the_same_matrices_and_numbers(published, shared_data, tmp_path):
    (tmp_path / "data/raw").mkdir(parents=True)
    (tmp_path / "data/raw/cars").symlink_to(shared_data / "cars")
    raw = tmp_path / "results/published"
    shutil.copytree(published / "runs", raw / "runs")
    assert "simulate" not in rules_run(snakemake(tmp_path, study="published"))
    inputs = json.loads((raw / "manifest.json").read_text())["inputs"]
    assert "prefs1.csv" in {entry["file"] for entry in inputs}
    for part in ("survey", "matrices", "tables"):
        assert contents(raw / part) == contents(published / part)


def summed_regret(paper, policy):
    return sum(float(paper[panel, policy, "borda"]["regret_mean"]) for panel in PANELS)


def test_vigilant_matches_an_independent_trial(paper):
    assert summed_regret(paper, "vigilant_dexp3") == pytest.approx(9988, rel=0.02)
    assert summed_regret(paper, "vigilant_tuned") < 3452


def test_paced_thompson_meets_its_targets(paper):
    assert summed_regret(paper, "paced_thompson") <= 600
    for panel in PANELS:
        best = max(float(row["reward_mean"]) for row in PUBLISHED if row["instance"] == panel)
        assert float(paper[panel, "paced_thompson_condorcet", "condorcet"]["reward_mean"]) > best


def test_theorem_1_matches_an_independent_trial(theory):
    lost = 1 - np.array(theory("theorem_horizon", "share_of_opt", objective="borda"))
    assert lost[::2] == pytest.approx([0.64, 0.57, 0.18, 0.025, 0.018], rel=0.15)


def test_lemma_1s_regret_is_level_in_t_until_the_budget_is_large(theory):
    def per_round(budget):
        return theory("lemma", "regret_per_round", objective="condorcet", budget=budget)

    assert per_round("32") == pytest.approx([0.82 * 0.1] * 3, abs=0.012)
    assert max(per_round("9600")) < 0.01


def test_the_even_split_loses_when_the_slots_differ(theory):
    def share(policy):
        where = {"objective": "borda", "policy": policy, "budget_per_round": "1"}
        return theory("unequal_slots", "share_of_opt", **where)[0]

    # B/2T = 0.5 buys a score of 0.52 in the first slot, and the whole of it buys 0.8.
    assert share("vigilant_tuned") < (0.52 + 0.8) / 1.6 < 0.97 < share("paced_thompson")
