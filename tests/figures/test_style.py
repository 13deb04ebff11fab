import shutil
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from bs4 import BeautifulSoup
from figure_studies import MadeUp, legend_of, page_size
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from workflows import SHOP, small_study, write_study

import duelbudget
from duelbudget.pipeline.keys import step_keys
from duelbudget.report.figures.faults import omissions, stray_names
from duelbudget.report.figures.line_styles import line_style
from duelbudget.report.page import Notes, Page, page_figure, render_page
from duelbudget.report.tables.slopes import slopes
from duelbudget.study.typefaces import installed_fonts

UNIFORM = {"algorithm": "uniform"}
BY_HAND = {"algorithm": "dexp3", "eta": 0.1}


def with_arms(*arms):
    return {"shop": SHOP | {"preferences": SHOP["preferences"] | {"arms": list(arms)}}}


def line_styles(entries, style):
    return {label: line_style(label, entry, style) for label, entry in entries.items()}


def style_of(label):
    return line_style(label, BY_HAND, {})


def test_an_entry_overrides_the_study_key_by_key(tmp_path):
    style = {"width": 3.25, "names": {"uniform": "Coin", "vigilant": "Ours"}, "font": "serif"}
    own = {"width": 5, "height": 2, "names": {"uniform": "Dice"}, "font_size": 10}
    own |= {"legend_order": ["vigilant"], "colours": {"uniform": "teal"}}
    own |= {"y_scale": "log", "y_limits": [0.5, 200], "x_limits": [None, 100]}
    study = MadeUp(tmp_path, style=style, figures={"f": {"kind": "regret", "style": own}})
    assert page_size(study.write("f").files[0]) == (360, 144)
    figure = study.figure("f")
    (panel,) = figure.axes
    assert legend_of(figure)[:2] == ["Ours", "Dice"]
    assert to_hex(panel.lines[0].get_color()) == "#008080"
    assert (panel.get_yscale(), panel.get_ylim(), panel.get_xlim()) == ("log", (0.5, 200), (0, 100))
    label = panel.xaxis.label
    assert (label.get_fontname(), label.get_fontsize()) == ("DejaVu Serif", 10)


def test_full_names_are_a_choice_and_yield_to_names(tmp_path):
    policies = {label: {"algorithm": label} for label in ("dts", "lp_oracle", "uniform")}
    figures = {"f": {"kind": "regret", "style": {"full_names": False}}}
    style = {"full_names": True, "names": {"uniform": "Coin"}}
    study = MadeUp(tmp_path, policies=policies | {"mine": UNIFORM}, style=style, figures=figures)
    assert legend_of(study.figure("spend"))[:4] == ["D-TS", "Optimal mix (oracle)", "mine", "Coin"]
    assert legend_of(study.figure("f"))[:4] == ["dts", "lp_oracle (oracle)", "mine", "Coin"]


def test_panels_follow_columns_and_share_y(tmp_path):
    instances = {"a": SHOP, "b": SHOP | {"horizon": 900}}
    study = MadeUp(tmp_path, instances=instances, style={"columns": 1, "share_y": True})
    upper, lower = study.figure("reward_borda").axes
    assert upper.get_position().y0 > lower.get_position().y1
    assert upper.get_ylim() == lower.get_ylim()
    assert upper.get_ylim()[1] > 900


def test_shared_axes_take_the_scale_and_the_limits(tmp_path):
    instances = {"a": SHOP, "b": SHOP | {"horizon": 90_000}}
    style = {"share_y": True, "y_scale": "log", "y_limits": [10, None]}
    for panel in MadeUp(tmp_path, instances=instances, style=style).figure("reward_borda").axes:
        low, middle, high = panel.transData.transform([(1, 10), (1, 100), (1, 1000)])[:, 1]
        assert (low, middle) == pytest.approx((panel.bbox.y0, (low + high) / 2))
        assert panel.get_ylim()[1] > 90_000


def test_only_display_names_are_mathematics(tmp_path):
    policies = {"$5 or $6": UNIFORM, r"$\bad{$": {"algorithm": "dexp3", "eta": [0.1, 0.2]}}
    keys = {"sweep_checkpoints": 5, "figures": {"f": {"kind": "regret"}}}
    study = MadeUp(tmp_path, policies=policies, style={"names": {"eta": r"$\eta$"}}, **keys)
    plain, mixed, *_ = study.figure("f").legends[0].get_texts()
    assert (plain.get_text(), plain.get_parse_math()) == ("$5 or $6", False)
    assert (mixed.get_text(), mixed.get_parse_math()) == (r"\$\bad{\$ ($\eta$=0.1)", True)


