"""Formats whose cells have types: Parquet, data frames, NumPy arrays and workbooks."""

import io
from datetime import timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from duelbudget.readers.options import PreferenceFile
from duelbudget.readers.preferences import read_vote_rows
from duelbudget.readers.tabular.cells import as_text
from duelbudget.readers.tabular.formats import open_sheets
from duelbudget.readers.tabular.numbers import parse
from duelbudget.readers.tabular.table import Table

VOTES = {"winner": ["p", "q"], "loser": ["q", "p"]}
FAR_DATES = pa.array([0, 3_000_000], pa.date32())
# The two narrow decimals are newer than the oldest pyarrow that we allow.
DECIMALS = [
    getattr(pa, f"decimal{n}")(7, 3) for n in (32, 64, 128, 256) if hasattr(pa, f"decimal{n}")
]


def parquet(columns, **options):
    stream = io.BytesIO()
    pq.write_table(pa.table(columns), stream, **options)
    return stream.getvalue()


@pytest.mark.parametrize(
    "counts",
    [
        *(pa.array(np.array([3, 1], kind)) for kind in ("i1", "u2", "u8", "f2", "f4", "f8")),
        *(pa.array([Decimal(3), Decimal(1)], kind) for kind in DECIMALS),
        pa.array([3, 1]).dictionary_encode(),
    ],
    ids=lambda counts: str(counts.type),
)
def test_any_numeric_type(read, counts):
    assert read(parquet(VOTES | {"count": counts}), "v.parquet").matrix[0, 1] == 0.75


@pytest.mark.parametrize(
    "other",
    [
        FAR_DATES,
        pa.array([0, 2**62], pa.timestamp("ms")),
        pa.array([0, 2**62], pa.timestamp("us", "UTC")),
        pa.array([0, 1], pa.timestamp("s", "No/Where")),
        pa.array([0, 2**62], pa.duration("s")),
        pa.ListArray.from_arrays([0, 1, 2], FAR_DATES),
        pa.StructArray.from_arrays([FAR_DATES], ["until"]),
        pa.array([b"ok", b"\xff"]).view(pa.string()),
        pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int8())),
        pa.nulls(2),
    ],
    ids=lambda other: str(other.type),
)
def test_an_unused_column_may_hold_anything(read, other):
    columns = VOTES | {"count": [3, 1], "other": other}
    assert read(parquet(columns), "v.parquet").matrix[0, 1] == 0.75


def test_a_far_date_matters_only_where_it_is_used(read, refusal):
    data = parquet(VOTES | {"until": FAR_DATES})
    assert read(data, "v.parquet").warnings == ()
    said = refusal(data, "v.parquet", where={"until": {"to": "2024-01"}})
    assert "row 2, column 'until' holds '10183-09-21'" in said


def test_a_damaged_column_is_refused_only_where_it_is_used(read, refusal):
    data = bytearray(parquet(VOTES | {"judge": ["ann", "bo"]}, use_dictionary=False))
    at = pq.read_metadata(io.BytesIO(data)).row_group(0).column(2).data_page_offset
    data[at : at + 16] = b"\xff" * 16
    found = read(bytes(data), "v.parquet")
    assert found.matrix[0, 1] == 0.5
    assert "column 'judge' cannot be read" in found.warnings[0]
    for use in ({"where": {"judge": {"not": "bo"}}}, {"count": "judge"}, {"group": "judge"}):
        said = refusal(bytes(data), "v.parquet", **use)
        assert "row 1, column 'judge' is in a part that cannot be read" in said


def test_columns_stay_in_step_across_row_groups(save):
    numbers = np.arange(70_000)
    names = pa.array((numbers % 7).astype(str)).dictionary_encode()
    data = parquet({"name": names, "rest": numbers % 7}, row_group_size=9_999)
    (sheet,) = open_sheets(save(data, "v.parquet"))
    for skipped in (0, 2):
        table = Table(sheet, 0, skipped)
        assert len(table.read(table.columns)) == 70_000 - skipped
        for column in table.columns:
            assert np.array_equal(column.map(int, int), numbers[skipped:] % 7)


@pytest.mark.parametrize("condition", [0.7, {"from": 0.7}, {"from": 0.5, "to": 0.7}, {"not": 0.1}])
@pytest.mark.parametrize("kind", ["f2", "f4"])
def test_where_matches_a_narrow_float(read, condition, kind):
    heat = np.array([0.7, 0.1], kind)
    records = np.rec.fromarrays([*VOTES.values(), heat], names=[*VOTES, "t"])
    np.save(array := io.BytesIO(), records)
    for data, name, column in (
        (parquet(VOTES | {"t": heat}), "v.parquet", "t"),
        (parquet(VOTES | {"t": pa.ListArray.from_arrays([0, 1, 2], heat)}), "v.parquet", "t.0"),
        (array.getvalue(), "v.npy", "t"),
    ):
        assert read(data, name, where={column: condition}).matrix[0, 1] == 1


@pytest.mark.parametrize("kind", ["float32", "Float32", "float32[pyarrow]", "category"])
def test_where_matches_a_float32_in_a_data_frame(kind):
    frame = pd.DataFrame({"t": np.array([0.7, 0.1, np.nan], "f4"), "winner": "p", "loser": "q"})
    found = read_vote_rows(frame.astype({"t": kind}), PreferenceFile(file="v", where={"t": 0.7}))
    assert found.row.tolist() == [1]


@given(st.floats(allow_nan=False, allow_infinity=False), st.floats(-1e9, 1e9, width=32))
def test_a_stored_number_loses_nothing_as_text(double, single):
    assert parse(as_text(double)).point == double
    assert np.float32(parse(as_text(np.float32(single))).point) == single


def test_a_duration_of_over_a_day_in_a_workbook(save):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active.append([timedelta(hours=25)])
    book.save(stream)
    (sheet,) = open_sheets(save(stream.getvalue(), "c.xlsx"))
    assert parse(sheet.head[0][0]) == (90_000, 90_000, "s")


def test_hidden_rows_are_read_with_a_warning(read):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in (["winner", "loser"], ["p", "q"], ["q", "p"]):
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    book.save(stream)
    found = read(stream.getvalue(), "v.xlsx")
    assert found.matrix[0, 1] == 0.5
    assert "1 hidden row, starting at row 3, was read" in found.warnings[0]
