"""Contexts and phases from votes: real differences survive, and none is invented."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from duelbudget import InputError, recommend, solve
from duelbudget.readers.periods import checked_period, phases_of
from duelbudget.sources import survey_contexts

ARMS = np.array(list("abcde"))
HORIZON = 1000
DATED = "date,who,winner,loser\n2023-12-31,x,a,b\n2024-01-01,y,b,a\n2024-06-30,y,b,a\n"


def draw_votes(matrices, each, seed=0):
    rng, arms = np.random.default_rng(seed), matrices.shape[1]
    where = np.repeat(np.arange(len(matrices)), each)
    first = rng.integers(arms, size=len(where))
    second = (first + rng.integers(1, arms, size=len(where))) % arms
    won = rng.random(len(where)) < matrices[where, first, second]
    winner, loser = ARMS[np.where(won, [first, second], [second, first])]
    return pd.DataFrame({"who": where, "winner": winner, "loser": loser})


def bradley_terry(strengths):
    return expit(strengths[:, :, None] - strengths[:, None, :])


@pytest.fixture
def from_votes(load_instance, tmp_path):
    def load(votes, **keys):
        text = votes if isinstance(votes, str) else votes.to_csv(index=False)
        (tmp_path / "v.csv").write_text(text)
        return load_instance(preferences={"file": "v.csv", **keys}, costs={"mean": 0.1})

    return load


def gains(study):
    """Claimed and held out, in reward a round."""
    optimum = solve(study.problem("it"))
    return (optimum.value - optimum.fixed_value) / HORIZON, optimum.held_out_gain[0] / HORIZON


@pytest.mark.parametrize("spread", [0, 1])
def test_simulation_and_recommendation_give_a_context_the_same_scores(
    load_instance, tmp_path, spread
):
    strengths = np.linspace(0, 1, 5) + np.random.default_rng(4).normal(0, spread, (4, 5))
    draw_votes(bradley_terry(strengths), 150).to_csv(tmp_path / "v.csv", index=False)
    costs = {"mean": dict(zip("abcde", [0.1, 0.2, 0.3, 0.4, 0.5], strict=True))}
    study = load_instance(preferences={"file": "v.csv", "context": "who"}, costs=costs)
    advised = recommend(study, "it").contexts.values()
    scores = np.array([own.arms.sort_values("arm").score for own in advised])
    assert scores == pytest.approx(study.problem("it").situations.borda, abs=1e-12)
    assert (np.ptp(scores, axis=0).max() > 0.1) == bool(spread)


@pytest.mark.parametrize("seed", range(3))
def test_contexts_that_do_not_differ_get_the_pooled_matrix(from_votes, seed):
    votes = draw_votes(bradley_terry(np.tile(np.linspace(0, 0.4, 5), (30, 1))), 40, seed)
    study, pooled = from_votes(votes, context="who"), from_votes(votes).problem("it")
    matrices = study.problem("it").situations.matrices
    assert (matrices == matrices[0]).all()
    assert matrices[0] == pytest.approx(pooled.preferences.matrix, abs=0.1)  # 120 votes a pair
    assert gains(study) == pytest.approx((0, 0), abs=1e-9)
    assert "show no difference between the contexts" in study.warnings[0]


def test_a_real_gain_is_found_and_survives(from_votes):
    matrices = bradley_terry(np.random.default_rng(2).standard_normal((20, 5)))
    borda = (matrices.sum(axis=2) - 0.5) / 4
    true_gain = 2 * (borda.max(axis=1).mean() - borda.mean(axis=0).max())
    assert gains(from_votes(draw_votes(matrices, 500), context="who")) == pytest.approx(
        (true_gain, true_gain), abs=0.05
    )


@pytest.mark.parametrize("counted", [False, True])
def test_opposite_cycles_are_kept_apart(from_votes, counted):
    ring = np.array([[0.5, 0.8, 0.2], [0.2, 0.5, 0.8], [0.8, 0.2, 0.5]])
    votes = draw_votes(np.array([ring, ring.T]), 2000)
    if counted:
        votes = votes.value_counts().reset_index()
    matrices = from_votes(votes, context="who").problem("it").situations.matrices
    assert matrices == pytest.approx(np.array([ring, ring.T]), abs=0.04)


def test_repeats_within_a_group_are_no_evidence(from_votes):
    once = draw_votes(np.full((6, 5, 5), 0.5), 40).reset_index(names="comparison")
    votes = pd.concat([once] * 8)
    assert gains(from_votes(votes, context="who", group=[]))[0] > 0.1
    for keys in ({"record_id": []}, {"group": "comparison"}):
        assert gains(from_votes(votes, context="who", **keys)) == pytest.approx((0, 0))


def test_voters_own_tastes_are_no_difference_between_their_regions(from_votes):
    votes = draw_votes(bradley_terry(np.random.default_rng(5).standard_normal((24, 5))), 100)
    votes["region"] = votes.who % 4
    assert gains(from_votes(votes, context="region", group=[]))[1] > 0.05
    assert gains(from_votes(votes, context="region")) == pytest.approx((0, 0))


def test_a_held_out_gain_is_not_raised_by_the_voters_that_chose_it(from_votes):
    """Regions differ, and each one's four voters differ as much again."""
    rng = np.random.default_rng(6)
    strengths = rng.standard_normal((12, 5)).repeat(4, axis=0) + rng.standard_normal((48, 5))
    votes = draw_votes(bradley_terry(strengths), 150)
    votes["region"] = votes.who // 4
    by_voter, by_vote = (
        gains(from_votes(votes, context="region", **k))[1] for k in ({}, {"group": []})
    )
    assert 0 < by_voter < by_vote - 0.03


