"""Each arm's quality against its cost, with the frontier and the mix to play."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from duelbudget.engine.answers import best_answer
from duelbudget.model.costs import Costs
from duelbudget.report.figures.annotations import PointName, name_points
from duelbudget.report.figures.arms import arm_label
from duelbudget.report.figures.data import FigureData
from duelbudget.report.figures.gallery import Drawing
from duelbudget.report.figures.panels import PanelGrid
from duelbudget.report.figures.style import BLUE, GREY, GUIDE, RULE, current_style, display_name
from duelbudget.report.figures.ticks import wants_log
from duelbudget.report.findings import shows_best_answer
from duelbudget.support.arrays import Floats
from duelbudget.support.words import percent
from duelbudget.votes.posterior.pairs import ratio
from duelbudget.votes.recommendation.program import WITHIN
from duelbudget.votes.recommendation.spending import CallCosts

FEW_ARMS, MOST_BINDING = 12, 3
MOST_NAMED = 40  # of a frontier
COST_DRAWS = 1_000
COLUMNS = "score", "score_low", "score_high", "share"  # of the table `recommendation`
BEST, RECOMMENDED = (BLUE, "in the best mix"), ("#007A59", "in the recommended mix")
SERVING, FOR_A_PLAY = "serving budget", "budget for one play, B/2T"
FAINT = "#0000001B"


class Mix(NamedTuple):
    """What an instance's panels show. Scores and costs hold the means, lows and highs, in turn."""

    title: str
    scores: Floats  # then by arm
    costs: Floats  # then by arm and resource
    shares: Floats
    limits: Floats  # by resource, on a call's mean cost, that it was chosen for
    limit_name: str
    binding: list[int]  # resources
    is_recommended: bool


def draw_quality_cost(data: FigureData, drawing: Drawing) -> PanelGrid:
    shown = {at: _recommended(data, at) or _optimal(data, at) for at in drawing.options["problems"]}
    caption = (
        "Each arm's Borda score against its mean cost, with the arms of the mix and their shares. "
        "No arm as cheap as one on the frontier has a better score."
    )
    if any(mix.costs.shape[-1] > 1 for mix in shown.values()):
        caption += " Of several resources, those whose budgets bind are shown."
    if any(mix.is_recommended for mix in shown.values()):
        caption += " An instance with votes has the scores and the mix of its recommendation."
        if any((own := data.problem(at).situations) and not own.in_order for at in shown):
            caption += " Over contexts, a score's interval is the mean of theirs, which errs wide."
    views = [(index, *each) for index, mix in shown.items() for each in _resources(mix)]
    is_large = len(views) == 1 and not current_style().width
    grid = PanelGrid(len(views), caption, 6.2 if is_large else None)
    for panel, (index, resource, remark) in zip(grid.panels, views, strict=True):
        problem, mix = data.problem(index), shown[index]
        _draw_arms(grid, panel, problem.arms, mix, resource)
        if np.isfinite(limit := mix.limits[resource]):
            grid.guides[mix.limit_name] = panel.axvline(limit, linestyle="--", **RULE)
        panel.margins(0.08, 0.08 if mix.is_recommended else 0.14)
        across = f"mean {display_name(problem.costs.resources[resource])}{remark}"
        grid.label(panel, mix.title, across, "Borda score")
    return grid


def _draw_arms(grid: PanelGrid, panel: Axes, arms: Sequence[str], mix: Mix, resource: int) -> None:
    cost, score = mix.costs[0, :, resource], mix.scores[0]
    played = [int(arm) for arm in np.argsort(-mix.shares, kind="stable") if mix.shares[arm] > 1e-9]
    edge, (colour, meaning) = frontier(cost, score), RECOMMENDED if mix.is_recommended else BEST
    (grid.legend["arm"],) = panel.plot(cost, score, "o", color=GREY, markeredgewidth=0)
    (grid.legend["frontier"],) = panel.step(cost[edge], score[edge], "o-", where="post", **RULE)
    (dots,) = panel.plot(cost[played], score[played], "o", color=colour, markersize=5.5, zorder=3)
    grid.legend[meaning] = dots
    if wants_log(cost.tolist()) and len(arms) > FEW_ARMS:
        panel.set_xscale("log")

    colours, measured = np.full(len(arms), FAINT), []
    colours[edge], colours[played] = GREY, colour
    for measure, draw, at, (_, low, high) in (
        ("score", panel.vlines, cost, mix.scores),
        ("cost", panel.hlines, score, mix.costs[..., resource]),
    ):
        if (own := low != high).any():
            draw(at[own], low[own], high[own], colors=colours[own], linewidth=0.7, zorder=1)
            measured.append(measure)
    if measured:
        whisker = Line2D([], [], color=GREY, linewidth=0.7)
        grid.guides[f"95% interval of {' and '.join(measured)}"] = whisker

    # The whole mix is named, then the frontier from the top, then others while there is room.
    others = range(len(arms)) if len(arms) <= FEW_ARMS and len(grid.panels) == 1 else []
    names = []
    for arm in dict.fromkeys([*played, *edge[::-1][:MOST_NAMED], *others]):
        if arm in played:
            words = f"{arm_label(arms[arm])}: {percent(mix.shares[arm])}"
            names.append(PointName(arm, words, colour, may_move=True, needed=True))
        else:
            names.append(PointName(arm, arm_label(arms[arm]), GUIDE, arm in edge[-FEW_ARMS:]))
    grid.after_layout.append(partial(name_points, panel, np.column_stack((cost, score)), names))


