"""Upgrading a campaign of an older format, once, when it is first opened.

Format 1 had a table for each kind of row, no checksum, and its latest calls in a write-ahead log.
"""

import json
import shutil
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from duelbudget.campaign import storage
from duelbudget.campaign.duel_log import DuelLog
from duelbudget.campaign.events import DuelRecord, EarlierData, NewContexts
from duelbudget.campaign.file_locks import locked_folder
from duelbudget.campaign.inputs import checked
from duelbudget.campaign.settings import Settings
from duelbudget.readers.tabular.cells import tidy
from duelbudget.support.fingerprint import file_digest

_JOURNAL = """
SELECT kind, at, terms, id, x, y, context, key, chance_x, chance_y, asked_at,
    state, won, cost_x, cost_y, vote_group, closed_at
FROM journal LEFT JOIN terms USING (event) LEFT JOIN duels ON id = duel ORDER BY event
"""


def upgrade(path: Path) -> str | None:
    """Return what the user should know, if the file was old. A damaged one is left as it is."""
    with storage.locked_campaign(path) as version:
        if version != 1:
            return None
        log = _read_copy(path)
        with _connected(path) as sql:
            sql.execute("PRAGMA wal_checkpoint")
        kept = path.with_name(f"{path.name}.{file_digest(path)[:8]}.format-1")
        with locked_folder(path.parent):
            storage.replace(kept, path.read_bytes())
            shutil.copymode(path, kept)
            storage.replace(path, storage.image(log.events)[0])
    # Such a file is byte for byte one that was closed at that point, so only its owner can know.
    return (
        f"it was upgraded to format {storage.FORMAT} with {len(log.duels):,} duels, and the old "
        f"file is kept as {kept.name}. If it was moved after a crash, any later duels are in the "
        f"{path.name}-wal that stayed behind: put that here as {kept.name}-wal, and open "
        f"{kept.name}."
    )


def _read_copy(path: Path) -> DuelLog:
    """Read a copy, since SQLite deletes a write-ahead log that it has read, even a damaged one."""
    wal = storage.side_file(path, "wal")
    frames = wal.read_bytes() if wal.exists() else b""
    with TemporaryDirectory() as folder:
        copy = Path(shutil.copyfile(path, Path(folder, "copy")))
        storage.side_file(copy, "wal").write_bytes(frames)
        with _connected(copy) as sql:
            try:
                (page,) = sql.execute("PRAGMA page_size").fetchone()
                valid = sql.execute("PRAGMA wal_checkpoint").fetchone()[1]
                _require(not frames or _only_last_commit_lost(frames, page, valid), wal.name)
                _require(copy.stat().st_size % page == 0, "its length")
                _require(sql.execute("PRAGMA integrity_check").fetchone() == ("ok",), "a page")
                return _read_tables(sql)
            except (ValueError, TypeError, LookupError, AttributeError) as error:
                raise storage.damaged(f"{error!s:.100}") from None


def _read_tables(sql: sqlite3.Connection) -> DuelLog:
    """With no checksum, the rows are checked against their types, each other and the totals."""
    rows = _rows(sql, "SELECT name, features FROM contexts ORDER BY number")
    contexts = NewContexts({name: json.loads(features) for name, features in rows})
    votes, costs = (_rows(sql, f"SELECT * FROM earlier_{each}") for each in ("votes", "costs"))
    warm_start = EarlierData(
        votes=[vote[:6] for vote in votes],
        sides_as_shown=all(vote[6] for vote in votes),
        costs=[(arm, context, json.loads(cost)) for arm, context, cost in costs],
    )
    log = DuelLog()
    log.record(_typed(contexts))
    log.record(_typed(warm_start))
    for kind, at, terms, *duel, state, won, u, v, group, closed_at in _rows(sql, _JOURNAL):
        if kind == "changed":
            log.record(_settings(json.loads(terms), at))
        elif kind == "asked":
            log.record(asked := _typed(DuelRecord(*duel)))
            known = asked.x in log.settings.arms and asked.y in log.settings.arms
            _require(known and asked.context in (log.contexts or [None]), f"duel {asked.id}")
        else:
            _require(won in ((0, 0.5, 1) if state == "told" else (None,)), f"duel {duel[0]}")
            group = group and tidy(group)  # as `tell` now does, or later votes would not join it
            ended = replace(log.pending[duel[0]], state=state, group=group, closed_at=closed_at)
            ended.cost_x, ended.cost_y, ended.fee = json.loads(u), json.loads(v), log.settings.fee
            ended.votes = [] if won is None else [[won, None]]
            log.record(_typed(ended))
    totals, status = json.loads(sql.execute("SELECT * FROM totals").fetchone()[0]), log.status()
    counted = all(getattr(status, state) == count for state, count in totals["counts"].items())
    _require(counted and totals["spent"] == list(status.spent.values()), "a total")
    return log


def _settings(terms: dict[str, Any], at: float) -> Any:
    (seed, *run), repetition = terms.pop("seed"), terms.pop("repetition")
    seed_of = (*run[:2], repetition) if run else None
    return checked(
        Settings, terms | {"at": at, "fee": 0, "seed": seed, "seed_of": seed_of}, "terms"
    )


def _rows(sql: sqlite3.Connection, query: str) -> list[Any]:
    rows = sql.execute(query).fetchall()
    texts = (cell for row in rows for cell in row if isinstance(cell, str))
    _require(not any("\0" in text for text in texts), "a name")
    return rows


def _typed(event: Any) -> Any:
    return checked(type(event), vars(event), "a row")


def _only_last_commit_lost(wal: bytes, page: int, valid: int) -> bool:
    """SQLite silently stops at the first bad frame. A crash can tear only the last commit.

    The layout is in section 4.1 of SQLite's "Database File Format".
    """
    starts = range(32 + valid * (24 + page), len(wal) - 24, 24 + page)
    frames = (struct.unpack_from(">4xI8s", wal, start) for start in starts)
    commits = sum(size > 0 and salt == wal[16:24] for size, salt in frames)
    return wal.startswith(b"\x37\x7f\x06") and commits <= 1


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} is not as it was written")


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    with storage.connected(path) as sql:
        sql.execute("PRAGMA locking_mode = EXCLUSIVE")  # so that the log needs no shared memory
        sql.execute("SELECT 1 FROM sqlite_master").fetchall()
        yield sql
