"""A campaign's accounts: what it gives, what it charges and what it refuses."""

import re
import warnings
from decimal import Decimal
from fractions import Fraction
from itertools import count

import numpy as np
import pandas as pd
import pytest
from campaigns import answer, ask_rivals, contents, execute, new_campaign, new_purse, play
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from duelbudget import Campaign, InputError

pytestmark = pytest.mark.usefixtures("unsynced")


def test_pending_duels_reserve_their_greatest_cost(tmp_path):
    campaign = new_campaign(tmp_path, budget=7)
    duels = [campaign.ask() for _ in range(4)]
    assert [duel and duel.id for duel in duels] == [1, 2, 3, None]
    status = campaign.status()
    assert (status.state, status.reserved, status.left) == ("waiting", {"cost": 6}, {"cost": 1})
    campaign.tell(2, winner=None, cost_x=0.5, cost_y=0.5)
    assert campaign.ask().id == 4  # 1 spent and 6 reserved
    assert [duel.id for duel in campaign.pending()] == [1, 3, 4]
    for number in (4, 1, 3):
        campaign.tell(number, winner=None, cost_x=1, cost_y=1)
    status = campaign.status()
    assert (status.state, status.spent, status.told) == ("finished", {"cost": 7}, 4)
    assert "budget for 'cost'" in status.reason


def test_ten_duels_that_cost_a_tenth_fit_a_budget_of_one(tmp_path):
    campaign = new_campaign(tmp_path, budget=1, max_cost=0.05)
    while duel := campaign.ask():
        campaign.tell(duel.id, winner=None, cost_x=0.05, cost_y=Decimal("0.05"))
    assert campaign.status().told == 10


NAMES = count()
EIGHTHS = st.integers(0, 8).map(lambda n: Fraction(n, 8))
STEPS = st.tuples(st.sampled_from(["ask", "ask", "tell", "cancel"]), st.integers(0, 9), EIGHTHS)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(STEPS, min_size=10, max_size=40), st.integers(2, 12), st.integers(1, 10))
def test_any_order_of_calls_keeps_exact_accounts_within_the_limits(tmp_path, steps, money, horizon):
    terms = {"budget": {"usd": money, "ms": 900}, "max_cost": [1, 100], "horizon": horizon}
    campaign = new_campaign(tmp_path, f"{next(NAMES)}.db", **terms)
    waiting, told, spent = [], 0, Fraction(0)
    for action, which, cost in steps:
        if action == "ask":
            room = spent + 2 * (len(waiting) + 1) <= min(money, 9)
            duel = campaign.ask()
            assert bool(duel) == (room and told + len(waiting) < horizon)
            waiting += filter(None, [duel])
        elif waiting:
            duel, costs = waiting.pop(which % len(waiting)), {"ms": 100 * cost, "usd": cost}
            if action == "tell":
                campaign.tell(duel.id, winner=duel.y, cost_x=costs, cost_y=[1, 100])
            else:
                campaign.cancel(duel.id, cost_x=costs)
            told += action == "tell"
            spent += cost + (action == "tell")
        status = campaign.status()
        assert status.spent == {"usd": spent, "ms": 100 * spent}
        assert (status.told, status.pending) == (told, len(waiting))
        assert min(status.left.values()) >= 0


def test_repeating_a_call_is_harmless(tmp_path):
    campaign = new_campaign(tmp_path)
    first, second = campaign.ask(key="request 1"), campaign.ask()
    assert answer(campaign, first)
    assert campaign.cancel(second.id, cost_y=0.5)
    campaign.add_arm("eel")
    campaign.retire_arm("ant")
    campaign.raise_budget(950)
    before = contents(tmp_path / "c.db")
    assert campaign.ask(key="request 1") == first
    assert not answer(campaign, first)
    assert not campaign.cancel(str(second.id), cost_y=0.5)
    campaign.add_arm("eel")
    campaign.retire_arm("ant")
    campaign.raise_budget(950)
    assert contents(tmp_path / "c.db") == before


