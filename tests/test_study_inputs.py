"""What loading a study reads, how often it does, and what a case's key depends on."""

import gzip
import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from workflows import rows, small_study, snakemake, write_study

import duelbudget
from duelbudget import InputError
from duelbudget.sources import file_sources, situation_votes
from duelbudget.study.load import load_design

VOTES = "winner,loser\n" + "a,b\n" * 3 + "b,a\n"
SIZE = {"horizon": 100, "budget": 100}
WORLD = """
from pathlib import Path
import numpy as np

def measured():
    p = float(Path(__file__).with_name("chance.txt").read_text())
    return [[0.5, p], [1 - p, 0.5]]

def noisy(noise):
    print("called with", noise)
    p = 0.5 + (noise * np.random.default_rng().random() if noise > 0 else 0)
    return [[0.5, p], [1 - p, 0.5]]
"""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "world.py").write_text(WORLD)
    for name in ("v.csv", "w.csv"):
        (tmp_path / name).write_text(VOTES)
    (tmp_path / "c.csv").write_text("arm,cost\na,1\nb,2\n")

    def write(**keys):
        policies = {"uniform": {"algorithm": "uniform"}}
        instances = {"it": SIZE | {"costs": {"mean": 0.1}} | keys}
        return write_study(
            tmp_path / "study.yaml", small_study(instances=instances, policies=policies)
        )

    return write


def test_contexts_draws_and_budgets_share_what_is_read_from_a_file(study, monkeypatch):
    reads, find = Counter(), file_sources.table_source

    def counted(options, folders):
        reads[options.file] += 1
        return find(options, folders)

    monkeypatch.setattr(file_sources, "table_source", counted)
    contexts = {
        name: {"preferences": {"file": file}, "costs": {"file": "c.csv"}}
        for name, file in {"x": "v.csv", "y": "w.csv", "z": "v.csv"}.items()
    }
    duelbudget.load(study(contexts=contexts, posterior_draws=3, budget=[50, 100]))
    assert reads == {"v.csv": 1, "w.csv": 1, "c.csv": 1}


def test_a_sweep_of_costs_fits_its_contexts_once(study, tmp_path, monkeypatch):
    fits, fit = [], situation_votes.fit_contexts
    monkeypatch.setattr(situation_votes, "fit_contexts", lambda *a: fits.append(a) or fit(*a))
    (tmp_path / "v.csv").write_text("winner,loser,who\na,b,x\nb,a,y\n")
    costs = {"generator": "tied", "seed": [1, 2, 3]}
    duelbudget.load(study(preferences={"file": "v.csv", "context": "who"}, costs=costs))
    assert len(fits) == 1


@pytest.mark.parametrize("key", ["mean", "mean_y"])
def test_a_list_of_costs_for_a_files_arms_is_warned_of(study, key):
    costs = {"mean": {"a": 1, "b": 2}, key: [3, 4]}
    warnings = duelbudget.load(study(preferences={"file": "v.csv"}, costs=costs)).warnings
    assert f"as 'a: 3', 'b: 4'. To be sure, write `{key}` as a mapping" in " ".join(warnings)


def test_a_generator_is_called_once_a_point_and_again_at_the_ends(study, capsys):
    generator = {"generator": "world.py:noisy", "noise": [0, -1, -2, -3]}
    seeds = {"generator": "independent", "seed": [1, 2, 3]}
    duelbudget.load(study(preferences=generator, costs=seeds, horizon=[10, 20]))
    calls = [line.split()[-1] for line in capsys.readouterr().out.splitlines()]
    assert calls == ["0", "-1", "-2", "-3", "0", "-3"]


@pytest.mark.parametrize("noise", [[0, 0.1], [0.1, 0]])
def test_a_generator_without_a_seed_is_refused_at_either_end(study, noise):
    with pytest.raises(
        InputError, match=r"line 10, instances.it.preferences.generator: it returned"
    ):
        duelbudget.load(study(preferences={"generator": "world.py:noisy", "noise": noise}))


def test_the_workflow_tracks_a_generators_data_file_and_names_a_missing_seed(study, tmp_path):
    path, data = study(preferences={"generator": "world.py:measured"}), tmp_path / "chance.txt"
    for chance in ("0.75", "0.25"):
        data.write_text(chance)
        snakemake(tmp_path, "results/study/tables/arms.csv")
        assert rows(tmp_path / "results/study/matrices/it.csv")[0]["2"] == chance
    assert str(data) in load_design(path).inputs
    study(preferences={"generator": "world.py:noisy", "noise": 0.1})
    assert "Give it a `seed`" in snakemake(tmp_path, succeeds=False)


