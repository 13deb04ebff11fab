"""Nothing is lost or doubled: real processes that share a file, die, or fill the disk."""

import multiprocessing
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from campaigns import COSTS, answer, contents, execute, new_campaign, play

from duelbudget import Campaign, InputError
from duelbudget.campaign import file_locks, storage

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
FORK = multiprocessing.get_context("fork")


def started(work, *arguments):
    process = FORK.Process(target=work, args=arguments)
    process.start()
    return process


def ended(process):
    process.join(120)
    return process.exitcode


def work(campaign, log):
    """Play to the end, and log each duel once its `tell` has returned."""
    campaign = Campaign.open(campaign) if isinstance(campaign, Path) else campaign
    with log.open("a", buffering=1) as file:
        while duel := campaign.ask():
            assert answer(campaign, duel)
            file.write(f"{duel.id}\n")


def logged(folder):
    return sorted(int(line) for log in folder.glob("*.log") for line in log.read_text().split())


def check_whole(path):
    """The totals are the sums of the duels, and the journal holds each step once."""
    assert execute(path, "PRAGMA integrity_check") == [("ok",)]
    campaign = Campaign.open(path)
    votes, status = campaign.votes(), campaign.status()
    assert status.told == len(votes)
    assert status.spent["cost"] == sum(COSTS[arm] for arm in [*votes.x, *votes.y])
    assert execute(path, "SELECT count(*) FROM journal") == [(2 + 2 * len(votes) + status.pending,)]
    return campaign


def test_eight_processes_share_a_file(tmp_path, unsynced):
    campaign = new_campaign(tmp_path, horizon=160)
    campaign.status()  # so that it is open at the fork
    handles = [campaign, tmp_path / "c.db"] * 4
    workers = [started(work, each, tmp_path / f"{n}.log") for n, each in enumerate(handles)]
    assert list(map(ended, workers)) == [0] * 8
    assert logged(tmp_path) == list(range(1, 161))
    assert check_whole(tmp_path / "c.db").status().state == "finished"

    # One process that is told the same in the same order would have chosen the same.
    alone, duels = new_campaign(tmp_path, "alone.db", horizon=160), {}
    steps = "SELECT json_extract(data, '$.state'), json_extract(data, '$.id') FROM journal"
    for state, number in execute(tmp_path / "c.db", steps)[2:]:
        if state == "pending":
            duels[number] = alone.ask()
        else:
            answer(alone, duels[number])
    assert alone.votes().equals(campaign.votes())


def test_of_racing_tells_and_racing_creates_one_wins(tmp_path):
    gate = FORK.Barrier(6)

    def race(action):
        def run(number):
            gate.wait()
            try:
                action(number)
            except InputError:
                sys.exit(3)

        return [ended(process) for process in [started(run, number) for number in range(6)]]

    created = race(lambda number: new_campaign(tmp_path, horizon=10 + number))
    assert sorted(created) == [0, 3, 3, 3, 3, 3]
    campaign = Campaign.open(tmp_path / "c.db")
    assert campaign.status().horizon == 10 + created.index(0)
    campaign.ask()
    told = race(lambda number: campaign.tell(1, winner=None, cost_x=number / 8, cost_y=0))
    assert sorted(told) == [0, 3, 3, 3, 3, 3]
    assert campaign.status().spent == {"cost": told.index(0) / 8}


def test_a_campaign_can_be_handed_to_a_pool(tmp_path):
    campaign = new_campaign(tmp_path, horizon=10)
    with FORK.Pool(2) as pool:
        pool.starmap(work, [(campaign, tmp_path / f"{number}.log") for number in range(2)])
    assert logged(tmp_path) == list(range(1, 11))


def test_threads_share_one_object(tmp_path, unsynced):
    campaign = new_campaign(tmp_path, horizon=100)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: work(campaign, tmp_path / f"{number}.log"), range(4)))
    assert logged(tmp_path) == list(range(1, 101))


def test_a_fork_during_another_threads_call_inherits_no_lock(tmp_path, unsynced, monkeypatch):
    campaign, is_inside, append = new_campaign(tmp_path), threading.Event(), storage.Storage.append

    def slow(*given):
        is_inside.set()
        time.sleep(0.1)
        return append(*given)

    monkeypatch.setattr(storage.Storage, "append", slow)
    threading.Thread(target=campaign.ask).start()
    is_inside.wait()
    child = started(campaign.ask)
    try:
        assert ended(child) == 0
    finally:
        child.kill()
    assert [duel.id for duel in campaign.pending()] == [1, 2]


