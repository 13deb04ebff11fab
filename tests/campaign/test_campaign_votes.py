"""A campaign's votes, as a study reads them and as its recommendation uses them."""

import numpy as np
import pandas as pd
import pytest
from campaigns import ARMS, COSTS, answer, ask_rivals, new_campaign, play

import duelbudget
from duelbudget import Campaign, InputError

pytestmark = pytest.mark.usefixtures("unsynced")


@pytest.mark.parametrize("names", [("A", "B"), ("y", "x"), ("007", "NA"), ('é, "é"', "'; DROP")])
def test_a_study_reads_the_votes_as_they_are(tmp_path, names):
    campaign = new_campaign(tmp_path, arms=names, policy="uniform")
    for winner in [names[0]] * 4 + [names[1], None]:
        while not (duel := campaign.ask()).needs_vote:
            campaign.tell(duel.id, cost_x=0.5, cost_y=0.5)
        campaign.tell(duel.id, winner=winner, cost_x=0.5, cost_y=0.5)
    votes = campaign.votes()
    assert list(votes.columns) == ["id", "x", "y", "winner", "cost_x", "cost_y"]
    votes.to_csv(tmp_path / "votes.csv", index=False)
    costs = {"file": str(tmp_path / "votes.csv"), "pairs": {"x": "cost_x", "y": "cost_y"}}
    for source in ({"votes": votes}, {"file": str(tmp_path / "votes.csv")}):
        shop = {"preferences": source, "costs": costs, "horizon": 9, "budget": 9}
        study = {"instances": {"shop": shop}, "policies": {"u": {"algorithm": "uniform"}}}
        problem = duelbudget.load(study).problem("shop")
        first, second = map(problem.arms.index, names)
        assert problem.preferences.matrix[first, second] == 4.5 / 6
        assert (problem.costs.mean == 0.5).all()


def test_a_study_reads_several_votes_on_a_duel(tmp_path):
    campaign = new_campaign(tmp_path, arms=ARMS[:2], self_duels=False)
    for number in range(20):
        duel, winners = campaign.ask(), ["ant", "ant", "ant", "bee" if number % 2 else None]
        campaign.tell(duel.id, winners, COSTS[duel.x], COSTS[duel.y])
    campaign.votes().to_csv(file := str(tmp_path / "votes.csv"), index=False)
    costs = {"file": file, "pairs": {"x": "cost_x", "y": "cost_y"}, "where": {"vote": 1}}
    shop = {"preferences": {"file": file, "group": "id"}, "costs": costs}
    study = duelbudget.load({"instances": {"shop": shop}})
    problem = study.problem("shop")
    ant = problem.arms.index("ant")
    assert problem.preferences.matrix[ant, 1 - ant] == 65 / 80
    assert problem.costs.mean[0, ant] == 0.75


@pytest.mark.parametrize("votes", [1, 4])
def test_the_cost_to_settle_pays_the_arms_once_a_duel(tmp_path, votes):
    campaign = new_campaign(tmp_path, arms=["ant", "bee"], horizon=None, fee=0.125)
    for winner in ["ant", "bee"] * 3:
        campaign.tell(campaign.ask().id, [winner] * votes, 0.5, 0.5)
    found, each = campaign.recommend(), campaign.status().spent["cost"] / (6 * votes)
    assert each == 1 / votes + 0.125
    assert found.cost_to_settle["cost"] == pytest.approx(each * found.votes_to_settle, abs=each)


def test_votes_that_repeat_each_other_are_worth_one(tmp_path):
    def width(times):
        campaign = new_campaign(tmp_path, f"{times}.db", policy="uniform", self_duels=False)
        for point in np.random.default_rng(0).random(200):
            duel = campaign.ask()
            pair = sorted([duel.x, duel.y])
            campaign.tell(duel.id, [pair[int(point > 0.7)]] * times, 0.25, 0.25)
        found = campaign.recommend()
        return found.score_high - found.score_low

    assert width(5) == pytest.approx(width(1), rel=0.15)


def test_it_recommends_from_the_votes_so_far(tmp_path):
    campaign = new_campaign(tmp_path, policy="uniform", self_duels=False, budget=875)
    with pytest.raises(InputError, match="no vote"):
        campaign.recommend()
    answer(campaign, ask_rivals(campaign))
    assert any("`max_cost` stands" in warning for warning in campaign.recommend().warnings)
    play(campaign, 500)
    rich = campaign.recommend(budget_per_round=2)
    assert rich.mix == {"ant": pytest.approx(1)}
    own = campaign.votes().query("x == 'ant' or y == 'ant'")
    seen = (own.winner == "ant").mean() + own.winner.isna().mean() / 2
    assert rich.score_low < seen < rich.score_high < rich.score_low + 0.1
    mix = campaign.recommend().mix
    assert sum(share * COSTS[arm] for arm, share in mix.items()) == pytest.approx(0.4375, abs=0.01)
    campaign.retire_arm("ant")
    assert campaign.recommend(budget_per_round=2).mix == {"bee": pytest.approx(1)}


