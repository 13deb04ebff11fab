"""Each policy's colour, dash and marker in all figures, which depend on its own entry alone."""

import colorsys
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from duelbudget.study.design import POLICY_KEYS

SOLID, DASHED, DOTTED, DASH_DOT = "-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (4, 1.2, 1, 1.2))
DASHES = SOLID, DASHED, DASH_DOT, DOTTED
MARKERS = "osD^vPX<>*"


class LineStyle(NamedTuple):
    color: str
    linestyle: Any
    marker: str


# Okabe and Ito's and Paul Tol's colour-blind safe palettes. No palette separates this many
# colours, so those that are close differ in dash and marker as well.
BUILT_IN = {
    "paced_thompson": LineStyle("#0072B2", SOLID, "o"),
    "paced_thompson_condorcet": LineStyle("#56B4E9", DASHED, "o"),
    "explore_then_commit": LineStyle("#332288", DASH_DOT, "P"),
    "spread_then_commit": LineStyle("#661100", SOLID, "X"),
    "vigilant_dexp3": LineStyle("#E69F00", SOLID, "s"),
    "vigilant_tuned": LineStyle("#D55E00", DASHED, "s"),
    "dexp3": LineStyle("#CC79A7", SOLID, "^"),
    "dexp3_tuned": LineStyle("#AA4499", DASHED, "^"),
    "dts": LineStyle("#009E73", DASH_DOT, "D"),
    "dts_plus": LineStyle("#225555", DASHED, "D"),
    "rucb": LineStyle("#117733", DOTTED, "v"),
    "rmed1": LineStyle("#999933", DASH_DOT, "<"),
    "rmed2": LineStyle("#E69F00", DASHED, "s"),
    "rmed2fh": LineStyle("#D55E00", SOLID, "o"),
    "savage": LineStyle("#44AA99", SOLID, "P"),
    "interleaved_filter": LineStyle("#332288", DASHED, "X"),
    "beat_the_mean": LineStyle("#882255", DASH_DOT, "d"),
    "sparring": LineStyle("#CC79A7", DASHED, "^"),
    "multisbm": LineStyle("#661100", DOTTED, ">"),
    "rex3": LineStyle("#7A3FD1", DASHED, "h"),
    "ccb": LineStyle("#EE3377", DASH_DOT, "p"),
    "ecw_rmed": LineStyle("#000000", SOLID, "s"),
    "cheapest": LineStyle("#DDCC77", DASHED, ">"),
    "uniform": LineStyle("#888888", DOTTED, "X"),
    "lp_oracle": LineStyle("#000000", DOTTED, "*"),
    "ucb_lp": LineStyle("#CC3311", DASH_DOT, "v"),
    "ucb_lp_tuned": LineStyle("#CC3311", SOLID, "<"),
    "primal_dual": LineStyle("#8C6D31", DASHED, "d"),
    "primal_dual_tuned": LineStyle("#8C6D31", SOLID, ">"),
    "contextual_thompson": LineStyle("#EE3377", SOLID, "D"),
    "tracking_thompson": LineStyle("#7A3FD1", SOLID, "P"),
    "find_best": LineStyle("#0072B2", DASH_DOT, "*"),
    "successive_elimination": LineStyle("#D55E00", DOTTED, "v"),
    "sequential_halving": LineStyle("#009E73", DASHED, "h"),
    "released_vigilant": LineStyle("#882255", SOLID, "s"),
    "released_dexp3": LineStyle("#6699CC", DASHED, "^"),
    "released_dts": LineStyle("#44AA99", DASH_DOT, "D"),
}
NAMED_DASHES = {"solid": SOLID, "dashed": DASHED, "dotted": DOTTED, "dash_dot": DASH_DOT}
LIGHTEST, DARKEST = 0.5, -0.5  # the share of white in a shade, or if negative of black
GOLDEN = (math.sqrt(5) - 1) / 2
ALIKE = 0.16  # a distance between two colours, in a cube of red, green and blue of side 1
MOST_COMPARED = 20  # policies: a legend of more is past telling apart by colour


def line_style(label: str, entry: Mapping[str, Any], style: Mapping[str, Any]) -> LineStyle:
    """What `style` says, and for the rest a built-in style or one worked out from the label."""
    colour, dash, marker = BUILT_IN.get(label) or _from_letters(label)
    # Variants of one algorithm need colours of their own, so only its plainest entry borrows.
    algorithm, has_defaults = entry["algorithm"], entry.keys() <= POLICY_KEYS
    is_plainest = (has_defaults and not entry.get("tune")) or f"_{label}_" in f"_{algorithm}_"
    if is_plainest and algorithm in BUILT_IN and label not in BUILT_IN:
        colour = BUILT_IN[algorithm].color
    return LineStyle(
        style.get("colours", {}).get(label, colour),
        NAMED_DASHES.get(style.get("dashes", {}).get(label), dash),
        style.get("markers", {}).get(label, marker),
    )


def shade(line: LineStyle, index: int, count: int) -> LineStyle:
    """The style of one of a policy's several lines: from light to dark, and each with a dash."""
    if count == 1:
        return line
    white = LIGHTEST + (DARKEST - LIGHTEST) * index / (count - 1)
    colour = _hexadecimal([part * (1 - abs(white)) + max(white, 0) for part in _rgb(line.color)])
    return line._replace(color=colour, linestyle=DASHES[index % len(DASHES)])


def look_alikes(entries: Mapping[str, Any], style: Mapping[str, Any]) -> Iterator[str]:
    """A warning for each pair whose lines happen to be hard to tell apart."""
    if len(entries) > MOST_COMPARED:
        return
    lines = {label: line_style(label, entry, style) for label, entry in entries.items()}
    chosen = BUILT_IN.keys() | style.get("colours", {}).keys()
    for (one, first), (other, second) in combinations(lines.items(), 2):
        near = math.dist(_rgb(first.color), _rgb(second.color)) < ALIKE
        if near and first.linestyle == second.linestyle and not {one, other} <= chosen:
            yield (
                f"Policies {one!r} and {other!r} look alike in the figures. Give one another "
                "colour, under `colours` in `style`."
            )


def _from_letters(label: str) -> LineStyle:
    """Labels that differ only at the end, as v1, v2 and v3 do, get hues that are far apart."""
    number = 0
    for letter in label:
        number = (131 * number + ord(letter)) % 1_000_003
    hue = number * GOLDEN % 1
    lightness = (0.3, 0.42, 0.54)[number % 3]
    if 0.1 < hue < 0.55:  # yellow, green and cyan are too pale on white
        lightness *= 0.75
    colour = _hexadecimal(colorsys.hls_to_rgb(hue, lightness, 0.75))
    return LineStyle(colour, DASHES[number % len(DASHES)], MARKERS[number % len(MARKERS)])


def _rgb(colour: str) -> list[float]:
    return [part / 255 for part in bytes.fromhex(colour[1:])]


def _hexadecimal(rgb: Sequence[float]) -> str:
    return "#" + bytes(round(255 * part) for part in rgb).hex()
