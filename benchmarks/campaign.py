"""A live campaign of 50 arms: an ask and a tell, when it is new and after 100,000 duels."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
from timing import print_table

from duelbudget import Campaign
from duelbudget.campaign.events import DuelRecord

ARMS, LONG, SAMPLE = 50, 100_000, 1_000
REOPEN = "import sys, duelbudget; duelbudget.Campaign.open(sys.argv[1]).ask()"


def play(campaign: Campaign, rng: np.random.Generator) -> None:
    duel = campaign.ask()
    x, y = int(duel.x), int(duel.y)
    winner = duel.x if rng.random() < 0.5 + 0.4 * (x - y) / ARMS else duel.y
    campaign.tell(duel.id, winner=winner, cost_x=(x + 1) / ARMS, cost_y=(y + 1) / ARMS)


def measure(campaign: Campaign, rng: np.random.Generator, folder: Path) -> list[str]:
    """Each duel is followed by ten bare syncs, as many as it makes, so both meet the same disk."""
    whole, processor, syncs = [], [], []
    with (folder / "probe").open("wb", buffering=0) as probe:
        for _ in range(SAMPLE):
            start, used = time.perf_counter(), time.process_time()
            play(campaign, rng)
            processor.append(time.process_time() - used)
            whole.append(time.perf_counter() - start)
            start = time.perf_counter()
            for _ in range(10):
                os.pwrite(probe.fileno(), bytes(4096), 0)
                os.fsync(probe.fileno())
            syncs.append(time.perf_counter() - start)
    return [f"{1000 * mean(seconds):.2f}" for seconds in (whole, syncs, processor)]


def lengthen(campaign: Campaign, rng: np.random.Generator) -> None:
    """Add random duels in one transaction, since playing them would take many minutes."""
    with campaign._session.writing() as log:
        for id in range(SAMPLE + 1, LONG):
            x, y = rng.integers(ARMS, size=2).tolist()
            won, costs = rng.random() < 0.5 + 0.4 * (x - y) / ARMS, [(x + 1) / ARMS, (y + 1) / ARMS]
            log.record(duel := DuelRecord(id, str(x), str(y), asked_at=time.time()))
            log.close(duel, [[float(won), None]], *costs, fee=None, group=None)
    play(campaign, rng)  # so that the policy catches up


def in_a_new_process(*arguments: object) -> list[str]:
    start, used = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return [f"{time.perf_counter() - start:.2f}", f"{sum(os.times()[2:4]) - used:.2f}"]


def ask_and_tell() -> None:
    rng = np.random.default_rng(0)
    with TemporaryDirectory(dir=".") as name:  # not the system's, which may be in memory
        folder, path = Path(name), Path(name) / "campaign.db"
        campaign = Campaign.create(path, range(ARMS), 2 * LONG, budget=2 * LONG, max_cost=1)
        rows = [["The first 1,000 duels", *measure(campaign, rng, folder)]]
        lengthen(campaign, rng)
        rows.append(["1,000 more after 100,000", *measure(campaign, rng, folder)])
        with Campaign.create(folder / "purse.db", range(ARMS), budget=LONG, max_cost=1) as purse:
            rows.append(["The first 1,000 of `find_best`", *measure(purse, rng, folder)])
        print_table(["An ask and a tell, in ms", "Elapsed", "Ten bare syncs", "Processor"], rows)
        campaign.close()

        command = "-m", "duelbudget", "campaign"
        outcome = json.dumps({"id": LONG + SAMPLE + 1, "winner": None, "cost_x": 0, "cost_y": 0})
        rows = [
            ["Import, open and ask", *in_a_new_process("-c", REOPEN, path)],
            ["`duelbudget campaign ask`", *in_a_new_process(*command, "ask", path)],
            ["`duelbudget campaign tell`", *in_a_new_process(*command, "tell", path, outcome)],
        ]
        campaign.add_arm(ARMS)
        rows.append(["Import, open and ask after `add_arm`", *in_a_new_process("-c", REOPEN, path)])
        print_table(["A new process, in seconds", "Elapsed", "Processor"], rows)
        campaign.close()
        print(f"The file holds {path.stat().st_size / 1e6:.0f} MB.")
