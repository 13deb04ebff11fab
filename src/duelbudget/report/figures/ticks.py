"""Scales and ticks. Matplotlib chooses ticks without measuring their labels, so some may touch."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from duelbudget.report.figures.style import current_style
from duelbudget.report.figures.text import GAP, POINTS_PER_INCH, SMALLEST_TEXT, size_of
from duelbudget.support.words import plain

NARROW = 150  # the ratio of the ends of a log axis, below which it also has ticks at 2 and 5
NEARLY_LINEAR = 5  # and that below which those could be fewer than two


def wants_log(values: Sequence[float]) -> bool:
    """Whether the values span a wide range, and crowd at its low end."""
    low, high, median = min(values), max(values), sorted(values)[(len(values) - 1) // 2]
    return low > 0 and high / low >= 8 and median <= 0.25 * (low + high)


def tick_text(value: float, position: float | None = None) -> str:
    return plain(value, 4).replace("-", "−")


def restyle(panels: Sequence[Axes], name: Literal["x", "y"]) -> None:
    """Give the x axes, or the y axes, the style's scale and limits."""
    style = current_style()
    scale, limits = getattr(style, f"{name}_scale"), getattr(style, f"{name}_limits")
    axes = [panel.xaxis if name == "x" else panel.yaxis for panel in panels]
    for axis in axes:
        if scale and scale != axis.get_scale():
            linear = {"linthresh": 1, "linscale": 0.6} if scale == "symlog" else {}
            getattr(axis.axes, f"set_{name}scale")(scale, **linear)
            axis.axes.autoscale(axis=name)
    if style.share_y and name == "y":
        views = [panel.get_ylim() for panel in panels]
        for panel in panels:
            panel.set_ylim(np.min(views), np.max(views))
    if not limits:
        return
    for axis in axes:
        least = 0 if axis.get_scale() == "log" else -math.inf
        bounds = [limit if limit is not None and limit > least else None for limit in limits]
        axis.axes.set(**{f"{name}bound": bounds})


def label_decades(axis: Axis) -> None:
    """Those of a log axis, unless its ticks are fixed. Minor ticks would be slow to draw."""
    if axis.get_scale() not in ("log", "symlog"):
        return
    axis.minorticks_off()
    if isinstance(axis.get_major_locator(), ticker.FixedLocator):
        return
    low, high = axis.get_view_interval()
    if axis.get_scale() == "symlog":
        low, high = 1, max(-low, high)
    elif high < NEARLY_LINEAR * low:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
    elif high < NARROW * low:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(log_formatter(low, high))


def log_formatter(low: float, high: float) -> ticker.Formatter:
    """For numbers in this range: all in digits, or all in powers of ten."""
    if low >= 1e-4 and high < 1e5:
        return ticker.FuncFormatter(tick_text)
    return ticker.LogFormatterSciNotation(minor_thresholds=(math.inf, math.inf))


def separate_ticks(axis: Axis, is_named: bool) -> bool:
    """Slant, thin out or shrink tick labels that touch. Return whether anything changed."""
    excess, spots = crowding(axis)
    if excess <= 1:
        return False
    labels = axis.get_majorticklabels()
    size = labels[0].get_fontproperties().get_size_in_points()
    if is_named and axis is axis.axes.xaxis and labels[0].get_rotation() < 90:
        angle, side = (90, "center") if labels[0].get_rotation() else (45, "top")
        for label in labels:
            label.set(rotation=angle, rotation_mode="anchor", ha="right", va=side)
    elif not is_named and len(spots) > 2:
        first = int(np.argmin(np.abs(spots))) % 2  # which keeps 0
        axis.set_major_locator(ticker.FixedLocator(spots[first if len(spots) > 3 else 0 :: 2]))
    elif size > SMALLEST_TEXT:
        axis.set_tick_params(labelsize=max(SMALLEST_TEXT, math.floor(4 * size / excess) / 4))
    else:
        return False
    return True


def crowding(axis: Axis) -> tuple[float, list[float]]:
    """The most room that two neighbouring labels need, over what they have; and their ticks."""
    along, (low, high) = int(axis is axis.axes.yaxis), sorted(axis.get_view_interval())
    scale, shown = POINTS_PER_INCH / axis.axes.figure.dpi, {}
    for label in axis.get_majorticklabels():
        spot, font = label.get_position()[along], label.get_fontproperties()
        if label.get_text() and low <= spot <= high:
            if slant := abs(math.sin(math.radians(label.get_rotation() - 90 * along))):
                need = font.get_size_in_points() * (label.get_text().count("\n") + 1) / slant
            else:
                need = size_of(label)[0] + GAP
            shown[spot] = scale * axis.axes.transData.transform((spot, spot))[along], need
    pairs = pairwise(sorted(shown.values()))
    ratios = ((a + b) / 2 / max(end - start, 1e-9) for (start, a), (end, b) in pairs)
    return max(ratios, default=0), sorted(shown)
