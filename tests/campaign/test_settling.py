"""A campaign that is given a purse, and ends when it is sure."""

import numpy as np
import pandas as pd
import pytest
from campaigns import ARMS, COSTS, answer, judge, new_purse, play
from problems import EASY

import duelbudget
from duelbudget import Campaign, InputError
from duelbudget.campaign.learner import Learner
from duelbudget.policies import find_best

pytestmark = pytest.mark.usefixtures("unsynced")
LONG = 100_000
# Each arm beats those after it nine times in ten.
DECISIVE = pd.DataFrame(
    [(x, y, 90 if x < y else 10) for x in ARMS for y in ARMS if x != y],
    columns=["winner", "loser", "count"],
)


def finish(campaign, judge=judge):
    return campaign.run(judge, workers=1, progress=False)


@pytest.mark.parametrize("pending", [0, 9])
def test_it_ends_once_the_answer_is_settled(tmp_path, monkeypatch, pending):
    duels = play(new_purse(tmp_path), LONG, pending)
    assert all(duel.needs_vote for duel in duels)
    monkeypatch.delattr(Learner, "__init__")  # what follows must not run the policy
    campaign = Campaign.open(tmp_path / "c.db")
    status, found = campaign.status(), campaign.recommend()
    assert (status.state, status.settled, status.horizon) == ("finished", True, None)
    assert (found.mix, found.settled, campaign.ask()) == ({"ant": 1}, True, None)
    assert status.spent["cost"] < 2500


def test_a_purse_that_ends_first_is_unsettled_and_can_be_raised(tmp_path):
    campaign = new_purse(tmp_path, budget=15)
    status, before = finish(campaign), campaign.recommend()
    assert (status.state, status.settled, before.settled) == ("finished", False, False)
    assert "budget for 'cost'" in status.reason and "unsettled" in status.reason
    with pytest.raises(InputError, match="no `horizon`"):
        campaign.raise_budget(horizon=100)
    campaign.raise_budget(5000)
    pd.testing.assert_frame_equal(campaign.recommend().arms, before.arms)
    assert campaign.status().state == "open"
    assert finish(campaign).settled
    campaign.raise_budget(9000)
    assert (campaign.status().settled, campaign.ask()) == (True, None)


def test_ask_agrees_with_a_recommendation_at_any_duel(tmp_path):
    campaign = new_purse(tmp_path, arms=["ant", "dog"], tolerance=0.1)
    play(campaign, 1)
    while not campaign.recommend().settled:
        answer(campaign, campaign.ask())
    assert (campaign.ask(), campaign.status().settled) == (None, True)


def test_outcomes_that_come_after_the_end_can_undo_it(tmp_path):
    campaign = new_purse(tmp_path, arms=["ant", "bee"])
    late = [campaign.ask() for _ in range(40)]
    while duel := campaign.ask():
        campaign.tell(duel.id, "ant", 0.5, 0.5)
    status = campaign.status()
    assert (status.state, status.settled) == ("waiting", True)
    for duel in late[: status.told]:
        campaign.tell(duel.id, "bee", 0.5, 0.5)
    assert (campaign.status().state, campaign.recommend().settled) == ("open", False)
    assert campaign.ask()


def test_a_change_of_arms_reopens_it_only_if_it_must(tmp_path):
    campaign = new_purse(tmp_path, earlier_votes=DECISIVE)
    assert campaign.ask() is None
    campaign.retire_arm("dog")
    assert campaign.status().settled
    campaign.add_arm("eel")
    assert campaign.status().state == "open"
    assert finish(campaign).settled
    assert campaign.recommend().mix == {"eel": 1}


