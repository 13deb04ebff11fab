"""A study's page, its manifest and its headline, from what the steps before have stored."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from duelbudget.api.front_page import HEADLINE
from duelbudget.pipeline.layout import caption_file
from duelbudget.pipeline.manifest import make_manifest
from duelbudget.pipeline.plan import Plan
from duelbudget.report.figures.data import Caption, FigureData
from duelbudget.report.figures.faults import omissions, stray_names
from duelbudget.report.findings import figure_findings
from duelbudget.report.page import Notes, page_figure, render_page
from duelbudget.report.study_page import headline, study_page
from duelbudget.support.files import read_json, write_json, write_text


def write_report(
    plan: Plan,
    data: FigureData,
    notes: Notes,
    pngs: Sequence[Path],
    page_file: Path,
    manifest_file: Path,
) -> Iterator[Path]:
    design, figures, texts, of_figures = plan.design, [], [], []
    for png in pngs:
        caption = Caption(**read_json(caption_file(plan.folder, png.stem)))
        curve = data.drawing(png.stem).options.get("curve")
        figures.append(page_figure(png, caption.text, curve and curve["instance"]))
        texts += caption.renameable
        of_figures += caption.warnings
    warnings = [*omissions(data), *stray_names(data, texts), *dict.fromkeys(of_figures)]
    notes.warnings += warnings
    notes.technical += warnings
    notes.findings = figure_findings(design, data.summaries, data.fits, notes.findings)
    manifest = make_manifest(plan, plan.run_files(), notes.warnings)
    page = study_page(design, manifest, notes, figures)
    saved = {"study_sha256": design.inputs[design.path], "headline": headline(design, page)}
    yield write_json(plan.folder / HEADLINE, saved)
    yield write_json(manifest_file, manifest, indent=2)
    yield write_text(page_file, render_page(page))
