import io
import subprocess
import sys

import numpy as np
import pytest
from figure_studies import RUNS_MARGIN, SD, MadeUp, legend_of, text_faults
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy import stats
from workflows import SHOP

import duelbudget
from duelbudget.report.figures.budget_curve import draw_budget_curve
from duelbudget.report.figures.campaign_history import Moment, draw_history
from duelbudget.report.figures.gallery import Drawing
from duelbudget.report.figures.render import in_style
from duelbudget.report.figures.ticks import log_formatter

LOSSES = [10, 70, 25, 40, 90]  # on each seed's instance
RANDOM = SHOP | {
    "preferences": {"generator": "bradley_terry", "arms": 3, "seed": [0, 1, 2, 3, 4]},
    "budget": [100, 200],
}
UNIFORM = {"uniform": {"algorithm": "uniform"}}


def random_instances(folder, figure, **keys):
    def regret(policy, point):
        return LOSSES[point["seed"]]

    keys = {"instances": {"random": RANDOM}, "policies": UNIFORM, "sweep_checkpoints": 3} | keys
    return MadeUp(folder, regret, figures={"f": figure}, **keys)


def last_band(panel):
    corners = panel.collections[0].get_paths()[0].vertices
    ends = corners[corners[:, 0] == corners[:, 0].max(), 1]
    return ends.min(), ends.max()


@pytest.mark.parametrize(
    "figure", [{"kind": "regret", "lines": "budget"}, {"kind": "sweep", "x": "budget"}]
)
def test_a_band_over_seeds_covers_the_variation_between_instances(tmp_path, figure):
    drawn = random_instances(tmp_path, figure).figure("f")
    across = stats.ttest_1samp(LOSSES, 0).confidence_interval()
    margin = np.hypot((across.high - across.low) / 2, RUNS_MARGIN)
    assert last_band(drawn.axes[0]) == pytest.approx((47 - margin, 47 + margin))
    assert "band: 95% interval of the mean over 5 values of seed" in legend_of(drawn)


def test_a_band_of_deviations_pools_instances_and_runs(tmp_path):
    drawn = random_instances(tmp_path, {"kind": "regret", "band": "sd"}).figure("f")
    sd = np.hypot(np.std(LOSSES), SD)
    assert last_band(drawn.axes[0]) == pytest.approx((47 - sd, 47 + sd))


def test_an_average_without_a_band_is_still_explained(tmp_path):
    drawn = random_instances(tmp_path, {"kind": "spend", "band": "none"}).figure("f")
    assert "line: mean over 2 values of budget and 5 values of seed" in legend_of(drawn)
    assert drawn.axes[0].lines[0].get_ydata() == pytest.approx([0, 100 / 3, 200 / 3, 100])


def test_a_swept_policy_has_a_line_for_each_value(tmp_path):
    keys = {"policies": {"p": {"algorithm": "dexp3", "eta": [0.1, 0.02]}}, "sweep_checkpoints": 2}
    keys["figures"] = {"f": {"kind": "regret"}}
    figure = MadeUp(tmp_path, lambda _, point: 100 * point["eta"], **keys).figure("f")
    assert legend_of(figure)[:2] == ["p (eta=0.02)", "p (eta=0.1)"]
    heights = [line.get_ydata() for line in figure.axes[0].lines]
    assert np.array(heights) == pytest.approx(np.array([[0, 1, 2], [0, 5, 10]]))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sweep_checkpoints": 1}, "`sweep_checkpoints: 100`"),
        ({"instances": {"random": RANDOM | {"horizon": [9, 99]}}}, "`lines: horizon`"),
    ],
)
def test_curves_that_cannot_be_drawn_are_refused(tmp_path, keys, message):
    with pytest.raises(duelbudget.InputError, match=message):
        random_instances(tmp_path, {"kind": "regret"}, **keys)


