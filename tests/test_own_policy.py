import os
import py_compile
import subprocess
import sys

import numpy as np
import pytest
from problems import COMPILED
from workflows import small_study, write_study

import duelbudget
from duelbudget.cli.check import describe_study
from duelbudget.study.load import load_design

PLAIN = """\
from helper import ARM

class Mine:
    def __init__(self, setting, rng, other=0):
        self.other, self.round = other, 0

    def select(self):
        self.round += 1
        return ARM, self.other

    def update(self, x, y, won, u, v):
        pass
"""


@pytest.fixture
def simulate(tmp_path):
    def with_policy(code, algorithm="mine.py:Mine", arm=2, **parameters):
        (tmp_path / "mine.py").write_text(code)
        (tmp_path / "helper.py").write_text(f"ARM = {arm}")
        study = small_study(policies={"label": {"algorithm": algorithm, **parameters}})
        study["instances"]["shop"]["budget"] = 1000
        return duelbudget.simulate(duelbudget.load(write_study(tmp_path / "s.yaml", study)))

    return with_policy


def test_a_plain_class_is_swept_like_any_policy(simulate):
    table = duelbudget.summarise(simulate(PLAIN, other=[0, 1])).query("objective == 'borda'")
    assert table.point.tolist() == ["other=0", "other=1"]
    assert table.reward_mean.tolist() == pytest.approx([300 * (0.25 + 0.7), 300 * (0.25 + 0.55)])


def test_a_plain_class_is_tuned_like_any_policy(simulate):
    plays = simulate(PLAIN, tune={"other": [2, 0, 1]}).runs("shop", "label").plays
    assert plays[0].tolist() == [300, 0, 300]


def test_an_edited_helper_is_seen_at_once(simulate):
    assert simulate(PLAIN, arm=1).runs("shop", "label").plays[0].tolist() == [300, 300, 0]
    assert simulate(PLAIN, arm=2).runs("shop", "label").plays[0].tolist() == [300, 0, 300]


def test_an_edit_to_a_helper_packages_init_is_seen(simulate, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/part.py").touch()
    code = PLAIN.replace("from helper import ARM", "import lib.part\nARM = lib.ARM")
    for arm in (1, 2):
        (tmp_path / "lib/__init__.py").write_text(f"ARM = {arm}")
        assert simulate(code).runs("shop", "label").plays[0, arm] == 300


ROUTES = {
    "a BOM": "\ufefffrom part import ARM",
    "sys.path": "import sys\nsys.path.append(FOLDER + '/lib')\nfrom inner import ARM",
    "importlib": "import importlib\nARM = importlib.import_module('pa' + 'rt').ARM",
    "a namespace package": "from lib.inner import ARM",
    "a file's location": (
        "from importlib import util\n"
        "spec = util.spec_from_file_location('any', FOLDER + '/lib/inner.py')\n"
        "spec.loader.exec_module(part := util.module_from_spec(spec))\nARM = part.ARM"
    ),
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_helper_is_tracked_by_any_route_and_old_bytecode_is_ignored(simulate, tmp_path, route):
    (tmp_path / "lib").mkdir()
    code = PLAIN.replace("from helper import ARM", ROUTES[route])
    code = code.replace("FOLDER", repr(str(tmp_path)))
    search_path, keys = list(sys.path), set()
    for arm in (1, 2):
        for helper in (tmp_path / "part.py", tmp_path / "lib/inner.py"):
            helper.write_text(f"ARM = {arm}")
            os.utime(helper, (1e9, 1e9))
            if arm == 1:
                py_compile.compile(helper)
        assert simulate(code).runs("shop", "label").plays[0, arm] == 300
        keys.add(load_design(tmp_path / "s.yaml").experiments[0].key)
    assert len(keys) == 2
    assert sys.path == search_path


def test_two_policies_keep_their_own_helpers_of_one_name(tmp_path):
    late = PLAIN.replace("from helper import ARM\n", "")
    late = late.replace("        return ARM", "        from helper import ARM\n        return ARM")
    for arm in (1, 2):
        (tmp_path / str(arm)).mkdir()
        (tmp_path / f"{arm}/mine.py").write_text(late)
        (tmp_path / f"{arm}/helper.py").write_text(f"ARM = {arm}")
    study = small_study(
        policies={f"p{arm}": {"algorithm": f"{arm}/mine.py:Mine"} for arm in (1, 2)}
    )
    study["instances"]["shop"]["budget"] = 1000
    results = duelbudget.simulate(duelbudget.load(write_study(tmp_path / "s.yaml", study)))
    assert results.runs("shop", "p1").plays[0].tolist() == [300, 300, 0]
    assert results.runs("shop", "p2").plays[0].tolist() == [300, 0, 300]


def test_a_run_cannot_change_what_the_next_one_is_given(simulate):
    spoil = "other.pop() if setting.budget[0] else 2, 0; setting.budget[0] = 0"
    plays = (
        simulate(PLAIN.replace("other, 0", spoil), other={"grid": [[0, 1]]})
        .runs("shop", "label")
        .plays
    )
    assert plays.tolist() == [[0, 300, 300]] * 6


def test_the_compiled_form_runs_and_may_allocate(simulate):
    plays = simulate(COMPILED, "mine.py").runs("shop", "label").plays
    assert np.argmax(plays.sum(axis=0)) == 0


PLACE = "policy label on shop: mine.py:Mine, in round 7 of repetition 0 with seed 3,"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ARM, self", "3 * (self.round == 7), self", f"{PLACE} chose arms (3, 0)"),
        ("ARM, self", "-(self.round == 7), self", f"{PLACE} chose arms (-1, 0)"),
        ("ARM, self", "10**30 * (self.round == 7), self", PLACE),
        ("ARM, self", "0.5 if self.round == 7 else 0, self", f"{PLACE} raised TypeError"),
        ("pass", "1 / (7 - self.round)", "ZeroDivisionError: division by zero (mine.py, line 12)"),
        ("class Mine:", "class Mine:\n    nanoseconds = 5", "must be a function or static method"),
        ("def update", "def learn", "mine.py:Mine has no `update`"),
        ("class Mine", "class Mien", "mine.py defines no 'Mine'. Did you mean 'Mien'?"),
        ("class Mine", "import numpy\nclass Ours", "defines no 'Mine'. Choose from 'Ours'."),
        ("other=0", "other", "missing a required argument: 'other'"),
        ("from helper", "from nowhere", "mine.py failed to load: ModuleNotFoundError"),
    ],
)
def test_a_fault_in_a_plain_policy_is_named(simulate, old, new, message):
    with pytest.raises(duelbudget.InputError) as refusal:
        simulate(PLAIN.replace(old, new))
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("line", "right"),
    [
        ("def updte_late(self, ticket, won, u, v): pass", "update_late"),
        ("def udpate_late(self, ticket, won, u, v): pass", "update_late"),
        ("def nanosecond(arms, resources): return 1", "nanoseconds"),
        ("def warmstart(*arguments): pass", "warm_start"),
        ("def log_value(): pass", "log_values"),
        ("TAKE_DELAY = False", "TAKES_DELAY"),
        ("contextual = True", "CONTEXTUAL"),
        ("aim = 'copeland'", "AIM"),
    ],
)
def test_a_misspelt_optional_name_is_refused_in_either_form(simulate, line, right):
    for code, algorithm in (f"{PLAIN}    {line}", "mine.py:Mine"), (COMPILED + line, "mine.py"):
        with pytest.raises(duelbudget.InputError, match=f"Did you mean `{right}`"):
            simulate(code, algorithm)


