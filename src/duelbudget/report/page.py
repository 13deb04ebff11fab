"""A report, and the front page that lists them. Each is self-contained HTML, made of plain data."""

import struct
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from duelbudget.report.excerpts import Excerpt
from duelbudget.report.names import MATH

RECOMMENDED = "recommended_mix", "recommended_spend", "recommendation", "budget_curve", "next_pairs"
SHORT_TABLE = 30  # rows. A longer one starts folded


@dataclass
class Notes:
    """What a step tells the reader. `findings` may open the page, and each can stand alone.

    `technical` repeats those of the `warnings` that have no bearing on a recommendation.

    An answer is a recommendation in words. It has its `instance`, a `title` that adds any grid
    point or phase, three `sentences`, and `details` about the costs.
    """

    excerpts: list[Excerpt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    answers: list[dict[str, Any]] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    technical: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, steps: Iterable[Mapping[str, Any]]) -> "Notes":
        """Those of several steps. A later one's tables come first, and its findings alone count."""
        whole = cls()
        for saved in steps:
            whole.excerpts[:0] = [Excerpt(**excerpt) for excerpt in saved["excerpts"]]
            whole.notes += saved["notes"]
            whole.warnings += saved["warnings"]
            whole.technical += saved.get("technical", ())
            whole.answers += saved["answers"]
            whole.findings = saved["findings"] or whole.findings
        return whole


class PageFigure(NamedTuple):
    name: str
    caption: str  # with MATH round the formulas of display names
    png: str  # in base 64
    width: int  # in pixels, as is the height
    height: int
    curve_of: str | None  # the instance, if it is a budget curve

    @property
    def caption_pieces(self) -> list[str]:
        """Text, mathematics, text and so on."""
        return self.caption.split(MATH)


def page_figure(file: Path, caption: str, curve_of: str | None) -> PageFigure:
    png = file.read_bytes()
    width, height = struct.unpack(">II", png[16:24])
    return PageFigure(file.stem, caption, b64encode(png).decode(), width, height, curve_of)


@dataclass
class Page:
    """Whatever is empty is left out. Tables stand in the order of `notes.excerpts`.

    The page opens with the `leading` one of `notes.answers`, or else with `notes.findings`.
    """

    title: str
    notes: Notes
    leading: dict[str, Any] | None = None
    subject: str = ""  # of that answer, if the page has others
    main_figure: PageFigure | None = None
    figures: Sequence[PageFigure] = ()  # the others
    description: str = ""
    above_figure: str = ""  # a word of caution, as is the next
    above_tables: str = ""
    manifest: Mapping[str, Any] | None = None  # a study's, whose files lie beside the page
    listings: Mapping[str, str] = field(default_factory=dict)  # texts to unfold, by their titles


@dataclass
class Headline:
    """What the front page shows of a study, which keeps it as JSON."""

    description: str = ""
    findings: list[str] = field(default_factory=list)
    caution: str = ""
    warnings: int = 0
    figures: list[PageFigure] = field(default_factory=list)
    table: Excerpt | None = None
    role: str = ""  # `published` if it redraws the paper's figures; `paper` for Algorithm 1

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Headline":
        figures = [PageFigure(*figure) for figure in saved["figures"]]
        table = saved["table"] and Excerpt(**saved["table"])
        return cls(**{**saved, "figures": figures, "table": table})


@cache
def _typeset(formula: str) -> str:
    """A PNG in base 64, with three dots to a CSS pixel."""
    from matplotlib import figure, style

    png = BytesIO()
    with style.context("default"):
        drawing = figure.Figure(dpi=3 * 96)
        drawing.text(0, 0, f"${formula}$")
        drawing.savefig(png, format="png", bbox_inches="tight", pad_inches=0.01, transparent=True)
    return b64encode(png.getvalue()).decode()


TEMPLATES = Environment(
    loader=PackageLoader("duelbudget", "report"), autoescape=True, undefined=StrictUndefined
)
TEMPLATES.filters["typeset"] = _typeset


def render_page(page: Page) -> str:
    excerpts, warnings = page.notes.excerpts, page.notes.warnings
    later = page.notes.technical if page.leading and excerpts else []
    return TEMPLATES.get_template("page.html.jinja").render(
        vars(page),
        figures=[figure for figure in page.figures if not figure.curve_of],
        curves=[figure for figure in page.figures if figure.curve_of],
        first_warnings=[warning for warning in warnings if warning not in later],
        later_warnings=later,
        short_table=SHORT_TABLE,
        recommended=[each for name in RECOMMENDED for each in excerpts if each.table == name],
        excerpts=[each for each in excerpts if each.table not in RECOMMENDED],
    )


def render_front_page(studies: Sequence[tuple[str, Headline]]) -> str:
    """From the name of each study's folder, and its headline. The paper's own studies go first."""
    places = {"published": 0, "paper": 1}
    ordered = sorted(studies, key=lambda study: places.get(study[1].role, len(places)))
    return TEMPLATES.get_template("front_page.html.jinja").render(studies=ordered)
