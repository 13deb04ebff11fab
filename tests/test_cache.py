"""The cache of compiled code."""

import os
import subprocess
import sys

from problems import ROOT
from workflows import small_study, write_study

PLAY = """
from problems import EASY, make_problem, run
print(run(make_problem(EASY, [0.1] * 4, 50, 50), "uniform").plays)
"""


MINE = """
from pathlib import Path
from typing import NamedTuple

import helper
from duelbudget import kernel

FIRST = int(Path("first.txt").read_text())

class State(NamedTuple):
    arms: int

def start(setting, parameters): return State(setting.arms)

@kernel
def select(state, rng): return FIRST, helper.second()

@kernel
def update(state, x, y, won, u, v): pass
"""
HELPER = "from duelbudget import kernel\n@kernel\ndef second(): return {}"
PLAY_MINE = """
import duelbudget
print(duelbudget.simulate(duelbudget.load("s.yaml")).runs("shop", "mine").plays[0].tolist())
"""


def play(cache, code=PLAY, folder=ROOT / "tests", **variables):
    variables |= {"DUELBUDGET_CACHE": str(cache), "NUMBA_DEBUG_CACHE": "1"}
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=folder, env=os.environ | variables, text=True)


def test_it_is_reused_kept_apart_by_cpu_and_optional(tmp_path):
    cold = play(tmp_path / "cache")
    warm = play(tmp_path / "cache", PLAY.replace("uniform", "released_dexp3"))  # its alias
    assert "data saved" in cold
    assert "data loaded" in warm

    other_cpu = play(tmp_path / "cache", NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    assert len(list((tmp_path / "cache").iterdir())) == 2

    for file in (tmp_path / "cache").rglob("*.nbc"):
        os.truncate(file, 100)
    damaged = play(tmp_path / "cache")

    (tmp_path / "file").touch()  # not even root can make a folder inside it
    unwritable = play(tmp_path / "file/cache")
    assert "data saved" not in unwritable
    outputs = cold, warm, other_cpu, damaged, unwritable
    assert len({output.splitlines()[-1] for output in outputs}) == 1


def test_a_users_policy_is_compiled_once_for_each_version_of_all_that_it_holds(tmp_path):
    study = small_study(policies={"mine": {"algorithm": "mine.py"}})
    study["instances"]["shop"]["budget"] = 1000
    write_study(tmp_path / "s.yaml", study)
    (tmp_path / "mine.py").write_text(MINE)

    def outcome(first, second):
        (tmp_path / "first.txt").write_text(str(first))
        (tmp_path / "helper.py").write_text(HELPER.format(second))
        output = play(tmp_path / "cache", PLAY_MINE, tmp_path)
        return "data saved" in output, output.splitlines()[-1]

    assert outcome(0, 1) == (True, "[300, 300, 0]")
    assert outcome(0, 1) == (False, "[300, 300, 0]")
    assert outcome(0, 2) == (True, "[300, 0, 300]")
    assert outcome(1, 2) == (True, "[0, 300, 300]")
