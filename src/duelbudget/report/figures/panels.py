"""A figure of panels with one legend below them, clear of the data.

Matplotlib's constrained layout places them. It never wraps a text or resizes a figure, so we do.
"""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Text

from duelbudget.report.figures.style import GUIDE, current_style, display_name
from duelbudget.report.figures.text import (
    GAP,
    POINTS_PER_INCH,
    font_of,
    set_text,
    shorten,
    shorten_to,
    size_of,
    typeset,
    width_of,
    wrap,
)
from duelbudget.report.figures.ticks import crowding, label_decades, restyle, separate_ticks

WIDTHS = {1: 5.2, 2: 3.7, 3: 2.7}  # of a column, in inches, by their number
ASPECT = 0.55  # a panel's height, over its column's width
MARGINS = 0.65  # inches, that a panel's title, ticks and label usually add to its height
NARROWEST = 0.65  # of its usual width, that a column is squeezed to before one is dropped
NAMES_SHARE = 0.45  # of the width, that names on the y axes may take
SMALLEST_PANEL = 6.0  # points
MOST_PASSES, TITLE_LINES, LEGEND_LETTERS, LEGEND_COLUMNS = 12, 3, 120, 12
UNDER_THE_PANEL = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4}
UNDER_THE_FIGURE = {"loc": "outside lower center"}
NO_ROOM = (
    "its text does not fit its size. Give it more `width` or `height`, a smaller `font_size`, or "
    "other `columns`, under `style`."
)


class PanelGrid:
    """Draw on `panels`, put artists in `legend` and `guides`, then call `finish`.

    `width` is a column's and `height` a panel's, in inches at the usual size of font, where the
    style sets no other. The style's scales and limits apply only if it `plots_results`.
    """

    def __init__(
        self,
        panels: int,
        caption: str,
        width: float | None = None,
        height: float | None = None,
        columns: int | None = None,
        plots_results: bool = False,
    ) -> None:
        self.style = style = current_style()
        self.columns = min(panels, columns or style.columns or _columns(panels, width))
        self.rows = math.ceil(panels / self.columns)
        width = width or WIDTHS[min(self.columns, 3)]
        self._width = style.width or style.scale * width * self.columns
        height = height or max(0.8, ASPECT * self._width / self.columns / style.scale)
        self._panel_height = style.scale * height
        size = self._width, self.rows * style.scale * (height + MARGINS)
        self.figure = Figure(size, layout="constrained")
        FigureCanvasAgg(self.figure)  # which measures text
        places = self.figure.add_gridspec(self.rows, self.columns)
        self.panels = [self.figure.add_subplot(places[index]) for index in range(panels)]
        for panel in self.panels:
            panel.grid(True)
        self.caption, self.plots_results = caption, plots_results
        self.title = self.note = ""  # above the panels, and above the legend
        self.legend: dict[str, Artist] = {}
        self.guides: dict[str, Artist] = {}  # in the legend after the policies
        self.panel_legends: dict[Axes, dict[str, Artist]] = {}  # each goes under its panel
        self.ranks: dict[str, int] = {}  # of the entries that a legend lists first
        self.after_layout: list[Callable[[], None]] = []  # steps that need the panels' final size
        self._labels: dict[Text, tuple[Axes, str]] = {}
        self._named: set[Axis] = set()

    def label(self, panel: Axes, title: str, x: str, y: str, repeat_y: bool = False) -> None:
        """Label a panel. By default the y label is not repeated along a row."""
        labels = {panel.set_title(""): title, panel.xaxis.label: x}
        if repeat_y or self.panels.index(panel) % self.columns == 0:
            labels[panel.yaxis.label] = y
        for text, words in labels.items():
            self._labels[text] = panel, display_name(words)
            set_text(text, display_name(words))

    def name_ticks(self, axis: Axis, spots: Sequence[float], names: Sequence[str]) -> None:
        """Ticks that are never dropped. Long names on a y axis widen the figure, or are cut."""
        self._named.add(axis)
        font = axis.get_major_ticks()[0].label1.get_fontproperties()
        room = NAMES_SHARE * self._width * POINTS_PER_INCH
        if axis is axis.axes.yaxis and self.style.width:
            names = [shorten_to(name, font, room / math.sqrt(self.columns)) for name in names]
        elif axis is axis.axes.yaxis:
            excess = (max(width_of(name, font) for name in names) - room) / POINTS_PER_INCH
            self.figure.set_figwidth(max(self.figure.get_figwidth(), self._width + excess))
        ticks = axis.set_ticks(spots, [typeset(name) for name in names])
        for tick, name in zip(ticks, names, strict=False):
            set_text(tick.label1, name)
            set_text(tick.label2, name)

    def finish(self) -> Figure:
        """Add the title and legends, and lay the figure out. It grows to hold them if it may."""
        style, figure = self.style, self.figure
        if self.plots_results:
            restyle([panel for panel in self.panels if panel.xaxis not in self._named], "x")
            restyle([panel for panel in self.panels if panel.yaxis not in self._named], "y")
        for axis in self._axes:
            label_decades(axis)
        width = style.width or round(figure.get_figwidth(), 2)
        room = width * POINTS_PER_INCH - 2 * GAP
        added: list[Legend | Text] = [*self._add_legends(room)] if style.legend else []
        if self.title:
            added.append(add_title(figure, self.title, width))
        more = sum(size_of(each)[1] + 3 * GAP for each in added) / POINTS_PER_INCH
        figure.set_size_inches(width, style.height or round(figure.get_figheight() + more, 2))
        for _ in range(MOST_PASSES):
            ConstrainedLayoutEngine().execute(figure)
            if not (self._fit_height() or self._fit_text()):
                break
        if (style.width or style.height) and self._is_cramped():
            warnings.warn(NO_ROOM, stacklevel=1)
        for step in self.after_layout:
            step()
        return figure

    @property
    def _axes(self) -> list[Axis]:
        return [axis for panel in self.figure.axes for axis in (panel.xaxis, panel.yaxis)]

    def _add_legends(self, room: float) -> Iterator[Legend]:
        for panel, entries in self.panel_legends.items():
            yield from self._add_legend(panel, entries, 0.9 * room / self.columns)
        for legend in self._add_legend(self.figure, self.legend | self.guides, room):
            if self.note:
                legend.set_title(" ")
                set_text(legend.get_title(), wrap(self.note, legend.prop, room - 4 * GAP))
                legend.get_title().set(color=GUIDE, multialignment="center")
            yield legend

    def _add_legend(
        self, above: Figure | Axes, entries: Mapping[str, Artist], room: float
    ) -> Iterator[Legend]:
        """None if the style's `names` leave out every entry."""
        keys = sorted(entries, key=lambda key: self.ranks.get(key, math.inf))
        renamed = self.style.names.values()
        shown = {key: key if key in renamed else display_name(key) for key in keys}
        if handles := [entries[key] for key in keys if shown[key]]:
            labels, columns = _legend_columns([*filter(None, shown.values())], room)
            place: Any = UNDER_THE_PANEL if isinstance(above, Axes) else UNDER_THE_FIGURE
            legend = above.legend(handles, [""] * len(labels), ncols=columns, **place)
            for text, label in zip(legend.get_texts(), labels, strict=True):
                set_text(text, label)
            yield legend

    def _fit_height(self) -> bool:
        """Resize the figure if its panels are far from their height. Return whether it was."""
        lacking = self._panel_height - size_of(self.panels[0])[1] / POINTS_PER_INCH
        if self.style.height or abs(lacking) < 0.1 * self._panel_height:
            return False
        self.figure.set_figheight(round(self.figure.get_figheight() + self.rows * lacking, 2))
        return True

    def _fit_text(self) -> bool:
        """Wrap each label to its panel, and separate ticks. Return whether anything changed."""
        changes = [separate_ticks(axis, axis in self._named) for axis in self._axes]
        for text, (panel, words) in self._labels.items():
            before, font = text.get_text(), text.get_fontproperties()
            (width, height), box = size_of(panel), panel.get_position()
            if text is panel.yaxis.label:  # which may reach a little beyond, within the figure
                above = (1 - box.y1) * height / box.height - GAP
                lines = wrap(words, font, height + 2 * min(above, 2.5 * font.get_size_in_points()))
            elif text is panel.xaxis.label:  # which shares its line with any offset, such as 1e6
                offset = panel.xaxis.get_offset_text().get_text()
                lines = wrap(words, font, width + 2 * GAP - 2.5 * width_of(offset, font))
            else:
                lines = wrap(words, font, width + 2 * GAP, TITLE_LINES)
            set_text(text, lines)
            changes.append(text.get_text() != before)
        return any(changes)

    def _is_cramped(self) -> bool:
        page = self.figure.bbox_inches.padded(0.005)
        return bool(
            page.count_contains(self.figure.get_tightbbox().corners()) < 4
            or min(size_of(panel).min() for panel in self.panels) < SMALLEST_PANEL
            or any(crowding(axis)[0] > 1 for axis in self._axes)
        )


