"""Loading a study: grids, and the refusal of bad input by file, line and key."""

import pytest
from problems import ROOT

import duelbudget
from duelbudget.study.design import EXTENT, POLICY_KEYS
from duelbudget.study.document import read_document
from duelbudget.study.load import load_design
from duelbudget.study.policies import PolicySection
from duelbudget.study.problem_settings import ProblemSettings
from duelbudget.support.errors import InputError

GOOD = """\
seed: 1
repetitions: 5
instances:
  shop:
    preferences: {matrix: [[0.5, 0.6], [0.4, 0.5]]}
    costs: {mean: [0.9, 0.1]}
    horizon: 2000
    budget: 1000
policies:
  mine: {algorithm: vigilant_dexp3}
"""
MATRIX, COSTS, POLICY = "{matrix: [[0.5, 0.6], [0.4, 0.5]]}", "{mean: [0.9, 0.1]}", "vigilant_dexp3"
BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n"
    for old, new in zip("abcdefghi", "bcdefghij", strict=True)
)


@pytest.fixture
def load(tmp_path):
    def changed(*pairs):
        text = GOOD
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "s.yaml").write_text(text)
        return load_design(tmp_path / "s.yaml")

    return changed


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "repetitions",
            "repetitons",
            "line 2, repetitons: unknown key. Did you mean 'repetitions'",
        ),
        ("horizon", "horizn", "line 7, instances.shop.horizn: unknown key. Did you mean 'horizon'"),
        ("{matrix", "{matrx", "shop.preferences.matrx: unknown key. Did you mean 'matrix'"),
        ("0.1]}", "0.1], noise: 1}", "costs.noise: unknown key. Did you mean 'noise_sd'"),
        ("algorithm", "algoritm", "policies.mine.algoritm: unknown key. Did you mean 'algorithm'"),
        ("0.6]", ".nan]", "line 5, instances.shop.preferences.matrix[0][1]: it should be a finite"),
        ("0.6]", "NaN]", "preferences.matrix[0][1]: it should be a finite"),
        ("0.6]", "0.7]", "preferences.matrix: P['1', '2'] = 0.7 and P['2', '1'] = 0.4 sum to 1.1"),
        ("0.6]", "0.6, 0.1]", "preferences.matrix: row 1 has 3 entries"),
        ("0.9, 0.1", "0.9, 0.1, 0.3", "line 6, instances.shop.costs.mean: there are 3 costs for 2"),
        ("0.9, 0.1", "0.9, -1", "costs.mean: -1 is not a cost"),
        ("0.9, 0.1", "0.9, [1, 2]", "costs.mean: give every arm one cost for each resource"),
        ("0.1]}", "0.1], mean_y: [1]}", "costs.mean_y: there are 1 costs for 2 arms"),
        ("[0.9, 0.1]", "{1: 0.9}", "costs.mean: arm '2' has no cost"),
        (COSTS, f"{{mean: [{[0] * 17}, {[0] * 17}]}}", "17 resources; give from 1 to 16"),
        (COSTS, "{dataset: engines}", "`engines` needs the `cars` or `survey` preferences"),
        (MATRIX, "{file: nowhere.csv}", "preferences.file: there is no file"),
        (MATRIX, "{dataset: car}", "preferences.dataset: unknown data set 'car'. Did you mean"),
        (MATRIX, "{generator: cylic, arms: 3}", "Did you mean 'cyclic'"),
        (MATRIX, "{generator: cyclic, arms: 1e6}", "arms: it should be less than or equal to 2000"),
        ("2000", "1e11", "horizon: it should be less than or equal to 10000000000"),
        ("2000", "20.5", "shop.horizon: it should be a valid integer"),
        ("2000", "true", "shop.horizon: expected a number"),
        ("    horizon: 2000\n", "", "instances.shop.horizon: this key is missing"),
        ("1000", "0", "line 8, instances.shop.budget"),
        ("1000", "1\n    budget_per_round: 1", "exactly one of `budget` and `budget_per_round`"),
        ("1000", "1\n    budget: 2", "line 9: the key 'budget' is given twice"),
        ("1000", "1\n    policies: [mien]", "shop.policies: no policy 'mien'. Did you mean 'mine'"),
        ("2000", "[]", "shop.horizon: the grid is empty"),
        ("2000", "[5, 5]", "shop.horizon: the grid holds 5 twice"),
        (POLICY, "vigilant", "mine.algorithm: unknown algorithm 'vigilant'. Did you mean"),
        (POLICY, "dts, eta: 0.1", "policies.mine.eta: dts has no parameter 'eta'"),
        (POLICY, "dexp3, tune: {z: [1, 2]}", "mine.tune.z: dexp3 has no parameter 'z'"),
        (POLICY, "dexp3, tune: {eta: []}", "mine.tune.eta: the grid is empty"),
        (POLICY, "dexp3, tune: {eta: 1}", "mine.tune.eta: give a list or a log range"),
        (POLICY, "dexp3, eta: 1, tune: {eta: [1, 2]}", "it is also set outside `tune`"),
        (POLICY, "dexp3, gamma: [0.5, 2]", "mine.gamma: it should be less than or equal to 1"),
        (POLICY, "dexp3, eta: {log_range: [0, 1], points: 3}", "eta.log_range[0]: it should be gr"),
        (POLICY, "dexp3, eta: {log_range: [1, 2], points: 1e9}", "eta.points: it should be less"),
        (
            POLICY,
            "dexp3, eta: &g {log_range: [0.1, 1], points: 999}, gamma: *g",
            "eta (999) × gamma (999) brings the study to 998,001 grid points, past the limit",
        ),
        (
            "repetitions: 5",
            "repetitions: 1e5\ncheckpoints: 1e4",
            "line 5, instances.shop: with policy 'mine' the study would store more than",
        ),
        ("seed: 1", "figures: {f: {kind: sweep, x: eta}}", "figures.f.x: there is no 'eta'"),
        ("seed: 1", "figures: {f: {kind: rewards}}", "Did you mean 'reward'"),
        ("seed: 1", "reference: s.yaml", "expected comma-separated values under the header"),
        (
            "seed: 1",
            f"reference: {ROOT}/data/published-curves.csv",
            "line 1, reference: it names no instance and policy",
        ),
        (POLICY, "dexp3, tune: {gamma: [0.5, 2]}", "mine.tune.gamma: it should be less"),
        ("[0.9, 0.1]", "{grid: [1, 2]}", "costs.mean: listed costs cannot be swept"),
        ("seed: 1", "style: {colours: {mine: 7}}", "line 1, style.colours.mine: give a colour"),
        ("seed: 1", BOMB, "expands past the limit"),
        ("seed: 1", "seed: " + "[" * 99 + "]" * 99, "expands past the limit"),
        ("seed: 1", "seed: &a [*a]", "needs a finished &anchor"),
        ("seed: 1", "seed: !!python/name:len", "is not supported"),
        ("seed: 1", "seed: [1", "line 2: this is not valid YAML"),
        ("    budget", "\tbudget", "Line 8 is indented with a tab"),
        ("seed: 1", "seed:\u00a01", "Line 1 has a no-break space"),
        ("seed: 1", "```yaml\nseed: 1", "Line 1 is a Markdown fence"),
        (GOOD, "", "expected `key: value` pairs, but found nothing"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_is_refused_by_name(load, old, new, message):
    with pytest.raises(InputError, match=r"s\.yaml") as refusal:
        load(old, new)
    assert message in str(refusal.value)


def test_a_policy_that_takes_one_resource_is_refused_two(load):
    with pytest.raises(InputError, match="policy 'mine' cannot handle 2 resources"):
        load("0.9, 0.1", "[1, 0], [0, 1]", POLICY, "released_vigilant")


def test_scientific_notation_is_a_number_and_names_stay_text(load, tmp_path):
    design = load(
        *("2000", "1e6", "shop", "007", "mine", "no"),
        *("]]}", "]], arms: [1.10, null]}", "[0.9, 0.1]", "{null: 1e-1, 1.10: 0.9}"),
    )
    (problem,) = design.problems
    assert (problem.instance, problem.horizon, list(design.policies)) == ("007", 1_000_000, ["no"])
    assert duelbudget.load(tmp_path / "s.yaml").problem("007").arms == ("1.10", "null")


def test_an_instance_named_by_a_number_can_be_listed(load):
    more = "subtotals: {all: [2024]}\ntune_on: [1.10]"
    design = load(
        *("seed: 1", more, "shop:", "2024: &same", "policies:", "  1.10: *same\npolicies:"),
        *(POLICY, "dexp3, tune: {eta: [0.1, 0.2]}"),
    )
    assert (design.study["subtotals"], design.study["tune_on"]) == ({"all": ["2024"]}, ["1.10"])


def test_a_phases_name_stays_text_and_its_decimals_are_numbers(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "instances: {a: {phases: [{name: 1.10, m: [-0.50, '0.5', 01.5]}]}}"
    )
    (phase,) = read_document(tmp_path / "s.yaml").data["instances"]["a"]["phases"]
    assert phase == {"name": "1.10", "m": [-0.5, "0.5", "01.5"]}


def test_a_design_lists_the_keys_of_the_models():
    assert PolicySection.model_fields.keys() == POLICY_KEYS
    assert tuple(ProblemSettings.model_fields) == EXTENT


def test_grids_cross_and_are_sorted(load):
    design = load(
        *(
            "2000",
            "{log_range: [1e2, 1e3], points: 3}",
            "budget: 1000",
            "budget_per_round: [1, 0.1]",
        ),
        *(POLICY, "dexp3, eta: {log_range: [1e-3, 1e-1], points: 3}"),
    )
    extents = [(problem.horizon, *problem.budget) for problem in design.problems]
    assert extents == [(100, 10), (316, 31.6), (1000, 100), (100, 100), (316, 316), (1000, 1000)]
    assert [experiment.parameters["eta"] for experiment in design.experiments] == [
        0.001,
        0.01,
        0.1,
    ] * 6


def test_a_list_of_budgets_is_one_for_each_resource_when_there_are_several(load):
    two = "0.9, 0.1", "[1, 0], [0, 1]"
    assert [problem.budget for problem in load("1000", "[5, 7]").problems] == [[5], [7]]
    assert [problem.budget for problem in load(*two, "1000", "[5, 7]").problems] == [[5, 7]]
    assert [c.budget for c in load(*two, "1000", "{grid: [5, 7]}").problems] == [[5, 5], [7, 7]]
    assert [c.budget for c in load(*two, "1000", "[[5, 7], [6, 8]]").problems] == [[5, 7], [6, 8]]
    with pytest.raises(InputError, match="3 budgets for 2 resource"):
        load(*two, "1000", "[5, 6, 7]")


def test_generator_parameters_can_be_swept(load):
    design = load(
        MATRIX, "{generator: cyclic, arms: [1e1, 4]}", COSTS, "{generator: tied, resources: [1, 3]}"
    )
    found = [
        (design.instances[problem.instance_key].arms, len(problem.budget))
        for problem in design.problems
    ]
    assert found == [(4, 1), (4, 3), (10, 1), (10, 3)]
    assert design.problems[-1].point == {"arms": 10, "costs.resources": 3}


def test_tuning_has_seeds_of_its_own(load):
    design = load(POLICY, "dexp3, tune: {eta: [0.1, 0.2]}, tune_repetitions: 3")
    first, second, scored = design.experiments
    assert [experiment.repetitions for experiment in design.experiments] == [3, 3, 5]
    assert design.seed(first) == design.seed(second) != design.seed(scored)


@pytest.mark.parametrize("path", sorted((ROOT / "config/studies").iterdir()), ids=lambda p: p.stem)
def test_bundled_studies_keep_the_naive_policies_in_view(path):
    algorithms = {policy.algorithm for policy in load_design(path).policies.values()}
    assert {"uniform", "cheapest"} <= algorithms or path.stem in ("published", "identification")


def test_an_arm_may_be_named_like_a_key(tmp_path):
    (tmp_path / "s.yaml").write_text("""
        instances:
          it:
            preferences: {matrix: [[0.5, 0.6], [0.4, 0.5]], arms: [file, sha256]}
            costs: {mean: {file: 0.5, sha256: 0.25}}
            horizon: 10
            budget: 10
    """)
    problem = duelbudget.load(tmp_path / "s.yaml").problem("it")
    assert problem.costs.mean[0].ravel().tolist() == [0.5, 0.25]


def test_only_captions_and_cells_stay_as_they_were_typed(tmp_path):
    (tmp_path / "s.yaml").write_text("""
        instances:
          cars:
            costs: {mean: {focus: 0.5}}
            preferences: {swapped_where: {build: 1.10}, features: {where: {title: 1.10}}}
        policies: {mine: {focus: 0.5}}
        figures: {one: {title: 1.10}}
    """)
    data = read_document(tmp_path / "s.yaml").data
    costs, preferences = data["instances"]["cars"].values()
    assert costs["mean"] == data["policies"]["mine"] == {"focus": 0.5}
    assert preferences["swapped_where"] == {"build": "1.10"}
    assert preferences["features"]["where"] == data["figures"]["one"] == {"title": "1.10"}
