import io
import json
import re
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from duelbudget.model.preferences import Preferences
from duelbudget.readers.costs import read_costs
from duelbudget.readers.options import CostFile
from duelbudget.readers.tabular.numbers import parse
from duelbudget.sources.file_sources import CostsFromFile
from duelbudget.sources.source import Folders
from duelbudget.support.errors import InputError


@pytest.fixture
def costs(save):
    def run(content, name="costs.csv", **options):
        return read_costs(save(content, name), CostFile(file=name, **options), ("007", "NA"))

    return run


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("arm,cost\nNA,1200\n007,0.002", {}),
        ("Model , Price ($),year\n007,$0.002,2020\nNA,1200,2021\nother,ask,2022", {}),
        ('name,dollars\n007,$0.002\nNA,"$1,200"', {}),
        ("Prices\n\nname;price\n007;0,002 €\n\nNA;1.200 €\nTotal;1.200,002 €", {}),
        ("name;latency\n;ms\n007;2e-3 ms\nNA;1\u00a0200 ms", {}),
        ("model,name,duration\n1,007,0.002\n2,NA,1200", {}),
        ("Preis;Ding\n0,002;007\n1200;NA", {}),
        (",cost\n007,0.002\nNA,1200", {}),
        ("who,u,v\n007,5,0.002\nNA,5,1200", {"arm": "who", "columns": "v"}),
    ],
)
def test_one_row_an_arm(costs, text, options):
    table = costs(text, **options)
    assert [rows.tolist() for rows in table.x] == [[[0.002]], [[1200]]]
    assert table.y is None


def test_observations_keep_their_rows_together(costs):
    text = "arm,usd,ms,usd2,ms2\nNA,1,10,5,50\n007,2,20,6,60\nNA,3,30,7,70"
    table = costs(text, columns=["ms", "usd"], columns_y=["ms2", "usd2"])
    assert table.resources == ("ms", "usd")
    assert [rows.tolist() for rows in table.x] == [[[20, 2]], [[10, 1], [30, 3]]]
    assert [rows.tolist() for rows in table.y] == [[[60, 6]], [[50, 5], [70, 7]]]


def test_stored_numbers_are_never_ambiguous(costs):
    data = pd.DataFrame({"arm": ["007", "NA"], "cost": [1.234, 2.0]}).to_parquet()
    assert [rows.item() for rows in costs(data, "c.parquet").x] == [1.234, 2]


@pytest.mark.parametrize(("mark", "value"), [(".", 1200), (",", 1.2)])
def test_the_study_settles_the_decimal_mark(costs, mark, value):
    assert costs("arm;cost\n007;1,200\nNA;3", decimal=mark).x[0].item() == value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("arm,cost\n07,1\nNA,2", "the arm '007' has no row in column 'arm'. Did you mean '07'?"),
        ("arm,cost\n007,1\nna,2", "Did you mean 'na'?"),
        ("arm,cost\n007,1\nNA,-2", "row 3, column 'cost' holds '-2'"),
        ("arm,cost\n007,1\nNA,1e999", "holds '1e999'"),
        ("arm,cost\n007,1\nNA,", "row 3, column 'cost' is empty"),
        ("arm,cost\n007,1\n,4\nNA,2", "row 3, column 'arm' is empty"),
        ("arm,cost\n007,1.2 s\nNA,80 ms", "one unit"),
        ("arm,cost\n007,$1\nNA,€2", "one unit"),
        ("arm,cost\n007,1.2k\nNA,3k", "holds '1.2k'"),
        ("arm,cost\n007,0,5\nNA,1", "row 2 has 3 cells"),
        ("arm;cost\n007;1,200\nNA;3", "decimals or thousands"),
        ("arm;cost\n007;0,5\nNA;0.5", "Use one mark"),
        ("arm,price,latency\n007,1,2\nNA,3,4", "'price', 'latency' could each be the cost"),
        ("arm,u,v\n007,1,2\nNA,3,4", "'u', 'v' could each be the cost"),
        ("007,1\n007,2\nNA,3", "not a header"),
    ],
)
def test_refusals_name_the_cause(costs, text, expected):
    with pytest.raises(InputError, match=r"^costs\.csv: ") as caught:
        costs(text)
    assert expected in str(caught.value)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_float_reads_back_in_either_convention(value):
    assert parse(repr(value)).point == value
    assert parse(repr(value).replace(".", ",")).comma == value
    grouped = f"{value:,.2f}"
    assert parse(grouped).point == float(f"{value:.2f}")
    assert parse(grouped.translate(str.maketrans(",.", ".,"))).comma == float(f"{value:.2f}")


@given(st.text("0123456789.,-+eE $%'k/", max_size=8))
def test_no_text_crashes_the_number_parser(text):
    parse(text)


LOG = "model_a,model_b,winner,cost_a,cost_b\n007,NA,model_a,10,1\nNA,007,tie,3,12\n"


def observed(table):
    return [rows.tolist() for rows in table.x]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (LOG, {}),
        (LOG, {"arm": "model_a"}),
        (LOG, {"arm": "model_a", "columns": "cost_b"}),
        (LOG, {"arm": "model_b", "columns": ["cost_a", "cost_b"]}),
        (LOG, {"columns": "cost_a", "columns_y": "cost_b"}),
        (LOG, {"arm": "model_a", "sum_of": {"cost_a": 1, "cost_b": 1}}),
        ("winner,loser,loser_cost,winner_cost\n007,NA,1,10\nNA,007,12,3", {}),
        (
            "old,new,c1,c2\n007,NA,10,1\nNA,007,3,12",
            {"arm": "old", "columns": "c1", "columns_y": "c2"},
        ),
    ],
)
def test_the_advice_for_a_two_sided_log_can_be_pasted(costs, text, options):
    with pytest.raises(InputError) as caught:
        costs(text, **options)
    setting = re.search("`(pairs: .*?)`", str(caught.value))[1]
    assert observed(costs(text, **yaml.safe_load(setting))) == [[[10], [12]], [[3], [1]]]