def test_a_bad_call_names_its_fault_and_changes_nothing(tmp_path):
    campaign = new_campaign(tmp_path, arms=["ant", "bee"], self_duels=False)
    for _ in range(3):
        campaign.ask()
    campaign.tell(1, winner="ant", cost_x=0.5, cost_y=0.5)
    campaign.cancel(2)
    before, good = contents(tmp_path / "c.db"), {"winner": "ant", "cost_x": 0.5, "cost_y": 0.5}
    faults = [
        (1, {"winner": "bee"}, "already told with winner 'ant', cost_x [0.5], cost_y [0.5]"),
        (1, {"winner": None}, "cannot be told with winner None"),
        (1, {"cost_y": 0.25}, "already told"),
        (2, {}, "already cancelled"),
        *((id, {}, "Ids run from 1 to 3") for id in (4, 0, -1, 1.5, True, None, "x", 10**30)),
        *(
            (3, {"winner": who}, "is not in duel 3")
            for who in ("cat", "Ant", "", 0, np.nan, ["ant", "cat"], [["ant"]])
        ),
        (3, {"winner": ...}, "needs a `winner`"),
        (3, {"winner": []}, "holds no vote"),
        (3, {"winner": {"Ada": "ant", "Ada ": "bee"}}, "'Ada' is listed 2 times"),
        (3, {"fee": -1}, "`fee`: "),
        (3, {"won": True}, "not both"),
        *(
            (3, {"cost_y": cost}, f"`cost_y`: {words}")
            for words, costs in {
                "it should be a finite number": (np.nan, Decimal("nan"), np.inf),
                "it should be greater than or equal to 0": (-0.01,),
                "it should be a valid number": (None, "0.5", True, np.True_, 10**400),
                "1e+300 is too large": (1e300,),
            }.items()
            for cost in costs
        ),
        (3, {"cost_x": [1, 1]}, "gives 2 number(s)"),
        (3, {"cost_x": {"usd": 1}}, "no resource 'usd'"),
        (3, {"group": "\ud800"}, "`group`: "),
    ]
    for id, change, words in faults:
        with pytest.raises(InputError, match=rf"c\.db: .*{re.escape(words)}"):
            campaign.tell(id, **good | change)
    others = [
        (lambda: campaign.cancel(1), "already told"),
        (lambda: campaign.add_vote(3, "ant", "Ada"), "first vote goes to `tell`"),
        (lambda: campaign.add_vote(1, "cat", "Ada"), "is not in duel 1"),
        (lambda: campaign.change_goal(tolerance=2), "`tolerance`: it should be less than 1"),
        (lambda: campaign.policy_answer(), "names no answer"),
        (lambda: campaign.run("judge.py"), "must be a function"),
        (lambda: campaign.run(print, 0), "`workers`"),
        (lambda: campaign.report(tmp_path / "c.db"), "ends in .html"),
        (lambda: campaign.ask("morning"), "has no contexts"),
        (lambda: campaign.add_context("morning"), "have no contexts"),
        (lambda: campaign.retire_arm("ant"), "needs from 2"),
        (lambda: campaign.retire_arm("bea"), "Did you mean 'bee'"),
        (lambda: campaign.add_arm(" cat"), "padding"),
        (lambda: campaign.raise_budget(100), "new total"),
        (lambda: campaign.raise_budget(horizon=10), "is 1,000, and cannot fall to 10"),
        (lambda: campaign.expire(0, cost=2), "above `max_cost`"),
        (lambda: campaign.switch_policy("dtss"), "Did you mean 'dts'"),
        (lambda: campaign.switch_policy("spread_then_commit", {"costly_arm": 7}), "below 2"),
    ]
    for call, words in others:
        with pytest.raises(InputError, match=words):
            call()
    assert contents(tmp_path / "c.db") == before
    assert campaign.ask().id == 4


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"arms": ["a"]}, "needs from 2"),
        ({"arms": "abc"}, "`arms`: it should be a valid list"),
        ({"arms": ["a", "b", "a"]}, "'a' is listed 2 times"),
        ({"arms": {"a", "b"}}, "no order"),
        ({"contexts": {"a": {0: 1}}}, "`contexts.a`: it should be a valid list"),
        ({"seed_of": ("shop", "it")}, "`seed_of"),
        ({"expire_after": -1}, "`expire_after`"),
        ({"expiry_cost": 2}, "`expiry_cost` is above `max_cost`"),
        ({"horizon": 0.5}, "`horizon`: it should be a valid integer"),
        ({"budget": np.nan}, "`budget`: it should be a finite number"),
        ({"budget": 1.5}, "cannot cover one duel"),
        ({"max_cost": 0}, "above 0"),
        ({"budget": {"usd": 9, "ms": 9}, "max_cost": [1]}, "one for each of 'usd', 'ms'"),
        ({"budget": ...}, "needs a `budget`"),
        ({"horizon": None, "policy": "paced_thompson"}, "paces its duels over a `horizon`"),
        ({"budget": 3, "fee": 0.5, "votes_per_duel": 3}, "with 1.5 in fees"),
        ({"votes_per_duel": 0}, "`votes_per_duel`"),
        ({"fee": {"usd": 1}}, "`fee`: no resource 'usd'"),
        ({"serving_budget": 0}, "`serving_budget`: it must be above 0"),
        ({"confidence": 95}, "`confidence`: it should be less than 1"),
        ({"limits": {"percentile": 0.95, "at_most": 1}}, "`limits.0.percentile`.*Write 95"),
        ({"limits": [{"at_most": 1, "resource": "ms"}]}, "`limits.0.resource`.*no such resource"),
        ({"limits": [{"atmost": 1}]}, "Did you mean 'at_most'"),
        (
            {"policy": "find_best", "tolerance": 0.1, "parameters": {"tolerance": 0.2}},
            "Give it once",
        ),
        ({"seed": -1}, "`seed`"),
        ({"self_duels": "no"}, "`self_duels`: it should be a valid boolean"),
        ({"policy": "lp_oracle"}, "lp_oracle must be told the true preferences"),
        ({"policy": "mine.py:Mine"}, "no policy file"),
        ({"policy": "released_vigilant", "budget": [9, 9], "max_cost": [1, 1]}, "2 resources"),
        ({"parameters": {"explore": 1}}, "Did you mean 'exploration'"),
        ({"parameters": {"exploration": -1}}, "`parameters.exploration`"),
        ({"contexts": {"a": [1], "b": [1, 2]}}, "'b' has 2 feature"),
        ({"earlier_costs": {"ants": 1}}, "Did you mean 'ant'"),
        ({"earlier_votes": "nowhere.csv"}, "nowhere.csv does not exist"),
        ({"earlier_votes": {"file": "v.csv", "grup": "id"}}, "`earlier_votes.grup`.*mean 'group'"),
    ],
)
def test_bad_settings_leave_no_file(tmp_path, keys, words):
    with pytest.raises(InputError, match=words):
        new_campaign(tmp_path, **keys)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("value", ["\ud800", {1, 2}])
