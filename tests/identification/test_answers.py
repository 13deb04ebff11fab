"""Policies that stop and answer, and instances with a fee, ties, a favoured side and a limit."""

from dataclasses import replace

import numpy as np
import pytest
from problems import EASY, make_problem, run
from scipy.special import expit, logit
from scipy.stats import binomtest, sem, t

import duelbudget
from duelbudget import InputError
from duelbudget.cli.check import describe_study
from duelbudget.engine.algorithms import load_algorithm
from duelbudget.engine.simulator import Simulator
from duelbudget.pipeline.runs import Block, read_runs, write_runs

MATRIX = [[0.5, 0.6, 0.8], [0.4, 0.5, 0.7], [0.2, 0.3, 0.5]]  # Borda scores 0.7, 0.55 and 0.25
SHOP = {"preferences": {"matrix": MATRIX}, "costs": {"mean": [0.9, 0.3, 0.1]}, "horizon": 100}
COMPILED = """\
import numpy as np
from duelbudget import kernel

def start(setting, parameters):
    return np.zeros(1)

@kernel
def select(duels, rng):
    if duels[0] == 7:
        return None
    return 0, 1

@kernel
def update(duels, x, y, won, u, v):
    duels[0] += 1

def recommend(duels):
    return 1
"""


class Quitter:
    """Plays arms 0 and 1 so many times, and then names what it was told to, or a random arm."""

    def __init__(self, setting, rng, duels=7, names=None):
        self.left, self.names = duels, rng.integers(3) if names is None else names

    def select(self):
        return (0, 1) if self.left else None

    def update(self, x, y, won, u, v):
        self.left -= 1

    def recommend(self):
        return self.names


def simulated(policies, repetitions=2, top=None, **keys):
    study = {"repetitions": repetitions, "instances": {"shop": SHOP | keys}, "policies": policies}
    return duelbudget.simulate(duelbudget.load(study | (top or {})))


def quitter(**parameters):
    return {"mine": {"algorithm": Quitter, **parameters}}


@pytest.mark.parametrize("delay", [0, 3])
def test_either_form_stops_and_answers(tmp_path, delay):
    (tmp_path / "quit.py").write_text(COMPILED)
    policies = {"mine": {"algorithm": str(tmp_path / "quit.py")}} if not delay else quitter(names=1)
    policies["plain"] = {"algorithm": Quitter, "names": 1, "duels": 7 - delay}
    results = simulated(policies, budget=100, fee=0.5, delay=delay)
    runs = results.runs("shop", "mine" if not delay else "plain")
    assert runs.rounds.tolist() == [7, 7]
    assert runs.stopped.all()
    assert runs.answer.tolist() == [[0, 1, 0]] * 2
    assert runs.simple_regret == pytest.approx([0.15, 0.15])
    assert runs.spend[0, [2, -1], 0] == pytest.approx([3 * 1.7, 7 * 1.7])
    trace = results.trace("shop", "plain")
    assert (len(trace), set(trace.cost_x)) == (7, {0.9})


def test_a_run_that_the_purse_ends_gives_its_guess_and_has_not_stopped():
    runs = simulated(quitter(names=0), budget=5).runs("shop", "mine")
    assert (runs.rounds[0], runs.stopped[0], runs.answer[0].tolist()) == (4, False, [1, 0, 0])


@pytest.mark.parametrize(
    ("shares", "regret", "is_wrong"),
    [
        ([1 / 3, 2 / 3, 0], 0, 0),
        ([0.3, 0.7, 0], 0.005, 0),
        ([0, 1, 0], 0.05, 1),
        ([1, 0, 0], 0.6, 1),
    ],
)
def test_a_mix_is_judged_against_the_best_within_the_serving_budget(shares, regret, is_wrong):
    """A third of the calls to the first arm cost 0.5 with the second, and score 0.6."""
    results = simulated(quitter(names={"grid": [shares]}), serving_budget=0.5)
    row = results.table("identification").iloc[0]
    assert (row.simple_regret, row.error_rate) == pytest.approx((regret, is_wrong))


@pytest.mark.parametrize("names", [3, -1, 0.5, "tea", True, {"grid": [[0.5, 0.6, 0]]}])
def test_a_bad_answer_is_named(names):
    with pytest.raises(
        InputError, match=r"Quitter, in round 8 .* from `recommend`\. Return an arm"
    ):
        simulated(quitter(names=names))