def test_a_policys_own_helpers_may_be_named_like_optional_steps(simulate):
    helpers = """\
        self.update_state(x, y, u, v)

    def update_state(self, x, y, u, v): pass
    def update_rate(self): pass
    def count_wins(self, arm): pass
    def _warm_start(self, earlier): pass
"""
    assert simulate(PLAIN + helpers).runs("shop", "label").plays[0].tolist() == [300, 0, 300]


def test_numbas_own_configuration_can_switch_off_compiling(tmp_path):
    (tmp_path / ".numba_config.yaml").write_text("disable_jit: 1")
    study = small_study(policies={"label": {"algorithm": "mine.py"}})
    write_study(tmp_path / "s.yaml", study)
    (tmp_path / "mine.py").write_text(COMPILED.replace("+= won", "+= won; print('in', {x})"))
    code = "import duelbudget; duelbudget.simulate(duelbudget.load('s.yaml'))"
    assert "in {" in subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)


def test_runs_are_refused_if_a_file_that_they_read_changes_meanwhile(simulate, tmp_path):
    (prior := tmp_path / "prior.txt").write_text("1")
    read_and_have_edited = f"open('{prior}').close(); __import__('os').system('echo 1 >> {prior}')"
    with pytest.raises(duelbudget.InputError, match="a file that it reads changed while it ran"):
        simulate(PLAIN.replace("other, 0", f"other, 0; {read_and_have_edited}"))


def test_a_parameter_that_the_class_lacks_is_refused(simulate):
    with pytest.raises(duelbudget.InputError, match=r"no parameter 'othr'\. Did you mean 'other'"):
        simulate(PLAIN, othr=1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("wins[x]", "wins[x + 3]", "in round 1 of repetition 0 with seed 3, raised IndexError"),
        ("@kernel\ndef update", "def update", "`update` is not a kernel. Mark it with @kernel"),
        ("+= won", "+= start(1, 2)", r"at mine.py, line 13, `wins\[x\] .*`start` is not a kernel"),
        ("+= won", "+= wins.wins", "at mine.py, line 13, .*Unknown attribute 'wins'"),
        ("+= won", "+= np.sqrt('a')", r"at mine.py, line 13, .*sqrt\(Literal"),
        ("    wins[x] += won", "    import os", "at mine.py, line 13"),
    ],
)
def test_a_fault_in_a_compiled_policy_is_named(simulate, old, new, message):
    with pytest.raises(duelbudget.InputError, match=message):
        simulate(COMPILED.replace(old, new), "mine.py")


def test_check_compiles_a_users_policy(tmp_path):
    (tmp_path / "mine.py").write_text(COMPILED.replace("+= won", "+= wins.wins"))
    study = small_study(policies={"label": {"algorithm": "mine.py"}})
    loaded = duelbudget.load(write_study(tmp_path / "s.yaml", study))
    with pytest.raises(duelbudget.InputError, match=r"compiled at mine\.py, line 13"):
        list(describe_study(loaded))
