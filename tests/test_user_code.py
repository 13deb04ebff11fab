"""A user's file leaves the host's imports alone, and all that it reads is tracked."""

import hashlib
import importlib
import pickle
import shutil
import sys
import threading
from importlib.machinery import SourceFileLoader
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

from duelbudget.engine.user_code import changed_dependencies, load_user_code
from duelbudget.support.errors import InputError

HERE = "from pathlib import Path\nHERE = Path(__file__).parent\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Writes files under `policy/`, and loads `mine.py`. The working directory is above it."""
    monkeypatch.chdir(tmp_path)

    def with_files(code, **others):
        for name, text in {"mine": HERE + code, **others}.items():
            file = tmp_path / "policy" / f"{name}.py"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        return load_user_code(tmp_path / "policy/mine.py")

    return with_files


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A folder of the host program's, on `sys.path`."""
    (folder := tmp_path / "host").mkdir()
    monkeypatch.syspath_prepend(folder)
    yield folder
    for file in folder.iterdir():
        sys.modules.pop(file.stem, None)


def in_another_thread(function):
    results = []
    thread = threading.Thread(target=lambda: results.append(function()))
    thread.start()
    thread.join()
    return results[0]


def test_the_hosts_modules_and_reads_stay_its_own_while_a_policy_is_active(load, host):
    for name in ("helpers", "later"):
        (host / f"{name}.py").write_text("WHOSE = 'host'")
    before, get_code = importlib.import_module("helpers"), SourceFileLoader.get_code
    text = "import importlib, helpers, later\nsame = importlib.import_module('helpers')"
    code = load(text, helpers="WHOSE = 'policy'", later="WHOSE = 'policy'")
    assert (code.module.same.WHOSE, code.module.same) == ("policy", code.module.helpers)
    with code.active():
        assert SourceFileLoader.get_code is get_code
        assert in_another_thread(lambda: importlib.import_module("helpers")) is before
        later = in_another_thread(lambda: importlib.import_module("later"))
        in_another_thread(lambda: sys.path.append("elsewhere"))
        (host / "later.py").read_text()
    assert (later.WHOSE, sys.modules["later"], sys.modules["helpers"]) == ("host", later, before)
    assert sys.path[-1] == "elsewhere"
    assert list(code.dependencies()) == ["helpers.py", "later.py", "mine.py"]


def test_packages_of_helpers_import_as_usual(load):
    files = {
        "lib/__init__": "from .a import A\n__all__ = ['A', 'b']",
        "lib/a": "from . import c\nA = c.C",
        "lib/b": "import lib.deep.d\nB = lib.deep.d.D",
        "lib/c": "C = 1",
        "lib/deep/d": "from ..c import C\nD = C + 1",
    }
    code = load("from lib import *\nimport lib.deep.d as d\nfound = A, b.B, d.D", **files)
    assert code.module.found == (1, 2, 2)
    assert set(code.dependencies()) == {"mine.py", *(f"{name}.py" for name in files)}
    assert "lib" not in sys.modules


def test_a_pickle_finds_a_helpers_class_by_its_plain_name(load, tmp_path, monkeypatch):
    helper = "from dataclasses import dataclass\n@dataclass\nclass Prior:\n    mean: 'float'"
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "priors", module := ModuleType("priors"))
        exec(helper, vars(module))
        (tmp_path / "prior.pkl").write_bytes(pickle.dumps(module.Prior(0.25)))
    text = "import pickle, priors\nprior = pickle.loads(Path('prior.pkl').read_bytes())"
    code = load(text, priors=helper)
    assert code.module.prior == code.module.priors.Prior(0.25)
    assert "priors" not in sys.modules


def test_a_fault_in_a_helper_names_its_line(load):
    with pytest.raises(InputError, match=r"ZeroDivisionError.*\(helpers.py, line 2\)"):
        load("import helpers", helpers="\n1 / 0")


def write_table(file, value):
    table = pd.DataFrame({"a": [value]})
    if file.suffix == ".npy":
        np.save(file, table.a)
    else:
        table.to_csv(file, index=False) if file.suffix == ".csv" else table.to_parquet(file)