def test_a_select_that_forgets_to_return_is_not_taken_for_a_stop():
    class Forgetful(Quitter):
        recommend = None

    with pytest.raises(InputError, match="returned None from `select`, which stops the run, but"):
        simulated({"mine": {"algorithm": Forgetful}}, budget=100)


def test_the_table_agrees_with_scipy():
    results = simulated(quitter(), 40)
    row, named = results.table("identification").iloc[0], results.runs("shop", "mine").answer
    regrets = named @ [0, 0.15, 0.45]
    exact = binomtest(int((regrets > 0).sum()), 40).proportion_ci()
    assert (row.error_rate_low, row.error_rate_high) == pytest.approx(exact)
    student = t.interval(0.95, 39, regrets.mean(), sem(regrets))
    assert (row.simple_regret_low, row.simple_regret_high) == pytest.approx(student)
    assert (row.share_stopped, row.rounds_to_stop, row.cost_to_stop) == pytest.approx((1, 7, 8.4))
    assert row.share_stopped_low == pytest.approx(0.025 ** (1 / 40))


def test_one_that_answers_is_never_marked_by_regret():
    others = {name: {"algorithm": name} for name in ("uniform", "cheapest")}
    results = simulated(quitter(duels=1000, names=0) | others, 5, budget=[200, 300])
    marks = results.table("comparison").query("objective == 'borda'").groupby("policy").mark.max()
    assert marks.to_dict() == {"cheapest": "", "mine": "", "uniform": "best"}
    assert "mine" not in set(results.table("ranks").policy)
    assert np.isnan(results.runs("shop", "uniform", budget=200).answer).all()
    assert set(results.table("identification").policy) == {"mine"}


@pytest.mark.parametrize(
    ("keys", "chosen"),
    [
        ({"tune": {"names": [2, 0, 1]}}, 0),
        ({"tune": {"names": [2, 0, 1]}, "tune_objective": "error_rate"}, 0),
        ({"tune": {"duels": [9, 4, 6]}, "tune_objective": "cost_to_stop"}, 4),
    ],
)
def test_tuning_takes_the_least(keys, chosen):
    assert simulated(quitter(**keys)).table("tuning").value.tolist() == [chosen]


def test_tuning_does_not_reward_passing_the_serving_budget():
    results = simulated(quitter(tune={"names": [0, 2]}), serving_budget=0.5)
    assert results.table("tuning").value.tolist() == [2]


def test_a_rehearsal_names_the_answer_to_find_and_shows_no_regret(tmp_path):
    results = simulated(quitter(names=1), budget=20, serving_budget=0.5)
    assert "  The answer to find: 67% arm 2, 33% arm 1." in describe_study(results.study)
    texts = {text.get_text() for text in results.figure("quality_cost").axes[0].texts}
    assert {"arm 1: 33%", "arm 2: 67%"} <= texts
    for_reading = {file.stem for file in results.write_tables(tmp_path) if file.suffix == ".md"}
    assert for_reading & {"identification", "regret", "opt", "mixtures"} == {"identification"}


def test_fees_that_leave_nothing_for_the_arms_are_warned_of():
    results = simulated({"all": {"algorithm": "uniform"}}, budget=50, fee=0.5)
    assert "the fees of all rounds would take the whole budget" in " ".join(results.warnings)


def test_measures_are_swept_and_drawn():
    figures = {"by_duels": {"kind": "sweep", "x": "duels", "y": "cost_to_stop"}}
    generated = {"generator": "bradley_terry", "arms": 3, "seed": [1, 2]}
    results = simulated(quitter(duels=[2, 5]), top={"figures": figures}, preferences=generated)
    assert results.figure("by_duels").axes[0].lines[0].get_ydata() == pytest.approx([2.4, 6])
    dots = results.figure("cost_to_stop").axes[0].collections[-1].get_offsets()
    assert dots[:, 0].tolist() == pytest.approx([2.4, 6])
    assert len(results.table("identification")) == 4
    assert results.table("identification_over_seeds").runs.tolist() == [4, 4]


def test_answers_are_stored(tmp_path):
    problem = make_problem(EASY, [0.1] * 4, 2000, 2000)
    made = [run(problem, name, 3, interpret=True) for name in ("uniform", "sequential_halving")]
    blocks = [Block("key", "shop", "policy", {}, "score", 0, 3, runs) for runs in made]
    write_runs(tmp_path / "runs.npz", blocks, "", {})
    np.testing.assert_equal(
        [(*b.runs,) for b in read_runs(tmp_path / "runs.npz")], [*map(tuple, made)]
    )


