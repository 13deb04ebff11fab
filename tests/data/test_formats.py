import csv
import gzip
import io
import json
import pickle
import sqlite3
from contextlib import closing
from unittest.mock import patch

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from duelbudget.readers.tabular import arrow_csv, delimited
from duelbudget.readers.tabular.formats import open_sheets
from duelbudget.readers.tabular.table import Table
from duelbudget.support import limits
from duelbudget.support.errors import InputError

ROWS = [["Café", "007", "model_a", 3], ["007", "Café", "model_a", 1], ["NA", "007", "tie", 2]]
ROWS += [["NA", "Café", "model_b", 5]]
HEADER = ["model_a", "model_b", "winner", "count"]
CLEAN = "".join(",".join(map(str, row)) + "\n" for row in [HEADER, *ROWS])
FRAME = pd.DataFrame(ROWS, columns=HEADER)


def check(found):
    assert found.arms == ("007", "Café", "NA")
    assert found.matrix.tolist() == [[0.5, 0.25, 0.5], [0.75, 0.5, 1], [0.5, 0, 0.5]]


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(";3", ";3,0"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "padded": CLEAN.replace(",", " , "),
    "cased": CLEAN.replace("model_", "Model ").replace("winner", "WINNER"),
    "quoted": '"' + CLEAN.strip().replace(",", '", "').replace("\n", '" \n"') + '"',
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "title": "Votes, spring; draft\nExported,today\n\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "decomposed accent": CLEAN.replace("é", "e\u0301", 1),
    "totals": CLEAN + "Total,,,11\n",
    "padded with zero bytes": CLEAN + "\0" * 200,
    "fenced": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_text_as_people_save_it(read, way):
    check(read(SAVED[way]))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("row", "expected"), [("p,q,oops,1", "row 9,"), ("p,q,a,1,5", "row 9 ")])
def test_bad_rows_are_found_below_a_title(refusal, end, row, expected):
    assert expected in refusal(f"Title\n\n\n{CLEAN}{row}\n".replace("\n", end))


def test_lines_of_code_in_a_cell_do_not_choose_the_delimiter(read):
    answer = '"x = 1;\ny = 2;\nz = 3;\nf();"'
    assert read(f"winner,loser,answer\np,q,{answer}\n").matrix[0, 1] == 1


def test_a_no_break_space_is_a_space(read):
    found = read("winner,loser\nash,red oak\nred\xa0oak,ash\n")
    assert (found.arms, found.matrix[0, 1], found.warnings) == (("ash", "red oak"), 0.5, ())


def test_many_rows_with_gaps(read):
    text = "id,winner,loser\n" + "1,p,q\n" * 75_000 + "1,q,p\n" * 25_000
    assert read(text).matrix[0, 1] == 0.75
    assert "starting at row 100002" in read(text + "2,,\n").warnings[0]


def test_a_guessed_encoding_is_a_warning_and_can_be_set(read, refusal):
    data = "winner,loser\nЧай,Кофе\n".encode("cp1251")
    assert "Windows-1252" in read(data).warnings[0]
    assert read(data, encoding="cp1251").arms == ("Кофе", "Чай")
    assert "line 2 is not valid utf-8" in refusal(data, encoding="utf-8")
    assert "line 1 is not valid utf-16" in refusal(data, encoding="utf-16")


def test_other_formats(read):
    check(read(FRAME.to_json(orient="records", lines=True), "v.jsonl"))
    check(read(FRAME.to_json(orient="records", indent=2), "v.json"))
    check(read(FRAME.to_parquet(), "v.PARQUET"))
    check(read(FRAME.astype({"winner": "category"}).set_index("model_b").to_parquet(), "v.parquet"))
    check(read(npy(np.array([HEADER, *ROWS])), "v.npy"))
    fields = list(zip(HEADER, ["U9", "U9", "U9", "i4"], strict=True))
    check(read(npy(np.array([tuple(row) for row in ROWS], fields)), "v.npy"))
    check(read(workbook(Notes=[["Read", "me"]], Poll=[["Title"], [], HEADER, *ROWS]), "v.xlsx"))


def test_an_array_of_numbered_votes(read):
    data = npy(np.array([[1, 2], [1, 2], [1, 2], [2, 1]]))
    assert read(data, "v.npy", winner="column 1", loser="column 2").matrix[0, 1] == 0.75


def test_two_sheets_of_votes_need_a_choice(read, refusal):
    data = workbook(Old=[HEADER, ["p", "q", "oops", 1]], New=[HEADER, *ROWS])
    assert "Name one with `sheet`" in refusal(data, "v.xlsx")
    assert "Did you mean 'New'?" in refusal(data, "v.xlsx", sheet="Neww")
    assert refusal(data, "v.xlsx", sheet="Old").startswith("v.xlsx, sheet 'Old': row 2,")
    check(read(data, "v.xlsx", sheet="new"))


