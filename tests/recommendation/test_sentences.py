"""What a recommendation says at the edges: corners, broken limits, slots and very few votes."""

import pandas as pd
import pytest

from duelbudget import load, recommend
from duelbudget.cli.check import describe_study

PRICES = {"top": 0.9, "mid": 0.3, "low": 0.1}


@pytest.fixture
def steps(duels):
    """Borda scores of 0.75, 0.5 and 0.25, from 200 votes a pair."""
    pairs = ("top", "mid", 140, 60), ("top", "low", 160, 40), ("mid", "low", 140, 60)
    return [row for pair in pairs for row in duels(*pair)]


def test_a_budget_that_just_buys_the_best_arm_does_not_bind(study_of, steps):
    found = recommend(study_of(steps, PRICES, 1.8), "shop")
    assert found.spend.binds.tolist() == [False]
    assert "is all spent, but more of it alone would not help" in str(found)


@pytest.mark.parametrize("arm", PRICES)
def test_a_clear_choice_of_one_arm_has_that_arms_interval(study_of, steps, arm):
    found = recommend(study=study_of(steps, PRICES, 2 * PRICES[arm]), instance="shop")
    assert found.mix == pytest.approx({arm: 1})
    assert found.score_low == pytest.approx(found.arms.set_index("arm").score_low[arm])


def test_a_chance_is_never_called_certain(study_of, steps):
    text = str(recommend(study_of(steps, PRICES, 1.0), "shop"))
    assert "mix is over 99% for mid and over 99% for top" in text


def test_a_broken_limit_is_named_and_the_mix_is_not_called_settled(study_of, steps):
    asked = {"limits": {"at_most": 0.05}}
    text = str(recommend(study_of(steps, PRICES, 1.0, recommendation=asked), "shop"))
    assert "budget of 0.5 a call is kept" in text
    assert "limit of 5% is exceeded" in text
    assert "is settled" not in text
    swept = "\n".join(describe_study(study_of(steps, PRICES, [0.05, 0.1])))
    assert "no mix keeps within the limits; the closest is 100% low" in swept


def test_every_cost_has_its_unit_whatever_its_resource_is_called(study_of, steps):
    costs = {"by_resource": {"latency (p50)": {"mean": PRICES, "unit": "s"}}}
    asked = {"limits": {"at_most": 0.5}}
    text = str(recommend(study_of(steps, costs, 0.4, recommendation=asked), "shop"))
    assert "the mean latency (p50) of a call within 0.2 s and" in text
    assert "The budget of 0.2 s a call binds" in text
    assert "The latency (p50) is above 0.5 s in 0.0% of calls" in text


def test_check_gives_the_fee_and_the_budgets_their_unit(study_of, steps):
    study = study_of(steps, {"mean": PRICES, "unit": "$"}, 1.2345, fee=0.01, serving_budget=0.5)
    expected = "fee $0.01 a vote; budget $1,234.5 for 1,000 duels; serving budget $0.5 a call"
    assert expected in "\n".join(describe_study(study))


def test_a_limit_names_its_resource_without_a_unit_that_has_brackets(study_of, steps):
    costs = {"by_resource": {"price": {"mean": PRICES, "unit": "USD (2024)"}}}
    asked = {"limits": {"resource": "price", "at_most": 0.5}}
    found = recommend(study_of(steps, costs, 2.0, recommendation=asked), "shop")
    assert found.mix == pytest.approx({"top": 0.05, "mid": 0.95})


def test_a_favoured_side_is_laid_to_the_phase_that_has_it(duels):
    biased = [("tea", "milk", "tea"), ("milk", "tea", "milk")] * 90 + duels("tea", "milk", 20, 20)
    files = (
        pd.DataFrame(rows, columns=["left", "right", "winner"])
        for rows in (biased, duels("tea", "milk", 90, 10))
    )
    shop = {"phases": [{"preferences": {"file": votes}} for votes in files]}
    study = load({"instances": {"shop": shop | {"horizon": 10}}})
    found = recommend(study, "shop")
    assert found.warnings[0].startswith("in phase '1', the side shown first won 200 of 220")
    assert found.phases["2"].warnings == []


def test_unequal_slots_are_told_apart(study_of, steps):
    costs = {"mean": PRICES, "mean_y": dict.fromkeys(PRICES, 0.2)}
    text = str(recommend(study_of(steps, costs, 0.5), "shop"))
    assert "mid for every call in the first slot of a duel, and top for every call in the" in text


def test_one_vote_in_all_is_warned_of(study_of):
    found = recommend(study_of([("top", "mid", "top")], {"mean": 0.5}, 2.0), "shop")
    assert "rests on thin evidence: 'top' (1 vote)" in found.warnings[0]


def test_a_thin_arm_leaves_the_curve_once_the_budget_can_do_without_it(study_of, steps):
    study = study_of([*steps, ("new", "top", "new")], PRICES | {"new": 0.01}, 0.1)
    curve = recommend(study, "shop").budget_curve
    assert curve.mix.str.contains("new").tolist() == curve.is_current.tolist()
    assert curve.mix.iloc[-1] == "100% top"


def test_a_side_that_always_wins_is_not_told_to_vary_its_order(study_of):
    rows = [("top", "mid", "top"), ("mid", "top", "mid")] * 30
    warning = recommend(study_of(rows, {"mean": 0.5}, 1.0), "shop").warnings[0]
    assert "won 60 of 60 decided votes (100%). That is taken as the way the file" in warning


def test_each_context_has_a_best_arm_of_its_own(study_of, duels):
    rows = duels("dear", "cheap", 180, 20, "day") + duels("dear", "cheap", 10, 90, "night")
    found = recommend(study_of(rows, {"dear": 0.9, "cheap": 0.1}, 2.0, {"context": "c3"}), "shop")
    assert [own.best_arm for own in (found, *found.contexts.values())] == ["dear", "dear", "cheap"]


def test_check_gives_each_contexts_mix(study_of, duels):
    rows = duels("dear", "cheap", 90, 10, "day") + duels("dear", "cheap", 10, 90, "night")
    study = study_of(rows, {"dear": 0.9, "cheap": 0.1}, 2.0, {"context": "c3"})
    text = "\n".join(describe_study(study))
    assert "In context 'day': 100% dear." in text
    assert "In context 'night': 100% cheap." in text
