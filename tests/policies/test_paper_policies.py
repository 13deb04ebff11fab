"""One update of each of the paper's algorithms against pencil, and their numerical safety."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import EASY, make_problem, run
from scipy.optimize import brentq
from scipy.special import softmax
from scipy.stats import beta

from duelbudget.model.contract import Setting
from duelbudget.policies import dexp3, dts, released_dts, released_vigilant, vigilant_dexp3
from duelbudget.policies.kernels import exp3
from duelbudget.sources.generators import Lemma1

RNG = np.random.default_rng


def setting(arms=2, horizon=100, budget=(40,)):
    return Setting(arms, horizon, np.array(budget, dtype=float))


def cost(*values):
    return np.array(values, dtype=float)


def chances(q):
    return np.array([exp3.probability(q, arm) for arm in range(len(q.weights))])


def vigilant(at, **parameters):
    return vigilant_dexp3.start(at, vigilant_dexp3.Parameters(**parameters))


def test_vigilant_one_update():
    state = vigilant(setting(), eta=0.1, gamma=0.2, z=3)
    state.lambda_x[0], state.lambda_y[0] = 0.5, 0.25
    vigilant_dexp3.update(state, 0, 1, True, cost(0.8), cost(0.1))
    # B/2T = 0.2, b̂ = (2, 0), û = (1.6, 0) and v̂ = (0, 0.2).
    l_x = np.array([2 + 1.5 * (0.2 - 1.6), 1.5 * 0.2])
    l_y = np.array([2 + 0.75 * 0.2, 0.75 * (0.2 - 0.2)])
    assert chances(state.qx) == pytest.approx(0.8 * softmax(0.1 * l_x) + 0.1)
    assert chances(state.qy) == pytest.approx(0.8 * softmax(0.1 * l_y) + 0.1)
    assert (state.lambda_x[0], state.lambda_y[0]) == pytest.approx((0.56, 0.24))


def test_vigilant_takes_the_theorems_rates():
    state = vigilant(setting(arms=4, horizon=1000), z=2)
    assert state.qx.eta == pytest.approx(0.00156644, rel=1e-5)  # (ln 4 / 2000)^(2/3) / 5
    assert state.qy.gamma == pytest.approx(0.111944, rel=1e-5)


def test_vigilant_updates_each_slot_at_its_own_rates():
    state = vigilant(setting(), eta=0.1, eta_y=0.3, gamma_x=0.2, gamma_y=0.4, z=5, z_x=3)
    state.lambda_x[0], state.lambda_y[0] = 0.5, 0.25
    vigilant_dexp3.update(state, 0, 1, True, cost(0.8), cost(0.1))
    l_x = np.array([2 + 1.5 * (0.2 - 1.6), 1.5 * 0.2])
    l_y = np.array([2 + 1.25 * 0.2, 1.25 * (0.2 - 0.2)])
    assert chances(state.qx) == pytest.approx(0.8 * softmax(0.1 * l_x) + 0.1)
    assert chances(state.qy) == pytest.approx(0.6 * softmax(0.3 * l_y) + 0.2)


def test_each_slot_takes_the_theorems_rates_for_its_own_z():
    state = vigilant(setting(arms=4, horizon=1000), z=2, z_y=0)
    assert (state.qx.eta, state.qx.gamma) == pytest.approx((0.00156644, 0.111944), rel=1e-5)
    assert (state.qy.eta, state.qy.gamma) == pytest.approx((0.00783220, 0), rel=1e-5)


def test_vigilant_per_context_keeps_the_slots_apart_and_the_program_fills_the_other_z():
    problem = make_problem([[0.5, 0.9], [0.1, 0.5]], [0.6, 0.2], 1000, 500)  # OPT = 400
    rates = {"eta_x": 0.05, "gamma_y": 0.3, "z_y": 4}
    ours = run(problem, "vigilant_per_context", 2, interpret=True, **rates)
    assert np.array_equal(ours.plays, run(problem, "vigilant_dexp3", 2, z_x=0.8, **rates).plays)


def test_z_comes_from_the_program_unless_it_is_given():
    problem = make_problem([[0.5, 0.9], [0.1, 0.5]], [0.6, 0.2], 1000, 500)  # OPT = 400
    filled, same, other = (run(problem, "vigilant_dexp3", 3, z=z).plays for z in (None, 0.8, 5))
    assert np.array_equal(filled, same)
    assert not np.array_equal(filled, other)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_the_multiplier_is_projected_onto_the_l1_ball(costs):
    state = vigilant(setting(budget=[40] * len(costs)), z=1, dual_scale=20)
    vigilant_dexp3.update(state, 0, 0, False, cost(*costs), cost(*costs))
    stepped = 2 * (cost(*costs) - 0.2)

    def excess(shift):
        return np.maximum(stepped - shift, 0).sum() - 1

    shift = brentq(excess, 0, 2) if excess(0) > 0 else 0
    assert state.lambda_x == pytest.approx(np.maximum(stepped - shift, 0), abs=1e-9)


@given(st.integers(0, 1000))
def test_the_estimates_are_unbiased(seed):
    """The exact expectation of one update, over every pair and outcome."""
    tilt, costs = RNG(seed).normal(size=(2, 4)), RNG(seed + 1).random((2, 4))
    expected = np.zeros((2, 2, 4))
    for x, y, won, priced in product(range(4), range(4), (True, False), (0, 1)):
        state = vigilant(setting(arms=4), eta=1, gamma=0.3, z=1)
        for q, gains in zip((state.qx, state.qy), tilt, strict=True):
            for arm, gain in enumerate(gains):
                exp3.add_gain(q, arm, gain)
            exp3.normalise(q)
        state.lambda_x[0] = state.lambda_y[0] = priced
        chance = chances(state.qx)[x] * chances(state.qy)[y] * (EASY[x, y] if won else EASY[y, x])
        vigilant_dexp3.update(state, x, y, won, cost(costs[0, x]), cost(costs[1, y]))
        expected[priced] += chance * (np.array([state.qx.exponents, state.qy.exponents]) - tilt)
    assert expected[0] == pytest.approx(np.tile(EASY.mean(axis=1), (2, 1)))
    assert expected[0] - expected[1] == pytest.approx(costs)


def test_exp3_draws_with_the_probabilities_that_it_reports():
    q, rng = exp3.new_exp3(3, 1.0, 0.3), RNG(0)
    exp3.add_gain(q, 2, math.log(5))
    exp3.normalise(q)
    shares = np.bincount([exp3.draw(q, rng) for _ in range(20_000)]) / 20_000
    assert shares == pytest.approx([0.2, 0.2, 0.6], abs=0.012)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(-5000, 5000)), max_size=30))
def test_exp3_stays_a_softmax_through_huge_gains(gains):
    q, totals = exp3.new_exp3(3, 1.0, 0.1), np.zeros(3)
    for arm, gain in gains:
        exp3.add_gain(q, arm, gain)
        exp3.normalise(q)
        totals[arm] += gain
    assert chances(q) == pytest.approx(0.9 * softmax(totals) + 0.1 / 3)


@pytest.mark.parametrize("name", ["vigilant_dexp3", "dexp3"])
@pytest.mark.parametrize("eta", [1, 0.01])
def test_no_weight_overflows_over_ten_million_rounds(name, eta):
    # NaN or infinite weights would draw the first or last arm; the best one is in the middle.
    order = [3, 0, 1, 2]
    problem = make_problem(EASY[np.ix_(order, order)], [0.1] * 4, 10**7, 10**7)
    runs = run(problem, name, eta=eta, gamma=0.1)
    assert runs.plays[0] / 2e7 == pytest.approx([0.025, 0.925, 0.025, 0.025], abs=0.01)


def test_dexp3_one_update():
    q = dexp3.start(setting(), dexp3.Parameters(eta=0.5, gamma=0.2))
    dexp3.update(q, 1, 0, True, cost(1), cost(1))
    assert chances(q)[1] == pytest.approx(0.8 * math.e / (1 + math.e) + 0.1)
    dexp3.update(q, 0, 1, False, cost(1), cost(1))
    assert chances(q)[1] == pytest.approx(0.684847, rel=1e-6)


def test_dexp3_takes_its_papers_rates():
    q = dexp3.start(setting(arms=4, horizon=1000), dexp3.Parameters())
    assert (q.eta, q.gamma) == pytest.approx((0.00783220, 0.176999), rel=1e-5)


def test_released_vigilant_reuses_old_entries():
    state = released_vigilant.start(setting(), None)
    released_vigilant.update(state, 0, 1, True, cost(0.3), cost(0.9))
    first = 2 / (2 * 0.25) + 2 * (0.4 - 2 * 0.3 / 0.5)
    q = 0.75 * softmax([first / 2, 0]) + 0.125
    assert state.q == pytest.approx(q)

    released_vigilant.update(state, 1, 1, False, cost(0.9), cost(0.1))  # x = y takes y's cost
    second = 2 * (0.4 - 2 * 0.1 / q[1])
    assert state.q == pytest.approx(0.75 * softmax(np.log(q) + cost(first, second) / 2) + 0.125)


def test_released_dts_explores_a_tenth_of_the_time():
    state, rng = released_dts.start(setting(), None), RNG(0)
    for _ in range(200):
        released_dts.update(state, 0, 1, False, cost(0), cost(0))
    assert state.wins.tolist() == [[0, 0], [200, 0]]
    losers = np.mean([released_dts.select(state, rng) for _ in range(4000)])
    assert 1 - losers == pytest.approx(0.05, abs=0.01)


def test_dts_chooses_as_the_papers_pseudocode_does():
    wins = np.array([[0, 30, 3, 6], [5, 0, 4, 2], [2, 3, 0, 3], [4, 3, 1, 0]])
    state = dts.start(setting(arms=4), dts.Parameters())
    for winner, loser in np.ndindex(4, 4):
        for _ in range(wins[winner, loser]):
            dts.update(state, loser, winner, False, cost(0), cost(0))
    assert np.array_equal(state.tally.wins, wins)
    assert state.above_half == pytest.approx(beta.sf(0.5, wins + 1, wins.T + 1))

    rng, diagonal, duels = RNG(0), np.eye(4, dtype=bool), np.maximum(wins + wins.T, 1)
    radius = np.sqrt(0.51 * np.log(wins.sum() + 1) / duels)
    upper, lower = (np.where(diagonal, 0.5, wins / duels + sign * radius) for sign in (1, -1))
    hopes = (upper > 0.5).sum(axis=1)
    ours, papers = np.zeros((2, 4, 4))
    for _ in range(6000):
        ours[dts.select(state, rng)] += 1
        theta = np.triu(rng.beta(wins + 1, wins.T + 1), 1)
        theta += np.tril(1 - theta.T, -1)
        beaten = (theta > 0.5).sum(axis=1) + rng.random(4)
        x = np.where(hopes == hopes.max(), beaten, -1).argmax()
        against = np.where(diagonal[x], 0.5, rng.beta(wins[:, x] + 1, wins[x] + 1))
        papers[x, np.where(lower[:, x] <= 0.5, against, -1).argmax()] += 1
    assert ours / 6000 == pytest.approx(papers / 6000, abs=0.025)
    assert ours[1].sum() == 0


@pytest.mark.parametrize(
    ("budget", "misses"), [(32, 0.82), (320, 0.69), (3200, 0.22), (9600, 0.02)]
)
def test_spread_then_commit_misses_as_often_as_stated(budget, misses):
    matrix = Lemma1(generator="lemma_1", arms=8, epsilon=0.05).build().matrix
    problem = make_problem(matrix, np.eye(8)[0], 2 * budget, budget)
    runs = run(problem, "spread_then_commit", 2000)
    hidden = 1 + matrix[0, 1:].argmin()
    assert (runs.rounds == 2 * budget).all()
    error = math.sqrt(misses * (1 - misses) / 2000)
    assert np.mean(runs.plays.argmax(axis=1) != hidden) == pytest.approx(
        misses, abs=0.005 + 3 * error
    )