def test_rows_are_numbered_as_in_the_file(refusal):
    good = '{"winner": "p", "loser": "q"}\n\n'
    assert "row 3, column 'loser' is empty" in refusal(good + '{"winner": "p"}', "v.jsonl")
    assert "line 3 is not valid JSON" in refusal(good + '{"winner": ', "v.jsonl")
    frame = pd.DataFrame({"winner": ["p", "p"], "loser": ["q", None]})
    assert "row 2, column 'loser' is empty" in refusal(frame.to_parquet(), "v.parquet")


def test_a_key_that_appears_late_is_not_dropped_in_silence(read):
    text = '{"winner": "p", "loser": "q"}\n' * 1500 + '{"winner": "q", "loser": "p", "count": 9}'
    assert "'count' first appears in row 1501" in read(text, "v.jsonl").warnings[0]


@pytest.mark.parametrize("name", ["v.xlsx", "v.parquet", "v.npy", "v.jsonl", "v.xls", "v.soc"])
def test_the_wrong_contents_for_an_extension(refusal, name):
    assert refusal(CLEAN, name).startswith(f"{name}: ")


def test_a_missing_file(refusal, tmp_path):
    assert "gone.csv cannot be read" in refusal(tmp_path / "gone.csv")


def test_pickles_are_never_loaded(refusal):
    matrix = np.full((2, 2), 0.5, object)
    assert "never loaded" in refusal(npy(matrix), "m.npy")
    assert "never loaded" in refusal(pickle.dumps(matrix), "m.npy")
    assert "this is a pickle" in refusal(pickle.dumps(matrix), "m.csv")


@pytest.mark.parametrize("name", ["v.db", "v.csv", "v.json", "v.xlsx", "v.pq", "v.npy", "v.soc"])
def test_a_database_is_named_whatever_its_extension(refusal, tmp_path, name):
    with closing(sqlite3.connect(tmp_path / name)) as database:
        FRAME.to_sql("votes", database)
    assert refusal(tmp_path / name).startswith(f"{name}: this is an SQLite database. Export")


def test_other_binary_files_are_named(refusal):
    feather = io.BytesIO()
    FRAME.to_feather(feather)
    for data, expected in (
        (gzip.compress(CLEAN.encode()), "a compressed file"),
        (FRAME.to_parquet(), "a Parquet file. Name it .parquet"),
        (workbook(Poll=[HEADER]), "a zip archive or a workbook"),
        (feather.getvalue(), "an Arrow or Feather file"),
        (np.random.default_rng(0).bytes(5000), "a binary file, not text"),
    ):
        assert f"this is {expected}" in refusal(data)


