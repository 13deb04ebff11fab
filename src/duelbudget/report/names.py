"""Display names and their mathematics, in tables for reading and in figures."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate
from typing import Any

from duelbudget.study.design import Point, value_text
from duelbudget.support.mathematics import pieces_of

# Stands for the dollar signs round a display name's mathematics until the text is set, so that
# a name can be joined to a label whose dollar signs are plain text.
MATH = "\ufdd0"
LETTER = re.compile(f"{MATH}[^{MATH}]*{MATH}|.", re.DOTALL)  # a formula counts as one


def marked(name: str) -> str:
    """A display name, with MATH round its formulas."""
    pieces = enumerate(pieces_of(name.replace(MATH, "")))
    return MATH.join(piece if index % 2 else piece.replace(r"\$", "$") for index, piece in pieces)


def table_name(style: Mapping[str, Any], label: str, point: Point) -> str:
    """An empty display name hides a figure's title, but a row or a column needs its label."""

    def shown(key: str) -> str:
        name = (style.get("names") or {}).get(key, "").strip().replace("\n", " ")
        return marked(name) or key.replace(MATH, "")

    keys = ", ".join(f"{shown(k)}={shown(value_text(v))}" for k, v in point.items())
    return f"{shown(label)} ({keys})" if point else shown(label)


def wrapped(words: str, width_of: Callable[[str], float], room: float) -> Iterator[str]:
    """Lines that fit the room. `textwrap` would count letters, and break formulas."""
    for rest in map(str.strip, words.split("\n")):
        while len(letters := LETTER.findall(rest)) > 1 and width_of(rest) > room:
            starts = list(accumulate(letters))
            fits = starts[: max(1, bisect(starts, room, key=lambda text: width_of(text.rstrip())))]
            # After a space, or else after a word's own sign, or else anywhere.
            breaks = (text for sign in (" ", "_-/") for text in fits[::-1] if text[-1] in sign)
            line = next(breaks, fits[-1])
            yield line.rstrip()
            rest = rest.removeprefix(line).lstrip()
        yield rest
