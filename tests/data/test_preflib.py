import pytest

HEADER = """# NUMBER ALTERNATIVES: 3
# NUMBER VOTERS: 6
# ALTERNATIVE NAME 1: Tea: green
# ALTERNATIVE NAME 2: NA
# ALTERNATIVE NAME 3: Milk
"""
TEXT = HEADER + "3: 1,2,3\n2: 3, {1, 2}\n1: 2\n"


def test_pairs_by_pencil(read):
    found = read(TEXT, "r.toi")
    assert found.arms == ("Tea: green", "NA", "Milk")
    assert found.matrix[[0, 0, 1], [1, 2, 2]].tolist() == [4 / 5, 3 / 5, 3 / 5]
    assert read(TEXT, "r.toi", arms=["Milk", "NA"]).matrix[0, 1] == 2 / 5


def test_unranked_last(read):
    found = read(TEXT, "r.toi", unranked="last")
    assert found.matrix[[0, 0, 1], [1, 2, 2]].tolist() == [4 / 6, 3 / 5, 4 / 6]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        (TEXT, "r.toc", "line 8 ranks 1 of 3"),
        (HEADER + "6: 1,2,1", "r.soi", "line 6 ranks alternative 1 twice"),
        (HEADER + "6: 1,4", "r.soi", "alternative 4 but the header does not name it"),
        (HEADER + "6: 1,x,2", "r.soi", "line 6 holds '6: 1,x,2'"),
        (HEADER + "5: 1,2,3", "r.soc", "NUMBER VOTERS is 6, but the rankings count 5"),
        (HEADER, "r.soc", "no rankings"),
        (TEXT.replace("Milk", "NA"), "r.toi", "2 arms are named 'NA'"),
    ],
)
def test_refusals_name_the_cause(refusal, text, name, expected):
    assert expected in refusal(text, name)


OLD = "3\n1,Tea: green \n2,NA\n3,Milk, warm\n6,6,3\n3,1,2,3\n2,3,{1,2}\n1,2\n"


@pytest.mark.parametrize("text", [OLD, OLD.replace("\n", "\r\n\r\n"), OLD.replace(",", ", ", 2)])
def test_the_older_format(read, text):
    found = read(text, "r.toi")
    assert found.arms == ("Tea: green", "NA", "Milk, warm")
    assert found.matrix[[0, 0, 1], [1, 2, 2]].tolist() == [4 / 5, 3 / 5, 3 / 5]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (OLD.removesuffix("1,2\n"), "is 6, but the rankings count 5"),
        (OLD.replace("6,6,3\n", ""), "line 5 holds '3,1,2,3'. After the names"),
        (HEADER + "3,1,2", "Write it as in `12: 3,1"),
    ],
)
def test_the_older_format_cut_short_or_mixed(refusal, text, expected):
    assert expected in refusal(text, "r.toi")
