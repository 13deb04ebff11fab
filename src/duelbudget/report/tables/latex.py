"""A view as booktabs LaTeX. A name is text, but for the mathematics of a display name."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

from duelbudget.report.names import MATH, wrapped
from duelbudget.report.tables.table import TextTable

MOST_LINES = 42  # a tabular cannot break across pages, so a long table is written as several
# In points, at \footnotesize in a 10-point document. The page is the article class's.
PAGE_WIDTH, COLUMN_GAP = 345, 8
WIDEST_NAME, WIDEST_HEADING = 135, 72
_WIDTHS = (
    dict.fromkeys(" ,.:;'!|()[]fijlrtI-", 3.3)
    | dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZmw±=+<>#%&@", 7.0)
    | dict.fromkeys("MW", 8.8)
)
_USUAL_WIDTH, _WIDE_SCRIPT_WIDTH, _BOLD = 4.5, 8.0, 1.15

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma "
    "sigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_SYMBOLS = {
    letter: name if name == "o" else f"\\{name}"
    for letter, name in zip("αβγδεζηθικλμνξοπρςστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True)
} | {"±": r"\pm", "†": r"\dagger", "≤": r"\leq", "≥": r"\geq", "−": "-", "∞": r"\infty"}
_TEXT = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {symbol: f"${command}$" for symbol, command in _SYMBOLS.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "\n": " ",
        "\r": " ",
    }
)


class Box(NamedTuple):
    """Some LaTeX, and about how much room it takes."""

    code: str
    width: float
    lines: int = 1


def as_latex(view: TextTable) -> str:
    lines = ["% " + " ".join(f"{view.title}. {view.caption}".splitlines())]
    header = [_cell(view, text, column, is_heading=True) for column, text in enumerate(view.header)]
    rows = [[_cell(view, text, column) for column, text in enumerate(row)] for row in view.rows]
    for row, bold in zip(rows, view.bold, strict=True):
        for column in bold:
            row[column] = _bold(row[column])
    names = list(range(view.labels))
    if not view.fits_page:
        return "\n".join([*lines, *_tabulars(header, rows, len(names))])
    lines.append(r"\begingroup\footnotesize\setlength{\tabcolsep}{4pt}")
    for block in _blocks([header, *rows], len(names)):
        used = (row for row in rows if any(row[column].code for column in block))
        head, *body = ([row[column] for column in names + block] for row in (header, *used))
        lines += _tabulars(head, body, len(names), r"\noindent", r"\par\medskip")
    return "\n".join([*lines, r"\endgroup", ""])


def _tabulars(
    header: Sequence[Box], rows: Sequence[Sequence[Box]], names: int, start: str = "", end: str = ""
) -> Iterator[str]:
    def line(boxes: Sequence[Box]) -> str:
        return " & ".join(box.code for box in boxes) + r" \\"

    alignment = "l" * names + "r" * (len(header) - names)
    heights = [max(box.lines for box in row) for row in rows]
    for page in _packed(heights, MOST_LINES) or [[]]:
        yield from (rf"{start}\begin{{tabular}}{{{alignment}}}", r"\toprule", line(header))
        yield from (r"\midrule", *(line(rows[index]) for index in page))
        yield from (r"\bottomrule", rf"\end{{tabular}}{end}", "")


def _blocks(rows: Sequence[Sequence[Box]], names: int) -> list[list[int]]:
    """The columns of numbers, in as few groups as fit beside the names, and those even."""
    widths = [max(box.width for box in column) + COLUMN_GAP for column in zip(*rows, strict=True)]
    room = PAGE_WIDTH - sum(widths[:names])
    blocks = _packed(widths[names:], room)
    while room > 0 and len(narrower := _packed(widths[names:], room)) == len(blocks):
        blocks, room = narrower, room - COLUMN_GAP
    return [[names + index for index in block] for block in blocks]


def _packed(sizes: Iterable[float], room: float) -> list[list[int]]:
    """The places of the sizes, in runs that each fit the room or have one member."""
    groups: list[list[int]] = []
    used = 0.0
    for index, size in enumerate(sizes):
        if not groups or used + size > room:
            groups.append([])
            used = 0.0
        groups[-1].append(index)
        used += size
    return groups


def _cell(view: TextTable, text: str, column: int, is_heading: bool = False) -> Box:
    if not view.fits_page:
        return Box(text.translate(_TEXT), 0)  # not measured, since such tables can be huge
    is_name = column < view.labels
    if is_name or is_heading:
        lines = list(wrapped(text, _width, WIDEST_NAME if is_name else WIDEST_HEADING))
    else:
        lines = [text.replace("-", "−")]
    code = r" \\ ".join(map(_code, lines))
    if len(lines) > 1:
        baseline, side = "b" if is_heading else "t", "l" if is_name else "r"
        code = rf"\begin{{tabular}}[{baseline}]{{@{{}}{side}@{{}}}}{code}\end{{tabular}}"
    return Box(code, max(map(_width, lines)), len(lines))


def _code(text: str) -> str:
    pieces = enumerate(text.split(MATH))
    return "$".join(_mathematics(own) if at % 2 else own.translate(_TEXT) for at, own in pieces)


def _mathematics(formula: str) -> str:
    """Matplotlib has already parsed it, but takes a few things that LaTeX does not."""
    formula = re.sub(r"\\.|[%#&]", lambda found: found[0].rjust(2, "\\"), formula)
    formula = re.sub(r"\\math(default|regular)\b", r"\\mathrm", formula)
    return "".join(f"{{{_SYMBOLS[each]}}}" if each in _SYMBOLS else each for each in formula)


def _width(text: str) -> float:
    pieces = text.split(MATH)
    symbols = re.sub(r"[{}^_ ]", "", re.sub(r"\\[a-zA-Z]+", "M", " ".join(pieces[1::2])))
    return sum(map(_letter_width, "".join(pieces[::2]))) + _BOLD * sum(map(_letter_width, symbols))


def _letter_width(letter: str) -> float:
    usual = _WIDE_SCRIPT_WIDTH if east_asian_width(letter) in "WF" else _USUAL_WIDTH
    return _WIDTHS.get(letter, 7.0 if letter in _SYMBOLS else usual)


def _bold(box: Box) -> Box:
    return Box(rf"\textbf{{{box.code}}}", _BOLD * box.width, box.lines) if box.code else box
