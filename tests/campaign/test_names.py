"""Any name that a campaign accepts, a study reads back from its export."""

import csv
import io
import shutil
import sys
from contextlib import redirect_stdout
from itertools import count
from unittest.mock import patch

import pytest
from campaigns import new_campaign
from hypothesis import HealthCheck, assume, example, given, settings
from hypothesis import strategies as st
from problems import ROOT

from duelbudget import InputError
from duelbudget.cli import main as cli
from duelbudget.readers.options import PreferenceFile
from duelbudget.readers.preferences import read_vote_rows

pytestmark = pytest.mark.usefixtures("unsynced")
FILES = count()
AWKWARD = [
    *("#N/A", "#ref!", "Err:502", "NA", "NaN", "null", "None", "-", "tie", "draw", "Total", "true"),
    *("x", "y", "winner", "id", "007", "1.0", "1e3", "2024-01-01", "[1]", "{}", '"', "a,b", "a;b"),
    *(
        "a\tb",
        "a\nb",
        "a\r\nb",
        "a\r=1+1",
        "=1+1",
        "-O2",
        "@cf/llama",
        "'=1",
        "'",
        "# a",
        "\ufdd1a",
    ),
]


def export(path, form):
    argv = ["duelbudget", "campaign", "export", str(path), "--format", form]
    printed = io.TextIOWrapper(io.BytesIO(), "ascii")  # as under a locale that is not UTF-8
    with patch.object(sys, "argv", argv), redirect_stdout(printed):
        cli.main()
    return printed.buffer.getvalue().decode()


def check_read_back(folder, name, rival):
    """Return False if the campaign refuses the name."""
    path = folder / f"{next(FILES)}.db"
    keys = {"arms": [name, rival], "contexts": [name], "policy": "uniform", "self_duels": False}
    try:
        campaign = new_campaign(folder, path.name, **keys)
    except InputError:
        return False
    for winner in (name, name, rival, None, name):
        campaign.tell(campaign.ask(name).id, winner, 0.5, 0.5, group=name)
    sources = [campaign.votes()]
    for form in ("csv", "json"):
        sources.append(path.with_suffix(f".{form}"))
        sources[-1].write_bytes(export(path, form).encode())
    for source in sources:
        rows = read_vote_rows(
            source, PreferenceFile(file="votes", context="context", group="group")
        )
        assert (set(rows.arms), rows.situation.labels) == ({name, rival}, (name,))
        assert rows.wins[rows.arms.index(name), rows.arms.index(rival)] == 3.5
    return True


def test_awkward_names(tmp_path):
    refused = [name for name in AWKWARD if not check_read_back(tmp_path, name, "rival")]
    assert refused == ["#N/A", "#ref!", "Err:502", "'=1", "\ufdd1a"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.text(min_size=1) | st.sampled_from(AWKWARD), min_size=2, max_size=2))
@example(["x", "y"])
@example(["0", "\x19\x19"])
def test_any_names(tmp_path, names):
    assume(check_read_back(tmp_path, *names))


def test_every_way_in_has_the_same_rule(tmp_path):
    campaign = new_campaign(tmp_path, contexts=["day"])
    duel = campaign.ask("day")
    for call in (
        lambda: new_campaign(tmp_path, "new.db", budget={"#N/A": 9}),
        lambda: campaign.add_arm("#N/A"),
        lambda: campaign.add_context("#N/A"),
        lambda: campaign.tell(duel.id, None, 0, 0, group="#N/A"),
    ):
        with pytest.raises(InputError, match="'#N/A' for a failed cell"):
            call()
    campaign.tell(duel.id, None, 0, 0, group="Is it so?\n")
    assert campaign.votes().group[0] == "Is it so?"


@pytest.mark.filterwarnings("ignore:.*upgraded to format")
def test_a_carriage_return_splits_no_row_and_starts_no_formula(tmp_path):
    path = shutil.copy(ROOT / "tests/fixtures/campaigns-811b488/closed.db", tmp_path)
    rows = list(csv.reader(io.StringIO(export(path, "csv"), newline="")))
    cells = {cell for row in rows for cell in row}
    assert (len(rows), {len(row) for row in rows}) == (1 + 52, {10})
    assert "two\r=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)
