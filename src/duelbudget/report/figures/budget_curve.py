"""What more budget buys: the recommended mix's score along a budget, and the mix beneath it."""

from collections.abc import Iterable, Iterator

import numpy as np
from matplotlib.ticker import PercentFormatter

from duelbudget.report.figures.arms import MOST_COLOURED, colours_of, stack_arms
from duelbudget.report.figures.data import FigureData
from duelbudget.report.figures.gallery import Drawing, Options
from duelbudget.report.figures.panels import PanelGrid
from duelbudget.report.figures.style import BAND_ALPHA, BLUE, RULE
from duelbudget.report.figures.ticks import tick_text, wants_log

STEPS = 200


def draw_budget_curve(data: FigureData, drawing: Drawing) -> PanelGrid:
    return draw_curve(drawing.options["curve"], drawing.options["curves"])


def draw_curve(curve: Options, curves: Iterable[Options]) -> PanelGrid:
    """An arm has one colour in all of its instance's `curves`."""
    caption = (
        f"{curve['title']}: how often the recommended mix beats a random rival at each budget of "
        f"{curve['resource']}, and the arms in that mix."
    )
    if curve["has_others"]:
        caption += " The other budgets stay as they are."
    grid = PanelGrid(2, caption, 4.4, 1.25, columns=1)
    above, below = grid.panels
    budgets, has_limit = curve["budgets"], np.isfinite(curve["budget"])
    budget = curve["budget"] if has_limit else budgets[-1]
    start = min(budgets[0], budget)
    is_wide = wants_log([start, *budgets])
    # The mix changes in straight lines between the points, and those bend on a log axis.
    spaced = np.geomspace if is_wide else np.linspace
    across = np.union1d(spaced(budgets[0], budgets[-1], STEPS), budgets)

    score, low, high = (np.interp(across, budgets, row) for row in curve["scores"])
    above.plot(across, score, color=BLUE)
    band = above.fill_between(across, low, high, color=BLUE, alpha=BAND_ALPHA, linewidth=0)
    grid.guides["95% interval"] = band
    if curve["score"] is not None:
        above.plot(budget, curve["score"], "o", color=BLUE, clip_on=False)
    by_arm = zip(curve["arms"], curve["shares"], strict=True)
    cheapest_first = sorted(by_arm, key=lambda each: np.average(budgets, weights=each[1]))
    shares = {arm: np.interp(across, budgets, own) for arm, own in cheapest_first}
    colours = colours_of(main_arms(curves))
    grid.legend = stack_arms(below, across, shares, colours)

    verdict = "binds" if curve["binds"] else "does not bind"
    for panel in grid.panels:
        if has_limit:
            line = panel.axvline(budget, clip_on=False, linestyle="--", **RULE)
            grid.guides[f"the budget, which {verdict}"] = line
        panel.set(xscale="log" if is_wide else "linear", xlim=(start, budgets[-1]))
        panel.xaxis.set_major_formatter(tick_text)
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    grid.label(above, curve["title"], "", "duels won")
    grid.label(below, "", f"budget for one call: {curve['resource']}", "share of calls")
    return grid


def main_arms(curves: Iterable[Options]) -> Iterator[str]:
    """Of each curve: the main arms of the study's own mix, then those with most of the others."""
    for curve in curves:
        claims = np.mean(curve["shares"], axis=1) + (np.array(curve["mix"]) > 0.1)
        yield from (
            curve["arms"][arm] for arm in np.argsort(-claims, kind="stable")[:MOST_COLOURED]
        )
