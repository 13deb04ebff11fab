"""Heat maps of an instance: its matrix, and each arm's score in each context or phase."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from duelbudget.model.situations import Situations
from duelbudget.model.solution import BENCHMARK_NAMES
from duelbudget.report.figures.data import FigureData, instance_title
from duelbudget.report.figures.gallery import Drawing
from duelbudget.report.figures.panels import PanelGrid
from duelbudget.report.figures.style import current_style, display_name
from duelbudget.report.figures.text import POINTS_PER_INCH, SMALLEST_TEXT, shorten, size_of
from duelbudget.study.design import named
from duelbudget.support.arrays import Flags, Floats, Ints, compact_ints

MOST_NAMED_ARMS, MOST_NUMBERED_ARMS, MOST_NAMED_SITUATIONS = 70, 12, 13
COLUMNS = 1_000  # of the picture; each shows the context or phase at its middle
MOST_DOTS = 100  # along a row
DOT_AREA = 42.0
BAR_WIDTH = 0.16  # inches
CELLS: dict[str, Any] = {"aspect": "auto", "interpolation": "none"}


def draw_heat(grid: PanelGrid, pictures: Iterable[Floats], label: str, **keywords: Any) -> None:
    """A heat map in each panel, and to their right a colour bar for their one `norm`."""
    for panel, values in zip(grid.panels, pictures, strict=True):
        image = panel.imshow(values, **CELLS, **keywords)
        panel.grid(False)
        panel.spines[:].set_visible(False)
    width, height = grid.figure.get_size_inches()
    shape = {"shrink": 0.75, "aspect": 0.7 * height / BAR_WIDTH, "pad": BAR_WIDTH / width}
    grid.label(
        grid.figure.colorbar(image, ax=grid.panels, **shape).ax, "", "", label, repeat_y=True
    )


def draw_matrix(data: FigureData, drawing: Drawing) -> PanelGrid:
    problem, style = drawing.options["problem"], current_style()
    preferences = data.problem(problem).preferences
    count, order = len(preferences.arms), np.argsort(-preferences.borda, kind="stable")
    matrix = preferences.matrix[np.ix_(order, order)]
    caption = "the chance that the row's arm beats the column's, best Borda score first."
    caption = f"{data.design.problems[problem].instance}: {caption}"
    width = style.width / style.scale if style.width else np.clip(3.4 + count / 8, 5.1, 11)
    grid = PanelGrid(1, caption, width, side := 0.68 * width)
    (panel,) = grid.panels
    reach = max(0.05, float(np.abs(matrix - 0.5).max()))
    draw_heat(grid, [matrix], "P[row beats column]", cmap="RdBu", norm=CenteredNorm(0.5, reach))
    side *= POINTS_PER_INCH * style.scale
    size = min((7 if count <= 25 else 6) * style.scale, side / count)
    if is_named := count <= MOST_NAMED_ARMS and size >= SMALLEST_TEXT:
        most = min(30, int(0.65 * side / size)) if style.width or style.height else 30
        names = [shorten(display_name(preferences.arms[arm]), most) for arm in order]
        panel.tick_params(labelsize=size)
        panel.tick_params("x", labelrotation=90 if max(map(len, names)) > 3 else 0)
        grid.name_ticks(panel.xaxis, range(count), names)
        grid.name_ticks(panel.yaxis, range(count), names)
    if count <= MOST_NUMBERED_ARMS:
        grid.after_layout.append(lambda: _write_chances(panel, matrix, reach, 6.5 * style.scale))
    if preferences.filled is not None and preferences.filled.any():
        key = _mark_filled(panel, preferences.filled[np.ix_(order, order)])
        grid.guides["never compared: filled from a Bradley-Terry fit"] = key
    grid.label(panel, data.title(problem), "" if is_named else "arms with a better Borda score", "")
    return grid


def _write_chances(panel: Axes, matrix: Floats, reach: float, size: float) -> None:
    """In each cell, if they are large enough."""
    size = min(size, *(size_of(panel) / len(matrix) / (2.6, 1.2)))
    if size < SMALLEST_TEXT:
        return
    for (row, column), chance in np.ndenumerate(matrix):
        text = panel.text(column, row, f"{chance:.2f}", ha="center", va="center", size=size)
        text.set(color="white" if abs(chance - 0.5) > 0.6 * reach else "black", in_layout=False)


def _mark_filled(panel: Axes, filled: Flags) -> Artist:
    if len(filled) > MOST_NAMED_ARMS:  # whose cells are too small for a dot
        panel.imshow(np.ma.masked_equal(filled, False), cmap="gray", vmin=1, alpha=0.33, **CELLS)
        return Patch(color="black", alpha=0.33, linewidth=0)
    rows, columns = np.nonzero(filled)
    # In a cell with a number, the mark goes above it.
    lift, size = (0.3, 3) if len(filled) <= MOST_NUMBERED_ARMS else (0, 2)
    return panel.plot(columns, rows - lift, "ko", markersize=size, mec="white", mew=0.3)[0]


def draw_situations(data: FigureData, drawing: Drawing) -> PanelGrid:
    index = drawing.options["problem"]
    spec, problem, optimum = data.design.problems[index], data.problem(index), data.optima[index]
    situations, mixture = problem.situations, optimum["borda"].benchmark
    assert situations is not None
    assert mixture is not None
    arms = np.argsort(-problem.preferences.borda, kind="stable")
    shares = mixture.shares(len(situations)).mean(axis=1)[:, arms]
    order = np.arange(len(situations))
    if not situations.in_order and len(situations) > MOST_NAMED_SITUATIONS:
        order = np.argsort(shares.argmax(axis=1), kind="stable")
    length = problem.horizon if situations.in_order else 1
    edges = length * np.concatenate([[0], situations.weights[order].cumsum()])

    benchmark = BENCHMARK_NAMES[optimum["borda"].benchmark_kind]
    caption = (
        f"{named(spec.instance, spec.point)}: each arm's Borda score in each {situations.kind}, "
        f"whose width is its weight. Dots mark the arms that {benchmark} plays there, with areas "
        "that show their shares."
    )
    grid = PanelGrid(1, caption, 6.4, np.clip(0.65 + len(arms) / 8, 2, 9.5))
    (panel,) = grid.panels
    scores = situations.borda[order[_at_middles(edges, COLUMNS)]][:, arms]
    reach = np.clip(1.3 * np.abs(scores - 0.5).max(), 0.05, 0.5)  # light enough to show dots
    scale, frame = CenteredNorm(0.5, reach), (0, length, len(arms) - 0.5, -0.5)
    draw_heat(grid, [scores.T], "Borda score", cmap="RdBu", norm=scale, extent=frame)
    grid.legend[f"played by {benchmark}"] = _dots(panel, edges, shares[order])
    if len(arms) <= MOST_NAMED_ARMS:
        names = [shorten(display_name(problem.arms[arm]), 30) for arm in arms]
        panel.tick_params("y", labelsize="small" if len(arms) <= 25 else "x-small")
        grid.name_ticks(panel.yaxis, range(len(arms)), names)
    along = _mark_situations(grid, situations, edges)
    grid.label(
        panel, instance_title(spec.instance, spec.point), along, "arm, best on average first"
    )
    return grid


def _at_middles(edges: Floats, count: int) -> Ints:
    """The stretch at the middle of each of `count` equal parts of the axis."""
    return compact_ints(edges[1:-1].searchsorted(edges[-1] * (np.arange(count) + 0.5) / count))


def _dots(panel: Axes, edges: Floats, shares: Floats) -> Artist:
    middles = (edges[:-1] + edges[1:]) / 2
    if len(middles) > MOST_DOTS:
        shares = shares[_at_middles(edges, MOST_DOTS)]
        middles = edges[-1] * (np.arange(MOST_DOTS) + 0.5) / MOST_DOTS
    columns, rows = np.nonzero(shares > 1e-9)
    area = min(DOT_AREA, max(12.0, (280 / len(middles)) ** 2))
    dots = panel.scatter(middles[columns], rows, s=area * shares[columns, rows], color="black")
    dots.set(edgecolor="white", linewidth=0.4)
    return Line2D([], [], marker="o", linestyle="", color="black", markersize=math.sqrt(area))


def _mark_situations(grid: PanelGrid, situations: Situations, edges: Floats) -> str:
    """Name and separate them if they are few. Return the label of their axis."""
    if len(situations) > MOST_NAMED_SITUATIONS:
        if situations.in_order:
            return f"round, over {len(situations):,} phases"
        return f"share of rounds, over {len(situations):,} contexts sorted by arm played"
    middles = (edges[:-1] + edges[1:]) / 2
    wide = np.flatnonzero(np.diff(edges) > edges[-1] / 40)  # others have no room for a name
    names = [shorten(display_name(situations.names[index]), 24) for index in wide]
    (panel,) = grid.panels
    grid.name_ticks(panel.xaxis, middles[wide].tolist(), names)
    for edge in edges[1:-1]:
        panel.axvline(edge, color="white", linewidth=0.8)
    return situations.kind
