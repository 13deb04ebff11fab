"""`Campaign.run`: asking, calling a user's judge and telling, several duels at a time."""

import asyncio
import inspect
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from tqdm.auto import tqdm

from duelbudget.campaign.inputs import Count, Flag, call, checked
from duelbudget.campaign.records import Duel, Status
from duelbudget.support.errors import InputError
from duelbudget.support.words import counted, plain

if TYPE_CHECKING:
    from duelbudget.campaign.campaign import Campaign

MOST_CANCELLED = 100  # in a row, since free ones would never end the campaign
WAKE = 0.2  # seconds. A wait with no end can miss a Ctrl-C that comes just as it begins


class Judging:
    """One call of `run`. Each worker tells its own duel, so no interrupt can lose an outcome."""

    def __init__(
        self, campaign: "Campaign", judge: Any, workers: int, max_duels: Any, progress: Any
    ) -> None:
        if not callable(judge):
            raise InputError(f"`judge` must be a function of a duel, not {judge!r:.60}.")
        self._campaign, self._judge, self._workers = campaign, judge, workers
        self._most = checked(Count | None, max_duels, "max_duels")
        self._progress = checked(Flag, progress, "progress")
        self._calls: set[Future[bool]] = set()
        self._cancelled = 0

    def run(self, resumed: list[Duel], contexts: Iterable[Any]) -> Status:
        status = self._campaign.status()
        bar = tqdm(
            total=status.horizon,
            initial=status.told,
            unit=" duels",
            postfix=_spend(status),
            mininterval=1,
            disable=not self._progress,
        )
        with bar as self._bar, _event_loop() as self._loop:
            try:
                for duel in islice(self._duels(resumed, contexts), self._most):
                    if self._workers == 1:  # in this thread, where Ctrl-C can reach the judge
                        self._count(self._call(duel))
                    else:
                        self._start(duel)
                        self._collect(leave=self._workers - 1)
                self._collect(leave=0)
            finally:
                running = {each for each in self._calls if not (each.cancel() or each.done())}
                while running:
                    bar.set_description(f"Waiting for {counted(len(running), 'call')} under way")
                    running = wait(running, WAKE).not_done
            bar.set_postfix_str(_spend(status := self._campaign.status()))
        return status

    def _duels(self, resumed: list[Duel], contexts: Iterable[Any]) -> Iterator[Duel]:
        yield from resumed
        for context in contexts:
            while not (duel := self._campaign.ask(context)):
                if not self._calls:
                    return
                # They may free some of the budget, or unsettle the answer.
                self._collect(leave=len(self._calls) - 1)
            yield duel

    def _start(self, duel: Duel) -> None:
        """In a daemon, unlike an executor's threads, so a second Ctrl-C can leave a hung judge."""

        def work(future: Future[bool]) -> None:
            try:
                if future.set_running_or_notify_cancel():
                    future.set_result(self._call(duel))
            except BaseException as error:
                future.set_exception(error)

        self._calls.add(future := Future[bool]())
        threading.Thread(target=work, args=[future], daemon=True).start()

    def _collect(self, leave: int) -> None:
        """Take the calls that have ended, and wait until no more than so many are left."""
        while len(self._calls) > leave or any(each.done() for each in self._calls):
            ended, self._calls = wait(self._calls, WAKE, FIRST_COMPLETED)
            for future in ended:
                self._count(future.result())

    def _count(self, was_told: bool) -> None:
        self._cancelled = 0 if was_told else self._cancelled + 1
        if self._cancelled >= MOST_CANCELLED:
            raise InputError(f"the judge cancelled {MOST_CANCELLED} duels in a row. Check it.")
        if self._bar.update(was_told):  # it has just been drawn, as it is once a second
            self._bar.set_postfix_str(_spend(self._campaign.status()))

    def _call(self, duel: Duel) -> bool:
        """Return whether the duel was told."""
        try:
            outcome = self._judge(duel)
            if inspect.iscoroutine(outcome):
                outcome = asyncio.run_coroutine_threadsafe(outcome, self._loop).result()
            keys = _keywords(duel, outcome)
            action = "cancel" if keys.pop("cancel", False) else "tell"
            method = partial(getattr(self._campaign, action), duel.id)
            try:
                call(method, keys, action)
            except KeyboardInterrupt:  # it is paid for, and a repeat is harmless
                call(method, keys, action)
                raise
        except Exception as error:
            error.add_note(f"That was for {duel}. While it is pending, `run` takes it up again.")
            raise
        return action == "tell"


def _keywords(duel: Duel, outcome: Any) -> dict[str, Any]:
    if isinstance(outcome, tuple | list) and len(outcome) == 3:
        return dict(zip(("winner", "cost_x", "cost_y"), outcome, strict=True))
    if not isinstance(outcome, Mapping) or type(outcome.get("cancel", False)) is not bool:
        raise InputError(
            f"for duel {duel.id}, the judge returned {outcome!r:.200}. Return (winner, cost_x, "
            "cost_y), a mapping of `tell`'s keywords, or one of `cancel`'s with \"cancel\": True."
        )
    return {key: value for key, value in outcome.items() if key != "id" or value != duel.id}


def _spend(status: Status) -> str:
    spent, budget = status.spent, status.budget
    text = ", ".join(f"{name} {plain(spent[name])} of {plain(budget[name])}" for name in budget)
    return f"{text}, settled" if status.settled else text


@contextmanager
def _event_loop() -> Iterator[asyncio.AbstractEventLoop]:
    """For an `async` judge, whose clients need one loop. The caller's may be busy running us."""
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop = runner.get_loop()

    def serve() -> None:
        with runner:  # which cancels whatever is left
            loop.run_forever()

    try:
        threading.Thread(target=serve, daemon=True).start()
        yield loop
    finally:
        loop.call_soon_threadsafe(loop.stop)
