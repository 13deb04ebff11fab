"""Simulate one batch of runs."""

from duelbudget.api.simulation import policy_dependencies, simulate_tasks
from duelbudget.pipeline.job import job
from duelbudget.pipeline.keys import simulate_script
from duelbudget.pipeline.plan import read_plan
from duelbudget.pipeline.provenance import forget_earlier_runs
from duelbudget.pipeline.runs import StoredRuns, dependencies_of, write_runs
from duelbudget.pipeline.store import StoredProblems, read_optima
from duelbudget.study.design import named
from duelbudget.support.errors import InputError

with job("runs", several=["plan", "problems", "optima", "trials"]) as paths:
    if not (paths.plan and paths.problems and paths.optima):
        raise InputError("store/ was incomplete when this run began. Run the same command again.")
    plan = read_plan(paths.plan[0])
    is_forced = plan.afresh or paths.runs.exists()
    design, tasks = plan.design, plan.batches[paths.runs.stem]
    instances, optima = StoredProblems(paths.problems[0]), read_optima(paths.optima[0], design)
    trials = StoredRuns(design, plan.batches, paths.trials)
    blocks = []
    for block in simulate_tasks(design, instances, optima, tasks, trials):
        blocks.append(block)
        print(
            f"{named(block.policy, block.point)} on {block.instance}, {block.purpose} runs "
            f"{block.start} to {block.stop - 1}: {block.runs.rounds.sum():,} duels"
        )
    dependencies = dependencies_of(design, paths.trials, policy_dependencies(design, tasks))
    write_runs(paths.runs, blocks, simulate_script(), dependencies)
    if is_forced:
        forget_earlier_runs(plan, paths.runs)
