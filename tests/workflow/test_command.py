"""The installed command: from a wheel, outside the checkout, with no environment activated."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from html.parser import HTMLParser

import pytest
from problems import ROOT
from workflows import SHOP, rows, snakemake, write_study

NAMES = ["a_$1 & 50%", "<b>", "=1+1", "../x", "$(touch pwned)", "_$x^$"]


@pytest.fixture(scope="module")
def duelbudget(tmp_path_factory):
    home = tmp_path_factory.mktemp("installed") / "an environment"
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "wheel", *offline, "--wheel-dir", home, ROOT], check=True)
    install = ["--python", home / "bin/python", "install", *offline, *home.glob("*.whl")]
    subprocess.run([*pip, *install], check=True)
    # The dependencies are borrowed. A .pth file's folders are not searched for more .pth files,
    # so the checkout stays out of sight.
    (site,) = home.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def run(folder, *arguments, succeeds=True):
        done = subprocess.run(
            [home / "bin/duelbudget", *arguments],
            cwd=folder,
            env={"PATH": "/usr/bin:/bin", "HOME": os.environ.get("HOME", str(home))},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        assert "Traceback" not in done.stdout
        return done.stdout

    return run


def test_init_check_run(duelbudget, tmp_path):
    duelbudget(tmp_path, "init")
    assert "exists already" in duelbudget(tmp_path, "init", succeeds=False)
    # 0.05 a play buys a third of premium and two thirds of standard: 4000 × 0.6.
    check = duelbudget(tmp_path, "check", "study.yaml")
    assert "2400.0, from the mix premium 33.3%, standard 66.7%" in check

    assert "This was a dry-run" in duelbudget(tmp_path, "run", "study.yaml", "--dry-run")
    assert not (tmp_path / "results/study/tables").exists()
    # From the checkout, whose loops are compiled already. `awkward` runs the installed command.
    command = [sys.executable, "-m", "duelbudget", "run", "study.yaml", "--cores", "2"]
    output = subprocess.check_output(command, cwd=tmp_path, stderr=subprocess.STDOUT, text=True)
    for expected in ("(100%) done", "Borda regret", "paced_thompson", "results/study/report.html"):
        assert expected in output
    budgets = rows(tmp_path / "results/study/tables/budgets.csv")[0]
    assert (budgets["resource"], budgets["budget"]) == ("cost (dollars)", "200")


def test_a_bundled_study_runs_by_name(duelbudget, tmp_path):
    target = "elsewhere/published/tables/opt.csv"
    duelbudget(tmp_path, "run", "published", target, "--config", "results=elsewhere")
    assert float(rows(tmp_path / target)[0]["opt"]) == pytest.approx(6026.9953)
    assert "'published'" in duelbudget(tmp_path, "run", "publishd", succeeds=False)


def test_the_llmfao_study_needs_no_network_once_its_files_are_in_place(
    duelbudget, tmp_path, shared_data
):
    (tmp_path / "data/raw").mkdir(parents=True)
    (tmp_path / "data/raw/llmfao").symlink_to(shared_data / "llmfao")
    assert "784 of 1,711 pairs were never compared" in duelbudget(tmp_path, "check", "llmfao")
    snakemake(tmp_path, study="llmfao")  # from the checkout, whose loops are compiled already
    results = tmp_path / "results/llmfao"
    assert len(rows(results / "matrices/llmfao.csv")) == 59
    assert (results / "figures/quality_cost.png").is_file()
    condorcet = [row for row in rows(results / "tables/regret.csv") if row["objective"] != "borda"]
    assert {row["regret_mean"] for row in condorcet} == {""}


@pytest.fixture(scope="module")
def awkward(duelbudget, tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward") / "it's a $HOME; café"
    instance = SHOP | {"preferences": SHOP["preferences"] | {"arms": NAMES[:3]}}
    study = {
        "description": "<script>document.title = 'pwned'</script>",
        "repetitions": 1,
        "instances": {"../x": instance, NAMES[4]: instance | {"budget": [100, 200]}},
        "policies": {name: {"algorithm": "uniform"} for name in NAMES},
    }
    write_study(folder / "my $(touch pwned) study.yaml", study)
    duelbudget(folder, "run", "my $(touch pwned) study.yaml", "--results", "out: here")
    return folder / "out: here/my $(touch pwned) study"


def test_awkward_names_stay_text_in_paths_and_commands(awkward):
    everything = list(awkward.parents[2].rglob("*"))
    assert not [path for path in everything if path.name in ("pwned", "x.csv")]
    assert len(list((awkward / "matrices").iterdir())) == 2
    table = rows(awkward / "tables/regret.csv")
    assert {row["policy"] for row in table} == {*NAMES, "'=1+1"} - {"=1+1"}
    assert {row["reward_sd"] for row in table} == {""}
    manifest = json.loads((awkward / "manifest.json").read_text())
    assert (manifest["format_version"], manifest["study"]["seed"]) == (1, 0)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_report_stands_alone_in_a_browser(awkward, tmp_path):
    shutil.copy(awkward / "report.html", tmp_path)
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={tmp_path / 'profile'}"]
    browse = ["chromium", *flags, "--dump-dom", (tmp_path / "report.html").as_uri()]
    page = Page(subprocess.run(browse, capture_output=True, text=True, timeout=120).stdout)

    assert set(NAMES) <= set(page.texts)
    tags = [tag for tag, _ in page.tags]
    assert not {"b", "script", "link"} & set(tags)
    assert tags.count("figcaption") == len(list((awkward / "figures").glob("*.png"))) > 5
    addresses = [keys.get("src") or keys.get("href") for _, keys in page.tags]
    assert all(address.startswith(("data:image/png", "#")) for address in addresses if address)
