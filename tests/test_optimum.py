import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import EASY, ROOT, make_problem
from scipy.optimize import linprog
from scipy.stats import norm
from varying_problems import two_arms, varying_problem

import duelbudget
from duelbudget.model.costs import clipped_normal_mean
from duelbudget.optimum.benchmarks import solve

# From SciPy's HiGHS: Borda OPT, Condorcet OPT and Condorcet early-stop OPT.
REFERENCE = {
    "synthetic_a": (2060.407, 1837.4336, 1837.4336),
    "synthetic_b": (1934.7964, 1673.0689, 1673.0689),
    "synthetic_c": (2288.0, 2000.0, 2000.0),
    "cars_a": (6026.9953, 4349.3634, 4349.3634),
    "cars_b": (4102.2951, 2734.7552, 2734.7552),
    "cars_c": (6751.0986, 5000.0, 5000.0),
    "survey_a": (6682.8052, 5000.0, 5000.0),
    "survey_engine": (6182.6369, 3495.7627, 3985.7143),
}
LOPSIDED = [[0.5, 0.9], [0.1, 0.5]]


@pytest.fixture(scope="module")
def paper():
    return duelbudget.load("paper")


@pytest.mark.parametrize("instance", REFERENCE)
def test_the_eight_instances_match_the_reference(paper, instance):
    borda, condorcet = (solve(paper.problem(instance), name) for name in ("borda", "condorcet"))
    found = borda.value, condorcet.value, condorcet.early_stop_value
    assert found == pytest.approx(REFERENCE[instance], abs=1e-3)
    assert borda.early_stop_value == pytest.approx(REFERENCE[instance][0], abs=1e-3)


def test_pencil_example_with_mixture_and_shadow_prices():
    optimum = solve(make_problem(LOPSIDED, [0.6, 0.2], 1000, 500))
    assert (optimum.value, optimum.early_stop_value) == pytest.approx((400, 750))
    assert optimum.full.x[0] + optimum.full.y[0] == pytest.approx(0.25)
    assert optimum.full.shadow_prices == pytest.approx([0.8 / 0.4])
    assert optimum.early_stop.x == pytest.approx([5 / 12, 0])
    assert optimum.early_stop.shadow_prices == pytest.approx([0.9 / 0.6])


def test_an_infeasible_program_has_no_value():
    optimum = solve(make_problem(LOPSIDED, [0.6, 0.2], 1000, 300))
    assert (optimum.status, optimum.value) == ("infeasible", None)
    assert optimum.benchmark.value == pytest.approx(450)


def test_resources_that_are_only_infeasible_together():
    assert solve(make_problem(LOPSIDED, [[1, 0], [0, 1]], 100, 90)).status == "infeasible"


@pytest.mark.parametrize(
    "matrix", [[[0.5, 0.9, 0.1], [0.1, 0.5, 0.9], [0.9, 0.1, 0.5]], np.full((3, 3), 0.5)]
)
def test_no_condorcet_winner_has_no_value(matrix):
    optimum = solve(make_problem(matrix, [0.1] * 3, 10, 10), "condorcet")
    assert (optimum.status, optimum.value, optimum.benchmark) == ("no_condorcet_winner", None, None)


def test_an_even_split_loses_when_the_slots_differ():
    # The second slot is free. Jointly 0.6 buys 60% of the good arm; half of it buys 30%.
    optimum = solve(make_problem(LOPSIDED, [1, 0], 100, 60, mean_y=[0, 0]))
    assert optimum.value == pytest.approx(100 * (0.9 + 0.1 + 0.8 * 0.6))
    assert optimum.even_split == pytest.approx(100 * (0.9 + 0.1 + 0.8 * 0.3))


@pytest.mark.parametrize("kind", ["context", "phase"])
def test_the_fixed_mix_pays_the_fee(kind):
    # The free arm alone earns 500. Fees leave 300 for the dear arm, and each play of it adds 0.5.
    costs = np.tile([[1.0], [0.0]], (2, 2, 1, 1))
    problem = varying_problem(kind, [1, 1], [two_arms(0.6), two_arms(0.9)], costs, 1000, 500)
    optimum = solve(replace(problem, fee=np.array([0.2])))
    assert (optimum.value, optimum.fixed_value) == pytest.approx((500 + 300 * 0.8, 650))


