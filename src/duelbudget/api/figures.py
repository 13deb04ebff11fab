"""Drawing a study's figures, for a notebook or into its folder."""

import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from matplotlib.figure import Figure

from duelbudget.pipeline.failures import plain_errors
from duelbudget.pipeline.finished import read_figure_data
from duelbudget.pipeline.layout import caption_file
from duelbudget.pipeline.plan import Plan
from duelbudget.pipeline.provenance import Record
from duelbudget.report.figures.data import Caption, FigureData
from duelbudget.report.figures.faults import misspelt_labels
from duelbudget.report.figures.gallery import Drawing
from duelbudget.report.figures.render import draw, draw_own, in_style, in_style_warning, save_figure
from duelbudget.report.figures.style import current_style
from duelbudget.support.errors import InputError
from duelbudget.support.files import write_json


def draw_figure(data: FigureData, name: str) -> Figure:
    """As an ordinary figure, to be changed and saved by the caller."""
    drawing = data.drawing(name)

    def make() -> Figure:
        figure, style = _draw(data, drawing)[0], current_style()
        for message in misspelt_labels(data, style.names.keys() - style.texts):
            warnings.warn(message, stacklevel=1)
        return figure

    return in_style_warning(drawing.options["style"], make, name)


def write_figure(data: FigureData, name: str, folder: Path) -> tuple[list[Path], Caption]:
    """Its PDF and PNG, and what the report is to say of it."""
    drawing = data.drawing(name)

    def make() -> tuple[list[Path], str, list[str]]:
        figure, caption = _draw(data, drawing)
        return [*save_figure(figure, folder, name)], caption, sorted(current_style().texts)

    (files, caption, texts), faults = in_style(drawing.options["style"], make, name)
    return files, Caption(caption, faults, texts)


def write_figures(
    plan: Plan, stored: Sequence[Path], runs: Sequence[Path], names: Sequence[str]
) -> list[Path]:
    """Each is a step of its own. Nothing is deleted first, as another job may be drawing it too."""
    written = []
    with plain_errors():
        data = read_figure_data(plan, stored, runs)
        for name in names:
            files, caption = write_figure(data, name, plan.folder / "figures")
            print(name, *caption.warnings, sep="\n  ")
            files.append(write_json(caption_file(plan.folder, name), caption))
            record = Record(plan.folder, f"figures/{name}")
            record.add(files)
            record.append(key=plan.keys["draw_figures"], read=record.hashes(stored[2:]))
            written += files
    return written


def write_default_figures(
    plan: Plan, stored: Sequence[Path], runs: Sequence[Path], processes: int
) -> tuple[list[str], list[Path]]:
    """The names and the files of those that the study draws unasked."""
    drawings = read_figure_data(plan, stored, runs).drawings
    names = [name for name in drawings if drawings[name].by_default]
    import_module("matplotlib.backends.backend_pdf")  # once, before the fork
    # Each worker opens the files again, or all would share one position in each.
    shares = [names[first::processes] for first in range(processes)]
    with ProcessPoolExecutor(processes, get_context("fork")) as pool:
        written = pool.map(partial(write_figures, plan, stored, runs), shares)
        return names, sorted(file for share in written for file in share)


def _draw(data: FigureData, drawing: Drawing) -> tuple[Figure, str]:
    """The figure and its caption."""
    if drawing.kind != "own":
        return draw(data, drawing)
    from duelbudget.api.own import StudyData  # no other figure needs these imports

    entry, path = drawing.options, Path(data.design.path)
    given = StudyData(data, drawing.summaries, entry["style"], current_style().texts)
    try:
        return draw_own(entry, path.parent, given), entry["caption"] or entry["title"]
    except InputError as error:
        raise InputError(f"{path}, figure {drawing.name!r}: {error}") from None
