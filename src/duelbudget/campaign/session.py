"""One process's view of a campaign: its duel log and its policy, kept in step with the file."""

import os
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from duelbudget.campaign import migrations, storage
from duelbudget.campaign.duel_log import DuelLog
from duelbudget.campaign.events import Event, Verdict
from duelbudget.campaign.file_locks import require_local_disk
from duelbudget.campaign.inputs import Location, Text, checked
from duelbudget.campaign.learner import Learner
from duelbudget.campaign.policy_loader import PolicyLoader
from duelbudget.campaign.records import Duel, Status
from duelbudget.support.errors import InputError

if TYPE_CHECKING:
    from duelbudget.campaign.recommendation import Evidence
    from duelbudget.report.recommendation import Recommendation


class Session:
    """The transactions on one file. Recording an outcome never runs the policy, which may fail."""

    _log: DuelLog
    _head: storage.Head  # how far the log is known to agree with the file
    _learner: Learner | None

    def __init__(self, path: str | os.PathLike[str], one_off: bool) -> None:
        self.label: str = checked(Location, path, "path")
        self.path, self._one_off = Path(path).resolve(), one_off
        self.policies = PolicyLoader(self.path.parent)
        self._lock = _thread_lock(self.path)
        self._has_written = False
        self._forget()
        with self.named_errors():
            require_local_disk(self.path)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker that is handed a campaign reads the file for itself."""
        return Session, (self.path, self._one_off), {"policies": self.policies}

    @contextmanager
    def named_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            error.args = (f"{self.label}: {error}",)
            raise

    @contextmanager
    def creating(self) -> Iterator[DuelLog]:
        """The file is made last, once the policy has started on what the block records."""
        with self.named_errors():
            yield self._log
            self._learner = self._new_learner()
            self._learner.catch_up(self._log, self._one_off)
            data, self._head = storage.image(self._log.events)
            storage.write_new(self.path, data)
        self._warn()

    @contextmanager
    def reading(self) -> Iterator[DuelLog]:
        """The log as the file has it now. Other processes need not wait for the block."""
        with self._guarded():
            with storage.transaction(self.path) as file:
                news = file.read(self._head)
            self._take(*news)
            yield self._log

    @contextmanager
    def writing(self) -> Iterator[DuelLog]:
        """What the block records is committed, if the policy can start under any new settings."""
        with self._guarded():
            with storage.transaction(self.path) as self._file:
                self._take(*self._file.read(self._head))
                yield self._log
                if self._log.settings_event > self._head.event:
                    self._new_learner()
                head = self._file.append(self._log.events[self._head.event :], self._head)
            self._has_written |= head != self._head
            self._head = head
            self._warn()

    def ask(self, context: Any, key: Any) -> Duel | None:
        """Checks, compiling and long replays are slow, so they come between two transactions."""
        while True:
            with self.writing() as log:
                name, key = log.context(context), checked(Text | None, key, "key")
                if log.settings.expire_after is not None:
                    log.expire(log.settings.expire_after)
                if key is not None and (repeated := log.duel_with_key(key, name)):
                    return repeated.duel
                if log.needs_check:
                    prepare = self._check
                elif log.obstacle():
                    return None
                elif not ((learner := self._learner) and learner.is_ready(log)):
                    prepare = self._catch_up
                else:
                    learner.check_delay(log)
                    self._learner = None  # its state is of use only if it gives a duel
                    if duel := learner.choose(log, name, key):
                        learner.snapshots.save_if_due(self._file, learner.event)
                        self._learner = learner
                        return duel.duel
                    if log.obstacle():
                        return None
                    prepare = self._check
            prepare()

    def status(self) -> Status:
        while True:
            with self.reading() as log:
                if not log.needs_check:
                    return log.status()
            self._check()

    def recommend(self, budget_per_round: Any) -> "Recommendation":
        """An answer that is shown as settled ends the campaign, so that `ask` agrees with it."""
        evidence = self._evidence()
        with self.named_errors():
            found = evidence.recommend(budget_per_round)
        if evidence.settings.settles and budget_per_round is None and found.settled:
            self._record_check(evidence.check(found))
        return found

    def policy_answer(self) -> dict[str, float]:
        with self.reading() as log:
            if log.verdict.answer:
                return dict(log.verdict.answer)
            if not (learner := self._new_learner()).algorithm.answers:
                raise InputError(f"{learner.algorithm.name} names no answer. Use `recommend`.")
            learner.catch_up(log, self._one_off)
            return learner.answer()

    def close(self) -> None:
        """Drop the log as well, since a backup may be put in the file's place."""
        with self._lock:
            if self._has_written:
                # SQLite has no use for its rollback journal once it has read the file.
                with suppress(InputError, OSError), storage.transaction(self.path):
                    storage.side_file(self.path, "journal").unlink()
            self._has_written = False
            self._forget()

    def _evidence(self) -> "Evidence":
        """A recommendation is slow, so it works on a copy, and other threads may go on."""
        from duelbudget.campaign.recommendation import Evidence

        with self.reading() as log:
            return Evidence(log)

    def _check(self) -> None:
        self._record_check(self._evidence().check())

    def _record_check(self, verdict: Verdict) -> None:
        """Drop the verdict if another has seen as many events, or if the settings have changed."""
        with self.writing() as log:
            if not log.is_checked and verdict.seen > log.verdict.seen:
                log.record(verdict)

    def _new_learner(self) -> Learner:
        return Learner(self._log, self.policies.load(self._log.settings.policy))

    def _catch_up(self) -> None:
        with self._lock:
            with self.writing() as log:
                if (snapshot := self._file.snapshot()) is None:
                    log.warnings.append(
                        "its cache of the policy's state is damaged. No duel is lost, but check "
                        "the disk."
                    )
            learner, self._learner = self._learner, None  # until it has caught up without a fault
            with self.named_errors():
                if learner is None or learner.settings_event != log.settings_event:
                    learner = self._new_learner()
                learner.catch_up(log, self._one_off, snapshot or b"")
            self._learner = learner

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """One thread at a time. After a fault, a log that differs from the file is dropped."""
        with self._lock, self.named_errors():
            if not self._head.event and (notice := migrations.upgrade(self.path)):
                warnings.warn(f"{self.label}: {notice}", stacklevel=1)
            try:
                yield
            finally:
                if len(self._log.events) != self._head.event:
                    self._forget()

    def _take(self, events: Iterable[Event], head: storage.Head) -> None:
        for event in events:
            self._log.record(event)
        self._head = head

    def _warn(self) -> None:
        """Only after the commit, since a warning can be made to raise."""
        messages, self._log.warnings = self._log.warnings, []
        for message in messages:
            warnings.warn(f"{self.label}: {message}", stacklevel=5)  # at the user's call

    def _forget(self) -> None:
        self._log, self._head, self._learner = DuelLog(), storage.Head(), None


@cache
def _thread_lock(path: Path) -> threading.RLock:
    """A child would inherit locks that nobody releases, so a fork waits for calls under way."""
    lock = threading.RLock()
    os.register_at_fork(
        before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
    )
    return lock
