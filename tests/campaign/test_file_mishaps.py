"""A campaign's file is cut short, deleted, moved or restored, and no duel is silently lost."""

import os
import resource
from types import SimpleNamespace

import psutil
import pytest
from campaigns import answer, execute, new_campaign, play

from duelbudget import Campaign, InputError
from duelbudget.campaign import storage

pytestmark = pytest.mark.usefixtures("unsynced")


@pytest.mark.parametrize("missing", [1, 2000, 4096])
def test_a_file_that_lacks_its_end_is_refused(tmp_path, missing):
    new_campaign(tmp_path).close()
    path = tmp_path / "c.db"
    os.truncate(path, path.stat().st_size - missing)
    with pytest.raises(InputError, match="is damaged"):
        Campaign.open(path)


def test_a_journal_with_events_of_no_release_is_refused(tmp_path):
    class Asked: ...

    data, _ = storage.image([Asked()])
    (tmp_path / "c.db").write_bytes(data)
    with pytest.raises(InputError, match="between two releases"):
        Campaign.open(tmp_path / "c.db")


def test_nothing_is_told_to_a_file_that_has_gone(tmp_path):
    campaign = new_campaign(tmp_path)
    duel = campaign.ask()
    (tmp_path / "c.db").rename(tmp_path / "away.db")
    with pytest.raises(InputError, match="put the file back"):
        answer(campaign, duel)
    (tmp_path / "away.db").rename(tmp_path / "c.db")
    assert answer(campaign, duel)


@pytest.mark.parametrize("duels", [0, 3])
def test_a_new_campaign_shares_nothing_with_a_deleted_one(tmp_path, duels):
    old = new_campaign(tmp_path)
    play(old, duels)
    (tmp_path / "c.db").unlink()
    new = new_campaign(tmp_path)
    play(new, 2)
    with pytest.raises(InputError, match="replaced or damaged while it was open"):
        old.ask()
    old.close()
    play(new, 2)
    assert Campaign.open(tmp_path / "c.db").status().told == 4


def test_after_a_backup_is_restored_the_same_duels_come_again(tmp_path):
    campaign = new_campaign(tmp_path)
    play(campaign, 3)
    campaign.backup(tmp_path / "backup.db")
    later = play(campaign, 10)
    campaign.close()
    (tmp_path / "backup.db").replace(tmp_path / "c.db")
    assert play(campaign, 10) == later


def test_a_backup_that_does_not_fit_leaves_no_file(tmp_path):
    campaign = new_campaign(tmp_path)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match="File too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, usual[1]))
        try:
            campaign.backup(tmp_path / "copies" / "backup.db")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert not list((tmp_path / "copies").iterdir())


def test_an_open_campaign_can_back_itself_up_after_its_file_is_damaged(tmp_path):
    campaign = new_campaign(tmp_path)
    play(campaign, 10)
    execute(tmp_path / "c.db", "DELETE FROM journal WHERE event = 5")
    campaign.backup(tmp_path / "rescued.db")
    assert len(Campaign.open(tmp_path / "rescued.db").votes()) == 10


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("PRAGMA user_version = 3", "format 3.*Upgrade"),
        ("PRAGMA journal_mode = WAL", "`journal_mode` is no longer DELETE"),
        ("UPDATE journal SET data = replace(data, '900', '901')", "does not match its checksum"),
        ("DELETE FROM journal WHERE data LIKE '%told%'", "does not match its checksum"),
    ],
)
def test_a_file_that_another_program_has_changed_is_refused(tmp_path, statement, words):
    play(new_campaign(tmp_path), 1)
    execute(tmp_path / "c.db", statement)
    with pytest.raises(InputError, match=rf"c\.db: .*{words}"):
        Campaign.open(tmp_path / "c.db")


def test_an_empty_file_is_filled_and_stays_private(tmp_path):
    (tmp_path / "c.db").touch(0o600)
    play(new_campaign(tmp_path), 1)
    assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}


@pytest.mark.parametrize("kind", ["nfs4", "cifs", "smbfs", "lustre", "9p", "fuse.sshfs"])
def test_a_shared_file_system_is_refused_but_takes_a_backup(tmp_path, monkeypatch, kind):
    table = {"/": "fuse.fuse-overlayfs", tmp_path / "net": kind, tmp_path / "net/disk": "ext4"}
    mounts = [SimpleNamespace(mountpoint=str(at), fstype=each) for at, each in table.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    with pytest.raises(InputError, match=rf"shared file system \({kind} at .*local disk"):
        new_campaign(tmp_path / "net")
    assert not list(tmp_path.iterdir())
    new_campaign(tmp_path / "net/disk")
    new_campaign(tmp_path / "network").backup(tmp_path / "net/copy.db")
    (tmp_path / "link.db").symlink_to(tmp_path / "net/copy.db")
    with pytest.raises(InputError, match="shared file system"):
        Campaign.open(tmp_path / "link.db")
