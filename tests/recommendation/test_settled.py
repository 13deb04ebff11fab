"""`settled`, what it would take, ranks, and recommendations without a horizon or a budget."""

from collections import Counter
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from calibration import near_ties, until_settled
from scipy.stats import binomtest, norm

import duelbudget
from duelbudget import InputError, recommend
from duelbudget.votes.recommendation import settling

PRICES = {"top": 0.9, "mid": 0.3, "low": 0.1}


@pytest.fixture
def advice(tmp_path):
    """The study of an instance with only these keys, besides its votes and prices."""

    def load(rows, prices=PRICES, **keys):
        votes = pd.DataFrame(rows, columns=["model_a", "model_b", "winner"])
        shop = {"preferences": {"file": votes}, "costs": {"mean": prices}, **keys}
        return duelbudget.load({"instances": {"shop": shop}})

    return load


def test_asking_after_every_batch_keeps_the_error_rate():
    wrong = [until_settled(near_ties(2, 0.202), seed, 6, tolerance=0.2)[0] for seed in range(40)]
    assert binomtest(sum(wrong), 40, 0.05, "greater").pvalue > 0.2


def test_a_close_lead_is_settled_only_to_a_wide_tolerance(advice, duels):
    """The gap in scores is 0.04, with a standard error of 0.032."""
    rows = duels("top", "mid", 520, 480)
    found = recommend(advice(rows), "shop")
    assert not found.settled
    assert found.arms.chance_best[0] == pytest.approx(norm.cdf(0.04 / 0.0316), abs=0.03)
    assert "not settled: another may be more than 2 points better, and about" in str(found)
    wide = recommend(advice(rows, recommendation={"tolerance": 0.08}), "shop")
    assert (wide.settled, wide.votes_to_settle) == (True, 0)
    assert "settled: with 95% confidence, no other is more than 8 points better." in str(wide)
    asked = {"tolerance": 0.08, "confidence": 0.9999}
    assert not recommend(advice(rows, recommendation=asked), "shop").settled


def test_the_votes_that_it_foresees_do_settle_it(advice, duels):
    found = recommend(advice(duels("top", "mid", 520, 480), fee=0.05), "shop")
    assert found.cost_to_settle == {"cost": pytest.approx(1.25 * found.votes_to_settle, rel=0.01)}
    for share, expected in (0.6, False), (1.05, True):
        total = 1000 + share * found.votes_to_settle
        rows = duels("top", "mid", round(0.52 * total), round(0.48 * total))
        assert recommend(advice(rows), "shop").settled == expected


def test_votes_on_a_few_prompts_do_not_settle_what_independent_ones_would(study_of, duels):
    wins = [95, 85, 20, 90, 15, 70]
    rows = [r for n, w in enumerate(wins) for r in duels("top", "mid", w, 100 - w, f"prompt {n}")]
    assert recommend(study_of(rows, PRICES, 2, {"group": []}), "shop").settled
    assert not recommend(study_of(rows, PRICES, 2), "shop").settled


def test_a_mix_needs_only_the_order_of_its_two_arms(advice, duels):
    assert recommend(advice(duels("top", "mid", 70, 30), serving_budget=0.6), "shop").settled


def test_each_context_is_settled_by_its_own_votes(study_of, duels):
    rows = duels("top", "mid", 180, 20, "day") + duels("top", "mid", 10, 12, "night")
    found = recommend(study_of(rows, {"top": 1, "mid": 1}, 9, {"context": "c3"}), "shop")
    assert [found.settled, *(own.settled for own in found.contexts.values())] == [
        False,
        True,
        False,
    ]


def test_each_context_is_fitted_once_however_much_is_asked(study_of, duels, monkeypatch):
    monkeypatch.setattr(settling, "estimate_scores", fit := Mock(wraps=settling.estimate_scores))
    rows = duels("top", "mid", 180, 20, "day") + duels("top", "mid", 10, 12, "night")
    results = duelbudget.simulate(study_of(rows, {"top": 1, "mid": 1}, 9, {"context": "c3"}))
    assert results.table("recommended_mix").votes_to_settle[0] > 0
    assert fit.call_count == 2


def test_a_context_too_rare_to_matter_need_not_be_settled(study_of, duels):
    rows = duels("top", "mid", 900, 100, "day") + duels("top", "mid", 1, 1, "night")
    assert recommend(study_of(rows, {"top": 1, "mid": 1}, 9, {"context": "c3"}), "shop").settled


@pytest.mark.parametrize(("calls", "expected"), [(2, False), (400, True)])
def test_a_mix_is_not_settled_on_a_few_measured_costs(study_of, duels, calls, expected):
    costs = pd.DataFrame([("top", 0.4), ("top", 1.6), ("mid", 0.1), ("mid", 0.3)] * calls)
    study = study_of(duels("top", "mid", 90, 10), costs.set_axis(["arm", "cost"], axis=1), 1.2)
    found = recommend(study, "shop")
    assert found.settled == expected == (found.votes_to_settle == 0)
    assert ("so measure the cost of more calls" in str(found)) != expected


def test_ranks_and_the_best_single_arm(advice, ladder):
    found = recommend(advice(ladder, serving_budget=0.5), "shop")
    assert found.arms[["chance_best", "rank_low", "rank_high"]].to_numpy().tolist() == [
        [1, 1, 1],
        [0, 2, 2],
        [0, 3, 3],
    ]
    assert found.best_arm == "mid"
    assert found.sentences[0] == (
        "Use mid for 67% of calls and top for 33%, to keep the mean cost of a call within 0.5."
    )
    assert "The best single arm within the limits is mid, which wins about 50%." in found.sentences


def test_the_purse_and_the_fee_do_not_move_a_mix_that_has_a_serving_budget(advice, ladder):
    for keys in {}, {"horizon": 10**6, "budget": 60}, {"horizon": 9, "budget": 900, "fee": 5}:
        found = recommend(advice(ladder, serving_budget=0.5, **keys), "shop")
        assert found.mix == pytest.approx({"mid": 2 / 3, "top": 1 / 3})


@pytest.mark.parametrize(("keys", "top"), [({}, 1), ({"serving_budget": 0.5}, 1 / 3)])
def test_a_study_with_no_horizon_or_budget_has_every_table_and_figure(advice, ladder, keys, top):
    results = duelbudget.simulate(advice(ladder, **keys))
    assert results.table("recommendation").share[0] == pytest.approx(top)
    assert results.table("mixtures").query("arm == 'top'")[["share_x", "share_y"]].mean(
        axis=1
    ).iloc[0] == pytest.approx(top)
    assert results.table("recommended_mix").settled.tolist() == [True]
    assert np.isfinite(results.table("budget_curve").budget_per_call).all()
    assert all(results.figure(name).axes for name in results.figures)
    assert results.warnings == []


def test_a_long_price_list_stays_out_of_the_pairs_unless_it_is_asked_for(advice, ladder):
    prices = PRICES | {f"new {number}": 0.2 for number in range(40)}

    def asked(**keys):
        found = recommend(advice(ladder, prices, recommendation=keys), "shop")
        return Counter(arm for pair in found.next_pairs(100) for arm in pair), found.notes

    arms, notes = asked()
    assert set(arms) == set(PRICES)
    assert "leave out 40 arms with a cost and no votes" in notes[-1]
    assert set(asked(new_arms=["new 7"])[0]) == {*PRICES, "new 7"}
    assert set(asked(new_arms=True)[0]) == set(prices)
    with pytest.raises(InputError, match=r"recommendation.new_arms: 'nwe 7' has no cost. Did you"):
        asked(new_arms=["nwe 7"])
