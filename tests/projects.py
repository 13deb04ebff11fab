"""A folder with a finished study in it, for tests that edit something and rerun."""

import os

from problems import ROOT
from workflows import SHOP, copy_of_the_project, rows, rules_run, small_study, snakemake

import duelbudget
from duelbudget.pipeline.planning import make_plan
from duelbudget.pipeline.provenance import current_records

MINE = """\
from helper import ARM

class Mine:
    def __init__(self, setting, rng): pass
    def select(self): return ARM, ARM
    def update(self, x, y, won, u, v): pass
"""
HELPER = 'import os\n\nARM = int(os.getenv("ARM", 2))  # nothing tracks the environment\n'


def study():
    result = small_study(standard_figures=["spend", "regret_borda", "matrix"])
    result["instances"]["voted"] = SHOP | {"preferences": {"file": "votes.csv"}}
    result["policies"]["mine"] = {"algorithm": "mine.py:Mine"}
    result["policies"]["grid"] = {"algorithm": "lp_oracle", "objective": "borda"}
    return result


class Project:
    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results/study"
        self.root = ROOT

    def copy_the_code(self):
        """Only for a test that edits it, since Numba compiles again for code in a new place."""
        self.root = copy_of_the_project(self.folder)

    def run(self, *arguments, **options):
        """Run the workflow; note its rules, and what they simulated."""
        before = self.run_files()
        self.output = snakemake(self.folder, *arguments, root=self.root, **options)
        self.rules = set(rules_run(self.output))
        new = [file for file, _ in self.run_files() - before]
        self.blocks = [block for file in new for block in duelbudget.read_runs(file)]
        self.simulated = {(block.instance, block.policy) for block in self.blocks}

    def plan(self):
        """What a run would start from. It is made in this process, so by the checkout's code."""
        return make_plan(self.folder / "study.yaml", self.results, self.folder / "no cars", None)

    def to_simulate(self):
        plan = self.plan()
        missing = (name for name in plan.batches if not plan.run_file(name).exists())
        tasks = (task for name in missing for task in plan.batches[name])
        experiments = (plan.design.experiments[task.experiment] for task in tasks)
        return {(plan.design.problem_of(each).instance, each.policy) for each in experiments}

    def stale_steps(self):
        plan = self.plan()
        return plan.keys.keys() - current_records(plan).keys()

    def run_files(self):
        return {(file, file.stat().st_mtime_ns) for file in self.results.glob("runs/*.npz")}

    def edit(self, name, old, new):
        path = self.folder / name
        text, times = path.read_text(), path.stat()
        assert old in text
        path.write_text(text.replace(old, new))
        if not name.startswith("src"):  # Python's own bytecode cache goes by the time
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))

    def snapshot(self):
        files = (file for file in self.folder.glob("results/**/*") if file.name != ".heartbeat")
        return {file: file.stat().st_mtime_ns for file in files if file.is_file()}

    def reward(self, policy):
        table = rows(self.results / "tables/regret.csv")
        return next(float(row["reward_mean"]) for row in table if row["policy"] == policy)