def test_one_context_gives_the_plain_opt(from_votes):
    votes = draw_votes(bradley_terry(np.arange(5.0)[None]), 30)
    one, plain = from_votes(votes, context="who"), from_votes(votes)
    assert solve(one.problem("it")).value == pytest.approx(solve(plain.problem("it")).value)


@pytest.mark.parametrize(
    ("weights", "expected"), [("votes", 1 / 3), ("equal", 0.5), ({"x": 3, "y": 1}, 0.75)]
)
def test_weights(from_votes, weights, expected):
    situations = from_votes(DATED, context="who", weights=weights).problem("it").situations
    assert situations.weights[0] == pytest.approx(expected)


def test_doubtful_contexts_and_groups_are_warned_of(from_votes):
    study = from_votes(DATED.replace(",x,", ",Y,"), context="who", group="who")
    assert "'Y' and 'y' differ only in case" in study.warnings[0]
    assert "no context has more than one `group`" in study.warnings[1]


def test_features_come_from_a_table_by_name(from_votes, tmp_path):
    (tmp_path / "f.csv").write_text("name;age;town\nz;?;Ayr\ny;41,5;Rye\nx;20;Ely\n")
    features = {"file": "f.csv", "context": "name", "columns": "age", "categories": "town"}
    problem = from_votes(DATED, context="who", features=features).problem("it")
    assert problem.situations.features.tolist() == [[20, 1, 0], [41.5, 0, 1]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [("x,1,Rye\ny,2,RYE\n", "holds both 'RYE' and 'Rye'"), ("x,1 s,Rye\ny,2 ms,Ely\n", "'2 ms'")],
)
def test_doubtful_features_are_refused(from_votes, tmp_path, rows, message):
    (tmp_path / "f.csv").write_text(f"name,wait,town\n{rows}")
    features = {"file": "f.csv", "context": "name", "columns": "wait", "categories": "town"}
    with pytest.raises(InputError, match=message):
        from_votes(DATED, context="who", features=features)


@pytest.mark.parametrize(
    ("period", "names"),
    [
        ("day", ["1969-12-31", "2023-12-31", "2024-01-01", "2024-01-07"]),
        ("week", ["1969-12-29", "2023-12-25", "2024-01-01", "2024-01-01"]),
        ("month", ["1969-12", "2023-12", "2024-01", "2024-01"]),
        ("quarter", ["1969-Q4", "2023-Q4", "2024-Q1", "2024-Q1"]),
        ("year", ["1969", "2023", "2024", "2024"]),
        ("decade", ["1960s", "2020s", "2020s", "2020s"]),
        ([1990, 2000, "2024-01-07"], ["before 1990", "from 2000", "from 2000", "from 2024-01-07"]),
    ],
)
def test_dates_fall_into_periods(period, names):
    dates = np.array(["1969-12-31T23", "2023-12-31", "2024-01-01", "2024-01-07"], "datetime64[us]")
    codes, labels = phases_of(dates, checked_period(period))
    assert [labels[code] for code in codes] == names