def test_a_fee_is_paid_in_opt_and_by_a_policy_that_paces_itself():
    results = simulated(
        {"paced": {"algorithm": "paced_thompson"}}, horizon=2000, budget=3000, fee=0.5
    )
    # A round has 1 left for its arms, which buys a third of the first.
    assert duelbudget.solve(results.study.problem("shop")).value == pytest.approx(2000 * 1.2)
    assert results.table("budgets").spend[0] == pytest.approx(3000)
    runs = results.runs("shop", "paced")
    assert runs.rounds.min() > 1980
    assert runs.spend[:, -1, 0] == pytest.approx(runs.plays @ [0.9, 0.3, 0.1] + runs.rounds / 2)


def test_ties_keep_the_mean_and_a_bias_adds_to_the_log_odds():
    keys = {"horizon": 40_000, "budget": 10**6, "ties": 0.3, "first_side_bias": 0.5}
    trace = simulated({"all": {"algorithm": "uniform"}}, 1, **keys).trace("shop", "all")
    pair = trace.query("x == '2' and y == '1'")
    assert pair.tied.mean() == pytest.approx(0.3, abs=0.025)
    assert (pair.won + pair.tied / 2).mean() == pytest.approx(expit(logit(0.4) + 0.5), abs=0.025)
    assert not (trace.won & trace.tied).any()


def test_a_tie_reaches_a_policy_as_a_half_or_as_a_fair_coin():
    heard = {"late": [], "plain": []}

    class Plain:
        def __init__(self, setting, rng):
            pass

        def select(self):
            return 0, 0

        def update(self, x, y, won, u, v):
            heard["plain"].append(won)

    class Late(Plain):
        def update_late(self, ticket, won, u, v):
            heard["late"].append(won)

    policies = {"plain": {"algorithm": Plain}, "late": {"algorithm": Late}}
    simulated(policies, 1, horizon=2000, budget=10**4, ties=0.9)
    assert heard["late"].count(0.5) == pytest.approx(1800, abs=50)
    assert heard["plain"].count(True) == pytest.approx(1000, abs=80)


def test_amounts_go_by_resource():
    costs = {"by_resource": {"money": {"mean": [0.9, 0.3, 0.1]}, "time": {"mean": [1, 2, 3]}}}
    keys = {"costs": costs, "fee": {"time": 10}, "serving_budget": {"money": 0.5}}
    results = simulated(quitter(names=1), **keys)
    assert results.table("identification").cost_to_stop.tolist() == pytest.approx([8.4, 91])
    assert results.table("identification").simple_regret.tolist() == pytest.approx([0.05] * 2)
    with pytest.raises(InputError, match=r"fee: there are 2 resources\. Say which pays it"):
        simulated(quitter(), costs=costs, fee=1)


@pytest.mark.parametrize(
    ("policy", "keys", "message"),
    [
        ("uniform", {}, "budget: give exactly one of `budget`"),
        ("find_best", {"fee": -1}, "shop.fee"),
        ("find_best", {"ties": 30}, "shop.ties"),
        ("find_best", {"serving_budget": 0}, "shop.serving_budget"),
    ],
)
def test_bad_keys_are_named(policy, keys, message):
    with pytest.raises(InputError, match=message):
        simulated({"one": {"algorithm": policy}}, **keys)


@pytest.mark.parametrize(
    "name", ["vigilant_dexp3", "paced_thompson", "tracking_thompson", "contextual_thompson"]
)
def test_a_logged_row_holds_the_logged_values(name):
    problem = replace(make_problem(EASY, [0.9, 0.5, 0.2, 0.1], 60, 30), objectives=("borda",))
    code = load_algorithm(name)
    simulator = Simulator(problem, code, {}, {"borda": duelbudget.solve(problem)}, (0,), True)
    simulator.advance(played := simulator.start_run(0, np.array([30])))
    expected = np.hstack(list(code.logged_values(played.state).values()))
    code.code.log_row(played.state, row := np.full(len(expected), np.nan))
    assert row.tolist() == expected.tolist()


def test_check_keeps_a_budget_for_each_round_without_a_horizon():
    """At 0.3 a call, a quarter of the calls can cost 0.9 if the rest cost 0.1."""
    shop = {"preferences": {"matrix": [[0.5, 0.7], [0.3, 0.5]]}, "costs": {"mean": [0.9, 0.1]}}
    study = duelbudget.load({"instances": {"shop": shop | {"budget_per_round": 0.6}}})
    assert "from the mix 1 25.0%, 2 75.0%" in "\n".join(describe_study(study))
