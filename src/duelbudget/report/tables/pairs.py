"""Tables that compare learners problem by problem: mean ranks, and who beats whom."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np

from duelbudget.analysis.pairs import Standing, against_all, chance, standings
from duelbudget.analysis.summary import Summary, by_instance
from duelbudget.report.names import table_name
from duelbudget.report.tables.regret import WHO, by_objective
from duelbudget.report.tables.table import Frame, Table, TextTable, View, fill, frame_of
from duelbudget.study.design import Design, point_text
from duelbudget.support.errors import listing

RANKS = "cases", "mean_rank", "rank_low", "rank_high", "rank_of_means"
WINS = "cases", "chance", "chance_low", "chance_high", "cases_won", "cases_tied", "cases_lost"
MOST_PAIRED = 50  # learners, counting each point of a policy's sweep
POLICY = [("policy", "{shown}")]
INTERVALS = "The 95% intervals cover the runs and the choice of problems."
Pairs = Sequence[Mapping[tuple[str, str], Standing]]  # by instance


def pair_tables(design: Design, summaries: Sequence[Summary]) -> list[Table]:
    """There are none unless learners meet on several problems, and are few enough to pair."""
    summaries = [summary for summary in summaries if summary.is_ranked]
    contested = [count for count in Counter(s.problem for s in summaries).values() if count > 1]
    learners = {summary.policy_name: summary for summary in summaries}
    if len(contested) < 2 or len(learners) > MOST_PAIRED:
        return []
    rank_rows, win_rows = [], []
    for objective in design.objectives:
        for instance, pairs in _comparisons(summaries, objective):
            rank_rows += [[instance, objective, *row] for row in _ranks(learners, pairs)]
            win_rows += [[instance, objective, *row] for row in _wins(learners, pairs)]
    labels = ([name, s.policy, point_text(s.policy_point)] for name, s in learners.items())
    who = frame_of(labels, ["learner", "policy", "point"])
    rivals = who.set_axis(["opponent", "rival", "rival_point"], axis=1)
    who["shown"] = [table_name(design.style, s.policy, s.policy_point) for s in learners.values()]
    ranks = frame_of(rank_rows, ["instance", "objective", "learner", *RANKS]).merge(who)
    wins = frame_of(win_rows, ["instance", "objective", "learner", "opponent", *WINS])
    wins = wins.merge(who).merge(rivals)
    rank_views = [v for each in by_objective(design, ranks) for v in _rank_views(*each, learners)]
    win_views = [_win_view(*each) for each in by_objective(design, wins[wins.instance == ""])]
    nothing = View("Mean rank", "No two learners ran on all the same cases.", ranks, POLICY)
    return [
        Table("ranks", ranks[[*WHO, *RANKS, "point"]], rank_views or [nothing]),
        Table("wins", wins[[*WHO, "rival", *WINS, "point", "rival_point"]], win_views),
    ]


def _comparisons(summaries: Sequence[Summary], objective: str) -> Iterator[tuple[str, Pairs]]:
    """On the whole study, whose label is empty, and then on each swept instance."""
    instances = by_instance(summary for summary in summaries if objective in summary.scores)
    pairs = {instance: standings(own, objective) for instance, own in instances.items()}
    if any(pairs.values()):
        yield "", [own for own in pairs.values() if own]
    for instance, own in instances.items():
        if len(instances) > 1 and len({summary.problem for summary in own}) > 1:
            yield instance, [pairs[instance]]


def _ranks(learners: Collection[str], pairs: Pairs) -> list[list[Any]]:
    """Among the learners that ran on all the problems. A rank is 1 more than the rivals ahead."""
    present = [{name for name, _ in own} for own in pairs]
    field = [name for name in learners if all(name in own for own in present)]
    if len(field) < 2:
        return []
    rows: list[list[Any]] = []
    for name in field:
        rivals = [rival for rival in field if rival != name]
        own = [against_all([each[name, rival] for rival in rivals]) for each in pairs]
        share, won = chance(own), np.concatenate([each.means_won for each in own])
        shares = share.mean, share.high, share.low, float(won.mean())
        rows.append([name, len(won), *(len(field) - len(rivals) * each for each in shares)])
    return sorted(rows, key=lambda row: row[1 + RANKS.index("mean_rank")])


def _wins(learners: Collection[str], pairs: Pairs) -> Iterator[list[Any]]:
    for pair in permutations(learners, 2):
        if own := [each[pair] for each in pairs if pair in each]:
            won = [outcome for each in own for outcome in each.means_won]
            yield [*pair, len(won), *chance(own), *map(won.count, (1, 0.5, 0))]


def _rank_views(name: str, ranks: Frame, learners: Collection[str]) -> Iterator[View]:
    """The whole study's, and each swept instance's too if that leaves a learner out."""
    overall = ranks[ranks.instance == ""]
    left_out = [learner for learner in learners if learner not in set(overall.learner)]
    numbers = [
        ("mean rank", "{mean_rank:.2f}"),
        ("95% interval", "{rank_low:.2f} to {rank_high:.2f}"),
        ("rank of means", "{rank_of_means:.2f}"),
        ("cases", "{cases:.0f}"),
    ]
    for instance, own in (ranks if left_out else overall).groupby("instance", sort=False):
        caption = (
            "The mean rank of one run among one run of each learner on the same case, where 1 is "
            f"the best. {INTERVALS} The rank of means ranks mean regrets in place of single runs."
        )
        if left_out and not instance:
            caption += f" These skip an instance, and are left out: {listing(left_out)}."
        title = f"{name}: mean rank" + (f" on {instance!s}" if instance else "")
        yield View(title, caption, own, POLICY, numbers, fits_page=True)


def _win_view(name: str, wins: Frame) -> TextTable:
    caption = (
        "The chance, in percent, that a run of the row's policy has less regret than a run of the "
        f"column's, on the cases that they share. A tie counts as half. {INTERVALS}"
    )
    entry = "{chance:.0p} ({chance_low:.0p} to {chance_high:.0p})"
    texts = {(row["learner"], row["opponent"]): fill(entry, row) for row in wins.to_dict("records")}
    usual = wins.groupby(["learner", "shown"], sort=False).chance.mean()
    shown = dict(usual.sort_values(ascending=False, kind="stable").index.tolist())
    rows = [[shown[one], *(texts.get((one, rival), "") for rival in shown)] for one in shown]
    title, header = f"{name}: chance of winning", ["policy", *shown.values()]
    return TextTable(title, caption, header, 1, rows, [[] for _ in rows], fits_page=True)
