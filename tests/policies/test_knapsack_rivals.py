"""ucb_lp and primal_dual, and the bounds that they share."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import make_problem, run
from scipy.optimize import linprog

from duelbudget.model.contract import Setting
from duelbudget.policies import primal_dual, ucb_lp
from duelbudget.policies.kernels import bounds

RIVALS = "ucb_lp", "primal_dual"


def after_random_duels(policy, seed, arms=4, resources=2):
    rng = np.random.default_rng(seed)
    setting = Setting(arms, 1000, rng.uniform(500, 1200, resources))
    state, costs = policy.start(setting, policy.Parameters()), rng.random((2, arms, resources))
    for x, y in rng.integers(arms, size=(60, 2)):
        policy.update(state, x, y, rng.random() < 0.5 + (y - x) / 10, costs[0, x], costs[1, y])
    return state, rng


@pytest.mark.parametrize("name", RIVALS)
def test_it_finds_the_mixture_that_the_budget_buys(name):
    # 0.6 p + 0.2 (1 − p) = 0.25 gives the better arm an eighth of the plays.
    problem = make_problem([[0.5, 0.6], [0.4, 0.5]], [0.6, 0.2], 10_000, 5000, noise_sd=0.02)
    runs = run(problem, name, 10)
    assert runs.plays[:, 0].mean() / 20_000 == pytest.approx(0.125, abs=0.003)
    assert runs.rounds.min() >= 9900  # optimistic costs may end it a little early


@pytest.mark.parametrize("name", RIVALS)
def test_it_balances_two_resources_across_unequal_slots(name):
    # Only the first slot pays. Arms 0 and 1 each use one resource, which allow 0.3 and 0.5 of it.
    matrix = [[0.5, 0.5, 0.9], [0.5, 0.5, 0.9], [0.1, 0.1, 0.5]]
    free = np.zeros((3, 2)).tolist()
    problem = make_problem(matrix, [[1, 0], [0, 1], [0, 0]], 10_000, [3000, 5000], mean_y=free)
    best = 0.7 + 0.8 * 0.7 + 0.2 * 0.1
    assert run(problem, name, 10).reward[:, -1, 0].mean() / 10_000 == pytest.approx(best, rel=0.01)


@pytest.mark.parametrize("name", RIVALS)
def test_it_stops_early_on_the_best_buy_when_no_pair_lasts(name):
    # Arm 0 earns 0.9 for 0.5, and arm 1 earns 0.1 for 0.4.
    problem = make_problem([[0.5, 0.9], [0.1, 0.5]], [0.5, 0.4], 10_000, 2000)
    assert run(problem, name, 10).reward[:, -1, 0].mean() == pytest.approx(3600, rel=0.03)


@pytest.mark.parametrize("name", RIVALS)
def test_opponents_reveal_a_borda_winner_that_loses_to_the_condorcet_winner(name):
    matrix = [[0.5, 0.6, 0.6, 0.6], [0.4, 0.5, 1, 1], [0.4, 0, 0.5, 0.5], [0.4, 0, 0.5, 0.5]]
    plays = run(make_problem(matrix, [0.1] * 4, 5000, 5000), name, 20).plays.sum(axis=0)
    assert plays[1] > 0.85 * plays.sum()


@given(st.integers(0, 1000))
def test_one_slot_is_optimistic_and_the_other_takes_the_means(seed):
    known = after_random_duels(ucb_lp, seed)[0]
    for bold in (1, 0):
        known.spending.next_plan[0] = 0
        assert bounds.refresh(known)
        radius = 0.6 * math.sqrt(math.log(1000)) * known.sd
        assert known.program.scores[bold] == pytest.approx(known.beliefs.borda + radius)
        assert known.program.scores[1 - bold] == pytest.approx(known.beliefs.borda)
        assert (known.program.costs[bold] <= known.spending.means[bold]).all()
        assert np.array_equal(known.program.costs[1 - bold], known.spending.means[1 - bold])


@given(st.integers(0, 1000))
def test_ucb_lp_solves_the_optimistic_program_as_scipy_does(seed):
    state, rng = after_random_duels(ucb_lp, seed)
    ucb_lp.select(state, rng)
    program, totals = state.program, state.spending
    scores = program.scores[0][:, None] + program.scores[1]
    costs = (program.costs[0][:, :, None] + program.costs[1][:, None, :]).reshape(2, -1)
    rates = (totals.budget - totals.spent - totals.max_cost) / 940
    best = linprog(-scores.ravel(), [*costs, np.ones(16)], [*rates, 1])
    played = program.pairs[:, 0] >= 0
    assert program.shares[played] @ scores[*program.pairs[played].T] == pytest.approx(-best.fun)


@given(st.integers(0, 1000))
def test_primal_dual_finds_the_best_ratio_of_all_pairs(seed):
    state, rng = after_random_duels(primal_dual, seed)
    primal_dual.select(state, rng)
    program, totals = state.bounds.program, state.bounds.spending
    *weights, time = np.exp(state.exponents)
    costs = (
        weights * np.reciprocal(totals.budget - totals.spent - totals.max_cost) * 940
    ) @ program.costs
    ratios = np.add.outer(*program.scores) / (np.add.outer(*costs) + time)
    assert state.ratio[0] == pytest.approx(ratios.max())


def test_one_step_of_the_weights_by_pencil():
    state = primal_dual.start(Setting(2, 90, np.array([45.0, 90.0])), primal_dual.Parameters())
    half = np.array([0.5, 0.25])
    primal_dual.update(state, 0, 1, True, half, half)
    # The duel used 2 and 1/2 of a round's even share, and 1 of time.
    step = math.sqrt(1 / 10 + 1 / 100)
    assert state.exponents == pytest.approx([0, -1.5 * step, -step])


@pytest.mark.parametrize("name", RIVALS)
def test_a_long_run_seldom_ends_on_a_wrong_arm(name):
    # Arm 0 has a Borda score of 0.6. The others have 0.47, in a cycle that flatters each at first.
    matrix = [
        [0.5, 0.6, 0.6, 0.6],
        [0.4, 0.5, 0.9, 0.1],
        [0.4, 0.1, 0.5, 0.9],
        [0.4, 0.9, 0.1, 0.5],
    ]
    runs = run(make_problem(matrix, 0, 100_000, 200_000), name, 60)
    assert (runs.plays.argmax(axis=1) != 0).mean() < 0.05
