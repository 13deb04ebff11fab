"""Interrupted runs keep their finished work, and the same command resumes them."""

import os
import resource
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
from workflows import command, contents, rules_run, small_study, snakemake, write_study

import duelbudget

PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]
WAITING = """\
import time
from pathlib import Path

class Waiting:
    def __init__(self, setting, rng):
        here = Path(__file__).parent
        (here / "started").touch()
        while (here / "hold").exists():
            time.sleep(0.05)

    def select(self): return 2, 2
    def update(self, x, y, won, u, v): pass
"""


def can_mount():
    return subprocess.run(" ".join([*PRIVATE_MOUNTS, "true"]), shell=True).returncode == 0


def prepare(folder):
    study = small_study(checkpoints=300, repetitions=30)
    study["policies"]["waiting"] = {"algorithm": "waiting.py:Waiting"}
    write_study(folder / "study.yaml", study)
    (folder / "waiting.py").write_text(WAITING)
    return folder


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = prepare(tmp_path_factory.mktemp("undisturbed"))
    duelbudget.simulate(duelbudget.load(folder / "study.yaml")).write_tables(folder / "tables")
    return contents(folder / "tables")


@contextmanager
def half_done(folder):
    """A run with one batch stored and one under way."""
    (prepare(folder) / "hold").touch()
    (folder / "started").unlink(missing_ok=True)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # A shell's background jobs ignore Ctrl-C, and would pass that on.
    with subprocess.Popen(
        command("tables"),
        cwd=folder,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **quiet,
    ) as process:
        try:
            deadline = time.monotonic() + 300
            log = folder / ".snakemake/log"
            while not (
                (folder / "started").exists()
                and any("(Rule: simulate)" in file.read_text() for file in log.iterdir())
            ):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.1)
            yield process
        finally:
            (folder / "hold").unlink(missing_ok=True)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_the_same_command_resumes_after_ctrl_c_and_after_kill_9(tmp_path, undisturbed):
    stamps = set()
    for blow in (signal.SIGINT, signal.SIGKILL):
        with half_done(tmp_path) as process:
            os.killpg(process.pid, blow)
            assert process.wait(120) != 0
        (kept,) = (tmp_path / "results/study/runs").iterdir()
        stamps.add(kept.stat().st_mtime_ns)

    assert rules_run(snakemake(tmp_path, "tables")) == {"simulate": 1, "assemble_tables": 1}
    assert stamps == {kept.stat().st_mtime_ns}
    assert contents(tmp_path / "results/study/tables") == undisturbed


def test_a_second_run_in_one_folder_is_refused_and_does_no_harm(tmp_path, undisturbed):
    with half_done(tmp_path) as process:
        assert "another run is using results/study" in snakemake(tmp_path, succeeds=False)
        (tmp_path / "hold").unlink()
        assert process.wait(120) == 0
    assert contents(tmp_path / "results/study/tables") == undisturbed


def test_a_write_that_finds_no_room_is_named_and_resumed(tmp_path, undisturbed):
    def no_room():  # as a full disk would, this fails a write part of the way through
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    failed = subprocess.run(
        command("tables", "--keep-going"),
        cwd=prepare(tmp_path),
        preexec_fn=no_room,
        capture_output=True,
        text=True,
    )
    assert failed.returncode != 0
    assert ".npz: File too large. Finished work is kept" in failed.stderr
    assert len(list((tmp_path / "results/study/runs").iterdir())) == 1

    assert rules_run(snakemake(tmp_path, "tables")) == {"simulate": 1, "assemble_tables": 1}
    assert contents(tmp_path / "results/study/tables") == undisturbed


@pytest.mark.skipif(not can_mount(), reason="needs a mount namespace of its own")
def test_a_disk_too_full_for_a_log_is_named(tmp_path):
    """The policy fills a small file system, which only this test's processes can see."""
    write_study(tmp_path / "study.yaml", small_study(policies={"p": {"algorithm": "p.py:Waiting"}}))
    fill = "__import__('os').system('cat /dev/zero >>results/filler 2>/dev/null')"
    (tmp_path / "p.py").write_text(WAITING.replace('(here / "started").touch()', fill))
    (tmp_path / "results").mkdir()
    script = 'mount -t tmpfs -o size=1m small results && exec "$@"'
    failed = subprocess.run(
        [*PRIVATE_MOUNTS, "sh", "-c", script, "sh", *command("tables")],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert failed.returncode != 0
    assert "No space left on device. Finished work is kept" in failed.stderr.splitlines()[-1]


def test_bad_input_stops_the_run_before_any_simulation(tmp_path):
    study = small_study()
    study["instances"]["shop"] = study["instances"]["shop"] | {"preferences": {"file": "v.csv"}}
    (tmp_path / "v.csv").write_text("winner,loser\na,b\n")
    write_study(tmp_path / "study.yaml", study)
    output = snakemake(tmp_path, succeeds=False)
    assert "instances.shop.costs.mean: there are 3 costs for 2 arms" in output.splitlines()[-1]
    assert "simulate" not in rules_run(output)

    write_study(tmp_path / "study.yaml", study | {"sead": 1})
    assert "sead: unknown key. Did you mean 'seed'?" in snakemake(tmp_path, succeeds=False)
