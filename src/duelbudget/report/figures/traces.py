"""One run over time: each arm's share of play, the spend, and what the policy logged."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from duelbudget.report.figures.arms import MOST_COLOURED, colours_of, stack_arms
from duelbudget.report.figures.panels import PanelGrid
from duelbudget.report.figures.render import in_style_warning, save_figure
from duelbudget.report.figures.style import PALE, RULE, TRACE_TEXTS, current_style, display_name
from duelbudget.report.figures.text import set_text, shorten
from duelbudget.report.tables.traces import entry_names
from duelbudget.study.replays import Replay
from duelbudget.support.arrays import Floats, Ints

SHARE, SPENT, PACE = TRACE_TEXTS
STRETCHES = 100
MOST_POINTS = 2_000
MOST_PANELS = 8  # of logged values
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "handlelength": 1.5}
BESIDE |= {"borderaxespad": 0, "labelspacing": 0.2}


def trace_figure(replay: Replay) -> Figure:
    """It takes the study's fonts, width, style file and display names."""
    return in_style_warning(replay.style, lambda: _draw(replay), "trace")


def write_trace_figure(replay: Replay, folder: Path, name: str) -> tuple[Path, Path]:
    return in_style_warning(replay.style, lambda: save_figure(_draw(replay), folder, name), name)


def _draw(replay: Replay) -> Figure:
    trace, problem = replay.trace, replay.problem
    logged = list(trace.logged.items())[:MOST_PANELS]
    current_style().height = None  # which suits the study's figures, and not so many panels
    grid = PanelGrid(1 + (not problem.costs.free) + len(logged), "", 6.5, 1.3, columns=1)
    grid.title = replay.title_with(display_name)
    if left_out := len(trace.logged) - len(logged):
        grid.title += f" ({left_out} more logged values are not drawn)"
    panels = iter(grid.panels)

    def next_panel(label: str) -> Axes:
        panel = next(panels)
        grid.label(panel, "", "round" if panel is grid.panels[-1] else "", label)
        panel.set_xlim(0, min(replay.until_round, problem.horizon))
        return panel

    edges, shares = shares_of_play(trace.x, trace.y, len(problem.arms))
    most_played = sorted(np.argsort(-shares.sum(axis=1), kind="stable")[:MOST_COLOURED])
    colours = colours_of(problem.arms[arm] for arm in most_played)
    steps = dict(zip(problem.arms, shares[:, [0, *range(len(edges) - 1)]], strict=True))
    panel = next_panel(SHARE)
    layers = stack_arms(panel, edges, steps, colours, step="pre")
    _legend(panel, dict(reversed(layers.items())))  # from the top
    if not problem.costs.free:
        spent = 100 * (trace.costs.sum(axis=1) + problem.fee).cumsum(axis=0) / problem.budget
        panel, resources = next_panel(SPENT), problem.costs.resources
        (pace,) = panel.plot([0, problem.horizon], [0, 100], linestyle=":", **RULE)
        lines = _lines(panel, spent, resources, colours_of(resources[:MOST_COLOURED]))
        _legend(panel, lines | {display_name(PACE): pace})
        panel.set_ylim(0, None)
    for name, values in logged:
        panel, names = next_panel(str(name)), entry_names(problem, values.shape[1])
        if names is problem.arms:  # in the colours of the first panel, whose legend serves
            _lines(panel, values, names, colours)
        else:
            _legend(panel, _lines(panel, values, names, colours_of(names[:MOST_COLOURED])))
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
    panel: Axes, values: Floats, names: Sequence[str], colours: Mapping[str, str]
) -> dict[str, Artist]:
    """A line for each column. Return those that have a colour, by name."""
    rows = np.linspace(0, len(values) - 1, min(len(values), MOST_POINTS)).astype(int)
    lines = dict(zip(names, panel.plot(rows + 1, values[rows], linewidth=1), strict=True))
    for name, line in lines.items():
        line.set(color=colours.get(name, PALE), zorder=2 + (name in colours))
    return {display_name(name): lines[name] for name in colours}


def _legend(panel: Axes, entries: Mapping[str, Artist]) -> None:
    if len(entries) < 2:
        return
    legend = panel.legend(entries.values(), [""] * len(entries), **BESIDE)
    letters = min(28, int(45 * panel.figure.bbox.width / panel.figure.dpi / current_style().size))
    for text, name in zip(legend.get_texts(), entries, strict=True):
        set_text(text, shorten(name, max(6, letters)))
