"""Outcomes that come late: when the simulator tells them, and what the policies make of it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import EASY, make_problem, run

import duelbudget
from duelbudget import Context, ContextSpace, InputError, Setting
from duelbudget.engine.algorithms import built_in_names, load_algorithm, load_from_memory
from duelbudget.engine.answers import stops
from duelbudget.engine.late_steps import late_steps, takes_delay
from duelbudget.engine.repetitions import run_repetitions
from duelbudget.model.pending import Ticket
from duelbudget.policies import dexp3, paced_thompson, vigilant_dexp3
from duelbudget.policies.kernels import exp3, simplex
from duelbudget.sources.generators import BradleyTerry

NO_CONTEXT = Context(0, np.zeros(0))
LEARNERS = [name for name in built_in_names() if not load_algorithm(name).is_oracle]
PATIENT = [name for name in LEARNERS if takes_delay(load_algorithm(name))]


def history(delay, batch, horizon):
    """What a policy that plays each of 40 arms in turn has been told before each choice."""
    heard, known = [], []

    class Listener:
        def __init__(self, setting, rng):
            pass

        def select(self):
            known.append(len(heard))
            return len(known) - 1, 39

        def update(self, x, y, won, u, v):
            heard.append((x, y, won, u[0], v[0]))

    matrix = np.full((40, 40), 0.5)
    matrix[:39, 39] = np.arange(39) % 2  # the odd arms always beat the last
    matrix[39, :39] = 1 - matrix[:39, 39]
    problem = make_problem(matrix, np.arange(40) / 64, horizon, 100)
    problem = replace(problem, delay=delay, batch=batch)
    runs = run_repetitions(problem, load_from_memory("", Listener), {}, {}, (0,), range(1))
    return known, heard, runs


@pytest.mark.parametrize(
    ("delay", "batch", "expected"),
    [
        (0, 1, [0, 1, 2, 3, 4, 5, 6, 7]),
        (2, 1, [0, 0, 0, 1, 2, 3, 4, 5]),
        (0, 3, [0, 0, 0, 3, 3, 3, 6, 6]),
        (1, 3, [0, 0, 0, 2, 2, 2, 5, 5]),
        (100, 1, [0] * 8),
    ],
)
def test_outcomes_come_when_they_are_due(delay, batch, expected):
    assert history(delay, batch, 8)[0] == expected


@given(st.integers(0, 45), st.integers(1, 45), st.integers(1, 39))
def test_each_outcome_comes_once_with_its_own_duel_and_is_paid_at_once(delay, batch, horizon):
    _, heard, runs = history(delay, batch, horizon)
    assert heard == [(x, 39, x % 2 == 1, x / 64, 39 / 64) for x in range(len(heard))]
    assert horizon - len(heard) < delay + batch
    assert runs.spend[0, -1, 0] == sum(x + 39 for x in range(horizon)) / 64


@pytest.mark.parametrize("name", LEARNERS)
def test_the_late_steps_with_no_wait_choose_as_the_plain_ones_do(name):
    algorithm, world = load_algorithm(name), np.random.default_rng(1)
    late, code = late_steps(algorithm), algorithm.code
    start = algorithm.starter(Setting(4, 80, np.array([50.0])), {}, None, ContextSpace(1, 0))
    shown = [NO_CONTEXT] if algorithm.contextual else []
    plain_rng, late_rng = np.random.default_rng(0), np.random.default_rng(0)
    plain, waiting = start(plain_rng), start(late_rng)
    for _ in range(80):
        pair = code.select(plain, *shown, plain_rng)
        assert code.select(waiting, *shown, late_rng) == pair
        if pair is None:
            assert stops(algorithm, plain) == stops(algorithm, waiting)
            continue
        x, y = pair
        won, (u, v) = world.random() < EASY[x, y], world.random((2, 1)) / [[1 + x], [1 + y]]
        code.update(plain, *shown, x, y, won, u, v)
        ticket = Ticket(x, y, NO_CONTEXT, *late["draw_chances"](waiting, NO_CONTEXT, x, y))
        late["count_pending"](waiting, ticket, 1)
        late["count_pending"](waiting, ticket, -1)
        if late["UPDATES_LATE"]:
            late["update_late"](waiting, ticket, float(won), u, v)
        else:
            code.update(waiting, *shown, x, y, won, u, v)


@pytest.mark.parametrize("name", PATIENT)
def test_each_policy_plays_under_delay_and_varies_its_unanswered_duels(name):
    problem = replace(make_problem(EASY, [0.6, 0.4, 0.2, 0.1], 60, 50), delay=15, batch=4)
    runs = run(problem, name, interpret=True)
    assert runs.rounds[0] >= 41  # no duel costs more than 1.2
    assert runs.spend[0, -1, 0] <= 50
    unanswered = run(replace(problem, horizon=15, budget=np.array([12.5])), name, interpret=True)
    assert np.count_nonzero(unanswered.plays) >= 3


@pytest.mark.parametrize(
    "name", [name for name in LEARNERS if "exp3" in name or "vigilant" in name]
)
def test_every_exp3_policy_keeps_its_chances(name):
    code = load_algorithm(name).code
    assert name == "released_dexp3" or (code.draw_chances and code.update_late)


def test_exp3_weighs_a_late_win_by_its_chance_at_the_draw():
    setting, free = Setting(4, 100, np.array([100.0])), np.zeros(1)
    blind = dexp3.start(setting, dexp3.Parameters(eta=0.1, gamma=0.2))
    vigilant = vigilant_dexp3.start(setting, vigilant_dexp3.Parameters(eta=0.1, gamma=0.2))
    for code, state, q in ((dexp3, blind, blind), (vigilant_dexp3, vigilant, vigilant.qx)):
        ticket = Ticket(0, 1, NO_CONTEXT, *code.draw_chances(state, NO_CONTEXT, 0, 1))
        for _ in range(5):
            code.update(state, 2, 3, True, free, free)
        assert exp3.probability(q, 0) < 0.2
        code.update_late(state, ticket, 1.0, free, free)
        assert q.exponents[0] == pytest.approx(0.1 / (4 * 0.25 * 0.25))


def test_paced_thompson_plans_with_what_the_pending_duels_will_leave():
    state = paced_thompson.start(Setting(2, 100, np.array([40.0])), paced_thompson.Parameters())
    for arm, cost in enumerate([0.5, 0.1]):
        paced_thompson.update(state, arm, arm, True, np.array([cost]), np.array([cost]))
    for _ in range(18):
        paced_thompson.count_pending(state, Ticket(0, 1, NO_CONTEXT, 1.0, 1.0), 1)
    paced_thompson.count_waste(state, np.array([3.0]))
    paced_thompson.select(state, np.random.default_rng(0))
    # Spent, wasted, pending, and the dearest duel held back; over the 80 rounds not yet given.
    assert state.program.rates[0] == pytest.approx((40 - 1.2 - 3 - 18 * 0.6 - 1) / 80)


def test_paced_thompson_keeps_97_percent_of_its_reward_with_50_pending():
    preferences = BradleyTerry(generator="bradley_terry", arms=8, seed=101).build()
    costs = np.linspace(0.05, 0.95, 8)[preferences.borda.argsort().argsort()]
    problem = make_problem(preferences.matrix, costs, 3000, 1800, noise_sd=0.05)
    prompt, late = (run(replace(problem, delay=d), "paced_thompson", 30) for d in (0, 50))
    assert late.reward[:, -1, 0].mean() >= 0.97 * prompt.reward[:, -1, 0].mean()
    short = replace(problem, horizon=60, budget=np.array([40.0]), delay=9, batch=2)
    both = (run(short, "paced_thompson", interpret=flag) for flag in (False, True))
    np.testing.assert_equal(*map(tuple, both))


@pytest.mark.parametrize("seed", range(20))
def test_the_program_without_self_duels_is_scipys(seed):
    from scipy.optimize import linprog

    rng, program = np.random.default_rng(seed), simplex.new_program(5, 2)
    program.scores[:], program.costs[:] = rng.random(5), rng.random((2, 5))
    program.rates[:] = 2 * rng.random(2)
    simplex.solve_over(program, False)
    x, y = np.nonzero(1 - np.eye(5))
    costs = np.vstack([program.costs[0][:, x] + program.costs[1][:, y], np.ones(20)])
    best = linprog(-program.scores[0, x] - program.scores[1, y], costs, [*program.rates, 1])
    used = program.pairs[:, 0] != simplex.SLACK
    first, second = program.pairs[used].T
    assert (first != second).all()
    scores = program.scores[0, first] + program.scores[1, second]
    assert scores @ program.shares[used] == pytest.approx(-best.fun)


@pytest.mark.parametrize("name", ["rmed1", "spread_then_commit"])
def test_a_policy_that_cannot_wait_is_refused_by_name(name):
    with pytest.raises(InputError, match=f"{name} needs each outcome"):
        run(replace(make_problem(EASY, [0.1] * 4, 10, 10), batch=2), name)


def two_worlds(form, entries, algorithm):
    worlds = [{"preferences": {"matrix": [[0.5, p], [1 - p, 0.5]]}} for p in (1, 0)]
    size = {"costs": {"mean": 0.5}, "horizon": 40, "budget": 40, "delay": [7]}
    shop = {form: entries(worlds), "benchmark": "opt", **size}
    study = {"repetitions": 1, "instances": {"shop": shop}, "policies": {"it": algorithm}}
    return duelbudget.simulate(duelbudget.load(study))


def test_a_late_outcome_comes_with_its_own_context():
    heard = []

    class Listener:
        CONTEXTUAL = True

        def __init__(self, setting, rng, contexts):
            pass

        def select(self, context):
            return 0, 1

        def update(self, context, x, y, won, u, v):
            heard.append((context.number, context.features[0], won))

    def named(worlds):
        return {"a": worlds[0] | {"features": [3]}, "b": worlds[1] | {"features": [4]}}

    two_worlds("contexts", named, {"algorithm": Listener})
    assert (len(heard), set(heard)) == (33, {(0, 3, True), (1, 4, False)})


def test_the_oracle_changes_phase_on_time():
    results = two_worlds("phases", list, {"algorithm": "lp_oracle"})
    assert results.trace("shop", "it").x.tolist() == ["1"] * 20 + ["2"] * 20


@pytest.mark.parametrize("delay", [0, 2])
def test_a_plain_policy_hears_of_its_duels_in_pythons_own_types(delay):
    _, heard, _ = history(delay, 1, 5)
    assert {tuple(map(type, duel[:3])) for duel in heard} == {(int, int, bool)}
