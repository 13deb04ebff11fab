"""Ordinary files that sit near a trap: each is read rightly, or says what is doubtful."""

import io
import json

import openpyxl
import pandas as pd
import pytest

from duelbudget.readers.costs import read_costs
from duelbudget.readers.options import CostFile
from duelbudget.readers.tabular import text
from duelbudget.support.errors import InputError

GAMES = {"arm_a": "baseline", "arm_b": "model", "outcome": ["games.0.score", "games.1.score"]}


def judged(*scores):
    return {"model": "q", "baseline": "p", "games": [{"score": score} for score in scores]}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def workbook(*rows):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


@pytest.fixture
def costs(save):
    def run(content, name="costs.csv", **options):
        return read_costs(save(content, name), CostFile(file=name, **options), ("p", "q"))

    return run


@pytest.mark.parametrize(
    "table",
    [
        "winner,loser,score|p,q,1|q,p,0.5",
        "winner,loser,match_result|p,q,win|q,p,=",
        "winner,loser,status|p,q,completed|q,p,Draw",
        "winner,loser,meta.tie|p,q,false|q,p,true",
        "model_a,model_b,count_a,count_b,count_tie|p,q,5,1,2",
        "model_a,model_b,response_a,response_b,winner_model_a,winner_model_b,winner_tie"
        "|p,q,yes,no,1,0,0|p,q,hi,ho,0,0,1",
    ],
)
def test_wins_and_ties_that_need_no_key(read, table):
    found = read(table.replace("|", "\n"))
    assert (found.arms, found.matrix[0, 1], found.warnings) == (("p", "q"), 0.75, ())


def test_a_margin_of_zero_may_be_a_tie(read):
    (warning,) = read("winner,loser,margin\np,q,3\nq,p,0").warnings
    assert "rows with 0 in column 'margin' were read as wins" in warning


def test_a_valid_flag_in_any_language(read):
    assert "'Valid'" in read("winner,loser,Valid\np,q,WAHR\nq,p,FALSCH").warnings[0]


def test_one_record_with_a_list_in_each_format(read):
    record = judged("A>>B", "A=B")
    files = {"v.jsonl": lines([record]), "v.parquet": pd.DataFrame([record]).to_parquet()}
    for name, data in files.items():
        found = read(data, name, **GAMES, swapped="games.1.score")
        assert (found.matrix[0, 1], found.warnings) == (0.75, ())


def test_a_forgotten_swap_is_noticed(read):
    data = lines([judged("A>B", "B>A")] * 5)
    assert "Check `swapped`" in read(data, "v.jsonl", **GAMES).warnings[0]
    found = read(data, "v.jsonl", **GAMES, swapped="games.1.score")
    assert (found.matrix[0, 1], found.warnings) == (1, ())


def test_a_list_with_more_verdicts_than_are_read(read):
    options = GAMES | {"outcome": "games.0.score"}
    found = read(lines([judged("A>B", "B>A")] * 2), "v.jsonl", **options)
    assert "'games.1.score' may hold more verdicts" in found.warnings[0]


def test_a_matrix_of_nested_keys_may_be_transposed(read):
    frame = pd.DataFrame([[0.5, 0.75], [0.25, 0.5]], ["p", "q"], ["p", "q"])
    assert 'orient="split"' in read(frame.to_json(), "m.json").warnings[0]
    found = read(frame.to_json(orient="split"), "m.json")
    assert (found.matrix[0, 1], found.warnings) == (0.75, ())


def test_ranks_from_zero_are_not_only_offered_as_wins(refusal):
    assert "`entries: ranks`" in refusal("p,q,r\n0,2,1\n1,0,2\n2,1,0")


def test_totals_are_not_read_even_as_unsaved_formulas(read, costs):
    votes = [["winner", "loser", "n"], ["p", "q", 3], ["q", "p", 1], ["Total", None, "=SUM(C:C)"]]
    assert read(workbook(*votes), "v.xlsx").matrix[0, 1] == 0.75
    matrix = [[None, "p", "q", "Total"], ["p", 0, 3, "=B2+C2"], ["q", 1, 0, "=B3+C3"]]
    assert read(workbook(*matrix), "m.xlsx", entries="wins").matrix[0, 1] == 0.75
    prices = workbook(["arm", "cost"], ["p", 1], ["q", 2], ["Total", "=B2+B3"])
    assert [each.item() for each in costs(prices, "c.xlsx").x] == [1, 2]


def test_a_row_of_totals_is_no_vote_and_no_observation(read, costs):
    log = "id,a,b,winner,n,cost_a,cost_b\n1,p,q,a,3,1,2\n2,q,p,a,1,4,3\nTotal,,,,4,5,5"
    assert read(log).matrix[0, 1] == 0.75
    assert [each.mean() for each in costs(log, pairs={"a": "cost_a", "b": "cost_b"}).x] == [2, 3]
    ranks = "voter,p,q\na,1,2\nb,1,2\nc,1,2\nd,2,1\nTotal,5,7"
    assert read(ranks, entries="ranks").matrix[0, 1] == 0.75


def test_a_stray_quotation_mark_joins_no_rows(read, refusal):
    table = 'winner\tloser\tprompt\np\tq\t"Hi\np\tq\t{}\nq\tp\tc\n'
    assert "row 2 opens a quotation mark" in refusal(table.format('say "x"'), "v.tsv")
    assert read('winner\tloser\tprompt\np\tq\t"Hi\nthere"\nq\tp\tc\n').matrix[0, 1] == 0.5


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("most", [44, 48, 52])
def test_a_file_too_large_to_decode_whole(read, monkeypatch, encoding, most):
    monkeypatch.setattr(text, "_PIECE_BYTES", most)
    monkeypatch.setattr(text, "_MOST_PIECES", 1)
    assert read(("winner,loser\n" + "é,ü\n" * 30).encode(encoding)).arms == ("é", "ü")


def test_a_large_files_first_accent_may_come_late(read, monkeypatch):
    monkeypatch.setattr(text, "_PIECE_BYTES", 40)
    assert "é" in read(("winner,loser\n" + "a,b\n" * 30 + "é,a\n").encode("cp1252")).arms


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        ("arm,cost,count|p,1,9|p,5,1|q,2,1", {}, "whatever its 'count'"),
        ("arm,cost|p,1|q,2|cloud/q,9", {"rename": {"cloud/q": "q"}}, "gives 'q' several rows"),
        ("arm,price,currency|p,1,USD|q,2,usd|r,3,EUR", {}, None),
        ("arm,cost,n|p,1,9|q,2,1", {}, None),
        ("arm,cost|p,1|p,2|q,2|Q2,9", {"rename": {"Q2": "q"}}, None),
    ],
)
def test_rows_of_costs_that_are_not_alike(costs, table, options, expected):
    said = " ".join(costs(table.replace("|", "\n"), **options).warnings)
    assert expected in said if expected else not said


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("arm,price,currency|p,1,USD|q,2,EUR", "holds 'USD', 'EUR'"),
        ("arm,latency,unit|p,900,ms|q,2,s", "holds 'ms', 's'"),
    ],
)
def test_costs_in_several_units_are_refused(costs, table, expected):
    with pytest.raises(InputError, match=expected):
        costs(table.replace("|", "\n"))


def test_a_column_that_both_sides_share_has_one_unit(costs):
    with pytest.raises(InputError, match="Write them all in one unit"):
        costs("a,b,time\np,r,5 ms\nr,q,5 s", pairs={"a": "time", "b": "time"})