def test_a_parameter_that_cannot_be_stored_is_refused(tmp_path, value):
    class Mine:
        select = update = print

        def __init__(self, setting, rng, own): ...

    with pytest.raises(InputError, match="`parameters` may hold only"):
        new_campaign(tmp_path, policy=Mine, parameters={"own": value})


def test_the_journal_keeps_the_names_of_its_format(tmp_path):
    campaign = new_purse(tmp_path, contexts=["day"], budget=2)
    campaign.tell(campaign.ask("day").id, None, 0.5, 0.5)
    campaign.add_vote(1, None, "Ada")
    campaign.status()
    kinds = {kind for (kind,) in execute(tmp_path / "c.db", "SELECT kind FROM journal")}
    assert kinds == {"Settings", "NewContexts", "EarlierData", "DuelRecord", "AddedVote", "Verdict"}


def test_no_file_is_overwritten_or_mistaken_for_a_campaign(tmp_path):
    new_campaign(tmp_path).close()
    (tmp_path / "notes.txt").write_text("Some notes of mine.\n" * 50)
    execute(tmp_path / "other.db", "CREATE TABLE mine (a)")
    (tmp_path / "byte").write_text("7")
    for name in ("c.db", "notes.txt", "other.db", "byte"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match="exists already"):
            new_campaign(tmp_path, name)
        if name != "c.db":
            with pytest.raises(InputError, match="is not a campaign"):
                Campaign.open(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(InputError, match="does not exist"):
        Campaign.open(tmp_path / "missing.db")
    assert len(list(tmp_path.iterdir())) == 4


def test_a_cost_above_the_greatest_is_recorded_even_if_warnings_raise(tmp_path):
    campaign = new_campaign(tmp_path, budget=10)
    duel = campaign.ask()
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="max_cost"):
        campaign.tell(duel.id, winner=None, cost_x=11, cost_y=0.5)
    status = campaign.status()
    assert (status.spent, status.state, campaign.ask()) == ({"cost": 11.5}, "finished", None)
    campaign.raise_budget(20, horizon=2000)
    assert campaign.ask().id == 2


def test_expired_duels_are_charged_and_free_their_rounds(tmp_path, clock):
    campaign = new_campaign(tmp_path, horizon=2, expire_after=3600)
    campaign.ask()
    clock.now += 3590
    campaign.ask()
    assert (campaign.ask(), campaign.expire(3595)) == (None, [])
    clock.now += 11
    assert campaign.ask().id == 3
    assert campaign.status().spent == {"cost": 2}
    assert [duel.id for duel in campaign.expire(0, cost=0.25)] == [2, 3]
    status = campaign.status()
    assert (status.expired, status.pending, status.spent) == (3, 0, {"cost": 3})
    assert campaign.duels().state.tolist() == ["expired"] * 3
    assert campaign.votes().empty


