"""paced_thompson: its beliefs against linear algebra, and its behaviour against the optimum."""

import numpy as np
import pytest
from problems import EASY, make_problem, run
from scipy.optimize import linprog
from scipy.stats import norm

from duelbudget.policies.kernels import beliefs
from duelbudget.policies.kernels.state import allocate
from duelbudget.sources.standard_matrices import standard_matrix

CYCLE = [[0.5, 0.9, 0.1], [0.1, 0.5, 0.9], [0.9, 0.1, 0.5]]
# Arm 0 beats every other, but arm 1 has the higher Borda score: 0.75 against 0.6.
SPLIT = [[0.5, 0.6, 0.6, 0.6], [0.4, 0.5, 0.9, 0.95], [0.4, 0.1, 0.5, 0.5], [0.4, 0.05, 0.5, 0.5]]
# Arm 0 beats three others and loses to arm 4, so it is the Copeland winner. Arm 1 is Borda's.
NO_WINNER = [
    [0.5, 0.6, 0.6, 0.6, 0.3],
    [0.4, 0.5, 0.95, 0.4, 0.95],
    [0.4, 0.05, 0.5, 0.7, 0.7],
    [0.4, 0.6, 0.3, 0.5, 0.7],
    [0.7, 0.05, 0.3, 0.3, 0.5],
]
COPELAND = np.array([3, 2, 2, 2, 1]) / 4


def believed(wins, fit=False):
    model = allocate(beliefs.Beliefs(), arms=len(wins))
    for (i, j), count in np.ndenumerate(wins):
        for _ in range(count if i != j else 0):
            beliefs.observe(model, i, j, 1.0)
    for _ in range(100):
        for arm in range(len(wins)):
            beliefs.revise(model, arm)
        beliefs.centre(model)
        if fit:
            beliefs.fit_variances(model)
    return model


def borda_reward(problem, runs=20):
    return run(problem, "paced_thompson", runs).reward[:, -1, 0].mean()


def test_borda_means_are_those_of_the_exact_gaussian_posterior():
    wins = np.array([[0, 7, 0, 2], [3, 0, 20, 0], [0, 9, 0, 1], [5, 0, 0, 0]])
    model = believed(wins)
    i, j = np.triu_indices(4, 1)
    design, duels = np.eye(4)[i] - np.eye(4)[j], (wins + wins.T)[i, j]
    prior = model.variances[0] * design @ design.T + model.variances[1] * np.eye(6)
    precision = np.linalg.inv(prior) + np.diag(duels / 0.25)
    margins = np.linalg.solve(precision, (wins[i, j] - duels / 2) / 0.25)
    assert model.borda == pytest.approx(0.5 + design.T @ margins / 3)


def test_the_fitted_residual_tells_a_cycle_from_a_ranking():
    ranking = [[0, 120, 140], [80, 0, 120], [60, 80, 0]]
    cycle = np.rint(200 * np.array(CYCLE)).astype(int)
    low, high = (believed(wins, fit=True).variances[beliefs.RESIDUAL] for wins in (ranking, cycle))
    assert high > 4 * low  # the true variances are 0 and 0.16


@pytest.mark.parametrize("wins", [2, 5, 8])
def test_the_chance_of_being_unbeaten_is_near_the_normal_distribution(wins):
    model = believed([[0, wins], [10 - wins, 0]])
    mean, variance = beliefs.advantage(model, 0, 1)
    expected = norm.logcdf(mean / np.sqrt(variance))
    assert beliefs.log_winner_chance(model, 0) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize(("objective", "winner"), [("borda", 1), ("condorcet", 0)])
def test_each_objective_finds_its_own_winner(objective, winner):
    runs = run(make_problem(SPLIT, 0, 10_000, 1), "paced_thompson", 20, objective=objective)
    assert runs.plays[:, winner].sum() > 0.85 * runs.plays.sum()


def test_probes_keep_every_long_run_from_settling_on_a_wrong_arm():
    gaps = 0.05 * np.arange(8)
    problem = make_problem(0.5 + gaps - gaps[:, None], 0, 100_000, 200_000)
    regret, unprobed = (
        run(problem, "paced_thompson", 300, objective="condorcet", **keys).plays @ gaps
        for keys in ({}, {"probing": 0})
    )
    assert regret.max() < 10 * np.median(regret) < unprobed.max()
    assert regret.mean() < 220  # what dts has