@pytest.mark.parametrize("place", ["HERE / 'data/%s'", "'policy/data/%s'"])
@pytest.mark.parametrize(
    ("name", "reading"),
    [
        ("p.csv", "with open(%s) as file: file.read()"),
        ("p.csv", "Path(%s).read_text()"),
        ("p.csv", "import numpy; numpy.loadtxt(%s, skiprows=1)"),
        ("p.npy", "import numpy; numpy.load(%s)"),
        ("p.csv", "import pandas; pandas.read_csv(%s)"),
        ("p.parquet", "import pandas; pandas.read_parquet(%s)"),
        ("p.csv", "from pyarrow import csv; csv.read_csv(%s)"),
        ("p.parquet", "import pyarrow.parquet as pq; pq.read_table(%s, columns=['a'])"),
        ("p.parquet", "from pyarrow.parquet import ParquetFile as F; assert isinstance(F(%s), F)"),
    ],
)
def test_a_data_file_is_tracked_early_or_late(load, tmp_path, place, name, reading):
    (file := tmp_path / "policy/data" / name).parent.mkdir(parents=True)
    write_table(file, 1)
    reading %= place % name
    late = load(f"def play():\n    {reading}")
    assert file not in map(type(file), late.hashes)
    late.module.play()
    early = load(reading)
    assert early.hashes[str(file)] == hashlib.sha256(file.read_bytes()).hexdigest()
    read = {key: sha for key, sha in late.dependencies().items() if key != "mine.py"}
    assert changed_dependencies(read, late.path) == []

    write_table(file, 2)
    (changed,) = changed_dependencies(read, late.path)
    assert changed in (f"data/{name}", f"cwd:policy/data/{name}")
    assert load(reading).fingerprint != early.fingerprint


def test_a_moved_folder_has_the_same_dependencies(load, tmp_path):
    (tmp_path / "prior.txt").write_text("1")
    code = load("import scipy, helpers\n(HERE.parent / 'prior.txt').read_text()", helpers="")
    shutil.copytree(tmp_path / "policy", tmp_path / "moved/policy")
    shutil.copy(tmp_path / "prior.txt", tmp_path / "moved")
    moved = load_user_code(tmp_path / "moved/policy/mine.py")
    assert (moved.fingerprint, moved.dependencies()) == (code.fingerprint, code.dependencies())
    assert list(moved.dependencies()) == ["../prior.txt", "helpers.py", "mine.py", "package:scipy"]
    assert moved.dependencies()["package:scipy"] == importlib.import_module("scipy").__version__


def test_a_file_that_changes_between_reads_is_never_current(load, tmp_path):
    code = load("def play(): Path('prior.txt').read_text()")
    for text in "121":
        (tmp_path / "prior.txt").write_text(text)
        code.module.play()
    assert changed_dependencies(code.dependencies(), code.path) == ["cwd:prior.txt"]


def test_a_file_or_module_that_was_missing_counts_once_it_exists(load, tmp_path):
    text = "try: import extra\nexcept ImportError: pass\ntry: open('x.csv')\nexcept OSError: pass"
    code = load(text)
    assert changed_dependencies(code.dependencies(), code.path) == []
    (tmp_path / "x.csv").touch()
    (tmp_path / "policy/extra.py").touch()
    assert changed_dependencies(code.dependencies(), code.path) == ["cwd:x.csv", "package:extra"]


@pytest.mark.parametrize(
    "listing",
    [
        "list(HERE.glob('data/*.csv'))",
        "list(Path('policy').rglob('*.csv'))",
        "list((HERE / 'data').iterdir())",
        "import glob; glob.glob('policy/data/*.csv')",
        "import os; os.listdir(HERE / 'data')",
        "import os; list(os.walk(HERE / 'data'))",
    ],
)
def test_a_file_that_joins_a_listed_folder_is_a_change(load, tmp_path, listing):
    (tmp_path / "policy/data").mkdir(parents=True)
    code = load(listing)
    (tmp_path / "policy/notes.txt").touch()
    assert changed_dependencies(code.dependencies(), code.path) == []
    (tmp_path / "policy/data/new.csv").touch()
    assert load(listing).fingerprint != code.fingerprint