def test_a_tell_that_has_returned_survives_kill_9(tmp_path):
    path = tmp_path / "c.db"
    new_campaign(tmp_path, horizon=10**6, budget=10**6)
    for turn in range(8):
        enough = len(logged(tmp_path)) + 5
        workers = [started(work, path, tmp_path / f"{number}.log") for number in range(2)]
        while len(logged(tmp_path)) < enough and all(worker.is_alive() for worker in workers):
            time.sleep(0.005)
        time.sleep(turn * 0.0013)
        for worker in workers:
            worker.kill()
        assert list(map(ended, workers)) == [-signal.SIGKILL] * 2
        alone = shutil.copy(path, tmp_path / f"moved {turn}.db")  # without its side file
        assert set(logged(tmp_path)) <= set(check_whole(path).votes().id)
        try:
            assert set(logged(tmp_path)) <= set(Campaign.open(alone).votes().id)
        except InputError as error:
            assert "-journal" in str(error)


@pytest.mark.parametrize("call", ["create", "backup", "ask", "tell", "add_arm"])
def test_a_process_that_dies_inside_a_call_has_changed_nothing(tmp_path, call):
    def die():
        # A new file is synced by us, and a change by SQLite as it commits.
        os.fsync, append = lambda _: signal.raise_signal(signal.SIGKILL), storage.Storage.append
        if call not in ("create", "backup"):
            storage.Storage.append = lambda *given: (append(*given), os.fsync(0))
        calls[call]()

    campaign = new_campaign(tmp_path)
    duel, before = campaign.ask(), contents(tmp_path / "c.db")
    calls = {
        "create": lambda: new_campaign(tmp_path, "new.db"),
        "backup": lambda: campaign.backup(tmp_path / "new.db"),
        "ask": campaign.ask,
        "tell": lambda: answer(campaign, duel),
        "add_arm": lambda: campaign.add_arm("eel"),
    }
    assert ended(started(die)) == -signal.SIGKILL
    assert contents(tmp_path / "c.db") == before
    assert not (tmp_path / "new.db").exists()
    calls[call]()


@pytest.mark.parametrize("room", [20_000, 25_000, 30_000])
def test_a_full_disk_loses_nothing_and_changes_no_later_choice(tmp_path, unsynced, room):
    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        with pytest.raises(OSError, match="disk is full"):
            work(campaign, tmp_path / "0.log")
        assert campaign.votes().id.tolist() == logged(tmp_path) != []
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        for duel in campaign.pending():
            answer(campaign, duel)
        work(campaign, tmp_path / "0.log")

    campaign, steady = (new_campaign(tmp_path, name, horizon=80) for name in ("c.db", "steady.db"))
    assert ended(started(fill)) == 0
    play(steady, 80)
    assert check_whole(tmp_path / "c.db").votes().equals(steady.votes())


def test_copying_the_folder_during_a_call_lets_no_one_else_in(tmp_path, monkeypatch):
    monkeypatch.setattr(file_locks, "PATIENCE", 0.05)
    path, campaign = tmp_path / "live/c.db", new_campaign(tmp_path / "live")
    other = Campaign.open(path)
    read = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('SELECT * FROM duels')"
    with storage.transaction(path):
        shutil.copytree(path.parent, tmp_path / "copy")
        with pytest.raises(TimeoutError, match="keeps the campaign locked"):
            other.ask()
        outsider = subprocess.run([sys.executable, "-c", read, path], capture_output=True)
        assert b"database is locked" in outsider.stderr
    assert (other.ask().id, campaign.ask().id) == (1, 2)


def test_copies_of_a_busy_folder_harm_no_one_and_are_right_or_refused(tmp_path, unsynced):
    folder, path = tmp_path / "live", tmp_path / "live/c.db"
    campaign, copies = new_campaign(folder, horizon=200), []
    play(campaign, 1)

    def open_and_close():
        while True:
            Campaign.open(path).close()
            time.sleep(0.002)

    visitor, worker = started(open_and_close), started(work, path, tmp_path / "0.log")
    try:
        with ThreadPoolExecutor(1) as pool:
            own = pool.submit(work, campaign, tmp_path / "1.log")
            while not copies or (not own.done() and len(copies) < 100):
                least = len(logged(tmp_path))
                copies.append((shutil.copytree(folder, tmp_path / str(len(copies))), least))
                time.sleep(0.003)
        assert (own.result(), ended(worker), visitor.is_alive()) == (None, 0, True)
    finally:
        visitor.kill()
    assert logged(tmp_path) == list(range(2, 201))
    final = check_whole(path).votes().set_index("id")
    for copy, least in copies:
        try:
            votes = Campaign.open(copy / "c.db").votes().set_index("id")
        except InputError as error:
            assert "damaged" in str(error)
        else:
            assert len(votes) > least
            assert (
                votes.fillna("").values.tolist()
                == final.loc[votes.index].fillna("").values.tolist()
            )


def test_a_closed_campaign_is_one_file(tmp_path):
    with new_campaign(tmp_path, "what? #1 é.db") as campaign:
        play(campaign, 2)
    assert [file.name for file in tmp_path.iterdir()] == ["what? #1 é.db"]
