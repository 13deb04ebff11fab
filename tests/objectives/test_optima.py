"""Each objective's OPT, against pencil and against its program written out for SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import make_problem
from scipy.optimize import linprog
from varying_problems import varying_problem

import duelbudget
from duelbudget import solve

ROCK_PAPER_SCISSORS = [[0.5, 0.1, 0.9], [0.9, 0.5, 0.1], [0.1, 0.9, 0.5]]
LADDER = [[0.5, 0.7, 0.9], [0.3, 0.5, 0.6], [0.1, 0.4, 0.5]]


def test_copeland_counts_an_even_pair_as_half():
    matrix = [[0.5, 0.5, 0.6], [0.5, 0.5, 0.1], [0.4, 0.9, 0.5]]
    problem = make_problem(matrix, [1, 0, 0], 100, 100)
    assert problem.scores("copeland").tolist() == [[0.75, 0.25, 0.5]]
    assert solve(problem, "copeland").value == pytest.approx(100 * (0.75 + 0.5))


def test_von_neumann_opt_is_t_when_the_budget_does_not_bind():
    optimum = solve(make_problem(ROCK_PAPER_SCISSORS, 0.1, 600, 600), "von_neumann")
    assert optimum.value == pytest.approx(600)
    assert optimum.full.x == optimum.full.y == pytest.approx([1 / 3] * 3)


def test_von_neumann_opt_when_rock_is_rationed():
    # Rock gets a tenth. Scissors wins 0.4 (paper - rock), and rock 0.4 (scissors - paper). These
    # are equal with 1/3 paper, so a play loses 0.4 * 7/30 to either reply.
    problem = make_problem(ROCK_PAPER_SCISSORS, [1, 0, 0], 3000, 600)
    optimum = solve(problem, "von_neumann")
    assert optimum.value == pytest.approx(6000 * (0.5 - 0.4 * 7 / 30))
    assert optimum.full.x == pytest.approx([0.1, 1 / 3, 17 / 30])
    assert optimum.full.shadow_prices == pytest.approx([0.4])


def test_weak_needs_the_winner_in_one_slot_and_strong_in_both():
    problem = make_problem(LADDER, [1, 0.5, 0], 100, 100)
    assert solve(problem, "weak").value == pytest.approx(100 * 2 * 0.5)
    assert solve(problem, "strong").value == pytest.approx(100 * 2 * 0.3)


@pytest.mark.parametrize("objective", ["condorcet", "weak", "strong"])
def test_these_need_a_condorcet_winner(objective):
    problem = make_problem(ROCK_PAPER_SCISSORS, 0, 10, 10)
    assert solve(problem, objective).status == "no_condorcet_winner"


@pytest.mark.parametrize("scale", [2e-6, 9e8])
def test_an_own_objective_of_any_allowed_size_is_solved_exactly(scale):
    rng = np.random.default_rng(0)
    for _ in range(10):
        scores, costs = rng.uniform(0.999, 1, 4), rng.random((4, 2))
        problem = make_problem(np.full((4, 4), 0.5), costs, 100, 200 * costs.mean(axis=0))
        own = {"own_objectives": ("own",), "own_scores": scale * scores[None, None]}
        found = solve(replace(problem, preferences=replace(problem.preferences, **own)), "own")
        best = linprog(-scores, costs.T, costs.mean(axis=0), np.ones((1, 4)), [1])
        assert found.value / scale == pytest.approx(-200 * best.fun, rel=1e-9)
        assert np.divide(found.full.shadow_prices, scale) == pytest.approx(-best.ineqlin.marginals)


def test_a_game_past_the_limit_is_refused_at_once():
    problem = make_problem(np.full((501, 501), 0.5), 0, 10, 10)
    with pytest.raises(duelbudget.InputError, match="at most 250,000 entries"):
        solve(problem, "von_neumann")


def pair_program(objective, weights, matrices, costs, rate, played, optional=0, fixed=False):
    """A round's best reward, with a variable for each pair in each situation.

    Situation c is played for the share played[c] + optional[c] * m, for one m from 0 to 1.
    """
    count, arms = matrices.shape[:2]
    x, y = np.divmod(np.arange(arms**2), arms)
    size = count * arms**2
    below, equal, totals = [], [], []
    for c, matrix in enumerate(matrices):
        s = matrix[:, (matrix >= 0.5).all(axis=1).argmax()]
        copeland = ((matrix > 0.5).sum(axis=1)) / (arms - 1)
        replies = {
            "von_neumann": (matrix[x] + matrix[y]).T,
            "weak": [2 * np.maximum(s[x], s[y])],
            "strong": [2 * np.minimum(s[x], s[y])],
            "copeland": [copeland[x] + copeland[y]],
        }[objective]
        own = np.eye(count)[c]
        below += [[*np.kron(own, -reply), *own, 0] for reply in replies]
        equal.append([*np.kron(own, np.ones(arms**2)), *0 * own, -np.resize(optional, count)[c]])
        totals.append(np.resize(played, count)[c])
        for pair in np.eye(arms**2) if fixed and c else ():
            equal.append([*np.kron(own - np.eye(count)[0], pair), *0 * own, 0])
            totals.append(0)
    spend = (weights[:, None, None] * (costs[:, 0, x] + costs[:, 1, y])).reshape(size, -1).T
    limits = [0] * len(below) + [rate] * len(spend)
    below += [[*row, *[0] * (count + 1)] for row in spend]
    bounds = [(0, 2)] * (size + count) + [(0, 1)]
    found = linprog([*[0] * size, *-weights, 0], below, limits, equal, totals, bounds=bounds)
    return -found.fun if found.status == 0 else None


@pytest.mark.parametrize("objective", ["copeland", "von_neumann", "weak", "strong"])
@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from(["context", "phase"]), st.integers(1, 3))
def test_every_benchmark_agrees_with_scipy(objective, seed, kind, count):
    rng = np.random.default_rng(seed)
    arms, rate = rng.integers(2, 5), rng.uniform(0.3, 1.4)
    margins = np.triu(rng.uniform(-0.45, 0.45, (count, arms, arms)), 1)
    if objective in ("weak", "strong"):
        margins[:, 0] = np.abs(margins[:, 0])
    orders = [rng.permutation(arms) for _ in range(count)]
    matrices = np.array(
        [(0.5 + m - m.T)[np.ix_(o, o)] for m, o in zip(margins, orders, strict=True)]
    )
    weights, costs = rng.dirichlet([3] * count), rng.random((count, 2, arms, 2))
    optimum = solve(varying_problem(kind, weights, matrices, costs, 1, rate), objective)

    def value(*shares, **keys):
        return pair_program(objective, weights, matrices, costs, rate, *shares, **keys)

    assert optimum.value == pytest.approx(value(1), abs=1e-7)
    assert optimum.fixed_value == pytest.approx(value(1, fixed=True), abs=1e-7)
    halves = np.concatenate([costs * slot[:, None, None] for slot in 2 * np.eye(2)], axis=3)
    even = pair_program(objective, weights, matrices, halves, rate, 1)
    assert optimum.even_split == pytest.approx(even, abs=1e-7)
    if kind == "context":
        assert optimum.early_stop_value == pytest.approx(value(0, 1), abs=1e-7)
        return
    places = np.arange(count)
    ends = [value(1.0 * (places < last), 1.0 * (places == last)) or 0 for last in places]
    assert optimum.early_stop_value == pytest.approx(max(ends), abs=1e-7)
    alone = [
        pair_program(objective, np.ones(1), matrices[[c]], costs[[c]], rate, 1) for c in places
    ]
    paced = None if None in alone else weights @ alone
    assert optimum.per_phase_value == pytest.approx(paced, abs=1e-7)
