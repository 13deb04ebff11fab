"""A campaign's SQLite file: a journal of events that only grows, under one running checksum.

Every event is checked as it is read, so a damaged file or a torn copy is never believed. SQLite
keeps a rollback journal, so whatever a call has committed is in the file itself.
"""

import errno
import gzip
import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, get_args

from pydantic_core import from_json

from duelbudget.campaign.events import Event
from duelbudget.campaign.file_locks import locked, locked_folder
from duelbudget.support.errors import InputError
from duelbudget.support.files import atomically

APPLICATION = b"Duel"
FORMAT = 2
PAGE_BYTES = 4096
_COLUMNS = "id x y context key chance_x chance_y asked_at state cost_x cost_y fee closed_at"
# `snapshot` is a cache, and the view `duels` is only for those who read the file with SQL.
SCHEMA = f"""
PRAGMA page_size = {PAGE_BYTES};
PRAGMA application_id = {int.from_bytes(APPLICATION)};
PRAGMA user_version = {FORMAT};
CREATE TABLE journal (event INTEGER PRIMARY KEY, kind TEXT NOT NULL, data TEXT NOT NULL);
CREATE TABLE head (event INTEGER NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE snapshot (data BLOB NOT NULL);
INSERT INTO head VALUES (0, 0);
CREATE VIEW duels AS SELECT
    {", ".join(f"json_extract(data, '$.{name}') AS {name}" for name in _COLUMNS.split())},
    json_extract(data, '$.group') AS vote_group,
    (SELECT avg(json_extract(value, '$[0]')) FROM json_each(data, '$.votes')) AS won
FROM (SELECT data, max(event) FROM journal WHERE kind = 'DuelRecord'
    GROUP BY json_extract(data, '$.id'));
"""
# A journal that stays costs fewer syncs, and does not vanish while its folder is being copied.
PRAGMAS = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_mode = PERSIST"
_KINDS = {kind.__name__.encode(): kind for kind in get_args(Event)}
_SYSTEM_FAULTS = {
    sqlite3.SQLITE_FULL: (errno.ENOSPC, "the disk is full"),
    sqlite3.SQLITE_IOERR: (errno.EIO, "the disk is full, or refused a read or a write"),
    sqlite3.SQLITE_READONLY: (errno.EACCES, "the campaign and its folder must be writable"),
    sqlite3.SQLITE_CANTOPEN: (errno.EACCES, "the campaign and its folder must be writable"),
    sqlite3.SQLITE_TOOBIG: (errno.EFBIG, "the contexts or the earlier votes pass 1 GB"),
}


class Head(NamedTuple):
    """The number of a journal's last event, and the CRC-32 of its rows up to there."""

    event: int = 0
    checksum: int = 0

    def after(self, rows: Iterable[tuple[int, bytes, bytes]]) -> "Head":
        event, checksum = self
        for row in rows:
            event, checksum = row[0], zlib.crc32(b"%d %b %b\n" % row, checksum)
        return Head(event, checksum)


class Storage:
    """The file while it is locked. What is written takes effect at once and whole, or never."""

    def __init__(self, sql: sqlite3.Connection) -> None:
        self._sql = sql

    def read(self, known: Head) -> tuple[Iterator[Event], Head]:
        """The events after `known`, and the new head. They are parsed later, without the lock."""
        if not known.event and self._sql.execute("PRAGMA quick_check").fetchone() != (b"ok",):
            raise damaged("SQLite's check of its pages fails")
        rows = self._sql.execute(
            "SELECT coalesce(event, 0), CAST(coalesce(kind, '') AS BLOB), "
            "CAST(coalesce(data, '') AS BLOB) FROM journal WHERE event > ? ORDER BY event",
            [known.event],
        ).fetchall()
        head = known.after(rows)
        stored = self._sql.execute("SELECT event, checksum FROM head").fetchall()
        if head.event and stored == [head]:
            if any(kind not in _KINDS for _, kind, _ in rows):
                raise InputError(
                    "a version between two releases wrote it. Export its votes with that version, "
                    "and give them to a new campaign as `earlier_votes`."
                )
            return (_KINDS[kind](**from_json(data)) for _, kind, data in rows), head
        if known.event:
            raise InputError(
                "it was replaced or damaged while it was open. Put it back, or open it again."
            )
        raise damaged("its journal does not match its checksum")

    def append(self, events: Sequence[Event], known: Head) -> Head:
        rows = [
            (number, type(event).__name__.encode(), _json(event))
            for number, event in enumerate(events, known.event + 1)
        ]
        head = known.after(rows)
        if rows:
            insert = "INSERT INTO journal VALUES (?, CAST(? AS TEXT), CAST(? AS TEXT))"
            self._sql.executemany(insert, rows)
            self._sql.execute("UPDATE head SET event = ?, checksum = ?", head)
        return head

    def snapshot(self) -> bytes | None:
        """Empty if there is none, and None if it fails gzip's checksum."""
        (stored,) = self._sql.execute("SELECT max(CAST(data AS BLOB)) FROM snapshot").fetchone()
        with suppress(OSError, EOFError, zlib.error):
            return gzip.decompress(stored or b"")
        return None

    def save_snapshot(self, data: bytes) -> None:
        self._sql.execute("DELETE FROM snapshot")
        self._sql.execute("INSERT INTO snapshot VALUES (?)", [gzip.compress(data, 1)])


