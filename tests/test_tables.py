"""One frame, one formatter, and every format from them."""

import json
import math

import pytest
from bs4 import BeautifulSoup
from workflows import SHOP

import duelbudget
from duelbudget.report.excerpts import excerpts
from duelbudget.report.page import Notes, Page, render_page
from duelbudget.report.tables.formats import as_json, from_json, write_table
from duelbudget.report.tables.table import INSTANCE, Table, View, fill, frame_of, plain_view


@pytest.mark.parametrize(
    ("template", "values", "text"),
    [
        ("{a:.1f} ± {b:.1f}", (26040.34, 0.26), "26,040.3 ± 0.3"),
        ("{a:.1f} ± {b:.1f}", (-0.01, math.nan), "0.0"),
        ("{a:.1f} to {b:.1f}", (None, 1), ""),
        ("{a} ({b})", ("shop", ""), "shop"),
        ("{a} ({b})", ("{b}", "1234"), "{b} (1234)"),
        ("{a} {b}", (1.6e8, 1.662e-05), "160,000,000 0.00001662"),
        ("{a} {b}", (False, 0), "no 0"),
        ("{a:+.1p} {b:.0%}", (0.0046, 0.25), "+0.5 25%"),
        ("{a:chance} {b:percent}", (1.0, 1.0), ">99% 100%"),
        ("{a:.{b}f}", (2 / 3, 2), "0.67"),
    ],
)
def test_templates_are_filled_up_to_what_is_missing(template, values, text):
    assert fill(template, dict(zip("ab", values, strict=True))) == text


def written(folder, table):
    return {file.suffix: file.read_text() for file in write_table(folder, table)}


def test_gaps_change_no_integer_or_boolean(tmp_path):
    rows = [[12345678901234567, 3, True, "a", 1], [None, None, None, None, True]]
    table = Table("t", frame_of(rows, ["seed", "n", "flag", "name", "mixed"]))
    expected = "seed,n,flag,name,mixed\n12345678901234567,3,true,a,1\n,,,,true\n"
    assert written(tmp_path, table) == {".csv": expected}


def test_each_resource_has_a_column_of_mean_costs(tmp_path):
    def shop(resource, mean):
        return SHOP | {"costs": {"by_resource": {resource: {"mean": mean}}}}

    instances = {"a": shop("ms", [3, 2, 1]), "b": shop("usd", 0.5)}
    duelbudget.simulate(duelbudget.load({"instances": instances})).write_tables(tmp_path)
    header, _, *rows = (tmp_path / "arms.md").read_text().splitlines()[4:]
    assert header.endswith("| ms | usd |")
    assert [row.replace(" ", "").split("|")[-3:-1] for row in rows] == [
        *(["3", ""], ["2", ""], ["1", ""]),
        *[["", "0.5"]] * 3,
    ]


@pytest.fixture
def regrets():
    rows = [
        [instance, "", policy, None, 26040.3, regret, policy == "q"]
        for instance in "ab"
        for policy, regret in (("1234", 0.5), ("q", -1193.0))
    ]
    frame = frame_of(rows, ["instance", "point", "policy", "mark", "opt", "regret", "best"])
    labels = [INSTANCE, ("policy", "{policy}"), ("mark", "{mark}")]
    numbers = [("OPT", "{opt:.1f}"), ("regret", "{regret:.1f}")]
    return Table("regret", frame, [View("Regret", "", frame, labels, numbers, bold="best")])


def test_every_format_writes_a_number_alike(regrets, tmp_path):
    files, (excerpt,) = written(tmp_path, regrets), excerpts(regrets)
    assert "| **a** | **q** |  | **26,040.3** | **-1,193.0** |" in files[".md"]
    assert r"a & 1234 &  & 26,040.3 & 0.5 \\" in files[".tex"]
    assert excerpt.plain_text(2).splitlines() == [
        "Regret",
        "instance  policy  mark       OPT    regret",
        "a         1234          26,040.3       0.5",
        "a         q             26,040.3  -1,193.0",
        "... and 2 more rows",
    ]


def test_on_the_page_repeated_labels_stand_above_their_rows(regrets):
    (excerpt,) = excerpts(regrets)
    table = BeautifulSoup(render_page(Page("", Notes([excerpt]))), "html.parser").table
    assert [[cell.text for cell in row.children] for row in table("tr")] == [
        ["policy", "regret"],
        *(["a · OPT 26,040.3"], ["1234", "0.5"], ["q", "-1,193.0"]),
        *(["b · OPT 26,040.3"], ["1234", "0.5"], ["q", "-1,193.0"]),
    ]


def test_a_stored_table_gives_the_same_files(regrets, tmp_path):
    stored = from_json(json.loads(json.dumps(as_json(regrets))))
    assert stored.frame.equals(regrets.frame)
    assert written(tmp_path, stored) == written(tmp_path, regrets)


def test_a_plain_view_takes_any_headings_and_keeps_integers():
    view = plain_view("", "", ["{a}", "{a}"], [[2024, 0.123456], [None, None]], 1)
    assert [view.header, *view.rows] == [["{a}", "{a}"], ["2024", "0.1235"], ["", ""]]
