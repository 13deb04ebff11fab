"""What index.html makes of the folders that lie beside it."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from problems import ROOT

from duelbudget.api.front_page import HEADLINE, is_outdated, where_to_start, write_front_page
from duelbudget.pipeline.layout import LAYOUT, PLAN
from duelbudget.report.page import Headline, PageFigure
from duelbudget.support.files import write_json, write_text
from duelbudget.support.fingerprint import file_digest


def finish(results, name, **headline):
    folder, study = results / name, write_text(results.parent / f"{name}.yaml", "seed: 1")
    headline = Headline(findings=[f"Found in {name}."], **headline)
    write_json(folder / PLAN, {"layout": LAYOUT, "study": f"../../{study.name}"})
    write_json(folder / "manifest.json", {"study": {"description": ""}})
    write_json(folder / HEADLINE, {"study_sha256": file_digest(study), "headline": headline})
    write_text(folder / "report.html", "")
    write_front_page(results)


def page(results):
    write_front_page(results)
    assert not is_outdated(results)
    return (results / "index.html").read_text()


@pytest.fixture
def results(tmp_path):
    return tmp_path / "results"


def test_the_papers_figures_come_first_and_lead_to_algorithm_1(results):
    figures = [PageFigure(f"figure_{n}", "", "", 9, 9, None) for n in (1, 2)]
    finish(results, "a")
    finish(results, "published", role="published", caution="Other rules.", figures=figures)
    assert "<code>duelbudget run paper</code>" in page(results)
    finish(results, "paper", role="paper")
    marks = "Other rules.", 'see <a href="paper/report.html">', "Figure 1", "Figure 2"
    places = [page(results).index(mark) for mark in (*marks, "Found in paper.", "Found in a.")]
    assert places == sorted(places)


def test_the_bytes_depend_on_the_studies_alone(tmp_path):
    names = ["b", "#1 <b>?", "a"]
    for place, order in (("one", names), ("two", names[::-1])):
        for name in order:
            finish(tmp_path / place / "results", name, description="a\r\nb")
    text = page(tmp_path / "one/results")
    assert text == page(tmp_path / "two/results")
    assert 'href="%231%20%3Cb%3E%3F/report.html"' in text
    assert "<b>" not in text


def test_only_finished_and_current_studies_have_a_finding(results):
    for name in ("kept", "deleted", "withdrawn", "edited", "moved", "damaged"):
        finish(results, name)
    shutil.rmtree(results / "deleted")
    (results / "withdrawn/report.html").unlink()
    (results.parent / "edited.yaml").write_text("seed: 2")
    (results.parent / "moved.yaml").unlink()
    (results / "damaged/manifest.json").write_text("[")
    write_text(results / "notes/report.html", "The user's own.")
    shutil.copytree(ROOT / "tests/fixtures/release-811b488/cafe", results / "cafe")
    assert is_outdated(results)
    text = page(results)
    assert text.count("Found in") == 2
    for name in ("kept", "moved", "edited", "cafe"):
        assert f'"{name}/report.html"' in text
    assert text.count("<section") == 4
    assert "study file has changed" in text


def test_a_folder_without_studies_gets_no_page_and_keeps_no_finding(results):
    write_front_page(results)
    assert not results.exists()
    finish(results, "a")
    shutil.rmtree(results / "a")
    assert "No study in this folder is finished" in page(results)


@pytest.mark.parametrize("change", [lambda _: b"\xff mine", lambda _: b"", lambda t: b"Hi" + t])
def test_a_page_that_the_user_wrote_or_edited_is_kept(results, change):
    finish(results, "a")
    index = results / "index.html"
    assert where_to_start(results) == f"The front page is {index}"
    index.write_bytes(own := change(index.read_bytes()))
    finish(results, "b")
    assert index.read_bytes() == own
    assert "is your own" in where_to_start(results)


def test_a_link_of_that_name_is_kept(results):
    results.mkdir()
    (results / "index.html").symlink_to("elsewhere.html")
    finish(results, "a")
    assert (results / "index.html").is_symlink()


def test_studies_that_end_together_are_all_listed(results):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: finish(results, name), "abcdef"))
    assert (results / "index.html").read_text().count("Found in") == 6