def test_copeland_bounds_count_an_even_pair_either_way():
    # Arm 0 surely beats arm 1 and surely loses to arm 2. Its one win in two over arm 3 says little.
    model = believed([[0, 900, 100, 1], [100, 0, 0, 0], [900, 0, 0, 0], [1, 0, 0, 0]], fit=True)
    scores = np.zeros((3, 4))
    beliefs.bound_copeland(model, scores, 0, 1e4)
    assert scores[[beliefs.LOWER, beliefs.UPPER], 0] == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize("rate", [2, 0.8], ids=["no budget", "budget"])
def test_it_earns_the_copeland_optimum_where_there_is_no_condorcet_winner(rate):
    costs, horizon = np.array([0.9, 0.7, 0.5, 0.3, 0.1]) * (rate < 2), 50_000
    optimum = -2 * horizon * linprog(-COPELAND, [costs, np.ones(5)], [rate / 2, 1]).fun
    problem = make_problem(NO_WINNER, costs, horizon, rate * horizon)
    reward = run(problem, "paced_thompson", 20, objective="copeland").plays @ COPELAND
    assert reward.min() > 0.95 * optimum


@pytest.mark.parametrize("noise", [{}, {"noise_sd": 0.05}, {"distribution": "bernoulli"}])
def test_it_spends_the_budget_and_lasts(noise):
    problem = make_problem(EASY, [0.9, 0.7, 0.1, 0.1], 5000, 4000, **noise)
    runs = run(problem, "paced_thompson", 20)
    assert runs.rounds.min() > 4950
    assert runs.spend[:, -1].min() > 3950


def test_a_budget_that_cannot_last_goes_on_reward_for_cost():
    # Borda scores 0.9 and 0.1 at costs 0.6 and 0.2: 1.5 a unit, where the cheaper arm gives 0.5.
    problem = make_problem([[0.5, 0.9], [0.1, 0.5]], [0.6, 0.2], 5000, 1000)
    # About one run in 25 keeps the cheaper arm, so a mean of few runs would be luck.
    assert borda_reward(problem, 1000) > 0.95 * 1500


def test_a_tiny_budget_does_not_end_a_run_that_free_arms_could_finish():
    runs = run(make_problem(EASY, [1, 0, 0, 0], 3000, 7.5), "paced_thompson", 20)
    assert (runs.rounds == 3000).all()


def test_it_plays_the_best_arm_in_the_slot_where_it_is_cheap():
    # Arm 0 is free in slot y, and the budget buys almost nothing else: (2.6 + 1.9) / 3 a round.
    problem = make_problem(EASY, [1, 0, 0, 0], 5000, 20, mean_y=[0, 1, 1, 1])
    assert borda_reward(problem) > 0.95 * 5000 * 1.5


def test_the_unit_of_cost_does_not_matter():
    means = np.array([0.9, 0.7, 0.1, 0.1])
    whole, small = (make_problem(EASY, means * unit, 2000, 1600 * unit) for unit in (1, 2**-20))
    assert borda_reward(whole) == borda_reward(small)


def test_the_condorcet_variant_ends_above_the_best_published_curve_without_costs():
    problem = make_problem(standard_matrix("six_rankers"), 0, 2000, 1000, noise_sd=0.05)
    runs = run(problem, "paced_thompson", 50, objective="condorcet")
    assert runs.reward[:, -1, 1].mean() > 1878.95  # released_dts on synthetic_c


@pytest.mark.parametrize(
    "parameters",
    [
        {"objective": "condorcet"},
        {"objective": "copeland"},
        {"exploration": 0},
        {"information": 0},
        {"pooling": "fixed"},
        {"pooling": "none"},
        {"pacing": False},
        {"taper": False},
        {"cost_optimism": False},
        {"payback": False},
    ],
    ids=str,
)
def test_each_parameter_changes_the_run_and_compiles_faithfully(parameters):
    problem = make_problem(EASY, [0.9, 0.6, 0.3, 0.2], 600, 600, distribution="bernoulli")
    plays = run(problem, "paced_thompson", **parameters).plays
    assert (plays == run(problem, "paced_thompson", interpret=True, **parameters).plays).all()
    assert (plays != run(problem, "paced_thompson").plays).any()
