"""Individual votes, and the shapes that give several votes or part of one in a row."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from duelbudget.readers.options import PreferenceFile
from duelbudget.readers.preferences import read_tally, read_vote_rows
from duelbudget.support.errors import InputError

FLAGS = "model_a,model_b,winner_model_a,winner_model_b,winner_tie"


@pytest.fixture
def votes(save):
    def run(text, **options):
        path = save(text.replace("|", "\n"), "v.csv")
        return read_vote_rows(path, PreferenceFile(file="v.csv", **options))

    return run


def listed(rows):
    votes = rows.individual
    sides = zip(votes.first, votes.second, votes.share, votes.weight, strict=True)
    return [(votes.arms[i], votes.arms[j], share, weight) for i, j, share, weight in sides]


def texts(labelled):
    return [labelled.labels[code] for code in labelled.codes]


def groups(rows, kind="groupings"):
    return {name: codes.tolist() for name, codes in getattr(rows.individual, kind).items()}


def test_groupings_are_declared_or_are_the_unread_columns_that_repeat(votes):
    prose = "Explain this. " * 40
    text = (
        "nr,winner,loser,Frage,wer,site|"
        f"1,p,q,{prose}A,ann,web|2,q,p,{prose}B,,web|3,q,q,x,bo,web|4,p,r,{prose}A,cy,web|"
        f"5,r,q,{prose}B,ann,web"
    )
    found = votes(text)
    assert groups(found, "candidates") == {"Frage": [0, 1, 0, 1], "wer": [0, -1, 1, 0]}
    assert not groups(found)
    assert list(groups(votes(text, unused="wer"), "candidates")) == ["Frage"]
    named = votes(text, group=["wer", "nr"])
    assert groups(named) == {"wer": [0, -1, 1, 0], "nr": [0, 1, 2, 3]}
    independent = votes(text, group=[])
    assert not named.individual.candidates
    assert independent.individual.columns == {}


def test_labels_and_dates_follow_the_votes_that_are_kept(votes):
    read = partial(
        votes,
        "day,topic,judge,a,b,v1,v2,lang|"
        "30.01.2024,t10,ann,q,old p,a,b,en|"
        "31.01.2024,t1,bo,p,q,a,a,de|"
        "01.02.2024,t3,bo,x,y,a,a,en|"
        "02.02.2024,t4,cy,q,q,a,a,en|"
        "03.02.2024,t2,cy,r,p,?,tie,en",
        outcome=["v1", "v2"],
        swapped="v2",
        skip="?",
        where={"lang": "en"},
        rename={"old p": "p"},
        connected="largest",
        group="judge",
    )
    found = read(context="topic")
    assert listed(found) == [("q", "p", 1, 1), ("p", "q", 0, 1), ("p", "r", 0.5, 1)]
    assert (found.row.tolist(), found.left_out) == ([2, 2, 6], ("x", "y"))
    assert found.situation.labels == ("t2", "t10")
    assert texts(found.situation) == ["t10", "t10", "t2"]
    assert groups(found) == {"judge": [0, 0, 1], "row": [0, 0, 1]}
    assert texts(found.group) == ["ann", "ann", "cy"]
    days = texts(read(date="day", period="day").situation)
    assert days == ["2024-01-30", "2024-01-30", "2024-02-03"]
    assert found.individual.sides_as_shown
    assert found.wins.tolist() == [[0, 0, 0.5], [2, 0, 0], [0.5, 0, 0]]


def test_what_cannot_give_labelled_votes(votes):
    assert not votes("winner,loser|p,q").individual.sides_as_shown
    with pytest.raises(InputError, match="this needs individual votes"):
        votes("0.5,0.6|0.4,0.5")
    with pytest.raises(InputError, match="row 3, column 'who' is empty"):
        votes("winner,loser,who|p,q,ann|p,q,", context="who")
    with pytest.raises(InputError, match="no group of arms is the largest"):
        votes("winner,loser|p,q|x,y", connected="largest")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (f"{FLAGS}|p,q,6,3,1", {}),
        (f"{FLAGS}|p,q,6,3,1", {"score_a": "winner_model_a", "score_b": "winner_model_b"}),
        (f"{FLAGS},n|p,q,5,3,1,9|q,p,0,1,0,1", {}),
        (f"{FLAGS},count|p,q,.6,.3,.1,10", {}),
        (f"{FLAGS},count|p,q,60%,30%,10%,10", {}),
        (f"{FLAGS},count|p,q,True,False,False,6|q,p,1,0,0,3|p,q,0,0,1,1", {}),
        ("a,b,winner_a,winner_b,count|p,q,1,0,6|p,q,0,1,3|p,q,0,0,1", {}),
        ("player,opponent,wins,losses,draws|q,p,3,6,1", {}),
        ("model_a,model_b,wins1,wins2,tie,both_bad|p,q,6,3,,1", {}),
        ("right,left,left_wins,right_wins,ties|q,p,6,3,1", {}),
        ("a,b,rate,games|p,q,0.65,10", {"wins_a": "rate", "count": "games"}),
        ("a,b,label,count|p,q,-3,3|q,p,3,3|p,q,1.5,2|p,q,3,2", {"outcome_scale": [-3, 3]}),
        ("a,b,winner,tie,count|p,q,a,0,6|p,q,b,0,3|p,q,,1,1", {}),
        ("a,b,verdict,n|p,q,[[A>>B]],6|p,q,B much better,3|p,q,Tie - both bad,1", {}),
        ("winner,loser,n|p,q,6|winner,loser,n|q,p,3.5|p,q,0.5", {"count": "n"}),
        ("b,winner,n|q,p,6|q,q,3|q,tie,1", {"add_columns": {"a": "p"}}),
    ],
)
def test_six_and_a_half_wins_in_ten(votes, text, options):
    found = votes(text, **options)
    assert (found.arms, found.warnings) == (("p", "q"), [])
    np.testing.assert_allclose(found.wins, [[0, 6.5], [3.5, 0]])


def test_an_outcome_off_its_scale(refusal):
    assert "row 3, column 'label' holds '0'" in refusal(
        "a,b,label\np,q,1\np,q,0", outcome_scale=[1, 2]
    )


@pytest.mark.parametrize(("p", "q"), [("p", "q"), ("y", "x"), ("b", "a"), ("2", "1"), ("tie", "q")])
def test_a_campaigns_votes(read, p, q):
    duels = [(0, p, q, p), (1, q, p, None), (2, q, q, q), (3, p, p, None)]
    frame = pd.DataFrame(duels, columns=["id", "x", "y", "winner"]).assign(cost_x=0.5, cost_y=1)
    options = {"arms": [p, q]}
    by_resource = frame.rename(columns={"cost_x": "cost_x_usd", "cost_y": "cost_y_usd"})
    for each in (frame, frame.set_index("id"), by_resource):
        assert (
            read_tally(each, PreferenceFile(file="v", **options)).preferences().matrix[0, 1] == 0.75
        )
    assert read(frame.to_csv(index=False), **options).matrix[0, 1] == 0.75


def test_data_frames():
    options = PreferenceFile(file="my votes")
    matrix = pd.DataFrame([[0.5, 0.75], [0.25, 0.5]], ["p", "q"], ["p", "q"])
    assert read_tally(matrix, options).preferences().arms == ("p", "q")
    frame = pd.DataFrame({"winner": [1.0, np.nan], "loser": pd.Categorical([2, 2])})
    with pytest.raises(InputError, match="my votes: row 2, column 'winner' is empty"):
        read_tally(frame, options).preferences()
    frame = frame[:1].assign(at=pd.Timestamp("2024-03-01 01:00+02:00"))
    phases = {"date": "at", "period": ["2024-02-29 23:00", "2024-02-29 23:01"]}
    found = read_tally(frame, PreferenceFile(file="v", **phases))
    assert (found.arms, texts(found.situation)) == (("1", "2"), ["from 2024-02-29 23:00"])


@given(
    st.lists(st.lists(st.none() | st.integers(1, 3), min_size=3, max_size=3), max_size=6),
    st.sampled_from(["ignored", "last"]),
)
def test_a_table_of_ranks_equals_a_plain_count(ballots, unranked):
    ballots = [[1, 2, 3], *ballots]
    wins, overlap = np.zeros((3, 3)), np.zeros(3)
    for ballot in ballots:
        for i, own in enumerate(ballot):
            others = [(j, rank) for j, rank in enumerate(ballot) if j != i]
            met = [(j, r) for j, r in others if (own or r if unranked == "last" else own and r)]
            overlap[i] += len(met) * (len(met) - 1)
            for j, rank in met:
                wins[i, j] += (1 + np.sign((rank or 9) - (own or 9))) / 2
    ranks = pd.DataFrame(ballots, columns=list("pqr"), dtype=float)
    for entries, frame in (("ranks", ranks), ("ratings", 10 - ranks)):
        options = PreferenceFile(file="v", entries=entries, unranked=unranked)
        tally = read_tally(frame.assign(voter_id=7), options)
        assert np.array_equal(tally.wins * (1 - np.eye(3)), wins)
        assert tally.overlap.tolist() == overlap.tolist()


def test_a_rank_of_zero_is_doubted(read):
    text = "p,q,r\n1,2,0\n0,1,2\n"
    assert "`skip: 0`" in read(text, entries="ranks").warnings[0]
    assert read(text, entries="ranks", skip=0).filled[0, 2]


def test_rename_and_connected_on_a_matrix_and_rankings(read, refusal):
    text = ",p,old,x\n,a,b,c\np,0,3,0\nold,1,0,0\nx,0,0,0"
    found = read(text, entries="wins", rename={"old": "q"}, connected="largest", skip_rows=1)
    assert (found.arms, found.matrix[0, 1]) == (("p", "q"), 0.75)
    rankings = "# ALTERNATIVE NAME 1: p\n# ALTERNATIVE NAME 2: old\n3: 1,2\n"
    assert read(rankings, "v.soc", rename={"old": "q"}).arms == ("p", "q")
    assert "named 'p' after `rename`" in refusal(rankings, "v.soc", rename={"old": "p"})
    assert "Did you mean 'old'?" in read(rankings, "v.soc", rename={"olde": "q"}).warnings[0]


def test_a_repeated_column_of_ranks_is_not_blamed_on_rename(refusal):
    assert "2 arms are named 'p'. Give" in refusal("p,q,p\n1,2,3\n2,1,3", entries="ranks")


def test_a_vote_of_no_weight_connects_no_arms(read):
    text = "winner,loser,w\np,q,1\nq,p,3\nq,r,0"
    found = read(text, sample_weight="w", connected="largest")
    assert (found.arms, found.matrix[0, 1]) == (("p", "q"), pytest.approx(0.25))
