"""A campaign's report: the page that a study would write, with spend and certainty over time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from duelbudget.campaign.duel_log import DuelLog
from duelbudget.campaign.events import DuelRecord, Event
from duelbudget.campaign.inputs import Location, checked
from duelbudget.campaign.recommendation import Evidence
from duelbudget.campaign.records import Status
from duelbudget.campaign.session import Session
from duelbudget.report.excerpts import excerpts
from duelbudget.report.figures.budget_curve import draw_curve
from duelbudget.report.figures.campaign_history import Moment, draw_history
from duelbudget.report.figures.panels import PanelGrid
from duelbudget.report.figures.render import in_style, save_figure
from duelbudget.report.page import Notes, Page, PageFigure, page_figure, render_page
from duelbudget.report.recommendation import Recommendation
from duelbudget.report.recommendation_report import RecommendationReport
from duelbudget.support.errors import InputError
from duelbudget.support.files import write_text
from duelbudget.support.words import capitalised, counted, joined, plain

MOMENTS = 12  # each takes a recommendation
NEXT_PAIRS = 10
BOOKKEEPING = {"context_room", "dimensions", "at", "retired_rounds", "retired_spend"}
BOOKKEEPING |= {"next_pairs", "new_arms"}  # which only a study uses


def write_page(session: Session, to: Any) -> Path:
    name, notes, report = session.path.stem, Notes(), RecommendationReport()
    with session.reading() as log:
        target, events, settings = _target(session, to), list(log.events), log.settings
    try:
        found = session.recommend(None)
    except InputError as error:
        found, notes.findings = None, [f"There is no answer yet. {error}"]
    if found:
        report.add(name, {}, found, 0 if found.settled else NEXT_PAIRS)
        notes.answers = report.answers
        notes.notes = [capitalised(note) for note in found.notes]
        notes.warnings = [capitalised(warning) for warning in found.warnings]
        notes.excerpts = [excerpt for table in report.tables() for excerpt in excerpts(table)]
    status, curves = session.status(), report.curves
    page = Page(name, notes, report.answers[0] if found else None, description=_standing(status))
    page.listings = {"The settings": settings.model_dump_json(indent=2, exclude=BOOKKEEPING)}
    if moments := list(_history(events, found)):
        history = partial(draw_history, moments, status.budget, curves)
        page.main_figure = _figure("history", history, notes)
    page.figures = [
        _figure("budget_curve", partial(draw_curve, curve, curves), notes, name) for curve in curves
    ]
    return write_text(target, render_page(page))


def _target(session: Session, to: Any) -> Path:
    if to is None:  # by the path as it was given, unless the working directory has changed since
        given = Path(session.label)
        to = (given if given.resolve() == session.path else session.path).with_suffix(".html")
    target = Path(checked(Location, to, "to"))
    if target.suffix.lower() not in (".html", ".htm") or target.resolve() == session.path:
        raise InputError(f"the page cannot be {target}. Give a new name that ends in .html.")
    return target


def _standing(status: Status) -> str:
    spent = [
        f"{plain(status.spent[name], 4)} of its {plain(total, 4)} for {name!r}"
        for name, total in status.budget.items()
    ]
    counts = {"pending": status.pending, "cancelled": status.cancelled, "expired": status.expired}
    others = (f"{count:,} {state}" for state, count in counts.items() if count)
    duels = joined([counted(status.told, "told duel"), *others])
    state = f"It is {status.state}: {status.reason}." if status.reason else "It is still open."
    return (
        f"The campaign plays {status.policy}, and has {duels}. It has spent {joined(spent)}. "
        f"{state}"
    )


def _history(events: Sequence[Event], last: Recommendation | None) -> Iterator[Moment]:
    """What was spent and believed at even steps, under the settings of the time."""
    told = [n for n, e in enumerate(events, 1) if isinstance(e, DuelRecord) and e.state == "told"]
    if not told:
        return
    told[-1], log = len(events), DuelLog()  # the last moment is now
    for end in sorted({told[-1], *(told[len(told) * n // MOMENTS] for n in range(1, MOMENTS))}):
        for event in events[len(log.events) : end]:
            log.record(event)
        found = last if end == len(events) else None
        with suppress(InputError):  # the votes do not connect yet
            found = found or Evidence(log).recommend()
        status = log.status()
        chances = dict(zip(found.arms.arm, found.arms.chance_in_mix, strict=True)) if found else {}
        yield Moment(status.told, status.spent, chances, bool(found and found.settled))


def _figure(
    name: str, draw: Callable[[], PanelGrid], notes: Notes, curve_of: str | None = None
) -> PageFigure:
    def make() -> PageFigure:
        grid = draw()
        with TemporaryDirectory() as folder:
            _, png = save_figure(grid.finish(), Path(folder), name)
            return page_figure(png, grid.caption, curve_of)

    figure, warnings = in_style({}, make, name)
    notes.warnings += [each for each in warnings if each not in notes.warnings]
    return figure
