"""The tables of a study's recommendations: each one's DataFrames, labelled and put together."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from duelbudget.report.recommendation import (
    ARM_COLUMNS,
    CURVE_COLUMNS,
    SCORES,
    SPEND_COLUMNS,
    Recommendation,
)
from duelbudget.report.tables.table import ARM, Frame, Table, View, fill, frame_of, rows_of
from duelbudget.study.design import ProblemSpec, named, point_text, without_draw
from duelbudget.votes.recommendation.next_pairs import next_pairs
from duelbudget.votes.recommendation.wording import in_mix

COLUMNS = {
    "recommendation": [*ARM_COLUMNS, "share_x", "share_y"],
    "recommended_mix": [*SCORES, "keeps_limits", "mix", "settled", "votes_to_settle", "best_arm"],
    "recommended_spend": [*SPEND_COLUMNS, "cost_to_settle"],
    "budget_curve": CURVE_COLUMNS,
    "budget_curve_shares": ["resource", "budget_per_call", "arm", "share"],
    "next_pairs": ["rank", "first", "second"],
}
MOST_PAIRS_SHOWN = 10
SCORE = [("score", "{score:.1%}"), ("95% interval", "{score_low:.1p}–{score_high:.1p}")]
PERCENTILE = "95th percentile", "{percentile_95:plain}"
ABOUT_SCORES = "A score is the chance of beating a random rival, with its 95% interval."


class Part(NamedTuple):
    """Some of a table, which holds nothing of the posterior's draws."""

    table: str
    rows: list[list[Any]]
    views: list[View]


def title_of(problem: ProblemSpec, phase: str = "") -> str:
    point = without_draw(problem.point) | ({"phase": phase} if phase else {})
    return named(problem.instance, point)


def table_parts(problem: ProblemSpec, found: Recommendation, pairs: int | None) -> Iterator[Part]:
    """`pairs` counts the next pairs. If it is None, they and the curves are left out."""

    def part(table: str, rows: Iterable[Sequence[Any]], *views: View) -> Part:
        """Each row starts with its context. In the CSV file, a phase stands in that column."""
        ending = point_text(without_draw(problem.point)), title
        labelled = [[problem.instance, phase or at, *row, *ending, at] for at, *row in rows]
        return Part(table, labelled, list(views))

    for phase, own in (found.phases or {"": found}).items():
        title = title_of(problem, phase)
        contexts = own.contexts or {"": own}
        mixes = ({"": own} if len(contexts) > 1 else {}) | contexts
        yield part("recommendation", (r for each in contexts.items() for r in _arm_rows(*each)))
        yield part("recommended_mix", (_mix_row(*each) for each in mixes.items()))
        costs = own.cost_to_settle or {}
        spend = (["", *r, costs.get(r[0]) if r[1] == "mean" else None] for r in rows_of(own.spend))
        yield part("recommended_spend", spend)
    if pairs is None:
        return
    yield part("recommendation", [], _arm_view(title, own))
    curve = (["", *row] for row in rows_of(found.budget_curve))
    yield part("budget_curve", curve, *_curve_views(title, found))
    yield part("budget_curve_shares", _share_rows(found))
    chosen = list(next_pairs(found.best, pairs))
    rows = ([context, rank, *pair] for rank, (*pair, context) in enumerate(chosen, 1))
    view = View(
        f"{title}: ask next",
        f"The first of {pairs:,} comparisons that would teach most about the choice.",
        frame_of(chosen[:MOST_PAIRS_SHOWN], ["first", "second", "context"]),
        [("show first", "{first}"), ("show second", "{second}"), ("context", "{context}")],
    )
    yield part("next_pairs", rows, view)


def recommendation_tables(parts: Sequence[Part]) -> list[Table]:
    tables = []
    for name, columns in COLUMNS.items():
        rows = (row for part in parts if part.table == name for row in part.rows)
        frame = frame_of(rows, ["instance", "context", *columns, "point", "title", "own_context"])
        views = [view for part in parts if part.table == name for view in part.views]
        if whole := {"recommended_mix": _mix_view, "recommended_spend": _spend_view}.get(name):
            views = [whole(frame)]
        shown = [view for view in views if len(view.frame)]
        tables.append(Table(name, frame.drop(columns=["title", "own_context"]), shown))
    return tables


