"""What goes where on a study's page, and what the front page shows of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from duelbudget.analysis.summary import grouped
from duelbudget.report.findings import display_name, released_rules
from duelbudget.report.page import Headline, Notes, Page, PageFigure
from duelbudget.study.design import Design
from duelbudget.support.files import safe_name
from duelbudget.support.words import joined

LONGEST_STUDY = 50_000
MOST_FINDINGS = 3
PAPERS_FIGURES = "figure_1", "figure_2"
NO_CURVE = "This answer has no budget curve."
OTHER_MIX = (
    "The figure below takes a preference matrix as the truth, so any mix in it may differ from the "
    "recommended one."
)


def study_page(
    design: Design, manifest: Mapping[str, Any], notes: Notes, drawn: Sequence[PageFigure]
) -> Page:
    figures, leading = {figure.name: figure for figure in drawn}, _leading_answer(design, notes)
    curves = [figure.name for figure in drawn if figure.curve_of]
    own_curves = [f.name for f in drawn if leading and f.curve_of == leading["instance"]]
    # The figure that the study asks for first is the one that its author cares about.
    requested = map(safe_name, design.study["figures"])
    choices = (*own_curves, *requested, *(n for n in figures if n not in curves), *curves)
    main_figure = next((figures.pop(name) for name in choices if name in figures), None)
    findings = notes.findings[:MOST_FINDINGS] if design.experiments or not leading else []
    text = Path(design.path).read_text("utf-8", errors="replace")[:LONGEST_STUDY]
    page = Page(
        title=design.name,
        notes=replace(notes, findings=findings),
        leading=leading,
        main_figure=main_figure,
        figures=list(figures.values()),
        description=design.study.get("description") or "",
        manifest=manifest,
        listings={"The study file": text},
    )
    released = released_rules(design, design.policies)
    if leading:
        page.above_tables = f"From here on, a preference matrix is taken as the truth. {released}"
        if leading["title"] != leading["instance"] or len(design.study["instances"]) > 1:
            page.subject = leading["title"]
    elif released_rules(design, _policies_in(design, main_figure)):
        page.above_figure = released
    else:
        page.above_tables = released
    if leading and main_figure and not own_curves:
        page.above_figure = f"{NO_CURVE} {OTHER_MIX}" if leading["details"] else OTHER_MIX
    return page


def headline(design: Design, page: Page) -> Headline:
    """The bundled studies `published` and `paper` also show their table of regret."""
    found = page.notes.findings[:1]
    if page.leading:
        subject = f"For {page.subject}: " if page.subject else ""
        found.insert(0, subject + " ".join(page.leading["sentences"]))
    figures = [page.main_figure] if page.main_figure else []
    papers = sorted(f for f in (*figures, *page.figures) if f.name in PAPERS_FIGURES)
    labels = grouped(design.policies, lambda label: design.policies[label].algorithm)
    role, caution = "", page.above_figure
    if papers and design.study["reference"] and "released_vigilant" in labels:
        role, figures = "published", papers
    elif design.name == "paper" and design.survey and "vigilant_dexp3" in labels:
        role = "paper"
        names = [f"“{display_name(design, label)}”" for label in labels["vigilant_dexp3"]]
        caution += f" Algorithm 1 as written runs here as {joined(names)}."
    for_papers = (excerpt for excerpt in page.notes.excerpts if excerpt.fits_page)
    table, warnings = next(for_papers, None) if role else None, len(page.notes.warnings)
    return Headline(page.description, found, caution, warnings, figures, table, role)


def _policies_in(design: Design, figure: PageFigure | None) -> list[str]:
    requested = {safe_name(name): own["policies"] for name, own in design.figures.items()}
    return list(requested.get(figure.name if figure else "", design.policies))


def _leading_answer(design: Design, notes: Notes) -> dict[str, Any] | None:
    """A recommendation opens the page, unless the study is mostly about policies on other data."""
    if design.experiments and 2 * len(notes.answers) < len(design.study["instances"]):
        return None
    own = {p.instance for p in design.problems if not design.instances[p.instance_key].bundled}
    return next((a for a in notes.answers if a["instance"] in own or not design.experiments), None)
