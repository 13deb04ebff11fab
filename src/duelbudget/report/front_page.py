"""The page that opens a results folder: each study's finding, with its figure and a link."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from duelbudget.report.excerpts import Excerpt
from duelbudget.report.page import TEMPLATES, PageFigure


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


def render_front_page(studies: Sequence[tuple[str, Headline]]) -> str:
    """From the name of each study's folder, and its headline. The paper's own studies go first."""
    places = {"published": 0, "paper": 1}
    ordered = sorted(studies, key=lambda study: places.get(study[1].role, len(places)))
    return TEMPLATES.get_template("front_page.html.jinja").render(studies=ordered)