def _arm_rows(context: str, found: Recommendation) -> Iterator[list[Any]]:
    slots = dict(zip(found.best.beliefs.arms, found.slot_shares[[0, -1]].T.tolist(), strict=True))
    return ([context, *row, *slots[row[0]]] for row in rows_of(found.arms))


def _mix_row(context: str, found: Recommendation) -> list[Any]:
    scores = found.score, found.score_low, found.score_high
    is_whole = not context or len(found.best.beliefs.contexts) == 1
    whole = (found.votes_to_settle, found.best_arm) if is_whole else (None, None)
    return [context, *scores, found.best.keeps_limits, found.mix_text, found.settled, *whole]


def _share_rows(found: Recommendation) -> Iterator[list[Any]]:
    for place, (resource, curve) in enumerate(found.curves.items()):
        for best in curve:
            shares, where = best.overall.mean(axis=0), (resource, best.per_call[place])
            yield from (["", *where, best.beliefs.arms[arm], shares[arm]] for arm in in_mix(shares))


def _mix_view(frame: Frame) -> View:
    is_whole = frame.duplicated("title", keep=False) & (frame.own_context == "")
    frame = frame.assign(context=frame.own_context.mask(is_whole, "all"))
    labels = [("instance", "{title}"), ("context", "{context}"), ("mix", "{mix}")]
    numbers = [*SCORE, ("settled", "{settled}")]
    return View("The recommended mix", f"Shares of calls. {ABOUT_SCORES}", frame, labels, numbers)


def _spend_view(frame: Frame) -> View:
    # A percentile limit is on the share of calls that cost more than it.
    frame = frame.assign(unit=np.where(frame.limit == "mean", "plain", ".1%"))
    rows = frame.to_dict("records")
    is_known = [fill("{used_low:{unit}}", row) == fill("{used_high:{unit}}", row) for row in rows]
    return View(
        "What it costs",
        "For one call, which is half a duel. The interval is that of measured costs. "
        "The last column is the points of score that a tenth more of the limit would add.",
        frame.assign(used_low=frame.used_low.mask(np.array(is_known, dtype=bool))),
        [
            ("instance", "{title}"),
            ("resource", "{resource}"),
            ("limit on", "{limit}"),
            ("binds", "{binds}"),
        ],
        [
            ("allowed", "{allowed:{unit}}"),
            ("used", "{used:{unit}}"),
            ("95% interval", "{used_low:{unit}} to {used_high:{unit}}"),
            PERCENTILE,
            ("a tenth more", "{gain_from_a_tenth:+.1p}"),
        ],
    )


def _arm_view(title: str, found: Recommendation) -> View:
    best, frame = found.best, found.arms
    frame = frame.assign(share=frame.share.where(frame.share > 0), is_used=frame.share > 0)
    numbers = [("share", "{share:percent}"), SCORE[0]]
    order = [best.beliefs.arms.index(arm) for arm in frame.arm]
    for place, resource in enumerate(found.resources):
        frame[str(place)] = best.arm_demands[order, place]
        numbers.append((resource, f"{{{place}:plain}}"))
    numbers += [("score's 95% interval", SCORE[1][1]), ("rank", "{rank_low}–{rank_high}")]
    numbers += [("best", "{chance_best:chance}"), ("in best mix", "{chance_in_mix:chance}")]
    numbers += [("votes", "{votes:whole}")]
    caption = (
        "A score is the chance of beating a random rival. The rank is a 95% interval. Then come "
        "the chances of having the best score of all, and of being in the best mix."
    )
    if found.resources:
        caption += " Costs are for one call."
    if len(best.beliefs.contexts) > 1:
        caption += " Contexts are weighted together here; the CSV file has each."
    return View(f"{title}: every arm", caption, frame, [ARM], numbers, bold="is_used")


def _curve_views(title: str, found: Recommendation) -> Iterator[View]:
    best, numbers = found.best, [("budget", "{budget_per_call:plain}"), *SCORE, PERCENTILE]
    for place, resource in enumerate(found.resources):
        frame = found.budget_curve[found.budget_curve.resource == resource]
        caption = "The recommended mix at each budget for one call. "
        caption += "The present one is in bold. " * bool(frame.is_current.any()) + ABOUT_SCORES
        if len(found.resources) > 1:
            binds = "binds" if best.binding[place] else "does not bind"
            caption += f" The other budgets stay as they are. In the study, this one {binds}."
        if len(frame) > 1:
            heading = f"{title}: what more {resource} buys"
            yield View(heading, caption, frame, [("mix", "{mix}")], numbers, bold="is_current")
