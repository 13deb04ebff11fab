"""How figures look: our own defaults, and the study's `style` while a figure is being drawn."""

import re
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

from pydantic import Field

from duelbudget.report.names import marked
from duelbudget.study.style import StyleSection

USUAL_FONT = "DejaVu Sans"  # ships with Matplotlib, so every machine draws alike
TEXT_SIZES = {  # a style's `font_size` scales them all
    "font.size": 8,
    "axes.titlesize": 8.5,
    "figure.titlesize": 9.5,
    "legend.fontsize": 7.5,
    "legend.title_fontsize": 7.5,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
}
USUAL_SIZE = TEXT_SIZES["font.size"]
RC: dict[Any, Any] = {
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "legend.columnspacing": 1.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "figure.constrained_layout.h_pad": 0.055,  # inches
    "figure.constrained_layout.w_pad": 0.055,
    "grid.color": "#e9e9e9",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # embedded TrueType
    "figure.dpi": 200,  # so that hundredths of an inch are whole pixels
}
FIXED_RC = {  # whatever a style file says
    "savefig.bbox": "standard",  # cropping would change the width
    "text.hinting": "none",  # so text is as wide in the PNG as in the PDF
}
MATH_FONTS = {
    "cm": "CMU|^LM |Latin Modern",
    "stix": "STIX|Times",
    "dejavuserif": "Serif",
}
TRACE_TEXTS = "share of play", "% of budget spent", "even pace"  # which no other figure prints
BAND_ALPHA = 0.18
GUIDE, BLUE, GREY, PALE = "#444444", "#0072B2", "#999999", "#CCCCCC"
RULE: dict[str, Any] = {"color": GUIDE, "linewidth": 0.7}  # a line that marks a level


class Style(StyleSection):
    """A style that has been checked. `settings` are those of its style file."""

    settings: Mapping[str, str] = Field(default_factory=dict)
    texts: set[str] = Field(default_factory=set)  # all that have been looked up in `names`

    @property
    def family(self) -> str:
        return self.font or self.settings.get("font.family", USUAL_FONT)

    @property
    def size(self) -> float:
        return self.font_size or float(self.settings.get("font.size", USUAL_SIZE))

    @property
    def scale(self) -> float:
        """Default sizes of panels grow with the text."""
        return self.size / USUAL_SIZE

    def rc(self) -> dict[str, Any]:
        """Matplotlib's settings: ours, under the style file's, under the style's own keys."""
        sizes = {key: size * self.scale for key, size in TEXT_SIZES.items()}
        matching = (name for name, like in MATH_FONTS.items() if re.search(like, self.family))
        rc = RC | sizes | {"mathtext.fontset": next(matching, "dejavusans")} | dict(self.settings)
        if self.math_font:
            rc["mathtext.fontset"] = self.math_font
        if rc.get("savefig.dpi", "figure") != "figure":
            rc["figure.dpi"] = rc["savefig.dpi"]
        return rc | {"font.size": self.size} | FIXED_RC


# Like Matplotlib's own settings, a style holds for all that is drawn while it is set.
STYLE: ContextVar[Style] = ContextVar("style")
current_style = STYLE.get


def display_name(label: str) -> str:
    """The current style's name for a label or for a whole text, which is its own by default."""
    style = current_style()
    style.texts.add(label)
    return marked(style.names[label]) if label in style.names else label
