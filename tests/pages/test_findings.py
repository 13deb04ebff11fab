"""Headlines, from runs whose regrets are chosen here."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from summaries import design, summary

import duelbudget
from duelbudget.report import findings
from duelbudget.report.tables.published import agreement

SWEEP = {"kind": "sweep", "instances": ["i"], "policies": ["p", "q"], "objective": "borda"}
SWEEP |= {"x": "delay", "y": "regret", "lines": None}


def study(summaries=(), names=None, figures=None, **algorithms):
    made = design(names, figures=figures)
    algorithms = {each.policy: "uniform" for each in summaries} | algorithms
    made.policies = {label: SimpleNamespace(algorithm=own) for label, own in algorithms.items()}
    made.figures = figures
    return made


def ranking(*summaries, **options):
    (text,) = findings.ranking(study(summaries, **options), summaries)
    return text


def against(kind, own):
    return replace(own, scores={"borda": replace(own.scores["borda"], benchmark_kind=kind)})


def test_a_winner_comes_with_its_interval_and_no_oracle_wins():
    # The runs' standard error is 1/√3, and t with two degrees of freedom is 4.30.
    runs = summary([9, 10, 11], "p"), summary([39, 40, 41], "q"), summary([0] * 3, "o", oracle=True)
    assert ranking(*runs) == (
        "In simulation, p has the least Borda regret against OPT: 10 ± 2.5. "
        "That is 10% of the benchmark. Next is q, with 40."
    )


def test_learners_that_tie_are_all_named():
    close = summary([9, 10, 11], "p"), summary([9, 11, 13], "q")
    said = ranking(*close, summary([79, 80, 81], "r"))
    assert "2 learners are statistically tied" in said
    assert said.endswith("p (10) and q (11). Next is r, with 80.")
    assert "no learner can be told from the best" in ranking(*close)


def test_single_runs_claim_no_difference():
    assert "Single runs cannot tell" in ranking(summary([1], "p"), summary([2], "q"))


def test_seeds_are_averaged_as_in_the_table_and_the_benchmark_is_named():
    runs = [
        against(
            "opt_per_phase", summary([regret + seed] * 2, policy, name, 3 * at + seed, seed=seed)
        )
        for policy, regret in (("p", 10), ("q", 30))
        for at, name in enumerate("ij")
        for seed in range(3)
    ]
    said = ranking(*runs)
    assert said.startswith("Summed over the 2 instances, each a mean of 3 problems, p has")
    assert "against the best mix for each phase: 22 ± " in said
    assert said.endswith("It is best or tied on each of them. Next is q, with 62.")


def test_learners_that_skip_an_instance_are_not_dropped_in_silence():
    first = [summary([regret] * 2, policy) for policy, regret in (("p", 5), ("q", 9), ("r", 1))]
    second = [summary([5] * 2, policy, "j", 1) for policy in "pq"]
    assert "leaves out r, which did not run on every instance" in ranking(*first, *second)
    said = ranking(*first, second[0])
    assert "no total ranks them all" in said
    assert said.endswith("against OPT: r on 1 of its 1.")


def test_released_rules_are_told_by_their_algorithms_and_not_their_labels():
    options = {"names": {"a": "D-EXP3"}, "a": "released_dexp3", "released_dts": "dts"}
    said = findings.released_rules(study(**options), ["a", "released_dts"])
    assert said.endswith("released code for “Think Before You Duel”: D-EXP3 is uniform play.")
    assert not findings.released_rules(study(**options), ["released_dts"])
    assert "the released D-EXP3's Borda regret" in ranking(summary([1, 2], "a"), **options)


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (0.9, "has no single log-log slope: it is 0.50 for delay 1 to 9; 0.90 for delay 1 to 3."),
        (0.6, "has a log-log slope of 0.50 for delay 1 to 9 (95% interval 0.40 to 0.60)."),
    ],
)
def test_one_slope_is_given_only_if_the_ranges_agree(second, expected):
    line = {"figure": "first", "instance": "i", "policy": "p", "x": "delay", "from": 1}
    fits = [
        line | {"to": to, "slope": slope, "slope_low": slope - 0.1, "slope_high": slope + 0.1}
        for to, slope in ((9, 0.5), (3, second))
    ]
    runs, figures = [summary([1], delay=1)], {"first": SWEEP, "another": SWEEP}
    found = findings.figure_findings(study(runs, figures=figures), runs, fits, ["Ranks."])
    assert found == [f"On i, p's Borda regret against OPT {expected}", "Ranks."]


def test_a_sweep_figure_is_told_from_end_to_end():
    regrets = {"q": [50, 50, 50], "p": [10, 20, 40]}
    runs = [summary([own[at]], name, delay=at) for name, own in regrets.items() for at in range(3)]
    assert findings.trend(study(runs), SWEEP, runs) == [
        "On i, p's mean Borda regret against OPT is 10 at delay 0, and 40 at delay 2."
    ]


def test_published_curves_that_are_missed_are_told_too():
    assert agreement([1, 0.5, 2]) == (
        "Of the 3 published curves, we match 1 to within 10% at the last round. "
        "For the rest, our regret is 0.50 to 2.00 times the published one."
    )
    assert agreement([1, float("nan")]).endswith("match 1 to within 10% at the last round.")


@pytest.mark.parametrize(
    ("resources", "spent"),
    [(["cost ($)"], "spends $12"), (["time (s)", "cost"], "spends 12 s"), ([], "takes 7 duels")],
)
def test_what_an_answer_costs_has_its_unit(resources, spent):
    outcomes = {"cost_to_stop": [10, 14], "rounds_to_stop": [6, 8], "error_rate": [0, 1]}
    own = replace(summary([1, 2]), outcomes=outcomes | {"share_stopped": [1, 1]})
    made = study([own], figures={})
    made.study["instances"] = ["i"]
    assert findings.identification(made, [replace(own, resources=resources)]) == [
        f"To name the best on i, on average, p {spent} and is wrong in 1 of 2 runs."
    ]


@pytest.mark.parametrize(
    ("keys", "start", "end"),
    [
        ({}, "The best mix for i is 100% arm 1.", "rival."),
        ({"serving_budget": 0.05}, "No mix keeps the serving budget for i.", "rival."),
        ({"budget_per_round": 1, "benchmark": "opt_early_stop"}, "The best mix within", "rival."),
        ({"budget_per_round": 0.1}, "The best mix within", "lasts only 50% of the rounds."),
    ],
)
def test_the_best_mix_claims_only_the_limits_that_it_has(keys, start, end):
    instance = {"preferences": {"matrix": [[0.5, 0.7], [0.3, 0.5]]}, "costs": {"mean": [0.9, 0.1]}}
    results = duelbudget.simulate(duelbudget.load({"instances": {"i": instance | keys}}))
    (finding,) = (text for output in results._outputs for text in output.notes.findings)
    assert finding.startswith(start) and finding.endswith(end)
