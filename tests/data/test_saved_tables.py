"""Tables as pandas, R, spreadsheets and survey tools save them."""

import numpy as np
import pandas as pd
import pytest

from duelbudget.readers.costs import read_costs
from duelbudget.readers.options import CostFile
from duelbudget.sources.context_features import FeatureFile
from duelbudget.support.errors import InputError

ARMS = ("ash", "elm", "oak")
WINS = pd.DataFrame([[0, 8, 6], [2, 0, 7], [4, 3, 0]], ARMS, ARMS)
CHANCES = np.array([[0.5, 0.8, 0.6], [0.2, 0.5, 0.7], [0.4, 0.3, 0.5]])
MATRIX = pd.DataFrame(CHANCES, ARMS, ARMS)
VOTES = pd.DataFrame(
    [(won, lost) for won in ARMS for lost in ARMS for _ in range(WINS.loc[won, lost])],
    columns=["winner", "loser"],
)
RANKS = pd.DataFrame([[1, 2, 3], [1, 3, 2], [2, 1, 3], [3, 1, 2], [1, 2, 3]], columns=ARMS)
BALLOTS = RANKS.to_csv(index_label="voter")


@pytest.mark.parametrize(
    "text",
    [
        pd.DataFrame(CHANCES, columns=ARMS).to_csv(),
        pd.DataFrame(CHANCES, [1, 2, 3], ARMS).to_csv(),
        pd.DataFrame(CHANCES, ARMS, ["V1", "V2", "V3"]).to_csv(),
        MATRIX.assign(Mean=MATRIX.mean(axis=1)).to_csv(),
        MATRIX.to_csv() + "Average,0.37,0.53,0.6\n",
        MATRIX.to_csv() + "\nSource: our survey\n",
        "| |ash|elm|oak|\n|---|--:|--:|--:|\n|ash|.5|.8|.6|\n|elm|.2|.5|.7|\n|oak|.4|.3|.5|\n",
    ],
)
def test_a_matrix_is_found_among_default_names_and_margins(read, text):
    found = read(text)
    assert found.arms == ARMS
    assert found.matrix == pytest.approx(CHANCES)


def test_arms_may_be_called_mean_and_median(read):
    names = ("knn", "mean", "median")
    assert read(pd.DataFrame(CHANCES, names).to_csv()).arms == names
    assert read(RANKS.set_axis(names, axis=1).to_csv(), entries="ranks").arms == names


@pytest.mark.parametrize("names", ["ABC", "123"])
def test_a_cross_table_is_no_log_of_two_sides(read, names):
    votes = VOTES.replace(dict(zip(ARMS, names, strict=True)))
    found = read(pd.crosstab(votes.winner, votes.loser).to_csv(), entries="wins")
    assert found.matrix == pytest.approx(CHANCES)


def test_a_cross_table_with_the_losers_in_its_rows_is_refused(refusal):
    text = pd.crosstab(VOTES.loser, VOTES.winner).to_csv()
    assert "row 1 labels the rows 'loser'" in refusal(text, entries="wins")


def test_the_first_of_two_matrices_is_not_taken_for_a_title(refusal):
    assert "rows 1 and 6 each start a matrix" in refusal(f"{MATRIX.to_csv()}\n{MATRIX.T.to_csv()}")


def test_subtotals_are_no_arm(read, refusal):
    text = pd.crosstab(VOTES.winner, VOTES.loser, margins=True).stack().rename("count").to_csv()
    assert "the rows of 'All' add up the other rows" in refusal(text)
    where = {"winner": {"not": "All"}, "loser": {"not": "All"}}
    assert read(text, where=where).matrix == pytest.approx(CHANCES)
    assert "Total" in read(VOTES.replace("oak", "Total").to_csv(index=False)).arms


@pytest.mark.parametrize("name", ["proportion", "size", "0"])
def test_a_table_of_counts_is_not_read_as_one_vote_a_row(read, refusal, name):
    text = VOTES.value_counts(normalize=name == "proportion").rename(name).to_csv()
    assert f"set `count: {name}`" in refusal(text)
    assert read(text, count=name).matrix == pytest.approx(CHANCES)


def test_a_win_rate_is_not_read_as_a_number_of_wins(read, refusal):
    keys, header = {"wins_a": "win_rate", "count": "n"}, "model_a,model_b,win_rate,n\n"
    assert "with a % sign" in refusal(header + "ash,elm,62.5,200\n", **keys)
    assert read(header + "ash,elm,62.5%,200\n", **keys).matrix[0, 1] == 0.625
    assert read(header + "ash,elm,100%,30\nelm,ash,100%,10\n", **keys).matrix[0, 1] == 0.75


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("winner\tloser\tcount\nash\telm\t2.000\nelm\tash\t500\n", {}),
        ("model_a\tmodel_b\twins_a\twins_b\nash\telm\t1.200\t300\n", {}),
        ("\tash\telm\nash\t0\t1.200\nelm\t300\t0\n", {"entries": "wins"}),
    ],
)
def test_a_point_among_whole_counts_between_tabs_may_mark_thousands(read, refusal, text, keys):
    assert "decimals or thousands" in refusal(text, **keys)
    assert read(text, decimal=",", **keys).matrix[0, 1] == pytest.approx(0.8)