@contextmanager
def transaction(path: Path) -> Iterator[Storage]:
    """When it has ended, what it wrote is on the disk. Nothing stays open between two of them."""
    with locked_campaign(path) as version:
        if version != FORMAT:
            raise InputError(
                f"it has campaign format {version}, and this version of duelbudget reads "
                f"formats up to {FORMAT}. Upgrade duelbudget, unless the file is damaged."
            )
        if (stray := side_file(path, "wal")).exists():
            raise InputError(f"{stray.name} belongs to a campaign of format 1. Move it away.")
        with connected(path) as sql:
            sql.text_factory = bytes
            sql.executescript(PRAGMAS)
            if path.stat().st_size % PAGE_BYTES:  # SQLite would fill the last page with zeros
                raise damaged("its end is cut off")
            yield Storage(sql)
            sql.commit()


@contextmanager
def locked_campaign(path: Path) -> Iterator[int]:
    """Lock the file, and give its format, which is the `user_version` in SQLite's header."""
    if not path.is_file():
        raise InputError(
            "the file does not exist. Check the path, put the file back, or create it."
        )
    with locked(path) as descriptor:
        header = os.pread(descriptor, 100, 0)
        version = int.from_bytes(header[60:64])
        if header[68:72] != APPLICATION:
            raise InputError("it is not a campaign, or its start is damaged. Check the path.")
        if version == FORMAT and header[18:20] != b"\1\1":
            raise damaged("its `journal_mode` is no longer DELETE")
        yield version


@contextmanager
def connected(path: Path | None) -> Iterator[sqlite3.Connection]:
    """A connection to a file that the caller has locked, or else to memory."""
    address = f"{path.as_uri()}?mode=rw&vfs=unix-none" if path else ":memory:"
    try:
        with closing(sqlite3.connect(address, uri=True)) as sql:
            yield sql
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if fault := _SYSTEM_FAULTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
            raise OSError(*fault, path and str(path)) from error
        raise damaged(f"{error!s:.100}") from None


def image(events: Sequence[Event]) -> tuple[bytes, Head]:
    """The bytes of a file that holds these events, and its head."""
    with connected(None) as sql:
        sql.executescript(SCHEMA)
        head = Storage(sql).append(events, Head())
        sql.commit()
        return sql.serialize(), head


def write_new(path: Path, data: bytes) -> None:
    """Make a file appear whole, where there is none or an empty one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked_folder(path.parent):
        for taken in (path, side_file(path, "wal")):
            if taken.exists() and (taken.stat().st_size or not taken.is_file()):
                raise InputError(f"{taken.name} exists already. Choose another name.")
        replace(path, data)


def replace(path: Path, data: bytes) -> None:
    """SQLite would apply the side files of the old file to the new one, so they go first."""
    for ending in ("journal", "wal", "shm"):
        side_file(path, ending).unlink(missing_ok=True)
    with atomically(path) as file:
        if path.exists():
            os.fchmod(file.fileno(), path.stat().st_mode)
        file.write(data)


def side_file(path: Path, ending: str) -> Path:
    return path.with_name(f"{path.name}-{ending}")


def _json(event: Event) -> bytes:
    """Fields that are None or () are left to their defaults."""
    fields = {name: value for name, value in vars(event).items() if value not in (None, ())}
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"), default=vars).encode()


def damaged(cause: str) -> InputError:
    return InputError(
        f"it is damaged ({cause}). If it was copied while in use, copy it again with `backup`. If "
        "it was moved after a crash, put its -journal or -wal file beside it. Otherwise restore a "
        "backup, or rescue its rows with `.recover` in the sqlite3 program."
    )
