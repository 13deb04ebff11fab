"""Setting, measuring, shortening and wrapping text. Lengths are in points."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.textpath import TextToPath

from duelbudget.report.names import LETTER, MATH, wrapped
from duelbudget.support.arrays import Floats

POINTS_PER_INCH = 72
GAP = 3.0  # between two texts, or a text and the edge
SMALLEST_TEXT = 4.0


def size_of(artist: Axes | Legend | Text) -> Floats:
    """Rounded, since the layout's solver can differ in its last digits from run to run."""
    scale = POINTS_PER_INCH / artist.figure.dpi
    return np.array([round(scale * side, 5) for side in artist.get_window_extent().size])


def typeset(words: str) -> str:
    """`words` for Matplotlib. Beside mathematics, plain dollar signs must be escaped."""
    if MATH not in words:
        return words
    pieces = enumerate(words.split(MATH))
    return "$".join(piece if index % 2 else piece.replace("$", r"\$") for index, piece in pieces)


def set_text(text: Text, words: str) -> None:
    """The words are plain text, but for the mathematics of any display name in them."""
    text.set(text=typeset(words), parse_math=MATH in words or "$" not in words)


def font_of(setting: Any) -> FontProperties:
    """In the size of one of Matplotlib's settings, which a style file may give as a word."""
    return FontProperties(size=rcParams[setting])


def width_of(words: str, font: FontProperties) -> float:
    measure = TextToPath().get_text_width_height_descent
    return max(measure(typeset(line), font, MATH in line)[0] for line in words.split("\n"))


def shorten(words: str, most: int) -> str:
    """Cut from the middle, since long names often differ only at one end. No formula is split."""
    if len(letters := LETTER.findall(words)) <= most:
        return words
    return "".join([*letters[: most // 2], "…", *letters[1 - most // 2 :]])


def shorten_to(words: str, font: FontProperties, room: float) -> str:
    most = len(words)
    while most > 6 and (width := width_of(shorten(words, most), font)) > room:
        most = max(6, min(most - 1, int(most * room / width) + 1))
    return shorten(words, most)


def wrap(words: str, font: FontProperties, room: float, most_lines: int = 99) -> str:
    lines = list(wrapped(words, lambda line: width_of(line, font), room))
    if len(lines) > most_lines and MATH not in words:
        rest = words[max(0, words.find(lines[most_lines - 1])) :].replace("\n", " ")
        lines[most_lines - 1 :] = [shorten_to(rest, font, room)]
    return "\n".join(lines)