def test_phases_follow_the_dates_whatever_the_order_of_the_rows(from_votes):
    votes = draw_votes(bradley_terry(np.array([[2.0, 0], [0, 2]])), 300)
    votes["when"] = np.where(votes.pop("who") == 0, "2024-05-01", "2019-05-01")
    phases = from_votes(votes, date="when", period="year").problem("it").situations
    assert (phases.kind, phases.names) == ("phase", ("2019", "2024"))
    assert phases.matrices[:, 0, 1] == pytest.approx(expit([-2, 2]), abs=0.05)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"date": "date"}, "period: say how long a phase is"),
        ({"date": "date", "period": "yaer"}, "Did you mean 'year'"),
        ({"date": "date", "period": [2024, 2023]}, "from the earliest to the latest"),
        ({"date": "who", "period": "year"}, "row 2, column 'who' holds 'x'. Write a date"),
        ({"date": "date", "period": "year", "context": "who"}, "not both"),
        ({"context": "who", "weights": {"x": 1}}, "there is no weight for 'y'"),
        ({"context": "who", "features": {"file": "v.csv", "context": "who", "categories": "loser"}},
         "it has several rows for 'y'"),
        ({"context": "who", "features": {"file": "v.csv", "context": "loser", "columns": "date"}},
         "it has no row for 'x', 'y'"),
    ],
)  # fmt: skip
def test_faults_are_refused_by_name(from_votes, keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        from_votes(DATED, **keys)


@pytest.fixture
def survey(load_instance, shared_data, tmp_path, monkeypatch):
    """Downloads are copies from the shared folder, which the readers then check."""

    def download(path, url, sha256):
        assert url.endswith(f"/exp1-prefs/{path.name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(shared_data / "cars" / path.name, path)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(survey_contexts, "ensure_file", download)
    costs = {"dataset": "engines"}
    return lambda **keys: load_instance(preferences={"dataset": "survey", **keys}, costs=costs)


def test_car_respondents_show_a_real_gain(survey):
    study = survey(context="respondent", features=True)
    claimed, held_out = gains(study)
    assert claimed > held_out > 0.25
    assert study.problem("it").situations.features.sum(axis=1).tolist() == [4] * 60
    # Now that the raw survey is there, the engines are read from it. That must rerun nothing.
    assert (
        survey(context="respondent", features=True)._design.experiments == study._design.experiments
    )


def test_age_groups_show_none(survey, from_votes, shared_data):
    study = survey(context="age")
    assert gains(study) == pytest.approx((0, 0), abs=1e-9)
    plain = solve(survey().problem("it")).value  # which takes the votes at face value
    assert solve(study.problem("it")).value == pytest.approx(plain, rel=0.02)

    answers, people = (
        pd.read_csv(shared_data / "cars" / name, skipinitialspace=True)
        for name in ("prefs1.csv", "users1.csv")
    )
    keys = {"winner": "Item1 ID", "loser": "Item2 ID", "where": {"Is Control": 0}, "context": "Age"}
    for group in ({"group": "User ID"}, {}):
        assert gains(from_votes(answers.merge(people), **keys, **group)) == pytest.approx((0, 0))


def test_the_warnings_of_a_table_of_features_are_shown(from_votes, tmp_path):
    (tmp_path / "f.csv").write_bytes("name,town\nx,Orléans\ny,Besançon\n".encode("cp1252"))
    features = {"file": "f.csv", "context": "name", "categories": "town"}
    warnings = from_votes(DATED, context="who", features=features).warnings
    assert any(warning.startswith("f.csv: it is not UTF-8") for warning in warnings)
