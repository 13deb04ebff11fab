"""Tables of the linear programs: values, mixtures and what each budget is worth."""

from collections.abc import Iterable, Sequence
from typing import Any

from duelbudget.model.contract import Optima
from duelbudget.model.problem import Problem
from duelbudget.model.solution import Mixture, Optimum
from duelbudget.report.tables.table import ARM, INSTANCE, Table, View, frame_of
from duelbudget.study.design import ProblemSpec, point_text
from duelbudget.support.arrays import Floats

Solved = tuple[ProblemSpec, Problem, Optima]
SMALLEST_SHARE = 1e-12
WHO, LABELS = ["instance", "objective"], [INSTANCE, ("objective", "{objective}")]
SLOTS = [("first slot", "{share_x:.1%}"), ("second slot", "{share_y:.1%}")]
OPT_COLUMNS = [
    *(*WHO, "status", "opt", "opt_early_stop", "opt_even_split", "point"),
    *("opt_fixed", "opt_per_phase", "held_out_gain", "held_out_gain_sd"),
]


def optimum_tables(solved: Iterable[Solved]) -> list[Table]:
    values, mixes, budgets, varies = [], [], [], False
    for spec, problem, optima in solved:
        point, varies = point_text(spec.point), varies or bool(problem.situations)
        for objective, optimum in optima.items():
            who = spec.instance, objective
            values.append([*who, *_values(optimum, point)])
            if mixture := optimum.benchmark:
                for arm, x, y in zip(problem.arms, mixture.x, mixture.y, strict=True):
                    if x + y > SMALLEST_SHARE:
                        mixes.append([*who, arm, x, y, point])
                spend = spec.horizon * _spend_per_round(problem, mixture)
                columns = problem.costs.resources, spec.budget, spend, mixture.shadow_prices
                if spec.has_budget:
                    budgets += [[*who, *row, point] for row in zip(*columns, strict=True)]
    return [_mixtures_table(mixes, varies), _opt_table(values, varies), _budgets_table(budgets)]


def _values(optimum: Optimum, point: str) -> list[Any]:
    return [
        *(optimum.status, optimum.value, optimum.early_stop_value, optimum.even_split, point),
        *(optimum.fixed_value, optimum.per_phase_value, *(optimum.held_out_gain or (None, None))),
        optimum.benchmark_kind if optimum.benchmark else None,
        optimum.full.value - optimum.fixed.value if optimum.full and optimum.fixed else None,
    ]


def _opt_table(rows: Sequence[Any], varies: bool) -> Table:
    frame = frame_of(rows, [*OPT_COLUMNS, "benchmark", "gain"])
    caption = "The reward of the best fixed mixture over all rounds, and when it may stop early."
    labels = [*LABELS, ("status", "{status}")]
    numbers = [("OPT", "{opt:.1f}"), ("early-stop OPT", "{opt_early_stop:.1f}")]
    if varies:
        caption += (
            " OPT gives each context or phase its own mix, and the gain is what that adds to one "
            "fixed mix. Where matrices come from votes, trust the held-out gain: both mixes are "
            "chosen on half the votes and scored on the rest, and ± is the standard deviation "
            "over halvings."
        )
        labels.append(("benchmark", "{benchmark}"))
        numbers += [
            ("per phase", "{opt_per_phase:.1f}"),
            ("fixed mix", "{opt_fixed:.1f}"),
            ("gain", "{gain:.1f}"),
            ("held-out gain", "{held_out_gain:.1f} ± {held_out_gain_sd:.1f}"),
        ]
    return Table("opt", frame[OPT_COLUMNS], [View("OPT", caption, frame, labels, numbers)])


def _mixtures_table(rows: Sequence[Any], varies: bool) -> Table:
    frame = frame_of(rows, [*WHO, "arm", "share_x", "share_y", "point"])
    caption = (
        "The share of all rounds that each arm gets in each slot. Where OPT is infeasible this is "
        "the early-stop mix, whose shares add up to less than 100%."
    )
    if varies:
        caption += " With contexts or phases, it is the mean of the benchmark's mixes."
    return Table("mixtures", frame, [View("The best mix", caption, frame, [*LABELS, ARM], SLOTS)])


def _budgets_table(rows: Sequence[Any]) -> Table:
    frame = frame_of(rows, [*WHO, "resource", "budget", "spend", "shadow_price", "point"])
    view = View(
        "What the budget buys",
        "In the costs' own units. The shadow price is the reward of one more unit of budget.",
        frame,
        [*LABELS, ("resource", "{resource}")],
        [("budget", "{budget}"), ("the mix spends", "{spend}"), ("shadow price", "{shadow_price}")],
    )
    return Table("budgets", frame, [view] if rows else [])


def _spend_per_round(problem: Problem, mixture: Mixture) -> Floats:
    weights = problem.weights
    shares = weights[:, None, None] * mixture.shares(len(weights))
    spend: Floats = (shares[..., None] * problem.round_costs).sum(axis=(0, 1, 2))
    return spend
