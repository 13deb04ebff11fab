"""contextual_thompson: its regret with contexts, and its parts against SciPy and pencil."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import make_problem, run
from scipy.optimize import minimize
from scipy.special import expit

from duelbudget.engine.algorithms import load_algorithm
from duelbudget.engine.simulator import Simulator
from duelbudget.model.contract import Context, ContextSpace, Setting
from duelbudget.model.pending import Ticket, WarmStart
from duelbudget.model.problem import Problem
from duelbudget.optimum.benchmarks import solve
from duelbudget.policies import contextual_thompson as policy
from duelbudget.policies.kernels import context_beliefs, context_costs, duals
from duelbudget.sources.varying_generators import ContextFamily
from duelbudget.support.errors import InputError

NAME = "contextual_thompson"
NO_FEATURES = Context(0, np.zeros(0))


def generated(horizon=10_000, rate=0.8, **keys):
    family = ContextFamily(generator="contextual", **keys)
    budget = np.full(family.resources, rate * horizon)
    return Problem(family.build(), family.own_costs(), horizon, budget)


def mean_regret(objective="borda", **keys):
    """Over a few instances; and the same of `opt_fixed`, which no blind policy can beat."""
    ours, blind = [], []
    for seed in range(500, 504):
        problem = generated(seed=seed, **keys)
        optimum = solve(problem, objective)
        reward = run(problem, NAME, objective=objective).reward[0, -1]
        ours.append(optimum.value - reward[1 if objective == "condorcet" else 0])
        blind.append(optimum.value - optimum.fixed_value)
    return np.mean(ours), np.mean(blind)


def started(arms, contexts=1, dimensions=0, horizon=1000, **parameters):
    setting = Setting(arms, horizon, np.array([float(horizon)]))
    space = ContextSpace(contexts, dimensions)
    return policy.start(setting, policy.Parameters(**parameters), space)


def earlier_votes(pairs, wins, features):
    no_plays = np.zeros((0, 2), dtype=np.int64)
    return WarmStart(np.array(pairs), np.array(wins, float), no_plays, np.zeros((0, 1)), features)


def expected_chances(state, context):
    policy.select(state, context, np.random.default_rng(0))
    return state.scores.chances.copy()


@pytest.mark.parametrize(
    ("keys", "share"),
    [
        ({"shift": "linear"}, 0.12),
        ({"shift": "xor"}, 0.12),
        ({"shift": "parity"}, 0.26),
        ({"features": "gaussian", "contexts": 1500}, 0.18),
        ({"resources": 3, "rate": 1.0}, 0.18),
        ({"objective": "condorcet"}, 0.25),
        ({"cycle": 2}, 0.4),
    ],
    ids=str,
)
def test_it_keeps_most_of_what_the_context_is_worth(keys, share):
    ours, blind = mean_regret(**keys)
    assert ours < share * blind


def share_of_first_arm(truth, objective, wins):
    """Its least share of the plays in three long runs, after earlier votes on each pair."""
    problem = make_problem(truth, [0.1] * len(truth), 50_000, 50_000)
    simulator = Simulator(problem, load_algorithm(NAME), {"objective": objective}, {}, (0,))
    votes = earlier_votes([(*pair, 0) for pair in wins], list(wins.values()), np.zeros((1, 0)))
    plays = []
    for repetition in range(3):
        misled = simulator.start_run(repetition, np.array([problem.horizon]))
        policy.warm_start(misled.state, votes)
        simulator.advance(misled)
        plays.append(misled.record.plays[0])
    return min(plays) / (2 * problem.horizon)


def test_the_borda_winner_recovers_from_bad_luck_against_a_poor_arm():
    # The two best scores are 0.725 and 0.675, but the votes put the first at 0.655.
    truth = [[0.5, 0.55, 0.9], [0.45, 0.5, 0.9], [0.1, 0.1, 0.5]]
    wins = {(0, 1): (2200, 1800), (0, 2): (76, 24), (1, 2): (900, 100)}
    assert share_of_first_arm(truth, "borda", wins) > 0.75


def test_the_condorcet_winner_recovers_from_a_loss_to_a_third_arm():
    truth = np.full((6, 6), 0.5)
    truth[:2, 2:], truth[2:, :2], truth[0, 1], truth[1, 0] = 0.7, 0.3, 0.55, 0.45
    wins = {(i, j): 2000 * truth[[i, j], [j, i]] for i, j in combinations(range(6), 2)}
    assert share_of_first_arm(truth, "condorcet", wins | {(0, 2): (35, 65)}) > 0.75


def test_the_condorcet_winner_recovers_from_losing_its_first_few_duels():
    truth = [[0.5, 0.6, 0.6, 0.6], [0.4, 0.5, 0.9, 0.1], [0.4, 0.1, 0.5, 0.9], [0.4, 0.9, 0.1, 0.5]]
    wins = {(0, 1): (6, 4), (0, 2): (0, 9), (0, 3): (6, 4), (1, 2): (9, 1), (2, 3): (25, 1)}
    assert share_of_first_arm(truth, "condorcet", wins) > 0.75


def test_useless_contexts_cost_little():
    # One learner for each of the 64 contexts, under one price, loses about 680.
    assert mean_regret(shift="flat")[0] < 300


@pytest.mark.parametrize(
    ("keys", "parameters"),
    [
        ({"resources": 2}, {}),
        ({"features": "gaussian", "contexts": 500, "dimensions": 3}, {"objective": "condorcet"}),
    ],
)
def test_interpreted_and_compiled_agree_with_contexts(keys, parameters):
    problem = generated(60, arms=3, **keys)
    compiled, interpreted = (run(problem, NAME, interpret=i, **parameters) for i in (False, True))
    assert np.array_equal(compiled.reward, interpreted.reward)
    assert np.array_equal(compiled.spend, interpreted.spend)


def test_beliefs_settle_on_the_bradley_terry_fit():
    rng, pairs = np.random.default_rng(0), [(0, 1), (1, 2), (0, 2), (3, 2), (3, 0)]
    first, second = np.transpose(pairs)
    truth = np.array([0.8, 0.1, -0.5, -0.4])
    wins = rng.binomial(200, expit(truth[first] - truth[second]))

    def loss(strengths):
        logits = strengths[first] - strengths[second]
        return (200 * np.logaddexp(0, logits) - wins * logits).sum() + strengths @ strengths / 2

    model = started(4).model  # its first prior is N(0, 1) on each strength, and nothing else
    votes = earlier_votes([(*pair, 0) for pair in pairs], np.c_[wins, 200 - wins], None)
    context_beliefs.count_earlier(model, votes)
    for site in list(range(1, 6)) * 60:
        context_beliefs.update_site(model, np.ones((1, 1)), site)
    ours, fitted = model.weights[:, 0], minimize(loss, np.zeros(4)).x
    assert ours - ours.mean() == pytest.approx(fitted, abs=0.01)


def test_earlier_votes_teach_a_cycle():
    state = started(3)
    votes = earlier_votes([(0, 1, 0), (1, 2, 0), (2, 0, 0)], [(400, 100)] * 3, np.zeros((1, 0)))
    policy.warm_start(state, votes)
    chances = expected_chances(state, NO_FEATURES)
    assert chances[[0, 1, 2], [1, 2, 0]] == pytest.approx([0.8] * 3, abs=0.02)


def test_features_carry_to_a_context_never_seen():
    features = np.array([*np.linspace(-1, 1, 20), 0.75])[:, None]
    chances = expit(2 * features[:20, 0])
    pairs = [(0, 1, context) for context in range(20)]
    state = started(2, 21, 1)
    policy.warm_start(state, earlier_votes(pairs, 50 * np.c_[chances, 1 - chances], features))
    chance = expected_chances(state, Context(20, features[20]))[0, 1]
    assert chance == pytest.approx(expit(1.5), abs=0.03)


@settings(max_examples=5)
@given(st.floats(1e-6, 1e6), st.floats(-1000, 1000))
def test_the_unit_and_origin_of_a_feature_do_not_matter(unit, origin):
    def chances_after_duels(features):
        state, cost = started(2, 3, 1), np.array([0.3])
        for duel in range(30):
            context = Context(duel % 3, features[duel % 3])
            policy.update(state, context, 0, 1, duel % 3 > 0, cost, cost)
        return expected_chances(state, context)

    plain = np.array([[0.0], [1.0], [3.0]])
    moved = chances_after_duels(unit * (plain + origin))
    assert moved == pytest.approx(chances_after_duels(plain), abs=1e-6)


def test_what_is_learnt_does_not_depend_on_the_last_selection():
    rng, cost = np.random.default_rng(0), np.array([0.4])
    asked, unasked = started(3, 2), started(3, 2)
    for duel in range(30):
        policy.select(asked, Context(duel % 2, np.zeros(0)), rng)
        for state in asked, unasked:
            policy.update(state, NO_FEATURES, duel % 3, (duel + 1) % 3, duel % 4 > 0, cost, cost)
    assert np.array_equal(asked.model.weights, unasked.model.weights)


def test_pending_duels_spread_over_the_arms():
    state, rng = started(6, self_duels=False), np.random.default_rng(0)
    for _ in range(12):
        x, y = policy.select(state, NO_FEATURES, rng)
        assert x != y
        policy.count_pending(state, Ticket(x, y, NO_FEATURES, 1.0, 1.0), 1)
    assert state.costs.spending.pending.sum(axis=0).min() > 0


@pytest.mark.parametrize(
    ("means", "tolerance"), [([0.2, 0.5, 0.8], 0.02), ([0.5, 0.5, 0.5], 0.015)], ids=str
)
def test_costs_follow_the_context_only_where_they_differ(means, tolerance):
    costs, constant, rng = started(2, 3).costs, np.ones(1), np.random.default_rng(1)
    for duel in range(300):
        u, v = rng.normal(means[duel % 3], 0.05, (2, 1))
        context_costs.record(costs, Context(duel % 3, constant), 0, 1, u, v)
    predicted = [
        context_costs.predict(costs, Context(context, constant), 0, 0, 0)[0] for context in range(3)
    ]
    assert predicted == pytest.approx(means, abs=tolerance)


def test_the_price_settles_where_two_arms_break_even():
    # Scores (0.6, 0.4) and costs (0.6, 0.2) tie at a price of 1/2.
    dual = duals.new_duals(Setting(2, 4000, np.array([3200.0])))
    seen = []
    for _ in range(4000):
        seen.append(dual.prices[0])
        score, cost = (0.6, 0.6) if dual.prices[0] < 0.5 else (0.4, 0.2)
        duals.record_reward(dual, 2 * score)
        duals.step_prices(dual, np.array([cost]), np.array([cost]))
    assert np.mean(seen[1000:3000]) == pytest.approx(0.5, abs=0.01)
    assert 0 <= dual.left[0] < 3


def test_a_state_too_large_is_refused_by_name():
    with pytest.raises(InputError, match=r"contextual_thompson would need .* 100,000 contexts"):
        started(2000, 100_000)
