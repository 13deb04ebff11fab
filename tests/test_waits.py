"""No wait is silent, and a sweep holds one matrix at a time."""

import os
import tracemalloc

import numpy as np
import pytest
from workflows import SHOP, small_study, write_study

import duelbudget
from duelbudget.api import simulation
from duelbudget.api.matrices import describe_matrices
from duelbudget.cli.check import describe_study
from duelbudget.pipeline.progress import Job, estimate, status
from duelbudget.pipeline.store import StoredProblems, write_problems
from duelbudget.support import progress

# Tables grow by a row for each arm. With this many arms, that is a fifth of a matrix for each seed.
ARMS, SEEDS = 500, 8
COMPILED = """
from duelbudget import kernel

def start(setting, parameters): return 0

@kernel
def select(state, rng): return 0, 1

@kernel
def update(state, x, y, won, u, v): pass
"""


def job(folder, name, seconds, runs=0):
    return Job(f"simulating {name}", seconds, folder / f"{name}.npz", folder / f"{name}.log", runs)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.1, "1 second"), (90, "90 seconds"), (200, "3 minutes"), (115_200, "32 hours")],
)
def test_a_duration_is_given_in_a_unit_that_suits_it(seconds, text):
    assert progress.duration(seconds) == text


def test_progress_counts_work_and_not_jobs(tmp_path):
    jobs = [job(tmp_path, "a", 3600, 1000), job(tmp_path, "b", 7200, 500), job(tmp_path, "c", 3600)]
    assert "1,500 runs to simulate, and about 4 hours" in estimate(jobs)
    assert status(jobs, 5) == "Progress: 0% of the work in 5 seconds."

    (tmp_path / "a.npz").touch()
    (tmp_path / "b.log").write_text("Compiling dts.\n\rb:  25%|##  | 1:00 gone, 5/20 runs")
    assert [line for each in jobs for line in each.look()] == ["Compiling dts."]
    # An hour and a half of four are done, in 30 minutes.
    assert status(jobs, 1800) == (
        "Progress: 37% of the work in 30 minutes, about 50 minutes left. Now simulating b."
    )
    assert not jobs[1].look()


def test_the_files_of_an_earlier_run_are_no_progress(tmp_path):
    for name in ("a.npz", "a.log"):
        (tmp_path / name).write_text("Compiling dts.\n\ra: 100%|####| 20/20 runs")
        os.utime(tmp_path / name, (0, 0))
    forced = job(tmp_path, "a", 10)
    assert (forced.look(), forced.share) == ([], 0)


def test_a_long_simulation_in_python_starts_with_its_estimate(capsys, monkeypatch):
    monkeypatch.setattr(simulation, "SECONDS_WORTH_AN_ESTIMATE", 0)
    study = duelbudget.load(small_study(policies={"p": {"algorithm": "uniform"}}))
    duelbudget.simulate(study)
    assert "Estimate: 6 runs to simulate" in capsys.readouterr().err
    duelbudget.simulate(study, progress=False)
    assert not capsys.readouterr().err


def test_a_slow_check_shows_its_progress(capsys, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BEFORE_A_BAR", 0)
    list(describe_study(duelbudget.load(small_study())))
    said = capsys.readouterr().err
    assert "Building the instances: 100%" in said
    assert "Trying the policies: 100%" in said


def test_compiling_says_so_and_loading_from_the_cache_does_not(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("DUELBUDGET_CACHE", str(tmp_path / "cache"))
    for folder, said in (("first", ["Compiling mine.py."]), ("copy", [])):
        caplog.clear()
        path = tmp_path / folder / "s.yaml"
        write_study(path, small_study(policies={"p": {"algorithm": "mine.py"}}))
        path.with_name("mine.py").write_text(COMPILED)
        duelbudget.simulate(duelbudget.load(path))
        assert caplog.messages == said


def sweep(seeds, **keys):
    preferences = {"generator": "bradley_terry", "arms": ARMS, "seed": seeds}
    instance = SHOP | {"preferences": preferences, "costs": {"mean": 0.1}}
    policies = {"p": {"algorithm": "uniform"}}
    return small_study(repetitions=1, instances={"wide": instance}, policies=policies, **keys)


def test_memory_does_not_grow_with_a_sweeps_matrices(tmp_path):
    def peak(seeds):
        tracemalloc.start()
        study = duelbudget.load(sweep(list(range(seeds))))
        list(describe_study(study))
        duelbudget.summarise(duelbudget.simulate(study))
        stored = StoredProblems(write_problems(tmp_path / "p.npz", study._instances.items()))
        describe_matrices(study._design, stored)
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    duelbudget.summarise(duelbudget.simulate(duelbudget.load(sweep(0))))  # imports and compiles
    few = peak(3)
    assert peak(SEEDS) - few < (SEEDS - 3) * 8 * ARMS**2 / 3


def test_a_matrix_that_is_made_again_is_the_same_and_keeps_its_own_scores():
    def worst(matrix):
        return matrix.min(axis=1)

    swept, alone = (duelbudget.load(sweep(s, objectives=[worst])) for s in ([0, 1, 2], 1))
    again, once = swept.problem("wide", seed=1).preferences, alone.problem("wide").preferences
    assert np.array_equal(again.matrix, once.matrix)
    assert np.array_equal(again.own_scores.ravel(), worst(once.matrix))
