"""The pages of a recommendation among 59 arms, as Chromium lays them out."""

import html
import json
import os
import re
import shutil
import subprocess
from itertools import pairwise

import pytest
from matplotlib.figure import Figure
from workflows import write_study

import duelbudget
from duelbudget.report.excerpts import excerpts
from duelbudget.report.page import Notes, Page, page_figure, render_front_page, render_page
from duelbudget.report.study_page import headline, study_page

ARMS = [f"A language model with a long name, number {n}" for n in range(59)]
# The pages allow no script, so each is measured from outside, in a frame of the screen's width.
MEASURE = """<script>onload = () => {
  const found = [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => {
    const all = selector => [...page.querySelectorAll(selector)];
    const hides = box => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight;
    return {
      width: page.documentElement.scrollWidth,
      hiding: all("details[open] .scroll, .wide").filter(hides).length,
      figures: all("figure img").map(image => image.height),
      rows: all("details[open] tbody tr").filter(row => row.innerText.includes("long name")).length,
    };
  });
  document.body.textContent = JSON.stringify(found);
}</script>"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    ring = pairwise([*ARMS, ARMS[0]])  # so there is no Condorcet winner
    (folder / "votes.csv").write_text("winner,loser\n" + "".join(f'"{a}","{b}"\n' for a, b in ring))
    costs = {"mean": {arm: 1000 + 100 * place for place, arm in enumerate(ARMS)}}
    shop = {"preferences": {"file": "votes.csv"}, "costs": costs, "horizon": 9, "budget": 5e4}
    study = {"instances": {"shop": shop}, "policies": {"u": {"algorithm": "uniform"}}}
    results = duelbudget.simulate(duelbudget.load(write_study(folder / "study.yaml", study)))
    steps = [vars(output.notes) for output in results._outputs]
    notes = Notes.from_json(steps)
    notes.excerpts = [e for output in results._outputs for t in output.tables for e in excerpts(t)]
    results.figure("budget_curve_shop").savefig(png := folder / "budget_curve_shop.png")
    design = results.study._design
    manifest = {"study": design.study, "inputs": [], "versions": {}, "runs": 1, "code": ""}
    drawn = [page_figure(png, "", "shop")]
    page = study_page(design, manifest | {"format_version": 1}, notes, drawn)
    return render_page(page), render_front_page([("study", headline(design, page))])


def test_warnings_about_regret_wait_for_the_simulation(pages):
    choice, simulation = pages[0].split('<h2 id="tables">')
    assert "pairs were never compared" in choice
    assert "Condorcet reward" not in choice
    assert "so Condorcet reward and regret do not exist" in simulation


def measured(pages, tmp_path):
    frames = (
        f'<iframe style="width: {width}px" srcdoc="{html.escape(page)}"></iframe>'
        for page in pages
        for width in (390, 1400)
    )
    (file := tmp_path / "frames.html").write_text(f"<!doctype html>{MEASURE}{''.join(frames)}")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", "--hide-scrollbars"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={tmp_path / 'profile'}"]
    browse = ["chromium", *flags, "--dump-dom", file.as_uri()]
    shown = subprocess.run(browse, capture_output=True, text=True, timeout=120).stdout
    return json.loads(re.search("<body>(.*)</body>", shown)[1])


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_row_of_panels_stays_readable_on_a_phone(tmp_path):
    Figure((7.4, 3), dpi=200).savefig(png := tmp_path / "history.png")
    page = render_page(Page("", Notes(), main_figure=page_figure(png, "", None)))
    phone, desk = measured([page], tmp_path)
    assert (phone["width"], phone["hiding"], desk["hiding"]) == (390, 1, 0)
    assert phone["figures"][0] >= 240
    assert "Scroll sideways" in page


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_nothing_is_off_the_screen(pages, tmp_path):
    found = measured(pages, tmp_path)
    assert [(each["width"], each["hiding"]) for each in found] == [(390, 0), (1400, 0)] * 2
    assert all(each["rows"] >= len(ARMS) for each in found[:2])
