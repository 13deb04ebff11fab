import random
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from duelbudget.readers.options import PreferenceFile
from duelbudget.readers.preferences import read_tally
from duelbudget.support import limits


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("winner,loser\np,q\np,q\np,q\nq,p", {}),
        ("loser,winner,count\nq,p,3\np,q,1", {}),
        ("chosen,rejected,n\np,q,6\nq,p,2", {}),
        ("winner,loser,tie\np,q,0\nq,p,TRUE", {}),
        ("winner,loser,result\np,q,6-4\nq,p,draw", {}),
        ("model_a,model_b,winner\np,q,model_a\np,q,tie (bothbad)", {}),
        ("left,right,winner\nq,p,right\np,q,tie", {}),
        ("right,left,winner\nq,p,left\np,q,tie", {}),
        ("model_a,model_b,winner\nq,p,p\np,q,Draw", {}),
        ("a,b,outcome,count\np,q,A,3\np,q,B is better,1", {}),
        ("home_team,away_team,result\nq,p,A\np,q,D", {}),
        ("white,black,result\nq,p,0-1\np,q,1/2-1/2", {}),
        ("player1,player2,result\nq,p,2\np,q,X", {}),
        ("player,opponent,result\nq,p,loss\np,q,draw", {}),
        ("home_team,away_team,home_score,away_score\nq,p,9,10\np,q,0,0", {}),
        ("a,b,score_a,score_b\np,q,-1.5,2\np,q,1,1.0", {"better_score": "lower"}),
        ("model_a,model_b,winner_model_a,winner_model_b,winner_tie\np,q,1,0,0\np,q,0,0,1", {}),
        ("i,j,k\np,q,1.5\nq,p,0.5", {"winner": "i", "loser": "j", "count": "k"}),
        ("a,b,label\np,q,1.0\np,q,0.5\np,q,?", {"a_wins": 1, "b_wins": 0, "skip": "?"}),
        ("u,v,w\np,q,u\np,q,egal", {"arm_a": "u", "arm_b": "v", "outcome": "w", "tie": "egal"}),
        ("home,away,result\nq,p,away\np,q,tie", {"arm_a": "away", "arm_b": "home"}),
        ("home,away,home_goals,away_goals\nq,p,0,1\np,q,1,1", {"arm_a": "away", "arm_b": "home"}),
        ("model_x,model_y,winner,left,right\n7,8,left,p,q\n7,8,tie,p,q", {}),
        ('winner,loser,count\np,q,"3,000"\nq,p,1e3', {}),
        ("winner;loser;count\np;q;3.000\nq;p;1.000", {"decimal": ","}),
    ],
)
def test_every_shape_gives_three_wins_in_four(read, text, options):
    found = read(text, **options)
    assert found.arms == ("p", "q")
    assert found.matrix.tolist() == [[0.5, 0.75], [0.25, 0.5]]


@pytest.mark.parametrize("tie", ["tie", " TIE ", "tie (bothbad)", "both_bad", "draw", "=", "equal"])
def test_a_tie_is_half_a_win(read, tie):
    found = read(f"model_a,model_b,winner\np,q,model_a\np,q,{tie}\n")
    assert found.matrix[0, 1] == 0.75
    assert "2 votes, including 1 tie" in found.notes[1]


@pytest.mark.parametrize("outcome", ["banana", "r", "tie?", "1", "0", "-1", "NA", "none"])
def test_an_unknown_outcome_is_never_a_tie(refusal, outcome):
    message = refusal(f"Poll\n\nmodel_a,model_b,winner\np,r,tie\n\np,q,{outcome}\n")
    assert message.startswith(f"votes.csv: row 6, column 'winner' holds {outcome!r}")


def test_names_are_text(read):
    names = ["007", "7", "NA", "None", "nan", "a_$1 & 50%", "<b>", "=1+1", "../x", "1.0"]
    found = read("winner,loser\n" + "".join(f"hub,{name}\n" for name in names))
    assert set(found.arms) == {"hub", *names}


@pytest.mark.parametrize(("outcome", "chance"), [("left", 1), ("right", 0), ("tie", 0.5)])
def test_one_kind_of_outcome_and_arms_in_one_column(read, outcome, chance):
    found = read(f"left,right,winner\np,q,{outcome}\np,r,{outcome}\n")
    assert found.matrix[0].tolist() == [0.5, chance, chance]


def test_arms_called_a_and_b(read, refusal):
    both_ways = "a,b,winner\nA,B,A\nB,A,A\n"
    assert "outcome_is" in refusal(both_ways)
    assert read(both_ways, outcome_is="name").matrix[0, 1] == 1
    assert read(both_ways, outcome_is="side").matrix[0, 1] == 0.5
    assert read(both_ways + "C,A,C\n").matrix[0].tolist() == [0.5, 1, 0]


