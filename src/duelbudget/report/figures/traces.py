"""One run over time: each arm's share of play, the spend, and what the policy logged."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from duelbudget.report.figures.arms import MOST_COLOURED, colours_of, stack_arms
from duelbudget.report.figures.panels import PanelGrid
from duelbudget.report.figures.render import in_style_warning, save_figure
from duelbudget.report.figures.style import (
    GUIDE,
    PALE,
    RULE,
    TRACE_TEXTS,
    display_name,
)
from duelbudget.report.tables.traces import entry_names
from duelbudget.study.replays import Replay
from duelbudget.support.arrays import Floats, Ints

SHARE, SPENT, PACE = TRACE_TEXTS
STRETCHES = 100
MOST_POINTS = 2_000
MOST_PANELS = 8  # of logged values
IGNORED = {"height": None, "legend": True, "legend_columns": None}  # keys meant for other figures


def trace_figure(replay: Replay) -> Figure:
    """It takes the study's fonts, width, style file and display names."""
    return in_style_warning({**replay.style, **IGNORED}, lambda: _draw(replay), "trace")


def write_trace_figure(replay: Replay, folder: Path, name: str) -> tuple[Path, Path]:
    style = {**replay.style, **IGNORED}
    return in_style_warning(style, lambda: save_figure(_draw(replay), folder, name), name)


def _draw(replay: Replay) -> Figure:
    trace, problem, has_budget = replay.trace, replay.problem, replay.spec.has_budget
    logged = list(trace.logged.items())[:MOST_PANELS]
    labels = [SHARE, *([SPENT] if has_budget else []), *(str(name) for name, _ in logged)]
    grid = PanelGrid(len(labels), "", 6.5, 1.2, columns=1)
    grid.title = replay.title(display_name)
    if left_out := len(trace.logged) - len(logged):
        grid.title += f" ({left_out} more logged values are not drawn)"

    edges, shares = shares_of_play(trace.x, trace.y, len(problem.arms))
    most_played = sorted(np.argsort(-shares.sum(axis=1), kind="stable")[:MOST_COLOURED])
    colours = colours_of(problem.arms[arm] for arm in most_played)
    steps = dict(zip(problem.arms, np.column_stack([shares, shares[:, -1]]), strict=True))
    panel, *others = grid.panels
    grid.panel_legends[panel] = stack_arms(panel, edges, steps, colours, step="post")
    if has_budget:
        panel = others.pop(0)
        spent = 100 * (trace.costs.sum(axis=1) + problem.fee).cumsum(axis=0) / problem.budget
        (pace,) = panel.plot([0, problem.horizon], [0, 100], linestyle=":", **RULE)
        grid.panel_legends[panel] = _lines(panel, spent, problem.costs.resources) | {PACE: pace}
        panel.set_ylim(0, None)
    for panel, (_, values) in zip(others, logged, strict=True):
        names = entry_names(problem, values.shape[1])
        lines = _lines(panel, values, names, colours if names is problem.arms else None)
        if names is not problem.arms and len(names) > 1:  # the first panel's legend has the arms
            grid.panel_legends[panel] = lines
    last = max(1, len(trace.x)) if replay.answers else min(replay.until_round, problem.horizon)
    for panel, label in zip(grid.panels, labels, strict=True):
        grid.label(panel, "", "round", label)
        panel.set_xlim(0, last)
    grid.figure.align_ylabels()
    return grid.finish()


def shares_of_play(x: Ints, y: Ints, arms: int) -> tuple[Ints, Floats]:
    """The edges of about a hundred equal stretches of rounds, and each arm's share of each."""
    count = min(STRETCHES, max(1, len(x) // 10))
    edges = np.arange(count + 1) * len(x) // count
    stretch = np.repeat(np.arange(count), np.diff(edges))
    plays = np.zeros((arms, count))
    for slot in (x, y):
        np.add.at(plays, (slot, stretch), 1)
    return edges, plays / np.maximum(2 * np.diff(edges), 1)


def _lines(
    panel: Axes, values: Floats, names: Sequence[str], colours: Mapping[str, str] | None = None
) -> dict[str, Artist]:
    """A line for each column. Return those in colour, which by default are the first, by name."""
    colours = colours or (colours_of(names[:MOST_COLOURED]) if names[1:] else {names[0]: GUIDE})
    rows = np.linspace(0, len(values) - 1, min(len(values), MOST_POINTS)).astype(int)
    lines = dict(zip(names, panel.plot(rows + 1, values[rows], linewidth=1), strict=True))
    for name, line in lines.items():
        line.set(color=colours.get(name, PALE), zorder=2 + (name in colours))
    return {name: lines[name] for name in colours}
