"""tracking_thompson, its kernels, and its rival dexp3_s."""

import math
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import EASY, make_problem, run
from scipy.integrate import quad
from scipy.special import expit

from duelbudget.engine.algorithms import load_algorithm
from duelbudget.engine.repetitions import run_repetitions
from duelbudget.model.contract import Context, Setting
from duelbudget.model.pending import Ticket, WarmStart
from duelbudget.model.problem import Problem
from duelbudget.optimum.benchmarks import solve
from duelbudget.policies import dexp3_s, tracking_thompson
from duelbudget.policies.kernels import filters, jumps, moving_costs
from duelbudget.policies.kernels.functions import win_chance
from duelbudget.policies.kernels.state import allocate
from duelbudget.sources.varying_generators import DriftFamily

COST = np.array([0.3])


def drifting(change, seed, **keys):
    family = DriftFamily(generator="drifting", change=change, seed=seed, **keys)
    return Problem(family.build(), family.own_costs(), 20_000, np.array([16_000.0]))


def reward(problem, name, seed, **parameters):
    runs = run_repetitions(problem, load_algorithm(name), parameters, {}, (seed,), range(1))
    return runs.reward[0, -1, 0]


def new_state(arms=4, horizon=2000, budget=2000.0, **parameters):
    setting = Setting(arms, horizon, np.array([budget]))
    return tracking_thompson.start(setting, tracking_thompson.Parameters(**parameters))


def ask(state, rng):
    ticket = Ticket(*tracking_thompson.select(state, rng), Context(0, np.zeros(0)), 1.0, 1.0)
    tracking_thompson.count_pending(state, ticket, 1)
    return ticket


@pytest.mark.parametrize(
    ("change", "most"),
    [("abrupt", 0.20), ("swap", 0.15), ("sleeper", 0.30), ("gradual", 0.15), ("none", 1.5)],
)
def test_regret_as_a_share_of_paced_thompsons(change, most):
    ours = theirs = 0.0
    for seed in range(2000, 2020):
        problem = drifting(change, seed)
        opt = solve(problem).value
        ours += opt - reward(problem, "tracking_thompson", seed)
        # Its probes notice some changes too, and the yardstick is a policy that never looks again.
        theirs += opt - reward(problem, "paced_thompson", seed, probing=0)
    assert 0 < ours < most * theirs


def test_probes_find_a_sleeper():
    problems = [drifting("sleeper", seed) for seed in range(2000, 2010)]
    probing = sum(reward(each, "tracking_thompson", 0) for each in problems)
    blind = sum(reward(each, "tracking_thompson", 0, jumps=0) for each in problems)
    assert probing > blind + 500 * len(problems)


def test_the_condorcet_objective_is_the_same_interpreted_and_finds_the_winner():
    # Arm 0 beats every arm narrowly, and arm 1 has the best Borda score.
    matrix = [[0.5, 0.7, 0.7, 0.7], [0.3, 0.5, 1, 1], [0.3, 0, 0.5, 0.5], [0.3, 0, 0.5, 0.5]]
    problem = make_problem(matrix, [0.1] * 4, 5000, 5000)
    plays = run(problem, "tracking_thompson", 10, objective="condorcet").plays
    assert plays[:, 0].min() > 0.85 * 10_000
    short = make_problem(EASY, [[0.9, 0.1], [0.5, 0.5], [0.1, 0.9], [0.2, 0.2]], 200, 150)
    compiled, interpreted = (
        run(short, "tracking_thompson", interpret=flag, objective="condorcet")
        for flag in (False, True)
    )
    assert np.array_equal(compiled.plays, interpreted.plays)


def test_beliefs_depend_on_the_duels_told_and_not_on_those_asked_for():
    rng = np.random.default_rng(0)
    asking, silent = new_state(), new_state()
    for turn in range(300):
        for _ in range(turn % 3):
            tracking_thompson.select(asking, rng)
        x, y = rng.integers(4, size=2)
        won = bool(x < y if turn < 200 else x > y)
        for state in (asking, silent):
            tracking_thompson.update(state, x, y, won, COST, COST)
    assert silent.jumps.alarms[0] > 0
    np.testing.assert_equal(asking.filters, silent.filters)
    np.testing.assert_equal(asking.jumps.odds, silent.jumps.odds)
    np.testing.assert_equal(asking.costs, silent.costs)
    plan = {"next_plan": 0, "replan_below": 0, "debt": 0}
    np.testing.assert_equal(asking.spending._replace(**plan), silent.spending._replace(**plan))


def test_duels_asked_for_before_any_answer_vary():
    state, rng = new_state(arms=6), np.random.default_rng(0)
    assert len({ask(state, rng)[:2] for _ in range(10)}) >= 5


