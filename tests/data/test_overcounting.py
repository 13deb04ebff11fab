"""No vote counts twice, and no weight counts as votes. Honest files that look alike still load."""

import json
import re
import uuid
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import duelbudget
from duelbudget.readers.options import PreferenceFile
from duelbudget.readers.preferences import read_vote_rows
from duelbudget.readers.tabular.column import first_alike
from duelbudget.support.errors import InputError

CASES = Path(__file__).with_name("cases")
GERMAN = {"winner": "Sieger", "loser": "Verlierer"}


@pytest.fixture
def votes(save):
    def run(table, name="v.csv", **options):
        text = table.replace("|", "\n") if isinstance(table, str) else table.to_csv(index=False)
        return read_vote_rows(save(text, name), PreferenceFile(file=name, **options))

    return run


@pytest.fixture
def advice(votes):
    """The first setting that a refusal spells out for this key."""

    def run(table, key, **options):
        with pytest.raises(InputError) as caught:
            votes(table, **options)
        return yaml.safe_load(re.search(rf"`({key}: .*?)`", str(caught.value))[1])

    return run


def log(size, arms=2, seed=0):
    """Separate votes, and columns of many kinds that could stand beside them."""
    rng = np.random.default_rng(seed)
    first = rng.integers(arms, size=size)
    second = (first + rng.integers(1, arms, size=size)) % arms
    a, b = (np.char.add("m", side.astype(str)) for side in (first, second))
    lead = rng.normal(0.5 * np.sign(second - first))
    start = pd.Timestamp("2024-03-01")
    time = start + pd.to_timedelta(np.sort(rng.integers(600 * size, size=size)), unit="s")
    return pd.DataFrame(
        {
            "model_a": a,
            "model_b": b,
            "winner": np.where(lead > 0, "model_a", "model_b"),
            "Sieger": np.where(lead > 0, a, b),
            "Verlierer": np.where(lead > 0, b, a),
            "Nr": np.arange(size) + 1,
            "Zeile": rng.permutation(size),
            "clave": [str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(size)],
            "Zeit": time.astype(str),
            "epoch": (time - pd.Timestamp(0)).total_seconds().astype(int),
            "Datum": time.strftime("%d.%m.%Y"),
            "Person": np.char.add("P", rng.integers(size // 6 + 2, size=size).astype(str)),
            "Frage": np.char.add("Was ist ", rng.integers(size // 4 + 2, size=size).astype(str)),
            "Dauer": rng.lognormal(2, 1, size).round(1),
            "Zeichen": rng.integers(2000, size=size),
            "Vorsprung": (lead * np.sign(second - first)).round(2),
            "Note": (5.5 + 2 * lead).clip(1, 10).round().astype(int),
            "Firma": np.char.add("maker of ", np.where(lead > 0, a, b)),
        }
    )


def plain_wins(frame):
    return frame.groupby(["Sieger", "Verlierer"]).size().to_dict()


def wins_of(found):
    wins = found.wins
    return {(found.arms[i], found.arms[j]): wins[i, j] for i, j in np.argwhere(wins)}


@pytest.mark.parametrize("column", ["Nr", "Zeile", "clave", "Zeit", "epoch"])
@pytest.mark.parametrize(("size", "arms"), [(30, 2), (30, 9), (400, 4)])
@pytest.mark.parametrize("how", ["some", "all", "tags"])
def test_repeated_rows_are_refused_and_then_count_once(votes, advice, column, size, arms, how):
    clean = log(size, arms)[[column, "Sieger", "Verlierer"]].drop_duplicates(column)
    repeated = {
        "some": pd.concat([clean, clean[::5]]).sort_index(),
        "all": pd.concat([clean, clean]),
        "tags": clean.merge(pd.DataFrame({"Schlagwort": ["rot", "blau", "grün"]}), how="cross"),
    }[how]
    setting = advice(repeated, "record_id", **GERMAN)
    assert setting == {"record_id": [column]}
    assert wins_of(votes(repeated, **GERMAN, **setting)) == plain_wins(clean)
    assert len(votes(repeated, **GERMAN, record_id=[]).row) == len(repeated)


def joined_with_tags(column, values):
    clean = log(len(values), 3)[["Sieger", "Verlierer"]].assign(**{column: values})
    return clean, clean.merge(pd.DataFrame({"Schlagwort": ["rot", "blau"]}), how="cross")


@pytest.mark.parametrize(
    "values",
    [
        1000 + 7 * np.random.default_rng(0).permutation(60),
        pd.date_range("2024-03-01", periods=60, freq="7min").strftime("%Y-%m-%d %H:%M"),
    ],
    ids=["ids with gaps", "minutes"],
)
def test_a_join_is_refused_by_any_number_or_time_that_acts_as_an_id(votes, advice, values):
    clean, joined = joined_with_tags("编号", values)
    setting = advice(joined, "record_id", **GERMAN)
    assert wins_of(votes(joined, **GERMAN, **setting)) == plain_wins(clean)


@pytest.mark.parametrize(("column", "size"), [("respondent", 60), ("identifiant", 6)])
def test_rows_that_may_be_copies_load_with_a_warning(votes, column, size):
    _, joined = joined_with_tags(column, [f"R_{i}" for i in range(size)])
    found = votes(joined, **GERMAN)
    assert len(found.row) == 2 * size
    assert f"`record_id: ['{column}']`" in found.warnings[0]
    assert not votes(joined, **GERMAN, record_id=[]).warnings


@pytest.mark.parametrize(("columns", "arms"), [(["Datum"], 40), (["Person", "Frage"], 2)])
def test_exports_that_overlap_and_have_no_id(votes, advice, columns, arms):
    clean = log(2000 if arms > 2 else 200, arms)[[*columns, "Sieger", "Verlierer"]]
    clean["pair"] = list(map(frozenset, zip(clean.Sieger, clean.Verlierer, strict=True)))
    clean = clean.drop_duplicates([*columns, "pair"]).drop(columns="pair")
    joined = pd.concat([clean[:120], clean[80:]])
    setting = advice(joined, "record_id", **GERMAN)
    assert wins_of(votes(joined, **GERMAN, **setting)) == plain_wins(clean)


@pytest.mark.parametrize("size", [12, 40, 300])
@pytest.mark.parametrize("arms", [2, 6])
def test_separate_votes_load_beside_any_column(size, arms):
    frame, options = log(size, arms, seed=size), PreferenceFile(file="v")
    others = list(frame.columns[5:])
    for columns in ([], *([name] for name in others), *combinations(others[5:], 2), others):
        found = read_vote_rows(frame[["model_a", "model_b", "winner", *columns]], options)
        assert wins_of(found) == plain_wins(frame)


@pytest.mark.parametrize(
    "text",
    [
        "winner,loser|p,q|p,q|p,q|q,p",
        "voter,winner,loser|u1,p,q|u2,q,p|u2,q,p|u2,q,p|u3,p,q|u4,p,q",
        "date,winner,loser|2024-01-01,p,q|2024-01-01,p,q|2024-01-02,q,p|2024-01-03,p,q|2024-01-04,p,q",
        "id,judge,winner,loser|"
        + "|".join(f"c{i},j{j},{'p,q' if i % 3 else 'q,p'}" for i in range(20) for j in range(3)),
        "tie_id,leg,home,away,result|"
        + "|".join(f"t{i},1,x{i},p,H|t{i},2,p,x{i},A" for i in range(12)),
        "date,home,away,home_goals,away_goals|2024-01-01,p,q,2,1|2024-05-01,q,p,1,2",
        "game_id,team,opponent,result|g1,p,q,W|g2,q,p,L|g3,p,q,L|g4,q,p,W",
        "a,b,winner|" + "|".join(f"{x},{y},a|{y},{x},b" for x, y in combinations("pqrstu", 2)),
    ],
)
def test_rows_that_only_look_like_copies(votes, text):
    assert len(votes(text).row) == text.count("|")


def test_a_group_of_copies_is_left_to_the_study(votes):
    assert (
        len(votes((CASES / "both-perspectives/games.csv").read_text(), group="game_id").row) == 40
    )


def test_an_id_with_two_results_and_rows_with_no_id(votes):
    found = votes("k,winner,loser|1,p,q|1,p,q|1,q,p|,p,q|,p,q", record_id="k")
    assert wins_of(found) == {("p", "q"): 3, ("q", "p"): 1}
    assert "another result, counted too, starting at row 4" in found.warnings[0]


def from_both_sides(frame, header):
    """Each game's row, and then its opponent's, with the game's other columns."""
    won = frame.winner == "model_a"
    views = [(frame.model_a, frame.model_b, won), (frame.model_b, frame.model_a, ~won)]
    return pd.concat(
        frame.assign(**dict(zip(header, (a, b, own.map({True: "S", False: "N"})), strict=True)))
        for a, b, own in views
    )


@pytest.mark.parametrize("header", [("team", "opponent", "result"), ("Elf", "Gegner", "Ausgang")])
@pytest.mark.parametrize("order", ["halves", "adjacent", "shuffled"])
@pytest.mark.parametrize("others", [[], ["Nr"], ["Datum"], ["clave", "Ort"]])
def test_games_from_both_sides(votes, header, order, others):
    clean = log(60, 4)
    both = from_both_sides(clean, header).assign(Ort=["H"] * 60 + ["A"] * 60)[[*others, *header]]
    both = {
        "halves": both,
        "adjacent": both.sort_index(kind="stable"),
        "shuffled": both.sample(frac=1, random_state=0),
    }[order]
    keys = dict(zip(("arm_a", "arm_b", "outcome"), header, strict=True), a_wins="S", b_wins="N")
    with pytest.raises(InputError, match="both sides") as caught:
        votes(both, **keys)
    setting = yaml.safe_load(re.search("`(.*?)`", str(caught.value))[1])
    found = votes(both, **keys, **setting)
    assert wins_of(found) == plain_wins(clean)
    assert not found.individual.sides_as_shown


def test_part_of_a_season_from_both_sides(votes, advice):
    clean = log(60, 3).assign(week=range(60))
    header, keys = ["team", "opponent", "result"], {"a_wins": "S", "b_wins": "N"}
    both = from_both_sides(clean, header)[["week", *header]][:-5]
    assert wins_of(votes(both, **keys, **advice(both, "record_id", **keys))) == plain_wins(clean)


@pytest.mark.parametrize(
    ("text", "won"),
    [
        ("player,opponent,wins,losses|p,q,30,10|q,p,10,30", 30),
        ("a,b,wins_a,wins_b,ties|p,q,5,1,2|q,p,1,5,2", 6),
        ("team,opponent,score,opponent_score|p,q,2,1|p,q,0,3|q,p,1,2|q,p,3,0", 1),
    ],
)
def test_totals_and_scores_from_both_sides(votes, advice, text, won):
    assert votes(text, **advice(text, "both_sides")).wins[0, 1] == won
    assert votes(text, both_sides=False).wins[0, 1] == 2 * won
    with pytest.raises(InputError, match="no counterpart"):
        votes(text.rpartition("|")[0], both_sides=True)


@pytest.mark.parametrize("name", ["weight", "Weight", "frequency", "wins"])
@pytest.mark.parametrize(("arms", "size"), [(2, 120), (5, 120)])
def test_a_whole_number_beside_single_votes_is_no_count(votes, advice, name, arms, size):
    frame = log(size, arms).rename(columns={"Zeichen": name})[["Nr", "Sieger", "Verlierer", name]]
    assert (
        votes(frame, **GERMAN, **advice(frame, "unused", **GERMAN)).individual.weight.sum() == size
    )
    assert votes(frame, **GERMAN, count=name).individual.weight.sum() == frame[name].sum()


@pytest.mark.parametrize("name", ["n", "count", "votes"])
def test_a_count_beside_an_id_for_each_row_gets_a_warning(votes, name):
    frame = log(120).rename(columns={"Zeichen": name})[["Nr", "Sieger", "Verlierer", name]]
    assert f"`unused: {name}`" in votes(frame, **GERMAN).warnings[0]
    assert not votes(frame, **GERMAN, count=name).warnings


@pytest.mark.parametrize(
    "text",
    [
        "winner,loser,weight|p,q,30|q,p,10",
        "winner,loser,count|p,q,20|q,p,10|p,q,10",
        "day,winner,loser,frequency|mo,p,q,20|mo,q,p,4|tu,p,q,10|tu,q,p,6",
        "a,b,wins_a,wins_b,weight|p,q,30,10,40",
    ],
)
def test_real_counts(votes, text):
    assert wins_of(votes(text)) == {("p", "q"): 30, ("q", "p"): 10}


@pytest.mark.parametrize("key", ["sample_weight", "count"])
def test_weights_keep_their_share_and_are_worth_kishs_sample_size(votes, key):
    found = votes("winner;loser;poids|p;q;100,1|p;q;200,2|q;p;100,1|p;r;5000,7", **{key: "poids"})
    # (1 + 2 + 1)² / (1 + 4 + 1) votes, of which p has three quarters.
    assert wins_of(found) == pytest.approx({("p", "q"): 2, ("q", "p"): 2 / 3, ("p", "r"): 1})
    assert found.individual.cast.tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("case", "keys", "least_width"),
    [
        ("sample-weights", {"file": "votes.csv", "sample_weight": "weight"}, 0.4),
        ("both-perspectives", {"file": "games.csv", "record_id": "game_id"}, 0.33),
        ("rank-table-advice", {"file": "ranks.csv", "entries": "ranks"}, 0.15),
    ],
)
def test_few_votes_give_a_wide_interval(case, keys, least_width):
    preferences = keys | {"file": CASES / case / keys["file"]}
    instance = {"preferences": preferences, "costs": {"mean": 0.5}, "horizon": 100, "budget": 1000}
    best = duelbudget.recommend(duelbudget.load({"instances": {"it": instance}}), "it").arms.iloc[0]
    assert best.arm == "ash"
    assert best.score_high - best.score_low > least_width


POINTS = {"arm_a": "Weiß", "arm_b": "Rot", "score_a": "PunkteW", "score_b": "PunkteR"}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,b,score_a,score_b,games|p,q,30,10,40|p,r,3,1,4", {}),
        ("a,b,points_a,points_b,n|p,q,30,10,40|p,r,3,1,4", {}),
        ("a,b,score_a,score_b,played|p,q,20.5,4.5,25|q,p,5.5,9.5,15", {"count": "played"}),
        ("Weiß;Rot;Partien;PunkteW;PunkteR|p;q;25;20,5;4,5|p;q;15;9,5;5,5", POINTS),
    ],
)
def test_match_points_are_wins(votes, text, options):
    assert votes(text, **options).wins[:2, :2].tolist() == [[0, 30], [10, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "a,b,score_a,score_b,Partien|p,q,30,10,40",
        "a,b,score_a,score_b,games|p,q,6,4,10|p,q,6,1,7",
        "a,b,score_a,score_b|p,q,52.5,47.5|p,q,31.5,28.5",
        "a,b,score_a,score_b|p,q,52.5,47.5|p,q,31,29",
        "a,b,score_a,score_b,games|p,q,0.75,0.25,40",
        "a,b,score_a,score_b,remis,games|p,q,28,8,4,40",
    ],
)
def test_scores_that_may_be_match_points(votes, advice, text):
    assert wins_of(votes(text, **advice(text, "better_score"))) == {("p", "q"): text.count("|")}


@pytest.mark.parametrize(
    "text",
    [
        "home,away,home_goals,away_goals,total_goals|p,q,3,1,4|q,p,0,2,2",
        "home,away,home_score,away_score,total|p,q,101,99,200|q,p,80,95,175",
        "team1,team2,goals1,goals2,total|p,q,3,1,4|q,p,0,2,2",
        "a,b,score_a,score_b|p,q,8.5,7|q,p,6.5,7.5",
        "a,b,score_a,score_b|p,q,0.7,0.3|q,p,0.4,0.6",
    ],
)
def test_scores_of_one_match(votes, text):
    assert wins_of(votes(text)) == {("p", "q"): 2}


@pytest.mark.parametrize(
    ("name", "straight", "swapped"),
    [
        ("order", "AB", "BA"),
        ("Reihenfolge", "a-b", "b-a"),
        ("順序", "12", "21"),
        ("variant", "normal", "flipped"),
        ("variant", "forward", "backward"),
        ("pos", "A first", "B first"),
        ("is_swapped", "False", "True"),
        ("shown_first", "A", "B"),
        ("shown_first", "q", "p"),
        ("order", "q,p", "p,q"),
    ],
)
def test_a_column_that_gives_the_order(votes, advice, name, straight, swapped):
    rows = [(straight, "A"), (swapped, "B"), (swapped, "B"), (swapped, "A")]
    frame = pd.DataFrame(rows, columns=[name, "winner"]).assign(model_a="q", model_b="p")
    found = votes(frame, **advice(frame, "swapped_where"))
    assert wins_of(found) == {("q", "p"): 3, ("p", "q"): 1}
    assert (found.individual.first.tolist(), found.individual.sides_as_shown) == (
        [1, 0, 0, 0],
        True,
    )
    assert wins_of(votes(frame, **advice(frame, "unused"))) == {("q", "p"): 2, ("p", "q"): 2}


def test_an_order_with_gaps_and_in_either_case(votes, advice):
    text = "a,b,order,winner|p,q,AB,A|p,q,BA,B|p,q,ba,B|p,q,,A"
    assert wins_of(votes(text, **advice(text, "swapped_where"))) == {("p", "q"): 4}


@pytest.mark.parametrize(
    ("text", "as_shown"),
    [
        ("a,b,order,winner|p,q,AB,A|q,p,BA,B", True),
        ("a,b,order,winner|p,q,AB,p|q,p,AB,p", True),
        ("a,b,direction,winner|p,q,en-de,A|p,q,de-en,A", False),
        ("a,b,order,winner|p,q,AB,p|p,q,BA,p", False),
    ],
)
def test_an_order_that_changes_no_result(votes, text, as_shown):
    found = votes(text)
    assert (wins_of(found), found.individual.sides_as_shown) == ({("p", "q"): 2}, as_shown)


@pytest.mark.parametrize(
    ("text", "options", "as_shown"),
    [
        ("a,b,winner|base,p,a|base,q,b", {}, False),
        ("a,b,winner|base,p,a|p,q,b", {}, True),
        ("a,b,u,v|base,p,a,b", {"outcome": ["u", "v"], "swapped": "v"}, True),
        ("generator_1,generator_2,preference|p,q,1|q,r,2", {}, False),
        ("a,b,g1_winner,g2_winner|p,q,a,a|q,r,a,b", {"outcome": ["g1_winner", "g2_winner"]}, False),
    ],
)
def test_whether_the_sides_are_an_order_of_showing(votes, text, options, as_shown):
    assert votes(text, **options).individual.sides_as_shown == as_shown


RIVALS = pd.DataFrame({"winner": list("pqpr"), "loser": [["q", "r"], ["p"], [], ["r", "old", "p"]]})


@pytest.mark.parametrize("form", ["jsonl", "parquet", "csv", "frame", "arrays", "joined"])
def test_a_list_of_rivals(save, form):
    options = {"rename": {"old": "q"}, "separator": ";" if form == "joined" else None}
    source = {
        "jsonl": lambda: save(RIVALS.to_json(orient="records", lines=True), "v.jsonl"),
        "parquet": lambda: save(RIVALS.to_parquet(), "v.parquet"),
        "csv": lambda: save(RIVALS.to_csv(index=False), "v.csv"),
        "frame": lambda: RIVALS,
        "arrays": lambda: RIVALS.assign(loser=RIVALS.loser.map(np.array)),
        "joined": lambda: RIVALS.assign(loser=RIVALS.loser.str.join("; ")),
    }[form]()
    found = read_vote_rows(source, PreferenceFile(file="v", **options))
    assert wins_of(found) == dict.fromkeys(map(tuple, ["pq", "pr", "qp", "rq", "rp"]), 1)
    assert found.individual.groupings["row"].tolist() == [0, 0, 1, 2, 2]
    assert (found.left_out, found.warnings) == ((), [])
    some = read_vote_rows(source, PreferenceFile(file="v", arms=["r", "p"], **options))
    assert wins_of(some) == {("p", "r"): 1, ("r", "p"): 1}


def test_names_that_look_like_lists(votes, advice):
    assert votes('winner,loser|"[8, 8]",[16]|[16],"[8, 8]"').arms == ("[8, 8]", "[16]")
    assert votes('winner,loser|p,"Smith, J"|q,p').arms == ("p", "q", "Smith, J")
    joined = 'winner,loser|p,"q, r"|q,r'
    assert votes(joined, **advice(joined, "separator")).arms == ("p", "q", "r")
    assert votes(joined, separator="").arms == ("p", "q", "q, r", "r")
    with pytest.raises(InputError, match="nested value"):
        votes(json.dumps([{"winner": ["p", "q"], "loser": ["r", "s"]}]), "v.json")


def test_prose_that_differs_only_at_its_end_or_in_padding(votes):
    start = "Explain this. " * 40
    text = f"winner,loser,Frage|p,q,{start}A|q,p,{start}B|q,p,{start}A  |p,q,{start}B"
    assert votes(text).individual.candidates["Frage"].tolist() == [0, 1, 0, 1]


@given(st.lists(st.tuples(st.integers(-2, 2), st.integers(0, 2))))
def test_first_alike_is_a_lists_index(entries):
    keys = np.array(entries, int).reshape(-1, 2).T
    assert first_alike(*keys).tolist() == [entries.index(entry) for entry in entries]