def test_a_numbered_winner_is_known_after_ties_made_its_column_float(read):
    votes = pd.DataFrame({"model_a": [11, 11], "model_b": [12, 12], "winner": [11, None]})
    assert read(votes.to_csv(index=False), tie="").matrix[0, 1] == 0.75


def test_outcome_weights_may_be_spelt_with_the_cells_brackets(read):
    text = "model_a,model_b,winner\nash,elm,[[A>>B]]\nash,elm,[[B>A]]\n"
    assert read(text, outcome_weights={"[[A>>B]]": 3}).matrix[0, 1] == pytest.approx(0.75)
    assert "every vote weighs the same" in read(text, outcome_weights={"strong": 3}).warnings[0]


@pytest.mark.parametrize("condition", [{"from": 2024}, 2024, {"not": 2023}])
@pytest.mark.parametrize(
    "dates",
    [
        ("2023-12-31", "2024-01-01"),
        ("1704067199.5", "1704067200"),
        ("1704067199000", "1704067200000"),
        ("20231231", "20240101"),
        ("2024/01/01 12:30:00 AM GMT+1", "2023/12/31 7:30:00 PM GMT-5"),
    ],
)
def test_a_year_chooses_rows_in_any_form_of_date(read, dates, condition):
    text = f"time,winner,loser\n{dates[0]},elm,ash\n{dates[1]},ash,elm\n"
    assert read(text, where={"time": condition}).matrix[0, 1] == 1


@pytest.mark.parametrize(
    "below", ["Mean rank,1.6,1.8,2.6\n", "Total,8,9,13\nAverage,1.6,1.8,2.6\n"]
)
def test_averages_below_the_ranks_are_no_voter(read, below):
    assert read(BALLOTS + below, entries="ranks").matrix[0, 1] == pytest.approx(0.6)


def test_an_average_among_the_ranks_is_refused(refusal):
    text = BALLOTS + "Mean,1.6,1.8,2.6\nSD,0.9,0.8,0.5\n"
    assert "row 7, column 'voter' holds 'Mean'" in refusal(text, entries="ranks")


@pytest.mark.parametrize(
    ("name", "cells"),
    [("No.", [1, 2, 3, 4, 5]), ("Seconds", [95, 40, 12, 61, 33]), ("Average", [2, 2, 2, 2, 2])],
)
def test_numbers_beside_the_ranks_are_no_arm(read, refusal, name, cells):
    text = RANKS.assign(**{name: cells}).to_csv(index=False)
    assert f"column {name!r} holds" in refusal(text, entries="ranks")
    assert read(text, entries="ranks", unused=name).arms == ARMS


def test_no_arm_of_the_ranks_is_left_out_silently(read):
    found = read(BALLOTS.replace("oak", "LlamaIndex"), entries="ranks")
    assert "'LlamaIndex' was not read as an arm" in found.warnings[0]
    text = "ash,elm,oak\n" + "1,2,not tried\n" * 70 + "3,2,1\n"
    assert read(text, entries="ranks", skip="not tried").matrix[2, 0] == 1


def test_the_last_context_may_be_called_sum(save):
    path = save("task,length\nqa,1\nsum,3\n", "tasks.csv")
    file = FeatureFile(file=path.name, context="task", columns="length")
    assert file.read(path, ["qa", "sum"]).values.tolist() == [[1], [3]]


def test_prices_for_different_amounts_are_refused(save):
    path = save("model,price,per\nash,1,1K tokens\nelm,2,1M tokens\n", "prices.csv")
    with pytest.raises(InputError, match="column 'per' holds '1K tokens', '1M tokens'"):
        read_costs(path, CostFile(file=path.name), ("ash", "elm"))


def test_subtotals_in_a_log_of_costs_are_refused_until_they_are_dropped(save):
    log = "model,prompt,cost\nash,p1,1\nash,p2,3\nash,Total,{}\nelm,p1,2\nelm,p2,6\nelm,Total,8\n"
    path, arms = save(log.format(4), "calls.csv"), ("ash", "elm")
    with pytest.raises(InputError, match="'Total' in column 'prompt' add up each arm's other rows"):
        read_costs(path, CostFile(file=path.name), arms)
    found = read_costs(path, CostFile(file=path.name, where={"prompt": {"not": "Total"}}), arms)
    assert [rows.mean() for rows in found.x] == [2, 4]
    # A prompt that is only called so is a call like any other.
    found = read_costs(save(log.format(2), "calls.csv"), CostFile(file=path.name), arms)
    assert found.x[0].ravel().tolist() == [1, 3, 2]


@pytest.mark.parametrize(
    ("stamp", "day"),
    [
        ("202401151030", "2024-01-15"),
        ("20240115103059", "2024-01-15"),
        ("201312000000", "1976-05-19"),  # 2,330 days in Unix milliseconds
    ],
)
def test_a_date_and_time_in_digits_is_no_unix_time(read, stamp, day):
    text = f"time,winner,loser\n202312312359,elm,ash\n{stamp},ash,elm\n"
    assert read(text, where={"time": day}).matrix[0, 1] == 1
