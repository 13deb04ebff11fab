"""Mean ranks and the chance of winning, against SciPy and against their stated coverage."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from summaries import design, summary

from duelbudget.analysis.pairs import against_all, chance, standings
from duelbudget.report.tables.pairs import pair_tables

TRIALS = 300


def tables(experiments):
    found = pair_tables(design(), experiments)
    return [table.frame.to_dict("records") for table in found]


def over_seeds(regrets):
    """From an array by policy, seed and run."""
    return [
        summary(runs, policy, problem=seed, seed=seed)
        for policy, own in zip("abc", regrets, strict=False)
        for seed, runs in enumerate(own)
    ]


@settings(max_examples=30)
@given(arrays(float, (3, 4, 3), elements=st.integers(0, 4)))
def test_chances_are_mann_whitneys_and_ranks_are_scipys(regrets):
    ranks, wins = tables(over_seeds(regrets))
    expected = stats.mannwhitneyu(regrets[1], regrets[0], axis=1, method="exact").statistic
    assert (wins[0]["policy"], wins[0]["rival"]) == ("a", "b")
    assert wins[0]["chance"] == pytest.approx(expected.mean() / 9)
    assert wins[0]["cases_won"] == (regrets[0].sum(axis=1) < regrets[1].sum(axis=1)).sum()
    triples = np.broadcast_arrays(
        *(np.expand_dims(regrets[i], others) for i, others in enumerate([(2, 3), (1, 3), (1, 2)]))
    )
    of_runs = stats.rankdata(triples, axis=0).reshape(3, -1).mean(axis=1)
    of_means = stats.rankdata(regrets.sum(axis=2), axis=0).mean(axis=1)
    ranks.sort(key=lambda row: row["policy"])
    assert [row["mean_rank"] for row in ranks] == pytest.approx(of_runs)
    assert [row["rank_of_means"] for row in ranks] == pytest.approx(of_means)
    assert all(1 <= r["rank_low"] <= r["mean_rank"] <= r["rank_high"] <= 3 for r in ranks)


def test_oracles_are_left_out_and_a_policy_that_skips_an_instance_is_not_ranked():
    experiments = [
        summary([regret] * 2, policy, instance, problem, oracle=policy == "lp")
        for problem, instance in enumerate("xy")
        for regret, policy in enumerate(["lp", "a", "b", "c"][: 4 - problem])
    ]
    ranks, wins = tables(experiments)
    assert [(row["policy"], row["mean_rank"]) for row in ranks] == [("a", 1), ("b", 2)]
    found = [(row["rival"], row["cases"], row["chance"]) for row in wins if row["policy"] == "a"]
    assert found == [("b", 2, 1), ("c", 1, 1)]
    assert wins[0]["chance_low"] < 0.5  # two wins prove nothing


@pytest.mark.parametrize(
    ("layout", "count", "lead", "problems", "shared", "own"),
    [
        ("seeds", 30, 1, 1, 0, 1),
        ("seeds", 30, 0, 0, 1, 0.1),  # copies, whose luck is the same on every instance
        ("seeds", 8, 2, 1, 0, 0.01),  # it often wins on all
        ("labels", 8, 0.5, 1, 0, 0.3),
        ("budgets", 12, 0.5, 1, 0.3, 0.1),
    ],
)
def test_intervals_cover_the_truth(layout, count, lead, problems, shared, own):
    """The deviations are of problems, and of runs' noise that grid points share or do not."""
    rng = np.random.default_rng(1)
    truth = stats.norm.cdf(lead / np.sqrt(2 * (problems**2 + shared**2 + own**2)))
    found = []
    for _ in range(TRIALS):
        regrets = rng.normal(np.array([0, lead, lead])[:, None, None], problems, (3, count, 1))
        regrets = rng.normal(regrets + rng.normal(0, shared, (3, 1, 10)), own)
        pairs = [standings(experiments, "borda") for experiments in instances(regrets, layout)]
        of_rank = chance([against_all([each["a", "b"], each["a", "c"]]) for each in pairs])
        found.append([chance([each["a", "b"] for each in pairs]), of_rank])
    mean, low, high = np.transpose(found)
    assert np.mean((low <= truth) & (truth <= high), axis=1).min() >= 0.93
    assert mean.mean(axis=1) == pytest.approx([truth] * 2, abs=0.025)
    assert np.mean(high - low) < 4 * np.std(mean) * 2  # and not by being useless


def instances(regrets, layout):
    if layout == "seeds":
        return [over_seeds(regrets)]
    by_policy = list(zip("abc", regrets, strict=True))
    if layout == "labels":
        return [
            [summary(own[i], p, str(i)) for p, own in by_policy] for i in range(len(regrets[0]))
        ]
    return [
        [
            summary(runs, policy, arms=arms, budget=budget)
            for policy, own in by_policy
            for arms, runs in enumerate(own)
            for budget in range(3)
        ]
    ]


@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_the_size_of_an_objectives_scores_changes_no_chance(scale):
    """The first run of each earns the same, added up in two orders."""
    rewards = {"a": [100.1 + 200.2 + 300.3, 600.4], "b": [300.3 + 200.2 + 100.1, 600.3]}
    experiments = [
        replace(summary([0, 0], name), final_rewards={"borda": scale * np.array(own)})
        for name, own in rewards.items()
    ]
    standing = standings(experiments, "borda")["a", "b"]
    assert (standing.chances, standing.means_won) == ([(0.5 + 1 + 0 + 1) / 4], [1])
