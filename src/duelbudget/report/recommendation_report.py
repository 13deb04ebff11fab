"""What a study or a campaign reports of its recommendations: answers, tables and budget curves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from duelbudget.report.recommendation import (
    ARM_COLUMNS,
    CURVE_COLUMNS,
    SCORES,
    SPEND_COLUMNS,
    Recommendation,
)
from duelbudget.report.tables.table import ARM, Frame, Table, View, fill, frame_of
from duelbudget.study.design import Point, named, point_text
from duelbudget.votes.recommendation.best_mix import SMALLEST_SHARE
from duelbudget.votes.recommendation.next_pairs import next_pairs
from duelbudget.votes.recommendation.wording import detail_sentences, in_mix

Row = dict[Any, Any]
COLUMNS = {
    "recommendation": [*ARM_COLUMNS, "share_x", "share_y"],
    "recommended_mix": [*SCORES, "keeps_limits", "mix", "settled", "votes_to_settle", "best_arm"],
    "recommended_spend": SPEND_COLUMNS,
    "budget_curve": CURVE_COLUMNS,
    "budget_curve_shares": ["resource", "budget_per_call", "arm", "share"],
    "next_pairs": ["rank", "first", "second"],
}
MOST_PAIRS_SHOWN = 10
SCORE = "score", "{score:.1%}"
INTERVAL = "95% interval", "{score_low:.1p}–{score_high:.1p}"
PERCENTILE = "95th percentile", "{percentile_95:plain}"
ABOUT_SCORES = "A score is the chance of beating a random rival, with its 95% interval."


class RecommendationReport:
    """It keeps none of the posterior's draws, so a study needs only one instance's at a time."""

    def __init__(self) -> None:
        self.answers: list[dict[str, Any]] = []  # as in `Notes`
        self.curves: list[dict[str, Any]] = []  # all that the figure of each budget curve shows
        self._rows: dict[str, list[Row]] = defaultdict(list)  # by table, as are the views
        self._views: dict[str, list[View]] = defaultdict(list)

    def add(self, instance: str, point: Point, found: Recommendation, pairs: int) -> None:
        """Only an instance's first point gets an answer, curves and so many next `pairs`.

        Those are for its last phase. Of its curves, one whose budget binds is first.
        """
        labels = {"instance": instance, "point": point_text(point), "context": ""}
        for phase, own in (found.phases or {"": found}).items():
            title = named(instance, point | {"phase": phase} if phase else point)
            labels |= {"phase": phase, "title": title}
            self._add_rows("recommendation", labels, _arm_rows(own))
            self._add_rows("recommended_mix", labels, _mix_rows(own))
            self._add_rows("recommended_spend", labels, own.spend.to_dict("records"))
        if any(answer["instance"] == instance for answer in self.answers):
            return
        about, details = {"instance": instance, "title": title}, list(detail_sentences(found.best))
        self.answers.append(about | {"sentences": found.summary, "details": details})
        self._views["recommendation"].append(_arm_view(title, found))

        curves = [about | curve for curve in _curve_data(found)]
        self.curves += sorted(curves, key=lambda curve: not curve["binds"])
        self._add_rows("budget_curve", labels, found.budget_curve.to_dict("records"))
        self._add_rows("budget_curve_shares", labels, _share_rows(found))
        self._views["budget_curve"] += (_curve_view(curve, found) for curve in curves)

        pair_rows = [
            {"rank": rank, "first": first, "second": second, "context": context}
            for rank, (first, second, context) in enumerate(next_pairs(found.best, pairs), 1)
        ]
        self._add_rows("next_pairs", labels, pair_rows)
        if pair_rows:
            self._views["next_pairs"].append(_pair_view(title, pair_rows))

    def tables(self) -> list[Table]:
        views_of_all_rows = {"recommended_mix": _mix_view, "recommended_spend": _spend_view}
        tables = []
        for name, columns in COLUMNS.items():
            rows, views = self._rows[name], self._views[name]
            if rows and name in views_of_all_rows:
                views = [views_of_all_rows[name](rows)]
            # In a file, the phase stands in the context's column.
            labelled = (row | {"context": row["phase"] or row["context"]} for row in rows)
            frame = _frame(labelled, ["instance", "context", *columns, "point"])
            tables.append(Table(name, frame, views))
        return tables

    def _add_rows(self, table: str, labels: Row, rows: Iterable[Row]) -> None:
        self._rows[table] += (labels | row for row in rows)


def _frame(rows: Iterable[Row], columns: Sequence[str]) -> Frame:
    return frame_of(([row.get(column) for column in columns] for row in rows), columns)


def _arm_rows(found: Recommendation) -> Iterator[Row]:
    for context, own in (found.contexts or {"": found}).items():
        by_arm = dict(zip(own.best.beliefs.arms, own.slot_shares[[0, -1]].T.tolist(), strict=True))
        for row in own.arms.to_dict("records"):
            share_x, share_y = by_arm[row["arm"]]
            yield row | {"context": context, "share_x": share_x, "share_y": share_y}


def _mix_rows(found: Recommendation) -> Iterator[Row]:
    """One for the whole, and then one for each context if there are several."""
    whole = _mix_row(found) | {"votes_to_settle": found.votes_to_settle, "best_arm": found.best_arm}
    if len(found.contexts) > 1:
        yield whole | {"is_whole": True}
        yield from (_mix_row(own) | {"context": name} for name, own in found.contexts.items())
    else:
        yield whole | {"context": found.best.beliefs.contexts[0]}


def _mix_row(found: Recommendation) -> Row:
    row = {name: getattr(found, name) for name in (*SCORES, "settled")}
    return row | {"keeps_limits": found.best.keeps_limits, "mix": found.mix_text}


def _share_rows(found: Recommendation) -> Iterator[Row]:
    for position, (resource, curve) in enumerate(found.curves.items()):
        for point in curve:
            where = {"resource": resource, "budget_per_call": point.per_call[position]}
            for arm in in_mix(point.overall_shares):
                yield where | {"arm": point.beliefs.arms[arm], "share": point.overall_shares[arm]}


def _curve_data(found: Recommendation) -> Iterator[dict[str, Any]]:
    """For each resource whose budget makes a difference."""
    best, table = found.best, found.budget_curve
    for position, (resource, curve) in enumerate(found.curves.items()):
        if len(curve) < 2:
            continue
        rows = table[table.resource == resource]
        shares = np.transpose([point.overall_shares for point in curve])
        used = np.flatnonzero(shares.max(axis=1) > SMALLEST_SHARE)
        yield {
            "resource": resource,
            "position": position,
            "has_others": len(best.resources) > 1,
            "binds": bool(best.binding[position]),
            "budget": float(best.per_call[position]),
            "score": found.score if best.keeps_limits else None,
            "budgets": rows.budget_per_call.tolist(),
            "scores": [rows[column].tolist() for column in SCORES],
            "arms": [best.beliefs.arms[arm] for arm in used],
            "shares": shares[used].tolist(),
            "mix": best.overall_shares[used].tolist(),
        }


def _mix_view(rows: list[Row]) -> View:
    shown = [row | {"context": "all"} if "is_whole" in row else row for row in rows]
    return View(
        "The recommended mix",
        f"Shares of calls. {ABOUT_SCORES}",
        _frame(shown, list(shown[0])),
        [("instance", "{title}"), ("context", "{context}"), ("mix", "{mix}")],
        [SCORE, INTERVAL, ("settled", "{settled}")],
    )


def _spend_view(rows: list[Row]) -> View:
    shown = []
    for row in rows:
        # A percentile limit is on the share of calls that cost more than it.
        row = row | {"unit": "plain" if row["limit"] == "mean" else ".1%"}
        is_known = fill("{used_low:{unit}}", row) == fill("{used_high:{unit}}", row)
        shown.append(row | {"used_low": None} if is_known else row)
    return View(
        "What it costs",
        "For one call, which is half a duel. The interval is that of measured costs. "
        "The last column is the points of score that a tenth more of the limit would add.",
        _frame(shown, list(shown[0])),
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
    numbers = [("share", "{share:percent}"), SCORE]
    order = [best.beliefs.arms.index(arm) for arm in frame.arm]
    for position, resource in enumerate(best.resources):
        frame[f"cost{position}"] = best.arm_demands(best.beliefs.weights)[order, position]
        numbers.append((resource, f"{{cost{position}:plain}}"))
    numbers += [("score's 95% interval", INTERVAL[1]), ("rank", "{rank_low}–{rank_high}")]
    numbers += [("best", "{chance_best:chance}"), ("in best mix", "{chance_in_mix:chance}")]
    numbers += [("votes", "{votes:whole}")]
    caption = (
        "A score is the chance of beating a random rival. The rank is a 95% interval. Then come "
        "the chances of having the best score of all, and of being in the best mix."
    )
    if best.resources:
        caption += " Costs are for one call."
    if len(best.beliefs.contexts) > 1:
        caption += " Contexts are weighted together here; the CSV file has each."
    return View(f"{title}: every arm", caption, frame, [ARM], numbers, bold="is_used")


def _curve_view(curve: dict[str, Any], found: Recommendation) -> View:
    frame = found.budget_curve[found.budget_curve.resource == curve["resource"]]
    caption = "The recommended mix at each budget for one call. "
    if frame.is_current.any():
        caption += "The present one is in bold. "
    caption += ABOUT_SCORES
    if curve["has_others"]:
        verdict = "binds" if curve["binds"] else "does not bind"
        caption += f" The other budgets stay as they are. At present, this one {verdict}."
    title = f"{curve['title']}: what more {curve['resource']} buys"
    numbers = [("budget", "{budget_per_call:plain}"), SCORE, INTERVAL, PERCENTILE]
    return View(title, caption, frame, [("mix", "{mix}")], numbers, bold="is_current")


def _pair_view(title: str, rows: list[Row]) -> View:
    return View(
        f"{title}: ask next",
        f"The first of {len(rows):,} comparisons that would teach most about the choice.",
        _frame(rows[:MOST_PAIRS_SHOWN], ["first", "second", "context"]),
        [("show first", "{first}"), ("show second", "{second}"), ("context", "{context}")],
    )
