"""Regret over true matrices drawn from the votes' posterior."""

from collections.abc import Sequence
from dataclasses import replace

from duelbudget.analysis.summary import Summary
from duelbudget.report.tables.regret import LABELS, NAMES, REGRET, WHO, by_objective, regret_frame
from duelbudget.report.tables.table import Table, View
from duelbudget.study.design import DRAW, Design, without_draw
from duelbudget.votes.recommendation.beliefs import interval

COLUMNS = [*WHO, "draws", "regret_mean", "regret_low", "regret_high", "chance_best", "point"]
CAPTION = (
    "Each draw is a true matrix that the votes allow. The interval holds 95% of the draws' mean "
    "regrets, or all of them if there are fewer than 40, so it covers the votes' sampling error. "
    "A learner is best in a draw if none has less mean regret there."
)


def draws_table(design: Design, summaries: Sequence[Summary]) -> Table:
    drawn = (summary for summary in summaries if DRAW in summary.instance_point)
    pooled = [replace(s, instance_point=without_draw(s.instance_point)) for s in drawn]
    draws = regret_frame(design, pooled).dropna(subset="regret_mean")
    learners = draws.loc[draws.is_ranked].groupby(["problem", "objective"])
    draws = draws.assign(is_best=learners.regret_mean.rank(method="min").eq(1).astype(float))
    frame = draws.groupby([*LABELS, "objective"], as_index=False).agg(
        first_problem=("problem", "min"),
        draws=("problem", "size"),
        regret_mean=("regret_mean", "mean"),
        regret_low=("regret_mean", lambda regrets: interval(regrets)[0]),
        regret_high=("regret_mean", lambda regrets: interval(regrets)[1]),
        chance_best=("is_best", "mean"),
    )
    frame["place"] = frame.objective.map(design.objectives.index)
    frame = frame.sort_values(["place", "first_problem", "regret_mean"], ignore_index=True)
    numbers = [*REGRET, ("best in", "{chance_best:.0%}"), ("draws", "{draws:.0f}")]
    views = [
        View(f"{name} over the posterior", CAPTION, own, NAMES, numbers)
        for name, own in by_objective(design, frame)
    ]
    return Table("regret_over_draws", frame[COLUMNS], views)
