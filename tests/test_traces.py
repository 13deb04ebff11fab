"""A trace is the stored run, round by round."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from problems import COMPILED
from workflows import SHOP, small_study, write_study

import duelbudget
from duelbudget.report.figures.traces import shares_of_play

PRICED = SHOP | {
    "preferences": SHOP["preferences"] | {"arms": ["tea", "coffee", "water"]},
    "costs": {"mean": [9, 4, 1], "noise_sd": 0.5, "unit": "euros"},
    "budget": 2000,
}


class Counting:
    """Plays the last two arms, and logs the rounds and x's wins."""

    def __init__(self, setting, rng):
        self.rounds, self.wins = 0, np.zeros(setting.arms)

    def select(self):
        return 1, 2

    def update(self, x, y, won, u, v):
        self.rounds += 1
        self.wins[x] += won

    def log_values(self):
        return {"wins": self.wins} | ({"late": self.rounds} if self.rounds > 2 else {})


def simulated(algorithm, instance=PRICED, **changes):
    policies = {"p": {"algorithm": algorithm} if not isinstance(algorithm, dict) else algorithm}
    study = small_study(instances={"shop": instance}, policies=policies, **changes)
    return duelbudget.simulate(duelbudget.load(study))


@pytest.mark.parametrize("stopping", ["before_overspend", "after_overspend"])
def test_a_trace_adds_up_to_the_stored_totals(stopping):
    results = simulated("vigilant_dexp3", stopping=stopping)
    trace, runs = results.trace("shop", "p", 4), results.runs("shop", "p")
    assert trace["round"].tolist() == list(range(1, runs.rounds[4] + 1))
    assert len(trace) < 300
    plays = pd.concat([trace.x, trace.y]).value_counts()
    assert plays[["tea", "coffee", "water"]].tolist() == runs.plays[4].tolist()
    assert (trace.cost_x + trace.cost_y).sum() == pytest.approx(runs.spend[4, -1, 0])
    assert trace.reward_borda.sum() == pytest.approx(runs.reward[4, -1, 0])
    borda = {"tea": 0.7, "coffee": 0.55, "water": 0.25}
    assert np.allclose(trace.reward_borda, trace.x.map(borda) + trace.y.map(borda))


def test_vigilant_logs_the_multiplier_of_algorithm_1_and_its_distributions():
    trace = simulated("vigilant_dexp3", SHOP).trace("shop", "p")
    expected, share = [0.0], 240 / (2 * 300)
    for cost in trace.cost_x:
        expected.append(min(1, max(0, expected[-1] - (share - cost) / 300**0.5)))
    assert trace.lambda_x.tolist() == pytest.approx(expected[1:])
    assert trace.filter(like="q_y[").sum(axis=1).tolist() == pytest.approx([1] * len(trace))


def test_a_plain_policy_logs_numbers_and_arrays():
    results = simulated(Counting)
    trace = results.trace("shop", "p", until_round=5)
    assert trace["wins[coffee]"].tolist() == trace.won.cumsum().tolist()
    assert trace.late.tolist() == pytest.approx([np.nan, np.nan, 3, 4, 5], nan_ok=True)
    panels = results.trace_figure("shop", "p").axes
    names = ["share of play", "% of budget spent", "wins", "late"]
    assert [panel.get_ylabel() for panel in panels] == names


def test_a_tuned_policy_in_a_sweep_is_replayed_with_its_winning_setting():
    tuned = {"algorithm": "dexp3", "tune": {"eta": [1e-4, 0.1]}, "tune_repetitions": 2}
    results = simulated(tuned, SHOP | {"budget": [100, 200]})
    spent = results.trace("shop", "p", budget=100)[["cost_x", "cost_y"]].to_numpy().sum()
    assert spent == pytest.approx(results.runs("shop", "p", budget=100).spend[0, -1, 0])
    with pytest.raises(duelbudget.InputError, match="must name exactly one of"):
        results.trace("shop", "p")


def test_contexts_and_resources_are_named():
    contexts = {name: {"preferences": PRICED["preferences"]} for name in ("morning", "evening")}
    costs = {"by_resource": {"euros": {"mean": [3, 2, 1]}, "minutes": {"mean": [4, 5, 6]}}}
    instance = {"contexts": contexts, "costs": costs, "horizon": 40, "budget": 999}
    trace = simulated(Counting, instance).trace("shop", "p")
    assert set(trace.context) == {"morning", "evening"}
    assert trace.iloc[0][["cost_x[euros]", "cost_y[minutes]"]].tolist() == pytest.approx([2, 6])


