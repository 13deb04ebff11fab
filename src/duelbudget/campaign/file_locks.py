"""The lock on a campaign's file, and the file systems on which it cannot be trusted.

SQLite's own locks belong to a process, which loses them when any of its code closes the file, as
copying it does. This lock belongs to one descriptor, and still keeps other SQLite programs out.
"""

import errno
import fcntl
import os
import re
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil  # type: ignore[import-untyped]

from duelbudget.support.errors import InputError

PATIENCE = 120.0  # seconds to wait for another process
# Types of file system that other machines, or a virtual machine's host, may write as well. A FUSE
# program may keep its files anywhere, so only the overlay of rootless containers is trusted.
_SHARED = re.compile(
    r"nfs\d?|cifs|smb\w*|afpfs|afs|webdav|ceph|glusterfs|lustre|gpfs|beegfs|panfs|wekafs|pvfs2|gfs2"
    r"|ocfs2|9p|drvfs|virtiofs|vboxsf|prl_fs|fakeowner|(mac|osx)?fuse(\.(?!fuse-overlayfs).*)?"
)


def require_local_disk(path: Path) -> None:
    mounts = [m for m in psutil.disk_partitions(all=True) if path.is_relative_to(m.mountpoint)]
    # The innermost, and of those at one place the latest.
    mount = max(reversed(mounts), key=lambda each: len(each.mountpoint), default=None)
    if mount and _SHARED.fullmatch(mount.fstype):
        raise InputError(
            f"it is on a shared file system ({mount.fstype} at {mount.mountpoint}), whose "
            "locks cannot be trusted. Keep it on a local disk; `backup` can write anywhere."
        )


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """A descriptor of the file that is at `path` now, which no one else may lock meanwhile."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with path.open("r+b", buffering=0) as file:
            descriptor = file.fileno()
            # An upgrade may have replaced the file since it was opened.
            if _set_lock(descriptor, True) and os.path.samestat(os.fstat(descriptor), path.stat()):
                try:
                    yield descriptor
                    return
                finally:
                    _set_lock(descriptor, False)  # closing is not enough if a child was forked
        time.sleep(0.002)
    raise OSError(errno.ETIMEDOUT, "another process keeps the campaign locked", str(path))


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Add a file while no other campaign does, and then sync its name to the disk."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # a backup may go to a file system that can do neither
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.fsync(descriptor)
        os.close(descriptor)


def _set_lock(descriptor: int, held: bool) -> bool:
    try:
        if sys.platform == "linux":  # where `flock` and SQLite's locks do not see each other
            kind = fcntl.F_WRLCK if held else fcntl.F_UNLCK
            fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", kind, 0, 0, 0, 0))
        else:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN)
    except BlockingIOError:
        return False
    return True
