"""Policies as lines with bands. Of many, each panel has a few in colour, over the rest in grey."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from duelbudget.analysis.summary import Summary
from duelbudget.report.figures.data import FigureData, listed, ranked
from duelbudget.report.figures.gallery import Drawing
from duelbudget.report.figures.panels import PanelGrid
from duelbudget.report.figures.style import BAND_ALPHA, GUIDE, PALE, current_style, display_name
from duelbudget.study.design import value_text

Band = tuple[Any, Any, Any]  # x, and the lows and highs there
MOST_POLICIES = 8  # in a panel that is not split
GROUP, MOST_SPLIT_PANELS = 6, 6
BANDS = {"interval": "band: 95% interval of the mean", "sd": "band: ± 1 standard deviation"}


class Line(NamedTuple):
    """The mean of some experiments of one policy."""

    experiments: Sequence[Summary]
    label: str
    keywords: dict[str, Any]  # for `plot`
    x: Any
    y: Any
    band: Callable[[], Band]  # which may have to read the runs


class PolicyPanel(NamedTuple):
    grid: PanelGrid
    axes: Axes
    subject: int  # its place among the figure's subjects
    title: str
    policies: list[str]  # that it has in colour
    legend: dict[str, Artist]

    def draw(self, line: Line, band: str, kept: Sequence[str | None]) -> None:
        """`band` is its kind. The line averages over its instance's swept keys but the `kept`."""
        grid, policy = self.grid, line.experiments[0].policy
        if policy not in self.policies:
            # Unlike `plot`, this leaves the limits alone, so the policies in colour fill the panel.
            grey = Line2D(line.x, line.y, color=PALE, linewidth=0.6, zorder=0.9)
            grid.guides["other policies"] = self.axes.add_artist(grey)
            return
        (self.legend[line.label],) = self.axes.plot(line.x, line.y, **line.keywords)
        if policy in grid.style.legend_order:
            grid.ranks[line.label] = grid.style.legend_order.index(policy)
        over = _averaged_over(line.experiments, kept)
        x, low, high = line.band() if band in BANDS else ([], [], [])
        if np.isfinite(low).any():
            shading: dict[str, Any] = {"alpha": BAND_ALPHA, "linewidth": 0}
            self.axes.fill_between(x, low, high, color=line.keywords["color"], **shading)
            grid.guides[BANDS[band] + over] = Patch(color=GUIDE, **shading)
        elif over:
            grid.guides[f"line: mean{over}"] = Line2D([], [], linestyle="")


def _averaged_over(experiments: Sequence[Summary], kept: Sequence[str | None]) -> str:
    """Such as " over 5 values of seed", or nothing."""
    keys = (key for key in experiments[0].instance_point if key not in kept)
    counts = {key: len({value_text(s.instance_point[key]) for s in experiments}) for key in keys}
    parts = [f"{count} values of {display_name(key)}" for key, count in counts.items() if count > 1]
    return f" over {' and '.join(parts)}" if parts else ""


def policy_panels(
    data: FigureData, drawing: Drawing, subjects: Sequence[Sequence[Summary]], caption: str
) -> tuple[PanelGrid, list[PolicyPanel]]:
    """A panel for each subject, such as an instance, and each group of its policies."""
    given = drawing.options.get("groups") or {}
    groups = [[*given.values()]] * len(subjects) if given else _groups(data, drawing, subjects)
    count, played = len(groups[0]), [{summary.policy for summary in own} for own in subjects]
    places = [
        (subject, group, policies)
        for subject, own in enumerate(groups)
        for group, policies in enumerate(own)
        if played[subject] & {*policies}
    ]
    columns = current_style().columns or (count if min(count, len(subjects)) > 1 else None)
    grid = PanelGrid(len(places), caption, columns=columns, plots_results=True)
    last = {group: axes for axes, (_, group, _) in zip(grid.panels, places, strict=True)}
    panels = []
    for axes, (subject, group, policies) in zip(grid.panels, places, strict=True):
        title = subjects[subject][0].instance
        if heading := given and [*given][group]:
            title = f"{display_name(title)}: {heading}" if len(subjects) > 1 else heading
        legend = grid.panel_legends.setdefault(last[group], {}) if count > 1 else grid.legend
        panels.append(PolicyPanel(grid, axes, subject, title, policies, legend))
    if any(played[panel.subject] - {*panel.policies} for panel in panels):
        grid.caption += " Each panel has some policies in colour, and the others in grey."
    coloured = {(panel.subject, policy) for panel in panels for policy in panel.policies}
    if grey := [
        s for at, own in enumerate(subjects) for s in own if (at, s.policy) not in coloured
    ]:
        grid.note = f"In grey: {listed(ranked(grey, drawing.objective))}."
        grid.caption += f" {grid.note}"
    return grid, panels


def _groups(
    data: FigureData, drawing: Drawing, subjects: Sequence[Sequence[Summary]]
) -> list[list[list[str]]]:
    """By subject. The user's own policies and those of `legend_order` come first, then the best."""
    best = dict.fromkeys(row.policy for row in ranked(drawing.summaries, drawing.objective))
    style, policies = current_style(), data.design.policies
    order = sorted(best, key=lambda p: p not in style.legend_order and policies[p].built_in)
    lists = [sorted({summary.policy for summary in own}, key=order.index) for own in subjects]
    most = max(map(len, lists))
    count = math.ceil(most / GROUP) if most > MOST_POLICIES and not style.height else 1
    count = max(1, min(count, MOST_SPLIT_PANELS // len(subjects)))
    kept = (own[: count * GROUP] if len(own) > MOST_POLICIES else own for own in lists)
    return [[part.tolist() for part in np.array_split(own, count)] for own in kept]
