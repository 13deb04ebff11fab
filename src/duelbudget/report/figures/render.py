"""From an entry of the gallery to a Matplotlib figure or to its files, in the study's style."""

import re
import sys
import warnings
from collections.abc import Callable, Mapping
from contextvars import copy_context
from pathlib import Path
from typing import Any, TypeVar

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from duelbudget.report.figures.budget_curve import draw_budget_curve
from duelbudget.report.figures.curves import draw_curves
from duelbudget.report.figures.data import FigureData
from duelbudget.report.figures.gallery import OVER_TIME, Drawing, Options
from duelbudget.report.figures.heat_maps import draw_matrix, draw_situations
from duelbudget.report.figures.panels import NO_ROOM, PanelGrid, add_title
from duelbudget.report.figures.quality_cost import draw_quality_cost
from duelbudget.report.figures.rankings import draw_distribution, draw_means
from duelbudget.report.figures.style import STYLE, USUAL_FONT, Style, current_style
from duelbudget.report.figures.sweeps import draw_sweep
from duelbudget.study.own_outputs import call_function
from duelbudget.study.typefaces import fonts_with, is_truetype
from duelbudget.support.errors import InputError
from duelbudget.support.files import atomically
from duelbudget.support.words import capitalised

Made = TypeVar("Made")
KINDS: dict[str, Callable[[FigureData, Drawing], PanelGrid]] = {
    **dict.fromkeys(OVER_TIME, draw_curves),
    **dict.fromkeys(("final_regret", "total_regret", "identification"), draw_means),
    "distribution": draw_distribution,
    "sweep": draw_sweep,
    "quality_cost": draw_quality_cost,
    "matrix": draw_matrix,
    "situations": draw_situations,
    "budget_curve": draw_budget_curve,
}
OWN_WIDTH, OWN_HEIGHT = 5.2, 3.2  # inches, for a figure of the user's that sets no size
MISSING_GLYPH = re.compile(r"Glyph (\d+) .*missing")
NO_FONT = (
    "Some names have characters that no installed font has, and are drawn as boxes. Install one "
    "(on Debian, fonts-noto-cjk or fonts-noto-core), delete figures/ and run again; or give them "
    "other `names` under `style`."
)


def save_figure(figure: Figure, folder: Path, name: str) -> tuple[Path, Path]:
    """Write a figure that has been laid out, the same bytes every time."""
    with matplotlib.rc_context(
        {"figure.autolayout": False, "figure.constrained_layout.use": False}
    ):
        figure.set_layout_engine(None)  # with "none", saving would still draw everything twice
    for panel in figure.axes:  # the layout's solver can differ in its last digits from run to run
        panel.set_position(np.round(panel.get_position(original=True).bounds, 7).tolist())
    pdf, png = folder / f"{name}.pdf", folder / f"{name}.png"
    with atomically(pdf) as file:
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})
    with atomically(png) as file:
        figure.savefig(file, format="png")
    return pdf, png


def in_style(
    given: Mapping[str, Any], make: Callable[[], Made], name: str
) -> tuple[Made, list[str]]:
    """What `make` returns, and warnings for the user. It runs again if it needs more fonts."""
    style = Style.model_construct(**given)
    fonts = list(dict.fromkeys([style.family, USUAL_FONT]))
    made, caught = _attempt(style, fonts, make)
    missing = {int(found[1]) for found in map(MISSING_GLYPH.match, caught) if found}
    if missing and (more := fonts_with(missing)):
        made, caught = _attempt(style, [*fonts, *more], make)
    messages = set()
    for message in caught:
        if MISSING_GLYPH.match(message):
            messages.add(NO_FONT)
        elif message == NO_ROOM or "collapsed to zero" in message:
            messages.add(f"Figure {name!r}: {NO_ROOM}")
        else:
            warnings.warn(message, stacklevel=1)
    return made, sorted(messages)


def in_style_warning(given: Mapping[str, Any], make: Callable[[], Made], name: str) -> Made:
    """Like `in_style`, for a caller who expects Python's warnings."""
    made, messages = in_style(given, make, name)
    for message in messages:
        warnings.warn(message, stacklevel=4)
    return made


def _attempt(style: Style, fonts: list[str], make: Callable[[], Made]) -> tuple[Made, list[str]]:
    rc = style.rc() | {"font.family": fonts}
    if not all(is_truetype(font) for font in fonts if font != USUAL_FONT):
        rc["pdf.fonttype"] = 3  # Type 42 cannot embed PostScript's outlines
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        # From the defaults, since a matplotlibrc lying about must not change the files.
        with matplotlib.style.context(rc, after_reset=True):
            context = copy_context()
            context.run(STYLE.set, style)
            made = context.run(make)
    return made, sorted({str(warning.message) for warning in caught})


def draw(data: FigureData, drawing: Drawing) -> tuple[Figure, str]:
    """The figure and its caption."""
    grid = KINDS[drawing.kind](data, drawing)
    grid.title = drawing.options["title"] or grid.title
    # The caption of a figure without runs starts with a label, which keeps its case.
    caption = capitalised(grid.caption) if drawing.summaries else grid.caption
    return grid.finish(), caption


def draw_own(entry: Options, folder: Path, given: Any) -> Figure:
    """That of the user's function, which is called with `given`."""
    style = current_style()
    width = style.width or OWN_WIDTH
    size = width, style.height or width * OWN_HEIGHT / OWN_WIDTH
    matplotlib.rcParams.update({"figure.figsize": size, "figure.constrained_layout.use": True})
    figure = call_function(entry, folder, given)
    if not isinstance(figure, Figure):
        found = "nothing" if figure is None else f"a {type(figure).__name__}"
        raise InputError(f"{entry['function']} must return a Figure, but gave {found}.")
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)  # or it would keep every figure for ever
    width, height = figure.get_size_inches()
    figure.set_size_inches(style.width or width, style.height or height)
    if entry["title"]:
        add_title(figure, entry["title"], figure.get_figwidth())
    try:
        figure.draw_without_rendering()
    except Exception as error:  # such as bad mathematics, which shows only when it is set
        cause = str(error).strip().splitlines() or [type(error).__name__]
        message = f"the figure from {entry['function']} cannot be drawn: {cause[-1]}"
        raise InputError(message) from None
    return figure
