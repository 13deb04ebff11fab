from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from workflows import small_study, write_study

import duelbudget
from duelbudget.pipeline.batches import plan_batches
from duelbudget.pipeline.layout import SIZES
from duelbudget.pipeline.plan import Plan
from duelbudget.pipeline.planning import make_plan
from duelbudget.pipeline.resources import batch_size, request, step_size, write_sizes
from duelbudget.study.load import load_design
from duelbudget.support.files import read_json, write_json


@pytest.fixture(scope="module")
def design(tmp_path_factory):
    study = small_study(repetitions=12)
    study["policies"]["tuned"] = {"algorithm": "dexp3", "tune": {"eta": [0.1, 1]}}
    return load_design(write_study(tmp_path_factory.mktemp("study") / "s.yaml", study))


blocks = st.tuples(
    st.integers(0, 4), st.integers(0, 15), st.integers(1, 9), st.sampled_from([1, 100])
)


@given(st.lists(blocks, max_size=8), st.floats(1e-4, 0.1))
def test_every_repetition_is_planned_once_and_none_that_is_stored_again(design, held, seconds):
    stored, usable = {}, set()
    for name, (index, start, count, kept) in enumerate(held):
        experiment = design.experiments[index]
        block = {"key": experiment.key, "start": start, "stop": start + count}
        stored[str(name)] = [block | {"shapes": {"checkpoints": [kept]}}]
        if experiment.checkpoints in (1, kept):
            usable |= {(index, repetition) for repetition in range(start, start + count)}

    planned = Counter()
    plan = Plan(Path(), design, plan_batches(design, stored, seconds), {})
    for name, tasks in plan.batches.items():
        assert plan.run_file(name) not in plan.trial_files(name)
        for index, start, stop in tasks:
            repetitions = [(index, repetition) for repetition in range(start, stop)]
            assert all((each in usable) == (name in stored) for each in repetitions)
            planned.update(repetitions)
    wanted = (
        (i, r)
        for i, experiment in enumerate(design.experiments)
        for r in range(experiment.repetitions)
    )
    assert planned == Counter(wanted)


def test_a_large_grid_makes_few_jobs_and_a_long_run_many(tmp_path):
    grid = {"log_range": [0.001, 1], "points": 40}
    wide = small_study(policies={"p": {"algorithm": "dexp3", "eta": grid, "gamma": grid}})
    long = small_study(repetitions=50, policies={"p": {"algorithm": "dexp3"}})
    long["instances"]["shop"]["horizon"] = 10**9
    wide, long = (load_design(write_study(tmp_path / "s.yaml", study)) for study in (wide, long))
    assert len(plan_batches(wide, {})) == 1
    assert len(plan_batches(long, {})) >= 25
    assert len(plan_batches(wide, {}, job_seconds=1e12)) == 1


def test_requests_grow_with_the_job_and_on_retry():
    assert request(200, 900, 1) == {"mem_mb": 1000, "runtime": 65}
    assert request(200, 900, 3) == {"mem_mb": 4000, "runtime": 260}


def test_contexts_from_votes_count_toward_a_jobs_memory(tmp_path):
    (tmp_path / "votes.csv").write_text("winner,loser,user\na,b,1\nb,a,2\n")
    voted = {"preferences": {"file": "votes.csv", "context": "user"}, "costs": {"mean": 0.1}}
    study = small_study(instances={"voted": voted | {"horizon": 10, "budget": 5}})
    path = write_study(tmp_path / "s.yaml", study)
    plan = make_plan(path, tmp_path / "out", tmp_path, None)
    sizes = write_sizes(plan.folder / SIZES, duelbudget.load(path)._instances)
    ((key, counted),) = read_json(sizes).items()
    assert counted == {"arms": 2, "situations": 2}
    write_json(sizes, {key: {"arms": 20, "situations": 100_000}})
    held = 100_000 * 20 * 20 * 8 / 1e6  # the matrices alone, in megabytes
    assert batch_size(plan, next(iter(plan.batches)))[0] > held
    assert step_size(plan, "solve_optima")[0] > held


def test_a_duel_loop_is_in_one_job_or_has_jobs_to_itself(tmp_path):
    short = ["uniform", "cheapest", "rucb", "rmed1", "dts", "ucb_lp"]
    policies = {name: {"algorithm": name} for name in short}
    policies["long"] = {"algorithm": "dexp3", "repetitions": 100_000}
    design = load_design(write_study(tmp_path / "s.yaml", small_study(policies=policies)))
    jobs = [
        {design.experiments[task.experiment].policy for task in tasks}
        for tasks in plan_batches(design, {}).values()
    ]
    mixed = [job for job in jobs if job != {"long"}]
    assert len(jobs) - len(mixed) > 1
    assert sorted(name for job in mixed for name in job) == sorted(short)
    assert sorted(map(len, mixed)) == [2, 4]