@pytest.mark.parametrize("keys", [{}, {"limits": {"at_most": 0.6}}])
def test_every_process_makes_the_same_choices_across_endings(tmp_path, keys):
    class Forgetful:
        def __getattr__(self, method):
            return getattr(Campaign.open(tmp_path / "c.db"), method)

    def history(campaign):
        duels = play(campaign, LONG, pending=3)
        campaign.change_goal(tolerance=0.01, confidence=1 - 1e-14)
        return duels, play(campaign, 25, pending=3)

    keys = keys | {"arms": ARMS[:3], "tolerance": 0.25}
    steady = history(new_purse(tmp_path, "steady.db", **keys))
    new_purse(tmp_path, **keys)
    assert history(Forgetful()) == steady
    assert len(steady[1]) == 25


def test_it_replays_a_simulated_run_to_its_end(tmp_path, interpreted):
    terms = {"budget": 90_000, "fee": 0.5, "serving_budget": 3.5}
    shop = {"preferences": {"matrix": EASY}, "costs": {"mean": [3, 2, 1, 0.5], "max": 4}, **terms}
    policies = {"it": {"algorithm": "find_best", "tolerance": 0.1}}
    study = {"seed": 5, "repetitions": 1, "instances": {"shop": shop | {"horizon": 3000}}}
    trace = duelbudget.simulate(duelbudget.load(study | {"policies": policies})).trace("shop", "it")
    keys = {"arms": [1, 2, 3, 4], "max_cost": 4, "seed": 5, "seed_of": ("shop", "it", 0)}
    campaign = new_purse(tmp_path, tolerance=0.1, **keys, **terms)
    assert 20 < len(trace) < 3000
    for row in trace.itertuples():
        duel = campaign.ask()
        assert (duel.x, duel.y) == (row.x, row.y)
        campaign.tell(duel.id, won=bool(row.won), cost_x=row.cost_x, cost_y=row.cost_y)


@pytest.mark.parametrize("inner", [False, True])
def test_the_policy_and_the_recommendation_get_one_goal(tmp_path, monkeypatch, inner):
    seen, start, goal = [], find_best.start, {"confidence": 0.9, "tolerance": 0.125}
    monkeypatch.setattr(find_best, "start", lambda *given: seen.append(given) or start(*given))
    amounts = {"max_cost": 2, "fee": 0.25, "votes_per_duel": 2, "serving_budget": 1}
    campaign = new_purse(tmp_path, **amounts, **({"parameters": goal} if inner else goal))
    play(campaign, 20)
    for each in (seen[0][1], campaign.recommend().best.goal):
        assert (each.confidence, each.tolerance) == (0.9, 0.125)
    assert (seen[0][0].fee, seen[0][0].serving_budget) == ([0.25], [0.5])


@pytest.mark.parametrize("horizon", [None, 1000])
def test_the_serving_budget_limits_the_answer_and_the_fee_does_not(tmp_path, horizon):
    terms = {"arms": ["ant", "cat"], "serving_budget": 0.375, "fee": 3, "horizon": horizon}
    campaign = new_purse(tmp_path, policy="find_best", **terms)
    assert finish(campaign).settled
    assert campaign.recommend().mix == pytest.approx({"cat": 0.75, "ant": 0.25})
    campaign.change_goal(serving_budget=None)
    assert campaign.recommend().mix == {"ant": 1}


def test_the_policy_seeks_the_mix_within_the_serving_budget_that_a_horizon_implies(tmp_path):
    terms = {"arms": ["ant", "cat"], "budget": 750, "horizon": 1000}  # 0.375 a call
    campaign = new_purse(tmp_path, policy="find_best", **terms)
    assert finish(campaign).settled
    assert campaign.policy_answer() == pytest.approx({"cat": 0.75, "ant": 0.25})


