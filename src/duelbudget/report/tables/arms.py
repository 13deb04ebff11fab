"""Tables about arms: their scores, winners and costs."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from duelbudget.model.costs import Costs
from duelbudget.model.objectives.condorcet import condorcet_scores
from duelbudget.model.objectives.copeland import copeland_scores
from duelbudget.model.preferences import Preferences
from duelbudget.optimum.maximin_program import von_neumann_winner
from duelbudget.report.tables.table import ARM, INSTANCE, Frame, Table, View, frame_of
from duelbudget.study.design import Point, point_text

Source = tuple[str, Point, Preferences, Costs]
SCORES = ["borda", "condorcet", "borda_winner", "condorcet_winner"]
OTHER_WINNERS = ["copeland", "copeland_winner", "von_neumann_share"]
SHOWN = "Borda", "Condorcet", "Copeland"
COSTS = ["resource", "mean_x", "mean_y"]
CAPTION = (
    "Best Borda score first. Scores are the matrix's, which takes any votes at face value. {}"
    "A Condorcet winner is the Copeland and von Neumann winner too. Without one, the von Neumann "
    "winner is a mix."
)
ABOUT_COSTS = "A cost is the mean for one call in either slot, after any clipping. "
TIE = 1e-12


def arm_tables(sources: Iterable[Source]) -> list[Table]:
    frame, prices = _frames(sources)
    numbers = [(f"{name} score", f"{{{name.lower()}:.4f}}") for name in SHOWN]
    for place, (resource, own) in enumerate(prices.groupby("resource", sort=False)):
        frame[f"cost_{place}"] = (own.mean_x + own.mean_y) / 2
        numbers.append((str(resource), f"{{cost_{place}:plain}}"))
    view = View(
        "Arms",
        CAPTION.format(ABOUT_COSTS if len(prices) else ""),
        frame.sort_values(["source", "borda"], ascending=[True, False]),
        [INSTANCE, ARM, ("winner", "{wins}")],
        numbers,
    )
    arms = frame[["instance", "arm", *SCORES, "point", *OTHER_WINNERS]]
    return [Table("arms", arms, [view]), Table("costs", prices.reset_index(drop=True))]


def _frames(sources: Iterable[Source]) -> tuple[Frame, Frame]:
    """A row for each arm; and a row for each of its costs, whose index is that arm's row."""
    rows, cost_rows = list[Any](), []
    for number, (instance, point, preferences, costs) in enumerate(sources):
        text = point_text(point)
        for index, (arm, *scores) in enumerate(_arm_rows(preferences)):
            if not costs.free:
                means = zip(costs.resources, *costs.mean[:, index].tolist(), strict=True)
                cost_rows += [[len(rows), instance, arm, *cost, text] for cost in means]
            rows.append([number, instance, text, arm, *scores])
    frame = frame_of(rows, ["source", "instance", "point", "arm", "wins", *SCORES, *OTHER_WINNERS])
    return frame, frame_of(cost_rows, ["row", "instance", "arm", *COSTS, "point"]).set_index("row")


def _arm_rows(preferences: Preferences) -> Iterator[list[Any]]:
    borda, champion = preferences.borda, preferences.condorcet_winner
    condorcet, copeland = condorcet_scores(preferences.matrix), copeland_scores(preferences.matrix)
    mix = von_neumann_winner(preferences)
    is_best, beats_most = ((own > own.max() - TIE).tolist() for own in (borda, copeland))
    for index, arm in enumerate(preferences.arms):
        wins = {"Borda": is_best[index], "Condorcet": index == champion}
        scores = borda[index], condorcet[index], *wins.values()
        share = math.nan if mix is None else mix[index]
        if champion is None:  # who would be both of these
            wins |= {"Copeland": beats_most[index], f"von Neumann ({share:.0%})": share > 0}
        titles = ", ".join(title for title, holds in wins.items() if holds)
        yield [arm, titles, *scores, copeland[index], beats_most[index], share]
