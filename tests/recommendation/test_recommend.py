"""`recommend` on small studies whose answers are known by pencil."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from calibration import fixed_costs

import duelbudget
from duelbudget import InputError, recommend
from duelbudget.cli.check import describe_study
from duelbudget.report.recommendation import recommend_from_votes
from duelbudget.votes.posterior.votes import Votes

PRICES = {"top": 0.9, "mid": 0.3, "low": 0.1}
SLOW = pd.DataFrame(
    [("top", 10)] * 80 + [("top", 100)] * 20 + [("mid", 10)] * 100 + [("low", 1)] * 100,
    columns=["arm", "seconds"],
)


def test_the_mix_and_its_table(study_of, ladder, tmp_path):
    study = study_of(ladder, PRICES, 1.0)
    (tmp_path / "votes.csv").unlink()  # a study holds its data once it is loaded
    found = recommend(study, "shop")
    assert found.mix == pytest.approx({"mid": 2 / 3, "top": 1 / 3})
    assert found.score_low < 0.75 / 3 + 0.5 * 2 / 3 < found.score_high < found.score_low + 0.03
    columns = (
        "arm votes score score_low score_high chance_in_mix share chance_best rank_low rank_high"
    )
    assert list(found.arms) == columns.split()
    assert found.arms.arm.tolist() == ["top", "mid", "low"]
    assert found.arms.votes.tolist() == [4000] * 3
    assert found.arms.score.tolist() == pytest.approx([0.75, 0.5, 0.25], abs=0.004)
    assert found.arms.chance_in_mix.tolist() == [1, 1, 0]
    assert "top for 33%, to keep the mean cost of a call within 0.5.\nThat wins about 58" in str(
        found
    )
    assert found.warnings == []


def test_the_order_of_the_rows_changes_nothing(study_of, ladder):
    one, other = (recommend(study_of(rows, PRICES, 1.0), "shop") for rows in (ladder, ladder[::-1]))
    pd.testing.assert_frame_equal(one.arms, other.arms)
    assert one.next_pairs(9) == other.next_pairs(9)


def test_the_budget_curve_has_its_corners(study_of, ladder):
    curve = recommend(study_of(ladder, PRICES, 1.0), "shop").budget_curve
    expected = np.interp(curve.budget_per_call, [0.1, 0.3, 0.9], [0.25, 0.5, 0.75])
    assert curve.score.tolist() == pytest.approx(expected, abs=0.004)
    assert {0.1, 0.3, 0.9} <= set(curve.budget_per_call.round(6))
    assert ((curve.score_low < curve.score) & (curve.score < curve.score_high)).all()
    assert curve[curve.is_current][["budget_per_round", "mix"]].values.tolist() == [
        [1.0, "67% mid, 33% top"]
    ]


def test_of_several_resources_it_says_which_binds(study_of, ladder):
    costs = {"top": [0.9, 5], "mid": [0.3, 1], "low": [0.1, 1]}
    found = recommend(study_of(ladder, costs, [1.6, 4]), "shop")
    assert found.mix == pytest.approx({"mid": 0.75, "top": 0.25})
    assert found.spend.binds.tolist() == [False, True]
    assert found.spend.used.tolist() == pytest.approx([0.45, 2])
    assert found.spend.gain_from_a_tenth.tolist() == pytest.approx([0, 0.05 * 0.25], abs=3e-4)
    # Along the second budget, the first stops the best arm at 5/6 of the calls.
    along = found.budget_curve.groupby("resource").budget_per_call.max()
    assert along["cost 2"] == pytest.approx(1 + 4 * 5 / 6)


def test_unequal_slots_get_mixes_of_their_own(study_of, ladder):
    costs = {"mean": PRICES, "mean_y": dict.fromkeys(PRICES, 0.2)}
    assert recommend(study_of(ladder, costs, 0.5), "shop").mix == pytest.approx(
        {"top": 0.5, "mid": 0.5}
    )


def test_a_budget_that_buys_nothing_is_said_to(study_of, ladder):
    found = recommend(study_of(ladder, PRICES, 0.1), "shop")
    assert found.mix == {"low": 1}
    assert "no mix keeps within the limits" in found.warnings[0]


def test_a_thin_arm_is_used_only_if_the_budget_needs_it(study_of, ladder):
    rows, prices = [*ladder, ("new", "top", "new")], PRICES | {"new": 0.01}
    study = study_of(rows, prices, 0.5)
    assert "new" not in recommend(study, "shop").mix
    assert "the evidence is thin for 'new' (1 vote)." in study.warnings
    assert "rests on thin evidence: 'new' takes" in "\n".join(describe_study(study))
    needed = recommend(study_of(rows, prices, 0.1), "shop")
    assert "new" in needed.mix
    assert "only with 'new' (1 vote)" in needed.warnings[0]


def test_sound_evidence_draws_no_warning(study_of, ladder):
    assert "Warning" not in "\n".join(describe_study(study_of(ladder, PRICES, 1.0)))


def test_measured_costs_have_an_interval_and_a_percentile(study_of, ladder):
    (spend,) = recommend(study_of(ladder, SLOW, 100), "shop").spend.itertuples()
    assert (spend.used, spend.percentile_95, spend.binds) == (28, 100, False)
    assert spend.used_high - spend.used_low == pytest.approx(2 * 1.96 * 36 / 10, rel=0.1)


def test_joined_resources_keep_their_own_doubt(study_of, ladder, tmp_path):
    SLOW.to_csv(tmp_path / "slow.csv", index=False)
    parts = {"time": {"file": str(tmp_path / "slow.csv")}, "fee": {"mean": 0.5, "noise_sd": 0.1}}
    spend = recommend(study_of(ladder, {"by_resource": parts}, [100, 9]), "shop").spend
    assert (spend.used_high - spend.used_low).tolist() == pytest.approx([14.1, 0], rel=0.1)


def test_doubt_about_costs_is_doubt_about_the_mix(study_of, ladder):
    """The best arm costs about the whole budget, so the next one may or may not be needed."""
    chances = recommend(study_of(ladder, SLOW, 56), "shop").arms.chance_in_mix
    assert 0.35 < chances[1] + chances[2] < 0.65


@pytest.mark.parametrize(
    ("costs", "at_most", "share"),
    [
        (SLOW, 50, 0.05 / 0.2),
        (PRICES, 0.5, 0.05),
        ({"mean": PRICES, "noise_sd": 0.01}, 0.9, 0.05 / 0.5),
        ({"mean": PRICES | {"mid": 0}, "distribution": "bernoulli"}, 0.5, 0.05 / 0.9),
    ],
)
def test_a_percentile_can_be_limited(study_of, ladder, costs, at_most, share):
    asked = {"limits": {"percentile": 95, "at_most": at_most}}
    found = recommend(study_of(ladder, costs, 100, recommendation=asked), "shop")
    assert found.mix == pytest.approx({"top": share, "mid": 1 - share})
    assert found.spend.binds.tolist() == [False, True]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"recommendation": {"limit": 3}}, "recommendation.limit.*Did you mean 'limits'"),
        ({"recommendation": {"limits": [{"at_most": 1, "percentile": 0.95}]}}, "Write 95 for"),
        ({"recommendation": {"limits": [{"at_most": 1, "resource": "ms"}]}}, "no such resource"),
        ({"posterior_draws": 1}, "posterior_draws"),
    ],
)
def test_bad_keys_are_refused(study_of, ladder, keys, message):
    with pytest.raises(InputError, match=message):
        recommend(study_of(ladder[::100], PRICES, 1.0, **keys), "shop")


def test_a_matrix_has_no_recommendation(tmp_path):
    (tmp_path / "m.csv").write_text(",a,b\na,0.5,0.7\nb,0.3,0.5\n")
    for preferences in ({"dataset": "synthetic"}, {"file": str(tmp_path / "m.csv")}):
        instance = {"preferences": preferences, "costs": {"mean": 0.5}, "horizon": 9, "budget": 9}
        with pytest.raises(InputError, match="not built from votes"):
            recommend(duelbudget.load({"instances": {"m": instance}}), "m")
        with pytest.raises(InputError, match=r"posterior_draws.*votes"):
            duelbudget.load({"instances": {"m": instance | {"posterior_draws": 2}}})


def test_counts_rankings_and_the_car_survey_are_votes(tmp_path, shared_data):
    (tmp_path / "wins.csv").write_text(",a,b\na,0,70\nb,30,0\n")
    sources = {
        "wins": {"file": str(tmp_path / "wins.csv"), "entries": "wins"},
        "shirts": {"file": str(shared_data / "preflib/shirt.soc")},
        "cars": {"dataset": "survey"},
    }
    rest = {"costs": {"mean": 0.5}, "horizon": 9, "budget": 9}
    study = duelbudget.load(
        {"instances": {k: {"preferences": v} | rest for k, v in sources.items()}}
    )
    assert recommend(study, "wins").score == pytest.approx(0.7, abs=0.02)
    for name in ("shirts", "cars"):  # one voter's many votes are not independent
        arms = recommend(study, name).arms
        as_coins = 2 * 1.96 * np.sqrt(arms.score * (1 - arms.score) / arms.votes)
        assert ((arms.score_high - arms.score_low) / as_coins).mean() > 1.4


def test_next_pairs_are_aimed_varied_and_take_in_new_arms(study_of, duels):
    names = [f"m{number:02}" for number in range(12)]
    rows = [
        row
        for i, a in enumerate(names)
        for j, b in enumerate(names[:i])
        for row in (duels(a, b, 9, 1) if j < 9 <= i else duels(a, b, 5, 5))
    ]
    found = recommend(study_of(rows, dict.fromkeys([*names, "fresh"], 0.5), 1.0), "shop")
    pairs = found.next_pairs(60)
    asked = Counter(arm for pair in pairs for arm in pair)
    assert all(a != b for a, b in pairs)
    assert len(set(map(frozenset, pairs[:25]))) == 25
    assert {arm for arm, _ in asked.most_common(4)} == {*names[9:], "fresh"}
    assert abs(2 * sum(a == "m11" for a, _ in pairs) - asked["m11"]) <= 3
    assert "fresh" in found.next_pairs(1)[0]
    assert "fresh" not in set(found.arms.arm)
    assert found.next_pairs(0) == []
    with pytest.raises(InputError, match="whole number"):
        found.next_pairs(-1)


def test_an_arm_that_the_study_left_out_is_not_asked(study_of, ladder):
    prices = pd.DataFrame(PRICES.items(), columns=["arm", "price"])
    found = recommend(study_of(ladder, prices, 1.0, {"arms": ["top", "mid"]}), "shop")
    assert set(found.next_pairs(4)) == {("top", "mid"), ("mid", "top")}


def test_a_favoured_side_is_reported(study_of):
    rng = np.random.default_rng(0)
    shown = [rng.choice(list(PRICES), 2, replace=False) for _ in range(112)]
    rows = [(a, b, a if number < 92 else b) for number, (a, b) in enumerate(shown)]
    warning = recommend(study_of(rows, PRICES, 1.0), "shop").warnings[0]
    assert "shown first won 92 of 112" in warning
    assert "allows for" in warning
    by_winner = {"winner": [row[2] for row in rows], "loser": ["other"] * 112}
    assert "shown first" not in str(recommend(study_of(by_winner, {"mean": 0.5}, 1.0), "shop"))


@pytest.fixture
def two_tastes(duels):
    """The dear arm wins 90% of the morning's votes and 60% of the evening's."""
    return duels("dear", "cheap", 900, 100, "morning") + duels("dear", "cheap", 600, 400, "evening")


def test_contexts_share_one_budget(study_of, two_tastes):
    study = study_of(two_tastes, {"dear": 0.9, "cheap": 0.1}, 1.0, {"context": "c3"})
    found = recommend(study, "shop")
    mixes = {name: own.mix for name, own in found.contexts.items()}
    assert mixes == {"morning": pytest.approx({"dear": 1}), "evening": pytest.approx({"cheap": 1})}
    assert found.score == pytest.approx((0.9 + 0.4) / 2, abs=0.005)
    assert found.contexts["morning"].score == pytest.approx(0.9, abs=0.005)
    assert found.arms.share.tolist() == pytest.approx([0.5, 0.5])
    assert found.contexts["evening"].arms.votes.tolist() == [1000, 1000]


def test_written_contexts_and_phases_may_mix_votes_and_matrices(tmp_path):
    (tmp_path / "v.csv").write_text("winner,loser,count\ndear,cheap,900\ncheap,dear,100\n")
    given = {"preferences": {"matrix": [[0.5, 0.6], [0.4, 0.5]], "arms": ["dear", "cheap"]}}
    voted = {"preferences": {"file": str(tmp_path / "v.csv")}}
    rest = {"costs": {"mean": {"dear": 0.9, "cheap": 0.1}}, "horizon": 10, "budget": 10}
    instances = {
        "routed": {"contexts": {"given": given, "voted": voted}} | rest,
        "drifting": {"phases": [given, voted]} | rest,
    }
    study = duelbudget.load({"instances": instances})
    routed = recommend(study, "routed").contexts
    assert routed["voted"].mix == pytest.approx({"dear": 1})
    assert routed["given"].score_low == routed["given"].score_high == pytest.approx(0.4)
    drifting = recommend(study, "drifting")
    assert list(drifting.phases) == ["1", "2"]
    assert drifting.mix == drifting.phases["1"].mix == pytest.approx({"dear": 0.5, "cheap": 0.5})
    assert drifting.arms.score[0] == pytest.approx(0.9, abs=0.005)


def test_true_matrices_can_be_drawn_from_the_posterior(study_of, duels):
    study = study_of(duels("milk", "tea", 70, 30), {"mean": 0.5}, 1.0, posterior_draws=40)
    problems = (study.problem("shop", posterior_draw=draw) for draw in range(1, 41))
    chances = [problem.preferences.matrix[0, 1] for problem in problems]
    assert np.mean(chances) == pytest.approx(0.7, abs=0.025)
    assert np.std(chances) == pytest.approx(np.sqrt(0.21 / 100), rel=0.3)
    assert recommend(study, "shop").score == pytest.approx(0.7, abs=0.02)


def test_each_context_gets_a_draw_of_its_own(study_of, two_tastes):
    study = study_of(two_tastes, {"mean": 0.5}, 1.0, {"context": "c3"}, posterior_draws=2)
    drawn = [study.problem("shop", posterior_draw=draw).situations.borda[:, 1] for draw in (1, 2)]
    assert np.array(drawn) == pytest.approx(np.array([[0.6, 0.9]] * 2), abs=0.05)
    assert (drawn[0] != drawn[1]).all()


def test_check_says_a_sweeps_notes_once(study_of, ladder):
    study = study_of(ladder, PRICES, [0.4, 0.6, 1.0])
    text = "\n".join(describe_study(study))
    assert text.count("read 6,000 votes") == text.count("Borda winner") == 1
    assert text.count("Recommendation") == text.count("OPT for Borda") == 3
    assert recommend(study, "shop", budget_per_round=0.6).mix == pytest.approx({"mid": 1})


def test_a_campaign_may_ask_before_any_vote():
    nobody = np.zeros(0, np.int64)
    votes = Votes(tuple("abcd"), nobody, nobody, np.zeros(0), np.zeros(0))
    found = recommend_from_votes(votes, fixed_costs([1.0, 1, 1, 1]), np.array([2.0]))
    assert found.score_low < 0.25 < 0.75 < found.score_high
    assert {arm for pair in found.next_pairs(3) for arm in pair} == set("abcd")
    votes, contexts = replace(votes, context=nobody), {"day": 3, "night": 1}
    routed = recommend_from_votes(votes, fixed_costs([1.0] * 4), np.array([2.0]), contexts=contexts)
    assert routed.contexts["night"].score == pytest.approx(0.5)


def test_weighted_votes_are_counted_as_cast_in_each_context(study_of, two_tastes):
    rows = [(*row, 1 + number % 5) for number, row in enumerate(two_tastes)]
    study = study_of(rows, {"mean": 0.5}, 1.0, {"context": "c3", "sample_weight": "c4"})
    assert recommend(study, "shop").contexts["evening"].arms.votes.tolist() == [1000, 1000]