def frontier(costs: Floats, scores: Floats) -> list[int]:
    """The Pareto frontier, cheapest first: each arm's score is above that of every cheaper one."""
    order = np.lexsort((-scores, costs))
    best = np.maximum.accumulate(scores[order])
    return [int(arm) for arm in order[np.diff(best, prepend=-np.inf) > 1e-12]]


def _mean_costs(costs: Costs, weights: Floats) -> Floats:
    """Over the contexts or phases, with the recommendation's 95% interval if they were measured."""
    tables = costs.by_situation(len(weights))
    shares = np.bincount(tables.table, weights, len(tables.mean))
    calls = CallCosts(replace(tables, table=np.arange(len(shares))))
    mean = np.tensordot(shares, calls.mean.mean(axis=1), 1)
    draws = calls.draw(COST_DRAWS, np.random.default_rng(0)).mean(axis=2)
    return np.array([mean, *np.quantile(np.tensordot(draws, shares, (1, 0)), [0.025, 0.975], 0)])


def _recommended(data: FigureData, index: int) -> Mix | None:
    """From the recommendation's tables: weighted over any contexts, or in the last phase."""
    spec, problem = data.design.problems[index], data.problem(index)
    if not (rows := data.rows("recommendation", spec.instance)):
        return None
    title, situations, by_place = data.title(index), problem.situations, problem.weights
    if situations and situations.in_order:
        title = f"{display_name(spec.instance)}, phase {display_name(situations.names[-1])}"
        by_place = np.append(np.zeros(len(situations) - 1), 1)
    named = zip(situations.names if situations else [""], by_place, strict=True)
    weights = {name: weight for name, weight in named if weight}
    totals = {arm: np.zeros(len(COLUMNS)) for arm in problem.arms}
    for row in rows:
        totals[row["arm"]] += weights.get(row["context"], 0) * np.array([row[c] for c in COLUMNS])
    columns = np.transpose([*totals.values()])
    binding = [
        problem.costs.resources.index(row["resource"])
        for row in data.rows("recommended_spend", spec.instance)
        if row["binds"] and row["limit"] == "mean" and row["context"] in ("", *weights)
    ]
    costs = _mean_costs(problem.costs, by_place)
    limits = np.broadcast_to(spec.budget_per_call, costs.shape[-1])
    name = SERVING if spec.serving_budget else FOR_A_PLAY
    return Mix(title, columns[:3], costs, columns[3], limits, name, binding, True)


def _optimal(data: FigureData, index: int) -> Mix:
    """The best answer, or else the benchmark's mix, whose dearest budget in reward is first."""
    spec, problem = data.design.problems[index], data.problem(index)
    costs = _mean_costs(problem.costs, problem.weights)
    if shows_best_answer(data.design, spec):
        shares, name = best_answer(problem), SERVING
        limits = np.broadcast_to(problem.serving_budget, costs.shape[-1])
        binding = np.flatnonzero(shares @ costs[0] * WITHIN >= limits).tolist()
    else:
        best = data.optima[index]["borda"].benchmark
        assert best is not None
        shares = np.mean([best.x, best.y], axis=0)
        limits = np.broadcast_to(replace(spec, serving_budget=[]).budget_per_call, costs.shape[-1])
        limits = limits - problem.fee / 2
        name = f"{FOR_A_PLAY}, less half the fee" if problem.fee.any() else FOR_A_PLAY
        worth = np.abs(best.shadow_prices) * (spec.budget or 0)
        dearest_first = np.argsort(-worth, kind="stable").tolist()
        binding = [resource for resource in dearest_first if worth[resource] > 1e-9 * best.value]
    scores = np.tile(problem.preferences.borda, (3, 1))
    return Mix(data.title(index), scores, costs, shares, limits, name, binding, False)


def _resources(mix: Mix) -> list[tuple[int, str]]:
    """Those that bind, or else the one nearest its limit; each with the end of its label."""
    if mix.costs.shape[-1] == 1:
        return [(0, "")]
    if mix.binding:
        return [(resource, ", which binds") for resource in mix.binding[:MOST_BINDING]]
    used = ratio(mix.shares @ mix.costs[0], mix.limits)
    return [(int(np.argmax(used)), "; no budget binds")]
