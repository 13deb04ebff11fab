"""`quality_cost`: the frontier, the intervals, and what the recommendation's tables say."""

import numpy as np
import pytest
from figure_studies import MadeUp, legend_of, text_faults
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from workflows import write_study

import duelbudget
from duelbudget.report.figures.quality_cost import frontier

COSTS = {"coffee": 0.9, "tea": 0.3, "water": 0.1}
VOTES = """winner,loser,count,meal,day
coffee,tea,90,breakfast,2001
tea,coffee,10,breakfast,2001
tea,water,70,breakfast,2001
water,tea,30,breakfast,2001
coffee,water,3,breakfast,2001
coffee,tea,20,dinner,2002
tea,coffee,40,dinner,2002
tea,water,25,dinner,2002
water,tea,35,dinner,2002
"""


def study_of(folder, **keys):
    (folder / "votes.csv").write_text(VOTES)
    shop = {"preferences": {"file": "votes.csv", **keys}, "costs": {"mean": COSTS}}
    instances = {"shop": shop | {"horizon": 100, "budget": 100}}
    return duelbudget.load(write_study(folder / "study.yaml", {"instances": instances}))


@pytest.mark.parametrize("keys", [{}, {"context": "meal"}, {"date": "day", "period": "year"}])
def test_the_scores_and_the_mix_are_the_recommendations(tmp_path, keys):
    study = study_of(tmp_path, **keys)
    arms = duelbudget.recommend(study, "shop").arms
    figure = duelbudget.simulate(study, progress=False).figure("quality_cost")
    (panel,) = figure.axes
    expected = sorted(zip(map(COSTS.get, arms.arm), arms.score, strict=True))
    assert np.array(sorted(panel.lines[0].get_xydata().tolist())) == pytest.approx(
        np.array(expected)
    )
    mix = {f"{row.arm}: {row.share:.0%}" for row in arms.itertuples() if row.share > 0}
    assert {text.get_text() for text in panel.texts if "%" in text.get_text()} == mix
    assert "in the recommended mix" in legend_of(figure)
    if not keys.get("context"):  # where an interval is not a mean of several
        upright = sorted((a[0], a[1], b[1]) for a, b in panel.collections[0].get_segments())
        ends = sorted(zip(map(COSTS.get, arms.arm), arms.score_low, arms.score_high, strict=True))
        assert np.array(upright) == pytest.approx(np.array(ends))
    assert "95% interval of score" in legend_of(figure)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, unique=True))
def test_the_frontier_is_the_arms_that_no_other_dominates(arms):
    kept = [a for a in arms if not any(b != a and b[0] <= a[0] and b[1] >= a[1] for b in arms)]
    assert [arms[arm] for arm in frontier(*np.array(arms, float).T)] == sorted(kept)


def test_the_frontier_is_named_and_known_numbers_have_no_interval(tmp_path):
    # Arm n has the nth best score, and only every fifth is cheaper than all those above it.
    strengths = -np.arange(15) / 4
    matrix = 1 / (1 + np.exp(strengths - strengths[:, None]))
    costs = [0.95 if n % 5 else 0.9 - n / 15 for n in range(15)]
    preferences = {"matrix": matrix.tolist(), "arms": [f"m{n}" for n in range(15)]}
    instance = {"preferences": preferences, "costs": {"mean": costs}, "horizon": 50, "budget": 100}
    figure = MadeUp(tmp_path, instances={"i": instance}).figure("quality_cost")
    (panel,) = figure.axes
    assert panel.lines[1].get_xdata() == pytest.approx([costs[10], costs[5], costs[0]])
    assert {text.get_text() for text in panel.texts} == {"m0: 100%", "m5", "m10"}
    assert not panel.collections
    assert text_faults(figure) == []


def test_a_measured_cost_has_the_interval_of_its_mean(tmp_path):
    seconds = np.random.default_rng(0).uniform(1, 3, (2, 200)) * [[1], [2]]
    rows = (f"{arm},{each}\n" for arm, own in zip("ab", seconds, strict=True) for each in own)
    (tmp_path / "calls.csv").write_text("arm,seconds\n" + "".join(rows))
    preferences = {"matrix": [[0.5, 0.3], [0.7, 0.5]], "arms": ["a", "b"]}
    instance = {"preferences": preferences, "costs": {"file": "calls.csv"}}
    instances = {"i": instance | {"horizon": 50, "budget": 300}}
    figure = MadeUp(tmp_path, instances=instances).figure("quality_cost")
    level = np.array(figure.axes[0].collections[0].get_segments())[..., 0]
    expected = np.transpose(stats.ttest_1samp(seconds, 0, axis=1).confidence_interval())
    assert np.diff(level) == pytest.approx(np.diff(expected), rel=0.1)
    assert level == pytest.approx(expected, rel=0.01)
    assert "95% interval of cost" in legend_of(figure)


def test_the_answer_to_find_is_shown_on_the_serving_budget_that_binds(tmp_path):
    instance = {
        "preferences": {"matrix": [[0.5, 0.7], [0.3, 0.5]]},
        "costs": {"mean": [[1, 0.9], [1, 0.1]], "unit": ["seconds", "dollars"]},
        "horizon": 50,
        "serving_budget": [2, 0.5],
    }
    made_up = MadeUp(
        tmp_path, instances={"i": instance}, policies={"f": {"algorithm": "find_best"}}
    )
    (panel,) = made_up.figure("quality_cost").axes
    assert panel.get_xlabel() == "mean cost 2 (dollars), which binds"


def test_the_best_mix_is_shown_against_the_budget_that_the_fee_leaves(tmp_path):
    # A round has 1.2 - 0.4 for its two arms, so the dear one gets 0.3 / 0.8 of the plays.
    instance = {"preferences": {"matrix": [[0.5, 0.7], [0.3, 0.5]]}, "costs": {"mean": [0.9, 0.1]}}
    instance |= {"horizon": 50, "budget": 60, "fee": 0.4}
    figure = MadeUp(tmp_path, instances={"i": instance}).figure("quality_cost")
    assert figure.axes[0].lines[-1].get_xdata() == pytest.approx([0.4, 0.4])
    assert "budget for one play, B/2T, less half the fee" in legend_of(figure)


TWO_RESOURCES = {"by_resource": {"usd": {"mean": [0.9, 0.1]}, "ms": {"mean": [3, 1]}}}


@pytest.mark.parametrize(
    "keys",
    [
        {"budget_per_round": 0.6},
        {"serving_budget": 0.3, "budget_per_round": 1},
        {"serving_budget": 0.3, "horizon": 100},
        {"serving_budget": {"usd": 0.3}, "costs": TWO_RESOURCES},
    ],
)
def test_the_figure_and_the_finding_keep_the_same_limit(keys):
    """A call may cost 0.3, which buys a quarter of the dear arm."""
    instance = {"preferences": {"matrix": [[0.5, 0.7], [0.3, 0.5]]}, "costs": {"mean": [0.9, 0.1]}}
    results = duelbudget.simulate(duelbudget.load({"instances": {"i": instance | keys}}))
    (panel,) = results.figure("quality_cost").axes
    assert [text.get_text() for text in panel.texts] == ["arm 2: 75%", "arm 1: 25%"]
    (finding,) = (text for output in results._outputs for text in output.notes.findings)
    assert "is 75% arm 2, 25% arm 1. It wins 40% of duels" in finding