def test_it_learns_and_recommends_for_each_context(tmp_path, interpreted):
    keys = {"contexts": ["day", "night"], "policy": "contextual_thompson", "self_duels": False}
    campaign, favourite = new_campaign(tmp_path, arms=ARMS[:3], **keys), {"day": min, "night": max}
    for number in range(120):
        duel = campaign.ask(["day", "night"][number % 2])
        campaign.tell(duel.id, favourite[duel.context](duel.x, duel.y), 0.25, 0.25)
    late = campaign.votes().tail(40)
    assert (late.winner == late.context.map({"day": "ant", "night": "cat"})).mean() > 0.8
    advice = campaign.recommend().contexts
    assert [next(iter(advice[name].mix)) for name in favourite] == ["ant", "cat"]


def test_votes_in_unconnected_groups_get_no_recommendation(tmp_path):
    rows = [("ant", "bee", 90), ("bee", "ant", 10), ("cat", "dog", 60), ("dog", "cat", 40)]
    earlier = pd.DataFrame(rows, columns=["winner", "loser", "count"])
    campaign = new_campaign(tmp_path, earlier_votes=earlier)
    with pytest.raises(InputError, match=r"c\.db: .*connect"):
        campaign.recommend()


def dependent_votes():
    """Each prompt has its own strengths, and each voter gives one verdict three times over."""
    rng = np.random.default_rng(0)
    prompt, x = rng.integers(12, size=400), rng.integers(4, size=400)
    y, strengths = (x + rng.integers(1, 4, 400)) % 4, rng.normal(0, 1, (12, 4))
    x_won = rng.logistic(size=400) < strengths[prompt, x] - strengths[prompt, y]
    left, right = np.take(ARMS, [x, y])
    columns = {"left": left, "right": right, "winner": np.where(x_won, left, right)}
    table = pd.DataFrame(columns | {"prompt": prompt, "group": np.arange(400)})
    return table.loc[table.index.repeat(3)].assign(w=rng.lognormal(size=1200))


@pytest.mark.parametrize(
    "keys", [{}, {"group": ["prompt", "group"]}, {"group": "group", "sample_weight": "w"}]
)
def test_earlier_votes_are_worth_what_they_are_in_a_study(tmp_path, keys):
    def in_a_study(keys):
        shop = {"preferences": {"votes": table, "record_id": [], **keys}, "costs": {"mean": 0.25}}
        study = duelbudget.load({"instances": {"shop": shop | {"horizon": 1000, "budget": 900}}})
        return duelbudget.recommend(study, "shop")

    table, costs = dependent_votes(), dict.fromkeys(ARMS, 0.25)
    earlier = {"file": table, "record_id": [], **keys}
    new_campaign(tmp_path, earlier_votes=earlier, earlier_costs=costs)
    campaign, independent = Campaign.open(tmp_path / "c.db"), in_a_study({"group": []})
    pd.testing.assert_frame_equal(campaign.recommend().arms, in_a_study(keys).arms)
    campaign.tell(ask_rivals(campaign).id, None, 0.25, 0.25, group="a new voter")
    found = campaign.recommend()
    assert found.arms.votes.sum() == 2 * 1201
    assert found.score_high - found.score_low > 1.5 * (
        independent.score_high - independent.score_low
    )
    assert keys or "'earlier prompt' (12 groups)" in found.notes[0]


def test_counted_votes_without_a_group_stay_independent(tmp_path):
    rows = [("ant", "bee", 700), ("bee", "ant", 300)]
    earlier = pd.DataFrame(rows, columns=["winner", "loser", "count"])
    campaign = new_campaign(tmp_path, arms=ARMS[:2], self_duels=False, earlier_votes=earlier)
    campaign.tell(campaign.ask().id, "ant", 0.25, 0.25, group="a voter")
    found, margin = campaign.recommend(), 1.96 * np.sqrt(0.7 * 0.3 / 1000)
    assert (found.score_low, found.score_high) == pytest.approx(
        (0.7 - margin, 0.7 + margin), abs=0.005
    )