def test_a_policy_with_randomness_of_its_own_is_refused():
    class Unruly(Counting):
        own = np.random.default_rng(1)

        def select(self):
            return self.own.integers(3), 2

    with pytest.raises(duelbudget.InputError, match="does not add up to the stored run"):
        simulated(Unruly).trace("shop", "p")


@pytest.mark.parametrize(
    ("logged", "asked", "message"),
    [
        ({}, {"repetition": 6}, "has repetitions 0 to 5, not 6"),
        ({}, {"repetition": -1}, "has repetitions 0 to 5, not -1"),
        ({}, {"until_round": 0}, "a whole number from 1"),
        (3, {}, "returned 3 from `log_values`"),
        ({"a": "text"}, {}, "logged 'text' as 'a'"),
        ({"a": np.eye(2)}, {}, r"logged 'a' with the shape \(2, 2\)"),
        ({"won": 1}, {}, "logs 'won', which is a column"),
    ],
)
def test_a_fault_is_named(logged, asked, message):
    results = simulated(type("Mine", (Counting,), {"log_values": lambda self: logged}))
    with pytest.raises(duelbudget.InputError, match=message):
        results.trace("shop", "p", **asked)


def test_shares_of_play_count_both_slots():
    x, y = np.repeat([0, 1], 10), np.repeat([0, 2], 10)
    edges, shares = shares_of_play(x, y, 3)
    assert (edges.tolist(), shares.tolist()) == ([0, 10, 20], [[1, 0], [0, 0.5], [0, 0.5]])


TALKING = COMPILED.replace("    wins[x] += won", "    wins[x] += won\n    breakpoint()") + (
    "\ndef log_values(wins):\n    return {'most': wins.max()}\n"
)


@pytest.mark.parametrize(
    ("flags", "variables"), [(["--interpret"], {}), ([], {"NUMBA_DISABLE_JIT": "1"})]
)
def test_the_command_stops_at_a_breakpoint_in_a_kernel(tmp_path, monkeypatch, flags, variables):
    (tmp_path / "mine.py").write_text(TALKING)
    instances, policies = {"shop": PRICED | {"budget": [99, 999]}}, {"p": {"algorithm": "mine.py"}}
    write_study(tmp_path / "s.yaml", small_study(instances=instances, policies=policies))
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    asked = ["s.yaml", "shop", "p", "--point", "budget=99", "--until-round", "2", *flags]
    printed = subprocess.check_output(
        [sys.executable, "-m", "duelbudget", "trace", *asked],
        cwd=tmp_path,
        input="p wins.shape\nc\nc\n",
        text=True,
    )
    assert "(Pdb) (3,)" in printed
    assert "p on shop (budget=99), repetition 0: 2 of 300 duels" in printed
    trace = pd.read_csv(tmp_path / "traces/shop.p.budget-99.0.csv")
    assert (len(trace), trace.columns[-1]) == (2, "most")
    assert (tmp_path / "traces/shop.p.budget-99.0.pdf").read_bytes().startswith(b"%PDF")


def test_a_traces_title_takes_display_names():
    study = small_study(policies={"p": {"algorithm": Counting}}, style={"names": {"p": r"$\pi$"}})
    figure = duelbudget.simulate(duelbudget.load(study)).trace_figure("shop", "p")
    (title,) = figure.texts
    assert (title.get_text(), title.get_parse_math()) == (r"$\pi$ on shop, repetition 0", True)


class Stopping(Counting):
    def select(self):
        return (1, 2) if self.rounds < 20 else None

    def recommend(self):
        return 1


def test_a_run_that_stops_fills_its_figure_and_has_no_budget_made_up():
    unlimited = {key: PRICED[key] for key in ("preferences", "costs")} | {"horizon": 100_000}
    panels = simulated(Stopping, unlimited).trace_figure("shop", "p").axes
    assert [panel.get_ylabel() for panel in panels] == ["share of play", "wins", "late"]
    assert panels[0].get_xlim() == (0, 20)
