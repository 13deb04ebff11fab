"""Choosing rows."""

import numpy as np
import pytest

from duelbudget.readers.options import PreferenceFile
from duelbudget.readers.preferences import read_vote_rows
from duelbudget.support.errors import InputError


@pytest.fixture
def kept(save):
    """The places of the cells that a condition keeps."""

    def run(cells, condition, **options):
        path = save("winner,loser,x\n" + "".join(f'p,q,"{cell}"\n' for cell in cells), "v.csv")
        found = read_vote_rows(path, PreferenceFile(file="v", where={"x": condition}, **options))
        return (found.row - 2).tolist()

    return run


@pytest.mark.parametrize(
    ("cells", "condition", "expected"),
    [
        (["TRUE", "false", " True "], True, [0, 2]),
        (["1", "0", "1.0", "True", ""], True, [0, 2, 3]),
        (["1", "0", "FALSE"], {"not": False}, [0]),
        (["True", "False"], 0, [1]),
        (["0.00001", "1E-05", "0.0001"], "1e-5", [0, 1]),
        (["a", "b", "c", ""], ["A", None], [0, 3]),
        (["a", "b", ""], {"not": ["a", ""]}, [1]),
        (["1", "1.0", "01", "10"], 1, [0, 1]),
        (["3.1", "3.10"], "3.10", [1]),
        (["9", "10", "100", "", "-20"], {"from": 9.5, "to": 100}, [1, 2]),
        (["0,5", "1,5"], {"to": 1}, [0]),
        (["2009", "2010", "2011"], {"from": 2010}, [1, 2]),
        (["2009-12-31", "2010-12-31", "2011-01-01"], {"from": 2010, "to": 2010}, [1]),
        (["2024-06-30T23:59:59", "2024-07-01"], {"to": "2024-06"}, [0]),
        (["2024-06-30 23:30-02:00", "2024-07-01 00:30+02:00"], "2024-06-30", [1]),
        (["1719791999", "1719792000000"], {"from": "2024-07-01"}, [1]),
        (["13/01/2024", "02/03/2024"], {"from": "2024-03-01"}, [1]),
        (["01/13/2024", "02/03/2024 1:00 PM"], {"from": "2024-02-03 12:30"}, [1]),
        (["5 Mar 2024", "March 6, 2024", "7.3.2024"], {"from": "2024-03-06"}, [1, 2]),
    ],
)
def test_conditions(kept, cells, condition, expected):
    assert kept(cells, condition) == expected


@pytest.mark.parametrize(
    ("cells", "condition", "expected"),
    [
        (["a", "b"], "c", "keeps no row: column 'x' holds 'a', 'b'"),
        (["1", "2", "3"], True, "keeps no row"),
        (["1", "many"], {"from": 1}, "row 3, column 'x' holds 'many'"),
        (["2024-01-01", "soon"], {"from": "2024-01-01"}, "row 3, column 'x' holds 'soon'"),
        (["01/02/2024"], {"from": "2024-01-01"}, "`day_first: true`"),
        (["01/02/2024"], "2024-02", "in column 'x', '01/02/2024' could start"),
        (["9999-12-31 24:00"], {"from": "2024-01-01"}, "row 2, column 'x' holds '9999"),
        (["13/02/2024", "02/13/2024"], {"from": "2024-01-01"}, "starts with the day, but"),
        (["1"], {"from": "low"}, "Give two numbers, or two dates"),
    ],
)
def test_refusals(kept, cells, condition, expected):
    with pytest.raises(InputError, match=expected):
        kept(cells, condition)


def test_the_study_settles_the_order_of_day_and_month(kept):
    cells = ["01/02/2024", "02/01/2024"]
    assert kept(cells, "2024-02", day_first=True) == [0]
    assert kept(cells, "2024-02", day_first=False) == [1]


def test_finished_responses_in_a_numeric_export_of_qualtrics(read):
    text = 'Finished,winner,loser\nFinished,Best,Worst\n"{""ImportId"":""finished""}",{},{}\n'
    text += "1,p,q\n" * 3 + "1,q,p\n0,q,p\n"
    assert read(text, where={"Finished": True}).matrix[0, 1] == 0.75


def test_rows_that_are_left_out_need_not_be_votes(read):
    text = "a,b,winner,x\np,q,a,in\n#N/A,,oops,out\n"
    found = read(text, where={"x": ["in", "inn"]})
    assert np.array_equal(found.matrix, [[0.5, 1], [0, 0.5]])
    assert "'inn', which column 'x' never holds" in found.warnings[0]
