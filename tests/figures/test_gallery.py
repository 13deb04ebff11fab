"""Which figures are drawn by default."""

import pytest
import yaml
from figure_studies import MadeUp
from problems import ROOT
from workflows import SHOP

import duelbudget
from duelbudget.report.figures.faults import omissions
from duelbudget.study.load import load_design

KEYS = {
    "instances": {"shop": SHOP, "shop_2": SHOP, "swept": SHOP | {"budget": [100, 200]}},
    "figures": {"mine": {"kind": "spend"}},
}


@pytest.mark.parametrize(
    ("kept", "names"),
    [
        (False, set()),
        ([], set()),
        (["regret", "spend"], {"regret_borda", "spend"}),
        (["final_regret_borda", "matrix_shop"], {"final_regret_borda", "matrix_shop"}),
        (["sweep_swept", "quality_cost"], {"sweep_swept_borda", "quality_cost"}),
    ],
)
def test_figures_that_are_left_out_keep_their_names(tmp_path, kept, names):
    every = MadeUp(tmp_path, **KEYS).drawings
    assert all(drawing.by_default for drawing in every.values())
    fewer = MadeUp(tmp_path, standard_figures=kept, **KEYS).drawings
    assert list(fewer) == list(every)
    assert {name for name in fewer if fewer[name].by_default} == {"mine", *names}


def test_a_figure_that_is_left_out_can_be_drawn(tmp_path):
    assert MadeUp(tmp_path, standard_figures=False).figure("spend").axes[0].get_title() == "shop"


@pytest.mark.parametrize(
    ("kept", "message"),
    [
        (["regrets"], r"line \d+, standard_figures: .*Did you mean 'regret'"),
        (["matrix_shpo"], "Did you mean 'matrix_shop'"),
        ("spend", "true, false, or a list"),
        (None, "true, false, or a list"),
    ],
)
def test_a_bad_choice_of_standard_figures_is_refused(tmp_path, kept, message):
    with pytest.raises(duelbudget.InputError, match=message):
        MadeUp(tmp_path, standard_figures=kept)


def test_the_default_run_has_few_figures_and_no_raw_labels():
    count = 0
    for study in yaml.safe_load((ROOT / "config/config.yaml").read_text())["studies"]:
        design = load_design(ROOT / f"config/studies/{study}.yaml")
        kept = design.study["standard_figures"] or []
        count += len(design.figures) + len(kept)
        assert design.policies.keys() <= design.style["names"].keys()
        shown = {image.stem for image in ROOT.glob(f"docs/images/{study}/*.png")}
        assert shown <= {*design.figures, *kept}  # `make docs` copies these
    assert count <= 35


class Quitter:
    def __init__(self, setting, rng):
        pass

    def select(self):
        return None

    def update(self, x, y, won, u, v):
        pass

    def recommend(self):
        return 0


def test_only_figures_of_regret_need_a_condorcet_winner():
    cycle = {"matrix": [[0.5, 0.7, 0.3], [0.3, 0.5, 0.8], [0.7, 0.2, 0.5]]}
    study = {
        "objectives": ["condorcet"],
        "instances": {"cycle": SHOP | {"preferences": cycle}},
        "policies": {"quitter": {"algorithm": Quitter}},
        "figures": {f"my_{k}": {"kind": k} for k in ("spend", "identification", "total_regret")},
    }
    results = duelbudget.simulate(duelbudget.load(study))
    asked = [name for name in results.figures if name.startswith("my_")]
    assert sorted(asked) == ["my_identification", "my_spend"]
    assert [results.figure(name).axes[0].get_title() for name in asked] == ["cycle"] * 2
    (warning,) = omissions(results._figure_data)
    assert "'my_total_regret' leaves out 'cycle'" in warning


def test_rounds_to_stop_can_be_kept_by_its_name():
    free = {"preferences": SHOP["preferences"], "horizon": 10}
    study = {"instances": {"free": free}, "policies": {"quitter": {"algorithm": Quitter}}}
    loaded = duelbudget.load(study | {"standard_figures": ["rounds_to_stop"]})
    drawings = duelbudget.simulate(loaded)._figure_data.drawings
    assert [name for name in drawings if drawings[name].by_default] == ["rounds_to_stop"]
