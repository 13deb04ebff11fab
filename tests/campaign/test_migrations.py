"""Campaigns of format 1 open whole. The script beside each fixture says what it holds."""

import json
import multiprocessing
import shutil
import sys
from subprocess import PIPE, Popen

import pytest
from campaigns import execute, new_campaign
from problems import ROOT

from duelbudget import Campaign, InputError
from duelbudget.campaign import file_locks
from duelbudget.cli import main as cli

pytestmark = [
    pytest.mark.usefixtures("unsynced"),
    pytest.mark.filterwarnings("ignore:.*upgraded to format"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning"),
]
FIXTURES = ROOT / "tests/fixtures"


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FIXTURES / "campaigns-811b488", tmp_path / "old")


@pytest.mark.parametrize("name", ["closed.db", "crashed.db"])
def test_the_command_prints_what_the_release_printed(old, name, monkeypatch, capsys):
    calls = json.loads((old / "expected.json").read_text())[name]
    assert {action for (action, *_), _ in calls} == {"status", "export", "ask"}
    for (action, *rest), printed in calls:
        monkeypatch.setattr(sys, "argv", ["duelbudget", "campaign", action, str(old / name), *rest])
        cli.main()
        today = json.loads(capsys.readouterr().out)
        if (name, action) == ("closed.db", "ask"):  # its policy is our own, and has improved since
            today, printed = ((duel["id"], duel["context"]) for duel in (today, printed))
        if action == "status":
            assert today.pop("settled") is None
        assert today == printed
    assert not list(old.glob(f"{name}-*"))


def test_a_file_that_left_its_log_behind_says_so_and_can_still_be_rescued(old, tmp_path):
    moved = (old / "crashed.db").rename(tmp_path / "crashed.db")
    with pytest.warns(UserWarning, match=r"with 0 duels.*moved after a crash.*crashed\.db-wal"):
        Campaign.open(moved).ask()
    wal = shutil.copy(old / "crashed.db-wal", tmp_path)
    with pytest.raises(InputError, match=r"crashed\.db-wal belongs to a campaign of format 1"):
        Campaign.open(moved)
    with pytest.raises(InputError, match=r"crashed\.db-wal exists already"):
        new_campaign(old, "crashed.db")
    (kept,) = tmp_path.glob("crashed.db.*.format-1")
    shutil.move(wal, f"{kept}-wal")
    assert Campaign.open(kept).status().told == 5


@pytest.mark.parametrize("start", [0, 512, 40_960, 102_400])
def test_damage_to_the_log_is_named_and_the_log_left_alone(old, start):
    wal = old / "crashed.db-wal"
    data = bytearray(wal.read_bytes())
    data[start : start + 512] = b"?" * 512
    wal.write_bytes(data)
    with pytest.raises(InputError, match=r"damaged \(crashed\.db-wal"):
        Campaign.open(old / "crashed.db")
    assert wal.read_bytes() == data


def test_a_last_commit_that_the_crash_tore_never_happened(old):
    wal = old / "crashed.db-wal"
    wal.write_bytes(wal.read_bytes()[:-100])
    status = Campaign.open(old / "crashed.db").status()
    assert (status.told, status.pending) == (5, 0)


def test_it_waits_for_an_older_release_to_close_the_file(old, monkeypatch):
    monkeypatch.setattr(file_locks, "PATIENCE", 0.05)
    hold = (
        "import sqlite3, sys; (c := sqlite3.connect(sys.argv[1])).execute('SELECT * FROM totals')"
    )
    command = [sys.executable, "-c", f"{hold}; input('open\\n')", old / "closed.db"]
    with Popen(command, stdin=PIPE, stdout=PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(TimeoutError, match="keeps the campaign locked"):
            Campaign.open(old / "closed.db")
        holder.communicate(b"\n")
    assert Campaign.open(old / "closed.db").status().told == 52


def ask_once(path):
    return Campaign.open(path).ask().id


def test_several_processes_may_be_the_first_to_open_it(old):
    with multiprocessing.get_context("fork").Pool(4) as pool:
        assert sorted(pool.map(ask_once, [old / "crashed.db"] * 4, 1)) == [7, 8, 9, 10]


def test_names_that_are_now_refused_still_serve(old):
    campaign = Campaign.open(old / "closed.db")
    campaign.retire_arm("#N/A")
    campaign.add_arm("#N/A")
    assert "#N/A" in campaign.status().arms
    assert "#N/A" in set(campaign.votes().winner)


def test_a_group_with_padding_stays_one_group(old):
    execute(old / "closed.db", "UPDATE duels SET vote_group = vote_group || char(10)")
    campaign = Campaign.open(old / "closed.db")
    assert campaign.tell(1, None, [0, 100], [0.3, 200 / 3], group="voter 0\n") is False
    assert campaign.tell(campaign.pending()[0].id, None, 0, 0, group="voter 0\n")
    assert campaign.votes().group.nunique() == 3


def test_a_replay_of_a_simulation_keeps_its_seed(old):
    terms = """json_set(terms, '$.seed', json('[5, "shop", "it", "score"]'), '$.repetition', 1)"""
    execute(old / "closed.db", f"UPDATE terms SET terms = {terms}")
    Campaign.open(old / "closed.db")
    seeds = "SELECT json_extract(data, '$.seed', '$.seed_of') FROM journal WHERE kind = 'Settings'"
    assert set(execute(old / "closed.db", seeds)) == {('[5,["shop","it",1]]',)}


def test_the_first_file_of_format_1_opens_whole(tmp_path):
    campaign = Campaign.open(shutil.copy(FIXTURES / "campaign-format-1.db", tmp_path))
    status, duels = campaign.status(), campaign.duels()
    assert (status.told, status.pending, status.cancelled, status.expired) == (40, 2, 1, 1)
    assert (status.arms, status.retired) == (["ant", "cat", "dög", "eel"], ["bee"])
    assert (status.horizon, status.budget) == (200, {"usd": 150, "ms": 90_000})
    assert status.spent == {"usd": 40 * 0.75 + 0.125 + 2, "ms": 40 * 300 + 10 + 1000}
    assert duels.chance_x.notna().tolist() == [True] * 10 + [False] * 34
    assert campaign.votes().winner.isna().sum() == 10
    assert campaign.votes().group.nunique() == 3
    assert campaign.ask("day", key="the last").id == 44
    for duel in campaign.pending():
        assert campaign.tell(duel.id, winner=duel.x, cost_x=[1, 1], cost_y=0)
    duel = campaign.ask("dusk")
    assert (duel.id, duel.needs_vote, "bee" in (duel.x, duel.y)) == (45, True, False)
    assert list(campaign.recommend().contexts) == ["day", "night", "dusk"]