def test_order_is_natural_or_the_studys(read):
    text = "winner,loser\nm10,m2\nm2,M1\nM1,m10\nx,y\n"
    assert read(text + "x,m2\n").arms == ("M1", "m2", "m10", "x", "y")
    subset = read(text, arms=["m10", "M1"])
    assert (subset.arms, subset.matrix[0, 1]) == (("m10", "M1"), 0)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("winner,loser\np,q\nr,s\n", {}, "['p', 'q'], ['r', 's']"),
        ("winner,loser\nalpha,q\n", {"arms": ["alpah", "q"]}, "Did you mean 'alpha'?"),
        ("winner,loser\np,q\np,\n", {}, "row 3, column 'loser' is empty"),
        ("winner,loser\np,q\np,q, jr\n", {}, "row 3 has 3 cells"),
        ('winner,loser\np,q\np,"q\np,q\n', {}, "row 3 opens a quotation mark"),
        ("winner,loser,count\np,q,-1\n", {}, "row 2, column 'count' holds '-1'"),
        ("winner,loser,count\np,q,1.5\n", {}, "whole number"),
        ("winner;loser;count\np;q;1.200\n", {}, "decimal"),
        ("winner,loser,winner\np,q,r\n", {}, "2 columns are called 'winner'"),
        ("a,b,score_a,score_b\np,q,1,NA\n", {}, "row 2, column 'score_b' holds 'NA'"),
        ("a,b,left,right,winner\n1,2,p,q,tie\n", {}, "`arm_a` and `arm_b`"),
        ("item1,item2\np,q\n", {}, "'item1', 'item2' are not recognised"),
        ("won_by,lost_by\np,q\n", {"winner": "won_by", "loser": "lostbye"}, "mean 'lost_by'"),
        ("winner,loser\np,q\n", {"entries": "wins"}, "`entries` is for a matrix"),
        ("winner,loser\np,q\n", {"tie": "x"}, "`tie` needs an outcome column"),
        ("winner,loser\n", {}, "no votes"),
        ("winner,loser\np,p\n", {}, "no votes besides the rows where an arm meets itself"),
        ("winner,loser\np,q\nq,r\n", {"arms": ["p", "r"]}, "that `arms` leaves out"),
        ("a,b,winner\np,q,?\n", {"skip": "?"}, "with an outcome listed under `skip`"),
        ("\n \n", {}, "nothing in it"),
    ],
)
def test_refusals_name_the_cause(refusal, text, options, expected):
    message = refusal(text, **options)
    assert message.startswith("votes.csv: ")
    assert expected in message


def test_what_is_left_out_is_reported(read, tmp_path):
    found = read("id,winner,loser\n1,p,q\n2,p,p\n3,,\n4,P,q\n")
    said = " ".join(found.notes + found.warnings)
    for words in ("1 row where an arm meets itself", "starting at row 4", "'P', 'p' differ only"):
        assert words in said
    assert str(tmp_path) not in said


def test_limits(refusal, read, monkeypatch):
    many = "winner,loser\n" + "".join(f"hub,{i}\n" for i in range(limits.ARMS))
    assert "more than 2,000 arms" in refusal(many)
    assert read(many, arms=["hub", 7]).arms == ("hub", "7")
    monkeypatch.setattr(limits, "VOTES", 10)
    assert read("winner,loser\n" + "p,q\n" * 10).matrix[0, 1] == 1
    for rows in (11, 1000):
        assert "more than 10 rows" in refusal("winner,loser\n" + "p,q\n" * rows)


def test_rows_are_counted_across_chunks(read, refusal):
    text = "a,b,winner\n" + "p,q,a\n" * 75_000 + "q,p,a\n" * 25_000
    assert read(text).matrix[0, 1] == 0.75
    assert "row 100002, column 'winner' holds 'oops'" in refusal(text + "p,q,oops\n")


ARMS = st.sampled_from(["p", "q", "r", "s"])


@given(st.lists(st.tuples(ARMS, ARMS, st.sampled_from(["left", "right", "tie"]))), st.integers())
def test_observed_pairs_equal_a_plain_count_in_any_row_order(votes, seed):
    votes = [*votes, ("p", "q", "left"), ("q", "r", "tie"), ("r", "s", "right")]
    wins = Counter()
    for left, right, outcome in votes:
        share = {"left": 1, "tie": 0.5, "right": 0}[outcome]
        wins[left, right] += share
        wins[right, left] += 1 - share
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in (votes, random.Random(seed).sample(votes, len(votes))):
            path = Path(folder, "votes.csv")
            path.write_text("left,right,winner\n" + "\n".join(map(",".join, rows)))
            results.append(read_tally(path, PreferenceFile(file=path.name)).preferences())
    found, shuffled = results
    assert np.array_equal(found.matrix, shuffled.matrix)
    for i, first in enumerate("pqrs"):
        for j, second in enumerate("pqrs"[:i]):
            games = wins[first, second] + wins[second, first]
            assert found.filled[i, j] == (games == 0)
            assert not games or found.matrix[i, j] == wins[first, second] / games