def test_a_limit_on_a_percentile_shapes_the_answer_and_the_duels(tmp_path):
    def tied_leaders(duel):
        """Telling `ant` from `bee` to 2 points would take thousands of duels."""
        rank = {"ant": 0, "bee": 0, "cat": 1, "dog": 2}
        chance = 0.5 + 0.4 * np.sign(rank[duel.y] - rank[duel.x])
        won = np.random.default_rng(duel.id).random() < chance
        return {"won": won, "cost_x": COSTS[duel.x], "cost_y": COSTS[duel.y]}

    campaign = new_purse(tmp_path, limits={"percentile": 98, "at_most": 0.4})
    status, mix = finish(campaign, tied_leaders), campaign.recommend().mix
    assert (status.settled, mix["cat"]) == (True, pytest.approx(0.98))
    assert status.told < 1000


@pytest.mark.parametrize("limit", [{"serving_budget": 0.1}, {"limits": [{"at_most": 0.1}]}])
def test_a_limit_that_no_mix_can_keep_does_not_burn_the_purse(tmp_path, limit):
    campaign = new_purse(tmp_path, **limit)
    status = finish(campaign)
    assert (status.state, status.settled, status.told < 100) == ("finished", False, True)
    assert "no mix can keep the limits" in status.reason
    campaign.change_goal(serving_budget=None, limits=None)
    assert finish(campaign).settled


def test_a_limit_waits_for_every_arms_cost(tmp_path):
    known = {"earlier_votes": DECISIVE, "earlier_costs": {"dog": COSTS["dog"]}}
    campaign = new_purse(tmp_path, limits={"at_most": 0.8}, **known)
    assert finish(campaign).settled
    assert campaign.recommend().mix == {"ant": 1}


def test_each_context_is_settled(tmp_path):
    def by_context(duel):
        winner, *costs = judge(duel)
        loser = winner and ({duel.x, duel.y} - {winner}).pop()
        return winner if duel.context == "day" else loser, *costs

    campaign = new_purse(tmp_path, arms=ARMS[:3], contexts=["day", "night"], tolerance=0.1)
    assert finish(campaign, by_context).settled
    found = campaign.recommend()
    assert [own.mix for own in found.contexts.values()] == [{"ant": 1}, {"cat": 1}]
    assert found.settled


def test_dependent_votes_do_not_settle_what_the_policy_takes_for_sure(tmp_path):
    votes = DECISIVE.loc[DECISIVE.index.repeat(2)].assign(prompt=["p", "q"] * 12)
    campaign = new_purse(tmp_path, earlier_votes={"file": votes, "group": "prompt"})
    assert campaign.ask()
    assert not campaign.recommend().settled


class FirstWinner:
    def __init__(self, setting, rng):
        self.winner = self.named = None

    def select(self):
        self.named = self.winner
        return (0, 1) if self.winner is None else None

    def update(self, x, y, won, u, v):
        self.winner = x if won else y

    def recommend(self):
        return [0.5, 0.5, 0, 0] if self.named is None else self.named


def test_a_users_policy_can_stop_and_answer(tmp_path):
    campaign = new_purse(tmp_path, policy=FirstWinner)
    assert campaign.policy_answer() == {"ant": 0.5, "bee": 0.5}
    campaign.tell(campaign.ask().id, "bee", 0.5, 0.5)
    assert campaign.ask() is None
    campaign = Campaign.open(tmp_path / "c.db")
    status = campaign.status()
    assert (status.state, status.settled, campaign.policy_answer()) == (
        "finished",
        None,
        {"bee": 1},
    )
    assert "has stopped" in status.reason
    campaign.switch_policy("find_best")
    play(campaign, 30)
    campaign.switch_policy(FirstWinner)  # which would have stopped long ago
    assert (campaign.ask(), len(campaign.policy_answer())) == (None, 1)


def test_a_policy_that_stops_must_have_an_answer(tmp_path):
    class Mute(FirstWinner):
        recommend = None

    campaign = new_purse(tmp_path, policy=Mute, horizon=10)
    campaign.tell(campaign.ask().id, "bee", 0.5, 0.5)
    with pytest.raises(InputError, match=r"Mute returned None .* no `recommend`"):
        campaign.ask()