def test_a_vote_after_expiry_is_kept_at_its_real_cost(tmp_path):
    campaign = new_campaign(tmp_path, self_duels=False, fee=0.125, budget=5)
    late, _ = campaign.ask(), campaign.ask()
    campaign.expire(0)
    assert (campaign.status().spent, campaign.ask()) == ({"cost": 4}, None)
    assert campaign.tell(1, late.y, 0.5, 0.25)
    assert not campaign.tell(1, late.y, 0.5, 0.25)
    assert campaign.cancel(2, cost_x=0.25, fee=0.0625)
    status = Campaign.open(tmp_path / "c.db").status()
    assert (status.told, status.cancelled, status.expired) == (1, 1, 0)
    assert (status.spent, status.state) == ({"cost": 0.875 + 0.3125}, "open")
    assert campaign.votes().winner.tolist() == [late.y]
    rows = execute(tmp_path / "c.db", "SELECT state, cost_x, fee FROM duels")
    assert rows == [("told", "[0.5]", "[0.125]"), ("cancelled", "[0.25]", "[0.0625]")]


def test_a_late_vote_that_passes_the_budget_is_kept_with_a_warning(tmp_path):
    campaign = new_campaign(tmp_path, budget=2)
    campaign.ask(), campaign.expire(0, cost=0)
    campaign.tell(campaign.ask().id, None, 1, 1)
    with pytest.warns(UserWarning, match="duel 1 took more of 'cost' than was reserved"):
        campaign.tell(1, None, 0.5, 0.5)
    assert campaign.status().spent == {"cost": 3}


def test_the_arms_are_paid_once_and_the_fee_for_each_vote(tmp_path):
    terms = {"budget": {"usd": 9, "ms": 900}, "max_cost": [1, 100], "fee": {"usd": 0.25}}
    campaign = new_campaign(tmp_path, self_duels=False, votes_per_duel=4, **terms)
    duel, *others = iter(campaign.ask, None)
    assert (len(others), campaign.status().reserved) == (2, {"usd": 9, "ms": 600})
    assert campaign.tell(1, {"Ada": duel.x, "Bo": None}, [0.5, 10], [0.5, 20])
    assert not campaign.tell(1, {"Bo": None, "Ada": duel.x}, [0.5, 10], [0.5, 20])
    assert campaign.add_vote(1, duel.y, "Cy", fee={"usd": 0.5})
    assert not campaign.add_vote(1, duel.y, "Cy")
    assert not campaign.add_vote(1, duel.x, "Ada")
    with pytest.raises(InputError, match="'Bo' already voted otherwise"):
        campaign.add_vote(1, duel.x, "Bo")
    with pytest.raises(InputError, match=r"already told with winner '\w+' from 'Ada'.*`add_vote`"):
        campaign.tell(1, duel.x, 0, 0)
    assert Campaign.open(tmp_path / "c.db").status().spent == {"usd": 2, "ms": 30}
    with pytest.warns(UserWarning, match="more of 'usd' than was reserved"):
        campaign.add_vote(1, duel.x, "Di", fee=[1.5, 0])
    votes, told = campaign.votes(), campaign.duels().iloc[0]
    assert votes.winner.fillna("").tolist() == [duel.x, "", duel.y, duel.x]
    assert (votes.voter.tolist(), votes.cost_y_ms.sum()) == (["Ada", "Bo", "Cy", "Di"], 20)
    assert (told.winner, told.votes, told.fee_usd) == (duel.x, 4, 2.5)


@pytest.mark.parametrize("ending", ["cancel", "expire", "expire_after"])
def test_a_key_whose_duel_was_given_up_gets_a_new_one(tmp_path, clock, ending):
    campaign = new_campaign(tmp_path, expire_after=60)
    first = campaign.ask(key="request")
    if ending == "expire_after":
        clock.now += 61
    else:
        campaign.cancel(first.id) if ending == "cancel" else campaign.expire(0)
    second = campaign.ask(key="request")
    assert (second.id, campaign.pending()) == (2, [second])
    assert Campaign.open(tmp_path / "c.db").ask(key="request") == second
    assert answer(campaign, second)
    assert campaign.ask(key="request") == second


def test_sql_shows_the_duels(tmp_path, clock):
    campaign = new_campaign(tmp_path, self_duels=False)
    told, pending = campaign.ask(key="k"), campaign.ask()
    clock.now += 5
    campaign.tell(1, told.y, 0.5, 0.25, group="voter")
    columns = "id, x, y, key, state, won, cost_y, vote_group, closed_at - asked_at"
    assert execute(tmp_path / "c.db", f"SELECT {columns} FROM duels") == [
        (1, told.x, told.y, "k", "told", 0, "[0.25]", "voter", 5),
        (2, pending.x, pending.y, None, "pending", None, None, None, None),
    ]