def add_title(figure: Figure, words: str, width: float) -> Text:
    """Its display name, wrapped to a figure that will be so many inches wide."""
    title, room = figure.suptitle(""), width * POINTS_PER_INCH - 2 * GAP
    set_text(title, wrap(display_name(words), title.get_fontproperties(), room))
    return title


def _columns(panels: int, width: float | None) -> int:
    """As many as leave few gaps, and fit an exact width."""
    style, usual = current_style(), {4: 2, 7: 4, 8: 4}.get(panels, 3 if panels < 10 else 4)
    least = NARROWEST * style.scale * (width or WIDTHS[3])
    return max(1, min(usual, int(style.width / least))) if style.width else usual


def _legend_columns(labels: Sequence[str], room: float) -> tuple[list[str], int]:
    """The wrapped labels, and the style's columns or else the fewest for the lowest legend."""
    font, wanted = font_of("legend.fontsize"), current_style().legend_columns
    em, gap = font.get_size_in_points(), rcParams["legend.columnspacing"]
    handle = em * (rcParams["legend.handlelength"] + rcParams["legend.handletextpad"] + gap)
    room += em * gap  # which the last column does not need
    fewest = min(wanted or 1, len(labels))
    most = min(wanted or LEGEND_COLUMNS, len(labels))
    labels = [wrap(shorten(each, LEGEND_LETTERS), font, room / fewest - handle) for each in labels]
    widths = np.array([handle + width_of(label, font) for label in labels])
    # Matplotlib fills its columns as `array_split` does.
    fitting = [
        n for n in range(fewest, most + 1) if sum(map(max, np.array_split(widths, n))) <= room
    ]
    return labels, min(fitting, key=lambda n: math.ceil(len(labels) / n), default=fewest)