def test_quality_cost_names_the_whole_mix_and_each_resource_that_binds(tmp_path):
    # Arm n alone uses resource n, whose budget pays for 1/5 of the plays. `idle` is free and bad.
    count = 4
    matrix = np.full((count + 1, count + 1), 0.5)
    matrix[:count, count], matrix[count, :count] = 0.9, 0.1
    names = [f"nearly the same model {n}" for n in range(count)]
    instance = {
        "preferences": {"matrix": matrix.tolist(), "arms": [*names, "idle"]},
        "costs": {"mean": np.eye(count + 1, count).tolist()},
        "horizon": 100,
        "budget": [40] * count,
    }
    figure = MadeUp(tmp_path, instances={"i": instance}, policies=UNIFORM).figure("quality_cost")
    assert [panel.get_xlabel().endswith("which binds") for panel in figure.axes] == [True] * 3
    for panel in figure.axes:
        assert {t.get_text() for t in panel.texts} == {f"{n}: 20%" for n in (*names, "idle")}
    assert text_faults(figure) == []


def test_quality_cost_leaves_out_a_resource_with_budget_to_spare(tmp_path):
    costs = {"mean": [[9, 0.9], [9, 0.4], [9, 0.1]], "unit": ["seconds", "dollars"]}
    instances = {"shop": SHOP | {"costs": costs, "budget": [5401, 240]}}
    (panel,) = MadeUp(tmp_path, instances=instances).figure("quality_cost").axes
    assert panel.get_xlabel() == "mean cost 2 (dollars), which binds"


def test_a_figure_for_a_notebook_is_ordinary_matplotlib(tmp_path):
    figure = MadeUp(tmp_path).figure("matrix_shop")
    panel = figure.axes[0]
    assert (type(figure), type(panel)) == (Figure, Axes)
    assert [text.get_text() for text in panel.texts].count("0.50") == 3
    before = panel.get_position().x0
    panel.set_yticks([0], ["a name that needs much more room"])
    figure.savefig(io.BytesIO(), format="svg")
    assert panel.get_position().x0 > before + 0.1


def test_drawing_imports_neither_pandas_nor_scipy():
    code = (
        "import sys, duelbudget.api.figures, duelbudget.report.figures.render;print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "matplotlib" in loaded
    assert not {"pandas", "scipy", "numba"} & set(loaded)


def test_a_log_axis_is_all_in_digits_or_all_in_powers():
    digits, powers = log_formatter(0.5, 20_000), log_formatter(1000, 1e7)
    assert [digits(value) for value in (0, -0.5, 20_000)] == ["0", "−0.5", "20,000"]
    assert [powers(value) for value in (1000, 2.1e6)] == [
        rf"$\mathdefault{{{text}}}$" for text in ("10^{3}", r"2.1\times10^{6}")
    ]


def test_a_heat_map_tells_close_seeds_apart(tmp_path):
    preferences = RANDOM["preferences"] | {"seed": [20240, 20241]}
    instances = {"random": RANDOM | {"preferences": preferences}}
    panel = MadeUp(tmp_path, instances=instances).figure("sweep_random_borda").axes[0]
    names = {label.get_text() for label in (*panel.get_xticklabels(), *panel.get_yticklabels())}
    assert names == {"100", "200", "20240", "20241"}


def test_an_arm_has_one_colour_in_a_history_and_in_each_budget_curve():
    def curve(arms):
        about = {"title": "t", "resource": "cost", "has_others": True, "binds": True, "score": None}
        mixes = {"arms": arms, "shares": [[1, 0], [0, 1]], "mix": [0.5, 0.5]}
        return about | mixes | {"budget": 1.5, "budgets": [1, 2], "scores": [[0.5, 0.6]] * 3}

    def draw():
        curves = [curve(["bee", "ant"]), curve(["cat", "bee"])]
        moment = Moment(10, {"cost": 5}, {"dog": 0.9, "ant": 0.5, "bee": 0.2}, False)
        lines = draw_history([moment], {"cost": 9}, curves).legend
        found = [(arm, to_hex(line.get_color())) for arm, line in lines.items()]
        for each in curves:
            drawing = Drawing("", "", [], {"curve": each, "curves": curves})
            layers = draw_budget_curve(None, drawing).legend
            found += [(arm, to_hex(layer.get_facecolor())) for arm, layer in layers.items()]
        return found

    found, _ = in_style({}, draw, "")
    assert (len(found), len(set(found)), len({colour for _, colour in found})) == (7, 4, 4)