def test_a_style_file_is_an_input_and_cannot_change_the_width(tmp_path):
    lines = [
        "# ours",
        'axes.facecolor: "#ffeecc"  # cream',
        "savefig.bbox: tight",
        "axes.titlesize: large",
    ]
    (tmp_path / "my.mplstyle").write_text("\r\n".join(lines), encoding="utf-8-sig")
    study = MadeUp(tmp_path, style={"file": "my.mplstyle", "width": 4, "font_size": 9})
    assert str(tmp_path / "my.mplstyle") in study.design.inputs
    (panel,) = study.figure("spend").axes
    assert (to_hex(panel.get_facecolor()), panel.xaxis.label.get_fontsize()) == ("#ffeecc", 9)
    assert page_size(study.write("spend").files[0])[0] == 288


def test_a_style_file_may_give_a_size_as_a_word(tmp_path):
    (tmp_path / "my.mplstyle").write_text("xtick.labelsize: medium")
    (panel,) = MadeUp(tmp_path, style={"file": "my.mplstyle"}).figure("final_regret_borda").axes
    assert {(text.get_text(), text.get_fontsize()) for text in panel.texts} == {
        ("70", 8),
        ("80", 8),
    }


def test_an_edit_to_the_style_or_its_file_never_simulates(tmp_path):
    def keys(setting, **style):
        (tmp_path / "s.mplstyle").write_text(setting)
        return step_keys(MadeUp(tmp_path, style={"file": "s.mplstyle", **style}).design, {})

    before = keys("font.size: 9")
    resized, renamed = (
        {stage for stage in before if before[stage] != after[stage]}
        for after in (keys("font.size: 10"), keys("font.size: 9", names={"shop": "Shop"}))
    )
    assert resized == {"draw_figures"}
    assert renamed == {"assemble_tables", "draw_figures", "write_report"}  # tables show names too


@pytest.mark.parametrize(
    ("style", "message"),
    [
        ({"widht": 3}, r"line \d+, style.widht: unknown key. Did you mean 'width'"),
        ({"width": 0}, "style.width"),
        ({"names": {"uniform": r"$\frac{1}$"}}, r"style.names.uniform: .*cannot set the math"),
        ({"names": {"uniform": "$\beta$"}}, "between single quotes"),
        ({"names": {"uniform": "vigilant"}}, "would both be shown as 'vigilant'"),
        ({"colours": {"unifrom": "red"}}, "Did you mean 'uniform'"),
        ({"colours": {"uniform": "purpel"}}, "colours.uniform: .*Did you mean 'purple'"),
        ({"colours": {"uniform": None}}, "colours.uniform: .*starts a comment"),
        ({"font": "Dejavu Serf"}, "style.font: .*Did you mean 'DejaVu Serif'"),
        ({"y_limits": [2, 1]}, "low below high"),
        ({"y_limits": [0, 1], "y_scale": "log"}, "limits above 0"),
        ({"file": "absent.mplstyle"}, "style.file: there is no file"),
        ({"file": "typo.mplstyle"}, "typo.mplstyle, line 2: .*Did you mean 'font.size'"),
        ({"file": "value.mplstyle"}, "value.mplstyle, line 1: .*font.size"),
        ({"file": "tex.mplstyle"}, "run labels through LaTeX"),
    ],
)
def test_a_bad_style_is_refused_when_the_study_is_read(tmp_path, style, message):
    files = {"typo": "\nfont.sise: 9", "value": "font.size: big", "tex": "text.usetex: True"}
    for name, text in files.items():
        (tmp_path / f"{name}.mplstyle").write_text(text)
    with pytest.raises(duelbudget.InputError, match=message):
        duelbudget.load(write_study(tmp_path / "s.yaml", small_study(style=style)))


@given(st.lists(st.text(min_size=1), min_size=2, unique=True))
def test_adding_a_policy_never_recolours_another(labels):
    fewer, more = (line_styles(dict.fromkeys(each, UNIFORM), {}) for each in (labels[1:], labels))
    assert fewer.items() <= more.items()


def test_only_the_plainest_entry_of_an_algorithm_borrows_its_colour():
    vigilant, orange = {"algorithm": "vigilant_dexp3"}, "#E69F00"
    entries = {"theorem": vigilant, "vigilant": vigilant | {"eta": 0.1}}
    entries |= {"by_hand": vigilant | {"eta": 0.1}, "best": vigilant | {"tune": {"eta": [0.1]}}}
    borrowers = [name for name, line in line_styles(entries, {}).items() if line.color == orange]
    assert borrowers == ["theorem", "vigilant"]


def test_a_name_that_renames_nothing_is_reported(tmp_path):
    names = {"vigilnat": "Ours", "uniform": "Coin", "Borda regrets": "R", "round": "t"}
    study = MadeUp(tmp_path, style={"names": names})
    first, second = stray_names(study.data, study.write("regret_borda").renameable)
    assert "'Borda regrets'" in first and "Did you mean 'Borda regret'?" in first
    assert "'vigilnat'" in second and "Did you mean 'vigilant'?" in second
    with pytest.warns(UserWarning, match="'vigilnat' is no label") as caught:
        study.figure("spend")
    assert len(caught) == 1


