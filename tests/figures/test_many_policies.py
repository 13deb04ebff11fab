"""Figures stay readable with many policies, and leave none out in silence."""

import numpy as np
import pytest
from figure_studies import RUNS_MARGIN, MadeUp, legend_of, text_faults
from workflows import SHOP

import duelbudget

LABELS = [f"p{rank}" for rank in range(1, 15)]
POLICIES = {key: {"algorithm": "uniform"} for key in LABELS}
FOUR = dict.fromkeys("abcd", SHOP)
SWEPT = {"shop": SHOP | {"budget": [100, 200, 300]}}


def many(folder, **keys):
    """The regret of policy pn is n²."""
    return MadeUp(folder, lambda label, _: int(label[1:]) ** 2, **{"policies": POLICIES} | keys)


def under(panel):
    return [text.get_text() for text in panel.get_legend().get_texts()]


def grey_ends(panel):
    return sorted(line.get_ydata()[-1] for line in panel.lines if line.get_color() == "#CCCCCC")


@pytest.mark.parametrize(("name", "keys"), [("regret", {}), ("sweep_shop", {"instances": SWEPT})])
def test_one_instance_is_split_among_panels_from_the_best_to_the_worst(tmp_path, name, keys):
    figure = many(tmp_path, **keys).figure(f"{name}_borda")
    assert [set(under(panel)) for panel in figure.axes] == [
        set(group) for group in (LABELS[:5], LABELS[5:10], LABELS[10:])
    ]
    assert grey_ends(figure.axes[0]) == pytest.approx([n**2 for n in range(6, 15)])
    assert figure.axes[0].get_ylim()[1] < 36  # the best five fill their panel
    assert text_faults(figure) == []


@pytest.mark.parametrize(("instances", "height"), [(FOUR, None), ({"a": SHOP}, 3)])
def test_without_room_for_more_panels_the_rest_are_grey_and_named(tmp_path, instances, height):
    study = many(tmp_path, instances=instances, style={"legend_order": ["p14"], "height": height})
    figure, note = study.figure("regret_borda"), f"In grey: {'; '.join(LABELS[5:13])}."
    assert legend_of(figure)[:6] == ["p14", *LABELS[:5]]
    assert figure.legends[0].get_title().get_text() == note
    assert grey_ends(figure.axes[-1]) == pytest.approx([n**2 for n in range(6, 14)])
    assert study.write("spend").text.endswith(note)


def test_listed_policies_share_a_panel_and_groups_have_one_each(tmp_path):
    groups = {"Odd": ["p1", "p3"], "Even": ["p2"]}
    figures = {
        "f": {"kind": "regret", "policies": LABELS},
        "g": {"kind": "regret", "groups": groups},
    }
    study = many(tmp_path, figures=figures)
    assert legend_of(study.figure("f"))[:14] == LABELS
    panels = study.figure("g").axes
    assert {panel.get_title(): under(panel) for panel in panels} == groups
    assert grey_ends(panels[1]) == pytest.approx([1, 9])


def test_a_group_of_unswept_policies_spans_the_sweep(tmp_path):
    policies = {"p1": {"algorithm": "dexp3", "eta": [2, 3]}, "p2": {"algorithm": "uniform"}}
    figures = {"f": {"kind": "sweep", "x": "eta", "groups": {"a": ["p1"], "b": ["p2"]}}}
    swept, level = many(tmp_path, policies=policies, figures=figures).figure("f").axes
    assert level.get_xlim() == pytest.approx(swept.get_xlim())
    assert grey_ends(swept) == pytest.approx([4])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"groups": {"a": ["p0"]}}, "figures.f.groups: there is no 'p0'"),
        ({"groups": {"a": ["p1"]}, "policies": ["p1"]}, "Remove `policies`"),
    ],
)
def test_bad_groups_are_refused(tmp_path, keys, message):
    with pytest.raises(duelbudget.InputError, match=message):
        many(tmp_path, figures={"f": {"kind": "regret", **keys}})


def test_heat_maps_name_the_policies_that_they_leave_out(tmp_path):
    study = many(tmp_path, instances={"shop": SWEPT["shop"] | {"horizon": [300, 400]}})
    assert study.figure("sweep_shop_borda").get_suptitle().endswith(": p13; p14")


def test_totals_add_up_and_mark_the_best_and_tied(tmp_path):
    regrets = {"best": 10, "close": 10.5, "far": 300, "partial": 1}
    policies = {key: {"algorithm": "uniform"} for key in regrets}
    instances = FOUR | {"d": SHOP | {"policies": ["best", "close", "far"]}}
    keys = {"policies": policies, "instances": instances, "subtotals": {"two": ["a", "b"]}}
    study = MadeUp(
        tmp_path, lambda p, _: regrets[p], figures={"f": {"kind": "total_regret"}}, **keys
    )
    figure = study.figure("f")
    total, two = figure.axes
    rows = [label.get_text() for label in total.get_yticklabels()]
    assert rows == ["partial", "best", "close", "far"]
    assert (total.get_title(), two.get_title()) == ("Total of 4 instances", "two")
    assert sorted(text.get_text() for text in total.texts) == ["1,200", "40", "42"]
    whisker = total.collections[0].get_segments()[0][:, 0]
    assert whisker == pytest.approx(40 + np.sqrt(4) * RUNS_MARGIN * np.array([-1, 1]))
    marked = [[rows[round(s.get_y() + 0.5)] for s in panel.patches] for panel in figure.axes]
    assert [sorted(each) for each in marked] == [["best", "close"], ["partial"]]
    assert total.get_xscale() == "symlog"
    assert text_faults(figure) == []


def test_a_total_that_no_policy_has_is_refused(tmp_path):
    instances = {"a": SHOP | {"policies": LABELS[:7]}, "b": SHOP | {"policies": LABELS[7:]}}
    with pytest.raises(duelbudget.InputError, match="no policy plays them all"):
        many(tmp_path, instances=instances, figures={"f": {"kind": "total_regret"}})


@pytest.mark.parametrize("regrets", [(0, 0), (0, 50), (-40, 900), (1e-13, 2e6)])
def test_a_regret_of_zero_or_less_stays_in_view(tmp_path, regrets):
    study = MadeUp(tmp_path, lambda policy, _: regrets[policy == "uniform"])
    figure = study.figure("final_regret_borda")
    low, high = figure.axes[0].get_xlim()
    assert low < min(regrets) <= max(regrets) < high
    assert text_faults(figure) == []
