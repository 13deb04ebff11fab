"""Sizes, and text that stays on the page and clear of other text."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from figure_studies import RUNS_MARGIN, MadeUp, page_size, text_faults
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.font_manager import FontProperties
from PIL import Image
from workflows import SHOP

from duelbudget.report.figures.text import width_of, wrap
from duelbudget.report.names import MATH, wrapped

UNIFORM = {"algorithm": "uniform"}
LONG = "a model with a very long name, in its second version"
LONG_ARMS = SHOP | {"preferences": SHOP["preferences"] | {"arms": [LONG, "b", "$5 or $6"]}}
CROWDED = {
    "instances": {LONG: LONG_ARMS, "shop": LONG_ARMS, "long_run": SHOP | {"horizon": 200_000}},
    "policies": {LONG: UNIFORM, "short": UNIFORM},
}


@pytest.mark.parametrize("name", ["regret_borda", "final_regret_borda", "matrix_shop"])
def test_the_width_is_exact_and_cuts_nothing_off(tmp_path, name):
    rendered = MadeUp(tmp_path, **CROWDED, style={"width": 3.25}).write(name)
    assert page_size(rendered.files[0])[0] == 3.25 * 72
    assert not rendered.warnings
    with Image.open(rendered.files[1]) as image:
        assert image.width == 3.25 * round(image.info["dpi"][0])
        page = np.asarray(image.convert("L"))
    assert min(page[0].min(), page[-1].min(), page[:, 0].min(), page[:, -1].min()) == 255


@pytest.mark.parametrize("name", ["regret_borda", "final_regret_borda", "quality_cost"])
def test_long_names_in_narrow_panels_never_overlap(tmp_path, name):
    figure = MadeUp(tmp_path, **CROWDED, style={"width": 3.25, "columns": 2}).figure(name)
    assert text_faults(figure) == []


def test_a_long_name_is_shortened_around_its_mathematics(tmp_path):
    style = {"width": 3.25, "names": {"uniform": f"$a + b$, {LONG}"}}
    figure = MadeUp(tmp_path, style=style).figure("final_regret_borda")
    name = figure.axes[0].get_yticklabels()[0].get_text()
    assert name.startswith("$a + b$") and "…" in name
    assert text_faults(figure) == []


def test_without_a_width_a_figure_grows_to_hold_its_names(tmp_path):
    figure = MadeUp(tmp_path, policies={"W" * 50: UNIFORM}).figure("final_regret_borda")
    (panel,) = figure.axes
    assert panel.get_yticklabels()[0].get_text() == "W" * 50
    assert panel.bbox.width / figure.dpi > 2.5


def test_no_row_loses_its_name_to_a_small_height(tmp_path):
    policies = {f"policy {number}": UNIFORM for number in range(20)}
    study = MadeUp(tmp_path, policies=policies, style={"width": 3.25, "height": 2.4})
    figure = study.figure("final_regret_borda")
    assert {label.get_text() for label in figure.axes[0].get_yticklabels()} == set(policies)
    assert text_faults(figure) == []


def test_text_with_no_room_is_reported(tmp_path):
    rendered = MadeUp(tmp_path, style={"width": 1, "height": 1, "font_size": 20}).write("spend")
    assert page_size(rendered.files[0]) == (72, 72)
    assert [text[:37] for text in rendered.warnings] == ["Figure 'spend': its text does not fit"]


@given(st.text("aW_ $\\", max_size=40), st.floats(20, 200))
def test_wrapping_keeps_every_letter_and_fits_the_room(words, room):
    font = FontProperties(size=8)
    lines = wrap(words, font, room)
    assert "".join(lines.split()) == "".join(words.split())
    assert width_of(lines, font) <= room


@pytest.mark.parametrize(
    ("words", "lines"),
    [
        ("one two three", ["one two", "three"]),
        ("a long_label_of_ours", ["a", "long_", "label_", "of_ours"]),
        ("abcdefghij\nk", ["abcdefg", "hij", "k"]),
        (f"at {MATH}a + b + c{MATH}", ["at", f"{MATH}a + b + c{MATH}"]),
    ],
)
def test_lines_break_at_spaces_first_and_never_in_a_formula(words, lines):
    assert list(wrapped(words, len, 7)) == lines


def test_another_process_writes_the_same_bytes(tmp_path):
    code = (
        "import sys, pathlib, figure_studies, figures.test_layout as tests;"
        "figure_studies.MadeUp(pathlib.Path(sys.argv[1]), **tests.CROWDED).write('quality_cost')"
    )
    subprocess.run(
        [sys.executable, "-c", code, tmp_path], cwd=Path(__file__).parents[1], check=True
    )
    for file in MadeUp(tmp_path, **CROWDED).write("quality_cost", "again").files:
        assert file.read_bytes() == (tmp_path / "figures" / file.name).read_bytes()


def test_a_mean_is_written_only_where_its_panel_has_room(tmp_path):
    """The first whisker spans the panel, and the second starts at its edge."""
    policies, style = {"a": UNIFORM, "b": UNIFORM}, {"x_limits": [6.8, 13.3]}
    regrets = {"a": 10.25, "b": 7.5}
    study = MadeUp(tmp_path, lambda policy, _: regrets[policy], policies=policies, style=style)
    figure = study.figure("final_regret_borda")
    assert [text.get_text() for text in figure.axes[0].texts] == ["7.5"]


@pytest.mark.parametrize("name", ["final_regret_borda", "spread"])
def test_a_log_axis_keeps_to_the_means_and_has_two_ticks(tmp_path, name):
    keys = {"style": {"x_scale": "log"}, "figures": {"spread": {"kind": "distribution"}}}
    (panel,) = MadeUp(tmp_path, lambda *_: 100, **keys).figure(name).axes
    low, high = panel.get_xlim()
    assert high / low < 150
    assert sum(low <= tick <= high for tick in panel.get_xticks()) >= 2


def test_a_log_axis_holds_a_whole_whisker_beside_a_regret_below_zero(tmp_path):
    keys = {"policies": {"a": UNIFORM, "b": UNIFORM}, "style": {"x_scale": "log"}}
    study = MadeUp(tmp_path, lambda policy, _: {"a": -9, "b": 10}[policy], **keys)
    (panel,) = study.figure("final_regret_borda").axes
    assert 0 < panel.get_xlim()[0] < 10 - RUNS_MARGIN
