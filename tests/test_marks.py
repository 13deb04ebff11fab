"""Marks and intervals, against SciPy and against their stated error rates."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from summaries import summary

from duelbudget.analysis.estimates import Estimate
from duelbudget.analysis.marks import against_best_rival, marks, marks_by_problem, p_value
from duelbudget.analysis.means import mean_regret, summed_regret

TRIALS = 1000
MOST_ERRORS = stats.binom.ppf(0.99, TRIALS, 0.05)  # of a procedure whose rate is exactly 5%


def independent(samples):
    return [Estimate(runs.mean(), {index: runs}) for index, runs in enumerate(samples)]


def left_out(samples):
    found = marks(dict(enumerate(independent(samples))))
    return {index for index, verdict in found.items() if not verdict.mark}


@given(st.floats(0, 9), st.floats(0.1, 9), st.integers(2, 99), st.integers(2, 99))
def test_two_policies_get_welchs_test(gap, sd, count, other_count):
    rng = np.random.default_rng(0)
    one, other = rng.normal(gap, sd, count), rng.normal(0, 1, other_count)
    found = marks_by_problem([summary(one, "a"), summary(other, "b")], "borda")
    expected = stats.ttest_ind(one, other, equal_var=False).pvalue
    assert [v.p_value for v in found.values() if v.mark != "best"] == [pytest.approx(expected)]


def test_two_points_of_one_policy_get_the_paired_test():
    one, other = [1, 5, 9, 14], [2, 7, 10, 17]
    found = p_value(*(mean_regret([summary(runs)], "borda") for runs in (one, other)))
    assert found == pytest.approx(stats.ttest_rel(one, other).pvalue)


def test_the_correction_counts_the_pairs_that_are_left():
    samples = np.array([0, 1, 2, 3, 4]) + np.array([[0], [3], [4], [50]])
    raw = [stats.ttest_ind(samples[0], each, equal_var=False).pvalue for each in samples[1:]]
    found = marks(dict(enumerate(independent(samples))))
    assert [found[i].p_value for i in (1, 2, 3)] == pytest.approx(np.multiply(raw, [1, 3, 6]))


def test_the_best_learner_and_its_ties_are_marked_and_the_oracle_is_not():
    noise = np.linspace(-8, 8, 20)
    field = [summary(noise + mean, f"p{mean}", oracle=mean == 1) for mean in (1, 50, 10, 11)]
    found = {index: verdict.mark for index, verdict in marks_by_problem(field, "borda").items()}
    assert found == {1: "", 2: "best", 3: "tied"}


def test_one_run_is_tested_against_nothing():
    assert marks_by_problem([summary([1], "a"), summary([2], "b")], "borda") == {0: ("best", None)}


def test_runs_that_never_vary_are_tied_only_if_they_agree():
    assert left_out(np.array([[0.3] * 3, [0.1 + 0.2] * 3, [0.31] * 3])) == {2}


@pytest.mark.parametrize(
    ("policies", "runs", "noise"),
    [
        (2, 50, "normal"),
        (3, 3, "normal"),
        (5, 20, "unequal"),
        (6, 10, "skewed"),
        (13, 50, "normal"),
    ],
)
def test_equal_policies_show_a_false_difference_at_most_5_percent_of_the_time(
    policies, runs, noise
):
    rng, shape = np.random.default_rng(1), (TRIALS, policies, runs)
    samples = rng.lognormal(size=shape) if noise == "skewed" else rng.normal(size=shape)
    if noise == "unequal":
        samples *= np.geomspace(1, 30, policies)[:, None]
    assert 0 < sum(bool(left_out(trial)) for trial in samples) <= MOST_ERRORS


def test_hopeless_policies_neither_add_errors_nor_hide_a_real_difference():
    means = np.array([0, 0, 0, 1.2, 9, 9, 9, 9])[:, None]
    trials = np.random.default_rng(2).normal(means, 1, (TRIALS, 8, 20))
    found = [left_out(trial) for trial in trials]
    assert sum(bool(out & {0, 1, 2}) for out in found) <= MOST_ERRORS
    assert np.mean([3 in out for out in found]) > 0.9


def test_a_loss_to_the_best_of_many_copies_is_rarely_significant():
    errors = 0
    for trial in np.random.default_rng(3).normal(size=(TRIALS, 13, 20)):
        own, *rivals = independent(trial)
        best, p = against_best_rival(own, rivals)
        assert best == trial[1:].mean(axis=1).argmin()
        errors += p < 0.05 and rivals[best].mean < own.mean
    assert 0 < errors <= MOST_ERRORS


def test_a_sum_adds_grid_points_run_by_run_and_instances_in_squares():
    first, second, apart = np.random.default_rng(4).normal(size=(3, 6))
    experiments = [
        summary(first, budget=1),
        summary(second, budget=2),
        summary(apart, instance="j"),
    ]
    margins = stats.t.ppf(0.975, 5) * stats.sem([first + second, apart], axis=1)
    found = summed_regret(experiments, "borda")
    assert found.mean == pytest.approx((first + second + apart).mean())
    assert found.margin == pytest.approx(math.hypot(*margins))


@pytest.mark.parametrize(("matrices", "shared", "runs"), [(10, 1, 5), (0.1, 10, 5), (10, 0, 1)])
def test_a_mean_over_seeds_covers_the_mean_of_all_instances(matrices, shared, runs):
    """The deviations are of matrices, and of the noise that runs with one seed share."""
    rng, covered = np.random.default_rng(5), 0
    for _ in range(TRIALS):
        regrets = rng.normal(rng.normal(0, matrices, (6, 1)) + rng.normal(0, shared, runs))
        found = mean_regret([summary(own, seed=seed) for seed, own in enumerate(regrets)], "borda")
        covered += abs(found.mean) <= found.margin
    assert 10 < TRIALS - covered <= MOST_ERRORS