@pytest.mark.parametrize("unit", [1e-9, 1e-6, 1e7])
def test_the_unit_of_cost_does_not_matter(unit):
    optimum = solve(make_problem(LOPSIDED, [0.6 * unit, 0.2 * unit], 1000, 500 * unit))
    assert (optimum.value, optimum.early_stop_value) == pytest.approx((400, 750))
    assert optimum.full.shadow_prices == pytest.approx([2 / unit])


def test_a_budget_for_a_billionth_of_the_rounds():
    assert solve(make_problem(LOPSIDED, [0.6, 0.2], 10**9, 6)).benchmark.value == pytest.approx(9)


def test_an_arm_that_no_budget_could_buy_is_left_out():
    # The others score 2/3 at best, and the budget covers all 100 rounds or 500 of 2,000.
    costs = [1e9, 1e-9, 1e-9, 1e-9]
    assert solve(make_problem(EASY, costs, 100, 1e-6)).value == pytest.approx(200 * 1.9 / 3)
    short = solve(make_problem(EASY, costs, 2000, 1e-6))
    assert (short.status, short.early_stop_value) == ("infeasible", pytest.approx(1000 * 1.9 / 3))


def test_the_von_neumann_program_leaves_such_an_arm_out_too():
    # The other arm wins a tenth of its duels against the best reply, in each slot.
    optimum = solve(make_problem(LOPSIDED, [1e9, 1e-9], 100, 1e-6), "von_neumann")
    assert optimum.value == pytest.approx(100 * 2 * 0.1)


@given(st.lists(st.integers(-200, 200), min_size=5, max_size=5))
def test_sizes_far_apart_give_the_best_single_arm_at_least(powers):
    *costs, budget = 10.0 ** np.array(powers)
    problem = make_problem(EASY, costs, 100, budget)
    try:
        value = solve(problem).early_stop_value
    except duelbudget.InputError as refusal:
        assert "orders of magnitude" in str(refusal)
        assert max(powers[:4]) - powers[4] > 300
    else:
        alone = problem.preferences.borda * [200 if c * 200 < budget else budget / c for c in costs]
        assert alone.max() * (1 - 1e-6) <= value <= alone.sum() * (1 + 1e-6)


def test_solving_works_after_highs_has_run_with_other_threads():
    code = """if True:
        import highspy
        from problems import make_problem, solve
        other = highspy.Highs()
        other.setOptionValue("threads", 3)
        other.addVar(0, 1)
        other.run()
        print(round(solve(make_problem([[0.5, 0.9], [0.1, 0.5]], [0.6, 0.2], 1000, 500)).value))
    """
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "tests", text=True)
    assert output.splitlines()[-1] == "400"


@given(st.integers(0, 10**6), st.integers(2, 9), st.integers(1, 5))
def test_scipy_agrees_on_random_instances(seed, arms, resources):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.uniform(-0.5, 0.5, (arms, arms)), 1)
    matrix, (u, v) = 0.5 + upper - upper.T, rng.random((2, arms, resources))
    rate = rng.uniform(0.3, 1.6, resources)
    optimum = solve(make_problem(matrix, u, 100, 100 * rate, mean_y=v.tolist()))

    gains = -np.tile((matrix.sum(axis=1) - 0.5) / (arms - 1), 2)
    usage, (in_x, in_y) = np.vstack([u, v]).T, np.kron(np.eye(2), np.ones(arms))
    full = linprog(gains, usage, rate, [in_x, in_y], [1, 1])
    early = linprog(gains, [*usage, in_x], [*rate, 1], [in_x - in_y], [0])
    assert optimum.early_stop_value == pytest.approx(-100 * early.fun)
    assert optimum.status == ("optimal" if full.success else "infeasible")
    if full.success:
        assert optimum.value == pytest.approx(-100 * full.fun)
        assert optimum.full.shadow_prices == pytest.approx(-full.ineqlin.marginals, abs=1e-6)


@pytest.mark.parametrize(("centre", "sd", "top"), [(0, 0.05, 1), (0.9, 0.3, 1), (3, 2, 4)])
def test_the_clipped_mean_matches_numerical_integration(centre, sd, top):
    expected = norm(centre, sd).expect(lambda x: x, lb=0, ub=top) + top * norm.sf(top, centre, sd)
    assert clipped_normal_mean(centre, sd, top) == pytest.approx(expected)
