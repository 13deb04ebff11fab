"""Arms in figures: their names, their colours, and their shares as stacked layers."""

from collections.abc import Iterable, Mapping
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from duelbudget.report.figures.style import PALE, display_name
from duelbudget.report.figures.text import shorten
from duelbudget.support.arrays import Floats
from duelbudget.support.words import arm_name, counted

# Paul Tol's colour-blind safe muted palette, which keeps neighbours apart, then others of his.
COLOURS = (
    *("#88CCEE", "#CC6677", "#DDCC77", "#332288", "#44AA99", "#882255", "#999933", "#AA4499"),
    *("#117733", "#EE7733", "#0077BB", "#EE3377", "#661100", "#6699CC", "#000000"),
)
MOST_COLOURED = 9  # in one panel


def arm_label(arm: str) -> str:
    return shorten(arm_name(display_name(arm)), 30)


def colours_of(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name in turn, while they last."""
    return dict(zip(dict.fromkeys(names), COLOURS, strict=False))


def stack_arms(
    panel: Axes, x: Any, shares: Mapping[str, Floats], colours: Mapping[str, str], **keywords: Any
) -> dict[str, Artist]:
    """Arms that have no colour share the top layer. Return the legend's entries."""
    layers = [(arm_label(arm), shares[arm], colours[arm]) for arm in shares if arm in colours]
    if others := [share for arm, share in shares.items() if arm not in colours]:
        layers.append((counted(len(others), "other arm"), sum(others[1:], others[0]), PALE))
    names, heights, shades = zip(*layers, strict=True)
    drawn = panel.stackplot(x, *heights, colors=shades, linewidth=0, **keywords)
    panel.set_ylim(0, 1)
    return dict(zip(names, drawn, strict=True))
