"""Naming points inside a panel without overlaps. Lengths are in points."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from duelbudget.report.figures.text import font_of, set_text, size_of, width_of, wrap
from duelbudget.support.arrays import Floats

CLEARANCE, INSET = 4.0, 2.0  # from the point, and from the panel's sides
DOT_WORTH = 12.0  # how far a name moves to uncover one dot
MOST_STEPS = 12  # lines of text that a name may be moved up or down


class PointName(NamedTuple):
    point: int
    words: str
    colour: str
    may_move: bool = False  # away from its point, on a leader line
    needed: bool = False  # or else it is left out sooner than cover another


def name_points(panel: Axes, points: Floats, names: Sequence[PointName]) -> None:
    """Each in turn takes the place that covers the fewest names, and then the fewest dots."""
    size, font = size_of(panel), font_of("xtick.labelsize")
    dots = (panel.transScale + panel.transLimits).transform(points) * size
    named = dots[[name.point for name in names]]
    taken = [Bbox.from_bounds(x - 1.5, y - 1.5, 3, 3) for x, y in named]
    for name, (x, y) in zip(names, named, strict=True):
        words = wrap(name.words, font, size[0] - 2 * INSET)
        box = width_of(words, font), font.get_size_in_points() * (1 + 1.2 * words.count("\n"))
        places = list(_places(x, y, box, size, MOST_STEPS if name.may_move else 1))
        costs = [
            (place.padded(0.5).count_overlaps(taken), _penalty(place, x, y, named, dots))
            for place in places
        ]
        if not name.needed and (not costs or min(costs)[0]):
            continue
        place = places[costs.index(min(costs))] if places else Bbox.from_bounds(INSET, INSET, *box)
        taken.append(place)
        leader = {"arrowstyle": "-", "color": name.colour, "linewidth": 0.5, "shrinkA": 0}
        text = panel.annotate(
            "",
            points[name.point],
            (place.x0 - x, place.intervaly.mean() - y),
            textcoords="offset points",
            arrowprops=leader if _gap(place, x, y) > 2 * CLEARANCE else None,
            verticalalignment="center",
            fontproperties=font,
            zorder=2 + 1 / len(taken),  # under the mix's dots and earlier names
            color=name.colour,
            bbox={"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5},
            in_layout=False,
        )
        set_text(text, words)


def _penalty(place: Bbox, x: float, y: float, named: Floats, dots: Floats) -> float:
    """It grows with the dots that a name covers, and with its distance from its point."""
    gap = _gap(place, x, y)
    is_ambiguous = gap <= 2 * CLEARANCE and place.padded(gap + 3).count_contains(named) > 1
    return place.padded(1.5).count_contains(dots) + gap / DOT_WORTH + (3 if is_ambiguous else 0)


def _gap(place: Bbox, x: float, y: float) -> float:
    return round(max(place.x0 - x, x - place.x1, place.y0 - y, y - place.y1, 0), 3)


def _places(x: float, y: float, box: Sequence[float], size: Floats, steps: int) -> Iterator[Bbox]:
    """Where a name could go inside the panel, the nearest first."""
    width, height = box
    right, left = x + CLEARANCE, x - CLEARANCE - width
    centred = max(INSET, min(x - width / 2, size[0] - INSET - width))
    for step in range(steps):
        away = CLEARANCE + step * (height + 1.5)
        bottoms = y + away, y - away - height
        # A corner keeps clear of the point's intervals, and the upper left of a frontier's steps.
        corners = [(start, bottom) for bottom in bottoms for start in (left, right)]
        corners += [(centred, bottom) for bottom in bottoms]
        corners += [(start, y - height / 2) for start in (right, left) if step == 0]
        for start, bottom in corners:
            if 0 <= start <= size[0] - width and 0 <= bottom <= size[1] + INSET - height:
                yield Bbox.from_bounds(start, bottom, width, height)
