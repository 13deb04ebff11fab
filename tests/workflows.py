"""Running the workflow as a user would, from the checkout or from a copy that a test may edit."""

import csv
import math
import re
import shutil
import subprocess
import sys
from collections import Counter

import yaml
from problems import ROOT
from scipy.special import stdtrit

SHOP = {
    "preferences": {"matrix": [[0.5, 0.6, 0.8], [0.4, 0.5, 0.7], [0.2, 0.3, 0.5]]},
    "costs": {"mean": [0.9, 0.4, 0.1], "noise_sd": 0.05},
    "horizon": 300,
    "budget": 240,
}
DECIMAL = r"-?\d+\.\d+(e-\d+)?"
# Our own heuristics whose runs have changed since a release, as CHANGELOG.md says.
IMPROVED = "paced_thompson", "ucb_lp", "primal_dual"


def small_study(**changes):
    policies = {"vigilant": {"algorithm": "vigilant_dexp3"}, "uniform": {"algorithm": "uniform"}}
    study = {"seed": 3, "repetitions": 6, "instances": {"shop": dict(SHOP)}, "policies": policies}
    return study | changes


def write_study(path, study):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(study, sort_keys=False))
    return path


def copy_of_the_project(folder):
    for name in ("src", "scripts", "workflow", "config", "data"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("raw"))
    shutil.copy(ROOT / "Snakefile", folder)
    (folder / "profiles").symlink_to("workflow/profiles")
    return folder


def command(*arguments, study="study.yaml", root=ROOT, cores=2, config=()):
    start = [sys.executable, "-m", "snakemake", "--snakefile", str(root / "Snakefile")]
    limit = ["--cores", str(cores)] if cores else []
    return [*start, *arguments, *limit, "--config", f"study={study}", *config]


def snakemake(folder, *arguments, root=ROOT, succeeds=True, **options):
    """Run in `folder`, and return all that was printed."""
    done = subprocess.run(
        command(*arguments, root=root, **options),
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1500,
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def rules_run(output):
    names = re.findall(r"^(?:local)?(?:rule|checkpoint) (\w+):", output, re.MULTILINE)
    idle = "all", "tables", "figures", "plan_study", "further_table"
    return Counter(name for name in names if name not in idle)


def contents(folder):
    return {file.name: file.read_bytes() for file in sorted(folder.iterdir())}


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def keeps_released_rows(released, today, digits=12):
    """Whether a table has each released row to the digit. It may have more rows and columns."""
    # SciPy 1.13 has ten digits of Student's t, and so of an interval. Here t is Cauchy's quantile.
    has_exact_t = math.isclose(stdtrit(1, 0.975), math.tan(0.475 * math.pi), rel_tol=1e-14)
    old = [row for row in rows(released) if not row.get("policy", "").startswith(IMPROVED)]

    def is_end(column):
        return column.endswith(("_low", "_high"))

    def cut(row):
        cells = (row[column] for column in old[0] if has_exact_t or not is_end(column))
        return tuple(f"{float(c):.{digits}g}" if re.fullmatch(DECIMAL, c) else c for c in cells)

    return set(map(cut, old)) <= set(map(cut, rows(today)))
