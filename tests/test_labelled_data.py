"""Series and DataFrames in a study from memory are matched by their labels."""

import numpy as np
import pandas as pd
import pytest

import duelbudget

P = np.array([[0.5, 0.8], [0.2, 0.5]])
PRICES = pd.DataFrame({"usd": [1, 2], "ms": [30, 10]}, index=["p", "q"])


def study_of(**keys):
    instance = {"costs": {"mean": [0.9, 0.1]}, "horizon": 100, "budget": 90} | keys
    if not {"contexts", "phases"} & keys.keys():
        instance.setdefault("preferences", {"matrix": P, "arms": ["p", "q"]})
    policies = {"u": {"algorithm": "uniform"}}
    return duelbudget.load({"instances": {"i": instance}, "policies": policies})


def problem_of(**keys):
    return study_of(**keys).problem("i")


def contexts_with(*features):
    return {n: {"preferences": {"matrix": P}, "features": f} for n, f in enumerate(features)}


def test_resources_are_matched_by_label():
    costs = {"mean": PRICES, "mean_y": 2 * PRICES.loc[["q", "p"], ["ms", "usd"]]}
    costs["max"] = pd.Series({"ms": 100, "usd": 5})
    problem = problem_of(costs=costs, budget=pd.Series({"ms": 8000, "usd": 600}))
    assert problem.costs.resources == ("usd", "ms")
    assert problem.budget.tolist() == [600, 8000]
    assert problem.costs.ceiling.tolist() == [5, 100]
    assert problem.costs.mean.tolist() == [[[1, 30], [2, 10]], [[2, 60], [4, 20]]]


def test_fees_serving_budgets_and_factors_are_matched_by_label():
    amounts = pd.Series({"ms": 20, "usd": 3})
    keys = dict.fromkeys(("fee", "serving_budget", "budget_factor"), amounts)
    problem = problem_of(costs={"mean": PRICES}, budget=None, budget_power=1, **keys)
    assert problem.fee.tolist() == problem.serving_budget.tolist() == [3, 20]
    assert problem.budget.tolist() == [300, 2000]


def test_a_list_is_chosen_by_the_digits_that_tables_show():
    study = study_of(costs={"mean": PRICES}, budget=[[1 / 3, 5], [2 / 3, 5]])
    assert study.problem("i", budget=[0.666666666667, 5]).budget.tolist() == [2 / 3, 5]


def test_features_are_matched_by_label_and_may_be_dummies():
    rows = pd.Series({"old": True, "rich": False}), pd.Series({"rich": True, "old": False})
    features = problem_of(contexts=contexts_with(*rows)).situations.features
    assert features.tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(2, name="arm"), pd.RangeIndex(1, -1, -1), pd.Index([0, 1])]
)
def test_a_range_that_was_named_or_sorted_holds_labels(index):
    mean = pd.Series([{0: 0.1, 1: 0.9}[arm] for arm in index], index)
    problem = problem_of(preferences={"matrix": P, "arms": ["1", "0"]}, costs={"mean": mean})
    assert problem.costs.mean[0, :, 0].tolist() == [0.9, 0.1]


def test_a_matrix_read_back_from_csv_has_numbers_down_and_text_across():
    frame = pd.DataFrame(P, index=[7, 3], columns=["7", "3"]).iloc[::-1]
    preferences = problem_of(preferences={"matrix": frame}).preferences
    assert (preferences.arms, preferences.matrix[0, 1]) == (("7", "3"), 0.8)


def test_weights_may_be_a_series_and_periods_timestamps():
    days = pd.to_datetime(["2020-01-01", "2020-01-01", "2021-03-01", "2021-03-01"])
    votes = pd.DataFrame({"winner": list("pqpq"), "loser": list("qpqp"), "day": days})
    weights = pd.Series({"from 2021-01-01": 3, "before 2021-01-01": 1})
    dated = {"date": "day", "period": pd.to_datetime(["2021-01-01"]), "weights": weights}
    situations = problem_of(preferences={"votes": votes, **dated}).situations
    assert situations.weights.tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"preferences": P}, r'i.preferences: say what it holds, as in \{"votes"'),
        ({"costs": PRICES}, r'i.costs: say what it holds, as in \{"mean"'),
        ({"contexts": {"a": P}}, "i.contexts.a: give each context under its name, as in"),
        ({"phases": np.array([P, P])}, "i.phases: give a list of phases, as in"),
        ({"phases": [{"preferences": P}]}, r"phases\[0\].preferences: say what it holds"),
        ({"costs": {"mean": PRICES, "mean_y": PRICES[["ms"]]}}, "mean_y: its labels are 'ms'"),
        ({"costs": {"mean": [[1, 2]] * 2, "max": PRICES.max()}}, "costs.max: its labels need"),
        ({"costs": {"mean": [[1, 2]] * 2}, "budget": PRICES.sum()}, "budgets by name need"),
        (
            {"contexts": contexts_with(pd.Series({"a": 1}), pd.Series({"b": 1}))},
            "contexts.1.features: its labels are 'b'. Give 'a'",
        ),
    ],
)
def test_what_cannot_be_matched_is_refused_by_place(keys, message):
    with pytest.raises(duelbudget.InputError, match=message):
        study_of(**keys)


def test_an_array_chooses_a_grid_point_and_a_wrong_label_is_named():
    budgets = np.array([[600, 8000], [300, 8000]])
    study = study_of(costs={"mean": PRICES}, budget=budgets)
    assert study.problem("i", budget=budgets[1]).budget.tolist() == [300, 8000]
    with pytest.raises(duelbudget.InputError, match=r"there is no instance 'I'. Did you mean 'i'"):
        study.problem("I")
    with pytest.raises(duelbudget.InputError, match=r"simulate\(load"):
        duelbudget.simulate({"instances": {}})


def test_a_generator_may_name_contexts_by_numpys_numbers(tmp_path):
    (tmp_path / "world.py").write_text(
        "import numpy as np\n"
        "def make():\n"
        "    entry = {'preferences': {'matrix': np.full((2, 2), 0.5)}}\n"
        "    return {'contexts': dict.fromkeys(np.arange(2), entry)}\n"
    )
    problem = problem_of(preferences={"generator": f"{tmp_path}/world.py:make"})
    assert problem.situations.names == ("0", "1")