def test_a_database_is_a_dependency_until_the_code_writes_to_it(load):
    code = load("import sqlite3\ndb = sqlite3.connect(HERE / 'log.db')")
    assert "log.db" not in code.dependencies()  # it made the file
    code = load("import sqlite3\ndb = sqlite3.connect(HERE / 'log.db')  # again")
    assert "log.db" in code.dependencies()
    with code.active():
        code.module.db.execute("CREATE TABLE duels (x)")
    assert "log.db" not in code.dependencies()


def test_logs_fonts_and_temporary_files_are_no_dependencies(load, tmp_path):
    (tmp_path / "count.txt").write_text("0")
    code = load(
        "import io, tempfile, matplotlib.figure\n"
        "with open('log.txt', 'a') as log: log.write('loaded')\n"
        "Path('count.txt').write_text(Path('count.txt').read_text() + '0')\n"
        "Path('log%d.txt' % len(list(Path().glob('log*')))).touch()\n"
        "with tempfile.NamedTemporaryFile(dir='.') as file: Path(file.name).read_text()\n"
        "(figure := matplotlib.figure.Figure()).suptitle('text')\n"
        "figure.savefig(io.BytesIO(), format='pdf')"
    )
    assert list(code.dependencies()) == ["mine.py", "package:matplotlib"]


def test_a_policy_with_a_cache_of_its_own_has_one_fingerprint_from_the_start(load, tmp_path):
    text = "kept = HERE / 'kept.txt'\nkept.read_text() if kept.exists() else kept.write_text('1')"
    first = load(text)
    shutil.copytree(tmp_path / "policy", tmp_path / "again")
    assert load_user_code(tmp_path / "again/mine.py").fingerprint == first.fingerprint


@pytest.mark.parametrize("edited", ["lab/__init__.py", "lab-1.0.dist-info/METADATA"])
def test_a_package_that_was_imported_before_is_tracked(load, host, edited):
    files = {"lab/__init__.py": "X = 1.0", "lab-1.0.dist-info/METADATA": "Name: lab\nVersion: 1.0"}
    for name, text in files.items():
        (host / name).parent.mkdir()
        (host / name).write_text(text)
    package = importlib.import_module("lab")
    code = load("import lab")
    assert code.module.lab is package
    assert code.dependencies()["package:lab"].startswith("1.0+")
    (host / edited).write_text(files[edited].replace("1.0", "2.0"))
    assert changed_dependencies(code.dependencies(), code.path) == ["package:lab"]
    assert load("import lab").fingerprint != code.fingerprint


def test_our_own_modules_that_it_imports_are_tracked(load):
    code = load("from duelbudget import kernel, lp\nfrom duelbudget.policies.dts import select")
    ours = ["package:duelbudget.lp", "package:duelbudget.policies.dts"]
    assert list(code.dependencies()) == ["mine.py", *ours]


@pytest.mark.parametrize(
    "test",
    [
        "(HERE / NAME).exists()",
        "Path('policy', NAME).is_file()",
        "os.path.exists(f'{HERE}/{NAME}')",
        "isfile(HERE / NAME)",
    ],
)
def test_a_file_that_the_code_only_looks_for_is_tracked(load, tmp_path, test):
    start = "import os\nfrom os.path import isfile\nNAME = 'prior [1].txt'\n"
    code, file = load(f"{start}def look(): return {test}"), tmp_path / "policy/prior [1].txt"
    for change in (file.touch, file.unlink):
        with code.active():
            code.module.look()
        assert not changed_dependencies(code.dependencies(), code.path)
        change()
        assert changed_dependencies(code.dependencies(), code.path)
    assert sys.getprofile() is None


def test_a_file_that_comes_in_mid_run_and_is_read_leaves_no_usable_run(load, tmp_path):
    code = load("def look(): return (HERE / 'a').exists() and (HERE / 'a').read_text()")
    with code.active():
        code.module.look()
        (tmp_path / "policy/a").write_text("1")
        code.module.look()
    assert changed_dependencies(code.dependencies(), code.path) == ["a"]