def test_a_cases_key_follows_contents_and_not_paths(study, tmp_path):
    def key(**keys):
        return load_design(study(**{"preferences": {"file": "v.csv"}} | keys)).problems[0].key

    first = key()
    assert key(preferences={"file": "w.csv"}) == key(delay=0, repetitions=2) == first
    others = [
        key(preferences={"file": "v.csv", "rename": {"a": "c"}}),
        key(costs={"mean": 0.2}),
        key(costs={"by_resource": {"usd": {"mean": 0.1}}}),
        key(costs={"by_resource": {"usd": {"mean": 0.2}}}),
        key(posterior_draws=2),
        *(key(**{name: 7}) for name in ("horizon", "budget", "delay", "batch")),
    ]
    (tmp_path / "v.csv").write_text(VOTES + "a,b\n")
    assert len({first, key(), *others}) == len(others) + 2


def test_the_order_of_a_mapping_is_in_the_key_only_where_it_changes_the_costs(study, tmp_path):
    (tmp_path / "log.csv").write_text("x,y,paid_x,paid_y\na,b,1,2\nb,a,3,4\n")

    def loaded(**costs):
        found = duelbudget.load(study(preferences={"file": "v.csv"}, costs=costs))
        return found._design.problems[0].key, found.problem(
            "it"
        ).costs.observations.ravel().tolist()

    assert loaded(mean={"a": 1, "b": 2}) == loaded(mean={"b": 2, "a": 1})
    key, rows_drawn_from = loaded(file="log.csv", pairs={"x": "paid_x", "y": "paid_y"})
    other_key, other_rows = loaded(file="log.csv", pairs={"y": "paid_y", "x": "paid_x"})
    assert (rows_drawn_from, other_rows) == ([1, 4, 3, 2], [4, 1, 2, 3])
    assert key != other_key


def test_two_dataframes_are_two_sources():
    frames = {"one": ["a", "a", "a", "b"], "two": ["a", "b", "b", "b"]}
    instances = {}
    for label, winners in frames.items():
        votes = pd.DataFrame(
            {"winner": winners, "loser": [{"a": "b", "b": "a"}[w] for w in winners]}
        )
        instances[label] = SIZE | {"preferences": {"votes": votes}, "costs": {"mean": 0.1}}
    loaded = duelbudget.load({"instances": instances})
    assert [loaded.problem(label).preferences.matrix[0, 1] for label in frames] == [0.75, 0.25]


def test_a_campaigns_file_is_called_one_whatever_its_name(tmp_path):
    for name in ("pay.db", "pay.yaml"):
        with closing(sqlite3.connect(tmp_path / name)) as database:
            database.execute("CREATE TABLE duels (id)")
        with pytest.raises(InputError, match=f"SQLite database.*campaign export .*{name} --format"):
            duelbudget.load(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("votes.csv", VOTES.encode(), "votes.csv is a data file, not a study. A study is a YAML"),
        ("V.XLSX", b"PK\x03\x04\x14\0", "is a data file, not a study"),
        ("votes.jsonl", b'{"winner": "a"}\n' * 2, "is a data file, not a study"),
        ("votes.json", b'[{"winner": "a"}]', "is not a study: it has no `key: value` pairs. A"),
        ("matrix.txt", b"0.5 0.6\n0.4 0.5\n", "is not a study: it has no `key: value` pairs. A"),
        ("votes.gz", gzip.compress(VOTES.encode(), mtime=0), "is a binary file, not a study"),
        ("paper.pdf", b"%PDF-1.4\n" + b" " * 50_000 + b"\0", "is a binary file, not a study"),
        ("matrix", np.eye(2).tobytes(), "is a binary file, not a study"),
        ("s.yaml", "seed: 1\ndescription: café\n".encode("cp1252"), "line 2: this is not UTF-8"),
        ("s.yaml", "seed: 1\n".encode("utf-16-le"), "line 1: this is not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_another_kind_of_file_is_named_for_what_it_is(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError) as refusal:
        duelbudget.load(tmp_path / name)
    assert message in str(refusal.value)
    assert ("UTF-8" in str(refusal.value)) == name.endswith(".yaml")


def test_a_fault_in_the_costs_of_votes_is_placed_at_its_key(study, tmp_path):
    (tmp_path / "c.csv").write_text("arm,cost\na,1\nb,oops\n")
    with pytest.raises(InputError, match=r"instances\.it\.costs: c\.csv: row 3"):
        duelbudget.load(study(preferences={"file": "v.csv"}, costs={"file": "c.csv"}))


def test_a_built_in_policy_adds_no_input(tmp_path):
    policies = {name: {"algorithm": name} for name in ("paced_thompson", "dts")}
    path = write_study(tmp_path / "s.yaml", small_study(policies=policies))
    assert list(load_design(path).inputs) == [str(path)]