@pytest.mark.parametrize(("self_duels", "share"), [(True, 0.7), (False, 0.45)])
def test_it_follows_a_reversal_when_outcomes_come_late_and_shuffled(self_duels, share):
    state = new_state(horizon=1600, self_duels=self_duels)
    rng, late_plays = np.random.default_rng(0), []
    for batch in range(40):
        matrix = EASY if batch < 20 else EASY.T
        tickets = [ask(state, rng) for _ in range(40)]
        rng.shuffle(tickets)
        for ticket in tickets:
            tracking_thompson.count_pending(state, ticket, -1)
            won = float(rng.random() < matrix[ticket[:2]])
            tracking_thompson.update_late(state, ticket, won, COST, COST)
        late_plays += [ticket[:2] for ticket in tickets if batch >= 32]
    assert all(x != y for x, y in late_plays) != self_duels
    assert np.mean(np.ravel(late_plays) == 3) > share


def test_one_duel_moves_a_filter_as_exact_integration_does():
    kalman = filters.new_filters(3)
    assert filters.observe(kalman, 0, 1, 1.0) == pytest.approx(0.5)
    for f, variance in enumerate(2 * kalman.s_variance + kalman.residual):

        def moment(power, variance=variance):
            return quad(lambda z: z**power * expit(z) * math.exp(-z * z / 2 / variance), -30, 30)[0]

        mean = moment(1) / moment(0)
        exact = mean, moment(2) / moment(0) - mean**2
        assert filters.predict(kalman, f, 0, 1)[:2] == pytest.approx(exact, rel=0.04)


@pytest.mark.parametrize("cyclic", [False, True])
def test_the_weight_goes_to_the_filters_that_fit(cyclic):
    matrix = np.array([[0.5, 0.73, 0.12 if cyclic else 0.88], [0, 0.5, 0.73]])
    kalman, rng = filters.new_filters(3), np.random.default_rng(1)
    for i, j in [(0, 1), (0, 2), (1, 2)] * 200:
        filters.observe(kalman, i, j, float(rng.random() < matrix[i, j]))
    assert kalman.weights[kalman.residual > 0.5].sum() == pytest.approx(float(cyclic), abs=0.1)
    chance, _ = win_chance(*filters.predict(kalman, kalman.weights.argmax(), 0, 2)[:2])
    assert chance == pytest.approx(matrix[0, 2], abs=0.06)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.permutations(range(4)), st.integers(0, 10**6)), max_size=25))
def test_filters_stay_proper_and_forget_back_to_their_prior(steps):
    kalman = filters.new_filters(4)
    prior = deepcopy(kalman)
    for (winner, loser, *_), rounds in steps:
        assert 0 < filters.observe(kalman, winner, loser, 1.0) < 1
        filters.age(kalman, rounds, 0.0)
    assert kalman.weights.sum() == pytest.approx(1)
    assert np.linalg.eigvalsh(kalman.covariance).min() > -1e-9
    assert kalman.strength.sum(axis=1) == pytest.approx(0, abs=1e-9)
    filters.age(kalman, 0, 1 - 1e-12)
    assert kalman.covariance == pytest.approx(prior.covariance, abs=1e-5)
    assert kalman.strength == pytest.approx(0, abs=1e-5)
    assert kalman.shift == pytest.approx(0, abs=1e-5)


def test_a_tie_moves_a_filter_halfway_between_a_win_and_a_loss():
    def after(won):
        kalman = filters.new_filters(3)
        filters.observe(kalman, 0, 1, 1.0)
        filters.observe(kalman, 0, 2, won)
        return kalman.strength

    assert after(0.5) == pytest.approx((after(0.0) + after(1.0)) / 2)


@pytest.mark.parametrize(("wins", "cyclic"), [(880, False), (120, True)])
def test_a_warm_start_learns_the_votes_and_costs_and_spends_nothing(wins, cyclic):
    state = new_state(arms=3)
    pairs = np.array([[0, 1, 0], [1, 2, 0], [0, 2, 0]])
    votes = np.array([[730.0, 270], [730, 270], [wins, 1000 - wins]])
    plays, costs = np.array([[1, -1], [1, -1]]), np.array([[0.2], [0.4]])
    tracking_thompson.warm_start(state, WarmStart(pairs, votes, plays, costs, np.zeros((1, 0))))
    kalman, totals = state.filters, state.spending
    assert kalman.weights[kalman.residual > 0.5].sum() == pytest.approx(float(cyclic), abs=0.1)
    logit, variance, _ = filters.predict(kalman, kalman.weights.argmax(), 0, 2)
    assert expit(logit) == pytest.approx(wins / 1000, abs=0.005)
    assert variance == pytest.approx(1 / (1000 * 0.88 * 0.12), rel=0.2)
    assert totals.means[:, 0, 1] == pytest.approx(0.3)
    assert totals.spent == 0