def test_an_arm_against_itself_needs_no_winner(tmp_path):
    campaign = new_campaign(tmp_path, policy="uniform", fee=0.5)
    duel = next(duel for duel in iter(campaign.ask, None) if duel.x == duel.y)
    assert not duel.needs_vote
    assert campaign.tell(duel.id, cost_x=0.5, cost_y=0.5)
    assert not campaign.tell(duel.id, winner=duel.x, cost_x=0.5, cost_y=0.5)
    assert campaign.status().spent == {"cost": 1}  # no voter was paid
    assert ask_rivals(campaign).needs_vote


def test_a_backup_is_whole_while_the_campaign_is_open(tmp_path):
    campaign = new_campaign(tmp_path)
    play(campaign, 5)
    campaign.backup(tmp_path / "copy.db")
    assert contents(tmp_path / "copy.db") == contents(tmp_path / "c.db")
    with pytest.raises(InputError, match="exists already"):
        campaign.backup(tmp_path / "copy.db")


@pytest.mark.filterwarnings("error")
def test_one_limit_stands_for_all_resources_but_one_cost_does_not(tmp_path):
    campaign = new_campaign(tmp_path, budget=np.array([10, 20]), max_cost=np.float32(2))
    duel = campaign.ask()
    assert campaign.status().left == {"1": 6, "2": 16}
    with pytest.raises(InputError, match="one for each of '1', '2'"):
        campaign.tell(duel.id, winner=None, cost_x=1, cost_y=1)


def test_one_number_cannot_raise_budgets_that_differ(tmp_path, unsynced):
    campaign = new_campaign(tmp_path, budget={"usd": 50, "seconds": 9000})
    with pytest.raises(InputError, match="total for each"):
        campaign.raise_budget(10_000)
    campaign.raise_budget(horizon=2000)
    assert campaign.status().budget == {"usd": 50, "seconds": 9000}


@pytest.mark.parametrize("kind", [float, np.float32, np.uint8, np.longdouble, np.array, Decimal])
def test_any_kind_of_number_will_do(tmp_path, unsynced, kind):
    terms = {"horizon": kind(5), "budget": kind(9), "max_cost": kind(2), "seed": kind(3)}
    campaign = new_campaign(tmp_path, arms=[kind(0), kind(7)], self_duels=False, **terms)
    campaign.tell(kind(campaign.ask().id), winner=kind(0), cost_x=kind(1), cost_y=kind(2))
    assert (campaign.votes().winner[0], campaign.status().left) == ("0", {"cost": 6})


def test_rounding_is_not_a_cost_above_the_greatest(tmp_path, unsynced):
    campaign = new_campaign(tmp_path, max_cost=0.3)
    with warnings.catch_warnings(action="error"):
        assert campaign.tell(campaign.ask().id, winner=None, cost_x=0.1 + 0.2, cost_y=0)
    with pytest.warns(UserWarning, match=r"took 0\.3000001 of"):
        campaign.tell(campaign.ask().id, winner=None, cost_x=0.3000001, cost_y=0)


def test_pandas_objects_in_and_out(tmp_path, unsynced):
    with pytest.raises(InputError, match="not a table"):
        new_campaign(tmp_path, contexts=pd.DataFrame({"hour": [9, 21]}, index=["day", "night"]))
    campaign = new_campaign(tmp_path, earlier_costs=pd.Series({"bee": 0.5}))
    query = "SELECT json_extract(data, '$.costs') FROM journal WHERE kind = 'EarlierData'"
    assert execute(tmp_path / "c.db", query) == [('[["bee",null,[0.5]]]',)]
    campaign.ask()
    assert campaign.votes().cost_x.dtype == campaign.duels().cost_x.dtype == float


def test_a_series_that_repeats_a_label_loses_no_row_silently(tmp_path, unsynced):
    with pytest.raises(InputError, match="`earlier_costs`: 'bee' is listed 2 times"):
        new_campaign(tmp_path, earlier_costs=pd.Series([0.5, 0.25], ["bee", "bee"]))
    campaign = new_campaign(tmp_path, self_duels=False)
    duel = campaign.ask()
    with pytest.raises(InputError, match="`winner`: 'Ada' is listed 2 times"):
        campaign.tell(duel.id, pd.Series([duel.x, duel.y], ["Ada", "Ada"]), 0, 0)
