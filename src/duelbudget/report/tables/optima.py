"""Tables of the linear programs: values, mixtures and what each budget is worth."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from duelbudget.analysis.optimum_warnings import Solved
from duelbudget.model.problem import Problem
from duelbudget.model.solution import Optimum
from duelbudget.report.tables.situations import MOST_SHOWN, SITUATION
from duelbudget.report.tables.table import ARM, INSTANCE, Table, View, frame_of
from duelbudget.study.design import point_text
from duelbudget.support.arrays import Floats

SMALLEST_SHARE = 1e-12
WHO, LABELS = ["instance", "objective"], [INSTANCE, ("objective", "{objective}")]
SLOTS = [("first slot", "{share_x:.1%}"), ("second slot", "{share_y:.1%}")]
OPT_COLUMNS = [
    *(*WHO, "status", "opt", "opt_early_stop", "opt_even_split", "point"),
    *("opt_fixed", "opt_per_phase", "held_out_gain", "held_out_gain_sd"),
]


def optimum_tables(solved: Iterable[Solved]) -> list[Table]:
    values, mixes, budgets, situation_mixes, varies = [], [], [], [], False
    for spec, problem, optima in solved:
        point, varies = point_text(spec.point), varies or bool(problem.situations)
        for objective, optimum in optima.items():
            who = spec.instance, objective
            values.append([*who, *_values(optimum, point)])
            if not (mixture := optimum.benchmark):
                continue
            played = zip(problem.arms, mixture.x, mixture.y, strict=True)
            mixes += [[*who, arm, x, y, point] for arm, x, y in played if x + y > SMALLEST_SHARE]
            shares = mixture.shares(len(problem.weights))
            if spec.has_budget:
                spend = spec.horizon * _spend_per_round(problem, shares)
                columns = problem.costs.resources, spec.budget, spend, mixture.shadow_prices
                budgets += [[*who, *row, point] for row in zip(*columns, strict=True)]
            if situations := problem.situations:
                situation_mixes += [
                    [*who, situations.names[at], problem.arms[arm], *shares[at, :, arm], point, at]
                    for at, arm in np.argwhere(shares.sum(axis=1) > SMALLEST_SHARE)
                ]
    tables = [_mixtures_table(mixes, varies), _opt_table(values, varies), _budgets_table(budgets)]
    return [*tables, _situation_mixtures_table(situation_mixes)] if situation_mixes else tables


def _values(optimum: Optimum, point: str) -> list[Any]:
    return [
        *(optimum.status, optimum.value, optimum.early_stop_value, optimum.even_split, point),
        *(optimum.fixed_value, optimum.per_phase_value, *(optimum.held_out_gain or (None, None))),
        *(optimum.benchmark_kind if optimum.benchmark else None, optimum.gain),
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


def _situation_mixtures_table(rows: Sequence[Any]) -> Table:
    frame = frame_of(rows, [*WHO, "situation", "arm", "share_x", "share_y", "point", "place"])
    view = View(
        "The best mix in each context or phase",
        "The share of each context's or phase's rounds that the Borda benchmark gives each arm. "
        f"At most {MOST_SHOWN} of each instance are shown; situation_mixtures.csv has them all.",
        frame[(frame.objective == "borda") & (frame.place < MOST_SHOWN)],
        [INSTANCE, SITUATION, ARM],
        SLOTS,
    )
    return Table("situation_mixtures", frame.drop(columns="place"), [view])


def _spend_per_round(problem: Problem, shares: Floats) -> Floats:
    """By resource, from the shares by situation, slot and arm."""
    weighted = problem.weights[:, None, None] * shares
    spend: Floats = (weighted[..., None] * problem.round_costs).sum(axis=(0, 1, 2))
    return spend