def test_the_odds_of_a_jump_follow_bayes_rule():
    odds = new_state(arms=2).jumps
    jumps.age(odds, filters.new_filters(2), 1.0, 0.01)
    jumps.observe(odds, 0, 1.0, expit(-1))  # an upset, by an arm that a residual of −1 held back
    jumps.observe(odds, 1, 0.0, expit(1))
    before = 0.01 * jumps.PRIOR
    assert odds.odds[0] == pytest.approx(before * expit(jumps.LEVELS - 1) / expit(-1))
    assert odds.odds[1] == pytest.approx(before * expit(-1 - jumps.LEVELS) / expit(-1))


def test_a_duel_lost_by_two_votes_to_one_does_not_count_as_a_win():
    state = new_state(arms=2)
    jumps.age(state.jumps, state.filters, 1.0, 0.01)
    ticket = Ticket(0, 1, Context(0, np.zeros(0)), 1.0, 1.0)
    tracking_thompson.update_late(state, ticket, 1 / 3, COST, COST)
    # Each vote has a third of a duel's weight, and the filters gave each arm a chance of 1/2.
    ratios = np.cbrt(expit(jumps.LEVELS) * expit(-jumps.LEVELS) ** 2) / 0.5
    assert state.jumps.odds == pytest.approx(0.01 * jumps.PRIOR * [ratios, ratios[::-1]])


@pytest.mark.parametrize("condorcet", [False, True])
def test_the_variance_of_a_gap_matches_draws_from_the_filter(condorcet):
    kalman, rng = filters.new_filters(4), np.random.default_rng(2)
    for _ in range(300):
        i, j = rng.permutation(4)[:2]
        filters.observe(kalman, i, j, float(rng.random() < EASY[i, j]))
    kalman.residual[:], kalman.weights[:] = 0, np.eye(6)[0]
    scores = allocate(filters.Scores(condorcet), arms=4)
    filters.estimate_scores(scores, kalman, rng)
    drawn = rng.multivariate_normal(kalman.strength[0], kalman.covariance[0], 20_000)
    chances = expit(drawn[:, :, None] - drawn[:, None, :])
    truth = chances[:, :, 0] if condorcet else (chances.sum(axis=2) - 0.5) / 3
    assert scores.mean == pytest.approx(truth.mean(axis=0), abs=0.003)
    gap = truth[:, 1] - truth[:, 2]
    assert filters.gap_variance(scores, kalman, 1, 2) == pytest.approx(gap.var(), rel=0.15)


def test_a_cost_that_moves_is_followed_in_its_own_slot():
    state, rng = new_state(arms=2), np.random.default_rng(3)
    for turn in range(1000):
        u, v = np.array([[0.8 if turn < 700 else 0.2], [0.5]]) + rng.normal(0, 0.05, (2, 1))
        moving_costs.record(state.costs, state.spending, 0, 0, u, v)
        moving_costs.age(state.costs, state.spending, 1, 0.0)
    assert state.spending.means[:, 0, 0] == pytest.approx([0.2, 0.5], abs=0.02)


@pytest.mark.parametrize(("priced", "gains"), [(False, (1, 0)), (True, (0.85, -0.15))])
def test_one_step_of_dexp3_s_by_pencil(priced, gains):
    parameters = dexp3_s.Parameters(gamma=0.2, alpha=0.01, priced=priced)
    state = dexp3_s.start(Setting(2, 100, np.array([80.0])), parameters)
    state.dual.prices[0] = 0.5
    dexp3_s.update(state, 0, 1, True, COST, COST)
    # η is 0.1, each arm's chance is 1/2, and each arm is given 0.01 e / 2.
    first, second = (0.5 * math.exp(0.2 * gain) for gain in gains)
    weights = np.array([[first, 0.5], [0.5, second]]) + 0.005 * math.e
    assert state.weights == pytest.approx(weights / weights.sum(axis=1, keepdims=True))


def test_sharing_lets_dexp3_s_return_to_an_arm_that_it_wrote_off():
    def share_of_the_new_winner(alpha):
        parameters = dexp3_s.Parameters(gamma=0.2, alpha=alpha)
        state = dexp3_s.start(Setting(2, 1300, np.ones(1)), parameters)
        rng = np.random.default_rng(0)
        for turn in range(1300):
            x, y = dexp3_s.select(state, rng)
            won = rng.random() < 0.5 if x == y else x == (turn >= 1000)
            dexp3_s.update(state, x, y, won, COST, COST)
        return state.weights[:, 1].mean()

    assert share_of_the_new_winner(1e-4) > 0.9
    assert share_of_the_new_winner(0) < 0.1
