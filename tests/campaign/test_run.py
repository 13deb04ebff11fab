"""`Campaign.run`, with judges that are slow, fail or are interrupted."""

import asyncio
import signal
import subprocess
import sys
import threading

import pytest
from campaigns import judge, new_campaign, new_purse

from duelbudget import Campaign, InputError
from duelbudget.campaign.storage import Storage

pytestmark = pytest.mark.usefixtures("unsynced")
PATIENCE = 60  # seconds, after which a broken test fails and does not hang


def test_it_keeps_so_many_calls_under_way(tmp_path, capsys):
    campaign, together = new_campaign(tmp_path, horizon=12), threading.Barrier(3, timeout=PATIENCE)
    pending = []

    def slow(duel):
        together.wait()
        pending.append(len(campaign.pending()))
        return judge(duel)

    status = campaign.run(slow, workers=3)
    assert (status.state, status.told, max(pending)) == ("finished", 12, 3)
    shown = capsys.readouterr().err
    assert "12/12" in shown and "of 900" in shown


def test_a_judge_that_raises_loses_nothing(tmp_path):
    campaign, together = new_purse(tmp_path, fee=0.25), threading.Barrier(4, timeout=PATIENCE)
    has_failed, calls = threading.Event(), []

    def flaky(duel):
        calls.append(duel)
        if duel.id <= 4 and not has_failed.is_set():
            together.wait()
            if duel.id == 2:
                has_failed.set()
                raise ConnectionError("busy")
            has_failed.wait(PATIENCE)
        return duel.x, 0.5, 0.25

    with pytest.raises(ConnectionError, match=r"busy\n.*id=2"):
        campaign.run(flaky, progress=False)
    status = campaign.status()
    assert (status.told, status.spent) == (len(calls) - 1, {"cost": len(calls) - 1})
    (left,) = campaign.pending()
    campaign.run(flaky, max_duels=1, resume=False, progress=False)
    assert campaign.pending() == [left]
    assert campaign.run(flaky, max_duels=1, progress=False).pending == 0
    assert calls[-1] == left


PROGRAM = """
import signal, sys, threading
from duelbudget import Campaign
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
signal.alarm(60)  # so that a broken test fails and does not hang
together = threading.Barrier(3)
def judge(duel):
    if together.wait() == 0:
        print(flush=True)
    sys.stdin.readline()
    return duel.x, 0.5, 0.25
Campaign.open(sys.argv[1]).run(judge, workers=3)
"""


@pytest.mark.parametrize(("sent", "told"), [(signal.SIGINT, 3), (signal.SIGKILL, 0)])
def test_ctrl_c_waits_for_the_calls_under_way_and_a_crash_is_resumed(tmp_path, sent, told):
    campaign = new_campaign(tmp_path, horizon=10)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", PROGRAM, tmp_path / "c.db"], **pipes) as process:
        process.stdout.readline()
        process.send_signal(sent)
        shown = b""
        while b"Waiting for 3 calls" not in shown and (more := process.stderr.read1()):
            shown += more
        process.communicate(b"\n\n\n", PATIENCE)
    status = campaign.status()
    assert (process.returncode, status.told, status.pending) == (-sent, told, 3 - told)
    assert campaign.run(judge, progress=False).told == len(campaign.duels()) == 10


def test_ctrl_c_while_an_outcome_is_written_keeps_it(tmp_path, monkeypatch):
    campaign = new_campaign(tmp_path)

    def interrupted(*arguments):
        monkeypatch.setattr(Storage, "append", append)
        raise KeyboardInterrupt

    def last(duel):
        monkeypatch.setattr(Storage, "append", interrupted)
        return judge(duel)

    append = Storage.append
    with pytest.raises(KeyboardInterrupt):
        campaign.run(last, workers=1, progress=False)
    assert (campaign.status().told, campaign.pending()) == (1, [])


def test_an_async_judge_runs_on_one_loop_even_inside_another(tmp_path):
    loops = set()

    async def remote(duel):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return judge(duel)

    async def notebook():
        return new_campaign(tmp_path, horizon=9).run(remote, progress=False)

    assert (asyncio.run(notebook()).told, len(loops)) == (9, 1)


def test_a_policy_that_cannot_take_delay_is_judged_in_the_callers_thread(tmp_path):
    threads, campaign = set(), new_campaign(tmp_path, horizon=9, policy="rmed1")
    status = campaign.run(lambda duel: threads.add(threading.get_ident()) or judge(duel), 8)
    assert (status.told, threads) == (9, {threading.get_ident()})


def test_contexts_come_in_turn_or_as_given(tmp_path):
    campaign = new_campaign(tmp_path, contexts=["day", "night"])
    campaign.run(judge, max_duels=3, progress=False)
    campaign.run(judge, contexts=iter(["night", "night"]), progress=False)
    assert campaign.votes().context.tolist() == ["day", "night", "day", "night", "night"]
    with pytest.raises(InputError, match="a context for each duel"):
        campaign.run(judge, contexts="day")


def test_contexts_keep_their_turns_from_run_to_run(tmp_path):
    campaign = new_campaign(tmp_path, contexts=["dawn", "day", "night"])
    for _ in range(2):
        campaign.run(judge, max_duels=2, progress=False)
    assert campaign.votes().context.tolist() == ["dawn", "day", "night", "dawn"]


def test_a_judge_can_give_up_a_duel_and_say_what_it_cost(tmp_path):
    def picky(duel):
        if duel.id % 2:
            return {"cancel": True, "cost_x": 0.5, "fee": 0.125}
        return {"winner": duel.x, "cost_x": 0.25, "cost_y": 0.25, "group": "p", "fee": 0.5}

    status = new_campaign(tmp_path, horizon=2, self_duels=False).run(picky, 1, progress=False)
    assert (status.told, status.cancelled, status.spent) == (2, 2, {"cost": 3.25})
    with pytest.raises(InputError, match="cancelled 100 duels in a row"):
        new_campaign(tmp_path, "b.db").run(lambda duel: {"cancel": True}, progress=False)


@pytest.mark.parametrize(
    ("outcome", "words"),
    [
        (None, r"returned None. Return \(winner, cost_x, cost_y\)"),
        ("ant", "returned 'ant'"),
        ({"winer": None}, "Did you mean 'winner'"),
        ({"cancel": "no"}, "Return"),
        (("owl", 1, 1), "'owl' is not in duel 1"),
    ],
)
def test_a_bad_outcome_is_named_and_its_duel_stays(tmp_path, outcome, words):
    with pytest.raises(InputError, match=words):
        new_purse(tmp_path).run(lambda duel: outcome, 1, progress=False)
    assert Campaign.open(tmp_path / "c.db").status().pending == 1