def test_numbered_labels_differ_in_colour():
    colours = [matplotlib.colors.to_rgb(style_of(f"v{n}").color) for n in range(1, 6)]
    assert min(np.linalg.norm(np.subtract(*pair)) for pair in combinations(colours, 2)) > 0.25


def test_policies_that_look_alike_are_reported(tmp_path):
    twin = style_of("mine")
    dash = {"-": "solid", (0, (4, 1.5)): "dashed", (0, (1, 1.2)): "dotted"}.get(twin.linestyle)
    style = {"colours": {"uniform": twin.color}, "dashes": {"uniform": dash or "dash_dot"}}
    study = MadeUp(tmp_path, policies={"mine": BY_HAND, "uniform": UNIFORM}, style=style)
    (warning,) = omissions(study.data)
    assert "'mine' and 'uniform' look alike" in warning


@pytest.mark.skipif(
    not any("WenQuanYi" in font.name or "CJK" in font.name for font in installed_fonts()),
    reason="needs fonts-wqy-microhei or fonts-noto-cjk",
)
def test_names_in_cjk_scripts_use_an_installed_font(tmp_path):
    study = MadeUp(tmp_path, instances=with_arms("通义千问", "ひらがな", "한국어"))
    assert not study.write("matrix_shop").warnings


def test_a_character_that_no_font_has_is_reported(tmp_path):
    study = MadeUp(tmp_path, instances=with_arms("a\U0010fffd", "b", "c"))
    assert "no installed font has" in study.write("matrix_shop").warnings[0]


def test_files_depend_on_neither_earlier_figures_nor_the_users_settings(tmp_path):
    study = MadeUp(tmp_path)
    first = [file.read_bytes() for file in study.write("spend").files]
    shutil.rmtree(tmp_path / "figures")
    MadeUp(tmp_path, style={"font": "serif", "font_size": 11}).write("spend", "other")
    with matplotlib.rc_context({"lines.linewidth": 5}):
        assert [file.read_bytes() for file in study.write("spend").files] == first
        assert matplotlib.rcParams["lines.linewidth"] == 5


def test_a_sweeps_legend_says_whose_fit_it_is_and_what_a_level_line_averages(tmp_path):
    swept = SHOP | {"horizon": [10, 100, 1000]}
    policies = {"uniform": UNIFORM, "exp3": {"algorithm": "dexp3", "eta": [0.1, 0.2]}}
    growth = {"kind": "sweep", "x": "horizon", "instances": ["a", "b"], "policies": ["uniform"]}
    figures = {"f": growth | {"fit": [[10, 1000]]}, "g": {"kind": "sweep", "x": "horizon"}}
    instances = {"a": swept | {"policies": ["uniform"]}, "b": swept | {"policies": ["uniform"]}}
    keys = {"instances": instances | {"c": SHOP}, "policies": policies, "figures": figures}
    study = MadeUp(tmp_path, lambda policy, point: point.get("horizon", 0) - 10, **keys)
    fit = {"figure": "f", "policy": "uniform", "from": 10, "to": 1000, "intercept": 0}
    fit |= {"slope": 1, "slope_low": 0.9, "slope_high": 1.1, "reason": ""}
    study.data.fits.extend(fit | {"instance": name} for name in "ab")
    figure = study.figure("f")
    assert [text[:6] for text in legend_of(figure) if "slope" in text] == ["a, fit", "b, fit"]
    panel = figure.axes[0]
    assert np.isfinite(
        panel.transData.transform(panel.collections[0].get_paths()[0].vertices)
    ).all()
    assert np.isnan(panel.lines[0].get_xydata()[0, 1])  # a regret of 0
    assert "exp3, mean over eta" in legend_of(study.figure("g"))


def test_a_power_law_bends_on_linear_axes(tmp_path):
    sweep = {"kind": "sweep", "x": "horizon", "guide": 0.5, "fit": [100, 900]}
    keys = {"figures": {"f": sweep}, "style": {"x_scale": "linear", "y_scale": "linear"}}
    keys["instances"] = {"a": SHOP | {"horizon": [100, 400, 900]}}
    study = MadeUp(tmp_path, lambda _, point: point["horizon"] ** 0.5, **keys)
    study.data.fits.extend(slopes(study.data.with_runs(study.summaries), study.design.figures))
    for line in study.figure("f").axes[0].lines[-3:]:  # the guide, and each policy's fit
        assert np.interp(400, *line.get_data()) == pytest.approx(20, abs=0.01)


def test_a_page_typesets_the_display_names_in_a_caption(tmp_path):
    keys = {
        "instances": {"a": SHOP | {"horizon": [10, 20]}},
        "style": {"names": {"horizon": "$T$"}},
    }
    rendered = MadeUp(tmp_path, **keys).write("sweep_a_borda")
    page = Page("", Notes(), main_figure=page_figure(rendered.files[1], rendered.text, None))
    caption = BeautifulSoup(render_page(page), "html.parser").figcaption
    assert caption.text.endswith("The Borda regret against .")
    assert caption.img["alt"] == "T"
