"""A campaign over time: how sure it was of each arm, and what it had spent."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import PercentFormatter

from duelbudget.report.figures.arms import arm_label, colours_of
from duelbudget.report.figures.budget_curve import main_arms
from duelbudget.report.figures.gallery import Options
from duelbudget.report.figures.panels import PanelGrid
from duelbudget.report.figures.style import BLUE, PALE, RULE
from duelbudget.report.figures.ticks import tick_text

MOST_ARMS, LEAST_CHANCE = 6, 0.05  # of those that get a line


class Moment(NamedTuple):
    duels: int  # that had been told
    spent: Mapping[str, float]  # by resource
    chances: Mapping[str, float]  # by arm, of belonging in the best mix
    settled: bool


def draw_history(
    moments: Sequence[Moment], budget: Mapping[str, float], curves: Sequence[Options]
) -> PanelGrid:
    """An arm has the colour that it has in the figures of these budget curves."""
    caption = (
        "As the duels came in: each leading arm's chance of belonging in the best mix, and what "
        "had been spent. Close arms can stay in doubt when it is settled, since either will do."
    )
    grid = PanelGrid(1 + len(budget), caption, 4.4, 1.25, columns=1)
    certainty, *spends = grid.panels
    duels = [moment.duels for moment in moments]
    arms = list(dict.fromkeys(arm for moment in moments for arm in moment.chances))
    chances = {arm: np.array([m.chances.get(arm, np.nan) for m in moments]) for arm in arms}
    arms.sort(key=lambda arm: -moments[-1].chances.get(arm, 0) - np.nanmean(chances[arm]))
    leading = [arm for arm in arms if np.nanmax(chances[arm]) >= LEAST_CHANCE][:MOST_ARMS]
    colours = colours_of([*main_arms(curves), *leading])
    for arm in leading:
        colour = colours.get(arm, PALE)
        (line,) = certainty.plot(duels, chances[arm], "o-", color=colour, clip_on=False)
        grid.legend[arm_label(arm)] = line
    certainty.set_ylim(0, 1)
    certainty.yaxis.set_major_formatter(PercentFormatter(1))
    grid.label(certainty, "Certainty", "", "chance in the best mix")

    for panel, (resource, total) in zip(spends, budget.items(), strict=True):
        panel.plot([0, *duels], [0, *(moment.spent[resource] for moment in moments)], color=BLUE)
        grid.guides["the budget"] = panel.axhline(total, linestyle="--", **RULE)
        panel.set_ylim(bottom=0)
        panel.yaxis.set_major_formatter(tick_text)
        grid.label(panel, "Spend", "duels told" if panel is spends[-1] else "", resource)
    for panel in grid.panels:
        if moments[-1].settled:
            grid.guides["settled"] = panel.axvline(duels[-1], linestyle=":", **RULE)
        panel.set_xlim(0, 1.05 * duels[-1])
        panel.locator_params("x", nbins=5, integer=True)
        panel.xaxis.set_major_formatter(tick_text)
    return grid
