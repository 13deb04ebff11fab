"""What a run says of itself: its estimate, and then the work done and the time left.

Jobs may be on other nodes, so all of this is read from their logs and their outputs.
"""

import atexit
import re
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

from duelbudget.support.progress import duration
from duelbudget.support.words import counted, joined

SECONDS_BETWEEN_LINES = 5  # at first. The gap grows with the run, up to:
LONGEST_GAP_ON_A_TERMINAL, LONGEST_GAP_IN_A_FILE = 60, 600
_SHARE = re.compile(r"(\d+)%\|.* runs")  # of the bar that `simulate` draws in its log
_COMPILING = re.compile(r"Compiling .*")


@dataclass
class Job:
    """One that is yet to run. Files that an earlier run left count only once they change."""

    title: str
    seconds: float  # estimated
    output: Path  # which it writes as it ends
    log: Path
    runs: int = 0
    share: float = 0  # that is done
    is_running: bool = False

    def __post_init__(self) -> None:
        self._earlier = {path: _stamp(path) for path in (self.output, self.log)}
        self._bytes_read = 0

    def look(self) -> list[str]:
        """Bring `share` up to date, and give what the log has newly said about compiling."""
        news = ""
        if self._is_new(self.log):
            with suppress(OSError), self.log.open("rb") as log:  # a retry deletes it
                log.seek(self._bytes_read)
                news, self._bytes_read = log.read().decode(errors="replace"), log.tell()
        is_done = self._is_new(self.output)
        self.is_running = self._is_new(self.log) and not is_done
        shares = (min(int(percent), 99) / 100 for percent in _SHARE.findall(news))
        self.share = 1 if is_done else max([self.share, *shares])
        return _COMPILING.findall(news)

    def _is_new(self, path: Path) -> bool:
        return _stamp(path) not in (None, self._earlier[path])


class Progress:
    def __init__(self) -> None:
        self._ended = Event()

    def start(self, jobs: Sequence[Job]) -> None:
        if jobs:
            _say(estimate(jobs))
            Thread(target=self._watch, args=[jobs], daemon=True).start()
            atexit.register(self.stop)

    def stop(self) -> None:
        self._ended.set()

    def _watch(self, jobs: Sequence[Job]) -> None:
        longest = LONGEST_GAP_ON_A_TERMINAL if sys.stderr.isatty() else LONGEST_GAP_IN_A_FILE
        start, due, said = time.monotonic(), float(SECONDS_BETWEEN_LINES), set()
        while not self._ended.wait(1 + len(jobs) / 200):  # a shared file system is spared
            for line in (line for job in jobs if job.share < 1 for line in job.look()):
                if line not in said:
                    said.add(line)
                    _say(line)
            if (elapsed := time.monotonic() - start) >= due:
                _say(status(jobs, elapsed))
                due = elapsed + min(max(elapsed / 10, SECONDS_BETWEEN_LINES), longest)


def estimate(jobs: Sequence[Job]) -> str:
    runs = sum(job.runs for job in jobs)
    return (
        f"Estimate: {counted(runs, 'run') if runs else 'nothing'} to simulate, and about "
        f"{duration(sum(job.seconds for job in jobs))} of work in all for one core."
    )


def status(jobs: Sequence[Job], elapsed: float) -> str:
    """The time left is the work left, at the pace so far."""
    total, done = sum(job.seconds for job in jobs), sum(job.seconds * job.share for job in jobs)
    text = f"Progress: {int(100 * done / total)}% of the work in {duration(elapsed)}"
    # The first seconds go on starting, on one core, and say little about the pace.
    if done > min(total / 10, 60):
        text += f", about {duration(elapsed * (total - done) / done)} left"
    running = list(dict.fromkeys(job.title for job in jobs if job.is_running))
    return f"{text}. Now {joined(running)}." if running else f"{text}."


def _say(line: str) -> None:
    sys.stderr.write(f"{line}\n")  # in one piece, since Snakemake prints too


def _stamp(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None
