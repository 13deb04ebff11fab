"""Our curves against those of a study's `reference`, and how well they agree."""

import math
from collections.abc import Sequence

from duelbudget.analysis.summary import Summary
from duelbudget.model.objectives import title_of
from duelbudget.report.tables.regret import by_objective
from duelbudget.report.tables.table import Table, View, frame_of
from duelbudget.study.design import Design
from duelbudget.study.reference import Published, read_reference
from duelbudget.support.errors import InputError
from duelbudget.support.words import joined

CURVE = ["instance", "policy"]
LABELS = [("instance", "{instance}"), ("policy", "{policy}")]
Match = tuple[Published, Summary, int]  # with the place of its round among our checkpoints


def published_table(design: Design, summaries: Sequence[Summary]) -> tuple[Table, list[str]]:
    """The table, and what it finds."""
    ours = {(s.instance, s.policy): s for s in summaries if not s.point}
    matches = [
        (point, summary, summary.checkpoints.index(point.round))
        for point in read_reference(design)
        if (summary := ours.get((point.instance, point.policy)))
        and point.objective in summary.scores
    ]
    if not matches:
        raise InputError(f"{design.path}, reference: its instances have no Condorcet winner.")
    return _rewards(matches) if matches[0][0].measure == "reward" else _regrets(design, matches)


def _rewards(matches: Sequence[Match]) -> tuple[Table, list[str]]:
    rows = []
    for point, summary, at in matches:
        score = summary.scores[point.objective]
        mean, sd = score.mean[at], score.sd[at]
        error = math.sqrt(sd**2 / summary.repetitions + point.sd**2 / point.repetitions)
        z = (mean - point.mean) / error if error else math.nan
        rows.append([point.instance, point.policy, point.round, point.mean, point.sd, mean, sd, z])
    columns = "round", "published_mean", "published_sd", "reward_mean", "reward_sd", "z"
    frame = frame_of(rows, [*CURVE, *columns])
    largest = frame.assign(z=frame.z.abs()).groupby(CURVE).z.transform("max")
    last = frame.assign(largest=largest).sort_values([*CURVE, "round"]).groupby(CURVE).tail(1)
    kinds = joined(sorted({title_of(point.objective) for point, _, _ in matches}))
    caption = (
        f"The {kinds} reward at the last published round. z is the difference of the means over "
        "its standard error, and the largest is of all a curve's points."
    )
    numbers = [
        ("theirs", "{published_mean:.1f}"),
        ("their sd", "{published_sd:.1f}"),
        ("ours", "{reward_mean:.1f}"),
        ("our sd", "{reward_sd:.1f}"),
        ("largest |z|", "{largest:.2f}"),
    ]
    view = View("Ours against the published curves", caption, last, LABELS, numbers)
    finding = (
        f"Of the {frame.z.count():,} published points, the farthest lies {largest.max():.1f} "
        "standard errors from the simulated curves."
    )
    return Table("published", frame, [view]), [finding] if frame.z.count() else []


def _regrets(design: Design, matches: Sequence[Match]) -> tuple[Table, list[str]]:
    """Papers seldom give the spread of regret, so the two are compared by their ratio."""
    rows = []
    for point, summary, at in matches:
        score = summary.scores[point.objective]
        mean, margin = score.regret_curve[at], score.regret_scale * summary.interval * score.sd[at]
        ratio = mean / point.mean if point.mean else math.nan
        theirs = point.instance, point.policy, point.round, point.mean
        rows.append([*theirs, mean, mean - margin, mean + margin, ratio, point.objective])
    columns = "published_mean", "regret_mean", "regret_low", "regret_high", "ratio", "objective"
    frame = frame_of(rows, [*CURVE, "round", *columns])
    last = frame.sort_values("round").groupby([*CURVE, "objective"]).tail(1)
    numbers = [
        ("round", "{round:.0f}"),
        ("theirs", "{published_mean:.0f}"),
        ("ours", "{regret_mean:.0f}"),
        ("95% interval", "{regret_low:.0f} to {regret_high:.0f}"),
        ("ours ÷ theirs", "{ratio:.2f}"),
    ]
    caption = "At each curve's last published round."
    views = [
        View(f"{name}, ours and published", caption, own, LABELS, numbers)
        for name, own in by_objective(design, last.sort_values(["instance", "published_mean"]))
    ]
    return Table("published", frame, views), [agreement(last.ratio.tolist())]


def agreement(ratios: Sequence[float]) -> str:
    """From our regret over the published one, at each curve's last round."""
    close = sum(0.9 <= ratio <= 1.1 for ratio in ratios)
    text = f"Of the {len(ratios):,} published curves, we match {close:,}"
    text += " to within 10% at the last round."
    if others := [ratio for ratio in ratios if ratio < 0.9 or ratio > 1.1]:
        ends = dict.fromkeys(f"{ratio:.2f}" for ratio in (min(others), max(others)))
        text += f" For the rest, our regret is {' to '.join(ends)} times the published one."
    return text
