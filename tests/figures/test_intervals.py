"""The one interval of a mean over grid points: its coverage, and figures against tables."""

import numpy as np
import pytest
from scipy import stats
from summaries import summary
from workflows import SHOP, small_study

import duelbudget
from duelbudget.analysis.estimates import half_width
from duelbudget.analysis.means import mean_draws, mean_regret

TRIALS = 4000
MOST_MISSES = stats.binom.ppf(0.99, TRIALS, 0.05)  # of an interval that covers exactly 95%


@pytest.mark.parametrize(
    ("matrices", "costs", "shared", "own", "most"),
    [
        (10, 0, 1, 1, 0.965),
        (10, 10, 1, 1, 0.995),
        (10, 0, 10, 10, 0.995),
        (0, 0, 10, 0, 0.965),
        (0, 0, 0, 10, 1),
    ],
)
def test_the_interval_covers_the_mean_of_all_instances(matrices, costs, shared, own, most):
    """The deviations are of matrices, of costs, and of runs' noise that points share or do not."""
    rng = np.random.default_rng(1)
    runs = (
        rng.normal(0, matrices, (6, 1, 1, TRIALS))
        + rng.normal(0, costs, (1, 4, 1, TRIALS))
        + rng.normal(0, shared, (1, 1, 5, TRIALS))
        + rng.normal(0, own, (6, 4, 5, TRIALS))
    ).reshape(24, 5, TRIALS)
    experiments = [summary([0], seed=a, **{"costs.seed": b}) for a in range(6) for b in range(4)]
    margin = half_width(mean_draws(experiments, runs.mean(axis=1), runs))
    misses = np.sum(np.abs(runs.mean(axis=(0, 1))) > margin)
    assert (1 - most) * TRIALS <= misses <= MOST_MISSES


def test_chosen_settings_are_averaged_run_by_run_and_add_no_spread():
    found = mean_regret([summary([0, 2, 4], budget=1), summary([54, 50, 52], budget=2)], "borda")
    low, high = stats.ttest_1samp([27, 26, 28], 0).confidence_interval()
    assert (found.mean - found.margin, found.mean + found.margin) == pytest.approx((low, high))


def test_single_runs_have_an_interval_across_seeds():
    found = mean_regret([summary([0], seed=0), summary([2], seed=1)], "borda")
    assert found.margin == pytest.approx(12.706, abs=1e-3)  # Student's t with one degree of freedom


@pytest.fixture(scope="module")
def results():
    random = {"generator": "bradley_terry", "arms": 3, "seed": [0, 1, 2, 3]}
    study = small_study(
        instances={"random": SHOP | {"preferences": random, "budget": [100, 200]}, "shop": SHOP},
        policies={"uniform": {"algorithm": "uniform"}},
        sweep_checkpoints=3,
        figures={
            "curves": {"kind": "regret", "lines": "budget"},
            "sweep": {"kind": "sweep", "x": "budget", "instances": ["random"]},
            "spent": {"kind": "spend", "lines": "budget"},
        },
    )
    return duelbudget.simulate(duelbudget.load(study), progress=False)


def last_band(band):
    corners = band.get_paths()[0].vertices
    ends = corners[corners[:, 0] == corners[:, 0].max(), 1]
    return (ends.max() + ends.min()) / 2, (ends.max() - ends.min()) / 2


@pytest.mark.parametrize(
    ("name", "panel", "column"),
    [
        ("curves", 0, "random (budget=200)"),
        ("sweep", 0, "random (budget=200)"),
        ("curves", 1, "shop"),
    ],
)
def test_a_band_ends_at_the_tables_interval(results, name, panel, column):
    row = results.table("regret_borda").iloc[0]
    band = results.figure(name).axes[panel].collections[-1]
    assert last_band(band) == pytest.approx((row[column], row[f"{column} margin"]))


def test_a_band_of_spend_has_the_same_formula(results):
    spent = [results.runs("random", "uniform", seed=seed, budget=200).spend for seed in range(4)]
    percent = np.array(spent)[:, :, -1, 0] / 2  # by seed and run
    halves = [
        stats.t.ppf(0.975, len(x) - 1) * stats.sem(x) for x in (percent.mean(0), percent.mean(1))
    ]
    band = results.figure("spent").axes[0].collections[-1]
    assert last_band(band) == pytest.approx((percent.mean(), np.hypot(*halves)))