@given(
    st.lists(st.lists(st.text('ab ,;|\t"\r\né', max_size=6), min_size=3, max_size=3), max_size=9),
    st.sampled_from(",;|"),
)
def test_quoted_cells_come_back_as_written(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.mktemp("quoted") / "v.csv"
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows([[*"xyz"], *rows])
    sheet = next(sheet for sheet in open_sheets(path) if sheet.head[0] == [*"xyz"])
    table = Table(sheet, 0)
    table.read(columns := table.columns)
    assert [[columns[j].text(i) for j in range(3)] for i in range(columns[0].size)] == rows


CELLS = st.sampled_from(["a", "b", "007", "NA", "é", '"a"', '"a{0}b"', '"a""b"', " a", 'a"b'])
ODD_CELLS = st.sampled_from(["", " ", '"', '"a', ' "a{0}b"', '"a" ', '"a\nb"', "\n", "\r", "{0}"])
ROW = st.lists(CELLS, min_size=3, max_size=3) | st.lists(CELLS | ODD_CELLS, min_size=2, max_size=3)


@settings(max_examples=100)
@given(
    st.lists(ROW, max_size=6),
    st.sampled_from(",\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.lists(st.integers(0, 2), unique=True),
    st.integers(1, 30),
)
def test_a_large_file_is_read_like_a_small_one(tmp_path_factory, rows, mark, end, wanted, piece):
    path = tmp_path_factory.getbasetemp() / "large.csv"
    rows = [[*"xyz"]] * 9 + rows
    path.write_bytes(end.join(map(mark.join, rows)).format(mark).encode())

    def found():
        try:
            table = Table(open_sheets(path)[0], 0)
            written = table.read(columns := [table.columns[i] for i in wanted])
        except InputError as error:
            return str(error)
        return [column.map(str.strip, object).tolist() for column in columns], [*written]

    small = found()
    with (
        patch.object(delimited, "_LARGE_BYTES", 0),
        patch.object(arrow_csv, "_PIECE_CHARACTERS", piece),
    ):
        assert found() == small


@pytest.mark.parametrize("rows", [0, 300])
def test_a_quotation_mark_that_never_closes(refusal, rows):
    text = "winner,loser\n" + "p,q\n" * rows + 'p,"q\nq,p\n'
    assert f"row {rows + 2} opens a quotation mark that never closes" in refusal(text)


def test_cells_stay_text_in_every_chunk(read):
    found = read("winner,loser,ok\n" + "007,1.0,True\n" * 70_000, where={"ok": True})
    assert found.arms == ("1.0", "007")


@pytest.mark.parametrize("row", [2, 100, 65_536, 65_537, 65_538, 131_073])
@pytest.mark.parametrize("large", [0, 2**30])
def test_an_overlong_row_is_refused_wherever_it_is(refusal, monkeypatch, row, large):
    monkeypatch.setattr(delimited, "_LARGE_BYTES", large)
    monkeypatch.setattr(arrow_csv, "_PIECE_CHARACTERS", 4 * 65_535 - 1)
    text = "winner,loser\n" + "p,q\n" * (row - 2) + "p,q,,,jr\n" + "p,q\n" * 5
    assert f"row {row} has 5 cells" in refusal(text)


def test_lines_inside_quotes_are_not_rows(read, refusal, monkeypatch):
    monkeypatch.setattr(limits, "VOTES", 10)
    assert read("winner,loser,note\n" + f'p,q,"{chr(10) * 50}"\n' * 10).matrix[0, 1] == 1
    # The damaged first row shows that the lines were counted before any was parsed.
    assert "more than 10 rows" in refusal('winner,loser\n"p","q",r\n' + '"p","q"\n' * 100)
    assert "more than 10 rows" in refusal("{}\n{oops\n" + "{}\n" * 100, "v.jsonl")


@pytest.mark.parametrize("orient", ["records", "split", "index", "columns", "table"])
def test_json_as_pandas_saves_it(read, orient):
    check(read(FRAME.to_json(orient=orient), "v.json"))


def test_json_in_other_shapes(read, refusal):
    records = FRAME.to_dict("records")
    check(read(json.dumps({"page": {"next": 2}, "result": {"votes": records}}), "v.json"))
    check(read(json.dumps(FRAME.to_dict("list")), "v.json"))
    check(read("\n".join(json.dumps(record, indent=1) for record in records), "v.json"))
    two = json.dumps({"old": records[:1], "new": records})
    assert "Name one with `sheet`" in refusal(two, "v.json")
    check(read(two, "v.json", sheet="new"))
    for matrix, options in (
        ({"arms": ["p", "q"], "matrix": [[0.5, 0.75], [0.25, 0.5]]}, {}),
        ({"p": {"q": 3}, "q": {"p": 1}}, {"entries": "wins"}),
    ):
        found = read(json.dumps(matrix), "m.json", **options)
        assert (found.arms, found.matrix[0, 1]) == (("p", "q"), 0.75)


def test_an_unread_parquet_column_may_be_of_any_type(read):
    others = {"list": [[]] * 4, "none": None, "span": pd.Timedelta(1), "period": pd.Period("2024")}
    check(read(FRAME.assign(**others).to_parquet(), "v.parquet"))


def test_nested_fields(read):
    frame = FRAME.assign(pair=FRAME[HEADER[:2]].to_dict("records")).drop(columns=HEADER[:2])
    keys = {"arm_a": "pair.model_a", "arm_b": "pair.model_b"}
    check(read(frame.to_parquet(), "v.parquet", **keys))
    check(read(frame.to_json(orient="records", lines=True), "v.jsonl", **keys))


@pytest.mark.parametrize("value", ["NaN", "Infinity", '{"id": 1}', '["p"]', '"#REF!"'])
def test_what_programs_leave_is_no_name(refusal, value):
    text = f'{{"winner": "p", "loser": "q"}}\n{{"winner": {value}, "loser": "q"}}'
    assert "row 2, column 'winner' holds" in refusal(text, "v.jsonl")


def test_formulas_with_no_saved_value(read, refusal):
    for row in (["=A2", "=B2", 0], ["p", "q", "=1"]):
        data = workbook(Poll=[["winner", "loser", "tie"], ["p", "q", 0], row])
        assert "holds a formula with no saved value" in refusal(data, "v.xlsx")
    data = workbook(Poll=[["winner", "loser", "Valid"], ["p", "q", "=1"]])
    assert "'Valid' holds formulas" in read(data, "v.xlsx").warnings[0]


@pytest.mark.parametrize("key", ["context", "group", "record_id"])
def test_formulas_with_no_saved_value_label_no_vote(refusal, key):
    data = workbook(Poll=[["winner", "loser", "who"], ["p", "q", "=A2"], ["q", "p", "=A3"]])
    assert "row 2, column 'who' holds a formula" in refusal(data, "v.xlsx", **{key: "who"})