def test_one_side_of_a_log_is_read_with_a_warning(costs):
    table = costs(LOG, arm="model_a", columns="cost_a")
    assert observed(table) == [[[10]], [[3]]]
    assert "`pairs: " in table.warnings[0]
    assert not costs(LOG, arm="model_a", columns="cost_a", unused="model_b").warnings


def test_costs_for_only_some_arms(save):
    path, options = save("arm,cost\nq,2\n", "c.csv"), CostFile(file="c")
    assert observed(read_costs(path, options, ("p", "q"), every_arm=False)) == [[], [[2]]]
    with pytest.raises(InputError, match="the arm 'p' has no row"):
        read_costs(path, options, ("p", "r"), every_arm=False)


def test_sums_of_columns(costs):
    text = "model,tokens,price,fee\n007,100,0.5,2\nold,10,0.25,3\n"
    table = costs(text, sum_of={"tokens": "price", "fee": 2}, rename={"old": "NA"})
    assert (observed(table), table.resources) == ([[[54]], [[8.5]]], ("cost",))
    text = "a,b,in_a,out_a,ms_a,in_b,out_b,ms_b\n007,NA,1,2,30,4,5,60\n"
    table = costs(text, pairs={s: [{f"in_{s}": 10, f"out_{s}": 1}, f"ms_{s}"] for s in "ab"})
    assert (observed(table), table.resources) == ([[[12, 30]], [[45, 60]]], ("cost", "ms"))
    with pytest.raises(InputError, match="Write it in '\\$'"):
        costs("model,u,v\n007,$1,€2\nNA,$1,€2", sum_of={"u": 1, "v": 2})


@pytest.mark.parametrize(
    ("document", "options"),
    [
        ({"007": 1, "NA": 2}, {}),
        ({"updated": "today", "prices": {"007": "$1", "NA": "$2"}}, {}),
        ({"007": {"name": "Bond", "cost": 1}, "NA": {"name": "Na", "cost": 2}}, {}),
        ({"cost": {"007": 5, "NA": 6}, "ms": {"007": 1, "NA": 2}}, {"columns": "ms"}),
        ({"models": {"007": {"price": {"in": 1}}, "NA": {"price": {"in": 2}}}}, {}),
        ({"007": [1], "NA": [2]}, {}),
    ],
)
def test_json_keyed_by_name(costs, document, options):
    assert observed(costs(json.dumps(document), "c.json", **options)) == [[[1]], [[2]]]


def priced_workbook(values, formats=(), hidden=False):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in zip(("model", "007", "NA"), ("cost", *values), strict=True):
        book.active.append(row)
    for cell, number_format in zip(("B2", "B3"), formats, strict=False):
        book.active[cell].number_format = number_format
    book.active.row_dimensions[3].hidden = hidden
    book.save(stream)
    return stream.getvalue()


def test_durations_are_seconds(costs):
    spans = [timedelta(seconds=1.5), timedelta(hours=25)]
    frame = pd.DataFrame({"model": ["007", "NA"], "latency": spans})
    files = {"c.parquet": frame.to_parquet(), "c.csv": frame.to_csv(index=False)}
    for name, data in (files | {"c.xlsx": priced_workbook(spans)}).items():
        assert observed(costs(data, name)) == [[[1.5]], [[90_000]]], name
    laps = priced_workbook([1.5 / 86_400, 62 / 86_400], ["mm:ss.0"] * 2)
    assert observed(costs(laps, "c.xlsx")) == [[[1.5]], [[62]]]


def test_what_a_workbook_hides_gets_a_warning(costs):
    assert not costs(priced_workbook([1, 2], ['"$"0.00', "[$$-409]0"]), "c.xlsx").warnings
    data = priced_workbook([1, 2], ['"$"0.00', "[$€-407]0.00"], hidden=True)
    hidden, currencies = costs(data, "c.xlsx").warnings
    assert "1 hidden row, starting at row 3" in hidden
    assert "the currencies '$', '€'" in currencies


def source_and_more(path, **options):
    preferences = Preferences(("p", "q"), np.full((2, 2), 0.5))
    return CostsFromFile(file=path.name, **options), preferences, Folders(path.parent, path.parent)


def test_costs_by_context(save):
    path = save("model,task,cost\np,code,1\np,code,3\nq,code,4\np,chat,8\nq,poem,6\n", "c.csv")
    source, *more = source_and_more(path, context="task")
    chat, code = source.build_each(*more, ["chat", "code"], True)
    assert (code.mean[0].ravel().tolist(), chat.mean[0].ravel().tolist()) == ([2, 4], [8, 5])
    assert code.ceiling.tolist() == chat.ceiling.tolist() == [8]
    assert "'q' has no row in context 'chat'" in chat.warnings[0]
    assert source.build_each(*more, [], True)[0].mean[0].ravel().tolist() == [4, 5]
    with pytest.raises(InputError, match="include none of the preferences'"):
        source.build_each(*more, ["1", "2"], True)


def test_the_costs_of_names_that_have_no_votes(save):
    text = "model;cost\np;0,5\nq;1\nnew;1,5\nnew;2,5\nP;9\nask;n/a\nauto;-1\nslow;3 s\nTotal;7\n"
    source, *more = source_and_more(save(text, "c.csv"))
    assert {name: cost.tolist() for name, cost in source.other_arms(*more).items()} == {"new": [2]}
